"""Matrix products, in float or in 16-bit integers.

The innermost loop, or microkernel, keeps a *register block* of sums: some rows of the result, one
or two vectors wide. Weights are stored in *panels* of that width, in the order in which it reads:

    float32   [panel, input, output in the panel]
    int16     [panel, pair of inputs, output in the panel and input in the pair]

A processor starts two multiply-adds in a cycle and each takes four, so it needs eight registers of
sums to stay busy. With AVX2 a vector is two registers, and four rows of one vector are enough. With
AVX-512 those would be four registers, and would go no faster. It gets eight rows of two vectors.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from plyforge.core.memory import aligned_empty
from plyforge.jit import ArrayOf, Kernel, Record, bind, field, hook, kernel, vectors
from plyforge.jit.kernels import Kind
from plyforge.jit.vectors import LANES, Vector, load, multiply_add, spread, store, zeros
from plyforge.nets.native.layers import FLOATS, Values, aligned, padded

Four = tuple[Vector, Vector, Vector, Vector]
Sums = tuple[Four, Four, Four, Four]

MAX_VECTORS = 2
_NO_ROWS = np.empty((0, 0), np.float32)

# A row of inputs and a column of weights that are each scaled to this norm fit in 16 bits, and by
# the Cauchy-Schwarz inequality their product fits in 32.
_INT16_NORM = 32_767
_TINY = 1e-12
_ROWS_AT_ONCE = 48  # these stay in the first-level cache while all the panels pass


class RegisterBlock(Record):
    """Its class gives kernels the block's shape as constants."""

    width: int = field(int)


@hook
def block_rows(block: RegisterBlock) -> int:
    return 4


@hook
def block_vectors(block: RegisterBlock) -> int:
    return 1


def has_wide_registers() -> bool:
    return "avx512bw" in vectors.processor_features()


def register_block() -> RegisterBlock:
    """The one that suits this processor."""
    return _block_of(8, MAX_VECTORS) if has_wide_registers() else _block_of(4, 1)


@functools.cache
def _block_of(rows: int, vector_count: int) -> RegisterBlock:
    block = bind(RegisterBlock, {block_rows: rows, block_vectors: vector_count})()
    block.width = vector_count * LANES
    return block


def entry_for(
    block: RegisterBlock, function: Kernel[Any, Any], *kinds: Kind
) -> Callable[..., None]:
    """A kernel's machine code, with this block as its first argument."""
    return functools.partial(function.entry(type(block), *kinds), block._memory)


def quantised(panels: Values) -> tuple[Values, Values]:
    """Panels in int16, and the scale of each output. There must be an even number of inputs."""
    *outer, inputs, width = panels.shape
    scales = np.maximum(np.linalg.norm(panels, axis=-2, keepdims=True), _TINY) / _INT16_NORM
    pairs = np.rint(panels / scales).astype(np.int16).reshape(*outer, inputs // 2, 2, width)
    return aligned(pairs.swapaxes(-1, -2).reshape(*outer, -1, 2 * width)), scales[..., 0, :]


@kernel(inline=True)
def block_sums(block: RegisterBlock, x: Any, first: int, panel: Any) -> Sums:
    """Rows of the matrix `x` times a panel, for `sum_at`. The last row stands in for any beyond."""
    upper, lower, step = _starts(x, first), _starts(x, first + 4), vectors.per_lane(x)
    a = b = c = d = (zeros(x), zeros(x), zeros(x), zeros(x))
    for index in range(len(panel)):
        at, column = index * block_vectors(block) * LANES * step, index * step
        left = load(panel, at)
        vectors.fetch(panel, at + panel.size)  # the next panel to be used
        a = _plus_products(a, x, upper, column, left)
        if block_vectors(block) == MAX_VECTORS:
            right = load(panel, at + LANES * step)
            vectors.fetch(panel, at + LANES * step + panel.size)
            c = _plus_products(c, x, upper, column, right)
            b = _plus_products(b, x, lower, column, left)
            d = _plus_products(d, x, lower, column, right)
    return a, b, c, d


@kernel(inline=True)
def sum_at(sums: Sums, row: int, vector: int) -> Vector:
    return vectors.as_floats(sums[2 * vector + row // 4][row % 4])


@kernel(inline=True)
def _starts(x: Any, first: int) -> tuple[int, int, int, int]:
    last, stride = len(x) - 1, x.shape[1]
    return (
        min(first, last) * stride,
        min(first + 1, last) * stride,
        min(first + 2, last) * stride,
        min(first + 3, last) * stride,
    )


@kernel(inline=True)
def _plus_products(
    sums: Four, x: Any, starts: tuple[int, int, int, int], column: int, weights: Vector
) -> Four:
    return (
        multiply_add(sums[0], spread(x, starts[0] + column), weights),
        multiply_add(sums[1], spread(x, starts[1] + column), weights),
        multiply_add(sums[2], spread(x, starts[2] + column), weights),
        multiply_add(sums[3], spread(x, starts[3] + column), weights),
    )


class Pointwise:
    """A matrix [output, input] times the last axis: a dense layer, or a 1x1 convolution.

    Given an `epsilon`, RMS normalisation comes first. In integers each row gets a scale of its own,
    so it needs no calibration and cannot overflow. For either, the rows must be whole vectors.
    """

    def __init__(self, matrix: Values, in_integers: bool = False, epsilon: float = 0.0) -> None:
        block, (outputs, inputs) = register_block(), matrix.shape
        self._outputs, self._floor = outputs + -outputs % LANES, epsilon * inputs
        self._in_integers = in_integers
        whole = padded(matrix * math.sqrt(inputs) if epsilon else matrix, 0, block.width)
        panels = whole.reshape(-1, block.width, inputs).swapaxes(1, 2)
        if in_integers:
            self._panels, scales = quantised(padded(panels, 1, multiple=2))
        else:
            self._panels, scales = aligned(panels), np.ones(len(whole), np.float32)
        self._scales = aligned(scales.ravel())
        operands, weights = (ArrayOf(self._panels.dtype, dimensions) for dimensions in (2, 3))
        kinds = FLOATS[2], float, operands, FLOATS[1], weights, FLOATS[1], FLOATS[2], FLOATS[2]
        self._multiply = entry_for(block, _multiply, *kinds)

    def __call__(self, x: Values, residual: Values = _NO_ROWS) -> Values:
        """`x` is contiguous. The residual is added to the result, and has its shape."""
        operands = rows = x.reshape(-1, x.shape[-1])
        if self._in_integers:
            operands = np.empty((_ROWS_AT_ONCE, x.shape[-1]), np.int16)
        factors, out = (
            np.empty(_ROWS_AT_ONCE, np.float32),
            aligned_empty((len(rows), self._outputs)),
        )
        weights, residual = (self._panels, self._scales), residual.reshape(-1, self._outputs)
        self._multiply(rows, self._floor, operands, factors, *weights, residual, out)
        return out.reshape(*x.shape[:-1], self._outputs)


@kernel(release_gil=True)
def _multiply(
    block: RegisterBlock,
    x: Any,
    floor: float,
    operands: Any,
    factors: Any,
    panels: Any,
    scales: Any,
    residual: Any,
    out: Any,
) -> None:
    """In float, `operands` is `x`. In integers it is room for a few of its rows at a time."""
    in_integers = vectors.per_lane(operands) > 1
    for top in range(0, len(x), _ROWS_AT_ONCE):
        count, start = min(len(x) - top, _ROWS_AT_ONCE), 0 if in_integers else top
        rows = operands[start : start + count]
        _scale_rows(x[top:], floor, rows, factors)
        addend = residual[top:] if len(residual) else residual
        for panel in range(len(panels)):
            for first in range(0, count, block_rows(block)):
                sums = block_sums(block, rows, first, panels[panel])
                for vector in range(block_vectors(block)):
                    column = (panel * block_vectors(block) + vector) * LANES
                    for offset in range(block_rows(block)):
                        row = first + offset
                        if row < count and column < out.shape[1]:
                            scale = spread(factors, row) * load(scales, column)
                            value = sum_at(sums, offset, vector) * scale
                            if len(addend):
                                value = value + load(addend[row], column)
                            store(out[top + row], column, value)


@kernel(inline=True)
def _scale_rows(x: Any, floor: float, operands: Any, factors: Any) -> None:
    """Round rows if the operands are integers, and find the factor that each one's product needs.

    A `floor` asks for normalisation: a row is divided by the root of that plus its squares.
    """
    in_integers = vectors.per_lane(operands) > 1
    # A loop of its own lets the processor work on several rows' sums at once.
    for row in range(len(operands)):
        factors[row] = _sum_of_squares(x[row]) if in_integers or floor > 0 else 0.0
    for row in range(len(operands)):
        squares = factors[row]
        scale = max(math.sqrt(squares), _TINY) / _INT16_NORM if in_integers else 1.0
        factors[row] = scale / math.sqrt(squares + floor) if floor > 0 else scale
        for at in range(0, x.shape[1] if in_integers else 0, LANES):
            store(operands[row], at, load(x[row], at) * (1 / scale))


@kernel(inline=True)
def _sum_of_squares(row: Any) -> float:
    total = zeros(row)
    for at in range(0, len(row), LANES):
        total = multiply_add(total, load(row, at), load(row, at))
    return vectors.sum_of(total)
