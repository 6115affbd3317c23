"""Runs a big pairing search in a process of its own, so that it never stalls a match."""

import asyncio
import pickle
import sys

from botyard.tournament.entries import Paired
from botyard.tournament.tournament import PairingJob

WORKER = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)"


async def pair_elsewhere(job: PairingJob) -> Paired:
    pipe = asyncio.subprocess.PIPE
    worker = await asyncio.create_subprocess_exec(sys.executable, "-P", "-c", WORKER, stdin=pipe, stdout=pipe)
    try:
        output, _ = await worker.communicate(pickle.dumps(job))
    finally:
        if worker.returncode is None:
            worker.kill()
    paired: Paired = pickle.loads(output)
    return paired
