"""Runs a match by its game's rules. Local, hosted and replayed matches all use it.

Pickles from release 1.0 look for `Move` and `Incident` in this module, so it must go on importing them.
"""

import json
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any, Final

from mypy_extensions import mypyc_attr

from botyard._text import printable
from botyard.games import Game, load_game, rank
from botyard.match.clock import Clock
from botyard.match.decision_encoder import DecisionEncoder, SeatHistory
from botyard.match.game_output import AnyState, GameMistake, OutputChecks, checked_sentence, checked_text
from botyard.match.move_log import MoveLog
from botyard.match.moves import Incident, Move
from botyard.match.seeds import derive
from botyard.match.summary import Match, Setup, VersionChange, shared_fields
from botyard.match.turn import MAX_ACTION as MAX_ACTION
from botyard.match.turn import PastMove
from botyard.v1 import play_pb2

MAX_ILLEGAL: Final = 3
MAX_MESSAGE: Final = 300
MAX_MOVES: Final = 100_000


class SeatState:
    """A seat's time, how many decisions it has been given, and what it has done wrong."""

    def __init__(self, bank_ms: int | None) -> None:
        self.bank_ms = bank_ms
        self.decisions = 0
        self.illegal = 0
        self.refusal = ""
        self.forfeit: Incident | None = None
        self.history = SeatHistory()


@mypyc_attr(allow_interpreted_subclasses=True)
class Referee:
    """Checks answers, keeps the banks, and plays for seats that have forfeited.

    Answers of seats that are to move together are held until the last one is in, and then applied in seat
    order. So a pending choice cannot leak, and the order of arrival leaves no trace.

    Any exception from a method is the game's fault: call `abort`. Output that cannot be used raises
    GameMistake. The last move reads the scores, so `result` runs none of the game's code after it.
    """

    def __init__(
        self,
        setup: Setup,
        tell_events: bool = True,
        *,
        limit_sizes: bool = True,
        game: Game[Any] | None = None,
        start: Callable[[Game[Any], str], AnyState] | None = None,
    ) -> None:
        """`game` is for one that is not installed. `start` takes the place of the game's own."""
        self.setup = setup
        self._names = setup.bots
        self.game = game or load_game(setup.game, len(setup.bots), setup.options, setup.game_version)
        self._checked = OutputChecks(len(setup.bots), limit_sizes)
        self._outcome: tuple[list[int | float], list[int | float]] | None = None
        self.state: AnyState = start(self.game, setup.seed) if start else self.game.start(setup.seed)
        if self.state is None:
            raise GameMistake("The game's start returned None, not a state.")
        self.state.events = [] if tell_events else None
        clock = Clock.parse(setup.clock)
        self._increment_ms = clock.increment_ms if clock else 0
        self.seats = [SeatState(clock.bank_ms if clock else None) for _ in setup.bots]
        self._log = MoveLog()
        self._encoder = DecisionEncoder(setup.id)
        self.incidents: list[Incident] = []
        self.error: str | None = None
        self._version_changes: list[VersionChange] = []
        # The seats that owe an answer, with their legal actions.
        self.asked: dict[int, Sequence[str]] = {}
        # By seat: its action, and the time that it took.
        self._held: dict[int, tuple[str, int]] = {}
        for out in setup.no_shows:
            self._mark(out.seat, out.kind, out.message)
        self._advance()

    @property
    def is_over(self) -> bool:
        return not self.asked

    @property
    def moves(self) -> list[Move]:
        return self._log.moves()

    @property
    def move_count(self) -> int:
        """Cheaper than the length of `moves`, which makes the objects."""
        return self._log.count

    @property
    def public_moves(self) -> list[PastMove]:
        """All so far, as a spectator knows them."""
        return self._encoder.public_moves()

    @property
    def events(self) -> list[str]:
        """All so far, as sentences."""
        return self._encoder.events()

    def decision(self, seat: int, whole: bool = False) -> play_pb2.Decision:
        """An asked seat's open decision. A `whole` one assumes that the bot remembers nothing."""
        return play_pb2.Decision.FromString(self.packed_decision(seat, whole))

    def packed_decision(self, seat: int, whole: bool = False) -> bytes:
        own = self.seats[seat]
        return self._encoder.decision(
            seat,
            own.history,
            own.decisions,
            self._checked.view(self.state, seat),
            self.asked[seat],
            own.bank_ms,
            own.refusal,
            self._start(seat) if whole or own.decisions == 1 else None,
        )

    def packed_view(self, seat: int | None) -> bytes:
        return self._checked.view(self.state, seat)

    def scores(self) -> list[int | float]:
        return self._checked.scores(self.state)

    def spectator_view(self) -> bytes:
        return self.packed_view(None)

    def answer(self, seat: int, action: str, elapsed_ms: int = 0) -> None:
        """Judges an asked seat's answer. It ends as a move, a new decision or a forfeit."""
        own = self.seats[seat]
        if own.bank_ms is not None:
            if elapsed_ms > own.bank_ms:
                self.forfeit(seat, "timeout", f"It took {elapsed_ms} ms, with {own.bank_ms} ms left.")
                return
            own.bank_ms -= elapsed_ms
        if (legal := _find(action, self.asked[seat])) is None:
            self._refuse(seat, action[:MAX_ACTION], elapsed_ms)
            return
        if own.bank_ms is not None:
            own.bank_ms += self._increment_ms
        own.refusal = ""
        self._encoder.mark_read(own.history)
        del self.asked[seat]
        if self.asked or self._held:
            self._held[seat] = (legal, elapsed_ms)
        else:
            self._play(seat, legal, elapsed_ms)
        if not self.asked:
            self._advance()

    def time_out(self, seat: int) -> None:
        self.forfeit(seat, "timeout", f"It gave no answer in the {self.seats[seat].bank_ms} ms it had left.")

    def forfeit(self, seat: int, kind: str, message: str) -> None:
        """Hands an asked seat to the stand-in."""
        self._mark(seat, kind, message)
        self._held[seat] = self._stand_in(seat, self.asked.pop(seat))
        if not self.asked:
            self._advance()

    def change_version(self, seat: int, version: str) -> None:
        self._version_changes.append(VersionChange(seat, self._log.count, version))

    def abort(self, error: str) -> None:
        self.error = error
        self.asked = {}

    def result(self) -> Match:
        known = shared_fields(self.setup, Match)
        known["digest"] = digest(self.setup.seed, self.moves)
        known["version_changes"] = tuple(self._version_changes)
        if self.error is not None:
            return Match(**known, status="aborted", error=self.error)
        forfeits = [seat.forfeit for seat in self.seats]
        scores, ranks = self._outcome or self._checked.outcome(self.state)
        standing = [(0, 0) if out else (1, -r) for out, r in zip(forfeits, ranks, strict=True)]
        return Match(
            **known,
            status="finished",
            scores=list(scores),
            ranks=rank(standing),
            forfeits=[out.kind if out else None for out in forfeits],
            forfeit_reasons=[out.message if out else None for out in forfeits],
        )

    def _mark(self, seat: int, kind: str, message: str) -> None:
        incident = Incident(seat, self._log.count, kind, printable(message)[:MAX_MESSAGE])
        self.seats[seat].forfeit = incident
        self.incidents.append(incident)

    def _start(self, seat: int) -> play_pb2.Start:
        return play_pb2.Start(
            game=self.setup.game,
            game_version=self.setup.game_version,
            options_json=json.dumps(self.game.options),
            view_type=self.game.view_type.DESCRIPTOR.full_name,
            seat=seat,
            bots=self.setup.bots,
            clock=self.setup.clock,
            bot_seed=derive(self.setup.seed, f"bot/{seat}"),
        )

    def _refuse(self, seat: int, action: str, elapsed_ms: int) -> None:
        own = self.seats[seat]
        action = printable(action)
        if action in self.asked[seat]:  # Tidying must not make a record's refused action legal.
            action += "?"
        own.refusal = f"{action!r} is not legal. The legal actions are: {', '.join(self.asked[seat])}."
        self.incidents.append(Incident(seat, self._log.count, "illegal", own.refusal, action, elapsed_ms))
        own.illegal += 1
        if own.illegal < MAX_ILLEGAL:
            own.decisions += 1
        else:
            self.forfeit(seat, "illegal", f"It gave {MAX_ILLEGAL} illegal actions; the last was {action!r}.")

    def _stand_in(self, seat: int, legal: Sequence[str]) -> tuple[str, int]:
        draw = int(derive(self.setup.seed, f"stand-in/{seat}/{self._log.count}"), 16)
        return sorted(legal)[draw % len(legal)], 0

    def _advance(self) -> None:
        """Applies the held answers, and goes on until a bot must be asked or the match is over."""
        state, held, checked = self.state, self._held, self._checked
        while True:
            while held:
                seat = min(held)
                action, elapsed_ms = held.pop(seat)
                self._play(seat, action, elapsed_ms)
            if events := state.events:
                for event in events:
                    self._encoder.add_event(checked_sentence(event, self._names))
                events.clear()
            if self._log.count > MAX_MOVES:
                raise GameMistake(f"The game has not ended the match after {MAX_MOVES:,} moves.")
            checked.history(self._encoder.size)
            for seat in checked.to_move(state):
                legal = checked.legal(state, seat)
                if self.seats[seat].forfeit:
                    held[seat] = self._stand_in(seat, legal)
                else:
                    self.seats[seat].decisions += 1
                    self.asked[seat] = legal
            if self.asked:
                return
            if not held:
                self._outcome = checked.outcome(state)
                return

    def _play(self, seat: int, action: str, elapsed_ms: int) -> None:
        masked = checked_text(self.state.mask(seat, action), "mask for a move")
        self.state.apply(seat, action)
        own = self.seats[seat]
        self._log.add(seat, action, elapsed_ms, own.forfeit is not None)
        self._encoder.add_move(seat, own.history, action, masked)


def _find(action: str, legal: Sequence[str]) -> str | None:
    """The game's own string if it can, which all matches share and which is quicker to look up."""
    for each in legal:
        if each == action:
            return each if type(each) is str else action
    return None


def digest(seed: str, moves: list[Move]) -> str:
    return sha256("\n".join([seed, *[f"{move.seat} {move.action}" for move in moves]]).encode()).hexdigest()
