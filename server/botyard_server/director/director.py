"""One term as director: it reads results, decides what is played next, and answers calls."""

import asyncio
from functools import partial

from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import BoolValue

from botyard import InputError, Unavailable
from botyard.v1 import organise_pb2 as organise
from botyard.v1 import watch_pb2 as watch
from botyard.v1.contest_pb2 import Queue
from botyard.v1.files_relay_pb2 import FileStoreLink
from botyard.v1.play_pb2 import Practice
from botyard.v1.relay_pb2 import (
    AllRunningMatches,
    Enrolment,
    Leaving,
    NewToken,
    OrganiserToken,
    Session,
    SnapshotWanted,
)
from botyard.v1.stored_pb2 import Order
from botyard_server.cluster.cluster import Cluster
from botyard_server.cluster.players import SEAT
from botyard_server.cluster.transaction import REPLACED, OwnedLane, Writer
from botyard_server.director.archiving.archiver import Archiver
from botyard_server.director.archiving.policy import ArchivePolicy
from botyard_server.director.catalog import Catalog
from botyard_server.director.contests.contests import Contests
from botyard_server.director.creation import Creation
from botyard_server.director.dispatch import Dispatcher
from botyard_server.director.file_store_link import link_file_store
from botyard_server.director.housekeeping.deletion import Deletion
from botyard_server.director.housekeeping.housekeeper import Housekeeper
from botyard_server.director.housekeeping.renaming import Renaming
from botyard_server.director.housekeeping.spare_uploads import SpareUploads
from botyard_server.director.order_sender import OrderSender
from botyard_server.director.practice import PracticeMatches
from botyard_server.director.queries import Queries
from botyard_server.director.replies import RecentReplies
from botyard_server.director.results import Results
from botyard_server.director.scheduler import Scheduler
from botyard_server.director.single_matches import SingleMatches, empty_setup
from botyard_server.director.steering import Steering
from botyard_server.director.tournaments import Tournaments
from botyard_server.identity.accounts import Accounts
from botyard_server.identity.lookup import AccountLookup
from botyard_server.runtime.pacer import Pacer
from botyard_server.runtime.runtime import Runtime
from botyard_server.runtime.tasks import wait_for
from botyard_server.store.damage import decoding
from botyard_server.store.files.linked import LinkedFileStore
from botyard_server.store.names import DIRECTOR, ORDERS

TURN_S = 0.25
# It rests this many times as long as it worked, so that a busy director takes results in batches.
REST = 4
# And at least this long for each running match, which is a small part of what playing one takes.
REST_PER_MATCH_S = 0.0004
LONGEST_REST_S = 0.1


class Director:
    """All that it holds in memory is read again from the store by the next director."""

    def __init__(
        self,
        lane: OwnedLane,
        cluster: Cluster,
        files: LinkedFileStore,
        pacer: Pacer,
        archiving: ArchivePolicy,
        runtime: Runtime,
    ) -> None:
        self.wake = asyncio.Event()
        self._cluster = cluster
        self._runtime = runtime
        self._writer = writer = Writer(lane)
        catalog = Catalog(cluster.store, files, runtime.metrics)
        lookup, clock = AccountLookup(cluster.store), runtime.clock
        self._accounts = Accounts(writer, lookup, cluster.sessions, clock)
        self._replies = RecentReplies(writer, cluster.store, clock, self.wake)
        self._tournaments = tournaments = Tournaments(writer, catalog, pacer, clock)
        self._dispatcher = dispatcher = Dispatcher(writer, cluster, clock, tournaments.has_held_round)
        self._orders = OrderSender(dispatcher, cluster, clock)
        self._contests = contests = Contests(
            writer, self._replies, catalog, tournaments, dispatcher, cluster, runtime, self.wake
        )
        self._creation = Creation(writer, catalog, files, tournaments, contests.notices, runtime)
        self._steering = Steering(writer, catalog, tournaments, contests.builds, clock)
        self._results = Results(writer, catalog, dispatcher, tournaments, contests.losses, clock)
        self._scheduler = Scheduler(tournaments, dispatcher, contests.uploads, cluster, clock, self.wake)
        self._singles = SingleMatches(writer, lookup, dispatcher, cluster, runtime)
        self._practice = PracticeMatches(self._singles, catalog, dispatcher, cluster.sessions, runtime)
        self._queries = Queries(cluster.store, tournaments, self._scheduler, dispatcher)
        self._renaming = Renaming(writer, cluster.store, lookup, tournaments)
        self._housekeeper = Housekeeper(
            Deletion(writer, catalog, files, tournaments, cluster, clock),
            SpareUploads(writer, cluster.store, files, clock),
        )
        self._archiver = Archiver(writer, catalog, files, tournaments, cluster, pacer, archiving, runtime)

    async def load(self) -> None:
        stored = await self._cluster.store.table(DIRECTOR, ORDERS)
        with decoding("the order of a running match"):
            orders = [Order.FromString(data) for data in stored.values()]
        await self._replies.load()
        await self._tournaments.load()
        self._dispatcher.load(order for order in orders if order.lane)
        self._singles.load(order for order in orders if not order.lane)
        self._practice.load(order.match_id for order in orders)
        await self._results.load()
        await self._contests.load()
        if self._tournaments.active or orders:
            self._cluster.outages.note()

    async def run(self) -> None:
        """Returns when another node has taken over."""
        clock = self._runtime.clock
        backfill = self._runtime.tasks.start(self._tournaments.backfill.run())
        housekeeping = self._runtime.tasks.start(self._housekeeper.run())
        archiving = self._runtime.tasks.start(self._archiver.run())
        try:
            while not self._is_replaced():
                began = clock.cpu()
                try:
                    await self._take_turn()
                except Unavailable:
                    await asyncio.sleep(TURN_S)
                rest_s = max((clock.cpu() - began) * REST, len(self._dispatcher.running) * REST_PER_MATCH_S)
                await asyncio.sleep(min(rest_s, LONGEST_REST_S))
                if not self._results.unread:
                    await wait_for(self.wake, TURN_S)
        finally:
            backfill.cancel()
            archiving.cancel()
            housekeeping.cancel()
            self._scheduler.stop()
            self._runtime.metrics.set_workers(0, 0, Queue())  # The next director has them.

    def note_session(self, player: str, session: Session | None) -> None:
        if session:
            self._contests.note_session(player, session)
        if not player.startswith(SEAT):  # Nothing waits for a worker's seat.
            self.wake.set()

    def note_results(self, lane: str) -> None:
        self._results.unread.add(lane)
        self.wake.set()

    async def serve(self, call_id: str, request: Message) -> bytes:
        """The serialised response."""
        # The store refuses a former director's writes, but nothing else would stop its outdated answers.
        if await self._cluster.peers.has_lost_unawares(DIRECTOR) or self._is_replaced():
            raise Unavailable(REPLACED)
        if (response := await self._contests.serve(call_id, request)) is not None:
            return response
        once, once_after = self._replies.once, self._replies.once_after
        match request:
            case Enrolment():
                return await once(call_id, lambda: self._accounts.enrol(request))
            case organise.ApproveBotRequest():
                return await once(call_id, lambda: self._accounts.approve(request.name))
            case organise.RenameBotRequest():
                return await once(call_id, lambda: self._renaming.rename(request))
            case organise.DeleteTournamentRequest():
                return (await self._housekeeper.delete(request.tournament_id)).SerializeToString()
            case NewToken():
                await once(call_id, lambda: self._accounts.set_token(request))
                await self._accounts.sign_out_old_token(request.name)
                return b""
            case OrganiserToken():
                return await once(call_id, lambda: self._accounts.set_organiser_token(request))
            case FileStoreLink():
                store = self._cluster.store
                return await once(call_id, lambda: link_file_store(request, self._writer, store))
            case organise.CreateTournamentRequest():
                plan = self._creation.prepare(request)
                return await once_after(call_id, plan, lambda both: self._creation.create(request, *both))
            case organise.PublishRoundRequest():
                reading = self._tournaments.read_ahead(request.tournament_id, is_urgent=True)
                return await once_after(call_id, reading, lambda _: self._publish(request))
            case organise.SteerTournamentRequest():
                steering = self._steering
                return await once_after(call_id, steering.prepare(request), partial(steering.steer, request))
            case organise.StartMatchRequest():
                making = asyncio.to_thread(empty_setup, request, len(request.bots))
                return await once_after(call_id, making, partial(self._singles.start_match, request))
            case SnapshotWanted():
                self._tournaments.backfill.want(request.tournament_id)
                return b""
            case Practice():  # Its key makes a repeat harmless.
                if not request.game:  # A guest that comes back to its match need not name the game.
                    async with self._writer.transaction():
                        if await self._practice.exists(request.key):
                            return b""
                setup = await asyncio.to_thread(empty_setup, request, request.players or None)
                async with self._writer.transaction():
                    await self._practice.start(request, setup)
                self.wake.set()
                return b""
        if not isinstance(request, watch.ListMatchesRequest) and (
            id := getattr(request, "tournament_id", "")
        ):
            await self._tournaments.read_ahead(id)
        if isinstance(request, watch.ListStandingsRequest):
            async with self._writer.transaction():
                estimates = await self._queries.pending_rank_estimates(request)
            await self._queries.compute(estimates)
        async with self._writer.transaction():
            return (await self._answer(request)).SerializeToString()

    async def _answer(self, request: Message) -> Message:
        match request:
            case watch.ListTournamentsRequest():
                return await self._queries.tournaments(request)
            case watch.GetTournamentRequest():
                return await self._queries.tournament(request)
            case watch.ListStandingsRequest():
                return await self._queries.standings(request)
            case watch.ListHeatsRequest():
                return await self._queries.heats(request)
            case watch.GetRatingsRequest():
                return await self._queries.ratings(request)
            case watch.ListRulingsRequest():
                return await self._queries.rulings(request)
            case watch.ListMatchesRequest():
                return await self._queries.running_matches(request, with_held=False)
            case AllRunningMatches():
                return await self._queries.running_matches(request.request, with_held=True)
            case Leaving():
                return BoolValue(value=self._dispatcher.is_done(request))
        raise InputError("The director is on an older node, which does not know this request.")

    async def _publish(self, request: organise.PublishRoundRequest) -> organise.PublishRoundResponse:
        loaded = await self._tournaments.open(request.tournament_id)
        response = await self._steering.publish(loaded, request)
        await self._scheduler.pair(loaded)  # So that a round's results and the next one's tables come as one.
        return response

    async def _take_turn(self) -> None:
        async with self._writer.transaction():
            await self._results.take_in()
            self._replies.drop_old()
            self._accounts.close_revoked_sessions()
            if any(beat.lane for beat in self._cluster.peers.alive.values()):
                self._singles.advance()
                self._practice.advance()
                await self._scheduler.advance()
                await self._contests.advance()
            await self._tournaments.take_snapshots()
        self._orders.send()

    def _is_replaced(self) -> bool:
        if not self._cluster.peers.is_claimable(DIRECTOR):
            self._writer.lost = True
        return self._writer.lost
