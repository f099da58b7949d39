"""A root search that improves on the policy even with few simulations (Danihelka et al., 2022).

A move's merit is log(prior) + its Gumbel noise + a multiple of its worth. The moves of most merit
get equal visits, then the better half of them, and so on.
"""

import math

from plyforge.jit import Array, highest_bit, kernel
from plyforge.search.mcts.guided.structs import GuidedNode, GuidedThread
from plyforge.search.mcts.guided.worth import is_decided, is_known, worth
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.selection import NO_CHILD

_BASE_VISITS = 50
_PER_ROUND = 1e6  # more than any difference in merit


@kernel
def visits_due(done: int, budget: int, moves: int) -> int:
    """How many visits the move that gets the next one has had, in a halving from `moves` moves."""
    if moves <= 1:
        return done
    phases, visits = highest_bit(moves - 1) + 1, 0
    while True:
        rounds = max(budget // (phases * moves), 1)
        if done < rounds * moves:
            return visits + done // moves
        done, visits, moves = done - rounds * moves, visits + rounds, max(moves // 2, 2)


@kernel(inline=False)
def next_move(scout: GuidedThread, nodes: Array[GuidedNode]) -> int:
    """The child that the simulation under way visits."""
    root, moves = nodes[ROOT], 0
    for child in nodes[root.children : root.children + root.count]:
        moves += not child.is_barred
    done = root.visits - root.kept - 1
    return best_move(
        scout, nodes, visits_due(done, scout.budget, min(moves, scout.method.gumbel)), 1
    )


@kernel(inline=False)
def best_move(scout: GuidedThread, nodes: Array[GuidedNode], visits: int, noise: float) -> int:
    """The undecided child of most merit, among those whose new visits are nearest to `visits`."""
    root = nodes[ROOT]
    scale, untried = _terms(scout, nodes)
    best, most = NO_CHILD, -math.inf
    for index in range(root.children, root.children + root.count):
        child = nodes[index]
        if child.is_barred or is_decided(scout, child):
            continue
        merit = _merit(scout, child, root.sign, scale, untried) + noise * child.gumbel
        merit -= _PER_ROUND * abs(child.visits - child.kept - visits)
        if merit > most:
            best, most = index, merit
    return best


@kernel
def winner(scout: GuidedThread, nodes: Array[GuidedNode], noise: float) -> int:
    """The best of the moves that lasted to the end of the halving."""
    root, most = nodes[ROOT], 0
    for child in nodes[root.children : root.children + root.count]:
        most = max(most, child.visits - child.kept)
    return best_move(scout, nodes, most, noise)


@kernel
def improved_policy(scout: GuidedThread, nodes: Array[GuidedNode], weights: Array[float]) -> None:
    """Weights in proportion to the softmax of the merits without their noise."""
    root, most = nodes[ROOT], -math.inf
    scale, untried = _terms(scout, nodes)
    for offset in range(root.count):
        child = nodes[root.children + offset]
        weights[offset] = _merit(scout, child, root.sign, scale, untried)
        if is_decided(scout, child):
            weights[offset] = -math.inf
        most = max(most, weights[offset])
    for offset in range(root.count):
        weights[offset] = math.exp(weights[offset] - most)


@kernel
def _merit(
    scout: GuidedThread, child: GuidedNode, sign: int, scale: float, untried: float
) -> float:
    return math.log(child.prior) + scale * (
        worth(scout, child, sign) if is_known(child) else untried
    )


@kernel(inline=False)
def _terms(scout: GuidedThread, nodes: Array[GuidedNode]) -> tuple[float, float]:
    """The multiple of a worth in a merit, and the worth that "completes" an untried move.

    That is the network's value, mixed with the mean under the policy of the moves tried.
    """
    root = nodes[ROOT]
    total, most, priors, worths = 0, 0, 0.0, 0.0
    for child in nodes[root.children : root.children + root.count]:
        if is_known(child):
            total, most = total + child.visits, max(most, child.visits)
            priors += child.prior
            worths += child.prior * worth(scout, child, root.sign)
    own = root.sign * (root.own_value + root.own_bonus)
    untried = (own + total * worths / priors) / (1 + total) if total else own
    return (_BASE_VISITS + most) * scout.method.gumbel_sharpness, untried
