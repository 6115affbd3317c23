"""Finds games through the `botyard.games` entry points."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from botyard._errors import InputError, nearest
from botyard.games._contract import Game, OptionValue

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints


@cache
def _entry_points() -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group="botyard.games")


def game_names() -> list[str]:
    return sorted(_entry_points().names)


@cache
def game_type(name: str) -> type[Game[Any]]:
    if name not in _entry_points().names:
        raise InputError(f"The game {name!r} is not installed. {nearest(name, game_names())}")
    try:
        found: type[Game[Any]] = _entry_points()[name].load()
    except Exception as error:
        raise InputError(f"The game {name!r} does not load: {type(error).__name__}: {error}") from error
    return found


def load_game(
    name: str,
    players: int | None = None,
    options: Mapping[str, OptionValue] | None = None,
    version: int | None = None,
) -> Game[Any]:
    """An installed game, by default for four players or the nearest number that it allows."""
    found = game_type(name)
    if version is not None and version != found.version:
        raise InputError(f"Version {version} of {name} is not installed; version {found.version} is.")
    if players is None:
        players = max(found.min_players, min(4, found.max_players))
    return found(players, options)
