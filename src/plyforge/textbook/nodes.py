"""What the textbook searches: a game's `State`, or a `Tree` of nested lists that acts like one.

Every value is for the side to move. A finished game is worth WIN, 0 or -WIN, and anything between
is an evaluation.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeAlias

from plyforge.core.game import Side, State
from plyforge.errors import InputError

WIN = 1_000_000

Nested: TypeAlias = "int | Sequence[Nested]"


@dataclass(frozen=True, eq=False)
class Tree:
    """A nested list as a game: a move picks an item, from "0", and an integer ends the game.

    The first side moves at the root and wants a large integer; the second wants a small one.
    """

    content: Nested
    to_move: Side = "first"
    threatened = False

    def __post_init__(self) -> None:
        is_branch = isinstance(self.content, list | tuple) and len(self.content) > 0
        if not (is_branch or isinstance(self.content, Integral)):
            raise InputError(f"a tree is an integer or a list of trees, not {self.content!r}")

    def legal_moves(self) -> list[str]:
        count = len(self.content) if isinstance(self.content, Sequence) else 0
        return [str(index) for index in range(count)]

    def noisy_moves(self) -> list[str]:
        return []

    def play(self, move: str) -> "Tree":
        assert isinstance(self.content, Sequence)
        return Tree(self.content[int(move)], "second" if self.to_move == "first" else "first")

    def evaluate(self) -> int:
        """A leaf's integer. Nothing is known of a list until it is searched."""
        if isinstance(self.content, Sequence):
            return 0
        return int(self.content) if self.to_move == "first" else -int(self.content)


Node: TypeAlias = State | Tree
Evaluate: TypeAlias = Callable[[Any], float] | None
"""A function that says how well the side to move stands, to use in place of the game's own."""


def as_node(root: "Node | Nested") -> Node:
    """A node for a search that knows nothing of dice."""
    if isinstance(root, State):
        root.game.require_no_chance("textbook minimax")
    return root if isinstance(root, State | Tree) else Tree(root)


def static_value(node: Node, evaluate: Evaluate = None) -> float:
    """What a node is worth without looking ahead: its outcome, or else its evaluation.

    An evaluation is kept short of WIN, so that it is never taken for a result.
    """
    if isinstance(node, Tree):
        return _evaluated(node, evaluate) if node.legal_moves() else node.evaluate()
    if node.outcome is None:
        return max(1 - WIN, min(_evaluated(node, evaluate), WIN - 1))
    if node.outcome.winner is None:
        return 0
    return WIN if node.outcome.winner == node.to_move else -WIN


def _evaluated(node: Node, evaluate: Evaluate) -> float:
    if evaluate is None:
        return node.evaluate()
    try:
        value: object = evaluate(node)
    except Exception as error:
        error.add_note(f"The search had called evaluate on {node!r}.")
        raise
    if not isinstance(value, Real) or math.isnan(value):
        raise InputError(f"evaluate must return a number, but gave {value!r} for {node!r}")
    return int(value) if isinstance(value, Integral) else float(value)


def sign(node: Node, other: Node) -> int:
    """1 if the same side moves in both, otherwise -1. A side may move twice running."""
    return 1 if node.to_move == other.to_move else -1
