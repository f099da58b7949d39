"""The Connect Four rack as people see it: X has the red discs, and O the yellow."""

from plyforge.core.board_view import (
    BoardGeometry,
    BoardView,
    Gesture,
    Piece,
    cell_name,
    descending_rows,
    winning_line,
)

from .board import HEIGHT, WIDTH, Position
from .text import move_text, position_text

_BOARD = BoardGeometry.of(
    "rack", [move_text(column) for column in range(WIDTH)], descending_rows(HEIGHT)
)
_DISCS = {"X": Piece.named("red disc", 0), "O": Piece.named("yellow disc", 1)}


def board_view(pos: Position) -> BoardView:
    marks = zip(_BOARD.cells, position_text(pos).replace("/", ""), strict=True)
    discs = {cell: _DISCS[mark] for cell, mark in marks if mark in _DISCS}
    placing = _DISCS["XO"[len(discs) % 2]]

    def gesture(column: str) -> Gesture:
        upwards = (cell_name(column, row) for row in reversed(_BOARD.rows))
        landing = next(cell for cell in upwards if cell not in discs)
        return Gesture((landing,), f"{placing.words} in column {column}")

    return BoardView(
        _BOARD, discs, gesture, placing=placing, winning=winning_line(_BOARD, discs, 4)
    )
