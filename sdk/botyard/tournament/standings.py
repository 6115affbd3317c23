"""One order for all of a tournament's bots."""

from collections.abc import Sequence
from typing import NamedTuple

from botyard.tournament.stage import Stage


class Ranked(NamedTuple):
    rank: int
    bot: str
    stage: Stage


def overall(stages: Sequence[Stage]) -> list[Ranked]:
    """Those who reached a later stage come first, and the disqualified last. Ties share a rank."""
    order: list[Ranked] = []
    barred: list[tuple[str, Stage]] = []
    seen: set[str] = set()
    for stage in reversed(stages):
        previous, rank = None, 0
        for key, bot in stage.ranking():
            if bot in seen:
                continue
            if bot in stage.context.disqualified:
                barred.append((bot, stage))
                continue
            if key != previous:
                previous, rank = key, len(order) + 1
            order.append(Ranked(rank, bot, stage))
        seen.update(stage.seeds)
    return order + [Ranked(len(order) + 1, bot, stage) for bot, stage in barred]
