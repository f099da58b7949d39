"""The last pass: from a rewritten tree to a Python function for Numba."""

import ast
import builtins
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from plyforge.jit.diagnosis import Uncompilable
from plyforge.jit.inference.constants import LONGEST_TUPLE
from plyforge.jit.inference.generics import Refusal
from plyforge.jit.rewriting.syntax import (
    Function,
    Known,
    Pass,
    Refused,
    at,
    call,
    fresh,
    positional,
    settle_lines,
    stores,
    walk,
    written,
)

LINES_PER_FILE = 1_000_000
"""Code has one file. Line n of the k-th file that it has inlined counts as n + k times this."""

_LONG_RANGE = 4096


def emit(tree: Function, adapt: Callable[[Any, str], Any]) -> tuple[FunctionType, list[str]]:
    """The function, and the files that its lines are in."""
    finisher = _Finisher(adapt, {*tree.parameters, *stores(tree.body)})
    settle_lines(tree)
    definition: Any = ast.parse("def f(): pass").body[0]
    definition.name, definition.lineno = tree.name, tree.lineno
    definition.args, definition.body = positional(tree.parameters), finisher.visit_all(tree.body)
    for node in walk(definition):
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]
    settle_lines(definition)
    files = _number_lines(definition)
    module = compile(ast.Module([definition], []), files[0], "exec", dont_inherit=True)
    code = next(constant for constant in module.co_consts if isinstance(constant, CodeType))
    return FunctionType(code, finisher.globals, tree.name), files


def _number_lines(definition: ast.FunctionDef) -> list[str]:
    files: list[str] = []
    for node in walk(definition):
        if "lineno" in node._attributes and hasattr(node.lineno, "file"):
            if node.lineno.file not in files:
                files.append(node.lineno.file)
            node.lineno = node.end_lineno = node.lineno + LINES_PER_FILE * files.index(
                node.lineno.file
            )
            node.col_offset = node.end_col_offset = 0
    return files


def _is_literal(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_literal, value))
    return type(value) in (int, bool, float, str, bytes, complex, type(None), type(...))


def _range_call(node: ast.expr) -> ast.expr:
    match node:
        case Known(range() as numbers):
            bounds = (numbers.start, numbers.stop, numbers.step)[: 2 if numbers.step == 1 else 3]
            return call(range, *map(Known, bounds))
    return node


class _Finisher(Pass):
    def __init__(self, adapt: Callable[[Any, str], Any], variables: set[str]) -> None:
        self._adapt = adapt
        self._variables = variables
        self.globals: dict[str, Any] = {"__name__": "rewritten"}

    def _global(self, value: object, label: str) -> ast.expr:
        """Numba knows some built-ins, such as `isinstance`, by their names."""
        name = label or getattr(value, "__name__", "a constant")
        if vars(builtins).get(name) is not value or name in self._variables:
            name = fresh(name)
        self.globals[name] = value
        return ast.Name(name, ast.Load())

    def visit_Known(self, node: Known) -> Any:
        if isinstance(node.value, range) and len(node.value) > _LONG_RANGE:
            return self.visit(_range_call(node))
        try:
            value = self._adapt(node.value, node.label or "a constant")
        except Uncompilable as problem:
            if type(node.value) is tuple and len(node.value) <= LONGEST_TUPLE:  # as in `a[..., 0]`
                items: list[ast.expr] = [Known(item, node.label) for item in node.value]
                return self.visit(at(ast.Tuple(items, ast.Load()), node))
            return self.visit_Refused(Refused(*problem.args))
        return ast.Constant(value) if _is_literal(value) else self._global(value, node.label)

    def visit_Refused(self, node: Refused) -> ast.expr:
        return ast.Call(self._global(Refusal(node.cause, node.remedy), ""), [], [])

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._variables or node.id in self.globals:
            return node
        cause = f"{written(node.id)} is read, but is never given a value"
        return self.visit_Refused(Refused(cause, "Assign to it first."))

    def _as_table(self, node: ast.expr) -> ast.expr:
        """To pick an item of a tuple, compiled code copies it. A table stays where it is."""
        if isinstance(node, Known) and isinstance(node.value, tuple):
            with suppress(Uncompilable):
                return self._global(self._adapt(list(node.value), node.label), node.label)
        return node

    def visit_For(self, node: ast.For) -> Any:
        node.iter = self._as_table(_range_call(node.iter))
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        if not isinstance(node.slice, Known | ast.Slice):
            node.value = self._as_table(node.value)
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        if isinstance(node.ops[-1], ast.In | ast.NotIn):
            node.comparators[-1] = _range_call(node.comparators[-1])
        return self.generic_visit(node)
