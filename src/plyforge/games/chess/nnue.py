"""Chess's features for NNUE: a piece of one side on one square.

    bit  9     7    6    5    3 2    0
        | piece | side | rank | file |

A side sees the board from its own end, mirrored if need be so that its king is on files a to d. A
view is the bits of a feature that this flips.
"""

from plyforge.games.chess.bitboards import BLACK, WHITE, has_several
from plyforge.games.chess.board import KING, PAWN, Position, king_square, occupied
from plyforge.rules import Array, kernel, popcount

PIECE_FEATURES = FEATURE_INPUTS = 6 * 2 * 64
_FROM_BLACKS_END, _MIRRORED = 0b1_111_000, 0b111
_FEW_PIECES = 5


@kernel(inline=True)
def piece_features(pos: Position, out: Array[int]) -> None:
    for piece in range(PAWN, KING + 1):
        for side in range(2):
            out[2 * (piece - PAWN) + side] = pos.pieces[piece] & pos.sides[side]


@kernel(inline=True)
def feature_view(pos: Position, side: int) -> int:
    return _FROM_BLACKS_END * side | _MIRRORED * (king_square(pos, side) >> 2 & 1)


@kernel(inline=True)
def feature_input(pos: Position, view: int, feature: int) -> int:
    return feature ^ view


@kernel(inline=True)
def needs_network(pos: Position) -> bool:
    """The hand-written evaluation knows how to mate a bare king, and which few pieces cannot."""
    has_men = has_several(pos.sides[WHITE]) and has_several(pos.sides[BLACK])
    if pos.pieces[PAWN]:
        return has_men or occupied(pos) == pos.pieces[PAWN] | pos.pieces[KING]
    return has_men and popcount(occupied(pos)) > _FEW_PIECES
