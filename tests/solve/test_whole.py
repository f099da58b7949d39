from pathlib import Path

import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge import textbook
from plyforge.solve.methods import Solver, solution
from plyforge.solve.solution import Budget
from plyforge.solve.whole.compiled import WholeGameSolver
from plyforge.solve.whole.plain import PlainWholeSolver, score_of


@pytest.mark.parametrize(
    ("spec", "positions"),
    [
        ("tictactoe", 5_478),
        ("connect4:width=4,height=4", 161_029),
        ("connect4:width=5,height=4", 3_945_711),
    ],
)
def test_small_games_have_their_known_counts(spec, positions):
    found = solution(pf.game(spec).start(), method="whole")
    assert (found.positions, found.score.result) == (positions, "draw")


def test_the_graph_agrees_with_its_plain_twin_and_with_minimax():
    game = pf.game("tictactoe")
    whole = WholeGameSolver(game, 16)
    assert whole.solve(game.start(), Budget()) == PlainWholeSolver(64).solve(game.start(), Budget())
    for seed in range(20):
        for state in list(random_game(game.start(), seed))[2:-1]:
            *_, answer = textbook.Search().deepen(state)
            assert score_of(state, whole.win_in(state)) == answer.score()


def test_cycles_counters_and_history_agree_with_a_search_of_every_path():
    results = set()
    for seed in range(40):
        game = pf.game(Path(__file__).with_name("maze.py"), seed=seed)
        solver = Solver(game, method="whole", memory=4)
        for state in list(random_game(game.start(), seed))[:-1]:
            found = solver.solve(state)
            *_, answer = textbook.Search(table=False).deepen(state)
            assert (
                found.score == answer.score() == PlainWholeSolver(64).solve(state, Budget()).score
            )
            results.add(found.score.result)
    assert results == {"win", "draw", "loss"}


def test_a_chess_ending_with_cycles_is_solved_whole():
    game = pf.game("chess")
    found = solution(game.position("k7/8/2K5/8/8/8/8/7R w - - 0 1"), method="whole")
    assert str(found) == "proven win in 3 plies"
    late = solution(game.position("k7/8/2K5/8/8/8/8/7R w - - 98 1"), method="whole")
    assert late.score.result == "draw"


@pytest.mark.parametrize("limit", [{"memory": 2}, {"nodes": 1000}, {"time": 1e-9}])
def test_a_game_too_large_is_not_proven(limit):
    found = solution(pf.game("connect4:width=5,height=4").start(), method="whole", **limit)
    assert (found.score.proven, found.move, found.positions) == (False, None, None)
    assert "positions or more" in found.known


def test_a_users_nim_follows_the_known_rule():
    start = pf.game(ROOT / "examples" / "nim.py").start()
    found = solution(start)
    heaps = start.play(found.move).record.heaps
    assert (found.score.result, heaps[0] ^ heaps[1] ^ heaps[2]) == ("win", 0)
