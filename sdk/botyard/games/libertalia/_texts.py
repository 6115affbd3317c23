"""The actions' texts, built once, and the numbers that the engine reads from them."""

from typing import Final

from botyard.games.libertalia._actions import ACTIONS, Keep, Kill, Pass, Play, Recruit, Revive, Sell, Take
from botyard.games.libertalia._cards import CARD_NAMES, subsets
from botyard.games.libertalia._tokens import KIND_NAMES, KINDS, count

PLAY: Final = {rank: str(Play(rank)) for rank in CARD_NAMES}
RECRUIT: Final = {rank: str(Recruit(rank)) for rank in CARD_NAMES}
REVIVE: Final = {rank: str(Revive(rank)) for rank in CARD_NAMES}
KILL: Final = [{rank: str(Kill(seat, rank)) for rank in CARD_NAMES} for seat in range(6)]
TAKE: Final = {kind: str(Take(name)) for kind, name in KIND_NAMES.items()}
KEEP: Final = {kind: str(Keep(name)) for kind, name in KIND_NAMES.items()}
SELL: Final = {kind: {n: str(Sell(name, n)) for n in (1, 2, 3)} for kind, name in KIND_NAMES.items()}
PASS: Final = str(Pass())


def _field(name: str) -> dict[str, int]:
    return {text: getattr(action, name) for text, action in ACTIONS.items() if hasattr(action, name)}


RANK_IN: Final = _field("rank")
SEAT_IN: Final = _field("seat")
COUNT_IN: Final = _field("count")
KIND_IN: Final = {text: kind for kind in KINDS for text in [TAKE[kind], KEEP[kind], *SELL[kind].values()]}
RANK_PLAYED: Final = {text: rank for rank, text in PLAY.items()}

_LOW_PLAYS: Final = subsets(list(PLAY.values())[:10])
_MIDDLE_PLAYS: Final = subsets(list(PLAY.values())[10:20])
_HIGH_PLAYS: Final = subsets(list(PLAY.values())[20:])
# A day's booty is at most six tokens, so this stays under 2,000 entries.
_TAKES: Final[dict[int, tuple[str, ...]]] = {}


def plays(hand: int) -> tuple[str, ...]:
    return _LOW_PLAYS[hand >> 1 & 1023] + _MIDDLE_PLAYS[hand >> 11 & 1023] + _HIGH_PLAYS[hand >> 21]


def takes(booty: int) -> tuple[str, ...]:
    found = _TAKES.get(booty)
    if found is None:
        found = _TAKES[booty] = tuple([TAKE[kind] for kind in KINDS if count(booty, kind)])
    return found
