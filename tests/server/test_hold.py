"""While a round is held, no call tells anybody but the organiser of it."""

import asyncio
import json
from contextlib import suppress
from unittest.mock import patch

import pytest
from google.protobuf import message_factory

from botyard import NotFound
from botyard.client.address import FEATURES
from botyard.client.spectator import Spectator
from botyard.v1.organise_pb2 import CreateTournamentRequest, PublishRoundRequest, PublishRoundResponse
from botyard.v1.watch_pb2 import (
    FollowTournamentRequest,
    GetTournamentRequest,
    ListMatchesRequest,
    ListTournamentsRequest,
)
from botyard_server.director.client import DirectorClient
from botyard_server.director.snapshots import Snapshots
from tests.server.test_access import ALLOWED, METHODS, ORGANISER
from tests.server.test_damage import DUEL
from tests.simulation import archive
from tests.simulation.contest.scripted import ScriptedContest, refusal
from tests.simulation.network import Call, Failed
from tests.simulation.scripted import on_virtual_time, play_out
from tests.support.nodes import Threaded, serving
from tests.support.waiting import eventually

BOTS = ["anne", "bart", "cleo", "dirk"]
HELD_MATCHES = [f"cup-s2r1h{heat}-m{number}" for heat in (1, 2) for number in (1, 2, 3)]
CUP = {"tournament_id": "cup"}
EACH_MATCH = [{"match_id": id} for id in HELD_MATCHES]
# For each call that reads: the requests to compare.
READS = {
    "GetServer": [{}],
    "GetIdentity": [{}],
    "GetEnvironment": [{}],
    "ListBots": [{}],
    "ListTournaments": [{}],
    "GetTournament": [CUP | {"features": FEATURES}],
    "ListStandings": [CUP, CUP | {"stage": 2}, CUP | {"find": "an"}],
    "ListHeats": [CUP],
    "GetRatings": [CUP | {"bot": "anne"}],
    "ListRulings": [CUP],
    "FollowTournament": [CUP | {"features": FEATURES, "no_wait": True, "rules_version": 99}],
    "ListMatches": [
        where | how
        for where in ({}, CUP, {"bot": "anne"}, CUP | {"bot": "anne"})
        for how in ({"page": {"size": 1}}, {"page": {"size": 1000}}, {"running": True})
    ],
    **dict.fromkeys(["GetMatch", "GetRecord", "GetNotes", "WatchMatch"], EACH_MATCH),
    "GetRecords": [{"match_ids": HELD_MATCHES}],
    "GetContest": [CUP],
    "ListSubmissions": [CUP | {"bot": "anne"}],
    "GetSubmission": [CUP | {"number": 1}],
    "Download": [{"file": {"kind": "KIND_MATCH_LOG", "bot": "anne", **each}} for each in EACH_MATCH],
}
NOT_ABOUT_RESULTS = {"GetServer", "GetIdentity", "GetEnvironment", "ListBots", "GetRatings"}
OTHERS = {
    "Play",  # It has a test of its own.
    *("Work", "PutFile"),  # A worker sees the matches that it is given.
    *("Upload", "UseSubmission"),  # Refused after the freeze, which comes before any held round.
    *("Register", "Challenge"),  # They tell of what they make.
}


def test_every_call_is_compared_here_or_cannot_tell_of_a_held_round():
    open_to_others = {each.name for each in METHODS if ALLOWED[each.name] != ORGANISER}
    assert open_to_others == READS.keys() | OTHERS


async def answers(world, token):
    """Of a stream, the first."""

    async def answer(method, fields):
        request = message_factory.GetMessageClass(method.input_type)(**fields)
        try:
            return await world.call(method.name, request, world.nodes[-1], token)
        except Failed as failure:
            return str(failure)

    return {
        method.name: [await answer(method, each) for each in READS[method.name]]
        for method in METHODS
        if method.name in READS
    }


async def changes(world, before):
    """`before` has the answers by token."""
    return [
        (method, old, new)
        for token, earlier in before.items()
        for method, now in (await answers(world, token)).items()
        for old, new in zip(earlier[method], now, strict=True)
        if old != new
    ]


async def before_the_show(cluster):
    """A contest whose ladder is closing, and which goes on with a held knockout."""
    stages = [{"format": "ladder"}, {"format": "knockout", "matches": 3, "hold": True}]
    contest = await ScriptedContest(cluster).create(stages, {"settle": 1})
    await contest.worker(cores=2)
    await contest.enter(*BOTS)
    await contest.until("result", 4)
    await contest.steer("close")
    return contest


async def until_held(contest, ready):
    async with asyncio.timeout(600):
        while (held := (await contest.summary()).get("held")) is None or held["ready"] < ready:
            await asyncio.sleep(0.2)
    return held


def publish(contest, bot=None, **named):
    return contest.call("PublishRound", PublishRoundRequest(tournament_id="cup", **named), bot)


async def no_answer_changes_while_a_round_is_played(cluster):
    world, contest = cluster.world, await before_the_show(cluster)
    tokens = ["", "a wrong one", await cluster.token("anne"), world.workers[0].token]
    await until_held(contest, ready=False)
    await contest.steer("pause")
    before = {token: await answers(world, token) for token in tokens}
    assert not any(
        "s2r1h1-m" in str(each["FollowTournament"] + each["ListHeats"]) for each in before.values()
    )
    assert before[""]["GetMatch"] == [f"NOT_FOUND: There is no match {id!r}." for id in HELD_MATCHES]
    assert "cannot be published yet" in await refusal(publish(contest))

    await contest.steer("rerun", subject="s2r1h1")
    await contest.steer("resume")
    await contest.until("result", len(await contest.results()) + 1)
    assert await changes(world, before) == []
    assert await until_held(contest, ready=True) == {"stage": 2, "round": 1, "ready": True}
    await asyncio.sleep(30)  # For the archive.
    assert await changes(world, before) == []
    organiser = await answers(world, None)
    assert {name for name in READS if organiser[name] == before[tokens[2]][name]} <= NOT_ABOUT_RESULTS | {
        "GetContest"
    }

    position = before[""]["GetTournament"][0].position
    snapshots = [each.position for each in await Snapshots(world.store).listed("cup")]
    assert snapshots[0] <= position < snapshots[-1]
    for node in list(world.nodes):
        node.crash()
        world.start_node(replacing=node)
    await asyncio.sleep(30)
    assert await changes(world, before) == []

    await contest.steer("pause")
    await publish(contest)
    public, organiser = await answers(world, tokens[2]), await answers(world, None)
    assert {name for name in READS if public[name] != organiser[name]} == {"GetIdentity", "GetNotes"}


test_no_answer_changes_while_a_round_is_played = on_virtual_time(
    no_answer_changes_while_a_round_is_played, archive.EAGER
)


@on_virtual_time
async def test_a_follower_hears_of_each_round_as_it_is_published_and_a_repeat_publishes_nothing(cluster):
    world, contest, heard = cluster.world, await before_the_show(cluster), []

    async def follow():
        request = FollowTournamentRequest(tournament_id="cup", features=FEATURES)
        call = Call(world, world.nodes[-1], "FollowTournament", request, "")
        while got := await call.receive():
            heard.extend(map(json.loads, got.entries_json))

    def rounds_heard():
        return {
            each["match"]["round"]
            for each in heard
            if each["kind"] == "result" and each["match"]["stage"] == 2
        }

    follower = asyncio.create_task(follow())
    await until_held(contest, ready=True)
    assert "organiser's" in await refusal(publish(contest, "anne"))
    assert "Upgrade botyard" in await refusal(cluster.call("GetTournament", GetTournamentRequest(**CUP)))
    assert rounds_heard() == set()
    assert await publish(contest, round=1) == PublishRoundResponse(stage=2, round=1)
    assert (await until_held(contest, ready=True))["round"] == 2
    assert await publish(contest, round=1) == PublishRoundResponse(stage=2, round=1, repeated=True)
    await asyncio.sleep(5)
    assert rounds_heard() == {1} and not follower.done()
    await publish(contest, reason="Applause.")
    await asyncio.wait_for(follower, 5)
    assert rounds_heard() == {1, 2} and heard[-1]["reason"] == "Applause."
    assert (await publish(contest, round=2)).repeated and (await contest.summary())["champion"]
    assert "finished, so no round is held" in await refusal(publish(contest))


@on_virtual_time
async def test_a_listing_that_a_publication_overtakes_names_no_held_round(cluster):
    contest, summaries = await before_the_show(cluster), DirectorClient.tournaments
    await until_held(contest, ready=True)
    await publish(contest)
    await until_held(contest, ready=True)

    async def overtaken(director, request):
        response = await summaries(director, request)
        await publish(contest)
        return response

    with patch.object(DirectorClient, "tournaments", overtaken):
        [summary] = (await cluster.call("ListTournaments", ListTournamentsRequest(), "")).summaries_json
    assert "held" not in json.loads(summary)


@on_virtual_time
async def test_a_side_event_is_seeded_by_what_is_published_and_cancelling_publishes(cluster):
    contest = await before_the_show(cluster)
    await until_held(contest, ready=False)

    async def seeding(id):
        event = ScriptedContest(cluster, id)
        await event.create([{"format": "knockout"}], {"from": "cup"}, start="manual")
        return [each.bot for each in (await event.log("frozen"))[0].bots]

    before = await seeding("first")
    await until_held(contest, ready=True)
    await contest.steer("disqualify", subject=before[0])
    assert await seeding("second") == before
    await contest.steer("cancel")
    assert before[0] not in await seeding("third")
    listed = await cluster.call("ListMatches", ListMatchesRequest(**CUP), "")
    assert set(HELD_MATCHES) <= {json.loads(each)["id"] for each in listed.matches_json}


@on_virtual_time
async def test_a_hello_that_names_a_held_match_gets_its_result_only_if_that_bot_played_it(cluster):
    stages = [{"format": "knockout", "matches": 1, "hold": True}]
    settings = {"game": "tally", "table": 2, "entrants": BOTS[:2], "stages": stages}
    bots = [await cluster.connect(name) for name in BOTS[:2]]
    await cluster.call("CreateTournament", CreateTournamentRequest(settings_json=json.dumps(settings), **CUP))
    id = (await play_out(*bots))["id"]

    async def is_told(name):
        bot = await cluster.connect(name, node=1, match_ids=[id])
        with suppress(TimeoutError):
            return (await bot.expect("finish")).match_id == id
        return False

    assert (await is_told("anne"), await is_told("cleo")) == (True, False)
    await cluster.call("PublishRound", PublishRoundRequest(**CUP))
    assert await is_told("cleo")


async def test_only_a_client_with_the_organisers_token_reads_a_held_round(location):
    async with serving(location) as harness:
        client, stages = harness.client, [{"format": "knockout", "matches": 1, "hold": True}]
        id = await client.create_tournament(DUEL | {"bots": await harness.bots(2), "stages": stages})

        async def is_ready():
            return (held := (await client.tournament(id)).held) and held.ready

        await eventually(is_ready)
        [match] = await client.matches()
        assert (await client.wait_for_match(match.id)).status == "finished"
        with Spectator(str(harness.address), harness.node.token) as site, client.blocking.public() as public:
            for reader in map(Threaded, (site, public)):
                assert (await reader.matches(), (await reader.tournament(id)).played) == ([], 0)
                with pytest.raises(NotFound):
                    await reader.record(match.id)
            assert not (await client.publish_round(id)).repeated
            assert await Threaded(site).matches() == [match]
            assert (await Threaded(site).tournament(id)).champion
