"""Steady play, with half of the users reading: a quarter watch matches, and a quarter the standings."""

from loadtests import bots, readers, run

run.install()


class Bot(bots.Player):
    weight = 2


class Spectator(readers.MatchWatcher):
    weight = 1


class StandingsReader(readers.StandingsReader):
    weight = 1
