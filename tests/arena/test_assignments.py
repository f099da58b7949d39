"""Grading by a teacher's own positions and opponents."""

import csv
import time

import pytest
from support import ROOT, run

import plyforge as pf
from plyforge.arena.grading import assignments

EPD = """# week 3
445566 bm 3 7; id "=take the win";
11223 bm 4; id "block";
4 bm 4; c0 "4=10, 1=5";
"""


def lowest(state):
    return state.legal_moves()[0]


def test_a_class_gets_marks_in_a_table_and_a_safe_spreadsheet(classroom, tmp_path):
    (tmp_path / "week3.epd").write_text(EPD)
    answers = "def choose(board, me): return {6: 2}.get(sum(map(len, board)), 3)"
    classroom.add("ada", answers)
    classroom.add("=bob", "def choose(board, me): return [len(c) < 6 for c in board].index(True)")
    classroom.add("cy", "def choose(board, me:")
    (classroom.folder / "dee.java").write_text("")
    opponent = "alphabeta:depth=6,memory=1,name=@deep"
    assignment = "--suite", tmp_path / "week3.epd", "--opponent", opponent, "--games", 2
    done = run("check", "connect4", "--player", classroom.folder, *assignment, status=1)
    assert "in =take the win, it played 1, not 3 or 7" in done.stdout
    table = csv.reader((classroom.folder / "grades" / "grades.csv").read_text().splitlines())
    assert [row[:-1] for row in table] == [
        ["name", "result", "loads", "solves week3.epd", "against @deep", "mark"],
        ["'=bob", "FAIL", "pass", "16.67", "0.0", "8.3"],
        ["ada", "FAIL", "pass", "100.0", "0.0", "50.0"],
        ["cy", "FAIL", "FAIL", "not run", "not run", "0.0"],
        ["dee.java", "skipped", "not run", "not run", "not run", ""],
    ]


def test_equal_bots_get_equal_marks_in_a_game_with_dice():
    game = pf.game(ROOT / "examples" / "pig.py")
    students = {"a": "first", "b": lowest}
    a, b = pf.grade(game, students, opponents="random", games=6, jobs=2, pass_mark=0)
    assert (a.findings, a.passed) == (b.findings, True)
    assert pf.grade(game, "random")[0].mark == 100


def test_a_crash_costs_one_problem_and_a_hang_is_not_waited_for_for_ever(monkeypatch):
    start = pf.game("tictactoe").start()
    suite = {start.play(move): start.play(move).legal_moves() for move in start.legal_moves()[:4]}

    def crashes_once(state):
        return {"a3": None}.get(state.last_move, lowest(state))

    def hangs_once(state):
        time.sleep(60 * (state.last_move == "a3"))
        return lowest(state)

    monkeypatch.setattr(assignments, "_MAX_STALLS", 1)
    (crashed,) = pf.grade(start.game, crashes_once, suite=suite)
    assert (crashed.mark, crashed.passed) == (75, True)
    assert "in position 1, crashes_once returned None" in crashed.findings[1].detail
    assert pf.grade(start.game, hangs_once, suite=suite, time=0.1)[0].mark == 0


def test_a_failing_opponent_gives_nobody_a_mark():
    with pytest.raises(pf.InputError, match=r"an opponent failed.*lambda returned 'z9'"):
        pf.grade("tictactoe", "first", opponents=lambda state: "z9")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"suite": {"11": "9"}}, "position 1: cannot play '9'"),
        ({"suite": {"1212121": "1"}}, "position 1: the game is over"),
        ({"suite": {"11": []}}, "no right move"),
        ({"suite": "typo.epd"}, "typo.epd.*line 2"),
        ({"suite": [("11", "1")]}, "a dict from positions to moves"),
        ({"suite": []}, "no positions and no opponents"),
        ({"opponents": "randm"}, "did you mean 'random'"),
        ({"opponents": "random", "games": 3}, "both colours"),
        ({"opponents": "random", "pass_mark": float("nan")}, "from 0 to 100"),
        ({"games": 4}, "name one"),
    ],
)
def test_a_bad_assignment_is_refused_before_any_grading(settings, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "typo.epd").write_text("11 bm 1;\n11 bm 9;\n")
    with pytest.raises(pf.InputError, match=cause):
        pf.grade("connect4", "first", out="marks", **settings)
    assert not (tmp_path / "marks").exists()
