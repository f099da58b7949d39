"""A Connect Four bot in the classroom form: alpha-beta, five plies deep. The file stands alone."""

import math
from collections.abc import Sequence

WIDTH, HEIGHT = 7, 6
DEPTH = 5
WIN = 1000
CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)

LINES = [
    [(column + i * across, row + i * up) for i in range(4)]
    for column in range(WIDTH)
    for row in range(HEIGHT)
    for across, up in ((1, 0), (0, 1), (1, 1), (1, -1))
    if column + 3 * across < WIDTH and 0 <= row + 3 * up < HEIGHT
]
LINES_THROUGH = {cell: [line for line in LINES if cell in line] for each in LINES for cell in each}

Discs = frozenset[tuple[int, int]]


def choose(board: Sequence[Sequence[str]], me: str) -> int:
    """A column, 0 to 6, for "X" or "O". `board` is seven lists of "X" and "O" from the bottom."""
    marks = {(c, r): mark for c, column in enumerate(board) for r, mark in enumerate(column)}
    if len(board) != WIDTH or max(map(len, board)) > HEIGHT or {me, *marks.values()} - {"X", "O"}:
        raise ValueError(f"need seven columns of up to six X and O, and then X or O; got {board!r}")
    if len(marks) == WIDTH * HEIGHT:
        raise ValueError("the board is full")
    mine = frozenset(cell for cell, mark in marks.items() if mark == me)
    heights = [len(column) for column in board]
    return _search(mine, frozenset(marks) - mine, heights, DEPTH, -math.inf, math.inf)[1]


def _search(
    mine: Discs, theirs: Discs, heights: list[int], depth: int, alpha: float, beta: float
) -> tuple[float, int]:
    """The value to the owner of `mine`, who is to move, and the column that achieves it."""
    if depth == 0:
        return _evaluate(mine) - _evaluate(theirs), -1
    cells = [(column, heights[column]) for column in CENTRE_FIRST if heights[column] < HEIGHT]
    if not cells:
        return 0, -1
    best, best_column = -math.inf, -1
    for cell in cells:
        column, with_disc = cell[0], mine | {cell}
        if any(map(with_disc.issuperset, LINES_THROUGH[cell])):
            return WIN + depth, column  # a sooner win is a better one
        heights[column] += 1
        value = -_search(theirs, with_disc, heights, depth - 1, -beta, -max(alpha, best))[0]
        heights[column] -= 1
        if value > best:
            best, best_column = value, column
        if best >= beta:
            break
    return best, best_column


def _evaluate(discs: Discs) -> int:
    """A disc is worth the number of lines of four that pass through it."""
    return sum(len(LINES_THROUGH[cell]) for cell in discs)
