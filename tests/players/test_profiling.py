"""`profile` finds the line that takes the time, and says what kind of work it is."""

import pytest
from support import run, run_json

import plyforge as pf

RULES = """\
import numpy as np
from plyforge.rules import *

class Position(Record):
    taken: int
    wasted: int

def start(pos): pass
def moves(pos): return [1, 2]
def to_move(pos): return pos.taken % 2
def outcome(pos): return DRAW if pos.taken > 300 else ONGOING

def dawdle(pos):
    wasted = 0
    for size in range(990, 1000):
        wasted += np.full(size, pos.taken).copy()[pos.taken]
    return wasted

def play(pos, move):
    pos.wasted = dawdle(pos)
    pos.taken += move
"""

PLAIN_RULES = """\
class Position:
    def __init__(self): self.taken = 0
    def moves(self): return ["a", "b"]
    def to_move(self): return self.taken % 2
    def outcome(self): return 3 if self.taken > 30 else 0
    def play(self, move):
        self.taken += 1 + len([n for n in range(5000) if n < 0])
"""


@pytest.fixture(scope="module")
def slow_game(tmp_path_factory):
    path = tmp_path_factory.mktemp("profile") / "slow.py"
    path.write_text(RULES)
    return path


def test_the_slow_line_comes_first_with_a_hint(slow_game):
    (found,) = run_json("profile", slow_game, "--time", 0.4)
    assert found["player"] == "mcts"
    assert found["rules"][0]["name"] == "play"
    assert found["functions"][0]["name"] == "dawdle"
    slowest = found["lines"][0]
    assert (slowest["file"], slowest["line"], slowest["function"]) == (str(slow_game), 16, "dawdle")
    assert sum(rule["share"] for rule in found["rules"]) == pytest.approx(1, abs=0.01)
    assert "making new arrays" in found["hint"]
    assert "slow.py:16  wasted +=" in str(pf.profile(str(slow_game), time=0.4))


def test_check_ends_with_the_speed(slow_game):
    last_line = run("check", slow_game, "--positions", 20).stdout.splitlines()[-1]
    assert last_line.startswith("Speed: ")
    assert last_line.endswith(" MCTS simulations a second, on one thread.")


def test_plain_rules_are_profiled_too(tmp_path):
    (tmp_path / "plain.py").write_text(PLAIN_RULES)
    found = pf.profile(str(tmp_path / "plain.py"), time=0.4)
    assert (found.rules[0].name, found.lines[0].line) == ("play", 7)
    assert "plain Python" in found.hint


def test_a_built_in_game_is_profiled_by_its_own_lines():
    found = pf.profile("connect4", player="mcts", time=0.4)
    assert all("connect4" in line.file for line in found.lines)
    assert "random_move" in [rule.name for rule in found.rules]


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), 1e9])
def test_a_time_out_of_range_is_refused(seconds):
    with pytest.raises(pf.OptionError, match="time must be above 0"):
        pf.profile("connect4", time=seconds)
