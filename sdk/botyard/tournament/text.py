"""Text files as editors and spreadsheets save them."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from botyard._errors import InputError

MAX_FILE_BYTES = 8 * 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # Copied along with an example.
_OFFICE_FILES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")


def mistake_at(path: Path, line: int | None, cause: object) -> InputError:
    return InputError(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends. Raises InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise mistake_at(path, None, f"{getattr(error, 'strerror', None) or error}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise mistake_at(path, None, f"It is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    if data.startswith(_OFFICE_FILES):
        cause = "It is a workbook, a document or an archive. Save it as CSV or plain text, or unpack it."
        raise mistake_at(path, None, cause)
    try:
        text = _decode(data)
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise mistake_at(path, line, "Its encoding is damaged or mixed. Save it as UTF-8.") from None
    if "\0" in text:
        raise mistake_at(path, None, "It is not a text file.")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return _FENCE.sub("", text) if text.lstrip().startswith("```") else text


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    if b"\n\0" in data or b"\0\n" in data or data.count(0) > len(data) // 4:  # UTF-16, not a stray zero.
        return data.decode("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be")
    with suppress(UnicodeDecodeError):
        return data.decode()
    # Where most of the accented letters are good UTF-8, reading them as Windows-1252 would garble names.
    damaged = data.decode(errors="replace")
    is_mixed = 2 * damaged.count("\ufffd") <= sum(not char.isascii() for char in damaged)
    return data.decode("utf-8" if is_mixed else "cp1252")
