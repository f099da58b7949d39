"""What a run gives out: its samples as arrays, its metrics for TensorBoard, and its encoding."""

import json
import logging
import shutil
import zipfile

import numpy as np
import pytest
from support import ROOT
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import plyforge as pf
from plyforge.cli.commands import export
from plyforge.learn.runs import read_lines
from plyforge.learn.selfplay import sample_export

GAME = pf.game("tictactoe")
SMALL = {"blocks": 1, "channels": 8, "simulations": 4, "width": 8, "moves": 200, "batch": 64}
SMALL |= {"first_window": 250, "window": 300, "random_plies": 0, "result_share": 1}
SMALL |= {"rating_games": 2, "opponents": ["random"], "precision": "float"}


def train(folder, iterations, config=SMALL, **keywords):
    keywords |= {"seed": 1, "threads": 1, "config": config}
    return pf.train(GAME, folder, iterations=iterations, **keywords)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return train(tmp_path_factory.mktemp("run"), 3)


def test_samples_are_the_positions_of_the_newest_games_with_their_results(done, tmp_path):
    count = pf.export_samples(done, tmp_path / "samples.npz")
    assert count == done.metrics[-1]["window"] < done.metrics[-1]["positions"]
    rows = []
    for game in read_lines(done.folder / "games.jsonl"):
        for state in GAME.start().play_all(game["moves"]).history()[:-1]:
            value = 0 if game["winner"] is None else 1 if game["winner"] == state.to_move else -1
            rows.append((state.observation(), state.legal_mask(), value, game["iteration"]))
    samples = np.load(tmp_path / "samples.npz")
    names = ("observation", "legal_mask", "value", "iteration")
    for name, column in zip(names, zip(*rows[-count:], strict=True), strict=True):
        np.testing.assert_array_equal(samples[name], column)
    np.testing.assert_allclose(samples["policy"].sum(1), 1, atol=1e-6)
    np.testing.assert_allclose(samples["wdl"].sum(1), 1)
    assert not samples["policy"][~samples["legal_mask"]].any()
    card = json.loads(zipfile.ZipFile(tmp_path / "samples.npz").comment)
    assert (card["format"], card["game"]) == (1, GAME.name)


def test_a_run_may_keep_all_of_its_samples_and_else_says_what_is_gone(done, tmp_path, caplog):
    kept = train(tmp_path / "run", 3, SMALL | {"keep_samples": True})
    count = pf.export_samples(kept, tmp_path / "all.npz")
    assert count == kept.metrics[-1]["positions"] and not caplog.text
    window = pf.export_samples(done, tmp_path / "window.npz")
    assert f"has only the newest {window} of its {count} samples" in caplog.text
    whole, newest = np.load(tmp_path / "all.npz"), np.load(tmp_path / "window.npz")
    np.testing.assert_equal(dict(newest), {name: array[-window:] for name, array in whole.items()})
    assert set(whole["iteration"]) == {1, 2, 3}


def test_the_command_writes_the_last_samples_and_replaces_nothing(done, tmp_path, capsys):
    pf.export_samples(done, tmp_path / "all.npz")
    export.command(done.folder, tmp_path / "few.NPZ", last=5)
    assert "Wrote 5 samples" in capsys.readouterr().out
    few, whole = np.load(tmp_path / "few.NPZ"), np.load(tmp_path / "all.npz")
    np.testing.assert_equal(dict(few), {name: array[-5:] for name, array in whole.items()})
    with pytest.raises(pf.InputError, match="exists"):
        pf.export_samples(done, tmp_path / "all.npz")


def test_samples_are_exported_while_the_run_trains_on(done, tmp_path, monkeypatch):
    folder, unpack = shutil.copytree(done.folder, tmp_path / "run"), sample_export.samples_in

    def overtaken(arrays):
        monkeypatch.undo()
        train(folder, 2)
        return unpack(arrays)

    monkeypatch.setattr(sample_export, "samples_in", overtaken)
    pf.export_samples(folder, tmp_path / "samples.npz")
    assert np.load(tmp_path / "samples.npz")["iteration"][-1] == 5


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_stored_runs_of_go_give_their_ownership_too(version, tmp_path):
    shutil.unpack_archive(
        ROOT / f"tests/formats/{version}/learning.tar.xz", tmp_path, filter="data"
    )
    count = pf.export_samples(tmp_path / "self-play", tmp_path / "samples.npz")
    samples = np.load(tmp_path / "samples.npz")
    assert {len(array) for array in samples.values()} == {count}
    assert samples["ownership"].shape == (count, 25) and samples["has_score"].any()
    with pytest.raises(pf.InputError, match="has no self-play samples"):
        other = "alphago" if version == "v1" else "imitation"
        pf.export_samples(tmp_path / other, tmp_path / "none.npz")


def test_tensorboard_gets_each_iteration_of_a_resumed_run_once(done, tmp_path):
    folder = shutil.copytree(done.folder, tmp_path / "run")
    train(folder, 1, tensorboard=True)
    metrics = train(folder, 2, tensorboard=True).metrics
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    losses = [(event.step, event.value) for event in events.Scalars("policy_loss")]
    assert losses == [(m["iteration"], pytest.approx(m["policy_loss"])) for m in metrics[1:]]
    assert {"elo", "score/random"} <= set(events.Tags()["scalars"])


def test_train_says_which_encoding_it_inferred(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "plyforge"), pytest.raises(pf.OptionError, match="device"):
        pf.train(str(ROOT / "examples" / "pig.py"), tmp_path, device="none")
    assert "Encoding 'inferred': observations of the shape" in caplog.text
    assert "actions; no field looks like a board; " in caplog.text
