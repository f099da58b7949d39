"""The LLVM code for what all sequences share: their length, their items and equality.

Besides Numba's lists, tuples, ranges and arrays there are two more. A `Table` is a constant list or
tuple, and a `LongTuple` is a tuple whose length is not known when compiling.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models, register_default

from plyforge.jit.classes import is_named_tuple, original_of
from plyforge.jit.runtime.emitter import I64, Emitter, Operand, integer
from plyforge.jit.runtime.lists import ListAccess


class Table(types.IterableType):
    """A pointer to items that never change, and their number, which is `length` if that is set.

    Items that are themselves tables lie one after another.
    """

    def __init__(self, dtype: Any, is_tuple: bool = False, length: int | None = None) -> None:
        self.dtype, self.is_tuple, self.length = dtype, is_tuple, length
        super().__init__(f"Table({dtype}, {is_tuple}, {length})")

    @property
    def key(self) -> Any:
        return self.dtype, self.is_tuple, self.length

    @property
    def iterator_type(self) -> Any:
        return TableIterator(self)

    def unify(self, context: Any, other: Any) -> "Table | None":
        """Two constants share a type without being copied if their items are laid out alike."""
        if not isinstance(other, Table):
            return None
        dtype = self.dtype if self.dtype == other.dtype else None
        if isinstance(self.dtype, Table):
            dtype = self.dtype.unify(context, other.dtype)
        length = self.length if self.length == other.length else None
        return None if dtype is None else Table(dtype, self.is_tuple and other.is_tuple, length)


class TableIterator(types.SimpleIteratorType):
    def __init__(self, table: Table) -> None:
        self.table, self.length = table, table.length
        super().__init__(f"iter({table})", table.dtype)

    @property
    def key(self) -> Any:
        return self.table


class LongTuple(types.List):
    """A list that the user has made with `tuple()`, and that compares and indexes as a tuple."""

    is_tuple = True

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"LongTuple({dtype})"

    def __unliteral__(self) -> Any:
        return self

    def unify(self, context: Any, other: Any) -> Any:
        """So a set of these can be asked about a tuple that is written out."""
        if not is_tuple(other) or element_type(other) is None:
            return super().unify(context, other)
        dtype = context.unify_pairs(self.dtype, other.dtype)
        return None if dtype is None else LongTuple(dtype)


register_default(LongTuple)(models.ListModel)


@register_default(Table)
class _TableModel(models.StructModel):
    def __init__(self, manager: Any, table: Table) -> None:
        super().__init__(manager, table, [("items", types.voidptr), ("size", types.intp)])


@register_default(TableIterator)
class _TableIteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: TableIterator) -> None:
        members = [("table", iterator.table), ("index", types.EphemeralPointer(types.intp))]
        super().__init__(manager, iterator, members)


def element_type(sequence: Any) -> Any:
    """The type of a sequence's items; None if it is no sequence, or they are of several types."""
    if isinstance(sequence, Table | types.List | types.UniTuple | types.NamedUniTuple):
        return None if isinstance(sequence, types.LiteralList) else sequence.dtype
    return types.int64 if isinstance(sequence, types.RangeType) else None


def is_tuple(sequence: Any) -> bool:
    return isinstance(sequence, types.BaseTuple) or getattr(sequence, "is_tuple", False)


def opened(code: Emitter, sequence: Operand) -> tuple[Any, Callable[[Any], Operand]]:
    """The length of a list, table, range or string, and what loads an item, unchecked."""
    builder, kind = code.builder, sequence.type
    if isinstance(kind, types.List):
        items = ListAccess.of(code, sequence)
        return items.header["size"], items.__getitem__
    if isinstance(kind, types.RangeType):
        return _opened_range(code, sequence)
    if isinstance(kind, types.UnicodeType):
        return _opened_string(code, sequence)
    pointer, size = (builder.extract_value(sequence.value, part) for part in range(2))
    size = size if kind.length is None else I64(kind.length)
    first = builder.bitcast(pointer, code.context.get_data_type(kind.dtype).as_pointer())
    return size, lambda index: code.load_item(kind.dtype, builder.gep(first, [index]))


def _opened_range(code: Emitter, numbers: Operand) -> tuple[Any, Callable[[Any], Operand]]:
    builder = code.builder
    bounds = (builder.extract_value(numbers.value, part) for part in range(3))
    start, stop, step = (code.word(Operand(numbers.type.dtype, bound)) for bound in bounds)
    code.fail_if(cgutils.is_null(builder, step), ValueError, "range() arg 3 must not be zero")
    sign = builder.select(builder.icmp_signed("<", step, I64(0)), I64(-1), I64(1))
    size = builder.sdiv(builder.add(builder.sub(stop, start), builder.sub(step, sign)), step)
    size = builder.select(builder.icmp_signed("<", size, I64(0)), I64(0), size)
    return size, lambda index: integer(builder.add(start, builder.mul(index, step)))


def _opened_string(code: Emitter, text: Operand) -> tuple[Any, Callable[[Any], Operand]]:
    """Its items are code points, which Numba keeps in one, two or four bytes each."""
    builder, parts = code.builder, code.context.make_helper(code.builder, text.type, text.value)

    def code_point(index: Any) -> Operand:
        result = code.variable(I64(0))
        for size in (1, 2, 4):
            with builder.if_then(builder.icmp_signed("==", parts.kind, parts.kind.type(size))):
                units = builder.bitcast(parts.data, ir.IntType(8 * size).as_pointer())
                builder.store(builder.zext(builder.load(builder.gep(units, [index])), I64), result)
        return integer(builder.load(result))

    return parts.length, code_point


def _family(kind: Any) -> object:
    """Values of two families are never equal."""
    if isinstance(kind, types.Number | types.Boolean):
        return float
    if isinstance(kind, types.BaseNamedTuple):
        cls = original_of(kind.instance_class)
        return tuple if is_named_tuple(cls) else cls
    if is_tuple(kind) or isinstance(kind, Table | types.List):
        return tuple if is_tuple(kind) else list
    return type(types.unliteral(kind))


def is_comparable(kind: Any) -> bool:
    """Whether `equal` takes it."""
    if isinstance(kind, types.Optional):
        return is_comparable(kind.type)
    if isinstance(kind, types.BaseTuple):
        return all(map(is_comparable, kind))
    if isinstance(kind, Table | types.List):
        return is_comparable(kind.dtype)
    scalars = types.Number | types.Boolean | types.NoneType | types.UnicodeType
    return isinstance(types.unliteral(kind), scalars)


def unless_none(
    code: Emitter, maybe: Operand, if_none: Any, otherwise: Callable[[Operand], Any]
) -> Any:
    """One bit that depends on a value which may be None."""
    parts = code.context.make_helper(code.builder, maybe.type, maybe.value)
    result = code.variable(if_none)
    with code.builder.if_then(cgutils.as_bool_bit(code.builder, parts.valid)):
        code.builder.store(otherwise(Operand(maybe.type.type, parts.data)), result)
    return code.builder.load(result)


def equal(code: Emitter, left: Operand, right: Operand) -> Any:
    """Python's `==`, as one bit."""
    if isinstance(right.type, types.Optional) and not isinstance(left.type, types.Optional):
        left, right = right, left
    if isinstance(left.type, types.Optional):
        if_none = equal(code, Operand(types.none, None), right)
        return unless_none(code, left, if_none, lambda value: equal(code, value, right))
    if _family(left.type) != _family(right.type):
        return cgutils.false_bit
    if left.type == types.none:
        return cgutils.true_bit
    if isinstance(right.type, types.BaseTuple):
        left, right = right, left
    if isinstance(left.type, types.BaseTuple):
        return _equals_tuple(code, left, right)
    if isinstance(left.type, Table | types.List):
        return _equal_sequences(code, left, right)
    if isinstance(types.unliteral(left.type), types.UnicodeType):
        return _equal_sequences(
            code, *(code.converted(s, types.unicode_type) for s in (left, right))
        )
    if all(isinstance(side.type, types.Integer | types.Boolean) for side in (left, right)):
        return code.builder.icmp_signed("==", code.word(left), code.word(right))
    return code.call(operator.eq, left, right).value


def _equals_tuple(code: Emitter, fixed: Operand, other: Operand) -> Any:
    builder, count = code.builder, len(fixed.type)

    def all_equal(others: list[Operand]) -> Any:
        result = cgutils.true_bit
        for pair in zip(code.members(fixed), others, strict=True):
            result = builder.and_(result, equal(code, *pair))
        return result

    if isinstance(other.type, types.BaseTuple):
        return all_equal(code.members(other)) if len(other.type) == count else cgutils.false_bit
    size, item_at = opened(code, other)
    result = code.variable(cgutils.false_bit)
    with builder.if_then(builder.icmp_signed("==", size, I64(count))):
        builder.store(all_equal([item_at(I64(index)) for index in range(count)]), result)
    return builder.load(result)


def _equal_sequences(code: Emitter, left: Operand, right: Operand) -> Any:
    builder = code.builder
    (size, left_at), (other_size, right_at) = opened(code, left), opened(code, right)
    is_same_size = builder.icmp_signed("==", size, other_size)
    result = code.variable(is_same_size)
    with builder.if_then(is_same_size), cgutils.for_range(builder, size) as loop:
        is_equal = equal(code, left_at(loop.index), right_at(loop.index))
        with builder.if_then(builder.not_(is_equal)):
            builder.store(cgutils.false_bit, result)
            loop.do_break()
    return builder.load(result)


def index_of(code: Emitter, items: Operand, wanted: Operand) -> Any:
    """The first place of an item, or -1."""
    builder = code.builder
    place, is_found = code.variable(I64(0)), code.variable(cgutils.false_bit)
    with code.each(items) as (item, loop):
        builder.store(equal(code, item, wanted), is_found)
        loop.leave_if(builder.load(is_found))
        code.increase(place, I64(1))
    return builder.select(builder.load(is_found), builder.load(place), I64(-1))
