"""Starts the workers, creates the contest, makes rulings while there are faults, and waits for the end."""

import asyncio
import json
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from botyard.client.address import FEATURES
from botyard.tournament.settings import RULES_VERSION
from botyard.v1.organise_pb2 import AddWorkerRequest, CreateTournamentRequest
from botyard.v1.organise_pb2 import SteerTournamentRequest as Steer
from botyard.v1.watch_pb2 import GetTournamentRequest, ListMatchesRequest
from tests.simulation.contest.worker import Worker
from tests.simulation.export import TOURNAMENT
from tests.simulation.network import Code, Failed
from tests.simulation.node import EPOCH

UNFINISHED = "The contest did not end"
AUTHORS = [f"author {number}" for number in range(4)]
STAGES = [
    [{"format": "ladder"}],
    [{"format": "ladder", "advance": 2}, {"format": "knockout", "matches": 2}],
    [{"format": "ladder", "matches_per_day": 5000, "advance": 3}, {"format": "round_robin", "matches": 1}],
    [{"format": "swiss", "rounds": 2, "matches": 1}],
]
WEIGHTS = {
    Steer.ACTION_PAUSE: 6,
    Steer.ACTION_EXTEND: 2,
    Steer.ACTION_REJECT: 2,
    Steer.ACTION_CANCEL: 0.1,
    Steer.ACTION_RERUN: 3,
}


async def prepare(world):
    """Before any fault."""
    random, remote = world.random, [{"name": name, "remote": True} for name in world.bots]
    for number in range(random.randint(1, 3)):
        added = await world.call_until_answered("AddWorker", AddWorkerRequest(name=f"worker {number}"))
        toolchains = ("python",) if number and random.random() < 0.5 else ("python", "cpp")
        machine = {"cores": random.choice((1, 1, 2)), "toolchains": toolchains, "think_s": 2.5}
        world.workers.append(Worker(world, f"worker {number}", added.token, **machine))
    world.told.deadline = EPOCH + world.now + random.uniform(15, 45)
    settings = {
        "game": "tally",
        "table": random.choice((2, 2, 3)),
        "clock": "20+3",
        "grace": 10,
        "entrants": random.choice(([], [*AUTHORS, *remote])),
        "stages": world.with_some_held(random.choice(STAGES)),
        "submissions": {"until": _text(world.told.deadline), "settle": 1, "per_day": 4},
    }
    world.note("creating", **settings)
    request = CreateTournamentRequest(
        settings_json=json.dumps(settings), tournament_id=TOURNAMENT, rules_version=RULES_VERSION
    )
    await world.call_until_answered("CreateTournament", request)


async def act(world):
    for number in count():
        is_calm = world.is_calm
        request = GetTournamentRequest(tournament_id=TOURNAMENT, features=FEATURES)
        status = json.loads((await world.call_until_answered("GetTournament", request)).summary_json)[
            "status"
        ]
        world.told.has_ended = status in ("finished", "cancelled")
        if status == "paused":
            with suppress(Failed):
                await world.call("SteerTournament", Steer(tournament_id=TOURNAMENT, action="ACTION_RESUME"))
        elif not is_calm:
            if world.random.random() < 0.15:
                await _rule(world, f"Ruling {number}.")
        elif world.told.has_ended:
            running = await world.call_until_answered("ListMatches", ListMatchesRequest(running=True))
            if not running.matches_json:
                return
        await asyncio.sleep(world.random.uniform(1, 4))


async def _rule(world, reason):
    random, told = world.random, world.told
    [action] = random.choices(list(WEIGHTS), list(WEIGHTS.values()))
    until = told.deadline + random.uniform(1, 10)
    request = Steer(
        tournament_id=TOURNAMENT,
        action=action,
        reason=reason,
        until=_text(until),
        submission=random.randint(1, 8),
        subject=f"s1r1h{random.randint(1, 3)}-m1",
    )
    try:
        await world.call("SteerTournament", request)
    except Failed as failure:
        is_refusal = failure.code in (Code.INVALID_ARGUMENT, Code.NOT_FOUND)
        if not (is_refusal or failure.code == Code.UNAVAILABLE or world.archive.explains(str(failure))):
            raise
        told.rulings[reason] = None if failure.code == Code.UNAVAILABLE else False
    else:
        told.rulings[reason] = True
        if action == Steer.ACTION_EXTEND:
            if world.nodes[0].wall() >= told.deadline:
                told.reopened_at = world.now
            told.deadline = until
        world.counts["rulings"] += 1
    world.note(reason, action=Steer.Action.Name(action), accepted=told.rulings[reason])


def _text(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()
