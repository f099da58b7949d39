"""Data-parallel gradients on a processor: each thread takes a shard of the batch.

PyTorch's own threads share every layer, so a small network's planes are forever passing from one
core's cache to another's. Here each thread takes its shard through the whole network, and batch
normalisation uses that shard's statistics (ghost batch normalisation).

A user's module takes the whole batch on PyTorch's threads, since it need not be thread-safe.
"""

import copy
import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor, nn

from plyforge.learn.network.batches import Batch
from plyforge.learn.network.devices import using_threads
from plyforge.learn.network.resnet import ResNet

Losses = Callable[[nn.Module, Batch], tuple[Tensor, dict[str, float]]]
"""Gives the loss to minimise and the metrics to report, all as means over the batch."""

_MIN_SAMPLES, _MIN_ACTIVATIONS = 8, 40_000  # of a shard; the second is for one layer
_THREAD_POOL = ThreadPoolExecutor(None, "training", torch.set_num_threads, (1,))


class Gradients:
    def __init__(self, network: nn.Module, losses: Losses) -> None:
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._losses = losses
        self._replicas = [network]  # the others share its weights, but not its running statistics

    def take(self, batch: Batch) -> dict[str, float]:
        """Set each weight's `grad`, and return the metrics."""
        count, network = self._count_shards(batch), self._replicas[0]
        while len(self._replicas) < count:
            self._replicas.append(copy.deepcopy(network, {id(w): w for w in self._weights}))
        work = functools.partial(self._backward, batch_size=len(batch.planes))
        first, *rest = zip(self._replicas, batch.shards(count), strict=False)
        with using_threads(1 if isinstance(network, ResNet) else torch.get_num_threads()):
            others = [_THREAD_POOL.submit(work, *job) for job in rest]
            results = [work(*first), *(other.result() for other in others)]
            by_shard = [gradients for gradients, _ in results]
            for weight, *gradients in zip(self._weights, *by_shard, strict=True):
                is_used = gradients[0] is not None
                weight.grad = functools.reduce(torch.add, gradients) if is_used else None
        return {name: sum(metrics[name] for _, metrics in results) for name in results[0][1]}

    def _count_shards(self, batch: Batch) -> int:
        network = self._replicas[0]
        if not (isinstance(network, ResNet) and self._weights[0].is_cpu):
            return 1
        activations = batch.planes[:, 0].size * network.shape.channels
        limit = min(len(batch.planes) // _MIN_SAMPLES, activations // _MIN_ACTIVATIONS)
        return max(min(torch.get_num_threads(), limit), 1)

    def _backward(
        self, replica: nn.Module, shard: Batch, batch_size: int
    ) -> tuple[tuple[Tensor, ...], dict[str, float]]:
        share = len(shard.planes) / batch_size
        loss, metrics = self._losses(replica.train(), shard)
        gradients = torch.autograd.grad(share * loss, self._weights, allow_unused=True)
        return gradients, {name: share * metric for name, metric in metrics.items()}
