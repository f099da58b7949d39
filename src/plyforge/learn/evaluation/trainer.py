"""The NNUE trainer: its epochs, a learning rate that decays linearly to zero, and checkpoints."""

import functools
import importlib.util
import logging
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from plyforge.arrays import ArrayFormat
from plyforge.errors import InputError, OptionError
from plyforge.learn.evaluation.labels import LabelledGames
from plyforge.learn.evaluation.network import BETA1, BETA2, FloatNetwork, NnueShape, labels_of
from plyforge.learn.evaluation.packing import BASE, Mapper, PackedPositions, pack_file
from plyforge.nets.nnue.evaluation import Evaluation

if TYPE_CHECKING:
    import torch

CHECKPOINT = "nnue.arrays"
_FORMAT = ArrayFormat("nnue-checkpoint", version=1, compressed=False)
_CHECKPOINT_SECONDS = 60.0

_RATE = 2.5e-3
_WARM_UP = 300  # steps. Without it, the first few would switch many units off for good
# L2 regularisation. It is weighed against the sum of the squared errors, so more games weaken it.
_L2_PENALTY = 30.0
# Small batches learn more from an epoch, but a step of Adam costs as much as hundreds of positions.
_BATCH_SIZE, _MIN_BATCHES = 4096, 250
# Below so many positions times epochs times width, a GPU would not repay starting PyTorch.
_WORK_FOR_A_GPU = 2e9

_log = logging.getLogger("plyforge")


@dataclass(frozen=True)
class NnueTrainer:
    """`folder` holds the checkpoint, and for a time the packed positions."""

    folder: Path
    width: int
    epochs: int
    seed: int
    threads: int
    device: str

    def train(self, data: LabelledGames, base: Evaluation) -> Evaluation:
        """`base` with a new network. A checkpoint is used only if it has the same `base.made`."""
        game = base.game
        with (
            thread_pool(self.threads) as each,
            PackedPositions(game, self.folder) as training,
            PackedPositions(game, self.folder) as held_out,
        ):
            _log.info(f"Packing the positions of {len(data.store):,} games")
            for blocks in each(functools.partial(pack_file, data, base), data.numbers):
                training.extend(blocks[0])
                held_out.extend(blocks[1])
            if not len(training):
                raise InputError("the games have no quiet position after their random openings")
            shape = NnueShape.of(game, self.width, base.stands_alone)
            net = FloatNetwork(shape, data.scale, self.seed, each)
            made = base.made | {"positions": len(training)}
            self.fit(net, training, made | {"stands_alone": base.stands_alone}, each)
            made["error_before"], made["error"] = mean_errors(net, held_out, each)
        return replace(base, layers=net.quantised(), made=made)

    def fit(
        self, net: FloatNetwork, positions: PackedPositions, identity: dict[str, Any], each: Mapper
    ) -> None:
        count = len(positions)
        size = min(_BATCH_SIZE, math.ceil(count / _MIN_BATCHES))
        progress, saved_at = self._resume(net, identity), time.perf_counter()
        step, copy_back = self._stepper(net, count)
        for epoch, number, blocks in self._buffers(positions):
            if number < progress["buffers"]:
                continue
            _log.info(
                f"Training on {count:,} positions: epoch {epoch + 1}, "
                f"{progress['positions'] / (self.epochs * count):.0%} done"
            )
            rng = np.random.default_rng([self.seed, epoch, number])
            for batch in positions.batches(blocks, size, rng, each):
                steps = progress["steps"] = progress["steps"] + 1
                progress["positions"] += len(batch.heads)
                rate = _RATE * (1 - progress["positions"] / (self.epochs * count))
                rate *= min(steps / _WARM_UP, 1)
                unbiased = rate * math.sqrt(1 - BETA2**steps) / (1 - BETA1**steps)
                step(batch, unbiased, _L2_PENALTY * len(batch.heads) / count)
            progress["buffers"] += 1
            if time.perf_counter() >= saved_at + _CHECKPOINT_SECONDS:
                copy_back()
                card = {"identity": identity, "progress": progress}
                _FORMAT.write(self.folder / CHECKPOINT, card, {"state": net.state})
                saved_at = time.perf_counter()
        copy_back()

    def _buffers(self, positions: PackedPositions) -> Iterator[tuple[int, int, Any]]:
        """Each buffer's epoch, its number among all, and its blocks."""
        for epoch in range(self.epochs):
            buffers = positions.buffers(np.random.default_rng([self.seed, epoch]))
            for number, blocks in enumerate(buffers, epoch * len(buffers)):
                yield epoch, number, blocks

    def _resume(self, net: FloatNetwork, identity: dict[str, Any]) -> dict[str, int]:
        if (path := self.folder / CHECKPOINT).exists():
            try:
                card, arrays = _FORMAT.read(path)
            except InputError as error:
                raise InputError(f"{error}. Delete it to train from the start") from None
            if card["identity"] == identity and arrays["state"].shape == net.state.shape:
                net.state[:] = arrays["state"]
                net.refresh()
                return dict(card["progress"])
        return {"buffers": 0, "steps": 0, "positions": 0}

    def _stepper(self, net: FloatNetwork, positions: int) -> tuple[Any, Any]:
        """A function that takes a step, and one that brings `net` up to date with those taken."""
        is_small = self.device == "auto" and positions * self.epochs * self.width < _WORK_FOR_A_GPU
        if is_small or (device := gpu_named(self.device)) is None:
            return net.step, lambda: None
        from plyforge.learn.evaluation.gpu import DeviceNetwork

        _log.info(f"Training on {device}")
        copy = DeviceNetwork(net, device)
        return copy.step, copy.copy_back


def gpu_named(name: str) -> "torch.device | None":
    """None means the processor, where our own kernels are quicker than PyTorch."""
    if name == "cpu":
        return None
    if importlib.util.find_spec("torch") is None:
        if name == "auto":
            return None
        raise OptionError(f'device={name} needs PyTorch: in a clone, pip install ".[train]"')
    from plyforge.learn.network.devices import choose_device

    device = choose_device(name)
    return None if device.type == "cpu" else device


@contextmanager
def thread_pool(threads: int) -> Iterator[Mapper]:
    pool = ThreadPoolExecutor(threads, "plyforge-trainer")
    try:
        yield pool.map if threads > 1 else map
    finally:
        pool.shutdown(cancel_futures=True)


def mean_errors(
    net: FloatNetwork, positions: PackedPositions, each: Mapper = map
) -> tuple[float | None, float | None]:
    """The mean squared errors of the hand-written evaluation and of the network, or None."""
    sums, rng = np.zeros(2), np.random.default_rng(0)
    for blocks in positions.buffers(rng):
        for batch in positions.batches(blocks, _BATCH_SIZE, rng, each):
            predictions = np.tanh(batch.heads[:, BASE] / net.scale), net.predict(batch)
            sums += np.square(predictions - labels_of(batch)).sum(1)
    before, after = (sums / len(positions)).tolist() if len(positions) else (None, None)
    return before, after
