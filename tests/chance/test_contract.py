"""Chance in the rules contract and in `State`, and the names that older games may keep."""

import pickle
import random
import textwrap
from collections import Counter

import pytest
from dice_games import EINSTEIN, PIG, PLAIN_GRAPH, graph_state
from support import ROOT

import plyforge as pf
from plyforge.core.chance import chance_kernel
from plyforge.core.perft import plain_perft
from plyforge.jit import kernel

PLAIN = """
{above}
class Position:
    def __init__(self):
        self.plies = 0
    def moves(self):
        return {moves}
    def play(self, move):
        self.plies += 1
    def to_move(self):
        return {turn}
    def outcome(self):
        return 3 if self.plies == 3 else 0
    def weight(self, move):
        return {weight}
"""
COMPILED = """
{above}
from plyforge.rules import Record
class Position(Record):
    plies: int
def start(self):
    pass
def moves(self):
    return {moves}
def play(self, move):
    self.plies += 1
def to_move(self):
    return {turn}
def outcome(self):
    return 3 if self.plies == 3 else 0
def weight(self, move):
    return {weight}
"""
IMPORT = "from plyforge.rules import CHANCE"
STAR = "from plyforge.rules import *"
both_kinds = pytest.mark.parametrize("kind", [PLAIN, COMPILED], ids=["plain", "compiled"])


def game(folder, kind, above=IMPORT, turn="CHANCE", weight="move", moves="range(4)"):
    text = kind.format(above=textwrap.dedent(above), turn=turn, weight=weight, moves=moves)
    (folder / "dice.py").write_text(text)
    return pf.game(folder / "dice.py")


@both_kinds
def test_outcomes_come_up_by_weight_and_never_with_none(tmp_path, kind):
    start = game(tmp_path, kind).start()
    assert (start.game.has_chance, start.is_chance, start.to_move) == (True, True, "first")
    assert start.probabilities() == pytest.approx({"1": 1 / 6, "2": 2 / 6, "3": 3 / 6})
    dice = random.Random(1)
    counts = Counter(start.roll(dice) for _ in range(6000))
    assert counts == pytest.approx({"1": 1000, "2": 2000, "3": 3000}, abs=120)
    with pytest.raises(pf.IllegalMoveError):
        start.play("0")
    end = start.after_rolls(5)
    assert (len(end.moves), end.is_chance, end.probabilities()) == (3, False, {})
    assert end.moves == start.after_rolls(5).moves == pickle.loads(pickle.dumps(end)).moves
    assert pf.perft(start, 3) == 27
    assert str(start).endswith("Dice to roll")


def test_a_roll_takes_one_number_so_two_games_can_share_dice():
    dice, twin = random.Random(1), random.Random(1)
    state = pf.game(EINSTEIN).start().after_rolls(dice)
    for _ in state.moves:
        twin.random()
    assert (len(state.moves), dice.random()) == (13, twin.random())
    assert state.after_rolls(dice) is state
    with pytest.raises(pf.InputError, match="no roll to make: White to move"):
        state.roll()


def test_perft_counts_outcomes():
    assert pf.perft(pf.game(EINSTEIN).start(), 7) == 720 * 6
    start = pf.game(PIG).start()
    assert [pf.perft(start, depth) for depth in (1, 2, 3)] == [1, 6, 11]
    assert pf.perft(start, 7) == plain_perft(start, 7)


def test_the_game_is_not_asked_to_judge_a_roll():
    rolls = [state for node in range(9) if (state := graph_state(1, node)).is_chance]
    assert {(s.evaluate(), s.threatened, *s.noisy_moves()) for s in rolls} == {(0, False)}


@pytest.mark.parametrize(
    ("above", "turn"),
    [
        (STAR, "CHANCE"),
        (f"{STAR}\nTURNS = [CHANCE]", "TURNS[0]"),
        (f"{IMPORT} as DICE", "DICE"),
        ("import plyforge as pf", "pf.rules.CHANCE"),
        ("import plyforge.rules as r\nCHANCE = r.CHANCE", "CHANCE"),
        ("from shared import *", "CHANCE"),
        ("import shared", "shared.CHANCE"),
        ("import starry", "starry.CHANCE"),
        ("from starry import CHANCE as DICE", "DICE"),
    ],
)
def test_chance_is_found_however_it_is_imported(tmp_path, above, turn):
    if "shared" in above:
        (tmp_path / "shared.py").write_text(IMPORT)
    (tmp_path / "starry.py").write_text(STAR)
    assert game(tmp_path, PLAIN, above, turn).start().is_chance


@pytest.mark.parametrize(
    ("above", "turn"),
    [
        (STAR, "self.plies % 2 == 1"),
        ("CHANCE = 0", "CHANCE"),
        ("CHANCE = Chance = 127", "CHANCE - Chance"),
        (f"{STAR}\nCHANCE = 127", "CHANCE - 127"),
        (f"CHANCE = 0\n{STAR}", "CHANCE"),
        (f"from own import *\n{STAR}", "CHANCE"),
        ("from own import CHANCE\nfrom starry import *", "CHANCE"),
        ("import starry, same", "same.CHANCE - 127"),
        (f"{STAR}\ndef side(CHANCE): return CHANCE", "side(0)"),
        (f"{STAR}\nclass Odds: CHANCE = 0", "Odds.CHANCE"),
    ],
)
def test_an_older_game_keeps_its_own_names(tmp_path, above, turn):
    (tmp_path / "own.py").write_text("CHANCE = 0")
    (tmp_path / "same.py").write_text("CHANCE = 127")
    (tmp_path / "starry.py").write_text(STAR)
    start = game(tmp_path, PLAIN, f"import random\n{above}", turn, "random.random()").start()
    assert (start.game.has_chance, start.is_chance, start.to_move) == (False, False, "first")
    assert start.legal_moves() == ["0", "1", "2", "3"]


def test_an_older_compiled_game_keeps_its_own_names(tmp_path):
    above = f"CHANCE, is_chance, turn, roll = 0, 1, 2, 3\n{STAR}"
    start = game(tmp_path, COMPILED, above, "CHANCE", "{'no': 'kernel'}").start()
    assert (start.game.has_chance, start.to_move, len(start.legal_moves())) == (False, "first", 4)


@both_kinds
@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"weight": "1 - move"}, r"dice.py:\d+: weight\(\) must return a finite number, zero or"),
        ({"weight": "0"}, r"dice.py:\d+: moves\(\) lists no outcome"),
        ({"turn": "min(CHANCE, 2)"}, r"dice.py:\d+: to_move\(\) .* A third player is not supp"),
        ({"above": "CHANCE = -1"}, "the CHANCE of plyforge.rules"),
    ],
    ids=["negative", "impossible", "third", "home-made"],
)
def test_a_mistake_is_named(tmp_path, kind, changes, problem):
    with pytest.raises(pf.RulesError, match=problem):
        game(tmp_path, kind, **changes).start().after_rolls(1).to_move  # noqa: B018


@pytest.mark.parametrize("search", ["mcts", "alphabeta"])
def test_a_third_player_is_refused_where_a_search_meets_one(tmp_path, search):
    three = game(tmp_path, COMPILED, above="", turn="self.plies % 3")
    with pytest.raises(pf.RulesError, match=r"dice.py:\d+: to_move\(\) .* A third player is not"):
        pf.player(search, three).analyze(three.start(), nodes=200)


def test_alpha_beta_samples_a_long_run_of_rolls(tmp_path):
    """The second side's one move is followed by forty rolls of four outcomes, and then a draw."""
    long = COMPILED.replace("self.plies == 3", "self.plies == 41")
    start = game(tmp_path, long, turn="CHANCE if self.plies else 1", weight="1.5").start()
    found = pf.player("alphabeta", start.game, memory=1).analyze(start, depth=1, moves="0")
    assert (found.score, found.pv) == (pf.Score(0.0), ["0"])
    assert 4**5 < found.nodes < 41 * 6**4


def test_chance_kernels_are_not_compiled_for_other_games():
    @chance_kernel
    def broken(pos) -> bool:
        return pos.no_such_field

    @kernel
    def caller(pos) -> bool:
        return broken(pos)

    assert caller(pf.game("tictactoe").start().record) is False
    with pytest.raises(pf.RulesError):
        caller(graph_state(1).record)


def test_random_numbers_in_the_rules_point_to_chance(tmp_path):
    with pytest.raises(pf.RulesError, match=r"let to_move\(\) return CHANCE"):
        pf.game(ROOT / "tests" / "cases" / "games" / "pig_with_random.py")
    with pytest.raises(pf.RulesError, match="not repeatable"):
        game(tmp_path, PLAIN, f"{IMPORT}\nimport random", weight="random.random()")


def test_check_finds_a_bad_weight_and_a_key_that_hides_one(tmp_path):
    assert pf.check(pf.game(PLAIN_GRAPH, seed=1), positions=100).passed
    late = pf.check(game(tmp_path, PLAIN, weight="float('nan') if self.plies == 2 else 1"))
    assert (late.failure.moves, "weight()" in late.failure.problem) == (["0", "0"], True)
    keyed = PLAIN + "    def key(self):\n        return self.plies == 3\n"
    hidden = pf.check(game(tmp_path, keyed, weight="1 + move * self.plies"))
    assert "other weights" in hidden.failure.problem
