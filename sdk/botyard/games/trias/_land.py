"""The tiles, and the geography that follows from them: landmasses, sea, and what may drift where."""

from __future__ import annotations

from collections.abc import Iterable

from mypy_extensions import mypyc_attr

from botyard.games.trias._cells import Cell
from botyard.games.trias._grid import Grid, grid_around


@mypyc_attr(serializable=True)
class Land:
    """It never changes, so clones share it and all that it has worked out. A drift makes a new one."""

    def __init__(self, tiles: dict[Cell, str], reach: int, grid: Grid, masses: list[int]) -> None:
        self.tiles = tiles
        self._reach = reach  # No tile is further out.
        self._grid = grid
        self._masses = masses
        self._water = grid.whole
        for mass in masses:
            self._water ^= mass
        self._sea = grid.flood(grid.beyond[reach], self._water)
        self._liftable: dict[int, int] = {}
        self._landmasses: list[frozenset[Cell]] = []

    def landmasses(self) -> list[frozenset[Cell]]:
        """In the order of their first cells."""
        if not self._landmasses:
            self._landmasses = [frozenset(self._grid.cells(mass)) for mass in self._masses]
        return self._landmasses

    def lakes(self) -> list[Cell]:
        return self._grid.cells(self._water ^ self._sea)

    def lifts(self, herds: Iterable[Cell]) -> list[Cell]:
        """The tiles that a seat with herds in these cells may lift."""
        held = self._grid.mask(herds)
        found = 0
        for mass in self._masses:
            if mass & held:
                if mass not in self._liftable:
                    self._liftable[mass] = self._find_liftable(mass)
                found |= self._liftable[mass]
        return self._grid.cells(found)

    def drops(self, source: Cell) -> list[Cell]:
        """Where the tile in this cell may go."""
        return self._grid.cells(self._drops(source, self._mass_at(source)))

    def after_lift(self, source: Cell) -> Land:
        tiles = self.tiles.copy()
        del tiles[source]
        lifted = self._mass_at(source)
        masses = [mass for mass in self._masses if mass != lifted]
        masses += self._grid.groups(lifted ^ self._grid.bit[source])
        masses.sort(key=_first_bit)
        return Land(tiles, self._reach, self._grid, masses)

    def after_drift(self, source: Cell, target: Cell) -> Land:
        tiles = self.tiles.copy()
        tiles[target] = tiles.pop(source)
        grid, reach = self._grid, max(self._reach, target.distance)
        if reach >= grid.radius:
            return land_of(tiles)
        touched = grid.spread(grid.bit[target])
        changed = grid.bit[target] | grid.bit[source]
        masses = []
        for mass in self._masses:
            if mass & touched:
                changed ^= mass
            else:
                masses.append(mass)
        masses += grid.groups(changed)
        masses.sort(key=_first_bit)
        return Land(tiles, reach, grid, masses)

    def pieces(self, before: Land, source: Cell) -> list[frozenset[Cell]]:
        """Just after a drift, the landmasses that the lifted tile's has broken into. Empty if it is whole."""
        rest = before._mass_at(source) ^ before._grid.bit[source]
        if before._grid is not self._grid:
            rest = self._grid.mask(before._grid.cells(rest))
        found = [mass for mass in self._masses if mass & rest]
        return [frozenset(self._grid.cells(mass)) for mass in found] if len(found) > 1 else []

    def _mass_at(self, cell: Cell) -> int:
        bit = self._grid.bit[cell]
        for mass in self._masses:
            if mass & bit:
                return mass
        raise KeyError(cell)

    def _drops(self, source: Cell, mass: int) -> int:
        grid = self._grid
        bit = grid.bit[source]
        sea = self._sea
        if grid.spread(bit) & (self._water ^ sea):  # The lift opens a lake.
            sea = grid.flood(sea | bit, self._water | bit)
        return grid.spread(mass ^ bit) & sea & grid.beyond[source.distance]

    def _find_liftable(self, mass: int) -> int:
        """Most of a coast can go to the shore's furthest cell. Only the other tiles are tried one by one."""
        grid = self._grid
        coast = mass & grid.spread(self._sea) & grid.beyond[0]
        if not coast:
            return 0
        shore = grid.spread(mass) & self._sea
        inner = self._reach
        while not shore & grid.beyond[inner]:
            inner -= 1
        found = coast & ~grid.beyond[inner]
        anchors = grid.spread(shore & grid.beyond[inner]) & mass
        if anchors == _first_bit(anchors):  # That cell needs its only neighbour to stay.
            found &= ~anchors
        for cell in grid.cells(coast ^ found):
            if self._drops(cell, mass):
                found |= grid.bit[cell]
        return found


def land_of(tiles: dict[Cell, str]) -> Land:
    reach = max([cell.distance for cell in tiles])
    grid = grid_around(reach)
    return Land(tiles, reach, grid, grid.groups(grid.mask(tiles)))


def _first_bit(mask: int) -> int:
    return mask & -mask
