"""The kernels that build the graph of a game's positions, and value it.

Nodes are numbered in the order found, the root 0. Each heads a list of the edges that lead into
it. `slots` finds a node by its key: open addressing, holding one more than the node's number.

In a game with chance the edges lead forwards instead, and lie in the order of their nodes.
"""

from typing import Any

import numpy as np

from plyforge.core import chance, contract
from plyforge.core.contract import CHANCE, DRAW, FIRST_WINS, ONGOING, SECOND_WINS
from plyforge.core.rng import mix
from plyforge.jit import Array, Record, clone, copy_record, field, kernel, multiply_high
from plyforge.solve.whole.intervals import Successor

NO_EDGE = 0


class GraphNode(Record):
    key: int
    first_edge: int = field(np.int32)
    plies: int = field(np.int32)
    unresolved: int = field(np.int32)  # the moves not yet known to lose
    result: int = field(np.int8)  # as in the rules contract; ONGOING until valued
    side: int = field(np.int8)  # or CHANCE


class GraphEdge(Record):
    parent: int = field(np.int32)
    next: int = field(np.int32)


class GraphCounts(Record):
    found: int
    expanded: int
    edges: int  # the number of the last; they count from 1
    with_counter: bool  # positions differ if their `draw_distance` does


@kernel
def identity(counts: GraphCounts, pos: Any) -> int:
    return mix(contract.key(pos)) + (contract.draw_distance(pos) if counts.with_counter else 0)


@kernel
def slot_of(nodes: Array[GraphNode], slots: Array[int], key: int) -> int:
    """The slot that holds this key's node, or the empty one that would."""
    slot = multiply_high(mix(key), len(slots))
    while slots[slot] and nodes[slots[slot] - 1].key != key:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel
def find(counts: GraphCounts, nodes: Array[GraphNode], slots: Array[int], pos: Any) -> int:
    """The number of a position's node, or -1."""
    return slots[slot_of(nodes, slots, identity(counts, pos))] - 1


@kernel
def index(
    counts: GraphCounts, nodes: Array[GraphNode], slots: Array[int], positions: Array[Any]
) -> None:
    """Enter all the nodes in empty slots."""
    nodes[0].key = identity(counts, positions[0])
    for number in range(counts.found):
        slots[slot_of(nodes, slots, nodes[number].key)] = number + 1


@kernel
def expand(
    counts: GraphCounts,
    nodes: Array[GraphNode],
    slots: Array[int],
    positions: Array[Any],
    edges: Array[GraphEdge],
    drawing_keys: Array[int],
    moves: Array[int],
    until: int,
) -> None:
    """Follow the moves of one node after another, until there are `until` edges or no more nodes.

    `drawing_keys` are the repetition keys of the positions that draw if they arise once more.
    """
    while counts.expanded < counts.found and counts.edges < until:
        number = counts.expanded
        counts.expanded += 1
        pos, node = positions[number], nodes[number]
        node.side, node.result = contract.to_move(pos), contract.outcome(pos)
        if node.result != ONGOING:
            continue
        node.unresolved = contract.moves(pos, moves)
        if node.unresolved == 0:
            node.result = contract.no_moves(pos)
        elif number > 0 and _is_drawn_by_rule(counts, pos, drawing_keys):
            node.result = DRAW
        else:
            for which in range(node.unresolved):
                child = clone(pos)
                contract.play(child, moves[which])
                reached = nodes[_find_or_add(counts, nodes, slots, positions, child)]
                counts.edges += 1
                edge = edges[counts.edges]
                edge.parent, edge.next = number, reached.first_edge
                reached.first_edge = counts.edges


@kernel
def expand_forwards(
    counts: GraphCounts,
    nodes: Array[GraphNode],
    slots: Array[int],
    positions: Array[Any],
    edges: Array[Successor],
    drawing_keys: Array[int],
    moves: Array[int],
    until: int,
) -> None:
    """As `expand`, for a game with chance. `unresolved` is left as each node's count of edges."""
    while counts.expanded < counts.found and counts.edges < until:
        number = counts.expanded
        counts.expanded += 1
        pos, node = positions[number], nodes[number]
        node.side, node.result = chance.turn(pos), contract.outcome(pos)
        if node.result != ONGOING:
            continue
        legal = moves[: contract.moves(pos, moves)]
        if len(legal) == 0:
            node.result = contract.no_moves(pos)
        elif number > 0 and _is_drawn_by_rule(counts, pos, drawing_keys):
            node.result = DRAW
        else:
            total = chance.total_weight(pos, legal) if node.side == CHANCE else 0.0
            node.unresolved = len(legal)
            for move in legal:
                child, edge = clone(pos), edges[counts.edges]
                contract.play(child, move)
                edge.node = _find_or_add(counts, nodes, slots, positions, child)
                edge.probability = chance.weight(pos, move) / total if total else 0.0
                counts.edges += 1


@kernel
def _is_drawn_by_rule(counts: GraphCounts, pos: Any, drawing_keys: Array[int]) -> bool:
    """A counter that the nodes do not tell apart is no part of the graph's rules."""
    for trace in drawing_keys:
        if trace == contract.trace(pos):
            return True
    return contract.claimable(pos) and (counts.with_counter or contract.draw_distance(pos) > 0)


@kernel
def _find_or_add(
    counts: GraphCounts, nodes: Array[GraphNode], slots: Array[int], positions: Array[Any], pos: Any
) -> int:
    """The number of a position's node, which is made if there is none."""
    key = identity(counts, pos)
    slot = slot_of(nodes, slots, key)
    if slots[slot] == 0:
        nodes[counts.found].key = key
        copy_record(pos, positions[counts.found])
        counts.found += 1
        slots[slot] = counts.found
    return slots[slot] - 1


@kernel
def propagate_wins(nodes: Array[GraphNode], edges: Array[GraphEdge], waiting: Array[int]) -> None:
    """Value every node that one side wins, as `plain` does. `waiting` has room for them all."""
    taken = added = 0
    for number in range(len(nodes)):
        if nodes[number].result == FIRST_WINS or nodes[number].result == SECOND_WINS:
            waiting[added] = number
            added += 1
    while taken < added:
        node = nodes[waiting[taken]]
        taken += 1
        edge = node.first_edge
        while edge != NO_EDGE:
            number, edge = edges[edge].parent, edges[edge].next
            parent = nodes[number]
            parent.unresolved -= 1
            is_settled = parent.unresolved == 0 or node.result == contract.win_for(parent.side)
            if parent.result == ONGOING and is_settled:
                parent.result, parent.plies = node.result, node.plies + 1
                waiting[added] = number
                added += 1


@kernel
def draw_distance(pos: Any) -> int:
    return contract.draw_distance(pos)
