"""The evaluator that alpha-beta runs: the hand-written evaluation, plus the output of an NNUE.

The network has one hidden layer, with an accumulator for each side's perspective:

    accumulator[side] = feature bias + the feature transformer's row for each active input
    SCReLU(x)         = clamp(x, 0, MAX_ACTIVATION) ** 2
    output            = w[0] . SCReLU(accumulator[us]) + w[1] . SCReLU(accumulator[them])

There is no accumulator stack. One pair is kept from one evaluation to the next, beside the features
that it sums, and is updated by the difference. A search visits neighbouring positions in turn, so
few features differ, and a position that is never evaluated costs nothing. When a perspective
changes, as when a king crosses the board, that accumulator gets a full refresh.

The loops over a layer are plain, on 16-bit integers and of a length that is known when compiling,
so the compiler turns them into whatever SIMD instructions the processor has.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.evaluator import evaluate, evaluate_with, probe_tablebase, weight
from plyforge.jit import Array, Kernel, Record, bind, field, kernel, lowest_bit

MAX_ACTIVATION = 255
"""The quantised 1.0 of the accumulators (QA), at which SCReLU clips."""
MAX_OUTPUT_WEIGHT = 127
"""So that an output weight times a hidden unit fits in 16 bits."""
MAX_WIDTH = 256
"""So that one side's sum fits in 32 bits."""
_NEEDS_REFRESH = -1


class Layers(NamedTuple):
    """A quantised NNUE. The names of the fields are keys in evaluation files."""

    rows: Any  # the feature transformer, int16 [input][width]
    bias: Any  # its bias, int16 [width]
    output: Any  # the output layer's weights, int16 [us, them][width]
    offset: Any  # its bias, in evaluation units
    multiplier: Any  # turns its sum into evaluation units, times 2**32


class NnueEvaluator(Record):
    """`evaluator_class` gives the arrays their sizes."""

    tables: int  # the address of the endgame tables that the game's `probe_tables` reads, or 0
    has_network: bool
    output_bias: int
    output_scale: int
    perspectives: Array[int] = field(int, 2)  # of each accumulator, or _NEEDS_REFRESH
    accumulated: Array[int] = field(int, 0)  # the features that the accumulators sum, as bits
    features: Array[int] = field(int, 0)  # the features of the position being evaluated
    weights: Array[int] = field(np.int32, 0)  # of the hand-written evaluation
    accumulators: Array[Array[int]] = field(np.int16, 2, 0)
    feature_bias: Array[int] = field(np.int16, 0)
    output_weights: Array[Array[int]] = field(np.int16, 2, 0)
    feature_transformer: Array[Array[int]] = field(np.int16, 0, 0)  # [input]

    def load(self, layers: Layers) -> None:
        self.feature_transformer, self.feature_bias = layers.rows, layers.bias
        self.output_weights, self.output_bias = layers.output, layers.offset
        self.output_scale = layers.multiplier
        self.has_network, self.perspectives[:] = True, _NEEDS_REFRESH


@functools.cache
def evaluator_class(
    hand_written: Kernel[Any, Any] | None,
    probe_tables: Kernel[Any, Any] | None,
    weights: int,
    features: int,
    inputs: int,
    width: int,
) -> type[NnueEvaluator]:
    words = -(-features // 64)
    sized = NnueEvaluator._with_fields(
        accumulated=field(int, words),
        features=field(int, words),
        weights=field(np.int32, weights),
        accumulators=field(np.int16, 2, width),
        feature_bias=field(np.int16, width),
        output_weights=field(np.int16, 2, width),
        feature_transformer=field(np.int16, inputs, width),
    )
    kernels: dict[Any, Any] = {evaluate: _evaluate, weight: _weight}
    kernels |= {evaluate_with: hand_written, probe_tablebase: probe_tables}
    return bind(sized, {hook: function for hook, function in kernels.items() if function})


@kernel(inline=True)
def _weight(evaluator: NnueEvaluator, index: int) -> int:
    return evaluator.weights[index]


@kernel(inline=True)
def _evaluate(evaluator: NnueEvaluator, pos: Any, ply: int) -> int:
    value = evaluate_with(evaluator, pos)
    if evaluator.has_network and contract.needs_network(pos):
        value += _forward(evaluator, pos)
    return contract.discounted_lead(pos, value)


@kernel(inline=False)
def _forward(net: NnueEvaluator, pos: Any) -> int:
    list_features(pos, net.features)
    for first_word in range(0, len(net.features), 64):
        _update_accumulators(net, pos, first_word)
    for side in range(2):
        perspective = contract.feature_view(pos, side)
        if perspective != net.perspectives[side]:
            _refresh(net, pos, side, perspective)
    mover = contract.to_move(pos)
    total = _screlu_dot(net.accumulators[mover], net.output_weights[0])
    total += _screlu_dot(net.accumulators[1 - mover], net.output_weights[1])
    return net.output_bias + (total * net.output_scale >> 32)


@kernel(inline=True)
def list_features(pos: Any, words: Array[int]) -> None:
    for word in range(len(words)):
        words[word] = 0
    contract.piece_features(pos, words)


@kernel(inline=True)
def _update_accumulators(net: NnueEvaluator, pos: Any, first_word: int) -> None:
    """The incremental update: add or subtract the row of each feature that changed in 64 words.

    One loop takes every change, whatever its word or sign, so only its end can be mispredicted.
    """
    dirty = 0
    for index in range(min(len(net.features) - first_word, 64)):
        dirty |= (net.features[first_word + index] != net.accumulated[first_word + index]) << index
    while dirty:
        word = first_word + lowest_bit(dirty)
        changes = net.features[word] ^ net.accumulated[word]
        bit = lowest_bit(changes)
        net.accumulated[word] ^= 1 << bit
        dirty &= dirty - (changes & changes - 1 == 0)
        sign = 2 * (net.features[word] >> bit & 1) - 1
        for side in range(2):
            if net.perspectives[side] != _NEEDS_REFRESH:
                index = contract.feature_input(pos, net.perspectives[side], 64 * word + bit)
                _add_row(net.accumulators[side], net.feature_transformer[index], sign)


@kernel(inline=True)
def _refresh(net: NnueEvaluator, pos: Any, side: int, perspective: int) -> None:
    """Compute one accumulator from scratch, for a new perspective."""
    net.perspectives[side], accumulator = perspective, net.accumulators[side]
    for unit in range(len(accumulator)):
        accumulator[unit] = 0
    _add_row(accumulator, net.feature_bias, 1)
    for word in range(len(net.accumulated)):
        bits = net.accumulated[word]
        while bits:
            index = contract.feature_input(pos, perspective, 64 * word + lowest_bit(bits))
            _add_row(accumulator, net.feature_transformer[index], 1)
            bits &= bits - 1


@kernel(inline=True)
def _add_row(accumulator: Array[int], row: Array[int], sign: int) -> None:
    for unit in range(len(accumulator)):
        accumulator[unit] += sign * row[unit]


@kernel(inline=True)
def _screlu_dot(accumulator: Array[int], weights: Array[int]) -> int:
    """The casts tell the compiler that 16-bit products and a 32-bit sum will do."""
    total = np.int32(0)
    for unit in range(len(accumulator)):
        clipped = min(max(accumulator[unit], 0), MAX_ACTIVATION)
        total = np.int32(total + np.int16(clipped * weights[unit]) * clipped)
    return int(total)
