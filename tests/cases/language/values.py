"""Constants, None, and variables that hold more than one kind of thing."""
# ruff: noqa

import functools
from collections import Counter, defaultdict, deque

import numpy as np
from common import STEPS, Mark, Position, neighbours, noted

LIST, SET = [4, 5, 6], {1, 5}
WORTH = {Mark.X: 3, Mark.O: -3, Mark.EMPTY: 0}
CELLS = [(r, c) for r in range(5) for c in range(5)]
NUMBERS = {cell: i for i, cell in enumerate(CELLS)}
AROUND = {cell: list(neighbours(*cell)) for cell in CELLS}
RAGGED = [[1, 2], [3], []]
UNEVEN = ((1,), (2, 3), (4, 5, 6))
RAYS = [[[(r, c + k) for k in range(1, 3 - c)] for c in range(3)] for r in range(3)]
START = [[0, 1, 2], [2, 1, 0], [1, 1, 1]]
GOALS = {0: {(0, 0), (0, 1)}, 1: {(2, 2)}, 2: set()}
JUMPS = {0: (1, 2), 1: (3, None), 2: (None, None)}
NAMED = {"north": (-1, 0), "east": (0, 1), "süd": (1, 0)}
NAMES = list(NAMED)
LINKS = defaultdict(list, {1: [2, 3]})
PIECES = [{"worth": n, "steps": STEPS[:n]} for n in range(3)]
SHAPES = [np.ones((n + 1, 2), int) for n in range(3)]
DIAGONALS = [(1, 1), (-1, -1)]


def case_constant_dicts(pos, n):
    return [
        WORTH[pos.board[0, n]],
        NUMBERS[n, 4],
        (n, 5 - n) in NUMBERS,
        NUMBERS.get((n - 1, 0), -1),
        WORTH.get(n + 2) is None,
        {0: 5, 1: 6, 2: 7}[n],
        sum(mark * worth for mark, worth in WORTH.items()),
        max(WORTH, key=WORTH.get),
        len(LINKS[n]),
        *(NUMBERS[cell] for cell in AROUND[n, n]),
    ]


def case_ragged_tables(pos, n):
    over, beyond = JUMPS[n]
    return [
        *RAGGED[n],
        *UNEVEN[n],
        sum(pos.board[cell] for cell in RAYS[n][n]),
        CELLS.index((n, 2)),
        CELLS[n + 5] == (1, 1),
        bool(RAGGED[n]),
        -1 if over is None else over,
        beyond or -1,
    ]


def case_constant_lists_are_lists(pos, n):
    mine = LIST.copy()
    mine.append(n)
    steps = STEPS + DIAGONALS if n else STEPS
    line = [pos.board[1, c] for c in range(3)]
    return [
        *(LIST + [n]),
        *(LIST * n),
        *LIST[n:],
        *mine,
        len(steps),
        line == [1, 1, n],
        LIST[n > 1],
    ]


def case_constant_sets(pos, n):
    reached = {(0, n), (2, 2)}
    return [n in SET, (0, n) in GOALS[n], len(reached & GOALS[n]), GOALS[n] <= reached, *SET]


def case_strings(pos, n):
    return [NAMED["east"][1], NAMED[NAMES[n]][0], NAMES[n] == "süd", len(NAMES[n])]


def winner(line):
    if line[0] == line[1] != Mark.EMPTY:
        return line[0]
    if line[0] == 2:
        return Mark.O
    return None


def first_empty(pos, r):
    for c in range(3):
        if pos.board[r, c] == 0:
            return r, c


def case_a_result_that_may_be_none(pos, n):
    mark, cell = winner(pos.board[n]), first_empty(pos, n)
    out = [mark == Mark.X, mark != 2, mark is None, not mark, mark or -1, mark in (1, None)]
    out += [mark in SET, mark == winner(pos.board[1]), cell == (0, 1)]
    if mark is not None:
        out.append(mark + 1)
    if cell:
        r, c = cell
        out += [r, c, pos.board[cell], cell[1]]
    match mark:
        case None:
            out.append(-5)
        case Mark.X:
            out.append(5)
    return out


def is_better(new, old):
    return new[0] - new[1] > old[0] - old[1]


def case_a_variable_that_starts_as_none(pos, n):
    best = previous = None
    repeats = 0
    for cell in neighbours(n, 1):
        if best is None or is_better(cell, best):
            best = cell
        repeats += pos.board[cell] == previous
        previous = pos.board[cell]
    return [*best, repeats]


def choices(n):
    if n == 0:
        return []
    return STEPS if n == 1 else [(n, n)]


def case_a_range_or_a_list_in_one_variable(pos, n):
    boards = range(n + 3) if n < 2 else [n]
    steps = ((0, 1),) if n else ((0, 1), (1, 0))
    found = [x for x in LIST if x > 4 + n] or [-1]
    return [*boards, len(steps), *found, *(r for r, _ in choices(n))]


def case_a_variable_reused_with_another_type(pos, n):
    x = n + 1
    x = (x, 2)
    total = 0
    for x in [x]:
        total += x[0]
    for x in LIST:
        total += x
    x = [total]
    return x


def add_jumps(cell, depth, path, found):
    if depth == 0:
        found.append(path)
    for step in AROUND[cell][: 2 if depth else 0]:
        add_jumps(step, depth - 1, path + [step], found)


def case_empty_containers_that_are_filled_later(pos, n):
    found, unused, by_mark, rows = [], [], {}, [[] for _ in range(3)]
    add_jumps((1, 1), n, [], found)
    for r, c in CELLS[:3]:
        by_mark.setdefault(pos.board[r, c], []).append(c)
        rows[c].append((r, c))
    return [len(found), len(found[0]), len(unused), len(by_mark), rows[n][0][1], not unused]


def size_of_group(pos, cell, seen=None):
    if seen is None:
        seen = set()
    seen.add(cell)
    around = (other for other in neighbours(*cell) if other not in seen)
    return 1 + sum(size_of_group(pos, o, seen) for o in around if pos.board[o] == pos.board[cell])


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


def halves(n):
    return 1 if n == 0 else halves(n - 1) / 2


def countdown(n):
    if n:
        yield n
        yield from countdown(n - 1)


def case_recursion_needs_no_annotation(pos, n):
    size = size_of_group(pos, (n, n))
    return [size, fibonacci(n + 6), is_even(n), int(100 * halves(n)), *countdown(n + 1)]


def scaled(pos, x, factor=2, mark=Mark.O, steps=STEPS):
    return x * factor + mark + len(steps)


def case_default_and_keyword_arguments(pos, n):
    return [scaled(pos, n), scaled(pos, mark=noted(pos, 1), x=noted(pos, n), factor=noted(pos, 5))]


def case_a_flood_fill(pos, n):
    distance, queue = {(n, n): 0}, deque([(n, n)])
    while queue:
        cell = queue.popleft()
        for other in neighbours(*cell):
            if other not in distance:
                distance[other] = distance[cell] + 1
                queue.append(other)
    return list(distance.values())


def case_assigning_a_whole_array_field(pos, n):
    pos.board = pos.board.T * 2
    before = [pos.board[0, 1], pos.board[1, 0]]
    pos.board = pos.board.T
    pos.row = [n, 1, 2, 3]
    pos.row, pos.last = pos.row[::-1], 4
    if n == 1:
        pos.board = START
    if n == 2:
        pos.board[n] = START[n - 1]
        pos.board = [[pos.board[c, r] for c in range(3)] for r in range(3)]
    return before


def case_questions_about_arrays(pos, n):
    board = pos.board
    out = [(board[n] == 1).all(), np.any(board > n), ((board == 1) | ~(board != n)).sum()]
    out += [np.count_nonzero(board == board.T), (board[0] == [1, 0, 2]).all()]
    out += [3 * r + c for r, c in np.argwhere(board == n)]
    out += [i for i in np.flatnonzero(board != n)]
    out += [r - c for r, c in zip(*np.where(board == n))]
    out += [i for i in np.where(board[n] == 0)[0]]
    return out + [
        board[tuple(np.argwhere(board == n)[0])],
        np.array(START)[n, 1],
        pos.row[[0, n]].sum(),
    ]


def case_tuples_of_unknown_length(pos, n):
    line = tuple(pos.board[n])
    moved = tuple(a + b for a, b in zip((n, 0), STEPS[1]))
    return [line == (1, 1, 0), line.count(0), moved in NUMBERS, pos.board[moved], *line[n:]]


def case_constants_of_mixed_kinds(pos, n):
    piece = PIECES[n]
    for rule, bonus in ((fibonacci, 1), (is_even, 10)):
        pos.last += rule(n) * bonus
    chosen = fibonacci if n else abs
    return [piece["worth"], len(piece["steps"]), SHAPES[n].sum(), chosen(5)]


def case_a_list_widens_to_hold_what_is_stored(pos, n):
    halves, cells = [0] * 3, [[None] * 2 for _ in range(2)]
    halves[n] = 0.5
    cells[0][n % 2] = (n, 1)
    return [int(4 * sum(halves)), cells[0][0] is None, cells[0][1] == (1, 1), cells[1].count(None)]


def paths(k, path):
    return [path] if k == 0 else [p for x in range(k) for p in paths(x, path + (x,))]


def case_tuples_as_paths_and_keys(pos, n):
    rows = {tuple(row) for row in pos.board}
    assert sorted(rows)[0] < (1, n + 1) <= max(rows)
    is_long = paths(n, ())[1:] and n > 1
    return [(1, 1, n) in rows, *map(len, paths(n + 1, ())), bool(is_long), *max((n, 1), (1, 0))]


def case_counters_masks_and_bits(pos, n):
    counts = Counter(pos.board.flatten())
    counts[9] += 1
    pos.board[pos.board == n] = 5
    out = [counts[n], counts[8], len(counts), counts.most_common(1)[0][1], np.trace(pos.board)]
    out += [(n + 5).bit_count(), (n + 3).bit_length(), *pos.board[pos.board > 1]]
    return out + pos.board.tolist()[n]


CORNERS = [(slice(r, r + 2), slice(None, 2)) for r in range(2)]


def sign(n) -> int:
    if n > 1:
        return 1
    elif n <= 1:
        return -1


def half(n) -> int:
    return None if n % 2 else n // 2


def case_a_function_that_never_runs_off_its_end(pos, n):
    return [
        sign(n),
        half(n) is None,
        pos.board[CORNERS[n % 2]].sum(),
        *np.unravel_index(n + 2, (2, 3)),
    ]
