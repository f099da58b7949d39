"""What the cases share. Each `case_` function takes a position and a number, and lists numbers."""
# ruff: noqa

from enum import IntEnum

import numpy as np

from plyforge.rules import Record, field

STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


class Mark(IntEnum):
    EMPTY = 0
    X = 1
    O = 2

    @property
    def other(self):
        return Mark(3 - self.value)


class Position(Record):
    board = field(np.int8, 3, 3, default=[[1, 0, 2], [1, 1, 0], [2, 0, 0]])
    row = field(int, 4, default=7)
    turn: Mark = Mark.X
    last: int = -1
    calls: int
    seen = field(int, 80)

    @property
    def mover(self):
        return self.turn - 1

    def is_empty(self, cell):
        return self.board[cell] == Mark.EMPTY

    def count(self, mark=Mark.X):
        return sum(self.board[r, c] == mark for r in range(3) for c in range(3))

    def empties(self):
        for r in range(3):
            yield from ((r, c) for c in range(3) if self.is_empty((r, c)))

    @staticmethod
    def number(r, c):
        return 3 * r + c


def noted(pos, value):
    """The value, leaving a trace of when it was worked out."""
    pos.calls = (pos.calls * 31 + int(value) + 1) % 1_000_003
    return value


def neighbours(r, c):
    for dr, dc in STEPS:
        if 0 <= r + dr < 3 and 0 <= c + dc < 3:
            yield r + dr, c + dc


def beyond_the_edge(pos, n):
    yield pos.board[n, n]
