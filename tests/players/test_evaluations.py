"""A user's evaluation in the compiled search, and in the searches of the textbook."""

import math
import random
import runpy
import textwrap

import numpy as np
import pytest
from support import ROOT

import plyforge as pf
from plyforge import textbook
from plyforge.arena.entrants import read_entrant
from plyforge.cli.reviews import open_journal

CENTRE = """
import numpy as np
WEIGHTS = np.array([[2, 1, 2], [1, 5, 1], [2, 1, 2]])
def evaluate(pos, scale=10.0, fails_at=99):
    stones = np.abs(pos.board).sum()
    if stones >= fails_at:
        return WEIGHTS[stones][0] if fails_at else np.nan
    value = scale * pos.me * (WEIGHTS * pos.board).sum()
    pos.board[:] = 0
    return value
"""
EXACT = {"selective": False, "quiescence": False, "memory": 1}


def centre(state, scale=10):
    weights = np.array([[2, 1, 2], [1, 5, 1], [2, 1, 2]])
    return scale * (1 if state.to_move == "first" else -1) * (weights * state.board()).sum()


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("evaluations") / "centre.py"
    path.write_text(CENTRE)
    return path


def written(tmp_path, source, name="mine.py"):
    (tmp_path / name).write_text(textwrap.dedent(source))
    return tmp_path / name


def value_in(found, game):
    return round(math.atanh(found.score.value) * game.constants.evaluation_scale)


@pytest.mark.parametrize(
    "spec",
    ["tictactoe", "mnk:width=5,height=4", "connect4", "checkers", "chess", "shogi", "go:size=9"],
)
def test_an_evaluation_sees_the_board_that_a_state_gives(spec):
    game, rng = pf.game(spec), random.Random(1)
    record, fill = game.description.plain_board
    plain, state = record(), game.start()
    for _ in range(200):
        state = game.start() if state.outcome else state.play(rng.choice(state.legal_moves()))
        plain.board[:] = 99
        fill(state.record, plain)
        assert plain.board.tolist() == state.board().tolist()
        assert plain.me == (1 if state.to_move == "first" else -1)
    if spec == "shogi":
        fill(game.position("4k4/9/9/9/9/9/9/9/4K4 b 2Pg 1").record, plain)
        assert plain.hands.tolist() == [[0, 2, 0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, 0, 1]]


def test_the_compiled_search_gives_the_value_of_minimax_with_that_evaluation(script):
    game = pf.game("tictactoe")
    state = game.start().play("a1")
    for scale in 10, -7.3:
        player = pf.player("alphabeta", game, evaluation=script, scale=scale, **EXACT)
        for depth in 1, 2, 3:
            player.new_game()
            wanted = textbook.minimax(state, depth, evaluate=lambda s, k=scale: centre(s, k))
            assert value_in(player.analyze(state, depth=depth), game) == round(wanted)


@pytest.mark.parametrize("scale", [10**17, -(10**17)])
def test_proofs_are_sound_whatever_it_returns(script, scale):
    game = pf.game("tictactoe")
    player = pf.player("alphabeta", game, evaluation=script, scale=scale, memory=1)
    assert not player.analyze(game.start(), depth=2).score.proven
    for moves, result in ("b2 a1", "draw"), ("b2 a2", "win"), ("b2 a2 a1", "loss"):
        assert player.analyze(game.start().play_all(moves), depth=20).score.result == result


def test_two_evaluations_meet_and_an_edited_one_does_not_resume(script, tmp_path):
    written(tmp_path, "SIGN = -1", "helper.py")
    other = written(
        tmp_path,
        "from helper import SIGN\ndef shy(pos): return SIGN * pos.me * pos.board[1][1]",
    )
    game = pf.game("tictactoe")
    specs = [f"alphabeta:evaluation={path},depth=1,memory=1" for path in (script, f"{other}:shy")]
    assert [pf.player(s, game).analyze(game.start()).move == "b2" for s in specs] == [True, False]
    pf.tournament(game, specs, games=2, out=tmp_path / "event")
    written(tmp_path, "SIGN = -1  # edited", "helper.py")
    with pytest.raises(pf.InputError, match="evaluation="):
        pf.tournament(game, specs, games=2, out=tmp_path / "event")


@pytest.mark.parametrize("spec", ["best:evaluation={}", "zero:{}:net", "zero:network={}:net"])
def test_every_script_in_a_spec_counts_for_resuming(spec, tmp_path):
    def keys(source):
        named = spec.format(written(tmp_path, source))
        return read_entrant(named).identity, open_journal([], named).path

    before, after = keys("A = 1"), keys("A = 2")
    assert before[0] != after[0] and before[1] != after[1]
    assert keys("A = 1")[0] == before[0]


@pytest.mark.parametrize(("stones", "cause"), [(3, "centre.py:7: IndexError"), (0, "returned NaN")])
def test_an_exception_or_a_nan_is_named_and_costs_only_the_game(script, stones, cause):
    spec = f"alphabeta:evaluation={script},fails_at={stones},depth=2,memory=1"
    results = pf.tournament("tictactoe", [spec, "first"], games=2, seed=0)
    assert [cause in played.forfeit for played in results.games] == [True] * 2


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def evaluate(pos): return pos.me / 4", "mine.py:1.* small fractions, typically 0.25"),
        ("def evaluate(pos): return pos.legal_moves()", "only fields are board, me"),
        ("def evaluate(pos): return pos.bord[0][0]", "mine.py:1.*bord"),
        ("def evaluate(board, me): return 0", r"mine.py:1: .* evaluate\(pos\)"),
        ("def evalute(pos): return 0", "defines no function evaluate"),
        ("def evaluate(pos:", "mine.py:1: SyntaxError"),
    ],
)
def test_a_mistake_is_refused_before_the_event_begins(tmp_path, source, cause):
    spec = f"alphabeta:evaluation={written(tmp_path, source)}"
    with pytest.raises(pf.InputError, match=cause):
        pf.tournament("tictactoe", [spec, "first"], out=tmp_path / "event")
    assert not (tmp_path / "event").exists()


RACE = """
from plyforge.rules import *
GOAL = option("goal", 9)
class Position(Record):
    mine: int
    theirs: int
    turn: int
    rolling: bool
    def lead(self): return self.mine - self.theirs
def start(pos): pass
def to_move(pos): return CHANCE if pos.rolling else pos.turn
def moves(pos): return [0, 3] if pos.rolling else [1, 2]
def play(pos, move):
    pos.rolling = not pos.rolling and move == 2
    if not pos.rolling:
        pos.mine, pos.theirs, pos.turn = pos.theirs, pos.mine + move, 1 - pos.turn
def outcome(pos): return win_for(1 - pos.turn) if pos.theirs >= GOAL else ONGOING
"""


def test_a_users_game_with_dice_gives_it_a_copy_of_its_own_position(tmp_path):
    game = pf.game(written(tmp_path, RACE, "race.py"), goal=20)
    source = """
        from race import GOAL
        def evaluate(pos):
            value = 5 * GOAL * pos.lead()
            pos.theirs = 99
            return value
    """
    player = pf.player("alphabeta", game, evaluation=written(tmp_path, source), memory=1)

    def lead(state):
        return 100 * (state.record.mine - state.record.theirs)

    wanted = textbook.expectiminimax(game.start(), 3, evaluate=lead)
    assert player.analyze(game.start(), depth=3).score.value == pytest.approx(wanted, abs=1e-3)
    assert textbook.star1(game.start(), 3, evaluate=lead) == pytest.approx(wanted)
    assert abs(wanted) > 0.01
    source = "def lead(pos): return pos.lead()\ndef evaluate(pos): return lead(pos) + pos.lead()"
    alone = written(tmp_path, source, "alone.py")
    importing = written(tmp_path, "import alone\ndef evaluate(pos): return alone.lead(pos)", "b.py")
    for evaluation in importing, runpy.run_path(alone)["evaluate"]:
        pf.player("alphabeta", game, evaluation=evaluation)  # it finds the method without an import


def test_rules_in_plain_python_take_one_too():
    game = pf.game(ROOT / "examples" / "chomp.py")
    seen = []

    def evaluate(pos, value=0.5):
        seen.append(type(pos).__name__)
        return value

    found = pf.player("alphabeta", game, evaluation=evaluate, value=-40).analyze(
        game.start(), depth=1
    )
    assert (value_in(found, game), set(seen)) == (40, {"Position"})
    with pytest.raises(pf.PlayerFault, match="must return a number, not nan"):
        pf.player("alphabeta", game, evaluation=lambda pos: math.nan).analyze(game.start(), depth=1)


def test_the_textbook_searches_agree_on_an_evaluation_with_fractions():
    state = pf.game("tictactoe").start().play("a1")

    def evaluate(state):
        return centre(state) / 70

    wanted = textbook.minimax(state, 3, evaluate=evaluate)
    assert wanted % 1
    assert textbook.negamax(state, 3, evaluate=evaluate) == wanted
    assert textbook.alphabeta(state, 3, evaluate=evaluate) == wanted
    assert textbook.Search(evaluate=evaluate).run(state, 3).value == wanted
    assert textbook.alphabeta([[1, 2], [[9], 5]], 2, evaluate=lambda tree: 3) == 3
    for scale, is_centre in (100, True), (-100, False):
        top = textbook.uct(state, 8, seed=0, evaluate=lambda s, k=scale: centre(s, k))
        assert (top.line()[0] == "b2") == is_centre


def test_the_textbook_takes_no_evaluation_for_a_proof_and_names_a_bad_one():
    start = pf.game("tictactoe").start()
    assert not textbook.Search(evaluate=lambda state: math.inf).run(start, 2).proven
    for value in math.nan, None, "1":
        with pytest.raises(pf.InputError, match=f"gave {value!r} for <State"):
            textbook.alphabeta(start, 1, evaluate=lambda state, value=value: value)
    with pytest.raises(ZeroDivisionError, match="called evaluate on <State"):
        textbook.minimax(start, 1, evaluate=lambda state: 1 / 0)
