"""The layout of planes, and the kernels of the layers that are not matrix products.

Kernels take *packed* planes, which are NHWC: [batch, row, column, channel], with the channels
padded to whole vectors. Between steps, planes are views of such arrays with their axes in ONNX's
order. A layer fetches its machine code as it is made, so that nothing is compiled on a clock.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.memory import aligned_empty
from plyforge.jit import ArrayOf, kernel, vectors
from plyforge.jit.vectors import LANES, Vector, load, store, zeros

Values = NDArray[Any]

IDENTITY, RELU, MISH, SILU = range(4)
LOG2_E = math.log2(math.e)
FLOATS = [ArrayOf(np.dtype(np.float32), dimensions) for dimensions in range(6)]
NO_PLANES = np.empty((0, 0, 0, 0), np.float32)
_KEPT_BYTES = 32 * 2**20


def padded(array: Values, axis: int = -1, multiple: int = LANES) -> Values:
    """A contiguous float32 array, with one axis filled out to whole vectors."""
    if extra := -array.shape[axis] % multiple:
        shape = list(array.shape)
        shape[axis] = extra
        array = np.concatenate([array, np.zeros(shape, np.float32)], axis)
    return np.ascontiguousarray(array, np.float32)


def packed(planes: Values) -> Values:
    return padded(planes.transpose(0, 2, 3, 1))


def unpacked(planes: Values, channels: int) -> Values:
    return planes[..., :channels].transpose(0, 3, 1, 2)


def keep_freed_memory() -> None:
    """Stop glibc from handing a layer's memory back to the system just before the next needs it.

    It keeps twice as much free memory as the largest block that has been freed (see mallopt's
    manual). Without this, page faults take a tenth of a transformer's time.
    """
    np.empty(_KEPT_BYTES // 2, np.uint8)


def aligned(array: Values) -> Values:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


class SparseConv:
    """A convolution of a network's input, which is mostly zeros and is not packed."""

    def __init__(self, weights: Values) -> None:
        self._filters = aligned(padded(weights[:, :, ::-1, ::-1].transpose(1, 2, 3, 0)))
        self._convolve = _sparse_convolve.entry(*[FLOATS[4]] * 3)

    def __call__(self, planes: Values) -> Values:
        batch, _, height, width = planes.shape
        out = aligned_empty((batch, height, width, self._filters.shape[-1]))
        self._convolve(np.ascontiguousarray(planes, np.float32), self._filters, out)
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
                store(out, at, _activated(value, activation))


@kernel(inline=True)
def _activated(x: Vector, activation: int) -> Vector:
    if activation == IDENTITY:
        return x
    if activation == RELU:
        return vectors.larger(x, 0.0)
    return _mish(x) if activation == MISH else silu(x)


@kernel(inline=True)
def _mish(x: Vector) -> Vector:
    """x * tanh(log(1 + e^x))."""
    power = _bounded_exp2(x * LOG2_E)
    grown = power * (power + 2.0)
    return x * (grown / (grown + 2.0))


@kernel(inline=True)
def silu(x: Vector) -> Vector:
    return x / (_bounded_exp2(x * -LOG2_E) + 1.0)


@kernel(inline=True)
def _bounded_exp2(x: Vector) -> Vector:
    """The bounds change no activation that a float can show, and keep its products normal."""
    return vectors.exp2(vectors.smaller(vectors.larger(x, -40.0), 40.0))


def pooling_entry() -> Callable[..., None]:
    return _pool.entry(FLOATS[4], FLOATS[3])


def pooled(planes: Values) -> Values:
    """The mean and the maximum of each plane, as [2, batch, channel]."""
    x = packed(planes)
    out = np.empty((2, len(x), x.shape[-1]), np.float32)
    pooling_entry()(x, out)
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
