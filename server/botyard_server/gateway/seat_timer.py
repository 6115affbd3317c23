"""One seat's latest decision on the node that holds its bot's stream, and the time that it has used."""

import math
from dataclasses import dataclass
from typing import Final

from botyard.match.decision_encoder import decision_id, time_left
from botyard.v1.relay_pb2 import Ask
from botyard.v1.stored_pb2 import Step
from botyard_server.cluster.outbox import Outbox
from botyard_server.gateway.bot_stream import BotStream
from botyard_server.gateway.deadlines import Deadlines
from botyard_server.hosting.match import ANSWER, HostedSeat, Report
from botyard_server.runtime.clock import NodeClock

# After so long without a message, the match may have ended without this node hearing of it.
STALE_S = 30.0
MAX_ELAPSED_MS: Final = 2**32 - 1


@dataclass(frozen=True)
class RemoteSeat:
    """Stands for a HostedSeat on another node."""

    outbox: Outbox
    host: str
    match_id: str
    index: int

    def report(self, report: Report, gateway: str) -> None:
        step = Step(
            match_id=self.match_id,
            seat=self.index,
            kind=report.kind,
            text=report.text,
            elapsed_ms=report.elapsed_ms,
            note=report.note,
        )
        self.outbox.parcel(self.host).reports.add(number=report.number, step=step)

    def moved(self, decision: int, spent_ms: int) -> None:
        step = Step(match_id=self.match_id, seat=self.index, elapsed_ms=spent_ms)
        self.outbox.parcel(self.host).reports.add(number=decision, step=step, moved=True)


@dataclass(frozen=True)
class TimerParts:
    """What all the timers of a node work with."""

    node: str
    clock: NodeClock
    deadlines: Deadlines
    # Taken off every decision's time, for the network.
    allowance_s: float


class SeatTimer:
    def __init__(self, seat: HostedSeat | RemoteSeat, ask: Ask, parts: TimerParts) -> None:
        self.seat = seat
        self.match_id = ask.match_id
        self.id = ""
        self.number = 0
        # None while the decision is open. It is kept so that a host which missed it can be told again.
        self.report: Report | None = None
        # Whether its host is on this node, and its stream is still the one that it was last sent on.
        self.is_direct = False
        self.stream: BotStream | None = None
        self._player = ask.player
        self._index = ask.seat
        self._parts = parts
        self._limit_s = math.inf
        # The time used is `_spent_s`, and that after `_since` unless it is stopped.
        self._spent_s = 0.0
        self._since: float | None = None
        self._settled_at = 0.0

    def ask_directly(self, number: int, bank_ms: int | None, decision: bytes) -> None:
        """The usual way of a move: all that `ask` would check is known to hold."""
        parts, stream = self._parts, self.stream
        assert stream is not None
        self.id = decision_id(self.match_id, self._index, number)
        self.number, self.report, self._spent_s = number, None, 0.0
        self._limit_s = limit_s = math.inf if bank_ms is None else bank_ms / 1000
        self._since = now = parts.clock.now()
        stream.send_decision(decision)
        parts.deadlines.add(self._player, now + (limit_s if limit_s < STALE_S else STALE_S))

    def settle(self, kind: Step.Kind.ValueType, text: str, now: float, note: str = "") -> None:
        """Stops the timer, and tells the match's host what the seat did."""
        parts, since = self._parts, self._since
        over_s = self._spent_s - parts.allowance_s + (0.0 if since is None else now - since)
        self._settled_at = now
        self.report = Report(
            self.number, kind, text, min(int(over_s * 1000), MAX_ELAPSED_MS) if over_s > 0 else 0, note
        )
        self.seat.report(self.report, parts.node)

    def settle_as_measured(
        self, kind: Step.Kind.ValueType, text: str, elapsed_ms: int, now: float, note: str
    ) -> None:
        """For a stream that keeps time."""
        if kind == Step.KIND_TIMEOUT and self._limit_s == math.inf:
            kind = Step.KIND_CRASH
        self._settled_at = now
        self.report = Report(self.number, kind, text, elapsed_ms, note)
        self.seat.report(self.report, self._parts.node)

    def ask(self, seat: HostedSeat | RemoteSeat, ask: Ask, stream: BotStream | None) -> None:
        """The ask may be old, a repeat, a former host's, or meant for a session that has gone."""
        now, self.is_direct = self._parts.clock.now(), False
        if ask.number < self.number:
            return
        # Otherwise the stream has missed a decision that this one builds on, and the host asks again in full.
        is_complete = ask.whole or (ask.number == self.number + 1 and self.stream is stream)
        if ask.number > self.number:
            self.id, self.number = decision_id(self.match_id, self._index, ask.number), ask.number
            self._limit_s = math.inf if ask.bank_ms < 0 else ask.bank_ms / 1000
            self.seat, self.report, self.stream, self._spent_s, self._since = seat, None, None, 0.0, None
        elif isinstance(seat, HostedSeat) or isinstance(self.seat, RemoteSeat):
            self.seat = seat  # Otherwise the one here is kept, since only a remote host is sure to ask again.
        is_new_to_stream = stream is not None and stream.token == ask.session and self.stream is not stream
        if self.report:
            if stream and is_new_to_stream and ask.whole and self.report.kind == ANSWER:
                self.stream = stream
                stream.send_decision(ask.decision)  # Its later decisions will rely on this one's Start.
            seat.report(self.report, self._parts.node)
            return
        self._spent_s += max(0.0, ask.spent_ms / 1000 - self.used_s(now))
        if stream is None:
            self.start(now)
        elif is_new_to_stream and is_complete:
            self._send(ask, stream, now)
        if stream and not stream.keeps_time:  # `ask_directly` starts the timer.
            self.is_direct = isinstance(seat, HostedSeat) and self.stream is stream

    def used_s(self, now: float) -> float:
        return self._spent_s if self._since is None else self._spent_s + now - self._since

    def start(self, now: float) -> bool:
        """False if it was running already."""
        was_stopped = self._since is None
        if was_stopped:
            self._since = now
        return was_stopped

    def stop(self, now: float, refund: bool) -> None:
        self._spent_s, self._since = 0.0 if refund else self.used_s(now), None

    def is_late(self, now: float) -> bool:
        return self.used_s(now) > self._limit_s + self._parts.allowance_s

    def has_gone_stale(self, now: float, away: bool) -> bool:
        """True once for each long wait for the host: after an answer, or until it asks a new stream."""
        waits_for_host = self.report is not None or (self._since is None and not away)
        if not waits_for_host or now - self._settled_at <= STALE_S:
            return False
        self._settled_at = now
        return True

    def next_check_at(self, now: float, away: bool) -> float:
        """The soonest that it could be late or stale. An outage can excuse an absent bot at any time."""
        if self.report:
            return self._settled_at + STALE_S
        return now + (
            0.0 if away else min(self._limit_s + self._parts.allowance_s - self.used_s(now), STALE_S)
        )

    def _send(self, ask: Ask, stream: BotStream, now: float) -> None:
        self.stream, decision = stream, ask.decision
        self.stop(now, refund=False)
        if self._spent_s and ask.bank_ms >= 0:
            decision += time_left(max(0, ask.bank_ms - round(self._spent_s * 1000)))
        if not (stream.keeps_time or (stream.is_launched and ask.whole)):
            self.start(now)
        stream.send_decision(decision)
