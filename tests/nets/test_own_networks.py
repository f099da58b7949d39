"""A user's Python function in the search, and a user's ONNX file as a model."""

import itertools
import re
import threading

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import ROOT, run

import plyforge as pf
from plyforge.core.inference import softmax
from plyforge.games.encodings import encoding_of
from plyforge.nets.loading import read_model
from plyforge.nets.native.session import NativeSession
from plyforge.nets.network import Network
from plyforge.nets.user.contract import probe_of

GAME = pf.game("connect4")
STATE = GAME.position("4453")
SHAPE, ACTIONS = GAME.observation_shape, GAME.action_count
WEIGHTS = np.random.default_rng(0).normal(0, 0.1, (np.prod(SHAPE), ACTIONS + 3)).astype(np.float32)
MATRICES = {"moves": WEIGHTS[:, 3:], "one": WEIGHTS[:, :1], "three": WEIGHTS[:, :3]}


def linear(observations):
    sums = observations.reshape(len(observations), -1) @ WEIGHTS
    return sums[:, 3:], np.tanh(sums[:, 0])


def three_results(observations):
    return observations.reshape(len(observations), -1) @ MATRICES["three"]


def assert_plays_as_linear(player, has_draws=False):
    observations = STATE.observation()[None]
    (logits,), (value,) = linear(observations)
    if has_draws:
        value = softmax(three_results(observations))[0] @ [1, 0, -1]
    priors = softmax(logits[None, [STATE.action_of(move) for move in STATE.legal_moves()]])[0]
    found = player.analyze(STATE, nodes=1)
    assert [found.policy[move] for move in STATE.legal_moves()] == pytest.approx(priors, abs=1e-4)
    assert found.score.value == pytest.approx(value, abs=1e-3)


@pytest.mark.parametrize(
    ("function", "has_draws"),
    [
        (linear, False),
        (lambda x: (softmax(linear(x)[0]), linear(x)[1][:, None]), False),
        (lambda x: (softmax(linear(x)[0]) * (np.arange(ACTIONS) >= 14), linear(x)[1]), False),
        (lambda x: (softmax(linear(x)[0]) * 3, softmax(three_results(x)) / 2), True),
        (lambda x: {"value": linear(x)[1].squeeze(), "policy": linear(x)[0].tolist()}, False),
        (lambda x: [linear(x)[0].astype(float), three_results(x)], True),
        (lambda x: (linear(x)[0], softmax(three_results(x))), True),
    ],
)
def test_a_function_may_give_logits_or_probabilities(function, has_draws):
    assert_plays_as_linear(pf.player("zero", GAME, network=function, memory=8), has_draws)


def test_probabilities_that_turn_negative_are_refused():
    calls = itertools.count()

    def fickle(observations):
        logits, values = linear(observations)
        return logits if next(calls) else softmax(logits), values

    with pytest.raises(pf.InputError, match=r"gave -.* in its policy, which was taken for prob"):
        pf.player("zero", GAME, network=fickle, memory=8).analyze(STATE, nodes=1)


def test_a_value_that_looks_like_a_winning_chance_gets_a_warning(caplog):
    def chances(observations):
        logits, values = linear(observations)
        return logits, (1 + values) / 2

    for function in (linear, chances):
        pf.player("zero", GAME, network=function, memory=8).prepare()
    assert [record.args for record in caplog.records if "2p - 1" in record.msg] == [("chances",)]


def test_a_function_sees_the_observations_of_its_leaves_as_they_are_or_mirrored():
    seen = set()

    def recording(observations):
        seen.update(each.tobytes() for each in observations)
        return np.zeros((len(observations), ACTIONS)), np.zeros(len(observations))

    player = pf.player("zero", GAME, network=recording, seed=1, memory=8)
    player.prepare()
    seen.clear()
    player.analyze(STATE, nodes=8)
    leaves = [state.observation() for state in (STATE, *map(STATE.play, STATE.legal_moves()))]
    plain, mirrored = ({leaf[..., ::step].tobytes() for leaf in leaves} for step in (1, -1))
    assert len(seen) == 8 and seen <= plain | mirrored and seen - plain


def test_a_function_gets_batches_one_at_a_time_that_it_may_keep():
    kept, busy = [], threading.Lock()

    def keeping(observations):
        assert busy.acquire(blocking=False)
        kept.append((observations, observations.copy()))
        answer = linear(observations)
        busy.release()
        return answer

    player = pf.player("zero", GAME, network=keeping, threads=2, memory=16)
    assert player.analyze(GAME.start(), nodes=4000).nodes >= 4000
    assert max(len(batch) for batch, _ in kept) == 64
    assert all(np.array_equal(*pair) for pair in kept)


def test_a_function_may_rule_moves_out():
    def leftmost(observations):
        logits = np.where(np.arange(ACTIONS) % 7 == 0, 0, -np.inf)
        return np.tile(logits, (len(observations), 1)), np.zeros(len(observations))

    player = pf.player("zero", GAME, network=leftmost, symmetries=False, memory=8)
    assert player.analyze(STATE, nodes=4).move == "1"


def test_a_pytorch_module_is_called_in_eval_mode_and_left_as_it_was():
    import torch

    class Module(torch.nn.Sequential):
        def forward(self, observations):
            sums = super().forward(observations.flatten(1)) @ torch.tensor(WEIGHTS)
            return sums[:, 3:], sums[:, 0].tanh()

    module = Module(torch.nn.Dropout(), torch.nn.Identity().eval())
    assert_plays_as_linear(pf.player("zero", GAME, network=module, memory=8))
    assert [layer.training for layer in module.modules()] == [True, True, False]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p, v: (p[:, :7], v), r"policy the shape \(\d+, 7\) for a batch of \d+; .*, 42\)"),
        (lambda p, v: (p, np.stack([v, v], 1)), r"value the shape \(\d+, 2\)"),
        (lambda p, v: (p * np.nan, v), "a NaN in its policy"),
        (lambda p, v: (p, v - np.inf), "an infinity in its value"),
        (lambda p, v: (p, v * 0 + 300), "the value 300; a value runs from -1"),
        (lambda p, v: p, r"must return \(policy, value\), not one ndarray"),
        (lambda p, v: (p, "good"), "a value that is not an array of numbers"),
        (lambda p, v: 1 / 0, r"ZeroDivisionError: division by zero\n  at .*test_own_networks.py:"),
    ],
)
def test_a_fault_in_the_middle_of_a_search_is_named_and_the_player_goes_on(spoil, message):
    calls = itertools.count()

    def mine(observations):
        return spoil(*linear(observations)) if next(calls) == 9 else linear(observations)

    player = pf.player("zero", GAME, network=mine, threads=2, memory=16)
    with pytest.raises(pf.InputError, match=f"(?s)the network mine.*{message}"):
        player.analyze(STATE, nodes=10**9)
    assert player.analyze(STATE, nodes=100).nodes >= 100


def test_a_function_is_named_in_a_spec(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "import numpy as np\n"
        "def right(x): return np.tile(np.arange(42) % 7, (len(x), 1)), np.zeros(len(x))\n"
        "class Net: pass\n"
    )
    for spec in (f"zero:{file}:right", f"zero:network={file}:right"):
        assert pf.player(spec, GAME, memory=8).analyze(STATE, nodes=1).move == "7"
    refusals = {
        f"zero:{file}": "write .*mine.py:NAME; the file defines right, Net",
        f"zero:{file}:rihgt": "did you mean 'right'",
        f"zero:{file}:Net": "is not a function of observations",
        f"zero:{tmp_path}/gone.py:f": "cannot read .*gone.py",
        f"zero:a.onnx,network={file}:right": "not both",
    }
    for spec, message in refusals.items():
        with pytest.raises(pf.OptionError, match=message):
            pf.player(spec, GAME)


def test_a_function_searches_a_game_with_dice():
    game = pf.game(ROOT / "examples" / "pig.py")
    state = game.start().after_rolls(0)

    def even(observations):
        return np.zeros((len(observations), game.action_count)), np.zeros(len(observations))

    player = pf.player("zero", game, network=even, memory=8)
    assert player.analyze(state, nodes=50).move in state.legal_moves()


def write_onnx(path, body, outputs="policy, value", batch="N", shape=SHAPE, opset=17, **saving):
    """`body` is in ONNX's text syntax, and may use `sums`, `logits` and `result`."""
    declared = ", ".join(f"float[?, ?] {name}" for name in outputs.split(", "))
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : {opset}]>
        mine (float[{batch}, {", ".join(map(str, shape))}] planes) => ({declared}) {{
            flat = Flatten (planes)
            logits = MatMul (flat, moves)
            sums = MatMul (flat, three)
            sum = MatMul (flat, one)
            result = Tanh (sum)
            {body}
        }}""")
    model.graph.initializer.extend(map(numpy_helper.from_array, MATRICES.values(), MATRICES))
    onnx.save(model, path, **saving)
    return path


PLAIN = "policy = Identity (logits) value = Identity (result)"


@pytest.mark.parametrize(
    ("body", "settings", "has_draws"),
    [
        (PLAIN, {"batch": 1, "opset": 11}, False),
        (PLAIN, {"opset": 21, "save_as_external_data": True, "location": "mine.data"}, False),
        ("", {"outputs": "result, logits"}, False),
        ("pi = Softmax (logits)", {"outputs": "pi, sums"}, True),
        ("p = Softmax (logits) pi = Add (p, p)", {"outputs": "pi, result"}, False),
        (
            "policy = LogSoftmax (logits) value = Softmax (sums)",
            {"outputs": "flat, value, policy"},
            True,
        ),
    ],
)
def test_an_onnx_file_becomes_a_model(body, settings, has_draws, tmp_path):
    source = write_onnx(tmp_path / "mine.onnx", body, **settings)
    model = pf.import_onnx(GAME, source, tmp_path / "model.onnx")
    for path in tmp_path.glob("mine.*"):
        path.unlink()
    player = pf.player(f"zero:{model}", GAME, memory=8)
    assert_plays_as_linear(player, has_draws)
    assert player.analyze(STATE, nodes=200).nodes >= 200


@pytest.mark.parametrize(
    ("body", "settings", "message"),
    [
        (PLAIN, {"shape": (6, 7, 8)}, "planes of the shape (any, 6, 7, 8), but connect4 gives (b"),
        ("", {"outputs": "sums, result"}, "gave policy the shape (13, 3) for a batch of 13"),
        ("", {"outputs": "logits, flat"}, "gave value the shape (13, 336)"),
        ("", {"outputs": "logits"}, "has the outputs ['logits']; it must have two"),
        ("", {"outputs": "logits, sum"}, "a value runs from -1"),
        ("policy = Sqrt (logits)", {"outputs": "policy, result"}, "a NaN in its policy"),
        ("v = Softmax <axis = 0> (sum)", {"outputs": "logits, v"}, "in a batch than alone"),
        (
            "row = Constant <value_ints = [1, 42]> () policy = Reshape (logits, row)",
            {"outputs": "policy, result", "batch": 1},
            "Export it with a dynamic batch axis",
        ),
    ],
)
def test_an_onnx_file_that_does_not_fit_is_refused(body, settings, message, tmp_path):
    source = write_onnx(tmp_path / "mine.onnx", body, **settings)
    with pytest.raises(pf.InputError, match=f"mine.onnx.*{re.escape(message)}"):
        pf.import_onnx(GAME, source, tmp_path / "model.onnx")
    assert list(tmp_path.iterdir()) == [source]


def test_what_is_not_a_whole_onnx_file_is_refused(tmp_path):
    saving = {"save_as_external_data": True, "location": "mine.data"}
    source, out = write_onnx(tmp_path / "mine.onnx", PLAIN, **saving), tmp_path / "model.onnx"
    with pytest.raises(pf.InputError, match="would replace"):
        pf.import_onnx(GAME, source, source, force=True)
    with pytest.raises(pf.InputError, match="is a model already"):
        pf.import_onnx(GAME, pf.import_onnx(GAME, source, tmp_path / "first.onnx"), out)
    (tmp_path / "mine.data").unlink()
    with pytest.raises(pf.InputError, match="cannot read the weights that are beside"):
        pf.import_onnx(GAME, source, out)
    for contents in (b"", b"PK\3\4", source.read_bytes()[:-40]):
        source.write_bytes(contents)
        with pytest.raises(pf.InputError, match="is not an ONNX file, or has been cut short"):
            pf.import_onnx(GAME, source, out)


def test_the_command_imports_and_replaces_nothing(tmp_path):
    source, model = write_onnx(tmp_path / "mine.onnx", PLAIN), tmp_path / "model.onnx"
    with pytest.raises(pf.InputError, match="`plyforge import` makes a model"):
        pf.player(f"zero:{source}", GAME)
    run("import", "connect4", source, "--out", model)
    assert_plays_as_linear(pf.player(f"zero:{model}", GAME, memory=8))
    with pytest.raises(pf.InputError, match="exists"):
        pf.import_onnx(GAME, source, model)


def test_a_nan_that_the_probe_did_not_meet_is_still_named(tmp_path):
    body = "root = Sqrt (flat) inner = MatMul (root, one) value = Tanh (inner)"
    source = write_onnx(tmp_path / "mine.onnx", body, outputs="logits, value")
    network = Network(read_model(pf.import_onnx(GAME, source, tmp_path / "model.onnx")), GAME)
    probe = probe_of(GAME, network.encoding)
    with pytest.raises(pf.InputError, match=r"the network mine\.onnx gave a NaN in its value"):
        network.evaluate(-probe.planes, probe.extras)


def convolutional(path, game, scales):
    """Two convolutions, between which each channel is on one of the `scales`."""
    rng, (planes, *board) = np.random.default_rng(0), game.observation_shape
    weights = {
        "first": rng.normal(0, 0.2, (len(scales), planes, 3, 3)) * scales[:, None, None, None],
        "second": rng.normal(0, 0.1, (len(scales), len(scales), 3, 3)) / scales[:, None, None],
        "heads": rng.normal(0, 0.02, (len(scales) * np.prod(board), game.action_count)),
        "results": rng.normal(0, 0.01, (len(scales) * np.prod(board), 3)),
    }
    padded = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [1, 1], "group": 1}
    nodes = [
        helper.make_node("Conv", ["x", "first"], ["a"], **padded),
        helper.make_node("Relu", ["a"], ["b"]),
        helper.make_node("Conv", ["b", "second"], ["c"], **padded),
        helper.make_node("Flatten", ["c"], ["flat"]),
        helper.make_node("Gemm", ["flat", "heads"], ["policy"], transB=1),
        helper.make_node("Gemm", ["flat", "results"], ["value"], transB=1),
    ]
    constants = [
        numpy_helper.from_array((array.T if array.ndim == 2 else array).astype(np.float32), name)
        for name, array in weights.items()
    ]
    x, *outputs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        for name in ("x", "policy", "value")
    )
    graph = helper.make_graph(nodes, "mine", [x], outputs, constants)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9), path
    )
    return read_model(pf.import_onnx(game, path, path.with_name("model.onnx"), force=True))


def test_integers_are_used_only_if_the_network_bears_them(tmp_path):
    even = convolutional(tmp_path / "mine.onnx", GAME, np.ones(16))
    uneven = convolutional(tmp_path / "mine.onnx", GAME, np.logspace(-4, 2, 16))
    assert Network(even, GAME, precision="int8").precision == "int8"
    assert Network(uneven, GAME, precision="int8").precision == "float"


def test_our_kernels_are_used_only_if_they_agree(tmp_path, monkeypatch):
    game = pf.game("go:size=9")
    model = convolutional(tmp_path / "mine.onnx", game, np.ones(64))
    probe, network = probe_of(game, encoding_of(game)), Network(model, game)
    assert isinstance(network._session._session, NativeSession)
    right = network.evaluate(probe.planes, probe.extras).policy
    runs = NativeSession.run
    monkeypatch.setattr(NativeSession, "run", lambda *given: [x[::-1] for x in runs(*given)])
    found = Network(model, game).evaluate(probe.planes, probe.extras).policy
    np.testing.assert_allclose(found, right, atol=1e-2)
    with pytest.raises(pf.InputError, match="is for a 9x9 board, not for go:size=7"):
        Network(model, pf.game("go:size=7"))
