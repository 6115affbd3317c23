"""The weakest opponent."""

from typing import Any

from botyard import Bot, Turn


class RandomBot(Bot):
    def act(self, turn: Turn[Any]) -> str:
        return self.rng.choice(turn.legal)
