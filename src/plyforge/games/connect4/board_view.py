"""The Connect Four rack as people see it: X has the red discs, and O the yellow."""

from typing import Any

from plyforge.core.board_view import (
    BoardGeometry,
    BoardView,
    Gesture,
    Piece,
    cell_name,
    descending_rows,
    winning_line,
)
from plyforge.core.plain_board import plain_board
from plyforge.rules import kernel

from .board import HEIGHT, STRIDE, WIDTH, Position
from .text import move_text, position_text

BOARD = BoardGeometry.of(
    "rack", [move_text(column) for column in range(WIDTH)], descending_rows(HEIGHT)
)
DISCS = {"X": Piece.named("red disc", 0), "O": Piece.named("yellow disc", 1)}


def board_view(pos: Position) -> BoardView:
    marks = zip(BOARD.cells, position_text(pos).replace("/", ""), strict=True)
    discs = {cell: DISCS[mark] for cell, mark in marks if mark in DISCS}
    placing = DISCS["XO"[len(discs) % 2]]

    def gesture(column: str) -> Gesture:
        upwards = (cell_name(column, row) for row in reversed(BOARD.rows))
        landing = next(cell for cell in upwards if cell not in discs)
        return Gesture((landing,), f"{placing.words} in column {column}")

    return BoardView(BOARD, discs, gesture, placing=placing, winning=winning_line(BOARD, discs, 4))


@kernel
def _fill_plain(pos: Position, plain: Any) -> None:
    plain.me = me = 1 - 2 * (pos.ply & 1)
    for row in range(HEIGHT):
        for column in range(WIDTH):
            bit = column * STRIDE + HEIGHT - 1 - row
            plain.board[row][column] = me * (2 * (pos.mine >> bit & 1) - (pos.filled >> bit & 1))


PLAIN_BOARD = plain_board(HEIGHT, WIDTH, _fill_plain)
