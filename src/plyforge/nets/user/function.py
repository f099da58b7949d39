"""A Python function as the network of a search."""

import functools
import inspect
import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.inference import Floats, NetworkOutput, ObservationNetwork, softmax
from plyforge.errors import OptionError
from plyforge.games.encodings import encoding_of
from plyforge.games.user.definitions import load_definition, name_of
from plyforge.nets.model_file import Card, ModelError
from plyforge.nets.user import contract

# Players may share a module, and one must not put it back in training mode under another.
_MODULE_LOCKS = weakref.WeakKeyDictionary[Any, threading.Lock]()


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


class FunctionNetwork(ObservationNetwork):
    """Checks every answer. The function need not be thread-safe, since calls take turns.

    It may also use its arrays again, so an output holds only until the next call, unless several
    `threads` are to call this.
    """

    heads = ("policy", "value")

    def __init__(self, model: FunctionModel, game: Game, threads: int = 1) -> None:
        self.model, self.encoding = model, encoding_of(game, model.card.encoding)
        self._turn, self._copies = threading.Lock(), threads > 1
        tried = self._call(contract.probe_of(game, self.encoding).observations)
        self._are_probabilities = [contract.are_probabilities(output) for output in tried]
        contract.warn_of_winning_chances(model.name, tried[1])

    def evaluate_observations(self, observations: Floats) -> NetworkOutput:
        policy, value = self._call(observations)
        if self._are_probabilities[0]:
            policy = self._logits("policy", policy)
        if value.shape[1] == 1:
            return NetworkOutput(policy, self._results(value))
        if self._are_probabilities[1]:
            value = self._logits("value", value)
        return NetworkOutput(policy, softmax(value))

    def _logits(self, head: str, probabilities: Floats) -> Floats:
        if (least := probabilities.min()) < 0:
            raise ModelError(
                f"the network {self.model.name} gave {least:.4g} in its {head}, which was taken "
                "for probabilities because it lay between 0 and 1 when it was tried"
            )
        logits = probabilities + contract.MIN_PROBABILITY
        return cast(Floats, np.log(logits, out=logits))

    def _results(self, values: Floats) -> Floats:
        """The probabilities of a win, a draw and a loss that have these expected results."""
        if np.abs(values).max() > 1:
            contract.check_range(self.model.name, values)
            values = values.clip(-1, 1)
        results = np.zeros((len(values), 3), np.float32)
        results[:, 0] = wins = (1 + values[:, 0]) / 2
        results[:, 2] = 1 - wins
        return results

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
    with _MODULE_LOCKS.setdefault(module, threading.Lock()), torch.no_grad():
        training = [layer for layer in module.modules() if layer.training]
        like = next(module.parameters(), torch.empty(0))
        try:
            if training:
                module.eval()
            return module(torch.from_numpy(observations).to(like))
        finally:
            for layer in training:
                layer.training = True
