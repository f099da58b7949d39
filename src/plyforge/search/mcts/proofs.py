"""MCTS-Solver (Winands, Bjornsson and Saito, 2008): certain results, backed up by minimax.

A node's proof is `plies << 2 | result`, or UNPROVEN. The result is the contract's, so it does not
depend on whose turn it is. The winner needs no more than `plies`, but may have a quicker way.
"""

from typing import Any

from plyforge.core.contract import DRAW, ONGOING, win_for
from plyforge.jit import Array, kernel
from plyforge.search.mcts.nodes import ROOT, MctsNode

UNPROVEN = ONGOING
RESULT_BITS = 2
RESULT_MASK = (1 << RESULT_BITS) - 1
ONE_PLY = 1 << RESULT_BITS
_NO_WIN = 1 << 15


@kernel
def result_in(proof: int) -> int:
    return proof & RESULT_MASK


@kernel
def prove(nodes: Array[Any], index: int, mover: int) -> bool:
    """Prove a node from its children: one winning move is enough, and else all must be proven."""
    node: MctsNode = nodes[index]
    quickest_win, slowest_loss, draw, is_open = _NO_WIN, UNPROVEN, UNPROVEN, False
    for child in range(node.first_child, node.first_child + node.child_count):
        proof = nodes[child].proof
        if proof == UNPROVEN:
            is_open = True
        elif result_in(proof) == win_for(mover):
            quickest_win = min(quickest_win, proof)
        elif result_in(proof) == DRAW:
            draw = proof
        else:
            slowest_loss = max(slowest_loss, proof)
    if quickest_win != _NO_WIN:
        node.proof = quickest_win + ONE_PLY
    elif not is_open:
        node.proof = (slowest_loss if draw == UNPROVEN else draw) + ONE_PLY
    return node.proof != UNPROVEN


@kernel
def are_lines_proven(nodes: Array[MctsNode], mover: int, multipv: int) -> bool:
    """Whether the root's best `multipv` moves are all proven."""
    root = nodes[ROOT]
    if root.proof == UNPROVEN:
        return False
    wins = unproven = 0
    for child in range(root.first_child, root.first_child + root.child_count):
        wins += result_in(nodes[child].proof) == win_for(mover)
        unproven += nodes[child].proof == UNPROVEN
    return wins >= multipv or unproven == 0
