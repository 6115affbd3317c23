"""A seat's time."""

import re
from dataclasses import dataclass
from typing import Self

from botyard._errors import InputError

DEFAULT_CLOCK = "10+0.5"
MAX_SECONDS = 86_400
_SECONDS = r"(\d{1,9}(?:\.\d*)?|\.\d+)"


@dataclass(frozen=True, slots=True)
class Clock:
    """A bank and an increment per decision. It reads no time, so a replay reaches the same timeouts."""

    bank_ms: int
    increment_ms: int

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Reads "10+0.5" or "10", in seconds. "none" is no clock."""
        if text.strip().lower() == "none":
            return None
        found = re.fullmatch(rf"\s*{_SECONDS}\s*(?:\+\s*{_SECONDS}\s*)?", text, re.ASCII)
        if not found:
            raise InputError(
                f"The clock {text[:40]!r} should be a bank and an increment in seconds, like 10+0.5, or none."
            )
        bank, increment = (round(float(part or 0) * 1000) for part in found.groups())
        if bank == 0 or max(bank, increment) > MAX_SECONDS * 1000:
            raise InputError(
                f"The clock {text!r} needs a bank above 0, and no part above {MAX_SECONDS:,} seconds."
            )
        return cls(bank, increment)

    def __str__(self) -> str:
        return f"{self.bank_ms / 1000:.10g}+{self.increment_ms / 1000:.10g}"
