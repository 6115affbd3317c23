import itertools
import math
from pathlib import Path
from random import Random

import pytest
from google.protobuf.struct_pb2 import Struct

from botyard import Turn, load_game
from botyard.games import Game, State
from botyard.testing import act, play, turn_from
from botyard_bots.greedy import Greedy
from botyard_bots.search import Search
from tests.games.trias.positions import build

GAMES = ["libertalia", "trias"]
MONTE_CARLO = Path(__file__).parents[2] / "examples" / "monte_carlo.py"


class QuickSearch(Search):
    seconds = 0.01


def wins(game, bot, opponent, matches):
    """Without a clock every bot does fixed work, so these counts are the same on any machine."""
    won = 0
    for number in range(matches):
        seat = number % 4
        record = play(game, [bot if each == seat else opponent for each in range(4)], seed=str(number))
        assert not record.incidents
        won += record.ranks[seat] == 1
    return won


@pytest.mark.parametrize("game", GAMES)
def test_greedy_beats_random(game):
    assert wins(game, "greedy", "random", 20) >= 17


@pytest.mark.long
@pytest.mark.parametrize("game", GAMES)
def test_search_beats_greedy(game):
    assert wins(game, "search", "greedy", 20) >= 10


@pytest.mark.parametrize("game", ["libertalia", pytest.param("trias", marks=pytest.mark.long)])
def test_the_example_beats_random(game):
    assert wins(game, MONTE_CARLO, "random", 12) >= 8  # A fair share is 3.


@pytest.mark.parametrize("game", GAMES)
def test_without_a_clock_a_seed_repeats(game):
    first, second = (play(game, [QuickSearch, "greedy"], seed="again") for _ in range(2))
    assert not first.incidents
    assert first.digest == second.digest


def thinking_time(game, time_left):
    """On a clock that advances a tenth of a millisecond whenever it is read."""
    ticks = itertools.count()

    class Timed(Search):
        def now(self):
            return next(ticks) / 10_000

    turn = turn_from(load_game(game).start("clock"), time_left=time_left)
    assert act(Timed, turn) in turn.legal
    return next(ticks) / 10_000


def test_search_takes_a_tenth_of_a_second_if_it_can():
    assert thinking_time("libertalia", 10) == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("time_left", [1, 0.3, 0.05, 0.01])
def test_search_hurries_on_a_short_clock(game, time_left):
    assert thinking_time(game, time_left) <= time_left / 25


@pytest.mark.parametrize("bot", [Greedy, Search])
def test_a_swimmer_is_saved(bot):
    state = build("1,0:F 2,0:~aa 5,0:Fb", points=1)
    assert act(bot, turn_from(state)) == "rescue 2,0 1,0"


def test_search_plans_a_whole_turn():
    # Breeding would draw level, but the tile is full: a herd must first walk, which gains nothing by itself.
    state = build("3,0:Maa 4,0:Mb 4,1:Mbb 2,0:F", last_turns=1, points=2, players=2)
    while state.to_move:
        state.apply(0, act(Search, turn_from(state)))
    assert state.scores == [4, 4]


class Nim(Game):
    """Take one or two sticks; whoever takes the last wins. The winner has the lower score."""

    name = "nim-2"
    min_players = max_players = 2


class NimState(State):
    def __init__(self, game, sticks):
        super().__init__(game)
        self.sticks, self.to_move, self.last = sticks, (0,), 1

    scores = property(lambda self: [int(self.is_over and seat != self.last) for seat in range(2)])
    ranks = property(lambda self: [1 + score for score in self.scores])

    def legal(self, seat):
        return ["1", "2"][: self.sticks]

    def apply(self, seat, action):
        self.sticks, self.last = self.sticks - int(action), seat
        self.to_move = (1 - seat,) if self.sticks else ()


@pytest.mark.parametrize(("kind", "sticks", "best"), [(Greedy, 2, "2"), (Search, 4, "1"), (Search, 5, "2")])
def test_an_unknown_game_is_played_by_its_ranks(kind, sticks, best):
    game = Nim(2)
    game.sample = lambda view, rng: NimState(game, sticks)
    for seed in range(3):
        bot = kind()
        bot.rng = Random(seed)
        assert bot.act(Turn(0, Struct(), ["1", "2"], math.inf, [], None, [], game, None, bot.rng)) == best
