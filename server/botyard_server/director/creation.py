"""New tournaments."""

import asyncio
import re
import unicodedata
from itertools import count

import structlog

from botyard import InputError
from botyard._errors import SettingsDiffer
from botyard.match.documents import to_json
from botyard.match.seeds import SEED_BYTES
from botyard.tournament.log import Frozen
from botyard.tournament.settings import RULES_VERSION, Settings
from botyard.tournament.settings_checks import check_deadlines, settings_from_json
from botyard.tournament.side_event import side_event_freeze
from botyard.tournament.tournament import Tournament
from botyard.v1.organise_pb2 import CreateTournamentRequest, CreateTournamentResponse
from botyard.v1.stored_pb2 import StoredTournament
from botyard_server.cluster.transaction import Writer
from botyard_server.director.catalog import Catalog
from botyard_server.director.contests.notices import Notices
from botyard_server.director.loaded import LoadedTournament
from botyard_server.director.tournaments import Tournaments
from botyard_server.runtime.runtime import Runtime
from botyard_server.store.files.linked import LinkedFileStore
from botyard_server.store.names import (
    ACTIVE,
    DELETED,
    DIRECTOR,
    EXPIRING,
    LATEST_CONTEST,
    NEWER_THAN_1_0,
    SERVER,
    SUMMARIES,
    TOURNAMENTS,
)

log = structlog.get_logger()


class Creation:
    """Work that grows with the number of entrants is done in a thread, so that matches go on meanwhile."""

    def __init__(
        self,
        writer: Writer,
        catalog: Catalog,
        files: LinkedFileStore,
        tournaments: Tournaments,
        notices: Notices,
        runtime: Runtime,
    ) -> None:
        self._writer = writer
        self._catalog = catalog
        self._files = files
        self._tournaments = tournaments
        self._notices = notices
        self._runtime = runtime

    async def prepare(self, request: CreateTournamentRequest) -> tuple[Settings, LoadedTournament | None]:
        """The checks and reads that come before the transaction. Returns the last arguments of `create`."""
        settings = await asyncio.to_thread(_settings_of, request)
        if settings.submissions:
            await self._files.require()
            if source := settings.submissions.source:
                await self._tournaments.read_ahead(source, is_urgent=True)
                return settings, await self._tournaments.as_published(source)
        return settings, None

    async def create(
        self, request: CreateTournamentRequest, settings: Settings, source: LoadedTournament | None = None
    ) -> CreateTournamentResponse:
        """`source` is what `Tournaments.as_published` gave for the contest of a side event."""
        id = request.tournament_id or await self._free_id(settings.name)
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", id):
            raise InputError("A tournament's id has up to 64 lower-case letters, digits and hyphens.")
        seed = request.seed if settings.rehearsal else self._runtime.random_hex(SEED_BYTES)
        if existing := await self._catalog.tournament(id):
            await asyncio.to_thread(_check_same, id, existing, settings, seed)
            return CreateTournamentResponse(tournament_id=id)
        if await self._is_deleted(id):
            raise InputError(f"The id {id!r} is that of a deleted tournament, and cannot be used again.")
        check_deadlines(settings, self._runtime.clock.wall())
        rules_version = min(request.rules_version or 1, RULES_VERSION)
        tournament = await asyncio.to_thread(Tournament, id, settings, seed, rules_version)
        loaded = LoadedTournament(tournament, await asyncio.to_thread(settings.model_dump_json))
        if settings.submissions and settings.submissions.source:
            frozen = await self._freeze_of_side_event(settings, settings.submissions.source, source)
            await asyncio.to_thread(self._tournaments.write, loaded, frozen)
        elif settings.submissions:
            self._writer.put(SERVER, LATEST_CONTEST, id.encode())
            self._notices.note_new_contest(id)
        if settings.submissions:
            self._writer.put(EXPIRING, id, b"")
        if tournament.needs_newer_client:
            self._writer.put(NEWER_THAN_1_0, id, b"")
        summary = await asyncio.to_thread(tournament.summary)
        stored = StoredTournament(
            settings_json=loaded.settings_json.encode(), seed=seed, rules_version=rules_version
        )
        self._tournaments.active[id] = loaded
        self._writer.put(TOURNAMENTS, id, stored.SerializeToString())
        self._writer.put(ACTIVE, id, b"")
        self._writer.put(SUMMARIES, id, to_json(summary))
        self._writer.append(TOURNAMENTS, id.encode())
        log.info("tournament created", tournament=id, entrants=len(settings.entrants))
        return CreateTournamentResponse(tournament_id=id)

    async def _freeze_of_side_event(
        self, settings: Settings, source_id: str, published: LoadedTournament | None
    ) -> Frozen:
        latest = await self._tournaments.open(source_id)  # It may have been deleted meanwhile.
        source = published or latest
        if original := source.tournament.require_contest().settings.source:
            raise InputError(f"{source_id} is a side event itself. Take the submissions from {original}.")
        now = self._runtime.clock.wall()
        return await source.run(lambda: side_event_freeze(settings, source.tournament, now))

    async def _is_deleted(self, id: str) -> bool:
        return await self._catalog.store.get_one(DIRECTOR, DELETED, id) is not None

    async def _free_id(self, name: str) -> str:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        stem = re.sub(r"[^a-z0-9]+", "-", plain)[:40].strip("-") or "tournament"
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        while await self._catalog.tournament(id := next(candidates)) or await self._is_deleted(id):
            await asyncio.sleep(0)
        return id


def _settings_of(request: CreateTournamentRequest) -> Settings:
    return settings_from_json(request.settings_json).model_copy(
        update={"rehearsal": request.HasField("seed")}
    )


def _check_same(id: str, existing: StoredTournament, settings: Settings, seed: str) -> None:
    old = Settings.model_validate_json(existing.settings_json)
    changed = ["seed" if key == "rehearsal" else key for key, value in settings if getattr(old, key) != value]
    if old.rehearsal and settings.rehearsal and existing.seed != seed:
        changed.append("seed")
    if changed:
        raise SettingsDiffer(
            f"The tournament {id!r} was created with other settings. These differ: {', '.join(changed)}."
        )
