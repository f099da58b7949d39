"""The points of the board, and their names in GTP and SGF.

A point is `row * STRIDE + column`, both counted from 1 at the lower left, on every size of board.
All other numbers below POINTS lie on the edge, so each point has eight neighbours to look at:

    60 | 61 62 63      A3 B3 C3      aa ba ca
    40 | 41 42 43      A2 B2 C2      ab bb cb
    20 | 21 22 23      A1 B1 C1      ac bc cc
       +---------
     0    1  2  3

A move is the point played, or PASS.
"""

import functools
from collections.abc import Iterable, Mapping

from plyforge.errors import IllegalMoveError, PositionError, UnreadableMoveError

MIN_SIZE, MAX_SIZE = 2, 19
STRIDE = MAX_SIZE + 1
POINTS = (MAX_SIZE + 2) * STRIDE + 4
PASS = NOWHERE = 0
SIDEWAYS = (1, -1, STRIDE, -STRIDE)
DIAGONALS = (STRIDE + 1, STRIDE - 1, -STRIDE + 1, -STRIDE - 1)
AROUND = SIDEWAYS + DIAGONALS

COLUMNS = "ABCDEFGHJKLMNOPQRST"
_SGF_LETTERS = "abcdefghijklmnopqrs"


def point_at(row: int, column: int) -> int:
    return row * STRIDE + column


@functools.cache
def board_points(size: int) -> tuple[int, ...]:
    lines = range(1, size + 1)
    return tuple(point_at(row, column) for row in lines for column in lines)


def name_of(point: int) -> str:
    """A move as GTP writes it: `D4` or `pass`."""
    row, column = divmod(point, STRIDE)
    return "pass" if point == PASS else f"{COLUMNS[column - 1]}{row}"


POINT_NAMED: Mapping[str, int] = {name_of(p): p for p in (PASS, *board_points(MAX_SIZE))}


def read_point(text: str, size: int) -> int:
    """The move that GTP text means, in either case. Raises MoveError with just the cause."""
    point = POINT_NAMED.get("pass" if text.lower() == "pass" else text.upper())
    if point is None:
        raise UnreadableMoveError(
            f"a move is pass, or a column from A to {COLUMNS[size - 1]} (there is no I) "
            f"and a row from 1 to {size}"
        )
    if max(divmod(point, STRIDE)) > size:
        raise IllegalMoveError(f"{name_of(point)} is off the {size}x{size} board")
    return point


@functools.cache
def sgf_values(size: int) -> Mapping[str, str]:
    """The SGF value of each move: `{"A19": "aa", ..., "pass": ""}`."""
    values = {"pass": ""}
    for point in board_points(size):
        row, column = divmod(point, STRIDE)
        values[name_of(point)] = _SGF_LETTERS[column - 1] + _SGF_LETTERS[size - row]
    return values


@functools.cache
def sgf_moves(size: int) -> Mapping[str, str]:
    """The move that each SGF value means, including `tt`, the old way to pass."""
    return {value: name for name, value in sgf_values(size).items()} | {"tt": "pass"}


def read_sgf_move(value: str, size: int) -> str:
    move = sgf_moves(size).get(value.strip())
    if move is None:
        raise PositionError(f"[{value[:20]}] is not a point of the {size}x{size} board")
    return move


def read_sgf_points(values: Iterable[str], size: int) -> list[str]:
    """The points of a list such as `AB[aa][cc:dd]`, where a colon makes a rectangle."""
    points: dict[str, None] = {}
    for value in filter(str.strip, values):
        corners = [POINT_NAMED[read_sgf_move(part, size)] for part in value.split(":", 1)]
        if PASS in corners:
            raise PositionError(f"[{value[:20]}] is not a point of the {size}x{size} board")
        rows, columns = zip(*(divmod(corner, STRIDE) for corner in corners), strict=True)
        for row in range(min(rows), max(rows) + 1):
            for column in range(min(columns), max(columns) + 1):
                points[name_of(point_at(row, column))] = None
    return list(points)
