"""Chess's features for NNUE: a piece of one side on one square.

    bit  9     7    6    5    3 2    0
        | piece | side | rank | file |

These are the usual 768 piece-square features, with horizontal mirroring. Each side's perspective
has its own end at the bottom and its king on files a to d. A perspective (`feature_view`) is the
mask of the bits that it flips in a feature. Output buckets go by the number of pieces.
"""

from plyforge.games.chess.bitboards import BLACK, WHITE, more_than_one
from plyforge.games.chess.board import KING, PAWN, QUEEN, Position, king_square, occupied
from plyforge.rules import Array, kernel, popcount, table

PIECE_FEATURES = FEATURE_INPUTS = 6 * 2 * 64
KING_BUCKETS, OUTPUT_BUCKETS = 4, 8
# By the king's square in its perspective, four to a rank from a1: castled, central, advanced, out.
_KING_BUCKETS = table([0, 0, 0, 1, 0, 0, 1, 1] + [2] * 8 + [3] * 16)
_BLACK_PERSPECTIVE, _MIRRORED = 0b1_111_000, 0b111
_FEW_PIECES = 5


@kernel(inline=True)
def piece_features(pos: Position, out: Array[int]) -> None:
    for piece in range(PAWN, KING + 1):
        for side in range(2):
            out[2 * (piece - PAWN) + side] = pos.pieces[piece] & pos.sides[side]


@kernel(inline=True)
def feature_view(pos: Position, side: int) -> int:
    return _BLACK_PERSPECTIVE * side | _MIRRORED * (king_square(pos, side) >> 2 & 1)


@kernel(inline=True)
def feature_input(pos: Position, view: int, feature: int) -> int:
    return feature ^ view


@kernel(inline=True)
def king_bucket(pos: Position, side: int) -> int:
    square = (king_square(pos, side) ^ feature_view(pos, side)) & 63
    return int(_KING_BUCKETS[4 * (square >> 3) + (square & 3)])


@kernel(inline=True)
def output_bucket(pos: Position) -> int:
    return min((popcount(occupied(pos)) - 1) // 4, OUTPUT_BUCKETS - 1)


@kernel(inline=True)
def needs_network(pos: Position) -> bool:
    """The hand-written evaluation knows how to mate a bare king, and which few pieces cannot.

    It also counts material in a queen's ending against pawns, which training games stop short of.
    """
    pieces = occupied(pos) & ~(pos.pieces[PAWN] | pos.pieces[KING])
    if pos.pieces[QUEEN] and not (pieces & pos.sides[WHITE] and pieces & pos.sides[BLACK]):
        return False
    no_bare_king = more_than_one(pos.sides[WHITE]) and more_than_one(pos.sides[BLACK])
    if pos.pieces[PAWN]:
        return no_bare_king or occupied(pos) == pos.pieces[PAWN] | pos.pieces[KING]
    return no_bare_king and popcount(occupied(pos)) > _FEW_PIECES
