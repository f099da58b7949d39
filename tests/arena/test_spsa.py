"""SPSA: the method on a simulated player, and whole runs with each kind of real one."""

import csv
import random
import re
import sqlite3
import sys
from contextlib import closing, suppress

import pytest
from support import run, run_json

import plyforge as pf
from plyforge.arena.spsa import reports
from plyforge.arena.spsa.optimiser import DEFAULT_PERTURBATION, DEFAULT_RATE, SpsaOptimiser
from plyforge.arena.spsa.parameters import TunedOption
from plyforge.arena.spsa.tuning import spsa

MCTS = {"game": "connect4", "player": "mcts:nodes=8,memory=1", "ranges": "exploration=0.1..4"}
QUICK = {"games": 8, "max_plies": 8, "seed": 1}


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(reports, "_write_plot", lambda path, results: None)


def simulated(options, elo, pairs, seed):
    """The tuned values of a player whose strength is known."""
    optimiser = SpsaOptimiser(options, pairs, DEFAULT_RATE, DEFAULT_PERTURBATION)
    rng, values = random.Random(seed), {option.name: option.start for option in options}
    for step in range(pairs):
        plus, minus, signs = optimiser.perturbed(values, step, rng)
        share = 1 / (1 + 10 ** ((elo(minus) - elo(plus)) / 400))
        points = (rng.random() < share) + (rng.random() < share)
        values = optimiser.updated(values, step, signs, points)
    return {option.name: option.rounded(values[option.name]) for option in options}


def test_a_dozen_spoiled_margins_are_recovered_together():
    options = [TunedOption(f"m{n}", (-70, 70)[n % 2], -100, 100, True) for n in range(12)]

    def elo(values):
        return -sum(value**2 for value in values.values()) / 490  # 10 Elo each at the start

    assert elo(simulated(options, elo, 5000, seed=1)) > 0.2 * -120


def test_luck_moves_an_option_as_far_in_a_long_run_as_in_a_short_one():
    options = [TunedOption(f"m{n}", 0, -1, 1, False) for n in range(40)]
    for pairs in 50, 800:
        tuned = simulated(options, lambda values: 0, pairs, seed=1).values()
        assert 0.15 < (sum((value / 2) ** 2 for value in tuned) / 40) ** 0.5 < 0.35


def test_a_whole_number_is_right_on_average_and_stays_in_its_range():
    option, rng = TunedOption("n", 2, 0, 3, True), random.Random(1)
    assert sum(option.rounded(1.25, rng.random()) for _ in range(4000)) == pytest.approx(5000, 0.02)
    assert (option.rounded(option.moved(3, 0.2), 0.99), option.moved(0, -0.2)) == (3, 0)


def test_a_positive_range_is_logarithmic():
    option = TunedOption("c", 1, 0.01, 100, False)
    assert (option.place(1), option.moved(1, 0.25)) == pytest.approx((0.5, 10))
    assert (option.rounded(0.0123456), option.rounded(12.3456)) == (0.0123, 12.3)


def careless(state, care=0.1):
    """Takes a win or blocks one, if it looks."""
    moves = state.legal_moves()
    if random.random() < care:
        after = {move: state.play(move) for move in moves}
        wins = [move for move in moves if after[move].outcome]
        safe = [m for m, s in after.items() if not any(s.play(r).outcome for r in s.legal_moves())]
        moves = wins or safe or moves
    return random.choice(moves)


def test_a_function_is_tuned_towards_strength():
    results = spsa("tictactoe", careless, {"care": (0, 1)}, games=200, rate=0.5, seed=1)
    assert (results.start, results.games, results.player) == ({"care": 0.1}, 200, None)
    assert results.values["care"] > 0.7


class Lopsided(pf.Player):
    """Stacks four discs in its column, unless it dawdles."""

    def __init__(self, game):
        super().__init__(game)
        self.haste = 0.5

    def search(self, request):
        own = "1" if request.state.to_move == "first" else "7"
        others = [move for move in request.moves if move not in "17"]
        return pf.Analysis.of_move(own if random.random() < self.haste else random.choice(others))


def test_an_objects_attribute_is_tuned_on_copies():
    player = Lopsided(pf.game("connect4"))
    results = spsa("connect4", player, "haste=0..1", games=60, rate=1, opening_plies=0, seed=1)
    assert (results.values["haste"] > 0.7, player.haste) == (True, 0.5)


def test_a_bot_gets_each_pairs_values_without_a_restart(classroom, tmp_path, no_plots):
    code = "def choose(board, me, column=3, weight=0.5):\n print(column, weight)\n return column"
    bot = classroom.add("bot", code)
    settings = QUICK | {"games": 20, "max_plies": 2, "out": tmp_path / "out"}
    results = spsa("connect4", f"py:{bot},column=2", ["column=0..6", "weight=-1..1"], **settings)
    assert results.start == {"column": 2, "weight": 0.5}
    (log,) = (tmp_path / "out" / "logs").glob("*plus*")
    wanted = [f"{step.plus['column']} {step.plus['weight']}" for step in results.steps]
    assert log.read_text().splitlines() == [line for line in wanted for _ in range(2)]
    assert len(list(classroom.pids.iterdir())) < results.games / 2
    classroom.assert_all_have_left()


ENGINE = """
import sys
for line in sys.stdin:
    word = line.split()[0]
    if word == "uci":
        print("option name Razor Margin type spin default 200 min 0 max 999")
        print("option name Scale type string default 1.5")
        print("option name Style type string default solid")
    if word == "position":
        white = len(line.partition("moves")[2].split()) % 2 == 0
    if word == "go":
        print("bestmove", "g1f3" if white else "g8f6")
    print(dict(uci="uciok", isready="readyok").get(word, ""), flush=True)
"""


def test_an_engine_is_sent_each_pairs_values_without_a_restart(classroom, tmp_path):
    log = tmp_path / "engine.log"
    engine = f"uci:{sys.executable} {classroom.add('engine', ENGINE)},log={log},scale=2"
    settings = QUICK | {"max_plies": 2, "opening_plies": 0, "time": 60}
    results = spsa("chess", engine, ["razor_margin=50..400", "Scale=1..3"], **settings)
    assert results.start == {"Razor Margin": 200, "scale": 2}
    assert results.player.endswith(
        ",scale={scale},Razor Margin={Razor Margin}".format(**results.values)
    )
    lines = log.read_text().splitlines()
    sent = {line.rpartition(" ")[2] for line in lines if "setoption name Razor Margin" in line}
    sides = [side for step in results.steps for side in (step.plus, step.minus)]
    assert sent == {str(side["Razor Margin"]) for side in sides}
    assert len(list(classroom.pids.iterdir())) == 3  # one to learn its options, and one a side
    results = spsa("chess", f"{engine},nodes=500", "nodes=10..9999", **settings | {"games": 4})
    asked = set(re.findall(r"go .*nodes (\d+)", log.read_text()))  # which takes a restart
    assert asked == {str(side["nodes"]) for s in results.steps for side in (s.plus, s.minus)}
    for wrong, words in ("Style=0..1", "Razor Margin, scale"), ("Razor Margin=0..1000", "to 999"):
        with pytest.raises(pf.OptionError, match=words):
            spsa("chess", engine, wrong)


def test_an_interrupted_run_resumes_exactly_and_can_go_further(tmp_path, no_plots):
    def interrupt(results):
        if results.games == 4:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        spsa(**MCTS, games=20, out=tmp_path, on_update=interrupt)
    resumed = spsa(**MCTS, games=20, out=tmp_path)
    assert resumed.steps == spsa(**MCTS, games=20, seed=resumed.seed).steps
    longer = spsa(**MCTS | {"ranges": "exploration=0..0.9"}, games=24, rate=0.1, out=tmp_path)
    assert (longer.steps[:10], longer.games) == (resumed.steps, 24)
    assert spsa(**MCTS, games=2, out=tmp_path).steps == longer.steps


def test_a_crash_is_named_and_the_mended_bot_goes_on(classroom, tmp_path, no_plots):
    code = "games = []\ndef choose(board, me, x=0.0):\n games.append(1)\n {}\n return 0"
    bot = classroom.add("bot", code.format("assert len(games) < 4, 'tired'"))
    settings = QUICK | {"max_plies": 2, "out": tmp_path / "out"}
    with pytest.raises(
        pf.PlayerFault, match=r"in game 4, with x=.*line 5 with AssertionError: tir"
    ):
        spsa("connect4", bot, "x=-1..1", **settings)
    classroom.add("bot", code.format("pass"))
    counts = []
    spsa("connect4", bot, "x=-1..1", **settings, on_update=lambda r: counts.append(r.games))
    assert counts == [2, 4, 6, 8]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"player": "mcts:nodes=9,memory=1"}, "the player was mcts:nodes=8"),
        ({"ranges": ["exploration=0.1..4", "rave=0..9"]}, "rave was not given"),
        ({"game": "tictactoe"}, "game was connect4"),
        ({"seed": 2}, "seed was 1"),
    ],
)
def test_a_different_run_in_the_folder_is_refused(tmp_path, no_plots, change, words):
    before = spsa(**MCTS | QUICK, out=tmp_path)
    with pytest.raises(pf.InputError, match=f"different SPSA run.*{words}"):
        spsa(**MCTS | QUICK | change, out=tmp_path)
    assert spsa(**MCTS | QUICK, out=tmp_path).steps == before.steps


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("UPDATE steps SET after = '{\"exploration\": NaN}'", "damaged"),
        ("UPDATE steps SET after = '{}'", "damaged"),
        ("UPDATE steps SET points = 3", "damaged"),
        ("DELETE FROM run WHERE setting = 'player'", "damaged"),
        ("PRAGMA user_version = 2", "has format 2"),
    ],
)
def test_a_damaged_or_later_store_is_refused(tmp_path, no_plots, change, words):
    spsa(**MCTS | QUICK, out=tmp_path)
    with closing(sqlite3.connect(tmp_path / "spsa.sqlite", isolation_level=None)) as database:
        database.execute(change)
    with pytest.raises(pf.InputError, match=f"spsa.sqlite.*{words}"):
        spsa(**MCTS | QUICK, out=tmp_path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"ranges": []}, "at least one option"),
        ({"ranges": "exploration"}, "NAME=LOW..HIGH"),
        ({"ranges": {"exploration": 3}}, "LOW, HIGH"),
        ({"ranges": "exploration=4..1"}, "LOW below HIGH"),
        ({"ranges": "exploration=0..nan"}, "LOW below HIGH"),
        ({"ranges": "exploraton=0..4"}, "did you mean 'exploration'"),
        ({"ranges": "rollouts=0..1"}, "unknown numeric option"),
        ({"ranges": "exploration=-1..4"}, "from 0 to 1000, so its range cannot end at -1"),
        ({"ranges": "rave=0..2.5"}, "whole number"),
        ({"ranges": "nodes=0..100"}, "greater than zero"),
        ({"ranges": "exploration=3..4"}, "outside its range"),
        ({"ranges": ["rave=0..4", "Rave=0..5"]}, "two ranges"),
        ({"games": 7}, "even"),
        ({"seed": 0.5}, "whole number"),
        ({"rate": float("nan")}, "rate must"),
        ({"perturbation": 0.6}, "perturbation must"),
    ],
)
def test_bad_settings_are_refused_and_leave_the_folder_free(tmp_path, no_plots, change, words):
    with pytest.raises(pf.OptionError, match=words):
        spsa(**MCTS | change, out=tmp_path)
    assert spsa(**MCTS | QUICK | {"games": 2}, out=tmp_path).games == 2


def test_the_command_with_two_jobs_writes_a_table_and_a_plot(tmp_path):
    arguments = ["spsa", *MCTS.values(), "rave=0..50", "--games", 12, "--out", tmp_path]
    (answer,) = run_json(*arguments, "--jobs", 2)
    values = answer["values"]
    assert (answer["games"], answer["start"]["rave"], type(values["rave"])) == (12, 0, int)
    assert answer["player"] == "{},exploration={},rave={}".format(MCTS["player"], *values.values())
    rows = list(csv.DictReader((tmp_path / "spsa.csv").read_text().splitlines()))
    assert [row["games"] for row in rows] == [str(games) for games in range(0, 13, 2)]
    assert float(rows[-1]["exploration"]) == pytest.approx(values["exploration"], 0.01)
    assert (tmp_path / "spsa.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "spsa.csv").write_text("my notes")
    assert "--force" in run(*arguments, status=2).stderr
