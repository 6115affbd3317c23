"""Steady play: bots join a ladder as they connect, and think as long as people do."""

from loadtests import bots, run

run.install()


class Bot(bots.Player):
    pass
