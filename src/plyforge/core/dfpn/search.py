"""Depth-first proof-number search (df-pn: Nagai, 2002).

    OR node (attacker to move):    pn = min of the children's pn,   dn = sum of their dn
    AND node (defender to move):   pn = sum of the children's pn,   dn = min of their dn

Below, a node's `own` number is the one that takes the minimum. The search descends into the child
with the least such number, and returns when a threshold shows that the most-proving node now lies
elsewhere.

A sum counts a position once for each order of moves that leads to it. Where nearly all moves
commute, a game may ask for weak proof numbers instead (Ueda et al., 2008): the greatest of the
children's numbers, and a fixed cost for each other unsolved child.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.dfpn import nodes
from plyforge.core.dfpn.expansion import end_without_children, expand, init_node, push_path
from plyforge.core.dfpn.nodes import DISPROOF, INFINITE, PROOF, DfpnContext, DfpnNode, Nodes
from plyforge.core.dfpn.transposition import Entries, store_entry
from plyforge.jit import atomic_load, clone, kernel, offers


@kernel(release_gil=True)
def solve_node(
    ctx: DfpnContext, table: Entries, evaluator: Any, pos: Any, stack: Nodes, ply: int
) -> int:
    """Search `pos`, at `ply` of the current path, until it is solved or a limit is reached.

    Its node is left in `stack[0]`, followed by its children, whose number is returned.
    """
    if ply == 0:
        ctx.draw_distance = contract.draw_distance(pos)
    init_node(ctx, pos, stack[0], ply)
    return _search(ctx, table, evaluator, pos, stack[0], stack[1:], ply, (INFINITE, INFINITE))


@kernel(inline=False)
def _search(
    ctx: DfpnContext,
    table: Entries,
    evaluator: Any,
    pos: Any,
    node: DfpnNode,
    stack: Nodes,
    ply: int,
    thresholds: tuple[int, int],
) -> int:
    """Search until one of the node's numbers reaches its threshold, and count its children.

    This is Nagai's procedure MID, for multiple iterative deepening.
    """
    push_path(ctx, pos, node, ply)
    count = expand(ctx, table, evaluator, pos, stack, ply)
    children, nodes_before = stack[:count], ctx.nodes
    own = PROOF if node.is_or_node else DISPROOF
    if count == 0:
        end_without_children(ctx, pos, node, ply)
    else:
        best, second_best, others = _update_numbers(pos, node, children, own, ply)
        if node.expanded:
            # In a graph with cycles, numbers can feed each other and grow for ever with nothing
            # new being searched. So the thresholds are raised until the search reaches a leaf
            # (the threshold controlling algorithm: Kishimoto, 2010).
            thresholds = (
                max(thresholds[PROOF], node.numbers[PROOF] + 1),
                max(thresholds[DISPROOF], node.numbers[DISPROOF] + 1),
            )
        while _is_within(node, thresholds) and not _must_stop(ctx):
            child, after = children[best], clone(pos)
            contract.play(after, child.move)
            ctx.nodes += 1
            allowed = _thresholds_for(own, second_best, others, thresholds)
            _search(ctx, table, evaluator, after, child, stack[count:], ply + 1, allowed)
            best, second_best, others = _update_numbers(pos, node, children, own, ply)
    node.expanded = True
    store_entry(ctx, table, node, ply, ctx.nodes - nodes_before + 1)
    return count


@kernel(inline=True)
def _is_within(node: DfpnNode, thresholds: tuple[int, int]) -> bool:
    below = node.numbers[PROOF] < thresholds[PROOF]
    return nodes.is_unsolved(node) and below and node.numbers[DISPROOF] < thresholds[DISPROOF]


@kernel(inline=True)
def _must_stop(ctx: DfpnContext) -> bool:
    return ctx.nodes >= ctx.node_limit or atomic_load(ctx.halt, 0) != 0


@kernel(inline=True)
def _thresholds_for(
    own: int, second_best: int, others: int, thresholds: tuple[int, int]
) -> tuple[int, int]:
    """The child's thresholds, with the 1 + epsilon trick (Pawlewicz and Lew, 2006).

    The child may go a quarter past the second best, so that the search switches less often.
    """
    mine = min(thresholds[own], second_best + 1 + (second_best >> 2))
    theirs = thresholds[1 - own] - others
    return (mine, theirs) if own == PROOF else (theirs, mine)


@kernel
def _update_numbers(
    pos: Any, node: DfpnNode, children: Nodes, own: int, ply: int
) -> tuple[int, int, int]:
    """Set a node's numbers.

    Returns the best child's index, the second best's own number, and how much the other children
    add to the node's other number.
    """
    best, least, second_best = 0, INFINITE, INFINITE
    total = greatest = unsolved = 0
    for index in range(len(children)):
        number, theirs = children[index].numbers[own], children[index].numbers[1 - own]
        total, greatest, unsolved = total + theirs, max(greatest, theirs), unsolved + (theirs > 0)
        if number < least:
            best, least, second_best = index, number, least
        else:
            second_best = min(second_best, number)
    share = children[best].numbers[1 - own]
    if offers(pos, nodes.SIBLING_COST):
        total, share = greatest + max(unsolved - 1, 0) * nodes.SIBLING_COST(pos), greatest
    node.numbers[own], node.numbers[1 - own] = least, min(total, INFINITE - 1)
    if least == 0 or total == 0:
        _mark_solved(node, children, ply)
    return best, second_best, node.numbers[1 - own] - share


@kernel(inline=False)
def _mark_solved(node: DfpnNode, children: Nodes, ply: int) -> None:
    """Set the length of a proof, or how long a disproof holds and on which path."""
    solved = PROOF if node.numbers[PROOF] == 0 else DISPROOF
    shortest, longest, repetition_ply = nodes.FOREVER, 0, nodes.ANY_PATH
    for index in range(len(children)):
        child = children[index]
        if child.numbers[solved] == 0:
            shortest, longest = min(shortest, child.plies), max(longest, child.plies)
            repetition_ply = min(repetition_ply, child.repetition_ply)
    plies = 1 + (shortest if node.is_or_node else longest)
    if solved == PROOF:
        nodes.set_proven(node, plies)
    else:
        # A repetition of this very position is possible on whichever path it was reached.
        nodes.set_disproven(node, plies, repetition_ply if repetition_ply < ply else nodes.ANY_PATH)
