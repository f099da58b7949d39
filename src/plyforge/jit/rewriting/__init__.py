"""Rewriting a user's function, from ordinary Python to the plain loops that Numba compiles well.

Each pass is a module that changes a syntax tree, and `syntax` has the nodes that they share.

    names        a global becomes its value, and every variable gets a name of its own
    folding      what is constant is worked out
    patterns     `match` becomes `if`
    members      methods, properties and instances of the user's classes
    conditions   a variable loses None from its type after a test
    closures     inner functions are put where they are used, or lifted out
    choices      a choice between functions becomes a choice between calls
    rereading    a generator that may be read twice becomes an iterator
    unpacking    stars, and generators that are unpacked
    inlining     generators, comprehensions, lambdas and the `library` become loops
    fusion       NumPy's reductions of a comparison become loops
    conditions   `in`, `is`, `not` and `or`
    messages     f-strings in errors
    flattening   the statements that all of those leave inside expressions are moved out
    jumps        the jumps that inlining leaves become `break` and `continue`
    emitting     the tree becomes a function again

No pass knows a type. What depends on one is left to a function in `generics`, or to `inference`.
"""

import ast
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from plyforge.jit.inference.generics import no_result
from plyforge.jit.rewriting.conditions import lower_conditions
from plyforge.jit.rewriting.emitting import LINES_PER_FILE, emit
from plyforge.jit.rewriting.flattening import flattened
from plyforge.jit.rewriting.folding import assuming, fold_constants
from plyforge.jit.rewriting.inlining import inline
from plyforge.jit.rewriting.jumps import without_labels
from plyforge.jit.rewriting.messages import defer_formatting
from plyforge.jit.rewriting.preparing import prepared
from plyforge.jit.rewriting.syntax import Known, call, can_fall_through, settle_lines, walk

__all__ = ["LINES_PER_FILE", "rewritten"]


def rewritten(
    function: FunctionType, are_none: Sequence[bool], adapt: Callable[[Any, str], Any]
) -> tuple[FunctionType, list[str]] | None:
    """The function for Numba and the files of its lines, or None if the source is not at hand.

    `are_none` says which arguments are None. `adapt` gives what Numba is to see for a constant.
    """
    tree = prepared(function)
    if tree is None:
        return None
    for name, is_none in zip(tree.parameters, are_none, strict=True):
        if is_none:
            assuming(tree.body, name, Known(None))
            fold_constants(tree)
    inline(tree, function)
    if can_fall_through(tree.body) and any(isinstance(node, ast.Return) for node in walk(tree)):
        tree.body.append(ast.Return(call(no_result)))
    defer_formatting(tree)
    settle_lines(tree)
    lower_conditions(tree)
    settle_lines(tree)
    tree.body = without_labels(flattened(tree.body))
    return emit(tree, adapt)
