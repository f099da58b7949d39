"""The root of a guided search: what is stirred into it first, and what is read from it after."""

import math

from plyforge.core import contract
from plyforge.core.rng import Chance, below
from plyforge.jit import Array, kernel, words_at
from plyforge.search.mcts.guided import gumbel
from plyforge.search.mcts.guided.puct import forced_visits, prior_weight
from plyforge.search.mcts.guided.simulation import wins_at_once
from plyforge.search.mcts.guided.structs import GuidedNode, GuidedThread
from plyforge.search.mcts.guided.utility import recentre
from plyforge.search.mcts.guided.worth import is_certain, is_decided, worth
from plyforge.search.mcts.nodes import ROOT, clear
from plyforge.search.mcts.proofs import prove
from plyforge.search.mcts.thread import SHARED_WORDS, USED

_STEPS = 1 << 52


@kernel
def uproot(scout: GuidedThread, nodes: Array[GuidedNode]) -> None:
    """Leave nothing but a root that the network has yet to see."""
    clear(nodes[ROOT])
    words_at(scout.shared_address, SHARED_WORDS)[USED] = ROOT + 1


@kernel
def forget_ownership(scout: GuidedThread) -> None:
    scout.owned_count = 0
    for cell in range(scout.owned_cells):
        scout.owned[cell] = 0


@kernel(inline=False)
def open_root(
    scout: GuidedThread, nodes: Array[GuidedNode], simulations: int, explores: bool
) -> None:
    """Begin a search at a root that has children, be it new or kept from the last search.

    `simulations` is how many are to come, or 0 if that is not known.
    """
    root, method = nodes[ROOT], scout.method
    children = nodes[root.children : root.children + root.count]
    root.kept = root.visits
    scout.budget = simulations if method.gumbel else 0
    scout.is_forcing = explores and method.forced_playouts > 0 and not scout.budget
    for child in children:
        child.prior, child.kept, child.is_barred, child.gumbel = (
            child.policy,
            child.visits,
            False,
            0,
        )
    if scout.by_margin:
        recentre(scout, nodes, words_at(scout.shared_address, SHARED_WORDS)[USED])
    if scout.glances:
        _mark_wins(scout, nodes)
    if explores and method.root_softness != 1:
        _soften(children, method.root_softness)
    if explores and scout.budget:
        for child in children:
            child.gumbel = -math.log(-math.log(uniform(scout.playout.chance)))
    elif explores and method.noise:
        _add_noise(scout, children)


@kernel
def _mark_wins(scout: GuidedThread, nodes: Array[GuidedNode]) -> None:
    root, pos = nodes[ROOT], scout.earlier[scout.earlier_count - 1]
    for child in nodes[root.children : root.children + root.count]:
        if wins_at_once(pos, child.move):
            child.proof = contract.win_for(contract.to_move(pos))
    prove(nodes, ROOT, contract.to_move(pos))


@kernel
def _soften(children: Array[GuidedNode], temperature: float) -> None:
    total = 0.0
    for child in children:
        child.prior = child.prior ** (1 / temperature)
        total += child.prior
    for child in children:
        child.prior /= total


@kernel
def _add_noise(scout: GuidedThread, children: Array[GuidedNode]) -> None:
    """Dirichlet noise is independent gamma variates, each as a share of their sum."""
    draws, total = scout.weights, 1e-300
    for offset in range(len(children)):
        draws[offset] = _gamma(scout.playout.chance, scout.method.concentration / len(children))
        total += draws[offset]
    for offset in range(len(children)):
        child = children[offset]
        child.prior += scout.method.noise * (draws[offset] / total - child.prior)


@kernel(inline=False)
def uniform(chance: Chance) -> float:
    """A random number between 0 and 1, and never either."""
    return (below(chance, _STEPS) + 0.5) / _STEPS


@kernel
def _gamma(chance: Chance, shape: float) -> float:
    """Marsaglia and Tsang's method (2000) for `shape + 1`, scaled down to `shape`."""
    mode = shape + 2 / 3
    while True:
        radius, angle = math.sqrt(-2 * math.log(uniform(chance))), 2 * math.pi * uniform(chance)
        normal = radius * math.cos(angle)
        cube = (1 + normal / math.sqrt(9 * mode)) ** 3
        if cube > 0 and math.log(uniform(chance)) < normal**2 / 2 + mode * (
            1 - cube + math.log(cube)
        ):
            return float(mode * cube * uniform(chance) ** (1 / shape))


@kernel(inline=False)
def is_solved(scout: GuidedThread, nodes: Array[GuidedNode]) -> bool:
    """Whether the best `scout.lines` of the moves that are not barred are all proven."""
    root, wins, unproven = nodes[ROOT], 0, 0
    if scout.by_margin:
        return False
    for child in nodes[root.children : root.children + root.count]:
        if not child.is_barred:
            unproven += not is_certain(scout, child)
            wins += is_decided(scout, child) and worth(scout, child, root.sign) > 0
    return wins >= scout.lines or unproven == 0


@kernel(inline=False)
def find_target(scout: GuidedThread, nodes: Array[GuidedNode], weights: Array[float]) -> None:
    """The policy that the search has arrived at: a weight for each move, and they sum to 1."""
    root = nodes[ROOT]
    children = nodes[root.children : root.children + root.count]
    if is_solved(scout, nodes):
        _weigh_proofs(scout, children, root.sign, weights)
    elif scout.budget:
        gumbel.improved_policy(scout, nodes, weights)
    else:
        _weigh_visits(scout, root, children, weights)
    total = 0.0
    for offset in range(root.count):
        total += weights[offset]
    for offset in range(root.count):
        weights[offset] /= total


@kernel
def _weigh_proofs(
    scout: GuidedThread, children: Array[GuidedNode], sign: int, weights: Array[float]
) -> None:
    """The quickest wins, or else the draws, or else the slowest losses, each by its prior."""
    best = -math.inf
    for offset in range(len(children)):
        child = children[offset]
        is_proven = is_certain(scout, child)
        weights[offset] = worth(scout, child, sign) / child.proof if is_proven else -math.inf
        best = max(best, weights[offset])
    for offset in range(len(children)):
        weights[offset] = children[offset].policy if weights[offset] == best else 0.0


@kernel
def _weigh_visits(
    scout: GuidedThread, root: GuidedNode, children: Array[GuidedNode], weights: Array[float]
) -> None:
    """Visits, but none for a proven loss. If there are none at all, priors."""
    leader = 0
    for offset in range(len(children)):
        weights[offset] = 0 if is_decided(scout, children[offset]) else children[offset].visits
        leader = offset if weights[offset] > weights[leader] else leader
    if weights[leader] == 0:
        for offset in range(len(children)):
            weights[offset] = 0 if is_decided(scout, children[offset]) else children[offset].policy
    elif scout.is_forcing:
        _prune_forced(scout, root, children, leader, weights)


@kernel
def _prune_forced(
    scout: GuidedThread,
    root: GuidedNode,
    children: Array[GuidedNode],
    leader: int,
    weights: Array[float],
) -> None:
    """Take back forced visits for as long as that leaves a move less urgent than the leader."""
    total, best = root.visits - 1, children[leader]
    appeal = prior_weight(scout, root, total)
    bar = worth(scout, best, root.sign) + appeal * best.prior / (1 + best.visits)
    for offset in range(len(children)):
        child = children[offset]
        gap = bar - worth(scout, child, root.sign)
        if offset != leader and weights[offset] > 0 and gap > 0:
            earned = appeal * child.prior / gap - 1
            left = min(max(earned, child.visits - forced_visits(scout, child, total)), child.visits)
            weights[offset] = left if left > 1 else 0.0
