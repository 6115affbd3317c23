"""The strongest built-in bot: it searches worlds that are sampled from what its seat knows."""

import time
from typing import Any

from botyard import Bot, Turn
from botyard_bots.budget import Budget
from botyard_bots.evaluation import evaluation_for
from botyard_bots.planning import Planner
from botyard_bots.playouts import best_by_playouts


class Search(Bot):
    # For each decision, unless the clock is short.
    seconds = 0.1

    def now(self) -> float:
        return time.perf_counter()

    def act(self, turn: Turn[Any]) -> str:
        budget = Budget(self.seconds, turn.time_left, self.now)
        evaluation = evaluation_for(turn)
        if judge := evaluation.for_plans():
            return Planner(turn, judge, budget, self.rng).best_action()
        return best_by_playouts(turn, evaluation, budget, self.rng)
