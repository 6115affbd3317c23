"""All that one run consists of. Everything in it draws on one seeded source of chance."""

import asyncio
import logging
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack
from random import Random
from unittest.mock import patch

import structlog

from botyard_server.director import snapshots
from botyard_server.director.archiving.policy import ArchivePolicy
from botyard_server.store.names import CURSORS
from tests.files.memory import MemoryFileStore
from tests.simulation import tally
from tests.simulation.archive import Archive, step_of
from tests.simulation.loop import Process, Scheduler, Violation
from tests.simulation.memory_store import MemoryStore
from tests.simulation.network import Call, Code, Failed
from tests.simulation.node import Node
from tests.simulation.told import Told

# Steps that a fault can wait for, besides those of archiving.
WRITING, TAKING_IN = "writing", "taking in a result"


class World:
    """Use as `with World(seed) as world`. Any other error that a node logs fails the run."""

    def __init__(self, seed, trace=False):
        self.random = Random(seed)
        self.scheduler = Scheduler()
        self.store = MemoryStore(lambda: self.now)
        self.files = MemoryFileStore()
        self.archiving = ArchivePolicy()
        self.archive = Archive(self)
        # The latest node at each address.
        self.nodes = []
        self.bots = {}
        # In a contest: the workers, and the authors' tokens by name.
        self.workers = []
        self.authors = {}
        # The numbers of the stages with `hold`, once the organiser has chosen them.
        self.held_stages = None
        self.told = Told()
        self.counts = Counter()
        # Of the lesser faults, by name.
        self.chances = {}
        self.is_calm = False
        # By when all that was delayed has arrived.
        self.settles_at = 0.0
        self.freezes = []
        self.expected_errors = ("store unavailable",)
        self._trace = trace
        self._processes = []
        self._waiting = defaultdict(list)
        self._exit = ExitStack()
        # Where the faults, the organiser and the checks run.
        self.outside = self.process("outside")

    def __enter__(self):
        self._exit.enter_context(tally.installed())
        # A node that crashes leaves the files of its uploads behind.
        scratch = self._exit.enter_context(tempfile.TemporaryDirectory())
        self._exit.enter_context(patch.object(tempfile, "tempdir", scratch))
        # Tournaments here are short, and must have snapshots all the same.
        self._exit.enter_context(patch.multiple(snapshots, LEAST_INTERVAL=12, INTERVAL_PER_PART=0))
        self._exit.callback(structlog.configure, **structlog.get_config())
        level = logging.DEBUG if self._trace else logging.ERROR
        structlog.configure(
            processors=[self._log], wrapper_class=structlog.make_filtering_bound_logger(level)
        )
        return self

    def __exit__(self, *_):
        with self._exit:
            for process in self._processes:
                process.kill()
            self.scheduler.run_processes()

    @property
    def now(self):
        return self.scheduler.now

    def run(self, work):
        return self.scheduler.run_until(self.outside.start(work))

    def process(self, name):
        self._processes.append(process := Process(self.scheduler, name))
        return process

    def start_node(self, replacing=None, **settings):
        if replacing and replacing not in self.nodes:  # It crashed as it stopped, and is replaced already.
            return None
        address = self.nodes.index(replacing) if replacing else len(self.nodes)
        self.nodes[address : address + 1] = [node := Node(self, f"node {address}", **settings)]
        self.note(f"node {address} starts", id=node.parts.cluster.node)
        return node

    def with_some_held(self, stages):
        may_hold = [n for n, stage in enumerate(stages, 1) if stage["format"] not in ("ladder", "race")]
        self.held_stages = {number for number in may_hold if self.random.random() < 0.35}
        return [stage | {"hold": n in self.held_stages} for n, stage in enumerate(stages, 1)]

    def happens(self, fault):
        """Whether this lesser fault happens now."""
        if fault in self.chances and self.random.random() < self.chances[fault]:
            self.counts[fault] += 1
            return True
        return False

    def count(self, fault, where):
        self.counts[fault] += 1
        self.note(f"FAULT: {fault}", where=where)

    def note(self, event, **details):
        if self._trace:
            name = getattr(asyncio._get_running_loop(), "name", "")
            print(f"{self.now:9.3f}  {name:8} {event}", *(f"{key}={each}" for key, each in details.items()))

    async def choose_victim(self):
        """A running node, or None. It is often one whose write is on its way, as few are at a random time."""
        if (chance := self.random.random()) < 0.7:
            # A write that takes in a result is rare among those of moves, and has the most to lose.
            node = await (self.node_at(TAKING_IN, 5) if chance < 0.25 else self.node_at(WRITING, 2))
            if node and node.is_running:
                return node
        return self.random.choice([node for node in self.nodes if node.is_running] or [None])

    async def node_at(self, step, seconds):
        """The next node to begin this step, or None."""
        self._waiting[step].append(node := self.outside.create_future())
        await asyncio.wait([node], timeout=seconds)
        return node.result() if node.done() else None

    def note_step(self, node, step):
        for waiting in self._waiting.pop(step, ()):
            waiting.set_result(node)

    def note_write(self, node, write):
        self.note_step(node, WRITING)
        if self._waiting:
            for (table, _), value in write.puts.items():
                self.note_step(node, TAKING_IN if table == CURSORS else step_of(table, value))

    async def call(self, method, request, node=None, token=None):
        """The first response, from any node. Raises Failed."""
        call = Call(self, node or self.random.choice(self.nodes), method, request, token)
        try:
            return await call.receive()
        finally:
            call.close()

    async def call_until_answered(self, method, request, token=None, *, outlasts_damage=True):
        """A random fault puts a damaged segment back after a while, but a scripted test may not."""
        while True:
            try:
                return await self.call(method, request, token=token)
            except Failed as failure:
                is_damage = self.archive.explains(str(failure))
                if failure.code != Code.UNAVAILABLE and not (is_damage and outlasts_damage):
                    raise
            await asyncio.sleep(0.5)

    def _log(self, logger, level, line):
        if asyncio.get_running_loop().alive:
            self.note(**line)
            is_expected = line["event"] in self.expected_errors or self.archive.explains(
                line.get("cause", "")
            )
            if level in ("error", "exception") and not is_expected:
                error = Violation(f"A node logged an error: {line}")
                cause = line.get("exc_info")
                error.__cause__ = cause if isinstance(cause, BaseException) else sys.exception()
                self.scheduler.fail(error)
        raise structlog.DropEvent
