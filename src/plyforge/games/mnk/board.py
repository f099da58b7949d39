"""The rules of an m,n,k game: take turns to mark a cell, and make K or more in a row.

Cells are numbered by rows from the top left, and a move is its cell. Every stretch of K cells in a
line is a window. The position counts each side's marks in each window, so a move finds a win, and
keeps the evaluation up to date, by visiting only the windows through its cell.
"""

import numpy as np

from plyforge import rules
from plyforge.rules import Array, Record, field, hash_keys, kernel, option, table

WIDTH = option("width", 15, "columns", low=1, high=19)
HEIGHT = option("height", 15, "rows", low=1, high=19)
K = option("k", min(5, max(WIDTH, HEIGHT, 2)), "marks in a row that win", low=2, high=19)
CELLS = WIDTH * HEIGHT

if max(WIDTH, HEIGHT) < K:
    raise rules.OptionError(f"mnk: a line of k={K} does not fit on a {WIDTH}x{HEIGHT} board")

WINDOWS = table(
    [
        [(row + i * down) * WIDTH + column + i * across for i in range(K)]
        for row in range(HEIGHT)
        for column in range(WIDTH)
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
        if row + (K - 1) * down < HEIGHT and 0 <= column + (K - 1) * across < WIDTH
    ],
    np.int16,
)
# The windows through a cell are THROUGH[THROUGH_START[cell] : THROUGH_START[cell + 1]].
THROUGH = table(np.argsort(WINDOWS.ravel(), kind="stable") // K, np.int16)
THROUGH_START = table(np.searchsorted(np.sort(WINDOWS.ravel()), np.arange(CELLS + 1)))
_ZOBRIST_KEYS = hash_keys(0x6D6E6B, 2, CELLS)


class Position(Record):
    marks: Array[int] = field(np.int8, CELLS)  # 0 if empty, otherwise 1 + the side
    counts: Array[Array[int]] = field(np.int8, len(WINDOWS), 2)  # [window][side]
    # [side][n] is the number of windows that hold n of that side's marks and none of the other's.
    open_lines: Array[Array[int]] = field(np.int16, 2, K + 1)
    ply: int
    key: int


def start(pos: Position) -> None:
    pos.open_lines[0][0] = pos.open_lines[1][0] = len(WINDOWS)


@kernel
def to_move(pos: Position) -> int:
    return pos.ply & 1


@kernel
def key(pos: Position) -> int:
    return pos.key


@kernel
def moves(pos: Position, out: Array[int]) -> int:
    count = 0
    for cell in range(CELLS):
        out[count] = cell
        count += pos.marks[cell] == 0
    return count


@kernel
def play(pos: Position, move: int) -> None:
    place(pos, move, to_move(pos))


@kernel
def place(pos: Position, cell: int, side: int) -> None:
    pos.marks[cell] = 1 + side
    pos.key ^= _ZOBRIST_KEYS[side][cell]
    pos.ply += 1
    for index in range(THROUGH_START[cell], THROUGH_START[cell + 1]):
        counts = pos.counts[THROUGH[index]]
        mine, theirs = counts[side], counts[1 - side]
        counts[side] = mine + 1
        pos.open_lines[side][mine] -= theirs == 0
        pos.open_lines[side][mine + 1] += theirs == 0
        pos.open_lines[1 - side][theirs] -= mine == 0


@kernel
def outcome(pos: Position) -> int:
    last_mover = 1 - to_move(pos)
    if pos.open_lines[last_mover][K]:
        return rules.win_for(last_mover)
    return rules.DRAW if pos.ply == CELLS else rules.ONGOING
