"""A tournament's exported folder as a static site."""

import os
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context, parent_process
from pathlib import Path

from botyard import BotyardError, InputError, Match, Record
from botyard.match.record import write_whole
from botyard.tournament.export import record_path
from botyard.viewer.replay import Replay
from botyard_server.web.archive import Archive
from botyard_server.web.pages.painter import Page, Painter
from botyard_server.web.targets import Target

# Below this, starting processes costs more than it saves.
REPLAYS_FOR_A_POOL = 6


def write_site(folder: str | os.PathLike[str], out: str | os.PathLike[str]) -> Path:
    """Reads results.json and the records, and nothing else. Returns the path of the front page."""
    folder, out = Path(folder), Path(out)
    archive = Archive(folder)
    try:
        out.mkdir(parents=True, exist_ok=True)
        matches = [archive.match(id) for id in _write_linked_pages(archive, out)]
        write = partial(_write_match, folder, out, archive.id)
        if len(matches) < REPLAYS_FOR_A_POOL:
            list(map(write, matches))
        else:
            with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=_end_with_parent) as pool:
                list(pool.map(write, matches))
    except OSError as error:
        raise InputError(
            f"{error.filename2 or error.filename or out} cannot be written: {error.strerror}."
        ) from None
    return out / "index.html"


def _write_linked_pages(archive: Archive, out: Path) -> list[str]:
    """Follows every link from the front page, so that none can be broken. Returns the matches linked to."""
    waiting = [Target("tournament", archive.id)]
    seen = set(waiting)

    def address(target: Target) -> str:
        if target not in seen:
            seen.add(target)
            waiting.append(target)
        return target.file_name()

    painter = Painter(address, live=False)
    for target in waiting:  # It grows on the way.
        if target.kind != "match":
            _save(painter, painter.page(archive, target), out / target.file_name(), archive.id)
    return [target.id for target in waiting if target.kind == "match"]


def _write_match(folder: Path, out: Path, tournament: str, match: Match) -> None:
    painter, path = _painter(), record_path(folder, match.id)
    if match.status in ("finished", "aborted") or path.exists():
        page = painter.ended(match, partial(_replay, path))
    else:
        page = painter.problem(404, "This match has no replay", "It had not ended.")
    _save(painter, page, out / Target("match", match.id).file_name(), tournament)


def _replay(path: Path) -> Replay:
    record = Record.load(path)
    try:
        return Replay(record)
    except BotyardError as error:
        raise InputError(f"{path}: {error}") from None


def _end_with_parent() -> None:
    """A pool's workers would wait for work for ever if their parent were killed."""

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


@cache
def _painter() -> Painter:
    return Painter(Target.file_name, live=False)


def _save(painter: Painter, page: Page, path: Path, tournament: str) -> None:
    menu = {kind.capitalize(): painter.link(kind, id=tournament) for kind in ("tournament", "standings")}
    write_whole(path, painter.theme.document(page.title, page.body, menu).encode())
