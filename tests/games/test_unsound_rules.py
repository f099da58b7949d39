"""Rules that are not repeatable, or that overflow, are refused with the line; others are not."""

import re
import textwrap

import pytest
from inner_site import inner_visitor
from support import ROOT, run

import plyforge as pf
from plyforge.web.library import Library

CASES = ROOT / "tests" / "cases" / "games"

IMPORTS = """\
import datetime, itertools, os, random, secrets, time
import numpy as np
from plyforge.rules import *
"""
COMPILED = """
class Position(Record):
    total: int
    small = field(np.int8)
    row = field(np.int8, 200)
def start(pos):
{start}
def moves(pos): return [1, 2]
def play(pos, move):
    pos.total += move
{play}
def to_move(pos): return pos.total % 2
def outcome(pos): return DRAW if pos.total > 20 else ONGOING
{below}
"""
PLAIN = """
class Position:
    def __init__(pos):
        pos.total, pos.row, pos.path = 0, np.zeros(200, np.int8), []
{start}
    def moves(pos): return [1, 2]
    def play(pos, move):
        pos.total += move
{play}
    def to_move(pos): return pos.total % 2
    def outcome(pos): return DRAW if pos.total > 20 else ONGOING
{below}
"""


def written(folder, form, above="", start="pass", play="pass", below=""):
    margin = " " * (8 if form is PLAIN else 4)
    bodies = {"start": textwrap.indent(start, margin), "play": textwrap.indent(play, margin)}
    (folder / "mine.py").write_text(IMPORTS + above + form.format(**bodies, below=below))
    return folder / "mine.py"


def marked(path):
    """A pattern for the place of the line that ends with `#`."""
    lines = enumerate(path.read_text().splitlines(), 1)
    return re.escape(f"{path}:{next(number for number, line in lines if line.endswith('#'))}: ")


either_form = pytest.mark.parametrize("form", [COMPILED, PLAIN], ids=["compiled", "plain"])


@either_form
@pytest.mark.parametrize(
    "parts",
    [
        {"play": "pos.total += random.randint(0, 1) #"},
        {"play": "if random.random() < 1e-9: pos.total = 0 #"},
        {"play": "pos.total += np.random.randint(2) #"},
        {"play": "pos.total += np.random.default_rng().integers(2) #"},
        {"play": "pos.total += secrets.randbelow(2) #"},
        {"play": "pos.total += os.urandom(1)[0] #"},
        {"play": "pos.total += int(time.time()) % 2 #"},
        {"play": "pos.total += datetime.date.today().day #"},
        {"play": "from random import choice\npos.total += choice([0, 1]) #"},
        {"play": "random.seed() #\npos.total += random.randint(0, 1)"},
        {"above": "from random import choice as pick", "play": "pos.total += pick([0, 1]) #"},
        {"above": "DICE = random.Random(1)", "play": "pos.total += DICE.randrange(2) #"},
        {"above": "DICE = np.random.default_rng(1)", "play": "pos.total += DICE.integers(2) #"},
        {"above": "def roll():\n  return random.randrange(2) #", "play": "pos.total += roll()"},
        {"above": "DECK = [*range(99)]\nrandom.shuffle(DECK) #", "play": "pos.total += DECK[0]"},
        {"above": "DAY = datetime.date.today().day #", "play": "pos.total += DAY"},
        {"start": "pos.row[:] = np.random.randint(0, 9, 200) #"},
    ],
)
def test_random_numbers_and_clocks_are_refused_on_opening(form, parts, tmp_path):
    path = written(tmp_path, form, **parts)
    with pytest.raises(pf.RulesError, match=f"^{marked(path)}the rules are not repeatable"):
        pf.game(path)


@pytest.mark.parametrize("folder", [".", "on_the_path"])
def test_a_roll_is_found_in_a_method_of_a_class_in_another_file(folder, tmp_path, monkeypatch):
    (tmp_path / "on_the_path").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "on_the_path")
    dice = tmp_path / folder / "dice.py"
    dice.write_text("import random\nclass Die:\n  def roll(self):\n    return random.random() #")
    path = written(tmp_path, PLAIN, "import dice", "pos.die = dice.Die()", "pos.die.roll()")
    with pytest.raises(pf.RulesError, match=f"^{marked(dice)}"):
        pf.game(path)


@pytest.mark.parametrize(
    "parts",
    [
        {"above": "N = 0", "play": "global N\nN += 1 #\npos.total += N % 7 == 0"},
        {"above": "SEEN = set()", "play": "pos.total += pos.total in SEEN\nSEEN.add(pos.total) #"},
        {"above": "ROLLS = itertools.cycle(range(97))", "play": "pos.total += next(ROLLS) #"},
        {"play": "pos.log.append(move) #\npos.total = len(pos.log)", "below": "    log = []"},
        {
            "play": "pos.path.append(move); pos.total = len(pos.path)",
            "below": "    def copy(pos): return __import__('copy').copy(pos) #",
        },
    ],
)
def test_plain_rules_that_keep_something_outside_the_position_are_refused(parts, tmp_path):
    path = written(tmp_path, PLAIN, **parts)
    with pytest.raises(pf.RulesError, match=f"^{marked(path)}the rules are not repeatable"):
        pf.game(path)


def test_a_global_that_tells_only_later_stops_the_search(tmp_path):
    play = "global N\nN += 1 #\nif N > 600: pos.total += N % 7 == 0"
    path = written(tmp_path, PLAIN, "N = 0", play=play)
    start = pf.game(path).start()
    with pytest.raises(pf.RulesError, match=f"^{marked(path)}.*N is changed"):
        pf.perft(start, 20)


@either_form
@pytest.mark.parametrize(
    "parts",
    [
        {"above": "T = np.random.default_rng(1).permutation(9)", "play": "pos.total += T[0]"},
        {"above": "random.seed(1); N = random.randrange(99)", "play": "pos.total += N"},
        {"above": "DICE = option('dice', False)", "play": "if DICE and move: random.random()"},
        {"above": "BEGAN = time.time(); T = [1]; print(time.time() - BEGAN)", "play": "T[0]"},
        {"play": "random.seed(pos.total); pos.total += random.randrange(2)"},
        {"start": "pos.total = random.Random(5).randrange(9)"},
        {"below": "def evaluate(pos): return random.randrange(9)"},
        {"below": "if __name__ == '__main__': print(random.random())"},
    ],
)
def test_chance_that_is_seeded_or_decides_nothing_is_allowed(form, parts, tmp_path):
    assert pf.game(written(tmp_path, form, **parts)).name == "mine.py"


@pytest.mark.parametrize(
    "parts",
    [
        {"above": "MEMO = {}", "play": "pos.total += MEMO.setdefault(move, move - 1)"},
        {"above": "CALLS = 0", "play": "global CALLS\nCALLS += 1\npos.serial = CALLS"},
        {"start": "pos.dice = random.Random(1)", "play": "pos.total += pos.dice.randrange(2)"},
        {"play": "pos.row += 1; pos.row[0] = pos.row.sum() // 200; assert pos.row.max() < 99"},
    ],
)
def test_plain_rules_may_keep_caches_counters_and_seeded_generators(parts, tmp_path):
    assert pf.perft(pf.game(written(tmp_path, PLAIN, **parts)).start(), 5) == 32


OVERFLOWS = [
    "pos.row[0] = 100; pos.row[0] += 100 #",
    "pos.row[:] = np.arange(200) #",
    "pos.row[:] = 100; pos.row += 100 #",
    "pos.row[:] = 100; pos.row = pos.row * 2 #",
    "pos.row.reshape(10, 20)[1].fill(np.int64(200)) #",
]


@pytest.mark.parametrize("start", [*OVERFLOWS, "pos.small = 128 #", "pos.row = np.arange(200) #"])
def test_an_overflow_in_start_names_its_line(start, tmp_path):
    path = written(tmp_path, COMPILED, start=start)
    with pytest.raises(pf.RulesError, match=f"^{marked(path)}OverflowError"):
        pf.game(path).start()


@pytest.mark.parametrize("play", OVERFLOWS)
def test_an_overflow_in_plain_rules_names_its_line(play, tmp_path):
    path = written(tmp_path, PLAIN, play=play)
    with pytest.raises(pf.RulesError, match=f"^{marked(path)}OverflowError"):
        pf.game(path).start().play("1")


@pytest.mark.parametrize("command", ["analyze", "solve", "tournament random first"])
def test_every_command_refuses_pig(command):
    name, *players = command.split()
    complaint = run(name, CASES / "pig_with_random.py", *players, status=2).stderr
    assert "pig_with_random.py:24: the rules are not repeatable: random.randint" in complaint


def test_a_byte_that_overflows_stops_compiled_code_and_fails_the_check():
    game = pf.game(CASES / "int8_overflow.py")
    cause = "int8_overflow.py:25: OverflowError: the number does not fit in int8"
    with pytest.raises(pf.RulesError, match=cause):
        pf.perft(game.start(), 4)
    failure = pf.check(game).failure
    assert cause in failure.problem
    assert failure.moves == ["50"] * 3


def test_a_symmetry_must_keep_results_too(monkeypatch):
    monkeypatch.setattr("plyforge.games.conformance.shrinking._SEARCH_BUDGET", 200)
    monkeypatch.setattr("plyforge.games.conformance.shrinking._SHRINKING_BUDGET", 200)
    failure = pf.check(pf.game(CASES / "hex_wrong_symmetry.py", size=5), positions=200).failure
    assert "SYMMETRY has the same result" in failure.promise


def test_the_web_app_refuses_pig_and_shows_the_line_of_an_overflow(tmp_path):
    with pytest.raises(pf.RulesError, match=r"pig_with_random\.py:24: "):
        Library([str(CASES / "pig_with_random.py")], {})
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        ann.site.library = Library([str(CASES / "int8_overflow.py")], {})
        id = ann.call("game.new", game="int8_overflow.py", first=None, second=None)
        answers = [ann.ask("game.move", id=id, ply=ply, move="50") for ply in range(3)]
    assert "int8_overflow.py:25: OverflowError" in answers[-1]["error"]
