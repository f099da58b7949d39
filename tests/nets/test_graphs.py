"""The graph builder against plain NumPy, and int8 against float."""

import numpy as np
import onnx
import pytest

from plyforge.nets import runtime
from plyforge.nets.graph import Affine, Graph
from plyforge.nets.quantise import Int8Session, quantise


def plain_conv(planes, weights):
    side = weights.shape[2]
    padded = np.pad(planes, [(0, 0), (0, 0), *[(side // 2, side // 2)] * 2])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), axis=(2, 3))
    return np.einsum("ncyxij,kcij->nkyx", windows, weights)


def run(model, planes):
    onnx.checker.check_model(model)
    return runtime.start(model).run(None, {"planes": planes.astype(np.float32)})[0]


def tower(chance, channels=32, blocks=2, normalise_first=False, activation="relu"):
    def conv(x, inputs=channels):
        weights = chance.normal(0, (9 * inputs) ** -0.5, (channels, inputs, 3, 3))
        return graph.conv(x, weights, chance.normal(0, 0.1, channels))

    graph = Graph()
    trunk = conv(graph.input("planes", 3, "height", "width"), 3)
    for _ in range(blocks):
        x = trunk
        if normalise_first:
            norm = Affine(chance.uniform(0.2, 2, channels), chance.normal(0, 0.3, channels))
            x = graph.activate(graph.normalise(x, norm), activation)
        trunk = graph.add(trunk, conv(graph.activate(conv(x), activation)))
        trunk = trunk if normalise_first else graph.activate(trunk, activation)
    graph.output("trunk", trunk, channels, "height", "width")
    return graph.model()


@pytest.mark.parametrize("shape", [(1, 3, 6, 7), (5, 3, 2, 2)])
def test_layers_match_numpy_on_any_board(shape):
    chance = np.random.default_rng(1)
    weights, matrix = chance.normal(size=(4, 3, 3, 3)), chance.normal(size=(2, 8))
    mean, variance, bias = chance.random((3, 4))
    graph = Graph()
    norm = Affine.of_batch_norm(mean, variance, 2.0, 0.5, epsilon=0.1)
    x = graph.relu(graph.conv(graph.input("planes", 3, "height", "width"), weights, bias, norm))
    graph.output("out", graph.dense(graph.concat(graph.mean(x), graph.max(x)), matrix), 2)

    planes = chance.random(shape)
    y = plain_conv(planes, weights) + (bias - mean)[:, None, None]
    y = np.maximum(2 * y / np.sqrt(variance + 0.1)[:, None, None] + 0.5, 0)
    expected = np.hstack([y.mean(axis=(2, 3)), y.max(axis=(2, 3))]) @ matrix.T
    assert run(graph.model(), planes) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("activation", ["relu", "mish"])
@pytest.mark.parametrize("normalise_first", [False, True])
@pytest.mark.parametrize("channels", [32, 64])
def test_int8_stays_close_to_float_on_new_positions(channels, normalise_first, activation):
    chance = np.random.default_rng(2)
    model = tower(chance, channels, normalise_first=normalise_first, activation=activation)
    samples, fresh = (chance.random((2, 64, 3, 6, 7)) < 0.4).astype(np.float32)
    small = quantise(model, {"planes": samples})
    assert "Conv" not in {node.op_type for node in small.graph.node}
    expected = run(model, fresh)
    assert (run(small, fresh) - expected).std() < 0.04 * expected.std()


@pytest.mark.parametrize("inputs", [3, 6, 32])
def test_the_largest_products_do_not_saturate(inputs):
    graph = Graph()
    x = graph.conv(graph.input("planes", inputs, 5, 5), np.ones((16, inputs, 3, 3)))
    graph.output("out", x, 16, 5, 5)
    planes = np.ones((1, inputs, 5, 5), np.float32)
    small = quantise(graph.model(), {"planes": planes})
    assert run(small, planes) == pytest.approx(run(graph.model(), planes), rel=0.02)


def stack(chance):
    graph = Graph()
    x = graph.input("planes", 3, "height", "width")
    for inputs in (3, 16, 16):
        x = graph.relu(graph.conv(x, chance.uniform(0, 1 / inputs, (16, inputs, 3, 3))))
    graph.output("trunk", x, 16, "height", "width")
    return graph.model()


@pytest.mark.parametrize(
    ("make", "odd"), [(tower, 5.0), (tower, -1.0), (stack, 5.0), (stack, -1.0), (stack, 1.0)]
)
def test_a_position_far_beyond_the_calibration_is_evaluated_in_float(make, odd):
    chance = np.random.default_rng(3)
    model, samples = make(chance), (chance.random((64, 3, 6, 7)) < 0.2).astype(np.float32)
    small, planes = quantise(model, {"planes": samples}), samples[:3].copy()
    planes[1, 1:] = odd
    (found,) = Int8Session(model, small, 1).run(["trunk"], {"planes": planes})
    exact, clipped = run(model, planes), run(small, planes)
    assert clipped[1] != pytest.approx(exact[1], abs=0.2 * float(exact[0].max()))
    assert found[1] == pytest.approx(exact[1], abs=1e-3)
    assert (found[::2] == clipped[::2]).all()
