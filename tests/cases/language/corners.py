"""Where moving code about could change its meaning."""
# ruff: noqa

import bisect
import math
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import NamedTuple

import numba
import numpy as np
from common import Position, noted

SQUARES = {2: 4, 0: 0, 1: 1}
TOP_BIT, FACTOR = 1 << 63, 0x2545F4914F6CDD1D
ROWS = [[1, 2], [3, 4]]
PIECE = {"worth": 3, "name": "king"}


def multiples(step):
    for i in range(1, 4):
        yield i * step


def case_the_else_of_a_while_jumps_in_the_outer_loop(pos, n):
    out = []
    for i in range(4):
        k = i
        while any(x == k for x in (0, 1, n)):
            k += 1
            if k == 3:
                break
        else:
            out.append(k)
            if len(out) > 1:
                break
            if len(out) < 9:
                continue
        out.append(-1)
    return out


def case_an_inner_function_calls_one_that_assigns(pos, n):
    total = 0

    def add(x):
        nonlocal total
        total += x
        return total

    def twice(x):
        add(x)
        add(x)

    twice(n + 1)
    return [total, max(range(3), key=lambda x: add(x)), total]


def case_a_variable_shared_with_a_recursive_function_is_reset(pos, n):
    steps = 0

    def descend(depth):
        nonlocal steps
        steps += 1
        if depth:
            descend(depth - 1)

    def reset():
        nonlocal steps
        steps = 10

    descend(n)
    reset()
    descend(n)
    return [steps]


def case_an_inner_function_brings_none_back(pos, n):
    best = None if n == 0 else n

    def forget():
        nonlocal best
        best = None

    if best is not None:
        forget()
        return [best is None]
    return [-1]


def case_a_pattern_assigns_to_a_variable(pos, n):
    found = -1
    match n, n + 5:
        case 1, found:
            pass
    return [found]


def case_a_generator_keeps_the_arguments_that_it_was_given(pos, n):
    out, step = [], n + 1
    for i, x in enumerate(multiples(step)):
        step = x
        out.append(x)
    for x in (y for _ in range(2) for y in multiples(step)):
        step += 1
        out.append(x)
    for x in chain(multiples(pos.last), multiples(pos.last), (y for y in range(step % 3))):
        pos.last += 2
        step += 1
        out.append(x)
    return out


def case_a_generator_in_a_variable_is_lazy(pos, n):
    limit = n + 2
    free = (c for c in range(limit) if pos.row[c] == 7)
    out, limit = [], 0
    for c in free:
        pos.row[(c + 1) % 4] = 0
        out.append(c)
    made = multiples(noted(pos, 1))
    return out + [noted(pos, 2) + sum(made)]


def case_a_generator_is_used_up_by_the_first_round_of_a_loop(pos, n):
    numbers = multiples(n + 1)
    return [sum(numbers) for _ in range(2)]


def case_a_generator_that_was_chosen_is_used_up(pos, n):
    chosen = (x for x in pos.board[0]) if n else (y + 1 for y in range(3))
    if n == 1:
        branched = multiples(2)
    else:
        branched = map(abs, range(3))
    return [sum(chosen), sum(chosen), sum(branched), sum(branched)]


def both_sums(numbers):
    return [sum(numbers), sum(numbers)]


def case_a_generator_is_used_up_wherever_it_goes(pos, n):
    first = multiples(n + 1)
    alias = first
    one, other = multiples(1), multiples(2)
    out = [sum(named := multiples(3)), sum(named), sum(alias), sum(alias)]
    return out + [sum(one), sum(one), sum(other)] + both_sums(x + n for x in range(3))


def rays(n):
    for step in range(1, 3):
        yield step, (step * x + n for x in range(3))


def case_a_generator_that_is_read_once_may_share_a_variable_or_lie_in_a_list(pos, n):
    out = []
    for k in range(3):
        numbers = multiples(k + 1) if k != n else [7]
        out.append(sum(numbers))
    cells = range(5)
    if n:
        cells = (cell for cell in cells if cell != n)
    lines = [(x for x in range(k + 3)) for k in range(2)]
    out += [k * k + sum(line) for k, line in enumerate(lines)]
    return out + [len(lines), sum(cells)] + [step * step + sum(ray) for step, ray in rays(n)]


def careful(n):
    try:
        yield n
    except Exception:
        yield -1


def case_a_generator_does_not_catch_the_errors_of_its_loop(pos, n):
    out = []
    try:
        for x in careful(n):
            out.append(6 // x)
    except Exception:
        out.append(99)
    return out


def case_iterators_see_a_list_as_it_changes(pos, n):
    queue, row = [n], [1, 1, 1, 1]
    for i, x in zip(count(), queue):
        if i < 2:
            queue.append(x + 1)
    for x, (i, _) in zip(row, enumerate(multiples(1))):
        row[i + 1] += x
    for i, (a, b) in enumerate(pairwise(row)):
        row[-1] += a + b
    return queue + row


def case_a_dict_is_reversed_by_its_keys(pos, n):
    made = {1: 10, 0: 20, 2: n}
    return [*reversed(made), *reversed(SQUARES)]


def case_an_item_is_read_before_the_next_is_worked_out(pos, n):
    x = n
    return [x in (7, x := 1), x]


def case_binomials_that_fit_do_not_overflow(pos, n):
    return [math.comb(81, 79 + n), math.comb(64, 30 + n), math.comb(n, 2)]


def case_a_loop_over_mixed_constants_leaves_its_variables(pos, n):
    bonus = 0
    for rule, bonus in ((abs, 5), (bool, 7)):
        if rule(n) == 2:
            break
    return [bonus]


def case_a_dict_of_mixed_values_has_keys(pos, n):
    return ["worth" in PIECE, "jumps" in PIECE, "king" not in PIECE, len(PIECE)]


class Turn(NamedTuple):
    cell: int
    rotate: int


TURNS = [Turn(0, 1), Turn(1, -1), Turn(2, 1)]


def case_a_field_may_be_named_like_a_method_of_lists(pos, n):
    return [TURNS[n].rotate]


def product(a, b):
    return a * b


def case_the_users_own_names_hide_the_built_ins(pos, n):
    max, item = n + 1, 5
    return [product(n, 3), min(item * max for item in range(1, 3)), item, max]


def case_arithmetic_on_globals_wraps(pos, n):
    return [(TOP_BIT - 1) >> 60, FACTOR * FACTOR & 255, FACTOR << 12 & 0xF000]


def case_bisect(pos, n):
    items = [0, 1, 1, 3]
    bisect.insort(items, n)
    return [*items, bisect.bisect(items, 1), bisect.bisect_left(items, n, key=abs)]


def case_what_plain_numba_takes(pos, n):
    squares = np.array([i * i for i in range(n + 1)])
    grid = np.array([[r * c for c in range(2)] for r in range(3)])
    out = [squares[n], grid[n, 1], np.random.randint(n, n + 1)]
    for x in numba.literal_unroll((1, 2.0)):
        out.append(int(x))
    for x in ROWS[1] if n else np.flatnonzero(pos.row):
        out.append(x)
    return out + [pos.board[..., 0].sum(), isinstance(n, (int, float))]


def deepest(n, seen=frozenset()):
    seen |= {n}
    return len(seen) if n == 0 else deepest(n - 1, seen) + len(seen)


def case_what_cannot_change_is_not_changed_in_place(pos, n):
    first, line = frozenset(x for x in range(n)), tuple(pos.board[n])
    second, doubled = first, line
    second |= {9}
    doubled *= 2
    out = [len(first), len(second), first == set(range(n)), deepest(n)]
    return out + [len(line), len(doubled), line[1:] == (1, 0), line[::-1] == (0, 1, 1)]


def case_a_variable_grows_from_a_constant(pos, n):
    items, seen = ROWS[0], frozenset()
    for i in range(n):
        items, seen = items + [i], seen | {i}
    return [*items, len(seen), seen <= {0}]


@dataclass
class Meter:
    level: float = 0


def case_fractions_are_not_cut_down(pos, n):
    items, meter = [n], Meter()
    items += [0.25]
    meter.level += 0.5
    return [int(4 * items[1]), int(4 * meter.level)]


def case_the_default_of_a_lambda_is_worked_out_once(pos, n):
    out = []
    for x in map(lambda x, n=n: x + n, range(3)):
        n += 1
        out.append(x)
    return out


def first_of(value):
    if isinstance(value, (tuple, list)):
        return value[0]
    return value


def case_isinstance(pos, n):
    line, maybe = tuple(pos.board[n]), n or None
    out = [isinstance(line, tuple), isinstance(line, list), isinstance(maybe, int)]
    out += [first_of(n), first_of((n, 5))]
    return out + [isinstance(ROWS[n % 2], (list, set)), max(x for x in line if x < 9)]


def case_a_bool_is_an_int(pos, n):
    return [isinstance(n > 0, int), isinstance(n > 0, bool), isinstance(n > 0, float)]


def case_a_strict_zip_of_a_generator(pos, n):
    return [a * b for a, b in zip(multiples(n), (4, 5, 6), strict=True)]


def case_numpy_takes_a_field_beside_a_list(pos, n):
    return [np.array_equal(pos.row, [7, 7, 7, 6 + n]), np.array_equal(pos.board, ROWS)]


def case_dot_and_pad(pos, n):
    padded = np.pad(pos.board.T, n, constant_values=-1)
    out = [np.dot(pos.board[n], pos.row[1:]), pos.row @ pos.row, *np.pad(pos.row, 1)]
    return out + [*padded.shape, *padded[1]]
