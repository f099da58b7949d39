"""Shogi's features for NNUE: a piece on a square, or at least so many of a kind in hand.

A word of features is half of a set of squares. There is a set for each side's king and each gait,
of which the king's gait marks horses and dragons. Each hand is then a word, with a byte to a kind.

A side sees pieces by their bearing from its own king, so a view is the side and that king's square.
"""

from plyforge.games.shogi.bitboards import NOWHERE, SPLIT, Squares, both, only, without
from plyforge.games.shogi.board import Position, owned, with_gait
from plyforge.games.shogi.pieces import KING, PAWN
from plyforge.games.shogi.weights import BEARING, BEARINGS, FOLDED, FOLDED_SQUARES
from plyforge.rules import Array, kernel

_KINGS = 0  # in the place of a gait
_SETS = 2 * (KING + 1)
_FIRST_HAND_FEATURE = 128 * _SETS
_FIRST_HAND_INPUT = BEARINGS * _SETS
_FIRST_KING_INPUT = _FIRST_HAND_INPUT + 128

PIECE_FEATURES = _FIRST_HAND_FEATURE + 128
FEATURE_INPUTS = _FIRST_KING_INPUT + FOLDED_SQUARES


@kernel(inline=True)
def piece_features(pos: Position, out: Array[int]) -> None:
    for side in range(2):
        king = only(pos.kings[side])
        _write(out, _KINGS, side, king)
        for gait in range(PAWN, KING + 1):
            _write(out, gait, side, both(with_gait(pos, gait), without(owned(pos, side), king)))
        hand = 0
        for kind in range(PAWN, KING):
            hand |= (1 << min(pos.hands[side][kind], 8)) - 1 << 8 * kind
        out[2 * _SETS + side] = hand


@kernel(inline=True)
def _write(out: Array[int], gait: int, side: int, squares: Squares) -> None:
    out[4 * gait + 2 * side], out[4 * gait + 2 * side + 1] = squares


@kernel(inline=True)
def feature_view(pos: Position, side: int) -> int:
    return 2 * pos.kings[side] + side


@kernel(inline=True)
def feature_input(pos: Position, view: int, feature: int) -> int:
    side, king = view & 1, view >> 1
    if feature >= _FIRST_HAND_FEATURE:
        return _FIRST_HAND_INPUT + ((feature - _FIRST_HAND_FEATURE) ^ 64 * side)
    seen_set = feature >> 7 ^ side  # even for the side's own pieces
    square = (feature & 63) + SPLIT * (feature >> 6 & 1)
    if seen_set == _KINGS:
        return int(_FIRST_KING_INPUT + FOLDED[side][square])
    return int(BEARINGS * seen_set + BEARING[side][king][square])


@kernel(inline=True)
def needs_network(pos: Position) -> bool:
    """A mating problem may leave a king out."""
    return pos.kings[0] != NOWHERE and pos.kings[1] != NOWHERE
