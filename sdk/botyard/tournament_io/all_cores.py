"""Calls a function on many batches: in this process at first, and on all cores if that will pay.

It does without multiprocessing, which would run the caller's script again in each process.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

from botyard.runner.cores import cores

Batch = TypeVar("Batch")
Outcome = TypeVar("Outcome")
# Starting a process takes up to half a second, so each must have at least this much work.
WORK_PER_PROCESS_S = 0.75
# The first batch also pays for imports, so it says little about the rest.
SAMPLED_BATCHES = 3
CHILD = (
    f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {__name__} import serve; serve()"
)


def in_batches(items: Iterable[Batch], size: int) -> Iterator[list[Batch]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def on_all_cores(
    function: Callable[[Batch], Outcome], batches: Iterable[Batch], count: int
) -> Generator[Outcome, None, None]:
    """In order. There are about `count` batches. Both they and the function must pickle."""
    rest, costs = iter(batches), deque[float](maxlen=SAMPLED_BATCHES)
    for done, batch in enumerate(rest, 1):
        began = time.thread_time()
        outcome = function(batch)
        costs.append(time.thread_time() - began)
        yield outcome
        worthwhile = int(min(costs) * (count - done) / WORK_PER_PROCESS_S) if done >= SAMPLED_BATCHES else 0
        if (processes := min(cores(), worthwhile)) > 1:
            yield from _in_processes(function, rest, processes)


def _in_processes(
    function: Callable[[Batch], Outcome], batches: Iterator[Batch], processes: int
) -> Iterator[Outcome]:
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
    pending: deque[tuple[Batch, Future[list[Outcome]]]] = deque()

    def ask(batch: Batch) -> list[Outcome]:
        """Empty if the function failed, or the process did."""
        child = idle.get()
        try:
            _send(child, (function, batch))
            assert child.stdout
            outcome: list[Outcome] = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return []
        finally:
            idle.put(child)
        return outcome

    def next_outcome() -> Outcome:
        """A batch that failed there is done here, so that an error is raised as it would be without."""
        batch, future = pending.popleft()
        return (future.result() or [function(batch)])[0]

    with ExitStack() as children, ThreadPoolExecutor(processes) as threads, ExitStack() as kills:
        for _ in range(processes):
            child = subprocess.Popen(
                [sys.executable, "-P", "-c", CHILD],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            children.callback(_close, child)
            kills.callback(child.kill)
            _send(child, sys.path)
            idle.put(child)
        for batch in batches:
            pending.append((batch, threads.submit(ask, batch)))
            if len(pending) > 2 * processes:
                yield next_outcome()
        while pending:
            yield next_outcome()


def _send(child: subprocess.Popen[bytes], message: object) -> None:
    assert child.stdin
    pickle.dump(message, child.stdin)
    child.stdin.flush()


def _close(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        child.wait()


def serve() -> None:
    """A child process. It ends with its input, and so with its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A game may print.
    while True:
        try:
            function, batch = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            outcome = [function(batch)]
        except Exception:
            outcome = []
        pickle.dump(outcome, answers)
        answers.flush()
