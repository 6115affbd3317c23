"""The director's pen: one change at a time, stored before anyone hears of it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from botyard import Unavailable
from botyard_server.relay.peers import OwnedLane
from botyard_server.store.port import Fenced, Write


class Ledger:
    def __init__(self, lane: OwnedLane) -> None:
        self.lost = False
        self._lane = lane
        self._lock = asyncio.Lock()
        self._write = Write()

    def put(self, table: str, key: str, value: bytes | None) -> None:
        self._write.puts[table, key] = value

    def append(self, log: str, data: bytes) -> None:
        self._write.appends.append((log, data))

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Readers take a turn too, so that they never see what is not yet stored."""
        async with self._lock:
            if self.lost:
                raise Unavailable("Another node is the director now.")
            try:
                yield
            except Exception:
                await self._save()  # Memory has changed along with whatever was written so far.
                raise
            await self._save()

    async def _save(self) -> None:
        write, self._write = self._write, Write()
        try:
            if write:
                await self._lane.write(write)
        except Fenced:
            self.lost = True
            raise Unavailable("Another node is the director now.") from None
