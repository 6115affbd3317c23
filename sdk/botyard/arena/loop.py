"""The one local match loop."""

import json
import random
import signal
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter

from botyard.bot.driver import InProcess, Overtime
from botyard.bot.player import BotCrash, BotFailure, BotTimeout, Player
from botyard.match.referee import Referee
from botyard.match.seeds import derive
from botyard.match.summary import NoShow, Setup
from botyard.v1 import play_pb2

_HAS_ALARM = hasattr(signal, "setitimer")


class LocalMatch:
    """Asks one seat at a time. Subclasses watch by extending `ask` and `step`."""

    def __init__(self, setup: Setup, players: Sequence[Player]) -> None:
        self.players = players
        # By seat.
        self.seconds = [0.0] * len(players)
        self.slowest = [0.0] * len(players)
        self.details = [""] * len(players)
        self.game_traceback = ""
        no_shows = [out for seat in range(len(players)) if (out := self._prepare(seat))]
        self.referee = Referee(replace(setup, no_shows=no_shows) if no_shows else setup)

    def play(self) -> None:
        _seed_shared_generators(self.referee.setup.seed)
        try:
            while self.referee.asked:
                self.step(next(iter(self.referee.asked)))
        except BrokenPipeError:  # Whoever reads what we print has left.
            raise
        except Exception as error:  # Bots raise only BotFailure, so this is the game's fault.
            self.game_traceback = traceback.format_exc()
            self.referee.abort(f"{type(error).__name__}: {error}")

    def finish(self) -> None:
        result = self.referee.result()
        finish = play_pb2.Finish(match_id=result.id, match_json=json.dumps(vars(result)))
        for player in self.players:
            player.finish(finish)

    def step(self, seat: int) -> None:
        decision = self.referee.decision(seat)
        began = perf_counter()
        try:
            action = self.ask(seat, decision)
        except BotFailure as failure:
            self._charge(seat, began)
            self.details[seat] = failure.details
            self.referee.forfeit(
                seat, "timeout" if isinstance(failure, BotTimeout) else "crash", str(failure)
            )
        else:
            self.referee.answer(seat, action, self._charge(seat, began))

    def ask(self, seat: int, decision: play_pb2.Decision) -> str:
        return self.players[seat].decide(decision)

    def _charge(self, seat: int, began: float) -> int:
        took = perf_counter() - began
        self.seconds[seat] += took
        if took > self.slowest[seat]:
            self.slowest[seat] = took
        return int(took * 1000)

    def _prepare(self, seat: int) -> NoShow | None:
        try:
            self.players[seat].prepare()
        except BotCrash as crash:
            self.details[seat] = crash.details
            return NoShow(seat, "crash", str(crash))
        return None


class AlarmedMatch(LocalMatch):
    """Interrupts a bot in this process that runs over its time, which also shows where it was stuck.

    It takes SIGALRM, so it is for the main thread of our own commands. Windows has no such alarm.
    """

    _thinking = False

    def play(self) -> None:
        if not _HAS_ALARM or self.referee.setup.clock == "none":
            super().play()
            return
        before = signal.signal(signal.SIGALRM, self._ring)
        try:
            super().play()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)

    def ask(self, seat: int, decision: play_pb2.Decision) -> str:
        player = self.players[seat]
        if not (decision.HasField("time_left_ms") and isinstance(player, InProcess) and _HAS_ALARM):
            return player.decide(decision)
        signal.setitimer(signal.ITIMER_REAL, decision.time_left_ms / 1000 + 0.05, 0.5)
        try:
            try:
                self._thinking = True
                return player.decide(decision)
            finally:
                self._thinking = False
        except Overtime as late:  # It rang just outside the bot's own code.
            raise BotTimeout(str(late)) from None

    def _ring(self, *_: object) -> None:
        if self._thinking:
            raise Overtime("It was still thinking when its time ran out")


def _seed_shared_generators(seed: str) -> None:
    """Many bots use these rather than `self.rng`, and a seed should repeat their matches too."""
    number = int(derive(seed, "shared generators")[:8], 16)
    random.seed(number)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(number)
