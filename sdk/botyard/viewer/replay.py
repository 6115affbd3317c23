"""A record played again, as the steps that a reader goes through."""

import base64
import gzip
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from botyard.games import Game, load_game
from botyard.match.game_faults import GAME_FAULTS
from botyard.match.moves import Incident, Move
from botyard.match.record import Record, replay_with_incidents
from botyard.match.referee import Referee
from botyard.viewer.board import board
from botyard.viewer.words import score


@dataclass(frozen=True)
class Step:
    """A position, and what led to it from the last. Moves that were made together are one step."""

    played: int
    moves: list[tuple[Move, str]]  # Each with what the other seats learnt of it.
    events: list[str]
    incidents: list[Incident]  # Those that happened in this position, or before the first.
    scores: list[int | float]
    banks_ms: list[int | None]
    to_move: list[int]
    views: list[bytes]  # By seat, and then the spectator's.


class Replay:
    """Raises a BotyardError if the game is missing, or the record is not what its moves give."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.game: Game[Any] = load_game(record.game, len(record.bots), record.options, record.game_version)
        self.steps: list[Step] = []
        self._told = self._noted = 0
        if record.status != "aborted":
            record.verify()
        try:
            for referee, _ in replay_with_incidents(record):
                if self.steps:
                    self.steps[-1].incidents.extend(self._new_incidents(referee))
                if not self.steps or referee.move_count > self.steps[-1].played:
                    self._add(referee)
        except GAME_FAULTS:
            # The fault that aborted the match strikes again. What came before it is still worth seeing.
            if record.status != "aborted":
                raise

    def boards(self, step: int) -> list[str]:
        """By seat, and then the spectator's."""
        views = map(self.game.parse_view, self.steps[step].views)
        return [board(self.game, view, self.record.bots) for view in views]

    def packed_boards(self) -> str:
        """Every step's boards, as gzipped JSON in base 64.

        Most of a drawing stays the same from move to move and from seat to seat. So each is cut into pieces,
        and a piece is kept once: twenty megabytes become a hundred kilobytes.
        """
        pieces: defaultdict[str, int] = defaultdict(count().__next__)
        cut = "<g" if self.steps and self.boards(0)[0].startswith("<svg") else "<tr>"
        steps = [
            [list(map(pieces.__getitem__, str.split(each, cut))) for each in boards]
            for boards in map(self.boards, range(len(self.steps)))
        ]
        text = json.dumps({"pieces": list(pieces), "cut": cut, "steps": steps}, separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode()

    def timeline(self) -> list[dict[str, object]]:
        """What the page's script needs of each step."""
        out: list[int] = []
        timeline: list[dict[str, object]] = []
        for step in self.steps:
            out = out + [each.seat for each in step.incidents if each.action is None]
            timeline.append(
                {
                    "played": step.played,
                    "scores": list(map(score, step.scores)),
                    "banks": step.banks_ms,
                    "toMove": step.to_move,
                    "out": out,
                }
            )
        return timeline

    def in_words(self, action: str) -> str:
        return self.game.describe_action(action, self.record.bots).partition("\n")[0]

    def _new_incidents(self, referee: Referee) -> list[Incident]:
        new, self._noted = referee.incidents[self._noted :], len(referee.incidents)
        return new

    def _with_notes(self, moves: list[Move], first: int) -> list[Move]:
        """A record that was aborted may lack the last moves that its replay has."""
        notes = {at: move.note for at, move in enumerate(self.record.moves[first : first + len(moves)])}
        return [replace(move, note=notes[at]) if notes.get(at) else move for at, move in enumerate(moves)]

    def _add(self, referee: Referee) -> None:
        first, played = self.steps[-1].played if self.steps else 0, referee.move_count
        masks = [move.action for move in referee.public_moves[first:]]
        self.steps.append(
            Step(
                played=played,
                moves=list(zip(self._with_notes(referee.moves[first:], first), masks, strict=True)),
                events=referee.events[self._told :],
                incidents=self._new_incidents(referee),
                scores=referee.scores(),
                banks_ms=[seat.bank_ms for seat in referee.seats],
                to_move=[int(seat) for seat in referee.state.to_move],
                views=[referee.packed_view(seat) for seat in [*range(self.game.players), None]],
            )
        )
        self._told += len(self.steps[-1].events)
