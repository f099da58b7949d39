"""The training step of `network` in PyTorch, for a GPU. It is also that step's plain twin."""

import numpy as np
import torch
from torch.nn.functional import embedding_bag, hardtanh

from plyforge.learn.evaluation.network import (
    BETA1,
    BETA2,
    EPSILON,
    FIXED_ONE,
    TILE,
    FloatNetwork,
    labels_of,
)
from plyforge.learn.evaluation.packing import BASE, BUCKET, END, FIRST, SparseBatch


class DeviceNetwork:
    """Trains a copy of a network on a device, until `copy_back` is called."""

    def __init__(self, net: FloatNetwork, device: torch.device) -> None:
        self._net, self._device = net, device
        self._state = torch.tensor(net.state, device=device).transpose(1, 2).flatten(2).contiguous()

    def copy_back(self) -> None:
        tiled = self._state.view(*self._state.shape[:2], -1, TILE).transpose(1, 2)
        self._net.state[:] = tiled.cpu().numpy()
        self._net.refresh()

    def step(self, batch: SparseBatch, rate: float, penalty: float) -> None:
        weights, mean, square = self._state
        table = weights.detach().requires_grad_()
        labels = torch.tensor(labels_of(batch), dtype=torch.float32, device=self._device)
        loss = (self._predict(table, batch) - labels).square().sum() / 2
        slope = torch.autograd.grad(loss, table)[0] + penalty * weights
        mean.lerp_(slope, 1 - BETA1)
        square.lerp_(slope.square(), 1 - BETA2)
        weights -= rate * mean / (square.sqrt() + EPSILON)

    def _predict(self, table: torch.Tensor, batch: SparseBatch) -> torch.Tensor:
        shape = self._net.shape
        heads = torch.tensor(batch.heads, dtype=torch.int64, device=self._device)
        rows = torch.tensor(batch.rows.astype(np.int32), device=self._device)
        # The rows of all positions, without the unused room between them.
        sizes = heads[:, END] - heads[:, FIRST]
        firsts, total = sizes.cumsum(0) - sizes, int(np.diff(batch.heads[:, [FIRST, END]]).sum())
        shifts = (heads[:, FIRST] - firsts).repeat_interleave(sizes, output_size=total)
        pairs = rows[shifts + torch.arange(total, device=self._device)].long().view(-1, 2)

        transformer = table[: shape.bias]
        if shape.king_buckets > 1:
            transformer = transformer + table[shape.factoriser :].repeat(shape.king_buckets, 1)
        transformer, bias = _rounded(transformer), _rounded(table[shape.bias])
        sums = [embedding_bag(side, transformer, firsts // 2, mode="sum") for side in pairs.T]
        active = hardtanh(torch.stack(sums, 1) + bias, 0, 1).square().flatten(1)
        outputs = active @ table[shape.bias + 1 : shape.offsets].view(shape.output_buckets, -1).T
        outputs = outputs + table[shape.offsets].view(-1, TILE).sum(0)[: shape.output_buckets]
        chosen = outputs.gather(1, heads[:, BUCKET, None])[:, 0]
        return torch.tanh(chosen + (0 if shape.stands_alone else heads[:, BASE] / self._net.scale))


def _rounded(weights: torch.Tensor) -> torch.Tensor:
    """Rounded as the evaluator will have them. The gradient passes straight through."""
    return weights + ((weights * FIXED_ONE).round() / FIXED_ONE - weights).detach()
