"""Choices among things that no variable can hold, such as functions.

rule = king_moves if crowned else man_moves; rule(pos)     becomes a choice between two calls
RULES[kind](pos)                                           becomes a choice among several
for rule in RULES: ...                                     becomes a copy of the body for each
"""

import ast
from collections.abc import Collection, Iterator
from typing import Any

from plyforge.jit.diagnosis import Uncompilable
from plyforge.jit.inference.constants import Constant
from plyforge.jit.rewriting.folding import assigned_once, folded
from plyforge.jit.rewriting.jumps import with_named_jumps
from plyforge.jit.rewriting.syntax import (
    BlockExpr,
    Function,
    Known,
    Labelled,
    Statements,
    assign,
    at,
    clone,
    expression,
    fresh,
    held,
    load,
    stores,
    substitute,
    walk,
)

_MAX_COPIES = 32


def defer_choices(tree: Function) -> None:
    """A variable that would hold a function holds what chooses it, and each call chooses again."""
    called = {getattr(node.func, "id", "") for node in walk(tree) if isinstance(node, ast.Call)}
    for name, value in assigned_once(tree).items() if called else ():
        match value:
            case ast.IfExp(_, Known() | Function() as one, Known() | Function() as other):
                choice: ast.expr = ast.IfExp(load(name), one, other)
                chooser: ast.expr = ast.IfExp(value.test, Known(True), Known(False))
            case ast.Subscript(Known() as table, chooser):
                choice = ast.Subscript(table, load(name), ast.Load())
            case _:
                continue
        if name in called:
            substitute(tree, {name: choice})
            holder = next(n for n in walk(tree) if isinstance(n, ast.Assign) and n.value is value)
            holder.value = at(chooser, holder)


def chosen_call(node: ast.Call) -> ast.expr | None:
    def call_of(function: ast.expr) -> ast.expr:
        return ast.Call(function, clone(node.args), clone(node.keywords))

    match node.func:
        case ast.IfExp(test, one, other):
            return ast.IfExp(test, call_of(one), call_of(other))
        case ast.Subscript(Known(dict() | list() | tuple() as table, label=label), key) if table:
            *functions, last = table.values() if isinstance(table, dict) else table
            places = list(range(len(table)))
            numbering = dict(zip(table, places, strict=True)) if isinstance(table, dict) else places
            before: Statements = []
            place = held(expression("T[KEY]", node, T=Known(numbering, label), KEY=key), before)
            choice = call_of(Known(last, label))
            for index, function in enumerate(functions):
                is_chosen = expression(f"PLACE == {index}", node, PLACE=place)
                choice = ast.IfExp(is_chosen, call_of(Known(function, label)), choice)
            return BlockExpr(before, choice)
    return None


def unrolled_loop(node: ast.For) -> Statements | None:
    """A loop over a few constants that have no type in common, as a copy of its body for each."""
    items = node.iter.value if isinstance(node.iter, Known) else None
    is_short = isinstance(items, list | tuple) and len(items) <= _MAX_COPIES
    if not is_short or _have_one_type(items) or stores(node.target).keys() & stores(node.body):
        return None
    breaking, continuing = fresh(), fresh()
    body = with_named_jumps(node.body, breaking, continuing)
    copies: Statements = []
    for item in items or ():
        values = dict(_bindings(node.target, item))
        kept = [assign(name, known, node) for name, known in values.items() if _can_be_kept(known)]
        copies += [*kept, Labelled(continuing, folded(substitute(clone(body), values)))]
    return [at(Labelled(breaking, copies + node.orelse), node)]


def _can_be_kept(known: Known) -> bool:
    """Whether a variable can hold it, to be read after the loop."""
    return _have_one_type([known.value])


def _have_one_type(items: Any) -> bool:
    try:
        Constant(list(items), "")
    except Uncompilable:
        return False
    return True


def _bindings(target: ast.expr, item: Any) -> Iterator[tuple[str, Known]]:
    match target:
        case ast.Name(name):
            yield name, Known(item)
        case ast.Tuple(parts) if isinstance(item, Collection) and len(item) == len(parts):
            for part, member in zip(parts, item, strict=True):
                yield from _bindings(part, member)
