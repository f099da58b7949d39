"""The hash table under sets and dicts. It keeps its entries in the order in which they came.

    header.buckets -> [link ...]                      four for each entry that there is room for
    header.entries -> [hash | link | key | value] ...

A link is 32 bits: one more than the index of the next entry in a bucket's chain, or 0 at its end.
An entry that is removed leaves its chain, and stays as a gap until the table is rebuilt.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from plyforge.jit.kernels import kernel
from plyforge.jit.primitives import RecordAt, shift_right, signed
from plyforge.jit.records import Record, field
from plyforge.jit.runtime import heap
from plyforge.jit.runtime.arena import OUT_OF_MEMORY
from plyforge.jit.runtime.emitter import I32, I64, POINTER, Emitter, Header, Operand, tagged

_FIRST_CAPACITY, _FIRST_SHIFT = 32, 25
_BUCKET_BYTES = 16  # for each entry
_GOLDEN_RATIO = signed(0x9E3779B97F4A7C15)  # its fractional part, in 64 bits
_REMOVED = -1
_HASH, _LINK, _KEY, _VALUE = range(4)


class _TableHeader(Record):
    size: int
    used: int  # entries, with the gaps
    removals: int  # counted so that an iterator can tell
    capacity: int
    shift: int  # a hash's bucket is its top bits
    buckets: int
    entries: int


class _EntryHeader(Record):
    hash: int = field("uint32")
    link: int = field("int32")


class _Bucket(Record):
    link: int = field("int32")


_header_at = RecordAt(_TableHeader)
_entry_at = RecordAt(_EntryHeader)
_bucket_at = RecordAt(_Bucket)


@kernel(inline=False)
def _rebuild(address: int, width: int) -> bool:
    """Make room in a full table, whose entries have `width` bytes. Says whether it could."""
    table = _header_at(address)
    source = table.entries
    if 2 * table.size > table.capacity:
        buckets = heap.allocate(4 * table.capacity * (_BUCKET_BYTES + width))
        if buckets == 0:
            return False
        table.capacity, table.shift = 4 * table.capacity, table.shift - 2
        table.buckets, table.entries = buckets, buckets + table.capacity * _BUCKET_BYTES
    for index in range(4 * table.capacity):
        _bucket_at(table.buckets + 4 * index).link = 0
    used, table.used = table.used, 0
    for index in range(used):
        old, new = source + index * width, table.entries + table.used * width
        if _entry_at(old).link != _REMOVED:
            if new != old:
                heap.copy_bytes(new, old, width)
            bucket = _bucket_at(table.buckets + 4 * shift_right(_entry_at(new).hash, table.shift))
            table.used += 1
            _entry_at(new).link = bucket.link
            bucket.link = table.used
    return True


def is_hashable(numba_type: Any) -> bool:
    if isinstance(numba_type, types.BaseTuple):
        return all(map(is_hashable, numba_type))
    if getattr(numba_type, "is_tuple", False):  # one whose length is not part of its type
        return is_hashable(numba_type.dtype)
    plain = types.Integer | types.Float | types.Boolean | types.IntEnumMember | types.UnicodeType
    return isinstance(numba_type, plain) or numba_type == types.undefined


def _hash(code: Emitter, key: Operand, seed: Any) -> Any:
    """Fibonacci hashing, which spreads the cells of a board evenly over its top bits."""
    builder = code.builder
    if isinstance(key.type, types.BaseTuple):
        for member in code.members(key):
            seed = _hash(code, member, seed)
        return seed
    if getattr(key.type, "is_tuple", False):
        so_far = code.variable(seed)
        with code.each(key) as (member, _):
            builder.store(_hash(code, member, builder.load(so_far)), so_far)
        return builder.load(so_far)
    if isinstance(key.type, types.Float):  # adding zero makes -0.0 into 0.0
        word = builder.bitcast(builder.fadd(code.cast(key, types.float64), ir.DoubleType()(0)), I64)
        word = builder.xor(word, builder.lshr(word, I64(32)))
    else:
        word = code.word(code.call(hash, key) if key.type == types.unicode_type else key)
    return builder.mul(builder.add(seed, word), I64(_GOLDEN_RATIO))


class TableAccess:
    """Emits accesses to a table whose type has the `columns` of a key and perhaps a value."""

    def __init__(self, code: Emitter, table: Operand) -> None:
        self._code, self._builder, self._columns = code, code.builder, table.type.columns
        self._entry_type = self._layout(code, table.type)
        self.header = Header(code.builder, _TableHeader, table.value)

    @staticmethod
    def _layout(code: Emitter, table_type: Any) -> Any:
        return ir.LiteralStructType(
            [I32, I32, *map(code.context.get_data_type, table_type.columns)]
        )

    @classmethod
    def new(cls, code: Emitter, table_type: Any) -> Operand:
        builder, buckets_at = code.builder, _TableHeader._dtype.itemsize
        entries_at = buckets_at + _FIRST_CAPACITY * _BUCKET_BYTES
        width = code.context.get_abi_sizeof(cls._layout(code, table_type))
        memory = code.context.nrt.allocate(builder, I64(entries_at + _FIRST_CAPACITY * width))
        made = Operand(table_type, memory)
        access = cls(code, made)
        access.header["capacity"], access.header["shift"] = I64(_FIRST_CAPACITY), I64(_FIRST_SHIFT)
        access.header["buckets"] = builder.gep(memory, [I64(buckets_at)])
        access.header["entries"] = builder.gep(memory, [I64(entries_at)])
        access.header["removals"] = I64(0)
        access.clear()
        return made

    def clear(self) -> None:
        size = self._builder.mul(self.header["capacity"], I64(_BUCKET_BYTES))
        cgutils.memset(self._builder, self.header.read("buckets", POINTER), size, 0)
        self.header["size"] = self.header["used"] = I64(0)

    def count_removal(self) -> None:
        self.header["removals"] = self._builder.add(self.header["removals"], I64(1))

    def entry(self, index: Any) -> Any:
        entries = self.header.read("entries", self._entry_type.as_pointer())
        return self._builder.gep(entries, [index])

    def _field(self, entry: Any, number: int) -> Any:
        return self._builder.gep(entry, [I32(0), I32(number)])

    def key(self, entry: Any) -> Operand:
        return self._code.load_item(self._columns[0], self._field(entry, _KEY))

    def value(self, entry: Any) -> Operand:
        return self._code.load_item(self._columns[1], self._field(entry, _VALUE))

    def set_value(self, entry: Any, value: Operand) -> None:
        self._code.store_item(self._columns[1], self._field(entry, _VALUE), value)

    def _load_link(self, pointer: Any) -> Any:
        return tagged(self._builder.load(pointer), "link")

    def _store_link(self, link: Any, pointer: Any) -> None:
        tagged(self._builder.store(link, pointer), "link")

    def is_removed(self, entry: Any) -> Any:
        link = self._load_link(self._field(entry, _LINK))
        return self._builder.icmp_signed("==", link, I32(_REMOVED))

    def _bucket(self, hashed: Any) -> Any:
        index = self._builder.lshr(hashed, self.header["shift"])
        return self._builder.gep(self.header.read("buckets", I32.as_pointer()), [index])

    def _hashed(self, key: Operand) -> tuple[Operand, Any]:
        key = self._code.converted(key, self._columns[0])
        return key, self._builder.lshr(_hash(self._code, key, I64(0)), I64(32))

    def find(self, key: Operand) -> tuple[Any, Any, Any]:
        """Whether a key is there; and if so its entry, and where the link to that is kept."""
        code, builder = self._code, self._builder
        key, hashed = self._hashed(key)
        holder, is_found = code.variable(self._bucket(hashed)), code.variable(cgutils.false_bit)
        with code.loop() as chain:
            link = builder.zext(self._load_link(builder.load(holder)), I64)
            entry = self.entry(builder.sub(link, I64(1)))
            chain.leave_if(builder.icmp_signed("==", link, I64(0)))
            builder.store(code.equal(self.key(entry), key), is_found)
            chain.leave_if(builder.load(is_found))
            builder.store(self._field(entry, _LINK), holder)
        return builder.load(is_found), entry, builder.load(holder)

    def insert(self, key: Operand, value: Operand | None = None) -> Any:
        """The entry of a key. If it was not there, it is added with `value`."""
        code, builder, header = self._code, self._builder, self.header
        is_found, found, _ = self.find(key)
        result = code.variable(found)
        with builder.if_then(builder.not_(is_found)):
            is_full = builder.icmp_signed("==", header["used"], header["capacity"])
            with cgutils.if_unlikely(builder, is_full):
                width = I64(code.context.get_abi_sizeof(self._entry_type))
                has_room = code.run(_rebuild, builder.ptrtoint(header.address, I64), width)
                code.fail_if(builder.not_(has_room), MemoryError, OUT_OF_MEMORY)
            key, hashed = self._hashed(key)
            entry, bucket = self.entry(header["used"]), self._bucket(hashed)
            header["used"] = used = builder.add(header["used"], I64(1))
            header["size"] = builder.add(header["size"], I64(1))
            self._store_link(builder.trunc(hashed, I32), self._field(entry, _HASH))
            self._store_link(self._load_link(bucket), self._field(entry, _LINK))
            self._store_link(builder.trunc(used, I32), bucket)
            code.store_item(key.type, self._field(entry, _KEY), key)
            if value:
                self.set_value(entry, value)
            builder.store(entry, result)
        return builder.load(result)

    def remove(self, key: Operand) -> tuple[Any, Any]:
        """Whether a key was there, and if so the entry that it had."""
        is_found, entry, holder = self.find(key)
        with self._builder.if_then(is_found):
            self._unlink(entry, holder)
        return is_found, entry

    def _unlink(self, entry: Any, holder: Any) -> None:
        self._store_link(self._load_link(self._field(entry, _LINK)), holder)
        self._store_link(I32(_REMOVED), self._field(entry, _LINK))
        self.header["size"] = self._builder.sub(self.header["size"], I64(1))
        self.count_removal()

    def remove_last(self, problem: str) -> Any:
        """Remove the newest key, and return the entry that it had."""
        code, builder, header = self._code, self._builder, self.header
        code.fail_if(builder.icmp_signed("==", header["size"], I64(0)), KeyError, problem)
        with code.loop() as gaps:
            header["used"] = last = builder.sub(header["used"], I64(1))
            gaps.leave_if(builder.not_(self.is_removed(self.entry(last))))
        entry = self.entry(last)
        hashed = builder.zext(self._load_link(self._field(entry, _HASH)), I64)
        self._unlink(entry, self._bucket(hashed))  # the newest entry heads its bucket's chain
        return entry

    @contextmanager
    def next_entry(self, position: Any) -> Iterator[tuple[Any, Any]]:
        """Advance an iterator's `position`. The block is to set the step's item from the entry."""
        code, builder = self._code, self._builder
        with code.loop() as gaps:
            index = builder.load(position)
            has_item = builder.icmp_signed("<", index, self.header["used"])
            gaps.leave_if(builder.not_(has_item))
            code.increase(position, I64(1))
            gaps.leave_if(builder.not_(self.is_removed(self.entry(index))))
        with code.iteration(has_item) as step:
            yield step, self.entry(index)
