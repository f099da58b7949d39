"""An m,n,k board as people see it."""

from string import ascii_lowercase
from typing import Any

from plyforge.core.board_view import (
    BoardGeometry,
    BoardView,
    Gesture,
    Piece,
    descending_rows,
    winning_line,
)
from plyforge.core.plain_board import plain_board
from plyforge.rules import kernel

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


@kernel
def _fill_plain(pos: Position, plain: Any) -> None:
    for row in range(HEIGHT):
        for column in range(WIDTH):
            mark = pos.marks[row * WIDTH + column]
            plain.board[row][column] = -1 if mark == 2 else mark
    plain.me = 1 - 2 * (pos.ply & 1)


PLAIN_BOARD = plain_board(HEIGHT, WIDTH, _fill_plain)
