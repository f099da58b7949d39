"""Inner functions and lambdas.

One that is not recursive is put wherever its name is used, to be inlined there. A recursive one is
lifted out: it becomes a function of its own, which takes the variables that it shares as further
arguments. Any of those that it assigns to is kept in a list of one item.
"""

import ast
import itertools
from typing import Any

from plyforge.jit.rewriting.arguments import bound_arguments, save_defaults
from plyforge.jit.rewriting.folding import assigned_once, without_assignments
from plyforge.jit.rewriting.source import derived
from plyforge.jit.rewriting.syntax import (
    Function,
    Known,
    Refused,
    Statements,
    after,
    at,
    clone,
    expression,
    fresh,
    load,
    loads,
    positional,
    rename,
    replace,
    stores,
    substitute,
    template,
    walk,
)


def resolve_closures(tree: Function) -> None:
    tree.body = replace(tree.body, _with_defaults_evaluated)
    recursive: dict[str, Function] = {}
    while functions := _named_functions(tree):
        name = next(reversed(functions))  # an inner one comes before the one around it
        _share_with_callers([tree, *recursive.values()], name, functions[name])
        tree.body = without_assignments(tree.body, {name})
        if name in loads(functions[name]):
            recursive[name] = functions[name]
        else:
            substitute([tree, *recursive.values()], {name: functions[name]})
    if recursive:
        _lift(tree, recursive)


def _share_with_callers(trees: list[Function], name: str, function: Function) -> None:
    """An inner function that calls another assigns to all that the other does."""
    for node in walk(trees) if function.shared else ():
        if isinstance(node, Function) and name in loads(node).keys() - stores(node).keys():
            node.shared += clone(function.shared)


def _named_functions(tree: Function) -> dict[str, Function]:
    values = assigned_once(tree).items()
    return {name: value for name, value in values if isinstance(value, Function)}


def _with_defaults_evaluated(node: Any) -> Statements | None:
    if not (isinstance(node, ast.Assign) and isinstance(node.value, Function)):
        return None
    function, before = node.value, list[ast.stmt]()
    save_defaults(function, before)
    function.body = replace(function.body, _with_defaults_evaluated)
    return [*before, node]


def _free_variables(function: Function) -> set[str]:
    parameters = {node.arg for node in walk(function) if isinstance(node, ast.arg)}
    shared = {name.id for name in function.shared}
    return (loads(function).keys() - stores(function).keys() - parameters) | shared


def _lift(tree: Function, functions: dict[str, Function]) -> None:
    free = {name for function in functions.values() for name in _free_variables(function)}
    captured = sorted(free - functions.keys())
    boxed = {name.id for function in functions.values() for name in function.shared}
    lifted = {
        name: at(Function(inner.name, positional(inner.parameters + captured), inner.body), inner)
        for name, inner in functions.items()
    }
    stubs = {name: Known(derived(function), function.name) for name, function in lifted.items()}

    def calling(node: Any) -> Any:
        if not (isinstance(node, ast.Call) and getattr(node.func, "id", None) in functions):
            return None
        name = node.func.id  # type: ignore[attr-defined]
        node.args, node.keywords = replace(node.args, calling), replace(node.keywords, calling)
        before: Statements = []
        values = bound_arguments(functions[name], node, before)
        if isinstance(values, Refused):
            return values
        arguments = [*values.values(), *map(load, captured)]
        return after(before, ast.Call(clone(stubs[name]), arguments, []))

    for function in (tree, *lifted.values()):
        function.body = replace(_boxing(function.body, boxed, function is tree), calling)
    for name in boxed.intersection(tree.parameters):
        tree.body[:0] = template("NAME = [NAME]", tree, NAME=name)


def _boxing(body: Statements, names: set[str], is_owner: bool) -> Statements:
    def boxing(node: Any) -> Any:
        match node:
            case ast.Assign(targets, value) if is_owner and names & stores(targets).keys():
                plain = {name: fresh(name) for name in sorted(names & stores(targets).keys())}
                rename(targets, plain)
                node.targets, node.value = replace(targets, boxing), replace(value, boxing)
                boxes = (template("BOX = [X]", node, BOX=box, X=x) for box, x in plain.items())
                return [node, *itertools.chain(*boxes)]
            case ast.Name(name, context) if name in names:
                item = expression("NAME[0]", node, NAME=name)
                item.ctx = context
                return item
            case Function():
                outer = names & {name.id for name in node.shared}
                node.shared = [name for name in node.shared if name.id not in outer]
                node.body = _boxing(_boxing(node.body, outer, False), names - outer, is_owner)
                return node
        return None

    result: Statements = replace(body, boxing)
    return result
