"""Our kernels against ONNX Runtime."""

import os
import subprocess
import sys

import numpy as np
import pytest
from random_models import katago_file, leela_file

import plyforge as pf
from plyforge.nets import runtime
from plyforge.nets.go import katago, leela
from plyforge.nets.graph import Graph
from plyforge.nets.native.session import NativeSession, is_faster


def inputs_for(model, batch, height, width, seed=0):
    chance, found = np.random.default_rng(seed), {}
    for entry in model.graph.input:
        channels = entry.type.tensor_type.shape.dim[1].dim_value
        shape = (batch, channels, height, width) if entry.name == "planes" else (batch, channels)
        found[entry.name] = (chance.random(shape) * (chance.random(shape) < 0.3)).astype(np.float32)
    return found


def assert_close(model, session, inputs, tolerance):
    heads = [entry.name for entry in model.graph.output]
    for found, expected in zip(
        session.run(heads, inputs), runtime.start(model).run(heads, inputs), strict=True
    ):
        assert found.dtype == np.float32
        assert found.shape == expected.shape
        assert np.abs(found - expected).max() < tolerance * max(np.abs(expected).max(), 1)


@pytest.mark.parametrize("activation", ["relu", "mish", "silu", "identity"])
@pytest.mark.parametrize("shape", [(1, 2, 2), (3, 5, 11), (35, 6, 7), (3, 19, 19)])
def test_every_block_and_activation_on_any_board(activation, shape):
    model = katago.convert(katago_file(16, activation=activation, channels=40), "test").graph
    inputs = inputs_for(model, *shape)
    exact = NativeSession(model, threads=2)
    assert_close(model, exact, inputs, 1e-4)
    norms = exact.calibrate(inputs_for(model, 16, *shape[1:], seed=1))
    assert_close(model, NativeSession(model, norms=norms), inputs, 0.02)


@pytest.mark.parametrize(
    "model",
    [katago.convert(katago_file(8), "5x5").graph, leela.convert(leela_file(2), "dense").graph],
)
def test_other_first_layers_and_heads(model):
    assert_close(model, NativeSession(model), inputs_for(model, 2, 19, 19), 1e-4)


def test_inputs_twice_as_large_as_in_calibration_do_not_overflow():
    graph = Graph()
    x = graph.conv(graph.input("planes", 1, 9, 9), np.ones((64, 1, 1, 1)))
    graph.output("out", graph.conv(x, np.ones((16, 64, 3, 3))), 16, 9, 9)
    model = graph.model()
    inputs = inputs_for(model, 4, 9, 9)
    session = NativeSession(model, norms=NativeSession(model).calibrate(inputs))
    assert_close(model, session, {"planes": 2 * inputs["planes"]}, 0.01)


def test_only_wide_networks_of_plain_layers_are_taken_from_onnx_runtime():
    def model(channels, dilation=(1, 1), last="Relu"):
        graph = Graph()
        x = graph.conv(graph.input("planes", 1, 9, 9), np.ones((channels, 1, 3, 3)))
        x = graph.conv(x, np.ones((channels, channels, 3, 3)), dilation=dilation)
        graph.output("out", graph.op(last, x), channels, 9, 9)
        return graph.model()

    assert is_faster(model(64), 9, 9)
    assert not is_faster(model(64), 3, 3)
    assert not is_faster(model(16), 9, 9)
    assert not is_faster(model(64, dilation=(2, 2)), 9, 9)
    assert not is_faster(model(64, last="Erf"), 9, 9)


@pytest.mark.parametrize("precision", ["float", "int8"])
def test_a_narrow_network_plays_alike_without_onnx_runtime(monkeypatch, precision):
    game = pf.game("connect4")

    def policy(precision):
        player = pf.player("zero", game, precision=precision)
        return player.analyze(game.position("4453"), nodes=2).policy

    expected = policy("float")
    monkeypatch.setattr(runtime, "IS_INSTALLED", False)
    with pytest.raises(pf.InputError, match="pip install onnxruntime"):
        runtime.start(Graph().model())
    assert policy(precision) == pytest.approx(expected, abs=0.01)


def test_within_bounds_on_a_processor_with_no_wide_vectors():
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "PLYFORGE_BOUNDSCHECK": "1"}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "shape1-mish"]
    done = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout
