"""Puts decisions to the bots on this node, and times them."""

from botyard.v1.play_pb2 import Finish, ServerMessage
from botyard.v1.relay_pb2 import Ask
from botyard.v1.stored_pb2 import Step
from botyard_server.cluster.outages import Outages
from botyard_server.cluster.players import GUEST, LAUNCHED, SEAT
from botyard_server.gateway import limits
from botyard_server.gateway.bot_stream import BotStream
from botyard_server.gateway.deadlines import Deadlines
from botyard_server.gateway.seat_timer import RemoteSeat, SeatTimer, TimerParts
from botyard_server.hosting.match import HostedSeat
from botyard_server.runtime.runtime import Runtime


class DecisionTimers:
    """A timer runs once its decision is sent, also while the bot is away, unless the server is why."""

    def __init__(self, node: str, runtime: Runtime, outages: Outages, allowance_s: float) -> None:
        self.streams: dict[str, BotStream] = {}
        # By player: matches from its hello that have no timer here to notice that their Finish was lost.
        self.unasked: dict[str, list[str]] = {}
        self._node = node
        self._clock = runtime.clock
        self._metrics = runtime.metrics
        self._outages = outages
        self._deadlines = Deadlines()
        self._parts = TimerParts(node, runtime.clock, self._deadlines, allowance_s)
        self._timers: dict[str, dict[str, SeatTimer]] = {}
        self._guest_left_at: dict[str, float] = {}

    def of(self, player: str) -> dict[str, SeatTimer]:
        """By match: those whose Finish the player has yet to get."""
        return self._timers.get(player, {})

    def ask(self, seat: HostedSeat | RemoteSeat, ask: Ask) -> SeatTimer:
        player = ask.player
        timers, stream = self._timers.setdefault(player, {}), self.streams.get(player)
        if (timer := timers.get(ask.match_id)) is None:
            timer = timers[ask.match_id] = SeatTimer(seat, ask, self._parts)
            self._heard_of(player, ask.match_id)
        timer.ask(seat, ask, stream)
        self._deadlines.add(player, timer.next_check_at(self._clock.now(), stream is None))
        return timer

    def finish(self, player: str, finish: Finish) -> None:
        self._heard_of(player, finish.match_id)
        if timer := self.of(player).pop(finish.match_id, None):
            timer.is_direct = False
            if not self._timers[player]:
                self._forget(player)
        if stream := self.streams.get(player):
            stream.matches_finished += 1
            stream.send(ServerMessage(finish=finish))

    def attach(self, stream: BotStream) -> None:
        """The hosts see the new session too, and ask again in full. Until then the timers wait."""
        self.streams[stream.player] = stream
        self._metrics.bots.set(len(self.streams))
        self._guest_left_at.pop(stream.player, None)
        for timer in self.of(stream.player).values():
            timer.is_direct = False
            timer.stop(self._clock.now(), refund=self._is_excused(stream.player))

    def detach(self, stream: BotStream) -> None:
        if self.streams.get(stream.player) is stream:
            del self.streams[stream.player]
            self.unasked.pop(stream.player, None)
            self._metrics.bots.set(len(self.streams))
            self._deadlines.add(stream.player, self._clock.now())
            for timer in self.of(stream.player).values():
                timer.is_direct = False

    def hand_over(self, player: str) -> None:
        """The bot is on another node now, which goes on from the time used here."""
        timers = self.of(player)
        self._forget(player)
        for timer in timers.values():
            timer.is_direct = False
            if timer.report:
                timer.seat.report(timer.report, self._node)
            else:
                used_s = 0.0 if self._is_excused(player) else timer.used_s(self._clock.now())
                timer.seat.moved(timer.number, round(used_s * 1000))

    def check(self) -> list[tuple[str, str]]:
        """Times out the silent. Returns the players and matches that nothing has been heard of for long."""
        now, forfeits, stale = self._clock.now(), [], []
        for player in self._deadlines.take_due(now):
            away = player not in self.streams
            for timer in self.of(player).values():
                if timer.has_gone_stale(now, away):
                    stale.append((player, timer.match_id))
                if not timer.report and (kind := self._forfeit_due(player, timer, now, away)):
                    forfeits.append((timer, kind))
                self._deadlines.add(player, timer.next_check_at(now, away))
        for timer, kind in forfeits:
            timer.settle(kind, "", now)
        return stale

    def _forfeit_due(
        self, player: str, timer: SeatTimer, now: float, away: bool
    ) -> Step.Kind.ValueType | None:
        """For an open decision. It also stops or starts the timer of a bot that is away."""
        if away and self._is_excused(player):
            timer.stop(now, refund=True)
            self._guest_left_at.pop(player, None)
            return None
        if away and timer.start(now):
            return None
        if timer.is_late(now):
            return Step.KIND_TIMEOUT
        return Step.KIND_ABSENT if away and self._guest_has_left(player, now) else None

    def _heard_of(self, player: str, match_id: str) -> None:
        if match_id in self.unasked.get(player, ()):
            self.unasked[player].remove(match_id)

    def _forget(self, player: str) -> None:
        self._timers.pop(player, None)
        self._guest_left_at.pop(player, None)

    def _guest_has_left(self, player: str, now: float) -> bool:
        """A guest's clock may be long, and the house has room for only so many."""
        if not player.startswith(GUEST):
            return False
        return now - self._guest_left_at.setdefault(player, now) > limits.GUEST_ABSENCE_S

    def _is_excused(self, player: str) -> bool:
        # Launchers and workers are the organiser's, so their absence is never the bot's fault.
        return self._outages.recovering or player.startswith((LAUNCHED, SEAT))
