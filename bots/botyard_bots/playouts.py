"""Monte Carlo: play each action out in many sampled worlds, and drop the worse half again and again."""

import math
from random import Random
from typing import Any

from botyard import Turn
from botyard_bots.budget import Budget
from botyard_bots.evaluation import Evaluation


def best_by_playouts(turn: Turn[Any], evaluation: Evaluation, budget: Budget, rng: Random) -> str:
    totals = dict.fromkeys(rng.sample(turn.legal, len(turn.legal)), 0.0)
    stages = math.ceil(math.log2(len(totals)))
    for stage in range(1, stages + 1):
        while budget.used() < stage / stages:
            for action, lead in _try_each(list(totals), turn, evaluation, budget, rng).items():
                totals[action] += lead
        better = sorted(totals, key=totals.__getitem__, reverse=True)[: (len(totals) + 1) // 2]
        totals = {action: totals[action] for action in better}
    return next(iter(totals))


def _try_each(
    actions: list[str], turn: Turn[Any], evaluation: Evaluation, budget: Budget, rng: Random
) -> dict[str, float]:
    """All meet the same world and the same dice, so that luck cancels. Empty if time runs out on the way."""
    world, dice = turn.sample(), rng.getrandbits(32)
    leads = {}
    for action in actions:
        if budget.used() >= 1:
            return {}
        state = world.clone()
        state.apply(turn.seat, action)
        budget.spend(2 + evaluation.play_on(state, Random(dice), evaluation.horizon))
        leads[action] = evaluation.lead(state)
    return leads
