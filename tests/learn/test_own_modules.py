"""Self-play with a user's PyTorch module. Each call of `train` spends two seconds on tracing it."""

import logging
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import ROOT
from torch import nn

import plyforge as pf
from plyforge.games.encodings import encoding_of
from plyforge.learn.network.export import to_model
from plyforge.learn.network.resnet import HEADS, NetworkShape, new_network
from plyforge.learn.network.tracing import TracedNetwork
from plyforge.learn.network.user_module import UserNetwork
from plyforge.learn.runs import CHECKPOINT_FORMAT
from plyforge.learn.selfplay.actors import Actor, ActorJob
from plyforge.learn.selfplay.cluster import pickled
from plyforge.learn.selfplay.planning import SelfPlayOptions, plan_run
from plyforge.learn.selfplay.recipes import stored_recipe
from plyforge.nets.loading import read_model
from plyforge.nets.native.session import NativeSession
from plyforge.nets.network import Network
from plyforge.nets.user.contract import probe_of

GAME = pf.game("tictactoe")
SMALL = {"simulations": 8, "width": 8, "moves": 300, "batch": 32, "rating_games": 0}
TRANSFORMER = f"{ROOT / 'examples' / 'networks' / 'transformer.py'}:Transformer"


class Mine(nn.Module):
    """As people write them: `len`, `view`, dropout, a frozen layer, a softmax and one value."""

    fault = staticmethod(lambda x: x)  # it strikes only in training
    scale, annealing = 1.0, 1.0

    def __init__(self, observation_shape, action_count):
        super().__init__()
        self.conv = nn.Conv2d(observation_shape[0], 16, 3, padding=1)
        self.norm = nn.BatchNorm2d(16)
        self.frozen = nn.Linear(9 * 16, 32).requires_grad_(False)
        self.hidden = nn.Sequential(nn.Dropout(0.1), nn.Linear(32, 32), nn.ReLU())
        self.policy, self.value = nn.Linear(32, action_count), nn.Linear(32, 1)
        self.gain = nn.Parameter(torch.tensor(1.0))
        self.register_buffer("floor", torch.tensor(-np.inf))

    def forward(self, x):
        x = self.norm(self.conv(x)).relu().maximum(self.floor)
        x = self.hidden(self.frozen(x.view(len(x), -1)))
        if self.training:
            x, self.scale = self.fault(x), self.scale * self.annealing
        x = x * self.scale
        return (self.gain * self.policy(x)).softmax(1), self.value(x).tanh().squeeze()


def train(folder, iterations=1, network=Mine, config=None, game=GAME, **keywords):
    keywords |= {"seed": 1, "threads": 1, "device": "cpu", "config": SMALL | (config or {})}
    return pf.train(game, folder, iterations=iterations, network=network, **keywords)


@pytest.fixture(scope="module", autouse=True)
def traces():
    """Reuse the first trace of `Mine`, while the dict that this gives is not emptied."""
    known, trace = {}, TracedNetwork._trace

    def remembered(self):
        if type(self.network.module) is not Mine:
            return trace(self)
        return known.get(Mine) or known.setdefault(Mine, trace(self))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TracedNetwork, "_trace", remembered)
        yield known


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    return train(tmp_path_factory.mktemp("one")).folder


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return train(tmp_path_factory.mktemp("two"), 2).folder


@pytest.fixture
def folder(one, tmp_path):
    return shutil.copytree(one, tmp_path / "run")


def saved(folder):
    return CHECKPOINT_FORMAT.read(folder / "checkpoint.arrays")[1]


def test_a_run_resumes_exactly_and_its_model_is_the_module(folder, two, traces):
    traces.clear()
    module = Mine(GAME.observation_shape, GAME.action_count)
    done = train(folder, network=module)
    np.testing.assert_equal(saved(folder), saved(two))
    np.testing.assert_equal({n: t.numpy() for n, t in module.state_dict().items()}, done.weights())
    assert done.weights()["gain"] != 1 and done.settings["network"] == "Mine"

    probe = probe_of(GAME, encoding_of(GAME))
    played = Network(read_model(done.model), GAME).evaluate(probe.planes, probe.extras)
    policy, value = (t.detach() for t in module.eval()(torch.tensor(probe.observations)))
    np.testing.assert_allclose(np.exp(played.policy), policy, atol=1e-5)
    np.testing.assert_allclose(played.value @ [1, 0, -1], value, atol=1e-5)
    assert b"test_own_modules" not in done.model.read_bytes()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda x: x * np.nan, "gave a NaN in its policy"),
        (lambda x: x[:5], r"gave policy the shape \(5, 9\) for a batch of 32"),
        (lambda x: x.missing, r"AttributeError: .*\n  at .*test_own_modules.py:\d+\n.*x.missing"),
        (lambda x: x + (x - x).sqrt(), "has a NaN or an infinity in its gradients"),
        (lambda x: x.add_(1), "modified by an inplace operation"),
    ],
)
def test_a_fault_in_training_is_named_and_loses_nothing(fault, message, folder, two, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Mine, "fault", staticmethod(fault))
        with pytest.raises(pf.InputError, match=f"the network Mine.*{message}"):
            train(folder)
    np.testing.assert_equal(saved(train(folder).folder), saved(two))


def test_what_training_changes_outside_the_state_dict_is_not_left_out_of_play(folder, monkeypatch):
    monkeypatch.setattr(Mine, "annealing", 1.05)
    with pytest.raises(pf.InputError, match="another policy than a copy with its state_dict"):
        train(folder)


@pytest.mark.parametrize(
    ("finish", "as_logits"),
    [
        (lambda p: p.softmax(1) * (torch.arange(9) > 2), lambda p: p.clamp(min=1e-30).log()),
        (torch.sigmoid, torch.log),
        (lambda p: p.relu() / 8, lambda p: p),
        (lambda p: p.log_softmax(1), lambda p: p),
    ],
)
def test_a_head_gives_probabilities_only_if_it_would_with_any_weights(finish, as_logits):
    class Finishing(nn.Linear):
        def forward(self, x):
            sums = super().forward(x.flatten(1))
            return finish(sums[:, 1:]), sums[:, 0]

    encoding = encoding_of(GAME)
    probe = probe_of(GAME, encoding)
    network = UserNetwork(lambda: Finishing(probe.observations[0].size, 10), GAME, encoding, 1)
    found = network(torch.tensor(probe.planes), torch.tensor(probe.extras))["policy"]
    assert found.equal(as_logits(network.module(torch.tensor(probe.observations))[0]))


def test_a_nan_in_self_play_is_named_and_a_mended_module_goes_on(tmp_path, caplog):
    class Brittle(nn.Linear):
        guard = 0.0

        def forward(self, x):
            """It divides zero by zero in the positions that it was not tried on."""
            is_known = (x[:, None] == known).flatten(2).all(2).any(1, keepdim=True)
            sums = super().forward(x.flatten(1)) * is_known / (is_known.float() + self.guard)
            return sums[:, :9], sums[:, 9:]

    known = torch.tensor(probe_of(GAME, encoding_of(GAME)).observations)
    module = Brittle(known[0].numel(), 12)
    with pytest.raises(pf.InputError, match="the network Brittle gave a NaN in its policy"):
        train(tmp_path, network=module, config={"gate": 0.99})
    module.guard = 0.5
    with caplog.at_level(logging.INFO, "plyforge"):
        assert train(tmp_path, network=module).metrics[-1]["iteration"] == 1
    assert "The network's code has changed" in caplog.text


class Returning(nn.Linear):
    def __init__(self, answer):
        super().__init__(1, 1)
        nn.init.constant_(self.bias, -0.5)
        self.answer = answer

    def forward(self, x):
        return self.answer(self.bias * torch.ones(x.shape[0], 9))


@pytest.mark.parametrize(
    ("network", "config", "message"),
    [
        (Returning(lambda p: (p[:, :7], p[:, 0])), {}, "policy the shape (13, 7) for a batch"),
        (Returning(lambda p: (p, p[:, 0] / 0 * 0)), {}, "a NaN in its value"),
        (Returning(lambda p: p), {}, "must return (policy, value), not one Tensor"),
        (Returning(lambda p: (p, 0.0)), {}, "gave its value as float, not as a tensor"),
        (Returning(lambda p: (p, p[:, 0])).requires_grad_(False), {}, "no parameters to train"),
        (Returning(lambda p: (p, p[:, 0] if p.sum() > 0 else p[:, 1])), {}, "cannot be exported"),
        (Returning(lambda p: (p, p.cumsum(0)[:, 0].sin())), {}, "value for a position in a batch"),
        (nn.Conv2d(99, 1, 1), {}, "Conv2d, given observations of the shape (13, "),
        (Returning, {}, "from no arguments or from (observation_shape, action_count)"),
        (lambda: 3, {}, "must make a torch.nn.Module, not int"),
        (dict, {}, "dict is not a torch.nn.Module"),
        ("transformer", {}, "is not of the form FILE:NAME"),
        (Mine, {"channels": 64}, "channels shapes plyforge's own network"),
        (Mine, {"reply": True}, "Mine does not give reply"),
    ],
)
def test_a_module_that_cannot_be_trained_leaves_no_folder(network, config, message, tmp_path):
    with pytest.raises(pf.InputError, match=re.escape(message)):
        train(tmp_path / "run", network=network, config=config)
    assert not (tmp_path / "run").exists()


def test_a_run_goes_on_only_with_its_own_network(folder, one, tmp_path):
    with pytest.raises(pf.InputError, match="trains the network Mine; to resume it, give that"):
        train(folder, network=None)
    larger = Mine(GAME.observation_shape, GAME.action_count)
    larger.added = nn.Linear(1, 2)
    with pytest.raises(pf.InputError, match=r"added.bias is \(2,\) in the network and missing in"):
        train(folder, network=larger)
    assert (folder / "run.json").read_text() == (one / "run.json").read_text()
    ours = train(tmp_path / "ours", network=None, config={"moves": 8})
    with pytest.raises(pf.InputError, match="trains plyforge's own network"):
        train(ours.folder)
    with pytest.raises(pf.InputError, match="can start only from the folder of a run that trained"):
        train(tmp_path / "child", start_from=ours.folder)


def test_a_run_starts_from_the_weights_of_another(two, tmp_path):
    child = train(tmp_path, start_from=two, config={"reuse": 0})
    np.testing.assert_equal(child.weights(), pf.read_run(two).weights())


WITHOUT_PYTORCH = """
import sys
sys.modules["torch"] = sys.modules["onnxscript"] = None
import plyforge as pf
from plyforge.learn.selfplay.cluster import _run_task, unpickled

player = pf.player("zero:" + sys.argv[1], "tictactoe")
print(player.analyze(player.game.start().play_all("a1 b2 a2"), nodes=50).move)
print(len(unpickled(_run_task(*sys.stdin.read().split())).games) > 0)
"""


def test_the_example_learns_and_a_player_or_a_clusters_worker_needs_no_pytorch(tmp_path):
    done = train(tmp_path, 3, TRANSFORMER, {"moves": 200})
    assert done.metrics[-1]["policy_loss"] < done.metrics[1]["policy_loss"]
    job = ActorJob(GAME, stored_recipe(done), 1, read_model(done.model))
    command, task = [sys.executable, "-c", WITHOUT_PYTORCH, tmp_path], (job, Actor(0))
    said = subprocess.check_output(command, input=" ".join(map(pickled, task)), text=True)
    assert said.split() == ["a3", "True"]


class AsUsers(nn.Sequential):
    def forward(self, x):
        planes = self[0].shape.planes
        return self[0](x[:, :planes], x[:, planes:, 0, 0])


def test_our_architecture_as_a_module_gives_the_same_heads_on_the_same_kernels(tmp_path):
    game = pf.game("go:size=9")
    encoding = encoding_of(game)
    resnet = new_network(NetworkShape.of(encoding, 2, 64, True, HEADS), seed=1)
    traced = plan_run(game, tmp_path, SelfPlayOptions(network=AsUsers(resnet)), None).traced
    theirs = Network(traced.to_model(traced.network, {}), game)
    ours, probe = Network(to_model(resnet, game, encoding, {}), game), probe_of(game, encoding)
    assert isinstance(theirs._session._session, NativeSession)
    found, wanted = (each.evaluate(probe.planes, probe.extras) for each in (theirs, ours))
    for name in ("policy", "value", "score", "ownership"):
        np.testing.assert_allclose(getattr(found, name), getattr(wanted, name), atol=2e-3)


def test_gos_recipe_does_without_the_heads_that_a_module_lacks(tmp_path, monkeypatch):
    monkeypatch.setattr(TracedNetwork, "__init__", lambda *_: None)
    options = SelfPlayOptions(network=TRANSFORMER)
    recipe = plan_run(pf.game("go:size=5"), tmp_path, options, None).recipe
    assert (recipe.heads, recipe.score_swing, recipe.settled) == (("policy", "value"), 0, 0)
