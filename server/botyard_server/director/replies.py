"""The replies to recent calls that asked for a change, so that a repeated call changes nothing."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import takewhile
from typing import TypeVar

from google.protobuf.message import Message

from botyard import BotyardError, Unavailable
from botyard.v1.relay_pb2 import Reply
from botyard_server.cluster.calls import GIVE_UP_AFTER_S, failed, response_in
from botyard_server.cluster.transaction import Writer
from botyard_server.runtime.clock import NodeClock
from botyard_server.store.damage import decoding
from botyard_server.store.names import DIRECTOR, RECENT_REPLIES
from botyard_server.store.port import Store

T = TypeVar("T")
KEEP_S = 3 * GIVE_UP_AFTER_S


class RecentReplies:
    """They are stored, because the caller may have missed a reply from an earlier director."""

    def __init__(self, writer: Writer, store: Store, clock: NodeClock, wake: asyncio.Event) -> None:
        self._wake = wake
        self._writer = writer
        self._store = store
        self._clock = clock
        # Oldest first.
        self._replies: dict[str, tuple[bytes, float]] = {}

    async def load(self) -> None:
        stored = await self._store.table(DIRECTOR, RECENT_REPLIES)
        self._replies = {call_id: (reply, self._clock.now()) for call_id, reply in stored.items()}

    async def once(self, call_id: str, change: Callable[[], Awaitable[Message | None]]) -> bytes:
        """Makes the change in a transaction, unless this call has had its reply. The serialised response."""
        async with self._writer.transaction():
            if (reply := self._get(call_id)) is None:
                try:
                    response = await change()
                    reply = Reply(response=b"" if response is None else response.SerializeToString())
                except Unavailable:
                    raise
                except BotyardError as error:
                    # A late repeat must not do what the caller was told had failed.
                    reply = failed(call_id, error)
                self._add(call_id, reply)
        self._wake.set()
        return response_in(reply)

    async def once_after(
        self, call_id: str, preparation: Awaitable[T], change: Callable[[T], Awaitable[Message | None]]
    ) -> bytes:
        """For a change whose slow reads and checks come before the transaction, which holds up all else.

        They may fail for a repeat though they passed before, or the reverse, so the first reply stands.
        """
        try:
            prepared = await preparation
        except BotyardError as error:
            return await self.once(call_id, partial(_fail_with, error))
        return await self.once(call_id, lambda: change(prepared))

    def _get(self, call_id: str) -> Reply | None:
        if call_id not in self._replies:
            return None
        with decoding("the reply to a recent call"):
            return Reply.FromString(self._replies[call_id][0])

    def _add(self, call_id: str, reply: Reply) -> None:
        self._replies[call_id] = (data := reply.SerializeToString(), self._clock.now())
        self._writer.put(RECENT_REPLIES, call_id, data)

    def drop_old(self) -> None:
        before = self._clock.now() - KEEP_S
        for call_id in list(takewhile(lambda call_id: self._replies[call_id][1] < before, self._replies)):
            del self._replies[call_id]
            self._writer.put(RECENT_REPLIES, call_id, None)


async def _fail_with(error: BotyardError) -> None:
    raise error
