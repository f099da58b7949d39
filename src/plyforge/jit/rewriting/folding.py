"""Constant folding: working out, when compiling, whatever depends only on constants.

A branch that an option switches off is dropped, so it need not compile. A list, set or dict that is
written out in a function and only ever read becomes a constant, and is not built at each call.
"""

import ast
import dataclasses
import enum
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sized
from inspect import ismethod
from types import ModuleType
from typing import Any

import numpy as np
from numba import literal_unroll

from plyforge.jit.classes import is_named_tuple, is_users_class, is_users_method
from plyforge.jit.diagnosis import CONSTANT
from plyforge.jit.inference.coercion import CHANGING_METHODS
from plyforge.jit.inference.generics import present
from plyforge.jit.primitives import signed
from plyforge.jit.rewriting.syntax import (
    Function,
    Known,
    Pass,
    Refused,
    Statements,
    at,
    bodies_of,
    can_fall_through,
    clone,
    is_call_of,
    is_known,
    loads,
    replace,
    stores,
    substitute,
    walk,
)

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.Pow: operator.pow, ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Not: operator.not_, ast.Eq: operator.eq, ast.NotEq: operator.ne,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items, ast.NotIn: lambda item, items: item not in items,
}  # fmt: skip
_PURE = (len, range, abs, min, max, int, float, bool, divmod, ord, chr, tuple, frozenset, slice)
_READERS = (len, enumerate, zip, reversed, sorted, min, max, sum, any, all, list, set, tuple)
_VIEWS = ("keys", "values", "items")
_READING_METHODS = ("get", "index", "count", *_VIEWS)
_CONTAINERS = (list, set, dict)


def fold_constants(tree: Function) -> None:
    """Fold, and put its value for each variable that is assigned a constant once."""
    while True:
        tree.body = folded(tree.body)
        values = _constant_variables(tree)
        if not values:
            return
        tree.body = substitute(without_assignments(tree.body, set(values)), values)


def folded(trees: Any) -> Any:
    return _Folder().visit_all(trees) if isinstance(trees, list) else _Folder().visit(trees)


def assuming(body: Statements, name: str, value: ast.expr) -> Statements:
    """The statements with `value` for a variable, as far as the first that assigns to it."""
    for index, statement in enumerate(body):
        if name not in stores(statement):
            body[index] = substitute(statement, {name: value})
            continue
        if isinstance(statement, ast.If) and name not in stores(statement.test):
            statement.test = folded(substitute(statement.test, {name: value}))
            statement.body = assuming(statement.body, name, value)
            statement.orelse = assuming(statement.orelse, name, value)
        elif isinstance(statement, ast.Assign) and name not in stores(statement.value):
            statement.value = substitute(statement.value, {name: value})
        break
    return body


def assigned_once(tree: Function) -> dict[str, Any]:
    """The value of each variable that only one statement, `name = value`, assigns to."""
    parameters = Counter(node.arg for node in walk(tree) if isinstance(node, ast.arg))
    counts = stores(tree.body) + parameters
    assignments = ((_assigned_name(node), node) for node in walk(tree.body))
    return {name: node.value for name, node in assignments if name and counts[name] == 1}


def without_assignments(body: Statements, names: set[str]) -> Statements:
    result: Statements = replace(body, lambda node: [] if _assigned_name(node) in names else None)
    return result


def _assigned_name(node: ast.AST) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)]):
            return name
    return None


def _constant_variables(tree: Function) -> dict[str, ast.expr]:
    places = (place for node in walk(tree.body) for place in _only_read(node))
    safe_reads = Counter(place.id for place in places if isinstance(place, ast.Name))
    reads = loads(tree.body)
    values = {}
    for name, value in assigned_once(tree).items():
        value = _frozen(value) if reads[name] == safe_reads[name] else value
        if isinstance(value, Known):
            value.label = value.label or name
            values[name] = value
    return values  # type: ignore[return-value]


def _only_read(node: ast.AST) -> Iterator[ast.expr]:
    """The parts of a node that it reads and neither changes nor keeps."""
    match node:
        case ast.For(iter=items) | ast.comprehension(iter=items) | ast.YieldFrom(items):
            yield items
        case ast.Compare(_, [ast.In() | ast.NotIn()], [items]):
            yield items
        case ast.Subscript(items, index, ast.Load()) if not isinstance(index, ast.Slice):
            yield items
        case ast.Call(ast.Attribute(items, method)) if method in _READING_METHODS:
            yield items
        case ast.Call(_, arguments) if is_call_of(node, enumerate, zip):
            yield from arguments
        case ast.Call(_, [items]) if is_call_of(node, *_READERS):
            yield items


def _frozen(node: ast.expr) -> ast.expr:
    """A container that is only read, as a constant if it is made of constants."""
    match node:
        case ast.List([_, *_] as items) | ast.Set(items):
            kind = list if isinstance(node, ast.List) else set
            return _evaluated(node, lambda *values: kind(values), *items)
        case ast.Dict([_, *_] as keys, values):
            pairs = [part for pair in zip(keys, values, strict=True) for part in pair]
            return _evaluated(node, lambda *p: dict(zip(p[::2], p[1::2], strict=True)), *pairs)
        case ast.BinOp(left, op, right):
            return _evaluated(node, _OPERATORS.get(type(op)), _frozen(left), _frozen(right))
        case ast.Subscript(Known() as items, ast.Slice() as part):
            return _evaluated(node, operator.getitem, items, _known_slice(part))
    return node


def _known_slice(node: ast.Slice) -> ast.expr:
    bounds = [bound or Known(None) for bound in (node.lower, node.upper, node.step)]
    return _evaluated(node, slice, *bounds)


def _fits(value: object) -> bool:
    """Outside 64 bits Python's arithmetic and a kernel's part ways."""
    return not isinstance(value, int) or -(2**63) <= value < 2**63


def _evaluated(node: ast.expr, function: Any, *operands: Any) -> ast.expr:
    """The result if the operands are known; but an error is left to be raised at run time."""
    if function is None or not all(isinstance(operand, Known) for operand in operands):
        return node
    label = next((operand.label for operand in operands if operand.label), "")
    try:
        return at(Known(function(*(operand.value for operand in operands)), label), node)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return node


def _wrapped(op: ast.AST, operands: tuple[Any, ...]) -> Known | None:
    """Arithmetic on a global wraps round as on a variable. Only a literal can be too large."""
    values = [part.value if isinstance(part, Known) else None for part in operands]
    if not all(type(value) is int and -(2**63) <= value < 2**64 for value in values):
        return None
    label = next((part.label for part in operands if part.label), "")
    is_shift = isinstance(op, ast.LShift) and 0 <= operands[-1].value < 64
    if not label or not (is_shift or isinstance(op, ast.Add | ast.Sub | ast.Mult)):
        return None
    result = _OPERATORS[type(op)](*(signed(part.value) for part in operands))
    return None if 0 <= result < 2**64 else Known(signed(result), label)


def _is_immutable(value: object) -> bool:
    kinds = (int, float, str, tuple, frozenset, range, enum.Enum, type(None))
    return isinstance(value, kinds) and not isinstance(value, np.generic) and _fits(value)


def _truth(node: ast.expr) -> bool | None:
    is_plain = isinstance(node, Known) and not isinstance(node.value, np.ndarray)
    return bool(node.value) if is_plain else None  # type: ignore[attr-defined]


def _is_constant_container(node: ast.expr) -> bool:
    return isinstance(_sample(node), (*_CONTAINERS, np.ndarray))


def _sample(node: ast.expr) -> object:
    """A constant, or the first of the items of one that an expression chooses among."""
    match node:
        case Known(value):
            return value
        case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
            items = _sample(owner)
            if isinstance(items, list | dict):
                return next(iter(items.values() if isinstance(items, dict) else items), None)
    return None


def _is_value_class(value: object) -> bool:
    if not isinstance(value, type) or not is_users_class(value):
        return False
    is_frozen = dataclasses.is_dataclass(value) and value.__dataclass_params__.frozen  # type: ignore[attr-defined]
    return is_frozen or is_named_tuple(value) or issubclass(value, enum.Enum)


class _Folder(Pass):
    def generic_visit(self, node: Any) -> Any:
        super().generic_visit(node)
        for body in bodies_of(node):
            ends = (i + 1 for i, part in enumerate(body) if not can_fall_through([part]))
            del body[next(ends, len(body)) :]
        for place in list(_only_read(node)):
            if (constant := _frozen(place)) is not place:
                replace(node, {place: constant}.get)
        return node

    def _operate(self, node: ast.expr, op: ast.AST, *operands: ast.expr) -> ast.expr:
        if wrapped := _wrapped(op, operands):
            return wrapped
        if not all(isinstance(part, Known) and _is_immutable(part.value) for part in operands):
            return node
        last: Any = operands[-1]
        if isinstance(op, ast.Pow | ast.LShift) and isinstance(last.value, int) and last.value > 64:
            return node
        result = _evaluated(node, _OPERATORS.get(type(op)), *operands)
        return result if _fits(getattr(result, "value", None)) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        return self._operate(node, node.op, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return self._operate(node, node.op, node.operand)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Compare(
                Known() | Function() as left, [ast.Is() | ast.IsNot() as op], [Known(None)]
            ):
                return Known(is_known(left, None) == isinstance(op, ast.Is))
        if len(node.ops) > 1:
            return node
        return self._operate(node, node.ops[0], node.left, *node.comparators)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        decisive = isinstance(node.op, ast.Or)
        *leading, last = node.values
        values = [value for value in leading if _truth(value) is not (not decisive)] + [last]
        ends = (index for index, value in enumerate(values) if _truth(value) is decisive)
        node.values = values[: next(ends, len(values)) + 1]
        return node if len(node.values) > 1 else node.values[0]

    def visit_If(self, node: ast.If | ast.IfExp) -> Any:
        self.generic_visit(node)
        truth = _truth(node.test)
        return node if truth is None else node.body if truth else node.orelse

    visit_IfExp = visit_If

    def visit_For(self, node: ast.For) -> Any:
        self.generic_visit(node)
        is_empty = isinstance(getattr(node.iter, "value", 0), Sized) and _truth(node.iter) is False
        return node.orelse if is_empty else node

    def visit_Tuple(self, node: ast.Tuple) -> ast.expr:
        self.generic_visit(node)
        is_value = isinstance(node.ctx, ast.Load)
        return _evaluated(node, lambda *items: items, *node.elts) if is_value else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            if _is_constant_container(node.value):
                node.value = at(Refused(*CONSTANT), node)
            return node
        items: Any = node.value.value if isinstance(node.value, Known) else None
        if isinstance(node.slice, ast.Slice):  # a slice of a list is a new list
            return _frozen(node) if isinstance(items, tuple | str | range) else node
        if isinstance(items, dict):  # a copy, since a defaultdict would grow
            return _evaluated(node, dict(items).__getitem__, node.slice)
        if isinstance(items, np.ndarray):
            is_item = isinstance(node.slice, Known) and isinstance(node.slice.value, int)
            return _evaluated(node, items.__getitem__, node.slice) if is_item else node
        return _evaluated(node, operator.getitem, node.value, node.slice)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if node.attr in CHANGING_METHODS and _is_constant_container(node.value):
            return Refused(*CONSTANT)
        if not isinstance(node.value, Known):
            return node
        if not isinstance(node.ctx, ast.Load):
            return ast.Attribute(Refused(*CONSTANT), node.attr, node.ctx)
        owner, label = node.value.value, f"{node.value.label}.{node.attr}"
        if isinstance(owner, np.ndarray | np.generic):
            is_layout = node.attr in ("shape", "size", "ndim")
            return Known(getattr(owner, node.attr)) if is_layout else node
        if not hasattr(owner, node.attr):
            if isinstance(owner, ModuleType | type) or is_users_class(type(owner)):
                return Refused(f"{node.value.label} has no {node.attr}", "Check its spelling.")
            return node
        value = getattr(owner, node.attr)
        is_data = isinstance(owner, (*_CONTAINERS, tuple, frozenset, range, str, int, float))
        is_method = callable(value) and (is_data or (isinstance(owner, type) and ismethod(value)))
        return node if is_method and not is_users_method(value) else Known(value, label)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(_, [Known() | Function() as value]) if is_call_of(node, present):
                return value
            case ast.Call(_, [Known() as items]) if is_call_of(node, literal_unroll):
                return items
            case ast.Call(Known(function), arguments, []):
                if is_known(node.func, *_PURE) or _is_value_class(function):
                    return _evaluated(node, function, *arguments)
            case ast.Call(ast.Attribute(Known(dict() as items) as owner, view), [], []):
                if view in _VIEWS:
                    return Known(list(getattr(items, view)()), owner.label)
            case ast.Call(ast.Attribute(Known(dict() as items), "get"), arguments, []):
                return _evaluated(node, items.get, *clone(arguments))
        return node
