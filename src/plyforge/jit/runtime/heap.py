"""The slow path of the arena: blocks from `calloc` once its buffer is full, and their collector.

    Arena.newest -> [Block | contents] -> [Block | contents] -> ... -> 0

The collector is a conservative mark and sweep. It moves nothing, and takes any word that equals an
address within a block for a pointer to it.
"""

from typing import TYPE_CHECKING, Any, ParamSpec

from plyforge.jit.kernels import Callee, kernel
from plyforge.jit.primitives import RecordAt, words_at
from plyforge.jit.records import Array, Record

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

P = ParamSpec("P")

BUFFER_SIZE = 256 * 2**10
MEMORY_LIMIT = 2**30
"""The most bytes that the rules may take on one thread, with what is not yet collected."""

_UNMARKED, _LAST = 0, -1


class Arena(Record):
    top: int  # the first free byte of the buffer
    end: int
    changes: int  # counts each time that a container grows, or the collector runs
    newest: int  # the address of a `Block`, or 0
    spilled: int  # the bytes in all blocks
    is_exhausted: int  # whether an allocation has been refused
    depth: int  # of recursion
    recursion_start: int  # the stack's address at the outermost recursive call


class Block(Record):
    older: int
    size: int  # of the contents
    finalizer: int  # a function to call before it is freed, or 0
    mark: int  # in a collection: _UNMARKED, or else the next block to scan, or _LAST


class MemInfo(Record):
    """Numba's header of an array, list or string. Only `data` and `size` mean anything here."""

    references: int
    destructor: int
    destructor_argument: int
    data: int
    size: int
    allocator: int


_block_at = RecordAt(Block)
_meminfo_at = RecordAt(MemInfo)
_HEADER = Block._dtype.itemsize


class _Native(Callee[P, int]):
    """A function from integers to an integer that `arena` defines in LLVM's language."""

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit.runtime import arena

        return arena.native_call(self.name, len(argument_types))


@_Native
def allocate(size: int) -> int:
    """The address of uninitialised memory for a container to grow into, or 0 if there is none."""
    raise NotImplementedError


@_Native
def copy_bytes(target: int, source: int, count: int) -> int:
    raise NotImplementedError


@_Native
def calloc(size: int) -> int:
    raise NotImplementedError


@_Native
def free(address: int) -> int:
    raise NotImplementedError


@_Native
def finalize(finalizer: int, meminfo: int) -> int:
    raise NotImplementedError


@kernel(inline=False)
def allocate_block(arena: Arena, size: int, finalizer: int) -> int:
    """The address of a new block's contents, or 0 if there is no room."""
    address = calloc(_HEADER + size) if 0 <= size <= MEMORY_LIMIT - arena.spilled else 0
    if address == 0:
        arena.is_exhausted = 1
        return 0
    block = _block_at(address)
    block.older, block.size, block.finalizer = arena.newest, size, finalizer
    arena.newest = address
    arena.spilled += _HEADER + size
    return address + _HEADER


@kernel(inline=False)
def free_blocks(arena: Arena, kept: int) -> None:
    """Free every block that is newer than `kept`."""
    while arena.newest != kept:
        address = arena.newest
        block = _block_at(address)
        arena.newest = block.older
        arena.spilled -= _HEADER + block.size
        if block.finalizer:
            finalize(block.finalizer, address + _HEADER)
        free(address)


@kernel(inline=False)
def resize(arena: Arena, meminfo: int, size: int) -> int:
    """Give a list at least `size` bytes, as `realloc` does. Returns their address, or 0."""
    owner = _meminfo_at(meminfo)
    if size <= owner.size:
        return owner.data
    size = (size + 15) & -16
    arena.changes += 1
    if (owner.data + owner.size + 15) & -16 == arena.top and 0 < size <= arena.end - owner.data:
        arena.top = owner.data + size  # nothing follows it, so it grows where it is
    else:
        data = allocate(size)
        if data == 0:
            return 0
        copy_bytes(data, owner.data, owner.size)
        owner.data = data
    owner.size = size
    return owner.data


@kernel(inline=False)
def collect(arena: Arena, kept: int, roots: int, root_count: int) -> None:
    """Free each block newer than `kept` that nothing leads to.

    The search starts from `root_count` words at `roots`, the buffer, and the older blocks.
    """
    arena.changes += 1
    count, address = 0, arena.newest
    while address:
        if _block_at(address).finalizer:
            return  # it may keep pointers in memory of its own, where they cannot be seen
        count, address = count + 1, _block_at(address).older
    memory = calloc(8 * count)
    if memory == 0:
        return
    index = words_at(memory, count)
    count, address = 0, arena.newest
    while address != kept:
        index[count] = address
        count, address = count + 1, _block_at(address).older
    index = index[:count]
    _sort(index)

    start = arena.end - BUFFER_SIZE
    pending = _mark(index, roots, 8 * root_count, _LAST)
    pending = _mark(index, start, arena.top - start, pending)
    while address:
        pending = _mark(index, address + _HEADER, _block_at(address).size, pending)
        address = _block_at(address).older
    while pending != _LAST:
        block = _block_at(pending)
        pending = _mark(index, pending + _HEADER, block.size, block.mark)
    free(memory)
    _sweep(arena, kept)


@kernel
def _sort(words: Array[int]) -> None:
    """Shellsort."""
    gap = len(words)
    while gap > 1:
        gap = gap // 3 + 1
        for start in range(gap, len(words)):
            word, hole = words[start], start
            while hole >= gap and words[hole - gap] > word:
                words[hole] = words[hole - gap]
                hole -= gap
            words[hole] = word


@kernel
def _block_around(index: Array[int], address: int) -> int:
    """The block of a sorted index that an address is in, or 0."""
    low, high = 0, len(index)
    if high == 0 or address < index[0]:
        return 0
    while high - low > 1:
        middle = (low + high) >> 1
        if index[middle] <= address:
            low = middle
        else:
            high = middle
    return index[low] if address - index[low] <= _HEADER + _block_at(index[low]).size else 0


@kernel(inline=False)
def _mark(index: Array[int], start: int, size: int, pending: int) -> int:
    """Push each unmarked block that some memory points to on the stack of those to scan."""
    for word in words_at(start, size >> 3):
        address = _block_around(index, word)
        if address and _block_at(address).mark == _UNMARKED:
            _block_at(address).mark = pending
            pending = address
    return pending


@kernel
def _sweep(arena: Arena, kept: int) -> None:
    newer, address = 0, arena.newest
    while address != kept:
        block = _block_at(address)
        older = block.older
        if block.mark != _UNMARKED:
            block.mark, newer = _UNMARKED, address
        else:
            if newer:
                _block_at(newer).older = older
            else:
                arena.newest = older
            arena.spilled -= _HEADER + block.size
            free(address)
        address = older
