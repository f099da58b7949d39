"""A run of a user's module, and the samples exported from it, open as they were stored."""

import shutil

import numpy as np
import pytest
from support import ROOT

import plyforge as pf


def test_a_run_of_a_users_module_plays_and_exports_as_it_did_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("plyforge.learn.loop.plot", lambda *_, **__: None)
    shutil.unpack_archive(ROOT / "tests/formats/v2/own-network.tar.xz", tmp_path, filter="data")
    game, folder = pf.game("tictactoe"), tmp_path / "self-play"
    policy = pf.player(f"zero:{folder}", game).analyze(game.start().play("b2"), nodes=1).policy
    assert (policy["a1"], policy["c2"]) == pytest.approx((0.075823, 0.202897), abs=1e-4)

    pf.export_samples(folder, tmp_path / "again.npz", last=8)
    again = np.load(tmp_path / "again.npz")
    for name, stored in np.load(tmp_path / "samples.npz").items():
        np.testing.assert_allclose(again[name], stored, atol=1e-6)

    before = pf.read_run(folder).metrics
    resumed = pf.train(game, folder, network=f"{tmp_path / 'mine.py'}:Net", iterations=1, threads=1)
    assert resumed.metrics[:-1] == before and resumed.metrics[-1]["steps"] > before[-1]["steps"]
