"""Before play: `tournament plan` and `create`, and the check that each bot loads."""

from pathlib import Path
from tempfile import TemporaryDirectory

from botyard import Client
from botyard.arena.pool import cores
from botyard.cli.common import print_json
from botyard.cli.local import shell_line
from botyard.cli.output import Bar, count, say, some, tell
from botyard.client.address import Address
from botyard.match.documents import to_data
from botyard.tournament.file import TournamentFile
from botyard.tournament.plan import plan as plan_of
from botyard.tournament.terminal.reports import plan_view
from botyard_server.cli.screen import draw, stop_on_sigterm
from botyard_server.cli.target import SEARCHED, has_ended
from botyard_server.launcher.launcher import allow_open_files
from botyard_server.launcher.lineup import Lineup, Trial
from botyard_server.launcher.pool import Pool
from botyard_server.local.enrolment import without_accounts
from botyard_server.local.run import newcomers, sandbox_for


def plan(path: Path, jobs: int | None, memory_mib: int, as_json: bool) -> None:
    file = TournamentFile.load(path)
    stop_on_sigterm()
    allow_open_files(0)
    with TemporaryDirectory() as logs, Pool(idle_kept=0) as pool:
        lineup = Lineup(file.entrants, pool, Path(logs), sandbox_for(file, memory_mib, path))
        failed = try_out(lineup, file, jobs or cores())
    if strays := newcomers(file, TournamentFile.load(path)):
        say(f"Written while the bots loaded, and taken for entries unless you delete them: {some(strays)}.")
    outline = plan_of(file.settings)
    remote = [each.name for each in file.entrants if not each.run]
    if as_json:
        broken = [{"bot": each.entrant.name, "run": each.entrant.run, "error": each.error} for each in failed]
        print_json(to_data(outline) | {"remote": remote, "not_loading": broken})
        return
    draw(plan_view(outline))
    if remote:
        tell(f"To connect by themselves: {some(remote)}.")
    if failed:
        tell(failures(failed, len(lineup.bots)))
    elif lineup.bots:
        tell(f"Every launched bot loads{', confined' if file.sandbox else ''}.")


def try_out(lineup: Lineup, file: TournamentFile, jobs: int) -> list[Trial]:
    """Those that do not load."""
    failed = []
    with Bar("Loading bots") as bar:
        for done, trial in enumerate(lineup.try_out(file.settings.game, jobs), 1):
            bar.update(done, len(lineup.bots))
            if trial.error:
                failed.append(trial)
    return failed


def failures(failed: list[Trial], launched: int) -> str:
    lines = (f"  {each.entrant.name}: {each.error}" for each in failed)
    return "\n".join(
        [f"{len(failed):,} of {count(launched, 'launched bot')} cannot play, and will forfeit:", *lines]
    )


def create(path: Path, id: str | None, server: str | None, token: str | None, as_json: bool) -> None:
    file = TournamentFile.load(path)
    with Client(server, token) as client:
        status = client.tournament(client.create_tournament(file, id=id))
        unknown = [each.name for each in without_accounts(client, file.entrants)]
        every = client.tournaments(limit=SEARCHED)
    launched = [each.name for each in file.entrants if each.run]
    if as_json:
        print_json(to_data(status) | {"without_accounts": unknown, "to_launch": launched})
    else:
        tell(f"Created {status.id}. Publish the hash of its seed, for the audit: {status.seed_hash}")
    if twins := [t.id for t in every if t.name == status.name and t.id != status.id and not has_ended(t)]:
        say(f"Of the same name, and not ended: {some(twins)}. To undo: botyard tournament cancel {status.id}")
    if file.settings.start == "manual":
        say(f"It waits for `botyard tournament start {status.id}`.")
    if unknown:
        say(f"Without a token, so far: {some(unknown)}. Use `botyard bots import FILE` or `bots add NAME`.")
    if launched:
        address = ",".join(map(str, Address.parse_all(server)))
        line = shell_line(["botyard", "tournament", "run", str(path), "--server", address, "--id", status.id])
        say(f"A server runs no bots, so it waits for {some(launched)}. Launch them with:\n  {line}")
