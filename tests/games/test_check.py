"""The conformance suite finds each kind of fault, by the shortest way."""

from pathlib import Path

import pytest
from support import ROOT, run, run_json

import plyforge as pf
from plyforge.games.conformance import check

FAULTY = Path(__file__).with_name("faulty.py")


def with_fault(name):
    return pf.game(FAULTY, fault=getattr(pf.game(FAULTY).rules, name))


def test_the_game_passes_without_its_faults():
    report = check(with_fault("NONE"), positions=300)
    assert report.passed, str(report)


@pytest.mark.parametrize(
    ("fault", "plies", "problem"),
    [
        ("BAD_SIDE", 3, "to_move() must return FIRST (0) or SECOND (1)"),
        ("BAD_RESULT", 3, "outcome() must return ONGOING"),
        ("TOO_MANY", 3, "raise MAX_MOVES"),
        ("MISCOUNTED", 3, "must return how many moves it wrote"),
        ("TWICE", 3, "lists a move twice"),
        ("NEGATIVE", 3, "lists -3"),
        ("OUT_OF_BOUNDS", 3, "IndexError"),
        ("SAME_TEXT", 3, "both printed as '1'"),
        ("STALE_KEY", 3, "another key"),
        ("BLIND_KEY", 3, "the key is the same after pass_turn()"),
        ("MEDDLING", 3, "evaluate() changes the position"),
        ("WILD_VALUE", 3, "evaluate() returns 1000000"),
        ("BAD_SLOT", 4, "move_slot() must return 0 to 4095"),
        ("TOO_SURE", 3, "it is true of 3"),
        ("ILLEGAL_NOISE", 3, "it lists [9]"),
        ("ENDLESS_NOISE", 0, "still noisy moves"),
        ("BIASED", 0, "the move 3 0 times"),
        ("IDLE_PASS", 3, "the same side is to move"),
        ("FORGETFUL", 4, "it arose 4 plies ago"),
        ("CARELESS_READER", 0, "TypeError"),
        ("BAD_FEATURE", 3, "piece_features() must give features from 0 to 39"),
        ("BAD_INPUT", 3, "feature_input() must return 0 to 39"),
        ("FICKLE_INPUT", 3, "feature_input() depends on the position"),
    ],
)
def test_a_fault_is_found_by_the_shortest_line(fault, plies, problem):
    failure = check(with_fault(fault), positions=300).failure
    assert problem in failure.problem
    assert (len(failure.moves), failure.is_shortest) == (plies, True)


def test_a_fault_that_random_play_finds_is_shortened():
    failure = check(with_fault("WILD_VALUE"), positions=4, seed=3).failure
    assert sum(map(int, failure.moves)) == 7


def test_a_game_is_held_to_mover_wins(monkeypatch):
    game = pf.game(ROOT / "examples" / "dots_and_boxes.py")
    monkeypatch.setattr(game.rules, "MOVER_WINS", True, raising=False)
    assert "despite MOVER_WINS" in check(game, positions=300).failure.problem


def test_a_negative_move_is_never_played():
    with pytest.raises(pf.RulesError, match="negative move"):
        with_fault("NEGATIVE").start().play_all("3 3 1 7")


def plain_game(tmp_path, **bodies):
    methods = {
        "__init__(self)": "self.path = []",
        "moves(self)": "return list('abcdefghijklmnopqrst')",
        "play(self, move)": "self.path.append(move)",
        "to_move(self)": "return len(self.path) % 2",
        "outcome(self)": "return 3 if len(self.path) == 40 else 0",
    }
    methods |= {f"{name}(self{', move' * (name == 'play')})": b for name, b in bodies.items()}
    lines = [f"    def {signature}: {body}" for signature, body in methods.items()]
    preamble = ["import itertools", "SERIAL = itertools.count()", "class Position:"]
    (tmp_path / "mine.py").write_text("\n".join([*preamble, *lines]))
    return pf.game(tmp_path / "mine.py")


def test_a_fault_too_deep_to_search_for_is_still_pruned(tmp_path, monkeypatch):
    monkeypatch.setattr("plyforge.games.conformance.shrinking._SEARCH_BUDGET", 200)
    game = plain_game(tmp_path, draw="return str(1 / (5 - self.path.count('t')))")
    failure = check(game, positions=2000).failure
    assert (failure.moves, failure.is_shortest) == (["t"] * 5, False)


@pytest.mark.parametrize(
    ("bodies", "plies", "problem"),
    [
        ({"play": "self.path.append(next(SERIAL))"}, 1, "a second try gave another position"),
        ({"key": "return len(self.path) // 2"}, 1, "has the same key"),
        ({"play": "pass"}, 1, "random play goes on for ever"),
        ({"moves": "return ['a b']"}, 0, "not one word"),
    ],
)
def test_faults_of_plain_rules(bodies, plies, problem, tmp_path, monkeypatch):
    monkeypatch.setattr("plyforge.games.conformance.suite.LONGEST_GAME", 500)
    failure = check(plain_game(tmp_path, **bodies), positions=50).failure
    assert problem in failure.problem
    assert len(failure.moves) == plies


def test_the_command_exits_with_1_and_shows_the_moves():
    spec = with_fault("OUT_OF_BOUNDS").spec
    printed = run("check", spec, status=1).stdout
    assert 'after "1 3 3"' in printed
    assert "faulty.py:" in printed
    (report,) = run_json("check", ROOT / "examples" / "chomp.py", "--positions", 50)
    assert (report["passed"], report["failure"]) == (True, None)
    assert "--player" in run("check", "chess", "--time", 1, status=2).stderr
