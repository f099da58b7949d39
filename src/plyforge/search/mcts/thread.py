"""The state of one search thread, and the settings of UCT."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.core.contract import MOVE_SLOTS
from plyforge.core.rollouts import Playout
from plyforge.core.state_kernels import MoveList
from plyforge.jit import Array, Record, field, signed
from plyforge.search.records import R, record_class

MAX_DEPTH = 1000
UNLIMITED = 1 << 62

# Indices into the array through which threads cooperate. Each has a cache line of its own.
STOP, NODES_USED, SIMULATIONS_STARTED = 0, 8, 16
SHARED_WORDS = 24


@dataclass(frozen=True)
class UctConfig:
    """The defaults are plain UCT. `simulation` has the formulas."""

    exploration: float = 1.0
    """The constant c of UCB1."""
    rave: int = 0
    """The visits at which a move's own results count as much as RAVE's. Zero turns RAVE off."""
    priors: int = 0
    """How many virtual visits the rollout policy's prior is worth. Zero turns priors off."""
    expand: int = 1
    """The expansion threshold: how many rollouts a leaf gets before it has children."""


class MctsThread(Record):
    uct: UctConfig = field(record_class(UctConfig))
    uses_score: bool  # whether the final score counts too, so that a proven result settles nothing
    expands_rolls: bool  # whether a simulation always goes on past a chance node, memory permitting

    # The search
    shared_address: int
    is_shared: bool  # whether other threads are in the tree
    node_limit: int  # of SIMULATIONS_STARTED
    depth_limit: int
    tree_limit: int  # of NODES_USED; it leaves room for each thread's last expansion
    multipv: int
    past_address: int  # of the repetition keys before the root, with room for MAX_DEPTH more
    past_length: int  # how many of those keys come before the root

    # The current simulation
    depth: int
    path: Array[int] = field(int, MAX_DEPTH + 1)  # nodes, from the root to the leaf
    movers: Array[int] = field(np.int8, MAX_DEPTH + 1)  # the side to move at each, or CHANCE
    # Whether that side prefers a proven draw. If so, a draw is backed up to the nodes above.
    takes_draw: Array[int] = field(np.int8, MAX_DEPTH + 1)
    playout: Playout = field(Playout)
    # By move slot: the `amaf_stamp` of the last simulation with such a move, plus its first player.
    amaf_moves: Array[int] = field(int, MOVE_SLOTS)
    amaf_stamp: int

    # The statistics of this search
    simulations: int
    max_depth: int

    # `thread_class` gives these their true types.
    rollout_policy: Any = field(Record)
    move_list: MoveList = field(MoveList)
    lead_sums: Array[float] = field(float, 0)  # by child of the root: the sum of `playout.lead`
    lead_counts: Array[int] = field(int, 0)


@functools.cache
def thread_class(rollout_policy: type[Record], max_moves: int, base: type[R]) -> type[R]:
    return base._with_fields(
        rollout_policy=field(rollout_policy),
        move_list=field(MoveList._with_fields(moves=field(int, max_moves))),
        lead_sums=field(float, max_moves),
        lead_counts=field(int, max_moves),
    )


def seed_threads(threads: Iterable[MctsThread], seed: int) -> None:
    """Give each thread its own stream of random numbers."""
    for number, thread in enumerate(threads):
        thread.playout.chance.seed = signed(seed + number * 0x2545F4914F6CDD1D)
