"""Every limit on what clients send. docs/deploying.md has them in a table."""

from dataclasses import dataclass

FRAME_BYTES = 4 * 2**20
HELLO_S = 10.0
SILENT_STREAMS = 5000
# Messages that answer no open decision. Answers need no limit: the server paces them.
STRAY_BURST, STRAYS_PER_S = 1000, 100
FAILED_SIGN_INS, FAILED_SIGN_INS_PER_S = 100, 1
CONCURRENCY = 256
UNSENT_MESSAGES = 4096
STUCK_WRITE_S = 15.0
WATCHERS = 2000
PAGE_SIZE, DEFAULT_PAGE_SIZE = 1000, 100
BOTS_PER_CALL = 10_000
TEXT = 200


@dataclass(slots=True)
class Budget:
    """A token bucket. Time is an argument."""

    burst: float
    per_second: float
    _used: float = 0.0
    _at: float = 0.0

    def left(self, now: float) -> float:
        self._used = max(0.0, self._used - (now - self._at) * self.per_second)
        self._at = now
        return self.burst - self._used

    def spend(self, now: float) -> bool:
        if self.left(now) < 1:
            return False
        self._used += 1
        return True
