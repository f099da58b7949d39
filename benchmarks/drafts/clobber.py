"""Clobber: take a neighbouring stone with one of yours. Whoever cannot move has lost."""

from enum import IntEnum
from itertools import product

from plyforge.rules import ONGOING, Record, field

HEIGHT, WIDTH = 5, 6
DIRECTIONS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


class Stone(IntEnum):
    NONE = 0
    WHITE = 1
    BLACK = 2


class Position(Record):
    grid = field(int, (HEIGHT, WIDTH))
    player: int

    def mine(self) -> Stone:
        return Stone.WHITE if self.player == 0 else Stone.BLACK

    def theirs(self) -> Stone:
        return Stone.BLACK if self.player == 0 else Stone.WHITE


def encode(row: int, col: int, direction: int) -> int:
    return (row * WIDTH + col) * len(DIRECTIONS) + direction


def decode(move: int) -> tuple[int, int, int, int]:
    cell, direction = divmod(move, len(DIRECTIONS))
    row, col = divmod(cell, WIDTH)
    d_row, d_col = DIRECTIONS[direction]
    return row, col, row + d_row, col + d_col


def start(pos: Position) -> None:
    for row, col in product(range(HEIGHT), range(WIDTH)):
        pos.grid[row, col] = Stone.WHITE if (row + col) % 2 == 0 else Stone.BLACK


def moves(pos: Position):
    for row, col in product(range(HEIGHT), range(WIDTH)):
        if pos.grid[row, col] == pos.mine():
            for direction, (d_row, d_col) in enumerate(DIRECTIONS):
                r, c = row + d_row, col + d_col
                if r in range(HEIGHT) and c in range(WIDTH) and pos.grid[r, c] == pos.theirs():
                    yield encode(row, col, direction)


def play(pos: Position, move: int) -> None:
    row, col, to_row, to_col = decode(move)
    pos.grid[row, col] = Stone.NONE
    pos.grid[to_row, to_col] = pos.mine()
    pos.player = 1 - pos.player


def to_move(pos: Position) -> int:
    return pos.player


def outcome(pos: Position) -> int:
    return ONGOING


def move_text(move: int) -> str:
    row, col, to_row, to_col = decode(move)
    return f"{'abcdef'[col]}{HEIGHT - row}{'abcdef'[to_col]}{HEIGHT - to_row}"
