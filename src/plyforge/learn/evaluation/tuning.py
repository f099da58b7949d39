"""Texel tuning: fitting a hand-written evaluation's weights to labelled positions, by Gauss-Newton.

The evaluation need not be linear. It is run once to trace which weights a position reads, and once
more with each of those nudged, which gives the slopes by finite differences. A Gaussian prior (L2
regularisation) holds each weight near the game's own value until the positions outweigh it.
"""

import math
from typing import Any

import numpy as np

from plyforge.core.evaluator import evaluate_with, weight
from plyforge.jit import Array, Record, bind, field, kernel
from plyforge.learn.evaluation.labels import LabelledGames, collect, spread_out
from plyforge.nets.nnue.evaluation import terms_of

_NUDGE = 12
# How far a weight is expected to move, as a share of the scale.
_PRIOR_SPREAD = 0.04
# This many consecutive positions are so correlated that they count as one against the prior.
_CORRELATED_PLIES = 10
# Neighbouring positions add little, so a large set is thinned to about these numbers.
_ENOUGH_POSITIONS, _ENOUGH_FILES = 1_200_000, 200


class _Tuner(Record):
    """`_tuner` gives the arrays their sizes."""

    scale: float
    stride: int  # one quiet position in this many is used
    wants_slopes: bool
    seen: int
    used: int
    error: float  # the sum of the squared errors

    is_tracing: bool
    count: int  # of `read`
    read: Array[int] = field(int, 0)  # the weights that this position reads
    slopes: Array[float] = field(float, 0)  # the prediction's derivative by each of them
    last_read: Array[int] = field(int, 0)  # for each weight, `used` when it was last read

    weights: Array[int] = field(int, 0)
    gradient: Array[float] = field(float, 0)  # Jᵀr: the sum of slope times error
    curvature: Array[Array[float]] = field(float, 0, 0)  # JᵀJ, with each pair on one side


def tune_weights(data: LabelledGames, weights: Any) -> Any:
    """Improve the weights by one step, which is enough because an evaluation is nearly linear."""
    own, numbers = terms_of(data.game).table(), spread_out(data.numbers, _ENOUGH_FILES)
    positions = sum(data.store.files[number].positions for number in numbers)
    tuner = _tuner(data, weights)
    tuner.wants_slopes, tuner.stride = True, positions // _ENOUGH_POSITIONS + 1
    for number in numbers:
        list(data.replay(number, (tuner, None)))
    noise = tuner.error / max(tuner.used, 1) * max(_CORRELATED_PLIES / tuner.stride, 1)
    penalty = max(noise, 1e-6) / (_PRIOR_SPREAD * data.scale) ** 2
    half = np.asarray(tuner.curvature)
    curvature = half + half.T + np.diag(penalty - half.diagonal())
    step = np.linalg.solve(curvature, np.asarray(tuner.gradient) - penalty * (weights - own))
    return np.rint(weights + step).astype(np.int32)


def held_out_error(data: LabelledGames, weights: Any) -> float | None:
    """The mean squared error on the held-out games, if there are any."""
    tuner = _tuner(data, weights)
    for number in data.numbers:
        list(data.replay(number, (None, tuner)))
    return tuner.error / tuner.used if tuner.used else None


def _tuner(data: LabelledGames, weights: Any) -> _Tuner:
    size = len(weights)
    sized = _Tuner._with_fields(
        **dict.fromkeys(("read", "last_read", "weights"), field(int, size)),
        **dict.fromkeys(("slopes", "gradient"), field(float, size)),
        curvature=field(float, size, size),
    )
    hooks: Any = {weight: _weight, evaluate_with: data.game.description.evaluate_with}
    tuner = bind(sized, hooks | {collect: _collect})()
    tuner.weights[:], tuner.scale, tuner.stride = weights, data.scale, 1
    return tuner


@kernel(inline=True)
def _weight(tuner: _Tuner, index: int) -> int:
    if tuner.is_tracing:
        _trace_read(tuner, index)
    return tuner.weights[index]


@kernel(inline=False)
def _trace_read(tuner: _Tuner, index: int) -> None:
    if tuner.last_read[index] != tuner.used:
        tuner.last_read[index] = tuner.used
        tuner.read[tuner.count] = index
        tuner.count += 1


@kernel
def _collect(tuner: _Tuner, pos: Any, label: float) -> None:
    tuner.seen += 1
    if tuner.seen % tuner.stride:
        return
    tuner.used += 1
    tuner.count, tuner.is_tracing = 0, tuner.wants_slopes
    value = evaluate_with(tuner, pos)
    tuner.is_tracing = False
    prediction = math.tanh(value / tuner.scale)
    tuner.error += (label - prediction) ** 2
    _find_slopes(tuner, pos, value, (1 - prediction**2) / tuner.scale)
    for one in range(tuner.count):
        slope, row = tuner.slopes[one], tuner.curvature[tuner.read[one]]
        tuner.gradient[tuner.read[one]] += slope * (label - prediction)
        for other in range(one + 1):
            row[tuner.read[other]] += slope * tuner.slopes[other]


@kernel
def _find_slopes(tuner: _Tuner, pos: Any, value: int, steepness: float) -> None:
    """Keep in `read` only the weights that matter. The nudge's sign alternates, to avoid bias."""
    nudge, kept = _NUDGE if tuner.used & 1 else -_NUDGE, 0
    for index in tuner.read[: tuner.count]:
        tuner.weights[index] += nudge
        change = evaluate_with(tuner, pos) - value
        tuner.weights[index] -= nudge
        tuner.read[kept], tuner.slopes[kept] = index, steepness * change / nudge
        kept += change != 0
    tuner.count = kept
