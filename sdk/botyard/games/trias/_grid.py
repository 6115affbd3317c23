"""Sets of cells as the bits of one integer, so that a flood fill takes a few shifts."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Final, Generic, TypeVar

from botyard.games.trias._actions import Drop, Lift, Place
from botyard.games.trias._cells import DIRECTIONS, Cell, cells_within

T = TypeVar("T")


class Reader(Generic[T]):
    """Lists what a mask's bits stand for, lowest first. It goes by bytes, and remembers each one."""

    def __init__(self, items: dict[int, T]) -> None:
        self._items = items
        self._known: list[list[list[T] | None]] = [[None] * 256 for _ in range(max(items) // 8 + 1)]

    def read(self, mask: int) -> list[T]:
        found: list[T] = []
        size = (mask.bit_length() + 7) // 8
        octets = mask.to_bytes(size, "little").lstrip(b"\0")
        place = size - len(octets)
        for byte in octets:
            if byte:
                found += self._known[place][byte] or self._learn(place, byte)
            place += 1
        return found

    def _learn(self, place: int, byte: int) -> list[T]:
        items = self._known[place][byte] = [self._items[8 * place + n] for n in range(8) if byte >> n & 1]
        return items


class Grid:
    """Gives a bit to each cell within a radius. Bits ascend by q, then r."""

    def __init__(self, radius: int) -> None:
        self.radius = radius
        # One spare bit between rows, so that a shift never wraps from one row into the next.
        self._stride = 2 * radius + 2
        places = {cell: (cell.q + radius) * self._stride + cell.r + radius for cell in cells_within(radius)}
        self.bit = {cell: 1 << place for cell, place in places.items()}
        self.distance = {cell: cell.distance for cell in places}
        self.cells = Reader({place: cell for cell, place in places.items()})
        self.placements = Reader({place: str(Place(cell)) for cell, place in places.items()})
        self.lifts = Reader({place: str(Lift(cell)) for cell, place in places.items()})
        self.drops = Reader({place: str(Drop(cell)) for cell, place in places.items()})
        self.whole = self.mask(places)
        # By distance: the cells that lie further out.
        self.beyond = [0] * (radius + 1)
        for cell, distance in self.distance.items():
            if distance:
                self.beyond[distance - 1] |= self.bit[cell]
        for distance in reversed(range(radius)):
            self.beyond[distance] |= self.beyond[distance + 1]
        self.near = {cell: self.spread(bit) for cell, bit in self.bit.items()}  # With the cell itself.
        around = [1 << (self._stride + dq * self._stride + dr) for dq, dr in DIRECTIONS]
        self._corners = {cell: place - self._stride for cell, place in places.items()}
        self._ring = sum(around)
        self._arcs = {sum((around * 2)[first : first + length]) for first in range(6) for length in range(7)}

    def __reduce__(self) -> tuple[Callable[[int], Grid], tuple[int]]:
        return grid_around, (self.radius - 1,)

    def mask(self, cells: Iterable[Cell]) -> int:
        mask = 0
        for cell in cells:
            mask |= self.bit[cell]
        return mask

    def spread(self, mask: int) -> int:
        """These cells and their neighbours. Three steps that sum to nothing sweep out a hexagon."""
        mask |= mask << 1
        mask |= mask << (self._stride - 1)
        return mask | mask >> self._stride

    def is_one_arc(self, mask: int, cell: Cell) -> bool:
        """Whether those of a cell's neighbours that are in the mask are joined without that cell."""
        return (mask >> self._corners[cell]) & self._ring in self._arcs

    def flood(self, start: int, within: int) -> int:
        """All of `within` that is joined to `start`, which is a part of it."""
        stride, slant = self._stride, self._stride - 1
        while True:
            grown = start | start << 1  # As in `spread`, without the call.
            grown |= grown << slant
            grown = (grown | grown >> stride) & within
            if grown == start:
                return start
            start = grown

    def groups(self, mask: int) -> list[int]:
        """The connected parts."""
        found = []
        while mask:
            group = self.flood(mask & -mask, mask)
            found.append(group)
            mask ^= group
        return found


_GRIDS: Final[dict[int, Grid]] = {}


def grid_around(reach: int) -> Grid:
    """A shared grid with a ring of sea around any land that reaches this far."""
    radius = max(9, (reach + 3) // 4 * 4 + 1)  # Growing by four at a time keeps the grids few.
    if radius not in _GRIDS:
        _GRIDS[radius] = Grid(radius)
    return _GRIDS[radius]
