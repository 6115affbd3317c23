"""The time that bots are charged in."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from botyard import Unavailable
from botyard_server import metrics

log = structlog.get_logger()
T = TypeVar("T")

TICK_S = 0.02
# However long the process stands still between two ticks, this much passes.
MAX_STEP_S = 0.04
# After a longer stall, bots may have given up on their connections.
OUTAGE_S = 2.0
BUSY_LAG_S = 0.1
RETRY_S = 0.2


class SteadyTime:
    """Seconds that pass only while the node runs smoothly, and the outages that bots must recover from."""

    def __init__(self, reconnect_s: float, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._reconnect_s = reconnect_s
        self._monotonic = monotonic
        self._ticked_at = monotonic()
        self._elapsed = 0.0
        self._calm_at = 0.0
        self._failing = 0
        self.lag_s = 0.0

    def now(self) -> float:
        step = self._monotonic() - self._ticked_at
        return self._elapsed + (step if step < MAX_STEP_S else MAX_STEP_S)

    def tick(self) -> None:
        at = self._monotonic()
        step, self._ticked_at = at - self._ticked_at, at
        self._elapsed += min(step, MAX_STEP_S)
        self.lag_s += (min(max(step - TICK_S, 0), OUTAGE_S) - self.lag_s) / 8
        if step > OUTAGE_S:
            log.warning("node stalled", seconds=round(step, 1))
            self.outage()

    async def run(self) -> None:
        metrics.loop_lag.set_function(lambda: self.lag_s)
        while True:
            await asyncio.sleep(TICK_S)
            self.tick()

    def outage(self) -> None:
        self._calm_at = self.now() + self._reconnect_s

    @property
    def recovering(self) -> bool:
        """Whether a bot that is away may be so through no fault of its own."""
        return self._failing > 0 or self.now() < self._calm_at

    @property
    def busy(self) -> bool:
        return self.lag_s > BUSY_LAG_S

    @property
    def store_works(self) -> bool:
        return self._failing == 0

    async def insist(self, call: Callable[[], Awaitable[T]]) -> T:
        """Repeats a call to the store until it works. Meanwhile the node is in an outage."""
        try:
            return await call()
        except Unavailable as error:
            if self.store_works:
                log.error("store unavailable", cause=str(error))
        self._failing += 1
        try:
            while True:
                metrics.store_errors.inc()
                await asyncio.sleep(RETRY_S)
                try:
                    result = await call()
                except Unavailable:
                    continue
                if self._failing == 1:
                    log.info("store is back")
                return result
        finally:
            self._failing -= 1
            self.outage()
