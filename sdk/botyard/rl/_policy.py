"""From a trained policy to a bot."""

from typing import Any

from botyard.bot.bot import Bot
from botyard.games import Game
from botyard.match.turn import Turn
from botyard.rl._encoding import Encoding, Observation, encoding_for


class PolicyBot(Bot):
    """A bot that sees and answers exactly as an agent of the environment does."""

    def policy(self, observation: Observation) -> int:
        """The number of an action that the mask allows."""
        raise NotImplementedError(f"{type(self).__name__} needs a policy method")

    def encoding(self, game: Game[Any]) -> Encoding[Any]:
        """Override this if you trained with an encoding of your own."""
        return encoding_for(game)

    def act(self, turn: Turn[Any]) -> str:
        encoding = self.encoding(turn.game)
        number = self.policy(encoding.observe(turn.view, turn.legal))
        return encoding.action(turn.view, turn.legal, int(number))
