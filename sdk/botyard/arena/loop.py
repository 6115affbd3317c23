"""Plays a match on this machine, with no server."""

import json
import math
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic, perf_counter

from botyard.arena.overtime import watchdog
from botyard.arena.shared_generators import seed_shared_generators
from botyard.bot.errors import BotCrash, BotFailure, BotTimeout
from botyard.games import load_game
from botyard.match.game_faults import GAME_FAULTS, describe_fault
from botyard.match.game_output import GameMistake
from botyard.match.move_log import MoveLog
from botyard.match.notes import MatchNotes, NotedAction
from botyard.match.record import Record, record_of, with_notes
from botyard.match.referee import Referee, digest
from botyard.match.summary import Match, NoShow, Setup, shared_fields
from botyard.runner.driver import InProcess, Overtime
from botyard.runner.player import Player
from botyard.v1 import play_pb2


class LocalMatch:
    """Asks one seat at a time. Subclasses watch by extending `play_to_end`, `step` and `ask`."""

    def __init__(self, setup: Setup, players: Sequence[Player]) -> None:
        self.players = players
        # By seat.
        self.seconds = [0.0] * len(players)
        self.slowest = [0.0] * len(players)
        self.details = [""] * len(players)
        self.game_traceback = ""
        self._notes = MatchNotes()
        no_shows = [out for seat in range(len(players)) if (out := self._prepare(seat))]
        setup = replace(setup, no_shows=no_shows) if no_shows else setup
        try:
            self.referee = Referee(setup)
        except GAME_FAULTS as error:
            self.referee = _NeverStarted(setup)
            self._abort(error)

    def play(self) -> None:
        with self.playing():
            if self.referee.error is None:
                self.play_to_end()

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Around all of its steps. A fault of the game ends them, and aborts the match."""
        seed_shared_generators(self.referee.setup.seed)
        try:
            yield
        except BrokenPipeError:  # Whoever reads what we print has left.
            raise
        except GAME_FAULTS as error:  # Bots raise only BotFailure.
            self._abort(error)

    def play_to_end(self) -> None:
        while self.referee.asked:
            self.step(next(iter(self.referee.asked)))

    def finish(self) -> None:
        finish = self.finish_message()
        for player in self.players:
            player.finish(finish)

    def finish_message(self) -> play_pb2.Finish:
        result = self.referee.result()
        return play_pb2.Finish(match_id=result.id, match_json=json.dumps(vars(result)))

    def record(self) -> Record:
        return with_notes(record_of(self.referee), self._notes.by_move(self.referee.moves))

    def step(self, seat: int) -> None:
        decision = self.referee.decision(seat)
        began = perf_counter()
        try:
            action = self.ask(seat, decision)
        except BotFailure as failure:
            self.forfeit(seat, failure, perf_counter() - began)
        else:
            self.answer(seat, action, perf_counter() - began)

    def answer(self, seat: int, action: str, seconds: float) -> None:
        if type(action) is NotedAction:
            if action in self.referee.asked[seat]:
                self._notes.add(seat, self.referee.move_count, action.note)
            action = str(action)
        self.referee.answer(seat, action, self._charge(seat, seconds))

    def forfeit(self, seat: int, failure: BotFailure, seconds: float) -> None:
        self._charge(seat, seconds)
        self.details[seat] = failure.details
        self.referee.forfeit(seat, "timeout" if isinstance(failure, BotTimeout) else "crash", str(failure))

    def ask(self, seat: int, decision: play_pb2.Decision) -> str:
        return self.players[seat].decide(decision)

    def _abort(self, error: BaseException) -> None:
        reason = describe_fault(error)
        # Of output that cannot be used, a traceback would show only our check.
        self.game_traceback = reason if isinstance(error, GameMistake) else traceback.format_exc()
        self.referee.abort(reason)

    def _charge(self, seat: int, took: float) -> int:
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


class WatchedMatch(LocalMatch):
    """Stops a bot in this process that runs over its time. It is for the main thread of our own commands."""

    def ask(self, seat: int, decision: play_pb2.Decision) -> str:
        player = self.players[seat]
        if not (decision.HasField("time_left_ms") and isinstance(player, InProcess)):
            return player.decide(decision)
        guard = watchdog()
        try:
            try:
                guard.deadline = monotonic() + decision.time_left_ms / 1000 + 0.01
                return player.decide(decision)
            finally:
                guard.deadline = math.inf
        except Overtime as late:  # It came just outside the bot's own code.
            raise BotTimeout(str(late)) from None


class _NeverStarted(Referee):
    """Holds the result of a match whose game failed before the first decision."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.game = load_game(setup.game, len(setup.bots), setup.options)
        self.state = None
        self.seats, self._log, self.incidents = [], MoveLog(), []

    def result(self) -> Match:
        return Match(
            **shared_fields(self.setup, Match),
            status="aborted",
            error=self.error,
            digest=digest(self.setup.seed, []),
        )
