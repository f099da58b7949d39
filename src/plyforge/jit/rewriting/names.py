"""The first pass: what each name means.

A global becomes its `Known` value. The variables of a comprehension or an inner function get names
of their own, so that later passes can move any code anywhere without one name hiding another.
"""

import ast
import builtins
import difflib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FunctionType
from typing import Any

from plyforge.jit.diagnosis import CONSTANT
from plyforge.jit.rewriting.syntax import (
    COMPREHENSIONS,
    BlockExpr,
    Function,
    Known,
    Pass,
    Refused,
    assign,
    at,
    fresh,
    load,
    store,
    stores,
    walk,
)

_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)
_IMPORT = ("compiled code cannot import", "Move the import to the top of the file.")
_CLASS = ("compiled code cannot define a class", "Move the class to the top of the file.")
_DECORATOR = ("an inner function cannot have a decorator", "Leave the decorator out.")
_HANDLER = (
    "compiled code cannot catch one kind of exception",
    "Test for the case beforehand, as in `if 0 <= row < ROWS` or `if key in table`.",
)


def resolve_names(definition: ast.FunctionDef | ast.Lambda, function: FunctionType) -> Function:
    """A function's tree, with its globals, closure and defaults as they now are."""
    resolver = _Resolver(function)
    tree = resolver.function(definition, is_outermost=True)
    keyword_defaults = function.__kwdefaults__ or {}
    tree.args.defaults = [Known(value, "a default") for value in function.__defaults__ or ()]
    tree.args.kw_defaults = [
        Known(keyword_defaults[arg.arg], "a default") if arg.arg in keyword_defaults else None
        for arg in tree.args.kwonlyargs
    ]
    return tree


def _bound_in(body: list[ast.stmt]) -> Iterator[str]:
    """The names that a function's own statements bind."""
    for node in walk(body, stopping_at=_SCOPES):
        match node:
            case (
                ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name) | ast.ClassDef(name)
            ):
                yield name
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                yield name
            case ast.ExceptHandler(name=str(name)) | ast.MatchMapping(rest=str(name)):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]
        if isinstance(node, COMPREHENSIONS):
            inside = walk(node, stopping_at=ast.Lambda)
            yield from (part.target.id for part in inside if isinstance(part, ast.NamedExpr))


def _declared(body: list[ast.stmt], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    inside = walk(body, stopping_at=_SCOPES)
    return {name for node in inside if isinstance(node, kind) for name in node.names}


class _Resolver(Pass):
    def __init__(self, function: FunctionType) -> None:
        self._outer = vars(builtins) | function.__globals__
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # an empty cell
                self._outer[name] = cell.cell_contents
        self._variables: dict[str, str] = {}

    @contextmanager
    def _scope(self, variables: dict[str, str], hidden: set[str]) -> Iterator[None]:
        before = self._variables
        self._variables = {name: before[name] for name in before.keys() - hidden} | variables
        yield
        self._variables = before

    def function(self, node: ast.FunctionDef | ast.Lambda, is_outermost: bool = False) -> Function:
        body: list[ast.stmt] = (
            [at(ast.Return(node.body), node)] if isinstance(node, ast.Lambda) else node.body
        )
        tree = Function(getattr(node, "name", "<lambda>"), node.args, [])
        global_names = _declared(body, ast.Global)
        own = {*tree.parameters, *_bound_in(body)} - global_names - _declared(body, ast.Nonlocal)
        variables = {name: name if is_outermost else fresh(name) for name in own}
        outer_variables = set(self._variables.values())
        with self._scope(variables, global_names):
            tree = Function(tree.name, node.args, self.visit_all(body))
        for part in ast.iter_child_nodes(tree.args):
            if isinstance(part, ast.arg):
                part.arg, part.annotation = variables[part.arg], None
        tree.shared = [load(name) for name in sorted(outer_variables & stores(tree.body).keys())]
        return at(tree, node)

    def visit_Lambda(self, node: ast.FunctionDef | ast.Lambda) -> Function:
        args = node.args
        args.defaults = [self.visit(default) for default in args.defaults]
        args.kw_defaults = [default and self.visit(default) for default in args.kw_defaults]
        return self.function(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        value = Refused(*_DECORATOR) if node.decorator_list else self.visit_Lambda(node)
        return assign(self.visit(at(store(node.name), node)), value, node)

    def _comprehension(self, node: Any) -> Any:
        first = node.generators[0]
        source, first.iter = self.visit(first.iter), Known(None)
        names = stores([clause.target for clause in node.generators])
        with self._scope({name: fresh(name) for name in names}, set()):
            self.generic_visit(node)
        first.iter = source
        return node

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._variables:
            return ast.Name(self._variables[node.id], node.ctx)
        if not isinstance(node.ctx, ast.Load):
            return ast.Attribute(Refused(*CONSTANT), node.id, node.ctx)
        if node.id in self._outer:
            return Known(self._outer[node.id], node.id)
        close = difflib.get_close_matches(node.id, [*self._variables, *self._outer], 1, 0.75)
        remedy = f"Is {close[0]} meant?" if close else "Check its spelling, or import it."
        return Refused(f"{node.id} is not defined", remedy)

    def visit_Constant(self, node: ast.Constant) -> Known:
        return Known(node.value)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        name = node.target.id
        body = [assign(self.visit(node.target), self.visit(node.value), node)]
        return BlockExpr(body, self.visit(at(load(name), node)))

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt | None:
        if node.value is None:
            return None
        return assign(self.visit(node.target), self.visit(node.value), node)

    def visit_Expr(self, node: ast.Expr) -> Any:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_MatchAs(self, node: ast.MatchAs | ast.MatchStar) -> Any:
        node.name = node.name and self._variables.get(node.name, node.name)
        return self.generic_visit(node)

    visit_MatchStar = visit_MatchAs

    def visit_Global(self, node: ast.stmt) -> None:
        return None

    visit_Nonlocal = visit_Global

    def _refuse(self, node: ast.stmt, cause: str, remedy: str) -> list[ast.stmt]:
        """What it would have bound is left with no type, so that its uses raise no more errors."""
        names = [self._variables[name] for name in _bound_in([node]) if name in self._variables]
        return [assign(name, Refused(cause, remedy), node) for name in names or [fresh()]]

    def visit_Import(self, node: ast.stmt) -> list[ast.stmt]:
        return self._refuse(node, *_IMPORT)

    visit_ImportFrom = visit_Import

    def visit_ClassDef(self, node: ast.stmt) -> list[ast.stmt]:
        return self._refuse(node, *_CLASS)

    def visit_With(self, node: ast.With) -> list[ast.stmt]:
        return self._refuse(node, "compiled code has no `with`", "Leave it out.")

    def visit_Try(self, node: ast.Try) -> Any:
        for handler in node.handlers:
            kind = handler.type and self.visit(handler.type)
            if handler.name or (kind and getattr(kind, "value", None) is not Exception):
                refusal = at(ast.Expr(Refused(*_HANDLER)), handler)
                return [*self.visit_all(node.body + node.orelse + node.finalbody), refusal]
            handler.type = None
        return self.generic_visit(node)
