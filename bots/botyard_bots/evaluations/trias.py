"""Trias: a seat is worth its score, its likely share of each landmass, and its herds while there is time."""

from collections.abc import Sequence

from botyard import Turn
from botyard.games import State
from botyard.games.trias import TriasView, landmasses, majority
from botyard_bots.evaluation import Evaluation

# Cards left at the start, about.
MATCH_LENGTH = 35
# With the whole match ahead: the points for a herd on land, and for a tile that is still joined to the pole.
HERD = 1.0
MAINLAND_TILE = 0.4


class TriasEvaluation(Evaluation):
    samples = 1
    long_turns = True

    def __init__(self, turn: Turn[TriasView]) -> None:
        super().__init__(turn)
        view = turn.view
        cards = 0 if view.last_turns else sum(deck.cards_left for deck in view.decks)
        self._future: float = min(1.0, cards / MATCH_LENGTH) ** 0.5
        # How likely today's majorities are to last.
        self._settled = 0.9 if view.last_turns else 0.6 * (1 - self._future)
        self._pole_scores = view.pole_scores

    def values(self, state: State[TriasView]) -> Sequence[float]:
        values: list[float] = list(state.scores)
        if state.is_over:
            return values
        for mass in landmasses(state):
            if any(mass.herds):
                self._share_out(values, mass.herds, len(mass.cells), self._pole_scores or not mass.has_pole)
        return values

    def is_quiet(self, state: State[TriasView]) -> bool:
        return True

    def _share_out(self, values: list[float], herds: list[int], tiles: int, scores: bool) -> None:
        settled = self._settled if scores else 0.0
        stake = tiles * (1 - settled if scores else MAINLAND_TILE * self._future)
        # The extra herd stands for newcomers: a lone herd does not own a large island for long.
        contenders = sum(herds) + 1
        for seat, points in enumerate(majority(herds, tiles)):
            values[seat] += settled * points + herds[seat] * (stake / contenders + HERD * self._future)


EVALUATION = TriasEvaluation
