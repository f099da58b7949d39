"""The 81 squares, and sets of them.

A set is a pair of words: the first holds files 1 to 7 and the second files 8 and 9.

      9  8 |  7  6  5  4  3  2  1
     72 63 | 54 45 36 27 18  9  0   a      Black moves up, towards rank a
     73 64 | 55 46 37 28 19 10  1   b
      .  . |  .  .  .  .  .  .  .
     80 71 | 62 53 44 35 26 17  8   i

Tables also have an empty row for NOWHERE, the square of a king that a problem leaves out.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from plyforge.rules import Array, highest_bit, kernel, lowest_bit, popcount, table

Squares = tuple[int, int]

NOTHING = (0, 0)
NOWHERE = 81
SPLIT = 63  # the first square of the second word

# As (files, ranks). A line's two directions are neighbours, the one to higher squares first.
DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))
DOWN, UP, LEFT, RIGHT, DOWN_LEFT, UP_RIGHT, UP_LEFT, DOWN_RIGHT = range(8)


def squares_of(squares: Iterable[int]) -> Squares:
    high, low = divmod(sum(1 << square for square in squares), 1 << SPLIT)
    return low, high


def walk(square: int, files: int, ranks: int, steps: int = 8) -> list[int]:
    """The squares met by repeating a step, until the edge."""
    file, rank = divmod(square, 9)
    path = []
    for _ in range(steps if square != NOWHERE else 0):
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
    heading = np.zeros((82, 82), np.int8)
    for origin in range(81):
        for direction, step in enumerate(DIRECTIONS):
            path = walk(origin, *step)
            rays[origin, direction] = squares_of(path)
            for distance, target in enumerate(path):
                between[origin, target] = squares_of(path[:distance])
                heading[origin, target] = direction
    return table(rays), table(between), table(heading, np.int8)


# [square][direction]; [square][square], empty unless in line; the direction from one to the other.
RAYS, BETWEEN, HEADING = _line_tables()
ONLY = table([squares_of([square]) for square in range(81)] + [NOTHING])
ALL = squares_of(range(81))
# [side][n]: the n ranks at the far end.
FAR_RANKS = table(
    [
        [squares_of(s for s in range(81) if rank_for(side, s) < ranks) for ranks in range(4)]
        for side in (0, 1)
    ]
)
_RANK_I = squares_of(range(8, 81, 9))[0]


@kernel
def load(words: Array[int]) -> Squares:
    """A set that is kept in a table or a record."""
    return words[0], words[1]


@kernel
def only(square: int) -> Squares:
    return load(ONLY[square])


@kernel
def both(a: Squares, b: Squares) -> Squares:
    return a[0] & b[0], a[1] & b[1]


@kernel
def either(a: Squares, b: Squares) -> Squares:
    return a[0] | b[0], a[1] | b[1]


@kernel
def without(a: Squares, b: Squares) -> Squares:
    return a[0] & ~b[0], a[1] & ~b[1]


@kernel
def some(squares: Squares) -> bool:
    return squares[0] | squares[1] != 0


@kernel
def size(squares: Squares) -> int:
    return popcount(squares[0]) + popcount(squares[1])


@kernel
def has(squares: Squares, square: int) -> bool:
    return some(both(squares, only(square)))


@kernel
def pop(squares: Squares) -> tuple[int, Squares]:
    """The lowest square of a set that is not empty, and the rest of the set."""
    low, high = squares
    square = lowest_bit(low) if low else SPLIT + lowest_bit(high)
    return square, (low & low - 1, high & high - (low == 0))


@kernel
def between(a: int, b: int) -> Squares:
    return load(BETWEEN[a][b])


@kernel
def ray_through(origin: int, square: int) -> Squares:
    """The squares from `origin`, not included, through one in line with it to the edge."""
    return load(RAYS[origin][HEADING[origin][square]])


@kernel
def far_ranks(side: int, ranks: int) -> Squares:
    return load(FAR_RANKS[side][ranks])


@kernel
def zone(side: int) -> Squares:
    """Where the pieces of `side` promote."""
    return far_ranks(side, 3)


@kernel
def advance(squares: Squares, side: int) -> Squares:
    """Each square's neighbour in front. None may be on the last rank."""
    low, high = squares
    return (low << 1, high << 1) if side else (low >> 1, high >> 1)


@kernel
def whole_files(squares: Squares) -> Squares:
    return _fill_files(squares[0]), _fill_files(squares[1])


@kernel
def _fill_files(word: int) -> int:
    # Adding 255 to a file's first eight bits carries into its ninth unless all are clear.
    marked = ((word & ~_RANK_I) + (_RANK_I >> 8) * 255 | word) & _RANK_I
    return (marked >> 8) * 511


@kernel
def slide_to_higher(square: int, direction: int, occupied: Squares) -> Squares:
    """A ray as far as its first occupied square, in a direction in which squares increase."""
    ray = load(RAYS[square][direction])
    low, high = both(ray, occupied)
    return both(ray, (low ^ low - 1, 0 if low else high ^ high - 1))


@kernel
def slide_to_lower(square: int, direction: int, occupied: Squares) -> Squares:
    ray = load(RAYS[square][direction])
    low, high = both(ray, occupied)
    return both(ray, (0 if high else -1 << highest_bit(low | 1), -1 << highest_bit(high | 1)))


@kernel
def slide_both_ways(square: int, to_higher: int, occupied: Squares) -> Squares:
    return either(
        slide_to_higher(square, to_higher, occupied),
        slide_to_lower(square, to_higher + 1, occupied),
    )
