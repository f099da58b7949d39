"""The data of a guided search: its settings, its nodes, its cache entries and its threads."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.jit import Array, Record, field, kernel, words_at
from plyforge.search.mcts.nodes import MctsNode
from plyforge.search.mcts.thread import MctsThread
from plyforge.search.records import record_class

OWNERSHIP_SCALE = 127  # an ownership of 1, as a signed byte


@dataclass(frozen=True)
class PuctConfig:
    """For values from -1 to 1. A field that is also a user's option has that option's name."""

    exploration: float = 1.25
    """cpuct, the weight of a move's prior against its Q value."""
    exploration_growth: float = 0.0
    """What cpuct gains each time that the visits of a much visited node grow by a factor of e."""
    variance_scaling: float = 0.0
    """From 0 to 1, how far cpuct follows the standard deviation of a node's utilities."""
    first_play: float = 0.2
    """The FPU reduction: how much worse than its parent an unvisited move is taken to be."""
    root_first_play: float = 0.0

    noise: float = 0.0
    """The weight of Dirichlet noise in the root's priors."""
    concentration: float = 10.83
    """The sum of the noise's alphas. The smaller it is, the fewer moves get all the noise."""
    root_softness: float = 1.0
    """The root policy temperature."""
    forced_playouts: float = 0.0
    """k: each visited move at the root gets at least sqrt(k * prior * N) visits."""

    gumbel: int = 0
    """How many moves sequential halving starts with. With zero, the root uses PUCT too."""
    sharpness: float = 0.15
    """The Gumbel paper's c_scale, which weighs Q values against the logarithms of priors."""

    score_weight: float = 0.0
    """The weight of the static score utility."""
    score_swing: float = 0.0
    """The weight of the dynamic score utility."""

    symmetries: bool = False
    """Whether the network sees each leaf under a random symmetry."""
    mix: float = 0.0
    """AlphaGo's lambda: the share of a leaf's value and lead that comes from a rollout."""


class GuidedNode(MctsNode):
    """The search goes by `prior`. At the root, noise can make that differ from `policy`."""

    # Means over the completed visits. A utility is a value plus a score utility.
    value: float
    score_utility: float
    lead: float
    variance_sum: float  # the sum of the utilities' squared distances from their mean
    in_flight: int = field(np.int32)  # the visits that are waiting for the network

    # The evaluation of this node itself
    policy: float = field(np.float32)
    own_value: float = field(np.float32)
    own_score_utility: float = field(np.float32)
    lead_stdev: float = field(np.float32)

    # Only in the root and its children, for the current search
    reused_visits: int = field(np.int32)  # those from earlier searches
    gumbel_noise: float = field(np.float32)
    is_excluded: bool

    sign: int = field(np.int8)  # 1 if the first side moves next, else -1


Nodes = Array[GuidedNode]
"""A whole tree, or the slice of it that holds one node's children."""


class CacheEntry(Record):
    """A row of a NetworkOutput, decoded for kernels. The network cache is an array of these."""

    key: int
    generation: int  # which network it came from; an empty entry has 0
    value: float = field(np.float32)
    lead: float = field(np.float32)
    lead_stdev: float = field(np.float32)
    priors: Array[float] = field(np.float32, 0)  # in the order of the legal moves
    ownership: Array[int] = field(np.int8, 0)  # by cell, times OWNERSHIP_SCALE


Cache = Array[CacheEntry]


class GuidedThread(MctsThread):
    """A logical search thread, which has one leaf in flight at a time.

    It pauses while its leaf waits for the network, so one thread of the operating system runs a
    whole batch of them. `batch` gives the arrays their sizes.
    """

    puct: PuctConfig = field(record_class(PuctConfig))
    encoder: Any = field(Record)
    cells: int
    symmetry_count: int  # how many symmetries it draws from
    generation: int
    uses_cache: bool
    checks_wins: bool  # whether it looks for a win in one move before it asks the network
    voids_cycles: bool  # whether a long cycle ends the game with no result

    # The search
    root_history: Array[Any] = field(Record, 0)  # the game's last positions, the root last
    root_history_length: int
    gumbel_budget: int  # the simulations that sequential halving shares out, or 0 for PUCT
    forces_playouts: bool
    expected_lead: float  # the centre of the dynamic score utility
    move_weights: Array[float] = field(float, 0)  # scratch space, and the policy target
    ownership_cells: int  # `cells` if ownership is wanted, else 0
    ownership_sum: Array[int] = field(int, 0)  # over the evaluated leaves
    ownership_count: int

    # Arrays of words that only a pooled search has, by address; 0 means none
    move_ownership_address: int  # a row for the root, then one for each move; see `ownership_row`
    avoided_address: int  # [policy index, side]: the depth before which that move is not tried

    # The leaf
    leaf_history: Array[Any] = field(Record, 0)  # filled from its end, which is the leaf
    leaf_history_length: int
    move_count: int  # the moves themselves are in `move_list`
    symmetry: int
    entry: CacheEntry = field(CacheEntry)
    final_owners: Array[float] = field(np.float32, 0)  # scratch space for `final_ownership`


@kernel(inline=True)
def ownership_row(thread: GuidedThread, row: int) -> Array[int]:
    """Over some leaves: the sum of each cell's ownership, the sums of squares, and the count."""
    length = 2 * thread.cells + 1
    return words_at(thread.move_ownership_address, (row + 1) * length)[row * length :]


@kernel(inline=True)
def root_position(thread: GuidedThread) -> Any:
    return thread.root_history[thread.root_history_length - 1]


@kernel(inline=True)
def leaf_position(thread: GuidedThread) -> Any:
    return thread.leaf_history[len(thread.leaf_history) - 1]
