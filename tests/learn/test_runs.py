"""Whole runs: that they learn, stop and resume."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from support import ROOT, run

import plyforge as pf
from plyforge.core.inference import encode_states
from plyforge.games.encodings import encoding_of
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.resnet import NetworkShape, new_network
from plyforge.learn.resume import lock_run
from plyforge.learn.runs import CHECKPOINT_FORMAT, read_lines
from plyforge.learn.selfplay import loop
from plyforge.learn.selfplay.actors import ThreadBackend
from plyforge.learn.selfplay.rating import greedy_moves
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import write_model
from plyforge.nets.network import Network

SMALL = {"blocks": 1, "channels": 16, "simulations": 8, "width": 8, "moves": 150, "batch": 64}
SMALL |= {"reuse": 1, "rating_games": 0, "precision": "int8", "first_window": 100, "window": 200}


def train(folder, iterations, game="tictactoe", config=None, **keywords):
    keywords = {"seed": 1, "threads": 1, "device": "cpu"} | keywords
    return pf.train(game, folder, iterations=iterations, config=SMALL | (config or {}), **keywords)


def essence(folder):
    """All that a run holds, but for how long it took."""
    notes, arrays = CHECKPOINT_FORMAT.read(folder / "checkpoint.arrays")
    timeless = [
        {key: value for key, value in line.items() if not key.endswith("seconds")}
        for line in [notes.pop("tally"), *pf.read_run(folder).metrics]
    ]
    del notes["bookmarks"]
    files = [folder / "best.onnx", folder / "games.jsonl", *folder.glob("window/*")]
    return arrays, notes, timeless, {path.name: path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return train(tmp_path_factory.mktemp("two"), 2).folder


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return train(tmp_path_factory.mktemp("four"), 4).folder


@pytest.fixture
def folder(two, tmp_path):
    """A run of two iterations to do as one likes with."""
    return shutil.copytree(two, tmp_path / "run")


def lost_lines(network, state, side):
    """How many ways there are to beat the bare network."""
    if state.outcome is not None:
        return state.outcome.winner not in (side, None)
    moves = greedy_moves(network, [state]) if state.to_move == side else state.legal_moves()
    return sum(lost_lines(network, state.play(move), side) for move in moves)


def test_tic_tac_toe_is_learned(tmp_path, monkeypatch):
    monkeypatch.setattr(
        loop, "_RATING_TIME_SHARE", np.inf
    )  # or the clock would choose what is rated
    game = pf.game("tictactoe")
    config = {"precision": "float", "opponents": ["random"], "reuse": 3}
    done = pf.train(game, tmp_path, iterations=12, seed=1, threads=1, config=config)
    before, after = (
        sum(
            lost_lines(Network(read_model(path), game), game.start(), s)
            for s in ("first", "second")
        )
        for path in (done.models[0], done.model)
    )
    assert after < before / 4
    first, *_, last = done.metrics
    assert last["elo"] > first["elo"] + 150
    assert last["iteration"] == read_model(done.model).card.made["iteration"] == 12


def test_two_iterations_a_restart_and_two_more_are_the_same_as_four(folder, four):
    np.testing.assert_equal(
        essence(pf.train("tictactoe", folder, iterations=2, threads=1).folder), essence(four)
    )
    assert pf.read_run(four).metrics[-1]["steps"] > 4


def test_go_resumes_exactly_on_two_threads_with_varied_komi(tmp_path):
    config = {"moves": 400, "simulations": 4, "reuse": 0.3}
    for name, parts in {"whole": [2], "split": [1, 1]}.items():
        for iterations in parts:
            train(tmp_path / name, iterations, "go:size=5", config, threads=2)
    np.testing.assert_equal(essence(tmp_path / "split"), essence(tmp_path / "whole"))
    assert "ownership_loss" in pf.read_run(tmp_path / "whole").metrics[-1]
    pf.export_games(tmp_path / "whole", tmp_path / "games.sgf")
    records = list(pf.read_records(tmp_path / "games.sgf"))
    assert len({record.start.record.komi for record in records}) > 1
    winners = [game["winner"] for game in read_lines(tmp_path / "whole" / "games.jsonl")]
    assert [record.outcome.winner for record in records] == winners


def test_a_run_that_grows_restarts_games_and_trains_as_it_plays_resumes_exactly(tmp_path):
    config = {
        "blocks": 3,
        "growth_steps": 3,
        "restart_share": 0.9,
        "window": 2000,
        "first_window": 2000,
    }
    whole = train(tmp_path / "whole", 6, config=config, threads=2)
    for iterations in 3, 3:
        parts = train(tmp_path / "parts", iterations, config=config, threads=2)
    np.testing.assert_equal(essence(parts.folder), essence(whole.folder))
    depths = [read_model(path).card.made["network"]["blocks"] for path in whole.models]
    assert (depths[0], depths[-1]) == (1, 3)
    last = whole.metrics[-1]
    assert last["steps"] == pytest.approx(last["positions"] / 64, abs=2)
    games = [game["moves"][:8] for game in read_lines(whole.folder / "games.jsonl")]
    assert len(set(games)) < 0.8 * len(games)  # their first three moves


def test_a_new_block_changes_nothing_and_a_run_may_be_given_more(folder):
    game = pf.game("tictactoe")
    network, encoding = from_model(read_model(folder / "best.onnx")), encoding_of(game)
    inputs, outputs = encode_states(encoding, [game.start().play("b2")]), []
    for seed in range(3):
        outputs.append(
            Network(to_model(network, game, encoding, {}), game).evaluate(*inputs).policy
        )
        network.add_block(seed)
    np.testing.assert_allclose(outputs[1:], outputs[:1] * 2, atol=1e-5)
    deeper = train(folder, 1, config={"blocks": 2})
    assert read_model(deeper.model).card.made["network"]["blocks"] == 2
    with pytest.raises(pf.OptionError, match="has blocks = 2, which cannot be changed to 1"):
        train(folder, 1)


def test_a_trainer_that_falls_behind_its_workers_takes_only_a_usual_iterations_steps(
    tmp_path, monkeypatch
):
    play = ThreadBackend.play
    monkeypatch.setattr(ThreadBackend, "play", lambda *arguments: 4 * play(*arguments))
    monkeypatch.setattr(ThreadBackend, "is_ahead", lambda self: True)
    last = train(tmp_path, 2).metrics[-1]
    assert last["positions"] > 800 and last["steps"] == 2 * 3  # 150 moves in batches of 64


def test_a_disk_that_fills_at_any_write_loses_nothing(two, four, tmp_path, monkeypatch):
    for allowed in itertools.count():
        folder, writes = shutil.copytree(two, tmp_path / str(allowed)), itertools.count()

        def fsync(_, allowed=allowed, writes=writes):
            if next(writes) >= allowed:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            try:
                train(folder, 1)
                break
            except pf.PlyforgeError as error:
                assert "No space left on device. The last checkpoint is whole" in str(error)
        saved = CHECKPOINT_FORMAT.read(folder / "checkpoint.arrays")[0]["tally"]["iteration"]
        np.testing.assert_equal(essence(train(folder, 4 - saved).folder), essence(four))
    assert allowed > 6


def test_a_kill_during_a_save_leaves_the_last_checkpoint_whole(folder, four):
    script = """if True:
        import os, pathlib, sys, plyforge
        replace = pathlib.Path.replace
        pathlib.Path.replace = lambda draft, path: (
            os.kill(os.getpid(), 9) if path.stem == "checkpoint" else replace(draft, path))
        plyforge.train("tictactoe", sys.argv[1], iterations=1, threads=1)
    """
    assert subprocess.run([sys.executable, "-c", script, folder]).returncode == -9
    assert len(pf.read_run(folder).metrics) == 4 and list(folder.glob(".checkpoint*"))
    (stop := threading.Event()).set()
    resumed = train(folder, None, stop=stop)
    assert (len(resumed.metrics), resumed.models[-1].stem) == (3, "000002")
    assert not list(folder.glob(".checkpoint*"))
    np.testing.assert_equal(essence(train(folder, 2).folder), essence(four))


def test_a_stop_in_mid_iteration_leaves_no_trace(folder, four, monkeypatch):
    stop, step = threading.Event(), loop.Trainer.step
    with monkeypatch.context() as patch:
        patch.setattr(loop.Trainer, "step", lambda *given: stop.set() or step(*given))
        assert train(folder, None, stop=stop).metrics[-1]["iteration"] == 2
    np.testing.assert_equal(essence(train(folder, 2).folder), essence(four))


def test_settings_may_change_on_resuming_and_are_remembered(folder):
    train(folder, 1, config={"max_plies": 2, "width": 3})
    assert pf.train("tictactoe", folder, iterations=1, threads=1).settings["max_plies"] == 2
    assert pf.read_run(folder).metrics[-1]["game_length"] <= 2 + 4


def test_minutes_end_even_an_endless_iteration(tmp_path, caplog):
    done = train(tmp_path, None, config={"moves": 10**9}, minutes=0.005)
    assert [line["iteration"] for line in done.metrics] == [0] and done.model.exists()
    assert "The time ran out" in caplog.text


@pytest.mark.parametrize(("score", "is_promoted"), [(0.55, False), (0.6, True)])
def test_only_a_network_that_wins_over_55_percent_passes_the_gate(
    score, is_promoted, tmp_path, monkeypatch
):
    monkeypatch.setattr(loop, "match_score", lambda games: score * len(games))
    config = {"gate_interval": 2, "gate_games": 20, "simulations": 12}
    done = train(tmp_path, 3, config=config, recipe="alphago-zero")
    assert [line.get("promoted") for line in done.metrics] == [None, None, is_promoted, None]
    assert read_model(done.model).card.made["iteration"] == (2 if is_promoted else 0)


@pytest.mark.parametrize(
    ("game", "recipe"),
    [("tictactoe", "alphazero"), ("tictactoe", "katago"), ("examples/nim.py", "default")],
)
def test_other_recipes_and_a_game_without_features_train(game, recipe, tmp_path):
    game = str(ROOT / game) if game.endswith(".py") else game
    config = {"fast_simulations": 3, "reuse": 4}
    done = train(tmp_path, 2, game, config, recipe=recipe)
    assert np.isfinite(done.metrics[-1]["policy_loss"])
    assert pf.export_games(tmp_path, tmp_path / "games.pgn", last=5) == 5


def test_a_run_moves_with_its_game_and_is_not_exported_over_itself(tmp_path):
    (old := tmp_path / "old").mkdir()
    shutil.copy(ROOT / "examples" / "nim.py", old)
    train(old / "run", 1, str(old / "nim.py"))
    new = old.rename(tmp_path / "new")
    assert pf.export_games(new / "run", tmp_path / "games.pgn", last=2) == 2
    done = train(new / "run", 1, str(new / "nim.py"))
    assert done.metrics[-1]["iteration"] == 2
    with pytest.raises(pf.InputError, match="must end in"):
        pf.export_games(done, done.folder / "games.jsonl")


def test_a_run_starts_from_a_model_of_another_size_with_fewer_heads(tmp_path):
    small, game = pf.game("go:size=7"), pf.game("go:size=5")
    network = new_network(NetworkShape.of(encoding_of(small), 1, 8, heads=["value"]), seed=5)
    parent = to_model(network, small, encoding_of(small), {})
    write_model(parent, tmp_path / "parent.onnx")
    (stop := threading.Event()).set()
    done = pf.train(game, tmp_path / "run", start_from=tmp_path / "parent.onnx", stop=stop)
    inputs = encode_states(encoding_of(game), [game.start().play("C3")])
    old, new = (Network(m, game).evaluate(*inputs) for m in (parent, read_model(done.model)))
    np.testing.assert_allclose(new.policy, old.policy, atol=1e-5)
    np.testing.assert_allclose(new.value, old.value, atol=1e-5)
    assert new.ownership is not None and done.settings["channels"] == 8


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"game": "connect4"}, "with game tictactoe, not connect4"),
        ({"recipe": "katago"}, "with recipe default, not katago"),
        ({"seed": 2}, "with seed 1, not 2"),
        ({"config": {"channels": 32}}, "has channels = 16, which cannot be changed to 32"),
        ({"config": {"opponents": ["nobody"]}}, "unknown player 'nobody'"),
        ({"minutes": -1}, "minutes must be a number above 0"),
        ({"threads": 0}, "threads must be a whole number from 1"),
    ],
)
def test_an_option_that_does_not_fit_the_run_is_refused_and_changes_nothing(
    options, complaint, folder, two
):
    with pytest.raises(pf.InputError, match=complaint):
        train(folder, 1, **options)
    np.testing.assert_equal(essence(folder), essence(two))
    assert pf.read_run(folder).settings == pf.read_run(two).settings


def test_a_model_of_another_game_cannot_be_started_from(two, tmp_path):
    with pytest.raises(pf.InputError, match="is a model for tictactoe, not for connect4"):
        pf.train("connect4", tmp_path, start_from=two)


@pytest.mark.parametrize(
    "name",
    [
        "run.json",
        "checkpoint.arrays",
        "window/000002.arrays",
        "metrics.jsonl",
        "games.jsonl",
    ],
)
def test_a_damaged_file_is_refused_by_name(name, folder):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(pf.InputError, match=f"{name} is damaged"):
        train(folder, 1)


def test_a_lost_checkpoint_or_a_newer_format_does_not_start_the_run_afresh(folder):
    (folder / "checkpoint.arrays").unlink()
    with pytest.raises(pf.InputError, match=r"cannot read .*checkpoint"):
        train(folder, 1)
    (folder / "run.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(pf.InputError, match="has format 3; this plyforge reads up to 2"):
        train(folder, 1)


def test_a_second_trainer_is_kept_out(folder):
    with lock_run(folder), pytest.raises(pf.InputError, match="another trainer is running"):
        train(folder, 1)


def test_without_pytorch_the_install_line_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr("plyforge.learn.network.find_spec", lambda name: None)
    with pytest.raises(pf.InputError, match=r'needs PyTorch: .*pip install "\.\[train\]"'):
        pf.train("tictactoe", tmp_path)


def test_runs_are_plotted_and_exported_without_pytorch(two, four, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError")
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    settings = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": paths}}
    run("plot", two, four, "--out", "both.svg", "--x", "games", **settings)
    picture = (tmp_path / "both.svg").read_text()
    assert two.name in picture and four.name in picture and "policy loss" in picture
    run("export", four, "games.pgn", **settings)
    records = list(pf.read_records(tmp_path / "games.pgn"))
    assert len(records) == pf.read_run(four).metrics[-1]["games"]
    assert all(record.state_at().outcome.winner == record.outcome.winner for record in records)
