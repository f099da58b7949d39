"""A user's PyTorch module, made to look to the trainer as `ResNet` does."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.errors import OptionError
from plyforge.games.user.definitions import load_definition, name_of
from plyforge.games.user.error_location import accepts_arguments
from plyforge.learn.network.devices import seeded
from plyforge.learn.network.resnet import HEADS
from plyforge.nets.model_file import ModelError
from plyforge.nets.user import contract

_MIN_LOGIT = -1e4  # in place of minus infinity, which a loss cannot multiply by zero
_MIN_HIDDEN_WIDTH = 16


class UserNetwork(nn.Module):
    """`given` is a module, a class or function that makes one, or the `FILE:NAME` of any of those.

    `module` is a copy of it. `heads` are those that it gave when it was tried. They are as
    `ResNet` gives them, except that a value with one column is the expected result itself.
    """

    def __init__(self, given: object, game: Game, encoding: Encoding, seed: int) -> None:
        super().__init__()
        self.name, self._encoding = name_of(given), encoding
        source = load_definition(given) if isinstance(given, str) else given
        with seeded(seed), contract.blaming(self.name):
            self.module = _module_of(source, self.name, encoding).cpu().float()
            probe = contract.probe_of(game, encoding)
            with torch.no_grad():  # this also gives lazy layers their weights
                tried = self.eval()._call(torch.tensor(probe.observations))
        if not any(weight.requires_grad for weight in self.parameters()):
            raise ModelError(f"the network {self.name} has no parameters to train")
        for name, kept in self.module.state_dict().items():
            if not isinstance(kept, Tensor):
                raise ModelError(f"the network {self.name} has {name}, and only tensors are saved")
        self.heads = tuple(tried)
        self._as_probabilities = self._heads_of_probabilities(tried, probe)
        contract.warn_of_winning_chances(self.name, tried["value"].numpy())

    @torch.no_grad()
    def _heads_of_probabilities(self, tried: dict[str, Tensor], probe: contract.Probe) -> list[str]:
        """Those that stay between 0 and 1 with other weights too, as after a softmax.

        New logits may lie there by chance, and a run must be read alike when it is resumed.
        """
        heads: list[str] = [
            head
            for head in ("policy", "value", "reply")
            if head in tried and contract.are_probabilities(tried[head].numpy())
        ]
        if not heads:
            return heads
        with seeded(0), contract.blaming(self.name):
            shaken = copy.deepcopy(self.module)
            for weight in shaken.parameters():
                if weight.requires_grad:
                    weight.add_(torch.randn_like(weight))
            outputs = contract.heads_of(self.name, shaken(torch.tensor(probe.observations)))
        # A NaN, which such weights may well cause, counts for nothing.
        return [head for head in heads if not ((outputs[head] - 0.5).abs() > 0.51).any()]

    def forward(self, planes: Tensor, extras: Tensor) -> dict[str, Tensor]:
        constant_planes = extras[:, :, None, None].expand(-1, -1, *planes.shape[2:])
        outputs = self._call(torch.cat([planes, constant_planes], 1))
        for head in self._as_probabilities:
            outputs[head] = outputs[head].clamp(min=contract.MIN_PROBABILITY).log()
        if not torch.compiler.is_compiling():
            for head in outputs.keys() & {"policy", "reply"}:
                outputs[head] = outputs[head].clamp(min=_MIN_LOGIT)
        return outputs

    def _call(self, observations: Tensor) -> dict[str, Tensor]:
        """The module's heads, each checked and with a row for each observation."""
        count = observations.shape[0]
        if torch.compiler.is_compiling():  # it is being exported, and no size or number is known
            heads = contract.heads_of(self.name, self.module(observations))
            return {head: heads[head].reshape(count, -1).float() for head in self.heads}
        with contract.blaming(self.name, observations.shape):
            heads = contract.heads_of(self.name, self.module(observations))
        return {head: self._checked(head, heads[head], count) for head in HEADS if head in heads}

    def _checked(self, head: str, output: object, count: int) -> Tensor:
        if not isinstance(output, Tensor):
            kind = type(output).__name__
            raise ModelError(f"the network {self.name} gave its {head} as {kind}, not as a tensor")
        contract.check_shape(self.name, head, output.shape, count, self._encoding)
        contract.check_numbers(self.name, head, output.float().numpy(force=True))
        return output.reshape(count, -1).float()

    def hidden_weights(self) -> list[Tensor]:
        """The matrices and convolutions that seem, by their sizes, to be neither first nor last."""
        layers = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.MultiheadAttention)
        ours = {id(w) for m in self.modules() if isinstance(m, layers) for w in m.parameters(False)}
        return [
            weight
            for weight in self.weights_in_order()
            if id(weight) in ours
            and weight.ndim > 1
            and min(len(weight), weight[0].numel()) >= _MIN_HIDDEN_WIDTH
            and len(weight) != self._encoding.policy_size
        ]

    def weights_in_order(self) -> list[Tensor]:
        """By name, so that an optimiser's saved state survives moving lines about in the class."""
        return [weight for _, weight in sorted(self.named_parameters(), key=lambda each: each[0])]

    def load_weights(self, weights: Mapping[str, NDArray[Any]], owner: str) -> None:
        """Take the weights that a run has saved. `owner` names that run in an error."""
        ours = {name: tuple(tensor.shape) for name, tensor in self.module.state_dict().items()}
        theirs = {name: array.shape for name, array in weights.items()}
        for name in sorted(ours.keys() | theirs.keys()):
            if ours.get(name) != theirs.get(name):
                here, there = (shapes.get(name, "missing") for shapes in (ours, theirs))
                raise ModelError(
                    f"the network {self.name} does not fit the weights in {owner}: {name} is "
                    f"{here} in the network and {there} in the run"
                )
        self.module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def _module_of(source: Any, name: str, encoding: Encoding) -> nn.Module:
    if isinstance(source, nn.Module):
        return copy.deepcopy(source)
    is_other_class = inspect.isclass(source) and not issubclass(source, nn.Module)
    if is_other_class or not callable(source):
        raise OptionError(f"the network {name} is not a torch.nn.Module")
    # The empty call comes first: parameters that have defaults may be for other things.
    if accepts_arguments(source, 0):
        made = source()
    elif accepts_arguments(source, 2):
        made = source(encoding.observation_shape, encoding.policy_size)
    else:
        raise OptionError(
            f"the network {name} must be a torch.nn.Module, or make one from no arguments or "
            "from (observation_shape, action_count)"
        )
    if not isinstance(made, nn.Module):
        raise OptionError(f"{name} must make a torch.nn.Module, not {type(made).__name__}")
    return copy.deepcopy(made)
