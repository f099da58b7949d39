"""The root of a guided search: exploration noise before the search, and the policy target after."""

import math

from plyforge.core import contract
from plyforge.core.rng import Chance
from plyforge.jit import kernel, words_at
from plyforge.search.mcts.guided import gumbel, puct
from plyforge.search.mcts.guided.gumbel import gumbel_variate, uniform
from plyforge.search.mcts.guided.simulation import wins_at_once
from plyforge.search.mcts.guided.structs import GuidedNode, GuidedThread, Nodes, root_position
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.proofs import UNPROVEN, prove
from plyforge.search.mcts.thread import NODES_USED, SHARED_WORDS

_CENTRE_SHRINKAGE = 0.2  # how far the expected lead is moved towards zero, to favour the win itself


@kernel(inline=False)
def prepare_root(thread: GuidedThread, nodes: Nodes, simulations: int, explores: bool) -> None:
    """Begin a search at an expanded root, which may be new or reused from the last search.

    `simulations` is how many are to come, or 0 if that is not known. The priors start again from
    the network's policy, so noise never builds up in a reused root.
    """
    root, config = nodes[ROOT], thread.puct
    children = nodes[root.first_child : root.first_child + root.child_count]
    root.reused_visits = root.visits
    thread.gumbel_budget = simulations if config.gumbel else 0
    thread.forces_playouts = explores and config.forced_playouts > 0 and not thread.gumbel_budget
    for child in children:
        child.prior, child.reused_visits = child.policy, child.visits
        child.is_excluded, child.gumbel_noise = False, 0
    if thread.uses_score:
        _recentre_score_utility(thread, nodes)
    if thread.checks_wins:
        _prove_wins_in_one(thread, nodes)
    if explores and config.root_softness != 1:
        _apply_policy_temperature(children, config.root_softness)
    if explores and thread.gumbel_budget:
        for child in children:
            child.gumbel_noise = gumbel_variate(thread.playout.chance)
    elif explores and config.noise:
        _add_dirichlet_noise(thread, children)


@kernel
def _recentre_score_utility(thread: GuidedThread, nodes: Nodes) -> None:
    """Centre the dynamic score utility on the root's lead.

    The utilities in a reused tree are for the old centre, so all are recomputed, children first.
    """
    lead, max_shift = nodes[ROOT].lead, puct.DYNAMIC_SCALE * math.sqrt(thread.cells)
    thread.expected_lead = lead - max(-max_shift, min(_CENTRE_SHRINKAGE * lead, max_shift))
    for index in range(words_at(thread.shared_address, SHARED_WORDS)[NODES_USED] - 1, -1, -1):
        node = nodes[index]
        own_visits, own_leads, utilities = node.visits, node.lead * node.visits, 0.0
        for child in nodes[node.first_child : node.first_child + node.child_count]:
            own_visits -= child.visits
            own_leads -= child.lead * child.visits
            utilities += child.score_utility * child.visits
        if own_visits > 0:
            own_lead = own_leads / own_visits
            node.own_score_utility = puct.score_utility(thread, own_lead, node.lead_stdev)
            node.score_utility = (utilities + node.own_score_utility * own_visits) / node.visits


@kernel
def _prove_wins_in_one(thread: GuidedThread, nodes: Nodes) -> None:
    root, pos = nodes[ROOT], root_position(thread)
    for child in nodes[root.first_child : root.first_child + root.child_count]:
        if wins_at_once(pos, child.move):
            child.proof = contract.win_for(contract.to_move(pos))
    prove(nodes, ROOT, contract.to_move(pos))


@kernel
def _apply_policy_temperature(children: Nodes, temperature: float) -> None:
    total = 0.0
    for child in children:
        child.prior = child.prior ** (1 / temperature)
        total += child.prior
    for child in children:
        child.prior /= total


@kernel
def _add_dirichlet_noise(thread: GuidedThread, children: Nodes) -> None:
    """A Dirichlet variate is a vector of independent gamma variates, divided by their sum."""
    draws, total = thread.move_weights, 1e-300
    alpha = thread.puct.concentration / len(children)
    for offset in range(len(children)):
        draws[offset] = _gamma_variate(thread.playout.chance, alpha)
        total += draws[offset]
    for offset, child in enumerate(children):
        child.prior += thread.puct.noise * (draws[offset] / total - child.prior)


@kernel
def _gamma_variate(chance: Chance, shape: float) -> float:
    """Marsaglia and Tsang's method (2000) for `shape + 1`, scaled down to `shape`."""
    d = shape + 2 / 3
    while True:
        radius, angle = math.sqrt(-2 * math.log(uniform(chance))), 2 * math.pi * uniform(chance)
        normal = radius * math.cos(angle)
        v = (1 + normal / math.sqrt(9 * d)) ** 3
        if v > 0 and math.log(uniform(chance)) < normal**2 / 2 + d * (1 - v + math.log(v)):
            return float(d * v * uniform(chance) ** (1 / shape))


@kernel(inline=False)
def is_solved(thread: GuidedThread, nodes: Nodes) -> bool:
    """Whether the best `thread.multipv` of the moves that are not excluded are all proven."""
    root, wins, unproven = nodes[ROOT], 0, 0
    if thread.uses_score:
        return False
    for child in nodes[root.first_child : root.first_child + root.child_count]:
        if not child.is_excluded:
            is_exact = puct.is_exact(thread, child)
            if not is_exact and root.proof == UNPROVEN:  # a single win would have proven the root
                return False
            unproven += not is_exact
            wins += is_exact and puct.q_value(thread, child, root.sign) > 0
    return wins >= thread.multipv or unproven == 0


@kernel(inline=False)
def policy_target(thread: GuidedThread, nodes: Nodes) -> None:
    """Fill `thread.move_weights` with the policy that the search has arrived at. They sum to 1."""
    root, weights = nodes[ROOT], thread.move_weights
    children = nodes[root.first_child : root.first_child + root.child_count]
    if is_solved(thread, nodes):
        _target_from_proofs(thread, children, root.sign)
    elif thread.gumbel_budget:
        gumbel.improved_policy(thread, nodes)
    else:
        _target_from_visits(thread, root, children)
    total = 0.0
    for offset in range(root.child_count):
        total += weights[offset]
    for offset in range(root.child_count):
        weights[offset] /= total


@kernel
def _target_from_proofs(thread: GuidedThread, children: Nodes, sign: int) -> None:
    """The quickest wins, or else the draws, or else the slowest losses, weighted by the policy."""
    weights, best = thread.move_weights, -math.inf
    for offset, child in enumerate(children):
        is_exact = puct.is_exact(thread, child)
        weights[offset] = puct.q_value(thread, child, sign) / child.proof if is_exact else -math.inf
        best = max(best, weights[offset])
    for offset, child in enumerate(children):
        weights[offset] = child.policy if weights[offset] == best else 0.0


@kernel
def _target_from_visits(thread: GuidedThread, root: GuidedNode, children: Nodes) -> None:
    """The visit counts, with none for a proven loss. If no move has a visit, the policy."""
    weights, best = thread.move_weights, 0
    for offset, child in enumerate(children):
        weights[offset] = 0 if puct.is_won_or_lost(thread, child) else child.visits
        best = offset if weights[offset] > weights[best] else best
    if weights[best] == 0:
        for offset, child in enumerate(children):
            weights[offset] = 0 if puct.is_won_or_lost(thread, child) else child.policy
    elif thread.forces_playouts:
        _prune_target(thread, root, children, best)


@kernel
def _prune_target(thread: GuidedThread, root: GuidedNode, children: Nodes, best: int) -> None:
    """Policy target pruning (Wu, 2019): subtract the forced playouts that a move did not earn.

    A move keeps the visits that PUCT would have given it anyway: those at which its score falls to
    the score of the most visited move.
    """
    weights, total, leader = thread.move_weights, root.visits - 1, children[best]
    exploration = puct.exploration_factor(thread, root, total)
    score = puct.q_value(thread, leader, root.sign)
    score += exploration * leader.prior / (1 + leader.visits)
    for offset, child in enumerate(children):
        gap = score - puct.q_value(thread, child, root.sign)
        if offset != best and weights[offset] > 0 and gap > 0:
            earned = exploration * child.prior / gap - 1
            unforced = child.visits - puct.forced_playouts(thread, child, total)
            left = min(max(earned, unforced), child.visits)
            weights[offset] = left if left > 1 else 0.0
