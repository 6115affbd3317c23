"""The play stream, which reconnects by itself."""

import asyncio
import logging
import random
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle

import grpc

from botyard._errors import BotyardError, Unavailable
from botyard.bot.driver import FINISH_SECONDS
from botyard.bot.player import Player
from botyard.client.address import PROTOCOL_VERSION, Address
from botyard.client.seats import Seat, Seats
from botyard.v1.play_pb2 import BotMessage, Finish, Hello, PlayRequest, PlayResponse
from botyard.v1.play_pb2_grpc import PlayServiceStub

log = logging.getLogger("botyard")
Stream = grpc.aio.StreamStreamCall[PlayRequest, PlayResponse]
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.05, 2.0
CONNECT_S, WELCOME_S = 4.0, 30.0
HEARTBEATS_MISSED = 3
# How a stream ends when the way to the server breaks.
BROKEN = (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN, grpc.StatusCode.OK)


class Connection:
    """Plays one bot on a server. `hello` needs its token and role; the rest is filled in.

    `on_finish` hears of each match once, and ends the connection by returning True.
    """

    def __init__(
        self,
        players: Sequence[Player],
        nodes: Sequence[Address],
        hello: Hello,
        on_finish: Callable[[Finish], bool] = lambda _: False,
    ) -> None:
        self.name = ""
        self.match_id = ""  # A guest's.
        self.welcomed = asyncio.Event()
        self._player = players[0]
        self._nodes = nodes
        self._hello = hello
        self._on_finish = on_finish
        self._seats = Seats(players, self._send, says_ready=hello.HasField("launched"))
        self._outbox: list[BotMessage] = []
        self._has_mail = asyncio.Event()
        self._silence_s = WELCOME_S
        self._heard = False
        self._online = False
        self._leaving: list[Seat] | None = None
        hello.protocol_version, hello.instance = PROTOCOL_VERSION, secrets.token_hex(8)

    async def run(self, patience_s: float = 30) -> None:
        """Once welcomed it never gives up, unless the server says that trying again is useless."""
        give_up_at, pause_s, told = time.monotonic() + patience_s, FIRST_PAUSE_S, False
        try:
            for node in cycle(self._nodes):
                try:
                    return await self._play_on(node)
                except Unavailable as error:
                    if self._online:
                        self._online, pause_s, told = False, FIRST_PAUSE_S, False
                        self._outbox.clear()
                    if not self.welcomed.is_set() and time.monotonic() > give_up_at:
                        raise
                    if not told:
                        log.warning("%s Trying again.", error)
                        told = True
                await asyncio.sleep(pause_s * random.uniform(0.5, 1))
                pause_s = min(pause_s * 2, LONGEST_PAUSE_S)
        finally:
            self._seats.abandon()

    async def _play_on(self, node: Address) -> None:
        async with node.async_channel() as channel:
            stream: Stream = PlayServiceStub(channel).Play()  # type: ignore[assignment, call-arg]
            self._silence_s, self._heard = WELCOME_S, False
            helpers = [
                asyncio.create_task(work) for work in (self._write(stream), self._watch(stream, channel))
            ]
            try:
                await self._read(stream, node)
            finally:
                for task in helpers:
                    task.cancel()
        for seat in self._leaving or ():
            with suppress(TimeoutError):
                await asyncio.wait_for(seat.done.wait(), FINISH_SECONDS)

    async def _read(self, stream: Stream, node: Address) -> None:
        goodbye = None
        try:
            while isinstance(frame := await stream.read(), PlayResponse):
                self._heard = True
                for message in frame.messages:
                    kind = message.WhichOneof("kind")
                    if kind == "decision":
                        self._seats.ask(message.decision)
                    elif kind == "finish" and self._finish(message.finish):
                        return
                    elif kind == "welcome":
                        self._welcome(message.welcome.name, message.welcome.match_id, node)
                        self._silence_s = message.welcome.heartbeat_ms / 1000 * HEARTBEATS_MISSED
                    elif kind == "refusal":
                        log.debug("%s: %s", message.refusal.id, message.refusal.reason)
                    elif kind == "goodbye":
                        goodbye = message.goodbye
        except grpc.aio.AioRpcError:
            pass
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
        code = await stream.code()
        if goodbye and goodbye.reconnect:
            raise Unavailable(goodbye.reason)
        if goodbye:
            error = node.error(code, goodbye.reason)
            raise BotyardError(goodbye.reason) if isinstance(error, Unavailable) else error
        raise node.error(grpc.StatusCode.UNAVAILABLE if code in BROKEN else code, await stream.details())

    async def _write(self, stream: Stream) -> None:
        hello = self._hello
        hello.bot_version = self._player.version
        hello.games[:] = self._player.games
        hello.match_ids[:] = self._seats.playing
        # The reader learns why a write failed.
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            await stream.write(PlayRequest(messages=[BotMessage(hello=hello)]))
            while True:
                await self._has_mail.wait()
                self._has_mail.clear()
                messages, self._outbox = self._outbox, []
                if messages:
                    await stream.write(PlayRequest(messages=messages))

    async def _watch(self, stream: Stream, channel: grpc.aio.Channel) -> None:
        """Leaves a node that accepts a connection and then says nothing."""
        await asyncio.sleep(CONNECT_S)
        connected = channel.get_state() == grpc.ChannelConnectivity.READY
        while connected:
            self._heard = False
            await asyncio.sleep(self._silence_s)
            connected = self._heard
        stream.cancel()

    def _send(self, message: BotMessage) -> None:
        # What is dropped here is asked for again on the next stream.
        if self._online:
            self._outbox.append(message)
            self._has_mail.set()

    def _welcome(self, name: str, match_id: str, node: Address) -> None:
        self.name, self.match_id, self._online = name, match_id, True
        self.welcomed.set()
        log.info("Connected to %s as %s.", node, name)

    def _finish(self, finish: Finish) -> bool:
        if not self._seats.is_news(finish):
            return False
        seat = self._seats.finish(finish)
        if not self._on_finish(finish):
            return False
        self._leaving = [seat] if seat else []
        return True
