"""The network, its model file and the trainer."""

import numpy as np
import pytest
import torch

import plyforge as pf
from plyforge.games.encodings import encoding_of
from plyforge.learn.network.batches import Batch, Target
from plyforge.learn.network.convolution import convolved
from plyforge.learn.network.devices import choose_device, using_threads
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.gradients import Gradients
from plyforge.learn.network.muon import orthogonal
from plyforge.learn.network.resnet import HEADS, NetworkShape, new_network, score_unit
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.runs import CHECKPOINT_FORMAT
from plyforge.nets.model_file import Card, Model, ModelError
from plyforge.nets.network import Network


@pytest.fixture(autouse=True)
def one_thread():
    with using_threads(1):
        yield


def random_batch(encoding, count=16, seed=0):
    chance = np.random.default_rng(seed)
    shape = (count, encoding.planes, encoding.height, encoding.width)
    moves = np.eye(encoding.policy_size)[chance.integers(encoding.policy_size, size=count)]
    targets = {
        "policy": Target(moves),
        "reply": Target(moves[::-1]),
        "value": Target(np.eye(3)[chance.integers(3, size=count)]),
        "score": Target(chance.normal(0, 10, count)),
        "ownership": Target(chance.choice([-1.0, 1.0], (count, encoding.cells))),
    }
    planes = chance.integers(2, size=shape).astype(np.float32)
    return Batch(planes, chance.random((count, encoding.extras), np.float32), targets)


def trained(encoding, heads=HEADS, steps=5, **settings):
    network = new_network(
        NetworkShape.of(encoding, 2, 16, pooling=bool(heads), heads=heads), seed=1
    )
    trainer = Trainer(network, device="cpu", **settings)
    trainer._in_bfloat16 = False
    for _ in range(steps):
        trainer.step(random_batch(encoding), 0.01)
    return trainer


@pytest.mark.parametrize(
    ("spec", "other", "heads"),
    [
        ("connect4", "connect4", ["value"]),
        ("connect4", "connect4", []),
        ("go:size=5", "go:size=7", HEADS),
    ],
)
def test_a_model_file_computes_what_the_network_does(spec, other, heads):
    game, other = pf.game(spec), pf.game(other)
    trainer = trained(encoding_of(game), heads)
    model = Model.from_bytes(to_model(trainer.network, game, encoding_of(game), {}).to_bytes())
    batch = random_batch(encoding_of(other))
    forecasts = Network(model, other).evaluate(batch.planes, batch.extras)
    _, outputs = trainer.evaluate(batch)
    finish = {
        "policy": lambda logits: logits,
        "value": lambda logits: torch.tensor(logits).softmax(1),
        "ownership": np.tanh,
        "score": lambda units: units * score_unit(encoding_of(other).cells),
    }
    for head, finished in finish.items():
        if head in outputs:
            np.testing.assert_allclose(getattr(forecasts, head), finished(outputs[head]), atol=1e-3)
        else:
            assert getattr(forecasts, head) is None


def test_a_model_becomes_the_same_network_again_in_training_too():
    game = pf.game("go:size=5")
    encoding = encoding_of(game)
    batch, network = random_batch(encoding), trained(encoding).network
    inputs = torch.tensor(batch.planes), torch.tensor(batch.extras)
    again = from_model(Model.from_bytes(to_model(network, game, encoding, {}).to_bytes()))
    for is_training in (False, True):
        expected, found = network.train(is_training)(*inputs), again.train(is_training)(*inputs)
        torch.testing.assert_close(found, expected, atol=2e-3, rtol=0)


def test_a_foreign_model_cannot_be_trained():
    game = pf.game("connect4")
    model = to_model(trained(encoding_of(game), steps=0).network, game, encoding_of(game), {})
    with pytest.raises(ModelError, match="theirs can be played but not trained"):
        from_model(Model(model.graph, Card.of(game, encoding_of(game), {}), "theirs"))


@pytest.mark.parametrize("optimiser", ["muon", "adamw", "sgd"])
def test_every_head_learns_and_a_restored_trainer_goes_on_exactly(optimiser, tmp_path):
    encoding = encoding_of(pf.game("go:size=5"))
    batch = random_batch(encoding)
    trainer, twin = (trained(encoding, steps=0, optimiser=optimiser, averaging=9) for _ in "12")
    first, *_, last = (trainer.step(batch, 0.01) for _ in range(12))
    assert all(last[head] < first[head] for head in HEADS)
    CHECKPOINT_FORMAT.write(tmp_path / "saved", {"note": 1}, trainer.state())
    notes, state = CHECKPOINT_FORMAT.read(tmp_path / "saved")
    twin.restore(state)
    assert (twin.step(batch, 0.01), notes) == (trainer.step(batch, 0.01), {"note": 1})
    np.testing.assert_equal(twin.state(), trainer.state())


def test_weights_scale_samples_and_illegal_moves_are_left_out():
    encoding = encoding_of(pf.game("connect4"))
    trainer, batch = trained(encoding, steps=0), random_batch(encoding)
    moves = batch.targets["policy"].labels

    def loss(**extra):
        only_policy = Batch(batch.planes, batch.extras, {"policy": Target(moves, **extra)})
        return trainer.evaluate(only_policy)[0]["policy"]

    assert loss(weights=np.full(16, -2.0)) == pytest.approx(-2 * loss())
    assert loss(weights=np.zeros(16)) == loss(legal=moves > 0) == 0 < loss()


def test_muon_evens_out_singular_values():
    matrices = torch.tensor(np.random.default_rng(0).normal(size=(2, 40, 8)) * np.arange(1, 9))
    values = torch.linalg.svdvals(orthogonal(matrices))
    assert 0.6 < values.min() <= values.max() < 1.3


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:-1] + b"?", lambda b: b""])
def test_a_damaged_checkpoint_is_refused_by_name(damage, tmp_path):
    path = tmp_path / "saved"
    CHECKPOINT_FORMAT.write(path, {}, {"weights": np.arange(9.0)})
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(pf.InputError, match=r"saved is (damaged|not a plyforge checkpoint)"):
        CHECKPOINT_FORMAT.read(path)


def test_a_missing_device_is_refused():
    with pytest.raises(pf.OptionError, match=r"no device 'cuda:99' here; choose from auto, .*cpu"):
        choose_device("cuda:99")


@pytest.mark.parametrize("shape", [(3, 48, 32, 19, 19), (40, 5, 20, 9, 9), (1, 16, 16, 8, 10)])
def test_tiles_give_the_outputs_and_gradients_of_pytorchs_convolution(shape):
    count, inputs, outputs, height, width = shape
    torch.manual_seed(1)
    layer = torch.nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    planes = torch.randn(count, inputs, height, width, requires_grad=True)
    slopes = torch.randn(count, outputs, height, width)
    ours, theirs = convolved(planes, layer), layer(planes)
    assert type(ours.grad_fn) is not type(theirs.grad_fn)
    found = [(y, *torch.autograd.grad(y, (planes, layer.weight), slopes)) for y in (ours, theirs)]
    for got, wanted in zip(*found, strict=True):
        assert (got - wanted).abs().max() < 1e-4 * wanted.abs().max()


def test_threads_share_a_batch_and_find_the_same_gradient():
    encoding = encoding_of(pf.game("go:size=9"))
    network, sizes = new_network(NetworkShape.of(encoding, 1, 32, heads=HEADS), seed=1), []

    def losses(twin, batch):
        sizes.append(len(batch.planes))
        outputs = twin.eval()(torch.tensor(batch.planes), torch.tensor(batch.extras))
        loss = (outputs["value"] * torch.tensor(batch.targets["value"].labels)).mean()
        return loss, {"value": loss.item()}

    found = []
    for threads in (1, 3):
        with using_threads(threads):
            figures = Gradients(network, losses).take(random_batch(encoding, 64))
        found.append((figures["value"], network.stem.conv.weight.grad))
        assert network.policy.on_board.weight.grad is None
    assert sorted(sizes) == [21, 21, 22, 64]
    assert found[0][0] == pytest.approx(found[1][0], rel=1e-4)
    assert torch.allclose(found[0][1], found[1][1], atol=1e-7)
