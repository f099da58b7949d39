"""Squares, sets of squares, and what each piece attacks from where.

    8 | 56 57 58 59 60 61 62 63
      | ..
    2 |  8  9 10 11 12 13 14 15
    1 |  0  1  2  3  4  5  6  7
         a  b  c  d  e  f  g  h

A sliding piece looks up one line at a time. A multiplication gathers the line's six inner squares
into an index (Gerd Isenberg's "kindergarten" bitboards), which needs 8 KB of tables and no
instruction that only some processors have.
"""

from collections.abc import Iterable

import numpy as np

from plyforge.rules import kernel, shift_right, signed, table

WHITE, BLACK = 0, 1

FILE_A = 0x0101010101010101
FILE_B = FILE_A << 1
FILE_H = signed(FILE_A << 7)
RANKS = table([signed(0xFF << 8 * rank) for rank in range(8)])
HOME_RANKS = table([RANKS[0], RANKS[7]])  # [side]
BACK_RANKS = signed(0xFF000000000000FF)
CORNERS = signed(0x8100000000000081)
LIGHT_SQUARES = 0x55AA55AA55AA55AA
_GATHER_FILE = 0x0080402010080400  # the diagonal c2-h7

Step = tuple[int, int]  # files, ranks
_ALONG_RANK, _ALONG_FILE = [(1, 0), (-1, 0)], [(0, 1), (0, -1)]
_RISING, _FALLING = [(1, 1), (-1, -1)], [(1, -1), (-1, 1)]
_ALL_WAYS = _ALONG_RANK + _ALONG_FILE + _RISING + _FALLING
_JUMPS = [(a * s, b * t) for a, b in ((1, 2), (2, 1)) for s in (1, -1) for t in (1, -1)]


def _ray(square: int, step: Step) -> list[int]:
    file, rank, squares = square % 8 + step[0], square // 8 + step[1], []
    while 0 <= file < 8 and 0 <= rank < 8:
        squares.append(8 * rank + file)
        file, rank = file + step[0], rank + step[1]
    return squares


def _reach(square: int, steps: Iterable[Step], blockers: int = 0) -> int:
    """The squares reached by sliding until blocked."""
    reached = 0
    for step in steps:
        for target in _ray(square, step):
            reached |= 1 << target
            if blockers >> target & 1:
                break
    return reached


def _by_square(steps: list[Step], blockers: int = 0) -> list[int]:
    return [signed(_reach(square, steps, blockers)) for square in range(64)]


def _between() -> list[list[int]]:
    squares = [[0] * 64 for _ in range(64)]
    for square in range(64):
        for step in _ALL_WAYS:
            passed = 0
            for target in _ray(square, step):
                squares[square][target] = passed
                passed = signed(passed | 1 << target)
    return squares


def _file_attacks(rank: int) -> list[int]:
    attacks = [0] * 64
    for inner in range(64):
        blockers = sum(1 << 8 * (bit + 1) for bit in range(6) if inner >> bit & 1)
        attacks[blockers * _GATHER_FILE % 2**64 >> 58] = _reach(8 * rank, _ALONG_FILE, blockers)
    return attacks


KNIGHT_ATTACKS = table(_by_square(_JUMPS, blockers=-1))
KING_ATTACKS = table(_by_square(_ALL_WAYS, blockers=-1))
PAWN_ATTACKS = table([_by_square([(-1, ahead), (1, ahead)], blockers=-1) for ahead in (1, -1)])
BISHOP_RAYS = table(_by_square(_RISING + _FALLING))
ROOK_RAYS = table(_by_square(_ALONG_RANK + _ALONG_FILE))
BETWEEN = table(_between())  # the squares strictly between two on a line, else none
DISTANCE = table(
    [[max(abs(a % 8 - b % 8), abs(a // 8 - b // 8)) for b in range(64)] for a in range(64)], np.int8
)

_LINES = table([_by_square(steps) for steps in (_ALONG_RANK, _RISING, _FALLING)])
# [file][inner squares]: the attacks along one rank, repeated on all eight.
_ACROSS = table(
    [[signed(_reach(f, _ALONG_RANK, inner << 1) * FILE_A) for inner in range(64)] for f in range(8)]
)
# [rank][inner squares]: the attacks along the a-file.
_UP_FILE_A = table([_file_attacks(rank) for rank in range(8)])


@kernel(inline=True)
def _across(line: int, square: int, occupied: int) -> int:
    """Attacks along a line that has one square on each file it crosses."""
    inner = shift_right((occupied & line) * FILE_B, 58)
    return line & int(_ACROSS[square & 7][inner])


@kernel(inline=True)
def bishop_attacks(square: int, occupied: int) -> int:
    rising, falling = _LINES[1][square], _LINES[2][square]
    return _across(rising, square, occupied) | _across(falling, square, occupied)


@kernel(inline=True)
def rook_attacks(square: int, occupied: int) -> int:
    file = square & 7
    inner = shift_right((shift_right(occupied, file) & FILE_A) * _GATHER_FILE, 58)
    along_file: int = _UP_FILE_A[square >> 3][inner] << file
    return along_file | _across(_LINES[0][square], square, occupied)


@kernel(inline=True)
def ahead(squares: int, side: int) -> int:
    """The squares one rank nearer to the far side."""
    return squares << 8 if side == WHITE else shift_right(squares, 8)


@kernel(inline=True)
def west(squares: int) -> int:
    return shift_right(squares & ~FILE_A, 1)


@kernel(inline=True)
def east(squares: int) -> int:
    return (squares & ~FILE_H) << 1


@kernel(inline=True)
def pawn_attacks(pawns: int, side: int) -> int:
    return ahead(west(pawns) | east(pawns), side)


@kernel(inline=True)
def has_several(squares: int) -> bool:
    return squares & (squares - 1) != 0
