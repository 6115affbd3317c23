"""Watches a node's calls into games. It imports little until one is slow, since every node starts it.

Its standard input is the shared memory: the number of the running call, the number of the call that this
process has found overdue, and the id of the running call's match.
"""

import mmap
import os
import signal
import sys
import time
from importlib import import_module

RUNNING, OVERDUE = 0, 1
COUNT_BYTES, SHARED_BYTES = 16, 256
STORE_VARIABLE = "BOTYARD_WATCHED_STORE"
POLL_S = 0.1
# A slow call's match is marked well before the limit, so that the mark is stored before another node takes
# over, even on a busy machine. The mark is removed if the call returns.
MARK_AFTER_S = 0.5
# Past the limit. A call that is deep in native code may yet return.
END_AFTER_S = 8.0


def watch(node: int, limit_s: float, by_signal: bool) -> None:
    shared = mmap.mmap(sys.stdin.fileno(), SHARED_BYTES)
    numbers = memoryview(shared)[:COUNT_BYTES].cast("Q")
    parent, call, spent_s, marked = os.getppid(), 0, 0.0, ""
    if "://" in os.environ[STORE_VARIABLE]:
        # Other nodes share this store, and a busy machine could take longer to load these than they wait.
        for module in ("psutil", "botyard_server.store.redis"):
            import_module(module)
    while os.getppid() == parent:
        time.sleep(POLL_S)
        match_id = shared[COUNT_BYTES:].partition(b"\0")[0].decode(errors="replace")
        if not numbers[RUNNING] or numbers[RUNNING] != call:
            call, spent_s = numbers[RUNNING], 0.0
            if marked and _set_mark(marked, False):
                marked = ""
            continue
        import psutil

        # Polls are counted, and not while the node is stopped, so that a freeze is not blamed on the game.
        if psutil.Process(node).status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
            continue
        spent_s += POLL_S
        if spent_s >= MARK_AFTER_S and marked != match_id:
            began = time.monotonic()
            marked = match_id if _set_mark(match_id, True) else marked
            spent_s += min(time.monotonic() - began, limit_s / 2)
        if spent_s >= limit_s + END_AFTER_S and marked == match_id and numbers[RUNNING] == call:
            print(
                f"The game of the match {match_id} does not return and cannot be interrupted, so this node "
                "is being ended. Start it again: that match will be aborted, and the others go on.",
                file=sys.stderr,
            )
            psutil.Process(node).kill()
            return
        if spent_s >= limit_s:
            numbers[OVERDUE] = call
            if by_signal:
                os.kill(node, signal.SIGURG)
            else:
                print(flush=True)


def _set_mark(match_id: str, hung: bool) -> bool:
    import asyncio

    from botyard import Unavailable
    from botyard_server.store.opening import make_store

    async def write() -> None:
        store = make_store(os.environ[STORE_VARIABLE])
        try:
            await (store.mark_hung if hung else store.clear_hung)(match_id)
        finally:
            await store.close()

    try:
        asyncio.run(write())
    except Unavailable:
        return False
    return True


if __name__ == "__main__":
    watch(int(sys.argv[1]), float(sys.argv[2]), "--signal" in sys.argv)
