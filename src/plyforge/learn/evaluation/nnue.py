"""Training the network of `nets/nnue/evaluator`, in floating point, and quantising it.

A position turns on a few dozen inputs, so a kernel that touches just their rows does in a
microsecond what takes a dense library far longer. The optimiser is Adam (Kingma and Ba,
2015), at a rate that falls to zero.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from plyforge.jit import Array, Record, field, kernel, prefetch
from plyforge.learn.evaluation.samples import BASE, COUNT, FIRST_INPUT, LABEL, LABEL_UNIT, Samples
from plyforge.nets.nnue.evaluator import MAX_ACTIVATION, MAX_OUTPUT_WEIGHT, Layers

_LARGEST_BATCH, _FEWEST_BATCHES = 4096, 100
_RATE = 4e-3
# The cost of a weight's square, beside the sum of all the squared errors: more games loosen it.
_PRIOR = 30.0
_MOMENTUM, _MEMORY = 0.9, 0.99
_SMALLEST_WEIGHT = np.float32(1e-6)  # keeps clear of subnormal numbers, which are slow
_LOOK_AHEAD = 4


class Network(Record):
    """The weights, or their gradient. `network_class` gives the arrays their sizes.

    The network's output is in units of the scale.
    """

    rows: Any = field(np.float32, 0, 0)
    bias: Any = field(np.float32, 0)
    output: Any = field(np.float32, 2, 0)
    offset: Any = field(np.float32, 2)  # the second only rounds the record up to whole words


def network_class(inputs: int, width: int) -> type[Network]:
    return Network._with_fields(
        rows=field(np.float32, inputs, width),
        bias=field(np.float32, width),
        output=field(np.float32, 2, width),
    )


def trained(
    samples: Samples,
    inputs: int,
    scale: float,
    on_epoch: Callable[[int], None],
    width: int,
    epochs: int,
    seed: int,
) -> Network:
    """A new network, which adds to each sample's evaluation what brings it nearest its label."""
    chance = np.random.default_rng(seed)
    net, gradient = (network_class(inputs, width)() for _ in range(2))
    net.rows[:] = chance.normal(0, 0.05, net.rows.shape)
    net.bias[:], net.output[:] = 0.3, chance.normal(0, 0.02, net.output.shape)
    weights, slopes = (np.frombuffer(record._memory, np.float32) for record in (net, gradient))
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    work = np.zeros((3, width), np.float32)
    batches = max(len(samples.starts) // _LARGEST_BATCH, _FEWEST_BATCHES)
    for epoch in range(epochs):
        on_epoch(epoch + 1)
        order = np.array_split(chance.permutation(samples.starts), batches)
        for step, batch in enumerate(order, epoch * batches + 1):
            _backpropagate(net, gradient, samples.stream, batch, scale, work)
            rate = _RATE * (1 - step / (epochs * batches))
            unbiased = rate * math.sqrt(1 - _MEMORY**step) / (1 - _MOMENTUM**step)
            _adam(weights, slopes, mean, square, unbiased, _PRIOR / batches)
    return net


def mean_error(net: Network, samples: Samples, scale: float) -> float | None:
    """The mean squared error of the forecasts, if there are any samples."""
    work = np.zeros((3, len(net.bias)), np.float32)
    error = _backpropagate(net, type(net)(), samples.stream, samples.starts, scale, work)
    return error / len(samples.starts) if len(samples.starts) else None


def quantised(net: Network, scale: float) -> Layers:
    step = max(float(abs(net.output).max()), 1e-6) / MAX_OUTPUT_WEIGHT
    return Layers(
        rows=np.rint(net.rows * MAX_ACTIVATION).astype(np.int16),
        bias=np.rint(net.bias * MAX_ACTIVATION).astype(np.int16),
        output=np.rint(net.output / step).astype(np.int16),
        offset=np.int64(round(float(net.offset[0]) * scale)),
        multiplier=np.int64(round(step * scale / MAX_ACTIVATION**2 * 2**32)),
    )


@kernel(release_gil=True)
def _backpropagate(
    net: Network, gradient: Network, stream: Array[int], starts: Array[int], scale: float, work: Any
) -> float:
    """Add these samples' gradients, and return the sum of their squared errors."""
    total = 0.0
    for number in range(len(starts)):
        coming = starts[min(number + _LOOK_AHEAD, len(starts) - 1)]
        prefetch(stream, coming)
        prefetch(stream, min(coming + 32, len(stream) - 1))
        sample = stream[starts[number] :]
        count = sample[COUNT]
        inputs = sample[FIRST_INPUT:], sample[FIRST_INPUT + count :]
        value = sample[BASE] / scale + net.offset[0]
        for view in range(2):
            _activate(net, inputs[view][:count], work[view])
            value += _weigh(work[view], net.output[view], work[2])
        forecast = math.tanh(value)
        error = forecast - sample[LABEL] / LABEL_UNIT
        total += error * error
        slope = error * (1 - forecast * forecast)
        gradient.offset[0] += slope
        for view in range(2):
            _blame(net, gradient, view, inputs[view][:count], work[view], slope)
    return total


@kernel(inline=True)
def _activate(net: Network, inputs: Array[int], active: Any) -> None:
    width = len(net.bias)
    for unit in range(width):
        active[unit] = net.bias[unit]
    for index in inputs:
        row = net.rows[index]
        for unit in range(width):
            active[unit] += row[unit]
    for unit in range(width):
        active[unit] = min(max(active[unit], np.float32(0)), np.float32(1))


@kernel(inline=True)
def _weigh(active: Any, output: Any, terms: Any) -> float:
    """Sums in eight lanes, since the compiler may not reorder floating-point additions itself."""
    for lane in range(8):
        terms[lane] = 0
    for first in range(0, len(output), 8):
        for lane in range(8):
            terms[lane] += active[first + lane] * active[first + lane] * output[first + lane]
    total = 0.0
    for lane in range(8):
        total += terms[lane]
    return total


@kernel(inline=True)
def _blame(
    net: Network, gradient: Network, view: int, inputs: Array[int], units: Any, slope: float
) -> None:
    """`units` comes holding one view's activations, and is left holding their gradient."""
    width, once, twice = len(net.bias), np.float32(slope), np.float32(2 * slope)
    for unit in range(width):
        active = units[unit]
        gradient.output[view][unit] += once * active * active
        units[unit] = twice * net.output[view][unit] * (active if active < 1 else np.float32(0))
    for unit in range(width):
        gradient.bias[unit] += units[unit]
    for index in inputs:
        row = gradient.rows[index]
        for unit in range(width):
            row[unit] += units[unit]


@kernel
def _adam(weights: Any, slopes: Any, mean: Any, square: Any, rate: float, prior: float) -> None:
    """Take a step, with each weight drawn towards zero by `prior`, and clear the gradient."""
    for index in range(len(weights)):
        slope, slopes[index] = slopes[index] + np.float32(prior) * weights[index], 0
        mean[index] += np.float32(1 - _MOMENTUM) * (slope - mean[index])
        square[index] += np.float32(1 - _MEMORY) * (slope * slope - square[index])
        step = np.float32(rate) * mean[index] / (np.sqrt(square[index]) + np.float32(1e-5))
        weight = weights[index] - step
        weights[index] = weight if abs(weight) > _SMALLEST_WEIGHT else _SMALLEST_WEIGHT
