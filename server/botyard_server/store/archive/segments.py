"""A segment is a file of compressed blocks that never changes. The store says where each block is."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import zstandard
from google.protobuf.message import DecodeError

from botyard.v1.archive_pb2 import Block
from botyard_server.runtime.metrics import Metrics
from botyard_server.store.damage import DamagedItem
from botyard_server.store.files.linked import LinkedFileStore
from botyard_server.store.files.port import FilesUnavailable, MissingFile

LEVEL = 6
CACHED_BYTES = 4 * 2**20
# Less than this unpacks in less time than a hop to a thread takes.
SMALL_BYTES = 2**16
# No block is this large unpacked, but a damaged header could claim any size.
LARGEST_BYTES = 2**30


class DamagedSegment(DamagedItem):
    def __init__(self, key: str, state: str) -> None:
        super().__init__(f"The file {key} of the file store is {state}. Restore it from a backup.")


class Extent(NamedTuple):
    key: str
    start: int
    size: int


@dataclass
class NewSegment:
    key: str
    data: bytearray = field(default_factory=bytearray)
    _compressor: zstandard.ZstdCompressor = field(
        default_factory=lambda: zstandard.ZstdCompressor(LEVEL, write_checksum=True)
    )

    def add(self, block: Block) -> Extent:
        block.key, start = self.key, len(self.data)
        self.data += self._compressor.compress(block.SerializeToString())
        return Extent(self.key, start, len(self.data) - start)


class Segments:
    """Reads blocks, and keeps the latest, since pages and exports ask for neighbours."""

    def __init__(self, files: LinkedFileStore, metrics: Metrics) -> None:
        self._files = files
        self._metrics = metrics
        # Each with its size. The one that was used last is last.
        self._cache = OrderedDict[Extent, tuple[Block, int]]()
        self._cached_bytes = 0
        self._decompressor = zstandard.ZstdDecompressor()

    async def block(self, extent: Extent) -> Block:
        """Raises DamagedSegment or FilesUnavailable."""
        [block] = await self.blocks([extent])
        return block

    async def blocks(self, extents: Sequence[Extent]) -> list[Block]:
        """They must be near each other in one segment, since it is read once for all of them."""
        found = {extent: self._cache[extent] for extent in extents if extent in self._cache}
        if missing := [extent for extent in extents if extent not in found]:
            try:
                found |= await self._read(missing)
            except DamagedSegment:
                self._metrics.damaged_segments.inc()
                raise
        for extent, (block, size) in found.items():
            if self._cache.pop(extent, None) is None:
                self._cached_bytes += size
            self._cache[extent] = block, size
        while self._cached_bytes > CACHED_BYTES and len(self._cache) > 1:
            self._cached_bytes -= self._cache.popitem(last=False)[1][1]
        return [found[extent][0] for extent in extents]

    async def _read(self, extents: list[Extent]) -> dict[Extent, tuple[Block, int]]:
        key, start, _ = min(extents)
        end = max(extent.start + extent.size for extent in extents)
        try:
            try:
                data = await self._files.get_range(key, start, end)
            except FilesUnavailable:
                # A range that begins past the end of a shortened file fails as an outage does.
                if (await self._files.stream(key)).size >= end:
                    raise
                data = b""
        except MissingFile:
            await self._files.verify()
            raise DamagedSegment(key, "missing") from None

        def unpacked(decompressor: zstandard.ZstdDecompressor) -> dict[Extent, tuple[Block, int]]:
            return {
                each: _unpack(key, data[each.start - start : each.start - start + each.size], decompressor)
                for each in extents
            }

        if len(data) < SMALL_BYTES:
            return unpacked(self._decompressor)
        return await asyncio.to_thread(unpacked, zstandard.ZstdDecompressor())


def _unpack(key: str, data: bytes, decompressor: zstandard.ZstdDecompressor) -> tuple[Block, int]:
    with suppress(zstandard.ZstdError, DecodeError):
        if zstandard.frame_content_size(data) <= LARGEST_BYTES:
            block = Block.FromString(plain := decompressor.decompress(data))
            if block.key == key:
                return block, len(plain)
    raise DamagedSegment(key, "damaged")
