"""Q values, and PUCT (Silver et al., 2017), by which a simulation goes to the child that maximises

    Q + cpuct * prior * sqrt(N) / (1 + n)

where n is the child's visits and N is the sum of n over all the children. Q is the mean utility for
the side that makes the move: the value, plus a score utility in games that have a score.
"""

import math

from plyforge.core.contract import DRAW, FIRST, FIRST_WINS
from plyforge.jit import kernel
from plyforge.search.mcts.guided.structs import GuidedNode, GuidedThread, Nodes
from plyforge.search.mcts.nodes import NO_CHILD, ROOT
from plyforge.search.mcts.proofs import UNPROVEN, result_in

# A visit in flight counts as this much of a loss. A whole loss would spend most of a batch on moves
# that the policy rejects.
_VIRTUAL_LOSS = 0.25
_CPUCT_BASE = 500  # the visits from which cpuct grows like their logarithm
_PRIOR_STDEV, _PRIOR_STDEV_VISITS = 0.4, 2  # a guess at a new node's deviation, and its weight
_FORCED = 1e6  # more than any difference in score
# The leads that earn half of each score utility, in lengths of the board's side
_STATIC_SCALE, DYNAMIC_SCALE = 2.0, 0.75


@kernel
def select_child(thread: GuidedThread, nodes: Nodes, index: int) -> int:
    """Proven wins and losses are skipped. A proven draw competes, but costs no evaluation."""
    parent, is_root = nodes[index], index == ROOT
    total, visited, visited_policy, best_untried_prior = 0, 0, 0.0, -1.0
    candidates, count = thread.move_list.moves, 0  # that list is free until the leaf is reached
    for number in range(parent.first_child, parent.first_child + parent.child_count):
        child = nodes[number]
        # Most moves are untried, and those differ only in their priors.
        is_untried = child.visits == 0 and child.proof == UNPROVEN
        if is_untried and child.prior <= best_untried_prior:
            continue
        if child.visits:
            total += child.visits
            visited += 1
            visited_policy += child.prior
        if child.is_excluded or is_won_or_lost(thread, child):
            continue
        if is_untried:
            best_untried_prior = child.prior
        candidates[count] = number
        count += 1
    exploration = exploration_factor(thread, parent, total)
    fpu = _first_play_urgency(thread, parent, is_root, visited_policy)
    # Progressive widening for MultiPV: the root tries another move as its visits grow.
    widens = is_root and visited < thread.multipv and visited * visited <= 2 * total
    best, best_score = NO_CHILD, -math.inf
    for number in candidates[:count]:
        child = nodes[number]
        q = q_value(thread, child, parent.sign) if has_q_value(child) else fpu
        score = _with_virtual_loss(child, q) + exploration * child.prior / (1 + child.visits)
        if is_root and _is_forced(thread, child, total, widens):
            score += _FORCED
        if score > best_score:
            best, best_score = number, score
    return best


@kernel(inline=True)
def exploration_factor(thread: GuidedThread, parent: GuidedNode, total: int) -> float:
    """cpuct * sqrt(N): the part of the exploration term that all the children share."""
    cpuct = thread.puct.exploration
    if thread.puct.exploration_growth:
        cpuct += thread.puct.exploration_growth * math.log(1 + total / _CPUCT_BASE)
    # Variance-scaled cpuct: where utilities vary more, a difference in Q is weaker evidence.
    if thread.puct.variance_scaling:
        variance_sum = parent.variance_sum + _PRIOR_STDEV_VISITS * _PRIOR_STDEV**2
        stdev = math.sqrt(variance_sum / (total + _PRIOR_STDEV_VISITS))
        cpuct *= 1 + thread.puct.variance_scaling * (stdev / _PRIOR_STDEV - 1)
    return cpuct * math.sqrt(max(total, 1))


@kernel(inline=True)
def _first_play_urgency(
    thread: GuidedThread, parent: GuidedNode, is_root: bool, visited_policy: float
) -> float:
    """FPU, the Q of an unvisited move: the parent's, minus reduction * sqrt(the visited policy).

    The parent's mean replaces its own evaluation only as far as its visits cover the policy.
    Otherwise one bad move that was tried early would make all the others look bad.
    """
    own = parent.own_value + parent.own_score_utility
    blended = own + visited_policy * visited_policy * (parent.value + parent.score_utility - own)
    reduction = thread.puct.root_first_play if is_root else thread.puct.first_play
    return parent.sign * blended - reduction * math.sqrt(visited_policy)


@kernel(inline=True)
def _with_virtual_loss(child: GuidedNode, q: float) -> float:
    """Virtual loss steers the rest of a batch elsewhere. No mean is changed, so none is undone."""
    if child.in_flight == 0:
        return q
    losses = _VIRTUAL_LOSS * child.in_flight
    return q - (q + 1) * losses / (max(child.visits - child.in_flight, 1) + losses)


@kernel(inline=True)
def _is_forced(thread: GuidedThread, child: GuidedNode, total: int, widens: bool) -> bool:
    """Whether a move at the root gets this visit whatever its score."""
    if child.visits == 0:
        return widens
    return thread.forces_playouts and child.visits < forced_playouts(thread, child, total)


@kernel(inline=True)
def forced_playouts(thread: GuidedThread, child: GuidedNode, total: int) -> float:
    """Forced playouts (Wu, 2019): enough visits to test a move that the noise has proposed.

    They do not bias training, because the policy target is pruned of those that were not earned.
    """
    return math.sqrt(thread.puct.forced_playouts * child.prior * total)


@kernel
def q_value(thread: GuidedThread, child: GuidedNode, sign: int) -> float:
    """Q for the side that makes the move, whose `sign` is the parent's."""
    if is_exact(thread, child):
        return sign * value_of(result_in(child.proof))
    return sign * (child.value + child.score_utility)


@kernel
def has_q_value(child: GuidedNode) -> bool:
    return child.visits > child.in_flight or child.proof != UNPROVEN


@kernel
def is_exact(thread: GuidedThread, child: GuidedNode) -> bool:
    """Whether a proof gives the move's Q. It cannot if the score counts, since it has no score."""
    return child.proof != UNPROVEN and not thread.uses_score


@kernel
def is_won_or_lost(thread: GuidedThread, child: GuidedNode) -> bool:
    return is_exact(thread, child) and result_in(child.proof) != DRAW


@kernel(inline=False)
def score_utility(thread: GuidedThread, lead: float, stdev: float) -> float:
    """What a lead is worth beside the win itself (Wu, 2019).

    The static part is centred on an even game, so that points count even when the game is decided.
    The dynamic part is centred on the root's expected lead, so that they count however lopsided the
    game is. Both are bounded, so that no lead is worth risking the win for.
    """
    if not thread.uses_score:
        return 0.0
    side = math.sqrt(thread.cells)
    static = _expected_arctan(lead, stdev, _STATIC_SCALE * side)
    dynamic = _expected_arctan(lead - thread.expected_lead, stdev, DYNAMIC_SCALE * side)
    return thread.puct.score_weight * static + thread.puct.score_swing * dynamic


@kernel(inline=False)
def _expected_arctan(mean: float, stdev: float, scale: float) -> float:
    """The mean of 2/pi * atan(x / scale) for a normal x, by Gauss-Hermite quadrature."""
    middle, offset = mean / scale, math.sqrt(3.0) * stdev / scale
    total = 4 * math.atan(middle) + math.atan(middle - offset) + math.atan(middle + offset)
    return total / (3 * math.pi)


@kernel
def sign_of(side: int) -> int:
    return 1 if side == FIRST else -1


@kernel
def value_of(result: int) -> float:
    return 0.0 if result == DRAW else 1.0 if result == FIRST_WINS else -1.0
