"""Training runs, models and evaluations of every version open whole, and mean what they meant."""

import errno
import hashlib
import itertools
import json
import os
import random
import shutil
import sys

import numpy as np
import pytest
from support import ROOT

import plyforge as pf
from plyforge.core.inference import encode_states, move_indices
from plyforge.games.encodings import encodings_of
from plyforge.games.go.patterns.storage import SHIPPED
from plyforge.learn.migration import migrate, read_safetensors
from plyforge.learn.runs import CHECKPOINT_FORMAT
from plyforge.learn.schedule import saved_progress
from plyforge.learn.volunteers.roll import Roll
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network
from plyforge.nets.nnue.evaluation import find_evaluation

GO = pf.game("go:size=5")


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(ROOT / "tests/formats/v1/learning.tar.xz", tmp_path, filter="data")
    return tmp_path


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr("plyforge.learn.loop.plot", lambda *_, **__: None)


def test_a_run_finds_a_users_game_from_its_folder(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "run.json").write_text(
        '{"format": 1, "kind": "self-play", "game": "/gone/mine.py:size=3", "settings": {},'
        ' "game_file": "../mine.py"}'
    )
    assert pf.read_run(tmp_path / "run").game == "/gone/mine.py:size=3"
    (tmp_path / "mine.py").touch()
    assert pf.read_run(tmp_path / "run").game == f"{tmp_path.resolve() / 'mine.py'}:size=3"


def test_a_self_play_run_is_read_and_resumed(stored):
    folder = stored / "self-play"
    before = pf.read_run(folder).metrics
    assert pf.export_games(folder, stored / "played.sgf") == before[-1]["games"] > 0
    *earlier, newest = pf.train(GO, folder, iterations=1, threads=1).metrics
    assert (earlier, newest["iteration"]) == (before, 3)
    assert newest["window"] > before[-1]["window"]


def test_a_migration_that_fails_at_any_write_loses_nothing(stored, monkeypatch):
    old = {
        path.relative_to(stored / "self-play").with_suffix(".arrays"): read_safetensors(path)
        for path in stored.glob("self-play/**/*.safetensors")
    }
    for allowed in itertools.count():
        folder, writes = (
            shutil.copytree(stored / "self-play", stored / str(allowed)),
            itertools.count(),
        )

        def fsync(_, allowed=allowed, writes=writes):
            if next(writes) >= allowed:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            try:
                migrate(folder)
                break
            except OSError:
                assert len(list(folder.rglob("*.safetensors"))) == len(old) == 3
        migrate(folder)
        np.testing.assert_equal({name: CHECKPOINT_FORMAT.read(folder / name) for name in old}, old)
    assert allowed == 4 and json.loads((folder / "run.json").read_text())["format"] == 2
    shutil.copy(stored / "self-play" / "checkpoint.safetensors", folder)  # as a kill would leave it
    migrate(folder)
    assert not list(folder.rglob("*.safetensors"))


def test_a_damaged_checkpoint_of_version_1_is_refused_and_kept(stored):
    path = stored / "self-play" / "checkpoint.safetensors"
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(pf.InputError, match=r"checkpoint\.safetensors is damaged"):
        pf.train(GO, path.parent, iterations=1, threads=1)
    assert path.exists()


def test_only_converting_a_run_needs_safetensors(stored, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "safetensors", None)
        with pytest.raises(pf.InputError, match=r"needs safetensors: .*pip install"):
            pf.train(GO, stored / "self-play", iterations=1, threads=1)
    migrate(stored / "self-play")
    monkeypatch.setitem(sys.modules, "safetensors", None)
    assert pf.train(GO, stored / "self-play", iterations=1, threads=1).metrics[-1]["iteration"] == 3


def test_an_unfinished_imitation_of_version_1_keeps_its_place_in_the_schedule(stored):
    folder = stored / "alphago" / "policy"
    (folder / "run.json").write_text((folder / "run.json").read_text().replace(": 64", ": 256"))
    migrate(folder)
    assert saved_progress(folder) == 64 / 256
    assert pf.imitate(GO, stored / "games.sgf", folder, threads=1).positions == 256
    assert pf.read_run(folder).metrics[0]["positions"] == 64


def test_runs_of_version_2_are_read_and_resumed(tmp_path):
    shutil.unpack_archive(ROOT / "tests/formats/v2/learning.tar.xz", tmp_path, filter="data")
    before = {run.name: run.metrics for run in map(pf.read_run, tmp_path.glob("*/"))}
    pf.train(GO, tmp_path / "self-play", iterations=1, threads=1)
    pf.imitate(GO, tmp_path / "games.sgf", tmp_path / "imitation", positions=96, threads=1)
    pf.tune("checkers", tmp_path / "evaluation", games=50, rounds=1, nodes=20, threads=1)
    assert len(before) == 3
    for name, metrics in before.items():
        *earlier, newest = pf.read_run(tmp_path / name).metrics
        assert earlier == metrics and newest["positions"] > metrics[-1]["positions"]


def test_a_forged_folder_with_inferred_features_and_a_roll_of_volunteers_open(tmp_path):
    shutil.unpack_archive(ROOT / "tests/formats/v2/forge.tar.xz", tmp_path, filter="data")
    game = pf.game(ROOT / "examples" / "hex.py", size=5)
    state, best = game.start().play_all("c2 d2"), f"best:{tmp_path / 'hex'}"
    score = pf.player(best, game, selective=False).analyze(state, depth=2).score
    assert score.value == pytest.approx(0.09, abs=0.005)
    assert pf.player(best, game, level=10).analyze(state, nodes=50).move in state.legal_moves()
    roll = Roll(tmp_path / "run")
    ada = roll.bearer_of("d07c69a534c5d77abb84e1e55f3e875a")
    assert (ada.name, ada.games, ada.positions, ada.first_iteration) == ("ada", 8, 60, 3)
    assert [(each.name, each.refused) for each in roll.withdrawn()] == [("bob", 1)]


def test_a_model_says_what_it_said(stored):
    network = Network(read_model(stored / "self-play" / "best.onnx"), GO)
    said = network.evaluate(*encode_states(network.encoding, [GO.start().play_all("C3 C2 B2")]))
    np.testing.assert_allclose(said.value[0], [0.38681, 0.26261, 0.35058], atol=2e-5)
    np.testing.assert_allclose(said.policy[0, :3], [0.00262, 0.00031, -0.00002], atol=2e-5)


def test_the_alphago_recipe_is_read_and_its_imitations_go_on(stored):
    records, folder = stored / "games.sgf", stored / "alphago"
    done = pf.alphago(GO, records, folder, threads=1)
    assert (done.stages["reinforcement"]["games"], done.stages["value"]["games"]) == (32, 64)
    assert [line["stage"] for line in pf.read_run(folder).metrics] == list(done.stages)
    assert not list(folder.rglob("*.safetensors"))
    assert pf.player(done.player, GO).analyze(GO.start(), nodes=4).move in GO.start().legal_moves()
    for stage in ("policy", "rollouts"):
        more = done.stages[stage]["positions"] + 1
        run = pf.imitate(GO, records, folder / stage, positions=more, minutes=1, threads=1)
        assert (run.games, run.positions >= more) == (40, True)


def minimax_points(evaluation, state):
    player = pf.player("alphabeta:selective=off,memory=1", state.game, evaluation=evaluation)
    return player.analyze(state, depth=2).score.points


def test_a_taught_network_with_buckets_and_a_half_trained_one_open(tmp_path, monkeypatch, caplog):
    shutil.unpack_archive(ROOT / "tests/formats/v2/evaluations.tar.xz", tmp_path, filter="data")
    state = pf.game("chess").position(
        "N1r4r/2p2p1p/3k2p1/p2pN3/P3Pn1P/R5P1/1Pp2P2/1R3K2 w - - 5 16"
    )
    assert minimax_points(tmp_path / "chess", state) == -0.03
    made = find_evaluation(state.game, tmp_path / "chess").made
    again = pf.train_nnue(state.game, tmp_path / "chess", games=4, width=16)
    remade = find_evaluation(state.game, again.path).made
    assert (remade["sources"], remade["positions"]) == (made["sources"], made["positions"])

    monkeypatch.setattr(pf, "__version__", "0.1.0")  # only the same version takes up a checkpoint
    caplog.set_level("INFO", "plyforge")
    pf.train_nnue("checkers", tmp_path / "checkers", games=4, start_from="rules", width=8)
    assert ("epoch 2" in caplog.text, "epoch 3" in caplog.text) == (False, True)


def test_evaluations_are_read_and_their_games_are_learnt_from_again(stored):
    game, folder = pf.game("checkers"), stored / "nnue"
    before = find_evaluation(game, folder)
    assert (before.made["games"], before.layers.rows.shape[1]) == (40, 64)
    assert minimax_points(folder, game.start()) == 0.03
    assert find_evaluation(game, folder / "tuned.evaluation").weights is not None
    kept = (folder / "tuned.evaluation").read_bytes()
    pf.tune(game, folder, games=40)
    assert (folder / "tuned.evaluation").read_bytes() == kept
    assert pf.train_nnue(game, folder, games=50, rounds=1, nodes=20, threads=1).games == 50
    assert [line["games"] for line in pf.read_run(folder).metrics] == [40, 50]


# Runs store moves by their codes, and models know them by their encodings. A change to either
# needs a migration, or a new version of the encoding beside the old.
DIGESTS = {
    "tictactoe": {"moves": "7ed1c93c", "marks 1": "3eb490f8"},
    "connect4": {"moves": "744bf191", "threats 1": "7267b470"},
    "checkers": {"moves": "92c6a86f", "pieces 1": "7a841c64"},
    "chess": {"moves": "8170d859", "pieces 1": "e2e086e3", "lc0 1": "b155cbf9"},
    "shogi": {"moves": "18696842", "pieces 1": "15fd2aea"},
    "go:size=5": {
        "moves": "e5558e78",
        "chains 1": "d23385f8",
        "history 1": "ae7107fd",
        "katago 1": "dbf28c15",
        "leela 1": "d9a25d55",
        "3-planes 1": "487c927f",
        "12-planes 1": "0538316e",
        "48-planes 1": "d0f2cb16",
        "pattern-planes 1": "44394eb7",
    },
}


@pytest.mark.parametrize("spec", DIGESTS)
def test_move_codes_and_encodings_are_as_they_were(spec):
    game, chance = pf.game(spec), random.Random(1)
    states = [game.start()]
    while states[-1].outcome is None and len(states) < 60:
        states.append(states[-1].play(chance.choice(sorted(states[-1].legal_moves()))))
    states.pop()
    codes = [state.code_of(move) for state in states for move in sorted(state.legal_moves())]
    found = {"moves": digest(codes)}
    for name, encoding in encodings_of(game).items():
        indices = [
            index
            for state in states
            for _, index in sorted(
                zip(state.legal_moves(), move_indices(encoding, state), strict=True)
            )
        ]
        found[f"{name} {encoding.version}"] = digest(*encode_states(encoding, states), indices)
    assert found.items() >= DIGESTS[spec].items()


def test_the_pattern_model_that_pattern_planes_consult_is_as_it_was():
    assert hashlib.sha256(SHIPPED.read_bytes()).hexdigest().startswith("9c1feccf")


def digest(*arrays):
    rounded = (np.round(np.asarray(array, "<f8"), 3) + 0.0 for array in arrays)
    return hashlib.sha256(b"".join(array.tobytes() for array in rounded)).hexdigest()[:8]
