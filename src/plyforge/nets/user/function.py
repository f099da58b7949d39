"""A Python function as the network of a search."""

import functools
import inspect
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.inference import Floats, NetworkOutput
from plyforge.errors import OptionError
from plyforge.games.encodings import encoding_of
from plyforge.games.user.definitions import load_definition, name_of
from plyforge.nets.model_file import Card, ModelError
from plyforge.nets.user import contract


@dataclass(frozen=True)
class FunctionModel:
    """Stands in for a `Model`, with a function in place of the graph."""

    function: Callable[[Floats], object]
    card: Card
    name: str

    @classmethod
    def of(cls, given: object, game: Game, encoding: Encoding) -> Self:
        """`given` is a function, a PyTorch module, or the `FILE:NAME` of either."""
        name = name_of(given)
        function = load_definition(given) if isinstance(given, str) else given
        if inspect.isclass(function) or not callable(function):
            hint = "; `train` takes a module's class" if inspect.isclass(function) else ""
            raise OptionError(f"zero: the network {name} is not a function of observations{hint}")
        torch = sys.modules.get("torch")  # whoever has a module has imported it
        if torch is not None and isinstance(function, torch.nn.Module):
            function = functools.partial(_call_module, torch, function)
        return cls(function, Card.of(game, encoding, {}), name)


class FunctionNetwork:
    """Checks every answer. The function need not be thread-safe, since calls take turns.

    It may also use its arrays again, so an output holds only until the next call, unless several
    `threads` are to call this.
    """

    heads = ("policy", "value")

    def __init__(self, model: FunctionModel, game: Game, threads: int = 1) -> None:
        self.model, self.encoding = model, encoding_of(game, model.card.encoding)
        self._turn, self._copies = threading.Lock(), threads > 1
        tried = self._call(contract.probe_of(game, self.encoding).observations)
        self._policy_is_logits, self._value_is_logits = (
            not contract.are_probabilities(output) for output in tried
        )

    def evaluate(self, planes: Floats, extras: Floats) -> NetworkOutput:
        policy, value = self._call(contract.observations_of(planes, extras))
        if not self._policy_is_logits:
            policy = np.log(np.maximum(policy, contract.MIN_PROBABILITY))
        if value.shape[1] == 1:
            contract.check_range(self.model.name, value)
            wins = (1 + value.clip(-1, 1)) / 2
            value = np.concatenate([wins, np.zeros_like(wins), 1 - wins], axis=1)
        elif self._value_is_logits:
            value = contract.softmax(value)
        return NetworkOutput(policy, value)

    def _call(self, observations: Floats) -> list[Floats]:
        name = self.model.name
        with self._turn:
            with contract.blaming(name, observations.shape):
                returned = self.model.function(observations)
            heads = contract.heads_of(name, returned)
            outputs = [self._floats(head, heads[head]) for head in self.heads]
        for head, output in zip(self.heads, outputs, strict=True):
            contract.check_shape(name, head, output.shape, len(observations), self.encoding)
            contract.check_numbers(name, head, output)
        return [output.reshape(len(observations), -1) for output in outputs]

    def _floats(self, head: str, output: Any) -> Floats:
        """A PyTorch tensor may be on a GPU, and have gradients."""
        try:
            array = output.detach().float().cpu().numpy() if hasattr(output, "detach") else output
            return np.asarray(array).astype(np.float32, copy=self._copies)
        except (TypeError, ValueError) as error:
            raise ModelError(
                f"the network {self.model.name} gave a {head} that is not an array of numbers: "
                f"{error}"
            ) from None


def _call_module(torch: Any, module: Any, observations: Floats) -> object:
    """Without dropout or changes to batch statistics, and leaving each layer's mode as it was."""
    training = [layer for layer in module.modules() if layer.training]
    like = next(module.parameters(), torch.empty(0))
    try:
        if training:
            module.eval()
        with torch.no_grad():
            return module(torch.from_numpy(observations).to(like))
    finally:
        for layer in training:
            layer.training = True
