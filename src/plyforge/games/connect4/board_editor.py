"""Setting up a Connect Four position by hand."""

from plyforge.core.board_editor import BoardEditor, Placement
from plyforge.errors import PositionError

from .board import Position
from .board_view import BOARD, DISCS
from .text import read_position

_MARKS = {disc.words: mark for mark, disc in DISCS.items()}
_COLOURS = str.maketrans({"X": "Red", "O": "Yellow"})


def _write(pos: Position, placement: Placement) -> None:
    marks = (_MARKS.get(placement.pieces.get(cell, ""), ".") for cell in BOARD.cells)
    try:
        read_position(pos, "".join(marks))
    except PositionError as error:
        raise PositionError(str(error).translate(_COLOURS)) from None


BOARD_EDITOR = BoardEditor(list(DISCS.values()), _write, chooses_side=False)
