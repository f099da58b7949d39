"""Where Numba or the processor would crash or go astray, a user's kernel does as Python does."""

from collections import Counter, deque

import numpy as np
import pytest

from plyforge.errors import RulesError
from plyforge.jit import Record, field, kernel, scratch, signed


class Board(Record):
    cells = field(np.int8, 2, 3, default=[[1, 2, 3], [4, 5, 6]])


def digest(numbers):
    total = 7
    for number in numbers:
        total = (total * 31 + int(number)) % 1_000_003
    return total


def overlapping_updates(pos, one):
    row = np.arange(6)
    row[1:] += row[:-1]
    reached = row == one
    reached[1:] |= reached[:-1]
    pos.cells[:, :2] -= pos.cells[:, :2].T
    np.maximum(row[:-1] + 9 * reached[:-1], one, out=row[1:])
    np.negative(row[:-1], row[1:])
    return digest(row), digest(reached), digest(pos.cells.flatten())


def lists_spliced_into_themselves(pos, one):
    items, turned = [one, 2, 3, 4], [one, 2, 3, 4]
    items[1:3] = items
    turned[::-1] = turned
    items[5:2] = [9]
    return digest(items), digest(turned)


def sums_of_truths(pos, one):
    row = pos.cells[0]
    return digest(((row > one) + (row > 2)) * 2)


def flat_indices(pos, one):
    pos.cells.flat[-one] = 9
    pos.cells.T.flat[one] = 8
    return pos.cells.flat[3], pos.cells.T.flat[-2], pos.cells[1, 2]


def tables(pos, one):
    table, odd, items = {one: 5, 2: 7}, {1.0, np.nan * one}, [one, 2, 3]
    keys = table.keys()
    while odd:
        odd.pop()
    del items[-2]
    return Counter(keys)[2], 2 in keys, 5 in keys, digest(keys), digest(items)


def assigned_only_when_needed(pos, one):
    total = 0
    for turn in range(3):
        if turn == 0:
            last = [one]
        else:
            total += last[0]
            last = [turn]
    return total, max(digest([n]) for n in last)


@pytest.mark.parametrize(
    "function",
    [
        overlapping_updates,
        lists_spliced_into_themselves,
        sums_of_truths,
        flat_indices,
        tables,
        assigned_only_when_needed,
    ],
)
def test_compiled_code_agrees_with_python(function):
    assert kernel(function)(Board(), 1) == function(Board(), 1)


def test_a_long_shift_wraps_as_other_arithmetic_does():
    shifts = kernel(lambda bits, count: (bits << count, bits >> count))
    for bits in 5, -5:
        for count in 0, 63, 64, 65, 200:
            assert shifts(bits, count) == (signed(bits << count), bits >> count)


def mistakes(pos, which):
    seen, queue, table = {which, -1}, deque([which, -1]), {which: 1, -1: 1}
    if which < 0:
        items, number = [which], which
    if which == 0:
        items.append(1)
    elif which == 1:
        return number + 1
    elif which == 2:
        return pos.cells.flat[3 * which]
    elif which == 3:
        pos.cells.T.flat[-3 * which] = 0
    elif which == 4:
        pos.cells[0, :2] += pos.cells[1]
    elif which == 5:
        return 1 << -which
    elif which == 6:
        for item in seen:
            seen.remove(item)
            seen.add(item)
    elif which == 7:
        for _ in queue:
            queue.rotate()
    elif which == 8:
        for key in table:
            table[key + 99] = table.pop(key)
    elif which == 9:
        pos.cells.flat[0] = 20 * which
    elif which == 10:
        np.add(np.arange(99), 1, np.arange(which))
    elif which == 11:
        return int(np.inf * which)
    elif which == 12:
        return np.full(2, 30 * which, np.int8)[0]
    elif which == 13:
        return np.array([40 * which], np.int8)[0]
    return 0


@pytest.mark.parametrize(
    ("which", "error", "line"),
    [
        (0, "UnboundLocalError: items is read before", "items.append"),
        (1, "UnboundLocalError: number is read before", "return number"),
        (2, "IndexError", "cells.flat"),
        (3, "IndexError", "T.flat"),
        (4, "ValueError: the arrays' shapes", r"\+="),
        (5, "ValueError: negative shift", "<<"),
        (6, "RuntimeError: a loop changes", "in seen"),
        (7, "RuntimeError: a loop changes", "in queue"),
        (8, "RuntimeError: a loop changes", "in table"),
        (9, "OverflowError", "20"),
        (10, "ValueError: the arrays' shapes", "np.add"),
        (11, "OverflowError", "np.inf"),
        (12, "OverflowError", "np.full"),
        (13, "OverflowError", "np.array"),
    ],
)
def test_a_mistake_names_its_line(which, error, line):
    with pytest.raises(RulesError, match=rf"test_edge_cases.py:\d+: {error}.*\n.*{line}"):
        kernel(mistakes)(Board(), which)


def descend(outer, levels) -> int:
    own = scratch(4096)
    own[:] = levels
    return descend(own, levels - 1) + outer[levels % len(outer)] if levels else 0


def test_a_recursion_that_fills_the_stack_is_an_error():
    compiled, start = kernel(lambda outer, levels: descend(outer, levels)), np.zeros(1, np.int64)
    with pytest.raises(RulesError, match=r"cases.py:\d+: RecursionError: .* the stack is full"):
        compiled(start, 5000)
    assert compiled(start, 3) == 3 + 2
