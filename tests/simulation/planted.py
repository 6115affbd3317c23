"""Real bugs to plant, each with the words of the check that should find it."""

import asyncio

from botyard.tournament.contest.contest import Contest
from botyard_server.cluster.outages import Outages
from botyard_server.cluster.transaction import OwnedLane
from botyard_server.director.catalog import Catalog
from botyard_server.director.contests.losses import MOVED_FORFEIT, Losses
from botyard_server.director.replies import RecentReplies
from botyard_server.hosting import lane
from botyard_server.runtime.clock import NodeClock
from botyard_server.store.names import CURSORS, DIRECTOR, RECORDS
from botyard_server.store.port import Fenced, Write
from tests.simulation.memory_store import MemoryStore


def no_fencing_check(patch):
    async def write(store, lane, owner, position, write):
        if not any(write is done for _, _, done in store.history):  # It still knows a repeat.
            store.apply(lane, write)

    patch(MemoryStore, "write", write)


def a_repeated_write_is_doubled(patch):
    fenced = MemoryStore.write

    async def write(store, lane, owner, position, write):
        before = len(store.history)
        await fenced(store, lane, owner, position, write)
        if len(store.history) == before:
            store.apply(lane, write)

    patch(MemoryStore, "write", write)


def telling_before_storing(patch):
    real, latest = OwnedLane.write, {}

    async def write(lane, write):
        if lane.name == DIRECTOR:
            return await real(lane, write)
        if lane in latest and (fenced := await latest[lane]):
            raise fenced
        latest[lane] = asyncio.create_task(write_soon(lane, write))
        return None

    async def write_soon(lane, write):
        try:
            await asyncio.sleep(0.001)
            await real(lane, write)
        except Fenced as fenced:
            return fenced

    patch(OwnedLane, "write", write)


def the_cursor_is_saved_early(patch):
    real = OwnedLane.write

    async def write(lane, write):
        if cursors := {key: value for key, value in write.puts.items() if key[0] == CURSORS}:
            await real(lane, Write(puts=cursors))
        await real(lane, write)

    patch(OwnedLane, "write", write)


def a_repeated_order_is_played_again(patch):
    patch(lane, "ended_among", lambda store, name, ids: asyncio.sleep(0, set()))


def a_repeated_order_is_known_by_its_record_alone(patch):
    async def ended_among(store, name, ids):
        return {id for id, record in zip(ids, await store.get(name, RECORDS, ids), strict=True) if record}

    patch(lane, "ended_among", ended_among)


def a_repeated_call_is_served_again(patch):
    patch(RecentReplies, "_get", lambda replies, call_id: None)


def the_clock_runs_during_a_freeze(patch):
    patch(NodeClock, "now", lambda clock: clock.monotonic())


def an_outage_excuses_nobody(patch):
    patch(Outages, "recovering", False)


def a_held_match_is_not_marked(patch):
    patch(Catalog, "held_among", lambda catalog, ids: asyncio.sleep(0, set()))


def a_moved_bot_keeps_its_forfeit(patch):
    def void(losses, job, reason, most_replays=None):
        if reason != MOVED_FORFEIT:
            real(losses, job, reason, most_replays)

    real = Losses._void
    patch(Losses, "_void", void)


def a_retried_upload_counts_again(patch):
    patch(Contest, "earlier_upload", lambda contest, bot, key: None)


CONTEST_BUGS = {
    a_moved_bot_keeps_its_forfeit: "paid for a worker",
    a_retried_upload_counts_again: "lost or doubled",
}
BUGS = {
    no_fencing_check: "was lost|not played once|damaged",
    a_repeated_write_is_doubled: "not played once|damaged",
    telling_before_storing: "was lost",
    the_cursor_is_saved_early: "did not end|not told of the end",
    a_repeated_order_is_played_again: "not played once|was lost",
    a_repeated_order_is_known_by_its_record_alone: "not played once|was lost",
    a_repeated_call_is_served_again: "is in the log",
    the_clock_runs_during_a_freeze: "charged for an outage",
    an_outage_excuses_nobody: "charged for an outage",
    a_held_match_is_not_marked: "held round was shown",
}
# These take many seeds to find, so they are left to `make test-long`.
RARE_BUGS = {
    a_repeated_write_is_doubled,
    a_repeated_order_is_played_again,
    a_repeated_order_is_known_by_its_record_alone,
    a_moved_bot_keeps_its_forfeit,
}
