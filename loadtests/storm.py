"""A reconnect storm: in the middle of play, all bots drop their connections and come back at once."""

import time

from loadtests import bots, run

run.install()


class Bot(bots.Player):
    def seconds_until_drop(self) -> float:
        """By the wall clock, so that the bots of all workers drop together."""
        assert self.options
        period: float = max(self.options.storm_every, 1.0)
        return period - time.time() % period
