"""For the profiler: code compiled under `kernels.marking_lines` keeps saying where it is.

Before each line of a game's rules it stores the address of a text in a marker, and another
thread reads that now and then. It needs neither signals nor debugging tables, so it is portable.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from plyforge.jit.kernels import is_marking_lines

MARKERS = {"plyforge_marked_rule": ctypes.c_char_p(), "plyforge_marked_line": ctypes.c_char_p()}
"""By their symbols. Both are null outside the rules."""

_RULE, _LINE = MARKERS


@dataclass(frozen=True)
class Whereabouts:
    rule: str
    """The function that the search called."""
    file: str
    line: int
    activity: str
    """What the line is doing, if that is known to be slow: array, list, search, table or text."""


def whereabouts() -> Whereabouts | None:
    """Where the rules are at this moment, if they are running."""
    rule, place = MARKERS[_RULE].value, MARKERS[_LINE].value
    if rule is None or place is None:
        return None
    activity, line, file = place.decode().split(":", 2)
    return Whereabouts(rule.decode(), file, int(line), activity)


def clear() -> None:
    for marker in MARKERS.values():
        marker.value = None


def is_marked(function: Any) -> bool:
    """Whether lines are being marked, and this is part of some game's rules."""
    module = function.__module__ or ""
    is_built_in = module.startswith("plyforge.games.") and ".user." not in module
    return is_marking_lines() and (is_built_in or not module.startswith("plyforge."))


def _marker(builder: Any, symbol: str) -> Any:
    from llvmlite import ir

    found = builder.module.globals.get(symbol)
    return found or ir.GlobalVariable(builder.module, ir.IntType(8).as_pointer(), symbol)


def _store(builder: Any, value: Any, symbol: str) -> None:
    """It is atomic only so that the optimiser does not drop it."""
    builder.store_atomic(value, _marker(builder, symbol), "monotonic", 8)


def mark_line(context: Any, builder: Any, file: str, line: int, activity: str = "") -> None:
    _store(builder, context.insert_const_string(builder.module, f"{activity}:{line}:{file}"), _LINE)


@contextmanager
def calling(context: Any, builder: Any, caller: Any, callee: Any) -> Iterator[None]:
    """Emit a call from one function to another in this block."""
    if not is_marked(callee):
        yield
        return
    symbols = [_LINE] if is_marked(caller) else [_LINE, _RULE]
    before = {symbol: builder.load(_marker(builder, symbol)) for symbol in symbols}
    if _RULE in symbols:
        _store(builder, context.insert_const_string(builder.module, callee.__name__), _RULE)
    yield
    for symbol, value in before.items():
        _store(builder, value, symbol)
