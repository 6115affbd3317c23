"""Checks what a game hands to the referee, before a bot, a spectator or a tournament is given it."""

from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from reprlib import repr as brief
from typing import Any, Final, TypeAlias

from botyard._errors import BotyardError

# A decision holds a view, the history, and the legal actions, twice after a refusal. With these limits it
# stays under 3.5 MiB, and gRPC's clients take 4 MiB by default.
MAX_VIEW_BYTES: Final = 2**20
MAX_LEGAL_BYTES: Final = 2**18
MAX_HISTORY_BYTES: Final = 2**21
# A server reads no more of a bot's answer.
MAX_ANSWER: Final = 300
# A tournament's totals must stay finite too.
MAX_SCORE: Final = 1e300
# A State. Compiled code would trust its annotations, and read past the properties of a plug-in's subclass.
AnyState: TypeAlias = Any


class GameMistake(BotyardError):
    """A game gave something that cannot be used."""


class OutputChecks:
    """Without `limit_sizes` any size passes, since matches that were played before the limits must replay."""

    def __init__(self, players: int, limit_sizes: bool = True) -> None:
        self._players = players
        self._limit_sizes = limit_sizes

    def to_move(self, state: AnyState) -> Collection[int]:
        seats: Any = state.to_move
        if type(seats) is tuple and len(seats) == 1 and type(seats[0]) is int:
            if 0 <= seats[0] < self._players:
                return seats
        elif _is_list(seats):
            valid = [int(seat) for seat in seats if _is_integer(seat) and 0 <= seat < self._players]
            if len(set(valid)) == len(seats):
                return valid
        raise GameMistake(
            f"The game's to_move is {brief(seats)}, not distinct seats from 0 to {self._players - 1}."
        )

    def legal(self, state: AnyState, seat: int) -> Sequence[str]:
        legal: Sequence[str] = state.legal(seat)
        if not _is_list(legal):
            raise GameMistake(f"The game's legal actions for seat {seat} are {brief(legal)}, not a list.")
        if not legal:
            raise GameMistake(f"In the game, seat {seat} is to move, but has no legal action.")
        try:
            # Each takes up to three more bytes in a decision.
            size = len("".join(legal).encode()) + 3 * len(legal)
        except (TypeError, UnicodeEncodeError):
            actions: Sequence[object] = legal
            for action in actions:
                checked_text(action, f"legal action for seat {seat}")
            raise
        if size > MAX_ANSWER and self._limit_sizes:
            if size > MAX_LEGAL_BYTES:
                raise _too_large(f"legal actions for seat {seat} take", size, MAX_LEGAL_BYTES)
            if max(map(len, legal)) > MAX_ANSWER:
                longest = brief(max(legal, key=len))
                raise GameMistake(f"The game's legal action {longest} is over {MAX_ANSWER} characters long.")
        return legal

    def view(self, state: AnyState, seat: int | None) -> bytes:
        view: object = state.packed_view(seat)
        if not isinstance(view, bytes):
            raise GameMistake(f"The game's packed_view gave {brief(view)}, not bytes.")
        if len(view) > MAX_VIEW_BYTES and self._limit_sizes:
            whose = "a spectator" if seat is None else f"seat {seat}"
            raise _too_large(f"view for {whose} takes", len(view), MAX_VIEW_BYTES)
        return view

    def history(self, size: int) -> None:
        if size > MAX_HISTORY_BYTES and self._limit_sizes:
            raise _too_large("moves and events take", size, MAX_HISTORY_BYTES)

    def scores(self, state: AnyState) -> list[int | float]:
        return self._numbers(state.scores, "scores")

    def outcome(self, state: AnyState) -> tuple[list[int | float], list[int | float]]:
        """The scores and the ranks, as plain numbers."""
        return self.scores(state), self._numbers(state.ranks, "ranks")

    def _numbers(self, given: Any, name: str) -> list[int | float]:
        by_seat = _is_list(given) and not isinstance(given, Mapping | set) and len(given) == self._players
        if not (by_seat and all(map(_is_finite, given))):
            raise GameMistake(
                f"The game's {name} are {brief(given)}, "
                f"not one finite number for each of {self._players} seats."
            )
        return [int(each) if _is_integer(each) else float(each) for each in given]


def checked_text(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise GameMistake(f"The game's {name} is {brief(text)}, not text.")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise GameMistake(f"The game's {name} is {brief(text)}, which is not valid Unicode.") from None
    return text


def checked_sentence(event: Any, names: Sequence[str]) -> str:
    if (tell := getattr(event, "tell", None)) is None:
        raise GameMistake(f"The game's events hold {brief(event)}, which is not an Event.")
    return checked_text(tell(names), "sentence for an event")


def _is_list(items: object) -> bool:
    """The usual types are tried first, since asking an abstract class is slow."""
    if type(items) is list or type(items) is tuple:
        return True
    return isinstance(items, Collection) and not isinstance(items, str | bytes)


def _is_integer(value: object) -> bool:
    return type(value) is int or isinstance(value, Integral)


def _is_finite(value: Any) -> bool:
    try:
        return not isinstance(value, str | bytes) and abs(float(value)) <= MAX_SCORE
    except (TypeError, ValueError, OverflowError):
        return False


def _too_large(what: str, size: int, limit: int) -> GameMistake:
    return GameMistake(f"The game's {what} {size:,} bytes, and the limit is {limit:,}.")
