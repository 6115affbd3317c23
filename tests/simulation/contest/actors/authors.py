"""Each author uploads early, now and then, and around the deadline, and may challenge the others."""

import asyncio
import json
from contextlib import suppress

from botyard.v1.contest_pb2 import ChallengeRequest, GetSubmissionRequest
from botyard.v1.watch_pb2 import GetMatchRequest
from tests.simulation.contest.programs import Program, Sent, upload
from tests.simulation.loop import Violation
from tests.simulation.network import Code, Failed

UNFINISHED = "An author got no verdict, or a challenge did not end"
BEHAVIOURS = [
    ({}, 10),
    ({"toolchain": "cpp"}, 4),
    ({"is_broken": True}, 3),
    ({"needs_memory": True}, 3),
    ({"crashes": True}, 1),
    ({"kills": "builds"}, 0.3),
    ({"kills": "once accepted"}, 0.3),
]
TRY_AGAIN = (Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED, Code.RESOURCE_EXHAUSTED)


async def act(world):
    await asyncio.gather(*(_author(world, name, token) for name, token in world.authors.items()))


async def _author(world, name, token):
    random, told = world.random, world.told
    await _submit(world, name, token, "first")
    await asyncio.sleep(random.uniform(0, 15))
    await _submit(world, name, token, "second")
    challenges = await _challenge(world, token) if random.random() < 0.3 else []
    await asyncio.sleep(told.deadline - random.choice(world.nodes).wall() + random.uniform(-3, 1))
    await _submit(world, name, token, "last")
    for sent in told.uploads:
        if sent.bot == name and sent.number:
            await _wait_for_verdict(world, token, sent.number)
    for match_id in challenges:
        await _wait_for_end(world, match_id)


async def _submit(world, name, token, key):
    """It tries again as the real client does, for as long as it takes."""
    random = world.random
    [behaviour] = random.choices(*zip(*BEHAVIOURS, strict=True))
    sent = Sent(name, key, Program(f"{name} {key}", **behaviour))
    world.told.uploads.append(sent)
    header = {"key": key, "draft": random.random() < 0.1}
    while True:
        node, began = random.choice(world.nodes), world.now
        try:
            sent.number = (
                await upload(world, node, token, sent.program.archive, random.random(), **header)
            ).number
            if random.random() < 0.8:  # Otherwise it tries again, as if the answer had been lost.
                world.counts["uploads that counted"] += 1
                return
        except Failed as failure:
            world.note("upload failed", bot=name, key=key, why=failure)
            if failure.code in TRY_AGAIN:
                sent.is_in_doubt = True
            elif failure.code != Code.INVALID_ARGUMENT:
                raise
            else:
                if "closed" in failure.details:
                    _check_late(world, sent, began)
                return
        await asyncio.sleep(random.uniform(0.2, 2))


def _check_late(world, sent, began):
    world.counts["uploads that were too late"] += 1
    has_true_clocks = not world.counts["clock drifts"]
    was_open_throughout = began > world.told.reopened_at and world.nodes[0].wall() < world.told.deadline
    if has_true_clocks and was_open_throughout:
        raise Violation(f"An upload that was in time was lost: {sent}.")


async def _challenge(world, token):
    request = ChallengeRequest(opponents=[world.random.choice(list(world.authors))])
    with suppress(Failed):
        match_ids = (await world.call("Challenge", request, token=token)).match_ids
        world.counts["challenges"] += 1
        return match_ids
    return []


async def _wait_for_verdict(world, token, number):
    request = GetSubmissionRequest(number=number, wait=True)
    while (
        '"waiting"'
        in (await world.call_until_answered("GetSubmission", request, token)).submission.record_json
    ):
        pass


async def _wait_for_end(world, match_id):
    request = GetMatchRequest(match_id=match_id)
    while True:
        match = json.loads((await world.call_until_answered("GetMatch", request)).match_json)
        if match["status"] not in ("waiting", "running"):
            return
        await asyncio.sleep(3)
