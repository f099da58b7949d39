"""Hex: Black joins the top and bottom edges with a chain of stones, and White the left and right.

The first stone is a great advantage, so White may answer it with `swap`, which replaces it with a
white stone in the mirrored cell. Try `plyforge play examples/hex.py:size=7`.
"""

import numpy as np

from plyforge.rules import ONGOING, GameDescription, Grid, Record, field, option, win_for

SIZE = option("size", 11, "the cells along each edge", low=2, high=19)
HAS_SWAP = option("swap", True, "whether White may take over the first move")
DESCRIPTION = GameDescription(numbering="plies")
SIDES = ("Black", "White")

# A move is a cell, numbered by rows from the top left. A stone is 1 + its side.
CELLS = SWAP = SIZE * SIZE
MAX_MOVES = CELLS + 1
EMPTY = 0
NEIGHBOURS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))
COLUMNS = "abcdefghijklmnopqrs"[:SIZE]


class Position(Record):
    board = field(np.int8, SIZE, SIZE)
    joined = field(bool, SIZE, SIZE)  # the stones with a chain to their side's first edge
    plies: int
    result: int


def start(pos):
    pos.result = ONGOING


def to_move(pos):
    return pos.plies % 2


def moves(pos):
    for row in range(SIZE):
        for column in range(SIZE):
            if pos.board[row, column] == EMPTY:
                yield row * SIZE + column
    if HAS_SWAP and pos.plies == 1:
        yield SWAP


def play(pos, move):
    if move == SWAP:
        column, row = divmod(np.argmax(pos.board), SIZE)
        pos.board[column, row], pos.joined[column, row] = EMPTY, False
    else:
        row, column = divmod(move, SIZE)
    side = to_move(pos)
    pos.board[row, column] = 1 + side
    is_on_first_edge = (row, column)[side] == 0
    if is_on_first_edge or any(pos.joined[r, c] for r, c in friends(pos, row, column)):
        join(pos, row, column, side)
    pos.plies += 1


def friends(pos, row, column):
    """The neighbours of a stone that hold stones of the same side."""
    for down, across in NEIGHBOURS:
        r, c = row + down, column + across
        if 0 <= r < SIZE and 0 <= c < SIZE and pos.board[r, c] == pos.board[row, column]:
            yield r, c


def join(pos, row, column, side):
    """Mark a stone's chain as joined to the first edge. It wins if it reaches the other."""
    pos.joined[row, column] = True
    waiting = [(row, column)]
    while waiting:
        cell = waiting.pop()
        if cell[side] == SIZE - 1:
            pos.result = win_for(side)
        for r, c in friends(pos, cell[0], cell[1]):
            if not pos.joined[r, c]:
                pos.joined[r, c] = True
                waiting.append((r, c))


def outcome(pos):
    return pos.result


# For people


def move_text(move):
    return "swap" if move == SWAP else f"{COLUMNS[move % SIZE]}{move // SIZE + 1}"


def rows_of(pos):
    return [[".XO"[stone] for stone in row] for row in pos.board]


def draw(pos):
    """Each side's edges are marked with its letter in lower case."""
    edge = " ".join("x" * SIZE)
    rows = [f"{' ' * n}{n + 1:2} o {' '.join(row)} o" for n, row in enumerate(rows_of(pos))]
    return "\n".join([f"   {' '.join(COLUMNS)}", f"    {edge}", *rows, " " * (SIZE + 5) + edge])


def board_grid(pos):
    names = range(1, SIZE + 1)
    return Grid(rows_of(pos), COLUMNS, names, "hex", moves={"swap": []}, edges=("black", "white"))


# What a network sees. White's view is mirrored, so that the mover always joins top and bottom.

PLANE_SHAPE = (3, SIZE, SIZE)
MOVE_INDICES = CELLS + 1
SYMMETRY = "half-turn"  # a quarter turn or a flip would change which cells are neighbours


def features(pos, planes):
    side = to_move(pos)
    for row in range(SIZE):
        for column in range(SIZE):
            stone = pos.board[column, row] if side else pos.board[row, column]
            planes[0, row, column] = stone == 1 + side
            planes[1, row, column] = stone == 2 - side
            planes[2, row, column] = HAS_SWAP and pos.plies < 2


def move_index(pos, move):
    row, column = divmod(move, SIZE)
    return column * SIZE + row if to_move(pos) and move != SWAP else move
