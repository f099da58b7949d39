"""The weights of the shogi evaluation, in centipawns.

The numbers here are set by judgement, and `plyforge tune` starts from them. Diagrams and lists by
rank are from Black's side, with the farthest rank first. The quoted names are keys in files.
"""

from typing import Any

import numpy as np

from plyforge.core.evaluator import Terms
from plyforge.games.shogi.bitboards import NO_SQUARE
from plyforge.games.shogi.pieces import KIND_LETTERS
from plyforge.rules import table


def _by_kind(text: str) -> Any:
    """A table from text such as "P=1 +P=2". Kinds that are left out get zero."""
    given = dict(item.split("=") for item in text.split())
    return table([int(given.get(letter, 0)) for letter in KIND_LETTERS])


ON_BOARD = _by_kind(
    "P=100 L=300 N=340 S=490 G=560 B=780 R=960 +P=480 +L=480 +N=490 +S=530 +B=1060 +R=1280"
)
IN_HAND = _by_kind("P=95 L=310 N=360 S=540 G=620 B=900 R=1120")
MAX_IN_HAND = 4

_BY_RANK = {
    "P": [0, 5, 20, 24, 15, 8, 0, -12, -20],
    "L": [0, -60, -35, -25, -20, -15, -10, -5, 0],
    "N": [0, 0, -20, -5, 5, 10, 12, -5, 0],
    "S": [-50, -15, 15, 32, 32, 26, 14, 4, -18],
    "B": [-25, -5, 5, 5, 10, 10, 8, 0, -8],
    "R": [35, 50, 25, -10, -5, 5, -8, 5, 5],
    "G": [-70, -40, -20, -15, -12, -6, 4, 10, 0],
    "+B": [-25, -10, 0, 10, 15, 20, 20, 15, 0],
    "+R": [20, 30, 20, 0, 0, 0, 0, -5, -10],
    "K": [120, 140, 100, -70, -170, -150, -75, 0, 5],
}
# From the edge to the centre.
_BY_FILE = {
    "P": [-2, 0, 1, 2, 3],
    "N": [-25, 0, 4, 6, 6],
    "S": [-35, -6, 3, 6, 8],
    "B": [-15, 0, 3, 5, 6],
    "R": [-20, 3, 2, 2, 4],
    "G": [-45, -14, 0, 3, 3],
    "+B": [-20, -5, 3, 8, 10],
    "K": [35, 65, 45, 0, -35],
}

# How close a piece stands to the king at K, in sixteenths; the left is a mirror of the right.
_NEAR_OWN_KING = """
     3  3  2  1  0
    10 10  7  3  0
    16 16 12  5  1
     K 16 12  5  1
    10 11  9  3  0
     3  3  2  1  0
"""
_NEAR_ENEMY_KING = """
     3  3  2  1  0
     8  8  5  2  1
    15 14  9  4  1
    16 16 11  5  2
     K 14 11  6  3
    10 10  8  4  2
     4  4  3  2  1
"""

_AHEAD, _BEHIND, _ASIDE = 7, 4, 5  # a piece farther than this from a king counts as just so far
KING_RELATIVE_SQUARES = (_AHEAD + 1 + _BEHIND) * (_ASIDE + 1)
MIRRORED_SQUARES = 45
_FILES, _RANKS = np.arange(81) // 9, np.arange(81) % 9


def _piece_square_table() -> Any:
    """[kind][file, from the edge][rank]"""
    return [np.add.outer(_BY_FILE.get(k, [0] * 5), _BY_RANK.get(k, [0] * 9)) for k in KIND_LETTERS]


def _king_relative() -> Any:
    aside, behind = np.minimum(abs(_FILES - _FILES[:, None]), _ASIDE), _RANKS - _RANKS[:, None]
    relative = np.full((2, NO_SQUARE + 1, 81), _ASIDE)  # with no king, all squares are far from it
    for side, sign in enumerate((1, -1)):
        rows = _AHEAD + np.clip(sign * behind, -_AHEAD, _BEHIND)
        relative[side, :NO_SQUARE] = (_ASIDE + 1) * rows + aside
    return table(relative, np.int8)


def _around_king(diagram: str) -> Any:
    """A diagram as weights by king-relative square, in 256ths."""
    rows = [line.split() for line in diagram.strip().splitlines()]
    top = _AHEAD - next(index for index, row in enumerate(rows) if "K" in row)
    closeness = np.zeros((_AHEAD + 1 + _BEHIND, _ASIDE + 1), np.int64)
    numbers = [[int(cell.replace("K", "0")) for cell in row] for row in rows]
    closeness[top : top + len(rows), : len(rows[0])] = numbers
    return 16 * closeness


# [side][square]: the square as that side sees it, with the left half mirrored onto the right.
MIRRORED = table([9 * np.minimum(_FILES, 8 - _FILES) + r for r in (_RANKS, 8 - _RANKS)], np.int8)
# [a king's side][its square][another square]: where that lies from the king.
KING_RELATIVE = _king_relative()

TERMS = Terms()
TEMPO = TERMS.add("tempo", 25)
MATERIAL = TERMS.add("material", ON_BOARD)
PIECE_SQUARE = TERMS.add("placement", _piece_square_table())
HAND = TERMS.add("held", IN_HAND)
# [kind][how many are in hand]: the first of a kind adds more choices than the others.
HAND_COUNT = TERMS.add(
    "choice", np.outer(_by_kind("P=45 L=40 N=50 S=50 G=60 B=40 R=40"), [0] + [1] * MAX_IN_HAND)
)
# For each square that a piece can go to.
MOBILITY = TERMS.add("mobility", _by_kind("L=4 B=7 R=7 +B=5 +R=5"))
LOOSE_PIECE = TERMS.add("loose_piece", 10)
# [kind][whether its side is to move]
HANGING = TERMS.add("hanging", np.outer(ON_BOARD >> 3, [1, 1]))

# At most, for standing by one's own king and for standing by the opponent's.
DEFENDER = TERMS.add(
    "guarding",
    _by_kind("P=22 L=10 N=14 S=95 G=125 B=10 R=-40 +P=80 +L=80 +N=80 +S=90 +B=130 +R=20"),
)
ATTACKER = TERMS.add(
    "raiding",
    _by_kind("P=50 L=30 N=70 S=130 G=130 B=40 R=90 +P=220 +L=200 +N=200 +S=190 +B=130 +R=190"),
)
NEAR_OWN_KING = TERMS.add("shelter", _around_king(_NEAR_OWN_KING))
NEAR_ENEMY_KING = TERMS.add("siege", _around_king(_NEAR_ENEMY_KING))

# Units of pressure on a king, for each square in the ring round it or in the next ring.
RING_ATTACKED = TERMS.add("ring_attacked", 96)
RING_UNGUARDED = TERMS.add("ring_unguarded", 128)
RING_OUTNUMBERED = TERMS.add("ring_outgunned", 128)
RING_OPEN = TERMS.add("ring_open", 32)  # to a drop
OUTER_RING_ATTACKED = TERMS.add("outskirts_attacked", 32)
OUTER_RING_UNGUARDED = TERMS.add("outskirts_unguarded", 32)
FLIGHTS = TERMS.add("flights", [192, 128, 64, 0])  # by how many the king has
# The attacker's potential grows with the move, and with each of the first two of a kind in hand.
POTENTIAL_TO_MOVE = TERMS.add("menace_of_the_move", 0)
POTENTIAL_IN_HAND = TERMS.add("menace_in_hand", _by_kind("P=32 L=64 N=96 S=160 G=192 B=160 R=224"))

DEFAULT_WEIGHTS = TERMS.table()
