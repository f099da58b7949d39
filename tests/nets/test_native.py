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
from plyforge.nets.graph import Affine, Graph
from plyforge.nets.native import products
from plyforge.nets.native.session import NativeSession, is_faster


@pytest.fixture(params=["narrow", "wide"])
def either_register_block(request, monkeypatch):
    """Each is compiled for this processor, and so tests the best instructions that it has."""
    monkeypatch.setattr(products, "has_wide_registers", lambda: request.param == "wide")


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


@pytest.mark.usefixtures("either_register_block")
@pytest.mark.parametrize("activation", ["relu", "mish", "silu", "identity"])
@pytest.mark.parametrize("shape", [(1, 2, 2), (3, 5, 11), (35, 6, 7), (3, 19, 19)])
def test_every_block_and_activation_on_any_board(activation, shape):
    model = katago.convert(katago_file(16, activation=activation, channels=40), "test").graph
    inputs = inputs_for(model, *shape)
    exact = NativeSession(model, threads=2)
    assert_close(model, exact, inputs, 1e-4)
    norms = exact.calibrate(inputs_for(model, 16, *shape[1:], seed=1))
    assert_close(model, NativeSession(model, norms=norms), inputs, 0.02)


@pytest.mark.usefixtures("either_register_block")
@pytest.mark.parametrize("last_norm", ["point", "board"])
@pytest.mark.parametrize("shape", [(1, 2, 2), (11, 5, 11), (2, 4, 8), (2, 19, 19)])
def test_a_transformer_on_any_board(last_norm, shape):
    contents = katago_file(17, True, "silu", channels=88, transformer=True, last_norm=last_norm)
    model = katago.convert(contents, "test").graph
    inputs = inputs_for(model, *shape)
    exact = NativeSession(model, threads=2)
    assert_close(model, exact, inputs, 1e-4)
    assert_close(model, NativeSession(model, norms=exact.calibrate(inputs)), inputs, 0.02)


@pytest.mark.usefixtures("either_register_block")
@pytest.mark.parametrize("size", [0, 1e-6, 1, 1e12])
def test_a_product_in_integers_neither_overflows_nor_loses_small_rows(size):
    """Each row points the same way as one column of weights, which is the worst case."""
    matrix = np.random.default_rng(0).normal(size=(50, 512)).astype(np.float32)
    matrix[0], matrix[1] = 1, -np.eye(1, 512)
    x = size * matrix * np.geomspace(1e-3, 1e3, 50, dtype=np.float32)[:, None]
    found = products.Pointwise(matrix, in_integers=True)(x)[:, :50]
    bounds = np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(matrix, axis=1))
    assert (np.abs(found - x @ matrix.T) <= 1e-3 * bounds).all()


@pytest.mark.parametrize("gain", [0, 1000])
def test_attention_whose_logits_are_all_alike_or_far_apart(gain):
    chance, graph = np.random.default_rng(0), Graph()
    query, key, value = chance.normal(size=(3, 1, 1, 4, 4))
    weights = gain * query, key, value, np.zeros((1, 1, 2, 2)), np.eye(4)
    graph.output(
        "out", graph.block("Attention", graph.input("planes", 4, 3, 3), 1.0, *weights), 4, 3, 3
    )
    planes = chance.normal(size=(20, 4, 3, 3)).astype(np.float32)
    planes[0] = planes[0, :, :1, :1]
    assert_close(graph.model(), NativeSession(graph.model()), {"planes": planes}, 1e-3)


@pytest.mark.parametrize("activation", ["silu", "mish"])
def test_an_activation_is_exact_over_its_whole_range(activation):
    graph, scale = Graph(), Affine(np.ones(2), np.zeros(2))
    normalised = graph.normalise(graph.input("planes", 2, 1, "width"), scale)
    graph.output("out", graph.activate(normalised, activation), 2, 1, "width")
    x = np.outer([1, -1], np.geomspace(1e-3, 1e4, 500)).reshape(1, 2, 1, -1).astype(np.float32)
    [found] = NativeSession(graph.model()).run(["out"], {"planes": x})
    softplus = np.logaddexp(x.astype(float), 0)
    expected = x * (np.tanh(softplus) if activation == "mish" else np.exp(x - softplus))
    assert found == pytest.approx(expected, rel=5e-6, abs=1e-7)


@pytest.mark.parametrize(
    "model",
    [katago.convert(katago_file(8), "5x5").graph, leela.convert(leela_file(2), "dense").graph],
)
def test_other_first_layers_and_heads(model):
    assert_close(model, NativeSession(model), inputs_for(model, 2, 19, 19), 1e-4)


@pytest.mark.usefixtures("either_register_block")
@pytest.mark.parametrize("channels", [1, 64])
@pytest.mark.parametrize("factor", [2, 5, 1000])
def test_inputs_larger_than_in_calibration_do_not_overflow(channels, factor):
    """One channel alone would pass 16 bits, and the sum over many would pass 32."""
    graph = Graph()
    x = graph.conv(graph.input("planes", 1, 9, 9), np.ones((channels, 1, 1, 1)))
    graph.output("out", graph.conv(x, np.ones((48, channels, 3, 3))), 48, 9, 9)
    model = graph.model()
    inputs = inputs_for(model, 4, 9, 9)
    session = NativeSession(model, norms=NativeSession(model).calibrate(inputs))
    usual = session.run(["out"], inputs)[0]
    inputs["planes"][1:] *= factor
    assert_close(model, session, inputs, 0.01)
    assert np.array_equal(session.run(["out"], inputs)[0][0], usual[0]), "the rest of the batch"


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
    chosen = "(narrow and shape1-mish) or (wide and shape1-board)"
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", chosen]
    done = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout
