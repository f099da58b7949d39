"""Shortcuts that sum up an array, or find things in one."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import cgutils, types

from plyforge.jit.runtime.array_access import (
    NUMBER,
    ArrayAccess,
    each_element,
    if_plain,
    is_plain,
)
from plyforge.jit.runtime.emitter import (
    I64,
    WHOLE,
    Emitter,
    Operand,
    boolean,
    integer,
    shortcut,
)


@dataclass(frozen=True)
class _Reduction:
    dtype: Any
    first: Any
    step: Callable[[Emitter, Any, Operand], Any]
    takes: Any = NUMBER

    def whole_type(self, array: Any) -> Any:
        return (
            self.dtype
            if isinstance(array.dtype, self.takes) and array.dtype != types.uint64
            else None
        )

    def whole(self, code: Emitter, array: Operand) -> Operand:
        total = code.variable(self.first)
        with each_element(code, array) as element:
            code.builder.store(self.step(code, code.builder.load(total), element), total)
        return Operand(self.dtype, code.builder.load(total))

    def along_type(self, array: Any, axis: Any) -> Any:
        has_axis = array.ndim > 1 and -array.ndim <= axis.literal_value < array.ndim
        is_taken = has_axis and self.whole_type(array) is not None
        return types.Array(self.dtype, array.ndim - 1, "C") if is_taken else None

    def along(self, code: Emitter, array: Operand, axis: Operand) -> Operand:
        builder, source = code.builder, ArrayAccess(code, array)
        place = axis.type.literal_value % array.type.ndim
        shape = [*source.shape[:place], *source.shape[place + 1 :]]
        totals = ArrayAccess.new(code, code.result_type, shape)
        with totals.indices() as indices:
            total = code.variable(self.first)
            with cgutils.for_range(builder, source.shape[place]) as loop:
                element = source[[*indices[:place], loop.index, *indices[place:]]]
                builder.store(self.step(code, builder.load(total), element), total)
            totals[indices] = Operand(self.dtype, builder.load(total))
        return totals.operand

    def declare(self, *operations: Any) -> "_Reduction":
        shortcut(*operations, taking=[types.Array], result=if_plain(self.whole_type))(self.whole)
        with_axis = [types.Array, types.IntegerLiteral]
        shortcut(*operations, taking=with_axis, result=if_plain(self.along_type))(self.along)
        return self


def _is_set(code: Emitter, element: Operand) -> Any:
    return code.cast(element, types.boolean)


def _add(code: Emitter, total: Any, element: Operand) -> Any:
    return code.builder.add(total, code.word(element))


def _count(code: Emitter, count: Any, element: Operand) -> Any:
    return _add(code, count, boolean(_is_set(code, element)))


def _either(code: Emitter, is_found: Any, element: Operand) -> Any:
    return code.builder.or_(is_found, _is_set(code, element))


def _both(code: Emitter, holds: Any, element: Operand) -> Any:
    return code.builder.and_(holds, _is_set(code, element))


_Reduction(types.int64, I64(0), _add, takes=WHOLE).declare("sum", np.sum)
_Reduction(types.boolean, cgutils.false_bit, _either).declare("any", np.any)
_Reduction(types.boolean, cgutils.true_bit, _both).declare("all", np.all)
_COUNT = _Reduction(types.int64, I64(0), _count).declare(np.count_nonzero)


@shortcut(operator.contains, taking=[types.Array, NUMBER], result=if_plain(types.boolean))
def _contains(code: Emitter, array: Operand, wanted: Operand) -> Operand:
    def step(code: Emitter, is_found: Any, element: Operand) -> Any:
        return code.builder.or_(is_found, code.equal(element, wanted))

    return _Reduction(types.boolean, cgutils.false_bit, step).whole(code, array)


def _product_type(a: Any, b: Any) -> Any:
    """Numba multiplies only floats, and by way of SciPy."""
    are_rows = is_plain(b) and a.ndim == b.ndim == 1
    are_whole = are_rows and all(isinstance(x.dtype, types.Integer) for x in (a, b))
    return types.int64 if are_whole and types.uint64 not in (a.dtype, b.dtype) else None


@shortcut("dot", np.dot, operator.matmul, taking=[types.Array], result=if_plain(_product_type))
def _dot(code: Emitter, a: Operand, b: Operand) -> Operand:
    builder, first, second = code.builder, ArrayAccess(code, a), ArrayAccess(code, b)
    is_uneven = builder.icmp_signed("!=", first.shape[0], second.shape[0])
    code.fail_if(is_uneven, ValueError, "the arrays' shapes do not match")
    total = code.variable(I64(0))
    with first.indices() as indices:
        code.increase(total, builder.mul(code.word(first[indices]), code.word(second[indices])))
    return integer(builder.load(total))


def _equality_type(a: Any, b: Any) -> Any:
    return types.boolean if is_plain(b) and a.ndim == b.ndim else None


@shortcut(np.array_equal, taking=[types.Array], result=if_plain(_equality_type))
def _array_equal(code: Emitter, a: Operand, b: Operand) -> Operand:
    builder, first, second = code.builder, ArrayAccess(code, a), ArrayAccess(code, b)
    shapes = (
        Operand(types.UniTuple(types.int64, a.type.ndim), x.fields.shape) for x in (first, second)
    )
    is_equal = code.variable(code.equal(*shapes))
    with builder.if_then(builder.load(is_equal)), first.indices() as indices:
        is_same = code.equal(first[indices], second[indices])
        builder.store(builder.and_(builder.load(is_equal), is_same), is_equal)
    return boolean(builder.load(is_equal))


def _if_whole(result: Any) -> Callable[..., Any]:
    def typed(array: Any) -> Any:
        is_whole = isinstance(array.dtype, WHOLE) and array.dtype != types.uint64
        return (array.dtype if result is None else result) if is_whole else None

    return if_plain(typed)


def _extreme(code: Emitter, array: Operand, comparison: str) -> tuple[Operand, Operand]:
    """The least or greatest element, and its first index."""
    builder, access = code.builder, ArrayAccess(code, array)
    code.fail_if(cgutils.is_null(builder, access.fields.nitems), ValueError, "the array is empty")
    best = code.variable(code.word(access[[I64(0)] * array.type.ndim]))
    place, index = code.variable(I64(0)), code.variable(I64(0))
    with each_element(code, array) as element:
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


@shortcut(np.argwhere, taking=[types.Array], result=if_plain(types.Array(types.int64, 2, "C")))
def _argwhere(code: Emitter, array: Operand) -> Operand:
    """Every index is written, but only those of set elements are counted. That saves a branch."""
    builder, access, count = code.builder, ArrayAccess(code, array), code.variable(I64(0))
    table_type, width = types.Array(types.int64, 2, "C"), I64(array.type.ndim)
    rows = builder.add(_COUNT.whole(code, array).value, I64(1))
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


@shortcut("nonzero", np.nonzero, np.where, taking=[types.Array], result=if_plain(_nonzero_type))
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


@shortcut(np.flatnonzero, taking=[types.Array], result=if_plain(_INDICES))
def _flatnonzero(code: Emitter, array: Operand) -> Operand:
    row = code.call("ravel" if array.type.layout == "C" else "flatten", array)
    return ArrayAccess(code, _argwhere(code, row)).flat().operand
