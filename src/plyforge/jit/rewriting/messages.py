"""An f-string in `raise` or `assert` is formatted by Python, when the error is shown.

Numba takes seconds to compile the formatting of a number, and has no format for a tuple.
"""

import ast
from typing import Any

from plyforge.errors import PlyforgeError
from plyforge.jit.diagnosis import TEMPLATE_MARK
from plyforge.jit.inference.generics import printable
from plyforge.jit.rewriting.syntax import Function, Known, at, call, replace


def defer_formatting(tree: Function) -> None:
    replace(tree, _deferred)


def _deferred(node: Any) -> Any:
    match node:
        case ast.Assert(test, ast.JoinedStr() as text):
            failure = ast.Raise(call(AssertionError, *_arguments(text)), None)
            return ast.If(ast.UnaryOp(ast.Not(), test), [at(failure, node)], [])
        case ast.Raise(ast.Call(Known(type() as kind), [ast.JoinedStr() as text], []) as error):
            if not issubclass(kind, PlyforgeError):
                error.args = _arguments(text)
        case ast.Raise(cause=ast.expr()):
            node.cause = None
    return None


def _arguments(text: Any) -> list[ast.expr]:
    """A template for `str.format`, and its values."""
    template, values = TEMPLATE_MARK, list[ast.expr]()
    for part in text.values:
        if isinstance(part, Known):
            template += part.value.replace("{", "{{").replace("}", "}}")
        else:
            template += "{}"
            values.append(call(printable, part.value))
    return [Known(template), *values]
