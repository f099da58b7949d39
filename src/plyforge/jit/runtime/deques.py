"""`collections.deque`, as a ring buffer whose capacity is a power of two."""

import operator
from collections import deque
from typing import Any

from numba.core import cgutils, types

from plyforge.jit.kernels import kernel
from plyforge.jit.primitives import RecordAt
from plyforge.jit.records import Record
from plyforge.jit.runtime import heap
from plyforge.jit.runtime.arena import OUT_OF_MEMORY
from plyforge.jit.runtime.collection import (
    Collection,
    CollectionIterator,
    register_collection,
    resume,
)
from plyforge.jit.runtime.emitter import (
    ANY,
    I64,
    Emitter,
    Header,
    Operand,
    integer,
    item_type,
    iternext_type,
    shortcut,
    widened,
)

_FIRST_CAPACITY = 32


@register_collection
class DequeType(Collection):
    python_class = deque

    def stamp(self, code: Emitter, items: Operand) -> Any:
        header = _DequeAccess(code, items).header
        return code.builder.add(code.builder.shl(header["first"], I64(32)), header["size"])


class _DequeHeader(Record):
    first: int  # the slot of the leftmost item
    size: int
    capacity: int
    slots: int


_header_at = RecordAt(_DequeHeader)


@kernel(inline=False)
def _grow(address: int, width: int) -> bool:
    """Double a full deque whose items have `width` bytes. Says whether there was the memory."""
    ring = _header_at(address)
    slots = heap.allocate(2 * ring.capacity * width)
    if slots == 0:
        return False
    wrapped, unwrapped = ring.first * width, (ring.capacity - ring.first) * width
    heap.copy_bytes(slots, ring.slots + wrapped, unwrapped)
    heap.copy_bytes(slots + unwrapped, ring.slots, wrapped)
    ring.first, ring.capacity, ring.slots = 0, 2 * ring.capacity, slots
    return True


class _DequeAccess:
    def __init__(self, code: Emitter, items: Operand) -> None:
        self._code, self._dtype = code, items.type.dtype
        self.header = Header(code.builder, _DequeHeader, items.value)

    def slot(self, index: Any) -> Any:
        builder, header = self._code.builder, self.header
        mask = builder.sub(header["capacity"], I64(1))
        return builder.and_(builder.add(header["first"], index), mask)

    def _pointer(self, index: Any) -> Any:
        pointer_type = self._code.context.get_data_type(self._dtype).as_pointer()
        return self._code.builder.gep(self.header.read("slots", pointer_type), [self.slot(index)])

    def __getitem__(self, index: Any) -> Operand:
        return self._code.load_item(self._dtype, self._pointer(index))

    def __setitem__(self, index: Any, item: Operand) -> None:
        self._code.store_item(self._dtype, self._pointer(index), item)

    def lengthen(self) -> Any:
        """Add a slot on the right, and return its index."""
        code, builder, size = self._code, self._code.builder, self.header["size"]
        with cgutils.if_unlikely(builder, builder.icmp_signed("==", size, self.header["capacity"])):
            address = builder.ptrtoint(self.header.address, I64)
            has_grown = code.run(_grow, address, I64(code.size_of(self._dtype)))
            code.fail_if(builder.not_(has_grown), MemoryError, OUT_OF_MEMORY)
        self.header["size"] = builder.add(size, I64(1))
        return size

    def shorten(self) -> Any:
        """Drop the slot on the right, and return its index."""
        last = integer(I64(-1))
        size = self._code.checked_index(last, self.header["size"], "pop from an empty deque")
        self.header["size"] = size
        return size


def _deque_type(iterable: Any = None) -> DequeType:
    return DequeType(types.undefined if iterable is None else widened(item_type(iterable)))


def _holding(items: DequeType, item: Any) -> Any:
    return items.holding(widened(item))


def _holding_all(items: DequeType, more: Any) -> Any:
    return _holding(items, item_type(more))


@shortcut(deque, taking=[types.IterableType], result=_deque_type)
@shortcut("copy", taking=[DequeType], result=_deque_type)
def _new(code: Emitter, iterable: Operand | None = None) -> Operand:
    builder, header_size = code.builder, _DequeHeader._dtype.itemsize
    size = header_size + _FIRST_CAPACITY * code.size_of(code.result_type.dtype)
    made = Operand(code.result_type, code.context.nrt.allocate(builder, I64(size)))
    header = _DequeAccess(code, made).header
    header["first"], header["size"], header["capacity"] = I64(0), I64(0), I64(_FIRST_CAPACITY)
    header["slots"] = builder.gep(made.value, [I64(header_size)])
    if iterable:
        with code.each(iterable) as (item, _):
            _append(code, made, item)
    return made


@shortcut(len, taking=[DequeType], result=types.int64)
def _len(code: Emitter, items: Operand) -> Operand:
    return integer(_DequeAccess(code, items).header["size"])


@shortcut("append", taking=[DequeType, ANY], result=types.none, refines=_holding)
def _append(code: Emitter, items: Operand, item: Operand) -> None:
    access = _DequeAccess(code, items)
    access[access.lengthen()] = item


@shortcut("appendleft", taking=[DequeType, ANY], result=types.none, refines=_holding)
def _appendleft(code: Emitter, items: Operand, item: Operand) -> None:
    access = _DequeAccess(code, items)
    access.lengthen()
    access.header["first"] = access.slot(I64(-1))
    access[I64(0)] = item


@shortcut("extend", taking=[DequeType, types.IterableType], result=types.none, refines=_holding_all)
def _extend(code: Emitter, items: Operand, more: Operand) -> None:
    with code.each(_snapshot(code, more)) as (item, _):
        _append(code, items, item)


@shortcut(
    "extendleft", taking=[DequeType, types.IterableType], result=types.none, refines=_holding_all
)
def _extendleft(code: Emitter, items: Operand, more: Operand) -> None:
    with code.each(_snapshot(code, more)) as (item, _):
        _appendleft(code, items, item)


def _snapshot(code: Emitter, more: Operand) -> Operand:
    """A deque may be extended by itself."""
    return code.call(list, more) if isinstance(more.type, DequeType) else more


@shortcut("pop", taking=[DequeType], result=item_type)
def _pop(code: Emitter, items: Operand) -> Operand:
    access = _DequeAccess(code, items)
    return access[access.shorten()]


@shortcut("popleft", taking=[DequeType], result=item_type)
def _popleft(code: Emitter, items: Operand) -> Operand:
    access = _DequeAccess(code, items)
    access.shorten()
    item = access[I64(0)]
    access.header["first"] = access.slot(I64(1))
    return item


@shortcut("rotate", taking=[DequeType, types.Integer], result=types.none)
def _rotate(code: Emitter, items: Operand, steps: Operand | None = None) -> None:
    size = _len(code, items)
    with code.builder.if_then(code.call(bool, size).value):
        count = code.word(code.call(operator.mod, steps or integer(I64(1)), size))
        with cgutils.for_range(code.builder, count):
            _appendleft(code, items, _pop(code, items))


@shortcut("clear", taking=[DequeType], result=types.none)
def _clear(code: Emitter, items: Operand) -> None:
    _DequeAccess(code, items).header["size"] = I64(0)


@shortcut(operator.getitem, taking=[DequeType, types.Integer], result=item_type)
def _getitem(code: Emitter, items: Operand, index: Operand) -> Operand:
    access = _DequeAccess(code, items)
    return access[code.checked_index(index, access.header["size"], "deque index out of range")]


def _if_it_fits(items: DequeType, index: Any, item: Any) -> Any:
    return types.none if _holding(items, item) == items else None


@shortcut(operator.setitem, taking=[DequeType, types.Integer, ANY], result=_if_it_fits)
def _setitem(code: Emitter, items: Operand, index: Operand, item: Operand) -> None:
    access = _DequeAccess(code, items)
    access[code.checked_index(index, access.header["size"], "deque index out of range")] = item


def _next_type(iterator: CollectionIterator) -> Any:
    return iternext_type(iterator) if isinstance(iterator.collection, DequeType) else None


@shortcut("iternext", taking=[CollectionIterator], result=_next_type)
def _next(code: Emitter, iterator: Operand) -> Operand:
    items, position = resume(code, iterator)
    access, index = _DequeAccess(code, items), code.builder.load(position)
    with code.iteration(code.builder.icmp_signed("<", index, access.header["size"])) as step:
        step.first = access[index].value
        code.increase(position, I64(1))
    return Operand(code.result_type, step._getvalue())
