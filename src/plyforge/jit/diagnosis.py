"""The errors of a user's kernel: each has a file, a line, a cause and, where it can, a remedy.

Most causes are found by `rewriting` and `inference`. Those that only Numba finds are known here by
its messages, none of which is ever shown.
"""

import ast
import linecache
import re
import traceback
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from plyforge.errors import CompileError, RulesError

TEMPLATE_MARK = "\0"
"""Begins an exception's first argument if that is a template for the others."""

CONSTANT = (
    "a global is a constant in compiled code",
    "Keep whatever changes in a field of Position.",
)
KEPT_FUNCTION = (
    "compiled code cannot keep a function here",
    "Choose between the calls with `if`, or look the function up in a constant dict.",
)
NO_RESULT = ("it can reach its end without returning anything", "Return a value on every path.")
TOO_LARGE = ("a number needs more than 64 bits", "Spread it over several numbers, or an array.")
LAST_RESORT = (
    "Write it with plain loops, numbers, lists and arrays. "
    "Rules written as the methods of an ordinary class may use all of Python, slowly."
)


def source_line(file: str, line: int) -> str:
    """A line of a file, set out to follow a message."""
    text = linecache.getline(file, line).strip()
    return f"\n    {text}" if text else ""


def does_not_fit(dtype: np.dtype[Any]) -> str:
    """Why a number cannot be stored in a narrow type."""
    if dtype.kind == "f":
        return f"the number is too large for {dtype}; declare a wider type"
    held = f"{np.iinfo(dtype).min:,} to {np.iinfo(dtype).max:,}"
    return f"the number does not fit in {dtype}, which holds {held}; declare a wider type"


class KernelError(RulesError):
    """An exception in a user's kernel. Its arguments: place, source line, kind, and any others."""

    def __str__(self) -> str:
        place, source, kind, *details = self.args
        if details and str(details[0]).startswith(TEMPLATE_MARK):
            details = [details[0].removeprefix(TEMPLATE_MARK).format(*details[1:])]
        cause = ": ".join([kind, " ".join(map(str, details))] if details else [kind])
        is_out_of_room = kind == "IndexError" and source.lstrip().startswith("out[")
        remedy = "\nIf there can be this many moves, raise MAX_MOVES." if is_out_of_room else ""
        return f"{place}: {cause}{source}{remedy}"


class Uncompilable(Exception):
    """The arguments are a cause and a remedy. Whoever catches it knows the line."""


class Problem(NamedTuple):
    file: str
    line: int
    cause: str
    remedy: str
    function: str = ""

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}: cannot compile {self.function}()"
        return f"{where}: {self.cause}{source_line(self.file, self.line)}\n{self.remedy}"


class CompileReport(CompileError):
    """All that cannot be compiled, in the order of the source. Each argument is a `Problem`."""

    def __str__(self) -> str:
        total = [f"That makes {len(self.args)} problems."] if len(self.args) > 1 else []
        return "\n\n".join([*map(str, self.args), *total])


def problems_in(error: CompileError) -> list[Problem]:
    if isinstance(error, CompileReport):
        return list(error.args)
    raise error


def report(problems: Iterable[Problem], function: Callable[..., Any]) -> CompileReport:
    """The error for problems met while compiling a function, each of them once."""
    named = (
        problem._replace(function=problem.function or _function_at(problem) or function.__name__)
        for problem in problems
    )
    return CompileReport(*sorted(set(named)))


def _function_at(problem: Problem) -> str | None:
    """The function that a line is written in, which may have been inlined into another."""
    try:
        tree = ast.parse("".join(linecache.getlines(problem.file)))
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.lineno <= problem.line <= (
            node.end_lineno or 0
        ):
            return node.name
    return None


_ADVICE = (
    (r"STORE_GLOBAL", *CONSTANT),
    (r"IMPORT_NAME", "compiled code cannot import", "Move the import to the top of the file."),
    (r"Int value is too large", *TOO_LARGE),
    (
        r"Variable '(?P<name>[A-Za-z]\w*?)(__\d+)?' is not defined",
        r"\g<name> is read before the line that gives it a value",
        "Give it a value at the start of the function.",
    ),
    (
        r"yield in a closure",
        "a generator expression is compiled from its source, and no file has that",
        "Put the function in a file, or write a list comprehension.",
    ),
    (
        r"imprecise type",
        "nothing shows what this empty container is to hold",
        "Add to it in the same function, or make it with an item in it.",
    ),
    (
        r"[Ff]ormat|FORMAT_",
        "compiled code cannot format a value in this way",
        "Make text in the functions that run as Python, such as move_text() and draw().",
    ),
    (
        r"dynamic globals",
        "it reads a global array of over 1 MB, or an object that is not plain data",
        "Make the array smaller, or keep it in a record.",
    ),
)
"""A pattern in Numba's message, the cause and the remedy. The first that matches is used."""


def explain(function: Callable[..., Any], error: Exception) -> CompileError:
    """The error to raise in place of `error`, which was met while compiling `function`."""
    code = function.__code__
    file, line = _place_of(error) or (code.co_filename, code.co_firstlineno)
    return report([Problem(file, line, *_advice(error))], function)


def _advice(error: Exception) -> tuple[str, str]:
    if isinstance(error, Uncompilable):
        cause, remedy = error.args
        return cause, remedy
    message = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    for pattern, cause, remedy in _ADVICE:
        if found := re.search(pattern, message.partition("\nFile ")[0]):
            return found.expand(cause), remedy
    return "compiled code cannot do this", LAST_RESORT


def _place_of(error: Exception) -> tuple[str, int] | None:
    """The line that the error names, or else the one that the compiler had reached."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    workers = [frame.f_locals.get("self") for frame in frames]
    for holder in (error, *reversed(workers)):
        place: Any = getattr(holder, "loc", None)
        file = getattr(place, "filename", "")
        is_users = not re.search(r"[/\\]numba[/\\]", file)
        if is_users and linecache.getline(file, getattr(place, "line", 0)):
            return file, int(place.line)
    return None
