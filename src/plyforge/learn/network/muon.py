"""Muon (Jordan et al., 2024): momentum, with each layer's step made orthogonal.

A gradient is dominated by a few directions. Giving all directions a step of one length learns the
rare ones sooner. PyTorch's own Muon takes no convolutions, and computes in bfloat16 on every chip.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_NEWTON_SCHULZ_STEPS = 5
# The paper's odd polynomial, whose iteration carries every singular value to near one.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.7750, 2.0315
# The typical root mean square of Adam's update, so that both can share a learning rate.
_UPDATE_RMS = 0.2


class Muon(torch.optim.Optimizer):
    def __init__(self, layers: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(layers, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for layer in group["params"]:
            if layer.grad is not None:
                by_shape[layer.shape].append(layer)
        for layers in by_shape.values():
            updates = [self._nesterov_update(layer).flatten(1) for layer in layers]
            steps = orthogonal(torch.stack(updates))
            length = group["lr"] * _UPDATE_RMS * math.sqrt(max(steps.shape[1:]))
            for layer, step in zip(layers, steps, strict=True):
                layer.mul_(1 - group["lr"] * group["weight_decay"])
                layer.sub_(step.reshape(layer.shape), alpha=length)

    def _nesterov_update(self, layer: Any) -> Tensor:
        state = self.state[layer]
        if not state:
            state["momentum"] = torch.zeros_like(layer)
        state["momentum"].lerp_(layer.grad, 1 - _MOMENTUM)
        return torch.lerp(layer.grad, state["momentum"], _MOMENTUM)


def orthogonal(matrices: Tensor) -> Tensor:
    """Each matrix with its singular values brought near one, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonal(matrices.mT).mT
    x: Tensor = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = _LINEAR * x + (_CUBIC * gram + _QUINTIC * gram @ gram) @ x
    return x
