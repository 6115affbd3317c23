"""The two decks and the hand cards."""

from __future__ import annotations

from typing import Final

from mypy_extensions import mypyc_attr

from botyard.games._chance import Chance
from botyard.games.trias._cells import Terrain

METEORITE: Final = "meteorite"
SUITS: Final[tuple[str, ...]] = (Terrain.MOUNTAIN.value, Terrain.STEPPE.value, Terrain.FOREST.value)
# How many cards of each suit each deck has.
DECKS: Final = ((7, 13, 10), (2, 3, 3))


@mypyc_attr(serializable=True)
class Cards:
    def __init__(
        self, chance: Chance, decks: list[list[str]], played: list[int], hands: list[tuple[str, int]]
    ) -> None:
        self.chance = chance
        self.decks = decks
        # How many cards of each suit have been played: those of deck 1, then those of deck 2.
        self.played = played
        # By seat: the card and the number of its deck, or ("", 0).
        self.hands = hands

    def clone(self) -> Cards:
        decks = [self.decks[0].copy(), self.decks[1].copy()]
        return Cards(self.chance.clone(), decks, self.played.copy(), self.hands.copy())

    def draw(self, seat: int) -> bool:
        """Fills the seat's hand. False if the card is the meteorite, which nobody holds."""
        card, deck = self._take()
        if card != METEORITE:
            self.hands[seat] = (card, deck)
        return card != METEORITE

    def play(self, seat: int, from_hand: bool) -> str:
        card, deck = self.hands[seat] if from_hand else self._take()
        if from_hand:
            self.hands[seat] = ("", 0)
        if card != METEORITE:
            self.played[(deck - 1) * len(SUITS) + SUITS.index(card)] += 1
        return card

    def _take(self) -> tuple[str, int]:
        deck = 1 if self.decks[0] else 2
        return self.chance.take("cards", self.decks[deck - 1]), deck


def unplayed(played: list[int]) -> list[list[str]]:
    """Each deck's terrain cards, less those played."""
    decks: list[list[str]] = [[], []]
    for deck in range(2):
        for suit, card in enumerate(SUITS):
            decks[deck] += [card] * (DECKS[deck][suit] - played[deck * len(SUITS) + suit])
    return decks


def new_cards(chance: Chance, players: int) -> Cards:
    played = [0] * (2 * len(SUITS))
    decks = unplayed(played)
    decks[1].append(METEORITE)
    return Cards(chance, decks, played, [("", 0)] * players)
