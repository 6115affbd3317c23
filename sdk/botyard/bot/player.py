"""What local matches and connections need of a bot, however it runs."""

from botyard.v1 import play_pb2


class BotCrash(Exception):
    """The bot cannot answer. The text is one line for the record; any traceback is already in its log."""


class BotTimeout(Exception):
    """The bot was still thinking well after its time ran out, and was stopped."""


class Player:
    """One bot, playing any number of matches.

    Methods block. Calls for one match come one at a time, but calls for different matches may come from
    different threads at once.
    """

    # Both are known without starting a process.
    version: str = ""
    games: tuple[str, ...] = ()  # Empty means any.

    def prepare(self) -> None:
        """Loads the bot off the clock, or restarts it if it died. Cheap if it is ready. Raises BotCrash."""

    def decide(self, decision: play_pb2.Decision) -> str:
        """The bot's action. A match's first decision here carries `start`. Raises BotCrash or BotTimeout."""
        raise NotImplementedError

    def finish(self, finish: play_pb2.Finish) -> None:
        """Tells the bot the result and forgets the match. Never raises, even for an unknown match."""

    def close(self) -> None:
        """Ends its processes, also during a `decide` in another thread. `prepare` starts them again."""
