"""Shortcuts that index, make and assign arrays."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import types
from numba.core.typing.npydecl import parse_dtype

from plyforge.jit.runtime.array_access import (
    NUMBER,
    ArrayAccess,
    fill,
    if_plain,
    is_plain,
    map_elements,
    unravelled,
)
from plyforge.jit.runtime.emitter import (
    ANY,
    I64,
    Emitter,
    Operand,
    integer,
    item_type,
    iternext_type,
    shortcut,
    unified,
)
from plyforge.jit.runtime.lists import ListAccess

_SHAPE = types.Integer | types.BaseTuple
_PYTHON_TYPES: dict[Any, Any] = {int: types.int64, float: types.float64, bool: types.boolean}


# Indexing by whole numbers


def _indexed_type(array: Any, index: Any) -> Any:
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    if not all(isinstance(part, types.Integer) for part in parts) or len(parts) > array.ndim:
        return None
    if len(parts) == array.ndim:
        return array.dtype
    row = types.Array(array.dtype, array.ndim - len(parts), "C", readonly=not array.mutable)
    return row if array.layout == "C" else None


@shortcut(operator.getitem, taking=[types.Array, _SHAPE], result=if_plain(_indexed_type))
def _getitem(code: Emitter, array: Operand, index: Operand) -> Operand:
    access = ArrayAccess(code, array)
    if isinstance(code.result_type, types.Array):
        return access.row(code.result_type, access.checked(index)).operand
    return access[access.checked(index)]


def _setitem_type(array: Any, index: Any, item: Any) -> Any:
    return types.none if array.mutable and _indexed_type(array, index) == array.dtype else None


@shortcut(operator.setitem, taking=[types.Array, _SHAPE, NUMBER], result=if_plain(_setitem_type))
def _setitem(code: Emitter, array: Operand, index: Operand, item: Operand) -> None:
    access = ArrayAccess(code, array)
    access[access.checked(index)] = item


def _next_type(iterator: Any) -> Any:
    array = iterator.array_type
    return iternext_type(iterator) if is_plain(array) and array.ndim == 1 else None


@shortcut("iternext", taking=[types.ArrayIterator], result=_next_type)
def _next(code: Emitter, iterator: Operand) -> Operand:
    """Unlike Numba's, this load is known to leave the size of every list alone."""
    builder = code.builder
    state = code.context.make_helper(builder, iterator.type, iterator.value)
    items = ArrayAccess(code, Operand(iterator.type.array_type, state.array))
    index = builder.load(state.index)
    with code.iteration(builder.icmp_signed("<", index, items.shape[0])) as step:
        step.first = items[[index]].value
        code.increase(state.index, I64(1))
    return Operand(code.result_type, step._getvalue())


def _flat_place(code: Emitter, flat: Operand, index: Operand) -> tuple[ArrayAccess, list[Any]]:
    """The array and the indices that `array.flat[index]` stands for. Numba would not check it."""
    state = code.context.make_helper(code.builder, flat.type, flat.value)
    access = ArrayAccess(code, Operand(flat.type.array_type, state.array))
    place = code.checked_index(index, access.fields.nitems, "index is out of bounds")
    if access.type.layout == "C":
        return access.flat(), [place]
    return access, unravelled(code.builder, place, access.shape)


@shortcut(operator.getitem, taking=[types.NumpyFlatType, types.Integer], result=item_type)
def _flat_getitem(code: Emitter, flat: Operand, index: Operand) -> Operand:
    access, indices = _flat_place(code, flat, index)
    return access[indices]


def _flat_setitem_type(flat: Any, index: Any, item: Any) -> Any:
    return types.none if flat.array_type.mutable else None


@shortcut(
    operator.setitem, taking=[types.NumpyFlatType, types.Integer, NUMBER], result=_flat_setitem_type
)
def _flat_setitem(code: Emitter, flat: Operand, index: Operand, item: Operand) -> None:
    access, indices = _flat_place(code, flat, index)
    access[indices] = item


# Making arrays


def _dtype(given: Any, default: Any) -> Any:
    if given is None:
        return default
    dtype = _PYTHON_TYPES.get(getattr(given, "typing_key", None))
    if dtype is None and isinstance(given, types.DTypeSpec):
        dtype = parse_dtype(given)
    return dtype if isinstance(dtype, NUMBER) else None


def _array_type(dtype: Any, dimensions: int) -> Any:
    return types.Array(dtype, dimensions, "C") if dtype is not None and dimensions else None


def _shaped_type(shape: Any, dtype: Any = None, default: Any = types.float64) -> Any:
    lengths = shape if isinstance(shape, types.BaseTuple) else [shape]
    if not all(isinstance(length, types.Integer) for length in lengths):
        return None
    return _array_type(_dtype(dtype, default), len(lengths))


def _like_type(array: Any, dtype: Any = None) -> Any:
    return _array_type(_dtype(dtype, array.dtype), array.ndim)


def _shaped(code: Emitter, shape: Operand) -> ArrayAccess:
    given = code.members(shape) if isinstance(shape.type, types.BaseTuple) else [shape]
    lengths = [code.word(length) for length in given]
    for length in lengths:
        is_negative = code.builder.icmp_signed("<", length, I64(0))
        code.fail_if(is_negative, ValueError, "an array's length cannot be negative")
    return ArrayAccess.new(code, code.result_type, lengths)


def _declare_constant(value: int, by_shape: Sequence[Any], by_example: Sequence[Any]) -> None:
    @shortcut(*by_shape, taking=[_SHAPE, ANY], result=_shaped_type)
    def shaped(code: Emitter, shape: Operand, dtype: Operand | None = None) -> Operand:
        return fill(_shaped(code, shape), [], lambda: integer(I64(value)))

    @shortcut(*by_example, taking=[types.Array, ANY], result=if_plain(_like_type))
    def alike(code: Emitter, array: Operand, dtype: Operand | None = None) -> Operand:
        made = ArrayAccess.new(code, code.result_type, ArrayAccess(code, array).shape)
        return fill(made, [], lambda: integer(I64(value)))


# Even an empty array is cleared, so that rules which read it too soon are still repeatable.
_declare_constant(0, [np.zeros, np.empty], [np.zeros_like, np.empty_like])
_declare_constant(1, [np.ones], [np.ones_like])


def _full_type(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _shaped_type(shape, dtype, default=fill_value)


@shortcut(np.full, taking=[_SHAPE, NUMBER, ANY], result=_full_type)
def _full(
    code: Emitter, shape: Operand, fill_value: Operand, dtype: Operand | None = None
) -> Operand:
    code.context.check_fit(code.builder, fill_value.value, fill_value.type, code.result_type.dtype)
    return fill(_shaped(code, shape), [], lambda: fill_value)


@shortcut("copy", np.copy, taking=[types.Array], result=if_plain(_like_type))
@shortcut("astype", np.array, taking=[types.Array, ANY], result=if_plain(_like_type))
def _copy(code: Emitter, array: Operand, dtype: Operand | None = None) -> Operand:
    return map_elements(code, code.result_type, [array], lambda element: element)


def _row_type(items: Any, dtype: Any = None) -> Any:
    item = item_type(items)
    return _array_type(_dtype(dtype, item), 1) if isinstance(item, NUMBER) else None


@shortcut(np.array, taking=[types.List | types.UniTuple | types.RangeType, ANY], result=_row_type)
def _row(code: Emitter, items: Operand, dtype: Operand | None = None) -> Operand:
    made = ArrayAccess.new(code, code.result_type, [code.word(code.call(len, items))])
    index = code.variable(I64(0))
    with code.each(items) as (item, _):
        made[[code.builder.load(index)]] = item
        code.increase(index, I64(1))
    return made.operand


def _padded_type(array: Any, pad_width: Any, constant_values: Any = None) -> Any:
    return _like_type(array)


@shortcut(np.pad, taking=[types.Array, types.Integer, NUMBER], result=if_plain(_padded_type))
def _pad(
    code: Emitter, array: Operand, pad_width: Operand, *, constant_values: Operand | None = None
) -> Operand:
    builder, source, width = code.builder, ArrayAccess(code, array), code.word(pad_width)
    code.fail_if(builder.icmp_signed("<", width, I64(0)), ValueError, "the width is negative")
    shape = [builder.add(length, builder.add(width, width)) for length in source.shape]
    padded = ArrayAccess.new(code, code.result_type, shape)
    fill(padded, [], lambda: constant_values or integer(I64(0)))
    with source.indices() as indices:
        padded[[builder.add(index, width) for index in indices]] = source[indices]
    return padded.operand


@shortcut(np.arange, taking=[types.Integer], result=types.Array(types.int64, 1, "C"))
def _arange(code: Emitter, first: Operand, *others: Operand) -> Operand:
    return _row(code, code.call(range, *(integer(code.word(n)) for n in (first, *others))))


def _flat_type(array: Any) -> Any:
    return types.Array(array.dtype, 1, "C")


@shortcut("flatten", taking=[types.Array], result=if_plain(_flat_type))
def _flatten(code: Emitter, array: Operand) -> Operand:
    return ArrayAccess(code, code.call("copy", array)).flat().operand


def _ravel_type(array: Any) -> Any:
    return _flat_type(array).copy(readonly=not array.mutable) if array.layout == "C" else None


@shortcut("ravel", np.ravel, taking=[types.Array], result=if_plain(_ravel_type))
def _ravel(code: Emitter, array: Operand) -> Operand:
    return Operand(code.result_type, ArrayAccess(code, array).flat().operand.value)


def _list_type(array: Any) -> Any:
    dtype = types.int64 if isinstance(array.dtype, types.Integer) else array.dtype
    return types.List(dtype) if array.ndim == 1 else None


@shortcut("tolist", taking=[types.Array], result=if_plain(_list_type))
def _tolist(code: Emitter, array: Operand) -> Operand:
    return code.construct(list, array)


# Assigning to a slice


def _assignment_type(array: Any, index: Any, source: Any) -> Any:
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    dimensions = array.ndim - sum(isinstance(part, types.Integer) for part in parts)
    is_view = all(
        isinstance(part, types.Integer | types.SliceType | types.EllipsisType) for part in parts
    )
    if isinstance(source, types.Array):
        is_source = is_plain(source) and source.ndim <= dimensions
    else:
        is_source = isinstance(item_type(source), NUMBER)
    return types.none if array.mutable and is_view and dimensions > 0 and is_source else None


@shortcut(
    operator.setitem,
    taking=[types.Array, ANY, types.Array | types.List | types.UniTuple | types.RangeType],
    result=if_plain(_assignment_type),
)
def _assign(code: Emitter, array: Operand, index: Operand, items: Operand) -> None:
    target = ArrayAccess(code, code.call(operator.getitem, array, index))
    if isinstance(items.type, types.List):
        listed = ListAccess.of(code, items)
        shape, data = [listed.header["size"]], listed.pointer(I64(0))
        source = ArrayAccess.at(code, _row_type(items.type), shape, data, None)
    else:
        source = ArrayAccess(code, code.call(np.array, items))  # a copy, in case the two overlap
    source.require_fit(target.shape)
    with target.indices() as indices:
        target[indices] = source.broadcast(indices)


# Choosing between two


def _where_type(condition: Any, *choices: Any) -> Any:
    dtype = unified(*(getattr(choice, "dtype", choice) for choice in choices))
    dimensions = max(getattr(given, "ndim", 0) for given in (condition, *choices))
    return _array_type(dtype, dimensions) if isinstance(dtype, NUMBER) else None


@shortcut(np.where, taking=[types.Array, types.Array | NUMBER], result=if_plain(_where_type))
def _where(code: Emitter, condition: Operand, if_set: Operand, if_clear: Operand) -> Operand:
    given, dtype = (condition, if_set, if_clear), code.result_type.dtype

    def choose(*elements: Operand) -> Operand:
        remaining = iter(elements)
        test, a, b = (next(remaining) if is_plain(each.type) else each for each in given)
        values = code.cast(test, types.boolean), code.cast(a, dtype), code.cast(b, dtype)
        return Operand(dtype, code.builder.select(*values))

    return map_elements(code, code.result_type, [g for g in given if is_plain(g.type)], choose)
