"""A plug-in game that is over in a few moves: each seat in turn takes 0, 1 or 2 points, plus a die."""

from google.protobuf.struct_pb2 import Struct

from botyard.games import Chance, Game, IllegalAction, Option, State

ACTIONS = ("take 0", "take 1", "take 2")


class PipsState(State):
    def __init__(self, game, seed, points, moves=0):
        super().__init__(game)
        self.chance, self.points, self.moves = Chance(seed), points, moves
        self.to_move = (moves % game.players,) if moves < 3 * game.players else ()

    @property
    def scores(self):
        return self.points

    def legal(self, seat):
        return ACTIONS if seat in self.to_move else ()

    def apply(self, seat, action):
        if action not in self.legal(seat):
            raise IllegalAction(action)
        if self.game.options["broken"]:
            raise RuntimeError("the rules have a bug")
        self.points[seat] += ACTIONS.index(action) + self.chance.index("die", 6)
        self.moves += 1
        self.to_move = (self.moves % self.game.players,) if self.moves < 3 * self.game.players else ()

    def mask(self, seat, action):
        return action

    def view(self, seat):
        view = Struct()
        view.update({"points": self.points, "moves": self.moves})
        return view


class Pips(Game):
    name = "pips"
    min_players, max_players = 2, 5
    view_type = Struct
    known_options = (Option("broken", (False, True), "Whether the rules raise."),)
    rules = "Take points. [bold]Most[/bold] wins."
    action_forms = (("take N", "Take N points, and roll."),)

    def start(self, seed):
        return PipsState(self, seed, [0] * self.players)

    def sample(self, view, rng):
        return PipsState(self, str(rng.random()), [int(each) for each in view["points"]], int(view["moves"]))
