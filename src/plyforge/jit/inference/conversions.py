"""Which types can share a variable, and what can stand in for what.

A range, a tuple, a constant list and a list may all be put in one variable, which is then a list.
A constant has few operations of its own: for any other it is copied, or is seen as an array.
"""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.core import cgutils, types
from numba.core.cpu import CPUContext
from numba.core.registry import cpu_target
from numba.np.arrayobj import populate_array

from plyforge.jit.diagnosis import Uncompilable
from plyforge.jit.inference.constants import Lookup
from plyforge.jit.inference.generics import Generic, converting, emitting, widened
from plyforge.jit.inference.sequences import LongTuple, Table, element_type, is_tuple, opened
from plyforge.jit.inference.type_names import describe
from plyforge.jit.runtime.emitter import I64, Emitter, Operand
from plyforge.jit.runtime.lists import ListAccess
from plyforge.jit.runtime.tables import FrozenSetType, MappingType, SetType

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall


def common_type(*kinds: Any) -> Any:
    """The type that can hold values of all these types, or None."""
    return functools.reduce(_common_pair, kinds) if kinds else None


def _common_pair(first: Any, second: Any) -> Any:
    if first is None or first == second:
        return first
    if isinstance(second, types.Optional):
        first, second = second, first
    if isinstance(first, types.Optional):
        other = second.type if isinstance(second, types.Optional) else second
        inner = first.type if other == types.none else _common_pair(first.type, other)
        return None if inner is None else types.Optional(inner)
    if _are_equally_long(first, second):
        return _common_tuple(first, second)
    if isinstance(first, Table) and (shared := first.unify(None, second)) is not None:
        return shared
    if isinstance(first, Lookup) or isinstance(second, Lookup):
        copies = [
            _copy_type(kind) if isinstance(kind, Lookup) else kind for kind in (first, second)
        ]
        return _common_pair(*copies)
    if isinstance(first, types.Array) != isinstance(second, types.Array):
        views = [_viewed_type(kind) or kind for kind in (first, second)]
        if shared := cpu_target.typing_context.unify_pairs(*views):
            return shared
    items = [_listed_type(kind) for kind in (first, second)]
    is_numbas = isinstance(first, type(second)) and isinstance(first, types.Array | types.RangeType)
    if None not in items and not is_numbas:
        item = _common_pair(*items)
        kind = LongTuple if is_tuple(first) and is_tuple(second) else types.List
        return None if item is None else kind(widened(item))
    return cpu_target.typing_context.unify_pairs(first, second)


def of_any_length(earlier: Any, later: Any) -> Any:
    """The later type; but for tuples of two lengths, one that holds both."""
    are_tuples = is_tuple(earlier) and is_tuple(later)
    shared = common_type(earlier, later) if are_tuples else None
    return shared if isinstance(shared, LongTuple) else later


def _are_equally_long(first: Any, second: Any) -> bool:
    are_tuples = isinstance(first, types.BaseTuple) and isinstance(second, types.BaseTuple)
    return are_tuples and len(first) == len(second)


def _common_tuple(first: Any, second: Any) -> Any:
    """A named tuple that meets a plain one loses its names."""
    parts = list(map(_common_pair, first, second))
    kinds = {getattr(kind, "instance_class", None) for kind in (first, second)}
    is_plain = None in kinds and not any(hasattr(kind, "_original") for kind in kinds)
    if None in parts or (len(kinds) > 1 and not is_plain):
        return None
    return types.BaseTuple.from_types(parts, None if is_plain else kinds.pop())


def _listed_type(kind: Any) -> Any:
    """The type of the items, if a value can be copied into a list with nothing lost."""
    if isinstance(kind, types.BaseAnonymousTuple):
        return common_type(types.undefined, *map(widened, kind))
    if isinstance(kind, types.Array):
        return kind.dtype if kind.ndim == 1 and not kind.mutable else None
    return None if isinstance(kind, types.BaseNamedTuple) else element_type(kind)


class ConvertingContext(CPUContext):
    """Has the casts that `common_type` calls for."""

    def cast(self, builder: Any, value: Any, source: Any, target: Any) -> Any:
        if source == target:
            return value
        code, given = Emitter(self, builder, target), Operand(source, value)
        if isinstance(source, Table) and isinstance(target, Table):
            return value
        if isinstance(source, Table) and isinstance(target, types.Array):
            view = as_array.resolve((source,))
            return self.cast(builder, view.emit(self, builder, [value]), view.result_type, target)
        if isinstance(source, Lookup) and isinstance(target, SetType | MappingType):
            return _copied_lookup(code, given)
        if isinstance(target, types.List) and isinstance(source, types.IterableType | types.Tuple):
            return _as_list(code, given)
        if _are_equally_long(source, target):
            return self.make_tuple(
                builder, target, list(map(code.cast, code.members(given), target))
            )
        if isinstance(source, types.Optional) and not isinstance(target, types.Optional):
            parts = self.make_helper(builder, source, value)
            is_none = builder.not_(cgutils.as_bool_bit(builder, parts.valid))
            code.fail_if(is_none, TypeError, mismatch(types.none, source.type)[0])
            return self.cast(builder, parts.data, source.type, target)
        try:
            return super().cast(builder, value, source, target)
        except NotImplementedError:
            raise Uncompilable(*mismatch(source, target)) from None


def mismatch(source: Any, target: Any) -> tuple[str, str]:
    return f"{describe(source)} is used where {describe(target)} is needed", "Convert it first."


def _as_list(code: Emitter, items: Operand) -> Any:
    target = code.result_type
    if isinstance(items.type, types.List):
        if items.type.dtype == target.dtype:
            return items.value
        if not isinstance(items.type, LongTuple):  # changes to a copy would be lost
            cause = f"a list holds {describe(items.type.dtype)}, and then {describe(target.dtype)}"
            raise Uncompilable(cause, "Give all its items one type from the start.")
    made = ListAccess.new(code, target)
    if isinstance(items.type, types.BaseTuple):
        for member in code.members(items):
            made.append(member)
    else:
        with code.each(items) as (item, _):
            made.append(item)
    return made.operand.value


def _copy_type(lookup: Lookup) -> Any:
    if lookup.values is None:
        return (SetType if lookup.python_class is set else FrozenSetType)(lookup.keys.dtype)
    return MappingType(lookup.keys.dtype, lookup.values.dtype)


def _copied_lookup(code: Emitter, lookup: Operand) -> Any:
    if lookup.type.values is None:
        return code.construct(set, lookup).value
    return code.construct(dict, code.call("items", lookup)).value


@Generic
def copied(constant: Any) -> "ResolvedCall":
    """A constant as a list, tuple, set or dict of the kind that is made at run time."""
    if isinstance(constant, Lookup):
        return converting(constant, _copy_type(constant))
    if not isinstance(constant, Table):  # its variable has since been found to hold such a copy
        return converting(constant, constant)
    kind = LongTuple if constant.is_tuple else types.List
    return converting(constant, kind(constant.dtype))


@Generic
def uniform(items: Any) -> "ResolvedCall":
    """A tuple with one type for all its items, so that a variable can choose among them."""
    return converting(items, types.UniTuple(_listed_type(items), len(items)))


def can_be_uniform(items: Any) -> bool:
    return isinstance(items, types.Tuple) and len(items) > 0 and _listed_type(items) is not None


@Generic
def lengthened(items: Any) -> "ResolvedCall":
    """A tuple as one whose length may vary."""
    return converting(items, LongTuple(_listed_type(items)))


def _array_layout(kind: Any) -> tuple[Any, list[int]] | None:
    """The type of the numbers in a rectangular constant, and its shape but for the first axis."""
    shape: list[int] = []
    while isinstance(kind.dtype, Table | types.UniTuple):
        width = kind.dtype.length if isinstance(kind.dtype, Table) else len(kind.dtype)
        if width is None or (isinstance(kind, types.UniTuple) and isinstance(kind.dtype, Table)):
            return None
        kind, shape = kind.dtype, [*shape, width]
    return (kind.dtype, shape) if isinstance(kind.dtype, types.Number | types.Boolean) else None


def _viewed_type(kind: Any) -> Any:
    """The array that a rectangular constant of numbers can be seen as, or None."""
    layout = _array_layout(kind) if isinstance(kind, Table) else None
    return layout and types.Array(layout[0], 1 + len(layout[1]), "C", readonly=True)


def can_be_array(kind: Any) -> bool:
    if isinstance(kind, Table):
        return _array_layout(kind) is not None
    while isinstance(kind, types.List | types.UniTuple | types.RangeType):
        kind = kind.dtype
        if isinstance(kind, types.Number | types.Boolean):
            return True
    return False


@Generic
def as_array(items: Any) -> "ResolvedCall":
    """What NumPy would make of a sequence. A constant is not copied."""
    if isinstance(items, types.NestedArray):  # a field, which some of Numba's routines refuse
        plain = types.Array(items.dtype, items.ndim, "C")
        return emitting(plain, [items], lambda _, field: field.value)
    layout = _array_layout(items) if isinstance(items, Table) else None
    if layout is None:
        return _new_array(items)
    return emitting(_viewed_type(items), [items], functools.partial(_view_of_table, layout[1]))


def _new_array(items: Any) -> "ResolvedCall":
    dimensions, dtype = 0, items
    while not isinstance(dtype, types.Number | types.Boolean):
        dimensions, dtype = dimensions + 1, dtype.dtype

    def emit(code: Emitter, given: Operand) -> Any:
        no_dtype = [Operand(types.none, code.context.get_dummy_value())] if dimensions > 1 else []
        return code.call(np.array, given, *no_dtype).value  # Numba's routine wants both arguments

    return emitting(types.Array(types.unliteral(dtype), dimensions, "C"), [items], emit)


def _view_of_table(inner: list[int], code: Emitter, table: Operand) -> Any:
    builder, kind = code.builder, code.result_type
    size, item_at = opened(code, table)
    while isinstance(table.type.dtype, Table):
        table = item_at(I64(0))
        _, item_at = opened(code, table)
    array = code.context.make_array(kind)(code.context, builder)
    item_size = code.size_of(kind.dtype)
    strides = [I64(item_size * int(np.prod(inner[axis:]))) for axis in range(kind.ndim)]
    data = builder.bitcast(builder.extract_value(table.value, 0), array.data.type)
    populate_array(array, data, [size, *map(I64, inner)], strides, I64(item_size), meminfo=None)
    return array._getvalue()


@Generic
def as_index(items: Any, array: Any) -> "ResolvedCall":
    """A tuple of unknown length, as the index of one item of an array."""
    result = types.UniTuple(types.int64, array.ndim)

    def emit(code: Emitter, given: Operand, _: Operand) -> Any:
        size, item_at = opened(code, given)
        is_wrong = code.builder.icmp_signed("!=", size, I64(array.ndim))
        code.fail_if(is_wrong, IndexError, f"the index does not have {array.ndim} parts")
        parts = [code.word(item_at(I64(axis))) for axis in range(array.ndim)]
        return code.context.make_tuple(code.builder, result, parts)

    return emitting(result, [items, array], emit)
