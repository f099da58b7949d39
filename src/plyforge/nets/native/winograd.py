"""3x3 convolutions by Winograd's minimal filtering (Lavin and Gray, 2016).

A convolution is a product of polynomials, which takes one multiplication at each of enough
interpolation points. F(5x5, 3x3) cuts the board into tiles of 5x5 outputs, each from 7x7 inputs.
Seven points each way make 49 for a tile, so 49 multiplications do the work of 225:

    1. input transform, for each tile of each input channel
    2. for each of the 49 points, multiply a matrix [tile, input] by a matrix [input, output]
    3. output transform, from each tile's 49 products to its outputs

Step 2 takes most of the time, and runs faster on integers. They have 16 bits, because step 3
magnifies their rounding errors too much for 8. Each step is linear, so training gets the gradient
of the weights by taking steps 3 and 2 backwards.
"""

import threading
from typing import Any

import numpy as np

from plyforge.core.memory import aligned_empty
from plyforge.jit import ArrayOf, kernel
from plyforge.jit.vectors import LANES, load, multiply_add, spread, store, zeros
from plyforge.nets.native import products, tiles
from plyforge.nets.native.layers import FLOATS, Values, aligned, padded
from plyforge.nets.native.products import RegisterBlock, block_rows, block_vectors
from plyforge.nets.native.tiles import FILTER_TRANSFORM, TILE, TILE_POINTS

_TILES_AT_ONCE = 32
# The largest row of inputs that calibration met is scaled to this norm. That leaves room for nearly
# all others below the limits: of 16 bits for a value, and of 32 for a row's product with weights.
_INPUT_NORM = 21_000
_MAX_VALUE, _MAX_NORM = 32_767, 65_000

_scratch = threading.local()


class Winograd:
    """One layer, on packed planes. Given the `max_norms` of typical inputs, it uses int16."""

    def __init__(self, weights: Values, norms: Values | None = None) -> None:
        block = products.register_block()
        whole = padded(padded(weights, 0), 1)
        self._outputs, self._inputs = whole.shape[:2]
        # As [panel of outputs, point, input, output in the panel].
        kernels = padded(whole, 0, block.width).reshape(-1, block.width, self._inputs, 9)
        self._weights = _matmul(FILTER_TRANSFORM, kernels.transpose(0, 3, 2, 1))
        self._gains = np.ones(TILE_POINTS, np.float32)
        self._scales = aligned(np.ones_like(self._weights[:, :, 0]))
        if norms is not None:
            self._gains = (_INPUT_NORM / np.maximum(norms, 1e-6)).astype(np.float32)
            self._weights, scales = products.quantised(self._weights)
            self._scales = aligned(scales / self._gains[:, None])
        points, panels = (ArrayOf(self._weights.dtype, dimensions) for dimensions in (3, 4))
        kinds = FLOATS[4], FLOATS[1], points, panels, FLOATS[3], FLOATS[3], FLOATS[1], FLOATS[4]
        self._convolve = products.entry_for(block, _convolve, *kinds)

    def __call__(self, x: Values) -> Values:
        out = aligned_empty((*x.shape[:3], self._outputs))
        points, spare = _buffers(self._inputs, self._weights.dtype.type)
        excesses = np.empty(_TILES_AT_ONCE, np.float32)
        self._convolve(x, self._gains, points, self._weights, self._scales, spare, excesses, out)
        return out


def weight_gradient(x: Values, gradients: Values) -> Values:
    """The gradient of a layer's weights, given its packed inputs and its outputs' gradient."""
    inputs, outputs = x.shape[3], gradients.shape[3]
    points, spare = _buffers(inputs, np.float32)
    filters = aligned_empty((outputs // LANES, TILE_POINTS, inputs, LANES))
    filters.fill(0)
    _backward(x, gradients, np.ones(TILE_POINTS, np.float32), points, spare[0], filters)
    return _matmul(FILTER_TRANSFORM.T, filters).transpose(0, 3, 2, 1).reshape(outputs, inputs, 3, 3)


def max_norms(x: Values) -> Values:
    """For each point, the largest norm across the channels of any one transformed tile."""
    total = len(x) * -(-x.shape[1] // TILE) * -(-x.shape[2] // TILE)
    points = np.empty((TILE_POINTS, total, x.shape[3]), np.float32)
    spare = np.empty(TILE_POINTS * LANES, np.float32)
    tiles.transform_inputs(x, 0, total, np.ones(TILE_POINTS, np.float32), points, spare)
    return np.asarray(np.sqrt(np.einsum("stc,stc->st", points, points).max(axis=1)))


def _matmul(matrix: Values, blocks: Values) -> Values:
    """A matrix times the second axis. NumPy's product would start threads of its own."""
    out = aligned_empty((len(blocks), len(matrix), *blocks.shape[2:]))
    _matmul_kernel(np.ascontiguousarray(matrix), np.ascontiguousarray(blocks), out)
    return out


def _buffers(inputs: int, input_type: type) -> tuple[Values, Values]:
    """This thread's room for transformed inputs, and for their products."""
    made: dict[tuple[int, type], tuple[Values, Values]] = vars(_scratch)  # type: ignore[assignment]
    if (inputs, input_type) not in made:
        # The odd row keeps the 49 matrices from competing for the same lines of the cache.
        points = aligned(np.zeros((TILE_POINTS, _TILES_AT_ONCE + 1, inputs), input_type))
        shape = products.MAX_VECTORS, _TILES_AT_ONCE, TILE_POINTS * LANES
        made[inputs, input_type] = points, aligned(np.zeros(shape, np.float32))
    return made[inputs, input_type]


@kernel(release_gil=True)
def _convolve(
    block: RegisterBlock,
    x: Any,
    gains: Any,
    points: Any,
    weights: Any,
    scales: Any,
    spare: Any,
    excesses: Any,
    out: Any,
) -> None:
    total = tiles.count_tiles(x)
    for first in range(0, total, _TILES_AT_ONCE):
        count = min(total - first, _TILES_AT_ONCE)
        for tile in range(count):
            excesses[tile] = _transform_to_fit(x, first + tile, gains, points, tile, spare[0])
        for channel in range(0, out.shape[3], LANES):
            panel = channel // LANES // block_vectors(block)
            vector = channel // LANES % block_vectors(block)
            if vector == 0:
                _multiply(block, points, count, weights[panel], scales[panel], spare)
            for tile in range(count):
                if excesses[tile] > 1:
                    for at in range(TILE_POINTS * LANES):
                        spare[vector][tile][at] *= excesses[tile]
                tiles.transform_output(spare[vector][tile], first + tile, channel, out)


@kernel(inline=True)
def _transform_to_fit(x: Any, tile: int, gains: Any, points: Any, slot: int, spare: Any) -> float:
    """Step 1. A tile that is too large for integers is divided by the *excess* that it returns."""
    largest, norm = tiles.transform_input(x, tile, gains, points, slot, spare[0])
    excess = max(largest / _MAX_VALUE, norm / _MAX_NORM)
    if excess > 1:
        lower_gains = spare[1]
        for point in range(TILE_POINTS):
            lower_gains[point] = gains[point] / excess
        tiles.transform_input(x, tile, lower_gains, points, slot, spare[0])
    return excess


@kernel(inline=False)
def _multiply(
    block: RegisterBlock, points: Any, count: int, weights: Any, scales: Any, out: Any
) -> None:
    """Step 2, for one panel of outputs. Rows past `count` are stale, and their products unused."""
    for point in range(TILE_POINTS):
        for tile in range(0, count, block_rows(block)):
            sums = products.block_sums(block, points[point], tile, weights[point])
            for vector in range(block_vectors(block)):
                scale = load(scales[point], vector * LANES)
                for row in range(block_rows(block)):
                    scaled = products.sum_at(sums, row, vector) * scale
                    store(out[vector], ((tile + row) * TILE_POINTS + point) * LANES, scaled)


@kernel(release_gil=True)
def _backward(x: Any, gradients: Any, ones: Any, points: Any, spare: Any, totals: Any) -> None:
    total = tiles.count_tiles(x)
    for first in range(0, total, _TILES_AT_ONCE):
        count = min(total - first, _TILES_AT_ONCE)
        tiles.transform_inputs(x, first, count, ones, points, spare[0])
        for block in range(len(totals)):
            for tile in range(count):
                tiles.transform_gradient(gradients, first + tile, block * LANES, spare[tile])
            _multiply_backward(points, spare, count, totals[block])


@kernel(inline=False)
def _multiply_backward(points: Any, gradients: Any, count: int, totals: Any) -> None:
    """Step 2 backwards: add up each transformed input times its product's gradient."""
    _, height, depth = points.shape
    for point in range(TILE_POINTS):
        for channel in range(0, depth, 4):
            at = (point * depth + channel) * LANES
            a, b = load(totals, at), load(totals, at + LANES)
            c, d = load(totals, at + 2 * LANES), load(totals, at + 3 * LANES)
            for tile in range(count):
                gradient = load(gradients, (tile * TILE_POINTS + point) * LANES)
                row = (point * height + tile) * depth + channel
                a = multiply_add(a, spread(points, row), gradient)
                b = multiply_add(b, spread(points, row + 1), gradient)
                c = multiply_add(c, spread(points, row + 2), gradient)
                d = multiply_add(d, spread(points, row + 3), gradient)
            store(totals, at, a)
            store(totals, at + LANES, b)
            store(totals, at + 2 * LANES, c)
            store(totals, at + 3 * LANES, d)


@kernel(release_gil=True)
def _matmul_kernel(matrix: Any, blocks: Any, out: Any) -> None:
    (rows, columns), size = matrix.shape, blocks[0, 0].size
    for block in range(len(blocks)):
        for at in range(0, size, LANES):
            for row in range(rows):
                total = zeros(out)
                for column in range(columns):
                    term = load(blocks[block], column * size + at)
                    total = multiply_add(total, spread(matrix, row * columns + column), term)
                store(out[block], row * size + at, total)
