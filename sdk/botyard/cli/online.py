"""The authors' commands that need a server."""

from typing import Annotated

import typer

from botyard._errors import InputError
from botyard.cli.authors import BOT, Options
from botyard.cli.common import DEFAULT_SERVER, Json, Server, Token, print_json
from botyard.cli.output import say, tell


def register(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Your bot's name on the server.")],
    invite: Annotated[
        str, typer.Option(envvar="BOTYARD_INVITE", metavar="CODE", help="The code from the organiser.")
    ],
    server: Server = DEFAULT_SERVER,
    json: Json = False,
) -> None:
    """Sign a bot up on a server, and save its token for `connect`."""
    from botyard.cli.local import shell_line
    from botyard.client.address import Address
    from botyard.client.client import Client
    from botyard.client.tokens import read_secret, token_path, write_secret

    path = token_path("bot", Address.parse_all(server)[0])
    with Client(server) as client:
        token = client.register(name, invite)
    try:
        if earlier := read_secret(path):
            copies = (path.with_name(f"{path.name}.{number}") for number in range(1, 2**31))
            write_secret(kept := next(copy for copy in copies if not copy.exists()), earlier)
            say(f"The token that was saved for this server before is now in {kept}")
        write_secret(path, token)
    except InputError as error:
        raise InputError(f"{name} is registered, but {error} Keep its token yourself: {token}") from None
    if json:
        print_json({"name": name, "token": token, "token_file": str(path)})
        return
    where = [] if server == DEFAULT_SERVER else ["--server", server]
    tell(f"{name} is registered, and its token is saved in {path}")
    tell(f"Play with: {shell_line(['botyard', 'connect', 'BOT', *where])}")


def connect(
    bot: Annotated[str, typer.Argument(metavar="BOT", help=f"The bot: {BOT}.")],
    server: Server = DEFAULT_SERVER,
    token: Token = None,
    concurrency: Annotated[int, typer.Option(min=1, help="Matches to play at once.")] = 1,
    jobs: Annotated[int, typer.Option(min=1, max=256, help="Processes to play them on.")] = 1,
    matches: Annotated[int | None, typer.Option(min=1, help="Leave after this many.")] = None,
    practice: Annotated[
        str | None, typer.Option(metavar="GAME", help="Play the house at once, unrated, as a guest.")
    ] = None,
    players: Annotated[int | None, typer.Option(min=1, help="The size of the practice table.")] = None,
    option: Options = None,
    clock: Annotated[
        str | None, typer.Option(metavar="BANK+INCREMENT", help="The practice clock, in seconds.")
    ] = None,
) -> None:
    """Play a bot on a server, until Ctrl-C. It reconnects by itself."""
    import logging
    from contextlib import suppress

    from botyard.cli.local import read_terms
    from botyard.client.connect import connect
    from botyard.games import load_game

    class Narrator(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            (tell if record.levelno <= logging.INFO else say)(self.format(record))

    logging.getLogger("botyard").addHandler(Narrator())
    logging.getLogger("botyard").setLevel(logging.INFO)
    if option and not practice:
        raise InputError("--option goes with --practice GAME.")
    options = (
        read_terms(practice, option, "none", load_game(practice, players).players).options if practice else {}
    )
    with suppress(KeyboardInterrupt):  # That is how a bot leaves.
        for _ in range(matches if practice and matches else 1):
            connect(
                bot,
                server,
                token=token,
                concurrency=concurrency,
                jobs=jobs,
                matches=matches,
                practice=practice,
                players=players,
                options=options,
                clock=clock,
            )


def mount(app: typer.Typer) -> None:
    for command in (register, connect):
        app.command()(command)
