"""What a lead is worth beside the win itself (Wu, 2019).

One part grows with the lead, so that points count even in a game that is decided. The other is
steepest at the lead expected at the root, so that they count however lopsided the game is. Both are
bounded, so that no lead is worth risking the win for.
"""

import math

from plyforge.jit import Array, kernel
from plyforge.search.mcts.guided.structs import GuidedNode, GuidedThread
from plyforge.search.mcts.nodes import ROOT

# The leads that get half of each part, in lengths of the board's side
_WIDE, _NARROW = 2.0, 0.75
_LEAN_TO_EVEN = 0.2  # how far the expected lead is moved towards zero, for the sake of the win


@kernel(inline=False)
def bonus_for(scout: GuidedThread, lead: float, spread: float) -> float:
    if not scout.by_margin:
        return 0.0
    side = math.sqrt(scout.cells)
    steady = _squashed(lead, spread, _WIDE * side)
    swing = _squashed(lead - scout.expected_lead, spread, _NARROW * side)
    return scout.method.score_weight * steady + scout.method.score_swing * swing


@kernel(inline=False)
def _squashed(mean: float, spread: float, scale: float) -> float:
    """The mean of 2/pi * atan(x / scale) for a normal x, by Gauss-Hermite quadrature."""
    middle, reach = mean / scale, math.sqrt(3.0) * spread / scale
    total = 4 * math.atan(middle) + math.atan(middle - reach) + math.atan(middle + reach)
    return total / (3 * math.pi)


@kernel
def recentre(scout: GuidedThread, nodes: Array[GuidedNode], used: int) -> None:
    """Expect the root's lead, and work every bonus in the tree out again, children first."""
    lead, most = nodes[ROOT].lead, _NARROW * math.sqrt(scout.cells)
    scout.expected_lead = lead - max(-most, min(_LEAN_TO_EVEN * lead, most))
    for index in range(used - 1, -1, -1):
        node = nodes[index]
        own_visits, own_leads, bonuses = node.visits, node.lead * node.visits, 0.0
        for child in nodes[node.children : node.children + node.count]:
            own_visits -= child.visits
            own_leads -= child.lead * child.visits
            bonuses += child.bonus * child.visits
        if own_visits > 0:
            node.own_bonus = bonus_for(scout, own_leads / own_visits, node.spread)
            node.bonus = (bonuses + node.own_bonus * own_visits) / node.visits
