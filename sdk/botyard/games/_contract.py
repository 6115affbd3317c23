"""The contract between a game and everything else.

These are plain classes, not ABCs or protocols, because compiled states break under those.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, Generic, Self, TypeVar

from google.protobuf.message import Message

from botyard._errors import InputError, nearest

V = TypeVar("V", bound=Message)
OptionValue = str | bool | int


class IllegalAction(ValueError):
    """The action is not one of the seat's legal ones. The state has not changed."""


@dataclass(frozen=True)
class Option:
    name: str
    values: tuple[OptionValue, ...]  # The first is the default.
    help: str


class Event:
    """Something that every seat saw happen."""

    def tell(self, names: Sequence[str]) -> str:
        """One sentence, with the seats called by these names."""
        raise NotImplementedError

    def __str__(self) -> str:
        return self.tell(seat_names(64))


class State(Generic[V]):
    """A match in progress, secrets and all. It does no I/O and reads no clock."""

    def __init__(self, game: Game[V]) -> None:
        self.game = game
        # In seat order. Empty once the match is over.
        self.to_move: tuple[int, ...] = ()
        # The game appends to this unless it is None, as it is in clones and samples.
        self.events: list[Event] | None = None

    @property
    def is_over(self) -> bool:
        return not self.to_move

    @property
    def scores(self) -> list[int]:
        """By seat. Before the end, the points that all can see so far."""
        raise NotImplementedError

    @property
    def ranks(self) -> list[int]:
        """By seat, from 1. Tied seats share the better rank."""
        return rank(self.scores)

    def legal(self, seat: int) -> Sequence[str]:
        """Empty for a seat that is not to move."""
        raise NotImplementedError

    def apply(self, seat: int, action: str) -> None:
        """Plays the action, and all that follows by force. Raises IllegalAction."""
        raise NotImplementedError

    def mask(self, seat: int, action: str) -> str:
        """What the others learn of an action that is about to be applied: by default, nothing.

        Nobody is told of a move until all the seats that were to move with it have answered.
        """
        return "?"

    def view(self, seat: int | None) -> V:
        """All that a seat may know, or with None, a spectator."""
        raise NotImplementedError

    def packed_view(self, seat: int | None) -> bytes:
        """The view, serialised. A game may know a faster way."""
        return self.view(seat).SerializeToString()

    def clone(self) -> Self:
        from copy import deepcopy

        twin = deepcopy(self, {id(self.game): self.game})
        twin.events = None
        return twin

    def __str__(self) -> str:
        return self.game.describe(self.view(None), seat_names(self.game.players))

    def _repr_svg_(self) -> str | None:
        return self.game.draw(self.view(None), seat_names(self.game.players))


class Game(Generic[V]):
    """A set of rules. An instance has its number of players and its options fixed."""

    name: ClassVar[str]
    # Raise it whenever the same seed and moves would give another match.
    version: ClassVar[int] = 1
    min_players: ClassVar[int]
    max_players: ClassVar[int]
    view_type: ClassVar[type[Message]]
    known_options: ClassVar[tuple[Option, ...]] = ()
    # For `botyard games NAME`: the rules in Markdown, and each form of action with its meaning.
    rules: ClassVar[str] = ""
    action_forms: ClassVar[tuple[tuple[str, str], ...]] = ()
    # The most decisions that one seat can face. It bounds how long a match can take.
    max_decisions: ClassVar[int] = 1000

    def __init__(self, players: int, options: Mapping[str, OptionValue] | None = None) -> None:
        if not self.min_players <= players <= self.max_players:
            raise InputError(
                f"{self.name} is for {self.min_players} to {self.max_players} players, not {players}."
            )
        self.players = players
        self.options = _complete(self.name, self.known_options, options or {})

    def start(self, seed: str) -> State[V]:
        """A new match. Set its `events` to a list to collect what happens from then on."""
        raise NotImplementedError

    def sample(self, view: V, rng: Random) -> State[V]:
        """A whole state that agrees with the view, with all that it hides drawn afresh."""
        raise NotImplementedError

    def describe(self, view: V, names: Sequence[str]) -> str:
        """The position as compact text."""
        return str(view)

    def draw(self, view: V, names: Sequence[str], legal: Sequence[str] = ()) -> str | None:
        """The position as one `<svg>` element, or None if the game has no drawing.

        To let a person click, give an element `data-actions`: the legal actions that a click on it begins,
        joined by "|". Where several remain, an element's `data-then` lists those that a second click picks.
        """
        return None

    def parse_view(self, packed: bytes) -> V:
        view: Any = self.view_type.FromString(packed)
        return view  # type: ignore[no-any-return]


def rank(keys: Sequence[Any]) -> list[int]:
    """Ranks from anything comparable, highest first: 1, 1, 3."""
    return [1 + sum(other > key for other in keys) for key in keys]


def seat_names(players: int) -> list[str]:
    return [f"Seat {seat}" for seat in range(players)]


def _complete(game: str, known: Sequence[Option], given: Mapping[str, OptionValue]) -> dict[str, OptionValue]:
    """Every option's value. Text stands for the value that it spells, as it must on a command line."""
    options = {option.name: option.values[0] for option in known}
    spellings = {option.name: {str(value).lower(): value for value in option.values} for option in known}
    for name, value in given.items():
        if name not in options:
            hint = nearest(name, options) if options else "It has none."
            raise InputError(f"{game} has no option {name!r}. {hint}")
        text = str(value).lower()
        if text not in spellings[name]:
            raise InputError(f"The option {name} cannot be {value!r}. {nearest(text, spellings[name])}")
        options[name] = spellings[name][text]
    return options
