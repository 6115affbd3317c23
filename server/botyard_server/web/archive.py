"""An exported folder, read as if it were a server."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from botyard import InputError, Match
from botyard.client.reports import BotStatus, TournamentStatus
from botyard.match.documents import from_json
from botyard.tournament.documents import Heat, RatingPoint, Row, Summary
from botyard.tournament.entries import Entry
from botyard.tournament.export import RESULTS, RESULTS_VERSION
from botyard.tournament.settings import Settings
from botyard.tournament.tournament import Tournament


@dataclass(frozen=True)
class _Results:
    results_version: int
    id: str
    seed_hash: str
    seed: str | None
    settings: dict[str, Any]
    log: list[Entry]


class Archive:
    """It has the methods of `Client` that pages use, for its one tournament."""

    def __init__(self, folder: Path) -> None:
        path = folder / RESULTS
        try:
            data = path.read_bytes()
            results = from_json(_Results, data.decode(json.detect_encoding(data)))
            if results.results_version != RESULTS_VERSION:
                raise InputError(f"This botyard reads results_version {RESULTS_VERSION} only.")
            if not re.fullmatch("[a-z0-9-]+", results.id):
                raise InputError(f"The id {results.id[:80]!r} cannot be a tournament's.")
            self._tournament = Tournament(results.id, Settings.from_data(results.settings), "")
            self._tournament.apply_all(results.log)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        except (InputError, UnicodeError) as error:
            raise InputError(f"{path}: {error}") from None
        self.id = results.id
        self._status = TournamentStatus(
            **vars(replace(self._tournament.summary(), seed=results.seed, seed_hash=results.seed_hash)),
            settings=self._tournament.settings,
            missing=[],
            position=len(results.log),
        )
        self._matches = {match.id: match for match in self._tournament.matches(results.log)}
        # Under None, everybody's.
        self._ended: defaultdict[str | None, list[Match]] = defaultdict(list)
        for match in reversed(self._matches.values()):
            for bot in [None, *match.bots] if match.status != "running" else []:
                self._ended[bot].append(match)

    def bots(self) -> list[BotStatus]:
        return []

    def tournaments(self, limit: int | None = None) -> list[Summary]:
        return [self._status]

    def tournament(self, tournament: str) -> TournamentStatus:
        return self._status

    def standings(
        self, tournament: str, *, stage: int | None = None, limit: int | None = None, offset: int = 0
    ) -> list[Row]:
        return self._tournament.standings(offset, limit, stage).rows

    def heats(self, tournament: str, *, stage: int | None = None, round: int | None = None) -> list[Heat]:
        return self._tournament.heats(stage, round).heats

    def ratings(self, tournament: str, bot: str) -> list[RatingPoint]:
        return self._tournament.rating_history(bot).points

    def matches(
        self,
        *,
        tournament: str | None = None,
        bot: str | None = None,
        running: bool = False,
        limit: int | None = None,
    ) -> list[Match]:
        return [] if running else self._ended[bot][:limit]

    def match(self, match: str) -> Match:
        return self._matches[match]
