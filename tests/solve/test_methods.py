import time

import pytest
from support import ROOT, run, run_json

import plyforge as pf
from plyforge.core.analysis import Score
from plyforge.solve.methods import Solver, solution
from plyforge.solve.prover import verified
from plyforge.solve.solution import Budget, Solution, best_of, solution_of_move
from plyforge.solve.tablebase import build_endgames

MATE_IN_TWO = "k7/8/2K5/8/8/8/8/7R w - - 0 1"


@pytest.mark.parametrize("method", ["auto", "alphabeta", "proof"])
def test_each_method_finds_a_mate_and_its_distance(method):
    state = pf.game("chess").position(MATE_IN_TWO)
    found = solution(state, method=method, memory=16)
    assert str(found) == "proven win in 3 plies"
    assert state.play_all(found.pv).outcome.winner == "first"
    assert str(solution(state.play(found.move), method=method, memory=16)).endswith("in 2 plies")


@pytest.mark.parametrize("method", ["auto", "alphabeta", "proof", "checks", "whole"])
def test_an_open_position_gets_no_guess(method):
    found = solution(pf.game("chess").start(), method=method, nodes=20_000, memory=16)
    assert (found.score, found.move) == (Score(0.0), None)
    assert str(found).startswith("not proven")


def test_proof_search_proves_a_draw_with_a_move_that_holds():
    found = solution(pf.game("tictactoe").position("X........"), method="proof", memory=16)
    assert (found.score.result, found.move) == ("draw", "b2")


@pytest.mark.parametrize("method", ["auto", "checks", "whole"])
def test_the_methods_share_the_memory(method):
    assert 90 < sum(Solver(pf.game("chess"), method=method, memory=100)._megabytes.values()) <= 100


def test_checking_a_proof_keeps_to_the_limits():
    proof = solution(pf.game("chess").position(MATE_IN_TWO), method="proof", memory=16).proof
    late = verified(proof, None, Budget(deadline=time.perf_counter() - 60))
    assert (late.score.proven, late.move, late.proof) == (False, None, None)


def test_a_finished_game_is_solved_by_the_rules():
    found = solution(pf.game("tictactoe").position("XXXOO...."))
    assert (found.score, found.move) == (Score.proof("loss", 0), None)


def test_checkers_is_solved_in_and_into_the_tables(tmp_path):
    game = pf.game("checkers")
    build_endgames(game, 3, tmp_path)
    solver = Solver(game, method="proof", memory=16, endgames=tmp_path)
    found = solver.solve(game.position("B:WK32:BK1,K2"))
    assert (found.score.result, found.method) == ("win", "tables")
    found = solver.solve(game.position("B:WK32,14:BK1,9"), nodes=100_000)
    assert (found.score.result, found.move, found.proof.uses_tables) == ("win", "9x18", True)


@pytest.mark.parametrize("method", ["auto", "alphabeta", "whole"])
def test_a_game_in_plain_python_is_solved(method):
    start = pf.game(ROOT / "examples" / "chomp.py", width=3, height=3).start()
    found = solution(start, method=method)
    assert found.score.result == "win"
    assert len(found.pv) == found.score.plies
    assert start.play_all(found.pv).outcome.winner == "first"


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ([("win", 5), ("win", 3), ("loss", 2)], "proven win in 3 plies"),
        ([("win", 5), None], "proven win"),
        ([("loss", 2), ("loss", 6)], "proven loss in 6 plies"),
        ([("loss", 2), ("loss", None)], "proven loss"),
        ([("draw", None), None], "not proven: at least a draw"),
        ([("loss", 2), None], "not proven"),
    ],
)
def test_the_moves_say_no_more_of_a_position_than_they_prove(scores, verdict):
    lines = [Solution(Score.proof(*score) if score else Score(0.0), ["1"]) for score in scores]
    assert str(best_of(lines)) == verdict


def test_the_command_answers_a_batch(tmp_path):
    (tmp_path / "batch").write_text("121212\n48\n4444452\n")
    win, bad, loss = run_json("solve", "connect4", "--batch", tmp_path / "batch", "--no-book")
    assert {"move", "score", "pv", "depth", "nodes", "seconds"} <= set(win)
    assert win["score"] == {"value": 1, "proven": True, "result": "win", "plies": 1}
    assert (win["move"], "error" in bad, loss["score"]["plies"]) == ("1", True, 34)


def test_the_command_values_every_move():
    shown = run("solve", "tictactoe", "--moves", "a3", "--all-moves", "--seed", "1").stdout
    assert "Best move: b2" in shown
    assert (shown.count("proven draw"), shown.count("proven loss in 6 plies")) == (2, 7)


def test_the_command_saves_a_proof_that_checks(tmp_path):
    run("solve", "chess", "--position", MATE_IN_TWO, "--proof", tmp_path / "proof.json")
    (answer,) = run_json("solve", "chess", "--verify", tmp_path / "proof.json")
    assert (answer["score"]["result"], answer["position"]) == ("win", MATE_IN_TWO)
    forged = (tmp_path / "proof.json").read_text().replace("/7R w", "/7B w")
    (tmp_path / "proof.json").write_text(forged)
    run("solve", "chess", "--verify", tmp_path / "proof.json", status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tictactoe", "--method", "guess"], "unknown method"),
        (["tictactoe", "--time", "0"], "time must be"),
        (["tictactoe", "--threads", "0"], "threads must be"),
        (["tictactoe", "--memory", "1"], "memory must be"),
        (["tictactoe", "--proof", "no/such/folder.json"], "cannot write"),
        (["checkers", "--endgames", "no/such/folder"], "no endgame tables"),
        (["go:size=9", "--method", "whole"], "depend on history"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    refusal = run("solve", *arguments, status=2)
    assert cause in refusal.stderr
    assert not refusal.stdout


def test_a_bound_on_the_distance_stays_a_bound_one_move_earlier():
    start = pf.game("tictactoe").start()
    after = pf.Solution(pf.Score.proof("loss", 4, within=True))
    assert str(solution_of_move(start, start.legal_moves()[0], after).score) == (
        "proven win within 5 plies"
    )
