"""Turning what goes wrong in a user's Python into an error that names the user's file and line."""

import ast
import functools
import inspect
import linecache
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

from plyforge.errors import InputError, MoveError, OptionError, PositionError, RulesError
from plyforge.jit.diagnosis import source_line

USERS_PACKAGE = "_users_game_"
"""Part of the name of every module that is loaded from a user's game."""

# What these functions raise on text that they cannot read is taken for a refusal of the text.
_READERS: dict[str, type[InputError]] = {"read_position": PositionError, "read_move": MoveError}
_REFUSALS = (ValueError, LookupError, AssertionError, OverflowError)


def located_error(
    error: BaseException, file: str, kind: type[InputError] = RulesError
) -> InputError:
    """The error to raise for an exception in a user's code, which is in or beside `file`."""
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if USERS_PACKAGE in frame.f_globals.get("__name__", "")
    ]
    cause = str(error) if isinstance(error, RulesError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        lines.append((error.filename, error.lineno))
        cause = f"{type(error).__name__}: {error.msg}"
    if not lines:
        return kind(f"{file}: {cause}")
    file, line = lines[-1]
    return kind(f"{file}:{line}: {cause.removesuffix(': ')}{source_line(file, line)}")


def locating_errors(
    function: Callable[..., Any], file: str, name: str, returns: Any = object
) -> Any:
    """A user's function, wrapped so that it raises only our errors and returns only `returns`."""

    @functools.wraps(function)
    def wrapper(*arguments: Any) -> Any:
        try:
            result = function(*arguments)
        except (RulesError, OptionError, PositionError, MoveError):
            raise
        except (Exception, SystemExit) as error:
            is_refusal = name in _READERS and isinstance(error, _REFUSALS)
            kind = _READERS[name] if is_refusal else RulesError
            raise located_error(error, file, kind) from error
        if not isinstance(result, returns):
            wanted = getattr(returns, "__name__", str(returns))
            problem = f"{name}() must return {wanted}, not {type(result).__name__}"
            location = location_of(function) or file
            raise RulesError(f"{location}: {problem.replace('NoneType', 'None')}")
        return result

    return wrapper


def location_of(function: Any) -> str | None:
    """The file and line where a Python function is defined."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code and f"{code.co_filename}:{code.co_firstlineno}"


def definition_error(rules: ModuleType, name: str, problem: str) -> RulesError:
    """An error at the last line of a module that gives `name` a value."""
    file = str(rules.__file__)
    line = max(_lines_binding(ast.parse("".join(linecache.getlines(file))), name), default=None)
    if line is None:
        return RulesError(f"{file}: {problem}")
    return RulesError(f"{file}:{line}: {problem}{source_line(file, line)}")


def _lines_binding(node: ast.AST, name: str) -> list[int]:
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return [node.lineno] if node.name == name else []
        case ast.alias():
            return [node.lineno] if (node.asname or node.name) == name else []
        case ast.Name(ctx=ast.Store()):
            return [node.lineno] if node.id == name else []
        case ast.comprehension():
            return []
    return [line for child in ast.iter_child_nodes(node) for line in _lines_binding(child, name)]


def accepts_arguments(function: Any, count: int) -> bool:
    """Whether a function can be called with that many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # a built-in, such as `str`, that does not say
        return True
    return True
