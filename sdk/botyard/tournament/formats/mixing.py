"""Who has sat with whom, and a bounded search for tables at which few meet again. Bots are numbers here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations

Table = list[int]


class History:
    def __init__(self, full: int, tables: Iterable[Sequence[int]] = ()) -> None:
        self.full = full
        self.met: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self.byes: defaultdict[int, int] = defaultdict(int)
        self.short: defaultdict[int, int] = defaultdict(int)  # Heats at a table with an empty seat.
        self._lateness: defaultdict[int, int] = defaultdict(int)
        for table in tables:
            self.add(table)
            self._note_seats(table)

    def add(self, table: Sequence[int], sign: int = 1) -> None:
        for bot, other in permutations(table, 2):
            self.met[bot][other] = self.met[bot].get(other, 0) + sign
        if len(table) < self.full:
            for bot in table:
                (self.byes if len(table) == 1 else self.short)[bot] += sign

    def repeats(self, bot: int, table: Sequence[int]) -> int:
        """How often the bot has met those at the table."""
        met = self.met[bot]
        return sum([met[other] for other in table if other in met])

    def seat(self, table: Table) -> Table:
        """Those who have sat late go first. It matters where a heat has fewer matches than seats."""
        order = sorted(table, key=lambda bot: -self._lateness[bot])
        self._note_seats(order)
        return order

    def _note_seats(self, table: Sequence[int]) -> None:
        for seat, bot in enumerate(table):
            self._lateness[bot] += 2 * seat + 1 - len(table)


def cut(bots: Sequence[int], sizes: Iterable[int]) -> list[Table]:
    source = iter(bots)
    return [[next(source) for _ in range(size)] for size in sizes]


def mix(tables: list[Table], history: History, reach: int, passes: int, wander: bool = False) -> None:
    """Swaps bots between tables at most `reach` apart, nearest first, while that saves repeats.

    With `wander`, the first pass also makes swaps that save nothing, to get out of a dead end.
    """
    for number in range(passes):
        improved = False
        for index, table in enumerate(tables):
            near = None
            for seat in range(len(table)):
                if history.repeats(table[seat], table):
                    near = near or _near(tables, index, reach)
                    improved |= _swap(
                        table, seat, near, history, least_gain=0 if wander and not number else 1
                    )
        if not improved:
            return


def _near(tables: list[Table], index: int, reach: int) -> list[Table]:
    around = (index + sign * step for step in range(1, reach + 1) for sign in (1, -1))
    return [tables[each] for each in around if 0 <= each < len(tables)]


def _swap(table: Table, seat: int, near: list[Table], history: History, least_gain: int) -> bool:
    """Makes the best swap for the bot in this seat, if any gains enough."""
    bot, repeats, short = table[seat], history.repeats, history.short
    met, here = history.met[bot], repeats(bot, table)
    best: tuple[Table, int] | None = None
    for other in near:
        moved = here - repeats(bot, other)
        for index, rival in enumerate(other):
            # A short table may only pass to a bot that has had no more of them.
            if (len(other) - len(table)) * (short[rival] - short[bot]) > 0:
                continue
            gain = moved + 2 * met.get(rival, 0) + repeats(rival, other)
            if gain >= least_gain and (gain := gain - repeats(rival, table)) >= least_gain:
                best, least_gain = (other, index), gain + 1
    if best:
        other, index = best
        table[seat], other[index] = other[index], bot
    return best is not None
