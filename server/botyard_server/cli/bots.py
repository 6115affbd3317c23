"""The `bots` commands: accounts for bots that connect by themselves."""

from pathlib import Path
from typing import Annotated

import typer

from botyard.cli.common import Json, Token, print_json
from botyard.cli.output import count, say, tell
from botyard_server.cli import options
from botyard_server.cli.options import Folder, Server

app = options.group("Give out and revoke bots' tokens.")

Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command()
def add(
    name: Name, out: Folder = None, server: Server = None, token: Token = None, json: Json = False
) -> None:
    """Add a bot, and print its token."""
    from botyard_server.cli.target import open_client

    with open_client(out, server, token) as client:
        _hand_over(name, client.add_bot(name), json)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A spreadsheet with a column `name`.")],
    tokens: Annotated[
        Path | None,
        typer.Option(
            "--tokens", "--out", metavar="FILE", help="By default, NAME-tokens.csv beside the list."
        ),
    ] = None,
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Add all the bots of a list, or none, and write their tokens to a file for a mail merge."""
    from botyard import Client
    from botyard.tournament.entrants import read_entrants
    from botyard_server.local.enrolment import enrol

    entrants = read_entrants(file)
    tokens = tokens or file.parent / f"{file.stem}-tokens.csv"
    with Client(server, token) as client:
        enrol(client, entrants, tokens)
    if json:
        print_json({"bots": [each.name for each in entrants], "tokens_file": str(tokens)})
    else:
        tell(f"Added {count(len(entrants), 'bot')}. The tokens are in {tokens}, which only you can read.")


@app.command("list")
def list_(out: Folder = None, server: Server = None, token: Token = None, json: Json = False) -> None:
    """List the bots, and whether they are connected."""
    from botyard.cli.local import print_table
    from botyard_server.cli.target import open_client

    with open_client(out, server, token) as client:
        bots = client.bots()
    if json:
        print_json({"bots": [vars(bot) for bot in bots]})
    elif bots:
        states = ("revoked" if bot.revoked else "connected" if bot.connected else "away" for bot in bots)
        columns = ["Bot", "Status", "Version"]
        print_table(
            columns, [[b.name, state, b.version] for b, state in zip(bots, states, strict=True)], columns
        )
    else:
        tell("There are no bots yet. `botyard bots add NAME` adds one.")


@app.command()
def revoke(
    name: Name,
    reissue: Annotated[bool, typer.Option("--reissue", help="Print a new token for it.")] = False,
    out: Folder = None,
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """End a bot's token and its connection. Its results stay."""
    from botyard_server.cli.target import open_client

    with open_client(out, server, token) as client:
        if reissue:
            _hand_over(name, client.reissue_token(name), json)
            return
        client.revoke_bot(name)
    if json:
        print_json({"name": name, "token": None})
    else:
        tell(f"{name}'s token no longer works. With --reissue it gets a new one.")


def _hand_over(name: str, token: str, json: bool) -> None:
    """The token is alone on standard output, for a script to take."""
    if json:
        print_json({"name": name, "token": token})
    else:
        say(f"{name} plays with `botyard connect BOT --token TOKEN`. The token cannot be shown again:")
        print(token)
