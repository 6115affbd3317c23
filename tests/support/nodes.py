"""A real node in the test's own event loop, and bots that talk to it over real gRPC."""

import asyncio
import json
import os
from collections import Counter
from contextlib import asynccontextmanager
from random import Random

import grpc

from botyard import Client
from botyard.client.connection import Connection
from botyard.runner.players import open_player
from botyard.v1.play_pb2 import BotMessage, Hello, PlayRequest
from botyard.v1.play_pb2_grpc import PlayServiceStub
from botyard_server.node import Node, NodeSettings
from botyard_server.runtime.runtime import Runtime
from tests.support.waiting import eventually

_nodes_started = Counter()


class Threaded:
    """A Client whose calls can be awaited."""

    def __init__(self, client):
        self.blocking = client

    def __getattr__(self, name):
        async def call(*arguments, **keywords):
            return await asyncio.to_thread(getattr(self.blocking, name), *arguments, **keywords)

        return call


class ScriptedBot:
    """A bot that does only what the test tells it to."""

    def __init__(self, address):
        self.channel = address.async_channel()
        self.stream = PlayServiceStub(self.channel).Play()
        self.inbox = asyncio.Queue()
        self.heard = []
        self.reader = asyncio.create_task(self._read())

    async def _read(self):
        try:
            async for frame in self.stream:
                for message in frame.messages:
                    self.heard.append(message)
                    self.inbox.put_nowait(message)
        except grpc.aio.AioRpcError:
            pass

    async def send(self, **message):
        await self.stream.write(PlayRequest(messages=[BotMessage(**message)]))

    async def expect(self, kind):
        message = await asyncio.wait_for(self.inbox.get(), 60)
        assert message.WhichOneof("kind") == kind, message
        return getattr(message, kind)

    async def answer(self, decision, action=None):
        await self.send(answer={"id": decision.id, "action": decision.legal[0] if action is None else action})

    async def play_out(self):
        """Answers with the first legal action until its match ends, and returns the match."""
        while not (message := await asyncio.wait_for(self.inbox.get(), 60)).HasField("finish"):
            if message.HasField("decision"):
                await self.answer(message.decision)
        return json.loads(message.finish.match_json)

    async def close(self):
        self.reader.cancel()
        await self.channel.close()


class NodeHarness:
    """A node, with an organiser's client and the bots that a test has connected to it."""

    def __init__(self, node):
        self.node = node
        self.address = node.address
        self.client = Threaded(Client(str(node.address), node.token))
        self.tokens = {}
        self._scripted_bots = []
        self._tasks = []

    @property
    def store(self):
        return self.node.parts.cluster.store

    async def token(self, name):
        if name not in self.tokens:
            self.tokens[name] = await self.client.add_bot(name)
        return self.tokens[name]

    def open_stream(self):
        self._scripted_bots.append(ScriptedBot(self.address))
        return self._scripted_bots[-1]

    async def scripted_bot(self, name, **hello):
        scripted = self.open_stream()
        await scripted.send(hello={"token": await self.token(name), "protocol_version": 1, **hello})
        await scripted.expect("welcome")
        return scripted

    async def bot(self, name, bot="random", nodes=None, **hello):
        """A bot on the SDK. Its task is returned."""
        if "token" not in hello:
            hello["token"] = await self.token(name)
        connection = Connection([open_player(bot, isolated=False)], nodes or [self.address], Hello(**hello))
        self._tasks.append(task := asyncio.create_task(connection.run()))
        await eventually(lambda: connection.welcomed.is_set() or (task.done() and task.result()))
        return task

    async def bots(self, count, bot="random", **hello):
        names = [f"bot {number}" for number in range(1, count + 1)]
        for name in names:
            await self.bot(name, bot, **hello)
        return names

    async def house(self, count):
        for number in range(count):
            await self.bot("", token=self.node.token, launched={"name": f"random {number}"}, concurrency=8)

    async def close(self):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(
            *self._tasks, *(scripted.close() for scripted in self._scripted_bots), return_exceptions=True
        )
        self.client.blocking.close()


def seeded_runtime():
    """A test gets the same deals in every run, and each of its nodes gets ids and tokens of its own."""
    test = os.environ.get("PYTEST_CURRENT_TEST")
    _nodes_started[test] += 1
    return Runtime(random=Random(f"{test} {_nodes_started[test]}"))


@asynccontextmanager
async def serving(store, listen="127.0.0.1:0", **settings):
    async with Node(NodeSettings(str(store), listen, **settings), seeded_runtime()) as node:
        harness = NodeHarness(node)
        try:
            yield harness
        finally:
            await harness.close()
        assert not node.runtime.tasks.failed.is_set()
