"""Archives ended matches in the order in which they ended, a batch at a time."""

import asyncio
import json
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import structlog
from google.protobuf.message import DecodeError

from botyard.tournament.planned_match import tournament_of
from botyard.v1.archive_pb2 import MatchPlace
from botyard.v1.stored_pb2 import Listing
from botyard_server.cluster.transaction import Writer
from botyard_server.director.archiving.log_archiver import SEGMENT_ENTRIES, LogArchiver, Oldest
from botyard_server.director.archiving.new_segments import NewSegments
from botyard_server.director.archiving.policy import ArchivePolicy
from botyard_server.runtime.clock import NodeClock
from botyard_server.runtime.tasks import in_slices
from botyard_server.store import names
from botyard_server.store.archive.matches import KIND, MatchContents, can_pack, pack_matches, started_at
from botyard_server.store.archive.segments import NewSegment
from botyard_server.store.damage import DamagedItem, decoding
from botyard_server.store.files import keys
from botyard_server.store.names import DIRECTOR, LISTINGS, SERVER, matches_log
from botyard_server.store.port import Store

log = structlog.get_logger()
INDEXES = "indexes"
# Reading or writing more at a time would hold up play.
MATCHES_PER_READ, MATCHES_PER_WRITE = 32, 64
# Of records as the store has them, compressed. It ends a batch of very long matches early.
BATCH_BYTES = 4 * 2**20


@dataclass(slots=True)
class _Ended:
    """A match as the store has it."""

    number: int
    id: str
    listing: bytes
    challenge: bytes
    lane: str = ""
    record: bytes = b""
    notes: bytes = b""
    # These are set as it is packed. One that cannot be read gets no place, and stays in the store.
    tournament: str = ""
    bots: list[str] = field(default_factory=list)
    place: MatchPlace | None = None


class MatchArchiver:
    def __init__(
        self,
        writer: Writer,
        store: Store,
        segments: NewSegments,
        logs: LogArchiver,
        policy: ArchivePolicy,
        clock: NodeClock,
    ) -> None:
        # How many ended matches were in the store at the last look.
        self.waiting = 0
        self._writer = writer
        self._store = store
        self._segments = segments
        self._logs = logs
        self._policy = policy
        self._clock = clock
        self._done = self._ended = 0
        self._ended_at = clock.now()

    async def is_due(self) -> bool:
        store, policy = self._store, self._policy
        self._done = await self._read_done()
        for number, _ in await store.read_back(DIRECTOR, matches_log(), None, 1):
            if number != self._ended:
                self._ended, self._ended_at = number, self._clock.now()
        self.waiting = self._ended - self._done
        is_quiet = self._clock.now() - self._ended_at >= policy.quiet_s
        if self.waiting >= (policy.small_batch if is_quiet else policy.full_batch):
            return True
        for _, id in await store.read(DIRECTOR, matches_log(), self._done, 1) if self.waiting else ():
            listing = await store.get_one(DIRECTOR, LISTINGS, id.decode(errors="replace"))
            return self._clock.wall() - _started_at(listing or b"") >= policy.old_s
        return False

    async def archive_batch(self) -> None:
        """After `is_due`. The indexes go first, since only this batch says whose have grown."""
        batch = await self._read_batch()
        if await self._read_done() != self._done:
            return  # A newer director has archived them meanwhile, so a missing record is no damage.
        by_tournament = defaultdict(list)
        for match in batch:
            match.tournament = tournament_of(match.id)
            by_tournament[match.tournament].append(match)
        new_names = {id: self._segments.new_name() for id in by_tournament}
        segments = await asyncio.to_thread(
            lambda: [_pack(id, new_names[id], matches) for id, matches in by_tournament.items()]
        )
        await self._archive_indexes(batch)
        for segment in filter(None, segments):
            await self._segments.put(segment)
        for start in range(0, len(batch), MATCHES_PER_WRITE):
            await self._point_to(batch[start : start + MATCHES_PER_WRITE])

    async def _read_done(self) -> int:
        with decoding("the archive's place among the matches"):
            return int(await self._store.get_one(DIRECTOR, SERVER, names.ARCHIVED_MATCHES) or 0)

    async def _read_batch(self) -> list[_Ended]:
        batch, size, full = list[_Ended](), 0, self._policy.full_batch
        while len(batch) < full and size < BATCH_BYTES:
            after, limit = batch[-1].number if batch else self._done, min(MATCHES_PER_READ, full - len(batch))
            if not (entries := await self._store.read(DIRECTOR, matches_log(), after, limit)):
                break
            batch += (matches := await self._read(entries))
            size += sum(len(match.record) + len(match.notes) for match in matches)
        return batch

    async def _read(self, entries: list[tuple[int, bytes]]) -> list[_Ended]:
        ids = [id.decode(errors="replace") for _, id in entries]
        listings = await self._store.get(DIRECTOR, LISTINGS, ids)
        challenges = await self._store.get(DIRECTOR, names.CHALLENGES, ids)
        matches, by_lane = [], defaultdict(list)
        for (number, _), id, listing, challenge in zip(entries, ids, listings, challenges, strict=True):
            matches.append(match := _Ended(number, id, listing or b"", challenge or b""))
            with suppress(DecodeError):
                match.lane = Listing.FromString(match.listing).lane
            if match.lane:
                by_lane[match.lane].append(match)
        for lane, hosted in by_lane.items():
            ids = [match.id for match in hosted]
            records = await self._store.get(lane, names.RECORDS, ids)
            notes = await self._store.get(lane, names.NOTES, ids)
            for match, record, note in zip(hosted, records, notes, strict=True):
                match.record, match.notes = record or b"", note or b""
        return matches

    async def _archive_indexes(self, batch: list[_Ended]) -> None:
        logs, least = self._logs, self._policy.index_entries

        def worth_it(*parts: Oldest) -> list[Oldest]:
            return [part for part in parts if len(part.entries) >= least]

        for id in dict.fromkeys(match.tournament for match in batch if match.tournament):
            await logs.archive(id, INDEXES, worth_it(await logs.oldest(matches_log(id))))
        parts = worth_it(await logs.oldest(matches_log(), up_to=self._done, spans_tournaments=True))
        bots = dict.fromkeys(bot for match in batch for bot in match.bots)
        for index in dict.fromkeys([matches_log(bot=bot) async for bot in in_slices(bots, 20) if bot]):
            parts += worth_it(await logs.oldest(index, spans_tournaments=True))
            if sum(len(part.entries) for part in parts) >= SEGMENT_ENTRIES:
                await logs.archive("", INDEXES, parts)
                parts = []
        await logs.archive("", INDEXES, parts)

    async def _point_to(self, matches: list[_Ended]) -> None:
        put, originals = self._writer.put, defaultdict(list)
        async with self._writer.transaction():
            listings = await self._store.get(DIRECTOR, LISTINGS, [match.id for match in matches])
            for match, listing in zip(matches, listings, strict=True):
                if match.place is None or listing is None:  # Its tournament may have been deleted meanwhile.
                    continue
                match.place.void = listing != match.listing  # Nothing else changes once it has ended.
                put(names.places_table(match.tournament), match.id, match.place.SerializeToString())
                put(LISTINGS, match.id, None)
                if match.challenge:
                    put(names.CHALLENGES, match.id, None)
                if match.tournament:
                    put(names.UNARCHIVED, match.tournament, b"")
                self._segments.finish(keys.segment(match.tournament, KIND, match.place.segment))
                originals[match.lane].append(match.id)
            for lane, ids in originals.items():
                put(names.originals_table(lane), str(matches[-1].number), " ".join(ids).encode())
            put(SERVER, names.ARCHIVED_MATCHES, b"%d" % matches[-1].number)


def _pack(tournament: str, name: bytes, matches: list[_Ended]) -> NewSegment | None:
    readable = [(match, contents) for match in matches if match.listing and (contents := _unpacked(match))]
    if not readable:
        return None
    segment, places = pack_matches(
        tournament, name, [match.listing for match, _ in readable], [contents for _, contents in readable]
    )
    for (match, _), place in zip(readable, places, strict=True):
        match.place = place
    return segment


def _unpacked(match: _Ended) -> MatchContents | None:
    try:
        with decoding(f"the match {match.id}"):
            match.bots = [
                str(bot) for bot in json.loads(Listing.FromString(match.listing).match_json)["bots"]
            ]
            if not can_pack(record := zlib.decompress(match.record)):
                raise ValueError("It is not JSON.")
    except DamagedItem as error:
        log.error("store damaged", cause=str(error))
        return None
    return MatchContents(record, match.notes, match.challenge)


def _started_at(listing: bytes) -> float:
    """One that does not say counts as old."""
    with suppress(DamagedItem), decoding("a listing"):
        return started_at(Listing.FromString(listing))
    return 0.0
