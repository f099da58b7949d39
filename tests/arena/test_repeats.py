"""Pairs that repeat, once the openings have run out, are not fresh evidence."""

import random

import pytest

import plyforge as pf
from plyforge.arena import tables
from plyforge.arena.games import PlayedGame
from plyforge.arena.results import Anchor, Results
from plyforge.arena.schedule import Schedule
from plyforge.arena.sprt import Sprt
from plyforge.arena.store import read_results
from plyforge.arena.time_control import TimeControl

GAME = pf.game("tictactoe")
WINNERS = {0: ("second", "first"), 1: ("first", "first"), 2: ("first", "second")}


def match(pairs, sprt=None):
    """Each pair is its opening, the rest of its moves, and the points of a against b."""
    schedule = Schedule.of("round-robin", ["a", "b"], 2, None)
    results = Results(GAME, schedule, TimeControl(), 0, Anchor("b", 0), sprt)
    for pair, (opening, rest, points) in enumerate(pairs):
        for half, winner in enumerate(WINNERS[points]):
            place, moves = (2 * pair + half + 1, 1, pair), [str(opening), str(rest)]
            names = ("ab", "ba")[half]
            results._add(PlayedGame(*place, *names, winner, "", None, None, None, moves, 1, []))
        if results._is_test_over:
            break
    return results


def rating(results):
    return next((r.elo, r.elo_low, r.elo_high) for r in results.standings if r.name == "a")


@pytest.mark.parametrize("varies", [False, True])
def test_playing_the_openings_again_to_the_same_results_narrows_nothing(varies):
    scores = list(enumerate([2, 2, 1, 0, 1, 2, 1]))
    once = match([(opening, 0, points) for opening, points in scores])
    often = match([(o, lap * varies, points) for lap in range(30) for o, points in scores])
    assert (rating(often), often.effective_games) == (rating(once), 14)


def test_games_that_really_vary_all_count_even_from_one_opening():
    rng = random.Random(1)
    scores = list(enumerate(rng.choices([0, 1, 2], k=200)))
    from_the_start = match([(0, number, points) for number, points in scores])
    from_a_book = match([(number, 0, points) for number, points in scores])
    assert (rating(from_the_start), from_the_start.effective_games) == (rating(from_a_book), 400)


def test_a_game_that_is_often_repeated_keeps_its_share_of_the_score():
    results = match([(0, 0, 2)] * 75 + [(0, number, 0) for number in range(1, 26)])
    assert rating(results)[0] == pytest.approx(190.8, abs=5)


@pytest.mark.parametrize("varies", [False, True])
def test_luck_in_a_few_openings_decides_no_sprt_between_equals(varies):
    rng = random.Random(1)
    for _ in range(20):
        scores = list(enumerate(rng.choices([0, 1, 1, 2], k=12)))
        pairs = ((o, lap * varies, points) for lap in range(1000) for o, points in scores)
        results = match(pairs, Sprt(0, 20))
        assert (results.sprt.accepted, results._is_test_over) == (None, True)


def test_an_sprt_that_only_repeats_stops_says_why_and_cannot_grow(tmp_path):
    (tmp_path / "book.txt").write_text("1 2\n2 1\n4 4\n")
    event = {"players": ["first", "first"], "sprt": "0,50", "openings": tmp_path / "book.txt"}
    event |= {"game": "connect4", "out": tmp_path / "out"}
    llr = pf.tournament(**event, games=6).sprt.llr
    results = pf.tournament(**event, games=1000)
    assert (len(results.games), results.sprt.llr, results.sprt.accepted) == (46, llr, None)
    notes = " ".join(tables.notes(results, results.standings))
    assert "would only repeat" in notes
    assert "46 games as 6 independent" in notes
    assert read_results(tmp_path / "out", lambda name, options: pf.game(name))._is_test_over
    with pytest.raises(pf.InputError, match=r"cannot grow.*more openings"):
        pf.tournament(**event, games=2000)
