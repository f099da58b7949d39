"""3x3 convolutions by Winograd's minimal filtering (Lavin and Gray, 2016).

A convolution is a product of polynomials, which takes one multiplication at each of enough sample
points. The board is cut into tiles of 5x5 outputs, each from 7x7 inputs. Seven points each way
make 49 *samples* of a tile, so 49 multiplications do the work of 225:

    1. sample each tile of each input channel
    2. for each of the 49 samples, multiply a matrix [tile, input] by a matrix [input, output]
    3. turn each tile's samples back into outputs

Step 2 takes most of the time, and runs twice as fast on integers. They have 16 bits, because step 3
magnifies their rounding errors too much for 8. Each step is linear, so training gets the gradient
of the weights by taking steps 3 and 2 backwards.
"""

import threading
from typing import Any

import numpy as np

from plyforge.jit import kernel
from plyforge.jit.vectors import LANES, load, multiply_add, spread, store, zeros
from plyforge.nets.native.layers import ROWS, Values, aligned, aligned_empty, four_products, padded
from plyforge.nets.native.tiles import (
    SAMPLES,
    TILE,
    WEIGHT_SAMPLER,
    count_tiles,
    restore_tile,
    sample_slopes,
    sample_tiles,
)

_TILES_AT_ONCE = 32
# A tile's samples and a column of weights are scaled to these lengths. Then their product cannot
# overflow 32 bits unless the samples are three times as long as any that calibration met.
_SAMPLES_LENGTH, _WEIGHTS_LENGTH = 21_000, 32_767

_scratch = threading.local()


class Winograd:
    """One layer, on packed planes. Given the `reach` of its typical inputs, it uses integers."""

    def __init__(self, weights: Values, reach: Values | None = None) -> None:
        whole = padded(padded(weights, 0), 1)
        self._outputs, self._inputs = whole.shape[:2]
        # As [block of outputs, sample, input, output in the block].
        kernels = whole.reshape(-1, LANES, self._inputs, 9).transpose(0, 3, 2, 1)
        sampled = _mixed(WEIGHT_SAMPLER, kernels)
        self._gains = np.ones(SAMPLES, np.float32)
        self._steps = np.ones((len(sampled), SAMPLES, 1, LANES), np.float32)
        self._sample_type: type = np.float32
        self._weights = sampled if reach is None else aligned(self._rounded(sampled, reach))

    def _rounded(self, sampled: Values, reach: Values) -> Values:
        """The weights of each two inputs, as a pair of int16s in an int32."""
        self._sample_type = np.int16
        self._gains = (_SAMPLES_LENGTH / np.maximum(reach, 1e-6)).astype(np.float32)
        steps = np.maximum(np.linalg.norm(sampled, axis=2, keepdims=True), 1e-12) / _WEIGHTS_LENGTH
        self._steps = (steps / self._gains[:, None, None]).astype(np.float32)
        whole = np.rint(sampled / steps).astype(np.int16)
        pairs = whole.reshape(*whole.shape[:2], -1, 2, LANES).swapaxes(3, 4)
        return np.ascontiguousarray(pairs).view(np.int32)[..., 0]

    def __call__(self, x: Values) -> Values:
        out = np.empty((*x.shape[:3], self._outputs), np.float32)
        samples, rows, spare = _buffers(self._inputs, self._sample_type)
        _convolve(x, self._gains, samples, rows, self._weights, self._steps, spare, out)
        return out


def weight_slopes(x: Values, slopes: Values) -> Values:
    """The gradient of a layer's weights, given its packed inputs and its outputs' gradient."""
    inputs, outputs = x.shape[3], slopes.shape[3]
    samples, _, spare = _buffers(inputs, np.float32)
    sampled = aligned_empty((outputs // LANES, SAMPLES, inputs, LANES))
    sampled.fill(0)
    _gather_slopes(x, slopes, np.ones(SAMPLES, np.float32), samples, spare, sampled)
    return _mixed(WEIGHT_SAMPLER.T, sampled).transpose(0, 3, 2, 1).reshape(outputs, inputs, 3, 3)


def prepare(in_integers: bool) -> None:
    """Compile these kernels now, and not on a clock."""
    layer = Winograd(np.zeros((1, 1, 3, 3)), np.ones(SAMPLES) if in_integers else None)
    layer(np.zeros((1, 1, 1, LANES), np.float32))


def reach_of(x: Values) -> Values:
    """For each sample, the greatest length that it has across the channels of any one tile."""
    tiles = len(x) * -(-x.shape[1] // TILE) * -(-x.shape[2] // TILE)
    samples = np.empty((SAMPLES, tiles, x.shape[3]), np.float32)
    spare = np.empty(SAMPLES * LANES, np.float32)
    sample_tiles(x, 0, tiles, np.ones(SAMPLES, np.float32), samples, spare)
    return np.asarray(np.sqrt(np.einsum("stc,stc->st", samples, samples).max(axis=1)))


def _mixed(matrix: Values, blocks: Values) -> Values:
    """A matrix times the second axis. NumPy's product would start threads of its own."""
    out = aligned_empty((len(blocks), len(matrix), *blocks.shape[2:]))
    _mix(np.ascontiguousarray(matrix), np.ascontiguousarray(blocks), out)
    return out


def _buffers(inputs: int, sample_type: type) -> tuple[Values, Values, Values]:
    """This thread's room for samples, the same in 32-bit units, and room for their products."""
    made: dict[tuple[int, type], tuple[Values, Values, Values]] = vars(_scratch)  # type: ignore[assignment]
    if (inputs, sample_type) not in made:
        # The odd row keeps the 49 matrices from competing for the same lines of the cache.
        samples = aligned(np.zeros((SAMPLES, _TILES_AT_ONCE + 1, inputs), sample_type))
        rows = samples.view(np.int32) if sample_type == np.int16 else samples
        spare = aligned(np.zeros((_TILES_AT_ONCE + 1, SAMPLES * LANES), np.float32))
        made[inputs, sample_type] = samples, rows, spare
    return made[inputs, sample_type]


@kernel(release_gil=True)
def _convolve(
    x: Any, gains: Any, samples: Any, rows: Any, weights: Any, steps: Any, spare: Any, out: Any
) -> None:
    tiles = count_tiles(x)
    for first in range(0, tiles, _TILES_AT_ONCE):
        count = min(tiles - first, _TILES_AT_ONCE)
        sample_tiles(x, first, count, gains, samples, spare[_TILES_AT_ONCE])
        for block in range(len(weights)):
            _multiply(rows, count, weights[block], steps[block], spare)
            for tile in range(count):
                restore_tile(spare[tile], first + tile, block * LANES, out)


@kernel(inline=False)
def _multiply(rows: Any, count: int, weights: Any, steps: Any, products: Any) -> None:
    """Step 2, for one vector of outputs. Rows past `count` are stale, and their products unused."""
    _, height, depth = rows.shape
    for sample in range(SAMPLES):
        for tile in range(0, count, ROWS):
            at = (sample * height + tile) * depth
            starts = at, at + depth, at + 2 * depth, at + 3 * depth
            found = four_products(rows, starts, weights, sample * depth * LANES, depth)
            for row in range(ROWS):
                scaled = found[row] * load(steps, sample * LANES)
                store(products, ((tile + row) * SAMPLES + sample) * LANES, scaled)


@kernel(release_gil=True)
def _gather_slopes(x: Any, slopes: Any, ones: Any, samples: Any, spare: Any, totals: Any) -> None:
    tiles = count_tiles(x)
    for first in range(0, tiles, _TILES_AT_ONCE):
        count = min(tiles - first, _TILES_AT_ONCE)
        sample_tiles(x, first, count, ones, samples, spare[_TILES_AT_ONCE])
        for block in range(len(totals)):
            for tile in range(count):
                sample_slopes(slopes, first + tile, block * LANES, spare[tile])
            _add_slopes(samples, spare, count, totals[block])


@kernel(inline=False)
def _add_slopes(samples: Any, slopes: Any, count: int, totals: Any) -> None:
    """Step 2 backwards: add up each input's samples times their products' gradient."""
    _, height, depth = samples.shape
    for sample in range(SAMPLES):
        for channel in range(0, depth, ROWS):
            at = (sample * depth + channel) * LANES
            a, b = load(totals, at), load(totals, at + LANES)
            c, d = load(totals, at + 2 * LANES), load(totals, at + 3 * LANES)
            for tile in range(count):
                slope = load(slopes, (tile * SAMPLES + sample) * LANES)
                row = (sample * height + tile) * depth + channel
                a = multiply_add(a, spread(samples, row), slope)
                b = multiply_add(b, spread(samples, row + 1), slope)
                c = multiply_add(c, spread(samples, row + 2), slope)
                d = multiply_add(d, spread(samples, row + 3), slope)
            store(totals, at, a)
            store(totals, at + LANES, b)
            store(totals, at + 2 * LANES, c)
            store(totals, at + 3 * LANES, d)


@kernel(release_gil=True)
def _mix(matrix: Any, blocks: Any, out: Any) -> None:
    (rows, columns), size = matrix.shape, blocks[0, 0].size
    for block in range(len(blocks)):
        for at in range(0, size, LANES):
            for row in range(rows):
                total = zeros(out)
                for column in range(columns):
                    term = load(blocks[block], column * size + at)
                    total = multiply_add(total, spread(matrix, row * columns + column), term)
                store(out[block], row * size + at, total)
