"""Which child a simulation goes to: the one of greatest urgency.

A proven child has nothing more to teach, so it is never chosen. `guided` has its own answer.
"""

import math
from typing import Any

from plyforge.core.contract import DRAW
from plyforge.core.rollouts import EVEN
from plyforge.jit import Array, hook, kernel
from plyforge.search.mcts.nodes import WIN, MctsNode
from plyforge.search.mcts.proofs import UNPROVEN, result_in
from plyforge.search.mcts.thread import MctsThread

NO_CHILD = 0


@hook
def select(worker: Any, nodes: Array[Any], index: int) -> tuple[int, bool]:
    """The child of a node to go to, and whether a proven draw beside it promises more."""
    return _most_urgent(worker, nodes, nodes[index])


@kernel(inline=True)
def _most_urgent(worker: MctsThread, nodes: Array[MctsNode], parent: MctsNode) -> tuple[int, bool]:
    doubt = worker.exploration**2 * math.log(parent.visits)
    is_plain = worker.rave == 0 and worker.priors == 0
    best, most, has_draw = NO_CHILD, -1.0, False
    for index in range(parent.children, parent.children + parent.count):
        child = nodes[index]
        if child.proof != UNPROVEN:
            has_draw |= result_in(child.proof) == DRAW
            continue
        if not is_plain:
            urgency = _guided(worker, child, doubt)
        elif child.visits == 0:
            return index, False  # children are in random order
        else:
            urgency = _ucb(child, doubt)
        best, most = (index, urgency) if urgency > most else (best, most)
    return best, has_draw and most < EVEN


@kernel(inline=True)
def _ucb(child: MctsNode, doubt: float) -> float:
    """The mean reward, and a bonus for having been tried little (Kocsis and Szepesvari, 2006)."""
    share = 1.0 / child.visits
    return child.reward * (1.0 / WIN) * share + math.sqrt(doubt * share)


@kernel(inline=True)
def _guided(worker: MctsThread, child: MctsNode, doubt: float) -> float:
    """The same with the prior as imagined visits, and blended with RAVE (Gelly and Silver, 2011).

    RAVE's mean has the weight m / (m + n + m * n / rave), for its m visits and the move's own n.
    """
    imagined = max(worker.priors, 1)
    visits = float(child.visits + imagined)
    share = 1.0 / visits
    mean = (child.reward * (1.0 / WIN) + child.prior * imagined) * share
    rave_visits = float(child.rave_visits)
    blend = rave_visits + visits + rave_visits * visits * (1.0 / max(worker.rave, 1))
    return mean + (child.rave_wins - rave_visits * mean) / blend + math.sqrt(doubt * share)
