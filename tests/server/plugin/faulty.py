"""A game of one move for each seat, whose option `fault` chooses the mistake that it makes."""

import math
import sys
import time

from google.protobuf.wrappers_pb2 import BytesValue

from botyard.games import Game, Option, State

SCORES = {"nan": [math.nan, 1], "infinite": [-math.inf, 1], "null": [None, 1], "three": [1, 2, 3]}
# Every fault stops by itself, in case nothing stops it.
LONGEST_S = 60


def spin(swallowed):
    until = time.monotonic() + LONGEST_S
    while time.monotonic() < until:
        try:
            while time.monotonic() < until:
                pass
        except swallowed:
            pass


MISTAKES = {
    "exit": lambda: sys.exit(3),
    "spin": lambda: spin(Exception),
    "sleep": lambda: time.sleep(LONGEST_S),
    "stubborn": lambda: spin(BaseException),
}


class FaultyState(State):
    def __init__(self, game):
        super().__init__(game)
        self.fault, self.to_move = game.options["fault"], (0,)

    @property
    def scores(self):
        return [0, 0] if self.to_move else SCORES.get(self.fault, [1, 0])

    def legal(self, seat):
        return ("go",) if seat in self.to_move else ()

    def apply(self, seat, action):
        MISTAKES.get(self.fault, int)()
        self.to_move = () if seat else (1,)

    def mask(self, seat, action):
        return action

    def view(self, seat):
        return BytesValue(value=bytes(5 * 2**20 if self.fault == "view" else 0))


class Faulty(Game):
    name = "faulty"
    min_players = max_players = 2
    view_type = BytesValue
    known_options = (Option("fault", ("no", "view", *SCORES, *MISTAKES), "The mistake to make."),)

    def start(self, seed):
        return FaultyState(self)

    def sample(self, view, rng):
        return FaultyState(self)
