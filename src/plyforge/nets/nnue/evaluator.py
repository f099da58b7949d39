"""The evaluator that alpha-beta runs: the hand-written evaluation, plus a network's correction.

The network has one hidden layer, which is worked out once from each side's view:

    hidden[side] = bias + the row of each input that is on
    correction   = output[0] . clip(hidden[mover])^2 + output[1] . clip(hidden[waiter])^2

`hidden` is kept from one evaluation to the next, beside the features that it sums. A search visits
neighbours in turn, so few features differ, and a position that is never evaluated costs nothing.

The loops over a layer are plain, on 16-bit integers and of a length that is known when compiling,
so the compiler turns them into whatever vector instructions the processor has.
"""

import functools
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.evaluator import evaluate, evaluate_with, probe_tablebase, weight
from plyforge.jit import Array, Kernel, Record, bind, field, kernel, lowest_bit

MAX_ACTIVATION = 255
"""A hidden unit is clipped to 0..ONE."""
MAX_OUTPUT_WEIGHT = 127
"""So that an output weight times a hidden unit fits in 16 bits."""
MAX_WIDTH = 256
"""So that one side's sum fits in 32 bits."""
NO_VIEW = -1


class NnueEvaluator(Record):
    """`evaluator_class` gives the arrays their sizes."""

    tables: int  # the address of the endgame tables that the game's `probe_tables` reads, or 0
    has_network: bool
    offset: int
    multiplier: int  # turns the output layer's sum into evaluation units, times 2**32
    views: Array[int] = field(int, 2)  # [side]: that of `hidden`, or NO_VIEW
    summed: Array[int] = field(int, 0)  # the features that `hidden` sums, as bits
    features: Array[int] = field(int, 0)  # the features of the position being evaluated
    weights: Array[int] = field(np.int32, 0)  # of the hand-written evaluation
    hidden: Array[Array[int]] = field(np.int16, 2, 0)
    bias: Array[int] = field(np.int16, 0)
    output: Array[Array[int]] = field(np.int16, 2, 0)
    rows: Array[Array[int]] = field(np.int16, 0, 0)  # [input]


def feature_words(features: int) -> int:
    return -(-features // 64)


@functools.cache
def evaluator_class(
    hand_written: Kernel[Any, Any] | None,
    probe_tables: Kernel[Any, Any] | None,
    weights: int,
    features: int,
    inputs: int,
    width: int,
) -> type[NnueEvaluator]:
    sized = NnueEvaluator._with_fields(
        summed=field(int, feature_words(features)),
        features=field(int, feature_words(features)),
        weights=field(np.int32, weights),
        hidden=field(np.int16, 2, width),
        bias=field(np.int16, width),
        output=field(np.int16, 2, width),
        rows=field(np.int16, inputs, width),
    )
    answers: dict[Any, Any] = {evaluate: _assess, weight: _weight}
    answers |= {evaluate_with: hand_written, probe_tablebase: probe_tables}
    return bind(sized, {asked: answer for asked, answer in answers.items() if answer})


@kernel(inline=True)
def _weight(evaluator: NnueEvaluator, index: int) -> int:
    return evaluator.weights[index]


@kernel(inline=True)
def _assess(evaluator: NnueEvaluator, pos: Any, ply: int) -> int:
    value = evaluate_with(evaluator, pos)
    if evaluator.has_network and contract.needs_network(pos):
        value += _correction(evaluator, pos)
    return contract.discounted_lead(pos, value)


@kernel(inline=False)
def _correction(net: NnueEvaluator, pos: Any) -> int:
    list_features(pos, net.features)
    for first_word in range(0, len(net.features), 64):
        _update(net, pos, first_word)
    for side in range(2):
        view = contract.feature_view(pos, side)
        if view != net.views[side]:
            _rebuild(net, pos, side, view)
    mover = contract.to_move(pos)
    total = _weigh(net.hidden[mover], net.output[0]) + _weigh(net.hidden[1 - mover], net.output[1])
    return net.offset + (total * net.multiplier >> 32)


@kernel(inline=True)
def list_features(pos: Any, words: Array[int]) -> None:
    for word in range(len(words)):
        words[word] = 0
    contract.piece_features(pos, words)


@kernel(inline=True)
def _update(net: NnueEvaluator, pos: Any, first_word: int) -> None:
    """Bring up to date what 64 words of features add to `hidden`.

    One loop takes every change, whatever its word or sign, so only its end can be mispredicted.
    """
    stale = 0
    for index in range(min(len(net.features) - first_word, 64)):
        stale |= (net.features[first_word + index] != net.summed[first_word + index]) << index
    while stale:
        word = first_word + lowest_bit(stale)
        changes = net.features[word] ^ net.summed[word]
        bit = lowest_bit(changes)
        net.summed[word] ^= 1 << bit
        stale &= stale - (changes & changes - 1 == 0)
        sign = 2 * (net.features[word] >> bit & 1) - 1
        for side in range(2):
            if net.views[side] != NO_VIEW:
                row = net.rows[contract.feature_input(pos, net.views[side], 64 * word + bit)]
                _add(net.hidden[side], row, sign)


@kernel(inline=True)
def _rebuild(net: NnueEvaluator, pos: Any, side: int, view: int) -> None:
    net.views[side], hidden = view, net.hidden[side]
    for unit in range(len(hidden)):
        hidden[unit] = 0
    _add(hidden, net.bias, 1)
    for word in range(len(net.summed)):
        bits = net.summed[word]
        while bits:
            _add(
                hidden, net.rows[contract.feature_input(pos, view, 64 * word + lowest_bit(bits))], 1
            )
            bits &= bits - 1


@kernel(inline=True)
def _add(hidden: Array[int], row: Array[int], sign: int) -> None:
    for unit in range(len(hidden)):
        hidden[unit] += sign * row[unit]


@kernel(inline=True)
def _weigh(hidden: Array[int], output: Array[int]) -> int:
    """The casts tell the compiler that 16-bit products and a 32-bit sum will do."""
    total = np.int32(0)
    for unit in range(len(hidden)):
        active = min(max(hidden[unit], 0), MAX_ACTIVATION)
        total = np.int32(total + np.int16(active * output[unit]) * active)
    return int(total)
