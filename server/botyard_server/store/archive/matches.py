"""Archived matches. A segment has small blocks of listings, and then small blocks of records."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from botyard import Match
from botyard.match.documents import from_json, to_json
from botyard.tournament.planned_match import tournament_of
from botyard.v1.archive_pb2 import Block, MatchPlace
from botyard.v1.stored_pb2 import Listing
from botyard_server.store.archive.segments import Extent, NewSegment, Segments
from botyard_server.store.damage import decoding
from botyard_server.store.files import keys
from botyard_server.store.names import DIRECTOR, places_table
from botyard_server.store.port import Store

KIND = "matches"
# One record is read by unpacking its whole block, and a larger block compresses better.
BLOCK_RECORDS, BLOCK_BYTES = 32, 2**19
# A page of one bot's matches needs a few listings from all over a segment.
BLOCK_LISTINGS = 16
# Most of a record is the same few words around each move's time, and times compress better by themselves.
# JSON has no control characters, so two of those can stand for the words.
_BEFORE_TIME, _AFTER_TIME, _BEFORE_ACTION = b'","elapsed_ms":', b',"stand_in":false},{"seat":', b',"action":"'
_TIME = re.compile(re.escape(_BEFORE_TIME) + rb"(\d+)" + re.escape(_AFTER_TIME))
_TIME_MARK, _ACTION_MARK = b"\0", b"\1"


@dataclass(frozen=True, slots=True)
class MatchContents:
    """All that is kept of a match but its listing. The last two are empty where it has none."""

    record: bytes
    notes: bytes = b""
    challenge: bytes = b""


def can_pack(record: bytes) -> bool:
    return _TIME_MARK not in record and _ACTION_MARK not in record


def pack_matches(
    tournament: str, name: bytes, listings: Sequence[bytes], contents: Sequence[MatchContents]
) -> tuple[NewSegment, list[MatchPlace]]:
    segment, places = NewSegment(keys.segment(tournament, KIND, name)), list[MatchPlace]()
    for first in range(0, len(listings), BLOCK_LISTINGS):
        _, start, size = segment.add(block := Block(items=listings[first : first + BLOCK_LISTINGS]))
        places += [
            MatchPlace(segment=name, listings_start=start, listings_size=size, listing=index)
            for index in range(len(block.items))
        ]
    without_record = iter(places)
    for block in _blocks(contents):
        _, start, size = segment.add(block)
        for index in range(len(block.items)):
            next(without_record).MergeFrom(MatchPlace(records_start=start, records_size=size, record=index))
    return segment, places


def _blocks(contents: Sequence[MatchContents]) -> Iterator[Block]:
    block, size = Block(), 0
    for number, each in enumerate(contents, 1):
        pieces = _TIME.split(each.record)
        block.items.append(_TIME_MARK.join(pieces[::2]).replace(_BEFORE_ACTION, _ACTION_MARK))
        block.move_times.append(b" ".join(pieces[1::2]))
        block.notes.append(each.notes)
        block.challenges.append(each.challenge)
        size += len(each.record) + len(each.notes)
        if len(block.items) == BLOCK_RECORDS or size >= BLOCK_BYTES or number == len(contents):
            yield block
            block, size = Block(), 0


def _contents(block: Block, index: int) -> MatchContents:
    first, *rest = block.items[index].replace(_ACTION_MARK, _BEFORE_ACTION).split(_TIME_MARK)
    moves = zip(block.move_times[index].split(), rest, strict=True)
    record = first + b"".join([_BEFORE_TIME + time + _AFTER_TIME + text for time, text in moves])
    return MatchContents(record, block.notes[index], block.challenges[index])


def started_at(listing: Listing) -> float:
    """In seconds since 1970, or 0 for a match that has not started."""
    text = json.loads(listing.match_json)["started_at"]
    return datetime.fromisoformat(text).timestamp() if text else 0.0


def voided(listing: Listing) -> Listing:
    match = replace(from_json(Match, listing.match_json), status="void")
    return Listing(lane=listing.lane, match_json=to_json(match))


class ArchivedMatches:
    def __init__(self, store: Store, segments: Segments) -> None:
        self._store = store
        self._segments = segments

    async def places(self, match_ids: Sequence[str]) -> dict[str, MatchPlace]:
        """Of those that are archived. It does not need the file store."""
        by_tournament, places = defaultdict(list), dict[str, MatchPlace]()
        for id in match_ids:
            by_tournament[tournament_of(id)].append(id)
        for tournament, ids in by_tournament.items():
            found = await self._store.get(DIRECTOR, places_table(tournament), ids)
            with decoding("the place of an archived match"):
                places |= {
                    id: MatchPlace.FromString(data) for id, data in zip(ids, found, strict=True) if data
                }
        return places

    async def listings(self, places: dict[str, MatchPlace]) -> dict[str, Listing]:
        """The matches must all be in one segment."""
        key, found = _key(*next(iter(places.items()))), dict[str, Listing]()
        spans = {place.listings_start: place.listings_size for place in places.values()}
        blocks = await self._segments.blocks([Extent(key, start, size) for start, size in spans.items()])
        items = {start: block.items for start, block in zip(spans, blocks, strict=True)}
        with decoding("the listing of an archived match"):
            for id, place in places.items():
                listing = Listing.FromString(items[place.listings_start][place.listing])
                found[id] = voided(listing) if place.void else listing
        return found

    async def contents(self, match_id: str) -> MatchContents | None:
        if (place := (await self.places([match_id])).get(match_id)) is None:
            return None
        block = await self._segments.block(
            Extent(_key(match_id, place), place.records_start, place.records_size)
        )
        with decoding(f"the record of the match {match_id}"):
            return _contents(block, place.record)


def _key(match_id: str, place: MatchPlace) -> str:
    return keys.segment(tournament_of(match_id), KIND, place.segment)
