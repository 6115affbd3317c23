"""Serialises a match's decisions, each with the moves and events that its seat has not been sent yet."""

from collections.abc import Sequence
from typing import Final

from botyard.games._wire import delimited, header, number
from botyard.match.turn import PastMove
from botyard.v1.play_pb2 import Decision, Move, Start

MAX_TIME_LEFT_MS: Final = 2**32 - 1
ID: Final = Decision.ID_FIELD_NUMBER
NUMBER: Final = Decision.NUMBER_FIELD_NUMBER
VIEW: Final = Decision.VIEW_FIELD_NUMBER
FIRST_MOVE: Final = Decision.FIRST_MOVE_FIELD_NUMBER
EVENTS: Final = Decision.EVENTS_FIELD_NUMBER
TIME_LEFT: Final = Decision.TIME_LEFT_MS_FIELD_NUMBER
# Serialised once for all matches. Plain dicts, because keeping an order of use would cost more than it saved.
_MAX_KEPT: Final = 1 << 15
_PACKED_LEGAL: Final[dict[str, bytes]] = {}
_PACKED_MOVES: Final[dict[int, dict[str, bytes]]] = {}


class SeatHistory:
    """How much of the match one seat has been sent."""

    def __init__(self) -> None:
        # Where the moves and the events ended when the seat last moved.
        self.moves_read = 0
        self.move_bytes_read = 0
        self.event_bytes_read = 0
        # Its own moves that the others know only masked: where each starts and ends, and what it was.
        self.secret_moves: list[tuple[int, int, bytes]] = []
        self.secrets_read = 0


class DecisionEncoder:
    """Each move and event is serialised once, however many seats are sent it.

    A server holds thousands of these, and what a move costs there is mostly the memory that it touches.
    So the seats share one history, and no object is kept for a move or an event.
    """

    def __init__(self, match_id: str) -> None:
        # In bytes: no seat is sent more than this of moves and events.
        self.size = 0
        self._match_id = match_id
        self._packed_id = Decision(match_id=match_id).SerializeToString()
        self._move_count = 0
        self._packed_moves = bytearray()
        self._public_moves: list[PastMove] = []
        self._public_bytes = 0
        self._packed_events = bytearray()

    def public_moves(self) -> list[PastMove]:
        """As a spectator knows them. They are read back only when somebody asks."""
        unread = Decision.FromString(bytes(self._packed_moves[self._public_bytes :]))
        self._public_moves += [PastMove(move.seat, move.action) for move in unread.moves]
        self._public_bytes = len(self._packed_moves)
        return self._public_moves

    def events(self) -> list[str]:
        return list(Decision.FromString(bytes(self._packed_events)).events)

    def add_move(self, seat: int, history: SeatHistory, action: str, masked: str) -> None:
        packed, start = _move(seat, masked), len(self._packed_moves)
        size = len(packed)
        if masked != action:
            secret = _move(seat, action)
            history.secret_moves.append((start, start + size, secret))
            size = max(size, len(secret))
        self._packed_moves += packed
        self._move_count += 1
        self.size += size

    def add_event(self, sentence: str) -> None:
        packed = delimited(EVENTS, sentence.encode())
        self._packed_events += packed
        self.size += len(packed)

    def mark_read(self, history: SeatHistory) -> None:
        history.moves_read, history.move_bytes_read = self._move_count, len(self._packed_moves)
        history.event_bytes_read, history.secrets_read = len(self._packed_events), len(history.secret_moves)

    def decision(
        self,
        seat: int,
        history: SeatHistory,
        count: int,
        view: bytes,
        legal: Sequence[str],
        bank_ms: int | None,
        refusal: str,
        start: Start | None,
    ) -> bytes:
        """A serialised Decision. With a `start`, it has all the moves so far."""
        first_move = 0 if start else history.moves_read
        parts: list[bytes | bytearray] = [
            delimited(ID, decision_id(self._match_id, seat, count).encode()),
            self._packed_id,
            number(NUMBER, count),
            header(VIEW, len(view)),
            view,
            number(FIRST_MOVE, first_move),
        ]
        for action in legal:
            parts.append(_legal(action))
        position = 0 if start else history.move_bytes_read
        for index in range(0 if start else history.secrets_read, len(history.secret_moves)):
            masked_start, masked_end, secret = history.secret_moves[index]
            parts += [self._packed_moves[position:masked_start], secret]
            position = masked_end
        parts.append(self._packed_moves[position:])
        parts.append(self._packed_events[history.event_bytes_read :])
        if bank_ms is not None:
            parts.append(time_left(bank_ms))
        if start or refusal:
            parts.append(Decision(start=start, refusal=refusal).SerializeToString())
        return b"".join(parts)


def decision_id(match_id: str, seat: int, count: int) -> str:
    return f"{match_id}/{seat}/{count}"


def time_left(ms: int) -> bytes:
    """Added to the end of a serialised decision, it replaces the time that is there."""
    return number(TIME_LEFT, ms if ms < MAX_TIME_LEFT_MS else MAX_TIME_LEFT_MS)


def _move(seat: int, action: str) -> bytes:
    known = _PACKED_MOVES.get(seat)
    if known is None or len(known) > _MAX_KEPT:
        known = _PACKED_MOVES[seat] = {}
    packed = known.get(action)
    if packed is None:
        packed = known[action] = Decision(moves=[Move(seat=seat, action=action)]).SerializeToString()
    return packed


def _legal(action: str) -> bytes:
    packed = _PACKED_LEGAL.get(action)
    if packed is None:
        if len(_PACKED_LEGAL) > _MAX_KEPT:
            _PACKED_LEGAL.clear()
        packed = _PACKED_LEGAL[action] = Decision(legal=[action]).SerializeToString()
    return packed
