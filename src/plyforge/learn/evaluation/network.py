"""The network of `nets/nnue` in floating point: a step of training it, and quantising it.

A position has only a few dozen active inputs, so kernels that touch just their rows are far quicker
than a dense library. The optimiser is Adam (Kingma and Ba, 2015), with an L2 penalty.

All the weights are one table, with a column for each hidden unit and these rows:

    the feature transformer, for each king bucket | its bias | the output layer, two for each bucket
    | the output's biases, a column for each bucket | the factoriser, if there are king buckets

The factoriser is added to every king bucket, so that a rare bucket gains from what all learn.

The table is cut into tiles of a few columns, so that a tile's rows stay in the processor's cache.
Threads take whole tiles, so they share nothing, and their number cannot change the result. Reading
rows is most of the work, so the forward pass sums a copy of them in 16-bit integers.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame
from plyforge.core.memory import aligned_zeros, require_memory
from plyforge.jit import Array, kernel
from plyforge.jit.vectors import LANES, Vector, half_as_floats, larger, load, smaller, store, sum_of
from plyforge.learn.evaluation.packing import (
    BASE,
    BUCKET,
    END,
    FIRST,
    LABEL,
    LABEL_UNIT,
    Mapper,
    SparseBatch,
)
from plyforge.nets.nnue.evaluation import feature_counts
from plyforge.nets.nnue.layers import MAX_ACTIVATION, MAX_OUTPUT_WEIGHT, Layers

TILE = 2 * LANES
BETA1, BETA2, EPSILON = 0.9, 0.99, 1e-5
_MIN_WEIGHT = np.float32(1e-6)  # keeps clear of subnormal numbers, which are slow
_STEEP = 1e6
FIXED_ONE = 256  # 1.0 in the 16-bit copy of the rows, which so has the evaluator's range
_TABLES = 4  # the weights, Adam's two moments and the gradient


@dataclass(frozen=True)
class NnueShape:
    """The sizes of a network, and where each part of its table begins."""

    inputs: int
    king_buckets: int
    output_buckets: int
    width: int
    stands_alone: bool

    @classmethod
    def of(cls, game: CompiledGame, width: int, stands_alone: bool = False) -> "NnueShape":
        own = game.constants
        return cls(
            feature_counts(game)[1], own.king_buckets, own.output_buckets, width, stands_alone
        )

    @property
    def bias(self) -> int:
        return self.king_buckets * self.inputs

    @property
    def offsets(self) -> int:
        return self.bias + 1 + 2 * self.output_buckets

    @property
    def factoriser(self) -> int:
        return self.offsets + 1

    @property
    def rows(self) -> int:
        return self.factoriser + self.inputs * (self.king_buckets > 1)

    @property
    def tiles(self) -> int:
        return -(-self.width // TILE)

    def require_memory(self) -> None:
        require_memory(
            (4 * _TABLES + 2) * self.rows * self.tiles * TILE / 2**20, "training a network"
        )


class FloatNetwork:
    """Its output is in units of `scale`. `state` has its weights and Adam's two moments."""

    def __init__(self, shape: NnueShape, scale: float, seed: int, each: Mapper = map) -> None:
        self.shape, self.scale, self._each = shape, scale, each
        tables = aligned_zeros((_TABLES, shape.tiles, shape.rows, TILE), np.float32)
        self.state, self._gradient = tables[:3], tables[3]
        self._fixed = aligned_zeros((shape.tiles, (shape.bias + 1) * TILE), np.int16)
        self._active = aligned_zeros((shape.tiles, 0), np.int16)
        rng, table = np.random.default_rng(seed), np.zeros((shape.rows, shape.tiles * TILE))
        used, first = table[:, : shape.width], shape.factoriser if shape.king_buckets > 1 else 0
        used[first : first + shape.inputs] = rng.normal(0, 0.025, (shape.inputs, shape.width))
        output = rng.normal(0, 0.16 / shape.width**0.5, (2, shape.width))
        used[shape.bias + 1 : shape.offsets] = np.tile(output, (shape.output_buckets, 1))
        used[shape.bias] = 0.2
        self.state[0] = table.reshape(shape.rows, shape.tiles, TILE).swapaxes(0, 1)
        self.refresh()

    def refresh(self) -> None:
        """Take up a change that was made to `state` from outside."""
        for tile in range(self.shape.tiles):
            self._put_into_effect(tile)

    def _put_into_effect(self, tile: int) -> None:
        shape, weights = self.shape, self.state[0, tile]
        weights[: shape.offsets, shape.width - tile * TILE :] = 0  # the units that pad a tile
        shared = weights[shape.factoriser :].ravel()
        _to_fixed_point(weights[: shape.bias + 1].ravel(), shared, self._fixed[tile])

    def predict(self, batch: SparseBatch) -> Any:
        """The forward pass, which keeps its activations. Gives expected results from -1 to 1."""
        shape, count = self.shape, len(batch.heads)
        if self._active.shape[1] < 2 * TILE * count:
            self._active = aligned_zeros((shape.tiles, 4 * TILE * count), np.int16)
        sums = np.empty((shape.tiles, count), np.float32)

        def forward(tile: int) -> None:
            weights, active = self.state[0, tile].ravel(), self._active[tile]
            _forward(weights, self._fixed[tile], shape.offsets, *batch, active, sums[tile])

        list(self._each(forward, range(shape.tiles)))
        base = 0 if shape.stands_alone else batch.heads[:, BASE] / self.scale
        return np.tanh(sums.sum(0) + base, dtype=np.float32)

    def step(self, batch: SparseBatch, rate: float, penalty: float) -> None:
        """One step of Adam on half the sum of the squared errors, with an L2 `penalty`."""
        predictions, shape = self.predict(batch), self.shape
        slopes = ((predictions - labels_of(batch)) * (1 - predictions**2)).astype(np.float32)

        def learn(tile: int) -> None:
            gradient, active = self._gradient[tile].ravel(), self._active[tile]
            weights, mean, square = (table[tile].ravel() for table in self.state)
            _backward(weights, shape.bias, shape.offsets, *batch, active, slopes, gradient)
            _adam(gradient, weights, mean, square, rate, penalty)
            self._put_into_effect(tile)

        list(self._each(learn, range(shape.tiles)))

    def quantised(self) -> Layers:
        shape = self.shape
        table = self.state[0].swapaxes(0, 1).reshape(shape.rows, -1)[:, : shape.width]
        rows = table[: shape.bias]
        if shape.king_buckets > 1:
            rows = rows + np.tile(table[shape.factoriser :], (shape.king_buckets, 1))
        output = table[shape.bias + 1 : shape.offsets].reshape(-1, 2, shape.width)
        offsets = self.state[0, :, shape.offsets, : shape.output_buckets].sum(0)
        step = max(float(abs(output).max()), 1e-6) / MAX_OUTPUT_WEIGHT
        return Layers(
            rows=np.rint(rows * MAX_ACTIVATION).astype(np.int16),
            bias=np.rint(table[shape.bias] * MAX_ACTIVATION).astype(np.int16),
            output=np.rint(output / step).astype(np.int16),
            offset=np.rint(offsets * self.scale).astype(np.int64),
            multiplier=np.int64(round(step * self.scale / MAX_ACTIVATION**2 * 2**32)),
        )


def labels_of(batch: SparseBatch) -> Any:
    return batch.heads[:, LABEL] / LABEL_UNIT


# Each kernel works on one tile, as a flat array. A row of it is two vectors, `low` and `high`.


@kernel(release_gil=True)
def _to_fixed_point(weights: Any, factoriser: Any, fixed: Any) -> None:
    """Round the feature transformer, with any factoriser added, and its bias in the last row."""
    shared = 0
    for index in range(0, len(weights), LANES):
        row = load(weights, index)
        if len(factoriser) and index < len(weights) - TILE:
            row = row + load(factoriser, shared)
            shared = shared + LANES if shared + LANES < len(factoriser) else 0
        store(fixed, index, row * FIXED_ONE)


@kernel(release_gil=True)
def _forward(
    weights: Any,
    fixed: Any,
    offsets: int,
    heads: Array[Array[int]],
    rows: Array[int],
    active: Any,
    sums: Array[float],
) -> None:
    """Write each position's clipped accumulators, and the tile's share of its output."""
    for number in range(len(heads)):
        head = heads[number]
        us = them = load(fixed, len(fixed) - TILE)
        for index in range(head[FIRST], head[END], 2):
            us = us + load(fixed, TILE * rows[index])
            them = them + load(fixed, TILE * rows[index + 1])
        kept, output = 2 * TILE * number, len(fixed) + 2 * TILE * head[BUCKET]
        total = _activate(us, active, kept, weights, output)
        total += _activate(them, active, kept + TILE, weights, output + TILE)
        sums[number] = sum_of(total) + weights[TILE * offsets + head[BUCKET]]


@kernel(inline=True)
def _activate(accumulator: Vector, active: Any, kept: int, weights: Any, output: int) -> Vector:
    """SCReLU times the output weights. The values before squaring are kept for `_backward`."""
    clipped = smaller(larger(accumulator, 0), FIXED_ONE)
    store(active, kept, clipped)
    low, high = _half(clipped, False), _half(clipped, True)
    return low * low * load(weights, output) + high * high * load(weights, output + LANES)


@kernel(inline=True)
def _half(fixed: Vector, is_high: bool) -> Vector:
    return half_as_floats(fixed, is_high) * (1 / FIXED_ONE)


@kernel(release_gil=True)
def _backward(
    weights: Any,
    bias: int,
    offsets: int,
    heads: Array[Array[int]],
    rows: Array[int],
    active: Any,
    slopes: Array[float],
    gradient: Any,
) -> None:
    """Add to the gradient. `slopes` has the derivative of each position's loss by its output."""
    for number in range(len(heads)):
        head, slope = heads[number], slopes[number]
        gradient[TILE * offsets + head[BUCKET]] += slope
        kept, output = 2 * TILE * number, TILE * (bias + 1 + 2 * head[BUCKET])
        us, them = load(active, kept), load(active, kept + TILE)
        us_low = _through_output(weights, gradient, output, _half(us, False), slope)
        us_high = _through_output(weights, gradient, output + LANES, _half(us, True), slope)
        output += TILE
        them_low = _through_output(weights, gradient, output, _half(them, False), slope)
        them_high = _through_output(weights, gradient, output + LANES, _half(them, True), slope)
        _add_to_row(gradient, bias, us_low + them_low, us_high + them_high)
        for index in range(head[FIRST], head[END], 2):
            _add_to_row(gradient, rows[index], us_low, us_high)
            _add_to_row(gradient, rows[index + 1], them_low, them_high)
    _sum_king_buckets(gradient[: TILE * bias], gradient[TILE * (offsets + 1) :])


@kernel(inline=True)
def _sum_king_buckets(buckets: Any, factoriser: Any) -> None:
    """The factoriser's gradient, if there is one, is the sum of the king buckets'."""
    for index in range(0, len(factoriser), LANES):
        total = load(buckets, index)
        for same_input in range(index + len(factoriser), len(buckets), len(factoriser)):
            total = total + load(buckets, same_input)
        store(factoriser, index, total)


@kernel(inline=True)
def _through_output(
    weights: Any, gradient: Any, index: int, active: Vector, slope: float
) -> Vector:
    """Add to the gradient of some output weights, and give that of their accumulators."""
    store(gradient, index, load(gradient, index) + active * active * slope)
    unsaturated = smaller(active, (active - 1.0) * -_STEEP)  # zero where it was clipped to 1
    return unsaturated * load(weights, index) * (2 * slope)


@kernel(inline=True)
def _add_to_row(gradient: Any, row: int, low: Vector, high: Vector) -> None:
    store(gradient, TILE * row, load(gradient, TILE * row) + low)
    store(gradient, TILE * row + LANES, load(gradient, TILE * row + LANES) + high)


@kernel(release_gil=True)
def _adam(gradient: Any, weights: Any, mean: Any, square: Any, rate: float, penalty: float) -> None:
    """Take a step, and clear the gradient."""
    for index in range(len(weights)):
        slope, gradient[index] = gradient[index] + np.float32(penalty) * weights[index], 0
        mean[index] += np.float32(1 - BETA1) * (slope - mean[index])
        square[index] += np.float32(1 - BETA2) * (slope * slope - square[index])
        step = np.float32(rate) * mean[index] / (np.sqrt(square[index]) + np.float32(EPSILON))
        weight = weights[index] - step
        weights[index] = weight if abs(weight) > _MIN_WEIGHT else _MIN_WEIGHT
