"""Libertalia: the game, its view, and what a bot needs to read them. docs/libertalia.md has the rules."""

from botyard.games.libertalia._actions import (
    Action,
    Keep,
    Kill,
    Pass,
    Play,
    Recruit,
    Revive,
    Sell,
    Take,
    parse_action,
)
from botyard.games.libertalia._cards import CARD_NAMES, CARD_POWERS, influence
from botyard.games.libertalia._events import (
    Begged,
    Boarded,
    CampaignBegan,
    CampaignEnded,
    Discarded,
    Earned,
    GaveRelics,
    Kept,
    Passed,
    Recruited,
    Replaced,
    Revived,
    Sold,
    Swapped,
    Took,
)
from botyard.games.libertalia._game import Libertalia
from botyard.games.libertalia._sample import fortunes
from botyard.games.libertalia._tokens import TOKEN_NAMES
from botyard.v1.libertalia_pb2 import LibertaliaView

__all__ = [
    "CARD_NAMES",
    "CARD_POWERS",
    "TOKEN_NAMES",
    "Action",
    "Begged",
    "Boarded",
    "CampaignBegan",
    "CampaignEnded",
    "Discarded",
    "Earned",
    "GaveRelics",
    "Keep",
    "Kept",
    "Kill",
    "Libertalia",
    "LibertaliaView",
    "Pass",
    "Passed",
    "Play",
    "Recruit",
    "Recruited",
    "Replaced",
    "Revive",
    "Revived",
    "Sell",
    "Sold",
    "Swapped",
    "Take",
    "Took",
    "fortunes",
    "influence",
    "parse_action",
]
