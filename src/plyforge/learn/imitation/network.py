"""Teaching a residual network to predict recorded moves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.learn.checkpoints import Arrays
from plyforge.learn.imitation.augmentation import with_random_moves
from plyforge.learn.imitation.course import Budget
from plyforge.learn.imitation.dataset import GameDataset, shuffled
from plyforge.learn.imitation.examples import (
    Example,
    legal_softmax,
    move_batch,
    result_targets,
    teacher_targets,
)
from plyforge.learn.network.batches import Batch
from plyforge.learn.network.devices import choose_device, is_quick_at_bfloat16
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.resnet import NetworkShape, new_network
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.runs import BEST, Metrics, Run
from plyforge.learn.selfplay.plan import CHECKPOINT
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import write_model
from plyforge.nets.network import Network

# The policy is the point, and a game's one result is soon learnt by heart.
LOSS_WEIGHTS = {"policy": 1.0, "reply": 0.15, "value": 0.3, "ownership": 2.0, "score": 0.5}
AVERAGED_STEPS = 200
_RATE, _WARMING_STEPS, _FALLING_SHARE, _LAST_RATE = 0.004, 30, 0.7, 0.03
_ONE_TAUGHT_IN = 4
_EXAMINED_BATCHES, _FEWEST_TO_CHOOSE_BY = 32, 500

_SIZES = ((2, 32), (3, 32), (4, 32), (6, 32), (6, 48), (6, 64), (8, 96), (10, 128))
_CELLS_A_WEIGHT = 2600  # of all the positions seen
_OPERATIONS_A_SECOND = {"core": 6e10, "bfloat16 core": 1.2e11, "card": 3e12}


def rate_at(steps: int, progress: float) -> float:
    """A short rise, a plateau, and a long fall."""
    warmth = min((steps + 1) / _WARMING_STEPS, 1.0)
    return _RATE * warmth * min(max((1 - progress) / _FALLING_SHARE, _LAST_RATE), 1.0)


def _weights_in(size: tuple[int, int]) -> int:
    blocks, channels = size
    return 18 * blocks * channels**2


def size_for(
    encoding: Encoding, budget: Budget, positions: float, threads: int, device: str
) -> tuple[int, int]:
    """Blocks and channels, by a rule of thumb: weights and positions seen should grow together."""
    chosen = choose_device(device)
    core = "bfloat16 core" if is_quick_at_bfloat16(chosen) else "core"
    speeds = _OPERATIONS_A_SECOND
    speed = threads * speeds[core] if chosen.type == "cpu" else speeds["card"]
    by_time = math.sqrt(speed * budget.seconds / (6 * _CELLS_A_WEIGHT))
    by_count = (budget.positions or math.inf) * encoding.cells / _CELLS_A_WEIGHT
    weights = min(by_time, by_count, positions * len(encoding.symmetries))
    return min(_SIZES, key=lambda size: abs(math.log(_weights_in(size) / weights)))


@dataclass(frozen=True)
class Syllabus:
    """What a network learns from. A `teacher` labels the heads that it has, but for the policy."""

    corpus: GameDataset
    encoding: Encoding
    teacher: Network | None = None

    @property
    def heads(self) -> set[str]:
        counted = ("score", "ownership") if self.encoding.cell_names else ()
        return {"policy", "reply", "value", *counted}

    def batch(self, examples: Sequence[Example], chance: np.random.Generator) -> Batch:
        """Half of the examples that a teacher labels have strayed, and teach no move."""
        taught = 0 if self.teacher is None else -(-len(examples) // _ONE_TAUGHT_IN)
        astray = taught // 2
        examples = [
            *(with_random_moves(each, chance) for each in examples[:astray]),
            *examples[astray:],
        ]
        batch = move_batch(self.encoding, examples)
        is_recorded = np.arange(len(examples)) >= astray
        targets = {
            head: target.restricted_to(is_recorded) for head, target in batch.targets.items()
        }
        if self.teacher is not None:
            targets |= teacher_targets(self.teacher, examples, taught)
        if self.heads - targets.keys():
            targets = result_targets(self.encoding, examples) | targets
        return Batch(batch.planes, batch.extras, targets)


class NetworkLearner:
    """`best.onnx` is the network that has done best on the held-out games."""

    def __init__(
        self, run: Run, game: Game, syllabus: Syllabus, made: Mapping[str, Any], device: str
    ) -> None:
        self._run, self._game, self._syllabus, self._made = run, game, syllabus, made
        settings, self._encoding = run.settings, syllabus.encoding
        size = settings["blocks"], settings["channels"]
        self._seed = settings["seed"]
        self._batch_size = 32 if _weights_in(size) < 100_000 else 64
        network = new_network(
            NetworkShape.of(self._encoding, *size, True, syllabus.heads), self._seed
        )
        if "from" in settings and not (run.folder / CHECKPOINT).exists():
            network.load_parent(from_model(read_model(run.folder / settings["from"])))
        self._trainer = Trainer(
            network, averaging=AVERAGED_STEPS, device=device, loss_weights=LOSS_WEIGHTS
        )
        self._best_loss, self._best_accuracy = math.inf, math.nan

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        shelf, steps, size = self._syllabus.corpus.learning, self._trainer.steps, self._batch_size
        numbers = shuffled(shelf.positions, self._seed, steps * size, size)
        chance = np.random.default_rng([self._seed, steps])
        batch = self._syllabus.batch(list(map(shelf.position, numbers)), chance)
        batch = batch.augmented(self._encoding.symmetries, chance)
        losses = self._trainer.step(batch, rate_at(steps, progress))
        return size, {f"{head}_loss": loss for head, loss in losses.items()}

    def conclude(self, made: Mapping[str, Any]) -> Metrics:
        figures = self._examine()
        loss = figures.get("held_out_policy_loss", math.inf)
        is_known = self._syllabus.corpus.held_out.positions >= _FEWEST_TO_CHOOSE_BY
        if loss <= self._best_loss or not is_known:
            self._best_loss = loss
            self._best_accuracy = figures.get("held_out_accuracy", math.nan)
            notes = {**self._made, **made, **figures}
            model = to_model(self._trainer.averaged, self._game, self._encoding, notes)
            write_model(model, self._run.folder / BEST)
        return figures | ({"top1": self._best_accuracy} if figures else {})

    def _examine(self) -> Metrics:
        shelf, size = self._syllabus.corpus.held_out, self._batch_size
        numbers = shuffled(shelf.positions, 0, 0, min(shelf.positions, _EXAMINED_BATCHES * size))
        loss = hits = 0.0
        for first in range(0, len(numbers), size):
            examples = list(map(shelf.position, numbers[first : first + size]))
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
