"""`forge`, and playing with its folder."""

import json
import shutil

import numpy as np
import pytest
from support import ROOT

import plyforge as pf
from plyforge.arena.ratings import PairResult
from plyforge.games.encodings import sample_positions
from plyforge.learn.budget import TimeBudget
from plyforge.learn.forge import levels, loop
from plyforge.learn.runs import Run
from plyforge.nets.nnue.evaluation import find_evaluation
from plyforge.nets.nnue.inferred import inferred_features, set_features
from plyforge.players.forged import Contender, Level, read_manifest
from plyforge.web.library import Library

NIM = pf.game(ROOT / "examples" / "nim.py")
HEX = pf.game(ROOT / "examples" / "hex.py", size=5)
PILE = """
class Position:
    def __init__(self): self.left, self.turn = PILE, 0
    def moves(self): return [take for take in range(1, 4) if take <= self.left]
    def play(self, take): self.left, self.turn = self.left - take, 1 - self.turn
    def to_move(self): return self.turn
    def outcome(self): return 0
"""
QUICK = {"threads": 1, "seed": 1, "time": 0.001}


@pytest.fixture(scope="module")
def nim(tmp_path_factory):
    return pf.forge(NIM, tmp_path_factory.mktemp("forged") / "nim, <1>", minutes=0.02, **QUICK)


def test_a_small_game_is_solved_and_played_perfectly(nim):
    assert (nim.method, nim.elo) == ("solution", None)
    player = pf.player(nim.player, NIM)
    for state in sample_positions(NIM, 60):
        if state.outcome is None:
            found, truth = player.analyze(state, multipv=2), pf.solution(state, method="whole")
            assert found.score == truth.score
            assert pf.solution(state.play(found.move)).score.result != truth.score.result


def test_the_folder_is_best_and_the_levels_in_the_web_app_and_in_a_tournament(nim, tmp_path):
    library = Library([NIM.spec], {"nim": [nim.player]})
    assert [bot.spec for bot in library.opponents(NIM)] == [*nim.levels, nim.player]
    assert library.analysts(NIM)[0].spec == nim.player
    players = {"top": nim.levels[-1], "bottom": nim.levels[0]}
    results = pf.tournament(NIM, players, games=20, seed=1, opening_plies=0, out=tmp_path)
    assert all(game.points("top") == 1 for game in results.games if game.first == "top")
    assert sum(game.points("top") for game in results.games) > 10


def test_a_tournament_does_not_mix_the_players_of_two_forgings(nim, tmp_path):
    folder = shutil.copytree(nim.report.parent, tmp_path / "nim")
    event = {"players": [f"best:{folder}", "random"], "seed": 1, "out": tmp_path / "event"}
    pf.tournament(NIM, games=2, **event)
    manifest = folder / "forged.json"
    manifest.write_text(manifest.read_text().replace('"solution"', '"mcts"'))
    with pytest.raises(pf.InputError, match="best:"):
        pf.tournament(NIM, games=4, **event)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "has format 2"),
        ({"champion": {"method": "uci", "file": ""}}, "is damaged"),
        ({"champion": {"method": "nnue", "file": "../mine.py"}}, "is damaged"),
        ({"levels": []}, "is damaged"),
        ({"options": {"heaps": 4}}, "forged for nim.py:heaps=4, not for nim.py:heaps=3"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(nim, tmp_path, change, cause):
    fields = json.loads(nim.report.with_name("forged.json").read_text())
    (tmp_path / "forged.json").write_text(json.dumps(fields | change))
    with pytest.raises(pf.InputError, match=cause):
        pf.player(f"best:{tmp_path}", NIM)


def test_nothing_of_the_users_is_overwritten(nim, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(pf.InputError, match="would overwrite report"):
        pf.forge(NIM, tmp_path, minutes=0.01)
    with pytest.raises(pf.InputError, match="forge has made"):
        pf.player(f"best:{tmp_path}", NIM)
    with pytest.raises(pf.InputError, match=r"time 0\.001, not 0\.002"):
        pf.forge(NIM, nim.report.parent, minutes=0.01, time=0.002)
    with pytest.raises(pf.OptionError, match="would leave little time to learn"):
        pf.forge(NIM, tmp_path / "slow", minutes=1, time=10)


def test_a_call_that_changes_nothing_keeps_the_levels(nim):
    before = read_manifest(nim.report.parent)
    assert pf.forge(NIM, nim.report.parent, minutes=0.001) == nim
    assert read_manifest(nim.report.parent) == before


@pytest.mark.parametrize(("pile", "method"), [(7, "solution"), (20, "mcts")])
def test_plain_rules_are_solved_if_small_and_never_learnt(tmp_path, monkeypatch, pile, method):
    monkeypatch.setattr("plyforge.players.exact._MAX_SLOW_POSITIONS", 20)
    path = tmp_path / "pile.py"
    path.write_text(PILE.replace("PILE", str(pile)))
    forged = pf.forge(str(path), tmp_path / "out", minutes=0.005, **QUICK)
    assert forged.method == method and ("plain Python" in forged.summary) == (method == "mcts")
    game = pf.game(path)
    assert (
        pf.player(forged.levels[4], game).analyze(game.start()).move in game.start().legal_moves()
    )


def test_a_small_game_with_dice_is_solved_too(tmp_path):
    game = pf.game(ROOT / "examples" / "pig.py", goal=10)
    forged = pf.forge(game, tmp_path, minutes=0.005, **QUICK)
    state = game.start().after_rolls(1)
    assert pf.player(forged.player, game).analyze(state).score == pf.solution(state).score


def test_rules_that_fail_their_check_are_not_forged(tmp_path):
    path = tmp_path / "twice.py"
    path.write_text(
        "class Position:\n    n = 0\n"
        "    def moves(self): return [1, 1]\n"
        "    def play(self, move): self.n += move\n"
        "    def to_move(self): return self.n % 2\n"
        "    def outcome(self): return 3 if self.n > 2 else 0\n"
    )
    with pytest.raises(pf.RulesError):
        pf.forge(str(path), tmp_path / "out", minutes=0.01)
    assert not (tmp_path / "out").exists()


@pytest.fixture
def unsolved(monkeypatch):
    monkeypatch.setattr(loop, "solved_game", lambda game: None)


@pytest.mark.usefixtures("unsolved")
def test_a_larger_game_is_learnt_both_ways_and_resumes(tmp_path, monkeypatch):
    """Each turn is a fixed amount of work here, so that the machine's speed plays no part."""

    def learn(method, game, out, minutes, threads, seed):
        if method == "self-play":
            config = {"blocks": 1, "channels": 16, "moves": 200, "width": 8, "rating_games": 0}
            return pf.train(game, out / method, iterations=1, threads=1, config=config)
        pf.train_nnue(game, out / method, games=60, rounds=2, nodes=20, threads=1)
        return pf.read_run(out / method)

    turns = iter([1.0, 0.0, 1.0, 0.0])
    monkeypatch.setattr(loop, "learn", learn)
    monkeypatch.setattr(loop.ForgeLoop, "_turn_seconds", lambda self: next(turns))
    first = pf.forge(HEX, tmp_path, minutes=0.01, **QUICK)
    assert "Self-play has not had the time" in first.summary
    again = pf.forge(HEX, tmp_path, minutes=0.01)
    assert [line.get("learner") for line in pf.read_run(tmp_path).metrics] == [
        None,
        "nnue",
        "self-play",
    ]
    page = again.report.read_text()
    assert all(part in page for part in ("<svg", "NNUE learnt from", "Self-play learnt from"))
    ratings = [level.elo for level in read_manifest(tmp_path).levels]
    assert ratings[0] == 0 and np.ptp(np.diff(ratings)) <= 1
    for spec in again.player, *again.levels[::9]:
        assert pf.player(spec, HEX).analyze(HEX.start(), nodes=20).move in HEX.start().legal_moves()

    trained = tmp_path / "nnue" / "nnue.evaluation"
    assert find_evaluation(HEX, trained).layers is not None
    with pytest.raises(pf.InputError, match="features"):
        find_evaluation(pf.game(ROOT / "examples" / "hex.py", size=6), trained)


@pytest.mark.parametrize(
    ("points", "seconds", "wanted"),
    [
        (2, {"nnue": 60, "self-play": 60}, "self-play"),
        (0, {"nnue": 60, "self-play": 60}, "nnue"),
        (0, {"nnue": 900, "self-play": 60}, "self-play"),
    ],
)
@pytest.mark.usefixtures("unsolved")
def test_the_winner_gets_the_next_turn_unless_its_rival_is_far_behind(
    tmp_path, points, seconds, wanted
):
    forging = loop.ForgeLoop(Run(tmp_path, "forge", HEX.spec, {"seed": 1}), TimeBudget(1), HEX, 1)
    contenders = [({"method": method}, 0) for method in ("mcts", "nnue", "self-play")]
    results = [PairResult(1, 0, 2, 1), PairResult(2, 1, 2, points)] * 10
    forging.set_up({"contenders": contenders, "results": results, "seconds": seconds}, {})
    assert forging._next_learner() == wanted


def test_levels_are_interpolated_between_the_rungs_by_rating():
    rungs = [Level(10, 1.0), Level(10), Level(10_000)]
    spaced = levels._spaced(rungs, [0, 600, 900])
    assert [level.elo for level in spaced] == list(range(0, 1000, 100))
    assert (spaced[3], spaced[7], spaced[9]) == (
        Level(10, 0.5, 300),
        Level(100, 0, 700),
        Level(10_000, 0, 900),
    )
    assert len(levels.unmeasured_levels(Contender("nnue"))) == 10


@pytest.mark.parametrize("game", [HEX, pf.game("connect4")], ids=["cells", "bitboards"])
def test_inferred_features_tell_positions_apart(game):
    inferred, seen = inferred_features(game), {}
    for state in sample_positions(game, 300):
        words = np.zeros(-(-inferred.total // 64), np.int64)
        set_features(inferred.items, state.record, words)
        assert seen.setdefault(words.tobytes(), state.key) == state.key
    assert len(seen) > 200
