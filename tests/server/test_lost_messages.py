"""Single messages and store calls that go astray at the worst moment."""

import asyncio
import json

import pytest

from botyard import Unavailable
from botyard.tournament.settings import RULES_VERSION
from botyard.v1.contest_pb2 import GetSubmissionRequest, UseSubmissionRequest
from botyard.v1.organise_pb2 import CreateTournamentRequest, StartMatchRequest
from botyard.v1.watch_pb2 import ListMatchesRequest
from tests.simulation.contest.scripted import ScriptedContest, refusal
from tests.simulation.network import Failed
from tests.simulation.scripted import on_virtual_time, play_out


@on_virtual_time
async def test_a_new_stream_gets_start_though_the_decision_that_had_it_was_lost(cluster):
    anne, bart = await cluster.connect("anne"), await cluster.connect("bart")
    await cluster.start_match("anne", "bart")
    anne.answer(await anne.expect("decision"))
    bart.answer(await bart.expect("decision"))
    anne.answer(await anne.expect("decision"))
    bart.answer(await bart.expect("decision"))
    await anne.expect("decision")
    bart.answer(await bart.expect("decision"))

    # Her answer reaches the host only after it has asked her next stream, in vain.
    anne = await cluster.connect("anne", node=1)
    third = await anne.expect("decision")
    with cluster.holding_messages_from(1) as held:
        anne.answer(third)
        await asyncio.sleep(0.1)
    with cluster.holding_messages_from(0):
        anne = await cluster.connect("anne", node=1)
    await cluster.deliver(held)

    fourth = await anne.expect("decision")
    assert (fourth.number, fourth.HasField("start"), fourth.first_move) == (4, True, 0)
    anne.answer(fourth)
    assert (await play_out(anne, bart))["forfeits"] == [None, None]


@on_virtual_time
async def test_a_bot_that_a_failed_store_call_turns_away_does_not_pay_for_that(cluster):
    anne, _ = await cluster.connect("anne"), await cluster.connect("bart")
    await cluster.start_match("anne", "bart")
    first = await anne.expect("decision")
    anne.call.close()

    async def fail_once(*_):
        del link.open_session
        raise Unavailable("The store is away.")

    link = cluster.nodes[0].link
    link.open_session = fail_once
    assert (await (await cluster.dial("anne")).expect("goodbye")).reconnect
    await asyncio.sleep(2)
    anne = await cluster.connect("anne")
    assert (await anne.expect("decision")).time_left_ms == first.time_left_ms


@on_virtual_time
async def test_a_call_that_was_refused_does_nothing_when_it_comes_again(cluster):
    await cluster.connect("anne")
    request = StartMatchRequest(game="tally", bots=["anne", "bart"])
    with cluster.holding_messages_from(1) as held:
        call = asyncio.create_task(cluster.world.call("StartMatch", request, cluster.nodes[1]))
        await asyncio.sleep(0.1)
    await cluster.deliver(held)
    with pytest.raises(Failed, match="no bot called 'bart'"):
        await call
    await cluster.connect("bart")
    await cluster.deliver(held)
    await asyncio.sleep(2)
    assert not (await cluster.call("ListMatches", ListMatchesRequest(running=True))).matches_json


@on_virtual_time
async def test_a_lost_finish_reaches_a_bot_that_moved_after_its_last_decision(cluster):
    anne, bart = await cluster.connect("anne"), await cluster.connect("bart")
    id = await cluster.start_match("anne", "bart")
    for _ in range(3):
        anne.answer(await anne.expect("decision"))
        bart.answer(await bart.expect("decision"))
    anne.answer(await anne.expect("decision"))
    last = await bart.expect("decision")
    anne = await cluster.connect("anne", node=1, match_ids=[id])
    with cluster.holding_messages_from(0):
        bart.answer(last)
        await bart.expect("finish")
    assert (await anne.expect("finish")).match_id == id
    with pytest.raises(TimeoutError):
        await anne.expect("finish")


@on_virtual_time
async def test_a_lost_finish_reaches_a_bot_that_came_back_to_a_node_with_an_old_decision(cluster):
    anne, bart = await cluster.connect("anne", node=1), await cluster.connect("bart")
    id = await cluster.start_match("anne", "bart")
    await anne.expect("decision")
    with cluster.holding_messages_from(0) as first_decision:
        await cluster.connect("anne", node=1)
    anne = await cluster.connect("anne")
    for _ in range(3):
        anne.answer(await anne.expect("decision"))
        bart.answer(await bart.expect("decision"))
    anne.answer(await anne.expect("decision"))
    last = await bart.expect("decision")
    await cluster.deliver(first_decision)
    await asyncio.sleep(0.1)
    anne = await cluster.connect("anne", node=1, match_ids=[id])
    with cluster.holding_messages_from(0):
        bart.answer(last)
        await bart.expect("finish")
    assert (await anne.expect("finish")).match_id == id


@on_virtual_time
async def test_a_failed_wait_for_messages_is_an_outage_that_ends_though_none_ever_comes(cluster):
    cluster.nodes[0].stop()
    parts = cluster.nodes[1].parts
    await asyncio.sleep(1)
    store, receive, failures = parts.cluster.store, parts.cluster.store.receive, [Unavailable()]

    async def fail_once(node):
        if failures:
            raise failures.pop()
        return await receive(node)

    store.receive = fail_once
    await cluster.world.store.send(parts.cluster.node, b"")
    await asyncio.sleep(30)
    assert not failures and not parts.cluster.outages.recovering


@on_virtual_time
async def test_a_match_that_is_started_just_after_a_restart_waits_for_its_bots_to_come_back(cluster):
    await cluster.token("anne"), await cluster.token("bart")
    for node in cluster.nodes:
        node.stop()
    await asyncio.sleep(2)
    cluster.world.start_node(cluster.nodes[0])
    await asyncio.sleep(0.5)
    await cluster.call("StartMatch", StartMatchRequest(game="tally", bots=["anne", "bart"], grace_s=0))
    await asyncio.sleep(5)
    bots = await cluster.connect("anne"), await cluster.connect("bart")
    await bots[0].expect("decision")


@on_virtual_time
async def test_a_director_that_was_replaced_while_cut_off_does_not_answer_from_its_memory(cluster):
    (former, other), world = cluster.nodes, cluster.world
    contest = await ScriptedContest(cluster).create()
    first = GetSubmissionRequest(number=await contest.upload("anne"))
    token = await cluster.token("anne")
    await world.call("GetSubmission", first, former, token)  # Now it knows her token without the store.
    former.link.is_cut = True
    await asyncio.sleep(3)
    request = GetSubmissionRequest(number=await contest.upload("anne"))

    with pytest.raises(Failed, match="UNAVAILABLE"):
        await world.call("GetSubmission", request, former, token)
    former.link.is_cut = False
    answers = [await world.call("GetSubmission", request, node, token) for node in (former, other)]
    assert answers[0] == answers[1]


@on_virtual_time
async def test_a_node_that_starts_just_after_an_outage_gives_bots_time_to_come_back(cluster):
    survivor, lost = cluster.nodes
    await cluster.connect("anne", node=1), await cluster.connect("bart", node=1)
    lost.crash(silently=True)
    await asyncio.sleep(5)
    assert not survivor.parts.cluster.sessions.by_player  # So the store holds no trace of the loss.

    outages = cluster.world.start_node(lost).parts.cluster.outages
    await asyncio.sleep(1)
    assert outages.recovering
    await asyncio.sleep(20)
    later = cluster.world.start_node()
    await asyncio.sleep(1)
    assert not any(node.parts.cluster.outages.recovering for node in (survivor, cluster.nodes[1], later))


def test_a_bot_that_another_node_turned_away_is_waited_for():
    @on_virtual_time
    async def test(cluster):
        await cluster.connect("anne")
        await cluster.token("bart")
        await asyncio.sleep(60)  # Any outage of the start is over.
        cluster.nodes[1].parts.cluster.outages.note()
        await asyncio.sleep(1)
        request = StartMatchRequest(game="tally", bots=["anne", "bart"], clock="600", grace_s=0)
        match_id = (await cluster.call("StartMatch", request)).match_id
        await asyncio.sleep(5)
        assert await cluster.status(match_id) == "waiting"
        await asyncio.sleep(30)
        assert await cluster.status(match_id) == "running"

    test()


async def two_submissions(cluster):
    """A contest, and a call that goes back to the first of them without naming the contest."""
    contest = await ScriptedContest(cluster).create()
    await contest.worker()
    await contest.enter("anne", "anne")
    token, request = await cluster.token("anne"), UseSubmissionRequest(number=1)
    return contest, lambda: cluster.world.call("UseSubmission", request, cluster.nodes[1], token)


@on_virtual_time
async def test_a_call_that_took_effect_is_not_refused_when_its_first_checks_no_longer_pass(cluster):
    contest, use_first = await two_submissions(cluster)
    other = CreateTournamentRequest(
        settings_json=json.dumps(contest.settings), tournament_id="other", rules_version=RULES_VERSION
    )
    with cluster.holding_messages_from(0):
        call = asyncio.create_task(use_first())
        await contest.until("use")
        await cluster.world.call("CreateTournament", other, cluster.nodes[0])
    await call
    assert "Say which contest" in await refusal(use_first())


@on_virtual_time
async def test_a_call_that_its_first_checks_refused_does_nothing_when_it_comes_again(cluster):
    contest, use_first = await two_submissions(cluster)
    other = await ScriptedContest(cluster, "other").create()
    with cluster.holding_messages_from(1) as held:
        call = asyncio.create_task(use_first())
        await asyncio.sleep(0.1)
    await cluster.deliver(held)
    assert "Say which contest" in await refusal(call)
    await other.steer("cancel")
    await asyncio.sleep(2)
    await cluster.deliver(held)
    await asyncio.sleep(2)
    assert not await contest.log("use")
