"""The number of a position within its section.

A section lists the pieces in the order that compressed best, and divides the list into groups. The
first group leads: the board is reflected until it stands in a standard way, and its placements are
numbered with that symmetry taken out. It is

- with pawns, all those of one colour;
- or else three pieces of which each is the only one of its kind and colour;
- or else, if there are not three such, the kings.

Each further group has all the pieces of one kind and colour, and is numbered by its `rank` among
the squares that are still free. The index is the sum of each group's number times its factor.
"""

import itertools
from math import comb

import numpy as np

from plyforge.core.combinations import rank
from plyforge.games.chess.bitboards import BACK_RANKS, DISTANCE
from plyforge.games.chess.board import KING, PAWN, Position
from plyforge.games.chess.syzygy import layout
from plyforge.games.chess.syzygy.layout import BLACK_PIECE, SyzygySection, SyzygyTable
from plyforge.jit import Array, highest_bit, kernel, lowest_bit, popcount, table

# A view of the board is any of these reflections, made in this order.
_LEFT_TO_RIGHT, _UPSIDE_DOWN, _TRANSPOSED = 1, 2, 4


def _reflected(square: int, view: int) -> int:
    square ^= (7 if view & _LEFT_TO_RIGHT else 0) | (56 if view & _UPSIDE_DOWN else 0)
    return square % 8 * 8 + square // 8 if view & _TRANSPOSED else square


def _numbering(squares: list[int]) -> list[int]:
    return [squares.index(square) if square in squares else -1 for square in range(64)]


_VIEWS = table([[_reflected(square, view) for square in range(64)] for view in range(8)], np.int8)

# Without pawns, the first piece is brought into the triangle a1-d1-d4, and the first of the leading
# group that is off the diagonal a1-h8 is brought below it.
_DIAGONAL = list(range(0, 64, 9))
_BELOW = [square for square in range(64) if square // 8 < square % 8]
_TRIANGLE = [square for square in _BELOW + _DIAGONAL if square % 8 < 4]
_BELOW_NUMBERS: Array[int] = table(_numbering(_BELOW), np.int8)
_TRIANGLE_NUMBERS = table(_numbering(_TRIANGLE), np.int8)

# The placements of three pieces, by how many of them come before the first off the diagonal.
_ONE_ON_IT, _TWO_ON_IT, _ALL_ON_IT, _TRIPLES = itertools.accumulate(
    [6 * 63 * 62, 4 * 28 * 62, 4 * 7 * 28, 4 * 7 * 6]
)


def _king_numbers() -> np.typing.NDArray[np.int16]:
    """[first king][second king]. The placements with both on the diagonal come last."""
    pairs = [
        (first, second)
        for first in _TRIANGLE
        for second in range(64)
        if DISTANCE[first][second] > 1 and (first in _BELOW or second // 8 <= second % 8)
    ]
    pairs.sort(key=lambda pair: pair[0] in _DIAGONAL and pair[1] in _DIAGONAL)
    numbers = np.zeros((64, 64), np.int16)
    numbers[*zip(*pairs, strict=True)] = range(len(pairs))
    return numbers


_KING_NUMBERS = table(_king_numbers(), np.int16)
_KING_PAIRS = int(_KING_NUMBERS.max()) + 1

# The pawn that comes last in this order leads, and is brought onto the files a to d: it is the
# nearest to the edge, and then the lowest.
_PAWN_SQUARES = [
    8 * row + file for edge in (3, 2, 1, 0) for row in range(6, 0, -1) for file in (7 - edge, edge)
]
_PAWN_ORDER = table(_PAWN_SQUARES, np.int8)
_PAWN_NUMBERS = table(_numbering(_PAWN_SQUARES), np.int8)
# [other pawns of its group][leading pawn]: the placements in which it is lower on the same file.
_PAWN_STARTS = table(
    [
        [
            sum(comb(_PAWN_SQUARES.index(lower), others) for lower in range(square - 8, 7, -8))
            for square in range(64)
        ]
        for others in range(layout.MAX_PIECES - 2)
    ]
)


def groups_of(pieces: list[int]) -> list[int] | None:
    """The sizes of a section's groups, or None if its pieces cannot come in this order."""
    runs = [(piece % BLACK_PIECE, len(list(run))) for piece, run in itertools.groupby(pieces)]
    if len(runs) != len(set(pieces)):
        return None
    kinds, sizes = map(list, zip(*runs, strict=True))
    if PAWN in kinds:
        return sizes if PAWN not in kinds[kinds.count(PAWN) :] else None
    if sizes.count(1) >= 3:
        return [3, *sizes[3:]] if sizes[:3] == [1, 1, 1] else None
    return [2, *sizes[2:]] if kinds[:2] == [KING, KING] else None


def arrange(section: SyzygySection, file: int, pieces: list[int], places: list[int]) -> bool:
    """Set up a section's index, or return False if the arguments make none.

    `places` says which digits of the index, from the least significant, are the leading group and
    any group of the other side's pawns. The other groups take the other digits in their order.
    """
    groups = groups_of(pieces)
    if groups is None or len(set(places) & set(range(len(groups)))) != len(places):
        return False
    material, leading = layout.ChessMaterial.of(pieces), groups[0]
    if material.pawns:
        ways = [int(_PAWN_STARTS[leading - 1][56 + file])]
    else:
        ways = [_TRIPLES if leading == 3 else _KING_PAIRS]
    for group in range(1, len(groups)):
        squares = 48 if group == 1 and material.both_have_pawns else 64
        ways.append(comb(squares - sum(groups[:group]), groups[group]))

    section.pieces[: len(pieces)], section.groups[: len(groups)] = pieces, groups
    others, section.size = itertools.count(len(places)), 1
    for digit in range(len(groups)):
        group = places.index(digit) if digit in places else next(others)
        section.factors[group] = section.size
        section.size *= ways[group]
    return True


@kernel(inline=True)
def _squares(pos: Position, piece: int, flip: int) -> int:
    return pos.pieces[piece % BLACK_PIECE] & pos.sides[piece // BLACK_PIECE ^ flip]


@kernel
def _seen(squares: int, view: int) -> int:
    seen = 0
    while squares:
        seen |= 1 << _VIEWS[view][lowest_bit(squares)]
        squares &= squares - 1
    return seen


@kernel
def _pawn_numbers(pawns: int, view: int) -> int:
    """The set of their places in `_PAWN_ORDER`."""
    numbers = 0
    while pawns:
        numbers |= 1 << _PAWN_NUMBERS[_VIEWS[view][lowest_bit(pawns)]]
        pawns &= pawns - 1
    return numbers


@kernel(inline=True)
def _leading_pawn(pawns: int, view: int) -> int:
    return int(_PAWN_ORDER[highest_bit(_pawn_numbers(pawns, view))])


@kernel
def file_of(syzygy_table: SyzygyTable, pos: Position, flip: int) -> int:
    """Which sections hold a position. `flip` is 1 if the table's White is the position's Black."""
    if not pos.pieces[PAWN]:
        return 0
    pawns = _squares(pos, syzygy_table.sections[0][0].pieces[0], flip)
    file = _leading_pawn(pawns, flip * _UPSIDE_DOWN) & 7
    return min(file, 7 - file)


@kernel(inline=False)
def index_of(section: SyzygySection, pos: Position, flip: int) -> int:
    if pos.pieces[PAWN]:
        number, view = _number_pawns(_squares(pos, section.pieces[0], flip), flip * _UPSIDE_DOWN)
    else:
        number, view = _number_pieces(section, pos, flip)
    index, first, taken = number * section.factors[0], section.groups[0], 0
    for leading in range(first):
        taken |= _squares(pos, section.pieces[leading], flip)
    free, group = ~_seen(taken, view), 1
    while section.groups[group]:
        piece = section.pieces[first]
        squares = _seen(_squares(pos, piece, flip), view)
        area = free & ~BACK_RANKS if piece % BLACK_PIECE == PAWN else free
        index += rank(squares, area) * section.factors[group]
        free ^= squares
        first += section.groups[group]
        group += 1
    return index


@kernel(inline=True)
def _number_pawns(pawns: int, view: int) -> tuple[int, int]:
    """The number of a leading group of pawns, and the view that makes it standard."""
    if _leading_pawn(pawns, view) & 4:
        view |= _LEFT_TO_RIGHT
    numbers = _pawn_numbers(pawns, view)
    leader = highest_bit(numbers)
    others = numbers ^ 1 << leader
    return _PAWN_STARTS[popcount(others)][_PAWN_ORDER[leader]] + rank(others, -1), view


@kernel(inline=True)
def _number_pieces(section: SyzygySection, pos: Position, flip: int) -> tuple[int, int]:
    """The same for three pieces, or for the two kings."""
    first = lowest_bit(_squares(pos, section.pieces[0], flip))
    second = lowest_bit(_squares(pos, section.pieces[1], flip))
    is_triple = section.groups[0] == 3
    third = lowest_bit(_squares(pos, section.pieces[2], flip)) if is_triple else second
    view = (_LEFT_TO_RIGHT if first & 4 else 0) | (_UPSIDE_DOWN if first & 32 else 0)
    if (_height(first, view) or _height(second, view) or _height(third, view)) > 0:
        view |= _TRANSPOSED
    first, second, third = _VIEWS[view][first], _VIEWS[view][second], _VIEWS[view][third]
    return _number_triple(first, second, third) if is_triple else _KING_NUMBERS[first][second], view


@kernel(inline=True)
def _height(square: int, view: int) -> int:
    """How far above the diagonal a1-h8 a square is seen."""
    seen: int = _VIEWS[view][square]
    return (seen >> 3) - (seen & 7)


@kernel(inline=True)
def _number_triple(first: int, second: int, third: int) -> int:
    """A piece on the diagonal counts by its rank, and none counts the squares of those before."""
    second_skips, third_skips = int(second > first), (third > first) + (third > second)
    if _BELOW_NUMBERS[first] >= 0:
        pair: int = 63 * _TRIANGLE_NUMBERS[first] + second - second_skips
        return 62 * pair + third - third_skips
    if _BELOW_NUMBERS[second] >= 0:
        pair = 28 * (first >> 3) + _BELOW_NUMBERS[second]
        return _ONE_ON_IT + 62 * pair + third - third_skips
    pair = 7 * (first >> 3) + (second >> 3) - second_skips
    if _BELOW_NUMBERS[third] >= 0:
        return _TWO_ON_IT + 28 * pair + int(_BELOW_NUMBERS[third])
    return _ALL_ON_IT + 6 * pair + (third >> 3) - third_skips
