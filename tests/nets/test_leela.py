"""Leela Zero's weights, against Leela Zero itself."""

import re
import subprocess

import numpy as np
import pytest
from katago_reference import ours
from random_models import leela_file
from support import data, program, random_game

import plyforge as pf
from plyforge.caches import DiskCache
from plyforge.core.inference import encode_states
from plyforge.nets import model_file
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import ModelError
from plyforge.nets.network import Network


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    monkeypatch.setattr(model_file, "CACHE", DiskCache(str(tmp_path / "store"), size_limit=2**30))


def heatmaps(path, line):
    """Leela Zero's policy, in whole thousandths, and its win rate after each move."""
    script = "".join(f"play {'bw'[n % 2]} {s.last_move}\nheatmap 0\n" for n, s in enumerate(line))
    command = [program("leelaz"), "--gtp", "--cpu-only", "--noponder", "-t1", "-w", path]
    done = subprocess.run(command, input=script, capture_output=True, text=True, cwd=path.parent)
    for board, passing, win in re.findall(
        r"((?:[ \d]+\n){19})pass: (\d+)\nwinrate: (\S+)", done.stderr
    ):
        yield np.array([*board.split(), passing], float), float(win)


@pytest.mark.parametrize("version", [1, 2, "0k"])
def test_output_matches_the_heatmap(tmp_path, version):
    path, game = tmp_path / "weights", pf.game("go")
    is_real = version == "0k"
    path.write_bytes(
        data("go/networks/leela-zero-0k.txt.gz").read_bytes() if is_real else leela_file(version)
    )
    network = Network(read_model(path), game)
    _, *line = random_game(game.start(), seed=3, plies=11)
    for state, (policy, win) in zip(line, heatmaps(path, line), strict=True):
        found = ours(network, state)
        movers = found["whiteWin" if state.to_move == "second" else "whiteLoss"]
        assert movers == pytest.approx(win, abs=1e-4)
        # Leela Zero's softmax takes in the occupied points too.
        logits = network.evaluate(*encode_states(network.encoding, [state])).policy[0]
        thousandths = 1000 * np.exp(logits) / np.exp(logits).sum()
        legal = ~np.isnan(found["policy"])
        assert thousandths[legal] == pytest.approx(policy[legal] + 0.5, abs=0.51)


def test_it_plays_only_its_own_size():
    with pytest.raises(ModelError, match="size=19, not size=9"):
        Network(read_model(data("go/networks/leela-zero-0k.txt.gz")), pf.game("go:size=9"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: b"3" + text[1:], "version 3 .* versions 1 and 2"),
        (lambda text: text[: len(text) // 2], "damaged Leela Zero network of version 1"),
        (lambda text: text.replace(b"\n", b" 0.5\n", 2).replace(b"1 0.5", b"1", 1), "line 2 has"),
        (lambda text: text.replace(b" -0.1", b" x0.1", 1), "line 2 .* not a number"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(tmp_path, spoil, message):
    (tmp_path / "weights").write_bytes(spoil(leela_file(1, blocks=0)))
    with pytest.raises(ModelError, match=message):
        read_model(tmp_path / "weights")
