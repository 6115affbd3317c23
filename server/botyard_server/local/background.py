"""The one event loop of a command that otherwise blocks."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Part(Protocol):
    """A node or a launcher."""

    async def __aenter__(self) -> object: ...
    async def __aexit__(self, *_: object) -> None: ...
    async def watch(self) -> None: ...


class Background:
    """Its thread is a daemon, and lasts as long as the process: gRPC complains of a loop that closes."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._watches: set[Future[None]] = set()
        threading.Thread(target=self._loop.run_forever, daemon=True, name="botyard-loop").start()

    @contextmanager
    def running(self, part: Part) -> Iterator[None]:
        self._wait(part.__aenter__())
        self._watches.add(watch := asyncio.run_coroutine_threadsafe(part.watch(), self._loop))
        try:
            yield
        finally:
            self._watches.remove(watch)
            watch.cancel()
            self._wait(part.__aexit__())

    def check(self) -> None:
        """Raises the error of a part that has failed."""
        for watch in self._watches:
            if watch.done():
                watch.result()

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C.
