from botyard.match.referee import Referee
from botyard.match.summary import Setup


def refereed(game="libertalia", players=2, seed="seed", **setup):
    bots = [f"bot {seat}" for seat in range(players)]
    return Referee(Setup(id="m", game=game, game_version=1, bots=bots, seed=seed, **setup))


def play_out(referee, choose=0):
    while not referee.is_over:
        seat = min(referee.asked)
        referee.answer(seat, referee.asked[seat][choose])
    return referee
