"""Constant lists, tuples, sets and dicts, as read-only data in the object file.

They may be nested and ragged. The items of all the tables at one depth lie in one array, so a
rectangular table is laid out as NumPy would do it. A set or a dict is a `Lookup`: a table of its
keys, and a hash table with linear probing that holds the place of each.
"""

import collections
import dataclasses
import enum
import itertools
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models, register_default
from numba.core.imputils import RefType, iternext_impl, lower_builtin, lower_constant

from plyforge.jit import classes
from plyforge.jit.diagnosis import TOO_LARGE, Uncompilable
from plyforge.jit.inference.sequences import Table, TableIterator, equal, index_of, opened
from plyforge.jit.primitives import signed
from plyforge.jit.runtime.emitter import I64, Emitter, Operand

LONGEST_TUPLE = 16
"""A longer constant tuple is a table, and so is not copied whole when it is passed on."""

_MULTIPLIER = signed(0x9E3779B97F4A7C15)  # Fibonacci hashing: 2**64 over the golden ratio
_SEQUENCES = (list, tuple, range, collections.deque)


class Lookup(types.IterableType):
    """A constant dict, or a set if it has no `values`. A default is one more value, at the end."""

    def __init__(
        self, keys: Table, values: Table | None, has_default: bool, python_class: type
    ) -> None:
        self.keys, self.values, self.has_default = keys, values, has_default
        self.python_class = python_class
        super().__init__(f"Lookup({keys}, {values}, {has_default}, {python_class.__name__})")

    @property
    def key(self) -> Any:
        return self.keys, self.values, self.has_default, self.python_class

    @property
    def iterator_type(self) -> Any:
        return self.keys.iterator_type


@register_default(Lookup)
class _LookupModel(models.StructModel):
    def __init__(self, manager: Any, lookup: Lookup) -> None:
        parts = [("keys", lookup.keys), ("values", lookup.values or lookup.keys)]
        super().__init__(manager, lookup, [*parts, ("slots", Table(types.int64))])


class Constant:
    """What Numba sees for a constant container."""

    def __init__(self, value: Any, label: str) -> None:
        self.data: Any = _plain(value)
        self._numba_type_ = _common_type([self.data], label)

    def __iter__(self) -> Iterator[Any]:  # Numba lowers a constant tuple item by item
        yield from self.data


def is_container(value: object) -> bool:
    has_objects = isinstance(value, np.ndarray) and value.dtype == object
    return has_objects or isinstance(value, (*_SEQUENCES, Mapping, Set, enum.EnumType))


class _Entries:
    """A set or a dict as plain data."""

    def __init__(self, keys: list[Any], values: list[Any] | None, python_class: type) -> None:
        self.keys, self.values, self.python_class = keys, values, python_class

    @property
    def has_default(self) -> bool:
        return len(self.values or ()) > len(self.keys)


def _plain(value: Any) -> Any:
    """A constant as numbers, strings, None, arrays, lists, tuples and `_Entries`."""
    if isinstance(value, enum.EnumType):
        value = list(value)
    value = classes.as_data(value)
    cls = classes.original_of(type(value))
    if dataclasses.is_dataclass(cls) and (problem := classes.departure_from_tuple(cls)):
        raise Uncompilable(*problem)
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.dtype == object):
        value = value.tolist()
    if isinstance(value, Mapping):
        values = [*value.values(), *_default_of(value)]
        return _dict([_plain(key) for key in value], [_plain(item) for item in values])
    if isinstance(value, Set):
        items = [_plain(item) for item in classes.in_order(value)]
        return _Entries(items, None, frozenset if isinstance(value, frozenset) else set)
    if isinstance(value, tuple):
        items = [_plain(item) for item in value]
        return tuple.__new__(type(value) if hasattr(value, "_fields") else tuple, items)
    if isinstance(value, _SEQUENCES):
        return [_plain(item) for item in value]
    if type(value) is int and not -(2**63) <= value < 2**64:
        raise Uncompilable(*TOO_LARGE)
    return signed(value) if type(value) is int else value


def _dict(keys: list[Any], values: list[Any]) -> Any:
    """A dict such as `{"worth": 3, "steps": [...]}`, whose values differ in type, is a tuple."""
    if len(keys) == len(values) and all(isinstance(key, str) for key in keys):
        try:
            _common_type(values, "")
        except Uncompilable:
            by_key = dict(sorted(zip(keys, values, strict=True), key=lambda pair: pair[0]))
            return classes.tuple_class(dict, tuple(by_key))(*by_key.values())
    return _Entries(keys, values, dict)


def _default_of(mapping: Mapping[Any, Any]) -> list[Any]:
    if isinstance(mapping, collections.Counter):
        return [0]
    factory = getattr(mapping, "default_factory", None)
    return [factory()] if factory else []


def _common_type(values: Sequence[Any], label: str) -> Any:
    """The one type that can hold each of these values."""
    present = [value for value in values if value is not None]
    if len(present) < len(values):
        return types.Optional(_common_type(present, label)) if present else types.none
    kinds = set(map(type, values))
    if kinds <= {bool, int, float}:
        return (
            types.float64 if float in kinds else types.boolean if kinds == {bool} else types.int64
        )
    if kinds == {slice} and all(value.step is None for value in values):
        return types.slice2_type
    if kinds == {str}:
        return types.unicode_type
    if kinds == {_Entries} and len({(v.values is None, v.has_default) for v in values}) == 1:
        keys = Table(_common_type([key for value in values for key in value.keys], label))
        items = None if values[0].values is None else [v for value in values for v in value.values]
        table = None if items is None else Table(_common_type(items, label))
        return Lookup(keys, table, values[0].has_default, values[0].python_class)
    if kinds == {np.ndarray} and len({value.ndim for value in values}) == 1:
        dtype = numba.from_dtype(np.result_type(*values))
        return types.Array(dtype, values[0].ndim, "C", readonly=True)
    if all(issubclass(kind, tuple | list) for kind in kinds):
        return _sequence_type(values, kinds, label)
    raise Uncompilable(*_why_not(kinds, label))


def _why_not(kinds: set[type], label: str) -> tuple[str, str]:
    names = sorted("dict or set" if kind is _Entries else kind.__name__ for kind in kinds)
    if len(names) > 1:
        return f"{label} mixes items of type {' and '.join(names)}", "Give all its items one type."
    cause = f"{label} holds items of type {names[0]}, which compiled code cannot read"
    return cause, "Use numbers, strings, enums, tuples, lists, sets, dicts or arrays."


def _sequence_type(values: Sequence[Any], kinds: set[type], label: str) -> Any:
    lengths = set(map(len, values))
    items = [item for value in values for item in value]
    (kind, *others), longest = kinds, max(lengths)
    is_fixed = not others and len(lengths) == 1 and issubclass(kind, tuple)
    if is_fixed and (longest <= LONGEST_TUPLE or kind is not tuple):
        parts = [_common_type(column, label) for column in zip(*values, strict=True)]
        if kind is tuple and len(set(parts)) > 1 and not any(map(_is_scalar, parts)):
            parts = _shared_or(parts, items, label)
        return types.BaseTuple.from_types(parts, kind)
    is_tuple = all(issubclass(kind, tuple) for kind in kinds)
    return Table(_common_type(items, label), is_tuple, longest if len(lengths) == 1 else None)


def _is_scalar(numba_type: Any) -> bool:
    return not isinstance(numba_type, types.BaseAnonymousTuple | Table | Lookup)


def _shared_or(parts: list[Any], items: list[Any], label: str) -> list[Any]:
    """One type for the rows of a ragged tuple, so that a variable can choose among them."""
    try:
        return [_common_type(items, label)] * len(parts)
    except Uncompilable:
        return parts


# Laying constants out


def _is_words(dtype: Any) -> bool:
    if isinstance(dtype, types.BaseTuple):
        return len(dtype) > 0 and all(map(_is_words, dtype))
    return bool(dtype == types.int64)


def _words(value: Any) -> Iterator[int]:
    if isinstance(value, tuple):
        for part in value:
            yield from _words(part)
    else:
        yield int(value)


def _data(context: Any, builder: Any, dtype: Any, values: Sequence[Any]) -> list[Any]:
    """LLVM constants for values of one type, in the form in which they are kept in memory."""
    form = context.get_data_type(dtype)
    if isinstance(dtype, Table):
        return _tables(context, builder, dtype, values)
    if isinstance(dtype, Lookup):
        columns = [
            _tables(context, builder, dtype.keys, [value.keys for value in values]),
            _tables(context, builder, dtype.values or dtype.keys, [v.values or [] for v in values]),
            _tables(context, builder, Table(types.int64), [_slots(dtype, v.keys) for v in values]),
        ]
    elif isinstance(dtype, types.BaseTuple):
        columns = [
            _data(context, builder, part, [value[index] for value in values])
            for index, part in enumerate(dtype)
        ]
    elif isinstance(dtype, types.Optional):
        given = iter(_data(context, builder, dtype.type, [v for v in values if v is not None]))
        return [form(None) if value is None else form([next(given), 1]) for value in values]
    elif isinstance(dtype, types.Number | types.Boolean):
        return [form(float(value) if dtype == types.float64 else int(value)) for value in values]
    elif isinstance(dtype, types.Array):
        return [_array(context, builder, dtype, value) for value in values]
    elif dtype == types.slice2_type:
        ends = (2**63 - 1 if value.stop is None else value.stop for value in values)
        return [form([value.start or 0, end, 1]) for value, end in zip(values, ends, strict=True)]
    elif dtype == types.unicode_type:
        return [_string(context, builder, value) for value in values]
    else:
        columns = []
    return [form(list(row)) for row in zip(*columns, strict=True)] or [form(None)] * len(values)


def _array(context: Any, builder: Any, dtype: Any, value: Any) -> Any:
    """In Numba's layout: no owner, the number and size of the items, and then where they are."""
    array, form = np.ascontiguousarray(value, str(dtype.dtype)), context.get_data_type(dtype)
    items = _global(builder, cgutils.make_bytearray(array.tobytes())).bitcast(form.elements[4])
    return form([None, None, array.size, array.itemsize, items, array.shape, array.strides])


def _string(context: Any, builder: Any, text: str) -> Any:
    """In Numba's layout: the characters, their number and size, whether ASCII, and no hash yet."""
    size = 1 if max(text, default="") <= "\xff" else 2 if max(text) <= "\uffff" else 4
    encoded = np.array([*map(ord, text), 0], f"u{size}").tobytes()
    characters = _global(builder, cgutils.make_bytearray(encoded)).bitcast(cgutils.voidptr_t)
    form = context.get_data_type(types.unicode_type)
    return form([characters, len(text), size, int(text.isascii()), -1, None, None])


def _global(builder: Any, contents: Any) -> Any:
    variable = cgutils.global_constant(
        builder.module, builder.module.get_unique_name(".table"), contents
    )
    variable.unnamed_addr, variable.align = True, 8
    return variable


def _tables(context: Any, builder: Any, table: Table, rows: Sequence[Any]) -> list[Any]:
    items = [item for row in rows for item in row]
    item_form = context.get_data_type(table.dtype)
    if _is_words(table.dtype):
        words = np.fromiter(itertools.chain.from_iterable(map(_words, items)), np.int64)
        contents = cgutils.make_bytearray(words.tobytes())
    else:
        contents = ir.ArrayType(item_form, len(items))(_data(context, builder, table.dtype, items))
    pool, item_size = _global(builder, contents), context.get_abi_sizeof(item_form)
    start = pool.bitcast(cgutils.voidptr_t).get_reference()
    form, result, offset = context.get_data_type(table), [], 0
    for row in rows:
        address = f"getelementptr (i8, {cgutils.voidptr_t} {start}, i64 {offset})"
        result.append(form([ir.FormattedConstant(cgutils.voidptr_t, address), len(row)]))
        offset += item_size * len(row)
    return result


@lower_constant(Table)
@lower_constant(Lookup)
@lower_constant(types.Optional)
def _lower_constant(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    value = value.data if isinstance(value, Constant) else value
    (data,) = _data(context, builder, numba_type, [value])
    return context.data_model_manager[numba_type].from_data(builder, data)


# Finding a key


def _slots(lookup: Lookup, keys: list[Any]) -> list[int]:
    """The hash table, which is at most half full. Keys that are not numbers have none."""
    if not _is_words(lookup.keys.dtype):
        return []
    slots = [-1] * (2 << len(keys).bit_length())
    for place, key in enumerate(keys):
        mixed = 0
        for word in _words(key):
            mixed = (mixed + word) * _MULTIPLIER
        slot = (mixed >> 32) % len(slots)
        while slots[slot] >= 0:
            slot = (slot + 1) % len(slots)
        slots[slot] = place
    return slots


def _words_in(code: Emitter, key: Operand) -> list[Any] | None:
    if isinstance(key.type, types.Integer | types.Boolean):
        return [code.word(key)]
    if not isinstance(key.type, types.BaseTuple):
        return None
    parts = [_words_in(code, member) for member in code.members(key)]
    return None if None in parts else [word for part in parts for word in part or ()]


def part_of(code: Emitter, lookup: Operand, name: str) -> Operand:
    """The table of the `keys`, the `values` or the `slots`."""
    index = ("keys", "values", "slots").index(name)
    kind = getattr(lookup.type, name, Table(types.int64))
    return Operand(kind, code.builder.extract_value(lookup.value, index))


def place_of(code: Emitter, lookup: Operand, key: Operand) -> Any:
    """The place of a key among the keys, or -1."""
    builder, keys = code.builder, part_of(code, lookup, "keys")
    words = _words_in(code, key) if _is_words(keys.type.dtype) else None
    if words is None:
        return index_of(code, keys, key)
    mixed = I64(0)
    for word in words:
        mixed = builder.mul(builder.add(mixed, word), I64(_MULTIPLIER))
    (size, slot_at), (_, key_at) = opened(code, part_of(code, lookup, "slots")), opened(code, keys)
    slot = code.variable(builder.lshr(mixed, I64(32)))
    with code.loop() as probes:
        place = slot_at(builder.and_(builder.load(slot), builder.sub(size, I64(1)))).value
        probes.leave_if(builder.icmp_signed("<", place, I64(0)))
        probes.leave_if(equal(code, key_at(place), key))
        code.increase(slot, I64(1))
    return place


# Looping. Numba's own routines, such as `zip`, use these too.


@lower_builtin("getiter", Table)
@lower_builtin("getiter", Lookup)
def _begin(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    code, items = Emitter(context, builder), Operand(signature.args[0], values[0])
    table = part_of(code, items, "keys") if isinstance(items.type, Lookup) else items
    iterator = context.make_helper(builder, signature.return_type)
    iterator.table, iterator.index = table.value, code.variable(I64(0))
    return iterator._getvalue()


@lower_builtin("iternext", TableIterator)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, values: Sequence[Any], step: Any) -> None:
    code, kind = Emitter(context, builder), signature.args[0]
    iterator = context.make_helper(builder, kind, values[0])
    size, item_at = opened(code, Operand(kind.table, iterator.table))
    index = builder.load(iterator.index)
    is_valid = builder.icmp_signed("<", index, size)
    step.set_valid(is_valid)
    with builder.if_then(is_valid):
        step.yield_(item_at(index).value)
        code.increase(iterator.index, I64(1))
