"""Ends a call into a game that does not return.

The node notes each call in shared memory, where a process of its own can see it even while the call holds
the interpreter. That process is in watchdog_process.py.
"""

import asyncio
import ctypes
import mmap
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from typing import Protocol, Self

from botyard.match.game_faults import CALL_LIMIT_S
from botyard_server.hosting import watchdog_process
from botyard_server.hosting.watchdog_process import (
    COUNT_BYTES,
    OVERDUE,
    RUNNING,
    SHARED_BYTES,
    STORE_VARIABLE,
)

# Long enough for a heartbeat to go out.
PAUSE_S = 0.4


class CallTooLong(BaseException):
    """Not an Exception, so that the game's own `except Exception` lets it through."""


def label(match_id: str) -> bytes:
    return match_id.encode() + b"\0"


class CallTimer(Protocol):
    """Call `enter` and `leave` around the game's code, and `pause` before more of it when that is needed."""

    # Set by an interruption. Several in a row would stall the node until another took over.
    needs_pause: bool

    def enter(self, label: bytes) -> None: ...
    def leave(self) -> None: ...
    async def pause(self) -> None: ...


class Watchdog:
    """It interrupts calls on the thread that started it."""

    def __init__(self, store: str) -> None:
        self.needs_pause = False
        self._store = store
        self._exit = ExitStack()
        self._file = self._exit.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._file.truncate(SHARED_BYTES)
        self._shared = mmap.mmap(self._file.fileno(), SHARED_BYTES)
        self._numbers = memoryview(self._shared)[:COUNT_BYTES].cast("Q")
        self._calls = 0

    def __enter__(self) -> Self:
        # Only a signal wakes a call that sleeps or waits, and only the main thread takes signals.
        by_signal = hasattr(signal, "SIGURG") and threading.current_thread() is threading.main_thread()
        if by_signal:
            self._exit.callback(signal.signal, signal.SIGURG, signal.signal(signal.SIGURG, self._on_signal))
        process = subprocess.Popen(
            [sys.executable, "-P", watchdog_process.__file__, str(os.getpid()), str(CALL_LIMIT_S)]
            + (["--signal"] if by_signal else []),
            stdin=self._file,
            stdout=subprocess.PIPE,
            env=os.environ | {STORE_VARIABLE: self._store},
            start_new_session=True,  # Ctrl-C is for the node.
        )
        self._exit.callback(process.wait)
        self._exit.callback(process.kill)
        threading.Thread(target=self._listen, args=(process, threading.get_ident()), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def enter(self, label: bytes) -> None:
        self._shared[COUNT_BYTES : COUNT_BYTES + len(label)] = label
        self._numbers[RUNNING] = self._calls = self._calls + 1

    def leave(self) -> None:
        self._numbers[RUNNING] = 0

    async def pause(self) -> None:
        await asyncio.sleep(PAUSE_S)
        self.needs_pause = False

    def _on_signal(self, *_: object) -> None:
        if self._is_overdue():
            self.needs_pause = True
            raise CallTooLong

    def _is_overdue(self) -> bool:
        return self._numbers[RUNNING] == self._numbers[OVERDUE] != 0

    def _listen(self, process: subprocess.Popen[bytes], thread: int) -> None:
        assert process.stdout
        with process.stdout as lines:
            for _ in lines:
                if self._is_overdue():
                    self.needs_pause = True
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread), ctypes.py_object(CallTooLong)
                    )
