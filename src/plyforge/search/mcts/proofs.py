"""Certain results, backed up by minimax (Winands, Bjornsson and Saito, 2008).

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
_PLY = 1 << RESULT_BITS
_NO_WIN = 1 << 15


@kernel
def result_in(proof: int) -> int:
    return proof & RESULT_MASK


@kernel
def prove(nodes: Array[Any], index: int, mover: int) -> bool:
    """Give a node the proof that follows from its children's, if one does."""
    node: MctsNode = nodes[index]
    quickest_win, slowest_loss, draw, is_open = _NO_WIN, UNPROVEN, UNPROVEN, False
    for child in range(node.children, node.children + node.count):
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
        node.proof = quickest_win + _PLY
    elif not is_open:
        node.proof = (slowest_loss if draw == UNPROVEN else draw) + _PLY
    return node.proof != UNPROVEN


@kernel
def is_settled(nodes: Array[MctsNode], mover: int, lines: int) -> bool:
    """Whether the root's best `lines` moves are all proven."""
    root = nodes[ROOT]
    if root.proof == UNPROVEN:
        return False
    wins = unproven = 0
    for child in range(root.children, root.children + root.count):
        wins += result_in(nodes[child].proof) == win_for(mover)
        unproven += nodes[child].proof == UNPROVEN
    return wins >= lines or unproven == 0
