"""The sides take turns to take one of nine tokens, and whoever takes the last wins.

All its moves share two indices. Its `features` go wrong after two particular openings.
"""

import math

from plyforge.rules import ONGOING, Record, field

MAX_MOVES = 9
PLANE_SHAPE = (1, 3, 3)
MOVE_INDICES = 2
NOT_A_NUMBER, RAISES = (8, 7, 6, 5, 4, 3), (3, 4, 5, 6, 7, 8)


class Position(Record):
    order = field(int, 9, default=-1)
    taken: int


def start(pos):
    pass


def moves(pos):
    return [token for token in range(9) if token not in pos.order]


def play(pos, move):
    pos.order[pos.taken] = move
    pos.taken += 1


def to_move(pos):
    return pos.taken % 2


def outcome(pos):
    return ONGOING


def opens_with(pos, opening):
    return all(pos.order[ply] == opening[ply] for ply in range(6))


def features(pos, planes):
    for ply in range(pos.taken):
        planes[0, ply // 3, ply % 3] = 1 + pos.order[ply]
    if opens_with(pos, NOT_A_NUMBER):
        planes[0, 0, 0] = math.nan
    if opens_with(pos, RAISES):
        raise ValueError("a bad opening")


def move_index(pos, move):
    return move % 2
