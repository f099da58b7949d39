import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import run, run_json

import plyforge as pf
from plyforge.games.encodings import encoding_of
from plyforge.nets.model_file import Card, Model, write_model
from plyforge.players import zero

CONNECT4 = pf.game("connect4")


def write_linear_model(path, favourite=2, heads=("policy", "value")):
    """A model that likes one column, and has no other opinion."""
    encoding = encoding_of(CONNECT4)
    biases = {"policy": np.zeros(encoding.policy_size), "value": np.full(3, 1 / 3)}
    biases["policy"][favourite::7] = 1
    shape = ["batch", encoding.planes, encoding.height, encoding.width]
    nodes, weights, outputs = [helper.make_node("Flatten", ["planes"], ["flat"])], [], []
    for head in heads:
        bias = biases[head].astype(np.float32)
        matrix = np.zeros((encoding.planes * encoding.cells, len(bias)), np.float32)
        weights += map(numpy_helper.from_array, (matrix, bias), (f"{head}.w", f"{head}.b"))
        nodes.append(helper.make_node("Gemm", ["flat", f"{head}.w", f"{head}.b"], [head]))
        outputs.append(helper.make_tensor_value_info(head, TensorProto.FLOAT, ["batch", len(bias)]))
    inputs = [helper.make_tensor_value_info("planes", TensorProto.FLOAT, shape)]
    graph = helper.make_graph(nodes, "linear", inputs, outputs, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.parent.mkdir(exist_ok=True)
    write_model(Model(model, Card.of(CONNECT4, encoding, {})), path)
    return path


@pytest.fixture
def model(tmp_path):
    return write_linear_model(tmp_path / "model.onnx")


def test_a_run_folder_means_its_best_model_or_its_last(tmp_path):
    def choice():
        return pf.player(f"zero:{tmp_path},nodes=1", CONNECT4).analyze(CONNECT4.start()).move

    with pytest.raises(pf.InputError, match="no model yet"):
        choice()
    for column in 0, 1:
        write_linear_model(tmp_path / "models" / f"000{column}.onnx", column)
    assert choice() == "2"
    write_linear_model(tmp_path / "best.onnx", 5)
    assert choice() == "6"


def test_a_seed_repeats_a_search_and_a_temperature_varies_the_move(model):
    def moves(seed):
        player = pf.player(f"zero:{model},temperature=1,noise=0.2", CONNECT4, seed=seed, nodes=40)
        return [player.analyze(CONNECT4.position("1")).move for _ in range(12)]

    assert moves(1) == moves(1) != moves(2)
    assert len(set(moves(1))) > 2


def test_a_model_without_values_uses_rollouts(tmp_path):
    path = write_linear_model(tmp_path / "policy.onnx", heads=("policy",))
    analysis = pf.player(f"zero:{path}", CONNECT4, seed=1).analyze(CONNECT4.start(), nodes=3000)
    assert analysis.move in "345"
    assert 0.05 < analysis.score.value < 0.5
    with pytest.raises(pf.OptionError, match="no value head"):
        pf.player(f"zero:{path},mix=0.5", CONNECT4)


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("tictactoe", "", "a model for connect4"),
        ("connect4:width=5", "", "width=7"),
        ("connect4", ",precision=half", "precision must be"),
        ("connect4", ",batch=0", "batch must be"),
        ("connect4", ",batch=1000,threads=9", "threads times batch"),
        ("connect4", ",rollouts=game", "no rollouts of its own"),
        ("connect4", ",virtual_komi=off", "unknown zero option"),
        ("connect4", "x", "cannot read the model"),
    ],
)
def test_bad_specs_are_refused(model, game, options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.player(f"zero:{model}{options}", pf.game(game))


@pytest.mark.parametrize(("size", "name"), [(7, "go-9"), (9, "go-9"), (13, "go-13"), (19, "go")])
def test_the_shipped_network_is_the_narrowest_that_fits(tmp_path, monkeypatch, size, name):
    for stem in "go-9", "go-13", "go":
        (tmp_path / f"{stem}.onnx").touch()
    monkeypatch.setattr(zero, "SHIPPED", tmp_path)
    assert zero.model_path("", pf.game(f"go:size={size}")).stem == name


def test_a_game_without_a_shipped_network_says_how_to_get_one():
    assert "plyforge train mnk" in run("analyze", "mnk", "--player", "zero", status=2).stderr


def test_analyze_prints_visits_priors_and_the_policy(model):
    player = f"zero:{model},symmetries=off,seed=1"  # the model is not the same in a mirror
    arguments = ("analyze", "connect4", "--player", player, "--nodes", 50, "--multipv", 7)
    [answer] = run_json(*arguments)
    assert sum(line["visits"] for line in answer["lines"]) == 49
    assert answer["prior"] == answer["policy"]["3"]
    assert answer["win_rate"] == pytest.approx((1 + answer["score"]["value"]) / 2, abs=1e-4)


def test_playing_needs_no_pytorch(model):
    script = f"""if True:
        import sys, plyforge as pf
        game = pf.game("connect4")
        pf.player({f"zero:{model}"!r}, game).analyze(game.start(), nodes=5)
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("kind", ["zero", "mcts"])
def test_a_player_resigns_only_where_the_game_lets_it(kind, model, monkeypatch):
    def may_resign(state):
        return len(state.moves) > 5

    monkeypatch.setattr(
        CONNECT4, "description", replace(CONNECT4.description, may_resign=may_resign)
    )
    player = pf.player(f"zero:{model}" if kind == "zero" else kind, CONNECT4, resign=0.4, seed=1)
    early, late = (CONNECT4.position(moves) for moves in ("4 4 5 5 3", "4 4 4 4 5 5 3"))
    found = [player.analyze(state, nodes=2000) for state in (early, late)]
    assert [(each.score.value < -0.5, each.resign) for each in found] == [
        (True, False),
        (True, True),
    ]
