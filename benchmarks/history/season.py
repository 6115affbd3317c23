"""Plays a ladder into a store with the server's own parts, but without bots, sockets or waiting."""

import time
import zlib
from collections.abc import Mapping
from dataclasses import replace
from random import Random

from botyard.match.documents import to_json
from botyard.match.record import record_of, summary_of
from botyard.match.referee import Referee
from botyard.match.summary import Match, Setup
from botyard.tournament.log import Scheduled, Started
from botyard.tournament.planned_match import MatchKey
from botyard.tournament.settings import RULES_VERSION
from botyard.v1.files_relay_pb2 import FileStoreLink
from botyard.v1.organise_pb2 import CreateTournamentRequest
from botyard.v1.relay_pb2 import Enrolment, OrganiserToken
from botyard.v1.stored_pb2 import Account, Opened
from botyard_server.cluster import players
from botyard_server.cluster.cluster import Cluster
from botyard_server.cluster.transaction import OwnedLane, Writer
from botyard_server.director.archiving.archiver import Archiver
from botyard_server.director.archiving.policy import ArchivePolicy
from botyard_server.director.catalog import Catalog
from botyard_server.director.contests.notices import Notices
from botyard_server.director.creation import Creation
from botyard_server.director.dispatch import Dispatcher
from botyard_server.director.file_store_link import link_file_store
from botyard_server.director.tournaments import Tournaments
from botyard_server.hosting.journal import Journal
from botyard_server.hosting.originals import deletions
from botyard_server.identity.accounts import Accounts
from botyard_server.identity.lookup import AccountLookup
from botyard_server.identity.tokens import hash_token
from botyard_server.runtime.clock import NodeClock
from botyard_server.runtime.pacer import Pacer
from botyard_server.runtime.runtime import Runtime
from botyard_server.store.files.linked import LinkedFileStore
from botyard_server.store.files.port import FileStore
from botyard_server.store.names import CURSORS, DIRECTOR
from botyard_server.store.port import Store

LADDER, LANE, SEATS = "ladder", "lane-1", 4
ORGANISER_TOKEN = "history-token-of-the-organiser"
TOKENS = {f"bot {number}": f"history-token-{number}" for number in range(200)}
SECONDS_A_MATCH = 86_400 / 40_000
# So few that the director's write is an ordinary one.
MATCHES_A_WRITE = 32
POLICY = ArchivePolicy(small_batch=ArchivePolicy.full_batch, quiet_s=0, rest=0)


class Season:
    """Its clock runs with the matches. It goes on where the store has got to."""

    def __init__(
        self,
        store: Store,
        files: FileStore,
        cluster: Cluster,
        lanes: Mapping[str, OwnedLane],
        runtime: Runtime,
    ) -> None:
        self._store = store
        self._cluster = cluster
        self._lanes = lanes
        self._runtime = runtime
        self._writer = writer = Writer(lanes[DIRECTOR])
        self._files = LinkedFileStore(files, store, self, runtime)
        self._catalog = Catalog(store, self._files, runtime.metrics)
        self._tournaments = Tournaments(writer, self._catalog, Pacer(runtime.clock), runtime.clock)
        self._dispatcher = Dispatcher(writer, cluster, runtime.clock, has_held_round=lambda id: False)
        self._journal = Journal(lanes[LANE])
        self.versions: dict[str, str] = {}
        self._players = {name: players.account(name) for name in TOKENS}
        self.played = 0

    async def link_file_store(self, request: FileStoreLink) -> FileStoreLink:
        async with self._writer.transaction():
            return await link_file_store(request, self._writer, self._store)

    async def load(self, game: str) -> None:
        await self._tournaments.load()
        if LADDER not in self._tournaments.active:
            await self._create(game)
        await self._journal.recover(self._store)
        self.played = int(await self._store.get_one(DIRECTOR, CURSORS, LANE) or 0)

    async def play_until(self, results: int) -> None:
        archiver = self._archiver(POLICY)
        while self.played < results:
            await self._play_some(min(MATCHES_A_WRITE - self.played % MATCHES_A_WRITE, results - self.played))
            if self.played % POLICY.full_batch == 0:
                await self._archive(archiver)
        # As a server does once no match has ended for a while.
        await self._archive(self._archiver(replace(POLICY, small_batch=1)))
        await self._archive(archiver)
        for lane in self._lanes.values():
            await lane.release()

    async def _create(self, game: str) -> None:
        writer, clock, tournaments = self._writer, self._runtime.clock, self._tournaments
        accounts = Accounts(writer, AccountLookup(self._store), self._cluster.sessions, clock)
        notices = Notices(tournaments, self._cluster, clock)
        creation = Creation(writer, self._catalog, self._files, tournaments, notices, self._runtime)
        settings = {"game": game, "table": SEATS, "clock": "600+1", "stages": [{"format": "ladder"}]}
        request = CreateTournamentRequest(
            tournament_id=LADDER, settings_json=to_json(settings).decode(), rules_version=RULES_VERSION
        )
        bots = [Account(name=name, token_hash=hash_token(token)) for name, token in TOKENS.items()]
        async with writer.transaction():
            await accounts.enrol(Enrolment(accounts=bots))
            await accounts.set_organiser_token(OrganiserToken(token_hash=hash_token(ORGANISER_TOKEN)))
            await creation.create(request, *await creation.prepare(request))
            tournaments.write(loaded := tournaments.active[LADDER], Started(at=clock.wall()))
            job = loaded.tournament.pairing_job(clock.wall())
            assert job
            tournaments.write(loaded, job())

    async def _play_some(self, count: int) -> None:
        """The tables are drawn at random, which is quicker than the ladder's own choice."""
        random, names = Random(self.played), list(TOKENS)
        loaded, now = self._tournaments.active[LADDER], self._runtime.clock.wall
        tournament, dispatcher, ended = loaded.tournament, self._dispatcher, []
        async with self._writer.transaction():
            for number in range(self.played + 1, self.played + count + 1):
                bots, id = random.sample(names, SEATS), MatchKey(1, 1, number, 0, 1).match_id(LADDER)
                versions = [self.versions.get(bot, "") for bot in bots]
                self._tournaments.write(loaded, Scheduled(at=now(), id=id, bots=bots, versions=versions))
                setup = tournament.setup(tournament.running[id])
                dispatcher.start(setup, [self._players[bot] for bot in bots], LANE, (), 0)
                started_at = dispatcher.running[id].match.started_at
                ended.append(self._host(replace(setup, bot_versions=versions, started_at=started_at), random))
            for match in ended:
                dispatcher.finish(await self._tournaments.record(LADDER, match))
                self.played += 1
            dispatcher.take_unsent()
            await self._journal.save()
            self._writer.put(CURSORS, LANE, b"%d" % self.played)
            await self._tournaments.take_snapshots()

    def _host(self, setup: Setup, random: Random) -> Match:
        referee = Referee(setup, tell_events=False)
        while referee.asked:
            seat, legal = next(iter(referee.asked.items()))
            # Half of the moves take from 0.1 to 0.6 s.
            referee.answer(seat, random.choice(legal), min(int(random.lognormvariate(5.5, 1.3)), 20_000))
        result = summary_of(record := record_of(referee))
        self._journal.open(Opened(order=self._dispatcher.running[setup.id].order))
        self._journal.close(setup.id, to_json(result), zlib.compress(to_json(record), 1))
        return result

    def _archiver(self, policy: ArchivePolicy) -> Archiver:
        parts = self._writer, self._catalog, self._files, self._tournaments, self._cluster
        return Archiver(*parts, Pacer(self._runtime.clock), policy, self._runtime)

    async def _archive(self, archiver: Archiver) -> None:
        await archiver.catch_up()
        for deletion in await deletions(self._store, LANE):
            self._journal.delete(deletion)
            await self._journal.save()


async def play(store: Store, files: FileStore, game: str, results: int, versions: bool = False) -> None:
    """Until the ladder has that many results. With `versions`, each bot has a digest, as in a contest."""
    began = time.time() - 1_000_000 * SECONDS_A_MATCH
    season: Season | None = None

    def now() -> float:
        return began + (season.played if season else 0) * SECONDS_A_MATCH + time.monotonic() % 1e-3

    runtime = Runtime(NodeClock(wall=now))
    cluster = Cluster(store, runtime, reconnect_s=0)
    cluster.peers.owners = await store.owners()
    lanes = {name: lane for name in (DIRECTOR, LANE) if (lane := await cluster.peers.claim(name))}
    season = Season(store, files, cluster, lanes, runtime)
    if versions:
        season.versions = {name: runtime.random_hex(32) for name in TOKENS}
    await season.load(game)
    await season.play_until(results)
