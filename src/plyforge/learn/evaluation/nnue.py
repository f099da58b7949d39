"""The NNUE trainer: it trains the network of `nets/nnue` in floating point, and quantises it.

A position has only a few dozen active features, so a sparse kernel that touches just their rows of
the feature transformer is far quicker than a dense library. The optimiser is Adam (Kingma and Ba,
2015), with a learning rate that decays linearly to zero.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.evaluator import evaluate
from plyforge.jit import Array, Record, bind, field, kernel, lowest_bit, prefetch
from plyforge.learn.evaluation.datagen import MAX_PLIES
from plyforge.learn.evaluation.labels import LabelledGames, collect, replay
from plyforge.nets.nnue.evaluation import Evaluation, feature_counts
from plyforge.nets.nnue.evaluator import MAX_ACTIVATION, MAX_OUTPUT_WEIGHT, Layers, list_features

COUNT, BASE, LABEL, FIRST_INPUT = range(4)
LABEL_UNIT = 30_000
_WRITER_CAPACITY = 1 << 24  # numbers

_BATCH_SIZE, _MIN_BATCHES = 4096, 100
_RATE = 4e-3
# L2 regularisation. It is weighed against the sum of the squared errors, so more games weaken it.
_L2_PENALTY = 30.0
_BETA1, _BETA2 = 0.9, 0.99
_MIN_WEIGHT = np.float32(1e-6)  # keeps clear of subnormal numbers, which are slow
_PREFETCH_DISTANCE = 4


class NnueSamples(NamedTuple):
    """Samples packed one after another in a stream of 16-bit numbers.

        count | hand-written evaluation | label | the mover's inputs | the opponent's inputs

    Each side has `count` inputs, and the label is in units of 1 / LABEL_UNIT.
    """

    stream: Any
    starts: Any  # where each sample begins


class _SampleWriter(Record):
    """`samples_of` gives the fields their true types."""

    written: int
    samples: int
    evaluator: Any = field(Record)
    starts: Array[int] = field(int, 0)
    stream: Array[int] = field(np.int16, 0)


def samples_of(base: Evaluation, data: LabelledGames, numbers: Any) -> NnueSamples:
    """The quiet positions of the numbered games, for training a network that corrects `base`."""
    evaluator = base.evaluator()
    max_per_game = MAX_PLIES * (FIRST_INPUT + 2 * feature_counts(base.game)[0])
    batch = max(min(_WRITER_CAPACITY // max_per_game, 100), 1)
    sized = _SampleWriter._with_fields(
        evaluator=field(type(evaluator)),
        starts=field(int, batch * MAX_PLIES),
        stream=field(np.int16, batch * max_per_game),
    )
    writer = bind(sized, {collect: _write})()
    writer.evaluator = evaluator
    stream, starts = bytearray(), [np.zeros(0, np.int64)]
    for _ in replay(base.game, data, numbers, writer, batch):
        starts.append(np.array(writer.starts[: writer.samples]) + len(stream) // 2)
        stream += np.asarray(writer.stream[: writer.written]).tobytes()
        writer.written = writer.samples = 0
    return NnueSamples(np.frombuffer(stream, np.int16), np.concatenate(starts))


@kernel
def _write(writer: _SampleWriter, pos: Any, label: float) -> None:
    if not contract.needs_network(pos):
        return
    sample, features = writer.stream[writer.written :], writer.evaluator.features
    list_features(pos, features)
    end, mover = FIRST_INPUT, contract.to_move(pos)
    for side in (mover, 1 - mover):
        view = contract.feature_view(pos, side)
        for word in range(len(features)):
            bits = features[word]
            while bits:
                sample[end] = contract.feature_input(pos, view, 64 * word + lowest_bit(bits))
                bits &= bits - 1
                end += 1
    sample[COUNT] = (end - FIRST_INPUT) // 2
    sample[BASE] = contract.clamped(evaluate(writer.evaluator, pos, 0))
    sample[LABEL] = int(label * LABEL_UNIT)
    writer.starts[writer.samples] = writer.written
    writer.samples += 1
    writer.written += end


class FloatNetwork(Record):
    """The weights, or their gradient. `network_class` gives the arrays their sizes.

    The network's output is in units of the scale.
    """

    rows: Any = field(np.float32, 0, 0)  # the feature transformer: a row for each input
    bias: Any = field(np.float32, 0)
    output: Any = field(np.float32, 2, 0)
    offset: Any = field(np.float32, 2)  # the second only rounds the record up to whole words


def network_class(inputs: int, width: int) -> type[FloatNetwork]:
    return FloatNetwork._with_fields(
        rows=field(np.float32, inputs, width),
        bias=field(np.float32, width),
        output=field(np.float32, 2, width),
    )


def train_network(
    samples: NnueSamples,
    inputs: int,
    scale: float,
    on_epoch: Callable[[int], None],
    width: int,
    epochs: int,
    seed: int,
) -> FloatNetwork:
    """Train a new network, whose output is added to each sample's hand-written evaluation."""
    rng = np.random.default_rng(seed)
    net, gradient = (network_class(inputs, width)() for _ in range(2))
    net.rows[:] = rng.normal(0, 0.05, net.rows.shape)
    net.bias[:], net.output[:] = 0.3, rng.normal(0, 0.02, net.output.shape)
    weights, gradients = (np.frombuffer(record._memory, np.float32) for record in (net, gradient))
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    work = np.zeros((3, width), np.float32)
    batches = max(len(samples.starts) // _BATCH_SIZE, _MIN_BATCHES)
    for epoch in range(epochs):
        on_epoch(epoch + 1)
        order = np.array_split(rng.permutation(samples.starts), batches)
        for step, batch in enumerate(order, epoch * batches + 1):
            _backpropagate(net, gradient, samples.stream, batch, scale, work)
            rate = _RATE * (1 - step / (epochs * batches))
            unbiased = rate * math.sqrt(1 - _BETA2**step) / (1 - _BETA1**step)
            _adam(weights, gradients, mean, square, unbiased, _L2_PENALTY / batches)
    return net


def mean_error(net: FloatNetwork, samples: NnueSamples, scale: float) -> float | None:
    """The mean squared error of the predictions, if there are any samples."""
    work = np.zeros((3, len(net.bias)), np.float32)
    error = _backpropagate(net, type(net)(), samples.stream, samples.starts, scale, work)
    return error / len(samples.starts) if len(samples.starts) else None


def quantise(net: FloatNetwork, scale: float) -> Layers:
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
    net: FloatNetwork,
    gradient: FloatNetwork,
    stream: Array[int],
    starts: Array[int],
    scale: float,
    work: Any,
) -> float:
    """Add these samples' gradients, and return the sum of their squared errors."""
    total = 0.0
    for number in range(len(starts)):
        upcoming = starts[min(number + _PREFETCH_DISTANCE, len(starts) - 1)]
        prefetch(stream, upcoming)
        prefetch(stream, min(upcoming + 32, len(stream) - 1))
        sample = stream[starts[number] :]
        count = sample[COUNT]
        inputs = sample[FIRST_INPUT:], sample[FIRST_INPUT + count :]
        value = sample[BASE] / scale + net.offset[0]
        for side in range(2):
            _accumulate(net, inputs[side][:count], work[side])
            value += _output_sum(work[side], net.output[side], work[2])
        prediction = math.tanh(value)
        error = prediction - sample[LABEL] / LABEL_UNIT
        total += error * error
        slope = error * (1 - prediction * prediction)
        gradient.offset[0] += slope
        for side in range(2):
            _backward(net, gradient, side, inputs[side][:count], work[side], slope)
    return total


@kernel(inline=True)
def _accumulate(net: FloatNetwork, inputs: Array[int], active: Any) -> None:
    """Refresh one perspective's accumulator, and clip it to the range from 0 to 1."""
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
def _output_sum(active: Any, output: Any, terms: Any) -> float:
    """SCReLU's square, times the output weights, summed in eight SIMD lanes.

    The compiler may not reorder floating-point additions, so it would not vectorise one sum.
    """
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
def _backward(
    net: FloatNetwork,
    gradient: FloatNetwork,
    side: int,
    inputs: Array[int],
    units: Any,
    slope: float,
) -> None:
    """The backward pass for one perspective. It overwrites the activations in `units`."""
    width, once, twice = len(net.bias), np.float32(slope), np.float32(2 * slope)
    for unit in range(width):
        active = units[unit]
        gradient.output[side][unit] += once * active * active
        units[unit] = twice * net.output[side][unit] * (active if active < 1 else np.float32(0))
    for unit in range(width):
        gradient.bias[unit] += units[unit]
    for index in inputs:
        row = gradient.rows[index]
        for unit in range(width):
            row[unit] += units[unit]


@kernel
def _adam(
    weights: Any, gradients: Any, mean: Any, square: Any, rate: float, penalty: float
) -> None:
    """Take an Adam step with an L2 `penalty`, and clear the gradient."""
    for index in range(len(weights)):
        slope, gradients[index] = gradients[index] + np.float32(penalty) * weights[index], 0
        mean[index] += np.float32(1 - _BETA1) * (slope - mean[index])
        square[index] += np.float32(1 - _BETA2) * (slope * slope - square[index])
        step = np.float32(rate) * mean[index] / (np.sqrt(square[index]) + np.float32(1e-5))
        weight = weights[index] - step
        weights[index] = weight if abs(weight) > _MIN_WEIGHT else _MIN_WEIGHT
