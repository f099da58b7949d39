"""`Labelled` and `Leave`, which inlining makes, as the jumps that Python has.

A jump to where control goes anyway is dropped, and one to the end of the innermost loop or of its
body is a `break` or a `continue`. Any other sets a flag and breaks, and the flag is tested after
each loop on the way out. LLVM threads such jumps, so the flags cost nothing when the code runs.
"""

import ast
from dataclasses import dataclass, field
from typing import Any

from plyforge.jit.rewriting.syntax import (
    Known,
    Labelled,
    Leave,
    Statements,
    assign,
    at,
    can_fall_through,
    fresh,
    load,
    own_jumps,
    replace,
    walk,
)


@dataclass
class _Exits:
    """The labels that `break` and `continue` reach, and the flag of each that lies further out."""

    breaking: set[str]
    continuing: set[str]
    flags: dict[str, str] = field(default_factory=dict)


def without_labels(body: Statements) -> Statements:
    return _lowered(body, set(), _Exits(set(), set()))


def with_named_jumps(body: Statements, breaking: str, continuing: str) -> Statements:
    """A loop's body, with a `Leave` of these labels for each `break` and `continue`."""
    leaves = {
        jump: Leave(breaking if isinstance(jump, ast.Break) else continuing)
        for jump in own_jumps(body)
    }
    result: Statements = replace(body, leaves.get) if leaves else body
    return result


def _leaves(trees: Any, labels: set[str]) -> bool:
    inside = walk(trees, stopping_at=ast.expr)
    return any(isinstance(node, Leave) and node.label in labels for node in inside)


def _lowered(body: Statements, ending: set[str], loop: _Exits) -> Statements:
    """`ending` has the labels that control reaches by running off the end of `body`."""
    result: Statements = []
    for index, node in enumerate(body):
        rest = body[index + 1 :]
        if rest and _leaves(node, ending - loop.continuing) and _absorbs(node, rest):
            rest = []
        reached = set() if rest else ending
        if rest and isinstance(rest[0], Leave) and rest[0].label in ending:
            reached = ending
        result += [at(part, node) for part in _statement(node, reached, loop)]
        if not rest or not can_fall_through([node]):
            break
    return result


def _absorbs(node: ast.stmt, rest: Statements) -> bool:
    """Move the statements after a node into it, if just one of its branches leads to them."""
    if isinstance(node, ast.If):
        branches = [branch for branch in (node.body, node.orelse) if can_fall_through(branch)]
    elif isinstance(node, ast.For | ast.While):
        has_break = any(isinstance(jump, ast.Break) for jump in own_jumps(node.body))
        branches = [] if has_break else [node.orelse]
    else:
        branches = []
    if len(branches) == 1:
        branches[0] += rest
    return len(branches) == 1


def _statement(node: Any, ending: set[str], loop: _Exits) -> Statements:
    match node:
        case Leave():
            return _jump(node, ending, loop)
        case Labelled():
            return _labelled(node, ending, loop)
        case ast.For() | ast.While():
            return _loop(node, ending, loop)
    for holder in [node, *getattr(node, "handlers", ())]:
        for name in ("body", "orelse", "finalbody"):
            if hasattr(holder, name):
                reached = ending if isinstance(node, ast.If) else set()
                setattr(holder, name, _lowered(getattr(holder, name), reached, loop))
    return [node]


def _jump(node: Leave, ending: set[str], loop: _Exits) -> Statements:
    if node.label in ending:
        return []
    if node.label in loop.continuing:
        return [ast.Continue()]
    if node.label in loop.breaking:
        return [ast.Break()]
    flag = loop.flags.setdefault(node.label, fresh())
    return [assign(flag, Known(True), node), ast.Break()]


def _labelled(node: Labelled, ending: set[str], loop: _Exits) -> Statements:
    if not _leaves(node.body, {node.label}):
        return _lowered(node.body, ending, loop)
    if ending & (loop.continuing | loop.breaking):  # an alias of a label that the loop can reach
        (loop.continuing if ending & loop.continuing else loop.breaking).add(node.label)
        result = _lowered(node.body, ending | {node.label}, loop)
        loop.continuing.discard(node.label)
        loop.breaking.discard(node.label)
        return result
    once = _Exits(ending | {node.label}, set())
    body = _lowered(node.body, ending | {node.label}, once)
    if any(own_jumps(body)):  # a loop that never goes round gives `break` somewhere to go
        body = [ast.While(Known(True), [*body, ast.Break()], [])]
    return _testing_flags(body, once, node, ending, loop)


def _loop(node: ast.For | ast.While, ending: set[str], outer: _Exits) -> Statements:
    breaking, continuing = fresh(), fresh()
    loop = _Exits(ending | {breaking}, {continuing})
    node.body = _lowered(with_named_jumps(node.body, breaking, continuing), {continuing}, loop)
    node.orelse = _lowered(node.orelse, ending, outer)
    return _testing_flags([node], loop, node, ending, outer)


def _testing_flags(
    body: Statements, loop: _Exits, origin: ast.stmt, ending: set[str], outer: _Exits
) -> Statements:
    for label, flag in loop.flags.items():
        onwards = ast.If(load(flag), _jump(at(Leave(label), origin), set(), outer), [])
        body = [assign(flag, Known(False), origin), *body, onwards]
    return body
