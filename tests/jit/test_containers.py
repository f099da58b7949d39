"""Lists, sets, dicts, deques and arrays do in a user's kernel what they do in Python."""

from collections import defaultdict, deque

import numpy as np
import pytest

from plyforge.errors import RulesError
from plyforge.jit import Record, clone, field, kernel


class Board(Record):
    cells = field(np.int8, 3, 4)
    turn: int


def board():
    pos = Board()
    pos.cells = [[0, 2, -1, 0], [1, 0, 0, 2], [2, 2, 0, -7]]
    return pos


def digest(numbers):
    """It depends on their order."""
    total = 7
    for number in numbers:
        total = (total * 31 + int(number)) % 1_000_003
    return total


def step(seed):
    return (seed * 1103515245 + 12345) % 2147483648


def lists(pos, one):
    items, seed = [5, one], one
    for turn in range(600):
        seed = step(seed)
        if seed % 3:
            items.append(seed % 50 - 9)
        elif items:
            items[0] += items.pop(seed % len(items)) if turn % 2 and len(items) > 1 else 1
    items.extend(items)
    items.extend(range(3))
    items.remove(items[9])
    items.insert(3, items.pop())
    other = items.copy()
    other.reverse()
    items.sort(reverse=True)
    pairs = sorted([(x % 5, -x) for x in other])
    found = items.count(7), other.index(items[3]), 99 in items, (0, -5) in pairs, not items
    return digest(items), digest(other[2:90:3] + [one] * 3), digest([p[1] for p in pairs]), found


def appends_under_conditions(pos, one):
    kept, dropped, rows = [], [], [[one]]
    for i in range(200):
        if i % 3 == one:
            kept.append(2 * i + pos.turn)
        if not i % 7:
            dropped.append((i, -i))
        if i < 12:
            rows[0].append(pos.cells[i // 4, i % 4])  # this would fail for a later i
    if not one:
        absent = [one]
    for i in range(3):
        if not one:
            absent.append(i)  # so would this
    return digest(kept), len(dropped), dropped[-1], digest(rows[0])


def pad(items):
    items.extend(range(7))


def appends_in_counted_loops(pos, one):
    """Room is made ahead of these loops. A list that overran its own would spoil the next."""
    twice, rare, cells, halted = [one], [one], [one], [one]
    for _ in range(3):
        for i in range(300, 0, -1):
            twice.append(i)
            if i % 9:
                twice.append(-i)
    for i in range(500):
        if i % 2 == one:
            rare.append(i)
    for i, cell in enumerate(pos.cells[2], 5):
        rare.append(i * cell)
    for _ in range(40):
        for i, row in enumerate(pos.cells):
            cells.append(i + row[1])
        for cell in pos.cells[:, 1][::-1]:
            cells.append(cell)
        for i in (4, 5, 6):
            cells.append(i)
    steps = iter([7, 8, 9])
    halted.append(next(steps))
    for i in steps:
        halted.append(i)
    for i in range(1000):
        if i > 200 * one:
            break
        halted.append(i)
    return digest(twice), digest(rare), digest(cells), digest(halted)


def appends_that_share_a_list(pos, one):
    """No room can be made ahead of these loops, since something else changes the list too."""
    aliased, passed, nested, left, right, renewed = [one], [one], [one], [one], [one], [one]
    alias, holder = aliased if one else passed, (nested, one)
    for i in range(200):
        aliased.append(i)
        alias.append(-i)
    for i in range(200):
        passed.append(i)
        pad(passed)
    for i in range(200):
        nested.append(i)
        holder[0].extend((i, i))
    for i in range(200):
        left.append(i)
        right.append(-i)
    for i in range(200):
        renewed.append(i)
        if i == one:
            renewed = [i]
    return digest(aliased + passed + nested + left + right + renewed)


def deques(pos, one):
    queue, seed, total = deque(), one, 0
    for _ in range(2000):
        seed = step(seed)
        choice = seed >> 8 & 7
        if choice < 3:
            queue.append((seed & 255, choice))
        elif choice < 5:
            queue.appendleft((choice, one))
        elif queue:
            total = 3 * total % 1009 + (queue.popleft()[0] if choice < 7 else queue.pop()[1])
    ring = deque(range(5))
    ring.rotate(-7)
    ring.extend(ring)
    ring.extendleft([8, 9])
    ring[-2] = 44
    order = digest([a for a, _ in queue])
    return total, len(queue), order, queue[5], digest(ring.copy()), (3, one) in queue, max(ring)


def sets(pos, one):
    seen, seed, hits = set(), one, 0
    for _ in range(5000):
        seed = step(seed)
        cell = seed >> 8 & 15, (seed >> 16 & 15) - 8
        hits += cell in seen
        if seed >> 24 & 3:
            seen.add(cell)
        else:
            seen.discard(cell)
    size, order = len(seen), digest([16 * r + c for r, c in sorted(seen)])
    while seen:
        hits += seen.pop()[0]
    return hits, size, order, len({0.0, -0.0, 1.5 * one}), "b" in {"a", "ab"[one]}


def algebra_of_sets(pos, one):
    a, b = set(range(0, 60, 2)), {one, 2, 4, 9, pos.cells[0, 1]}
    c = a.copy()
    c -= b
    c |= {99}
    c.remove(99)
    made = digest(sorted(a | b)), digest(sorted(a & b)), digest(sorted(a ^ b)), digest(sorted(c))
    return made, c < a, a <= a, a < a, a >= b, a == a.union([2]), a != b, c.isdisjoint(b)


def dicts(pos, one):
    counts, seed = {}, one
    for _ in range(3000):
        seed = step(seed)
        key = seed >> 8 & 127
        if seed >> 20 & 3:
            counts[key] = counts.get(key, 0) + 1
        elif key in counts:
            del counts[key]
    named = {(0, one): 2.5, (one, 0): 1}
    named.setdefault((one, one), 4)
    named.update(named.copy())
    rows = {one: [one]}
    rows[1].append(counts.pop(-1, 8))
    orders = digest(counts), digest(counts.values()), digest([k - v for k, v in counts.items()])
    return orders, counts.popitem(), named[1, 0], len(named), counts.get(-5) is None, rows[1][1]


def default_dicts(pos, one):
    counts, places = defaultdict(int), defaultdict(list)
    for i in range(12):
        counts[pos.cells[i // 4, i % 4]] += one
        places[i % 5].append(i)
    return digest(counts), digest(counts.values()), counts[99], len(counts), digest(places[1])


def visit(pos, cell, seen, trail) -> None:
    row, column = cell
    if 0 <= row < 3 and 0 <= column < 4 and cell not in seen and pos.cells[cell] == 0:
        seen.add(cell)
        trail.append(4 * row + column)
        for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            visit(pos, (row + dr, column + dc), seen, trail)


def filled_by_a_helper(pos, one):
    seen, trail, unused = set(), [], []
    visit(pos, (one, one), seen, trail)
    return len(seen), digest(trail), len(unused)


def whole_numbers(pos, one):
    results = []
    for x in (-9, -8, -1, 0, 7, 8, 2**62, -7 * one):
        results.extend([x // 4 % 999, x % 4, divmod(x, 3)[0] % 999, abs(x) % 999, min(x, one, 5)])
    return digest(results), max(one, -3), one in (3, 1), int(one > 0)


def new_arrays(pos, one):
    flags, grid = np.zeros((2, 3), dtype=bool), np.full((2, 2), one, np.int16)
    flags[1, 2] = True
    copied = pos.cells.T.copy()
    copied[0, 0] = 9
    rows = np.arange(9, one, -3), np.array([one, 5]), np.ones(2, int), np.arange(3)
    digests = digest(flags.ravel()), digest(grid.flatten()), digest(copied.flatten())
    others = np.zeros_like(pos.cells).size, pos.cells[0, 0], digest(pos.cells[2].tolist())
    return digests, digest([digest(row) for row in rows]), others, pos.cells.astype(float)[2, 3]


def arithmetic_on_arrays(pos, one):
    a = pos.cells
    mixed = (a == 2) | ~(a > -one) & (a != 0)
    turned, spread = a.T * 2 - one, a[0] + a[:, :1] * a
    return digest(mixed.flatten()), digest(turned.flatten()), digest(spread.flatten())


def reductions(pos, one):
    a = pos.cells
    totals = a.sum(), np.sum(a[:, 1]), np.count_nonzero(a), a.max(), np.min(a.T), (a > 0).sum()
    return totals, a.argmax(), np.argmin(a.T), a[1].any(), np.all(a[:, 3]), -7 in a, 3 in a[0]


def along_an_axis(pos, one):
    a = pos.cells
    sums, counts = a.sum(axis=0), np.count_nonzero(a, axis=-1)
    flags = digest((a > 0).any(1)), digest(np.all(a != 1, axis=0))
    chosen = np.where(a > 0, a[0], -one)
    alike = np.array_equal(a[0, 1:2], a[2, :1]), np.array_equal(a, a.T), np.array_equal(a[0], a[1])
    return digest(sums), digest(counts), flags, digest(chosen.flatten()), alike


def views(pos, one):
    a, seen = pos.cells, []
    for k in range(-4, 6):
        turned = np.rot90(a, k)
        seen.extend([digest(a.diagonal(k)), digest(turned.flatten()), len(turned)])
    np.flipud(a)[0, 0] = 5
    return digest(seen), digest(np.diag(np.fliplr(a), k=one)), a[2, 0]


def finding_elements(pos, one):
    empty = np.argwhere(pos.cells == 0)
    rows, columns = np.nonzero(pos.cells.T)
    flat, none = np.flatnonzero(pos.cells.T), np.where(pos.cells[0] > 9)[0]
    return digest(empty.flatten()), digest(rows), digest(columns), digest(flat), len(none)


LINES = np.array([[0, 1, 2], [9, 8, 7], [-1, 4, 4]], np.int8)


def arrays_of_indices(pos, one):
    flat, rows = pos.cells.ravel(), np.array([[2], [-one]])
    picked = flat[LINES], pos.cells[:, 1][LINES[0]], pos.cells.T[LINES[0], rows], flat[[3, one]]
    copy = flat[LINES[0]]
    copy[1] = 9
    full = sum((flat[line] == 2).all() for line in LINES)
    shapes = picked[0].shape, picked[2].shape, flat[LINES[0, :0]].shape
    digests = digest(picked[0].ravel()), digest(picked[1]), digest(picked[2].ravel())
    return digests, digest(picked[3]), shapes, flat[1], full, digest(pos.cells[LINES[0]].ravel())


def loops_over_places(pos, one):
    seen, wide = [], np.arange(200) % 67
    for r, c in np.argwhere(pos.cells.T != 0):
        pos.cells[c, r] = 0  # the places were found before the loop began
        seen.append(9 * r + c)
    for flat in np.flatnonzero((wide < one) | (wide == 63)):
        seen.append(flat)
    for row in np.where(pos.cells == 0)[0]:
        seen.append(row)
    for a, b, c in np.argwhere(wide[:128].reshape(4, 2, 16) > 60):
        seen.append(100 * a + 20 * b + c)
    for flat in np.flatnonzero(wide[:0] == 0):
        seen.append(flat)
    return digest(seen)


def assigning_slices(pos, one):
    pos.cells[:, :3] = pos.cells[:, :3].T
    pos.cells[0, 1:] = pos.cells[0, :-1]
    pos.cells[1] = [one, 2, 3, 4]
    pos.cells[1:, 2:] = (5, 6)
    return digest(pos.cells.flatten())


def after(pos, turn):
    other = clone(pos)
    other.turn = turn
    return other


def clones(pos, one):
    first = last = after(pos, one)
    for turn in range(2, 5):
        last = after(last, last.turn + turn)
    return first.turn, last.turn, pos.turn


@pytest.mark.parametrize(
    "function",
    [
        lists,
        appends_under_conditions,
        appends_in_counted_loops,
        appends_that_share_a_list,
        deques,
        sets,
        algebra_of_sets,
        dicts,
        default_dicts,
        filled_by_a_helper,
        whole_numbers,
        new_arrays,
        arithmetic_on_arrays,
        reductions,
        along_an_axis,
        views,
        finding_elements,
        arrays_of_indices,
        loops_over_places,
        assigning_slices,
        clones,
    ],
)
def test_compiled_code_agrees_with_python(function):
    with np.errstate(over="ignore"):
        expected = function(board(), 1)
    assert kernel(function)(board(), 1) == expected


def mistakes(pos, which):
    items, queue, table = [which], deque([which]), {which: 1}
    if which == 0:
        items.pop(1)
    elif which == 1:
        queue.popleft()
        queue.pop()  # the deque is empty by now
    elif which == 2:
        pos.turn = table[which + 1]
    elif which == 3:
        {which}.remove(9)
    elif which == 4:
        for key in table:
            table[key + 1] = 1
    elif which == 5:
        pos.cells[0] = pos.cells[:, 0]
    elif which == 6:
        pos.turn = pos.cells[0, :0].max()
    elif which == 7:
        pos.turn = np.zeros(-which).size
    elif which == 8:
        pos.turn = items.index(3)
    elif which == 9:
        pos.cells[0] = [1, 2, 3, 40 * which]
    elif which == 10:
        pos.turn = pos.cells[0][LINES[1]].sum()


@pytest.mark.parametrize(
    ("which", "error", "line"),
    [
        (0, "IndexError", "items.pop"),
        (1, "IndexError", "empty by now"),
        (2, "KeyError", "table.which"),
        (3, "KeyError", "remove"),
        (4, "RuntimeError", "for key in table"),
        (5, "ValueError", "pos.cells.:, 0"),
        (6, "ValueError", "max"),
        (7, "ValueError", "zeros"),
        (8, "ValueError", "index"),
        (9, "OverflowError", "40"),
        (10, "IndexError", "LINES"),
    ],
)
def test_a_mistake_raises_what_python_does_and_names_its_line(which, error, line):
    with pytest.raises(RulesError, match=rf"test_containers.py:\d+: {error}: .*\n.*{line}"):
        kernel(mistakes)(board(), which)


def test_containers_can_be_printed(capsys):
    @kernel
    def show(one):
        print({one}, {one: (2, 3)}, deque([one]), [one], np.arange(2))

    show(1)
    assert capsys.readouterr().out == "{1} {1: (2, 3)} deque([1]) [1] [0 1]\n"
