"""The test that stops as soon as it knows whether a bot is better."""

import math
from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from botyard.arena.statistics import expected_score

Verdict = Literal["better", "not better", "undecided"]

ERROR_RATE = 0.05
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
_LANDSLIDE_ERROR_RATE = 0.002
_STAKES = (0.3, 0.6, 0.95)
_UNSEEN = 0.001


class SequentialTest:
    """Weighs "no stronger" against "stronger by `margin` Elo", on scores whose mean is 1/2 for equal bots.

    It is a generalised sequential probability ratio test, as chess engines use. That needs dozens of deals
    even when one side wins them all, so a second, much stricter rule ends landslides early.
    """

    def __init__(self, margin: float, bounds: tuple[float, float] = (0, 1)) -> None:
        self._better = expected_score(margin)
        self._bounds = bounds
        self._counts = Counter[float]()
        self.ratio = 0.0
        self.verdict: Verdict = "undecided"

    def add(self, score: float) -> Verdict:
        self._counts[round(score, 9)] += 1
        low, high = self._bounds
        self.ratio = log_likelihood_ratio(self._counts, 0.5, self._better, self._bounds)
        if self.ratio >= BOUND or self._is_landslide(0.5, low):
            self.verdict = "better"
        elif self.ratio <= -BOUND or self._is_landslide(self._better, high):
            self.verdict = "not better"
        return self.verdict

    def _is_landslide(self, mean: float, worst: float) -> bool:
        """Bets on every deal that scores lie on the far side of `mean` from `worst`.

        If they do not, the capital ever grows k-fold with a chance of at most 1/k (Ville's inequality).
        """
        growths = [
            sum(n * math.log1p(stake * (score - mean) / (mean - worst)) for score, n in self._counts.items())
            for stake in _STAKES
        ]
        return fmean(math.exp(min(growth, 50)) for growth in growths) >= 1 / _LANDSLIDE_ERROR_RATE


def log_likelihood_ratio(
    counts: Mapping[float, float], mean0: float, mean1: float, bounds: tuple[float, float] = (0, 1)
) -> float:
    """How much better a distribution with `mean1` can explain the counted scores than one with `mean0`."""
    # The extremes always count as possible, which gives the test an answer when all scores are equal.
    possible = dict.fromkeys(bounds, _UNSEEN) | dict(counts)
    return _misfit(possible, mean0) - _misfit(possible, mean1)


def _misfit(counts: Mapping[float, float], mean: float) -> float:
    """The log-likelihood that is lost by forcing this mean on the counts."""
    gaps = [(score - mean, n) for score, n in counts.items()]
    low, high = -1 / max(gaps)[0], -1 / min(gaps)[0]
    for _ in range(36):
        tilt = (low + high) / 2
        if sum([n * gap / (1 + tilt * gap) for gap, n in gaps]) > 0:
            low = tilt
        else:
            high = tilt
    return sum(n * math.log1p(tilt * gap) for gap, n in gaps)
