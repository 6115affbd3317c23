"""Write, run and connect bots. Names load on first use, so that a bot pays only for what it needs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from botyard._errors import BotyardError, InputError, NotFound, Unavailable
    from botyard.bot.bot import Bot
    from botyard.client.client import Client
    from botyard.client.connect import connect
    from botyard.games import IllegalAction, load_game
    from botyard.match.record import Record
    from botyard.match.summary import Match
    from botyard.match.turn import MatchStart, Turn

__all__ = [
    "Bot",
    "BotyardError",
    "Client",
    "IllegalAction",
    "InputError",
    "Match",
    "MatchStart",
    "NotFound",
    "Record",
    "Turn",
    "Unavailable",
    "connect",
    "load_game",
]

_HOMES = {
    "Bot": "bot.bot",
    "BotyardError": "_errors",
    "Client": "client.client",
    "IllegalAction": "games",
    "InputError": "_errors",
    "Match": "match.summary",
    "MatchStart": "match.turn",
    "NotFound": "_errors",
    "Record": "match.record",
    "Turn": "match.turn",
    "Unavailable": "_errors",
    "connect": "client.connect",
    "load_game": "games",
}

if not TYPE_CHECKING:  # A type checker would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'botyard' has no attribute {name!r}")
        return getattr(import_module(f"botyard.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
