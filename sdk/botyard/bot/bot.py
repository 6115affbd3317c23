"""The class that authors extend."""

from collections.abc import Awaitable
from random import Random
from typing import Any, ClassVar

from botyard.match.summary import Match
from botyard.match.turn import MatchStart, Turn


class Bot:
    """One instance plays one match. Load anything heavy in the module, which loads once, off the clock."""

    # A ladder becomes uncertain of a bot whose version changes. By default it is a hash of its files.
    version: ClassVar[str] = ""
    # The games that it plays. Empty means any.
    games: ClassVar[tuple[str, ...]] = ()
    # Seeded for the match, and set before `start`.
    rng: Random

    def start(self, match: MatchStart) -> None:
        """Called before the first decision, on its clock."""

    def act(self, turn: Turn[Any]) -> str | Awaitable[str]:
        """One of `turn.legal`. It may be `async def`."""
        raise NotImplementedError(f"{type(self).__name__} needs an act method")

    def finish(self, result: Match) -> None:
        """Called once the match is over."""
