"""Gumbel AlphaZero's root search (Danihelka et al., 2022), which needs few simulations.

A move's score is g + log(prior) + sigma(Q), where g is Gumbel noise and

    sigma(Q) = (c_visit + the most visits of any move) * c_scale * Q

Taking the best scores samples moves from the policy without replacement (the Gumbel top-k trick).
Sequential halving gives those moves equal visits, keeps the better half, and repeats. The same
noise is used throughout, so with correct Q values the winner is no worse than the policy's choice.
"""

import math

from plyforge.core.rng import Chance, below
from plyforge.jit import highest_bit, kernel
from plyforge.search.mcts.guided.puct import has_q_value, is_won_or_lost, q_value
from plyforge.search.mcts.guided.structs import GuidedNode, GuidedThread, Nodes
from plyforge.search.mcts.nodes import NO_CHILD, ROOT

_UNIFORM_STEPS = 1 << 52
_C_VISIT = 50
_PER_VISIT = 1e6  # more than any difference in score


@kernel(inline=False)
def uniform(chance: Chance) -> float:
    """A random number strictly between 0 and 1."""
    return (below(chance, _UNIFORM_STEPS) + 0.5) / _UNIFORM_STEPS


@kernel
def gumbel_variate(chance: Chance) -> float:
    return -math.log(-math.log(uniform(chance)))


@kernel
def scheduled_visits(done: int, budget: int, moves: int) -> int:
    """Sequential halving from `moves` moves: how many visits the next move to be visited has."""
    if moves <= 1:
        return done
    phases, visits = highest_bit(moves - 1) + 1, 0
    while True:
        rounds = max(budget // (phases * moves), 1)
        if done < rounds * moves:
            return visits + done // moves
        done, visits, moves = done - rounds * moves, visits + rounds, max(moves // 2, 2)


@kernel(inline=False)
def select_child(thread: GuidedThread, nodes: Nodes) -> int:
    """The child of the root that the current simulation visits."""
    root, moves = nodes[ROOT], 0
    for child in nodes[root.first_child : root.first_child + root.child_count]:
        moves += not child.is_excluded
    done = root.visits - root.reused_visits - 1
    visits = scheduled_visits(done, thread.gumbel_budget, min(moves, thread.puct.gumbel))
    return _best_child(thread, nodes, visits, 1)


@kernel
def winner(thread: GuidedThread, nodes: Nodes, noise_scale: float) -> int:
    """The best of the children that lasted to the end of the halving."""
    root, max_visits = nodes[ROOT], 0
    for child in nodes[root.first_child : root.first_child + root.child_count]:
        max_visits = max(max_visits, child.visits - child.reused_visits)
    return _best_child(thread, nodes, max_visits, noise_scale)


@kernel(inline=False)
def _best_child(thread: GuidedThread, nodes: Nodes, visits: int, noise_scale: float) -> int:
    """The child with the best score, among those whose new visits are nearest to `visits`."""
    root = nodes[ROOT]
    scale, mixed_value = _scale_and_mixed_value(thread, nodes)
    best, best_score = NO_CHILD, -math.inf
    for index in range(root.first_child, root.first_child + root.child_count):
        child = nodes[index]
        if child.is_excluded or is_won_or_lost(thread, child):
            continue
        score = _logit(thread, child, root.sign, scale, mixed_value)
        score += noise_scale * child.gumbel_noise
        score -= _PER_VISIT * abs(child.visits - child.reused_visits - visits)
        if score > best_score:
            best, best_score = index, score
    return best


@kernel
def improved_policy(thread: GuidedThread, nodes: Nodes) -> None:
    """Put the unnormalised policy target in `move_weights`: prior * exp(sigma(completed Q))."""
    root, weights, max_logit = nodes[ROOT], thread.move_weights, -math.inf
    scale, mixed_value = _scale_and_mixed_value(thread, nodes)
    for offset, child in enumerate(nodes[root.first_child : root.first_child + root.child_count]):
        logit = _logit(thread, child, root.sign, scale, mixed_value)
        weights[offset] = -math.inf if is_won_or_lost(thread, child) else logit
        max_logit = max(max_logit, weights[offset])
    for offset in range(root.child_count):
        weights[offset] = math.exp(weights[offset] - max_logit)


@kernel
def _logit(
    thread: GuidedThread, child: GuidedNode, sign: int, scale: float, mixed_value: float
) -> float:
    completed_q = q_value(thread, child, sign) if has_q_value(child) else mixed_value
    return math.log(child.prior) + scale * completed_q


@kernel(inline=False)
def _scale_and_mixed_value(thread: GuidedThread, nodes: Nodes) -> tuple[float, float]:
    """The factor in sigma, and the value that completes the Q of an unvisited move.

    That value mixes the network's own with the mean Q of the visited moves, weighted by prior.
    """
    root = nodes[ROOT]
    total, max_visits, prior_sum, q_sum = 0, 0, 0.0, 0.0
    for child in nodes[root.first_child : root.first_child + root.child_count]:
        if has_q_value(child):
            total, max_visits = total + child.visits, max(max_visits, child.visits)
            prior_sum += child.prior
            q_sum += child.prior * q_value(thread, child, root.sign)
    own = root.sign * (root.own_value + root.own_score_utility)
    mixed_value = (own + total * q_sum / prior_sum) / (1 + total) if total else own
    return (_C_VISIT + max_visits) * thread.puct.sharpness, mixed_value
