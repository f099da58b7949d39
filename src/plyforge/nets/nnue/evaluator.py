"""The evaluator that alpha-beta runs: an NNUE, alone or added to the hand-written evaluation.

The network has one hidden layer, with an accumulator for each side's perspective:

    accumulator[side] = feature bias + the feature transformer's row for each active input
    SCReLU(x)         = clamp(x, 0, MAX_ACTIVATION) ** 2
    output            = w[0] . SCReLU(accumulator[us]) + w[1] . SCReLU(accumulator[them])

A side's king bucket chooses its feature transformer, and the position's output bucket chooses w.
All threads read one copy of these weights. Each has its own `accumulators`.
"""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from plyforge.core import contract
from plyforge.core.evaluator import evaluate, evaluate_with, probe_tablebase, update, weight
from plyforge.jit import Array, Kernel, Record, bind, field, kernel, vectors
from plyforge.nets.nnue import accumulators
from plyforge.nets.nnue.accumulators import AccumulatorStack, stack_class
from plyforge.nets.nnue.layers import MAX_ACTIVATION, UNITS_PER_VECTOR, SharedWeights, weights_at


class NnueEvaluator(Record):
    """`evaluator_class` gives the arrays their sizes. The width is data, and needs no compile."""

    if TYPE_CHECKING:
        _weights: SharedWeights  # keeps alive the memory that the addresses below point to
    else:
        __slots__ = ("_weights",)

    stack: AccumulatorStack = field(AccumulatorStack)  # first, since it must be aligned
    tables: int  # the address of the endgame tables that the game's `probe_tables` reads, or 0
    has_network: bool
    stands_alone: bool
    has_output_buckets: bool
    output_address: int
    output_scale: int
    output_biases: Array[int] = field(int, contract.MAX_BUCKETS)
    weights: Array[int] = field(np.int32, 0)  # of the hand-written evaluation

    def load(self, shared: SharedWeights, stands_alone: bool) -> None:
        """A copy of this record is valid only for as long as the original is kept."""
        self._weights, layers = shared, shared.layers
        self.has_network, self.stands_alone = True, stands_alone
        self.stack.load(shared)
        self.has_output_buckets = len(layers.offset) > 1
        self.output_address, self.output_scale = shared.output.ctypes.data, layers.multiplier
        self.output_biases[: len(layers.offset)] = layers.offset


@functools.cache
def evaluator_class(
    hand_written: Kernel[Any, Any] | None,
    probe_tables: Kernel[Any, Any] | None,
    weights: int,
    features: int,
    items: int,
) -> type[NnueEvaluator]:
    sized = NnueEvaluator._with_fields(
        stack=field(stack_class(features, items)), weights=field(np.int32, weights)
    )
    kernels: dict[Any, Any] = {evaluate: _evaluate, update: _update, weight: _weight}
    kernels |= {evaluate_with: hand_written, probe_tablebase: probe_tables}
    return bind(sized, {hook: function for hook, function in kernels.items() if function})


@kernel(inline=True)
def _weight(evaluator: NnueEvaluator, index: int) -> int:
    return evaluator.weights[index]


@kernel(inline=True)
def _update(evaluator: NnueEvaluator, before: Any, move: int, after: Any, ply: int) -> None:
    if evaluator.has_network:
        accumulators.push(evaluator.stack, before, ply)


@kernel(inline=True)
def _evaluate(evaluator: NnueEvaluator, pos: Any, ply: int) -> int:
    uses_network = evaluator.has_network and contract.needs_network(pos)
    value = 0 if uses_network and evaluator.stands_alone else evaluate_with(evaluator, pos)
    if uses_network:
        value += _forward(evaluator, pos, ply)
    return contract.discounted_lead(pos, value)


@kernel(inline=False)
def _forward(net: NnueEvaluator, pos: Any, ply: int) -> int:
    stack, mover = net.stack, contract.to_move(pos)
    accumulators.bring_up_to_date(stack, pos, ply)
    bucket = contract.output_bucket(pos) if net.has_output_buckets else 0
    weights = weights_at(net.output_address).values[2 * bucket * stack.width :]
    us = stack.units[accumulators.place(stack, ply, mover) :]
    them = stack.units[accumulators.place(stack, ply, 1 - mover) :]
    total = screlu_dot(us, weights, stack.width)
    total += screlu_dot(them, weights[stack.width :], stack.width)
    return net.output_biases[bucket] + (total * net.output_scale >> 32)


@kernel(inline=True)
def screlu_dot(accumulator: Array[int], weights: Array[int], width: int) -> int:
    """A unit times its weight fits in 16 bits. So the square costs one more multiply-add."""
    total = vectors.zeros(weights)
    for unit in range(0, width, UNITS_PER_VECTOR):
        clipped = vectors.load(accumulator, unit)
        clipped = vectors.smaller(vectors.larger(clipped, 0), MAX_ACTIVATION)
        total = vectors.multiply_add(total, clipped * vectors.load(weights, unit), clipped)
    return vectors.whole_sum(total)
