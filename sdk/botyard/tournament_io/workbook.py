"""The cells of an .xlsx or .ods file, as text."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from botyard._errors import InputError
from botyard.archives import MIB, Limits, check, is_archive
from botyard.tournament_io.text import MAX_FILE_BYTES, error_at

WORKBOOKS = (".xlsx", ".xlsm", ".ods")
_LIMITS = Limits(packed_bytes=MAX_FILE_BYTES, unpacked_bytes=100 * MIB)
_MAX_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


def worksheets(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """The name and the rows of each visible sheet, from its cell A1 on. Raises InputError."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        check(path, _LIMITS, unwrap=False, name="The file")
        _check_extent(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                yield sheet.name, [list(map(_text, row)) for row in rows]
    except (InputError, CalamineError, zipfile.BadZipFile) as error:
        cause = str(error).removeprefix("The file cannot be unpacked. ").rstrip(".")
        if path.is_file() and path.stat().st_size and not is_archive(path):
            cause = "It has a password, or is another kind of file. Save it as CSV"
        raise error_at(path, None, f"It cannot be read as a workbook. {cause}.") from None


def _check_extent(path: Path) -> None:
    """The library makes room for every cell up to the farthest, and ends the process if it cannot."""
    with zipfile.ZipFile(path) as book:
        for name in (name for name in book.namelist() if "worksheets/" in name):
            cells = _FILLED_CELL.findall(book.read(name))
            width = max((26 ** len(column) for column, _ in cells), default=0)
            if width * max((int(row) for _, row in cells), default=0) > 26 * _MAX_CELLS:
                raise InputError("It has a cell far below and beside the list. Delete that")


def _text(value: object) -> str:
    """A workbook keeps the student number 501 as 501.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
