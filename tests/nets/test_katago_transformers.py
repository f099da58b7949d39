"""KataGo's transformers, against the recorded output of KataGo 1.17.2."""

import itertools

import numpy as np
import onnx
import pytest
from katago_reference import TRANSFORMERS, differences, ours, recorded
from random_models import katago_file
from support import data, katrain, random_game

import plyforge as pf
from plyforge.core.inference import encode_states
from plyforge.nets import runtime
from plyforge.nets.go import katago
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import ModelError
from plyforge.nets.network import Network

*SMALL, LARGE = TRANSFORMERS
RANDOM = katago_file(17, transformer=True, last_norm="board")
# The largest differences: in probabilities, in ownership, and in points of lead.
TOLERANCES = {"float": (5e-5, 2e-4, 0.003), "auto": (0.003, 0.01, 0.1), "int8": (0.003, 0.01, 0.1)}


def path_of(name):
    return (
        katrain() / f"models/{name}.bin.gz" if name == LARGE else data(f"go/networks/{name}.bin.gz")
    )


def assert_close(found, expected, precision):
    gaps, (probability, ownership, lead) = differences(found, expected), TOLERANCES[precision]
    assert gaps.pop("whiteLead") < lead
    assert gaps.pop("whiteOwnership") < ownership
    assert max(gaps.values()) < probability


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_the_recorded_output_in_float_and_by_default(name):
    model = read_model(path_of(name))
    references = list(recorded(data("go/networks/reference/transformers.jsonl"), name))
    assert len(references) == 20
    for size, precision in itertools.product((9, 13, 19), ("float", "auto")):
        network = Network(model, pf.game("go", size=size), precision=precision)
        on_this_board = [pair for pair in references if pair[0].record.size == size]
        for state, expected in on_this_board[: 2 if name == LARGE else None]:
            assert_close(ours(network, state), expected, precision)


@pytest.mark.parametrize("name", SMALL)
def test_our_kernels_agree_with_onnx_runtime_on_every_size_of_board(name):
    model = read_model(path_of(name))
    twin, heads = runtime.start(model.graph), ["policy", "value", "ownership"]
    exact = Network(model, pf.game("go"))
    rounded = Network(model, pf.game("go"), precision="int8")
    for size in range(2, 20):
        game = pf.game("go", size=size)
        state = list(random_game(game.start(), size, plies=size))[-2]
        planes, extras = encode_states(model.encoding_for(game), [state])
        expected = twin.run(heads, {"planes": planes, "extras": extras})
        for network, tolerance in (exact, 2e-4), (rounded, 0.03):
            output = network.evaluate(planes, extras)
            for head, values in zip(heads, expected, strict=True):
                assert np.abs(getattr(output, head) - values).max() < tolerance, (size, head)


@pytest.mark.parametrize(
    ("last_norm", "metadata", "white_wins"),
    [
        ("batch", 0, [0.458392, 0.381778, 0.490388]),
        ("point", 0, [0.718774, 0.567459, 0.615961]),
        ("board", 1, [0.521986, 0.548060, 0.556549]),
    ],
)
def test_random_weights_of_the_shapes_that_no_trained_network_has(last_norm, metadata, white_wins):
    contents = katago_file(
        17, True, "silu", metadata=metadata, transformer=True, last_norm=last_norm
    )
    model = katago.convert(contents, "test")
    onnx.checker.check_model(model.graph)
    for size, expected in zip((2, 7, 18), white_wins, strict=True):
        game = pf.game("go", size=size)
        found = ours(Network(model, game), game.start().play("B1"))
        assert found["whiteWin"] == pytest.approx(expected, abs=2e-5)


def test_a_text_file_gives_the_same_network_as_a_binary_one():
    text = katago_file(17, False, transformer=True, last_norm="board").replace(b"\n", b"\r\n")
    assert katago.convert(text, "test") == katago.convert(RANDOM, "test")


def test_a_transformer_plays_without_being_calibrated(monkeypatch):
    monkeypatch.delattr(Network, "_generate_samples")
    game = pf.game("go:size=9")
    player = pf.player(f"zero:{path_of(SMALL[0])}", game, precision="int8", seed=0)
    in_atari = game.start().play_all(["D5", "E5", "E6", "A1", "F5", "J9"])
    assert player.analyze(in_atari, nodes=30).score.value > 0.8


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"block\n4\n2\n32", b"block\n4\n3\n32", "damaged .* 4 heads, which cannot share 3 keys"),
        (b"block\n3\n3\n10", b"block\n3\n3\n11", "cannot run: .* odd width"),
        (b"block\n16\n72\n1", b"block\n16\n72\n0", "cannot run: .* not SwiGLU"),
        (b"frequencies\n2\n16", b"frequencies\n2\n15", "frequencies has a size of 15, not 16"),
        (b"theta\n50.0", b"\0\x1b\n50.0", r"followed by '.*\\x00\\x1b' where a layer's name"),
        (b"theta\n50.0", b"theta\n0", "theta has 0.0 where a positive number belongs"),
        (b"norm\n16\n0.01\n@", b"norm\n16\n-1\n@", "where a positive number belongs"),
        (b"0.01\n1\n0\n", b"0.01\n1\n4\n", "cannot run: .* channels in groups"),
        (b"6\n6\n1\n0", b"6\n6\n2\n0", "cannot run: .* unknown kind of normalisation"),
        (b"150.0\n0\n0", b"150.0\n0\n1", "cannot run: .* pass-alive"),
    ],
    ids=itertools.count(),
)
def test_a_bad_transformer_is_refused_with_the_reason(tmp_path, old, new, message):
    assert old in RANDOM
    (tmp_path / "net").write_bytes(RANDOM.replace(old, new, 1))
    with pytest.raises(ModelError, match=message):
        read_model(tmp_path / "net")
