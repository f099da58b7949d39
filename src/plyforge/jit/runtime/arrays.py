"""Shortcuts for the NumPy routines that rules use most, as plain loops over the arena's memory.

A field's shape is a constant, so the optimiser unrolls or vectorises these loops.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.typing.npydecl import parse_dtype

from plyforge.jit.runtime.arena import OUT_OF_MEMORY
from plyforge.jit.runtime.emitter import (
    ANY,
    I64,
    WHOLE,
    Emitter,
    Operand,
    boolean,
    integer,
    item_type,
    shortcut,
)
from plyforge.jit.runtime.lists import ListAccess

_NUMBER = types.Integer | types.Float | types.Boolean
_SHAPE = types.Integer | types.BaseTuple
_PYTHON_TYPES: dict[Any, Any] = {int: types.int64, float: types.float64, bool: types.boolean}


class ArrayAccess:
    """Emits accesses to an array's elements, without checking bounds."""

    def __init__(self, code: Emitter, array: Operand) -> None:
        self._code, self.operand, self.type = code, array, array.type
        self.fields = code.context.make_array(array.type)(code.context, code.builder, array.value)
        self.shape = cgutils.unpack_tuple(code.builder, self.fields.shape, array.type.ndim)

    @classmethod
    def at(
        cls, code: Emitter, array_type: Any, shape: Sequence[Any], data: Any, owner: Any
    ) -> "ArrayAccess":
        """A contiguous array in memory that is already there."""
        context, builder = code.context, code.builder
        order = -1 if array_type.layout == "C" else 1
        strides = [I64(code.size_of(array_type.dtype))]
        for length in shape[::order][:-1]:
            strides.append(builder.mul(strides[-1], length))
        fields = context.make_array(array_type)(context, builder)
        data = builder.bitcast(data, fields.data.type)
        context.populate_array(
            fields,
            data=data,
            shape=list(shape),
            strides=strides[::order],
            itemsize=strides[0],
            meminfo=owner,
        )
        return cls(code, Operand(array_type, fields._getvalue()))

    @classmethod
    def new(cls, code: Emitter, array_type: Any, shape: Sequence[Any]) -> "ArrayAccess":
        builder, size = code.builder, I64(code.size_of(array_type.dtype))
        for length in shape:
            product = builder.smul_with_overflow(size, length)
            code.fail_if(builder.extract_value(product, 1), MemoryError, OUT_OF_MEMORY)
            size = builder.extract_value(product, 0)
        owner = code.context.nrt.meminfo_alloc(builder, size)
        return cls.at(code, array_type, shape, code.context.nrt.meminfo_data(builder, owner), owner)

    def flat(self) -> "ArrayAccess":
        """A contiguous array as one row, in the order of its memory."""
        fields, row_type = self.fields, types.Array(self.type.dtype, 1, "C")
        return self.at(self._code, row_type, [fields.nitems], fields.data, fields.meminfo)

    def _pointer(self, indices: Sequence[Any]) -> Any:
        code = self._code
        return cgutils.get_item_pointer(code.context, code.builder, self.type, self.fields, indices)

    def __getitem__(self, indices: Sequence[Any]) -> Operand:
        return self._code.load_item(self.type.dtype, self._pointer(indices))

    def __setitem__(self, indices: Sequence[Any], item: Operand) -> None:
        self._code.store_item(self.type.dtype, self._pointer(indices), item)

    def checked(self, index: Operand) -> list[Any]:
        """The indices from zero that a user's number, or tuple of them, stands for."""
        code = self._code
        given = code.members(index) if isinstance(index.type, types.BaseTuple) else [index]
        pairs = zip(given, self.shape, strict=False)
        return [code.checked_index(i, length, "index is out of bounds") for i, length in pairs]

    def row(self, row_type: Any, indices: Sequence[Any]) -> "ArrayAccess":
        """The part of a contiguous array that fewer indices than its dimensions pick."""
        start = self._pointer([*indices, *[I64(0)] * row_type.ndim])
        return self.at(self._code, row_type, self.shape[len(indices) :], start, self.fields.meminfo)

    def indices(self) -> Any:
        """Run the code of a block for each tuple of indices."""
        return cgutils.loop_nest(self._code.builder, self.shape, I64)

    def broadcast(self, indices: Sequence[Any]) -> Operand:
        """The element that meets the one at `indices` of an array at least as large."""
        builder = self._code.builder
        pairs = zip(indices[len(indices) - self.type.ndim :], self.shape, strict=True)
        return self[[builder.select(_is_one(builder, length), I64(0), i) for i, length in pairs]]

    def require_fit(self, shape: Sequence[Any]) -> None:
        """Raise an error unless it can be broadcast to a shape."""
        builder = self._code.builder
        for own, other in zip(self.shape[::-1], shape[::-1], strict=False):
            fits = builder.or_(builder.icmp_signed("==", own, other), _is_one(builder, own))
            self._code.fail_if(builder.not_(fits), ValueError, "the arrays' shapes do not match")


def _is_one(builder: Any, length: Any) -> Any:
    return builder.icmp_signed("==", length, I64(1))


def is_plain(array: Any) -> bool:
    return isinstance(array, types.Array) and array.ndim > 0 and isinstance(array.dtype, _NUMBER)


def _if_plain(result: Any) -> Callable[..., Any]:
    """The type of an operation on an array of numbers, given it or a function that makes it."""

    def typed(array: Any, *others: Any, **named: Any) -> Any:
        if not is_plain(array):
            return None
        return result if isinstance(result, types.Type) else result(array, *others, **named)

    return typed


@contextmanager
def _each_element(code: Emitter, array: Operand) -> Iterator[Operand]:
    access = ArrayAccess(code, array)
    if array.type.layout == "C":
        access = access.flat()
    with access.indices() as indices:
        yield access[indices]


def _fill(
    target: ArrayAccess, sources: Sequence[ArrayAccess], compute: Callable[..., Operand]
) -> Operand:
    """Set each element of a new array to a function of those of others, of its own shape."""
    result, layout = target.operand, target.type.layout
    if all(source.type.layout == layout for source in sources):
        target, sources = target.flat(), [source.flat() for source in sources]
    with target.indices() as indices:
        target[indices] = compute(*(source[indices] for source in sources))
    return result


def map_elements(
    code: Emitter, result_type: Any, arrays: Sequence[Operand], compute: Callable[..., Operand]
) -> Operand:
    """A new array of a function of the elements of others, broadcast as NumPy does."""
    builder, sources = code.builder, [ArrayAccess(code, array) for array in arrays]
    if len(sources) == 1:
        return _fill(ArrayAccess.new(code, result_type, sources[0].shape), sources, compute)
    shape = [I64(1)] * result_type.ndim
    for source in sources:
        for axis, length in enumerate(source.shape, start=-source.type.ndim):
            shape[axis] = builder.select(_is_one(builder, length), shape[axis], length)
    for source in sources:
        source.require_fit(shape)
    target = ArrayAccess.new(code, result_type, shape)
    with target.indices() as indices:
        target[indices] = compute(*(source.broadcast(indices) for source in sources))
    return target.operand


# Indexing by whole numbers


def _indexed_type(array: Any, index: Any) -> Any:
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    if not all(isinstance(part, types.Integer) for part in parts) or len(parts) > array.ndim:
        return None
    if len(parts) == array.ndim:
        return array.dtype
    row = types.Array(array.dtype, array.ndim - len(parts), "C", readonly=not array.mutable)
    return row if array.layout == "C" else None


@shortcut(operator.getitem, taking=[types.Array, _SHAPE], result=_if_plain(_indexed_type))
def _getitem(code: Emitter, array: Operand, index: Operand) -> Operand:
    access = ArrayAccess(code, array)
    if isinstance(code.result_type, types.Array):
        return access.row(code.result_type, access.checked(index)).operand
    return access[access.checked(index)]


def _setitem_type(array: Any, index: Any, item: Any) -> Any:
    return types.none if array.mutable and _indexed_type(array, index) == array.dtype else None


@shortcut(operator.setitem, taking=[types.Array, _SHAPE, _NUMBER], result=_if_plain(_setitem_type))
def _setitem(code: Emitter, array: Operand, index: Operand, item: Operand) -> None:
    access = ArrayAccess(code, array)
    access[access.checked(index)] = item


# Making arrays


def _dtype(given: Any, default: Any) -> Any:
    if given is None:
        return default
    dtype = _PYTHON_TYPES.get(getattr(given, "typing_key", None))
    if dtype is None and isinstance(given, types.DTypeSpec):
        dtype = parse_dtype(given)
    return dtype if isinstance(dtype, _NUMBER) else None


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
        return _fill(_shaped(code, shape), [], lambda: integer(I64(value)))

    @shortcut(*by_example, taking=[types.Array, ANY], result=_if_plain(_like_type))
    def alike(code: Emitter, array: Operand, dtype: Operand | None = None) -> Operand:
        made = ArrayAccess.new(code, code.result_type, ArrayAccess(code, array).shape)
        return _fill(made, [], lambda: integer(I64(value)))


# Even an empty array is cleared, so that rules which read it too soon are still repeatable.
_declare_constant(0, [np.zeros, np.empty], [np.zeros_like, np.empty_like])
_declare_constant(1, [np.ones], [np.ones_like])


def _full_type(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _shaped_type(shape, dtype, default=fill_value)


@shortcut(np.full, taking=[_SHAPE, _NUMBER, ANY], result=_full_type)
def _full(
    code: Emitter, shape: Operand, fill_value: Operand, dtype: Operand | None = None
) -> Operand:
    return _fill(_shaped(code, shape), [], lambda: fill_value)


@shortcut("copy", np.copy, taking=[types.Array], result=_if_plain(_like_type))
@shortcut("astype", np.array, taking=[types.Array, ANY], result=_if_plain(_like_type))
def _copy(code: Emitter, array: Operand, dtype: Operand | None = None) -> Operand:
    return map_elements(code, code.result_type, [array], lambda element: element)


def _row_type(items: Any, dtype: Any = None) -> Any:
    item = item_type(items)
    return _array_type(_dtype(dtype, item), 1) if isinstance(item, _NUMBER) else None


@shortcut(np.array, taking=[types.List | types.UniTuple | types.RangeType, ANY], result=_row_type)
def _row(code: Emitter, items: Operand, dtype: Operand | None = None) -> Operand:
    made = ArrayAccess.new(code, code.result_type, [code.word(code.call(len, items))])
    index = code.variable(I64(0))
    with code.each(items) as (item, _):
        made[[code.builder.load(index)]] = item
        code.increase(index, I64(1))
    return made.operand


@shortcut(np.arange, taking=[types.Integer], result=types.Array(types.int64, 1, "C"))
def _arange(code: Emitter, first: Operand, *others: Operand) -> Operand:
    return _row(code, code.call(range, *(integer(code.word(n)) for n in (first, *others))))


def _flat_type(array: Any) -> Any:
    return types.Array(array.dtype, 1, "C")


@shortcut("flatten", taking=[types.Array], result=_if_plain(_flat_type))
def _flatten(code: Emitter, array: Operand) -> Operand:
    return ArrayAccess(code, code.call("copy", array)).flat().operand


def _ravel_type(array: Any) -> Any:
    return _flat_type(array).copy(readonly=not array.mutable) if array.layout == "C" else None


@shortcut("ravel", np.ravel, taking=[types.Array], result=_if_plain(_ravel_type))
def _ravel(code: Emitter, array: Operand) -> Operand:
    return Operand(code.result_type, ArrayAccess(code, array).flat().operand.value)


def _list_type(array: Any) -> Any:
    dtype = types.int64 if isinstance(array.dtype, types.Integer) else array.dtype
    return types.List(dtype) if array.ndim == 1 else None


@shortcut("tolist", taking=[types.Array], result=_if_plain(_list_type))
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
        is_source = isinstance(item_type(source), _NUMBER)
    return types.none if array.mutable and is_view and dimensions > 0 and is_source else None


@shortcut(
    operator.setitem,
    taking=[types.Array, ANY, types.Array | types.List | types.UniTuple | types.RangeType],
    result=_if_plain(_assignment_type),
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


# Reductions


def _fold(code: Emitter, array: Operand, first: Any, step: Callable[[Any, Operand], Any]) -> Any:
    total = code.variable(first)
    with _each_element(code, array) as element:
        code.builder.store(step(code.builder.load(total), element), total)
    return code.builder.load(total)


def _is_set(code: Emitter, element: Operand) -> Any:
    return code.cast(element, types.boolean)


def _if_whole(result: Any) -> Callable[..., Any]:
    def typed(array: Any) -> Any:
        is_whole = isinstance(array.dtype, WHOLE) and array.dtype != types.uint64
        return (array.dtype if result is None else result) if is_whole else None

    return _if_plain(typed)


@shortcut("sum", np.sum, taking=[types.Array], result=_if_whole(types.int64))
def _sum(code: Emitter, array: Operand) -> Operand:
    return integer(
        _fold(code, array, I64(0), lambda total, x: code.builder.add(total, code.word(x)))
    )


@shortcut(np.count_nonzero, taking=[types.Array], result=_if_plain(types.int64))
def _count_nonzero(code: Emitter, array: Operand) -> Operand:
    def step(count: Any, element: Operand) -> Any:
        return code.builder.add(count, code.builder.zext(_is_set(code, element), I64))

    return integer(_fold(code, array, I64(0), step))


@shortcut("any", np.any, taking=[types.Array], result=_if_plain(types.boolean))
def _any(code: Emitter, array: Operand) -> Operand:
    def step(is_found: Any, element: Operand) -> Any:
        return code.builder.or_(is_found, _is_set(code, element))

    return boolean(_fold(code, array, cgutils.false_bit, step))


@shortcut("all", np.all, taking=[types.Array], result=_if_plain(types.boolean))
def _all(code: Emitter, array: Operand) -> Operand:
    def step(holds: Any, element: Operand) -> Any:
        return code.builder.and_(holds, _is_set(code, element))

    return boolean(_fold(code, array, cgutils.true_bit, step))


@shortcut(operator.contains, taking=[types.Array, _NUMBER], result=_if_plain(types.boolean))
def _contains(code: Emitter, array: Operand, wanted: Operand) -> Operand:
    def step(is_found: Any, element: Operand) -> Any:
        return code.builder.or_(is_found, code.equal(element, wanted))

    return boolean(_fold(code, array, cgutils.false_bit, step))


def _extreme(code: Emitter, array: Operand, comparison: str) -> tuple[Operand, Operand]:
    """The least or greatest element, and its first index."""
    builder, access = code.builder, ArrayAccess(code, array)
    code.fail_if(cgutils.is_null(builder, access.fields.nitems), ValueError, "the array is empty")
    best = code.variable(code.word(access[[I64(0)] * array.type.ndim]))
    place, index = code.variable(I64(0)), code.variable(I64(0))
    with _each_element(code, array) as element:
        with builder.if_then(
            builder.icmp_signed(comparison, code.word(element), builder.load(best))
        ):
            builder.store(code.word(element), best)
            builder.store(builder.load(index), place)
        code.increase(index, I64(1))
    return integer(builder.load(best)), integer(builder.load(place))


def _declare_extreme(name: str, comparison: str) -> None:
    @shortcut(name, getattr(np, name), taking=[types.Array], result=_if_whole(None))
    def extreme(code: Emitter, array: Operand) -> Operand:
        return code.converted(_extreme(code, array, comparison)[0], code.result_type)

    method = f"arg{name}"

    @shortcut(method, getattr(np, method), taking=[types.Array], result=_if_whole(types.int64))
    def place(code: Emitter, array: Operand) -> Operand:
        return _extreme(code, array, comparison)[1]


_declare_extreme("min", "<")
_declare_extreme("max", ">")


# Finding the elements that are set

_INDICES = types.Array(types.int64, 1, "C")


@shortcut(np.argwhere, taking=[types.Array], result=_if_plain(types.Array(types.int64, 2, "C")))
def _argwhere(code: Emitter, array: Operand) -> Operand:
    """Every index is written, but only those of set elements are counted. That saves a branch."""
    builder, access, count = code.builder, ArrayAccess(code, array), code.variable(I64(0))
    table_type, width = types.Array(types.int64, 2, "C"), I64(array.type.ndim)
    rows = builder.add(_count_nonzero(code, array).value, I64(1))
    found = ArrayAccess.new(code, table_type, [rows, width])
    with access.indices() as indices:
        row = builder.load(count)
        for axis, index in enumerate(indices):
            found[row, I64(axis)] = integer(index)
        code.increase(count, builder.zext(_is_set(code, access[indices]), I64))
    shape, fields = [builder.load(count), width], found.fields
    return ArrayAccess.at(code, table_type, shape, fields.data, fields.meminfo).operand


def _nonzero_type(array: Any) -> Any:
    return types.UniTuple(_INDICES, array.ndim)


@shortcut("nonzero", np.nonzero, np.where, taking=[types.Array], result=_if_plain(_nonzero_type))
def _nonzero(code: Emitter, array: Operand) -> Operand:
    found = ArrayAccess(code, _argwhere(code, array))
    columns = [found.flat()]
    if array.type.ndim > 1:
        columns = [ArrayAccess.new(code, _INDICES, found.shape[:1]) for _ in range(array.type.ndim)]
        with columns[0].indices() as (row,):
            for axis, column in enumerate(columns):
                column[[row]] = found[row, I64(axis)]
    values = [column.operand.value for column in columns]
    return Operand(
        code.result_type, code.context.make_tuple(code.builder, code.result_type, values)
    )


@shortcut(np.flatnonzero, taking=[types.Array], result=_if_plain(_INDICES))
def _flatnonzero(code: Emitter, array: Operand) -> Operand:
    row = code.call("ravel" if array.type.layout == "C" else "flatten", array)
    return ArrayAccess(code, _argwhere(code, row)).flat().operand
