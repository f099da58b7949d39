"""The accumulator stack: one pair of accumulators for each ply, updated lazily.

Making a move only notes the features of the position that it leaves. When a position is evaluated,
each accumulator on the way to it is its parent's, plus the rows of the features that the move
turned on, less those that it turned off. Those are found by comparing the two sets of features, so
a game need not say what a move changes.

When a perspective changes, as when a king enters another bucket, every row changes. The refresh
cache (a Finny table) keeps the last accumulator of each perspective, and that is updated instead.

Every accumulator is stored beside the features that it sums. So any of them is a correct place to
start from, and the search's order of visits decides only how quick an update is.
"""

import functools
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.jit import Array, Record, field, kernel, lowest_bit, offers, vectors
from plyforge.nets.nnue.inferred import FeatureItem, set_features
from plyforge.nets.nnue.layers import (
    BIAS_ROW,
    FIRST_INPUT_ROW,
    MAX_WIDTH,
    UNITS_PER_VECTOR,
    ZERO_ROW,
    SharedWeights,
    weights_at,
)

_PLIES = 64  # the stack is a ring, so a deeper ply takes the place of one near the root
_CACHE_SLOTS = 61  # a prime, since perspectives are often multiples of 8
_STALE, _LISTED, _COMPUTED = range(3)


class AccumulatorStack(Record):
    """`stack_class` gives the arrays their sizes. A set of features is a bit for each."""

    units: Array[int] = field(np.int16, 0)  # the plies' accumulators, and then the cache's
    width: int
    rows_address: int
    bucket_rows: int
    has_king_buckets: bool
    items: Array[FeatureItem] = field(FeatureItem, 0)  # in a game that lists no features

    # For each ply
    states: Array[int] = field(np.int8, _PLIES)
    perspectives: Array[Array[int]] = field(int, _PLIES, 2)  # [ply][side]
    features: Array[Array[int]] = field(int, _PLIES, 0)

    # For each slot of the refresh cache
    cached_perspectives: Array[int] = field(int, _CACHE_SLOTS)  # complemented, so 0 is none
    cached_features: Array[Array[int]] = field(int, _CACHE_SLOTS, 0)

    # The features that differ between the two sets that were last compared
    added_count: int
    removed_count: int
    added: Array[int] = field(np.int16, 0)
    removed: Array[int] = field(np.int16, 0)

    def load(self, shared: SharedWeights) -> None:
        self.width, self.bucket_rows = shared.width, shared.bucket_rows
        self.has_king_buckets = len(shared.layers.rows) > shared.bucket_rows
        self.rows_address = shared.rows.ctypes.data


@functools.cache
def stack_class(features: int, items: int) -> type[AccumulatorStack]:
    words = -(-features // 64)
    return AccumulatorStack._with_fields(
        units=field(np.int16, (2 * _PLIES + _CACHE_SLOTS) * MAX_WIDTH),
        items=field(FeatureItem, items),
        features=field(int, _PLIES, words),
        cached_features=field(int, _CACHE_SLOTS, words),
        added=field(np.int16, features + 1),
        removed=field(np.int16, features + 1),
    )


@kernel(inline=True)
def list_features(stack: AccumulatorStack, pos: Any, words: Array[int]) -> None:
    for word in range(len(words)):
        words[word] = 0
    if offers(pos, contract.piece_features):
        contract.piece_features(pos, words)
    else:
        set_features(stack.items, pos, words)


@kernel(inline=True)
def place(stack: AccumulatorStack, ply: int, side: int) -> int:
    """Where in `units` a side's accumulator begins."""
    return (2 * (ply % _PLIES) + side) * stack.width


@kernel(inline=True)
def push(stack: AccumulatorStack, pos: Any, ply: int) -> None:
    """The search is making a move from `pos`, which is at `ply`."""
    if stack.states[ply % _PLIES] == _STALE and contract.needs_network(pos):
        _note_position(stack, pos, ply % _PLIES)
    stack.states[(ply + 1) % _PLIES] = _STALE


@kernel(inline=True)
def bring_up_to_date(stack: AccumulatorStack, pos: Any, ply: int) -> None:
    """Compute the accumulators of `pos`, and of the positions before it that lack theirs."""
    _note_position(stack, pos, ply % _PLIES)
    oldest, parent = max(ply - _PLIES + 1, 0), ply - 1
    while parent >= oldest and stack.states[parent % _PLIES] != _COMPUTED:
        parent -= 1
    for child in range(parent + 1, ply + 1):
        if stack.states[child % _PLIES] == _LISTED:
            _compute(stack, pos, child % _PLIES, parent % _PLIES if parent >= oldest else -1)
            parent = child


@kernel(inline=False)
def _note_position(stack: AccumulatorStack, pos: Any, ply: int) -> None:
    list_features(stack, pos, stack.features[ply])
    for side in range(2):
        bucket = contract.king_bucket(pos, side) if stack.has_king_buckets else 0
        stack.perspectives[ply][side] = perspective_of(pos, side, bucket)
    stack.states[ply] = _LISTED


@kernel(inline=True)
def perspective_of(pos: Any, side: int, bucket: int) -> int:
    """A side's view and its king bucket, as one number."""
    return contract.feature_view(pos, side) * contract.KING_BUCKETS(pos) + bucket


@kernel(inline=True)
def input_row(pos: Any, perspective: int, feature: int, bucket_rows: int) -> int:
    """The row of the feature transformer that a feature adds. `pos` may be any position."""
    if not offers(pos, contract.piece_features):  # each side has half of the rows
        return perspective * (bucket_rows // 2) + feature
    view, bucket = (
        perspective // contract.KING_BUCKETS(pos),
        perspective % contract.KING_BUCKETS(pos),
    )
    return bucket * bucket_rows + contract.feature_input(pos, view, feature)


@kernel(inline=True)
def _compute(stack: AccumulatorStack, pos: Any, ply: int, parent: int) -> None:
    """Update from `parent` wherever the perspective is the same. It is -1 if there is none."""
    is_compared = False
    for side in range(2):
        perspective, target = stack.perspectives[ply][side], place(stack, ply, side)
        if parent >= 0 and perspective == stack.perspectives[parent][side]:
            if not is_compared:
                _compare(stack, stack.features[parent], stack.features[ply])
            _apply_changes(stack, pos, perspective, place(stack, parent, side), target)
            is_compared = True
        else:
            _refresh(stack, pos, perspective, stack.features[ply], target)
            is_compared = False
    stack.states[ply] = _COMPUTED


@kernel(inline=False)
def _refresh(
    stack: AccumulatorStack, pos: Any, perspective: int, features: Array[int], target: int
) -> None:
    """Bring the cache's accumulator for a perspective up to `features`, and copy it to `target`."""
    slot = perspective % _CACHE_SLOTS
    cached, known = (2 * _PLIES + slot) * stack.width, stack.cached_features[slot]
    if stack.cached_perspectives[slot] != ~perspective:
        stack.cached_perspectives[slot] = ~perspective
        for word in range(len(known)):
            known[word] = 0
        bias = weights_at(stack.rows_address).values[BIAS_ROW * stack.width :]
        _copy(bias, stack.units[cached:], stack.width)
    _compare(stack, known, features)
    _apply_changes(stack, pos, perspective, cached, cached)
    for word in range(len(known)):
        known[word] = features[word]
    _copy(stack.units[cached:], stack.units[target:], stack.width)


@kernel(inline=True)
def _copy(source: Array[int], target: Array[int], width: int) -> None:
    for unit in range(0, width, UNITS_PER_VECTOR):
        vectors.store(target, unit, vectors.load(source, unit))


@kernel(inline=True)
def _compare(stack: AccumulatorStack, before: Array[int], after: Array[int]) -> None:
    """List the features that are added and removed.

    One loop takes every change in 64 words, so only its end can be mispredicted.
    """
    added = removed = 0
    for first in range(0, len(after), 64):
        dirty = taken = 0
        for index in range(min(len(after) - first, 64)):
            dirty |= (before[first + index] != after[first + index]) << index
        while dirty:
            word = first + lowest_bit(dirty)
            changes = before[word] ^ after[word] ^ taken
            bit, has_more = lowest_bit(changes), changes & changes - 1 != 0
            taken = (taken | 1 << bit) * has_more
            dirty &= dirty - 1 + has_more
            stack.added[added] = stack.removed[removed] = 64 * word + bit
            added += after[word] >> bit & 1
            removed += before[word] >> bit & 1
    stack.added_count, stack.removed_count = added, removed


@kernel(inline=True)
def _apply_changes(
    stack: AccumulatorStack, pos: Any, perspective: int, source: int, target: int
) -> None:
    """Each pass over the units adds one row and subtracts one, so a quiet move takes one pass."""
    rows, units, width = weights_at(stack.rows_address).values, stack.units, stack.width
    for index in range(max(stack.added_count, stack.removed_count, 1)):
        plus = minus = ZERO_ROW
        if index < stack.added_count:
            plus = FIRST_INPUT_ROW + input_row(
                pos, perspective, stack.added[index], stack.bucket_rows
            )
        if index < stack.removed_count:
            minus = FIRST_INPUT_ROW + input_row(
                pos, perspective, stack.removed[index], stack.bucket_rows
            )
        for unit in range(0, width, UNITS_PER_VECTOR):
            change = vectors.load(rows, plus * width + unit) - vectors.load(
                rows, minus * width + unit
            )
            vectors.store(units, target + unit, vectors.load(units, source + unit) + change)
        source = target
