"""Minimax, negamax and alpha-beta: three ways to compute the value of the root to its mover.

Each looks `depth` plies ahead, or to the end of the game, and counts its work on `meter`. Where
it stops short of the end, it asks `evaluate`, or else the game's own evaluation.
"""

import math

from plyforge.textbook.meter import Meter
from plyforge.textbook.nodes import Evaluate, Nested, Node, as_node, sign, static_value


def minimax(
    root: "Node | Nested",
    depth: float = math.inf,
    meter: Meter | None = None,
    *,
    evaluate: Evaluate = None,
) -> float:
    """The root's side takes the largest value among its moves, and the other side the smallest."""
    top, meter = as_node(root), meter or Meter()

    def value(node: Node, depth: float) -> float:
        moves = node.legal_moves() if depth > 0 else []
        meter.visit(is_leaf=not moves)
        if not moves:
            return sign(top, node) * static_value(node, evaluate)
        values = [value(node.play(move), depth - 1) for move in moves]
        return max(values) if node.to_move == top.to_move else min(values)

    return value(top, depth)


def negamax(
    root: "Node | Nested",
    depth: float = math.inf,
    meter: Meter | None = None,
    *,
    evaluate: Evaluate = None,
) -> float:
    """Minimax with one case instead of two: my value is the negative of my opponent's."""
    node, meter = as_node(root), meter or Meter()
    moves = node.legal_moves() if depth > 0 else []
    meter.visit(is_leaf=not moves)
    if not moves:
        return static_value(node, evaluate)
    children = (node.play(move) for move in moves)
    return max(
        sign(node, child) * negamax(child, depth - 1, meter, evaluate=evaluate)
        for child in children
    )


def alphabeta(
    root: "Node | Nested",
    depth: float = math.inf,
    meter: Meter | None = None,
    alpha: float = -math.inf,
    beta: float = math.inf,
    *,
    evaluate: Evaluate = None,
) -> float:
    """Fail-soft alpha-beta: negamax, less the moves that cannot matter (Knuth and Moore, 1975).

    The side to move can already get `alpha` elsewhere, and its opponent can already hold it to
    `beta`. A result between the two is exact. One at or below `alpha` is only an upper bound, and
    one at or above `beta` only a lower bound.
    """
    node, meter = as_node(root), meter or Meter()
    moves = node.legal_moves() if depth > 0 else []
    meter.visit(is_leaf=not moves)
    if not moves:
        return static_value(node, evaluate)
    best = -math.inf
    for move in moves:
        child = node.play(move)
        if child.to_move == node.to_move:
            best = max(best, alphabeta(child, depth - 1, meter, alpha, beta, evaluate=evaluate))
        else:
            best = max(best, -alphabeta(child, depth - 1, meter, -beta, -alpha, evaluate=evaluate))
        alpha = max(alpha, best)
        if alpha >= beta:
            break  # a beta cutoff: the opponent will avoid this node, however good the rest are
    return best


def solve(tree: Nested) -> tuple[int, int]:
    """The value of a tree whose root maximises, and how many leaves alpha-beta read to find it.

    It goes from left to right and cuts on equality.

    >>> solve([[3, 12, 8], [2, 4, 6], [14, 5, 2]])
    (3, 7)
    """
    meter = Meter()
    return int(alphabeta(tree, meter=meter)), meter.leaves
