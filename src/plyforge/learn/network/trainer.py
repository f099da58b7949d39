"""Gradient steps: the losses, the optimiser, and a moving average of the weights."""

import copy
import functools
import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from plyforge.errors import PlyforgeError
from plyforge.learn.network import devices
from plyforge.learn.network.batches import Batch, Target
from plyforge.learn.network.gradients import Gradients
from plyforge.learn.network.muon import Muon
from plyforge.learn.network.resnet import ResNet, score_unit
from plyforge.learn.network.user_module import UserNetwork
from plyforge.nets.model_file import ModelError
from plyforge.nets.user.contract import blaming

LOSS_WEIGHTS = {"policy": 1.0, "value": 1.0, "reply": 0.15, "ownership": 3.0, "score": 0.5}
_ILLEGAL_LOGIT = -1e4
_MAX_GRADIENT_NORM = 5.0
# Early in training, the average spans only this share of its steps.
_AVERAGED_SHARE = 0.05
_STDEV_PER_MEAN_ERROR = math.sqrt(math.pi / 2)  # of a normal distribution

NetworkT = TypeVar("NetworkT", bound=ResNet | UserNetwork)


class Losses(NamedTuple):
    """Each head's weight, and the error in `score_unit`s at which the score's loss turns linear."""

    weights: Mapping[str, float] = LOSS_WEIGHTS
    huber_delta: float = 1.0


class Trainer(Generic[NetworkT]):
    """`optimiser` is muon, adamw or sgd. Good rates are near 0.005, 0.002 and 0.02.

    `averaged` is an exponential moving average (EMA) of the weights over about `averaging` steps.
    It is the network to play with, since averaging removes the noise of a high learning rate.
    A user's module is trained as it was written: in float32, and in PyTorch's usual layout.
    """

    def __init__(
        self,
        network: NetworkT,
        optimiser: str = "muon",
        weight_decay: float = 0.03,
        averaging: int = 0,
        device: str = "auto",
        losses: Losses = Losses(),  # noqa: B008
    ) -> None:
        devices.keep_freed_memory()
        self.device = devices.choose_device(device)
        is_ours = isinstance(network, ResNet)
        self._users_name = network.name if isinstance(network, UserNetwork) else None
        self._layout = devices.memory_format(self.device) if is_ours else torch.contiguous_format
        self.network = network
        network.to(self.device, memory_format=self._layout)  # type: ignore[call-overload]
        self.averaged: NetworkT = copy.deepcopy(network) if averaging else network
        self.steps = 0
        self._averaging = averaging
        self._loss_weights, self._huber_delta = losses
        self._optimisers = _optimisers(network, optimiser, weight_decay)
        self._in_bfloat16 = is_ours and devices.is_quick_at_bfloat16(self.device)
        self._gradients = Gradients(self.network, self._total_loss)

    def step(self, batch: Batch, rate: float) -> dict[str, float]:
        """Learn from one batch. Returns each head's loss, as a mean over all of the batch."""
        with blaming(self._users_name) if self._users_name else nullcontext():
            losses = self._gradients.take(batch)
        with devices.using_threads(1):  # more would spin for a while afterwards, and hold the cores
            self._optimiser_step(rate)
        return losses

    def _optimiser_step(self, rate: float) -> None:
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        if not norm.isfinite() and self._users_name:
            raise ModelError(
                f"the network {self._users_name} has a NaN or an infinity in its gradients: look "
                "for a root, a logarithm or a division at zero, or try a lower learning rate"
            )
        if not norm.isfinite():
            raise PlyforgeError("training has diverged: try a lower learning rate")
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
        self.steps += 1
        if self._averaging:
            self._update_average()

    @torch.no_grad()
    def evaluate(self, batch: Batch) -> tuple[dict[str, float], dict[str, NDArray[np.float32]]]:
        """The averaged network's losses, and its outputs as `ResNet` gives them."""
        outputs = self._outputs(self.averaged.eval(), batch)
        losses = {head: loss.item() for head, loss in self._losses(outputs, batch).items()}
        return losses, {head: output.cpu().numpy() for head, output in outputs.items()}

    def state(self) -> dict[str, NDArray[Any]]:
        """All that `restore` needs to go on exactly, given a trainer that was made alike."""
        tensors = {"steps": torch.tensor(self.steps)}
        for name, network in self._networks().items():
            tensors |= {f"{name}/{key}": t for key, t in network.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, kept in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{index}/{key}": t for key, t in kept.items()}
        return {name: t.cpu().numpy().copy(order="C") for name, t in tensors.items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for name, array in state.items():
            part, _, key = name.partition("/")
            parts[part][key] = torch.tensor(array)
        self.steps = int(state["steps"])
        for name, network in self._networks().items():
            network.load_state_dict(parts.get(name, parts["network"]))
        for number, optimiser in enumerate(self._optimisers):
            _restore_optimiser(optimiser, parts[f"optimiser{number}"])

    def _networks(self) -> dict[str, NetworkT]:
        return {"network": self.network} | ({"averaged": self.averaged} if self._averaging else {})

    def _outputs(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        planes = self._tensor(batch.planes).contiguous(memory_format=self._layout)
        kind = self.device.type if self._in_bfloat16 else "cpu"
        with torch.autocast(kind, torch.bfloat16, enabled=self._in_bfloat16):
            outputs = network(planes, self._tensor(batch.extras))
        return {head: output.float() for head, output in outputs.items()}

    def _total_loss(self, network: nn.Module, batch: Batch) -> tuple[Tensor, dict[str, float]]:
        losses = self._losses(self._outputs(network, batch), batch)
        total = torch.stack([self._loss_weights[head] * losses[head] for head in losses]).sum()
        return total, {head: loss.item() for head, loss in losses.items()}

    def _losses(self, outputs: Mapping[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        cells, losses = math.prod(batch.planes.shape[2:]), {}
        for head, target in batch.targets.items():
            if head in outputs:
                each = self._sample_losses(head, outputs[head], target, cells)
                weights = 1.0 if target.weights is None else self._tensor(target.weights)
                losses[head] = (each * weights).mean()
        return losses

    def _sample_losses(self, head: str, output: Tensor, target: Target, cells: int) -> Tensor:
        labels = self._tensor(target.labels)
        if head == "score":
            return _score_losses(output, labels / score_unit(cells), self._huber_delta)
        if head == "ownership":  # (1 + tanh x) / 2 is the sigmoid of 2x
            cross_entropy = functional.binary_cross_entropy_with_logits
            return cross_entropy(2 * output, (1 + labels) / 2, reduction="none").mean(1)
        if head == "value" and output.shape[1] == 1:  # the expected result, as in AlphaZero
            return (output[:, 0] - (labels[:, 0] - labels[:, 2])).square()
        if target.legal is not None:
            output = output.masked_fill(~self._tensor(target.legal, torch.bool), _ILLEGAL_LOGIT)
        return -(labels * output.log_softmax(1)).sum(1)

    def _tensor(self, array: NDArray[Any], kind: torch.dtype = torch.float32) -> Tensor:
        array = np.require(array, requirements=["C", "A", "W"])
        return torch.from_numpy(array).to(self.device, kind)

    @torch.no_grad()
    def _update_average(self) -> None:
        span = 1 + min(_AVERAGED_SHARE * self.steps, self._averaging)
        averaged, network = self.averaged, self.network
        for weight, stepped in zip(averaged.parameters(), network.parameters(), strict=True):
            weight.lerp_(stepped, 1 / span)
        for average, newest in zip(averaged.buffers(), network.buffers(), strict=True):
            if average.is_floating_point():  # an attention mask holds infinities
                average.copy_(average.lerp(newest, 1 / span).where(newest.isfinite(), newest))
            else:
                average.copy_(newest)


def _score_losses(output: Tensor, leads: Tensor, delta: float) -> Tensor:
    """The deviation learns the size of the lead's error, and sends no gradient to the lead."""
    lead, deviation = output.unbind(1)
    error = (lead.detach() - leads).abs() * _STDEV_PER_MEAN_ERROR
    huber = functools.partial(functional.huber_loss, reduction="none", delta=delta)
    return huber(lead, leads) + 0.25 * huber(deviation, error)


def _optimisers(
    network: ResNet | UserNetwork, kind: str, decay: float
) -> list[torch.optim.Optimizer]:
    """Muon suits only hidden layers, and leaves the rest to AdamW. Biases and gains never decay."""
    hidden = network.hidden_weights() if kind == "muon" else []
    rest = [p for p in network.weights_in_order() if not any(p is layer for layer in hidden)]
    groups = [
        {"params": [p for p in rest if p.ndim > 1], "weight_decay": decay},
        {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if kind == "sgd":
        return [torch.optim.SGD(groups, momentum=0.9)]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.99))
    return [adam, Muon(hidden, 0.0, decay)] if hidden else [adam]


def _restore_optimiser(optimiser: torch.optim.Optimizer, tensors: Mapping[str, Tensor]) -> None:
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    state: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for name, tensor in tensors.items():
        index, key = name.split("/")
        like = parameters[int(index)]  # its layout in memory decides the order of sums
        state[int(index)][key] = torch.empty_like(like).copy_(tensor) if tensor.ndim else tensor
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
