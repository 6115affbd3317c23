"""Cells, terrains and phases, by name."""

from __future__ import annotations

from enum import StrEnum
from functools import cache
from typing import Final, NamedTuple

from botyard.v1.trias_pb2 import TriasView


class Terrain(StrEnum):
    MOUNTAIN = "mountain"
    STEPPE = "steppe"
    FOREST = "forest"
    POLE = "pole"


class Phase(StrEnum):
    """What the mover must do."""

    PLACE = "place"
    CARD = "card"
    LIFT = "lift"
    DROP = "drop"
    ACT = "act"
    OVER = "over"


class Cell(NamedTuple):
    """A hex in axial coordinates. It prints as it is written in an action."""

    q: int
    r: int

    @classmethod
    def of(cls, place: TriasView.Hex) -> Cell:
        return cls(place.q, place.r)

    @property
    def distance(self) -> int:
        """Steps from the pole, over land or water."""
        return max(abs(self.q), abs(self.r), abs(self.q + self.r))

    def __str__(self) -> str:
        return f"{self.q},{self.r}"


POLE: Final = Cell(0, 0)
DIRECTIONS: Final = ((1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1), (0, 1))
# How many herds a tile supports, all colours together.
SUPPORTS: Final[dict[str, int]] = {Terrain.MOUNTAIN: 2, Terrain.STEPPE: 3, Terrain.FOREST: 4, Terrain.POLE: 0}


@cache
def neighbours(cell: Cell) -> tuple[Cell, ...]:
    """The six cells around this one, in the order of DIRECTIONS."""
    q, r = cell
    return tuple(Cell(q + dq, r + dr) for dq, dr in DIRECTIONS)


@cache
def cells_within(radius: int) -> tuple[Cell, ...]:
    """Sorted by q, then r."""
    span = range(-radius, radius + 1)
    return tuple(Cell(q, r) for q in span for r in span if abs(q + r) <= radius)
