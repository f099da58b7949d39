"""The quickest win, and saying so only when it is."""

import threading

import pytest

import plyforge as pf

CHESS = pf.game("chess")
ZUGZWANG = CHESS.position("5Kbk/6pp/6P1/8/8/8/7R/8 w")
MORPHY = CHESS.position("kbK5/pp6/1P6/8/8/8/8/R7 w")


def player(kind="alphabeta", **options):
    return pf.player(kind, CHESS, memory=4, seed=1, **options)


def assert_mates(state, line, first, plies):
    assert (state.label(line.move), line.score) == (first, pf.Score.proof("win", plies))
    assert len(line.pv) == plies
    assert state.play_all(line.pv).outcome == pf.Outcome(state.to_move, "checkmate")


def test_several_lines_do_not_stop_at_a_slow_mate():
    state = CHESS.position("8/6R1/7p/5K1k/8/6p1/5bPP/4N3 w")
    best, second = player().analyze(state, nodes=1_000_000, multipv=2).lines
    assert_mates(state, best, "Rxg3", 5)
    assert_mates(state, second, "Nd3", 7)


def test_a_mate_by_zugzwang_comes_out_shortest_for_both_sides():
    assert_mates(MORPHY, player().analyze(MORPHY, nodes=1_000_000).lines[0], "Ra6", 3)
    assert player().analyze(MORPHY.play("Ra6"), nodes=10**6).score == pf.Score.proof("loss", 2)


def test_a_mate_limit_is_exact():
    assert_mates(ZUGZWANG, player().analyze(ZUGZWANG, mate=2).lines[0], "Rh6", 3)
    assert_mates(ZUGZWANG, player().analyze(ZUGZWANG, mate=4).lines[0], "Rh6", 3)
    assert not player().analyze(ZUGZWANG, mate=1).score.proven
    assert not player().analyze(CHESS.start(), mate=3).score.proven


def test_a_mate_limit_minds_the_fifty_move_rule_and_repetition():
    searcher, mate_in_two = player(endgames="off"), "k7/8/2K5/8/8/8/8/7R w - - {} 1"
    scores = [
        searcher.analyze(CHESS.position(mate_in_two.format(n)), mate=2).score for n in (0, 98)
    ]
    assert [score.result == "win" for score in scores] == [True, False]
    repeated = CHESS.position("1k6/8/1K6/8/8/8/8/7R w").play_all("Rh2 Ka8 Rh1 Kb8 Kc6 Ka8")
    assert searcher.analyze(repeated, mate=2, moves=["Kb6"]).score.result != "win"
    assert_mates(repeated, searcher.analyze(repeated, mate=2).lines[0], "Kc7", 3)


def test_a_distance_that_is_only_a_bound_says_within():
    state = CHESS.position("8/8/8/4k3/8/8/8/1Q2K3 w")
    score = player(endgames="off").analyze(state, nodes=700_000).score
    assert str(score) == f"proven win within {score.plies} plies"
    assert score.to_json()["within"] is True
    assert "within" not in pf.Score.proof("win", 3).to_json()


def test_a_table_distance_is_a_bound_where_a_repetition_hides_a_quicker_move():
    state = CHESS.position("8/7R/8/8/8/8/2K5/k7 b").play_all("Ka2 Rh3 Ka1 Rh2 Ka2")
    score = player().analyze(state, nodes=5).score
    assert (score.result, score.within or score.plies == 3) == ("win", True)
    assert player().analyze(state, nodes=100_000).score == pf.Score.proof("win", 3)


def test_depth_one_always_finishes():
    state, stop = CHESS.start().play_all("e4 e5 Nf3 Qh4"), threading.Event()
    stop.set()
    for limit in {"nodes": 1}, {"time": 1e-9}, {"stop": stop}, {"clock": pf.Clock(0.025, 1)}:
        analysis = player().analyze(state, multipv=3, **limit)
        assert (state.label(analysis.move), len(analysis.lines)) == ("Nxh4", 3)
        assert analysis.seldepth >= analysis.depth >= 1


@pytest.mark.parametrize("depth", range(1, 6))
def test_a_piece_that_is_attacked_may_run_however_late_its_move_is_ordered(depth):
    state = CHESS.start().play_all("e4 e5 Nf3 Qh4")
    best, *others = player().analyze(state, multipv=3, depth=depth).lines
    assert state.label(best.move) == "Nxh4"
    assert all(line.score.points < best.score.points - 3 for line in others)


def test_the_table_is_as_full_as_this_search_has_made_it():
    searcher = player()
    assert 100 < searcher.analyze(CHESS.start(), nodes=100_000).hashfull < 500
    assert searcher.analyze(MORPHY, depth=1).hashfull < 5


def test_mcts_does_not_take_one_moves_draw_for_the_positions():
    state = CHESS.position("8/1P6/1K6/8/6k1/8/8/8 w")
    best, *others = player("mcts").analyze(state, nodes=100, multipv=20).lines
    assert not best.score.proven
    assert sum(line.visits for line in (best, *others)) == 100


def test_mcts_lists_only_the_moves_that_it_searched():
    lines = player("mcts").analyze(CHESS.start(), nodes=5, multipv=20).lines
    assert [line.visits for line in lines] == [1] * 5


def test_mcts_shortens_the_win_that_it_proves():
    game = pf.game("tictactoe")
    state = game.position("XO.......")
    for seed in range(5):
        found = pf.player("mcts", game, seed=seed, memory=1).analyze(state, nodes=100_000)
        assert (found.score, len(found.pv)) == (pf.Score.proof("win", 5), 5)


@pytest.mark.parametrize(
    ("value", "points", "reported"),
    [(0.3, 2.0, (0.3, 2.0)), (0.3, -1.0, (0.2, 0.0)), (-0.1, 4.0, (0.0, 3.0))],
)
def test_a_win_rate_and_a_lead_name_one_leader(value, points, reported):
    score = pf.Score.forecast(value, points)
    assert (score.value, score.points) == pytest.approx(reported)
