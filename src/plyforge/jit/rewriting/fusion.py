"""Loop fusion for NumPy: a question about a comparison is answered without making its array.

    (board[r] == mark).all()                 a loop that stops at the first other mark
    for r, c in np.argwhere(board == 0)      a loop over set bits: see `runtime.places`

Only when types are known can it be seen that just one operand is an array. So the first becomes a
call of a function that is written then: the loop if that is so, and otherwise what the user wrote.
"""

import ast
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from plyforge.jit.inference.generics import ByDimensions
from plyforge.jit.rewriting.source import derived
from plyforge.jit.rewriting.syntax import (
    Function,
    Known,
    at,
    call,
    clone,
    expression,
    fresh,
    is_call_of,
    load,
    positional,
    replace,
    substitute,
    template,
)
from plyforge.jit.runtime.places import Form, PlacesWhere

_ANY = ("", "if TEST: return True", "return False")
_ALL = ("", "if not TEST: return False", "return True")
_COUNT = ("count = 0", "count += TEST", "return count")
_METHODS = {"any": _ANY, "all": _ALL, "sum": _COUNT}
_FUNCTIONS = [(np.any, _ANY), (np.all, _ALL), (np.sum, _COUNT), (np.count_nonzero, _COUNT)]
_ORDERINGS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)

_Reduction = tuple[str, str, str]
"""What comes before the loop, in it and after it."""


def fused_reduction(node: ast.Call) -> ast.expr | None:
    match node:
        case ast.Call(ast.Attribute(test, method), [], []) if method in _METHODS:
            return _fused(node, test, _METHODS[method])
        case ast.Call(_, [test], []):
            loops = (loop for function, loop in _FUNCTIONS if is_call_of(node, function))
            return (loop := next(loops, None)) and _fused(node, test, loop)
    return None


def fused_places(items: ast.expr, target: ast.expr) -> ast.expr | None:
    """For what a loop goes over: the places where a comparison holds."""
    match items:
        case ast.Call(_, [test], []) if is_call_of(items, np.flatnonzero):
            return _places(items, test, "flat")
        case ast.Call(_, [test], []) if is_call_of(items, np.argwhere):
            return _places(items, test, "all") if isinstance(target, ast.Tuple) else None
        case ast.Subscript(ast.Call(_, [test], []) as found, Known(0)) if _is_nonzero(found):
            return _places(items, test, "first")
        case ast.Call(_, [ast.Starred(ast.Call(_, [test], []) as found)]):
            if is_call_of(items, zip) and _is_nonzero(found):
                return _places(items, test, "all")
    return None


def _is_nonzero(node: ast.expr) -> bool:
    return is_call_of(node, np.where, np.nonzero)


def _places(whole: ast.expr, test: ast.expr, form: Form) -> ast.expr | None:
    if not _comparisons(test) or not hasattr(whole, "lineno"):
        return None
    return at(call(PlacesWhere(form), test), whole)


def _comparisons(node: ast.expr) -> list[ast.Compare] | None:
    """The comparisons that a test joins with `&`, `|` and `~`, if that is all that it does."""
    match node:
        case ast.Compare(_, [op]) if isinstance(op, _ORDERINGS):
            return [node]
        case ast.UnaryOp(ast.Invert(), operand):
            return _comparisons(operand)
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
            first, second = _comparisons(left), _comparisons(right)
            return first and second and first + second
    return None


def _identity(node: ast.expr) -> object:
    """Equal for two expressions that surely have the same value."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return _identity(owner), name
    return node


def _fused(whole: ast.expr, test: ast.expr, loop: _Reduction) -> ast.expr | None:
    comparisons = _comparisons(test)
    if not comparisons or getattr(whole, "is_as_written", False) or not hasattr(whole, "lineno"):
        return None
    operands: dict[object, tuple[str, ast.expr]] = {}

    def parameter(operand: ast.expr) -> ast.expr:
        if isinstance(operand, Known) and isinstance(operand.value, int | float):
            return operand
        return load(operands.setdefault(_identity(operand), (fresh(), operand))[0])

    for comparison in comparisons:
        comparison.left = parameter(comparison.left)
        comparison.comparators = [parameter(comparison.comparators[0])]
    whole.is_as_written = True  # type: ignore[attr-defined]
    names = [name for name, _ in operands.values()]
    choice = ByDimensions(len(names), _writer(whole, test, loop, names))
    return at(call(choice, *(operand for _, operand in operands.values())), whole)


def _writer(
    whole: ast.expr, test: ast.expr, loop: _Reduction, names: list[str]
) -> Callable[[tuple[int | None, ...]], FunctionType]:
    def function_for(dimensions: tuple[int | None, ...]) -> FunctionType:
        arrays = [(name, count) for name, count in zip(names, dimensions, strict=True) if count]
        if len(arrays) == 1 and None not in dimensions:
            body = _loop_over(*arrays[0], test, loop)
        else:
            body = [ast.Return(clone(whole))]
        return derived(at(Function("<loop>", positional(names), body), whole))

    return function_for


def _loop_over(array: str, dimensions: int, test: ast.expr, loop: _Reduction) -> list[ast.stmt]:
    before, step, after = loop
    axes = range(dimensions)
    index = f"({''.join(f'i{axis}, ' for axis in axes)})"
    lines = [f"for i{axis} in range(ARRAY.shape[{axis}]):" for axis in axes]
    lines.append(f"item = ARRAY[{index if dimensions > 1 else 'i0'}]\n{' ' * dimensions}{step}")
    nest = "\n".join(" " * depth + line for depth, line in enumerate(lines))
    item = fresh()
    of_item = _on_truths(substitute(clone(test), {array: load(item)}))
    return template(f"{before}\n{nest}\n{after}", test, ARRAY=array, item=item, TEST=of_item)


def _on_truths(test: ast.expr) -> Any:
    """`~` means `not` for an array of truths, but not for one truth."""

    def negation(node: Any) -> Any:
        if isinstance(node, ast.UnaryOp):
            return expression("not TEST", node, TEST=_on_truths(node.operand))
        return None

    return replace(test, negation)
