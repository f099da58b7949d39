import csv
import inspect
import json

import pytest
from support import run, run_json

import plyforge as pf
from plyforge.arena.grading.grades import grade
from plyforge.arena.grading.play import PlayGrader
from plyforge.textbook import tictactoe

PERFECT = inspect.getsource(tictactoe)
ALPHA_BETA = """
def solve(tree):
    leaves = []
    def value(node, alpha, beta, sign):
        if isinstance(node, int):
            leaves.append(node)
            return sign * node
        for branch in node:
            alpha = max(alpha, -value(branch, -beta, -alpha, -sign))
            if alpha >= beta:
                break
        return alpha
    return value(tree, -1e99, 1e99, 1), len(leaves)
"""


def failures(game, player, **settings):
    (graded,) = grade(game, player, **settings)
    return {problem.check: problem.detail for problem in graded.problems}


def test_a_perfect_tictactoe_bot_passes(classroom):
    (answer,) = run_json("check", "tictactoe", "--player", f"py:{classroom.add('a', PERFECT)}")
    assert answer["passed"]
    assert len(answer["checks"]) == 5


def test_one_bad_reply_is_found_and_the_lost_game_printed(classroom):
    slip = "perfect = best_move\ndef best_move(board, player):\n"
    slip += " return 0 if ''.join(board) == '..X.O.X..' else perfect(board, player)"
    bot = classroom.add("slip", PERFECT + slip)
    printed = run("check", "tictactoe", "--player", bot, status=1).stdout
    (line,) = (line for line in printed.splitlines() if line.startswith("FAIL"))
    assert "never loses as O" in line
    lost = pf.game("tictactoe").start().play_all(line.rpartition(":")[2])
    assert lost.outcome.winner == "first"
    assert lost.draw().splitlines()[0] in printed


def test_a_bot_that_never_loses_must_still_take_a_win(classroom):
    bot = classroom.add("slow", PERFECT.replace('1 + after.count(".")', "1"))
    assert list(failures("tictactoe", bot)) == ["takes a win"]


def test_connect_four_needs_tactics_and_results():
    assert failures("connect4", "alphabeta:depth=12") == {}
    found = failures("connect4", "first")
    assert list(found) == ["takes a win", "blocks a threat", "beats first", "holds tactician"]
    assert found["beats first"].startswith("lost as O against first: 1 1 1")


def test_the_connect_four_puzzles_have_lines_of_every_direction():
    def directions(state, move, mark):
        grid = [row.split()[-7:] for row in state.draw().splitlines()[:6]]
        cells = {(x, y) for y, row in enumerate(grid) for x, c in enumerate(row) if c == mark}
        x = int(move) - 1
        y = max(y for y, row in enumerate(grid) if row[x] not in "XO")
        for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)):
            near = "".join("01"[i == 0 or (x + i * dx, y + i * dy) in cells] for i in range(-3, 4))
            if "1111" in near:
                yield dx, dy

    exam = PlayGrader(pf.game("connect4"), None, seed=0)
    for puzzles, marks in ((exam.wins, "XO"), (exam.blocks, "OX")):
        lines = [set(directions(s, m[0], marks[s.to_move == "second"])) for s, m in puzzles]
        assert len({min(found) for found in lines if len(found) == 1}) == 4
        assert {state.to_move for state, _ in puzzles} == {"first", "second"}


def test_in_other_games_a_bot_must_play_legally(classroom):
    legal = classroom.add("legal", "def choose(state): return state.legal_moves()[-1]")
    assert failures("mnk", legal) == {}
    stuck = classroom.add("stuck", "def choose(state): return 'a1'")
    assert "taken" in failures("mnk", stuck)["plays legally"]


def test_a_folder_is_graded_into_a_table_a_csv_and_logs(classroom):
    classroom.add("ada", PERFECT + "print('hello from ada')")
    classroom.add("=bob", "def best_move(board, player): return board[9]")
    classroom.add("cy", "def best_move(board, player:")
    done = run("check", "tictactoe", "--player", f"py:{classroom.folder}", "--jobs", 2, status=1)
    assert "1 of 3 pass" in done.stdout
    out = classroom.folder / "grades"
    table = list(csv.reader((out / "grades.csv").read_text().splitlines()))
    assert [row[:4] for row in table[1:]] == [
        ["'=bob", "FAIL", "pass", "FAIL"],
        ["ada", "pass", "pass", "pass"],
        ["cy", "FAIL", "FAIL", "not run"],
    ]
    bob, ada, cy = (path.read_text() for path in sorted((out / "logs").iterdir()))
    assert ada == "hello from ada\n"
    assert "Traceback" in bob
    assert "SyntaxError" in cy
    classroom.assert_all_have_left()


def test_every_student_is_graded_or_listed_as_skipped(classroom):
    legal = "def choose(state):\n    return state.legal_moves()[0]\n"
    cells = [("markdown", "# Homework"), ("code", "%time 1\n!ls\n"), ("code", legal)]
    notebook = {"cells": [{"cell_type": k, "source": s.splitlines(True)} for k, s in cells]}
    files = {
        "alice/src/bot.py": "from helper import choose as mine\ndef choose(s): return mine(s)",
        "alice/src/helper.py": "choose = lambda state: state.legal_moves()[0]",
        "bob.ipynb": json.dumps(notebook),
        "carol.java": "class Bot {}",
        "dave/old.py": legal,
        "dave/new.py": legal,
        "_shared.py": "",
    }
    for name, text in files.items():
        (classroom.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (classroom.folder / name).write_text(text)
    alice = classroom.folder / "alice"
    run("check", "mnk", "--player", alice / "src" / "bot.py", "--out", alice)
    for _ in range(2):  # the second run meets the first one's grades
        done = run("check", "mnk", "--player", classroom.folder)
        assert done.stderr.count("Skipped") == 2
        assert "several bots: new.py, old.py" in done.stderr
    table = csv.reader((classroom.folder / "grades" / "grades.csv").read_text().splitlines())
    assert [row[:2] for row in table][1:] == [
        *(["alice", "pass"], ["bob", "pass"]),
        *(["carol.java", "skipped"], ["dave", "skipped"]),
    ]


def test_a_teachers_own_marks_are_replaced_only_by_force(classroom):
    classroom.add("ada", ALPHA_BETA)
    marks = classroom.folder / "grades" / "grades.csv"
    marks.parent.mkdir()
    marks.write_text("ada,A+\n")
    command = "check", "tree", "--player", classroom.folder
    assert "--force" in run(*command, status=2).stderr
    assert marks.read_text() == "ada,A+\n"
    run(*command, "--force")
    marks.write_text(edited := marks.read_text() + "A remark\n")
    run(*command, status=2)
    assert marks.read_text() == edited


def test_a_slow_bot_is_waited_for_once(classroom):
    (graded,) = grade("connect4", classroom.add_player("slow", "time.sleep(60)"), time=0.1)
    assert [finding.passed for finding in graded.findings] == [True, False, None, None, None]
    assert "0.1 s" in graded.problems[0].detail


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        (">= beta", "> beta", ["few leaves"]),
        ("isinstance(node, int)", "type(node) is int", []),
        ("len(leaves)", "1", ["few leaves"]),
        ("1e99, 1)", "1e99, -1)", ["right value", "few leaves"]),
        ("1e99", "1000", ["right value", "few leaves"]),
        (", len(leaves)", "", ["right value", "few leaves"]),
        ("def solve", "def resolve", ["loads"]),
    ],
)
def test_solve_needs_the_right_value_from_no_more_leaves(classroom, old, new, expected):
    assert list(failures("tree", classroom.add("a", ALPHA_BETA.replace(old, new)))) == expected


def test_a_search_of_every_leaf_cannot_claim_the_count_of_alpha_beta(classroom):
    minimax = """
honest = solve
def minimax(node, best=max, other=min):
    return node if isinstance(node, int) else best(minimax(b, other, best) for b in node)
def solve(tree):
    return minimax(tree), honest(tree)[1]
"""
    found = failures("tree", classroom.add("a", ALPHA_BETA + minimax))
    assert list(found) == ["few leaves"]
    assert "that alpha-beta cuts off" in found["few leaves"]


@pytest.mark.parametrize("seed", range(3))
def test_luck_does_not_decide_the_match_with_tactician(seed):
    exam = PlayGrader(pf.game("connect4"), None, seed)
    for spec, holds in (("mcts:nodes=1000", True), ("tactician", False)):
        assert exam.findings(pf.player(spec, exam.game, seed=seed))[-1].passed == holds


def test_a_bot_that_uses_numpys_random_is_graded_alike_each_time(classroom):
    code = """
        import numpy as np
        def choose(board, me): return np.random.choice([c for c in range(7) if len(board[c]) < 6])
    """
    bot = classroom.add("a", code)
    assert failures("connect4", bot) == failures("connect4", bot)
