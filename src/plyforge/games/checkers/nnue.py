"""Checkers' features for NNUE: a word each for Black's men, White's men, and their kings.

In White's perspective the board is rotated, with the colours exchanged.
"""

from plyforge.games.checkers.board import BITS, Position, pieces_by_colour
from plyforge.rules import Array, kernel, popcount

PIECE_FEATURES = 4 * 64
FEATURE_INPUTS = 4 * BITS
_FEW_PIECES = 5


@kernel(inline=True)
def piece_features(pos: Position, out: Array[int]) -> None:
    black, white = pieces_by_colour(pos)
    out[0], out[1] = black & ~pos.kings, white & ~pos.kings
    out[2], out[3] = black & pos.kings, white & pos.kings


@kernel(inline=True)
def feature_input(pos: Position, view: int, feature: int) -> int:
    bit = feature & 63
    return BITS * (feature >> 6 ^ view) + (BITS - 1 - bit if view else bit)


@kernel(inline=True)
def needs_network(pos: Position) -> bool:
    """The hand-written evaluation knows how to close in on the last pieces."""
    return popcount(pos.mine | pos.theirs) > _FEW_PIECES
