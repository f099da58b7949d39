"""An m,n,k board as people see it."""

from string import ascii_lowercase

from plyforge.core.board_view import (
    BoardGeometry,
    BoardView,
    Gesture,
    Piece,
    descending_rows,
    winning_line,
)

from .board import HEIGHT, WIDTH, K, Position
from .text import move_text

_BOARD = BoardGeometry.of("grid", ascii_lowercase[:WIDTH], descending_rows(HEIGHT))
MARKS = (Piece("cross", "X", 0), Piece("nought", "O", 1))


def board_view(pos: Position) -> BoardView:
    marks = {move_text(cell): MARKS[mark - 1] for cell, mark in enumerate(pos.marks) if mark}
    return BoardView(
        _BOARD,
        marks,
        lambda move: Gesture((move,), move),
        placing=MARKS[len(marks) % 2],
        winning=winning_line(_BOARD, marks, K),
    )
