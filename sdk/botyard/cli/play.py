"""`botyard play`: one match, in this process."""

import json
import os
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from botyard._errors import BotyardError, InputError, writing
from botyard._shell import shell_line
from botyard.arena.inputs import check_writable
from botyard.arena.loop import WatchedMatch
from botyard.arena.seating import MatchSettings, seated
from botyard.bot.source import AnyBot
from botyard.cli import local
from botyard.cli.human import Human
from botyard.cli.output import count
from botyard.match.documents import to_data
from botyard.match.record import Record
from botyard.match.referee import Referee
from botyard.match.summary import Match
from botyard.runner.isolated import EXIT_SECONDS
from botyard.runner.pipes import private_copy
from botyard.runner.player import Player
from botyard.runner.players import open_beside_others

_LINES_PER_DRAWING = 40


class ShownMatch(WatchedMatch):
    """Prints what a spectator sees: each event, or in a game without any, each move."""

    _moves = _events = _lines = 0

    def play_to_end(self) -> None:
        self._draw()
        super().play_to_end()
        if self._lines:
            self._draw()

    def step(self, seat: int) -> None:
        super().step(seat)
        referee = self.referee
        moves = referee.public_moves[self._moves :]
        told = referee.events[self._events :]
        if not referee.events:
            told = [f"{referee.setup.bots[move.seat]}: {move.action}" for move in moves]
        self._moves, self._events = referee.move_count, len(referee.events)
        for line in told:
            print(line)
        self._lines += len(told)
        if self._lines >= _LINES_PER_DRAWING:
            self._draw()

    def _draw(self) -> None:
        referee = self.referee
        print(f"\n{referee.game.describe(referee.state.view(None), referee.setup.bots).rstrip()}\n")
        self._lines = 0


def run(
    settings: MatchSettings, bots: Sequence[str], seed: str, show: bool, record: Path | None, as_json: bool
) -> None:
    status = 1
    try:
        _play(settings, bots, seed, show, record, as_json)
        status = 0
    except (InputError, KeyboardInterrupt) as error:
        status = 2 if isinstance(error, InputError) else 130
        raise
    finally:
        threading.Thread(target=_leave_without_the_bots, args=[status], daemon=True).start()


def _leave_without_the_bots(status: int) -> None:
    """Python would wait for ever for a thread or a process that a bot has left running."""
    threading.main_thread().join()
    time.sleep(EXIT_SECONDS)
    if multiprocessing := sys.modules.get("multiprocessing"):
        for child in multiprocessing.active_children():
            child.kill()
    os._exit(status)


def _open(bot: AnyBot) -> Player:
    return Human() if bot == "human" else open_beside_others(bot)


def _play(
    settings: MatchSettings, bots: Sequence[str], seed: str, show: bool, record: Path | None, as_json: bool
) -> None:
    if record:
        check_writable(record)
    output = _reserve_output(as_json)
    with seated(bots, settings.game, _open) as players:
        print(f"Playing {settings.game} with --seed {shell_line([seed])}")
        match = (ShownMatch if show else WatchedMatch)(settings.setup(seed, players), players)
        match.play()
        match.finish()
    result = match.referee.result()
    if as_json:
        print(json.dumps(to_data(result) | {"seed": seed}, indent=2), file=output, flush=True)
    elif result.error is None:
        _print_result(result)
    _print_incidents(match.referee)
    if record:
        _save(match.record(), record)
        print(f"To step through it: {shell_line(['botyard', 'replay', 'show', str(record)])}")
    if result.error is not None:
        if match.game_traceback != result.error:
            print(match.game_traceback, file=sys.stderr)
        raise BotyardError(f"The match was aborted, and no bot is to blame. {result.error}")


def _reserve_output(as_json: bool) -> IO[str]:
    """Standard output, out of the bots' reach.

    With JSON, all else goes to standard error for good, since bots print at exit too.
    """
    sys.stdout.flush()
    output = private_copy(1)
    if as_json:
        os.dup2(2, 1)
    sys.stdout, sys.stderr = private_copy(1), private_copy(2)
    return output


def _print_result(result: Match) -> None:
    seats = sorted(range(len(result.bots)), key=result.ranks.__getitem__)
    columns = ["Rank", "Bot", "Seat", "Score", "Forfeit"][: 4 + any(result.forfeits)]
    rows = [
        [
            str(result.ranks[seat]),
            result.bots[seat],
            str(seat),
            f"{result.scores[seat]:g}",
            result.forfeits[seat] or "",
        ]
        for seat in seats
    ]
    print()
    local.print_table(columns, [row[: len(columns)] for row in rows], left=["Bot", "Forfeit"])


def _print_incidents(referee: Referee) -> None:
    lines = []
    for incident in referee.incidents:
        name = referee.setup.bots[incident.seat]
        what = f"forfeited ({incident.kind})" if incident.action is None else "was refused"
        lines.append(f"{name} {what} after {count(incident.move, 'move')}: {incident.message[:300]}")
    for line in dict.fromkeys(lines):  # A bot that is refused mostly gives the same answer again.
        print(line)


def _save(record: Record, path: Path) -> None:
    with writing(path):
        record.save(path)
