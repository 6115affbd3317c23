"""What a seat may do with its herds, as text. Equal positions give equal lists."""

from botyard.games.trias._board import Board
from botyard.games.trias._cells import Cell
from botyard.games.trias._texts import texts


def herd_actions(board: Board, seat: int, points: int, free_rescues: int) -> list[str]:
    """Rescues, moves and breeding."""
    legal: list[str] = []
    if not points and not free_rescues:
        return legal
    own, room = board.herds[seat], board.room
    for cell in sorted(own):
        here = texts(cell)
        if cell not in room:
            _add_open(legal, here.rescues, room)
        elif points:
            spent = board.spent.get(cell, 0)
            if spent:
                _add_open(legal, here.spent_moves, room)
            if own[cell] > spent:
                _add_open(legal, here.moves, room)
                if room[cell] > 0 and board.reserves[seat]:
                    legal.append(here.breed)
    return legal


def _add_open(legal: list[str], ways: list[tuple[Cell, str]], room: dict[Cell, int]) -> None:
    """Adds the ways that lead to a tile with room."""
    for target, text in ways:
        if room.get(target, 0) > 0:
            legal.append(text)
