"""Each construct of Python means the same compiled as interpreted.

The cases are in `tests/cases/language/`. All those of one file share a compilation.
"""

import functools
import pickle
import random
import re
import shutil

import pytest
from support import ROOT

import plyforge as pf
from plyforge.core.options import Options
from plyforge.errors import CompileError
from plyforge.games.loader import UserGameLoader
from plyforge.jit import kernel
from plyforge.jit.fingerprint import fingerprint
from plyforge.rules import ONGOING

FOLDER = ROOT / "tests" / "cases" / "language"
CASES = {
    file: re.findall(r"^def (case_\w+)", (FOLDER / f"{file}.py").read_text("utf-8"), re.MULTILINE)
    for file in ("loops", "values", "objects", "corners")
}
RECORDER = """
def record(pos, values):
    for index, value in enumerate(values):
        pos.seen[index] = value
    return len(values)

def run(pos, case, n):
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(FOLDER, tmp_path_factory.mktemp("language"), dirs_exist_ok=True)


@pytest.fixture(scope="module")
def runner(folder):
    @functools.cache
    def of(file):
        branches = [
            f"    if case == {index}: return record(pos, {name}(pos, n))\n"
            for index, name in enumerate(CASES[file])
        ]
        path = folder / f"run_{file}.py"
        path.write_text(f"from {file} import *\n{RECORDER}{''.join(branches)}    return 0\n")
        module = UserGameLoader(path, Options(file, {})).module
        return module, kernel(module.run)

    return of


@pytest.mark.parametrize(("file", "name"), [(f, name) for f in CASES for name in CASES[f]])
def test_compiled_code_does_what_python_does(file, name, runner):
    module, compiled = runner(file)
    for n in range(3):
        outcomes = []
        for run in compiled, module.run:
            pos = module.Position()
            count = run(pos, CASES[file].index(name), n)
            outcomes.append((pos.seen[:count].tolist(), repr(pos)))
        assert outcomes[0] == outcomes[1]


def test_an_inlined_generator_keeps_its_own_file_and_line(folder):
    path = folder / "outside.py"
    path.write_text("from common import *\ndef run(pos, n): return sum(beyond_the_edge(pos, n))")
    module = UserGameLoader(path, Options("outside", {})).module
    line = module.beyond_the_edge.__code__.co_firstlineno + 1
    with pytest.raises(pf.RulesError, match=rf"common.py:{line}: IndexError"):
        kernel(module.run)(module.Position(), 3)


@pytest.mark.parametrize("sides", ["(x for x in range(n)), (1, 2)", "(1, 2), map(abs, range(n))"])
def test_a_strict_zip_refuses_a_lazy_side_of_another_length(folder, sides):
    path = folder / "strict.py"
    body = f"sum(a * b for a, b in zip({sides}, strict=True))"
    path.write_text(f"from common import *\ndef run(pos, n): return {body}")
    module = UserGameLoader(path, Options("strict", {})).module
    assert kernel(module.run)(module.Position(), 2) == 2
    with pytest.raises(pf.RulesError, match="unequal lengths"):
        kernel(module.run)(module.Position(), 3)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("g = either(n); return sum(g) + sum(g)", "may be read twice"),
        ("gs = [map(abs, range(n))]; return sum(sum(g) + sum(g) for g in gs)", "may be read twice"),
        ("g = map(abs, range(n)) if n else [1]; return sum(g) + sum(g)", "an iterator in another"),
        ("g = map(abs, range(n)); return 1 if g else 0", "whether an iterator is true"),
    ],
)
def test_a_generator_that_would_act_as_a_list_is_refused(tmp_path, body, cause):
    path = tmp_path / "again.py"
    either = "def either(n): return (x for x in range(n)) if n else (x for x in range(2))"
    path.write_text(f"{either}\ndef run(n): {body}")
    with pytest.raises(CompileError, match=rf"again.py:2: .*{cause}"):
        kernel(UserGameLoader(path, Options("again", {})).module.run)(3)


@pytest.mark.parametrize(
    ("name", "options"),
    [("hex_first_draft", {"size": 4}), ("ultimate_first_draft", {}), ("enum_or_none", {})],
)
def test_a_first_draft_plays_as_its_python_does(name, options):
    path = ROOT / "tests" / "cases" / "games" / f"{name}.py"
    game = pf.game(path, **options)
    rules = UserGameLoader(path, Options(name, options)).module
    for seed in range(5):
        chance, state, pos = random.Random(seed), game.start(), rules.Position()
        rules.start(pos)
        while rules.outcome(pos) == ONGOING:
            assert state.legal_codes() == list(rules.moves(pos))
            move = int(chance.choice(rules.moves(pos)))
            state = state.play(game.move_text(move))
            rules.play(pos, move)
            assert bytes(state.record) == bytes(pos)
        assert state.outcome is not None


def test_a_rule_that_runs_off_its_end_is_an_error_only_when_it_does(tmp_path):
    path = tmp_path / "mine.py"
    rules = (ROOT / "tests" / "cases" / "games" / "enum_or_none.py").read_text("utf-8")
    path.write_text(f"{rules}\ndef moves(pos):\n    if pos.n < 1: return [0]\n")
    start = pf.game(path).start()
    assert start.legal_moves() == ["0"]
    with pytest.raises(pf.RulesError, match=r"mine.py:\d+: moves\(\) has returned None"):
        start.play("0").legal_moves()


FAULTY = """\
from plyforge.rules import *
class Position(Record):
    board = field(int, 9)
def start(pos): pass
def corner(pos):
    import os
    return pos.board[9 / 2]
def moves(pos):
    for cell in range(9):
        if pos.bord[cell] == EMPTY:
            yield cell
def play(pos, move):
    pos.board[move] = corner(pos)
    mark = (1, 2) if move else 0
    print(mark)
def to_move(pos): return 0
def outcome(pos): return ONGOING
def evaluate(pos): return pos.board.sum() / 2
"""


def test_every_problem_of_every_function_is_reported_at_once(tmp_path):
    path = tmp_path / "faulty.py"
    path.write_text(FAULTY)
    with pytest.raises(CompileError) as raised:
        pf.game(path).start()
    assert re.findall(r"py:(\d+): cannot compile (\w+)\(\): (.*)", str(raised.value)) == [
        ("6", "corner", "compiled code cannot import"),
        ("7", "corner", "an index is a fraction"),
        ("10", "moves", "EMPTY is not defined"),
        ("10", "moves", "the record has no field bord"),
        ("14", "play", "this gives int in one place and tuple[int, int] in another"),
        ("18", "evaluate", "it returns a fraction, where a whole number is needed"),
    ]
    assert "Is board meant?" in str(raised.value)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("values", "Mark.X: 3,", "Mark.X: 4,"),
        ("values", "1: {(2, 2)}", "1: {(2, 1)}"),
        ("values", "defaultdict(list, ", "defaultdict(tuple, "),
        ("common", "O = 2", "O = 3"),
        ("common", "self.turn - 1", "self.turn - 2"),
        ("common", "3 - self.value", "4 - self.value"),
        ("objects", "defaults=[-1]", "defaults=[-2]"),
        ("objects", "self.row + other[0]", "self.row - other[0]"),
        ("objects", "points: int = 0", "points: int = 1"),
        ("objects", "UP = (-1, 0)", "UP = (-2, 0)"),
        ("objects", "Placement(Cell(2))", "Placement(Cell(1))"),
        ("objects", "Settings(5)", "Settings(6)"),
        ("objects", "SIZE = 3", "SIZE = 4"),
    ],
)
def test_the_cache_key_covers_each_kind_of_constant(file, before, after, tmp_path):
    def key():
        modules = [UserGameLoader(tmp_path / f"{f}.py", Options(f, {})).module for f in CASES]
        return fingerprint(
            [vars(m)[name] for m, f in zip(modules, CASES, strict=True) for name in CASES[f]]
        )

    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    path, unedited = tmp_path / f"{file}.py", key()
    assert key() == unedited
    path.write_text(path.read_text("utf-8").replace(before, after), "utf-8")
    assert key() != unedited
