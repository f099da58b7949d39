"""Why a statement cannot be typed, and what to do about it, in the user's terms."""

import difflib
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import ir, ir_utils, types
from numba.core.utils import OPERATORS_TO_BUILTINS

from plyforge.jit.diagnosis import CONSTANT, KEPT_FUNCTION, LAST_RESORT, NO_RESULT, TOO_LARGE
from plyforge.jit.inference.coercion import changes_its_operand
from plyforge.jit.inference.constants import Lookup
from plyforge.jit.inference.sequences import LongTuple, Table, is_tuple
from plyforge.jit.inference.statements import operands_of, operation_in
from plyforge.jit.inference.type_names import describe
from plyforge.jit.runtime.collection import Collection

Advice = tuple[str, str]
"""A cause and a remedy."""

_AS_LOOP = "Write it as a loop, or work it out once at the top of the file."
_CHECK = "Check the types, or write it as a loop."
_AS_ARRAY = "A list is not an array. Make it one with np.array(), or write a loop."
_ONE_TYPE = "Give all its items one type."
_KEYS = "A key is a number, a string, or a tuple that is written out, such as (row, column)."
_NUMBER = types.Number | types.Boolean


def name_of(variable: str) -> str | None:
    """A variable or a global as the user spells it; None if the compiler made it up."""
    name = re.sub(r"(__\d+)?(\.\d+)*$", "", variable)
    return name if name[:1].isalpha() else None


def two_types(variable: str, first: Any, second: Any) -> Advice:
    if isinstance(first, types.Callable):
        return KEPT_FUNCTION
    kinds = f"{describe(first)} in one place and {describe(second)} in another"
    has_array = isinstance(first, types.Array) != isinstance(second, types.Array)
    remedy = "Make the array a list with list()." if has_array else "Give both one type."
    name = name_of(variable)
    return f"{name} holds {kinds}" if name else f"this gives {kinds}", remedy


def two_results(first: Any, second: Any) -> Advice:
    kinds = f"{describe(first)} in one place and {describe(second)} in another"
    return f"it returns {kinds}", "Return one type on every path, or that type and None."


def wrong_result(given: Any, wanted: Any) -> Advice:
    if isinstance(given, types.Optional | types.NoneType):
        return NO_RESULT
    if isinstance(wanted, types.List):
        cause = f"it returns {describe(given)}, not a list of whole numbers"
        return cause, "Give each move a number, such as 8 * row + column."
    if isinstance(given, types.Float) and isinstance(wanted, types.Integer):
        cause = "it returns a fraction, where a whole number is needed"
        return cause, "Divide with //, or scale the result up and use int()."
    return f"it returns {describe(given)}, not {describe(wanted)}", "Return that instead."


def wrong_field_value(field: Any, value: Any) -> Advice | None:
    """Numba would copy the bytes of any array into a field, whatever the field's type."""
    value = value.type if isinstance(value, types.Optional) else value
    if isinstance(field, types.Array):
        if isinstance(value, types.Array) and (value.dtype, value.ndim) == (
            field.dtype,
            field.ndim,
        ):
            return None
        cause = f"an array field cannot be replaced here by {describe(value)}"
        return cause, "Assign its items, as in `pos.board[:] = ...`."
    if isinstance(field, _NUMBER) and not isinstance(value, _NUMBER):
        remedy = "Use -1 in place of None." if value == types.none else "A field holds a number."
        return f"{describe(value)} is used where {describe(field)} is needed", remedy
    return None


def explain(function: Any, statement: Any, type_of: Callable[[Any], Any]) -> Advice:
    operation, node = operation_in(statement)
    kinds = [type_of(operand) for operand in operands_of(statement)]
    words = [describe(kind) for kind in kinds]
    if changes_its_operand(statement) and _is_constant(kinds[0]):
        return CONSTANT
    match operation:
        case "call":
            return _bad_call(function, node, type_of(node.func), kinds)
        case "getattr" | "setattr":
            return _bad_attribute(kinds[0], node.attr, is_assigned=operation == "setattr")
        case "binop" | "inplace_binop" | "unary":
            symbol = OPERATORS_TO_BUILTINS.get(node.fn, "@")
            if symbol == "in":
                return f"compiled code cannot look for {words[1]} in {words[0]}", _CHECK
            remedy = _AS_ARRAY if any(map(_is_list, kinds)) else _CHECK
            return f"compiled code has no {symbol} for {' and '.join(words)}", remedy
        case "getiter" if isinstance(kinds[0], types.BaseTuple):
            return f"a loop goes over {words[0]}, whose items differ in type", _ONE_TYPE
        case "getiter":
            return (
                f"a loop goes over {words[0]}, which has no items",
                "Loop over range(n), or a list.",
            )
        case "exhaust_iter":
            return f"{words[0]} is unpacked into {node.count} names", "Give one name for each item."
        case "build_list":
            return (
                f"a list mixes {' and '.join(dict.fromkeys(words))}",
                f"{_ONE_TYPE} Or use a tuple.",
            )
        case _ if operation.endswith("item"):
            return _bad_index(kinds, changes_its_operand(statement))
    if isinstance(node, ir.Const) and isinstance(node.value, int | tuple):
        return TOO_LARGE
    if isinstance(node, ir.Global):
        return f"compiled code cannot use {name_of(node.name) or 'this value'}", _AS_LOOP
    return "compiled code cannot do this", LAST_RESORT


def _is_constant(kind: Any) -> bool:
    return isinstance(kind, Table | Lookup) or (isinstance(kind, types.Array) and not kind.mutable)


def _is_list(kind: Any) -> bool:
    return isinstance(kind, Table | types.List) and not is_tuple(kind)


def _bad_call(function: Any, node: Any, called: Any, kinds: list[Any]) -> Advice:
    source = ir_utils.guard(ir_utils.get_definition, function, node.func)
    name = _called_name(source) or "this function"
    given = " and ".join(map(describe, kinds)) or "no arguments"
    owner = getattr(called, "this", None)
    if not isinstance(called, types.Callable):
        return f"{describe(called)} is called as if it were a function", "Check the brackets."
    if name == "shortcut" or (isinstance(owner, Collection) and owner.python_class in (set, dict)):
        return f"compiled code cannot use {given} with this set or dict", f"{_KEYS} {_ONE_TYPE}"
    if name in ("append", "appendleft", "extend", "insert") and owner is not None:
        return f"{given} is added to {describe(owner)}", _ONE_TYPE
    if name == "range" and any(isinstance(kind, types.Float) for kind in kinds):
        return "range() is given a fraction", "Divide with // instead of /."
    if name == "bool":
        return f"compiled code cannot tell whether {given} is true", "Compare it with something."
    if hasattr(called, "callee"):
        return f"{name}() is called wrongly, with {given}", "Match the call to the definition."
    subject = f"{name}() of {describe(owner)}" if owner is not None else f"{name}()"
    return f"compiled code has no {subject} for {given}{_keywords(node)}", _CHECK


def _called_name(source: Any) -> str | None:
    if isinstance(source, ir.Expr):
        return source.attr if source.op == "getattr" else None
    return name_of(getattr(source, "name", ""))


def _keywords(node: Any) -> str:
    return f", with {' and '.join(f'{name}=' for name, _ in node.kws)}" if node.kws else ""


def _bad_attribute(owner: Any, name: str, is_assigned: bool) -> Advice:
    fields = [field for field in getattr(owner, "fields", ()) if not field.startswith("_")]
    close = difflib.get_close_matches(name, fields, 1)
    if isinstance(owner, types.Record):
        remedy = f"Is {close[0]} meant?" if close else "Declare it in the class."
        return f"the record has no field {name}", remedy
    if is_assigned and name in fields:
        return f"{describe(owner)} cannot be changed here", "Make a new one in its place."
    remedy = f"Is {close[0]} meant?" if close else "Check its spelling, or write it as a loop."
    if _is_list(owner) and hasattr(np.ndarray, name):
        remedy = _AS_ARRAY
    return f"in compiled code, {describe(owner)} has no {name}", remedy


def _bad_index(kinds: list[Any], is_assigned: bool) -> Advice:
    owner, index = kinds[0], kinds[1] if kinds[1:] else types.int64
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    if isinstance(owner, _NUMBER):
        cause = "a number is indexed as if it were an array"
        return cause, "Check how many dimensions the array was declared with."
    if isinstance(owner, Collection | Lookup):
        return f"{describe(owner)} is used with {' and '.join(map(describe, kinds[1:]))}", _KEYS
    if any(isinstance(part, types.Float) for part in parts):
        return "an index is a fraction", "Divide with // instead of /."
    if is_assigned and is_tuple(owner) and not isinstance(owner, LongTuple):
        return "a tuple cannot be changed", "Use a list."
    if isinstance(owner, types.BaseTuple) and isinstance(index, types.Integer):
        if isinstance(index, types.Literal):
            return f"{describe(owner)} has no item {index.literal_value}", "Check the index."
        return f"{describe(owner)} is indexed by a variable, but mixes types", _ONE_TYPE
    if isinstance(owner, types.Array) and len(parts) > owner.ndim:
        cause = f"{describe(owner)} is given {len(parts)} indices"
        return cause, "Check how many dimensions the array was declared with."
    if len(kinds) == 3 and isinstance(index, types.Integer | types.BaseTuple | types.SliceType):
        remedy = "Use -1 in place of None." if kinds[2] == types.none else _ONE_TYPE
        return f"{describe(kinds[2])} cannot be stored in {describe(owner)}", remedy
    return f"{describe(owner)} cannot be indexed by {describe(index)}", _CHECK
