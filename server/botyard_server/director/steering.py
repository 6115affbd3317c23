"""The organiser's controls and rulings, each of which becomes an entry in a tournament's log."""

import asyncio
from datetime import datetime

from botyard import InputError, Match
from botyard.match.documents import from_json
from botyard.tournament import log as entries
from botyard.tournament.contest.updates import update_entry
from botyard.tournament.deadlines import parse_deadline
from botyard.tournament.log import Entry
from botyard.tournament.planned_match import full_match_id, names_a_match
from botyard.tournament.settings_checks import settings_from_json
from botyard.tournament.tournament import Tournament
from botyard.v1.organise_pb2 import PublishRoundRequest, PublishRoundResponse, SteerTournamentRequest
from botyard_server.cluster.transaction import Writer
from botyard_server.director.catalog import Catalog
from botyard_server.director.contests.builds import Builds
from botyard_server.director.loaded import LoadedTournament
from botyard_server.director.tournaments import Tournaments
from botyard_server.runtime.clock import NodeClock
from botyard_server.store.damage import decoding


class Steering:
    def __init__(
        self, writer: Writer, catalog: Catalog, tournaments: Tournaments, builds: Builds, clock: NodeClock
    ) -> None:
        self._writer = writer
        self._catalog = catalog
        self._tournaments = tournaments
        self._builds = builds
        self._clock = clock

    async def prepare(self, request: SteerTournamentRequest) -> Match | None:
        """The reads that come before the transaction. Returns the match to rerun, which may be archived."""
        await self._tournaments.read_ahead(request.tournament_id, is_urgent=True)
        subject = request.subject.strip().lower()
        if request.action != request.ACTION_RERUN or not names_a_match(subject):
            return None
        listing = await self._catalog.listing(id := full_match_id(request.tournament_id, subject))
        with decoding(f"the listing of the match {id}"):
            return from_json(Match, listing.match_json)

    async def steer(self, request: SteerTournamentRequest, match: Match | None) -> None:
        """`match` is what `prepare` gave."""
        loaded, now = await self._tournaments.open(request.tournament_id), self._clock.wall()
        if request.action == request.ACTION_UPDATE:
            entry = await asyncio.to_thread(_update, loaded.tournament, request, now)
        elif match:
            entry = entries.MatchRerun(at=now, match=match, reason=request.reason)
        else:
            entry = _entry(request, now)
        if isinstance(entry, entries.Rerun | entries.MatchRerun):
            await self._rerun(loaded, entry)
        else:
            await loaded.run(lambda: self._tournaments.write(loaded, entry))
        if isinstance(entry, entries.Rejected):
            self._builds.note_rejected(request.tournament_id, entry.number, entry.reason)
        elif isinstance(entry, entries.Cancelled) and loaded.tournament.contest:
            await self._builds.reject_waiting(loaded.tournament)

    async def publish(self, loaded: LoadedTournament, request: PublishRoundRequest) -> PublishRoundResponse:
        tournament = loaded.tournament
        stage, round = named = await loaded.run(
            lambda: tournament.round_to_publish(request.stage, request.round)
        )
        if not (repeated := named != tournament.held):
            entry = entries.Published(at=self._clock.wall(), stage=stage, round=round, reason=request.reason)
            await loaded.run(lambda: self._tournaments.write(loaded, entry))
        return PublishRoundResponse(stage=stage, round=round, repeated=repeated)

    async def _rerun(self, loaded: LoadedTournament, ruling: entries.Rerun | entries.MatchRerun) -> None:
        """Everything is read before anything changes, so that a failed read leaves no half of a ruling."""
        if isinstance(ruling, entries.MatchRerun):
            ids = [ruling.match.id]
        else:
            ids = await loaded.run(lambda: loaded.tournament.ended_matches(ruling.heat))
        rows = await self._catalog.rows_that_void(ids)
        await loaded.run(lambda: self._tournaments.write(loaded, ruling))
        for (table, id), row in rows.items():
            self._writer.put(table, id, row)


def _update(tournament: Tournament, request: SteerTournamentRequest, at: float) -> Entry:
    contest, edited = tournament.require_contest(), settings_from_json(request.settings_json)
    return update_entry(contest, tournament.settings, edited, at, request.reason)


def _entry(request: SteerTournamentRequest, at: float) -> Entry:
    subject, reason = request.subject, request.reason
    if request.action == request.ACTION_EXTEND:
        return entries.Extended(at=at, until=_deadline(request.until), reason=reason)
    choices: dict[int, Entry] = {
        request.ACTION_START: entries.Started(at=at),
        request.ACTION_PAUSE: entries.Paused(at=at, reason=reason),
        request.ACTION_RESUME: entries.Resumed(at=at),
        request.ACTION_CANCEL: entries.Cancelled(at=at, reason=reason),
        request.ACTION_CLOSE: entries.Closed(at=at, reason=reason),
        request.ACTION_ADD: entries.Added(
            at=at,
            bot=subject,
            reason=reason,
            reference=request.reference,
            remote=request.remote,
            launched=request.launched,
            replaces=request.replaces,
        ),
        request.ACTION_WITHDRAW: entries.Withdrawn(at=at, bot=subject, reason=reason),
        request.ACTION_DISQUALIFY: entries.Disqualified(at=at, bot=subject, reason=reason),
        request.ACTION_REINSTATE: entries.Reinstated(at=at, bot=subject, reason=reason),
        request.ACTION_RERUN: entries.Rerun(at=at, heat=subject, reason=reason),
        request.ACTION_REJECT: entries.Rejected(at=at, number=request.submission, reason=reason),
    }
    if request.action not in choices:
        raise InputError("The request names no action that this server knows.")
    return choices[request.action]


def _deadline(text: str) -> datetime:
    """It must have an offset: the server's own time zone means nothing to the organiser."""
    try:
        if datetime.fromisoformat(text).tzinfo:
            return parse_deadline(text)
    except ValueError:
        pass
    raise InputError(f"The new deadline should be a time like 2030-01-31T18:00:00+01:00, not {text!r}.")
