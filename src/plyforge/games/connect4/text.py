"""Connect Four as text: column digits such as `4453`, or a diagram of rows from the top."""

from collections.abc import Sequence

from plyforge.core.compiled import CompiledState
from plyforge.games.grid import MARKS, draw_grid, read_marks, side_to_move
from plyforge.rules import IllegalMoveError, PositionError, UnreadableMoveError, signed

from .board import HEIGHT, STRIDE, WIDTH, Position, has_four

_COLUMNS = [str(column + 1) for column in range(WIDTH)]


def move_text(move: int) -> str:
    return _COLUMNS[move]


def read_move(pos: Position, text: str, legal: Sequence[int]) -> int:
    if text not in _COLUMNS:
        raise UnreadableMoveError(f"a move is a column from 1 to {WIDTH}")
    if _COLUMNS.index(text) not in legal:
        raise IllegalMoveError(f"column {text} is full")
    return _COLUMNS.index(text)


def _rows(pos: Position) -> list[str]:
    crosses = pos.mine if pos.ply % 2 == 0 else pos.mine ^ pos.filled

    def mark(bit: int) -> str:
        return MARKS[(pos.filled >> bit & 1) * (2 - (crosses >> bit & 1))]

    return [
        "".join(mark(column * STRIDE + row) for column in range(WIDTH))
        for row in reversed(range(HEIGHT))
    ]


def position_text(pos: Position) -> str:
    return "/".join(_rows(pos))


def path_text(states: Sequence[CompiledState]) -> str | None:
    return "".join(states[-1].moves) if states[0].record.ply == 0 else None


def read_position(pos: Position, text: str) -> list[str]:
    if not text or text[0].upper() not in MARKS:
        return [digit for digit in text if digit not in ", \t"]
    rows = read_marks(text, WIDTH, HEIGHT)
    discs = {"X": 0, "O": 0}
    for column in range(WIDTH):
        stack = "".join(row[column] for row in reversed(rows)).rstrip(".")
        if "." in stack:
            raise PositionError(f"a disc is floating in column {column + 1}")
        for height, mark in enumerate(stack):
            discs[mark] |= 1 << column * STRIDE + height
    mover = "XO"[side_to_move(rows)]
    pos.mine, pos.filled = signed(discs[mover]), signed(discs["X"] | discs["O"])
    pos.ply = (discs["X"] | discs["O"]).bit_count()
    if has_four(pos.mine):
        raise PositionError(f"it is {mover}'s turn, but {mover} already has four in a row")
    return []


def draw(pos: Position) -> str:
    return draw_grid([row.replace(".", "·") for row in _rows(pos)], _COLUMNS)


def reason(pos: Position, ending: str) -> str:
    return "line" if ending == "win" else "board-full"
