"""Which calls of Python's library become loops, and what is lazy.

Most are the function of the same name in the `prelude`. Those that take any number of arguments are
written out here for the number that they are given.
"""

import ast
import bisect
import functools
import inspect
import itertools
import math
import operator
from types import FunctionType
from typing import Any

import numpy as np

from plyforge.jit.classes import is_library
from plyforge.jit.inference.constants import LONGEST_TUPLE
from plyforge.jit.inference.generics import as_tuple
from plyforge.jit.kernels import Kernel
from plyforge.jit.primitives import popcount
from plyforge.jit.rewriting import prelude
from plyforge.jit.rewriting.source import definition_of, tree_of_derived
from plyforge.jit.rewriting.syntax import (
    Function,
    Known,
    Statements,
    after,
    assign,
    at,
    call,
    clone,
    expression,
    fresh,
    is_call_of,
    lambda_of,
    load,
    positional,
    rename,
    stores,
    template,
    walk,
)

_ITERATORS: dict[Any, Any] = {
    enumerate: prelude.enumerate_,
    filter: prelude.filter_,
    itertools.accumulate: prelude.accumulate,
    itertools.chain.from_iterable: prelude.from_iterable,
    itertools.compress: prelude.compress,
    itertools.count: prelude.count,
    itertools.cycle: prelude.cycle,
    itertools.dropwhile: prelude.dropwhile,
    itertools.filterfalse: prelude.filterfalse,
    itertools.groupby: prelude.groupby,
    itertools.pairwise: prelude.pairwise,
    itertools.repeat: prelude.repeat,
    itertools.starmap: prelude.starmap,
    itertools.takewhile: prelude.takewhile,
    itertools.zip_longest: prelude.zip_longest,
    reversed: prelude.reversed_,
}
_CHOICES: dict[Any, Any] = {
    itertools.combinations: prelude.combinations,
    itertools.combinations_with_replacement: prelude.combinations_with_replacement,
    itertools.permutations: prelude.permutations,
}
_REDUCTIONS: dict[Any, Any] = {
    all: prelude.all_,
    any: prelude.any_,
    bisect.bisect: prelude.bisect,
    bisect.bisect_left: prelude.bisect_left,
    bisect.insort: prelude.insort,
    dict.fromkeys: prelude.fromkeys,
    functools.reduce: prelude.reduce,
    list: prelude.list_,
    math.comb: prelude.comb,
    math.isqrt: prelude.isqrt,
    math.prod: prelude.prod,
    max: prelude.max_,
    min: prelude.min_,
    set: prelude.set_,
    sorted: prelude.sorted_,
    sum: prelude.sum_,
}
_VARIADIC = (zip, map, itertools.chain, itertools.islice, itertools.product)
_READING_ALL = (frozenset, list, math.prod, max, min, set, sorted, sum, tuple)
_COPYING = (list, set, sorted)


def users_function(node: ast.expr) -> FunctionType | None:
    """The function that an expression names, if it is written in Python and is not a library's."""
    value: Any = node.value if isinstance(node, Known) else None
    value = value.function if type(value) is Kernel and not value.is_ours else value
    if isinstance(value, functools._lru_cache_wrapper):
        value = value.__wrapped__
    return value if isinstance(value, FunctionType) and not is_library(value) else None


@functools.lru_cache(maxsize=1024)
def yields(function: FunctionType) -> bool:
    """Whether it is a generator, or does nothing but return a generator expression."""
    if tree := tree_of_derived(function):
        return tree.is_generator
    if inspect.isgeneratorfunction(function):
        return True
    definition = definition_of(function.__code__)
    last = getattr(definition, "body", None)
    results = [
        node.value for node in walk(last or [], ast.FunctionDef) if isinstance(node, ast.Return)
    ]
    return bool(results) and all(isinstance(value, ast.GeneratorExp) for value in results)


def _library_function(node: ast.expr) -> Any:
    function: Any = (
        node.func.value if isinstance(node, ast.Call) and isinstance(node.func, Known) else None
    )
    return function if inspect.isbuiltin(function) or isinstance(function, type) else None


def is_lazy(node: ast.expr) -> bool:
    """Whether an expression gives an iterator that makes its items as they are asked for."""
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.GeneratorExp)
    if isinstance(node.func, Function):
        return node.func.is_generator
    if function := users_function(node.func):
        return yields(function)
    return _library_function(node) in (*_ITERATORS, *_CHOICES, *_VARIADIC)


def is_endless(node: ast.expr) -> bool:
    is_repeat = is_call_of(node, itertools.repeat) and not (node.args[1:] or node.keywords)  # type: ignore[attr-defined]
    return is_repeat or is_call_of(node, itertools.count, itertools.cycle)


def lazily(node: ast.expr) -> ast.expr:
    """For a consumer that reads every item and changes nothing, a list need not be made."""
    if isinstance(node, ast.ListComp):
        return at(ast.GeneratorExp(node.elt, node.generators), node)
    return node


def _instead(function: Any, node: ast.Call) -> ast.Call:
    return ast.Call(Known(function), node.args, node.keywords)


def _generator(source: str, origin: ast.expr, *arguments: ast.expr) -> ast.Call:
    """A call of a generator, in whose source the arguments are A0, A1 and so on."""
    holes = {f"A{index}": fresh() for index in range(len(arguments))}
    body = template(source, origin, **holes)
    return ast.Call(
        Function("<generator>", positional(list(holes.values())), body), [*arguments], []
    )


def is_strict(zipping: ast.Call) -> bool:
    return any(getattr(keyword.value, "value", True) for keyword in zipping.keywords)


def as_iterator(node: ast.expr) -> ast.expr | None:
    """For a call of one of the library's iterators, the call of a generator that does the same."""
    function: Any = _library_function(node)
    if not isinstance(node, ast.Call) or function is None:
        return None
    if any(isinstance(argument, ast.Starred) for argument in node.args):
        starring = {zip: prelude.columns, itertools.chain: prelude.from_iterable}.get(function)
        return call(starring, node.args[0].value) if starring and not node.args[1:] else None  # type: ignore[attr-defined]
    if function in _ITERATORS:
        return _instead(_ITERATORS[function], node)
    if function in _CHOICES:
        return _choosing(function, node)
    if function is itertools.product:
        return _product(node)
    match node.args:
        case [items] if function is iter:
            return call(prelude.iter_, items)
        case [_, _] if function is map:
            return _instead(prelude.map_, node)
        case [mapping, *lists] if function is map:
            return call(prelude.starmap, mapping, call(zip, *lists))
        case _ if function is zip and is_strict(node):
            return None
        case [first, second] if function is zip and is_lazy(first) and not is_endless(second):
            return call(prelude.zip_first_lazily, first, second)
        case [first, second] if function is zip and is_lazy(second):
            return call(prelude.zip_second_lazily, first, second)
        case [items, stop] if function is itertools.islice:
            return call(prelude.islice, items, Known(0), stop, Known(1))
        case [items, start, stop, *step] if function is itertools.islice:
            return call(prelude.islice, items, start, stop, *(step or [Known(1)]))
        case parts if function is itertools.chain:
            source = "\n".join(f"yield from A{index}" for index in range(len(parts)))
            return _generator(source or "yield from ()", node, *parts)
    return None


def _nested(loops: list[str], items: list[str]) -> str:
    """The source of nested loops that yield a tuple."""
    lines = [*loops, f"yield ({''.join(f'{item}, ' for item in items)})"]
    return "\n".join("    " * depth + line for depth, line in enumerate(lines))


def _pool(node: ast.expr) -> ast.expr:
    """Items that can be gone through again, and that stay as they are meanwhile."""
    return node if isinstance(node, Known) or is_call_of(node, range) else call(list, node)


def _product(node: ast.Call) -> ast.expr | None:
    match node.keywords:
        case []:
            times = 1
        case [ast.keyword("repeat", Known(int(times)))] if times * len(node.args) <= LONGEST_TUPLE:
            pass
        case _:
            return _instead(prelude.power, node) if len(node.args) == 1 else None
    pools = list(range(len(node.args))) * times
    loops = [f"for x{index} in A{pool}:" for index, pool in enumerate(pools)]
    source = _nested(loops, [f"x{index}" for index in range(len(pools))])
    return _generator(source, node, *map(_pool, node.args))


def _choosing(function: Any, node: ast.Call) -> ast.expr:
    """With a known number of items, each choice is a true tuple, made by that many loops."""
    match [*node.args, *(keyword.value for keyword in node.keywords)]:
        case [items, Known(int(size))] if 0 < size <= LONGEST_TUPLE // 2:
            loops = ["for i0 in range(len(A0)):"]
            for i in range(1, size):
                if function is itertools.permutations:
                    is_new = " and ".join(f"i{i} != i{earlier}" for earlier in range(i))
                    loops += [f"for i{i} in range(len(A0)):", f"if {is_new}:"]
                else:
                    gap = int(function is itertools.combinations)
                    loops.append(f"for i{i} in range(i{i - 1} + {gap}, len(A0)):")
            source = _nested(loops, [f"A0[i{i}]" for i in range(size)])
            return _generator(source, node, call(list, items))
    return _instead(_CHOICES[function], node)


def as_reduction(node: ast.Call) -> ast.expr | None:
    """For a call that makes one value of many, an expression that does the same by a loop."""
    function = _library_function(node)
    if any(isinstance(argument, ast.Starred) for argument in node.args):
        return None
    if function in _READING_ALL and len(node.args) == 1:
        node.args[0] = lazily(node.args[0])
    match node:
        case ast.Call(ast.Attribute(number, "bit_count"), []):
            return call(popcount, number)
        case ast.Call(ast.Attribute(ast.Call(_, [number]) as text, "count"), [Known("1")]):
            return call(popcount, number) if is_call_of(text, bin) else None
        case ast.Call(ast.Attribute(number, "bit_length"), []):
            return call(prelude.bit_length, number)
        case ast.Call(ast.Attribute(array, "trace"), [], []):
            return call(prelude.trace, array)
        case ast.Call(_, [array], []) if is_call_of(node, np.trace):
            return call(prelude.trace, array)
        case ast.Call(ast.Attribute(counter, "most_common"), given, named):
            return ast.Call(Known(prelude.most_common), [counter, *given], named)
        case ast.Call(ast.Attribute(items, "sort"), [], [_, *_]):
            return ast.Call(Known(prelude.sort), [items], node.keywords)
        case ast.Call(_, [_, _, *_] as values, keywords) if function in (min, max):
            several = ast.Tuple(values, ast.Load())
            return ast.Call(Known(_REDUCTIONS[function]), [several], keywords) if keywords else None
        case ast.Call(_, [items], []) if function in _COPYING and not is_lazy(items):
            return None
        case ast.Call(_, [_, *_]) if function in _REDUCTIONS:
            return _instead(_REDUCTIONS[function], node)
        case ast.Call(_, [items, *default]) if function is next:
            is_loop = default or is_lazy(items) or is_call_of(items, iter)
            return _instead(prelude.next_, node) if is_loop else None
        case ast.Call(_, [ast.ListComp() as items]) if function is len:
            return call(prelude.length, lazily(items))
        case ast.Call(_, [items], []) if function is dict and is_lazy(lazily(items)):
            return call(prelude.dict_, lazily(items))
        case ast.Call(_, [items]) if function is tuple:
            return _written_out(items) or call(as_tuple, items)
    return None


def as_key(node: ast.expr) -> ast.expr:
    """A method, or `itemgetter(1)`, as a lambda."""
    match node:
        case ast.Attribute():
            return at(lambda_of(1, lambda item: ast.Call(node, [item], [])), node)
        case ast.Call(_, [Known() as index]) if is_call_of(node, operator.itemgetter):
            return at(lambda_of(1, lambda items: ast.Subscript(items, index, ast.Load())), node)
    return node


def _written_out(items: ast.expr) -> ast.expr | None:
    match items:
        case ast.GeneratorExp(
            _, [ast.comprehension(iter=Known(tuple() | list() | range() as run))]
        ):
            return unrolled(items, len(run)) if 0 < len(run) <= LONGEST_TUPLE // 2 else None
        case ast.Call(_, [ast.Tuple(parts) | ast.List(parts)]) if is_call_of(items, sorted):
            names = ", ".join(f"x{index}" for index in range(len(parts)))
            return expression(f"[{names}] = ITEMS\n({names},)", items, ITEMS=items)  # type: ignore[no-any-return]
    return None


def unrolled(items: ast.expr, count: int) -> ast.expr | None:
    """A tuple of the items of a simple comprehension, which is known to have that many."""
    match items:
        case ast.GeneratorExp(item, [clause]) | ast.ListComp(item, [clause]) if not clause.ifs:
            sources = [fresh() for _ in range(count)]
            targets = ast.Tuple([ast.Name(name, ast.Store()) for name in sources], ast.Store())
            before: Statements = [assign(targets, clause.iter, items)]
            values = []
            for source in sources:
                target, value = clone([clause.target, item])
                if isinstance(target, ast.Name):
                    rename(value, {target.id: source})
                else:
                    rename([target, value], {name: fresh(name) for name in stores(target)})
                    before.append(assign(target, load(source), items))
                values.append(value)
            return after(before, ast.Tuple(values, ast.Load()))
    return None
