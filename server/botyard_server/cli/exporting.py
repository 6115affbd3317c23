"""`tournament export`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from botyard import InputError
from botyard.cli.common import print_json
from botyard.cli.output import Bar, count, tell
from botyard.tournament.entrants import read_entrants
from botyard.tournament.export import RESULTS
from botyard.tournament.file import TournamentFile
from botyard.tournament.names import name_key
from botyard_server.cli.target import Target, open_target
from botyard_server.local.folder import RunFolder

Columns = Mapping[str, Mapping[str, str]]


def export(
    which: str | None,
    out: Path | None,
    listed: Path | None,
    site: bool,
    server: str | None,
    token: str | None,
    as_json: bool,
) -> None:
    source = out if out and not server and RunFolder(out).is_begun else None
    if source and which and RunFolder(Path(which)).is_begun:
        source = None
    with open_target(which, source, server, token, ended_too=True) as target:
        folder = out or (target.folder.path if target.folder else Path(target.id))
        _check_free(folder, target)
        results = target.client.export(target.id, folder, columns=_columns(target, folder, listed))
    if site:
        _write_site(folder)
    if as_json:
        print_json(results)
        return
    played = sum(match["status"] != "running" for match in results["matches"])
    tell(f"Wrote the results of {target.id} to {folder}, with {count(played, 'record')}.")
    if results["seed"] is None:
        tell("It has not ended, so its seed is left out, and an audit cannot check the deals yet.")
    if site:
        tell(f"The site starts at {folder / 'site' / 'index.html'}")


def _write_site(folder: Path) -> None:
    from botyard_server.web.export import write_site

    with Bar("Writing the site", narrates=True) as bar:

        def progress(done: int, total: int) -> None:
            if total:  # In tenths, so that a log gets a few lines.
                bar.describe(f"Drawing {count(total, 'replay')}: {done * 10 // total * 10}%")
                bar.update(done, total)

        write_site(folder, folder / "site", progress)


def _check_free(folder: Path, target: Target) -> None:
    """Records of two tournaments in one folder would fail its audit."""
    found = None
    with suppress(OSError, ValueError, KeyError, TypeError):
        results = json.loads((folder / RESULTS).read_bytes())
        found = results["id"], results["seed_hash"]
    if RunFolder(folder).is_begun:
        notes = RunFolder(folder).read()
        found = notes.id, notes.seed_hash
    if found not in (None, (target.id, target.client.tournament(target.id).seed_hash)):
        raise InputError(f"{folder} holds the results of another tournament. Use another --out.")


def _columns(target: Target, folder: Path, listed: Path | None) -> Columns:
    """A run's own folder keeps its columns. A copy elsewhere is for publishing, and has none unless asked."""
    if listed is None:
        return RunFolder(folder).read().columns if RunFolder(folder).is_begun else {}
    entrants = (
        TournamentFile.load(listed).entrants if listed.suffix.lower() == ".toml" else read_entrants(listed)
    )
    by_key = {name_key(each.name): each.columns for each in entrants}
    return {row.bot: by_key.get(name_key(row.bot), {}) for row in target.client.standings(target.id)}
