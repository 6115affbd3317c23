"""A real node's parts, in a simulated process."""

import asyncio
from random import Random

from botyard_server.node import NodeParts, NodeSettings
from botyard_server.runtime.clock import NodeClock
from botyard_server.runtime.runtime import Runtime
from tests.simulation.files_link import FilesLink
from tests.simulation.network import PING_S
from tests.simulation.store_link import StoreLink

# Longer than a real node's, whose ticks would be most of the work.
TICK_S = 0.1
EPOCH = 1_900_000_000


class NoWatchdog:
    """The simulation's game always returns."""

    needs_pause = False

    def enter(self, label):
        pass

    def leave(self):
        pass


class Node:
    def __init__(self, world, name, **settings):
        self.process = process = world.process(name)
        self.link = StoreLink(world, self)
        self.is_listening = False
        self.calls = {}
        self.thaws = 0
        self.wall_offset_s = 0.0
        self._world = world
        clock = NodeClock(process.time, lambda: EPOCH + self.wall_offset_s + process.time(), float, TICK_S)
        runtime = Runtime(clock, Random(world.random.getrandbits(64)))
        self.parts = NodeParts(
            NodeSettings("memory", **{"archiving": world.archiving, **settings}),
            self.link,
            runtime,
            NoWatchdog(),
            FilesLink(world, self),
        )
        self.wall, self.metrics = clock.wall, runtime.metrics
        self._starting = process.start(self._start())

    @property
    def is_running(self):
        return self.process.alive and not self.process.frozen

    def handler(self, method):
        parts = self.parts
        services = parts.play, parts.organise, parts.watch, parts.files_service, parts.contest, parts.worker
        return next(getattr(service, method) for service in services if hasattr(service, method))

    def crash(self, silently=False):
        """When a whole machine is lost, nobody closes its connections."""
        self.process.kill()
        self.is_listening = False
        if silently:
            self._fall_silent()
        else:
            self._reset_calls()

    def freeze(self):
        self._world.freezes.append(self._world.now)
        self.process.freeze()
        self._fall_silent()

    def thaw(self):
        self.thaws += self.process.frozen  # One that was killed meanwhile stays silent.
        self.process.thaw(timers_first=self._world.random.random() < 0.5)

    def stop(self):
        """As on SIGTERM. The process ends when that is done."""
        self.process.start(self._stop())

    async def _start(self):
        await self.parts.start()
        self.is_listening = self.process.alive

    async def _stop(self):
        self._starting.cancel()
        self.parts.connections.close_all()
        self.is_listening = False
        await asyncio.sleep(0.2)
        self._reset_calls()
        await self.parts.stop()
        self.crash()

    def _reset_calls(self):
        for call in self.calls:
            call.reset()

    def _fall_silent(self):
        for call in self.calls:
            call.break_if_silent(self._world.random.uniform(*PING_S))
