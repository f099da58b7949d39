"""The kernels that build the graph of a game's positions, and value it.

Nodes are numbered in the order found, the root 0. Each heads a list of the links that lead into
it. `slots` finds a node by its key: open addressing, holding one more than the node's number.
"""

from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.contract import DRAW, FIRST_WINS, ONGOING, SECOND_WINS
from plyforge.core.rng import mix
from plyforge.jit import Array, Record, clone, copy_record, field, kernel, multiply_high

NO_LINK = 0


class Node(Record):
    key: int
    first_link: int = field(np.int32)
    plies: int = field(np.int32)
    hopes: int = field(np.int32)  # the moves not yet known to lose
    result: int = field(np.int8)  # as in the rules contract; ONGOING until valued
    side: int = field(np.int8)


class Link(Record):
    parent: int = field(np.int32)
    next: int = field(np.int32)


class Progress(Record):
    found: int
    expanded: int
    links: int  # the number of the last; they count from 1
    counts_down: bool  # positions differ if their `draw_distance` does


@kernel
def identity(progress: Progress, pos: Any) -> int:
    return mix(contract.key(pos)) + (contract.draw_distance(pos) if progress.counts_down else 0)


@kernel
def slot_of(nodes: Array[Node], slots: Array[int], key: int) -> int:
    """The slot that holds this key's node, or the empty one that would."""
    slot = multiply_high(mix(key), len(slots))
    while slots[slot] and nodes[slots[slot] - 1].key != key:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel
def find(progress: Progress, nodes: Array[Node], slots: Array[int], pos: Any) -> int:
    """The number of a position's node, or -1."""
    return slots[slot_of(nodes, slots, identity(progress, pos))] - 1


@kernel
def index(progress: Progress, nodes: Array[Node], slots: Array[int], positions: Array[Any]) -> None:
    """Enter all the nodes in empty slots."""
    nodes[0].key = identity(progress, positions[0])
    for number in range(progress.found):
        slots[slot_of(nodes, slots, nodes[number].key)] = number + 1


@kernel
def expand(
    progress: Progress,
    nodes: Array[Node],
    slots: Array[int],
    positions: Array[Any],
    links: Array[Link],
    last_visits: Array[int],
    moves: Array[int],
    until: int,
) -> None:
    """Follow the moves of one node after another, until there are `until` links or no more nodes.

    `last_visits` are the traces of the positions that draw the game if they arise once more.
    """
    while progress.expanded < progress.found and progress.links < until:
        number = progress.expanded
        progress.expanded += 1
        pos, node = positions[number], nodes[number]
        node.side, node.result = contract.to_move(pos), contract.outcome(pos)
        if node.result != ONGOING:
            continue
        node.hopes = contract.moves(pos, moves)
        if node.hopes == 0:
            node.result = contract.no_moves(pos)
        elif number > 0 and _is_drawn_by_rule(progress, pos, last_visits):
            node.result = DRAW
        else:
            for which in range(node.hopes):
                child = clone(pos)
                contract.play(child, moves[which])
                reached = nodes[_enter(progress, nodes, slots, positions, child)]
                progress.links += 1
                link = links[progress.links]
                link.parent, link.next = number, reached.first_link
                reached.first_link = progress.links


@kernel
def _is_drawn_by_rule(progress: Progress, pos: Any, last_visits: Array[int]) -> bool:
    """A counter that the nodes do not tell apart is no part of the graph's rules."""
    for trace in last_visits:
        if trace == contract.trace(pos):
            return True
    return contract.claimable(pos) and (progress.counts_down or contract.draw_distance(pos) > 0)


@kernel
def _enter(
    progress: Progress, nodes: Array[Node], slots: Array[int], positions: Array[Any], pos: Any
) -> int:
    """The number of a position's node, which is made if there is none."""
    key = identity(progress, pos)
    slot = slot_of(nodes, slots, key)
    if slots[slot] == 0:
        nodes[progress.found].key = key
        copy_record(pos, positions[progress.found])
        progress.found += 1
        slots[slot] = progress.found
    return slots[slot] - 1


@kernel
def work_backwards(nodes: Array[Node], links: Array[Link], waiting: Array[int]) -> None:
    """Value every node that one side wins, as `plain` does. `waiting` has room for them all."""
    taken = added = 0
    for number in range(len(nodes)):
        if nodes[number].result == FIRST_WINS or nodes[number].result == SECOND_WINS:
            waiting[added] = number
            added += 1
    while taken < added:
        node = nodes[waiting[taken]]
        taken += 1
        link = node.first_link
        while link != NO_LINK:
            number, link = links[link].parent, links[link].next
            parent = nodes[number]
            parent.hopes -= 1
            is_settled = parent.hopes == 0 or node.result == contract.win_for(parent.side)
            if parent.result == ONGOING and is_settled:
                parent.result, parent.plies = node.result, node.plies + 1
                waiting[added] = number
                added += 1


@kernel
def draw_distance(pos: Any) -> int:
    return contract.draw_distance(pos)
