"""Hand-written evaluations whose weights are data, so that they can be tuned and loaded.

A game names its weights in `TERMS`, and its kernel `evaluate_with(weights, pos)` reads each through
`weight`. Then `weights` may be the table of the game's own values, an evaluator that holds others,
or the tuner's record, which notes the weights that a position reads.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from plyforge.core.contract import evaluate
from plyforge.jit import Hook, Kernel, hook, table

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall


class Terms:
    """Named arrays of weights, laid end to end in one table."""

    def __init__(self) -> None:
        self.named: dict[str, Any] = {}

    def add(self, name: str, values: ArrayLike) -> int:
        """Add a term with the game's own values, and return the index of its first weight."""
        first = len(self)
        self.named[name] = np.rint(values).astype(np.int32)
        return first

    def __len__(self) -> int:
        return sum(values.size for values in self.named.values())

    def table(self) -> Any:
        return table(np.concatenate([values.ravel() for values in self.named.values()]), np.int32)

    def split(self, weights: Any) -> dict[str, Any]:
        """A table of weights as arrays by name."""
        ends = np.cumsum([values.size for values in self.named.values()])
        parts = zip(self.named.items(), np.split(weights, ends[:-1]), strict=True)
        return {name: part.reshape(values.shape) for (name, values), part in parts}


class _OfTableOrRecord(Hook[[Any, int], int]):
    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        is_record = hasattr(argument_types[0], "fields")
        return (Hook if is_record else Kernel).resolve(self, argument_types)


@_OfTableOrRecord
def weight(weights: Any, index: int) -> int:
    """One weight. This body serves a table; a record binds its own."""
    return int(weights[index])


@hook
def evaluate_with(weights: Any, pos: Any) -> int:
    """The hand-written evaluation. A record binds the game's kernel of this name, if it has one."""
    return evaluate(pos)
