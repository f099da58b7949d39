"""Python's built-ins and `itertools`, written as plain loops.

Nothing calls these. `inlining` copies them into the user's function, on the line of the call, where
a generator or a `key` that they are given is inlined in turn. `library` says which stands for what.
"""

import math
from collections.abc import Iterator
from typing import Any

from plyforge.jit.inference.generics import indexable
from plyforge.jit.primitives import highest_bit

OMITTED: Any = object()
"""A default. Whether an argument `is OMITTED` is settled as the function is inlined."""

# Reductions


def any_(iterable: Any) -> bool:
    found = False
    for item in iterable:
        if item:
            found = True
            break
    return bool(found)


def all_(iterable: Any) -> bool:
    holds = True
    for item in iterable:
        if not item:
            holds = False
            break
    return bool(holds)


def sum_(iterable: Any, start: Any = 0) -> Any:
    for item in iterable:
        start = start + item
    return start


def prod(iterable: Any, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


def length(iterable: Any) -> int:
    count = 0
    for _ in iterable:
        count += 1
    return count


def contains(value: Any, iterable: Any) -> bool:
    return any(item == value for item in iterable)


def min_(iterable: Any, *, key: Any = None, default: Any = OMITTED) -> Any:
    return extreme(iterable, lambda new, old: new < old, key, default, "min() of nothing")


def max_(iterable: Any, *, key: Any = None, default: Any = OMITTED) -> Any:
    return extreme(iterable, lambda new, old: new > old, key, default, "max() of nothing")


def extreme(iterable: Any, beats: Any, key: Any, default: Any, complaint: str) -> Any:
    is_first = True
    for item in iterable:
        score = item if key is None else key(item)
        if is_first:  # Numba needs an assignment to come before any use, also in the text
            best, best_score, is_first = item, score, False
        elif beats(score, best_score):
            best, best_score = item, score
    if default is OMITTED:
        if is_first:
            raise ValueError(complaint)
        return best
    return default if is_first else best


def next_(iterator: Any, default: Any = OMITTED) -> Any:
    for item in iterator:
        return item
    if default is OMITTED:
        raise ValueError("next() finds no more items")
    return default


def reduce(function: Any, iterable: Any, initial: Any = OMITTED) -> Any:
    if initial is OMITTED:
        items = list(iterable)
        return reduce(function, items[1:], items[0])
    for item in iterable:
        initial = function(initial, item)
    return initial


def bit_length(number: int) -> int:
    return highest_bit(number) + 1


def isqrt(n: int) -> int:
    if n < 0:
        raise ValueError("isqrt() of a negative number")
    root = int(math.sqrt(n))
    return root - 1 if root * root > n else root


def comb(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError("comb() of a negative number")
    ways = int(k <= n)
    for chosen in range(1, min(k, n - k) + 1):
        whole, rest = divmod(ways, chosen)  # so that no product is much larger than the result
        ways = whole * (n + 1 - chosen) + rest * (n + 1 - chosen) // chosen
    return ways


def bisect(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> int:
    return first_place(a, lambda item: x < item, lo, len(a) if hi is None else hi, key)


def bisect_left(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> int:
    return first_place(a, lambda item: not item < x, lo, len(a) if hi is None else hi, key)


def first_place(items: Any, holds: Any, low: int, high: int, key: Any) -> int:
    """By binary search. Once the test holds for an item, it holds for all later ones."""
    while low < high:
        middle = (low + high) // 2
        if holds(items[middle] if key is None else key(items[middle])):
            high = middle
        else:
            low = middle + 1
    return low


def trace(array: Any) -> Any:
    return array.diagonal().sum()


def enum_member(members: Any, value: Any, complaint: str) -> Any:
    if value not in members:
        raise ValueError(complaint)
    return members[value]


# Containers


def list_(iterable: Any) -> list[Any]:
    items = []
    for item in iterable:
        items.append(item)
    return items


def set_(iterable: Any) -> set[Any]:
    items = set()
    for item in iterable:
        items.add(item)
    return items


def dict_(iterable: Any) -> dict[Any, Any]:
    items = {}
    for key, value in iterable:
        items[key] = value
    return items


def fromkeys(iterable: Any, value: Any = None) -> dict[Any, Any]:
    return {key: value for key in iterable}  # noqa: C420


def sorted_(iterable: Any, *, key: Any = None, reverse: bool = False) -> list[Any]:
    items = list(iterable)
    if key is None:
        items.sort()
        if reverse:
            items.reverse()
        return items
    sign = -1 if reverse else 1  # equal items keep their order, also in reverse
    order = [(key(item), sign * index) for index, item in enumerate(items)]
    order.sort()
    if reverse:
        order.reverse()
    return [items[sign * index] for _, index in order]


def most_common(counter: Any, n: Any = None) -> list[Any]:
    pairs = sorted(counter.items(), key=lambda pair: pair[1], reverse=True)
    return pairs if n is None else pairs[:n]


def insort(a: list[Any], x: Any, *, key: Any = None) -> None:
    a.insert(bisect(a, x if key is None else key(x), key=key), x)


def sort(items: list[Any], *, key: Any = None, reverse: bool = False) -> None:
    for index, item in enumerate(sorted(items, key=key, reverse=reverse)):
        items[index] = item


# Iterators


def iter_(iterable: Any) -> Iterator[Any]:
    yield from iterable


def enumerate_(iterable: Any, start: int = 0) -> Iterator[Any]:
    for item in iterable:
        yield start, item
        start += 1


def reversed_(sequence: Any) -> Iterator[Any]:
    items = indexable(sequence)
    for index in range(len(items) - 1, -1, -1):
        yield items[index]


def map_(function: Any, iterable: Any) -> Iterator[Any]:
    for item in iterable:
        yield function(item)


def filter_(function: Any, iterable: Any) -> Iterator[Any]:
    for item in iterable:
        if item if function is None else function(item):
            yield item


def filterfalse(function: Any, iterable: Any) -> Iterator[Any]:
    for item in iterable:
        if not (item if function is None else function(item)):
            yield item


def zip_first_lazily(iterable: Any, other: Any) -> Iterator[Any]:
    rights = iter(other)
    for left in iterable:
        for right in rights:
            yield left, right
            break
        else:
            return


def zip_second_lazily(other: Any, iterable: Any) -> Iterator[Any]:
    lefts = iter(other)
    for left in lefts:  # noqa: B007
        break
    else:
        return
    for right in iterable:
        yield left, right
        for left in lefts:  # noqa: B007
            break
        else:
            return


def zip_longest(first: Any, second: Any, *, fillvalue: Any = None) -> Iterator[Any]:
    lefts, rights = list(first), list(second)
    for index in range(max(len(lefts), len(rights))):
        left = lefts[index] if index < len(lefts) else fillvalue
        yield left, rights[index] if index < len(rights) else fillvalue


def columns(iterable: Any) -> Iterator[Any]:
    """`zip(*rows)`."""
    rows = list(iterable)
    for index in range(min((len(row) for row in rows), default=0)):
        yield tuple([row[index] for row in rows])


def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start += step


def cycle(iterable: Any) -> Iterator[Any]:
    items = list(iterable)
    while items:
        yield from items


def repeat(value: Any, times: Any = OMITTED) -> Iterator[Any]:
    if times is OMITTED:
        while True:
            yield value
    else:
        for _ in range(times):
            yield value


def from_iterable(iterable: Any) -> Iterator[Any]:
    for items in iterable:
        yield from items


def islice(iterable: Any, start: Any, stop: Any, step: Any) -> Iterator[Any]:
    if stop is None or stop > 0:
        for index, item in enumerate(iterable):
            if index >= start and (index - start) % step == 0:
                yield item
            if stop is not None and index + 1 >= stop:
                break


def takewhile(predicate: Any, iterable: Any) -> Iterator[Any]:
    for item in iterable:
        if not predicate(item):
            break
        yield item


def dropwhile(predicate: Any, iterable: Any) -> Iterator[Any]:
    has_begun = False
    for item in iterable:
        if has_begun or not predicate(item):
            has_begun = True
            yield item


def compress(data: Any, selectors: Any) -> Iterator[Any]:
    for item, is_selected in zip(data, selectors):  # noqa: B905
        if is_selected:
            yield item


def starmap(function: Any, iterable: Any) -> Iterator[Any]:
    for item in iterable:
        yield function(*item)


def pairwise(iterable: Any) -> Iterator[Any]:
    is_first = True
    for item in iterable:
        if is_first:
            previous, is_first = item, False
        else:
            yield previous, item
            previous = item


def accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    is_first = initial is None
    if initial is not None:
        total = initial
        yield total
    for item in iterable:
        if is_first:  # noqa: SIM108
            total = item
        else:
            total = total + item if func is None else func(total, item)
        is_first = False
        yield total


def groupby(iterable: Any, key: Any = None) -> Iterator[Any]:
    items = list(iterable)
    keys = items if key is None else [key(item) for item in items]
    start = 0
    for end in range(1, len(items) + 1):
        if end == len(items) or keys[end] != keys[start]:
            yield keys[start], items[start:end]
            start = end


def choices(iterable: Any, size: int, is_allowed: Any) -> Iterator[Any]:
    """Each way to choose `size` items, a number that is not known when compiling.

    `is_allowed(earlier, index)` says whether an item may follow those already chosen.
    """
    items = list(iterable)
    chosen: list[int] = []
    index = 0
    while True:
        if len(chosen) == size:
            yield tuple([items[place] for place in chosen])
        elif index < len(items):
            if is_allowed(chosen, index):
                chosen.append(index)
                index = 0
            else:
                index += 1
            continue
        if not chosen:
            break
        index = chosen.pop() + 1


def combinations(iterable: Any, r: int) -> Iterator[Any]:
    yield from choices(iterable, r, lambda chosen, index: not chosen or index > chosen[-1])


def combinations_with_replacement(iterable: Any, r: int) -> Iterator[Any]:
    yield from choices(iterable, r, lambda chosen, index: not chosen or index >= chosen[-1])


def permutations(iterable: Any, r: Any = None) -> Iterator[Any]:
    items = list(iterable)
    yield from choices(items, len(items) if r is None else r, lambda chosen, i: i not in chosen)


def power(iterable: Any, repeat: int) -> Iterator[Any]:
    """`product(items, repeat=n)`."""
    yield from choices(iterable, repeat, lambda chosen, index: True)
