"""The pieces, where each attacks, and how a move is packed into an integer.

A piece is its kind, plus 16 if it is White's; zero is an empty square. Promotion adds 8 to a kind.

A move has these bits:

    15        14          13 ... 7                                  6 ... 0
    DECLARE   PROMOTION   origin, or NO_SQUARE + the kind dropped   target
"""

import functools

import numpy as np

from plyforge.games.shogi import bitboards as bb
from plyforge.games.shogi.bitboards import NO_SQUARE, Bitboard
from plyforge.rules import kernel, table

EMPTY, PAWN, LANCE, KNIGHT, SILVER, BISHOP, ROOK, GOLD, KING = range(9)
PROMOTED = 8
HORSE, DRAGON = BISHOP + PROMOTED, ROOK + PROMOTED
WHITE_PIECE = 16

KIND_LETTERS = ("", "P", "L", "N", "S", "B", "R", "G", "K", "+P", "+L", "+N", "+S", "+B", "+R", "")
LETTERS = KIND_LETTERS + tuple(letter.lower() for letter in KIND_LETTERS)  # by piece
NAMES = ("", "pawn", "lance", "knight", "silver", "bishop", "rook", "gold", "king")

PROMOTION, DECLARE = 1 << 14, 1 << 15

# By kind: the unpromoted kind that moves like it. Horses and dragons also step like kings.
MOVEMENT = table([*range(KING + 1), GOLD, GOLD, GOLD, GOLD, BISHOP, ROOK, EMPTY], np.int8)
# By kind: on how many of the farthest ranks it could never move again.
DEAD_RANKS = table([{PAWN: 1, LANCE: 1, KNIGHT: 2}.get(kind, 0) for kind in range(16)], np.int8)

# By kind: the steps or jumps of Black's piece, and the directions of its slides, as (files, ranks).
_STRAIGHT, _DIAGONAL = bb.DIRECTIONS[:4], bb.DIRECTIONS[4:]
_FORWARD = ((-1, -1), (0, -1), (1, -1))
_STEPS = {
    PAWN: {(0, -1)},
    KNIGHT: {(-1, -2), (1, -2)},
    SILVER: {*_FORWARD, *_DIAGONAL},
    GOLD: {*_FORWARD, *_STRAIGHT},
    KING: {*bb.DIRECTIONS},
}
_SLIDES = {LANCE: {(0, -1)}, BISHOP: {*_DIAGONAL}, ROOK: {*_STRAIGHT}}
STEP_OFFSETS = [_STEPS.get(KING if k in (HORSE, DRAGON) else MOVEMENT[k], set()) for k in range(16)]
SLIDE_OFFSETS = [_SLIDES.get(movement, set()) for movement in MOVEMENT]


@functools.cache
def _attack_table(sign: int, offsets: frozenset[tuple[int, int]], steps: int) -> list[Bitboard]:
    return [
        bb.bitboard_of(s for x, y in offsets for s in bb.walk(square, x, sign * y, steps))
        for square in range(NO_SQUARE + 1)
    ]


# [piece][square]: where it steps or jumps, and where it slides on an empty board.
STEPS = table([_attack_table(sign, frozenset(o), 1) for sign in (1, -1) for o in STEP_OFFSETS])
SLIDES = table([_attack_table(sign, frozenset(o), 8) for sign in (1, -1) for o in SLIDE_OFFSETS])
# [piece][square]: whether it may promote on coming or going, and whether it may stay as it is.
CAN_PROMOTE_AT = table(
    [[p % 16 < GOLD and bb.rank_for(p // 16, s) < 3 for s in range(81)] for p in range(32)], np.int8
)
CAN_STAY_AT = table(
    [[bb.rank_for(p // 16, s) >= DEAD_RANKS[p % 16] for s in range(81)] for p in range(32)], np.int8
)


@kernel
def piece_of(side: int, kind: int) -> int:
    return kind + WHITE_PIECE * side


@kernel
def kind_of(piece: int) -> int:
    return piece & WHITE_PIECE - 1


@kernel
def side_of(piece: int) -> int:
    return piece >> 4


@kernel
def hand_kind(piece: int) -> int:
    """The kind that a piece other than the king becomes when it is captured."""
    return piece & PROMOTED - 1


@kernel
def steps(piece: int, square: int) -> Bitboard:
    return bb.load(STEPS[piece][square])


@kernel
def slides(piece: int, square: int) -> Bitboard:
    return bb.load(SLIDES[piece][square])


@kernel(inline=True)
def attacks(piece: int, square: int, occupied: Bitboard) -> Bitboard:
    """The squares that a piece attacks or defends."""
    movement = MOVEMENT[kind_of(piece)]
    if movement == LANCE:
        if side_of(piece):
            return bb.slide_to_higher(square, bb.DOWN, occupied)
        return bb.slide_to_lower(square, bb.UP, occupied)
    attacked = steps(piece, square)
    if movement in (BISHOP, ROOK):
        one, other = (bb.DOWN, bb.LEFT) if movement == ROOK else (bb.DOWN_LEFT, bb.UP_LEFT)
        attacked = bb.either(attacked, bb.slide_both_ways(square, one, occupied))
        attacked = bb.either(attacked, bb.slide_both_ways(square, other, occupied))
    return attacked


@kernel
def board_move(origin: int, target: int) -> int:
    return origin << 7 | target


@kernel
def drop(kind: int, target: int) -> int:
    return board_move(NO_SQUARE + kind, target)


@kernel
def origin_of(move: int) -> int:
    return move >> 7 & 127


@kernel
def target_of(move: int) -> int:
    return move & 127


@kernel
def dropped_kind(move: int) -> int:
    """The kind that a move drops, or EMPTY."""
    return max(origin_of(move) - NO_SQUARE, EMPTY)
