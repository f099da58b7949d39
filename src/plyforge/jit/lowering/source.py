"""The syntax tree of a function, provided that its file still holds the code that was imported.

A cache key is made of bytecode. After an edit or an upgrade under a running process, the file
would give other code than the key stands for.
"""

import ast
import functools
from collections.abc import Iterator
from pathlib import Path
from types import CodeType


def definition_of(code: CodeType) -> ast.FunctionDef | None:
    """None if the file is gone, or has changed."""
    return _definitions(code.co_filename).get(code)


@functools.cache
def _definitions(file: str) -> dict[CodeType, ast.FunctionDef]:
    try:
        text = Path(file).read_bytes()
        tree, module = ast.parse(text), compile(text, file, "exec", dont_inherit=True)
    except (OSError, SyntaxError):
        return {}
    nodes = {(node.name, _first_line(node)): node for node in _functions(tree)}
    places = {code: (code.co_name, code.co_firstlineno) for code in _within(module)}
    return {code: nodes[place] for code, place in places.items() if place in nodes}


def _first_line(node: ast.FunctionDef) -> int:
    return node.decorator_list[0].lineno if node.decorator_list else node.lineno


def _functions(node: ast.AST) -> Iterator[ast.FunctionDef]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef):
            yield child
        if isinstance(child, ast.stmt):
            yield from _functions(child)


def _within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _within(constant)
