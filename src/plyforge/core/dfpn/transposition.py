"""The transposition table of df-pn. A full bucket replaces the entry that took the least work.

An entry holds both bounds on the length of a win, so it serves a search with any horizon. A
disproof that depends on its path goes into a second entry, under the path's hash, and is found only
there. That keeps it from being taken for a fact about the position, which is the graph-history
interaction (GHI) problem.
"""

import numpy as np

from plyforge.core.dfpn import nodes
from plyforge.core.dfpn.nodes import DfpnContext, DfpnNode
from plyforge.core.memory import require_memory
from plyforge.core.rng import mix
from plyforge.jit import Array, Record, copy_record, field, kernel, multiply_high, prefetch

BUCKET = 4
_MISSING = -1
_MAX_WORK = 1 << 30


class DfpnEntry(Record):
    key: int
    numbers: Array[int] = field(np.int32, 2)  # from when it was last unsolved
    work: int = field(np.int32)  # nodes expanded below it
    generation: int = field(np.int32)  # an entry of another generation counts as empty
    won_in: int = field(np.int16)  # FOREVER if no win is known
    safe_for: int = field(np.int16)  # there is no win in this many plies, or -1
    repetition_ply: int = field(np.int16)
    has_path_entries: bool  # there may be an entry under the path's hash


Entries = Array[DfpnEntry]


def new_table(megabytes: float) -> np.ndarray:
    require_memory(megabytes, "a table")
    buckets = max(int(megabytes * 2**20) // (BUCKET * DfpnEntry._dtype.itemsize), 1)
    table = np.empty(buckets * BUCKET, DfpnEntry._dtype)
    table.view(np.int64).fill(0)  # unlike np.zeros, this takes the pages now and not on the clock
    return table


@kernel
def _bucket(table: Entries, key: int) -> int:
    return multiply_high(key, len(table) // BUCKET) * BUCKET


@kernel
def prefetch_entry(table: Entries, key: int) -> None:
    prefetch(table, _bucket(table, key))
    prefetch(table, _bucket(table, key) + BUCKET - 1)


@kernel
def _find(ctx: DfpnContext, table: Entries, key: int) -> int:
    first = _bucket(table, key)
    for index in range(first, first + BUCKET):
        if table[index].key == key and table[index].generation == ctx.generation:
            return index
    return _MISSING


@kernel
def _find_or_replace(ctx: DfpnContext, table: Entries, key: int) -> int:
    """The index of the key's entry, which is made if there is none."""
    found = _find(ctx, table, key)
    if found != _MISSING:
        return found
    first = found = _bucket(table, key)
    for index in range(first + 1, first + BUCKET):
        if _priority(ctx, table[index]) < _priority(ctx, table[found]):
            found = index
    entry = table[found]
    entry.key, entry.generation, entry.work = key, ctx.generation, 0
    entry.won_in, entry.safe_for = nodes.FOREVER, -1
    entry.repetition_ply, entry.has_path_entries = nodes.ANY_PATH, False
    nodes.set_numbers(entry, 1, 1)
    return found


@kernel
def _priority(ctx: DfpnContext, entry: DfpnEntry) -> int:
    """A proven entry counts extra, since it must be found again to extract the proof."""
    weight = 4 if entry.won_in < nodes.FOREVER else 1
    return weight * entry.work if entry.generation == ctx.generation else -1


@kernel
def work_below(ctx: DfpnContext, table: Entries, key: int) -> int:
    index = _find(ctx, table, key)
    return 0 if index == _MISSING else table[index].work


@kernel(release_gil=True)
def copy_entries(ctx: DfpnContext, source: Entries, target: Entries) -> None:
    """Rehash a table into a larger one."""
    for index in range(len(source)):
        entry = source[index]
        if entry.generation == ctx.generation:
            copy_record(entry, target[_find_or_replace(ctx, target, entry.key)])


@kernel
def path_key(ctx: DfpnContext, ply: int, key: int) -> int:
    """A hash of the current path as far as `ply`, and of the position with `key` there."""
    return mix(ctx.path_keys[ply] + key)


@kernel(inline=True)
def probe_entry(ctx: DfpnContext, table: Entries, node: DfpnNode, ply: int) -> bool:
    """Fill in a node from its entry. Returns whether it has one."""
    index = _find(ctx, table, node.key)
    if index == _MISSING:
        return False
    entry, plies_left = table[index], ctx.horizon - ply
    node.expanded = entry.work > 0
    if entry.won_in <= plies_left:
        nodes.set_proven(node, entry.won_in)
        return True
    nodes.set_numbers(node, entry.numbers[nodes.PROOF], entry.numbers[nodes.DISPROOF])
    if entry.safe_for < plies_left and entry.has_path_entries:
        path_entry = _find(ctx, table, path_key(ctx, ply, node.key))
        entry = table[index if path_entry == _MISSING else path_entry]
    if entry.safe_for >= plies_left:
        nodes.set_disproven(node, entry.safe_for, entry.repetition_ply)
    return True


@kernel
def store_entry(ctx: DfpnContext, table: Entries, node: DfpnNode, ply: int, work: int) -> None:
    entry = table[_find_or_replace(ctx, table, node.key)]
    entry.work = min(entry.work + work, _MAX_WORK)
    if nodes.is_proven(node):
        entry.won_in = min(entry.won_in, node.plies)
    elif not nodes.is_disproven(node):
        nodes.set_numbers(entry, node.numbers[nodes.PROOF], node.numbers[nodes.DISPROOF])
    elif node.repetition_ply == nodes.ANY_PATH:
        entry.safe_for = max(entry.safe_for, node.plies)
    else:
        entry.has_path_entries = True
        path_entry = table[_find_or_replace(ctx, table, path_key(ctx, ply, node.key))]
        path_entry.safe_for, path_entry.repetition_ply = node.plies, node.repetition_ply
        path_entry.work = min(path_entry.work + work, _MAX_WORK)
