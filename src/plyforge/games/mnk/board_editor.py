"""Setting up an m,n,k position by hand."""

from plyforge.core.board_editor import BoardEditor, Placement

from .board import CELLS, Position, start
from .board_view import MARKS
from .text import move_text, read_position


def _write(pos: Position, placement: Placement) -> None:
    pos._memory[:] = bytes(len(pos._memory))
    start(pos)
    read_position(pos, "".join(placement.pieces.get(move_text(cell), ".") for cell in range(CELLS)))


BOARD_EDITOR = BoardEditor(MARKS, _write, chooses_side=False)
