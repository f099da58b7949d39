"""Chance nodes in the tree. Their children are the outcomes, and a child's `prior` is its odds.

Each outcome gets visits in proportion to its probability, so the mean reward of a chance node is
an expectation, and backup needs no change. A chance node is proven only if all its outcomes are
proven to have one result, which then holds whatever the dice do.
"""

from typing import Any

from plyforge.core.chance import chance_kernel, fraction, weight
from plyforge.core.rng import Chance
from plyforge.jit import Array, kernel
from plyforge.search.mcts.nodes import NO_CHILD, MctsNode
from plyforge.search.mcts.proofs import UNPROVEN, result_in


@chance_kernel
def set_probabilities(pos: Any, outcomes: Array[MctsNode]) -> None:
    total = 0.0
    for child in outcomes:
        total += weight(pos, child.move)
    for child in outcomes:
        child.prior = weight(pos, child.move) / total


@chance_kernel
def select_outcome(pos: Any, rng: Chance, nodes: Array[MctsNode], index: int) -> int:
    """The child to visit, or NO_CHILD if the chance node can be proven.

    This is stratified sampling: an outcome is drawn by how far its visits lag behind its share. So
    six visits to a fair die see each face once, which adds far less noise than six free rolls.
    """
    first, count = nodes[index].first_child, nodes[index].child_count
    visits, result = 1, result_in(nodes[first].proof)
    for child in nodes[first : first + count]:
        visits += child.visits
        result = result if result_in(child.proof) == result else UNPROVEN
    if result != UNPROVEN:
        return NO_CHILD
    total = 0.0
    for child in nodes[first : first + count]:
        total += _lag(child, visits)
    left = fraction(rng) * total
    for number in range(first, first + count - 1):
        left -= _lag(nodes[number], visits)
        if left < 0:
            return number
    return first + count - 1


@kernel(inline=True)
def _lag(child: MctsNode, visits: int) -> float:
    return max(float(child.prior) * visits - child.visits, 0.0)
