"""Generators that may be read again, which in Python go on from where they stopped.

One that `inlining` cannot put in its loop becomes a list, and nobody can tell if it is read once.
So this pass follows each through variables, branches, containers and calls. One that may be read
twice becomes an iterator over its list, or is refused where compiled code cannot hold that.

    g = (x for x in a) if c else (y for y in b)        g = iter((x for x in a) if c else (y ...))
    return sum(g) + sum(g)                             return sum(g) + sum(g)
"""

import ast
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, Self

from plyforge.jit.rewriting import library, prelude
from plyforge.jit.rewriting.arguments import bound_arguments
from plyforge.jit.rewriting.preparing import prepared
from plyforge.jit.rewriting.syntax import (
    COMPREHENSIONS,
    BlockExpr,
    Function,
    Known,
    Refused,
    Statements,
    assign,
    at,
    call,
    fresh,
    is_call_of,
    load,
    replace,
)

_READ_AGAIN = (
    "this gives a generator that may be read twice, and Python would find it used up",
    "Make the generator a list with list(), or make a new one each time.",
)


_Path = tuple[int | None, ...]
"""The indices that lead into a value's containers. None stands for any index."""


@dataclass(eq=False)
class _Source:
    """One run of an expression that gives a generator, or of a call that has one at `path`."""

    node: ast.expr
    path: _Path


_Value = set[tuple[_Source, _Path]]
"""The generators that a value may be or hold, and where."""

_paths_returned = weakref.WeakKeyDictionary[FunctionType, set[_Path]]()


def use_up_generators(tree: Function) -> None:
    tracer = _Tracer()
    tracer.result_of(tree)
    nodes = {source.node for source in tracer.reread}
    hidden = {source.node for source in tracer.reread if source.path or source in tracer.listed}

    def can_be_iterator(node: ast.expr) -> bool:
        if isinstance(node, ast.IfExp):  # two lists find a common type where iterators do not
            return can_be_iterator(node.body) and can_be_iterator(node.orelse)
        return node in nodes and node not in hidden and library.is_lazy(node)

    def replacement(node: Any) -> ast.expr | None:
        if can_be_iterator(node):
            nodes.difference_update(_branches(node))
            return at(call(iter, replace(node, replacement)), node)
        return at(Refused(*_READ_AGAIN), node) if node in nodes else None

    if nodes:
        tree.body = replace(tree.body, replacement)


def _branches(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.IfExp):
        return _branches(node.body) + _branches(node.orelse)
    return [node]


def _made(node: ast.expr, paths: set[_Path]) -> _Value:
    return {(_Source(node, path), path) for path in paths}


def _wrapped(value: _Value, index: int | None = None) -> _Value:
    return {(source, (index, *path)) for source, path in value}


def _items(value: _Value, index: int | None = None) -> _Value:
    inside = ((source, path) for source, path in value if path)
    return {
        (source, path[1:]) for source, path in inside if index is None or path[0] in (None, index)
    }


def _generators(value: _Value) -> set[_Source]:
    return {source for source, path in value if not path}


def _returned_by(function: FunctionType) -> set[_Path]:
    """Where its result may have generators."""
    if function not in _paths_returned:
        _paths_returned[function] = set()  # which a recursive call finds
        if tree := prepared(function):
            _paths_returned[function] = {path for _, path in _Tracer().result_of(tree)}
    return _paths_returned[function]


@dataclass
class _Facts:
    """What may be so at some place in a function. Where control never comes, nothing is."""

    held: dict[str, _Value] = field(default_factory=dict)
    read: set[_Source] = field(default_factory=set)

    def __or__(self, other: Self) -> "_Facts":
        names = self.held.keys() | other.held.keys()
        held = {name: self.held.get(name, set()) | other.held.get(name, set()) for name in names}
        return _Facts(held, self.read | other.read)

    def copy(self) -> "_Facts":
        return _Facts(dict(self.held), set(self.read))


class _Tracer:
    """Goes through a function in the order in which it runs, and twice round each loop."""

    def __init__(self) -> None:
        self.reread: set[_Source] = set()
        self.listed: set[_Source] = set()  # compiled lists and dicts cannot hold iterators
        self._now, self._at_jumps, self._at_returns = _Facts(), _Facts(), _Facts()
        self._result: _Value = set()
        self._open: set[FunctionType] = set()

    def result_of(self, tree: Function) -> _Value:
        outer = self._result, self._at_returns
        self._result, self._at_returns = set(), _Facts()
        self._run(tree.body)
        result, self._now = self._result, self._now | self._at_returns
        self._result, self._at_returns = outer
        return result

    # Statements

    def _run(self, body: Statements) -> _Value:
        for node in body:
            self._step(node)
        return set()

    def _step(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets, expression):
                value = self._value(expression)
                for target in targets:
                    self._bind(target, value)
            case ast.If(test, body, orelse):
                self._test(test)
                self._either(lambda: self._run(body), lambda: self._run(orelse))
            case ast.For(target, items, body, orelse):
                self._loop(target, items, lambda: self._run(body))
                self._either(lambda: self._run(orelse), set)
            case ast.While(test, body, orelse):
                self._twice(lambda: self._run([ast.If(test, body, [])]))
                self._either(lambda: self._run(orelse), set)
            case ast.Break() | ast.Continue():
                self._at_jumps, self._now = self._at_jumps | self._now, _Facts()
            case ast.Return(expression):
                value = self._value(expression) if expression else set()
                self._result |= value
                self._at_returns, self._now = self._at_returns | self._now, _Facts()
            case ast.Try(body, handlers, orelse, finalbody):
                for part in body, *(handler.body for handler in handlers), orelse, finalbody:
                    before = self._now.copy()
                    self._run(part)
                    self._now |= before
            case _:
                self._read_parts(node)

    def _bind(self, target: ast.expr, value: _Value) -> None:
        match target:
            case ast.Name(name):
                self._now.held[name] = value
            case ast.Tuple(parts) | ast.List(parts):
                self._read(_generators(value))
                for index, part in enumerate(parts):
                    self._bind(part, _items(value, index))
            case ast.Subscript(ast.Name(name)):
                self._put(name, value)

    def _put(self, name: str, item: _Value) -> None:
        self._now.held[name] = self._now.held.get(name, set()) | self._in_list(item)

    def _in_list(self, item: _Value) -> _Value:
        self.listed |= {source for source, _ in item}
        return _wrapped(item)

    def _either(self, one: Callable[[], _Value], other: Callable[[], _Value]) -> _Value:
        before = self._now.copy()
        value = one()
        after, self._now = self._now, before
        value = value | other()
        self._now |= after
        return value

    def _twice(self, go_round: Callable[[], _Value]) -> _Value:
        outer, self._at_jumps = self._at_jumps, _Facts()
        value: _Value = set()
        for _ in range(2):
            value |= self._either(go_round, set)
            self._now |= self._at_jumps
        self._at_jumps = outer
        return value

    def _loop(self, target: ast.expr, items: ast.expr, body: Callable[[], _Value]) -> _Value:
        columns: list[tuple[ast.expr, ast.expr]] = [(target, items)]
        match target, items:
            case ast.Tuple([_, part]), ast.Call(_, [given, *_]) if is_call_of(items, enumerate):
                columns = [(part, given)]
            case ast.Tuple(parts), ast.Call(_, lists) if is_call_of(items, zip):
                columns = list(zip(parts, lists, strict=False))
        bindings = [(part, self._value(given)) for part, given in columns]
        unread: set[_Source] = set()
        for _, value in bindings:
            self._read(_generators(value))
            unread |= {source for source, _ in _items(value)} - self._now.read

        def go_round() -> _Value:
            self._now.read -= unread  # each round has another of the container's generators
            for part, value in bindings:
                self._bind(part, _items(value))
            return body()

        return self._twice(go_round)

    # Expressions

    def _read(self, sources: set[_Source]) -> None:
        self.reread |= sources & self._now.read
        self._now.read |= sources

    def _read_parts(self, node: ast.AST) -> None:
        for part in ast.iter_child_nodes(node):
            if isinstance(part, ast.expr):
                self._read({source for source, _ in self._value(part)})
            else:
                self._step(part)

    def _test(self, node: ast.expr) -> None:
        """A generator is true even if it is empty, so a list cannot stand for it."""
        self.reread.update(_generators(self._value(node)))

    def _value(self, node: ast.expr) -> _Value:
        match node:
            case ast.Name(name):
                return self._now.held.get(name, set())
            case ast.NamedExpr(target, expression):
                self._bind(target, value := self._value(expression))
                return value
            case BlockExpr(body, expression):
                self._run(body)
                return self._value(expression)
            case ast.IfExp(test, one, other):
                self._test(test)
                return self._either(lambda: self._value(one), lambda: self._value(other))
            case ast.BoolOp(_, [*tests, last]):
                for test in tests:
                    self._test(test)
                return self._value(last)
            case ast.UnaryOp(ast.Not(), test):
                self._test(test)
            case ast.Compare(ast.Name(), [ast.Is() | ast.IsNot()]):
                pass
            case ast.Tuple(parts):
                values = enumerate(map(self._value, parts))
                return {each for n, value in values for each in _wrapped(value, n)}
            case ast.List(parts) | ast.Dict(_, parts):
                return self._in_list({each for part in parts for each in self._value(part)})
            case ast.Subscript(container, Known(int(place))) if place >= 0:
                return _items(self._value(container), place)
            case ast.Subscript(container, index):
                value = self._value(container)
                self._value(index)
                return value if isinstance(index, ast.Slice) else _items(value)
            case ast.Yield(item) if item:
                value = self._in_list(self._value(item))
                self._result |= value
            case Function():  # such as a `key`, which is called for each item
                self._twice(lambda: self.result_of(node))
            case ast.Call():
                return self._call(node)
            case _ if isinstance(node, COMPREHENSIONS):
                value = self._in_list(self._comprehension(node, node.generators))
                return value | _made(node, {()} if library.is_lazy(node) else set())
            case _:
                self._read_parts(node)
        return set()

    def _comprehension(self, node: Any, clauses: list[ast.comprehension]) -> _Value:
        if not clauses:
            return self._value(node.value if isinstance(node, ast.DictComp) else node.elt)
        first, *others = clauses

        def body() -> _Value:
            for condition in first.ifs:
                self._test(condition)
            return self._comprehension(node, others)

        return self._loop(first.target, first.iter, body)

    def _call(self, node: ast.Call) -> _Value:
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "append"), [item]):
                self._put(name, self._value(item))
                return set()
            case ast.Call(_, [ast.Name()]) if is_call_of(node, len):
                return set()
        paths: set[_Path] = {()} if library.is_lazy(node) else set()
        function = library.users_function(node.func)
        result: _Value = set()
        if isinstance(node.func, Function):
            result = self._entered(node.func, self._with_variables(node)[0])
        elif function and function.__module__ != prelude.__name__:
            paths |= _returned_by(function)
            result = self._passed_to(function, node)
        else:
            self._read_parts(node)
        return result | _made(node, paths)

    def _with_variables(self, node: ast.Call) -> tuple[ast.Call, set[_Source]]:
        """The same call with each argument in a variable, and the generators among them."""
        given: set[_Source] = set()

        def variable(argument: ast.expr) -> ast.expr:
            if isinstance(argument, ast.Starred):
                return ast.Starred(variable(argument.value), argument.ctx)
            value, name = self._value(argument), fresh()
            given.update(source for source, _ in value)
            if value:
                self._now.held[name] = value
            return load(name)

        arguments = list(map(variable, node.args))
        keywords = [ast.keyword(each.arg, variable(each.value)) for each in node.keywords]
        return ast.Call(node.func, arguments, keywords), given

    def _passed_to(self, function: FunctionType, node: ast.Call) -> _Value:
        """Follow the generators among the arguments into another function, and out again."""
        node, given = self._with_variables(node)
        tree = prepared(function) if given and function not in self._open else None
        if tree is None:
            self._read(given)
            return set()
        self._open.add(function)
        result = self._entered(tree, node)
        self._open.remove(function)
        return {(source, path) for source, path in result if source in given}

    def _entered(self, tree: Function, node: ast.Call) -> _Value:
        before: Statements = []
        bound = bound_arguments(tree, node, before)
        if isinstance(bound, Refused):
            return set()
        self._run([*before, *(assign(name, value, node) for name, value in bound.items())])
        return self.result_of(tree)
