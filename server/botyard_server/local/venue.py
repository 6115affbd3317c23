"""Where a run's tournament is played: on somebody's server, or on a node of its own."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from botyard import Client, InputError, NotFound, Unavailable
from botyard.client.address import Address
from botyard.client.reports import TournamentStatus
from botyard.client.tokens import find_token
from botyard_server.local.background import Background
from botyard_server.local.folder import InUse, Notes, RunFolder

if TYPE_CHECKING:
    from botyard_server.gateway.listener import Tls

ANY_PORT = "127.0.0.1:0"
VISIT_S = 15


@dataclass(frozen=True)
class Access:
    """How an organiser on this machine reaches the server. Entrants connect to `public`."""

    client: Client
    address: str
    token: str = field(repr=False)
    public: str


@dataclass(frozen=True, kw_only=True)
class Venue:
    server: str | None = None
    token: str | None = field(default=None, repr=False)
    store: str | None = field(default=None, repr=False)
    listen: str | None = None
    tls: "Tls | None" = None
    insecure: bool = False

    def or_as_noted(self, notes: Notes) -> Self:
        return self if self.server or self.store else replace(self, server=notes.server, store=notes.store)

    def store_file(self, folder: RunFolder) -> Path | None:
        if self.server or "://" in (self.store or ""):
            return None
        return Path(self.store).expanduser().absolute() if self.store else folder.store

    @contextmanager
    def opened(self, folder: RunFolder, background: Background, plays: bool) -> Iterator[Access]:
        with ExitStack() as stack:
            if self.server:
                address = public = self.server
                token = find_token(self.token, "organiser", Address.parse_all(address))
            else:
                from botyard_server.node import Node, NodeSettings

                store = self.store or str(folder.store)
                listening = NodeSettings(store, self.listen or ANY_PORT, self.tls, self.insecure)
                node = Node(listening if plays else NodeSettings(store, ANY_PORT, plays=False))
                stack.enter_context(background.running(node))
                address, token, public = str(node.inner_address), node.token, str(node.address)
            yield Access(stack.enter_context(Client(address, token)), address, token, public)

    @contextmanager
    def revisited(self, folder: RunFolder, background: Background) -> Iterator[Client]:
        """For a folder that has been begun. Nothing is played, and a store that has gone is not made anew."""
        if (file := self.store_file(folder)) and not file.exists():
            raise InputError(f"The store of the run in {folder.path} is not at {file}.")
        with self.opened(folder, background, plays=False) as access:
            noted_tournament(access.client, folder)
            yield access.client


def noted_tournament(client: Client, folder: RunFolder) -> TournamentStatus:
    notes = folder.read()
    with suppress(NotFound):
        if (status := client.tournament(notes.id)).seed_hash == notes.seed_hash:
            return status
    raise InputError(
        f"The tournament of {folder.path}, {notes.id!r}, is not in this server or store. "
        "Name the one that it was begun with, or use another --out."
    )


@contextmanager
def logging_to(folder: RunFolder) -> Iterator[None]:
    from botyard_server.local.logs import start_logs

    with folder.server_log.open("a", encoding="utf-8") as file:
        start_logs(file)
        try:
            yield
        finally:
            start_logs()


@contextmanager
def visit(folder: RunFolder, token: str | None) -> Iterator[tuple[Client, bool]]:
    """An organiser's client for the folder's tournament, and whether its run is going on."""
    give_up_at = time.monotonic() + VISIT_S
    folder.read()
    while True:
        with ExitStack() as stack:
            if reached := _reach(folder, token, stack):
                yield reached
                return
        if time.monotonic() > give_up_at:
            raise Unavailable(f"The run in {folder.path} is starting or stopping. Try again in a moment.")
        time.sleep(0.2)


def _reach(folder: RunFolder, token: str | None, stack: ExitStack) -> tuple[Client, bool] | None:
    notes = folder.read()
    try:
        stack.enter_context(folder.held(wait_s=0))
    except InUse:
        address, token = (notes.server, token) if notes.server else (notes.inner_address, notes.token)
        client = stack.enter_context(Client(address, token))
        with suppress(Unavailable, InputError):  # The address may be that of a run that has ended.
            noted_tournament(client, folder)
            return client, True
        return None
    stack.enter_context(logging_to(folder))
    return stack.enter_context(Venue(token=token).or_as_noted(notes).revisited(folder, Background())), False
