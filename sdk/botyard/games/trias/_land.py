"""The tiles, and the geography that follows from them: landmasses, sea, and what may drift where."""

from __future__ import annotations

from mypy_extensions import mypyc_attr

from botyard.games.trias._cells import Cell
from botyard.games.trias._grid import Grid, grid_around


@mypyc_attr(serializable=True)
class Land:
    """It never changes, so clones share it and all that it has worked out. A drift makes a new one."""

    def __init__(
        self, tiles: dict[Cell, str], reach: int, grid: Grid, masses: list[int], terrains: dict[str, int]
    ) -> None:
        self.tiles = tiles
        self._reach = reach  # No tile is further out.
        self._grid = grid
        self._masses = masses
        self._terrains = terrains
        self._water = grid.whole
        for mass in masses:
            self._water ^= mass
        self._sea = grid.flood(grid.beyond[reach], self._water)
        self._coast = grid.spread(self._sea) & grid.beyond[0]  # With the sea itself, and without the pole.
        self._landmasses: list[frozenset[Cell]] = []

    def landmasses(self) -> list[frozenset[Cell]]:
        """In the order of their first cells."""
        if not self._landmasses:
            self._landmasses = self._as_cells(self._masses)
        return self._landmasses

    def lakes(self) -> list[Cell]:
        return self._grid.cells.read(self._water ^ self._sea)

    def lifts(self, herds: dict[Cell, int], terrain: str = "") -> list[str]:
        """The legal lifts of a seat with these herds: of one terrain, or of any."""
        held = self._grid.mask(herds)
        found = 0
        for mass in self._masses:
            if mass & held:
                found |= self._liftable(mass)
        return self._grid.lifts.read(found & self._terrains.get(terrain, 0) if terrain else found)

    def drops(self, source: Cell) -> list[str]:
        """The legal drops of the tile in this cell."""
        grid, sea = self._grid, self._sea
        bit = grid.bit[source]
        if grid.spread(bit) & (self._water ^ sea):  # The lift opens a lake.
            sea = grid.flood(sea | bit, self._water | bit)
        shore = grid.spread(self._mass_at(source) ^ bit) & sea
        return grid.drops.read(shore & grid.beyond[grid.distance[source]])

    def after_lift(self, source: Cell) -> Land:
        tiles = self.tiles.copy()
        del tiles[source]
        lifted = self._mass_at(source)
        masses = [mass for mass in self._masses if mass != lifted]
        masses += self._grid.groups(lifted ^ self._grid.bit[source])
        terrains = self._terrains.copy()
        terrains[self.tiles[source]] ^= self._grid.bit[source]
        return Land(tiles, self._reach, self._grid, masses, terrains)

    def after_drift(self, source: Cell, target: Cell) -> Land:
        tiles = self.tiles.copy()
        tiles[target] = tiles.pop(source)
        grid, reach = self._grid, max(self._reach, self._grid.distance[target])
        if reach >= grid.radius:
            return land_of(tiles)
        touched = grid.spread(grid.bit[target])
        changed = grid.bit[target] | grid.bit[source]
        terrains = self._terrains.copy()
        terrains[tiles[target]] ^= changed
        masses = []
        for mass in self._masses:
            if mass & touched:
                changed ^= mass
            else:
                masses.append(mass)
        masses += grid.groups(changed)
        return Land(tiles, reach, grid, masses, terrains)

    def pieces(self, before: Land, source: Cell) -> list[frozenset[Cell]]:
        """Just after a drift, the landmasses that the lifted tile's has broken into. Empty if it is whole."""
        rest = before._mass_at(source) ^ before._grid.bit[source]
        if before._grid is not self._grid:
            rest = self._grid.mask(before._grid.cells.read(rest))
        found = [mass for mass in self._masses if mass & rest]
        return self._as_cells(found) if len(found) > 1 else []

    def _as_cells(self, masses: list[int]) -> list[frozenset[Cell]]:
        return [frozenset(self._grid.cells.read(mass)) for mass in sorted(masses, key=_first_bit)]

    def _mass_at(self, cell: Cell) -> int:
        bit = self._grid.bit[cell]
        for mass in self._masses:
            if mass & bit:
                return mass
        raise KeyError(cell)

    def _liftable(self, mass: int) -> int:
        """If a landmass has a coast, there is sea just beyond each of its outermost tiles.

        Any other tile may be dropped there, so only a lone outermost tile has nowhere to go.
        """
        grid, coast = self._grid, mass & self._coast
        if not coast:
            return 0
        inner = self._reach
        while not mass & grid.beyond[inner]:
            inner -= 1
        outermost = mass & grid.beyond[inner]
        return coast if outermost & (outermost - 1) else coast ^ outermost


def land_of(tiles: dict[Cell, str]) -> Land:
    reach = max([cell.distance for cell in tiles])
    grid = grid_around(reach)
    terrains: dict[str, int] = {}
    for cell, terrain in tiles.items():
        terrains[terrain] = terrains.get(terrain, 0) | grid.bit[cell]
    return Land(tiles, reach, grid, grid.groups(grid.mask(tiles)), terrains)


def _first_bit(mask: int) -> int:
    return mask & -mask
