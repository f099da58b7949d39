"""The kernels that give each position of a game with chance its exact expected value.

Dice can bring a position back, so values depend on each other and cannot simply be backed up. The
graph is split into strongly connected components, which are valued from the end of the game
backwards. Within one, value iteration runs from above for both sides at once, until the two bounds
meet (interval iteration: Haddad and Monmege, 2014).

Endless play is a draw. Where the sides can make it so, as by passing, the bounds support each other
in a circle and would never meet. Deflation breaks the circle (Kelmendi et al., 2018).
"""

import numpy as np

from plyforge.core.contract import CHANCE
from plyforge.jit import Array, Record, atomic_load, field, kernel

TOLERANCE = 1e-9
"""Values that differ by less are taken to be equal."""
_MET, _STALLED = 1e-12, 1e-15
_NEVER = 1 << 30


class ValuedNode(Record):
    """A position of a game with chance. One with no successors has its bounds from the start."""

    bounds: Array[float] = field(float, 2)  # by side: the most that it can expect, from -1 to 1
    trial: float  # a bound, during deflation
    first: int = field(np.int32)  # its successors are `edges[first : first + count]`
    count: int = field(np.int32)
    steps: int = field(np.int32)  # see `_count_steps`
    # Tarjan's algorithm. In the end `low` is a number that just one component's nodes share.
    index: int = field(np.int32)
    low: int = field(np.int32)
    followed: int = field(np.int32)
    turn: int = field(np.int8)  # a side, or CHANCE


class Successor(Record):
    probability: float  # only after a chance node
    node: int


Nodes = Array[ValuedNode]
Edges = Array[Successor]


@kernel(release_gil=True)
def order_components(
    nodes: Nodes, edges: Edges, order: Array[int], path: Array[int], waiting: Array[int]
) -> None:
    """Tarjan's algorithm: fill `order` with whole components, each after all that it leads to.

    Within one the nodes are in postorder, so that a sweep mostly meets values that it has updated.
    """
    path[0], depth, visited, held, done = 0, 0, 1, 0, 0
    nodes[0].index = nodes[0].low = visited
    while depth >= 0:
        node = nodes[path[depth]]
        if node.followed < node.count:
            number = edges[node.first + node.followed].node
            if nodes[number].index:
                node.low = min(node.low, nodes[number].low)
                node.followed += 1
            else:
                depth, visited = depth + 1, visited + 1
                path[depth] = number
                nodes[number].index = nodes[number].low = visited
            continue
        waiting[held] = path[depth]
        depth, held = depth - 1, held + 1
        if node.low == node.index:
            end, component = held, _NEVER + done
            while held > 0 and nodes[waiting[held - 1]].index >= node.index:
                held -= 1
            for number in waiting[held:end]:
                order[done], nodes[number].low = number, component
                done += 1


@kernel(release_gil=True)
def value_components(nodes: Nodes, edges: Edges, order: Array[int], halt: Array[int]) -> None:
    """Narrow all the bounds as far as they go. They still hold if `halt` ends this early."""
    first = 0
    for end in range(1, len(order) + 1):
        if end == len(order) or nodes[order[end]].low != nodes[order[first]].low:
            if nodes[order[first]].count:
                _narrow(nodes, edges, order[first:end], halt)
                _count_steps(nodes, edges, order[first:end], halt)
            first = end


@kernel
def _narrow(nodes: Nodes, edges: Edges, component: Array[int], halt: Array[int]) -> None:
    is_circular = False
    while not atomic_load(halt, 0):
        change, gap = _sweep(nodes, edges, component)
        if gap <= _MET:
            return
        is_circular |= change <= _STALLED
        for side in range(2 if is_circular else 0):
            change = max(change, _deflate(nodes, edges, component, side, halt))
        if change <= _STALLED:
            return


@kernel
def _sweep(nodes: Nodes, edges: Edges, component: Array[int]) -> tuple[float, float]:
    """One round of value iteration. Returns the largest change, and the widest gap that is left."""
    change = gap = 0.0
    for number in component:
        node = nodes[number]
        for side in range(2):
            mean, most, least = 0.0, -1.0, 1.0
            for edge in edges[node.first : node.first + node.count]:
                bound = nodes[edge.node].bounds[side]
                mean += edge.probability * bound
                most, least = max(most, bound), min(least, bound)
            bound = mean if node.turn == CHANCE else most if node.turn == side else least
            change = max(change, node.bounds[side] - bound)
            node.bounds[side] = min(node.bounds[side], bound)
        gap = max(gap, node.bounds[0] + node.bounds[1])
    return change, gap


@kernel
def _deflate(
    nodes: Nodes, edges: Edges, component: Array[int], side: int, halt: Array[int]
) -> float:
    """Lower a side's bounds to the best that it can reach by leaving a circle, or else to a draw.

    Each bound starts again from a draw, and rises to what the side could force if the dice obeyed
    it, but never above the old bound. Returns the largest change.
    """
    for number in component:
        nodes[number].trial = min(nodes[number].bounds[side], 0.0)
    has_risen = True
    while has_risen:
        if atomic_load(halt, 0):
            return 0.0
        has_risen = False
        for number in component:
            node, most, least = nodes[number], -1.0, 1.0
            for edge in edges[node.first : node.first + node.count]:
                child = nodes[edge.node]
                bound = child.trial if child.low == node.low else child.bounds[side]
                most, least = max(most, bound), min(least, bound)
            trial = min(least if node.turn == 1 - side else most, node.bounds[side])
            has_risen |= trial > node.trial
            node.trial = max(node.trial, trial)
    change = 0.0
    for number in component:
        change = max(change, nodes[number].bounds[side] - nodes[number].trial)
        nodes[number].bounds[side] = nodes[number].trial
    return change


@kernel
def _count_steps(nodes: Nodes, edges: Edges, component: Array[int], halt: Array[int]) -> None:
    """Count the plies in which the game can end, with best play and with dice that hasten it.

    A move can keep a position's value and yet only go round in a circle. The side that is ahead
    gets what it expects by playing, of the best moves, one that lowers this count.
    """
    for number in component:
        nodes[number].steps = _NEVER
    has_fallen = True
    while has_fallen and not atomic_load(halt, 0):
        has_fallen = False
        for number in component:
            node = nodes[number]
            steps = nodes[edges[node.first + best_successor(nodes, edges, number)].node].steps + 1
            has_fallen |= steps < node.steps
            node.steps = min(node.steps, steps)


@kernel
def best_successor(nodes: Nodes, edges: Edges, number: int) -> int:
    """Which of a node's best moves is the quickest, or for a side that is not ahead the slowest."""
    node, best, best_rank = nodes[number], 0, -2 * _NEVER
    is_roll = node.turn == CHANCE
    hurries = is_roll or node.bounds[node.turn] > TOLERANCE
    for offset in range(node.count):
        child = nodes[edges[node.first + offset].node]
        rank = -child.steps if hurries else child.steps
        keeps_value = is_roll or child.bounds[node.turn] >= node.bounds[node.turn] - TOLERANCE
        if keeps_value and rank > best_rank:
            best, best_rank = offset, rank
    return best
