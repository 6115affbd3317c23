"""The archive's faults, one at a time and on virtual time. The simulation mixes them."""

import asyncio
from dataclasses import replace

import pytest

from botyard.v1.play_pb2 import PlayRequest
from botyard.v1.watch_pb2 import GetRecordRequest
from botyard_server.store import names
from botyard_server.store.names import DIRECTOR
from tests.archiving.support import duels, leftovers, listed, metric, until_archived, while_archiving
from tests.simulation.archive import DELETING_A_SPARE, EAGER, STEPS
from tests.simulation.contest.scripted import refusal
from tests.simulation.files_link import is_segment
from tests.simulation.network import Call
from tests.simulation.scripted import ScriptedBot


async def two_bots(cluster, node=1):
    return [await cluster.connect(name, node) for name in ("anne", "bart")]


def segments(world):
    return sorted(filter(is_segment, world.files.files))


@pytest.mark.parametrize("fault", ["down", "is_full"])
def test_while_the_file_store_is_unreachable_or_full_play_goes_on_and_a_metric_says_so(fault):
    @while_archiving()
    async def test(cluster):
        world, director, bots = cluster.world, cluster.nodes[0], await two_bots(cluster)
        ids = await duels(cluster, bots, 3)
        await until_archived(world.store)
        setattr(owner := world.files if fault == "down" else world.archive, fault, True)
        ids += await duels(cluster, bots, 4)
        await asyncio.sleep(60)
        assert (metric(director, "archive_blocked"), metric(director, "unarchived_matches")) == (1, 4)
        assert (await cluster.record(ids[-1])).status == "finished"
        assert len(await world.store.table(DIRECTOR, names.UNFINISHED_SEGMENTS)) < 5
        if fault == "down":
            asked = world.call("GetRecord", GetRecordRequest(match_id=ids[0]))
            assert "UNAVAILABLE: The server cannot store or read files" in await refusal(asked)
            await cluster.connect("anne", match_ids=ids[:1])  # It asks after a match that is out of reach.
        setattr(owner, fault, False)
        await until_archived(world.store)
        assert (metric(director, "archive_blocked"), metric(director, "unarchived_matches")) == (0, 0)
        assert (await listed(cluster))[0] == ids and segments(world) == sorted(world.archive.pointed_to())

    test()


@pytest.mark.parametrize("harm", ["missing", "empty", "cut short", "altered", "swapped"])
def test_a_damaged_segment_is_named_and_costs_only_what_is_in_it(harm):
    @while_archiving(replace(EAGER, index_entries=100))
    async def test(cluster):
        world, files, bots, batches = cluster.world, cluster.world.files.files, await two_bots(cluster), []
        for _ in range(3):
            batches.append(await duels(cluster, bots, 1))
            await until_archived(world.store)
        [first], [lost], [last] = batches
        other, key, _ = world.archive.pointed_to()
        world.archive.harmed.append(key)
        backup = files.pop(key)
        if harm != "missing":
            altered = bytes(byte ^ (at % 50 == 20) for at, byte in enumerate(backup))
            files[key] = {
                "empty": b"",
                "cut short": backup[:40],
                "altered": altered,
                "swapped": files[other],
            }[harm]
        named = f"The file {key} of the file store is {'missing' if harm == 'missing' else 'damaged'}."
        for asked in (cluster.record(lost), cluster.status(lost)):
            assert f"DATA_LOSS: {named}" in await refusal(asked)
        later = await duels(cluster, bots, 1)
        await until_archived(world.store)
        ids, page = await listed(cluster, bot="anne")
        assert ids == [first, last, *later] and [loss[: len(named)] for loss in page.losses] == [named]
        assert [(await cluster.record(id)).id for id in ids] == ids
        assert sum(metric(node, "damaged_segments_total") for node in cluster.nodes) == 3
        files[key] = backup
        assert (await listed(cluster))[0] == [first, lost, last, *later]

    test()


@while_archiving()
async def test_a_former_director_that_wakes_within_a_batch_reports_no_damage(cluster):
    world, director, get = cluster.world, cluster.nodes[0], cluster.nodes[0].link.get
    world.files.down = True
    ids = await duels(cluster, await two_bots(cluster), 2)

    async def freeze_before_the_records(lane, table, keys):
        if table == names.RECORDS and len(keys) == len(ids):
            director.link.get = get
            director.freeze()
            await asyncio.sleep(0.001)
        return await get(lane, table, keys)

    director.link.get, world.files.down = freeze_before_the_records, False
    await until_archived(world.store)
    assert not director.is_running
    director.thaw()
    await asyncio.sleep(10)  # Any error that a node logs fails the test.
    assert (await listed(cluster))[0] == ids


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("after_s", [0, 0.06])
def test_a_crash_at_any_step_leaves_no_gap_and_in_the_end_nothing_spare(step, after_s):
    @while_archiving()
    async def test(cluster):
        world = cluster.world
        world.files.down = True
        ids = await duels(cluster, await two_bots(cluster), 4)
        records = [await cluster.record(id) for id in ids]
        world.files.down, world.archive.is_full = False, step == DELETING_A_SPARE
        node = await world.node_at(step, seconds=60)
        await asyncio.sleep(after_s)
        node.crash()
        world.archive.is_full = False
        world.start_node(replacing=node)
        while await leftovers(world.store):
            assert [await cluster.record(id) for id in ids] == records
            await asyncio.sleep(1)
        assert [await cluster.record(id) for id in (await listed(cluster, bot="bart"))[0]] == records
        assert segments(world) == sorted(world.archive.pointed_to())

    test()


@while_archiving()
async def test_an_order_that_comes_again_after_its_record_has_gone_is_not_played(cluster):
    world, bots, link, parcels = cluster.world, await two_bots(cluster), cluster.nodes[0].link, []
    link.send = lambda *parcel: parcels.append(parcel) or world.store.send(*parcel)
    ids = await duels(cluster, bots, 3)
    await until_archived(world.store)
    assert any(ids[0].encode() in parcel for _, parcel in parcels)
    await cluster.deliver(list(parcels))
    await asyncio.sleep(5)
    assert not await leftovers(world.store) and metric(cluster.nodes[1], "live_matches") == 0
    assert [number for number, _ in await world.store.read("lane-2", names.RESULTS, 0, 10)] == [3]


@while_archiving()
async def test_the_records_of_a_lane_that_has_lost_its_node_are_deleted_too(cluster):
    world = cluster.world
    world.files.down = True
    await duels(cluster, await two_bots(cluster), 2)
    cluster.nodes[1].crash()
    await asyncio.sleep(20)
    assert (await world.store.owners())["lane-2"] == "" and await world.store.table("lane-2", names.RECORDS)
    world.files.down = False
    await until_archived(world.store)


@while_archiving()
async def test_a_record_that_cannot_be_read_stays_and_holds_back_no_other(cluster):
    world = cluster.world
    world.files.down, world.expected_errors = True, ("store damaged",)
    first, damaged, last = await duels(cluster, await two_bots(cluster), 3)
    world.store._tables["lane-2", names.RECORDS][damaged] = b"?"
    world.files.down = False
    await asyncio.sleep(20)
    assert await world.store.table("lane-2", names.RECORDS) == {damaged: b"?"}
    assert (await listed(cluster))[0] == [first, damaged, last]
    assert f"the record of the match {damaged} cannot be read" in await refusal(cluster.record(damaged))


@while_archiving()
async def test_a_guest_s_match_is_archived_and_its_key_does_not_start_another(cluster):
    world, token = cluster.world, cluster.nodes[0].parts.token

    async def signed_in(**hello):
        bot = ScriptedBot(Call(world, cluster.nodes[0], "Play"))
        bot.call.send(PlayRequest(messages=[{"hello": {"protocol_version": 1, **hello}}]))
        await bot.expect("welcome")
        await asyncio.sleep(0.1)
        return bot

    house = await signed_in(token=token, launched={"name": "random"})
    practice = {"key": "k" * 32, "game": "tally", "players": 2, "clock": "60"}
    guest = await signed_in(practice=practice)
    match, _ = await asyncio.gather(guest.play_out(), house.play_out())
    await asyncio.sleep(1)
    await until_archived(world.store)
    again = await signed_in(practice=practice)
    assert await again.play_out() == match and not await leftovers(world.store)
