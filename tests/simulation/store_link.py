"""One node's way to the store. Calls take time, and may fail, and the messages that they carry go astray."""

import asyncio
from functools import partial

from botyard import Unavailable
from botyard_server.store.port import Fenced, Store

FAILED_BEFORE = "store calls that failed before they took effect"
FAILED_AFTER = "store calls that failed after they took effect"
FAILED_EARLY = "store calls that failed and took effect later"
SLOW = "slow store calls"
LOST, DELAYED, REPEATED = "lost messages", "delayed and reordered messages", "repeated messages"
# How often each happens at most, where a seed has it at all.
CHANCES = {
    FAILED_BEFORE: 0.02,
    FAILED_AFTER: 0.02,
    FAILED_EARLY: 0.005,
    SLOW: 0.02,
    LOST: 0.1,
    DELAYED: 0.1,
    REPEATED: 0.4,
}
SLOW_S, TIMEOUT_S, DELAY_S = 0.5, 3.0, 30.0


class StoreLink:
    get_one, read_all = Store.get_one, Store.read_all

    def __init__(self, world, node):
        self.id = world.store.id
        self.is_cut = False
        self._world = world
        self._node = node
        self._process = node.process
        self._store = world.store
        self._random = world.random
        self._after = world.scheduler.after

    def __getattr__(self, name):
        """Any call of the port that does not wait for news."""
        setattr(self, name, call := partial(self._call, getattr(self._store, name)))
        return call

    async def write(self, lane, owner, position, write):
        self._world.note_write(self._node, write)
        await self._call(self._store.write, lane, owner, position, write)

    async def send(self, node, parcel):
        await self._call(self._post, node, parcel)

    async def receive(self, node):
        return await self._wait_for(partial(self._store.receive, node))

    async def watch_sessions(self):
        changes = self._store.watch_sessions()
        while True:
            yield await self._wait_for(changes.__anext__)

    async def _post(self, node, parcel):
        world, deliver = self._world, partial(self._store.send, node, parcel)
        if world.happens(REPEATED):
            self._later(DELAY_S * self._random.random() ** 2, deliver)
        if world.happens(DELAYED):
            self._later(DELAY_S * self._random.random() ** 6, deliver)
        elif not world.happens(LOST):
            await deliver()

    async def _wait_for(self, news):
        if not self._process.alive:
            raise asyncio.CancelledError
        if not self.is_cut:
            result = await news()
            await asyncio.sleep(self._latency())
            if not (self.is_cut or self._world.happens(FAILED_AFTER)):
                return result
        raise Unavailable("The store is away.")

    async def _call(self, method, *args):
        reply = self._process.create_future()
        if self._process.alive:
            self._after(self._latency(), self._arrive, reply, partial(method, *args))
        return await reply

    def _arrive(self, reply, call):
        world, process = self._world, self._process
        if (process.frozen or not process.alive) and self._random.random() < 0.5:
            # The call had not left the process yet.
            if process.alive:
                process.call_soon(self._after, self._latency(), self._arrive, reply, call)
            return
        delay, result = self._latency(), Unavailable("The store is away.")
        if self.is_cut:
            delay = self._random.choice((delay, TIMEOUT_S))
        elif world.happens(FAILED_EARLY):
            self._later(TIMEOUT_S * self._random.random() ** 3, call)
        elif not world.happens(FAILED_BEFORE):
            outcome = _outcome(call)
            result = result if world.happens(FAILED_AFTER) else outcome
        self._after(delay, _settle, reply, result)

    def _later(self, delay, call):
        self._world.settles_at = max(self._world.settles_at, self._world.now + delay)
        self._after(delay, _outcome, call)

    def _latency(self):
        return self._random.random() * (SLOW_S if self._world.happens(SLOW) else 0.002)


def _outcome(call):
    try:
        call().send(None)
    except StopIteration as returned:
        return returned.value
    except Fenced as error:
        return error
    raise AssertionError(f"{call} waits, so the link needs a method for it.")


def _settle(reply, result):
    if not reply.done():
        (reply.set_exception if isinstance(result, Exception) else reply.set_result)(result)
