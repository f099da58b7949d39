"""An m,n,k game as text: rows of X, O and '.' from the top, and moves from `a1`, bottom left."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from plyforge.games.grid import MARKS, draw_grid, read_marks, side_to_move
from plyforge.rules import IllegalMoveError, PositionError, UnreadableMoveError

from .board import CELLS, HEIGHT, WIDTH, K, Position, place


def move_text(move: int) -> str:
    return f"{ascii_lowercase[move % WIDTH]}{HEIGHT - move // WIDTH}"


_CELLS_BY_NAME = {move_text(cell): cell for cell in range(CELLS)}


def read_move(pos: Position, text: str, legal: Sequence[int]) -> int:
    cell = _CELLS_BY_NAME.get(text.lower())
    if cell is None:
        error = IllegalMoveError if re.fullmatch(r"[a-zA-Z]\d+", text) else UnreadableMoveError
        raise error(f"a move is a cell from a1 to {move_text(WIDTH - 1)}")
    if cell not in legal:
        raise IllegalMoveError("that cell is taken")
    return cell


def _rows(pos: Position) -> list[str]:
    cells = "".join(MARKS[mark] for mark in pos.marks)
    return [cells[start : start + WIDTH] for start in range(0, CELLS, WIDTH)]


def position_text(pos: Position) -> str:
    return ("" if CELLS <= 9 else "/").join(_rows(pos))


def read_position(pos: Position, text: str) -> None:
    rows = read_marks(text, WIDTH, HEIGHT)
    mover = side_to_move(rows)
    for cell, mark in enumerate("".join(rows)):
        if mark != ".":
            place(pos, cell, "XO".index(mark))
    if pos.open_lines[mover][K]:
        name = "XO"[mover]
        raise PositionError(f"it is {name}'s turn, but {name} already has {K} in a row")


def draw(pos: Position) -> str:
    rows = [row.replace(".", "·") for row in _rows(pos)]
    return draw_grid(rows, ascii_lowercase[:WIDTH], [str(HEIGHT - row) for row in range(HEIGHT)])


def reason(pos: Position, ending: str) -> str:
    return "line" if ending == "win" else "board-full"
