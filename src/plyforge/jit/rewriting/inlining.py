"""Inlining: every comprehension, generator, lambda and reduction becomes plain loops.

A loop over something lazy becomes the code that makes its items, with the body of the loop in place
of each `yield`. So no list is made, and the two run turn about, as they do in Python:

    for cell in neighbours(r, c):           for dr, dc in STEPS:
        if board[cell]: break                   if inside(r + dr, c + dc):
                                                    cell = r + dr, c + dc
                                                    if board[cell]: break

What is lazy and is not looped over in this way is collected into a list. So is a generator that
calls itself.
"""

import ast
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from plyforge.jit.classes import is_data
from plyforge.jit.diagnosis import KEPT_FUNCTION
from plyforge.jit.rewriting import library, prelude
from plyforge.jit.rewriting.arguments import bound_arguments
from plyforge.jit.rewriting.choices import chosen_call, unrolled_loop
from plyforge.jit.rewriting.fusion import fused_places, fused_reduction
from plyforge.jit.rewriting.instantiation import instantiated, make_ready
from plyforge.jit.rewriting.jumps import with_named_jumps
from plyforge.jit.rewriting.members import resolve_known_callees
from plyforge.jit.rewriting.preparing import prepared
from plyforge.jit.rewriting.syntax import (
    BlockExpr,
    Function,
    Known,
    Labelled,
    Leave,
    Pass,
    Refused,
    Statements,
    after,
    assign,
    at,
    call,
    can_fall_through,
    clone,
    fresh,
    held,
    is_call_of,
    load,
    positional,
    replace,
    stores,
    template,
    unplace,
    walk,
)
from plyforge.jit.rewriting.unpacking import lower_unpacking

_ENDLESS = ("this iterator never ends, so it cannot be kept", "Loop over it where it is made.")
_VARIADIC = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_TWO_WAY = ("compiled code cannot use the value of a yield", "Put the yield on a line of its own.")


def inline(tree: Function, function: FunctionType) -> None:
    """Inline what a function calls. If it is a generator, it is made to return a list."""
    inliner = _Inliner()
    with inliner.inside(function):
        make_ready(tree)
        tree.body = inliner.visit_all(tree.body)
    if tree.is_generator:
        items = fresh()
        body = _for_each_yield(tree.body, lambda item: _appending(items, item))
        body = _for_each_return(body, lambda value: [ast.Expr(value), ast.Return(load(items))])
        tree.body = template("ITEMS = []\nBODY\nreturn ITEMS", tree, ITEMS=items, BODY=body)


def _appending(items: str, item: ast.expr) -> Statements:
    return template("ITEMS.append(ITEM)", item, ITEMS=items, ITEM=item)


def _for_each_yield(body: Statements, statements: Any) -> Statements:
    def replacement(node: Any) -> Any:
        match node:
            case ast.Expr(ast.Yield(item)):
                return statements(item)
        return node if isinstance(node, ast.expr) else None

    return replace(body, replacement)  # type: ignore[no-any-return]


def _for_each_return(body: Statements, statements: Any) -> Statements:
    def replacement(node: Any) -> Any:
        if isinstance(node, ast.Return):
            return statements(node.value or at(Known(None), node))
        return node if isinstance(node, ast.expr) else None

    return replace(body, replacement)  # type: ignore[no-any-return]


def _as_generator(tree: Function) -> None:
    """Make a function that returns a generator expression yield its items."""
    if not tree.is_generator:
        source = "yield from ITEMS\nreturn"
        tree.body = _for_each_return(tree.body, lambda items: template(source, items, ITEMS=items))
        tree.is_generator = True


def _yields_in_try(tree: Function) -> bool:
    """If such a generator were inlined, it would catch the errors of the loop over it."""
    guarded = [node for node in walk(tree) if isinstance(node, ast.Try)]
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in walk(guarded))


def _clauses(node: ast.GeneratorExp) -> Statements:
    """A generator expression as the body of a generator."""
    step: ast.stmt = at(ast.Expr(ast.Yield(node.elt)), node.elt)
    for clause in reversed(node.generators):
        for condition in reversed(clause.ifs):
            step = at(ast.If(condition, [step], []), condition)
        step = at(ast.For(clause.target, clause.iter, [step], []), clause.iter)
    holder = Function("<generator>", positional([]), [at(step, node)])
    lower_unpacking(holder)
    return holder.body


def _is_code(node: ast.expr) -> bool:
    """Whether an argument is something that a kernel cannot hold, such as a function."""
    return isinstance(node, Function) or (isinstance(node, Known) and not is_data(node.value))


class _Inliner(Pass):
    def __init__(self) -> None:
        self._open: list[FunctionType | None] = []
        self._changing: set[str] = set()  # by the loops that take the items now being made

    @contextmanager
    def inside(self, function: FunctionType | None) -> Iterator[None]:
        self._open.append(function)
        yield
        self._open.pop()

    def _tree_of(self, callee: ast.expr) -> Function | None:
        """The tree to inline for a callee; None if it has no source, or is being inlined."""
        function = library.users_function(callee)
        if isinstance(callee, Function):
            tree: Function | None = clone(callee)
        elif function is None or (function in self._open and not _is_prelude(function)):
            return None
        else:
            tree = prepared(function)
        if tree:
            make_ready(tree)
            if function and _is_prelude(function):
                unplace(tree)
        return tree

    # Loops

    def visit_For(self, node: ast.For) -> Any:
        if copies := unrolled_loop(node):
            return self.visit_all(resolve_known_callees(copies))
        items, node.iter = node.iter, Known(None)
        self.generic_visit(node)
        items = fused_places(items, node.target) or items
        outer = self._changing
        self._changing = outer | stores([node.target, *node.body]).keys()
        producer = self._producer(items)
        self._changing = outer
        if producer is None:
            node.iter = self._iterable(items)
            return node
        breaking, continuing = fresh(), fresh()
        body = Labelled(continuing, with_named_jumps(node.body, breaking, continuing))

        def consuming(item: ast.expr) -> Statements:
            return [assign(clone(node.target), item, node), at(clone(body), node)]

        return Labelled(breaking, _for_each_yield(producer, consuming) + node.orelse)

    def _iterable(self, items: ast.expr) -> Any:
        """Numba has a `zip` of its own, for sequences."""
        if isinstance(items, ast.Call) and is_call_of(items, zip):
            is_strict = library.is_strict(items)
            items.keywords = []
            return self.visit(_strictly(items)) if is_strict else self.generic_visit(items)
        if isinstance(items, ast.Call) and library.is_lazy(items):
            return self._plain_call(items)  # a generator that cannot be inlined returns a list
        return self.visit(items)

    def _producer(self, items: ast.expr) -> Statements | None:
        """Statements that yield the items, with all else in them inlined, if the items are lazy."""
        items = at(library.as_iterator(items) or items, items)
        if isinstance(items, ast.GeneratorExp):
            return self.visit_all(_clauses(items))
        if not isinstance(items, ast.Call):
            return None
        tree = self._tree_of(items.func) if library.is_lazy(items) else None
        if tree is None or _yields_in_try(tree):
            return None
        _as_generator(tree)
        before, body = instantiated(tree, items, self._changing)
        label = fresh()
        body = _for_each_return(body, lambda value: [ast.Expr(value), Leave(label)])
        before = self.visit_all(before)
        with self.inside(library.users_function(items.func)):
            body = self.visit_all(body)
        return [*before, at(Labelled(label, body), items)]

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.YieldFrom(items):
                return self.visit_all(template("for item in ITEMS: yield item", node, ITEMS=items))
            case ast.Yield(item):
                node.value.value = self.visit(item) if item else at(Known(None), node)
                return node
        return self.generic_visit(node)

    def visit_Yield(self, node: ast.expr) -> ast.expr:
        return Refused(*_TWO_WAY)

    visit_YieldFrom = visit_Yield

    # Values

    def visit_Function(self, node: Function) -> ast.expr:
        return Refused(*KEPT_FUNCTION)

    def _collected(self, collector: Any, items: ast.expr, origin: ast.expr) -> Any:
        return self.visit(at(call(collector, items), origin))

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> Any:
        return self._collected(prelude.list_, ast.GeneratorExp(node.elt, node.generators), node)

    visit_GeneratorExp = visit_ListComp

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        return self._collected(prelude.set_, ast.GeneratorExp(node.elt, node.generators), node)

    def visit_DictComp(self, node: ast.DictComp) -> Any:
        pair = ast.Tuple([node.key, node.value], ast.Load())
        return self._collected(prelude.dict_, ast.GeneratorExp(pair, node.generators), node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        match node:
            case ast.Compare(value, [ast.In() | ast.NotIn() as op], [items]):
                if library.is_lazy(items):
                    test = self.visit(at(call(prelude.contains, value, items), node))
                    return test if isinstance(op, ast.In) else ast.UnaryOp(ast.Not(), test)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        if library.is_endless(node):
            return Refused(*_ENDLESS)
        if library.is_lazy(node):
            if library.users_function(node.func) and not self._must_inline(node):
                return self._plain_call(node)
            return self._collected(prelude.list_, node, node)
        if instead := library.as_reduction(node) or fused_reduction(node) or chosen_call(node):
            return self.visit(at(instead, node))
        for keyword in node.keywords:
            if keyword.arg == "key":
                keyword.value = library.as_key(keyword.value)
        if self._must_inline(node) and (tree := self._tree_of(node.func)):
            return self._inlined(tree, node)
        return self._plain_call(node)

    def _must_inline(self, node: ast.Call) -> bool:
        function = library.users_function(node.func)
        if function is None:
            return isinstance(node.func, Function)
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        is_irregular = function.__code__.co_kwonlyargcount or function.__code__.co_flags & _VARIADIC
        return bool(_is_prelude(function) or is_irregular or any(map(_is_code, given)))

    def _inlined(self, tree: Function, node: ast.Call) -> ast.expr:
        before, body = instantiated(tree, node, set())
        if can_fall_through(body):
            body.append(at(ast.Return(None), node))
        inside = walk(body, stopping_at=ast.expr)
        first = next((part for part in inside if isinstance(part, ast.Return)), None)
        if isinstance(first, ast.Return) and first is body[-1]:
            result = BlockExpr(body[:-1], first.value or at(Known(None), node))
        else:
            name, label = fresh(), fresh()
            body = _for_each_return(body, lambda value: [assign(name, value, value), Leave(label)])
            result = BlockExpr([Labelled(label, body)], load(name))
        before = self.visit_all(before)
        with self.inside(library.users_function(node.func)):
            self.generic_visit(at(result, node))
        return after(before + result.body, result.value)

    def _plain_call(self, node: Any) -> ast.expr:
        """A call that stays one. The user's own functions get all their arguments by position."""
        function = library.users_function(node.func)
        before: Statements = []
        is_starred = any(isinstance(argument, ast.Starred) for argument in node.args)
        if function and _needs_binding(function, node, is_starred):
            values = (tree := prepared(function)) and bound_arguments(tree, node, before)
            if isinstance(values, Refused) and not is_starred:
                return values
            if isinstance(values, dict):
                node.args, node.keywords = list(values.values()), []
        return after(self.visit_all(before), self.generic_visit(node))  # type: ignore[arg-type]


def _needs_binding(function: FunctionType, node: ast.Call, is_starred: bool) -> bool:
    """With defaults, only its type can say how many arguments a last `*items` stands for."""
    if is_starred:
        return bool(node.keywords) or not function.__defaults__
    return bool(node.keywords) or len(node.args) != function.__code__.co_argcount


def _is_prelude(function: FunctionType) -> bool:
    return function.__module__ == prelude.__name__


def _strictly(node: ast.Call) -> ast.expr:
    """`zip(..., strict=True)`."""
    before: Statements = []
    first, *others = (held(at(call(list, items), node), before) for items in node.args)
    for other in others:
        source = 'if len(A) != len(B): raise ValueError("zip() is given unequal lengths")'
        before += template(source, node, A=first, B=other)
    return at(BlockExpr(before, call(zip, clone(first), *clone(others))), node)
