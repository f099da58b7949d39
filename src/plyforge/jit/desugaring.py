"""Rewriting the generators in a user's function, which Numba does not take, as loops.

any(x > n for x in row)       becomes a call of a new function with a loop that returns early
max(x * x for x in row)       becomes max([x * x for x in row])
yield move                    appends to a list, which the function returns
"""

import ast
import copy
import functools
import inspect
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

_FOLDS = {
    "any": ("pass", "if ITEM: return True", "return False"),
    "all": ("pass", "if not ITEM: return False", "return True"),
    "sum": ("_total = 0", "_total += ITEM", "return _total"),
}
"""For each built-in: what comes before the loop, in it, and after it."""


def without_generators(function: FunctionType) -> FunctionType:
    """The rewritten function; or the same one, if it is a closure or its source is not at hand."""
    code = function.__code__
    definition = None if code.co_freevars else _definition_of(code)
    if definition is None:
        return function
    rewriter = _Rewriter({*code.co_varnames, *code.co_cellvars}, function.__globals__)
    definition.decorator_list, definition.args.defaults = [], []  # these have been evaluated
    rewriter.generic_visit(definition)
    if code.co_flags & inspect.CO_GENERATOR:
        _Collector().rewrite(definition)
    module = ast.fix_missing_locations(ast.Module([*rewriter.helpers, definition], []))
    compiled = compile(module, code.co_filename, "exec", dont_inherit=True)
    namespace = dict(function.__globals__)
    *helpers, rewritten = (c for c in compiled.co_consts if isinstance(c, CodeType))
    for helper in helpers:  # an error in one names the user's function
        namespace[helper.co_name] = FunctionType(helper, namespace, function.__name__)
    return FunctionType(rewritten, namespace, function.__name__, function.__defaults__)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


@functools.lru_cache(maxsize=8)
def _parsed(file: str, source: str) -> tuple[ast.Module, list[CodeType]]:
    try:
        tree = ast.parse(source)
        return tree, list(_codes_in(compile(tree, file, "exec", dont_inherit=True)))
    except SyntaxError:
        return ast.Module([], []), []


def _definition_of(code: CodeType) -> ast.FunctionDef | None:
    """The syntax tree of a function, if the source that is there now still compiles to it."""
    tree, codes = _parsed(code.co_filename, "".join(linecache.getlines(code.co_filename)))
    if code not in codes:
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first = node.decorator_list[0] if node.decorator_list else node
            if first.lineno == code.co_firstlineno:
                return copy.deepcopy(node)
    return None


def _statement(template: str, at: Any, item: ast.expr | None = None) -> Any:
    """A statement that stands on the line of `at`, with `item` in place of the name ITEM."""
    statement = ast.parse(template).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, at)

    class Substitution(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr | None:
            return item if node.id == "ITEM" else node

    return Substitution().visit(statement)


def _names(*nodes: ast.AST) -> set[str]:
    return {name.id for node in nodes for name in ast.walk(node) if isinstance(name, ast.Name)}


def _targets(node: ast.GeneratorExp | ast.ListComp) -> set[str]:
    return _names(*(clause.target for clause in node.generators))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, local_names: set[str], global_names: dict[str, Any]) -> None:
        self._locals = local_names
        self._folds = _FOLDS.keys() - local_names - global_names.keys()
        self.helpers: list[ast.stmt] = []

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.ListComp:
        outer, self._locals = self._locals, self._locals | _targets(node)
        self.generic_visit(node)
        self._locals = outer
        return ast.copy_location(ast.ListComp(node.elt, node.generators), node)

    visit_GeneratorExp = visit_ListComp

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        raise SyntaxError("Numba miscompiles the walrus", (None, node.lineno, None, None))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name(fold), [ast.ListComp() as items], []) if fold in self._folds:
                used = _names(items) - _targets(items) | _names(items.generators[0].iter)
                call = f"_{fold}_{len(self.helpers)}({', '.join(sorted(used & self._locals))})"
                self.helpers.append(_folding(call, fold, items))
                value: ast.expr = _statement(call, node).value
                return value
        return node


def _folding(signature: str, fold: str, items: ast.ListComp) -> ast.stmt:
    """The definition of a function that does what a built-in does with `items`."""
    before, step, after = (_statement(part, items, items.elt) for part in _FOLDS[fold])
    for clause in reversed(items.generators):
        for condition in reversed(clause.ifs):
            step = ast.copy_location(ast.If(condition, [step], []), items)
        step = ast.copy_location(ast.For(clause.target, clause.iter, [step], []), items)
    definition: ast.FunctionDef = _statement(f"def {signature}: pass", items)
    definition.body = [before, step, after]
    return definition


class _Collector(ast.NodeTransformer):
    """Makes a generator function return the list of all that it yields."""

    def rewrite(self, definition: ast.FunctionDef) -> None:
        self.generic_visit(definition)
        definition.body.insert(0, _statement("_yielded = []", definition))
        definition.body.append(_statement("return _yielded", definition))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        return node

    def visit_Return(self, node: ast.Return) -> Any:
        return _statement("return _yielded", node)

    def visit_Expr(self, node: ast.Expr) -> Any:
        if isinstance(node.value, ast.Yield) and node.value.value:
            return _statement("_yielded.append(ITEM)", node, node.value.value)
        if isinstance(node.value, ast.YieldFrom):
            return _statement("for _item in ITEM: _yielded.append(_item)", node, node.value.value)
        return node
