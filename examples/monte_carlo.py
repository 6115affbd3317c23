"""Plays any game: tries each action in sampled worlds, and plays those out at random."""

from typing import Any

from botyard import Bot, Turn


class MonteCarlo(Bot):
    def act(self, turn: Turn[Any]) -> str:
        tries = range(max(2, 60 // len(turn.legal)))
        return max(turn.legal, key=lambda action: sum(self.playout(turn, action) for _ in tries))

    def playout(self, turn: Turn[Any], action: str) -> float:
        state = turn.sample()
        state.apply(turn.seat, action)
        while not state.is_over:
            seat = state.to_move[0]
            state.apply(seat, self.rng.choice(state.legal(seat)))
        return state.scores[turn.seat] - sum(state.scores) / len(state.scores)
