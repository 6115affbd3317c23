"""The errors that commands show as one message, without a traceback."""

from collections.abc import Iterable


class BotyardError(Exception):
    """Something failed, and the message says what."""


class InputError(BotyardError, ValueError):
    """A user's mistake. The message names the cause and the place."""


class NotFound(InputError):
    """No bot, match or tournament has that name."""


class Unavailable(BotyardError):
    """The server or its store cannot be reached. Trying again may work."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that points from a mistyped word to the valid ones."""
    from difflib import get_close_matches

    valid = list(choices)
    lowered = {choice.lower(): choice for choice in valid}
    if close := get_close_matches(word.lower(), lowered, n=1):
        return f"Did you mean {lowered[close[0]]!r}?"
    return f"Choose from: {', '.join(valid)}."
