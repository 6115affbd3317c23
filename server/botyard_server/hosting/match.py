"""One running match on its host, and its seats: what each was last asked, and what it has reported."""

import zlib
from dataclasses import dataclass
from typing import Final, Protocol

from botyard.games._wire import delimited, number
from botyard.match.documents import from_json
from botyard.match.notes import MatchNotes
from botyard.match.referee import SeatState
from botyard.match.summary import Setup
from botyard.v1.play_pb2 import Finish
from botyard.v1.relay_pb2 import Ask
from botyard.v1.stored_pb2 import Commit, Opened, Order, Step, StoredNotes
from botyard_server.cluster.cluster import Cluster
from botyard_server.cluster.players import GUEST
from botyard_server.hosting.commit_queue import CommitQueue
from botyard_server.hosting.guarded_referee import GuardedReferee
from botyard_server.hosting.journal import Journal
from botyard_server.hosting.watchdog import CallTimer
from botyard_server.runtime.runtime import Runtime
from botyard_server.store.damage import decoding

ANSWER: Final = Step.KIND_UNSPECIFIED
STEPS: Final = Commit.STEPS_FIELD_NUMBER
TEXT: Final = Step.TEXT_FIELD_NUMBER
ELAPSED: Final = Step.ELAPSED_MS_FIELD_NUMBER
# For each seat. A bot that keeps coming back must not make its match grow without end.
MAX_VERSION_CHANGES = 20


class Report:
    """What a seat did about the decision with this number, and how long that took."""

    def __init__(self, number: int, kind: Step.Kind.ValueType, text: str, elapsed_ms: int, note: str) -> None:
        self.number = number
        self.kind = kind
        self.text = text
        self.elapsed_ms = elapsed_ms
        self.note = note


class LocalTimer(Protocol):
    """A seat's timer on this node: gateway/seat_timer.py."""

    # Whether the seat's stream is still the one that its last decision went to.
    is_direct: bool

    def ask_directly(self, number: int, bank_ms: int | None, decision: bytes) -> None: ...


class LocalGateway(Protocol):
    """The bots on this node: gateway/decision_timers.py."""

    def ask(self, seat: "HostedSeat", ask: Ask) -> LocalTimer: ...
    def finish(self, player: str, finish: Finish) -> None: ...


@dataclass(frozen=True)
class LaneParts:
    """What all the matches of a lane work with."""

    journal: Journal
    commits: "CommitQueue[HostedMatch]"
    gateway: LocalGateway
    cluster: Cluster
    watchdog: CallTimer
    runtime: Runtime


class HostedMatch:
    def __init__(self, order: Order, parts: LaneParts, abort_with: str | None = None) -> None:
        self.id = order.match_id
        with decoding(f"the order of the match {self.id}"):
            self.setup = from_json(Setup, order.setup_json)
        self.game = GuardedReferee(self.setup, parts.watchdog, abort_with)
        self.seats = [HostedSeat(self, index, player, parts) for index, player in enumerate(order.players)]
        # Changes that are not in the store yet. Nobody hears of this match while there are any.
        self.unsaved = 0
        self._parts = parts
        self._order = order.SerializeToString()
        # Each is serialised as a field of a Commit.
        self._steps = bytearray()
        self._notes: MatchNotes | None = None

    def add_step(self, step: Step) -> None:
        self._apply(step)
        self.store_step(step.SerializeToString())

    def store_step(self, step: bytes) -> None:
        packed = delimited(STEPS, step)
        self._steps += packed
        self._parts.journal.new_steps.append(packed)
        self.unsaved += 1
        self._parts.commits.add(self)

    def mark_changed(self) -> None:
        self.unsaved += 1
        self._parts.commits.add(self)

    def replay(self, opened: Opened) -> None:
        for step in opened.steps:
            if step.seat in self.game.asked or (self.game.asked and step.kind == Step.KIND_ABANDON):
                self._apply(step)
                self._steps += delimited(STEPS, step.SerializeToString())

    def opened(self) -> Opened:
        return Opened(order=Order.FromString(self._order), steps=Commit.FromString(bytes(self._steps)).steps)

    def packed_notes(self) -> bytes:
        """As they are stored, once it has ended. Empty if it has none."""
        if self._notes is None:
            return b""
        moves, stored = self.game.referee.moves, StoredNotes(players=[seat.player for seat in self.seats])
        for index, text in sorted(self._notes.by_move(moves).items()):
            stored.notes.add(move=index, seat=moves[index].seat, text=text)
        return zlib.compress(stored.SerializeToString(), 1)

    def abandon(self, reason: str) -> None:
        if asked := self.game.asked:
            self.add_step(Step(match_id=self.id, seat=min(asked), kind=Step.KIND_ABANDON, text=reason))

    def ask_seats(self) -> None:
        for index in tuple(self.game.asked):
            if not self.unsaved:  # A gateway that already has a seat's answer reports it at once.
                self.seats[index].ask()

    def close_if_failed(self) -> None:
        """A game can fail while it builds a view too, and then no step leads to the commit that closes it."""
        if not self.game.asked and not self.unsaved and self._parts.journal.holds(self.id):
            self.mark_changed()

    def _apply(self, step: Step) -> None:
        if step.kind == Step.KIND_NEW_VERSION:
            self.seats[step.seat].versions.append(step.text)
        elif step.note and not self._keep_note(step):
            step.ClearField("note")  # So the journal keeps to the same bound.
        self.game.apply(step)

    def _keep_note(self, step: Step) -> bool:
        """A guest has no token to read its notes with."""
        if step.text not in self.game.asked[step.seat] or self.seats[step.seat].player.startswith(GUEST):
            return False
        notes = self._notes = self._notes or MatchNotes()
        return notes.add(step.seat, self.game.referee.move_count, step.note)


class HostedSeat:
    def __init__(self, match: HostedMatch, index: int, player: str, parts: LaneParts) -> None:
        self.player = player
        # The node, the session and the number of the decision that it was last sent.
        self.node = ""
        self._session = ""
        self._number = 0
        self.asked_at = 0.0  # Only for spectators: the gateway times the bot.
        # The version that its bot began with, if that is known, and each that it has come back with.
        self.versions = match.setup.bot_versions[index : index + 1]
        self._match = match
        self._game = match.game
        self._index = index
        self._state = match.game.referee.seats[index] if match.game.asked else SeatState(None)
        self._parts = parts
        self._wall = parts.runtime.clock.wall
        self._timer: LocalTimer | None = None
        # What gateways that the bot has left measured of that decision.
        self._spent_ms = 0
        # Whether the timer for lost messages has already seen that decision open.
        self._is_overdue = False
        self._step_start = Step(match_id=match.id, seat=index).SerializeToString()

    def report(self, report: Report, gateway: str) -> None:
        """Takes what the seat did. The next decisions go out once it is stored: see `Lane.run`."""
        game, index = self._game, self._index
        decision, kind, text, elapsed_ms = report.number, report.kind, report.text, report.elapsed_ms
        if index not in game.asked or self._state.decisions != decision:
            return  # A repeat.
        if self._parts.watchdog.needs_pause:
            self._parts.runtime.tasks.start(self._report_after_pause(report, gateway))
            return
        if self._spent_ms > elapsed_ms and self._number == decision:
            elapsed_ms = self._spent_ms
        if report.note:
            step = Step(
                match_id=self._match.id, seat=index, text=text, elapsed_ms=elapsed_ms, note=report.note
            )
            self._match.add_step(step)
        elif kind == ANSWER:
            game.answer(index, text, elapsed_ms)
            self._match.store_step(
                self._step_start + delimited(TEXT, text.encode()) + number(ELAPSED, elapsed_ms)
            )
        elif kind == Step.KIND_CRASH or gateway == self.node:  # One that has lost the bot cannot time it out.
            step = Step(match_id=self._match.id, seat=index, kind=kind, text=text, elapsed_ms=elapsed_ms)
            self._match.add_step(step)

    def moved(self, decision: int, spent_ms: int) -> None:
        """The bot has gone to another node, which goes on from the time that it has used."""
        if self._open_decision() == decision:
            self._spent_ms = max(spent_ms, self._spent_ms if self._number == decision else 0)
            self._number = decision
            self._ask_again()

    def ask(self) -> None:
        """Sends its open decision, unless the bot's present session has had it."""
        game, index, timer = self._game, self._index, self._timer
        if index not in game.asked:
            return  # The game has just failed on another seat's view.
        state = self._state
        if self._number != state.decisions:
            self._number, self._spent_ms, self._is_overdue = state.decisions, 0, False
            self.asked_at = self._wall()
        elif self._session:
            return
        if not (timer and timer.is_direct and self._session):
            self._ask_through_gateway(state.bank_ms)
        elif (decision := game.decision(index, False)) is not None:
            timer.ask_directly(self._number, state.bank_ms, decision)
        else:
            self._match.close_if_failed()

    def reconnected(self) -> None:
        cluster = self._parts.cluster
        if (
            self.node in (cluster.node, cluster.sessions.by_player[self.player].node)
            or cluster.outages.recovering
        ):
            self._ask_again()
        else:
            # Its last gateway is about to report the time used there, which a quick answer would escape.
            self._is_overdue = False

    def ask_again_if_lost(self, at_once: bool) -> None:
        """For a decision that went to another node. Without `at_once`, it is sent at the second call."""
        if self.node != self._parts.cluster.node and self._open_decision():
            if self._is_overdue or at_once:
                self._ask_again()
            self._is_overdue = True

    def finish(self, finish: Finish) -> None:
        cluster = self._parts.cluster
        session = cluster.sessions.by_player.get(self.player)
        node, self._timer = session.node if session else self.node, None
        if node == cluster.node:
            self._parts.gateway.finish(self.player, finish)
        elif node:
            cluster.outbox.parcel(node).farewells.add(player=self.player, finish=finish)

    def _open_decision(self) -> int:
        """Its number, or 0."""
        return self._state.decisions if self._index in self._game.asked else 0

    def _ask_again(self) -> None:
        if self._open_decision():
            self._session = ""
            if not self._match.unsaved:
                self.ask()

    def _ask_through_gateway(self, bank_ms: int | None) -> None:
        """The long way, which finds the bot. A session's first decision of a match is whole."""
        cluster = self._parts.cluster
        session = cluster.sessions.by_player.get(self.player)
        token = session.token if session else ""
        if (
            session
            and 0 < len(self.versions) <= MAX_VERSION_CHANGES
            and self.versions[-1] != session.bot_version
        ):
            self._session = ""  # It is asked once the change is stored.
            kind, text = Step.KIND_NEW_VERSION, session.bot_version
            self._match.add_step(Step(match_id=self._match.id, seat=self._index, kind=kind, text=text))
            return
        if session:
            self.node = session.node
        elif self.node not in cluster.peers.alive:
            self.node = cluster.node
        whole, self._session = not token or token != self._session, token
        if (decision := self._game.decision(self._index, whole)) is None:
            self._match.close_if_failed()
            return
        ask = Ask() if self.node == cluster.node else cluster.outbox.parcel(self.node).asks.add()
        ask.player, ask.session, ask.match_id, ask.seat = self.player, token, self._match.id, self._index
        ask.number, ask.bank_ms, ask.spent_ms = (
            self._number,
            -1 if bank_ms is None else bank_ms,
            self._spent_ms,
        )
        ask.whole, ask.decision = whole, decision
        self._timer = self._parts.gateway.ask(self, ask) if self.node == cluster.node else None

    async def _report_after_pause(self, report: Report, gateway: str) -> None:
        await self._parts.watchdog.pause()
        self.report(report, gateway)
