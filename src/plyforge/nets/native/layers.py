"""The kernels of all heavy layers but the 3x3 convolutions.

They take *packed* planes, which are NHWC: [batch, row, column, channel], with the channels padded
to whole vectors. Between steps, planes are views of such arrays with their axes in ONNX's order.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plyforge.jit import kernel, vectors
from plyforge.jit.vectors import LANES, Vector, load, multiply_add, spread, store, zeros

Values = NDArray[Any]

IDENTITY, RELU, MISH = range(3)
ROWS = 4  # multiplied together, so that each weight that is loaded is used four times
NO_PLANES = np.empty((0, 0, 0, 0), np.float32)


def prepare() -> None:
    """Compile these kernels now, and not on a clock."""
    weights, x = np.zeros((LANES, LANES, 1, 1), np.float32), np.zeros((1, 1, 1, LANES), np.float32)
    Pointwise(weights[:, :, 0, 0])(x)
    pooled(SparseConv(weights)(weights))
    epilogue(x, x[0, 0, 0], x[0, 0], NO_PLANES, IDENTITY, x)


def padded(array: Values, axis: int = -1) -> Values:
    """A contiguous float32 array, with one axis filled out to whole vectors."""
    if extra := -array.shape[axis] % LANES:
        shape = list(array.shape)
        shape[axis] = extra
        array = np.concatenate([array, np.zeros(shape, np.float32)], axis)
    return np.ascontiguousarray(array, np.float32)


def packed(planes: Values) -> Values:
    return padded(planes.transpose(0, 2, 3, 1))


def unpacked(planes: Values, channels: int) -> Values:
    return planes[..., :channels].transpose(0, 3, 1, 2)


def aligned_empty(shape: tuple[int, ...], kind: DTypeLike = np.float32) -> Values:
    """An array in which no vector straddles two of the cache's lines."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(kind).reshape(shape)


def aligned(array: Values) -> Values:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


@kernel(inline=True)
def four_products(
    rows: Any, starts: tuple[int, int, int, int], weights: Any, at: int, depth: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """Four rows of `depth` numbers, each times the `depth` vectors of weights from `at`."""
    a = b = c = d = zeros(weights)
    for index in range(depth):
        column = load(weights, at + index * LANES)
        vectors.fetch(weights, at + (depth + index) * LANES)  # the next to be used
        a = multiply_add(a, spread(rows, starts[0] + index), column)
        b = multiply_add(b, spread(rows, starts[1] + index), column)
        c = multiply_add(c, spread(rows, starts[2] + index), column)
        d = multiply_add(d, spread(rows, starts[3] + index), column)
    return vectors.as_floats(a), vectors.as_floats(b), vectors.as_floats(c), vectors.as_floats(d)


class Pointwise:
    """A matrix [output, input] times the last axis: a dense layer, or a 1x1 convolution."""

    def __init__(self, matrix: Values) -> None:
        blocks = padded(matrix, 0).reshape(-1, LANES, matrix.shape[1])
        self._weights = aligned(blocks.transpose(0, 2, 1))

    def __call__(self, x: Values) -> Values:
        out = np.empty((*x.shape[:-1], len(self._weights) * LANES), np.float32)
        _multiply(x.reshape(-1, x.shape[-1]), self._weights, out)
        return out


@kernel(release_gil=True)
def _multiply(x: Any, weights: Any, out: Any) -> None:
    (blocks, depth, _), (count, stride) = weights.shape, x.shape
    for first in range(0, count, ROWS):
        last = count - 1  # done again and again if the rows do not come out even
        rows = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        starts = rows[0] * stride, rows[1] * stride, rows[2] * stride, rows[3] * stride
        for block in range(blocks):
            a, b, c, d = four_products(x, starts, weights, block * depth * LANES, depth)
            store(out, (rows[0] * blocks + block) * LANES, a)
            store(out, (rows[1] * blocks + block) * LANES, b)
            store(out, (rows[2] * blocks + block) * LANES, c)
            store(out, (rows[3] * blocks + block) * LANES, d)


class SparseConv:
    """A convolution of a network's input, which is mostly zeros and is not packed."""

    def __init__(self, weights: Values) -> None:
        self._filters = aligned(padded(weights[:, :, ::-1, ::-1].transpose(1, 2, 3, 0)))

    def __call__(self, planes: Values) -> Values:
        batch, _, height, width = planes.shape
        out = np.empty((batch, height, width, self._filters.shape[-1]), np.float32)
        _sparse_convolve(np.ascontiguousarray(planes, np.float32), self._filters, out)
        return out


@kernel(release_gil=True)
def _sparse_convolve(planes: Any, filters: Any, out: Any) -> None:
    batch, inputs, height, width = planes.shape
    for number in range(batch):
        board = out[number]
        for at in range(0, board.size, LANES):
            store(board, at, zeros(board))
        for row in range(height):
            for plane in range(inputs):
                for column in range(width):
                    value = planes[number, plane, row, column]
                    if value != 0:
                        _scatter(filters[plane], value, row, column, board)


@kernel(inline=True)
def _scatter(weights: Any, value: float, row: int, column: int, board: Any) -> None:
    """Add one input's effect on the points around it."""
    (tall, wide, channels), (height, width, _) = weights.shape, board.shape
    top, left = row - tall // 2, column - wide // 2
    first, last = max(left, 0), min(left + wide, width)
    for y in range(max(top, 0), min(top + tall, height)):
        source = ((y - top) * wide + first - left) * channels
        target = (y * width + first) * channels
        for at in range(0, (last - first) * channels, LANES):
            store(board, target + at, load(board, target + at) + load(weights, source + at) * value)


@kernel(release_gil=True)
def epilogue(x: Any, scale: Any, shifts: Any, residual: Any, activation: int, out: Any) -> None:
    """`activation(x * scale + shift + residual)`.

    `shifts` has a row for each position, or one for all. The residual may be empty.
    """
    batch, height, width, channels = x.shape
    for number in range(batch):
        shift = shifts[number % len(shifts)]
        for point in range(number * height * width, (number + 1) * height * width):
            for channel in range(0, channels, LANES):
                at = point * channels + channel
                value = load(x, at) * load(scale, channel) + load(shift, channel)
                if residual.size:
                    value = value + load(residual, at)
                if activation != IDENTITY:
                    value = vectors.larger(value, 0.0) if activation == RELU else _mish(value)
                store(out, at, value)


@kernel(inline=True)
def _mish(x: Vector) -> Vector:
    """x * tanh(log(1 + e^x)), with e^x as the 32nd power of the series for x / 32."""
    small = vectors.smaller(vectors.larger(x, -20.0), 10.0) * (1 / 32)
    power = small * (1 / 720) + 1 / 120
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        power = power * small + coefficient
    for _ in range(5):
        power = power * power
    grown = power * (power + 2.0)
    return x * grown / (grown + 2.0)


def pooled(planes: Values) -> Values:
    """The mean and the maximum of each plane, as [2, batch, channel]."""
    x = packed(planes)
    out = np.empty((2, len(x), x.shape[-1]), np.float32)
    _pool(x, out)
    return out[..., : planes.shape[1]]


@kernel(release_gil=True)
def _pool(x: Any, out: Any) -> None:
    batch, height, width, channels = x.shape
    for number in range(batch):
        board = x[number]
        for channel in range(0, channels, LANES):
            total = most = load(board, channel)
            for at in range(channel + channels, board.size, channels):
                total, most = total + load(board, at), vectors.larger(most, load(board, at))
            store(out, number * channels + channel, total / (height * width))
            store(out, (batch + number) * channels + channel, most)
