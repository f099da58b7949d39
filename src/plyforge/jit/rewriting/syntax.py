"""The few nodes that the passes add to Python's syntax tree, and tools for building trees."""

import ast
import builtins
import functools
import itertools
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, TypeVar

NodeT = TypeVar("NodeT", bound=ast.AST)
Statements = list[ast.stmt]

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_SHARED_NODES = (ast.expr_context, ast.operator, ast.cmpop, ast.boolop, ast.unaryop)
_serial_numbers = itertools.count()


class SourceLine(int):
    """A line number that knows its file, so that a function can be inlined into another file."""

    file: str


class Known(ast.expr):
    """A value that is known when compiling: a literal, a global, or what is worked out from those.

    `label` is how the source spells it, for messages.
    """

    _fields = ()
    __match_args__ = ("value",)

    def __init__(self, value: Any, label: str = "") -> None:
        self.value, self.label = value, label


class BlockExpr(ast.expr):
    """Statements inside an expression: run `body`, and then give `value`."""

    _fields = __match_args__ = ("body", "value")

    def __init__(self, body: Statements, value: ast.expr) -> None:
        self.body, self.value = body, value


class Function(ast.expr):
    """A `def` or a lambda. `shared` has the variables of outer functions that it assigns to."""

    _fields = ("args", "shared", "body")

    def __init__(self, name: str, args: ast.arguments, body: Statements) -> None:
        self.name, self.args, self.body = name, args, body
        self.shared: list[ast.Name] = []
        inside = walk(body, stopping_at=Function)
        self.is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in inside)

    @property
    def parameters(self) -> list[str]:
        args = self.args
        every = (*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg)
        return [parameter.arg for parameter in every if parameter]


class Labelled(ast.stmt):
    """Statements that a `Leave` of the same label jumps to the end of."""

    _fields = ("body",)

    def __init__(self, label: str, body: Statements) -> None:
        self.label, self.body = label, body


class Leave(ast.stmt):
    _fields = ()

    def __init__(self, label: str) -> None:
        self.label = label


class Refused(ast.expr):
    """What cannot be compiled. It stays in the tree, so that the search for problems goes on."""

    _fields = ()

    def __init__(self, cause: str, remedy: str) -> None:
        self.cause, self.remedy = cause, remedy


def fresh(name: str = "_") -> str:
    """A variable's name that is used nowhere else. One that starts as `_` is in no message."""
    return f"{written(name)}__{next(_serial_numbers)}"


def written(name: str) -> str:
    """A variable's name as the source spells it."""
    return re.sub(r"__\d+$", "", name)


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def assign(target: str | ast.expr, value: ast.expr, origin: Any) -> ast.stmt:
    return at(ast.Assign([store(target) if isinstance(target, str) else target], value), origin)


def call(function: object, *arguments: ast.expr) -> ast.Call:
    return ast.Call(Known(function), list(arguments), [])


def lambda_of(count: int, value: Callable[..., ast.expr]) -> Function:
    """A function of `count` arguments, given what it makes of the expressions for them."""
    names = [fresh() for _ in range(count)]
    return Function("<lambda>", positional(names), [ast.Return(value(*map(load, names)))])


def positional(names: Sequence[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def at(node: NodeT, origin: Any) -> NodeT:
    """The node, with each part of it that has no line yet put on the line of `origin`."""
    if not hasattr(node, "lineno") and hasattr(origin, "lineno"):
        node.lineno = origin.lineno  # type: ignore[attr-defined]
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, _SHARED_NODES):
                at(child, origin)
    return node


def settle_lines(node: Any) -> None:
    """Put each part of a tree that has no line on the line of what holds it."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _SHARED_NODES):
            vars(child).setdefault("lineno", node.lineno)
            settle_lines(child)


def clone(node: Any) -> Any:
    """A copy of a tree, or of a list of trees, that shares the values which are `Known`."""
    if isinstance(node, list):
        return [clone(item) for item in node]
    if not isinstance(node, ast.AST) or isinstance(node, _SHARED_NODES):
        return node
    twin = ast.AST.__new__(type(node))
    vars(twin).update(vars(node))
    for name, value in ast.iter_fields(node):
        setattr(twin, name, clone(value))
    return twin


def walk(trees: Any, stopping_at: Any = ()) -> Iterator[Any]:
    """Every node of a tree or a list of trees, in order, but none inside a `stopping_at`."""
    waiting = list(reversed(trees)) if isinstance(trees, list | tuple) else [trees]
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, stopping_at):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def bodies_of(node: ast.AST) -> list[Statements]:
    """The lists of statements that a node holds itself."""
    parts = (getattr(node, name, None) for name in ("body", "orelse", "finalbody"))
    return [part for part in parts if isinstance(part, list)]


def stores(trees: Any) -> Counter[str]:
    """How often each variable is assigned to."""
    names = []
    for node in walk(trees):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                names.append(name)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                names.append(name)
    return Counter(names)


def loads(trees: Any) -> Counter[str]:
    """How often each variable is read."""
    names = (node for node in walk(trees) if isinstance(node, ast.Name))
    return Counter(name.id for name in names if isinstance(name.ctx, ast.Load))


def is_read_at_once(trees: Any, name: str) -> bool:
    """Whether a variable is read in just one place, which is in no loop and no inner function."""
    repeated: list[Any] = []
    for node in walk(trees):
        match node:
            case ast.For(body=body) | Function(body=body):
                repeated += body
            case ast.While():
                repeated.append(node)
            case _ if isinstance(node, COMPREHENSIONS):
                first, *others = node.generators
                results = [part for part in ast.iter_child_nodes(node) if part is not first]
                repeated += [*results, *others, *first.ifs]
    return loads(trees)[name] == 1 and name not in loads(repeated)


def is_known(node: object, *values: object) -> bool:
    """Whether a node is one of these very objects."""
    return isinstance(node, Known) and any(node.value is value for value in values)


def is_call_of(node: object, *functions: object) -> bool:
    return isinstance(node, ast.Call) and is_known(node.func, *functions)


def can_fall_through(body: Sequence[ast.stmt]) -> bool:
    """Whether control may run off the end of these statements."""
    return all(map(_can_complete, body))


def _can_complete(node: ast.stmt) -> bool:
    match node:
        case ast.Return() | ast.Raise() | ast.Break() | ast.Continue() | Leave():
            return False
        case ast.If():
            return can_fall_through(node.body) or can_fall_through(node.orelse)
        case ast.For() | ast.While():
            is_endless = isinstance(node, ast.While) and is_known(node.test, True, 1)
            has_break = any(isinstance(jump, ast.Break) for jump in own_jumps(node.body))
            return has_break or (not is_endless and can_fall_through(node.orelse))
    return True


def own_jumps(body: Statements) -> Iterator[ast.stmt]:
    """Each `break` and `continue` that belongs to the loop with this body."""
    for node in walk(body, stopping_at=(ast.For, ast.While, ast.expr)):
        if isinstance(node, ast.Break | ast.Continue):
            yield node
        elif isinstance(node, ast.For | ast.While):
            yield from own_jumps(node.orelse)


class Pass(ast.NodeTransformer):
    """A transformer whose new nodes take the line of what they replace."""

    def visit(self, node: Any) -> Any:
        result = super().visit(node)
        if result is not node and result is not None:
            for part in result if isinstance(result, list) else [result]:
                at(part, node)
        return result

    def visit_all(self, body: Sequence[ast.stmt]) -> Statements:
        return self.generic_visit(ast.Module(list(body), [])).body  # type: ignore[attr-defined,no-any-return]


class _Replacer(Pass):
    def __init__(self, replacement: Callable[[Any], Any]) -> None:
        self._replacement = replacement

    def generic_visit(self, node: Any) -> Any:
        found = self._replacement(node)
        return super().generic_visit(node) if found is None else found

    visit_Constant = generic_visit


def replace(trees: Any, replacement: Callable[[Any], Any]) -> Any:
    """Put `replacement(node)` for each node where that is not None, without looking into it."""
    replacer = _Replacer(replacement)
    return replacer.visit_all(trees) if isinstance(trees, list) else replacer.visit(trees)


def substitute(trees: Any, values: Mapping[str, ast.expr]) -> Any:
    """Put a copy of an expression wherever one of these variables is read."""

    def value_of(node: Any) -> Any:
        is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        if not (is_read and node.id in values):
            return None
        value = clone(values[node.id])
        if isinstance(value, Known) and hasattr(node, "lineno"):
            value.lineno = node.lineno
        return value

    return replace(trees, value_of)


def rename(trees: Any, names: Mapping[str, str]) -> None:
    for node in walk(trees):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)


def unplace(trees: Any) -> None:
    """Take the lines off a tree, so that `at` can put it on another."""
    for node in walk(trees):
        vars(node).pop("lineno", None)


@functools.cache
def _parsed(source: str) -> Statements:
    body = ast.parse(textwrap.dedent(source)).body
    unplace(body)
    return body


def template(source: str, origin: Any, **holes: Any) -> Statements:
    """Statements on the line of `origin`, from source with holes in it.

    A hole is filled with an expression, a list of statements, or the name of a variable. Any other
    name in the source is a new variable if it is assigned to, and otherwise a built-in.
    """
    body = clone(_parsed(source))
    holes = {name: fresh() for name in stores(body)} | holes

    def filling(node: Any) -> Any:
        match node:
            case ast.Expr(ast.Name(name)) if isinstance(holes.get(name), list):
                return clone(holes[name])
            case ast.Name(name) if isinstance(holes.get(name), str):
                return ast.Name(holes[name], node.ctx)
            case ast.Name(name):
                return clone(holes[name]) if name in holes else Known(getattr(builtins, name), name)
            case ast.Constant(value):
                return Known(value)
        return None

    return [at(statement, origin) for statement in replace(body, filling)]


def expression(source: str, origin: Any, **holes: Any) -> Any:
    """As `template`, for source that ends in an expression."""
    *body, last = template(source, origin, **holes)
    value = last.value  # type: ignore[attr-defined]
    return at(BlockExpr(body, value), origin) if body else value


def held(value: ast.expr, body: Statements, changing: Container[str] = ()) -> ast.expr:
    """An expression that can be repeated, even after the `changing` variables are assigned to."""
    is_steady = isinstance(value, ast.Name) and value.id not in changing
    return value if is_steady else saved(value, body)


def saved(value: ast.expr, body: Statements) -> ast.expr:
    """The value as it is now: `body` gets an assignment to a new variable, unless it is known."""
    if isinstance(value, Known):
        return value
    name = fresh()
    body.append(assign(name, value, value))
    return at(load(name), value)


def after(body: Statements, value: ast.expr) -> ast.expr:
    return BlockExpr(body, value) if body else value
