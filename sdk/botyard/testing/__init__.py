"""Helpers for testing a bot or a game, with no server. docs/writing-a-bot.md shows them at work."""

from botyard.testing._bots import act, play
from botyard.testing._conformance import check_game
from botyard.testing._turns import turn_at, turn_from

__all__ = ["act", "check_game", "play", "turn_at", "turn_from"]
