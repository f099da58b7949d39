"""The game of Y: join all three sides of a triangle with one chain of stones."""

from collections import deque

from plyforge.rules import FIRST_WINS, ONGOING, SECOND_WINS, Record, field, option

SIZE = option("size", 19, "cells along a side", low=2, high=26)

CELLS = [(x, y) for y in range(SIZE) for x in range(SIZE - y)]
STEPS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)]
NEIGHBOURS = [
    [CELLS.index((x + dx, y + dy)) for dx, dy in STEPS if (x + dx, y + dy) in CELLS]
    for x, y in CELLS
]


class Position(Record):
    stones = field(int, len(CELLS))
    player: int
    won: bool


def start(pos):
    pos.player = 0
    pos.won = False


def moves(pos):
    for cell, stone in enumerate(pos.stones):
        if not stone:
            yield cell


def chain(pos, cell):
    """The cells that are joined to this one by stones of its colour."""
    found = {cell}
    queue = deque([cell])
    while queue:
        for other in NEIGHBOURS[queue.popleft()]:
            if other not in found and pos.stones[other] == pos.stones[cell]:
                found.add(other)
                queue.append(other)
    return found


def touches_all_sides(cells):
    left = top = slope = False
    for cell in cells:
        x, y = CELLS[cell]
        left |= x == 0
        top |= y == 0
        slope |= x + y == SIZE - 1
    return left and top and slope


def play(pos, move):
    pos.stones[move] = pos.player + 1
    pos.won = touches_all_sides(chain(pos, move))
    pos.player ^= 1


def to_move(pos):
    return pos.player


def outcome(pos):
    if not pos.won:
        return ONGOING
    return FIRST_WINS if pos.player == 1 else SECOND_WINS


def move_text(move):
    x, y = CELLS[move]
    return f"{chr(ord('a') + x)}{y + 1}"
