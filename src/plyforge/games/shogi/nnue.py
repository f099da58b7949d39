"""Shogi's features for NNUE: a piece on a square, or at least so many of a kind in hand.

A word of features is half a bitboard. Each side has a bitboard for its king and for each MOVEMENT,
of which the king's marks horses and dragons. Each hand is then a word, with a byte to a kind.

The inputs are king-relative: a side sees each piece by its offset from its own king. So a
perspective (`feature_view`) is the side and that king's square, and a king move causes a refresh.
"""

from plyforge.games.shogi import weights
from plyforge.games.shogi.bitboards import NO_SQUARE, SPLIT, Bitboard, both, square_bb, without
from plyforge.games.shogi.board import Position, moving_like, pieces_of
from plyforge.games.shogi.pieces import KING, PAWN
from plyforge.rules import Array, kernel

_KINGS = 0  # in the place of a movement
_BITBOARDS = 2 * (KING + 1)
_FIRST_HAND_FEATURE = 128 * _BITBOARDS
_FIRST_HAND_INPUT = weights.KING_RELATIVE_SQUARES * _BITBOARDS
_FIRST_KING_INPUT = _FIRST_HAND_INPUT + 128

PIECE_FEATURES = _FIRST_HAND_FEATURE + 128
FEATURE_INPUTS = _FIRST_KING_INPUT + weights.MIRRORED_SQUARES


@kernel(inline=True)
def piece_features(pos: Position, out: Array[int]) -> None:
    for side in range(2):
        king = square_bb(pos.kings[side])
        others = without(pieces_of(pos, side), king)
        _write(out, _KINGS, side, king)
        for movement in range(PAWN, KING + 1):
            _write(out, movement, side, both(moving_like(pos, movement), others))
        hand = 0
        for kind in range(PAWN, KING):
            hand |= (1 << min(pos.hands[side][kind], 8)) - 1 << 8 * kind
        out[2 * _BITBOARDS + side] = hand


@kernel(inline=True)
def _write(out: Array[int], movement: int, side: int, squares: Bitboard) -> None:
    out[4 * movement + 2 * side], out[4 * movement + 2 * side + 1] = squares


@kernel(inline=True)
def feature_view(pos: Position, side: int) -> int:
    return 2 * pos.kings[side] + side


@kernel(inline=True)
def feature_input(pos: Position, view: int, feature: int) -> int:
    side, king = view & 1, view >> 1
    if feature >= _FIRST_HAND_FEATURE:
        return _FIRST_HAND_INPUT + ((feature - _FIRST_HAND_FEATURE) ^ 64 * side)
    bitboard = feature >> 7 ^ side  # even for the side's own pieces
    square = (feature & 63) + SPLIT * (feature >> 6 & 1)
    if bitboard == _KINGS:
        return int(_FIRST_KING_INPUT + weights.MIRRORED[side][square])
    return int(weights.KING_RELATIVE_SQUARES * bitboard + weights.KING_RELATIVE[side][king][square])


@kernel(inline=True)
def needs_network(pos: Position) -> bool:
    """A mating problem may leave a king out."""
    return pos.kings[0] != NO_SQUARE and pos.kings[1] != NO_SQUARE
