"""The tree in memory: one array of nodes, which all threads share without a lock.

The root is node 0. A node's children lie side by side, always later in the array than it does.
Transpositions do not share a node, so a node's history is known and its proof holds under any
repetition rule.
"""

from typing import Any

import numpy as np

from plyforge.jit import Array, Record, copy_record, field, highest_bit, kernel, scratch

ROOT = NO_CHILD = 0  # the root is nobody's child
LEAF, EXPANDING = 0, -1  # values of `first_child` in a node that has no children yet
REWARD_SCALE = 1 << 16  # rewards are fixed-point integers, so that threads can add them atomically


class MctsNode(Record):
    """A position, and the move that led to it. Rewards are those of the side that made the move."""

    # Virtual loss: a visit is counted on the way down and its reward on the way up. In between it
    # looks like a loss, which steers other threads elsewhere.
    visits: int
    reward: int
    first_child: int
    move: int
    child_count: int = field(np.int32)
    proof: int = field(np.int16)  # see `proofs`
    slot: int = field(np.int16)  # the move's `contract.move_slot`
    prior: float = field(np.float32)
    # All moves as first (AMAF): the simulations through the parent in which this side played the
    # move at any later time.
    rave_visits: float = field(np.float32)
    rave_wins: float = field(np.float32)
    new_parent: int = field(np.int32)  # only while compacting: 1 + where its parent has moved to


@kernel
def compact(nodes: Array[Any], used: int, root: int, min_visits: int) -> int:
    """Move the subtree of `root` to the front of the array, and return how many nodes it has.

    Below the root, a node with fewer than `min_visits` keeps its counts but loses its children.
    One pass is enough, because every node comes after its parent.
    """
    kept = 0
    for index in range(root, used):
        parent = nodes[index].new_parent - 1
        if parent < 0 and index != root:
            continue
        node = nodes[kept]
        if kept != index:
            copy_record(nodes[index], node)
        node.new_parent = 0
        if parent >= 0 and nodes[parent].first_child == index:
            nodes[parent].first_child = kept
        if node.visits < min_visits and index != root:
            node.first_child, node.child_count = LEAF, 0
        for child in range(node.first_child, node.first_child + node.child_count):
            nodes[child].new_parent = kept + 1
        kept += 1
    return kept


@kernel
def prune(nodes: Array[Any], used: int, room: int) -> int:
    """Turn the least visited nodes back into leaves until about `room` are left; say how many."""
    sizes = scratch(64)  # how many children belong to nodes with each power of two of visits
    for power in range(64):
        sizes[power] = 0
    for index in range(used):
        sizes[highest_bit(nodes[index].visits | 1)] += nodes[index].child_count
    power, left = 0, used
    while left > room and power < 62:
        left -= sizes[power]
        power += 1
    return compact(nodes, used, ROOT, 1 << power)
