"""The texts of what herds can do in each cell, built on first use and then shared by all matches."""

from typing import Final

from botyard.games.trias._actions import Breed, Move, Rescue
from botyard.games.trias._cells import Cell, neighbours


class CellTexts:
    def __init__(self, cell: Cell) -> None:
        self.breed = str(Breed(cell))
        # Each neighbour, with the text that leads there.
        self.moves = [(to, str(Move(cell, to))) for to in neighbours(cell)]
        self.spent_moves = [(to, str(Move(cell, to, spent=True))) for to in neighbours(cell)]
        self.rescues = [(to, str(Rescue(cell, to))) for to in neighbours(cell)]


_KNOWN: Final[dict[Cell, CellTexts]] = {}


def texts(cell: Cell) -> CellTexts:
    found = _KNOWN.get(cell)
    if found is None:
        found = _KNOWN[cell] = CellTexts(cell)
    return found
