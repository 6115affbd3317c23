"""The moves that a match has had so far."""

from typing import Any

from botyard.match.moves import Move


class MoveLog:
    """It makes each Move only when somebody asks, which on a server is at the match's end.

    Objects that were made one at a time, among those of other matches, are slow to read back and to free.
    """

    def __init__(self) -> None:
        self.count = 0
        self._made: list[Move] = []
        # The four fields of each later move, one after another.
        self._fields: list[Any] = []

    def add(self, seat: int, action: str, elapsed_ms: int, stand_in: bool) -> None:
        fields = self._fields
        fields.append(seat)
        fields.append(action)
        fields.append(elapsed_ms)
        fields.append(stand_in)
        self.count += 1

    def moves(self) -> list[Move]:
        fields, self._fields = self._fields, []
        self._made.extend(map(Move, fields[0::4], fields[1::4], fields[2::4], fields[3::4]))
        return self._made
