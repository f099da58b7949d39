"""A game of one forced move after another, which takes every search to its greatest depth."""

from plyforge.rules import FIRST_WINS, ONGOING, Record

MAX_MOVES = 1
REPETITIONS = 3
LENGTH = 4000
THREATS_FROM = 2500  # beyond the history that alpha-beta keeps


class Position(Record):
    ply: int


def start(pos):
    pass


def moves(pos, out):
    out[0] = 0
    return 1


def play(pos, move):
    pos.ply += 1


def to_move(pos):
    return pos.ply % 2


def outcome(pos):
    return FIRST_WINS if pos.ply == LENGTH else ONGOING


def threatened(pos):
    return pos.ply >= THREATS_FROM
