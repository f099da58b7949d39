"""The transformer blocks that `nets.transformer` defines, on packed planes.

Their matrices may be in integers. Attention itself is always in float. It takes a few queries at
a time through both products and the softmax between them, so their logits never leave the cache.
"""

import math
from typing import Any

import numpy as np

from plyforge.core.memory import aligned_empty
from plyforge.jit import kernel, vectors
from plyforge.jit.vectors import LANES, load, spread, store, zeros
from plyforge.nets.native import products
from plyforge.nets.native.layers import (
    FLOATS,
    LOG2_E,
    Values,
    aligned,
    packed,
    padded,
    silu,
    unpacked,
)
from plyforge.nets.native.products import (
    Pointwise,
    RegisterBlock,
    block_rows,
    block_sums,
    block_vectors,
    sum_at,
)

_QUERIES_AT_ONCE = 16
_NEGLIGIBLE = -60.0  # a weight's lowest power of two; subnormal numbers would be very slow


class SwiGLU:
    def __init__(
        self, epsilon: Values, gate: Values, up: Values, down: Values, *, in_integers: bool
    ) -> None:
        self._up = Pointwise(np.hstack([padded(gate), padded(up)]).T, in_integers, float(epsilon))
        self._gate = _gate.entry(FLOATS[4], FLOATS[4])
        self._down = Pointwise(down.T, in_integers)

    def __call__(self, planes: Values) -> Values:
        both = self._up(x := packed(planes))
        hidden = aligned_empty((*x.shape[:3], both.shape[3] // 2))
        self._gate(both, hidden)
        return unpacked(self._down(hidden, residual=x), planes.shape[1])


class Attention:
    """One product gives each point, for each group of heads, a row of [queries, key, value].

    Each half of a query or key, and each value, is filled out with zeros to whole vectors.
    """

    def __init__(
        self,
        epsilon: Values,
        query: Values,
        key: Values,
        value: Values,
        frequencies: Values,
        output: Values,
        *,
        in_integers: bool,
    ) -> None:
        block = products.register_block()
        groups, heads, channels, _ = query.shape
        # The softmax takes powers of two, which is quicker than those of e.
        turning = np.concatenate([query * LOG2_E, key], axis=1)
        halves = padded(turning.reshape(groups, heads + 1, channels, 2, -1))
        parts = [
            np.moveaxis(x, 2, 0).reshape(channels, groups, -1) for x in (halves, padded(value))
        ]
        matrix = np.dstack(parts).reshape(channels, -1).T
        self._project = Pointwise(matrix, in_integers, float(epsilon))
        by_head = padded(output.reshape(groups * heads, -1, channels), 1)
        self._output = Pointwise(by_head.reshape(-1, channels).T, in_integers)
        self._frequencies = padded(frequencies[:, 0])
        self._heads = groups, heads, by_head.shape[1]
        self._panel_width = block.width
        kinds = FLOATS[4], FLOATS[3], FLOATS[3], FLOATS[3], FLOATS[2], FLOATS[2], FLOATS[5]
        self._attend = products.entry_for(block, _attend, *kinds)
        self._turns: dict[tuple[int, int], Values] = {}

    def __call__(self, planes: Values) -> Values:
        x, (batch, channels, height, width) = packed(planes), planes.shape
        if (height, width) not in self._turns:
            self._turns[height, width] = self._cosines_and_sines(height, width)
        projected = self._project(x)
        rows = projected.reshape(batch, height * width, len(self._frequencies), -1)
        heads = aligned_empty((batch, height * width, *self._heads))
        turns = self._turns[height, width]
        self._attend(rows, turns, *self._room(turns), heads)
        joined = heads.reshape(batch, height, width, -1)
        return unpacked(self._output(joined, residual=x), channels)

    def _cosines_and_sines(self, height: int, width: int) -> Values:
        """[group, point, the cosines and then the sines]."""
        points = np.indices((height, width), np.float32).reshape(2, -1)
        angles = np.einsum("ap,gaf->gpf", points, self._frequencies)
        return aligned(np.dstack([np.cos(angles), np.sin(angles)]))

    def _room(self, turns: Values) -> tuple[Values, Values, Values, Values]:
        """For one group's keys and values as panels, and for some queries and their logits."""
        (_, points, key_width), width = turns.shape, self._panel_width
        keys = aligned_empty((math.ceil(points / width), key_width, width))
        values = aligned_empty((math.ceil(self._heads[2] / width), points, width))
        keys[-1], values[-1] = 0, 0  # these may be only partly filled
        queries = aligned_empty((_QUERIES_AT_ONCE, key_width))
        return keys, values, queries, aligned_empty((_QUERIES_AT_ONCE, len(keys) * width))


BLOCKS = {"Attention": Attention, "SwiGLU": SwiGLU}


@kernel(release_gil=True)
def _gate(both: Any, out: Any) -> None:
    width = out.shape[3]
    for start in range(0, out.size, width):
        for at in range(start, start + width, LANES):
            store(out, at, silu(load(both, start + at)) * load(both, start + at + width))


@kernel(release_gil=True)
def _attend(
    block: RegisterBlock,
    rows: Any,
    turns: Any,
    keys: Any,
    values: Any,
    queries: Any,
    logits: Any,
    out: Any,
) -> None:
    """`out` is [position, point, group, head in the group, value]."""
    batch, points, groups, heads, value_width = out.shape
    key_width = queries.shape[1]
    for number in range(batch):
        for group in range(groups):
            for point in range(points):
                row = rows[number][point][group][heads * key_width :]
                _rotate(row, turns[group][point], queries[0])
                _file_key_and_value(block, point, queries[0], row[key_width:], keys, values)
            for head in range(heads):
                for top in range(0, points, _QUERIES_AT_ONCE):
                    count = min(points - top, _QUERIES_AT_ONCE)
                    for query in range(count):
                        row = rows[number][top + query][group][head * key_width :]
                        _rotate(row, turns[group][top + query], queries[query])
                    _logits(block, queries[:count], keys, logits)
                    # The queries are spent, and their room takes the softmax's factors.
                    _softmax(logits[:count], points, queries[0])
                    column = (group * heads + head) * value_width
                    _mix(block, logits[:count], queries[0], values, out[number][top:], column)


@kernel(inline=True)
def _rotate(x: Any, turn: Any, out: Any) -> None:
    half = len(out) // 2
    for at in range(0, half, LANES):
        a, b = load(x, at), load(x, half + at)
        cos, sin = load(turn, at), load(turn, half + at)
        store(out, at, a * cos - b * sin)
        store(out, half + at, a * sin + b * cos)


@kernel(inline=True)
def _file_key_and_value(
    block: RegisterBlock, point: int, key: Any, value: Any, keys: Any, values: Any
) -> None:
    """A key is a column of the first product's panels, and a value is a row of the second's."""
    width = block_vectors(block) * LANES
    panel = keys[point // width]
    for index in range(len(key)):
        panel[index][point % width] = key[index]
    for at in range(0, len(value), LANES):
        store(values[at // width][point], at % width, load(value, at))


@kernel(inline=False)
def _logits(block: RegisterBlock, queries: Any, keys: Any, out: Any) -> None:
    for panel in range(len(keys)):
        for first in range(0, len(queries), block_rows(block)):
            sums = block_sums(block, queries, first, keys[panel])
            for vector in range(block_vectors(block)):
                column = (panel * block_vectors(block) + vector) * LANES
                for row in range(block_rows(block)):
                    store(out[first + row], column, sum_at(sums, row, vector))


@kernel(inline=False)
def _softmax(logits: Any, points: int, factors: Any) -> None:
    """In place, to the base 2, over the first `points` of each row. Its factor is not yet applied.

    Each pass goes over all the rows, so that the processor can work on several at once.
    """
    count, width = logits.shape
    for row in range(count):
        for padding in range(points, width):
            logits[row][padding] = -math.inf
    for row in range(count):
        most = load(logits[row], 0)
        for at in range(LANES, width, LANES):
            most = vectors.larger(most, load(logits[row], at))
        factors[row] = vectors.max_of(most)
    for row in range(count):
        most, total = spread(factors, row), zeros(logits)
        for at in range(0, width, LANES):
            weight = vectors.exp2(vectors.larger(load(logits[row], at) - most, _NEGLIGIBLE))
            store(logits[row], at, weight)
            total = total + weight
        factors[row] = 1 / vectors.sum_of(total)


@kernel(inline=False)
def _mix(
    block: RegisterBlock, weights: Any, factors: Any, values: Any, out: Any, start: int
) -> None:
    """Each row's weighted sum of the values, into the same row of `out` from column `start`."""
    for panel in range(len(values)):
        for first in range(0, len(weights), block_rows(block)):
            sums = block_sums(block, weights, first, values[panel])
            for vector in range(block_vectors(block)):
                column = (panel * block_vectors(block) + vector) * LANES
                for row in range(block_rows(block)):
                    if first + row < len(weights) and column < out.shape[3]:
                        mixed = sum_at(sums, row, vector) * spread(factors, first + row)
                        store(out[first + row], start + column, mixed)
