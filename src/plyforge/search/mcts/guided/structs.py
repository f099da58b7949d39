"""The records of a guided search: its nodes, the network's verdicts, and its workers."""

from dataclasses import fields
from typing import Any

import numpy as np

from plyforge.jit import Array, Record, field
from plyforge.search.mcts.guided.method import PuctConfig
from plyforge.search.mcts.nodes import MctsNode
from plyforge.search.mcts.thread import MctsThread


class GuidedNode(MctsNode):
    """`prior` is what the search goes by, and at the root it may differ from `policy`."""

    # Means over the visits that have come back. A utility is a value and a bonus for the lead.
    value: float
    bonus: float
    lead: float
    scatter: float  # the sum of the utilities' squared distances from their mean
    pending: int = field(np.int32)  # the visits that wait for the network

    # What the network said
    policy: float = field(np.float32)
    own_value: float = field(np.float32)
    own_bonus: float = field(np.float32)
    spread: float = field(np.float32)  # the lead's standard deviation

    # Only in the root and its children, for the present search
    kept: int = field(np.int32)  # the visits from before it
    gumbel: float = field(np.float32)
    is_barred: bool

    sign: int = field(np.int8)  # 1 if the first side moves next, else -1


class CacheEntry(Record):
    """What the network makes of a position. The cache is an array of these."""

    key: int
    era: int  # which network gave it; none has the era 0
    value: float = field(np.float32)
    lead: float = field(np.float32)
    spread: float = field(np.float32)
    priors: Array[float] = field(np.float32, 0)  # in the order of the legal moves
    owners: Array[int] = field(np.int8, 0)  # by cell, from -WHOLLY_OWNED to WHOLLY_OWNED


WHOLLY_OWNED = 127
_Settings = Record._with_fields(**{f.name: field(np.dtype(f.type)) for f in fields(PuctConfig)})


class GuidedThread(MctsThread):
    """A worker that carries one leaf to the network. `batches` gives the arrays their sizes."""

    method: PuctConfig = field(_Settings)
    encoder: Any = field(Record)
    cells: int
    turn_count: int  # how many symmetries it draws from
    era: int
    uses_cache: bool
    glances: bool  # whether it looks for a win in one move before it asks the network

    # The search
    earlier: Array[Any] = field(Record, 0)  # the game's last positions, the root last
    earlier_count: int
    budget: int  # the simulations to come, if they are for sequential halving; else 0
    is_forcing: bool
    expected_lead: float
    weights: Array[float] = field(float, 0)  # room for a number for each move
    owned_cells: int  # `cells` if ownership is wanted, else 0
    owned: Array[int] = field(int, 0)  # the sum of the verdicts' `owners`
    owned_count: int

    # The leaf
    line: Array[Any] = field(Record, 0)  # ends with the leaf, and `line_length` are in use
    line_length: int
    count: int  # of its moves, which are in `out`
    turn: int
    verdict: CacheEntry = field(CacheEntry)
    counted: Array[float] = field(np.float32, 0)  # room for `final_ownership`
