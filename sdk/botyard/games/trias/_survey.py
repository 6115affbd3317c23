"""What bots would otherwise each work out. All of it is public knowledge.

Each function takes a view, or a state, which is faster. A lifted tile is no part of the board.
"""

from typing import NamedTuple, TypeAlias

from botyard.games._contract import State
from botyard.games.trias._board import Board
from botyard.games.trias._cells import POLE, Cell, Phase
from botyard.games.trias._sample import board_of
from botyard.games.trias._state import DROP, TriasState
from botyard.v1.trias_pb2 import TriasView

Position: TypeAlias = TriasView | State[TriasView]


class Landmass(NamedTuple):
    cells: frozenset[Cell]
    herds: list[int]  # By seat.

    @property
    def has_pole(self) -> bool:
        return POLE in self.cells


def landmasses(position: Position) -> list[Landmass]:
    """In the order of their first cells."""
    board = _board(position)
    return [Landmass(cells, board.herds_on(cells)) for cells in board.land.landmasses()]


def lakes(position: Position) -> list[Cell]:
    """The empty cells that are not sea."""
    return _board(position).land.lakes()


def herds(position: Position, seat: int) -> dict[Cell, int]:
    """The seat's herds in each cell where it has any, swimmers included."""
    return _board(position).herds[seat].copy()


def room(position: Position) -> dict[Cell, int]:
    """For each tile, how many more herds it supports. Negative if it is overcrowded."""
    return _board(position).room.copy()


def scores_now(position: Position) -> list[int]:
    """The final scores, by seat, if the landmasses were scored as they stand."""
    if isinstance(position, TriasView):
        scores = [seat.score for seat in position.seats]
        over, pole_scores = position.phase == Phase.OVER, position.pole_scores
    else:
        scores, over, pole_scores = (
            position.scores,
            position.is_over,
            bool(position.game.options["pole_scores"]),
        )
    if over:
        return scores
    return [a + b for a, b in zip(scores, _board(position).final_points(pole_scores), strict=True)]


def _board(position: Position) -> Board:
    if isinstance(position, TriasState):
        return position.board.without(position.lifted) if position.phase == DROP else position.board
    if isinstance(position, TriasView):
        board = board_of(position)
        return board.without(Cell.of(position.lifted)) if position.HasField("lifted") else board
    raise TypeError(f"Expected a view or a state of Trias, not {type(position).__name__}.")
