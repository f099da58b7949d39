"""Bitboards, and the attack tables of each piece. Squares are numbered like this:

    8 | 56 57 58 59 60 61 62 63
      | ..
    2 |  8  9 10 11 12 13 14 15
    1 |  0  1  2  3  4  5  6  7
         a  b  c  d  e  f  g  h

Sliding attacks use Gerd Isenberg's kindergarten bitboards, a relative of magic bitboards that looks
up one line at a time: a multiplication gathers the line's six inner squares into an index. That
needs only 8 KB of tables, and no instruction such as PEXT that only some processors have.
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
_FILE_MAGIC = 0x0080402010080400  # the diagonal c2-h7

Step = tuple[int, int]  # files, ranks
_ALONG_RANK, _ALONG_FILE = [(1, 0), (-1, 0)], [(0, 1), (0, -1)]
_DIAGONAL, _ANTI_DIAGONAL = [(1, 1), (-1, -1)], [(1, -1), (-1, 1)]
_ALL_DIRECTIONS = _ALONG_RANK + _ALONG_FILE + _DIAGONAL + _ANTI_DIAGONAL
_KNIGHT_STEPS = [(a * s, b * t) for a, b in ((1, 2), (2, 1)) for s in (1, -1) for t in (1, -1)]


def _ray(square: int, step: Step) -> list[int]:
    file, rank, squares = square % 8 + step[0], square // 8 + step[1], []
    while 0 <= file < 8 and 0 <= rank < 8:
        squares.append(8 * rank + file)
        file, rank = file + step[0], rank + step[1]
    return squares


def _slide(square: int, steps: Iterable[Step], blockers: int = 0) -> int:
    """The squares reached by sliding until blocked."""
    attacked = 0
    for step in steps:
        for target in _ray(square, step):
            attacked |= 1 << target
            if blockers >> target & 1:
                break
    return attacked


def _by_square(steps: list[Step], blockers: int = 0) -> list[int]:
    return [signed(_slide(square, steps, blockers)) for square in range(64)]


def _between() -> list[list[int]]:
    squares = [[0] * 64 for _ in range(64)]
    for square in range(64):
        for step in _ALL_DIRECTIONS:
            passed = 0
            for target in _ray(square, step):
                squares[square][target] = passed
                passed = signed(passed | 1 << target)
    return squares


def _file_attacks(rank: int) -> list[int]:
    attacks = [0] * 64
    for inner in range(64):
        blockers = sum(1 << 8 * (bit + 1) for bit in range(6) if inner >> bit & 1)
        attacks[blockers * _FILE_MAGIC % 2**64 >> 58] = _slide(8 * rank, _ALONG_FILE, blockers)
    return attacks


KNIGHT_ATTACKS = table(_by_square(_KNIGHT_STEPS, blockers=-1))
KING_ATTACKS = table(_by_square(_ALL_DIRECTIONS, blockers=-1))
PAWN_ATTACKS = table([_by_square([(-1, up), (1, up)], blockers=-1) for up in (1, -1)])
BISHOP_RAYS = table(_by_square(_DIAGONAL + _ANTI_DIAGONAL))
ROOK_RAYS = table(_by_square(_ALONG_RANK + _ALONG_FILE))
BETWEEN = table(_between())  # the squares strictly between two on a line, else none
DISTANCE = table(
    [[max(abs(a % 8 - b % 8), abs(a // 8 - b // 8)) for b in range(64)] for a in range(64)], np.int8
)

_LINES = table([_by_square(steps) for steps in (_ALONG_RANK, _DIAGONAL, _ANTI_DIAGONAL)])
# [file][inner squares]: the attacks along one rank, repeated on all eight.
_FILL_UP_ATTACKS = table(
    [[signed(_slide(f, _ALONG_RANK, inner << 1) * FILE_A) for inner in range(64)] for f in range(8)]
)
# [rank][inner squares]: the attacks along the a-file.
_A_FILE_ATTACKS = table([_file_attacks(rank) for rank in range(8)])


@kernel(inline=True)
def _line_attacks(line: int, square: int, occupied: int) -> int:
    """Attacks along a line that has one square on each file it crosses."""
    inner = shift_right((occupied & line) * FILE_B, 58)
    return line & int(_FILL_UP_ATTACKS[square & 7][inner])


@kernel(inline=True)
def bishop_attacks(square: int, occupied: int) -> int:
    diagonal = _line_attacks(_LINES[1][square], square, occupied)
    return diagonal | _line_attacks(_LINES[2][square], square, occupied)


@kernel(inline=True)
def rook_attacks(square: int, occupied: int) -> int:
    file = square & 7
    inner = shift_right((shift_right(occupied, file) & FILE_A) * _FILE_MAGIC, 58)
    along_file: int = _A_FILE_ATTACKS[square >> 3][inner] << file
    return along_file | _line_attacks(_LINES[0][square], square, occupied)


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
def more_than_one(squares: int) -> bool:
    return squares & (squares - 1) != 0
