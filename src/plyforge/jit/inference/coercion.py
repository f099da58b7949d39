"""Mending a statement that cannot be typed, by converting its operands as Python would."""

import operator
from collections.abc import Callable
from typing import Any

from numba.core import types

from plyforge.jit.inference import conversions
from plyforge.jit.inference.constants import Lookup
from plyforge.jit.inference.generics import present
from plyforge.jit.inference.sequences import LongTuple, Table, is_tuple
from plyforge.jit.inference.statements import (
    insert_call,
    operands_of,
    operation_in,
    replace_operand,
)

CHANGING_METHODS = {
    "add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert", "pop",
    "popitem", "popleft", "remove", "reverse", "rotate", "setdefault", "sort", "update",
}  # fmt: skip
_JOINING = (operator.add, operator.iadd, operator.mul)


def coerce(function: Any, statement: Any, type_of: Callable[[Any], Any]) -> bool:
    """Insert conversions before a statement, and say whether there were any to try."""
    operation, node = operation_in(statement)
    operands = operands_of(statement)
    kinds = [type_of(operand) for operand in operands]
    if operation.startswith("build") or None in kinds:
        return False
    keys = getattr(getattr(kinds[0], "instance_class", None), "_keys", ()) if kinds else ()
    if operation == "static_getitem" and node.index in keys:  # a dict that is kept as a tuple
        node.index, node.index_var = keys.index(node.index), None
        return True
    called = type_of(node.func) if operation == "call" else None
    if hasattr(called, "callee"):  # the user's own function takes whatever it is given
        return False
    is_changed = False
    for place, operand in enumerate(operands):
        if conversion := _conversion(statement, place, kinds, _is_numpys(called, kinds)):
            arguments = [operand, operands[0]] if conversion is conversions.as_index else [operand]
            converted = insert_call(function, statement, conversion, arguments)
            replace_operand(statement, place, converted)
            is_changed = True
    return is_changed


def _is_numpys(called: Any, kinds: list[Any]) -> bool:
    module = getattr(getattr(called, "typing_key", None), "__module__", None) or ""
    has_array = any(isinstance(kind, types.Array) for kind in [*kinds, getattr(called, "this", 0)])
    return module.startswith("numpy") or has_array


def _conversion(statement: Any, place: int, kinds: list[Any], is_numpys: bool) -> Any:
    operation, node = operation_in(statement)
    kind = kinds[place]
    if isinstance(kind, types.Optional):
        return present
    is_indexing = operation.endswith("item")
    if place == 0 and changes_its_operand(statement):
        return None
    if isinstance(kind, types.NestedArray):
        return conversions.as_array if operation == "call" else None
    if is_numpys and is_indexing and place == 1 and is_tuple(kind):
        return conversions.as_index if isinstance(kind, Table | LongTuple) else None
    is_shape = operation == "call" and isinstance(kind, types.BaseTuple)
    if is_numpys and conversions.can_be_array(kind) and not is_shape:
        return conversions.as_array
    if isinstance(kind, Table) and place == 0 and _is_read_as_array(statement, kinds):
        return conversions.as_array
    if isinstance(kind, Table | Lookup):
        return conversions.copied
    if conversions.can_be_uniform(kind):
        return conversions.uniform
    is_joined = operation.endswith("binop") and node.fn in _JOINING
    is_resized = is_joined or (place == 0 and operation == "getitem")
    return conversions.lengthened if is_resized and isinstance(kind, types.UniTuple) else None


def _is_read_as_array(statement: Any, kinds: list[Any]) -> bool:
    """A constant list of numbers also has an array's methods, and takes `TABLE[row, column]`."""
    operation, node = operation_in(statement)
    is_method = operation == "getattr" and not hasattr(list, node.attr)
    is_index = operation.endswith("getitem") and isinstance(kinds[-1], types.BaseTuple)
    return (is_method or is_index) and conversions.can_be_array(kinds[0])


def changes_its_operand(statement: Any) -> bool:
    operation, node = operation_in(statement)
    is_method = operation == "getattr" and node.attr in CHANGING_METHODS
    return is_method or operation in ("setitem", "static_setitem", "delitem", "setattr")
