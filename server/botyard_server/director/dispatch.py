"""Matches from their order to their result: who is busy, and which lane plays what."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TypeVar

from botyard import Match
from botyard.match.documents import from_json, to_json
from botyard.match.summary import NoShow, Setup
from botyard.v1.relay_pb2 import Orders
from botyard.v1.stored_pb2 import Listing, Order
from botyard_server.director.directory import CURSORS, LISTINGS, ORDERS, matches_log
from botyard_server.director.ledger import Ledger
from botyard_server.hosting.journal import RESULTS
from botyard_server.relay import players as kinds
from botyard_server.relay.network import Network
from botyard_server.relay.peers import DIRECTOR

# Orders and results are announced at once. These timers are for announcements that were lost.
RETRY_S, RETRY_ALL_S = 1.0, 30.0
RESULTS_PER_READ = 200
K = TypeVar("K")


@dataclass(frozen=True)
class Running:
    order: Order
    match: Match

    @property
    def launched(self) -> bool:
        return any(player.startswith(kinds.LAUNCHED) for player in self.order.players)


class Dispatcher:
    def __init__(self, ledger: Ledger, network: Network) -> None:
        self.running: dict[str, Running] = {}
        # By tournament: its running matches that have a launched bot.
        self.jobs: Counter[str | None] = Counter()
        self.unread: set[str] = set()
        self._ledger = ledger
        self._network = network
        self._sessions = network.roster.sessions
        self._playing: Counter[str] = Counter()
        self._hosted: Counter[str] = Counter()
        self._cursors: dict[str, int] = {}
        self._unsent: list[str] = []
        self._abandoned: list[str] = []
        self._recent: tuple[list[str], list[str]] = ([], [])
        self._sent_to: dict[str, str] = {}
        self._retried_at = self._retried_all_at = network.time.now()

    async def load(self, orders: Iterable[Order]) -> None:
        cursors = await self._network.store.table(DIRECTOR, CURSORS)
        self._cursors = {lane: int(cursor) for lane, cursor in cursors.items()}
        for order in orders:
            self._count(Running(order, from_json(Setup, order.setup_json).running()), 1)
        self.unread.update(self._hosted)

    def is_free(self, player: str) -> bool:
        session = self._sessions.get(player)
        return session is not None and self._playing[player] < session.concurrency

    def is_busy(self, player: str) -> bool:
        return player in self._sessions and not self.is_free(player)

    def place(self, players: Sequence[str] = ()) -> str | None:
        """A lane on a node with room, by preference where most of the bots are. None means wait."""
        homes = [session.node for player in players if (session := self._sessions.get(player))]
        choices = [
            (-homes.count(node), self._hosted[beat.lane], beat.lane)
            for node, beat in self._network.peers.alive.items()
            if beat.lane and self._hosted[beat.lane] < (1 if beat.busy else beat.max_matches)
        ]
        return min(choices)[2] if choices else None

    def start(
        self, setup: Setup, players: Sequence[str], lane: str, absent: Iterable[str], grace_s: float
    ) -> None:
        reason = f"It was not connected, and was waited for {grace_s:g} s."
        setup = replace(
            setup,
            no_shows=[
                *setup.no_shows,
                *(NoShow(players.index(player), "absent", reason) for player in absent),
            ],
            bot_versions=[s.bot_version if (s := self._sessions.get(player)) else "" for player in players],
            started_at=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        running = Running(
            Order(match_id=setup.id, setup_json=to_json(setup), players=players, lane=lane), setup.running()
        )
        self._count(running, 1)
        self._ledger.put(ORDERS, setup.id, running.order.SerializeToString())
        self.announce(running.match, lane)
        self._unsent.append(setup.id)

    def abandon_if_stranded(self, match_id: str) -> None:
        """Launched bots are waited for without end, which would keep their opponents from all other play."""
        seats = self.running[match_id].order.players
        if any(player.startswith(kinds.LAUNCHED) and player not in self._sessions for player in seats):
            self._abandoned.append(match_id)

    def announce(self, match: Match, lane: str = "") -> None:
        self._ledger.put(
            LISTINGS, match.id, Listing(lane=lane, match_json=to_json(match)).SerializeToString()
        )

    async def results(self, lane: str) -> Sequence[Match]:
        """The lane's next results. Pass each to `finish` within the same turn."""
        entries = await self._network.store.read(lane, RESULTS, self._cursors.get(lane, 0), RESULTS_PER_READ)
        if len(entries) == RESULTS_PER_READ:
            self.unread.add(lane)
        if entries:
            self._cursors[lane] = entries[-1][0]
            self._ledger.put(CURSORS, lane, str(entries[-1][0]).encode())
        return [match for _, data in entries if (match := from_json(Match, data)).id in self.running]

    def finish(self, match: Match) -> None:
        running = self.running[match.id]
        self._count(running, -1)
        self._ledger.put(ORDERS, match.id, None)
        self.announce(match, running.order.lane)
        seats = zip(match.bots, running.order.players, strict=True)
        logs = [matches_log(bot=bot) for bot, player in seats if not player.startswith(kinds.GUEST)]
        for index in {matches_log(), matches_log(match.tournament or ""), *logs}:
            self._ledger.append(index, match.id.encode())

    def hand_out(self) -> None:
        """Only after the orders are stored. Hosts ignore one that they have had."""
        peers, now = self._network.peers, self._network.time.now()
        abandoned, self._abandoned = self._abandoned, []
        ids, self._unsent = self._unsent + abandoned, []
        self._recent[1].extend(ids)
        if now - self._retried_at > RETRY_S:
            self._retried_at = now
            ids += self._recent[0]
            self._recent = (self._recent[1], [])
            self.unread.update(self._hosted)
        if now - self._retried_all_at > RETRY_ALL_S:
            self._retried_all_at = now
            self._sent_to.clear()
        owners = {lane: peers.owners.get(lane, "") for lane in self._hosted}
        if moved := {lane for lane, owner in owners.items() if owner != self._sent_to.get(lane) or not owner}:
            ids += [id for id, running in self.running.items() if running.order.lane in moved]
            self._recent[1].extend(ids)
        self._sent_to = owners
        batches: defaultdict[str, Orders] = defaultdict(Orders)
        for running in filter(None, map(self.running.get, dict.fromkeys(ids))):
            batches[running.order.lane].orders.append(running.order)
        for lane, batch in batches.items():
            batch.lane = lane
            batch.abandoned.extend(abandoned)
            # Any node that is asked will take a lane that has no owner.
            taker = owners[lane] or next((node for node, beat in peers.alive.items() if beat.lane), "")
            self._network.calls.notify(taker, "orders", batch.SerializeToString())

    def _count(self, running: Running, change: int) -> None:
        if change > 0:
            self.running[running.match.id] = running
        else:
            del self.running[running.match.id]
        for player in running.order.players:
            _bump(self._playing, player, change)
        _bump(self._hosted, running.order.lane, change)
        if running.launched:
            _bump(self.jobs, running.match.tournament, change)


def _bump(counter: Counter[K], key: K, change: int) -> None:
    counter[key] += change
    if not counter[key]:
        del counter[key]
