"""Round-robin schedules for one group. Bots are numbers from 0, and a table of one is a bye."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random

from botyard.tournament.formats.mixing import History, Table, cut, mix
from botyard.tournament.tables import Tables

Round = list[Table]

# Up to this size a group's whole schedule is searched, and lasts until everyone has met.
SMALL_GROUP = 64
_SWEEPS = 3
_REACH = 8
_GF4_PRODUCTS = ((0, 0, 0, 0), (0, 1, 2, 3), (0, 2, 3, 1), (0, 3, 1, 2))


def fewest_rounds(field: int, tables: Tables) -> int:
    """No schedule in which everyone meets is shorter."""
    meetings = sum(size * (size - 1) for size in tables.sizes(field))
    return -(-field * (field - 1) // meetings) if meetings else 0


def default_rounds(field: int, tables: Tables) -> int:
    return len(_cycle(field, tables)) if _has_cycle(field, tables) else fewest_rounds(field, tables)


def schedule(field: int, tables: Tables, rounds: range, length: int, past: Sequence[Table]) -> list[Round]:
    """Some rounds, counted from 0, of a schedule of this length, after the tables that were `past`."""
    if tables.size == 2:
        return [berger(field, round) for round in rounds]
    history = History(tables.size, past)
    if _has_cycle(field, tables) and (_is_plane(field, tables) or length == default_rounds(field, tables)):
        cycle = _cycle(field, tables)
        found = [cycle[round % len(cycle)] for round in rounds]
    else:
        found = _search(field, tables, rounds, history)
    return [[history.seat(table) for table in round] for round in found]


def berger(field: int, round: int) -> Round:
    """The Berger tables. Each further cycle swaps the seats of the one before."""
    last = field - 1 + field % 2  # It stays put while the others turn. In an odd field it is the bye.
    cycle, round = divmod(round, last)
    pivot = round * (last + 1) // 2 % last
    pairs = [[last, pivot] if round % 2 else [pivot, last]]
    pairs += [[(pivot + step) % last, (pivot - step) % last] for step in range(1, (last + 1) // 2)]
    return [[bot for bot in (pair[::-1] if cycle % 2 else pair) if bot < field] for pair in pairs]


def _is_plane(field: int, tables: Tables) -> bool:
    return tables.size in (3, 4, 5, 7) and field == tables.size**2


def _has_cycle(field: int, tables: Tables) -> bool:
    return tables.size > 2 and tables.least <= field <= SMALL_GROUP


@lru_cache(maxsize=256)
def _cycle(field: int, tables: Tables) -> list[Round]:
    """Rounds in which everyone meets, as few as the search finds."""
    if _is_plane(field, tables):
        return _plane(tables.size)
    history, rng = History(tables.size), Random(0)
    rounds = _search(field, tables, range(fewest_rounds(field, tables)), history)
    while missing := [(a, b) for a in range(field) for b in range(a) if not history.met[a].get(b)]:
        rounds.append(_catch_up(missing, field, tables, history))
        if len(rounds) < 2 * fewest_rounds(field, tables):  # Past that, leave it be, so that this must end.
            _sweep(rounds, history, rng)
    return rounds


def _plane(order: int) -> list[Round]:
    """The lines of the affine plane, one round for each direction: any two points share exactly one."""

    def height(slope: int, x: int, offset: int) -> int:
        return _GF4_PRODUCTS[slope][x] ^ offset if order == 4 else (slope * x + offset) % order

    span = range(order)
    sloped = [[[x * order + height(slope, x, offset) for x in span] for offset in span] for slope in span]
    return [*sloped, cut(range(order**2), [order] * order)]


def _search(field: int, tables: Tables, rounds: range, history: History) -> list[Round]:
    rng, sizes = Random(rounds.start), tables.sizes(field)
    found = []
    for _ in rounds:
        bots = rng.sample(range(field), field)
        # Byes and short tables come last, and go to those who have had the fewest.
        bots.sort(key=lambda bot: -history.byes[bot])
        playing = sorted(bots[: sum(sizes)], key=lambda bot: -history.short[bot])
        found.append(cut(playing, sizes) + [[bot] for bot in bots[sum(sizes) :]])
        _place(found[-1], history, rng)
    for _ in range(_SWEEPS if field <= SMALL_GROUP else 0):
        _sweep(found, history, rng)
    return found


def _catch_up(missing: list[tuple[int, int]], field: int, tables: Tables, history: History) -> Round:
    """A round that starts from pairs who have not met."""
    sizes = tables.sizes(field)
    bots: dict[int, None] = {}
    for pair in missing:
        if not bots.keys() & pair:
            bots |= dict.fromkeys(pair)
    bots |= dict.fromkeys(range(field))
    round = cut(list(bots), sizes + [1] * (field - sum(sizes)))
    for table in round:
        history.add(table)
    return round


def _sweep(rounds: list[Round], history: History, rng: Random) -> None:
    """Improves each round in the light of all the others."""
    for round in rounds:
        for table in round:
            history.add(table, -1)
        _place(round, history, rng)


def _place(round: Round, history: History, rng: Random) -> None:
    playing = [table for table in round if len(table) > 1]
    rng.shuffle(playing)
    mix(playing, history, _REACH, passes=2, wander=True)
    for table in round:
        history.add(table)
