"""Delivery between hosts and gateways: a plain call on one node, a parcel through the store between two."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from botyard import Unavailable
from botyard.v1.play_pb2 import Finish
from botyard.v1.relay_pb2 import Call, Parcel, Reply
from botyard.v1.stored_pb2 import Step
from botyard_server.relay.steady import SteadyTime
from botyard_server.store.port import Store

# A report's kind is a step's, or this.
MOVED = -1


class Ask(NamedTuple):
    """As in relay.proto. On one node, a message would cost more than all the rest of the delivery."""

    player: str
    session: str
    match_id: str
    seat: int
    number: int
    bank_ms: int
    spent_ms: int
    whole: bool
    decision: bytes


_ask_fields = attrgetter(*Ask._fields)


class Relay:
    """The parts above set the handlers. Parcels may be lost, so whoever needs an effect asks again."""

    on_ask: Callable[[str, Ask], None]
    # gateway, match_id, seat, number, kind, text, elapsed_ms
    on_report: Callable[[str, str, int, int, int, str, int], None]
    on_farewell: Callable[[str, Finish], None]
    on_call: Callable[[str, Call], None]
    on_reply: Callable[[Reply], None]

    def __init__(self, store: Store, time: SteadyTime, node: str) -> None:
        self.node = node
        self._store = store
        self._time = time
        self._parcels: dict[str, Parcel] = {}
        self._ready = asyncio.Event()

    def ask(self, node: str, ask: Ask) -> None:
        if node == self.node:
            self.on_ask(node, ask)
        else:
            self.parcel(node).asks.add(**ask._asdict())

    def report(
        self, node: str, match_id: str, seat: int, number: int, kind: int, text: str, elapsed_ms: int
    ) -> None:
        if node == self.node:
            self.on_report(node, match_id, seat, number, kind, text, elapsed_ms)
            return
        step = Step(match_id=match_id, seat=seat, kind=max(kind, 0), text=text, elapsed_ms=elapsed_ms)  # type: ignore[arg-type]
        self.parcel(node).reports.add(number=number, step=step, moved=kind == MOVED)

    def farewell(self, node: str, player: str, finish: Finish) -> None:
        if node == self.node:
            self.on_farewell(player, finish)
        else:
            self.parcel(node).farewells.add(player=player, finish=finish)

    def parcel(self, node: str) -> Parcel:
        if node not in self._parcels:
            self._parcels[node] = Parcel(sender=self.node)
            self._ready.set()
        return self._parcels[node]

    async def run_sending(self) -> None:
        while True:
            await self._ready.wait()
            self._ready.clear()
            await self.flush()

    async def flush(self) -> None:
        for node in list(self._parcels):
            if parcel := self._parcels.pop(node, None):
                with suppress(Unavailable):
                    await self._store.send(node, parcel.SerializeToString())

    async def run_receiving(self) -> None:
        while True:
            for data in await self._time.insist(self._receive):
                self._unpack(Parcel.FromString(data))

    async def _receive(self) -> list[bytes]:
        return await self._store.receive(self.node)

    def _unpack(self, parcel: Parcel) -> None:
        sender = parcel.sender
        for report in parcel.reports:
            step = report.step
            kind = MOVED if report.moved else step.kind
            self.on_report(sender, step.match_id, step.seat, report.number, kind, step.text, step.elapsed_ms)
        for farewell in parcel.farewells:
            self.on_farewell(farewell.player, farewell.finish)
        for ask in parcel.asks:
            self.on_ask(sender, Ask._make(_ask_fields(ask)))
        for call in parcel.calls:
            self.on_call(sender, call)
        for reply in parcel.replies:
            self.on_reply(reply)
