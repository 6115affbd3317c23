"""Booty. A *pile* of tokens is one integer with six bits for the count of each kind.

A kind is the pile of one such token, so piles add up as one would expect: `pile - 3 * MAP`.
"""

from typing import Final

from botyard.games._chance import Chance

CHEST: Final = 1
JEWEL: Final = 1 << 6
GOODS: Final = 1 << 12
MAP: Final = 1 << 18
RELIC: Final = 1 << 24
SABER: Final = 1 << 30
OFFICER: Final = 1 << 36

TOKEN_NAMES: Final[tuple[str, ...]] = ("chest", "jewel", "goods", "map", "relic", "saber", "officer")
KINDS: Final = [CHEST, JEWEL, GOODS, MAP, RELIC, SABER, OFFICER]
KIND_NAMES: Final = dict(zip(KINDS, TOKEN_NAMES, strict=True))
FULL_BAG: Final = 4 * CHEST + 6 * JEWEL + 10 * GOODS + 8 * MAP + 10 * RELIC + 6 * SABER + 6 * OFFICER


def count(pile: int, kind: int) -> int:
    return pile // kind & 63


def total(pile: int) -> int:
    """Casting out sixty-threes adds up the counts, and there are only 50 tokens."""
    return pile % 63


def worth(pile: int) -> int:
    treasure = 5 * count(pile, CHEST) + 3 * count(pile, JEWEL) + count(pile, GOODS)
    return treasure + 12 * (count(pile, MAP) // 3) - 3 * count(pile, RELIC)


def draw(bag: int, amount: int, chance: Chance, stream: str) -> int:
    """A pile taken blindly from the bag, which is counted through kind by kind."""
    left = bag
    for _ in range(amount):
        index = chance.index(stream, total(left))
        kind, rest = CHEST, left
        while index >= rest & 63:
            index -= rest & 63
            kind, rest = kind << 6, rest >> 6
        left -= kind
    return bag - left


def names_in(pile: int) -> tuple[str, ...]:
    """One name for each token."""
    return tuple([KIND_NAMES[kind] for kind in KINDS for _ in range(count(pile, kind))])
