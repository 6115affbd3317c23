"""What a run knows of the archive: the steps of archiving as they happen, and the harm that it has done."""

from botyard.v1.archive_pb2 import LogParts, MatchPlace
from botyard_server.director.archiving.policy import ArchivePolicy
from botyard_server.store.files import keys
from botyard_server.store.names import RECORDS, UNFINISHED_SEGMENTS

# So that every run archives, and often.
EAGER = ArchivePolicy(
    check_s=3, full_batch=3, small_batch=1, quiet_s=4, index_entries=2, log_entries=4, rest=0, spare_s=3
)
NOTING, PUTTING, READING_BACK = "noting a segment", "putting a segment", "reading a segment back"
POINTING_TO_MATCHES, POINTING_TO_ENTRIES = "pointing to matches", "pointing to a log's entries"
DELETING, STRIKING_OFF, DELETING_A_SPARE = "deleting originals", "striking off originals", "deleting a spare"
STEPS = (
    *(NOTING, PUTTING, READING_BACK, POINTING_TO_MATCHES, POINTING_TO_ENTRIES),
    *(DELETING, STRIKING_OFF, DELETING_A_SPARE),
)


class Archive:
    def __init__(self, world):
        self.is_full = False
        # The keys of the files that a fault has ever damaged, and of those that a node has deleted.
        self.harmed, self.deleted = [], set()
        self._world = world

    def explains(self, error):
        return any(key in error for key in self.harmed)

    def pointed_to(self):
        """The keys of all the segments that the store has ever pointed to."""
        found = {}
        for _, _, write in self._world.store.history:
            for (table, _), value in write.puts.items():
                kind, _, name = table.partition("/")
                if kind == "places" and value:
                    found[keys.segment(name, "matches", MatchPlace.FromString(value).segment)] = None
                elif kind == "parts" and value:
                    found |= dict.fromkeys(part.key for part in LogParts.FromString(value).parts)
        return list(found)


def step_of(table, value):
    kind = table.partition("/")[0]
    if value is None:
        return {RECORDS: DELETING, "originals": STRIKING_OFF}.get(kind)
    return {UNFINISHED_SEGMENTS: NOTING, "places": POINTING_TO_MATCHES, "parts": POINTING_TO_ENTRIES}.get(
        kind
    )
