"""Making a function's tree fit one call of it, for `inlining` to put in the call's place.

An argument that is a constant, a function or an iterator is put where its parameter is read.
"""

import ast
from typing import Any

from plyforge.jit.rewriting import library, prelude
from plyforge.jit.rewriting.arguments import bound_arguments, save_defaults
from plyforge.jit.rewriting.folding import assigned_once, folded
from plyforge.jit.rewriting.members import resolve_known_callees
from plyforge.jit.rewriting.rereading import use_up_generators
from plyforge.jit.rewriting.syntax import (
    Function,
    Known,
    Labelled,
    Refused,
    Statements,
    assign,
    at,
    bodies_of,
    call,
    fresh,
    held,
    is_call_of,
    is_known,
    is_read_at_once,
    loads,
    rename,
    replace,
    saved,
    stores,
    substitute,
    walk,
)
from plyforge.jit.rewriting.unpacking import lower_unpacking

_METHODS = {name for kind in (dict, list, set, str) for name in dir(kind)}


def instantiated(
    tree: Function, node: ast.Call, changed: set[str]
) -> tuple[Statements, Statements]:
    """What gives the parameters their values, and the body with variables of its own.

    `changed` has the caller's variables that may be assigned to while the body runs.
    """
    before: Statements = []
    values = bound_arguments(tree, node, before)
    if isinstance(values, Refused):
        refusal = ast.Expr(ast.Yield(values)) if tree.is_generator else ast.Return(values)
        return [], [at(refusal, node)]
    for value in values.values():
        if isinstance(value, Function):
            save_defaults(value, before)
    parameters = [part.arg for part in walk(tree) if isinstance(part, ast.arg)]
    own = {*parameters, *stores(tree.body)} - {name.id for name in tree.shared}
    is_prelude = not hasattr(tree, "lineno")
    names = {name: fresh("_" if is_prelude else name) for name in own}
    rename(tree.body, names)
    values = {names[name]: value for name, value in values.items()}
    changed = changed | stores([*tree.body, *values.values()]).keys()
    calls = (part for part in walk(tree.body) if isinstance(part, ast.Call))
    called = {getattr(part.func, "id", "") for part in calls}

    def is_steady(name: str, value: ast.expr) -> bool:
        is_variable = isinstance(value, ast.Name) and value.id not in changed
        return name not in changed and (is_variable or isinstance(value, Known | Function))

    steady = {name: value for name, value in values.items() if is_steady(name, value)}
    body = substitute([at(part, node) for part in tree.body], steady)
    body = resolve_known_callees(folded(replace(body, _whether_omitted)))
    for name, value in values.items():
        is_fixed = name not in changed
        if name in steady:
            continue
        if is_fixed and name in called and isinstance(value, ast.Attribute):
            value.value = held(value.value, before)
            body = folded(substitute(body, {name: library.as_key(value)}))
        elif is_fixed and _is_streamed(value) and is_read_at_once(body, name):
            body = substitute(body, {name: value if is_prelude else _started(value, before)})
        else:
            before.append(assign(name, value, node))
    return before, body


def _whether_omitted(node: ast.AST) -> Known | None:
    match node:
        case ast.Compare(given, [ast.Is()], [marker]) if is_known(marker, prelude.OMITTED):
            return Known(is_known(given, prelude.OMITTED))
    return None


def _is_streamed(node: ast.expr) -> bool:
    return library.is_lazy(node) or is_call_of(node, iter)


def _started(iterator: Any, before: Statements) -> Any:
    """An iterator that can be moved: `before` gets all that Python works out as it makes one."""

    def given(value: ast.expr) -> ast.expr:
        if isinstance(value, ast.Starred):
            return ast.Starred(given(value.value), value.ctx)
        if _is_streamed(value) or is_call_of(value, range):
            return _started(value, before)  # type: ignore[no-any-return]
        is_method = isinstance(value, ast.Attribute) and value.attr in _METHODS
        return value if is_method or isinstance(value, Function) else saved(value, before)

    if isinstance(iterator, ast.GeneratorExp):
        iterator.generators[0].iter = given(iterator.generators[0].iter)
    else:
        iterator.args = [given(value) for value in iterator.args]
        for keyword in iterator.keywords:
            keyword.value = given(keyword.value)
    return iterator


def make_ready(tree: Function) -> None:
    """The steps before inlining that need to know what is lazy."""
    _move_lazy_variables(tree)
    use_up_generators(tree)
    lower_unpacking(tree)


def _move_lazy_variables(tree: Function) -> None:
    """An iterator that is read just once is moved there. Any other is used up as it is read."""
    lazy = {name for name, value in assigned_once(tree).items() if library.is_lazy(value)}
    reads = loads(tree.body) if lazy else {}
    for holder in list(walk(tree)) if lazy else ():
        for body in bodies_of(holder):
            for index, node in enumerate(body):
                match node:
                    case ast.Assign([ast.Name(name)], value) if name in lazy:
                        later, before = body[index + 1 :], list[ast.stmt]()
                        if reads[name] == 1 and is_read_at_once(later, name):
                            substitute(later, {name: _started(value, before)})
                            body[index] = at(Labelled(fresh(), before), node)
                        else:
                            node.value = at(call(iter, value), node)
