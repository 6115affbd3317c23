"""A finished match as a file: enough to replay and verify it."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import not_
from pathlib import Path
from typing import Any, Self

from botyard._errors import BotyardError, InputError
from botyard.games import OptionValue
from botyard.match.documents import from_json, to_json
from botyard.match.game_faults import GAME_FAULTS
from botyard.match.moves import Incident, Move
from botyard.match.referee import Referee
from botyard.match.summary import FORFEIT_KINDS, Match, NoShow, Setup, shared_fields
from botyard.match.turn import Turn, TurnMaker

RECORD_VERSION = 1
MAX_RECORD_BYTES = 32 * 2**20


class BadRecord(BotyardError):
    """The record is not what playing its moves gives."""


@dataclass(frozen=True, kw_only=True)
class Record(Match):
    """A finished match with its seed and its moves: enough to replay and verify it."""

    record_version: int
    game_version: int
    options: dict[str, OptionValue]
    seed: str
    clock: str
    moves: list[Move] = field(repr=False)
    incidents: list[Incident]
    # The seats that forfeited before play began.
    no_shows: list[NoShow] = field(default_factory=list)
    # If another library played the match: its `name`, its `version`, and what it needs to play it again.
    engine: dict[str, Any] | None = field(default=None, repr=False, metadata={"exclude_if": not_})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_RECORD_BYTES + 1)
            if len(data) > MAX_RECORD_BYTES:
                raise InputError(f"It is larger than a record can be ({MAX_RECORD_BYTES >> 20} MiB).")
            return cls.from_json(data)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def from_json(cls, data: str | bytes) -> Self:
        try:
            # A shell's redirection may have added a byte-order mark, or written UTF-16.
            text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
            version = json.loads(text)["record_version"]
        except (ValueError, RecursionError) as error:
            raise InputError(f"It is not JSON: {error}.") from None
        except (KeyError, TypeError):
            raise InputError("It is not a record: it has no record_version.") from None
        if version != RECORD_VERSION:
            raise InputError(
                f"Its record_version is {version!r}; this botyard reads {RECORD_VERSION}. Upgrade botyard."
            )
        return from_json(cls, text)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(Path(path), to_json(self) + b"\n")

    def turns(self, seat: int) -> Iterator[tuple[Turn[Any], str]]:
        """Each turn in which this seat's bot made a move, with the action that it took."""
        if not 0 <= seat < len(self.bots):
            raise InputError(f"The seats of this match are 0 to {len(self.bots) - 1}, not {seat}.")
        maker = None
        for referee, move in replay(self):
            if move and move.seat == seat:
                decision = referee.decision(move.seat, whole=maker is None)
                maker = maker or TurnMaker(decision)
                yield maker.turn(decision), move.action

    def verify(self) -> None:
        """Plays the match again. Raises a BotyardError that names the first difference."""
        try:
            self._verify()
        except BadRecord as error:
            if not self.engine:
                raise
            played_with = f"{self.engine.get('name')!s:.40} {self.engine.get('version')!s:.20}"
            raise BadRecord(
                f"{error} It was played with {played_with}; is that the one installed?"
            ) from error

    def _verify(self) -> None:
        for change in self.version_changes:
            if not (0 <= change.seat < len(self.bots) and 0 <= change.move <= len(self.moves)):
                raise BadRecord("One of its version_changes names a seat or a move that the match lacks.")
        try:
            *_, (referee, _) = replay(self)
        except (BadRecord, InputError):
            raise
        except GAME_FAULTS as error:
            if self.status != "aborted":
                raise BadRecord(f"The game fails on its moves: {error!r}") from error
        if self.status == "aborted":
            # It may have stopped in the middle of a move. All that matters is that it claims nothing.
            self._compare({"scores": [], "ranks": [], "forfeits": []})
            return
        if not referee.is_over:
            raise BadRecord(f"The match is not over after its {len(self.moves)} moves.")
        actual = record_of(referee)
        for index, (played, claimed) in enumerate(zip(actual.moves, self.moves, strict=False)):
            if played != claimed:
                raise BadRecord(f"Move {index} should be {played}, not {claimed}.")
        if len(actual.moves) != len(self.moves):
            raise BadRecord(f"The match ends after {len(actual.moves)} moves, not {len(self.moves)}.")
        self._compare({name: getattr(actual, name) for name in ("status", "scores", "ranks", "forfeits")})
        if len(actual.incidents) != len(self.incidents):
            raise BadRecord(f"It should have {len(actual.incidents)} incidents, not {len(self.incidents)}.")
        if self.digest not in (None, actual.digest):
            raise BadRecord("The seed and the moves are not those that its digest was made from.")
        # Another version may verify it, so long as that plays the same match.
        if {**(self.engine or {}), "version": ""} != {**(actual.engine or {}), "version": ""}:
            raise BadRecord("What it holds under engine is not what its seed and its moves give.")

    def _compare(self, expected: dict[str, object]) -> None:
        for name, value in expected.items():
            if getattr(self, name) != value:
                raise BadRecord(f"The {name} should be {value}, not {getattr(self, name)}.")


def record_of(referee: Referee) -> Record:
    known = shared_fields(referee.setup, Record) | vars(referee.result())
    known["options"] = dict(referee.game.options)
    return Record(
        **known,
        record_version=RECORD_VERSION,
        moves=referee.moves,
        engine=getattr(referee.state, "_engine_record", None),
        incidents=sorted(referee.incidents, key=lambda incident: (incident.move, incident.seat)),
    )


def with_notes(record: Record, notes: Mapping[int, str]) -> Record:
    """`notes` are by the move's index."""
    if not notes:
        return record
    moves = [replace(move, note=notes[at]) if at in notes else move for at, move in enumerate(record.moves)]
    return replace(record, moves=moves)


def summary_of(record: Record) -> Match:
    return Match(**shared_fields(record, Match))


def replay(record: Record) -> Iterator[tuple[Referee, Move | None]]:
    """The referee before each move that a bot made, with that move; then once more at the end, with None."""
    return (
        (referee, each) for referee, each in replay_with_incidents(record) if not isinstance(each, Incident)
    )


def replay_with_incidents(record: Record) -> Iterator[tuple[Referee, Move | Incident | None]]:
    """As `replay`, and also before each illegal answer and each forfeit."""
    if any(not 0 <= each.seat < len(record.bots) for each in record.no_shows):
        raise BadRecord("One of its no_shows names a seat that the match lacks.")
    referee = Referee(Setup(**shared_fields(record, Setup)), limit_sizes=record.status == "aborted")
    incidents: defaultdict[tuple[int, int], deque[Incident]] = defaultdict(deque)
    for incident in record.incidents:
        incidents[incident.move, incident.seat].append(incident)
    while not referee.is_over:
        seat, played = next(iter(referee.asked)), referee.move_count
        if waiting := incidents[played, seat]:
            yield referee, waiting[0]
            _repeat(referee, waiting.popleft())
            continue
        index = played + sorted(referee.state.to_move).index(seat)
        if index >= len(record.moves):
            break
        move = record.moves[index]
        if move.seat != seat or move.stand_in:
            raise BadRecord(f"Move {index} should be by the bot in seat {seat}.")
        if move.action not in referee.asked[seat]:
            raise BadRecord(f"Move {index}, {move.action[:80]!r} by seat {seat}, is not legal.")
        bank_ms = referee.seats[seat].bank_ms
        if move.elapsed_ms < 0 or (bank_ms is not None and move.elapsed_ms > bank_ms):
            raise BadRecord(f"Move {index} took {move.elapsed_ms} ms, with {bank_ms} ms left.")
        yield referee, move
        referee.answer(seat, move.action, move.elapsed_ms)
    yield referee, None


def _repeat(referee: Referee, incident: Incident) -> None:
    if incident.action is not None and incident.action not in referee.asked[incident.seat]:
        referee.answer(incident.seat, incident.action, incident.elapsed_ms)
    elif incident.action is None and incident.kind in FORFEIT_KINDS:
        referee.forfeit(incident.seat, incident.kind, incident.message)
    else:
        raise BadRecord(f"The incident of seat {incident.seat} at move {incident.move} cannot have happened.")


def make_folder(folder: Path) -> None:
    """For records. It is made before the matches, so that none is played for nothing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder} is a file. Name a folder for the records.") from None
    except OSError as error:
        raise InputError(f"{folder} cannot be made: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} cannot be written: Permission denied.")


def write_whole(path: Path, data: bytes) -> None:
    """Leaves the old file or the new one, never a part."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)
