"""Elo ratings by maximum likelihood, with confidence intervals that allow for draws and pairs.

The model is Bradley-Terry: a lead of d Elo expects 1 / (1 + 10^(-d/400)) points a game, a draw
being half a point. That fixes only the mean of a result. Draws, and openings that favour one side
in both games of a pair, make results vary less than coin tosses. So the variance is measured from
the game pairs themselves (Huber's sandwich estimator) and not taken from the model.

Inside this module a strength is in logits. In a large field few of the players meet, so the work is
done on the sparse list of pairings that were played.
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
# A variance that is measured from few games is shrunk towards the model's, with the weight of
# four even games, whose variance this is.
_PRIOR_VARIANCE = 1.0
# The degrees of freedom that this shrinkage is credited with.
_PRIOR_SAMPLES = 10
# Exact intervals take O(players³) time. Beyond this many players they are simulated, to about 4%.
_MAX_EXACT_PLAYERS = 2000
_SIMULATIONS = 256


class PairResult(NamedTuple):
    """One sample: the two games of a pair, or a lone game. `points` are `player`'s.

    It is worth `weight` independent samples, which is less than one if others repeat it.
    """

    player: int
    opponent: int
    games: int
    points: float
    weight: float = 1.0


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
    # Sum the samples by pairing.
    player, opponent, sizes, scores, weights = np.array(samples, dtype=float).reshape(-1, 5).T
    scores = np.where(player < opponent, scores, sizes - scores)  # as the lower number sees it
    codes = np.minimum(player, opponent) * players + np.maximum(player, opponent)
    met, pairing = np.unique(codes.astype(np.intp), return_inverse=True)
    pairings = _Pairings(players, met // players, met % players)
    games, points = _sums(pairing, weights * sizes), _sums(pairing, weights * scores)
    count = float(weights.sum())

    # Fit the strengths by maximum likelihood.
    if not _has_maximum(pairings, games, points):
        draws = _virtual_draws(pairings)
        games, points = games + draws, points + draws / 2
    strengths = _fit(pairings, games, points)
    expected = pairings.expected(strengths)
    squares = _sums(pairing, weights * (scores - sizes * expected[pairing]) ** 2)

    # Estimate their standard errors from the residuals.
    has_played = pairings.totals(games, games) > 0
    modelled = games * expected * (1 - expected)
    measured = _empirical_variances(modelled, squares, int(has_played.sum()), count)
    in_baseline = has_played | (not samples) if anchor is None else np.arange(players) == anchor
    baseline = in_baseline / in_baseline.sum()
    find_errors = _exact_errors if players <= _MAX_EXACT_PLAYERS else _simulated_errors
    information = _InformationMatrix(pairings, modelled)
    errors = find_errors(information, _InformationMatrix(pairings, measured), baseline)

    elos = (strengths - baseline @ strengths) * ELO_PER_LOGIT + anchor_elo
    margins = errors * ELO_PER_LOGIT * _student_95(2 * count / players + _PRIOR_SAMPLES)
    return [Rating(*row) for row in np.stack([elos, elos - margins, elos + margins], 1).tolist()]


def _student_95(samples: float) -> float:
    """Student's t quantile to first order, since the variance is itself an estimate."""
    return _Z_95 * (1 + (_Z_95**2 + 1) / (4 * samples))


def _has_maximum(pairings: _Pairings, games: Floats, points: Floats) -> bool:
    """Whether the likelihood has a finite maximum.

    It has if the graph of who took points from whom is strongly connected (Ford, 1957).
    """
    takers = np.append(pairings.one[points > 0], pairings.other[points < games]).tolist()
    givers = np.append(pairings.other[points > 0], pairings.one[points < games]).tolist()
    return _count_reachable(takers, givers) == _count_reachable(givers, takers) == pairings.players


def _count_reachable(tails: list[int], heads: list[int]) -> int:
    """How many players the directed edges lead to from player 0, itself included."""
    edges = defaultdict(list)
    for tail, head in zip(tails, heads, strict=True):
        edges[tail].append(head)
    seen, waiting = {0}, [0]
    while waiting:
        fresh = set(edges[waiting.pop()]) - seen
        seen |= fresh
        waiting += fresh
    return len(seen)


def _virtual_draws(pairings: _Pairings) -> Floats:
    """One virtual draw for each player, shared among its opponents, to keep a 100% score finite."""
    each = np.ones(len(pairings.one))
    opponents = pairings.totals(each, each)
    return (1 / opponents[pairings.one] + 1 / opponents[pairings.other]) / 2


class _InformationMatrix:
    """The Fisher information matrix of the strengths, given each pairing's variance."""

    def __init__(self, pairings: _Pairings, variances: Floats) -> None:
        self.pairings, self.variances = pairings, variances
        self._diagonal = pairings.totals(variances, variances) + _PRIOR_PRECISION

    def matrix(self) -> Floats:
        whole, (_, one, other) = np.diag(self._diagonal), self.pairings
        whole[one, other] = whole[other, one] = -self.variances
        return whole

    def times(self, vector: Floats) -> Floats:
        weighted = self.variances * self.pairings.leads(vector)
        return self.pairings.totals(weighted, -weighted) + _PRIOR_PRECISION * vector

    def solve(self, wanted: Floats, tolerance: float = 1e-8) -> Floats:
        """Conjugate gradients, with the diagonal as the preconditioner."""
        found, residual = np.zeros(len(wanted)), wanted
        direction = residual / self._diagonal
        error = residual @ direction
        threshold = error * tolerance**2
        while error > threshold:
            product = self.times(direction)
            step_size = error / (direction @ product)
            found, residual = found + step_size * direction, residual - step_size * product
            scaled = residual / self._diagonal
            error, before = residual @ scaled, error
            direction = scaled + error / before * direction
        return found


def _fit(pairings: _Pairings, games: Floats, points: Floats) -> Floats:
    """Newton's method. Steps are cut to one logit, since a full one can overshoot."""
    strengths = np.zeros(pairings.players)
    for _ in range(200):
        expected = pairings.expected(strengths)
        residuals = points - games * expected
        gradient = pairings.totals(residuals, -residuals) - _PRIOR_PRECISION * strengths
        step = _InformationMatrix(pairings, games * expected * (1 - expected)).solve(gradient)
        length = np.abs(step).max()
        strengths += step / max(length, 1.0)
        if length < 1e-8:
            break
    return strengths


def _empirical_variances(modelled: Floats, squares: Floats, players: int, samples: float) -> Floats:
    """Each pairing's empirical variance, from its squared residuals.

    Few results can agree by luck, so a pairing's dispersion is shrunk towards the whole
    tournament's, and that towards the model's. Each fitted rating uses up one degree of freedom.
    """
    free_share = max(1 - max(players - 1, 0) / max(samples, 1), 0.0)
    left = modelled * free_share
    overall = (squares.sum() + _PRIOR_VARIANCE / 2) / (left.sum() + _PRIOR_VARIANCE / 2)
    dispersion: Floats = (squares + overall * _PRIOR_VARIANCE) / (left + _PRIOR_VARIANCE)
    return modelled * dispersion


def _exact_errors(
    modelled: _InformationMatrix, measured: _InformationMatrix, baseline: Floats
) -> Floats:
    """The sandwich standard error of each strength minus the mean that `baseline` weights."""
    inverse = np.linalg.inv(modelled.matrix())
    contrasts = inverse - baseline @ inverse
    errors: Floats = np.sqrt(np.abs(((contrasts @ measured.matrix()) * contrasts).sum(axis=1)))
    return errors


def _simulated_errors(
    modelled: _InformationMatrix, measured: _InformationMatrix, baseline: Floats
) -> Floats:
    """The same by Monte Carlo: how far the strengths move when noise is added to the points."""
    rng, pairings = np.random.default_rng(0), measured.pairings
    squares = np.zeros(pairings.players)
    for _ in range(_SIMULATIONS):
        noise = rng.normal(0, np.sqrt(measured.variances))
        prior_noise = rng.normal(0, math.sqrt(_PRIOR_PRECISION), pairings.players)
        moved = modelled.solve(pairings.totals(noise, -noise) + prior_noise, tolerance=1e-3)
        squares += (moved - baseline @ moved) ** 2
    return np.sqrt(squares / _SIMULATIONS)
