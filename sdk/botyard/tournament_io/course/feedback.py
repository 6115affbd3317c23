"""What each student's feedback holds, and where their site expects it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from botyard.bot.cache import Cache, cache_folder
from botyard.match.summary import Match
from botyard.runner.failure_lines import causes_of_forfeits, why_not_loading
from botyard.runner.privacy import is_failure_to_load
from botyard.runner.submission import without_machine_paths
from botyard.tournament.documents import Row
from botyard.tournament.names import file_name, name_key
from botyard.tournament_io.course.class_results import ClassResults
from botyard.tournament_io.course.owners import Owner
from botyard.tournament_io.private_export import PRIVATE

# A contest keeps a log for each match, and a bot may have played thousands.
_LOGS_OF_FORFEITS, _LATEST_LOGS = 20, 5


@dataclass(frozen=True)
class Forfeit:
    match: str
    kind: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Feedback:
    row: Row
    owner: Owner
    forfeits: list[Forfeit]
    losses: list[Match]  # Those to replay.
    log: str
    by_score: bool = False


def feedback_for_all(results: ClassResults, replays: int) -> Iterator[Feedback]:
    played: dict[str, list[Match]] = defaultdict(list)
    for match in results.matches:
        for bot in match.bots:
            played[bot].append(match)
    chosen: set[str] = set()
    for row in (row for row in results.rows if row.bot in results.owners):
        own, owner = played[row.bot], results.owners[row.bot]
        seats = [(match, match.bots.index(row.bot)) for match in own]
        forfeited = [(match, seat) for match, seat in seats if match.forfeits[seat]]
        # A loss that was played out teaches more, and one that another student gets is drawn already.
        lost = [(match, seat) for match, seat in reversed(seats) if match.ranks[seat] > 1]
        lost.sort(key=lambda each: (bool(each[0].forfeits[each[1]]), each[0].id not in chosen))
        if results.by_score:  # Here a loss is a low score, whoever else scored lower.
            lost = sorted(seats, key=lambda each: (bool(each[0].forfeits[each[1]]), each[0].scores[each[1]]))
        log = _log(results, row.bot, [match for match, _ in forfeited], own)
        # The log has what the public reason leaves out.
        reasons, not_loading = causes_of_forfeits(log), why_not_loading(log)
        forfeits = []
        for match, seat in forfeited:
            public = match.forfeit_reasons[seat] or ""
            private = not_loading if not_loading and is_failure_to_load(public) else reasons.get(match.id)
            forfeits.append(Forfeit(match.id, match.forfeits[seat] or "", private or public))
        never_played = bool(not_loading) and len(forfeited) == len(own)
        losses = [] if never_played else [match for match, _ in lost[:replays]]
        chosen.update(match.id for match in losses)
        yield Feedback(
            row=row, owner=owner, forfeits=forfeits, losses=losses, log=log, by_score=results.by_score
        )


def _log(results: ClassResults, bot: str, forfeited: Sequence[Match], played: Sequence[Match]) -> str:
    own = results.folder / PRIVATE / "bots" / file_name(bot)
    ids = dict.fromkeys(match.id for match in (*forfeited[:_LOGS_OF_FORFEITS], *played[-_LATEST_LOGS:]))
    launched = results.folder / "logs" / f"{file_name(bot)}.log"
    if bot in results.first_names and not launched.exists():
        launched = launched.with_name(f"{file_name(results.first_names[bot])}.log")
    files = {
        "": launched,
        **{f"== The build of {path.stem}\n": path for path in sorted(own.glob("submission-*.log"))},
        **{f"== Match {id}\n": own / "logs" / f"{file_name(id)}.log" for id in ids},
    }
    texts = {title: path.read_text("utf-8", "replace") for title, path in files.items() if path.is_file()}
    log = "\n".join(title + text for title, text in texts.items() if text.strip())
    return without_machine_paths(log, Cache(cache_folder()))


def folders_for(owner: Owner, taken: set[str]) -> list[str]:
    """One for each student. `taken` has the keys of those given so far, and gets these."""
    found = []
    for student in owner.students:
        name = file_name(student.name)
        if (participant := student.ids.get("moodle", "")).isdecimal():
            # Moodle reads the number after the first underscore.
            plain = " ".join(re.sub(r"~.*|_", " ", name).split()) or "Participant"
            name = f"{plain}_{participant}_assignsubmission_file"
        stem, copies = name, 1
        while name_key(name) in taken:
            copies += 1
            name = f"{stem} ({copies})"
        taken.add(name_key(name))
        found.append(name)
    return found
