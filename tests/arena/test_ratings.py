import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from plyforge.arena.ratings import ELO_PER_LOGIT, PairResult, rate
from plyforge.arena.sprt import Sprt
from plyforge.errors import OptionError


def match(*pair_points):
    """The first player's rating against the second."""
    return rate(2, [PairResult(0, 1, 2, points) for points in pair_points], anchor=1)[0]


def sprt_after(*pair_points, elo0=0, elo1=5):
    test = Sprt(elo0, elo1)
    for points in pair_points:
        test.add(points)
    return test


def test_three_points_in_four_are_191_elo():
    assert match(*[2, 1] * 25).elo == pytest.approx(190.85, abs=0.2)


@pytest.mark.parametrize("points", [[2] * 10, [0] * 10, [1] * 10, []])
def test_one_sided_and_empty_results_are_finite(points):
    rating = match(*points)
    assert all(map(math.isfinite, rating))
    assert rating.low < rating.elo < rating.high
    assert math.isfinite(sprt_after(*points).llr)


def test_twenty_wins_give_a_bound():
    assert 100 < match(*[2] * 10).low < match(*[2] * 100).low
    assert match(*[0] * 10).high == pytest.approx(-match(*[2] * 10).low)


def test_the_ratings_maximise_the_likelihood():
    chance = random.Random(1)
    samples = [
        PairResult(*chance.sample(range(5), 2), 2, chance.choice([0, 0.5, 1, 2, 2]))
        for _ in range(200)
    ]

    def surprise(others):
        strengths = np.append(0, others)
        leads = [(strengths[s.player] - strengths[s.opponent], s.points) for s in samples]
        return sum(p * np.logaddexp(0, -d) + (2 - p) * np.logaddexp(0, d) for d, p in leads)

    expected = np.append(0, minimize(surprise, np.zeros(4)).x) * ELO_PER_LOGIT + 1500
    found = rate(5, samples, anchor=0, anchor_elo=1500)
    assert [rating.elo for rating in found] == pytest.approx(expected, abs=0.1)
    assert found[0] == (1500, 1500, 1500)


def test_a_huge_fields_simulated_intervals_are_near_the_exact_ones(monkeypatch):
    chance = random.Random(1)
    samples = [
        PairResult(*chance.sample(range(50), 2), 1, chance.choice([0, 1])) for _ in range(300)
    ]
    exact = [rating.high - rating.elo for rating in rate(50, samples)]
    monkeypatch.setattr("plyforge.arena.ratings._MAX_EXACT_PLAYERS", 10)
    simulated = [rating.high - rating.elo for rating in rate(50, samples)]
    assert simulated == pytest.approx(exact, rel=0.15)
    assert sum(simulated) == pytest.approx(sum(exact), rel=0.02)


def test_a_long_match_has_the_interval_of_its_pair_scores():
    points = [0] * 50 + [0.5] * 200 + [1] * 400 + [1.5] * 250 + [2] * 100
    share, error = np.mean(points) / 2, np.std(points) / 2 / math.sqrt(len(points))
    rating = match(*points)
    expected = 1.96 * error / (share * (1 - share)) * ELO_PER_LOGIT
    assert rating.high - rating.elo == pytest.approx(expected, rel=0.01)


def test_intervals_cover_the_truth_when_openings_decide_many_games():
    chance, covered = random.Random(2), 0
    for _ in range(600):
        games = (chance.random() < 0.6 for _ in range(1000))
        pairs = [1 if chance.random() < 0.5 else next(games) + next(games) for _ in range(60)]
        rating = match(*pairs)
        covered += rating.low < 400 * math.log10(0.55 / 0.45) < rating.high
    assert 0.93 <= covered / 600 <= 0.97


@given(st.lists(st.tuples(st.permutations(range(5)), st.sampled_from([0, 0.5, 1, 2]))))
def test_any_results_give_finite_ratings_with_mean_zero(results):
    ratings = rate(5, [PairResult(order[0], order[1], 2, points) for order, points in results])
    assert all(-10_000 < r.low < r.elo < r.high < 10_000 for r in ratings)
    played = {player for order, _ in results for player in order[:2]}
    assert sum(ratings[player].elo for player in played) == pytest.approx(0, abs=1e-6)


def test_an_even_score_counts_against_an_improvement_and_the_model_is_named():
    test = sprt_after(*[0, 1, 2, 1] * 125)
    assert -1 < test.llr < 0
    assert "logistic Elo" in str(test)
    assert test.to_json()["model"] == "logistic"


def test_the_llr_is_near_its_normal_approximation():
    points = [0] * 30 + [0.5] * 200 + [1] * 500 + [1.5] * 230 + [2] * 40
    scores, (s0, s1) = np.array(points) / 2, (0.5, 1 / (1 + 10 ** (-5 / 400)))
    expected = len(scores) * (s1 - s0) * (2 * scores.mean() - s0 - s1) / (2 * scores.var())
    assert sprt_after(*points).llr == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("truth", "wrong"), [(0, "H1"), (60, "H0")])
def test_sprt_is_wrong_about_as_often_as_it_says(truth, wrong):
    chance, mean, errors = random.Random(3), 1 / (1 + 10 ** (-truth / 400)), 0
    for _ in range(300):
        test = Sprt(0, 60)
        while test.accepted is None:
            test.add((chance.random() < mean) + (chance.random() < mean))
        errors += test.accepted == wrong
    assert 0.01 < errors / 300 < 0.075


@pytest.mark.parametrize("text", ["5", "5,0", "a,b", "0,5,0.05", "0,5,0,0", "0,inf", "nan,5"])
def test_a_bad_sprt_is_refused(text):
    with pytest.raises(OptionError, match="SPRT"):
        Sprt.read(text)
