"""Pentago: place a marble, then turn a quadrant. Five in a row wins."""

import numpy as np

from plyforge.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS, Record, field

CORNERS = [(0, 0), (0, 3), (3, 3), (3, 0)]  # of the quadrants, clockwise from the top left


def all_lines():
    cells = np.arange(36).reshape(6, 6)
    lines = [*cells, *cells.T]
    for offset in (-1, 0, 1):
        lines += [cells.diagonal(offset), np.fliplr(cells).diagonal(offset)]
    return np.array([line[i : i + 5] for line in lines for i in range(len(line) - 4)])


LINES = all_lines()


class Position(Record):
    board = field(int, 36)  # 0 is empty, and the players are 1 and 2


def start(pos):
    pass


def to_move(pos):
    return np.count_nonzero(pos.board) % 2


def moves(pos):
    return [cell * 8 + twist for cell in np.flatnonzero(pos.board == 0) for twist in range(8)]


def play(pos, move):
    cell, twist = divmod(move, 8)
    pos.board[cell] = to_move(pos) + 1
    quadrant, clockwise = divmod(twist, 2)
    top, left = CORNERS[quadrant]
    grid = pos.board.reshape(6, 6)
    block = grid[top : top + 3, left : left + 3]
    block[:] = np.rot90(block.copy(), -1 if clockwise else 1)


def has_five(board, marble):
    return any((board[line] == marble).all() for line in LINES)


def outcome(pos):
    first, second = has_five(pos.board, 1), has_five(pos.board, 2)
    if first and second:
        return DRAW
    if first:
        return FIRST_WINS
    if second:
        return SECOND_WINS
    return DRAW if pos.board.all() else ONGOING


def move_text(move):
    cell, twist = divmod(move, 8)
    return f"{'abcdef'[cell % 6]}{cell // 6 + 1}{'stuvwxyz'[twist]}"
