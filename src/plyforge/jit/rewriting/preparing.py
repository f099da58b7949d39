"""The passes that a function goes through by itself, before anything is inlined."""

from types import FunctionType

from plyforge.jit.rewriting.choices import defer_choices
from plyforge.jit.rewriting.closures import resolve_closures
from plyforge.jit.rewriting.conditions import narrow_optionals
from plyforge.jit.rewriting.folding import fold_constants
from plyforge.jit.rewriting.members import resolve_members
from plyforge.jit.rewriting.names import resolve_names
from plyforge.jit.rewriting.patterns import lower_patterns
from plyforge.jit.rewriting.source import definition_of, tree_of_derived
from plyforge.jit.rewriting.syntax import Function, clone, settle_lines


def prepared(function: FunctionType) -> Function | None:
    """A tree of the function for the caller to change, or None if its source is not at hand.

    It is made afresh, since a global may have been given another value since the last time.
    """
    if tree := tree_of_derived(function):
        copy: Function = clone(tree)
        settle_lines(copy)
        return copy
    definition = definition_of(function.__code__)
    if definition is None:
        return None
    tree = resolve_names(definition, function)
    fold_constants(tree)
    lower_patterns(tree)
    settle_lines(tree)
    resolve_members(tree, function)
    narrow_optionals(tree)
    resolve_closures(tree)
    defer_choices(tree)
    settle_lines(tree)
    return tree
