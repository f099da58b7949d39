"""Bitboards of the 81 squares, and sliding attacks along rays.

A bitboard is a pair of words: the first holds files 1 to 7 and the second files 8 and 9.

      9  8 |  7  6  5  4  3  2  1
     72 63 | 54 45 36 27 18  9  0   a      Black moves up, towards rank a
     73 64 | 55 46 37 28 19 10  1   b
      .  . |  .  .  .  .  .  .  .
     80 71 | 62 53 44 35 26 17  8   i

A kernel cannot overload operators on a pair, so `both` is `a & b`, `either` is `a | b`, `without`
is `a & ~b`, `some` is `a != 0`, and `size` is the population count.

Tables also have an empty row for NO_SQUARE, the square of a king that a problem leaves out.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from plyforge.rules import Array, highest_bit, kernel, lowest_bit, popcount, table

Bitboard = tuple[int, int]

EMPTY_BOARD = (0, 0)
NO_SQUARE = 81
SPLIT = 63  # the first square of the second word

# As (files, ranks). A line's two directions are neighbours, the one to higher squares first.
DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))
DOWN, UP, LEFT, RIGHT, DOWN_LEFT, UP_RIGHT, UP_LEFT, DOWN_RIGHT = range(8)


def bitboard_of(squares: Iterable[int]) -> Bitboard:
    high, low = divmod(sum(1 << square for square in squares), 1 << SPLIT)
    return low, high


def walk(square: int, files: int, ranks: int, steps: int = 8) -> list[int]:
    """The squares met by repeating a step, until the edge."""
    file, rank = divmod(square, 9)
    path = []
    for _ in range(steps if square != NO_SQUARE else 0):
        file, rank = file + files, rank + ranks
        if not (0 <= file < 9 and 0 <= rank < 9):
            break
        path.append(9 * file + rank)
    return path


def rank_for(side: int, square: int) -> int:
    """How many more steps forward a piece of `side` could take."""
    return 8 - square % 9 if side else square % 9


def _line_tables() -> tuple[Any, Any, Any]:
    rays = np.zeros((82, 8, 2), np.int64)
    between = np.zeros((82, 82, 2), np.int64)
    direction_to = np.zeros((82, 82), np.int8)
    for origin in range(81):
        for direction, step in enumerate(DIRECTIONS):
            path = walk(origin, *step)
            rays[origin, direction] = bitboard_of(path)
            for distance, target in enumerate(path):
                between[origin, target] = bitboard_of(path[:distance])
                direction_to[origin, target] = direction
    return table(rays), table(between), table(direction_to, np.int8)


# [square][direction]; [square][square], empty unless in line; the direction from one to the other.
RAYS, BETWEEN, DIRECTION_TO = _line_tables()
SQUARE_BB = table([bitboard_of([square]) for square in range(81)] + [EMPTY_BOARD])
ALL = bitboard_of(range(81))
# [side][n]: the n ranks at the far end.
FAR_RANKS = table(
    [
        [bitboard_of(s for s in range(81) if rank_for(side, s) < ranks) for ranks in range(4)]
        for side in (0, 1)
    ]
)
_RANK_I = bitboard_of(range(8, 81, 9))[0]


@kernel
def load(words: Array[int]) -> Bitboard:
    """A bitboard that is kept in a table or a record."""
    return words[0], words[1]


@kernel
def square_bb(square: int) -> Bitboard:
    return load(SQUARE_BB[square])


@kernel
def both(a: Bitboard, b: Bitboard) -> Bitboard:
    return a[0] & b[0], a[1] & b[1]


@kernel
def either(a: Bitboard, b: Bitboard) -> Bitboard:
    return a[0] | b[0], a[1] | b[1]


@kernel
def without(a: Bitboard, b: Bitboard) -> Bitboard:
    return a[0] & ~b[0], a[1] & ~b[1]


@kernel
def some(squares: Bitboard) -> bool:
    return squares[0] | squares[1] != 0


@kernel
def size(squares: Bitboard) -> int:
    return popcount(squares[0]) + popcount(squares[1])


@kernel
def has(squares: Bitboard, square: int) -> bool:
    return some(both(squares, square_bb(square)))


@kernel
def pop_lsb(squares: Bitboard) -> tuple[int, Bitboard]:
    """The lowest square of a bitboard that is not empty, and the rest of the bitboard."""
    low, high = squares
    square = lowest_bit(low) if low else SPLIT + lowest_bit(high)
    return square, (low & low - 1, high & high - (low == 0))


@kernel
def between(a: int, b: int) -> Bitboard:
    return load(BETWEEN[a][b])


@kernel
def ray_through(origin: int, square: int) -> Bitboard:
    """The squares from `origin`, not included, through one in line with it to the edge."""
    return load(RAYS[origin][DIRECTION_TO[origin][square]])


@kernel
def far_ranks(side: int, ranks: int) -> Bitboard:
    return load(FAR_RANKS[side][ranks])


@kernel
def zone(side: int) -> Bitboard:
    """The promotion zone of `side`."""
    return far_ranks(side, 3)


@kernel
def advance(squares: Bitboard, side: int) -> Bitboard:
    """Each square's neighbour in front. None may be on the last rank."""
    low, high = squares
    return (low << 1, high << 1) if side else (low >> 1, high >> 1)


@kernel
def whole_files(squares: Bitboard) -> Bitboard:
    return _fill_files(squares[0]), _fill_files(squares[1])


@kernel
def _fill_files(word: int) -> int:
    # Adding 255 to a file's first eight bits carries into its ninth unless all are clear.
    marked = ((word & ~_RANK_I) + (_RANK_I >> 8) * 255 | word) & _RANK_I
    return (marked >> 8) * 511


@kernel
def slide_to_higher(square: int, direction: int, occupied: Bitboard) -> Bitboard:
    """A ray as far as its first occupied square, in a direction in which squares increase."""
    ray = load(RAYS[square][direction])
    low, high = both(ray, occupied)
    return both(ray, (low ^ low - 1, 0 if low else high ^ high - 1))


@kernel
def slide_to_lower(square: int, direction: int, occupied: Bitboard) -> Bitboard:
    ray = load(RAYS[square][direction])
    low, high = both(ray, occupied)
    return both(ray, (0 if high else -1 << highest_bit(low | 1), -1 << highest_bit(high | 1)))


@kernel
def slide_both_ways(square: int, to_higher: int, occupied: Bitboard) -> Bitboard:
    return either(
        slide_to_higher(square, to_higher, occupied),
        slide_to_lower(square, to_higher + 1, occupied),
    )
