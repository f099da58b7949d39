"""`match`, as a chain of `if` and `elif`."""

import ast
from typing import Any

from plyforge.jit.inference.generics import matchable
from plyforge.jit.rewriting.syntax import (
    BlockExpr,
    Function,
    Known,
    Pass,
    Refused,
    Statements,
    assign,
    at,
    clone,
    expression,
    held,
    store,
    stores,
)


def lower_patterns(tree: Function) -> None:
    _Matcher().visit(tree)


def _all_of(tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), tests) if len(tests) > 1 else tests[0] if tests else Known(True)


def _bound(bindings: Statements, then: ast.expr) -> list[ast.expr]:
    return [BlockExpr(bindings, then)] if bindings else [then]


class _Matcher(Pass):
    def visit_Match(self, node: ast.Match) -> Statements:
        self.generic_visit(node)
        before: Statements = []
        subject, changing = node.subject, stores(node)
        if isinstance(subject, ast.Tuple):  # its items are then tested without making it
            subject.elts = [held(item, before, changing) for item in subject.elts]
        else:
            subject = held(subject, before, changing)
        chain: Statements = []
        for case in reversed(node.cases):
            bindings: Statements = []
            tests = _tests(case.pattern, subject, bindings)
            if case.guard:
                tests, bindings = tests + _bound(bindings, case.guard), []
            chain = [at(ast.If(_all_of(tests), bindings + case.body, chain), case.pattern)]
        return before + chain


def _tests(pattern: Any, subject: ast.expr, bindings: Statements) -> list[ast.expr]:
    """The conditions on which a pattern matches. What it then assigns is added to `bindings`."""
    match pattern:
        case ast.MatchValue(value):
            return [expression("SUBJECT == VALUE", pattern, SUBJECT=subject, VALUE=value)]
        case ast.MatchSingleton(value):
            return [expression("SUBJECT is VALUE", pattern, SUBJECT=subject, VALUE=Known(value))]
        case ast.MatchAs(inner, name):
            if name:
                bindings.append(assign(store(name), clone(subject), pattern))
            return _tests(inner, subject, bindings) if inner else []
        case ast.MatchOr(choices):
            return [ast.BoolOp(ast.Or(), [_alternative(choice, subject) for choice in choices])]
        case ast.MatchSequence():
            return _sequence_tests(pattern, subject, bindings)
        case ast.MatchClass(Known(cls)):
            return _class_tests(pattern, cls, subject, bindings)
    return [Refused("compiled code cannot match this pattern", "Test for it with `if`.")]


def _alternative(pattern: ast.pattern, subject: ast.expr) -> ast.expr:
    bindings: Statements = []
    tests = _tests(pattern, subject, bindings)
    return _all_of(tests + _bound(bindings, Known(True)) if bindings else tests)


def _sequence_tests(pattern: Any, subject: ast.expr, bindings: Statements) -> list[ast.expr]:
    parts = pattern.patterns
    star = next((i for i, part in enumerate(parts) if isinstance(part, ast.MatchStar)), None)
    if isinstance(subject, ast.Tuple) and star is None:
        if len(subject.elts) != len(parts):
            return [Known(False)]
        pairs = zip(parts, subject.elts, strict=True)
        return [test for part, item in pairs for test in _tests(part, item, bindings)]
    size = "len(FIT(ITEMS)) == COUNT" if star is None else "len(FIT(ITEMS)) >= COUNT - 1"
    holes = {"ITEMS": subject, "COUNT": Known(len(parts)), "FIT": Known(matchable)}
    tests = [expression(f"ITEMS is not None and {size}", pattern, **holes)]
    for index, part in enumerate(parts):
        if index != star:
            place = index if star is None or index < star else index - len(parts)
            tests += _tests(part, expression(f"ITEMS[{place}]", pattern, **holes), bindings)
        elif part.name:
            rest = f"list(ITEMS)[{index}:{index + 1 - len(parts) or ''}]"
            bindings.append(assign(part.name, expression(rest, pattern, **holes), pattern))
    return tests


def _class_tests(pattern: Any, cls: Any, subject: ast.expr, bindings: Statements) -> list[ast.expr]:
    holes = {"SUBJECT": subject, "CLASS": pattern.cls}
    tests = [expression("SUBJECT is not None and isinstance(SUBJECT, CLASS)", pattern, **holes)]
    names = [*getattr(cls, "__match_args__", [None])[: len(pattern.patterns)], *pattern.kwd_attrs]
    for name, part in zip(names, pattern.patterns + pattern.kwd_patterns, strict=False):
        value = ast.Attribute(clone(subject), name, ast.Load()) if name else subject
        tests += _tests(part, at(value, pattern), bindings)
    return tests
