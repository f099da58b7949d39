"""Fitting the weights of a hand-written evaluation to labelled positions, by Gauss-Newton.

The evaluation need not be linear. It is run once to see which weights a position reads, and once
more with each of those nudged, which gives its slopes. A prior holds each weight near the game's
own value until the positions outweigh it.
"""

import math
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame
from plyforge.core.evaluator import evaluate_with, weight
from plyforge.jit import Array, Record, bind, field, kernel
from plyforge.learn.evaluation.labels import Labelled, collect, replay
from plyforge.nets.nnue.evaluation import terms_of

_NUDGE = 12
# How far a weight is expected to move, as a share of the scale.
_PRIOR_SPREAD = 0.04
# So many positions in a row are so alike that they count as one against the prior.
_ALIKE = 10
# Neighbours in a game say much the same, so a large set is thinned to about this many plies.
_ENOUGH_PLIES = 1_200_000


class _Tuner(Record):
    """`_tuner` gives the arrays their sizes."""

    scale: float
    stride: int  # one calm position in so many is used
    wants_slopes: bool
    met: int
    used: int
    error: float  # the sum of the squared errors

    is_tracing: bool
    count: int  # of `read`
    read: Array[int] = field(int, 0)  # the weights that this position reads
    slopes: Array[float] = field(float, 0)  # beside each, how the forecast changes with it
    last_read: Array[int] = field(int, 0)  # [weight]: the value of `used` when it was

    weights: Array[int] = field(int, 0)
    pull: Array[float] = field(float, 0)  # the sum of slope times error
    curvature: Array[Array[float]] = field(float, 0, 0)  # of slope times slope, each pair once


def tuned(game: CompiledGame, data: Labelled, weights: Any) -> Any:
    """Better weights than these. An evaluation is so nearly linear that one step will do."""
    own, numbers = terms_of(game).table(), data.split()[0]
    tuner = _tuner(game, data, weights)
    tuner.wants_slopes, tuner.stride = True, len(data.labels) // _ENOUGH_PLIES + 1
    list(replay(game, data, numbers, tuner))
    noise = tuner.error / max(tuner.used, 1) * max(_ALIKE / tuner.stride, 1)
    caution = max(noise, 1e-6) / (_PRIOR_SPREAD * data.scale) ** 2
    half = np.asarray(tuner.curvature)
    curvature = half + half.T + np.diag(caution - half.diagonal())
    step = np.linalg.solve(curvature, np.asarray(tuner.pull) - caution * (weights - own))
    return np.rint(weights + step).astype(np.int32)


def held_out_error(game: CompiledGame, data: Labelled, weights: Any) -> float | None:
    """The mean squared error on the games that are not learned from, if there are any."""
    tuner = _tuner(game, data, weights)
    list(replay(game, data, data.split()[1], tuner))
    return tuner.error / tuner.used if tuner.used else None


def _tuner(game: CompiledGame, data: Labelled, weights: Any) -> _Tuner:
    size = len(weights)
    sized = _Tuner._with_fields(
        **dict.fromkeys(("read", "last_read", "weights"), field(int, size)),
        **dict.fromkeys(("slopes", "pull"), field(float, size)),
        curvature=field(float, size, size),
    )
    answers: Any = {
        weight: _weight,
        evaluate_with: game.description.evaluate_with,
        collect: _collect,
    }
    tuner = bind(sized, answers)()
    tuner.weights[:], tuner.scale, tuner.stride = weights, data.scale, 1
    return tuner


@kernel(inline=True)
def _weight(tuner: _Tuner, index: int) -> int:
    if tuner.is_tracing:
        _note(tuner, index)
    return tuner.weights[index]


@kernel(inline=False)
def _note(tuner: _Tuner, index: int) -> None:
    if tuner.last_read[index] != tuner.used:
        tuner.last_read[index] = tuner.used
        tuner.read[tuner.count] = index
        tuner.count += 1


@kernel
def _collect(tuner: _Tuner, pos: Any, label: float) -> None:
    tuner.met += 1
    if tuner.met % tuner.stride:
        return
    tuner.used += 1
    tuner.count, tuner.is_tracing = 0, tuner.wants_slopes
    value = evaluate_with(tuner, pos)
    tuner.is_tracing = False
    forecast = math.tanh(value / tuner.scale)
    tuner.error += (label - forecast) ** 2
    _find_slopes(tuner, pos, value, (1 - forecast**2) / tuner.scale)
    for one in range(tuner.count):
        slope, row = tuner.slopes[one], tuner.curvature[tuner.read[one]]
        tuner.pull[tuner.read[one]] += slope * (label - forecast)
        for other in range(one + 1):
            row[tuner.read[other]] += slope * tuner.slopes[other]


@kernel
def _find_slopes(tuner: _Tuner, pos: Any, value: int, steepness: float) -> None:
    """Keep in `read` only the weights that matter. Nudges go up and down in turn, for no bias."""
    nudge, kept = _NUDGE if tuner.used & 1 else -_NUDGE, 0
    for index in tuner.read[: tuner.count]:
        tuner.weights[index] += nudge
        change = evaluate_with(tuner, pos) - value
        tuner.weights[index] -= nudge
        tuner.read[kept], tuner.slopes[kept] = index, steepness * change / nudge
        kept += change != 0
    tuner.count = kept
