"""Which bot is on which node."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from functools import partial

from botyard import Unavailable
from botyard.v1.relay_pb2 import Session
from botyard_server.relay.peers import BEAT_S, Peers
from botyard_server.relay.players import HOUSE
from botyard_server.relay.steady import SteadyTime
from botyard_server.store.port import Store
from botyard_server.tasks import Tasks

Changes = list[tuple[str, bytes]]
# Every node must know of a loss before the sessions go, or it would blame those bots for being away.
CLOSE_AFTER_S = 3 * BEAT_S


class Roster:
    """A copy of the store's sessions. Every node sees the same changes in the same order."""

    def __init__(self, store: Store, time: SteadyTime, peers: Peers, tasks: Tasks) -> None:
        self.sessions: dict[str, Session] = {}
        self.house: dict[str, Session] = {}
        self.on_change: list[Callable[[str, Session | None], None]] = []
        self._store = store
        self._time = time
        self._peers = peers
        self._tasks = tasks
        self._sessions_on: Counter[str] = Counter()
        self._missed_at: dict[str, float] = {}
        peers.on_beat.append(self._close_dead)

    async def start(self) -> None:
        self._tasks.start(self._follow(await self._time.insist(self._load)))

    async def open(self, player: str, session: Session) -> None:
        await self._store.open_session(player, session.SerializeToString())

    def close(self, player: str, session: Session) -> None:
        self._tasks.start(
            self._time.insist(partial(self._store.close_session, player, session.SerializeToString()))
        )

    async def _load(self) -> AsyncIterator[Changes]:
        changes = self._store.watch_sessions()
        everyone = dict(await anext(changes))
        self._apply(
            [*((player, b"") for player in self.sessions if player not in everyone), *everyone.items()]
        )
        await self._peers.beat()
        return changes

    async def _follow(self, changes: AsyncIterator[Changes]) -> None:
        while True:
            try:
                self._apply(await anext(changes))
            except Unavailable:
                changes = await self._time.insist(self._load)

    def _apply(self, changes: Changes) -> None:
        for player, data in changes:
            session = Session.FromString(data) if data else None
            if session == (old := self.sessions.get(player)):
                continue
            if old and not session and old.node not in self._peers.alive:
                self._time.outage()  # That node may have come and gone between two of this one's beats.
            if old:
                self._sessions_on -= Counter([old.node])
            if session:
                self._sessions_on[session.node] += 1
            for known in [self.sessions, self.house] if player.startswith(HOUSE) else [self.sessions]:
                if session is None:
                    del known[player]
                else:
                    known[player] = session
            for listener in self.on_change:
                listener(player, session)

    def _close_dead(self) -> None:
        now, dead = self._time.now(), self._sessions_on.keys() - self._peers.alive.keys()
        self._missed_at = {node: self._missed_at.get(node, now) for node in dead}
        for node in [node for node in dead if now - self._missed_at[node] > CLOSE_AFTER_S]:
            del self._missed_at[node]
            for player, session in self.sessions.items():
                if session.node == node:
                    self.close(player, session)
