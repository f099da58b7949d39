"""Generators, comprehensions, built-ins and itertools."""
# ruff: noqa

import functools
import itertools
import math
import operator
from itertools import chain, combinations, count, islice, permutations, product

from common import STEPS, Position, neighbours, noted

LIST = [4, 5, 6, 5]


def counted(pos, limit):
    for i in range(limit):
        if i == 4:
            return
        yield noted(pos, i)
    yield -1


def case_a_generator_runs_turn_about_with_its_loop(pos, n):
    out = []
    for x in counted(pos, n + 2):
        if x == 1:
            continue
        out.append(noted(pos, 10 * x))
        if x == 2 and n == 2:
            break
    else:
        out.append(99)
    return out


def case_jumps_from_nested_generators(pos, n):
    out = []
    for r, c in pos.empties():
        for cell in neighbours(r, c):
            if cell == (1, 1):
                continue
            if pos.board[cell] == n:
                break
            pos.board[2, 2] = 1
            out.append(cell[0] * 3 + cell[1])
        else:
            continue
        out.append(-1)
        if r == 1:
            break
    return out


def case_any_and_all_stop_early(pos, n):
    return [
        any(noted(pos, a * b) > n for a in range(3) for b in range(3)),
        all(noted(pos, x) < 5 + n for x in LIST),
        any([noted(pos, x) for x in LIST]),
        n > 0 and any(pos.board[n - 1]) or all(x for x in ()),
        n in (noted(pos, x) for x in range(4)),
    ]


def case_operands_keep_their_order(pos, n):
    total = noted(pos, 1) + sum(noted(pos, x) for x in LIST) * noted(pos, 2)
    pos.row[noted(pos, n)] += max(noted(pos, x) for x in LIST)
    pos.last += sum(noted(pos, pos.last) for _ in range(n))
    picked = noted(pos, 3) if n == 1 else min(noted(pos, x) for x in LIST)
    return [total, picked, noted(pos, n) < noted(pos, 2) < sum(noted(pos, x) for x in LIST)]


def case_walrus(pos, n):
    out = [x := n + 1, x + (x := 5) + x]
    while (x := x - 2) > n:
        out.append(x)
    else:
        out.append(-x)
    if any((hit := v) > 4 + n % 2 for v in LIST):
        out.append(hit)
    return out + [y for v in LIST if (y := v * n) > 4]


def case_min_max_and_sorted_with_keys(pos, n):
    cells = [(x % 3, x) for x in range(n + 4)]
    cells.sort(key=operator.itemgetter(0), reverse=True)
    return [
        max(LIST, key=lambda x: x % 2),
        min(cells, key=lambda cell: abs(cell[1] - n))[1],
        max((x for x in LIST if x < 4 + n), default=-1),
        min(n, 2, -n, key=abs),
        *(x for _, x in cells),
        *sorted(range(5), key=lambda x: (x % 2, -n * x)),
        *sorted((x * n % 4 for x in LIST), reverse=True),
    ]


def case_next(pos, n):
    odd = (x for x in range(9) if x % 2)
    first = next(odd)
    return [
        next(i for i in count(n) if i % 3 == 0),
        next((r for r, c in pos.empties() if c == n), -1),
        first + next(odd),
        5 in odd,
        sum(odd),
        next(iter(LIST)),
    ]


def case_zip_enumerate_reversed_map_and_filter(pos, n):
    out = [i * x for i, x in enumerate(reversed(LIST), start=n)]
    out += [a - b for a, b in zip(LIST, range(n + 1), strict=False)]
    out += [i + r for i, (r, _) in zip(count(), neighbours(n, 1))]
    out.extend(map(abs, filter(None, (x - 5 for x in LIST))))
    out.extend(reversed(range(1, 3 * n, 2)))
    return out + [sum(column) for column in zip(*STEPS)]


def case_itertools(pos, n):
    out = [a * b + c for a, b, c in product(range(n), LIST[:2], (1,))]
    out += [dr - dc for dr, dc in product((-1, 1), repeat=2)]
    out += [a * b for a, b in combinations(LIST, 2)]
    out += [10 * a + b for a, b in permutations(range(n + 1), 2)]
    out += list(chain(range(n), LIST, chain.from_iterable(STEPS[:n])))
    return out + list(islice(itertools.cycle(LIST), 1, 6 + n, 2))


def case_more_itertools(pos, n):
    out = [sum(chosen) for size in range(n + 1) for chosen in combinations(range(4), size)]
    out += [len(list(run)) * mark for mark, run in itertools.groupby(pos.board[n])]
    out += itertools.takewhile(lambda x: x < 10 + n, itertools.accumulate(LIST))
    out += [b - a for a, b in itertools.pairwise(LIST)]
    return [*out, functools.reduce(operator.xor, LIST, n), math.prod(LIST[:n])]


def case_unpacking(pos, n):
    a, b, c = (pos.board[n, i] for i in range(3))
    x, y = (v for v in LIST if v == 5)
    first, *rest, last = LIST
    cell = (n, 1)
    low, high = tuple(sorted((2 - n, n)))
    triple = (*cell, 9)
    return [a, b, c, x, y, first, last, *rest, Position.number(*cell), low, high, triple[2]]


def case_set_and_dict_comprehensions(pos, n):
    squares = {x: x * x for x in range(n + 2)}
    marks = {pos.board[cell] for cell in neighbours(n, n)}
    merged = {**squares, 1: 7}
    return [squares[n], len(marks), *sorted(marks), *merged.values(), len({*LIST, n})]


def case_inner_functions(pos, n):
    total = 0

    def add(x, times=n):
        nonlocal total
        if x < 0:
            return False
        total += x * times
        return True

    scaled = lambda x: x * total
    return [add(2), scaled(1), add(-1), add(times=2, x=3), scaled(2)]


def case_a_recursive_inner_function(pos, n):
    seen, steps = set(), 0

    def visit(r, c):
        nonlocal steps
        steps += 1
        seen.add((r, c))
        for cell in neighbours(r, c):
            if cell not in seen and pos.board[cell] == n:
                visit(*cell)

    visit(1, 1)
    return [len(seen), steps]


def how_many(items, test, *more, bonus=0):
    return sum(1 for item in items if test(item)) + len(more) + bonus


def is_odd(x):
    return x % 2 == 1


def case_functions_as_arguments(pos, n):
    return [
        how_many(LIST, is_odd),
        how_many(LIST, lambda x: x > 4 + n, 1, 2, bonus=n),
        how_many(pos.empties(), pos.is_empty),
        OPERATIONS[n](-3),
    ]


OPERATIONS = {0: is_odd, 1: abs, 2: lambda x: x - 9}


def case_match(pos, n):
    out = []
    for cell in ((0, 0), (n, 1), (2, n), (5, 5)):
        match cell:
            case (0, 0):
                out.append(0)
            case (1 | 2 as r, c) if c == 1:
                out.append(r)
            case [_, *rest] if rest[0] < 3:
                out.append(rest[0] + 10)
            case _:
                out.append(-1)
    match noted(pos, n), pos.last:
        case 1, last:
            out.append(last)
    return out


def case_division_rounds_down(pos, n):
    return [-7 // (n + 2), -7 % (n + 2), *divmod(n - 8, 3), 7 // -(n + 2), (n - 9) >> 1]
