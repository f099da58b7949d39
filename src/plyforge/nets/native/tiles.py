"""The input, filter and output transforms of Winograd's F(5x5, 3x3), for `winograd`."""

import math
from typing import Any

import numpy as np

from plyforge.jit import kernel, vectors
from plyforge.jit.vectors import LANES, Vector, load, spread, store, zeros

TILE, SPAN = 5, 7
TILE_POINTS = SPAN * SPAN

# The interpolation points are zero, and these with either sign. Their spread keeps errors small.
A, B, C = 0.5, 1.1, 2.3
_POINTS = np.array([0, A, -A, B, -B, C, -C])
_FILTER_1D = np.array(
    [point ** np.arange(3) / np.prod(point - _POINTS[_POINTS != point]) for point in _POINTS]
)
FILTER_TRANSFORM = np.kron(_FILTER_1D, _FILTER_1D).astype(np.float32)
"""This matrix times a 3x3 filter's nine weights gives the filter's 49 transformed values."""


def speedup(height: int, width: int) -> float:
    """How many times fewer multiplications tiles take on this board."""
    return 9 * height * width / (TILE_POINTS * math.ceil(height / TILE) * math.ceil(width / TILE))


@kernel(inline=True)
def count_tiles(x: Any) -> int:
    return len(x) * _tiles_along(x.shape[1]) * _tiles_along(x.shape[2])


@kernel(inline=True)
def _tiles_along(side: int) -> int:
    return (side + TILE - 1) // TILE


@kernel(inline=True)
def _corner(tile: int, height: int, width: int) -> tuple[int, int, int]:
    """The position that a tile is in, and its top row and left column."""
    down, across = _tiles_along(height), _tiles_along(width)
    return tile // (down * across), tile // across % down * TILE, tile % across * TILE


@kernel(inline=False)
def transform_inputs(x: Any, first: int, count: int, gains: Any, out: Any, half: Any) -> None:
    """Some tiles in float, where nothing can overflow."""
    for slot in range(count):
        transform_input(x, first + slot, gains, out, slot, half)


@kernel(inline=False)
def transform_input(
    x: Any, tile: int, gains: Any, out: Any, slot: int, half: Any
) -> tuple[float, float]:
    """The input transform: down the columns into `half`, and then along its rows into `out`.

    If `out` holds integers, it returns the largest size of a value before it was rounded, and a
    bound on the norm of any one point's values.
    """
    _, height, width, channels = x.shape
    number, top, left = _corner(tile, height, width)
    largest = total = zeros(x)
    for channel in range(0, channels, LANES):
        for column in range(SPAN):
            values = _input_1d(_column(x[number], top - 1, left - 1 + column, channel))
            for row in range(SPAN):
                store(half, (row * SPAN + column) * LANES, values[row])
        squares = zeros(x)  # each channel's largest
        for row in range(SPAN):
            values = _input_1d(_seven(half, row * SPAN, 1))
            for column in range(SPAN):
                point = row * SPAN + column
                value = values[column] * spread(gains, point)
                store(out, (point * out.shape[1] + slot) * channels + channel, value)
                if vectors.per_lane(out) > 1:
                    squares = vectors.larger(squares, value * value)
        largest, total = vectors.larger(largest, squares), total + squares
    return math.sqrt(vectors.max_of(largest)), math.sqrt(vectors.sum_of(total))


@kernel(inline=True)
def _column(board: Any, top: int, column: int, channel: int) -> tuple[Vector, ...]:
    return (
        _point(board, top, column, channel),
        _point(board, top + 1, column, channel),
        _point(board, top + 2, column, channel),
        _point(board, top + 3, column, channel),
        _point(board, top + 4, column, channel),
        _point(board, top + 5, column, channel),
        _point(board, top + 6, column, channel),
    )


@kernel(inline=True)
def _point(board: Any, row: int, column: int, channel: int) -> Vector:
    height, width, channels = board.shape
    if 0 <= row < height and 0 <= column < width:
        return load(board, (row * width + column) * channels + channel)
    return zeros(board)


@kernel(inline=True)
def _seven(array: Any, first: int, gap: int) -> tuple[Vector, ...]:
    at, step = first * LANES, gap * LANES
    return (
        load(array, at),
        load(array, at + step),
        load(array, at + 2 * step),
        load(array, at + 3 * step),
        load(array, at + 4 * step),
        load(array, at + 5 * step),
        load(array, at + 6 * step),
    )


@kernel(inline=True)
def _input_1d(d: tuple[Vector, ...]) -> tuple[Vector, ...]:
    """For each point, weigh seven inputs by the polynomial whose roots are the other points."""
    a, b, c = A * A, B * B, C * C
    at_zero = d[6] - d[4] * (a + b + c) + d[2] * (a * b + a * c + b * c) - d[0] * (a * b * c)
    plus_a, minus_a = _input_pair(d, A, b, c)
    plus_b, minus_b = _input_pair(d, B, a, c)
    plus_c, minus_c = _input_pair(d, C, a, b)
    return at_zero, plus_a, minus_a, plus_b, minus_b, plus_c, minus_c


@kernel(inline=True)
def _input_pair(d: tuple[Vector, ...], point: float, s: float, t: float) -> tuple[Vector, Vector]:
    """The values at a point and at its negative, given the squares of the other two."""
    even = d[6] - d[4] * (s + t) + d[2] * (s * t)
    odd = d[5] - d[3] * (s + t) + d[1] * (s * t)
    return even + odd * point, even + odd * -point


@kernel(inline=False)
def transform_output(products: Any, tile: int, channel: int, out: Any) -> None:
    """The output transform: down the columns in place, and then along the rows into `out`."""
    _, height, width, channels = out.shape
    number, top, left = _corner(tile, height, width)
    for column in range(SPAN):
        values = _output_1d(_seven(products, column, SPAN))
        for row in range(TILE):
            store(products, (row * SPAN + column) * LANES, values[row])
    for row in range(min(TILE, height - top)):
        values = _output_1d(_seven(products, row * SPAN, 1))
        point = (number * height + top + row) * width + left
        for column in range(TILE):
            if left + column < width:
                store(out, (point + column) * channels + channel, values[column])


@kernel(inline=True)
def _output_1d(m: tuple[Vector, ...]) -> tuple[Vector, ...]:
    """Output n is the sum of each product times the nth power of its point."""
    even_a, even_b, even_c = m[1] + m[2], m[3] + m[4], m[5] + m[6]
    odd_a, odd_b, odd_c = m[1] - m[2], m[3] - m[4], m[5] - m[6]
    return (
        m[0] + even_a + even_b + even_c,
        odd_a * A + odd_b * B + odd_c * C,
        even_a * A**2 + even_b * B**2 + even_c * C**2,
        odd_a * A**3 + odd_b * B**3 + odd_c * C**3,
        even_a * A**4 + even_b * B**4 + even_c * C**4,
    )


@kernel(inline=False)
def transform_gradient(gradient: Any, tile: int, channel: int, out: Any) -> None:
    """The output transform's backward pass, from a tile's outputs to its 49 products."""
    number, top, left = _corner(tile, gradient.shape[1], gradient.shape[2])
    for column in range(TILE):
        values = _gradient_1d(_column(gradient[number], top, left + column, channel))
        for row in range(SPAN):
            store(out, (row * SPAN + column) * LANES, values[row])
    for row in range(SPAN):
        values = _gradient_1d(_seven(out, row * SPAN, 1))
        for column in range(SPAN):
            store(out, (row * SPAN + column) * LANES, values[column])


@kernel(inline=True)
def _gradient_1d(d: tuple[Vector, ...]) -> tuple[Vector, ...]:
    """At each point, the polynomial whose coefficients are the first five of `d`."""
    plus_a, minus_a = _gradient_pair(d, A)
    plus_b, minus_b = _gradient_pair(d, B)
    plus_c, minus_c = _gradient_pair(d, C)
    return d[0], plus_a, minus_a, plus_b, minus_b, plus_c, minus_c


@kernel(inline=True)
def _gradient_pair(d: tuple[Vector, ...], point: float) -> tuple[Vector, Vector]:
    square = point * point
    even = d[0] + d[2] * square + d[4] * (square * square)
    odd = d[1] + d[3] * square
    return even + odd * point, even + odd * -point
