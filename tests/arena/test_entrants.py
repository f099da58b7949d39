"""Functions and `Player` objects as entrants, as they are written in a notebook."""

import functools
import json
import os
import random
import sqlite3
import subprocess
import sys
import threading

import numpy as np
import pytest

import plyforge as pf
from plyforge.arena.entrants import read_entrants
from plyforge.textbook import tictactoe

# Each cell runs in `__main__` under a file name of its own, as in Jupyter.
NOTEBOOK = """
import os, sys
CELLS = ['''
import dataclasses, enum, functools, random
import plyforge as pf
game = pf.game("tictactoe")
CORNERS = {"a1", "a3", "c1", "c3"}

class Mood(enum.Enum):
    CALM = 1

@dataclasses.dataclass
class Style:
    mood: Mood = Mood.CALM

@functools.cache
def value(state):
    if state.outcome:
        return -1 if state.outcome.winner else 0
    return max(-value(state.play(move)) for move in state.legal_moves())

def perfect(state):
    return min(state.legal_moves(), key=lambda move: value(state.play(move)))

def picking(index):
    return lambda state: state.legal_moves()[index]

class Corners(pf.Player):
    def __init__(self, game):
        super().__init__(game)
        self.style, self.chance = Style(), random.Random()

    def search(self, request):
        return pf.Analysis.of_move(min(request.moves, key=lambda move: move not in CORNERS))
''', '''
players = [perfect, picking(INDEX), Corners(game)]
results = pf.tournament(game, players, games=2, out=OUT, jobs=JOBS, seed=1, opening_plies=2,
    on_update=lambda results: sys.exit() if len(results.games) == STOP else None)
print(len(results.games), sum(row.forfeits for row in results.standings))
print(*sorted(row.name for row in results.standings))
''']
OUT, INDEX, JOBS, STOP = sys.argv[1], *map(int, sys.argv[2:])
for number, cell in enumerate(CELLS):
    exec(compile("\\n" * JOBS + cell, f"/tmp/ipykernel_{os.getpid()}/{number}.py", "exec"))
"""


def first(state):
    return state.legal_moves()[0]


def nth(state, index=0, label="any"):
    return state.legal_moves()[index]


class Fixed(pf.Player):
    def __init__(self, game, answer=None):
        super().__init__(game)
        self.answer, self.index, self.games = answer, 0, 0

    @functools.cached_property
    def table(self):
        return {}

    def new_game(self):
        self.games += 1

    def search(self, request):
        if self.answer is not None:
            return self.answer
        line = pf.Line([request.moves[self.index]], pf.Score(self.games / 10))
        return pf.Analysis([line], nodes=request.limits.nodes or 0)


def identity(entry):
    (entrant,) = read_entrants(entry)
    return entrant.identity


def test_a_notebooks_event_resumes_in_a_new_session_unless_its_code_has_changed(tmp_path):
    def session(*numbers):
        command = [sys.executable, "-c", NOTEBOOK, str(tmp_path), *map(str, numbers)]
        environment = os.environ | {"PYTHONHASHSEED": str(sum(numbers))}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert session(0, 1, 2).returncode == 0
    assert "lambda was code:" in session(-1, 1, 99).stderr
    resumed = session(0, 2, 99)
    assert resumed.stdout.split() == ["6", "0", "Corners", "lambda", "perfect"], resumed.stderr
    with sqlite3.connect(tmp_path / "results.sqlite") as database:
        assert database.execute("SELECT max(length(value)) FROM event").fetchone()[0] < 200


def test_an_identity_follows_the_code_and_all_the_data_that_it_reaches():
    def defined(source):
        names = {"np": np}
        exec(source, names)
        return identity(names["bot"])

    base = "W = np.ones(3)\ndef f(x, k=1): return x * W\ndef bot(state): return f(2)"
    assert defined(base) == defined(f"# a comment\nUNUSED = 1\n{base}")
    edits = [("ones", "zeros"), ("k=1", "k=2"), ("x * W", "x + W"), ("f(2)", "f(2.0)")]
    assert len({defined(base), *(defined(base.replace(*edit)) for edit in edits)}) == 5
    assert identity(functools.partial(nth, index=1)) != identity(functools.partial(nth, index=2))


def test_an_identity_leaves_out_addresses_random_names_and_machine_code():
    pytest.importorskip("torch")
    source = """
import enum, numba, torch, typing
from plyforge.rules import Record, kernel, mix
T = typing.TypeVar("T")
class Box(typing.Generic[T]): pass
class Lines(enum.Flag):
    ROW, COLUMN = 1, 2
class Position(Record):
    turn: int
fast, compiled = numba.njit(lambda x: x + 1), kernel(lambda x: x + 2)
WEIGHTS = torch.tensor([2**60 + 3]), torch.tensor(4j), torch.eye(5).to_sparse()
def bot(state): return Box, Lines, Position, fast, compiled, mix, WEIGHTS
"""

    def defined(source):
        exec(source, names := {"__name__": "__main__"})
        return identity(names["bot"])

    assert defined(source) == defined(f"{source}compiled(mix(1)), Lines.ROW | Lines.COLUMN")
    edits = ["+ 1", "+ 2", "+ 3", "4", "5"]
    edited = [source.replace(text, text[:-1] + "9") for text in edits]
    assert len(set(map(defined, [source, source.replace("int", "float"), *edited]))) == 7


def test_an_identity_follows_the_users_packages(tmp_path, monkeypatch):
    (tmp_path / "bare_package").mkdir()
    path = tmp_path / "bare_package" / "weights.py"
    path.write_text("INDEX = 0")
    monkeypatch.syspath_prepend(tmp_path)
    package = __import__("bare_package.weights")

    def holds(state):
        return package.weights.INDEX

    def imports(state):
        import bare_package.weights  # noqa: F401

    before = {identity(holds), identity(imports)}
    package.weights.INDEX = 1
    path.write_text("INDEX = 1")
    assert before.isdisjoint([identity(holds), identity(imports)])


def test_an_identity_follows_what_a_notebooks_file_imports(classroom):
    helper, notebook = classroom.add("_helper", "A = 1"), classroom.folder / "a.ipynb"
    cell = {"cell_type": "code", "source": ["%time\n", "import _helper"]}
    notebook.write_text(json.dumps({"cells": [cell]}))
    before = identity(notebook)
    helper.write_text("A = 2")
    assert identity(notebook) != before


def test_what_runs_is_the_module_as_it_was_imported(tmp_path, monkeypatch):
    path = tmp_path / "edited_bots.py"
    path.write_text("INDEX = -1\ndef last(state): return state.legal_moves()[INDEX]")
    monkeypatch.syspath_prepend(tmp_path)
    (entrant,) = read_entrants(__import__("edited_bots").last)
    path.write_text("raise SystemExit")
    start = pf.game("tictactoe").start()
    with entrant.make(start.game, 0) as made:
        assert made.analyze(start).move == start.legal_moves()[-1]


def test_an_event_notices_an_edit_to_a_file_that_a_bot_imports(classroom, tmp_path, monkeypatch):
    helper = classroom.add("_helper", "def pick(board): return board.index('.')")
    bot = classroom.add("a", "import _helper\ndef best_move(board, me): return _helper.pick(board)")

    def play(folder):
        return pf.tournament("tictactoe", [bot, "first"], games=1, out=tmp_path / folder)

    play("new")
    with monkeypatch.context() as older_release:
        older_release.setattr("plyforge.arena.entrants.imports_digest", lambda path: "")
        play("old")
    assert len(play("old").games) == 1
    helper.write_text("def pick(board): return 8 - board[::-1].index('.')")
    with pytest.raises(pf.InputError, match="with imports"):
        play("new")


def test_entrants_are_named_by_their_code_or_by_a_dict():
    game = pf.game("tictactoe")
    entries = [first, functools.partial(nth, index=1), Fixed(game), first]
    entries += [pf.player("mcts", game, nodes=9), pf.player("random", game, name="Ada"), max]
    names = ["first", "nth:index=1", "Fixed", "first #2", "mcts:nodes=9", "Ada", "max"]
    assert [entrant.name for entrant in read_entrants(entries)] == names
    assert [entrant.name for entrant in read_entrants({"a": first, "b": "random"})] == ["a", "b"]


def test_an_object_from_player_enters_as_its_spec_and_can_be_used_by_a_function():
    game = pf.game("tictactoe")
    assert identity(pf.player("alphabeta", game, depth=2)) == "alphabeta:depth=2"
    helper = pf.player("tactician", game)
    results = pf.tournament(game, [lambda state: helper.analyze(state).move, helper], games=2)
    assert [played.forfeit for played in results.games] == [None, None]


def test_an_object_gets_its_limits_and_options_and_the_original_is_left_alone():
    start = pf.game("tictactoe").start()
    original = Fixed(start.game)
    (entrant,) = read_entrants(original)
    assert entrant.code.options == {"games": 0, "index": 0}
    with entrant.make(start.game, 0) as made:
        for index in 1, 2:
            entrant.with_options({"index": index}).renew(made, 0)
            made.new_game()
            found = made.analyze(start, nodes=7)
            assert found.move == start.legal_moves()[index]
        assert (found.nodes, found.score.value > 0) == (7, True)
    assert original.games == 0


def test_a_copys_own_generators_are_seeded_for_each_game():
    start, rng, choice = pf.game("tictactoe").start(), np.random.default_rng(), random.choice
    for draw in rng.choice, lambda moves: choice(moves):
        (entrant,) = read_entrants(lambda state, draw=draw: draw(state.legal_moves()))
        games = []
        with entrant.make(start.game, 0) as made:
            for seed in 1, 1, 2:
                entrant.renew(made, seed)
                made.new_game()
                games.append([made.analyze(start).move for _ in range(8)])
        assert games[0] == games[1] != games[2]


def test_an_object_with_a_network_repeats_gives_plain_numbers_and_is_closed(tmp_path):
    torch = pytest.importorskip("torch")

    class Neural(pf.Player):
        def __init__(self, game):
            super().__init__(game)
            self.net, self.generator = torch.nn.Linear(1, 1), torch.Generator()

        def search(self, request):
            noise = torch.rand(1) + torch.rand(1, generator=self.generator)
            value = (self.net(noise)[0] / 9).detach()
            return pf.Analysis([pf.Line(request.moves[:1], pf.Score(value))])

        def close(self):
            (tmp_path / "closed").touch()

    start, values = pf.game("tictactoe").start(), []
    (entrant,) = read_entrants(Neural(start.game))
    with entrant.make(start.game, 0) as made:
        for seed in 1, 1, 2:
            entrant.renew(made, seed)
            made.new_game()
            values.append(json.dumps(made.analyze(start).score.value))
    assert values[0] == values[1] != values[2]
    assert (tmp_path / "closed").exists()


def test_a_function_of_one_parameter_gets_the_state_in_a_game_with_no_classroom_form():
    bots = [lambda board: board.legal_moves()[0], lambda state, depth: None]
    named, mistaken = pf.grade("checkers", bots)
    assert named.passed
    assert "the one that it has takes (state, depth)" in mistaken.problems[0].detail


def test_a_bots_keywords_are_its_options(classroom):
    start = pf.game("tictactoe").start()
    path = classroom.add("a", "def choose(state, index=0): return state.legal_moves()[index]")
    with pf.player(f"py:{path},index=2", start.game) as bot:
        assert bot.analyze(start).move == start.legal_moves()[2]
    with pytest.raises(pf.OptionError, match="did you mean 'index'"):
        pf.player(f"py:{path},indx=2", start.game)
    with pytest.raises(pf.OptionError, match="index must be a whole number"):
        read_entrants(nth)[0].with_options({"index": 0.5}).make(start.game, 0)


def test_mistakes_forfeit_a_game_and_are_named(caplog):
    game = pf.game("tictactoe")

    def divides(state):
        return 1 / 0

    faulty = {
        "ZeroDivisionError": divides,
        "returned nan": lambda state: float("nan"),
        "returned 'z9', but that is illegal": Fixed(game, pf.Analysis.of_move("z9")),
        "search() returned 'a1', not an Analysis": Fixed(game, "a1"),
        "a score of NaN": Fixed(game, pf.Analysis([pf.Line(["b2"], pf.Score(float("nan")))])),
    }
    results = pf.tournament(game, ["first", *faulty.values()], games=1, format="gauntlet")
    for cause, played in zip(faulty, results.games, strict=True):
        assert cause in played.forfeit
    assert ", in divides, with ZeroDivisionError" in caplog.text


def test_what_cannot_enter_is_refused_before_anything_is_stored(tmp_path):
    lock = threading.Lock()
    refused = {
        "lambda cannot be copied.*lock": lambda state: lock,
        "Fixed is a class": Fixed,
        "Fixed plays connect4, not tictactoe": Fixed(pf.game("connect4")),
        "random plays connect4": pf.player("random", "connect4"),
        "a function or a Player, not as 3": 3,
    }
    for cause, entry in refused.items():
        with pytest.raises(pf.InputError, match=cause):
            pf.tournament("tictactoe", [entry, "first"], out=tmp_path / "event")
    assert not (tmp_path / "event").exists()


def test_functions_are_graded_in_every_form():
    perfect, weak = pf.grade("tictactoe", [tictactoe.best_move, first], jobs=2)
    assert (perfect.passed, weak.passed) == (True, False)
    assert pf.grade("tree", lambda tree: pf.textbook.solve(tree))[0].passed
