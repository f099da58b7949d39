"""A batch's gradient, with a part of the batch for each thread.

PyTorch's own threads share every layer, so a small network's planes are forever passing from one
core's cache to another's. Here each thread takes its part through the whole network, and normalises
it by that part's statistics.
"""

import copy
import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from plyforge.learn.network.batches import Batch
from plyforge.learn.network.devices import using_threads
from plyforge.learn.network.resnet import ResNet

Losses = Callable[[ResNet, Batch], tuple[Tensor, dict[str, float]]]
"""Gives the loss to descend and the figures to report, all as means over the batch."""

_LEAST_SAMPLES, _LEAST_ACTIVATIONS = 8, 40_000  # of a part; the second is for one layer


class Gradients:
    def __init__(self, network: ResNet, losses: Losses) -> None:
        self._weights, self._losses = list(network.parameters()), losses
        self._twins = [network]  # the others share its weights, but not its running statistics

    def take(self, batch: Batch) -> dict[str, float]:
        """Set each weight's `grad`, and return the figures."""
        count, network = self._count_parts(batch), self._twins[0]
        while len(self._twins) < count:
            self._twins.append(copy.deepcopy(network, {id(w): w for w in self._weights}))
        work = functools.partial(self._of_part, whole=len(batch.planes))
        first, *rest = zip(self._twins, batch.parts(count), strict=False)
        with using_threads(1):
            others = [_helpers().submit(work, *job) for job in rest]
            found = [work(*first), *(other.result() for other in others)]
            for weight, *slopes in zip(self._weights, *(part for part, _ in found), strict=True):
                is_used = slopes[0] is not None
                weight.grad = functools.reduce(torch.add, slopes) if is_used else None
        return {name: sum(figures[name] for _, figures in found) for name in found[0][1]}

    def _count_parts(self, batch: Batch) -> int:
        if not self._weights[0].is_cpu:
            return 1
        activations = batch.planes[:, 0].size * self._twins[0].shape.channels
        most = min(len(batch.planes) // _LEAST_SAMPLES, activations // _LEAST_ACTIVATIONS)
        return max(min(torch.get_num_threads(), most), 1)

    def _of_part(
        self, twin: ResNet, part: Batch, whole: int
    ) -> tuple[tuple[Tensor, ...], dict[str, float]]:
        share = len(part.planes) / whole
        loss, figures = self._losses(twin.train(), part)
        slopes = torch.autograd.grad(share * loss, self._weights, allow_unused=True)
        return slopes, {name: share * figure for name, figure in figures.items()}


@functools.cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(None, "training", torch.set_num_threads, (1,))
