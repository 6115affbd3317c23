"""How long each table has waited for each of its bots."""

from collections.abc import Iterable

from botyard_server.relay.network import Network
from botyard_server.relay.players import LAUNCHED


class Attendance:
    """A heat waits out one grace period for a bot, and the bot's next heat waits afresh."""

    def __init__(self, network: Network) -> None:
        self._sessions = network.roster.sessions
        self._time = network.time
        self._since: dict[str, dict[str, float]] = {}

    def absent(self, table: str, players: Iterable[str], grace_s: float) -> list[str] | None:
        """Those to play without. None while somebody is still worth waiting for."""
        away = [player for player in players if player not in self._sessions]
        if not away or self._time.recovering:
            self._since.pop(table, None)
            return None if away else []
        now, since = self._time.now(), self._since.get(table, {})
        since = self._since[table] = {player: since.get(player, now) for player in away}
        # The launcher is the organiser's, so its bots are waited for however long it takes.
        if any(player.startswith(LAUNCHED) or now - since[player] < grace_s for player in away):
            return None
        return away

    def keep_only(self, tables: set[str]) -> None:
        self._since = {table: since for table, since in self._since.items() if table in tables}
