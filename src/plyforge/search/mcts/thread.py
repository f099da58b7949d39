"""All that one search thread works on."""

import functools
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from plyforge.core.contract import MOVE_SLOTS
from plyforge.core.rollouts import Playout
from plyforge.core.state_kernels import MoveList
from plyforge.jit import Array, Record, field

MAX_DEPTH = 1000

# The words of the array through which threads cooperate, each in a cache line of its own.
HALT, USED, STARTED = 0, 8, 16
SHARED_WORDS = 24


@dataclass(frozen=True)
class UctConfig:
    """How the tree grows. The defaults are plain UCT; `selection` has the formulas."""

    exploration: float = 1.0
    rave: int = 0
    """The visits at which a move's own results count as much as RAVE's. Zero is no RAVE."""
    priors: int = 0
    """How many visits a policy's prior is worth. Zero is no priors."""
    expand: int = 1
    """How many rollouts a leaf gets before it has children."""


class MctsThread(Record):
    # The method
    exploration: float
    rave: int
    priors: int
    expand: int
    by_margin: bool  # whether the margin matters too, so that a proven result settles nothing

    # The task
    shared_address: int
    is_shared: bool  # whether other threads are in the tree
    node_limit: int  # of `STARTED`
    depth_limit: int
    full: int  # stop when `USED` passes this, which leaves room for each thread's last expansion
    lines: int  # how many of the root's moves are wanted
    past_address: int  # of the traces before the root, with room for MAX_DEPTH more
    known: int  # how many come before the root

    # The simulation under way
    depth: int
    path: Array[int] = field(int, MAX_DEPTH + 1)  # nodes, from the root to the leaf
    movers: Array[int] = field(np.int8, MAX_DEPTH + 1)  # the side to move at each
    # Whether that side would rather take a proven draw. If so, that is what the nodes above hear.
    takes_draw: Array[int] = field(np.int8, MAX_DEPTH + 1)
    playout: Playout = field(Playout)
    # By slot: twice the number of the last simulation with such a move, plus who played it first.
    played: Array[int] = field(int, MOVE_SLOTS)
    serial: int

    # The totals of this search
    simulations: int
    deepest: int

    # `thread_class` gives these their true types.
    policy: Any = field(Record)
    out: MoveList = field(MoveList)
    leads: Array[float] = field(float, 0)  # by child of the root: the sum of `playout.lead`
    leads_counted: Array[int] = field(int, 0)


W = TypeVar("W", bound=MctsThread)


@functools.cache
def thread_class(policy: type[Record], max_moves: int, base: type[W]) -> type[W]:
    return base._with_fields(
        policy=field(policy),
        out=field(MoveList._with_fields(moves=field(int, max_moves))),
        leads=field(float, max_moves),
        leads_counted=field(int, max_moves),
    )
