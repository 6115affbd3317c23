"""A lane's live matches as one log of commits."""

from botyard.v1.stored_pb2 import Commit, Opened
from botyard_server.hosting.table import Table
from botyard_server.relay.peers import OwnedLane
from botyard_server.store.port import Store, Write

JOURNAL, RESULTS, RECORDS = "journal", "results", "records"
# A match is written again once this many steps for each live match have passed since it last was.
STEPS_BEHIND = 400
TRIM_EVERY = 64


class Journal:
    """Gathers changes until the next commit. It drops the entries that no live match needs."""

    def __init__(self, lane: OwnedLane) -> None:
        self.lane = lane
        self.commit = Commit()
        self.write = Write()
        self._length = 0
        self._trimmed = 0
        self._steps = 0
        # Oldest first: the entry that opens each live match, and the count of steps before it.
        self._openings: dict[str, tuple[int, int]] = {}

    async def recover(self, store: Store) -> list[Opened]:
        """The live matches, each with all of its steps."""
        live: dict[str, Opened] = {}
        self._openings.clear()
        async for number, data in store.read_all(self.lane.name, JOURNAL):
            self._length = number
            commit = Commit.FromString(data)
            for opened in commit.opened:
                live[opened.order.match_id] = opened
                self._note_opening(opened.order.match_id, self._length)
            for step in commit.steps:
                if step.match_id in live:
                    live[step.match_id].steps.append(step)
            self._steps += len(commit.steps)
            for match_id in commit.closed:
                live.pop(match_id, None)
                self._openings.pop(match_id, None)
        return list(live.values())

    def open(self, table: Table) -> None:
        self.commit.opened.append(table.opened())
        self._note_opening(table.id, self._length + 1)

    def close(self, match_id: str, result: bytes, record: bytes) -> None:
        self.commit.closed.append(match_id)
        self.write.appends.append((RESULTS, result))
        self.write.puts[RECORDS, match_id] = record
        del self._openings[match_id]

    def holds(self, match_id: str) -> bool:
        return match_id in self._openings

    def overdue(self) -> str | None:
        """A slow match that holds back the whole journal, and should be opened again."""
        for match_id, (_, steps) in self._openings.items():
            return match_id if self._steps - steps > STEPS_BEHIND * (len(self._openings) + 10) else None
        return None

    async def save(self) -> None:
        commit, write = self.commit, self.write
        self.commit, self.write = Commit(), Write()
        self._length += 1
        self._steps += len(commit.steps)
        write.appends.append((JOURNAL, commit.SerializeToString()))
        needed, _ = next(iter(self._openings.values()), (self._length, 0))
        if needed - self._trimmed >= TRIM_EVERY:
            write.trims[JOURNAL] = self._trimmed = needed
        await self.lane.write(write)

    def _note_opening(self, match_id: str, entry: int) -> None:
        self._openings.pop(match_id, None)
        self._openings[match_id] = (entry, self._steps)
