"""Mancala (Kalah) with six pits a side and four seeds in each."""

from plyforge.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS, Record, field

# Sowing goes up the numbers: South's pits are 1 to 6, and North's are 8 to 13.
HOLES = 14
STORE = (7, 0)
PITS = (range(1, 7), range(8, 14))


class Position(Record):
    seeds = field(int, HOLES)
    player: int


def start(pos):
    pos.seeds[:] = [0, 4, 4, 4, 4, 4, 4] * 2


def moves(pos):
    return [pit for pit in PITS[pos.player] if pos.seeds[pit] > 0]


def play(pos, move):
    me, you = pos.player, 1 - pos.player
    hand, pos.seeds[move] = pos.seeds[move], 0
    hole = move
    while hand:
        hole = (hole + 1) % HOLES
        if hole != STORE[you]:
            pos.seeds[hole] += 1
            hand -= 1

    opposite = HOLES - hole
    if hole in PITS[me] and pos.seeds[hole] == 1 and pos.seeds[opposite]:
        pos.seeds[STORE[me]] += 1 + pos.seeds[opposite]
        pos.seeds[hole] = pos.seeds[opposite] = 0

    if hole != STORE[me]:
        pos.player = you


def to_move(pos):
    return pos.player


def outcome(pos):
    left = [sum(pos.seeds[pit] for pit in pits) for pits in PITS]
    if all(left):
        return ONGOING
    south, north = (pos.seeds[store] + rest for store, rest in zip(STORE, left, strict=True))
    if south == north:
        return DRAW
    return FIRST_WINS if south > north else SECOND_WINS
