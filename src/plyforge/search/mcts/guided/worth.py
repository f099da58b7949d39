"""What a move in the tree is worth to the side that makes it."""

from plyforge.core.contract import DRAW, FIRST, FIRST_WINS
from plyforge.jit import kernel
from plyforge.search.mcts.guided.structs import GuidedNode, GuidedThread
from plyforge.search.mcts.proofs import UNPROVEN, result_in


@kernel
def sign_of(side: int) -> int:
    return 1 if side == FIRST else -1


@kernel
def value_of(result: int) -> float:
    return 0.0 if result == DRAW else 1.0 if result == FIRST_WINS else -1.0


@kernel
def is_certain(scout: GuidedThread, child: GuidedNode) -> bool:
    return child.proof != UNPROVEN and not scout.by_margin


@kernel
def is_known(child: GuidedNode) -> bool:
    """Whether the move has a worth yet."""
    return child.visits > child.pending or child.proof != UNPROVEN


@kernel
def worth(scout: GuidedThread, child: GuidedNode, sign: int) -> float:
    if is_certain(scout, child):
        return sign * value_of(result_in(child.proof))
    return sign * (child.value + child.bonus)


@kernel
def is_decided(scout: GuidedThread, child: GuidedNode) -> bool:
    """Whether a move is a proven win or loss, which more visits can teach nothing about."""
    return is_certain(scout, child) and result_in(child.proof) != DRAW
