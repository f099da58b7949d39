"""What proof search remembers. When it is full, the entries that took least work give way.

An entry holds both bounds on the length of a win, so it serves whatever horizon asks. A defence
that is tied to a line goes into a second entry, under the line's hash, and is found only there.
That keeps it from being taken for a fact about the position: the graph-history interaction.
"""

import numpy as np

from plyforge.core.memory import require_memory
from plyforge.core.rng import mix
from plyforge.jit import Array, Record, field, kernel, multiply_high, prefetch
from plyforge.solve.proof.nodes import (
    DISPROOF,
    FOREVER,
    PROOF,
    UNTIED,
    Node,
    Run,
    is_held,
    is_won,
    set_held,
    set_numbers,
    set_won,
)

_BUCKET = 4
_MISSING = -1
_MOST_WORK = 1 << 30


class Entry(Record):
    key: int
    numbers: Array[int] = field(np.int32, 2)  # from when it was last neither won nor held
    work: int = field(np.int32)  # nodes expanded below it
    age: int = field(np.int32)  # an entry of another run is as good as empty
    won_in: int = field(np.int16)  # FOREVER if no win is known
    held_for: int = field(np.int16)  # -1 if no defence is known
    tie: int = field(np.int16)
    has_ties: bool  # it is worth looking for an entry under the line's hash


def new_table(megabytes: float) -> np.ndarray:
    require_memory(megabytes, "a table")
    buckets = max(int(megabytes * 2**20) // (_BUCKET * Entry._dtype.itemsize), 1)
    table = np.empty(buckets * _BUCKET, Entry._dtype)
    table.view(np.int64).fill(0)  # unlike np.zeros, this takes the pages now and not on the clock
    return table


@kernel
def _bucket(table: Array[Entry], key: int) -> int:
    return multiply_high(key, len(table) // _BUCKET) * _BUCKET


@kernel
def anticipate(table: Array[Entry], key: int) -> None:
    prefetch(table, _bucket(table, key))
    prefetch(table, _bucket(table, key) + _BUCKET - 1)


@kernel
def _find(run: Run, table: Array[Entry], key: int) -> int:
    first = _bucket(table, key)
    for index in range(first, first + _BUCKET):
        if table[index].key == key and table[index].age == run.age:
            return index
    return _MISSING


@kernel
def _claim(run: Run, table: Array[Entry], key: int) -> int:
    """The index of the key's entry, which is made if there is none."""
    found = _find(run, table, key)
    if found != _MISSING:
        return found
    first = found = _bucket(table, key)
    for index in range(first + 1, first + _BUCKET):
        if _worth(run, table[index]) < _worth(run, table[found]):
            found = index
    entry = table[found]
    entry.key, entry.age, entry.work = key, run.age, 0
    entry.won_in, entry.held_for, entry.tie, entry.has_ties = FOREVER, -1, UNTIED, False
    set_numbers(entry, 1, 1)
    return found


@kernel
def _worth(run: Run, entry: Entry) -> int:
    """A win is worth extra, since it must be found again to write out the proof."""
    return entry.work * (4 if entry.won_in < FOREVER else 1) if entry.age == run.age else -1


@kernel
def line_key(run: Run, ply: int, key: int) -> int:
    """A hash of the current line as far as `ply`, and of the position with `key` there."""
    return mix(run.lines[ply] + key)


@kernel(inline=True)
def look_up(run: Run, table: Array[Entry], node: Node, ply: int) -> bool:
    """Fill in a node from its entry. Returns whether it has one."""
    index = _find(run, table, node.key)
    if index == _MISSING:
        return False
    entry, plies_left = table[index], run.horizon - ply
    node.expanded = entry.work > 0
    if entry.won_in <= plies_left:
        set_won(node, entry.won_in)
        return True
    set_numbers(node, entry.numbers[PROOF], entry.numbers[DISPROOF])
    if entry.held_for < plies_left and entry.has_ties:
        tied = _find(run, table, line_key(run, ply, node.key))
        entry = table[index if tied == _MISSING else tied]
    if entry.held_for >= plies_left:
        set_held(node, entry.held_for, entry.tie)
    return True


@kernel
def remember(run: Run, table: Array[Entry], node: Node, ply: int, work: int) -> None:
    entry = table[_claim(run, table, node.key)]
    entry.work = min(entry.work + work, _MOST_WORK)
    if is_won(node):
        entry.won_in = min(entry.won_in, node.plies)
    elif not is_held(node):
        set_numbers(entry, node.numbers[PROOF], node.numbers[DISPROOF])
    elif node.tie == UNTIED:
        entry.held_for = max(entry.held_for, node.plies)
    else:
        entry.has_ties = True
        tied = table[_claim(run, table, line_key(run, ply, node.key))]
        tied.held_for, tied.tie = node.plies, node.tie
        tied.work = min(tied.work + work, _MOST_WORK)
