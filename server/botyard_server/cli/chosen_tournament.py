"""Which tournament a command means, and a client that reaches it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from botyard import Client, InputError, NotFound, Unavailable
from botyard._errors import nearest
from botyard.cli.output import print_err
from botyard.tournament.documents import Summary
from botyard.tournament.names import name_key
from botyard.tournament_io.course.class_results import bot_meant, read_owners
from botyard_server.cli.options import results_folder
from botyard_server.local.folder import RunFolder
from botyard_server.local.server_choice import open_folder

SEARCHED = 1000


@dataclass(frozen=True)
class ChosenTournament:
    client: Client
    id: str
    folder: RunFolder | None = None
    # Whether it is the folder of a run that is not going on.
    is_stopped: bool = False

    def bot_name(self, typed: str) -> str:
        """In the folder of a run, a student's name or id stands for their bot."""
        owners = read_owners(self.folder.path) if self.folder else {}
        if not owners or name_key(typed) in {name_key(row.bot) for row in self.client.standings(self.id)}:
            return typed
        return bot_meant(typed, owners) or typed


@contextmanager
def open_client(out: Path | None, server: str | None, token: str | None) -> Iterator[Client]:
    """For commands that mean no tournament."""
    if out:
        with open_tournament(None, out, server, token) as chosen:
            yield chosen.client
    else:
        with Client(server, token) as client:
            yield client


@contextmanager
def open_tournament(
    which: str | None, out: Path | None, server: str | None, token: str | None, *, ended_too: bool = False
) -> Iterator[ChosenTournament]:
    """With `ended_too`, the command may as well mean a tournament that has ended."""
    if out and server:
        raise InputError("Give --out or --server, not both.")
    if which and not (out or server) and (out := _folder_meant(Path(which), which)):
        which = None
    if out is None:
        with Client(server, token) as client:
            try:
                id = _named(client, which) if which else _only(client, ended_too)
            except Unavailable as error:
                if server:
                    raise
                raise Unavailable(f"{error} For a `tournament run`, name its --out folder.") from None
            yield ChosenTournament(client, id)
        return
    folder = RunFolder(out)
    id = folder.read().id
    if which not in (None, id):
        raise InputError(
            f"The tournament in {out} is {id!r}, not {which!r}. Put a name with spaces in quotes."
        )
    with open_folder(folder, token) as (client, is_live):
        yield ChosenTournament(client, id, folder, is_stopped=not is_live)


@contextmanager
def steering(
    which: str | None, out: Path | None, server: str | None, token: str | None, *, ended_too: bool = False
) -> Iterator[ChosenTournament]:
    """Afterwards, the results in the folder of a stopped run are brought up to date."""
    with open_tournament(which, out, server, token, ended_too=ended_too) as chosen:
        yield chosen
        if chosen.folder and chosen.is_stopped:
            results = chosen.client.export(
                chosen.id, chosen.folder.path, columns=chosen.folder.read().columns
            )
            if results["seed"] is None:
                print_err(f"To go on, run the same `botyard tournament run` with --out {chosen.folder.path}.")


@contextmanager
def reading(
    which: str | None,
    out: Path | None,
    server: str | None,
    token: str | None,
    published: bool,
    ended_too: bool = False,
) -> Iterator[ChosenTournament]:
    """If `published`, without the token, and so without a held round."""
    with (
        open_tournament(which, out, server, token, ended_too=ended_too) as chosen,
        chosen.client.public() if published else nullcontext(chosen.client) as client,
    ):
        yield replace(chosen, client=client)


def contest_id(client: Client, which: str | None) -> str:
    """Without `which`, the one contest that is open."""
    return client.contest(which and _named(client, which)).tournament


def _folder_meant(path: Path, typed: str) -> Path | None:
    if (out := results_folder(path)) != path:
        if RunFolder(out).is_begun:
            return out
        raise InputError(
            f"{path} is a tournament's file. Give its run's --out folder, or its id on a server."
        )
    return path if RunFolder(path).is_begun or path.name != typed else None


def _named(client: Client, which: str) -> str:
    """By its id, or by its name if no other has that."""
    try:
        return client.tournament(which).id
    except NotFound as error:
        every = client.tournaments(limit=SEARCHED)
        named = [each.id for each in every if each.name == which]
        if len(named) == 1:
            return named[0]
        hint = nearest(which, named or [each.id for each in every[:50]]) if every else ""
        raise NotFound(f"{error} {hint}".strip()) from None


def _only(client: Client, ended_too: bool) -> str:
    every = client.tournaments(limit=SEARCHED)
    likely = [each for each in every if ended_too or not has_ended(each)] or every
    if not likely:
        raise InputError("This server has no tournaments. For a run's folder, give --out FOLDER.")
    if len(likely) > 1:
        listed = ", ".join(f"{each.id} ({each.status})" for each in likely[:20])
        raise InputError(f"Say which tournament: {listed}.")
    return likely[0].id


def has_ended(summary: Summary) -> bool:
    """Finished or cancelled, with no match still running."""
    return summary.seed is not None
