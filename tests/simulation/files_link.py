"""One node's way to the file store. A change takes time, and may fail before or after it takes effect."""

import asyncio

from botyard_server.store.files.port import FilesUnavailable
from tests.simulation.archive import DELETING_A_SPARE, PUTTING, READING_BACK

FAILED_AFTER = "files that were put by a call that failed"
GARBLED = "segments that the file store garbled as they were put"
CHANCES = {FAILED_AFTER: 0.1, GARBLED: 0.1}
LATENCY_S = 0.05


def is_segment(key):
    return key.split("/")[-2:][0] in ("matches", "indexes", "entries")


class FilesLink:
    """Only segments have faults of their own. An outage is for all files."""

    def __init__(self, world, node):
        self._world = world
        self._node = node
        self._archive = world.archive

    def __getattr__(self, name):
        return getattr(self._world.files, name)

    async def put(self, key, data):
        if not is_segment(key):
            return await self._world.files.put(key, data)
        await self._begin(PUTTING)
        if self._archive.is_full:
            raise FilesUnavailable("The file store is full.")
        await self._world.files.put(key, data[:-1] if self._world.happens(GARBLED) else data)
        await self._pause()
        if self._world.happens(FAILED_AFTER):
            raise FilesUnavailable("The file store did not answer.")
        return None

    async def get(self, key):
        if is_segment(key):
            await self._begin(READING_BACK)
        return await self._world.files.get(key)

    async def get_range(self, key, start, end):
        await self._pause()
        return await self._world.files.get_range(key, start, end)

    async def delete(self, key):
        if is_segment(key):
            await self._begin(DELETING_A_SPARE)
            self._archive.deleted.add(key)
        await self._world.files.delete(key)

    async def _begin(self, step):
        self._world.note_step(self._node, step)
        await self._pause()

    async def _pause(self):
        await asyncio.sleep(LATENCY_S * self._world.random.random() ** 3)
