"""Supervised training of a residual network to predict recorded moves."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from plyforge.arrays import Arrays
from plyforge.core.encoding import Encoding
from plyforge.learn.imitation.dataset import GameDataset, shuffled
from plyforge.learn.imitation.examples import BatchMaker, legal_softmax, move_batch
from plyforge.learn.network.devices import is_quick_at_bfloat16
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.resnet import NetworkShape, new_network
from plyforge.learn.network.trainer import Losses, Trainer
from plyforge.learn.runs import BEST, CHECKPOINT, Metrics, Run
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import write_model

# The policy matters most. The value head soon overfits, since a game has only one result.
LOSS_WEIGHTS = {"policy": 1.0, "reply": 0.15, "value": 0.3, "ownership": 2.0, "score": 0.5}
# A teacher's labels have no such noise, so the lead's loss is its absolute error beyond a point.
_DISTILLATION_WEIGHTS = {"policy": 1.0, "reply": 0.05, "value": 2.0, "ownership": 8.0, "score": 60}
_DISTILLATION_HUBER_DELTA = 0.04
AVERAGED_STEPS = 200
_RATE, _WARM_UP_STEPS, _DECAY_SHARE, _FINAL_RATE_SHARE = 0.004, 30, 0.7, 0.03
_VALIDATION_BATCHES, _MIN_VALIDATION_POSITIONS = 32, 500

_SIZES = ((2, 32), (3, 32), (4, 32), (6, 32), (6, 48), (6, 64), (8, 96), (10, 128))
_CELLS_PER_WEIGHT = 2600  # board cells, summed over all the positions trained on
_FLOPS = {"core": 6e10, "bfloat16 core": 1.2e11, "gpu": 3e12}


def rate_at(steps: int, progress: float) -> float:
    """The learning rate: a short warm-up, a plateau, and a long linear decay."""
    warm_up = min((steps + 1) / _WARM_UP_STEPS, 1.0)
    return _RATE * warm_up * min(max((1 - progress) / _DECAY_SHARE, _FINAL_RATE_SHARE), 1.0)


def _weights_in(blocks: int, channels: int) -> int:
    return 18 * blocks * channels**2


def default_size(
    encoding: Encoding,
    *,
    seconds: float,
    max_positions: float,
    dataset_positions: float,
    threads: int,
    device: torch.device,
) -> tuple[int, int]:
    """Blocks and channels, by the rule of thumb that weights and positions seen grow together.

    The time, the limit on positions and the size of the dataset each cap the number of weights.
    """
    core = "bfloat16 core" if is_quick_at_bfloat16(device) else "core"
    speed = threads * _FLOPS[core] if device.type == "cpu" else _FLOPS["gpu"]
    by_time = math.sqrt(speed * seconds / (6 * _CELLS_PER_WEIGHT))
    by_limit = max_positions * encoding.cells / _CELLS_PER_WEIGHT
    weights = min(by_time, by_limit, dataset_positions * len(encoding.symmetries))
    return min(_SIZES, key=lambda size: abs(math.log(_weights_in(*size) / weights)))


class NetworkLearner:
    """Keeps the network with the lowest policy loss on the held-out games as `best.onnx`.

    In distillation the recorded moves are not the aim, and it keeps the newest network.
    """

    def __init__(
        self, run: Run, dataset: GameDataset, batches: BatchMaker, made: Metrics, device: str
    ) -> None:
        self._run, self._dataset, self._batches, self._made = run, dataset, batches, made
        settings, self._encoding = run.settings, batches.encoding
        blocks, channels = settings["blocks"], settings["channels"]
        self._seed = settings["seed"]
        self._batch_size = 32 if _weights_in(blocks, channels) < 100_000 or batches.distils else 64
        shape = NetworkShape.of(self._encoding, blocks, channels, pooling=True, heads=batches.heads)
        network = new_network(shape, self._seed)
        if "from" in settings and not (run.folder / CHECKPOINT).exists():
            network.load_parent(from_model(read_model(run.folder / settings["from"])))
        losses = Losses(LOSS_WEIGHTS)
        if batches.distils:
            losses = Losses(_DISTILLATION_WEIGHTS, _DISTILLATION_HUBER_DELTA)
        self._trainer = Trainer(network, averaging=AVERAGED_STEPS, device=device, losses=losses)
        self._best_loss, self._best_accuracy = math.inf, math.nan

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        split, steps, size = self._dataset.training, self._trainer.steps, self._batch_size
        numbers = shuffled(split.positions, self._seed, steps * size, size)
        rng = np.random.default_rng([self._seed, steps])
        batch = self._batches.batch(list(map(split.position, numbers)), rng)
        batch = batch.augmented(self._encoding.symmetries, rng)
        losses = self._trainer.step(batch, rate_at(steps, progress))
        return size, {f"{head}_loss": loss for head, loss in losses.items()}

    def evaluate_and_save(self, totals: Mapping[str, Any]) -> Metrics:
        metrics = self._validate()
        loss = metrics.get("held_out_policy_loss", math.inf)
        can_compare = self._dataset.held_out.positions >= _MIN_VALIDATION_POSITIONS
        if loss <= self._best_loss or not can_compare or self._batches.distils:
            self._best_loss = loss
            self._best_accuracy = metrics.get("held_out_accuracy", math.nan)
            notes = {**self._made, **totals, **metrics}
            model = to_model(self._trainer.averaged, self._dataset.game, self._encoding, notes)
            write_model(model, self._run.folder / BEST)
        return metrics | ({"top1": self._best_accuracy} if metrics else {})

    def _validate(self) -> Metrics:
        split, size = self._dataset.held_out, self._batch_size
        numbers = shuffled(split.positions, 0, 0, min(split.positions, _VALIDATION_BATCHES * size))
        loss = hits = 0.0
        for first in range(0, len(numbers), size):
            examples = list(map(split.position, numbers[first : first + size]))
            batch = move_batch(self._encoding, examples)
            losses, outputs = self._trainer.evaluate(batch)
            policy = batch.targets["policy"]
            choices = legal_softmax(outputs["policy"], policy.legal).argmax(1)
            hits += int((choices == policy.labels.argmax(1)).sum())
            loss += losses["policy"] * len(examples)
        totals = {"held_out_policy_loss": loss, "held_out_accuracy": hits}
        return {name: round(total / len(numbers), 4) for name, total in totals.items() if numbers}

    def state(self) -> Arrays:
        return self._trainer.state() | {"best": np.array([self._best_loss, self._best_accuracy])}

    def restore(self, state: Arrays) -> None:
        self._best_loss, self._best_accuracy = state.pop("best").tolist()
        self._trainer.restore(state)
