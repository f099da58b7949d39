"""Zobrist hashing of the stones around a point, in nested rings of growing size.

The "gridcular" distance, |dx| + |dy| + max(|dx|, |dy|), makes the rings nearly round:

    6 5 4 5 6
    5 3 2 3 5
    4 2 * 2 4
    5 3 2 3 5
    6 5 4 5 6

A hash is the exclusive or of a random number for each place and its contents. It is computed for
all eight symmetries of the board at once, in the eight 32-bit lanes of four words. A symmetry only
permutes the lanes, and a key is a symmetric function of them, so the key is invariant.
"""

import itertools
from typing import Any

import numpy as np

from plyforge.games.go.board import BLACK, EDGE, Position, is_stone, liberties_at
from plyforge.games.go.patterns.weights import key_from
from plyforge.games.go.points import MAX_SIZE, STRIDE
from plyforge.games.go.tactics import distance
from plyforge.jit import Array, kernel, shift_right, table
from plyforge.rules import hash_keys, mix

Lanes = tuple[int, int, int, int]

_RADII = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14)
RINGS = len(_RADII)
SMALL_RINGS = 2  # these make the 3x3 pattern, and need no view

# A view is the board as the mover sees it, with a margin as wide as the largest ring.
_MARGIN = _RADII[-1] // 2
_SPAN = MAX_SIZE + 2 * _MARGIN
VIEW_SIZE = _SPAN * _SPAN

# What can be on a place: EMPTY, the mover's stone, the opponent's, EDGE; then, beside the point,
# each side's stones with one, two and three liberties; and the mark of the last move.
_SHORT_OF_LIBERTIES, _LAST_MOVE, _KINDS = 4, 10, 11
_LANE = (1 << 32) - 1


def _lanes(places: list[tuple[int, int]]) -> Any:
    """By place, kind and word."""
    numbers = hash_keys(9, len(places), _KINDS).astype(np.uint32)
    lanes = np.zeros((len(places), _KINDS, 8), "<u4")
    for index, (row, column) in enumerate(places):
        flips = [(row, column), (row, -column), (-row, column), (-row, -column)]
        for lane, image in enumerate(flips + [flip[::-1] for flip in flips]):
            lanes[index, :, lane] = numbers[places.index(image)]
    return table(lanes.view("<i8"))


_REACH = range(-_MARGIN, _MARGIN + 1)
_BY_DISTANCE = sorted((distance.function(*at), at) for at in itertools.product(_REACH, _REACH))
_PLACES = [at for far, at in _BY_DISTANCE if 0 < far <= _RADII[-1]]
_RING_STARTS = table([sum(0 < far <= limit for far, _ in _BY_DISTANCE) for limit in (0, *_RADII)])
_BOARD_STEPS = table([row * STRIDE + column for row, column in _PLACES[:8]])
_VIEW_STEPS = table([row * _SPAN + column for row, column in _PLACES])
_PLACE_AT = table([[[*_PLACES, (r, c)].index((r, c)) for c in _REACH] for r in _REACH])
_LANES = _lanes(_PLACES)


@kernel(inline=True)
def _as_seen(pos: Position, point: int) -> int:
    """A colour, with the mover as BLACK."""
    colour = pos.colour[point]
    return colour ^ EDGE * (is_stone(colour) & (pos.mover != BLACK))


@kernel(inline=True)
def _in_view(point: int) -> int:
    return (point // STRIDE - 1 + _MARGIN) * _SPAN + point % STRIDE - 1 + _MARGIN


@kernel
def draw_view(pos: Position, view: Array[int]) -> None:
    for index in range(VIEW_SIZE):
        view[index] = EDGE
    for first in range(STRIDE + 1, (pos.size + 1) * STRIDE, STRIDE):
        for column in range(pos.size):
            view[_in_view(first) + column] = _as_seen(pos, first + column)


@kernel(inline=True)
def _with(lanes: Lanes, place: int, kind: int) -> Lanes:
    more = _LANES[place][kind]
    return lanes[0] ^ more[0], lanes[1] ^ more[1], lanes[2] ^ more[2], lanes[3] ^ more[3]


@kernel(inline=True)
def with_ring(lanes: Lanes, pos: Position, view: Array[int], point: int, ring: int) -> Lanes:
    """Add a ring to the hash of those inside it."""
    if ring == 0:
        for place in range(4):
            beside = point + _BOARD_STEPS[place]
            kind, liberties = _as_seen(pos, beside), liberties_at(pos, beside)
            is_short = is_stone(kind) & (liberties <= 3)
            short_kind = _SHORT_OF_LIBERTIES + 3 * (kind - BLACK) + liberties - 1
            lanes = _with(lanes, place, short_kind if is_short else kind)
    elif ring == 1:
        for place in range(4, 8):
            lanes = _with(lanes, place, _as_seen(pos, point + _BOARD_STEPS[place]))
    else:
        centre = _in_view(point)
        for place in range(_RING_STARTS[ring], _RING_STARTS[ring + 1]):
            lanes = _with(lanes, place, view[centre + _VIEW_STEPS[place]])
    return lanes


@kernel(inline=True)
def with_last_move(lanes: Lanes, point: int, last: int) -> Lanes:
    """Mark where the last move was, which must be within the largest ring."""
    rows, columns = last // STRIDE - point // STRIDE, last % STRIDE - point % STRIDE
    return _with(lanes, _PLACE_AT[rows + _MARGIN][columns + _MARGIN], _LAST_MOVE)


@kernel(inline=True)
def key_of(lanes: Lanes) -> int:
    squares = 0
    for word in lanes:
        low, high = word & _LANE, shift_right(word, 32)
        squares += low * low + high * high
    return key_from(mix(squares))
