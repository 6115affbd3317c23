"""Finds the master that holds a key, and talks to it directly, so that WAIT follows its own write."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from redis.asyncio import Connection, SSLConnection
from redis.crc import key_slot
from redis.exceptions import AuthenticationError, RedisError

from botyard import InputError, Unavailable
from botyard_server.store.redis_url import Address, RedisUrl

Command = Sequence[str | bytes | int]
TIMEOUT_S = 3
REPLICA_WAIT_MS = 1500
MAX_CONNECTIONS = 32
FAILURES = (RedisError, OSError, TimeoutError)


@dataclass
class Master:
    address: Address
    replicas: int
    slots: list[range]
    idle: list[Connection] = field(default_factory=list)
    room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_CONNECTIONS))


class Masters:
    """Uses redis-py's bare connections. Its clients would retry writes, and send WAIT to the wrong node."""

    def __init__(self, url: RedisUrl) -> None:
        self._url = url
        self._seeds = list(url.addresses)
        self._masters: list[Master] = []
        self._finding = asyncio.Lock()
        self._fails_over = bool(url.service)

    async def run(self, tag: str, *commands: Command, replicate: bool = False) -> list[Any]:
        """Runs commands whose keys have this hash tag, in one round trip."""
        masters = self._masters
        try:
            masters = masters or await self.find()
            slot = key_slot(tag.encode())
            master = next((each for each in masters if any(slot in slots for slots in each.slots)), None)
            if master is None:
                raise RedisError("no master serves a part of the cluster")
            if replicate and self._fails_over and not master.replicas:
                *replies, info = await self.run_on(master, [*commands, ("INFO", "replication")])
                master.replicas = max(master.replicas, self._replicas(info))
                if not master.replicas:  # Otherwise one has just joined, and the write is repeated.
                    return replies
            if not (replicate and master.replicas):
                return await self.run_on(master, commands)
            *replies, copies = await self.run_on(
                master, [*commands, ("WAIT", master.replicas, REPLICA_WAIT_MS)]
            )
            if copies < master.replicas:
                raise RedisError("a replica has not confirmed a write")
        except FAILURES as error:
            if masters is self._masters:  # The master may have changed.
                await self.close()
            raise Unavailable(f"{self._url} failed: {str(error).rstrip('.') or 'no answer'}.") from None
        return replies

    async def run_on(self, master: Master, commands: Sequence[Command]) -> list[Any]:
        async with master.room:
            connection = (
                master.idle.pop() if master.idle else _connection(master.address, self._url.connection)
            )
            try:
                replies = await _exchange(connection, commands)
            except BaseException:
                await connection.disconnect(nowait=True)
                raise
            if any(each is master for each in self._masters):
                master.idle.append(connection)
            else:
                await connection.disconnect(nowait=True)
            return replies

    async def find(self) -> list[Master]:
        async with self._finding:
            if not self._masters:
                self._masters = await (self._ask_sentinels() if self._url.service else self._ask_seeds())
            return self._masters

    async def close(self) -> None:
        masters, self._masters = self._masters, []
        for master in masters:
            while master.idle:
                await master.idle.pop().disconnect(nowait=True)

    async def _ask_sentinels(self) -> list[Master]:
        """All of them: at first only one knows of a failover, and the old master may still take writes."""
        command = ("SENTINEL", "MASTER", self._url.service or "")
        asks = (_ask_once(seed, self._url.sentinel_connection, command) for seed in self._seeds)
        replies = await asyncio.gather(*asks, return_exceptions=True)
        views = [dict(zip(each[::2], each[1::2], strict=True)) for each in replies if isinstance(each, list)]
        if not views:
            raise next(each for each in replies if isinstance(each, BaseException))
        if any(b"failover_in_progress" in view[b"flags"] for view in views):
            raise RedisError("a failover is in progress")
        newest = max(views, key=lambda view: int(view[b"config-epoch"]))
        return [await self._meet((newest[b"ip"].decode(), int(newest[b"port"])), [range(2**14)])]

    async def _ask_seeds(self) -> list[Master]:
        failure: Exception = RedisError("no address")
        for seed in list(self._seeds):
            try:
                return [
                    await self._meet(address, slots) for address, slots in (await self._layout(seed)).items()
                ]
            except FAILURES as error:
                failure = error
                self._seeds.remove(seed)
                self._seeds.append(seed)
        raise failure

    async def _layout(self, seed: Address) -> dict[Address, list[range]]:
        """Each master's slots, according to one seed."""
        if b"cluster_enabled:1" not in await _ask_once(seed, self._url.connection, ("INFO", "cluster")):
            return {seed: [range(2**14)]}
        self._fails_over = True
        layout: dict[Address, list[range]] = {}
        for first, last, *nodes in await _ask_once(seed, self._url.connection, ("CLUSTER", "SLOTS")):
            addresses = [((host or b"").decode() or seed[0], port) for host, port, *_ in nodes]
            layout.setdefault(addresses[0], []).append(range(first, last + 1))
            self._seeds += [address for address in addresses if address not in self._seeds]
        return layout

    async def _meet(self, address: Address, slots: list[range]) -> Master:
        info = await _ask_once(address, self._url.connection, ("INFO", "replication"))
        if b"role:master" not in info:
            raise RedisError(f"{address[0]}:{address[1]} is a replica")
        return Master(address, self._replicas(info), slots)

    def _replicas(self, info: bytes) -> int:
        """How many must confirm a write. One still copying counts: it may be promoted while behind."""
        return max(info.count(b"state=online"), int(self._fails_over and b"slave0:" in info))

    async def count_replicas(self) -> None:
        """Notices a replica that has joined, as the old master does after a failover."""
        for master in self._masters:
            with suppress(*FAILURES):
                [info] = await self.run_on(master, [("INFO", "replication")])
                master.replicas = max(master.replicas, self._replicas(info))

    async def check_login(self) -> None:
        """At the start, a wrong password is the user's mistake and not an outage."""
        try:
            await self.find()
        except AuthenticationError as error:
            raise InputError(f"{self._url} refused the password: {error}") from None
        except FAILURES as error:
            raise Unavailable(f"{self._url} cannot be reached: {error}") from None


def _connection(address: Address, settings: dict[str, Any]) -> Connection:
    settings = dict(settings)
    kind = SSLConnection if settings.pop("ssl", False) else Connection
    return kind(host=address[0], port=address[1], protocol=2, socket_timeout=None, **settings)


async def _exchange(connection: Connection, commands: Sequence[Command]) -> list[Any]:
    async with asyncio.timeout(TIMEOUT_S):
        await connection.send_packed_command(b"".join(connection.pack_commands(commands)), check_health=False)
        return [await connection.read_response() for _ in commands]


async def _ask_once(address: Address, settings: dict[str, Any], command: Command) -> Any:
    connection = _connection(address, settings)
    try:
        return (await _exchange(connection, [command]))[0]
    finally:
        await connection.disconnect(nowait=True)
