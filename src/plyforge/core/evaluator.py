"""Evaluators: records that carry an evaluation's weights and its state along a line of play.

Alpha-beta is compiled for a game and an evaluator together, so one game can have several
evaluations. An evaluator is a record to which `bind` has attached answers to the hooks here. Each
search thread has its own copy.

A hand-written evaluation keeps its weights as data, so that they can be tuned and loaded. A game
names them in `TERMS`, and its kernel `evaluate_with(weights, pos)` reads each through `weight`.
Then `weights` may be the table of the game's own values, an evaluator that holds other values, or
the tuner's record, which notes the weights that a position reads.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from plyforge.core import contract
from plyforge.jit import Hook, Kernel, Record, hook, kernel, table

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

NOT_KNOWN = -(1 << 30)


class RulesEvaluator(Record):
    """The default evaluator: it keeps nothing and asks the game's own `evaluate`."""


@hook
def evaluate(evaluator: Any, pos: Any, ply: int) -> int:
    """How well the side to move stands in `pos`, which lies `ply` moves below the root."""
    return contract.evaluate(pos)


@hook
def update(evaluator: Any, before: Any, move: int, after: Any, ply: int) -> None:
    """The search has played `move` (NO_MOVE for a null move) from `ply` to `ply + 1`."""


@hook
def tablebase_value(evaluator: Any, pos: Any) -> int:
    """An evaluation from a tablebase, so sure that `pos` needs no search; or NOT_KNOWN.

    It is not a proof, since a draw counter may run out first. So that a win is converted, it should
    be higher the nearer the end is.
    """
    return NOT_KNOWN


@hook
def probe_tablebase(evaluator: Any, pos: Any) -> int:
    """A WDL probe: 1, 0 or -1 if the side to move is proven to win, draw or lose; or NOT_KNOWN.

    The proof must hold whatever came before, as it does just after an irreversible move.
    """
    return NOT_KNOWN


# Tunable weights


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


class _ArrayOrRecordHook(Hook[[Any, int], int]):
    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        is_record = hasattr(argument_types[0], "fields")
        return (Hook if is_record else Kernel).resolve(self, argument_types)


@_ArrayOrRecordHook
def weight(weights: Any, index: int) -> int:
    """One weight. This body serves an array; a record binds its own."""
    return int(weights[index])


@hook
def evaluate_with(weights: Any, pos: Any) -> int:
    """The hand-written evaluation. A record binds the game's kernel of this name, if it has one."""
    return contract.evaluate(pos)


# Tapered evaluation


@kernel(inline=True)
def pair(weights: Any, term: int, index: int = 0) -> int:
    """A term's `index`-th middlegame and endgame weights, packed so that one addition sums both."""
    return weight(weights, term + 2 * index) + (weight(weights, term + 2 * index + 1) << 32)


@kernel(inline=True)
def middlegame_of(score: int) -> int:
    return score << 32 >> 32


@kernel(inline=True)
def endgame_of(score: int) -> int:
    return (score + (1 << 31)) >> 32
