"""From a function to its syntax tree, and functions that exist only as a tree."""

import ast
import functools
import linecache
from types import CodeType, FunctionType
from typing import Any

from plyforge.jit.classes import codes_in
from plyforge.jit.rewriting.syntax import Function, SourceLine, clone, positional, walk

_TREE = "_syntax_tree"


@functools.lru_cache(maxsize=8)
def _parsed(file: str, source: str) -> tuple[list[Any], list[CodeType]]:
    """A file's functions, as trees and as code."""
    try:
        tree = ast.parse(source)
        codes = list(codes_in(compile(tree, file, "exec", dont_inherit=True)))
    except SyntaxError:
        return [], []
    return [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.Lambda)], codes


def definition_of(code: CodeType) -> ast.FunctionDef | ast.Lambda | None:
    """The syntax tree of a function, if the source that is there now still compiles to it."""
    file = code.co_filename
    definitions, codes = _parsed(file, "".join(linecache.getlines(file)))
    found = [node for node in definitions if _is_source_of(code, node)] if code in codes else []
    if not found:
        return None
    definition: ast.FunctionDef | ast.Lambda = clone(found[-1])
    for node in walk(definition):
        if "lineno" in node._attributes:
            node.lineno = line = SourceLine(node.lineno)
            line.file = file
    return definition


def _is_source_of(code: CodeType, node: Any) -> bool:
    if isinstance(node, ast.FunctionDef):
        first = node.decorator_list[0] if node.decorator_list else node
        return (node.name, first.lineno) == (code.co_name, code.co_firstlineno)
    if code.co_name != "<lambda>":
        return False
    # Several lambdas may share a line. All of this one's instructions come from its body.
    body: Any = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans: list[Any] = [span for span in code.co_positions() if span[3]]
    return node.lineno == code.co_firstlineno and all(
        start <= (line, column) and (last_line, last_column) <= end
        for line, last_line, column, last_column in spans
    )


def derived(tree: Function) -> FunctionType:
    """A function with the name and parameters of a prepared tree, which compiles to that tree."""
    line: Any = tree.lineno
    stub = ast.Lambda(positional(tree.parameters), ast.Constant(None))
    code = compile(ast.fix_missing_locations(ast.Expression(stub)), line.file, "eval")
    function: FunctionType = eval(code, {"__name__": "derived"})
    function.__code__ = function.__code__.replace(co_firstlineno=line, co_name=tree.name)
    function.__name__ = tree.name
    setattr(function, _TREE, tree)
    return function


def tree_of_derived(function: FunctionType) -> Function | None:
    return getattr(function, _TREE, None)
