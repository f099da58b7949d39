"""Tests, and the operators that go with them: `in`, `is`, `not` and `or`.

After a test that a variable is not None, it is read through `present`, which gives it a type with
no None in it.
"""

import ast
from typing import Any

from plyforge.jit.classes import as_data
from plyforge.jit.inference.generics import falsehood, identical, present
from plyforge.jit.rewriting.folding import assuming
from plyforge.jit.rewriting.syntax import (
    BlockExpr,
    Function,
    Known,
    Pass,
    Statements,
    after,
    assign,
    at,
    bodies_of,
    call,
    can_fall_through,
    clone,
    expression,
    held,
    is_call_of,
    is_known,
    load,
    stores,
    substitute,
    walk,
)

_FEW = 6
"""`in` becomes a chain of `==` for up to this many items."""


def narrow_optionals(tree: Function) -> None:
    for node in list(walk(tree)):
        match node:
            case ast.BoolOp(op, values):
                for index, value in enumerate(values, start=1):
                    names = _not_none(value, isinstance(op, ast.And))
                    values[index:] = [_knowing(later, names, values) for later in values[index:]]
            case ast.IfExp(test, first, second):
                node.body = _knowing(first, _not_none(test, True), first)
                node.orelse = _knowing(second, _not_none(test, False), second)
            case ast.If(test) | ast.While(test):
                _narrow(node.body, _not_none(test, True))
                _narrow(node.orelse, _not_none(test, False))
        for body in bodies_of(node):
            _narrow_after_exits(body)


def _narrow_after_exits(body: Statements) -> None:
    for index, node in enumerate(body, start=1):
        match node:
            case ast.Assert(test):
                names = _not_none(test, True)
            case ast.If(test, taken, []) if not can_fall_through(taken):
                names = _not_none(test, False)
            case ast.If(test, taken, []):  # as in `if best is None: best = 0`
                replaced = sorted(_not_none(test, False) & stores(taken).keys())
                node.orelse = [assign(name, call(present, load(name)), node) for name in replaced]
                continue
            case _:
                continue
        body[index:] = _narrow(body[index:], names)


def _narrow(body: Statements, names: set[str]) -> Statements:
    for name in names:
        assuming(body, name, call(present, load(name)))
    return body


def _knowing(value: ast.expr, names: set[str], region: Any) -> Any:
    steady = names - stores(region).keys() if names else names
    return (
        substitute(value, {name: call(present, load(name)) for name in steady}) if steady else value
    )


def _not_none(test: ast.expr, outcome: bool) -> set[str]:
    """The variables that are not None if a test has this outcome."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return _not_none(operand, not outcome)
        case ast.BoolOp(op, values) if isinstance(op, ast.And) == outcome:
            names: set[str] = set()
            for value in values:
                names = names - stores(value).keys() | _not_none(value, outcome)
            return names
        case ast.Compare(ast.Name(name) | BlockExpr(_, ast.Name(name)), [op], [Known(None)]):
            return {name} if isinstance(op, ast.IsNot | ast.NotEq) == outcome else set()
    return set()


def lower_conditions(tree: Function) -> None:
    _Conditions().visit(tree)


def _is_boolean(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(_is_boolean, node.values))
    if isinstance(node, BlockExpr):
        return _is_boolean(node.value)
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return is_negation or isinstance(node, ast.Compare) or is_call_of(node, bool, identical)


def _few_items(node: ast.expr) -> list[ast.expr] | None:
    match node:
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return items
        case Known(tuple() | list() | set() | frozenset() as values) if len(values) <= _FEW:
            ordered = values if isinstance(values, tuple | list) else sorted(values, key=repr)
            if all(isinstance(as_data(value), int | str | None) for value in ordered):
                return [Known(value) for value in ordered]
    return None


class _Conditions(Pass):
    def _test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth is used."""
        match node:
            case ast.BoolOp():
                node.values = [self._test(value) for value in node.values]
            case ast.UnaryOp(ast.Not()):
                node.operand = self._test(node.operand)
            case BlockExpr():
                node.body, node.value = self.visit_all(node.body), self._test(node.value)
            case _:
                return self.visit(node)  # type: ignore[no-any-return]
        return node

    def visit_If(self, node: Any) -> Any:
        test, node.test = self._test(node.test), Known(None)
        self.generic_visit(node)
        node.test = test
        return node

    visit_While = visit_IfExp = visit_Assert = visit_If

    def _truth(self, operand: ast.expr, if_true: bool) -> ast.expr:
        return ast.IfExp(self._test(operand), Known(if_true), Known(not if_true))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        if isinstance(node.op, ast.Not) and not _is_boolean(node.operand):
            return self._truth(node.operand, if_true=False)
        self.generic_visit(node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        match node:
            case ast.Call(_, [ast.BoolOp() as operand], []) if is_call_of(node, bool):
                return self._truth(operand, if_true=True)
        self.generic_visit(node)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        *choices, result = node.values
        is_and = isinstance(node.op, ast.And)
        if all(map(_is_boolean, choices)) or (is_and and not _is_boolean(result)):
            return node
        for choice in reversed(choices):
            before: Statements = []
            value = held(choice, before)
            ways = (
                (result, call(falsehood, clone(value)))
                if is_and
                else (call(present, clone(value)), result)
            )
            result = after(before, ast.IfExp(value, *ways))
        return result

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [right]):
                if not is_known(left, None) and not is_known(right, None):
                    return _negated_if(isinstance(op, ast.IsNot), call(identical, left, right))
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [Known(None)]):
                node.ops = [ast.Is() if isinstance(op, ast.Eq) else ast.IsNot()]
            case ast.Compare(left, [ast.In() | ast.NotIn() as op], [items]):
                if (few := _few_items(items)) is not None:
                    return _negated_if(isinstance(op, ast.NotIn), _is_among(left, few, node))
        return node


def _negated_if(condition: bool, test: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), test) if condition else test


def _is_among(value: ast.expr, items: list[ast.expr], origin: ast.expr) -> ast.expr:
    before: Statements = []
    changing = stores(items)
    value, *items = (held(at(part, origin), before, changing) for part in (value, *items))
    tests = [
        expression("A is B" if is_known(item, None) else "A == B", origin, A=value, B=item)
        for item in items
    ]
    return after(before, ast.BoolOp(ast.Or(), tests) if tests[1:] else [*tests, Known(False)][0])
