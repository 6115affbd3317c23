"""The commands that end a course. Each imports its work late."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from botyard.cli.common import Json
from botyard_server.cli import options

Results = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="A run's folder or its .toml file, or a private export.")
]


class By(StrEnum):
    RANK = "rank"
    POINTS = "points"
    REFERENCES = "references"


def grades(
    folder: Results,
    roster: Annotated[
        Path, typer.Option(metavar="FILE", help="The course site's gradebook or worksheet, or a class list.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it, with the marks.")],
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="To fill. By default Grade, or the only assignment.")
    ] = None,
    by: Annotated[By, typer.Option(help="What a mark follows from.")] = By.RANK,
    marks: Annotated[
        str | None,
        typer.Option(
            metavar="LOW..HIGH|REFERENCE=MARK,...", help="By default from 0 to the roster's maximum, or 100."
        ),
    ] = None,
    share_doubt: Annotated[
        bool, typer.Option("--share-doubt", help="Give bots whose order is in doubt the same mark.")
    ] = False,
    missing: Annotated[
        str | None,
        typer.Option(metavar="MARK", help="For students without a bot. By default none is written."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Mark only this student, team or bot. It may be repeated."),
    ] = None,
    name_column: options.NameColumn = None,
    encoding: options.Encoding = None,
    json: Json = False,
) -> None:
    """Fill a column of the course site's roster with marks, and change nothing else in it."""
    from botyard_server.cli import grading

    request = grading.GradesRequest(
        folder=options.results_folder(folder),
        roster=roster,
        out=out,
        column=column,
        by=by.value,
        marks=marks,
        share_doubt=share_doubt,
        missing=missing,
        only=only or [],
        name_column=name_column,
        encoding=encoding,
    )
    grading.grades(request, json)


def feedback(
    folder: Results,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Or a .zip, ready for Moodle or Canvas.")],
    roster: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Moodle's worksheet, for groups, latecomers and contests."),
    ] = None,
    replays: Annotated[int, typer.Option(min=0, max=20, help="Of losses, for each bot.")] = 3,
    name_column: options.NameColumn = None,
    encoding: options.Encoding = None,
    json: Json = False,
) -> None:
    """Write a folder for each student: their result, their forfeits, their log and replays of losses."""
    from botyard.tournament_io.course.class_list import read_class_list
    from botyard_server.cli.feedback import write_feedback

    class_list = read_class_list(roster, encoding, name_column) if roster else None
    write_feedback(options.results_folder(folder), out, class_list, replays, json)
