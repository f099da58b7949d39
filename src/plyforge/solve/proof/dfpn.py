"""Depth-first proof-number search (Nagai, 2002).

The attacker needs one child that is won, and the defender one that is held. So each side has a
number of its own, the least among its children, and the other number adds up over them all. The
search follows the least until a threshold says that some other line has become easier.
"""

from typing import Any

from plyforge.core import contract
from plyforge.jit import Array, atomic_load, clone, kernel
from plyforge.solve.proof.expansion import end_without_children, enter, expand, identify
from plyforge.solve.proof.nodes import (
    DISPROOF,
    FOREVER,
    INFINITE,
    PROOF,
    UNTIED,
    Node,
    Run,
    is_open,
    set_held,
    set_won,
)
from plyforge.solve.proof.transposition import Entry, remember


@kernel(release_gil=True)
def settle(
    run: Run, table: Array[Entry], evaluator: Any, pos: Any, room: Array[Node], ply: int
) -> int:
    """Search `pos`, at `ply` of the current line, until it is won or held or the run must stop.

    Its node is left in `room[0]` and its children after that. Returns how many those are.
    """
    if ply == 0:
        run.draw_distance = contract.draw_distance(pos)
    identify(run, pos, room[0], ply)
    return _visit(run, table, evaluator, pos, room[0], room[1:], ply, (INFINITE, INFINITE))


@kernel(inline=False)
def _visit(
    run: Run,
    table: Array[Entry],
    evaluator: Any,
    pos: Any,
    node: Node,
    room: Array[Node],
    ply: int,
    thresholds: tuple[int, int],
) -> int:
    """Search until one of the node's numbers reaches its threshold, and count its children."""
    enter(run, pos, node, ply)
    count = expand(run, table, evaluator, pos, room, ply)
    children, nodes_before = room[:count], run.nodes
    own = PROOF if node.attacks else DISPROOF
    if count == 0:
        end_without_children(run, pos, node, ply)
    else:
        best, runner_up = _combine(node, children, own, ply)
        if node.expanded:
            # In a graph with cycles, numbers can feed each other and grow for ever with nothing
            # new being searched (Kishimoto, 2010). So no visit ends before it has reached a leaf.
            thresholds = (
                max(thresholds[PROOF], node.numbers[PROOF] + 1),
                max(thresholds[DISPROOF], node.numbers[DISPROOF] + 1),
            )
        while _is_within(node, thresholds) and not _must_stop(run):
            child, after = children[best], clone(pos)
            contract.play(after, child.move)
            run.nodes += 1
            allowed = _thresholds_for(child, node, own, runner_up, thresholds)
            _visit(run, table, evaluator, after, child, room[count:], ply + 1, allowed)
            best, runner_up = _combine(node, children, own, ply)
    node.expanded = True
    remember(run, table, node, ply, run.nodes - nodes_before + 1)
    return count


@kernel(inline=True)
def _is_within(node: Node, thresholds: tuple[int, int]) -> bool:
    below = node.numbers[PROOF] < thresholds[PROOF]
    return is_open(node) and below and node.numbers[DISPROOF] < thresholds[DISPROOF]


@kernel(inline=True)
def _must_stop(run: Run) -> bool:
    return run.nodes >= run.node_limit or atomic_load(run.halt, 0) != 0


@kernel(inline=True)
def _thresholds_for(
    child: Node, node: Node, own: int, runner_up: int, thresholds: tuple[int, int]
) -> tuple[int, int]:
    """Let the child go somewhat past the runner-up, so that the two do not take turns too often.

    This is the 1 + epsilon trick (Pawlewicz and Lew, 2006).
    """
    mine = min(thresholds[own], runner_up + 1 + (runner_up >> 2))
    theirs = thresholds[1 - own] - node.numbers[1 - own] + child.numbers[1 - own]
    return (mine, theirs) if own == PROOF else (theirs, mine)


@kernel
def _combine(node: Node, children: Array[Node], own: int, ply: int) -> tuple[int, int]:
    """Set a node from its children. Returns the best child's index, and the next best's number."""
    best, least, runner_up, total = 0, INFINITE, INFINITE, 0
    for index in range(len(children)):
        number = children[index].numbers[own]
        total += children[index].numbers[1 - own]
        if number < least:
            best, least, runner_up = index, number, least
        else:
            runner_up = min(runner_up, number)
    node.numbers[own], node.numbers[1 - own] = least, min(total, INFINITE - 1)
    if least == 0 or total == 0:
        _conclude(node, children, ply)
    return best, runner_up


@kernel(inline=False)
def _conclude(node: Node, children: Array[Node], ply: int) -> None:
    """Work out how long a win takes, or how long a defence holds and to which ply it is tied."""
    solved = PROOF if node.numbers[PROOF] == 0 else DISPROOF
    shortest, longest, tie = FOREVER, 0, UNTIED
    for index in range(len(children)):
        child = children[index]
        if child.numbers[solved] == 0:
            shortest, longest = min(shortest, child.plies), max(longest, child.plies)
            tie = min(tie, child.tie)
    plies = 1 + (shortest if node.attacks else longest)
    if solved == PROOF:
        set_won(node, plies)
    else:
        # A return to this very position can be made however the position was reached.
        set_held(node, plies, tie if tie < ply else UNTIED)
