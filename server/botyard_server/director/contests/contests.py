"""Makes the parts that run contests, and gives each its calls and its place in the director's turn."""

import asyncio

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from botyard import InputError
from botyard.v1 import contest_pb2 as contest
from botyard.v1 import files_relay_pb2 as files
from botyard.v1 import organise_pb2 as organise
from botyard.v1.jobs_pb2 import AuthorCall, NewWorker, WorkerPoll
from botyard.v1.relay_pb2 import Session
from botyard_server.cluster import players
from botyard_server.cluster.cluster import Cluster
from botyard_server.cluster.transaction import Writer
from botyard_server.director.catalog import Catalog
from botyard_server.director.contests.authors import Authors
from botyard_server.director.contests.backstop import Backstop
from botyard_server.director.contests.builds import Builds
from botyard_server.director.contests.challenges import Challenges
from botyard_server.director.contests.file_access import FileAccess
from botyard_server.director.contests.jobs import Jobs
from botyard_server.director.contests.lookup import ContestLookup
from botyard_server.director.contests.losses import Losses
from botyard_server.director.contests.moves import Moves
from botyard_server.director.contests.notices import Notices
from botyard_server.director.contests.placement import Placement
from botyard_server.director.contests.polls import Polls
from botyard_server.director.contests.status import Status
from botyard_server.director.contests.tables import Tables
from botyard_server.director.contests.uploads import Uploads
from botyard_server.director.contests.workers import Workers
from botyard_server.director.dispatch import Dispatcher
from botyard_server.director.replies import RecentReplies
from botyard_server.director.tournaments import Tournaments
from botyard_server.identity.lookup import AccountLookup
from botyard_server.identity.worker_accounts import WorkerAccounts
from botyard_server.runtime.runtime import Runtime

CANCELLED = "Its contest was cancelled while it had no worker."


class Contests:
    def __init__(
        self,
        writer: Writer,
        replies: RecentReplies,
        catalog: Catalog,
        tournaments: Tournaments,
        dispatcher: Dispatcher,
        cluster: Cluster,
        runtime: Runtime,
        wake: asyncio.Event,
    ) -> None:
        store, clock, outages = cluster.store, runtime.clock, cluster.outages
        self._writer = writer
        self._once, self._once_after = replies.once, replies.once_after
        self._tournaments = tournaments
        self._dispatcher = dispatcher
        self._sessions = cluster.sessions
        self._accounts = accounts = WorkerAccounts(writer, store)
        self._workers = workers = Workers(clock)
        self._jobs = jobs = Jobs(writer, store, workers, clock)
        self._lookup = lookup = ContestLookup(store, tournaments, clock)
        self._status = status = Status(accounts, workers, jobs, runtime)
        self.builds = builds = Builds(writer, store, tournaments, jobs, runtime)
        self.uploads = Uploads(writer, tournaments, lookup, AccountLookup(store), builds, cluster, clock)
        self.notices = Notices(tournaments, cluster, clock)
        self._moves = moves = Moves(writer, jobs, dispatcher, cluster, runtime.tasks, wake)
        self.losses = losses = Losses(tournaments, workers, jobs, builds, moves, outages, runtime)
        self._backstop = backstop = Backstop(writer, workers, jobs, moves, outages, runtime)
        self._tables = tables = Tables(tournaments, jobs, dispatcher, cluster, clock)
        self._placement = Placement(tournaments, workers, jobs, tables, losses, backstop, dispatcher, wake)
        self._polls = Polls(writer, accounts, workers, builds, moves, clock, wake)
        self._authors = Authors(writer, tournaments, lookup, builds, status, clock)
        self._challenges = Challenges(writer, tournaments, lookup, jobs, dispatcher, runtime)
        self._file_access = FileAccess(writer, catalog, lookup, jobs)

    async def load(self) -> None:
        """After the tournaments."""
        await self._accounts.load()
        await self._jobs.load()
        await self.uploads.load()
        self.builds.queue_missing()
        for job in self._jobs.by_number.values():
            self._backstop.watch(job)
        for player, session in self._sessions.by_player.items():
            if player.startswith(players.SEAT):
                self._moves.close_if_stale(player, session)

    def note_session(self, player: str, session: Session) -> None:
        if player.startswith(players.SEAT):
            self._moves.close_if_stale(player, session)
        else:
            self.notices.note_session(player, session)

    async def advance(self) -> None:
        """After the scheduler, which starts, freezes and pairs contests as it does other tournaments."""
        self.uploads.forget_overdue()
        await self.losses.drop_silent_workers()
        self._workers.end_rests()
        self._jobs.advance()
        self._backstop.advance()
        self._tables.forget_ended()
        self._call_off_cancelled()
        await self._placement.advance()
        for match_id, job in self._jobs.called_off.items():
            self._dispatcher.abandon(match_id, job.called_off)
        self.notices.send()
        self._status.update_metrics()

    async def serve(self, call_id: str, request: Message) -> bytes | None:
        """The serialised response, or None if the request is not about contests."""
        match request:
            case WorkerPoll():
                return (await self._polls.answer(request)).SerializeToString()
            case files.FileQuestion():
                return (await self._file_access.permit(request)).SerializeToString()
            case AuthorCall():
                return await self._serve_author(call_id, request)
            case files.StoredUpload():
                choosing = self._lookup.choose(request.upload.header.tournament_id)
                return await self._once_after(call_id, choosing, lambda _: self.uploads.log(request))
            case NewWorker():
                return await self._once(call_id, lambda: self._add_worker(request))
            case organise.RevokeWorkerRequest():
                return await self._once(call_id, lambda: self._revoke_worker(request.name))
            case files.UploadQuestion():
                id = await self._lookup.choose(request.header.tournament_id)
            case contest.GetContestRequest():
                id = await self._lookup.choose(request.tournament_id)
            case files.FailedUpload() | contest.GetEnvironmentRequest() | organise.ListWorkersRequest():
                id = ""
            case _:
                return None
        async with self._writer.transaction():
            return (await self._answer(id, request)).SerializeToString()

    async def _answer(self, id: str, request: Message) -> Message:
        match request:
            case files.UploadQuestion():
                return await self.uploads.permit(id, request)
            case files.FailedUpload():
                self.uploads.forget(request.upload.attempt)
                return Empty()
            case contest.GetContestRequest():
                return await self._status.contest(await self._lookup.open(id), self.uploads.under_way(id))
            case contest.GetEnvironmentRequest():
                return self._status.environments()
        return await self._status.workers()

    async def _serve_author(self, call_id: str, call: AuthorCall) -> bytes:
        if (kind := call.WhichOneof("request")) is None:
            raise InputError("The director is on an older node, which does not know this request.")
        choosing, caller = self._lookup.choose(getattr(call, kind).tournament_id), call.caller
        if kind == "use":
            return await self._once_after(
                call_id, choosing, lambda id: self._authors.use(id, caller, call.use.number)
            )
        if kind == "challenge":
            return await self._once_after(
                call_id, choosing, lambda id: self._challenges.queue(id, caller, call.challenge)
            )
        id = await choosing
        if call.get.wait:
            await self._authors.wait_for_verdict(id, caller, call.get.number)
        async with self._writer.transaction():
            if kind == "get":
                return (await self._authors.submission(id, caller, call.get.number)).SerializeToString()
            return (await self._authors.submissions(id, caller, call.list)).SerializeToString()

    async def _add_worker(self, request: NewWorker) -> None:
        self._accounts.add(request)

    async def _revoke_worker(self, name: str) -> None:
        name = self._accounts.revoke(name)
        for worker in [worker for worker in self._workers.known.values() if worker.name == name]:
            await self.losses.drop(worker, is_loss=False)

    def _call_off_cancelled(self) -> None:
        for loaded in self._tournaments.active.values():
            if loaded.tournament.contest and loaded.tournament.status == "cancelled":
                for job in filter(None, map(self._jobs.by_key.get, loaded.tournament.running)):
                    if self._jobs.is_waiting(job):
                        self._moves.call_off(job, CANCELLED)
