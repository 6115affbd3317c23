"""Runs a big pairing search in a process of its own, so that it never stalls a match."""

import asyncio
import pickle
import sys
from subprocess import PIPE, Popen

from botyard.tournament.entries import Paired
from botyard.tournament.tournament import PairingJob

WORKER = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)"


async def pair_elsewhere(job: PairingJob) -> Paired:
    # Not the event loop's own subprocess: uvloop's would fork the whole node, with gRPC's threads at work.
    worker = Popen([sys.executable, "-P", "-c", WORKER], stdin=PIPE, stdout=PIPE)
    try:
        output, _ = await asyncio.to_thread(worker.communicate, pickle.dumps(job))
    finally:
        worker.kill()
    paired: Paired = pickle.loads(output)
    return paired
