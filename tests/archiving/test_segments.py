"""The format of segments, and reading logs of which any part may be archived."""

import asyncio
from random import Random
from unittest.mock import AsyncMock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botyard.v1.stored_pb2 import Listing
from botyard_server.cluster.outages import Outages
from botyard_server.cluster.transaction import OwnedLane, Writer
from botyard_server.director.archiving.log_archiver import LogArchiver
from botyard_server.director.archiving.new_segments import NewSegments
from botyard_server.runtime.runtime import Runtime
from botyard_server.store.archive import logs
from botyard_server.store.archive.logs import Logs
from botyard_server.store.archive.matches import ArchivedMatches, MatchContents, pack_matches
from botyard_server.store.archive.segments import DamagedSegment, Segments
from botyard_server.store.files.folder import FolderFileStore
from botyard_server.store.names import DIRECTOR, places_table
from botyard_server.store.port import Write
from tests.files.memory import MemoryFileStore
from tests.simulation.memory_store import MemoryStore

LOG = "matches/bot/anne"
PIECES = st.sampled_from(
    [b'","elapsed_ms":', b',"stand_in":false},{"seat":', b',"action":"', b"0", b"007", b" ", "ü".encode()]
)


async def archived(files, contents):
    """Their reader, and the key of their segment."""
    store = MemoryStore()
    segment, places = pack_matches("", b"a", [b""] * len(contents), contents)
    await files.put(segment.key, bytes(segment.data))
    rows = {(places_table(""), str(n)): place.SerializeToString() for n, place in enumerate(places)}
    store.apply(DIRECTOR, Write(puts=rows))
    return ArchivedMatches(store, Segments(files, Runtime().metrics)), segment.key


@given(
    st.lists(st.builds(MatchContents, st.lists(PIECES).map(b"".join), st.binary(), st.binary()), max_size=40)
)
def test_any_text_comes_back_byte_for_byte(contents):
    async def read_back():
        matches, _ = await archived(MemoryFileStore(), contents)
        return [await matches.contents(str(number)) for number in range(len(contents))]

    assert asyncio.run(read_back()) == contents


async def test_a_file_in_a_folder_that_is_cut_short_loses_only_its_end(tmp_path):
    contents = [MatchContents(Random(number).randbytes(100).hex().encode()) for number in range(96)]
    matches, key = await archived(FolderFileStore(tmp_path), contents)
    (tmp_path / key).write_bytes((data := (tmp_path / key).read_bytes())[: len(data) // 2])
    assert await matches.contents("31") == contents[31]
    for lost in ("32", "64"):  # The cut is within the one's block, and before the other's.
        with pytest.raises(DamagedSegment, match=f"{key} of the file store is damaged"):
            await matches.contents(lost)


async def test_scattered_listings_take_one_read_and_few_are_unpacked(monkeypatch):
    listings = [Listing(lane="lane-1", match_json=b"%04d" % number * 100) for number in range(512)]
    packed = [listing.SerializeToString() for listing in listings]
    segment, places = pack_matches("", b"a", packed, [MatchContents(b"")] * 512)
    await (files := MemoryFileStore()).put(segment.key, bytes(segment.data))
    monkeypatch.setattr(files, "get_range", get_range := AsyncMock(wraps=files.get_range))
    matches = ArchivedMatches(MemoryStore(), segments := Segments(files, Runtime().metrics))
    for reads, numbers in [(1, [300]), (2, [511, 301, 15, 0, 16]), (2, [17, 500])]:
        found = await matches.listings({str(number): places[number] for number in numbers})
        assert found == {str(number): listings[number] for number in numbers}
        assert get_range.call_count == reads
    assert segments._cached_bytes < sum(map(len, packed)) / 4


class Index:
    """One log, as the archiver moves it and as it would be without."""

    def __init__(self):
        self.store, self.plain, self.files, runtime = (
            MemoryStore(),
            MemoryStore(),
            MemoryFileStore(),
            Runtime(),
        )
        self.store._owners[DIRECTOR] = "me"
        writer = Writer(OwnedLane(DIRECTOR, "me", 0, self.store, Outages(runtime, 0)))
        self.archiver = LogArchiver(writer, self.store, NewSegments(writer, self.store, self.files, runtime))
        self.metrics, self.length = runtime.metrics, 0

    def reader(self, store):
        return Logs(store, Segments(self.files, self.metrics))

    async def grow(self, tournament, count, archive=True):
        ids = [f"{tournament}-s1r1h{self.length + n}-m1".encode() for n in range(1, count + 1)]
        self.length += count
        for store in (self.store, self.plain):
            store.apply(DIRECTOR, Write(appends=[(LOG, id) for id in ids]))
        if archive:
            await self.archiver.archive(
                "", "indexes", [await self.archiver.oldest(LOG, spans_tournaments=True)]
            )


async def test_reads_and_pages_do_not_depend_on_where_the_entries_are(monkeypatch):
    monkeypatch.setattr(logs, "SPAN", 16)
    monkeypatch.setattr(logs, "MOST_SEARCHED", 100)
    index, random = Index(), Random(0)
    for _ in range(25):
        await index.grow(random.choice(["a", "a", "a-b", "c"]), random.randint(1, 30), random.random() < 0.7)
        moved, plain = index.reader(index.store), index.reader(index.plain)
        for _ in range(20):
            number, size = random.randint(0, index.length + 3), random.choice((1, 5, 40))
            assert await moved.read(LOG, number, size) == await index.plain.read(DIRECTOR, LOG, number, size)
            asked = LOG, number or None, size, random.choice(["", "a", "c"]), pytest.fail
            assert await moved.page(*asked) == await plain.page(*asked)
    assert (await index.store.read(DIRECTOR, LOG, 0, 1))[0][0] > 300
    found, cursor = [], None
    while cursor != 0:
        ids, cursor = await moved.page(LOG, cursor, 7, "c", pytest.fail)
        found += ids
    everything = await index.plain.read_back(DIRECTOR, LOG, None, 1000)
    assert found == [id.decode() for _, id in everything if id.startswith(b"c-")]


async def test_a_page_takes_as_few_reads_however_much_came_before_or_since(monkeypatch):
    index, reads = Index(), []

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: reads.append(name) or real(*arguments))

    async def cost(before, tournament):
        reads.clear()
        ids, _ = await index.reader(index.store).page(LOG, before, 20, tournament, pytest.fail)
        assert len(ids) == 20
        return reads.count("get_range"), len(reads)

    for owner, name in ((index.store, "get"), (index.store, "read_back"), (index.files, "get_range")):
        count(owner, name)
    await index.grow("cup", 40)
    for _ in range(20):
        await index.grow("ladder", 1000)
    assert [await cost(None, ""), await cost(9000, "ladder"), await cost(None, "cup")] == [
        (1, 3),
        (1, 3),
        (2, 5),
    ]


async def test_a_page_goes_on_past_a_damaged_part_of_its_index():
    index, damage = Index(), []
    for _ in range(3):
        await index.grow("cup", 10)
    index.files.files[key := list(index.files.files)[1]] = b"?"
    ids, _ = await index.reader(index.store).page(LOG, None, 100, "", damage.append)
    assert ids == [f"cup-s1r1h{number}-m1" for number in (*range(30, 19, -1), *range(9, 0, -1))]
    assert [key in str(error) for error in damage] == [True]
