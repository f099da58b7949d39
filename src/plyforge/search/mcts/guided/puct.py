"""Which child a guided simulation goes to: the one of greatest urgency (Silver et al., 2017).

    urgency = worth + weight * prior * sqrt(the parent's visits) / (1 + the child's)

A proven draw is chosen like any other move, and costs no evaluation.
"""

import math

from plyforge.jit import Array, kernel
from plyforge.search.mcts.guided import gumbel
from plyforge.search.mcts.guided.structs import GuidedNode, GuidedThread
from plyforge.search.mcts.guided.worth import is_decided, is_known, worth
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.selection import NO_CHILD

# A visit that waits for the network counts as this much of a loss. A whole one would spend most of
# a batch on moves that the policy rejects.
_VIRTUAL_LOSS = 0.25
_GROWTH_VISITS = 500
_USUAL_DEVIATION, _IMAGINED_VISITS = 0.4, 2  # the guess at a node's scatter, and its weight
_FORCED = 1e6


@kernel
def select(scout: GuidedThread, nodes: Array[GuidedNode], index: int) -> tuple[int, bool]:
    is_root = index == ROOT
    if is_root and scout.budget:
        return gumbel.next_move(scout, nodes), False
    parent = nodes[index]
    total, tried, tried_prior = 0, 0, 0.0
    for child in nodes[parent.children : parent.children + parent.count]:
        if child.visits:
            total, tried, tried_prior = total + child.visits, tried + 1, tried_prior + child.prior
    appeal = prior_weight(scout, parent, total)
    first_play = _first_play(scout, parent, is_root, tried_prior)
    wants_new_line = is_root and tried < scout.lines and tried * tried <= 2 * total
    best, most = NO_CHILD, -math.inf
    for number in range(parent.children, parent.children + parent.count):
        child = nodes[number]
        if child.is_barred or is_decided(scout, child):
            continue
        value = worth(scout, child, parent.sign) if is_known(child) else first_play
        urgency = _discounted(child, value) + appeal * child.prior / (1 + child.visits)
        if is_root and _is_owed(scout, child, total, wants_new_line):
            urgency += _FORCED
        if urgency > most:
            best, most = number, urgency
    return best, False


@kernel(inline=True)
def prior_weight(scout: GuidedThread, parent: GuidedNode, total: int) -> float:
    """What a whole prior adds to an untried child's urgency, when the children have `total`."""
    weight = scout.method.exploration
    if scout.method.exploration_growth:
        weight += scout.method.exploration_growth * math.log(1 + total / _GROWTH_VISITS)
    if scout.method.volatility:
        scatter = parent.scatter + _IMAGINED_VISITS * _USUAL_DEVIATION**2
        deviation = math.sqrt(scatter / (total + _IMAGINED_VISITS))
        weight *= 1 + scout.method.volatility * (deviation / _USUAL_DEVIATION - 1)
    return weight * math.sqrt(max(total, 1))


@kernel(inline=True)
def _first_play(
    scout: GuidedThread, parent: GuidedNode, is_root: bool, tried_prior: float
) -> float:
    """An untried move's worth: the parent's, less the more of the policy has been tried.

    The parent's mean counts only as far as its visits cover the policy, lest one bad move tried
    early make all the rest look bad.
    """
    own = parent.own_value + parent.own_bonus
    trusted = own + tried_prior * tried_prior * (parent.value + parent.bonus - own)
    reduction = scout.method.root_first_play if is_root else scout.method.first_play
    return parent.sign * trusted - reduction * math.sqrt(tried_prior)


@kernel(inline=True)
def _discounted(child: GuidedNode, value: float) -> float:
    if child.pending == 0:
        return value
    losses = _VIRTUAL_LOSS * child.pending
    return value - (value + 1) * losses / (max(child.visits - child.pending, 1) + losses)


@kernel(inline=True)
def _is_owed(scout: GuidedThread, child: GuidedNode, total: int, wants_new_line: bool) -> bool:
    """Whether a move at the root gets this visit whatever its urgency."""
    if child.visits == 0:
        return wants_new_line
    return scout.is_forcing and child.visits < forced_visits(scout, child, total)


@kernel(inline=True)
def forced_visits(scout: GuidedThread, child: GuidedNode, total: int) -> float:
    """Enough to show whether a move that the noise proposed is any good (Wu, 2019)."""
    return math.sqrt(scout.method.forced_playouts * child.prior * total)
