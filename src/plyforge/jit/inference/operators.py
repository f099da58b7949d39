"""Python's meaning for operations on constant containers, and on values that may be None."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import cgutils, ir, types

from plyforge.jit import classes
from plyforge.jit.inference.constants import Constant, Lookup, part_of, place_of
from plyforge.jit.inference.conversions import common_type
from plyforge.jit.inference.generics import kernel_of, widened, without_none
from plyforge.jit.inference.sequences import (
    LongTuple,
    Table,
    element_type,
    equal,
    index_of,
    is_comparable,
    is_tuple,
    opened,
    unless_none,
)
from plyforge.jit.runtime.collection import Collection
from plyforge.jit.runtime.emitter import (
    ANY,
    I64,
    WHOLE,
    Emitter,
    Operand,
    boolean,
    integer,
    shortcut,
)
from plyforge.jit.runtime.lists import ListAccess

_SEQUENCE = Table | types.List | types.UniTuple
_NUMBER = types.Number | types.Boolean

# In a function that calls isinstance(), Numba asks for the name of each source of a variable's
# value, even on a path where it has none.
ir.UndefinedType.name = "$undefined"

# Equality, truth and class


def _comparison_type(left: Any, right: Any) -> Any:
    """Two numbers are left to Numba."""
    are_numbers = isinstance(left, _NUMBER) and isinstance(right, _NUMBER)
    is_wanted = not are_numbers and is_comparable(left) and is_comparable(right)
    return types.boolean if is_wanted else None


@shortcut(operator.eq, taking=[ANY], result=_comparison_type)
def _is_equal(code: Emitter, left: Operand, right: Operand) -> Operand:
    return boolean(equal(code, left, right))


@shortcut(operator.ne, taking=[ANY], result=_comparison_type)
def _is_unequal(code: Emitter, left: Operand, right: Operand) -> Operand:
    return boolean(code.builder.not_(equal(code, left, right)))


def _if_optional(*given: Any) -> Any:
    return types.boolean if isinstance(given[-1], types.Optional) else None


@shortcut(bool, taking=[ANY], result=_if_optional)
def _is_true(code: Emitter, maybe: Operand) -> Operand:
    return boolean(unless_none(code, maybe, cgutils.false_bit, lambda v: code.call(bool, v).value))


@shortcut(bool, taking=[ANY], result=lambda kind: _if_one_of(kind, types.Record, types.BaseTuple))
def _is_object_true(code: Emitter, value: Operand) -> Operand:
    return boolean(cgutils.bool_t(isinstance(value.type, types.Record) or len(value.type) > 0))


@shortcut(bool, taking=[ANY], result=lambda kind: _if_one_of(kind, Table, Lookup, types.RangeType))
def _has_items(code: Emitter, items: Operand) -> Operand:
    return boolean(code.builder.icmp_signed("!=", _length(code, items).value, I64(0)))


def _if_one_of(kind: Any, *kinds: type) -> Any:
    return types.boolean if isinstance(kind, kinds) else None


def _python_class(kind: Any) -> Any:
    """For the types that Numba knows nothing of, or would take for a list."""
    if isinstance(kind, Table | LongTuple):
        return tuple if kind.is_tuple else list
    return kind.python_class if isinstance(kind, Lookup | Collection) else None


def _instance_test_type(kind: Any, wanted: Any) -> Any:
    if isinstance(kind, types.Optional):
        return types.boolean
    choices = wanted if isinstance(wanted, types.BaseTuple) else [wanted]
    cls, keys = _python_class(kind), [getattr(choice, "typing_key", None) for choice in choices]
    if isinstance(kind, types.Boolean) and int in keys:  # Numba does not take a bool for an int
        return types.BooleanLiteral(True)
    return cls and types.BooleanLiteral(cls in keys)


@shortcut(isinstance, taking=[ANY], result=_instance_test_type)
def _is_instance(code: Emitter, value: Operand, wanted: Operand) -> Operand:
    def is_one(given: Operand) -> Any:
        return code.cast(code.call(isinstance, given, wanted), types.boolean)

    if isinstance(value.type, types.Optional):
        return boolean(unless_none(code, value, cgutils.false_bit, is_one))
    return boolean(cgutils.bool_t(code.result_type.literal_value))


# Sequences


@shortcut(len, taking=[Table | Lookup | types.RangeType | types.UnicodeType], result=types.int64)
def _length(code: Emitter, items: Operand) -> Operand:
    sequence = part_of(code, items, "keys") if isinstance(items.type, Lookup) else items
    return integer(opened(code, sequence)[0])


@shortcut(
    operator.getitem,
    taking=[Table | types.RangeType, WHOLE],
    result=lambda items, _: element_type(items),
)
def _item(code: Emitter, items: Operand, index: Operand) -> Operand:
    size, item_at = opened(code, items)
    return item_at(code.checked_index(index, size, "index is out of bounds"))


@shortcut(
    operator.getitem,
    taking=[types.List | types.UniTuple, types.Boolean],
    result=lambda items, _: items.dtype,
)
def _item_by_truth(code: Emitter, items: Operand, truth: Operand) -> Operand:
    return code.call(operator.getitem, items, integer(code.word(truth)))


def _searching(result: Any) -> Callable[[Any, Any], Any]:
    def typed(items: Any, wanted: Any) -> Any:
        is_plain = isinstance(items, types.UniTuple) and isinstance(wanted, types.Integer)
        return result if is_comparable(items) and is_comparable(wanted) and not is_plain else None

    return typed


@shortcut(
    operator.contains, taking=[Collection | types.Array | types.RangeType, ANY], result=_if_optional
)
def _has_unless_none(code: Emitter, items: Operand, maybe: Operand) -> Operand:
    def has(value: Operand) -> Any:
        return code.call(operator.contains, items, value).value

    return boolean(unless_none(code, maybe, cgutils.false_bit, has))


@shortcut(operator.contains, taking=[_SEQUENCE, ANY], result=_searching(types.boolean))
@shortcut(operator.contains, taking=[types.IteratorType, ANY], result=types.boolean)
def _has(code: Emitter, items: Operand, wanted: Operand) -> Operand:
    return boolean(code.builder.icmp_signed(">=", index_of(code, items, wanted), I64(0)))


@shortcut("index", taking=[_SEQUENCE, ANY], result=_searching(types.int64))
def _index(code: Emitter, items: Operand, wanted: Operand) -> Operand:
    place = index_of(code, items, wanted)
    code.fail_if(code.builder.icmp_signed("<", place, I64(0)), ValueError, "the item is not there")
    return integer(place)


@shortcut("count", taking=[_SEQUENCE, ANY], result=_searching(types.int64))
def _count(code: Emitter, items: Operand, wanted: Operand) -> Operand:
    count = code.variable(I64(0))
    with code.each(items) as (item, _):
        code.increase(count, code.builder.zext(equal(code, item, wanted), I64))
    return integer(code.builder.load(count))


def _declare_ordering(compare: Any) -> None:
    def result_type(left: Any, right: Any) -> Any:
        are_fixed = isinstance(left, types.BaseTuple) and isinstance(right, types.BaseTuple)
        is_alike = is_tuple(left) == is_tuple(right) and common_type(left, right) is not None
        return types.boolean if is_alike and is_comparable(left) and not are_fixed else None

    @shortcut(compare, taking=[_SEQUENCE], result=result_type)
    def ordering(code: Emitter, left: Operand, right: Operand) -> Operand:
        """The first items that differ decide, or else the lengths."""
        builder, shared = code.builder, common_type(left.type, right.type)
        size, left_at = opened(code, code.converted(left, shared))
        other_size, right_at = opened(code, code.converted(right, shared))
        result = code.variable(code.call(compare, integer(size), integer(other_size)).value)
        shorter = code.call(min, integer(size), integer(other_size)).value
        with cgutils.for_range(builder, shorter) as loop:
            items = left_at(loop.index), right_at(loop.index)
            with builder.if_then(builder.not_(equal(code, *items))):
                builder.store(code.call(compare, *items).value, result)
                loop.do_break()
        return boolean(builder.load(result))


for _compare in (operator.lt, operator.le, operator.gt, operator.ge):
    _declare_ordering(_compare)


def _joined_type(left: Any, right: Any) -> Any:
    are_fixed = isinstance(left, types.BaseTuple) and isinstance(right, types.BaseTuple)
    if are_fixed or not (is_tuple(left) and is_tuple(right)):
        return None
    return common_type(LongTuple(types.undefined), left, right)


@shortcut(operator.add, operator.iadd, taking=[ANY], result=_joined_type)
def _joined(code: Emitter, left: Operand, right: Operand) -> Operand:
    both = code.construct(list, code.converted(left, code.result_type))
    code.call("extend", both, code.converted(right, code.result_type))
    return both


@shortcut(operator.imul, taking=[LongTuple, WHOLE], result=lambda items, _: items)
def _repeated(code: Emitter, items: Operand, times: Operand) -> Operand:
    return code.call(operator.mul, items, times)


def _if_wider(items: Any, more: Any) -> Any:
    """Numba would cut a fraction down to add it to a list of integers."""
    are_known = items.is_precise() and more.is_precise() and not is_tuple(items)
    item = common_type(items.dtype, widened(more.dtype)) if are_known else None
    return None if item in (None, items.dtype) else types.List(item)


@shortcut(operator.iadd, taking=[types.List, _SEQUENCE], result=_if_wider)
def _extended(code: Emitter, items: Operand, more: Operand) -> Operand:
    items = code.converted(items, code.result_type)
    code.call("extend", items, more)
    return items


def _declare_extreme(function: Any, beats: Any) -> None:
    def result_type(*given: Any) -> Any:
        return common_type(*given) if len(given) > 1 else None

    @shortcut(function, taking=[types.BaseTuple], result=result_type)
    def extreme(code: Emitter, *tuples: Operand) -> Operand:
        best, *others = (code.converted(given, code.result_type) for given in tuples)
        for other in others:
            is_better = code.call(beats, other, best).value
            best = Operand(best.type, code.builder.select(is_better, other.value, best.value))
        return best


_declare_extreme(min, operator.lt)
_declare_extreme(max, operator.gt)


def _indices_type(number: Any, shape: Any) -> Any:
    return (
        types.UniTuple(types.int64, len(shape)) if isinstance(element_type(shape), WHOLE) else None
    )


@shortcut(np.unravel_index, taking=[types.Integer, types.BaseTuple], result=_indices_type)
def _unravel(code: Emitter, number: Operand, shape: Operand) -> Operand:
    rest, indices = integer(code.word(number)), list[Any]()
    for length in reversed(code.members(shape)):
        rest, index = code.members(code.call(divmod, rest, integer(code.word(length))))
        indices.insert(0, index.value)
    code.fail_if(
        cgutils.is_not_null(code.builder, rest.value), ValueError, "index is out of bounds"
    )
    return Operand(
        code.result_type, code.context.make_tuple(code.builder, code.result_type, indices)
    )


def _rows_type(array: Any) -> Any:
    return types.List(types.List(widened(array.dtype))) if array.ndim == 2 else None


@shortcut("tolist", taking=[types.Array], result=_rows_type)
def _rows(code: Emitter, array: Operand) -> Operand:
    rows = ListAccess.new(code, code.result_type)
    with code.each(array) as (row, _):
        rows.append(code.call(list, row))
    return rows.operand


# Constant sets and dicts


def _keyed(result: Callable[..., Any]) -> Callable[..., Any]:
    def typed(lookup: Lookup, key: Any, *others: Any) -> Any:
        is_found = is_comparable(lookup.keys) and is_comparable(key)
        return result(lookup, *others) if is_found else None

    return typed


def _value_type(lookup: Lookup) -> Any:
    return None if lookup.values is None else lookup.values.dtype


def _value_or_default_type(lookup: Lookup, default: Any = types.none) -> Any:
    return None if lookup.values is None else common_type(lookup.values.dtype, default)


@shortcut(operator.contains, taking=[Lookup, ANY], result=_keyed(lambda _: types.boolean))
def _has_key(code: Emitter, lookup: Operand, key: Operand) -> Operand:
    return boolean(code.builder.icmp_signed(">=", place_of(code, lookup, key), I64(0)))


def _if_dict(entries: Any, _: Any) -> Any:
    return types.boolean if classes.original_of(entries.instance_class) is dict else None


@shortcut(operator.contains, taking=[types.BaseNamedTuple, types.UnicodeType], result=_if_dict)
def _has_name(code: Emitter, entries: Operand, name: Operand) -> Operand:
    """For a dict that is kept as a tuple, because its values differ in type."""
    keys = Constant(list(entries.type.instance_class._keys), "")
    table = code.context.get_constant_generic(code.builder, keys._numba_type_, keys)
    return _has(code, Operand(keys._numba_type_, table), name)


@shortcut(operator.getitem, taking=[Lookup, ANY], result=_keyed(_value_type))
def _value(code: Emitter, lookup: Operand, key: Operand) -> Operand:
    place = place_of(code, lookup, key)
    is_missing = code.builder.icmp_signed("<", place, I64(0))
    if lookup.type.has_default:
        place = code.builder.select(is_missing, _length(code, lookup).value, place)
    else:
        code.fail_if(is_missing, KeyError, "the key is not there")
    return opened(code, part_of(code, lookup, "values"))[1](place)


@shortcut("get", taking=[Lookup, ANY], result=_keyed(_value_or_default_type))
def _get(code: Emitter, lookup: Operand, key: Operand, default: Operand | None = None) -> Operand:
    default = default or Operand(types.none, code.context.get_dummy_value())
    place, result = place_of(code, lookup, key), code.variable(code.cast(default, code.result_type))
    with code.builder.if_then(code.builder.icmp_signed(">=", place, I64(0))):
        value = opened(code, part_of(code, lookup, "values"))[1](place)
        code.builder.store(code.cast(value, code.result_type), result)
    return Operand(code.result_type, code.builder.load(result))


@shortcut("keys", taking=[Lookup], result=lambda lookup: lookup.values and lookup.keys)
def _keys(code: Emitter, lookup: Operand) -> Operand:
    return part_of(code, lookup, "keys")


@shortcut("values", taking=[Lookup], result=lambda lookup: lookup.values)
def _values(code: Emitter, lookup: Operand) -> Operand:
    values = part_of(code, lookup, "values")  # less any default
    return Operand(
        values.type, code.builder.insert_value(values.value, _length(code, lookup).value, 1)
    )


def _pairs_type(lookup: Lookup) -> Any:
    return lookup.values and types.List(types.Tuple([lookup.keys.dtype, lookup.values.dtype]))


@shortcut("items", taking=[Lookup], result=_pairs_type)
def _pairs(code: Emitter, lookup: Operand) -> Operand:
    size, key_at = opened(code, part_of(code, lookup, "keys"))
    _, value_at = opened(code, part_of(code, lookup, "values"))
    pairs, pair_type = ListAccess.new(code, code.result_type), code.result_type.dtype
    with cgutils.for_range(code.builder, size) as loop:
        parts = [key_at(loop.index).value, value_at(loop.index).value]
        pairs.append(Operand(pair_type, code.context.make_tuple(code.builder, pair_type, parts)))
    return pairs.operand


# The operators of the user's named tuples and dataclasses


def _declare_method(name: str, *operations: Any) -> None:
    def call_of(owner: Any, *others: Any) -> Any:
        method = classes.member_of(classes.original_of(owner.instance_class), name)
        return method and kernel_of(method).resolve((owner, *map(without_none, others)))

    def result_type(*given: Any) -> Any:
        call = call_of(*given)
        return call and call.result_type

    @shortcut(*operations, taking=[types.BaseNamedTuple, ANY], result=result_type)
    def operation(code: Emitter, *operands: Operand) -> Operand:
        call = call_of(*(operand.type for operand in operands))
        values = list(map(code.cast, operands, call.argument_types))
        return Operand(call.result_type, call.emit(code.context, code.builder, values))


_declare_method("__add__", operator.add, operator.iadd)
_declare_method("__sub__", operator.sub, operator.isub)
_declare_method("__mul__", operator.mul, operator.imul)
_declare_method("__neg__", operator.neg)
