"""A run's Elo curve counts each piece of evidence once."""

import zlib
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import pytest

import plyforge as pf
from plyforge.arena.openings import random_openings
from plyforge.learn.selfplay import rating
from plyforge.learn.selfplay.recipes import Recipe
from plyforge.players.revisions import REVISIONS

GAME = pf.game("tictactoe")
NO_LIMIT = SimpleNamespace(check=lambda: None)


@pytest.fixture
def seen(monkeypatch):
    """Puts a fixed policy in the network's place, and lists the lines that it is asked about."""
    lines = []

    def policy(states):
        lines.extend(" ".join(state.moves) for state in states)
        return [max(s.legal_moves(), key=lambda m: zlib.crc32(m.encode())) for s in states]

    monkeypatch.setattr(rating.EloEvaluator, "_raw_policy", lambda self, model: policy)
    return lines


def rated(tmp_path, games, iteration=1, earlier=(), opponents=("first",)):
    recipe = replace(Recipe(), opponents=opponents, rating_games=games, max_plies=9)
    run = SimpleNamespace(metrics=earlier, model_path=lambda iteration: tmp_path / "none")
    with ExitStack() as stack:
        line = rating.EloEvaluator(GAME, recipe, 1, stack).rate(None, iteration, run, NO_LIMIT)
    return {"iteration": iteration, **line}


def test_repeating_the_games_of_a_match_does_not_narrow_the_interval(seen, monkeypatch, tmp_path):
    five = [opening for opening, _ in zip(random_openings(GAME, 1), range(5), strict=False)]
    monkeypatch.setattr(rating, "random_openings", lambda game, seed: iter(five))
    once, often = rated(tmp_path, 10), rated(tmp_path, 80)
    assert [line["matches"][0]["effective_games"] for line in (once, often)] == [10, 10]
    for key in ("elo", "elo_low", "elo_high"):
        assert often[key] == pytest.approx(once[key], abs=0.1)


def test_each_rating_has_openings_of_its_own_and_repeats_from_its_seed(seen, tmp_path):
    def lines_of(iteration):
        seen.clear()
        rated(tmp_path, 10, iteration)
        return set(seen)

    assert lines_of(1) == lines_of(1) != lines_of(2)


def test_a_revised_opponent_is_not_rated_with_its_old_games(seen, monkeypatch, tmp_path):
    def elo_after(points):
        match = {"opponent": "first", "games": 40, "points": 20, "draws": 0}
        old = [match | {"opponent": "random"}, match | {"points": points}]
        earlier = [{"iteration": 1, "matches": old}]
        monkeypatch.setattr(rating, "_SCORE_TO_ADVANCE", 0)
        return rated(tmp_path, 10, 2, earlier, ("random", "first"))["elo"]

    assert abs(elo_after(5) - elo_after(30)) > 50
    monkeypatch.setitem(REVISIONS, "first", 2)
    assert elo_after(5) == pytest.approx(elo_after(30), abs=1)
