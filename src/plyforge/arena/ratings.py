"""Elo ratings by maximum likelihood, with intervals that allow for draws and paired games.

The model is Bradley and Terry's: a lead of d Elo expects 1 / (1 + 10^(-d/400)) points a game, a
draw being half a point. It fixes only the mean of a result. Draws, and openings that favour one
side of both games of a pair, make results vary less than coin tosses, so the variance is measured
from the pairs themselves (Huber's sandwich estimator), not taken from the model.

Inside this module a strength is in logits. In a large field few of the players meet, so the work is
done on the list of pairings that were played, and not on a matrix of them all.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ELO_PER_LOGIT = 400 / math.log(10)
_Z_95 = 1.959964
# A prior too wide to move a measured rating. It keeps a player without games finite.
_PRIOR_PRECISION = (ELO_PER_LOGIT / 2000) ** 2
# The variance of four even games: what a measured variance is blended with, while it is young.
_PRIOR_VARIANCE = 1.0
# What that blending is worth, as a number of samples.
_PRIOR_SAMPLES = 10
# Exact intervals cost the cube of the field. Beyond this size they are simulated, to about 4%.
_MOST_EXACT = 2000
_SIMULATIONS = 256


class PairResult(NamedTuple):
    """Games that are independent of all others: usually the two of one opening."""

    player: int
    opponent: int
    games: int
    points: float


class Rating(NamedTuple):
    """An estimate and its 95% interval."""

    elo: float
    low: float
    high: float


def _sums(groups: NDArray[np.intp], values: Floats, count: int = 0) -> Floats:
    return np.asarray(np.bincount(groups, values, count), float)


class _Pairings(NamedTuple):
    """The two players of each pairing that was played, out of a field of `players`."""

    players: int
    one: NDArray[np.intp]
    other: NDArray[np.intp]

    def totals(self, of_one: Floats, of_other: Floats) -> Floats:
        """Each player's sum over its pairings."""
        return _sums(self.one, of_one, self.players) + _sums(self.other, of_other, self.players)

    def leads(self, strengths: Floats) -> Floats:
        return strengths[self.one] - strengths[self.other]

    def expected(self, strengths: Floats) -> Floats:
        return 0.5 + 0.5 * np.tanh(self.leads(strengths) / 2)


def rate(
    players: int, samples: Sequence[PairResult], anchor: int | None = None, anchor_elo: float = 0.0
) -> list[Rating]:
    """Each player's rating, relative to the anchor's, or else to the mean of those who played."""
    player, opponent, sizes, scores = np.array(samples, dtype=float).reshape(-1, 4).T
    scores = np.where(player < opponent, scores, sizes - scores)  # as the lower number sees it
    codes = np.minimum(player, opponent) * players + np.maximum(player, opponent)
    met, pairing = np.unique(codes.astype(np.intp), return_inverse=True)
    pairings = _Pairings(players, met // players, met % players)
    games, points = _sums(pairing, sizes), _sums(pairing, scores)

    if not _has_maximum(pairings, games, points):
        draws = _imagined_draws(pairings)
        games, points = games + draws, points + draws / 2
    strengths = _fit(pairings, games, points)
    expected = pairings.expected(strengths)
    squares = _sums(pairing, (scores - sizes * expected[pairing]) ** 2)

    has_played = pairings.totals(games, games) > 0
    modelled = games * expected * (1 - expected)
    measured = _measured(modelled, squares, int(has_played.sum()), len(samples))
    in_zero = has_played | (not samples) if anchor is None else np.arange(players) == anchor
    zero = in_zero / in_zero.sum()
    find_errors = _exact_errors if players <= _MOST_EXACT else _simulated_errors
    errors = find_errors(_Curvature(pairings, modelled), _Curvature(pairings, measured), zero)

    elos = (strengths - zero @ strengths) * ELO_PER_LOGIT + anchor_elo
    margins = errors * ELO_PER_LOGIT * _student_95(2 * len(samples) / players + _PRIOR_SAMPLES)
    return [Rating(*row) for row in np.stack([elos, elos - margins, elos + margins], 1).tolist()]


def _student_95(samples: float) -> float:
    """Student's quantile, to first order: a variance measured from few samples is itself unsure."""
    return _Z_95 * (1 + (_Z_95**2 + 1) / (4 * samples))


def _has_maximum(pairings: _Pairings, games: Floats, points: Floats) -> bool:
    """Whether everyone has taken points from everyone, if only by way of others (Ford, 1957)."""
    takers = np.append(pairings.one[points > 0], pairings.other[points < games]).tolist()
    givers = np.append(pairings.other[points > 0], pairings.one[points < games]).tolist()
    return _reached(takers, givers) == _reached(givers, takers) == pairings.players


def _reached(tails: list[int], heads: list[int]) -> int:
    """How many players these arrows lead to from the first, itself included."""
    arrows = defaultdict(list)
    for tail, head in zip(tails, heads, strict=True):
        arrows[tail].append(head)
    seen, waiting = {0}, [0]
    while waiting:
        fresh = set(arrows[waiting.pop()]) - seen
        seen |= fresh
        waiting += fresh
    return len(seen)


def _imagined_draws(pairings: _Pairings) -> Floats:
    """One drawn game for each player, shared among its opponents, to keep 100% finite."""
    each = np.ones(len(pairings.one))
    opponents = pairings.totals(each, each)
    return (1 / opponents[pairings.one] + 1 / opponents[pairings.other]) / 2


class _Curvature:
    """The information matrix of the strengths, given the variance of each pairing's points."""

    def __init__(self, pairings: _Pairings, variances: Floats) -> None:
        self.pairings, self.variances = pairings, variances
        self._diagonal = pairings.totals(variances, variances) + _PRIOR_PRECISION

    def matrix(self) -> Floats:
        whole, (_, one, other) = np.diag(self._diagonal), self.pairings
        whole[one, other] = whole[other, one] = -self.variances
        return whole

    def times(self, vector: Floats) -> Floats:
        pulls = self.variances * self.pairings.leads(vector)
        return self.pairings.totals(pulls, -pulls) + _PRIOR_PRECISION * vector

    def solve(self, wanted: Floats, tolerance: float = 1e-8) -> Floats:
        """Conjugate gradients, with the diagonal as the preconditioner."""
        found, residual = np.zeros(len(wanted)), wanted
        direction = residual / self._diagonal
        error = residual @ direction
        small_enough = error * tolerance**2
        while error > small_enough:
            bent = self.times(direction)
            stride = error / (direction @ bent)
            found, residual = found + stride * direction, residual - stride * bent
            scaled = residual / self._diagonal
            error, before = residual @ scaled, error
            direction = scaled + error / before * direction
        return found


def _fit(pairings: _Pairings, games: Floats, points: Floats) -> Floats:
    """Newton's method. Steps are cut to one logit, since a full one can overshoot."""
    strengths = np.zeros(pairings.players)
    for _ in range(200):
        expected = pairings.expected(strengths)
        surplus = points - games * expected
        slope = pairings.totals(surplus, -surplus) - _PRIOR_PRECISION * strengths
        step = _Curvature(pairings, games * expected * (1 - expected)).solve(slope)
        length = np.abs(step).max()
        strengths += step / max(length, 1.0)
        if length < 1e-8:
            break
    return strengths


def _measured(modelled: Floats, squares: Floats, players: int, samples: int) -> Floats:
    """Each pairing's variance, from its squared residuals.

    Few results can agree by luck, so a pairing's spread is drawn towards the whole event's, and
    that towards the model's. Each fitted rating has used up one sample's worth of the residuals.
    """
    unused = max(1 - max(players - 1, 0) / max(samples, 1), 0.0)
    left = modelled * unused
    overall = (squares.sum() + _PRIOR_VARIANCE / 2) / (left.sum() + _PRIOR_VARIANCE / 2)
    spread: Floats = (squares + overall * _PRIOR_VARIANCE) / (left + _PRIOR_VARIANCE)
    return modelled * spread


def _exact_errors(modelled: _Curvature, measured: _Curvature, zero: Floats) -> Floats:
    """The standard error of each strength less their mean, which `zero` weights."""
    inverse = np.linalg.inv(modelled.matrix())
    contrasts = inverse - zero @ inverse
    errors: Floats = np.sqrt(np.abs(((contrasts @ measured.matrix()) * contrasts).sum(axis=1)))
    return errors


def _simulated_errors(modelled: _Curvature, measured: _Curvature, zero: Floats) -> Floats:
    """The same, from how far the strengths move when each pairing's points are jolted at random."""
    chance, pairings = np.random.default_rng(0), measured.pairings
    squares = np.zeros(pairings.players)
    for _ in range(_SIMULATIONS):
        jolts = chance.normal(0, np.sqrt(measured.variances))
        of_prior = chance.normal(0, math.sqrt(_PRIOR_PRECISION), pairings.players)
        moved = modelled.solve(pairings.totals(jolts, -jolts) + of_prior, tolerance=1e-3)
        squares += (moved - zero @ moved) ** 2
    return np.sqrt(squares / _SIMULATIONS)
