"""Exact expected values, and what refuses a game with dice."""

import threading

import pytest
from dice_games import (
    EINSTEIN,
    GRAPH,
    PIG,
    PLAIN_GRAPH,
    choosers,
    graph_state,
    move_value,
    payoffs,
    true_value,
)
from support import run, run_json

import plyforge as pf
from plyforge import textbook
from plyforge.solve.solution import best_of


def test_values_and_strategies_are_those_of_trying_every_strategy():
    """The graphs are full of cycles, in which a side may stall, or gain nothing by a best move."""
    solver = pf.Solver(GRAPH, memory=2)
    for seed in range(150):
        found = [solver.solve(graph_state(seed, node)) for node in range(9)]
        for node, solution in enumerate(found):
            assert (solution.score.exact, solution.score.proven) == (True, False)
            assert solution.score.value == pytest.approx(
                true_value(graph_state(seed, node)), abs=1e-8
            )
        first, second = (
            int("0" + "".join(found[node].move for node in nodes), 2) for nodes in choosers(seed)
        )
        table = payoffs(seed)
        assert table[first].min(axis=0) == pytest.approx(table[:, second].max(axis=0), abs=1e-8)


def test_plain_rules_are_solved_alike():
    for seed in range(25):
        found = pf.solution(pf.game(PLAIN_GRAPH, seed=seed).start())
        assert found.score.value == pytest.approx(true_value(graph_state(seed)), abs=1e-8)


def test_every_move_is_valued():
    solver = pf.Solver(GRAPH, memory=2)
    for state in map(graph_state, range(60)):
        lines = solver.solve_moves(state)
        values = [line.score.value for line in lines]
        assert values == pytest.approx([move_value(state, line.move) for line in lines], abs=1e-8)
        assert best_of(lines).score.value == pytest.approx(true_value(state), abs=1e-8)
        assert best_of(lines).nodes > 0
        assert values[0] >= values[1] - 1e-8


def test_pig_to_two_has_its_closed_form():
    """Any roll but a 1 wins, so p = 5/6 + (1 - p) / 6."""
    game = f"{PIG}:goal=2"
    (found,) = run_json("solve", game)
    assert found["move"] == "roll"
    assert found["score"] == {
        "value": 0.714285714,
        "win_rate": 0.857142857,
        "exact": True,
        "proven": False,
    }
    text = run("solve", game).stdout
    assert "Result for First: exact expected result 85.71%\nBest move: roll" in text
    assert "prove" not in text


def test_a_near_certainty_is_not_shown_as_one():
    assert str(pf.Score.expectation(0.99999)) == "exact expected result 99.9995000%"


def test_a_limit_gives_no_value():
    start, stop = pf.game(PLAIN_GRAPH, seed=3).start(), threading.Event()
    stop.set()
    for found in pf.solution(start, nodes=1), pf.solution(start, stop=stop):
        assert not found.is_solved
        assert "positions or more" in str(found)


def test_analyze_rolls_first_and_says_so():
    (found,) = run_json("analyze", EINSTEIN, "--player", "random", "--seed", 1)
    state = pf.game(EINSTEIN).start().after_rolls(1)
    assert found["rolled"] == state.moves
    assert found["move"] in state.legal_moves()


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("the method proof", lambda game, _: pf.Solver(game, method="proof")),
        ("the method checks", lambda game, _: pf.Solver(game, method="checks")),
        ("the method alphabeta", lambda game, _: pf.Solver(game, method="alphabeta")),
        ("the proof checker", lambda game, file: pf.Solver(game).verify(file)),
        (
            "the mate search",
            lambda game, _: pf.player("alphabeta", game).analyze(game.start(), mate=2),
        ),
        ("an endgame tablebase", lambda game, _: pf.build_endgames(game, 3)),
        ("an opening book", lambda game, file: pf.build_book(game, [file])),
        ("an opening book", lambda game, file: pf.player("mcts", game, book=file)),
        ("nnue", lambda game, file: pf.train_nnue(game, file.parent / "run")),
        ("tune", lambda game, file: pf.tune(game, file.parent / "run")),
        ("a learnt evaluation", lambda game, file: pf.player("alphabeta", game, evaluation=file)),
        ("imitate", lambda game, file: pf.imitate(game, [file], file.parent / "run")),
        ("accuracy", lambda game, file: pf.accuracy(game, [file], "random")),
        ("GTP", lambda game, _: pf.player("gtp:gnugo", game)),
        ("explain", lambda game, _: pf.explanation(game.start(), "mcts")),
        ("textbook minimax", lambda game, _: textbook.alphabeta(game.start(), 2)),
    ],
)
def test_what_cannot_handle_chance_refuses_by_name(tmp_path, name, call):
    (file := tmp_path / "games.pgn").write_text("*")
    with pytest.raises(pf.InputError, match=f"^{name} does not support chance, and graph.py has"):
        call(pf.game(GRAPH), file)


def test_an_engine_refuses_chance():
    assert "GTP does not support chance" in run("engine", PIG, status=2, input="quit\n").stderr
