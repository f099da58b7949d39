"""Shortcuts for `collections.Counter`: a dict of integers in which a missing key reads as 0."""

import operator
from collections import Counter
from typing import Any

from numba.core import types

from plyforge.jit.runtime.collection import register_collection
from plyforge.jit.runtime.emitter import ANY, I64, Emitter, Operand, integer, item_type, shortcut
from plyforge.jit.runtime.hashing import TableAccess
from plyforge.jit.runtime.tables import MappingType


@register_collection
class CounterType(MappingType):
    pass


def _counter_type(items: Any = None) -> Any:
    empty = CounterType(types.undefined, types.int64)
    return empty if items is None else _counting(empty, items)


def _counting(counter: CounterType, items: Any) -> Any:
    return counter.holding(item_type(items))


@shortcut(Counter, taking=[types.IterableType], result=_counter_type)
def _new(code: Emitter, items: Operand | None = None) -> Operand:
    counter = TableAccess.new(code, code.result_type)
    if items:
        _update(code, counter, items)
    return counter


@shortcut("update", taking=[CounterType, types.IterableType], result=types.none, refines=_counting)
def _update(code: Emitter, counter: Operand, items: Operand) -> None:
    access = TableAccess(code, counter)
    is_mapping = isinstance(items.type, MappingType) or getattr(items.type, "values", None)
    with code.each(items) as (item, _):
        more = code.word(code.call(operator.getitem, items, item)) if is_mapping else I64(1)
        entry = access.insert(item, integer(I64(0)))
        access.set_value(entry, integer(code.builder.add(access.value(entry).value, more)))


def _count_type(counter: CounterType, key: Any) -> Any:
    return types.int64 if counter.holding(key) == counter else None


@shortcut("__getitem__", taking=[CounterType, ANY], result=types.int64, refines=CounterType.holding)
@shortcut(operator.getitem, taking=[CounterType, ANY], result=_count_type)
def _count(code: Emitter, counter: Operand, key: Operand) -> Operand:
    return code.call("get", counter, key, integer(I64(0)))
