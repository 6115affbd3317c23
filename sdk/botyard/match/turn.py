"""A decision as a bot sees it."""

import json
import math
from dataclasses import dataclass, field
from random import Random
from typing import Any, Generic, NamedTuple

from botyard.games import Game, State, load_game
from botyard.games._contract import V
from botyard.v1 import play_pb2


class PastMove(NamedTuple):
    seat: int
    action: str


@dataclass(frozen=True)
class MatchStart:
    """What a bot knows of a match before its first decision."""

    id: str
    game: str
    seat: int
    bots: list[str]
    clock: str
    options: dict[str, Any]


@dataclass(repr=False)
class Turn(Generic[V]):
    """One decision. Annotate it as `Turn[LibertaliaView]`, and an editor completes the view's fields."""

    seat: int
    view: V
    legal: list[str]
    time_left: float  # In seconds; infinite without a clock.
    history: list[PastMove]
    refusal: str | None
    events: list[str]  # What has happened since this seat's last move, in sentences.
    game: Game[V]
    match: MatchStart
    _rng: Random = field(compare=False)

    def sample(self) -> State[V]:
        """A whole state that agrees with all that this seat knows."""
        return self.game.sample(self.view, self._rng)

    def __str__(self) -> str:
        names = self.match.bots
        parts = [
            f"You are {names[self.seat]}, in seat {self.seat} of a match of {self.game.name}.",
            self.game.describe(self.view, names).rstrip(),
        ]
        if self.events:
            parts.append("\n".join(["Latest events:", *(f"- {event}" for event in self.events)]))
        if self.refusal:
            parts.append(f"Your last answer was refused: {self.refusal}")
        parts.append(f"Legal actions: {' | '.join(self.legal)}")
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return f"<Turn of seat {self.seat} in {self.match.id}, after {len(self.history)} moves>"

    def _repr_svg_(self) -> str | None:
        return self.game.draw(self.view, self.match.bots)


class TurnMaker:
    """Makes one seat's decisions into turns. Hosted, local and replayed matches all come through here."""

    def __init__(self, first: play_pb2.Decision) -> None:
        start = first.start
        options = json.loads(start.options_json)
        self.match = MatchStart(
            first.match_id, start.game, start.seat, list(start.bots), start.clock, options
        )
        self.rng = Random(start.bot_seed)
        self._game = load_game(start.game, len(start.bots), options, start.game_version)
        self._history: list[PastMove] = []

    def turn(self, decision: play_pb2.Decision) -> Turn[Any]:
        self._history[decision.first_move :] = [PastMove(move.seat, move.action) for move in decision.moves]
        return Turn(
            seat=self.match.seat,
            view=self._game.parse_view(decision.view),
            legal=list(decision.legal),
            time_left=decision.time_left_ms / 1000 if decision.HasField("time_left_ms") else math.inf,
            history=self._history.copy(),
            refusal=decision.refusal or None,
            events=list(decision.events),
            game=self._game,
            match=self.match,
            _rng=self.rng,
        )
