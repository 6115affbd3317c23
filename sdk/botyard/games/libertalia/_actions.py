"""Actions as typed values. `str(action)` is the text to answer with, and `parse_action` goes back."""

from dataclasses import dataclass

from botyard.games._contract import IllegalAction
from botyard.games.libertalia._cards import CARD_NAMES
from botyard.games.libertalia._tokens import TOKEN_NAMES


@dataclass(frozen=True)
class Action:
    def __str__(self) -> str:
        return " ".join([type(self).__name__.lower(), *map(str, vars(self).values())])


@dataclass(frozen=True)
class Play(Action):
    rank: int


@dataclass(frozen=True)
class Take(Action):
    kind: str


@dataclass(frozen=True)
class Kill(Action):
    seat: int
    rank: int


@dataclass(frozen=True)
class Recruit(Action):
    rank: int


@dataclass(frozen=True)
class Revive(Action):
    rank: int


@dataclass(frozen=True)
class Keep(Action):
    kind: str


@dataclass(frozen=True)
class Sell(Action):
    kind: str
    count: int


@dataclass(frozen=True)
class Pass(Action):
    pass


ACTIONS: dict[str, Action] = {
    str(action): action
    for action in [
        *(verb(rank) for verb in (Play, Recruit, Revive) for rank in CARD_NAMES),
        *(verb(kind) for verb in (Take, Keep) for kind in TOKEN_NAMES),
        *(Kill(seat, rank) for seat in range(6) for rank in CARD_NAMES),
        *(Sell(kind, count) for kind in TOKEN_NAMES for count in (2, 3)),
        Sell("map", 1),
        Pass(),
    ]
}


def parse_action(text: str) -> Action:
    if text not in ACTIONS:
        raise IllegalAction(f"{text!r} is not an action of Libertalia.")
    return ACTIONS[text]
