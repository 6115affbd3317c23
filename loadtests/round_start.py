"""A Swiss whose first round starts with everyone at once, as soon as all bots have connected."""

from loadtests import bots, run

run.install(in_rounds=True)


class Bot(bots.Player):
    pass
