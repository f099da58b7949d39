"""Shortcuts for lists, and for what is done alike to all sequences.

A list keeps Numba's type and layout, so the rarer operations are left to Numba:

    list -> MemInfo.data -> [size | capacity | dirty | items ...]
"""

import operator
from typing import Any

from numba.core import cgutils, types

from plyforge.jit.records import Record
from plyforge.jit.runtime import heap
from plyforge.jit.runtime.arena import OUT_OF_MEMORY
from plyforge.jit.runtime.collection import Collection
from plyforge.jit.runtime.emitter import (
    ANY,
    I32,
    I64,
    POINTER,
    Emitter,
    Header,
    Operand,
    boolean,
    can_compare,
    integer,
    item_type,
    iternext_type,
    shortcut,
    unified,
    widened,
)

_FIRST_CAPACITY = 16
_ROOMY_CAPACITY = 128  # enough for most lists of moves
_ITEMS_OFFSET = 24  # at most: items of less than eight bytes start sooner
_SEARCHABLE = types.List | types.UniTuple | Collection


class _ListHeader(Record):
    size: int
    capacity: int


class ListAccess:
    """Emits accesses to a list. Its items move when it grows, so each access finds them anew."""

    def __init__(self, code: Emitter, list_type: Any, meminfo: Any) -> None:
        self._code, self._type, self._meminfo = code, list_type, meminfo

    @classmethod
    def of(cls, code: Emitter, items: Operand) -> "ListAccess":
        return cls(code, items.type, code.builder.extract_value(items.value, 0))

    @classmethod
    def new(cls, code: Emitter, list_type: Any, capacity: int = _FIRST_CAPACITY) -> "ListAccess":
        size = _ITEMS_OFFSET + capacity * code.size_of(list_type.dtype)
        made = cls(code, list_type, code.context.nrt.meminfo_alloc(code.builder, I64(size)))
        header = made.header
        header["size"], header["capacity"] = I64(0), I64(capacity)
        return made

    @property
    def operand(self) -> Operand:
        empty = self._code.context.get_constant_null(self._type)
        return Operand(self._type, self._code.builder.insert_value(empty, self._meminfo, 0))

    @property
    def header(self) -> Header:
        builder = self._code.builder
        data = Header(builder, heap.MemInfo, self._meminfo).read("data", POINTER)
        return Header(builder, _ListHeader, data)

    def pointer(self, index: Any) -> Any:
        builder = self._code.builder
        layout = self._code.context.get_data_type(types.ListPayload(self._type))
        payload = builder.bitcast(self.header.address, layout.as_pointer())
        return builder.gep(builder.gep(payload, [I32(0), I32(3)]), [index], inbounds=True)

    def __getitem__(self, index: Any) -> Operand:
        return self._code.load_item(self._type.dtype, self.pointer(index))

    def __setitem__(self, index: Any, item: Operand) -> None:
        self._code.store_item(self._type.dtype, self.pointer(index), item)

    def reserve(self, count: Any) -> None:
        """Make room for so many more items."""
        code, builder, header = self._code, self._code.builder, self.header
        last = builder.add(header["size"], builder.sub(count, I64(1)))
        with cgutils.if_unlikely(builder, builder.icmp_signed(">=", last, header["capacity"])):
            capacity = builder.add(builder.mul(last, I64(2)), I64(_ROOMY_CAPACITY // 2))
            room = builder.mul(capacity, I64(code.size_of(self._type.dtype)))
            grow = code.context.nrt.meminfo_varsize_realloc_unchecked
            data = grow(builder, self._meminfo, builder.add(room, I64(_ITEMS_OFFSET)))
            code.fail_if(cgutils.is_null(builder, data), MemoryError, OUT_OF_MEMORY)
            self.header["capacity"] = capacity

    def append(
        self, item: Operand, is_wanted: Any = cgutils.true_bit, has_room: bool = False
    ) -> None:
        """An item that is not wanted is written but not counted, which saves a branch."""
        builder, size = self._code.builder, self.header["size"]
        if not has_room:
            self.reserve(I64(1))
        self[size] = item
        self.header["size"] = builder.add(size, builder.zext(is_wanted, I64))

    def remove_at(self, index: Any) -> None:
        builder, header = self._code.builder, self.header
        size = builder.sub(header["size"], I64(1))
        target, source = self.pointer(index), self.pointer(builder.add(index, I64(1)))
        width = self._code.size_of(self._type.dtype)
        cgutils.raw_memmove(builder, target, source, builder.sub(size, index), width)
        header["size"] = size


def build_list(code: Emitter, list_type: Any, items: list[Operand], is_in_loop: bool) -> Operand:
    """A list in square brackets. Room costs nothing, unless a loop makes many such lists."""
    capacity = len(items) or (_FIRST_CAPACITY if is_in_loop else _ROOMY_CAPACITY)
    made = ListAccess.new(code, list_type, capacity)
    for index, item in enumerate(items):
        made[I64(index)] = item
    made.header["size"] = I64(len(items))
    return made.operand


def _holding(items: Any, item: Any) -> Any:
    dtype = unified(items.dtype, widened(item))
    return None if dtype is None else items.copy(dtype=dtype)


def _holding_all(items: Any, more: Any) -> Any:
    return _holding(items, item_type(more))


def _list_type(iterable: Any = None) -> Any:
    return types.List(types.undefined if iterable is None else widened(item_type(iterable)))


@shortcut(list, taking=[types.IterableType], result=_list_type)
@shortcut("copy", taking=[types.List], result=_list_type)
def _new(code: Emitter, iterable: Operand | None = None) -> Operand:
    made = ListAccess.new(code, code.result_type)
    if iterable:
        with code.each(iterable) as (item, _):
            made.append(item)
    return made.operand


@shortcut("append", taking=[types.List, ANY], result=types.none, refines=_holding)
def _append(code: Emitter, items: Operand, item: Operand) -> None:
    ListAccess.of(code, items).append(item)


@shortcut(
    "extend", taking=[types.List, types.IterableType], result=types.none, refines=_holding_all
)
def _extend(code: Emitter, items: Operand, more: Operand) -> None:
    target = ListAccess.of(code, items)
    if isinstance(more.type, types.List):  # it may be the same list
        source = ListAccess.of(code, more)
        with cgutils.for_range(code.builder, source.header["size"]) as loop:
            target.append(source[loop.index])
    else:
        with code.each(more) as (item, _):
            target.append(item)


@shortcut(len, taking=[types.List], result=types.int64)
def _len(code: Emitter, items: Operand) -> Operand:
    return integer(ListAccess.of(code, items).header["size"])


@shortcut(bool, operator.truth, taking=[types.List | Collection], result=types.boolean)
def _is_filled(code: Emitter, items: Operand) -> Operand:
    return boolean(code.builder.icmp_signed("!=", code.call(len, items).value, I64(0)))


@shortcut(operator.not_, taking=[types.List | Collection], result=types.boolean)
def _is_empty(code: Emitter, items: Operand) -> Operand:
    return boolean(code.builder.not_(_is_filled(code, items).value))


@shortcut("iternext", taking=[types.ListIter], result=iternext_type)
def _next(code: Emitter, iterator: Operand) -> Operand:
    builder = code.builder
    state = code.context.make_helper(builder, iterator.type, iterator.value)
    items, index = (
        ListAccess(code, iterator.type.container, state.meminfo),
        builder.load(state.index),
    )
    with code.iteration(builder.icmp_signed("<", index, items.header["size"])) as step:
        step.first = items[index].value
        code.increase(state.index, I64(1))
    return Operand(code.result_type, step._getvalue())


@shortcut(operator.getitem, taking=[types.List, types.Integer], result=item_type)
def _getitem(code: Emitter, items: Operand, index: Operand) -> Operand:
    access = ListAccess.of(code, items)
    return access[code.checked_index(index, access.header["size"], "list index out of range")]


@shortcut("pop", taking=[types.List, types.Integer], result=item_type)
def _pop(code: Emitter, items: Operand, index: Operand | None = None) -> Operand:
    access = ListAccess.of(code, items)
    problem = "pop index out of range" if index else "pop from empty list"
    place = code.checked_index(index or integer(I64(-1)), access.header["size"], problem)
    item = access[place]
    if index:
        access.remove_at(place)
    else:
        access.header["size"] = place
    return item


@shortcut(operator.delitem, taking=[types.List, types.Integer], result=types.none)
def _delitem(code: Emitter, items: Operand, index: Operand) -> None:
    access = ListAccess.of(code, items)
    access.remove_at(code.checked_index(index, access.header["size"], "list index out of range"))


def _if_comparable(result: Any) -> Any:
    def typed(items: Any, wanted: Any) -> Any:
        return result if can_compare(item_type(items), wanted) else None

    return typed


def _place_of(code: Emitter, items: Operand, wanted: Operand) -> tuple[Any, Any]:
    """Whether an item is in a sequence, and if so its first index."""
    builder = code.builder
    is_found, place = code.variable(cgutils.false_bit), code.variable(I64(0))
    with code.each(items) as (item, loop):
        builder.store(code.equal(item, wanted), is_found)
        loop.leave_if(builder.load(is_found))
        code.increase(place, I64(1))
    return builder.load(is_found), builder.load(place)


@shortcut(operator.contains, taking=[_SEARCHABLE, ANY], result=_if_comparable(types.boolean))
def _contains(code: Emitter, items: Operand, wanted: Operand) -> Operand:
    return boolean(_place_of(code, items, wanted)[0])


@shortcut(operator.contains, taking=[types.UniTuple, ANY], result=_if_comparable(types.boolean))
def _tuple_contains(code: Emitter, items: Operand, wanted: Operand) -> Operand:
    is_found = cgutils.false_bit
    for item in code.members(items):
        is_found = code.builder.or_(is_found, code.equal(item, wanted))
    return boolean(is_found)


@shortcut("index", taking=[_SEARCHABLE, ANY], result=_if_comparable(types.int64))
def _index(code: Emitter, items: Operand, wanted: Operand) -> Operand:
    is_found, place = _place_of(code, items, wanted)
    code.fail_if(code.builder.not_(is_found), ValueError, "the item is not there")
    return integer(place)


@shortcut("count", taking=[_SEARCHABLE, ANY], result=_if_comparable(types.int64))
def _count(code: Emitter, items: Operand, wanted: Operand) -> Operand:
    count = code.variable(I64(0))
    with code.each(items) as (item, _):
        code.increase(count, code.builder.zext(code.equal(item, wanted), I64))
    return integer(code.builder.load(count))


@shortcut("remove", taking=[types.List, ANY], result=_if_comparable(types.none))
def _remove(code: Emitter, items: Operand, wanted: Operand) -> None:
    ListAccess.of(code, items).remove_at(_index(code, items, wanted).value)


@shortcut("reverse", taking=[types.List], result=types.none)
def _reverse(code: Emitter, items: Operand) -> None:
    builder, access = code.builder, ListAccess.of(code, items)
    size = access.header["size"]
    with cgutils.for_range(builder, builder.ashr(size, I64(1))) as loop:
        mirror = builder.sub(builder.sub(size, I64(1)), loop.index)
        access[loop.index], access[mirror] = access[mirror], access[loop.index]


def _is_ordered(numba_type: Any) -> bool:
    if isinstance(numba_type, types.BaseTuple):
        return all(map(_is_ordered, numba_type))
    if isinstance(numba_type, types.List):
        return _is_ordered(numba_type.dtype)
    return isinstance(numba_type, types.Integer | types.Float | types.Boolean)


def _sort_type(items: Any, reverse: Any = None) -> Any:
    return types.none if _is_ordered(items.dtype) else None


@shortcut("sort", taking=[types.List, types.Boolean], result=_sort_type)
def _sort(code: Emitter, items: Operand, *, reverse: Operand | None = None) -> None:
    """Shellsort. Without a key, equal items cannot be told apart, so it need not be stable."""
    builder, access = code.builder, ListAccess.of(code, items)
    size = access.header["size"]
    last_gap = code.variable(size)
    with code.loop() as passes:
        gap = builder.add(builder.udiv(builder.load(last_gap), I64(3)), I64(1))
        builder.store(gap, last_gap)
        with cgutils.for_range(builder, size, start=gap) as loop:
            item, hole = access[loop.index], code.variable(loop.index)
            with code.loop() as shifts:
                before = builder.sub(builder.load(hole), gap)
                shifts.leave_if(builder.icmp_signed("<", before, I64(0)))
                shifts.leave_if(builder.not_(code.call(operator.lt, item, access[before]).value))
                access[builder.load(hole)] = access[before]
                builder.store(before, hole)
            access[builder.load(hole)] = item
        passes.leave_if(builder.icmp_signed("==", gap, I64(1)))
    if reverse:
        with builder.if_then(reverse.value):
            _reverse(code, items)


def _sorted_type(iterable: Any, reverse: Any = None) -> Any:
    return _list_type(iterable) if _is_ordered(item_type(iterable)) else None


@shortcut(sorted, taking=[types.IterableType, types.Boolean], result=_sorted_type)
def _sorted(code: Emitter, iterable: Operand, *, reverse: Operand | None = None) -> Operand:
    items = _new(code, iterable)
    _sort(code, items, reverse=reverse)
    return items
