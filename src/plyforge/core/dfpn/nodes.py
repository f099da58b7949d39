"""The nodes of proof-number search, the state that its kernels share, and its hooks.

The attacker is to move at an OR node, and the defender at an AND node. A node's proof number
estimates the work that is left to show that the attacker wins from it, and its disproof number the
work to show that the attacker does not. The node is proven when the first is zero, and disproven
when the second is.
"""

from typing import Any

import numpy as np

from plyforge.jit import Array, Record, field, hook, kernel

PROOF, DISPROOF = 0, 1
INFINITE = 1 << 30
MAX_PLIES = 1000
FOREVER = 30_000  # as the plies for which a disproof holds
ANY_PATH = 30_000  # as the `repetition_ply` of a result that does not depend on the path


class DfpnNode(Record):
    move: int  # that leads here from the parent
    key: int
    numbers: Array[int] = field(np.int32, 2)  # [PROOF], [DISPROOF]
    # If proven, the win takes at most this many plies. If disproven, it takes more.
    plies: int = field(np.int16)
    # A disproof that repeats a position of the current path holds only on that path. This is the
    # earliest ply that it repeats.
    repetition_ply: int = field(np.int16)
    is_or_node: bool
    expanded: bool  # its children have been looked at before


Nodes = Array[DfpnNode]


class DfpnContext(Record):
    """Each game makes a subclass with room for two of its move lists in `moves`."""

    halt: Array[int] = field(int, 1)
    nodes: int
    node_limit: int
    attacker: int
    horizon: int  # the ply by which the attacker must have won
    generation: int  # marks this search's entries in the table
    forcing: bool  # the attacker may only threaten
    by_path: bool  # key nodes by their path, so that there are no transpositions
    needs_recheck: bool  # a repetition counted as a disproof, but may lose for the defender
    draw_distance: int  # of the root
    # The repetition keys of the game before the root, and then of the current path.
    past_address: int
    history_length: int
    path_keys: Array[int] = field(int, MAX_PLIES + 2)  # [ply]: a hash of the path that leads to it
    moves: Array[int] = field(int, 1)


@hook
def heuristic_value(evaluator: Any, pos: Any) -> int:
    """An evaluator's value for the side to move, in hundredths of a piece, after forced moves.

    It only initialises the numbers of new leaves, so an error costs time and never correctness.
    """
    return 0


@hook
def assess_leaf(pos: Any, node: DfpnNode) -> None:
    """Set the numbers of a new leaf, in place of counting its moves. It may also solve the leaf.

    The result goes into the table, so this is the place for a static analysis that would be too
    slow for `outcome`, which is asked at every visit to the parent.
    """


@hook
def SIBLING_COST(pos: Any) -> int:
    """What each further child adds to a weak proof number. Defining it switches those on."""
    return 1


@kernel
def is_proven(node: DfpnNode) -> bool:
    return node.numbers[PROOF] == 0


@kernel
def is_disproven(node: DfpnNode) -> bool:
    return node.numbers[DISPROOF] == 0


@kernel
def is_unsolved(node: DfpnNode) -> bool:
    return not (is_proven(node) or is_disproven(node))


@kernel
def set_numbers(node: Any, proof: int, disproof: int) -> None:
    node.numbers[PROOF], node.numbers[DISPROOF] = proof, disproof


@kernel
def set_proven(node: DfpnNode, plies: int) -> None:
    set_numbers(node, 0, INFINITE)
    node.plies, node.repetition_ply = plies, ANY_PATH


@kernel
def set_disproven(node: DfpnNode, plies: int, repetition_ply: int) -> None:
    set_numbers(node, INFINITE, 0)
    node.plies, node.repetition_ply = min(plies, FOREVER), repetition_ply
