"""One match as its host holds it: the referee, the steps that led to it, and what each seat was last sent."""

import zlib
from dataclasses import dataclass

import structlog

from botyard import BotyardError
from botyard.match.documents import from_json, to_json
from botyard.match.record import RECORD_VERSION, Record, record_of, summary_of
from botyard.match.referee import Referee
from botyard.match.summary import Match, Setup, shared_fields
from botyard.v1.play_pb2 import Move
from botyard.v1.stored_pb2 import Opened, Order, Step
from botyard.v1.watch_pb2 import WatchMatchResponse
from botyard_server.relay.relay import Ask

log = structlog.get_logger()
ANSWER, TIMEOUT, CRASH, ABANDON = Step.KIND_UNSPECIFIED, Step.KIND_TIMEOUT, Step.KIND_CRASH, Step.KIND_ABANDON


@dataclass(slots=True)
class Route:
    """How a seat was last asked."""

    player: str
    node: str = ""
    session: str = ""
    number: int = 0
    spent_ms: int = 0
    # Whether the resend timer has already seen this decision open.
    aged: bool = False


class Table:
    """Whatever the game's code raises aborts this match, and goes no further."""

    def __init__(self, order: Order) -> None:
        self.id = order.match_id
        self.setup = from_json(Setup, order.setup_json)
        self.routes = [Route(player) for player in order.players]
        # Steps that are not in the store yet. Nobody hears of this match while there are any.
        self.unsaved = 0
        self._order = order.SerializeToString()
        self._steps: list[tuple[int, int, str, int]] = []
        self._error: str | None = None
        self._referee: Referee | None = None
        # Each asked seat, with the number of its open decision.
        self.asked: dict[int, int] = {}
        try:
            self._referee = Referee(self.setup)
            self._note_asked(self._referee)
        except Exception as error:
            self._abort(error)

    def step(self, seat: int, kind: int, text: str, elapsed_ms: int) -> None:
        referee = self._referee
        assert referee is not None
        self._steps.append((seat, kind, text, elapsed_ms))
        try:
            if kind == ANSWER:
                referee.answer(seat, text, elapsed_ms)
            elif kind == TIMEOUT:
                referee.time_out(seat)
            elif kind == ABANDON:
                referee.abort(text)
            else:
                referee.forfeit(seat, "crash", text)
            self._note_asked(referee)
        except Exception as error:
            self._abort(error)

    def _note_asked(self, referee: Referee) -> None:
        seats = referee.seats
        self.asked = {seat: seats[seat].decisions for seat in referee.asked}

    def ask(self, seat: int, whole: bool) -> Ask | None:
        referee, route = self._referee, self.routes[seat]
        assert referee is not None
        try:
            decision = referee.packed_decision(seat, whole)
        except Exception as error:
            self._abort(error)
            return None
        bank_ms = referee.seats[seat].bank_ms
        bank_ms = -1 if bank_ms is None else bank_ms
        return Ask(
            route.player, route.session, self.id, seat, route.number, bank_ms, route.spent_ms, whole, decision
        )

    def for_spectators(self) -> WatchMatchResponse | None:
        referee = self._referee
        assert referee is not None
        try:
            view = referee.state.packed_view(None)
        except Exception as error:
            self._abort(error)
            return None
        return WatchMatchResponse(
            match_json=to_json(self.setup.running()).decode(),
            options_json=to_json(referee.game.options).decode(),
            clock=self.setup.clock,
            view=view,
            moves=[Move(seat=move.seat, action=move.action) for move in referee.public_moves],
            events=referee.events,
            to_move=self.asked,
            banks_ms=[seat.bank_ms for seat in referee.seats if seat.bank_ms is not None],
        )

    def opened(self) -> Opened:
        steps = [Step(seat=s, kind=k, text=t, elapsed_ms=e) for s, k, t, e in self._steps]  # type: ignore[arg-type]
        return Opened(order=Order.FromString(self._order), steps=steps)

    def replay(self, steps: list[Step]) -> None:
        for step in steps:
            if step.seat in self.asked:
                self.step(step.seat, step.kind, step.text, step.elapsed_ms)

    def close(self) -> tuple[Match, bytes]:
        """The result, and the record as it is stored."""
        try:
            record = self._record()
            data = to_json(record)
        except Exception as error:
            self._abort(error)
            self._referee = None
            record = self._record()
            data = to_json(record)
        return summary_of(record), zlib.compress(data, 1)

    def _record(self) -> Record:
        if self._referee:
            return record_of(self._referee)
        known = shared_fields(self.setup, Record)
        return Record(
            **known,
            status="aborted",
            error=self._error,
            record_version=RECORD_VERSION,
            moves=[],
            incidents=[],
        )

    def _abort(self, error: Exception) -> None:
        cause = str(error) if isinstance(error, BotyardError) else f"The game failed: {error!r}"
        self._error = cause[:300].encode(errors="replace").decode()
        self.asked = {}
        if self._referee:
            self._referee.abort(self._error)
        log.error("match aborted", match=self.id, game=self.setup.game, exc_info=error)
