"""When the arena's memory comes back. There are three ways, of which the first two are free.

1. A call that can hand nothing to its caller, as no call of the rules by a search can, releases
   all that it allocated: see `scope`.
2. So does a turn of a loop that can hand nothing to the next: see `LoopScope`.
3. After each allocation in a loop or a recursion is one of the function's `Safepoints`. It
   collects the garbage among what overflowed the buffer, whenever that overflow has doubled.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba.core import cgutils, types

from plyforge.jit.runtime import heap
from plyforge.jit.runtime.arena import ARENA_TYPE, current
from plyforge.jit.runtime.array_access import NUMBER
from plyforge.jit.runtime.collection import Collection
from plyforge.jit.runtime.emitter import I64, Header

if TYPE_CHECKING:
    from plyforge.jit.compiler import CompilationUnit

_FIRST_COLLECTION = 2**20  # bytes of overflow
_FIXED = types.Array | types.UnicodeType | types.Record  # these hold nothing but numbers


def _call(context: Any, builder: Any, kernel: Any, arena: Header, *words: Any) -> None:
    call = kernel.resolve((ARENA_TYPE, *[types.int64] * len(words)))
    record = builder.bitcast(arena.address, context.get_value_type(ARENA_TYPE))
    call.emit(context, builder, [record, *words])


@contextmanager
def scope(context: Any, builder: Any) -> Iterator[None]:
    """What the code of this block allocates is released when it ends."""
    arena = current(builder)
    top, newest = arena["top"], arena["newest"]
    yield
    _release(context, builder, arena, top, newest)


def _release(context: Any, builder: Any, arena: Header, top: Any, newest: Any) -> None:
    # The memory will be reused as another type, so the optimiser must move no access past here.
    builder.fence("seq_cst", "singlethread")
    arena["top"] = top
    with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", arena["newest"], newest)):
        _call(context, builder, heap.free_blocks, arena, newest)


class LoopScope:
    """Releases what one turn of a loop allocated, at the start of the next.

    The caller guarantees that what outlives a turn is not assigned in the loop, and `is_flat`. Such
    a container may still grow into new memory, and then the turn's memory is kept.
    """

    def __init__(self, builder: Any) -> None:
        self._saved = {
            name: cgutils.alloca_once(builder, I64) for name in ("top", "newest", "changes")
        }

    def enter(self, builder: Any) -> None:
        builder.store(I64(-1), self._saved["changes"])

    def turn(self, context: Any, builder: Any) -> None:
        arena = current(builder)
        top, newest, changes = map(builder.load, self._saved.values())
        is_unchanged = builder.icmp_signed("==", arena["changes"], changes)
        with builder.if_else(is_unchanged, likely=True) as (unchanged, changed):
            with unchanged:
                _release(context, builder, arena, top, newest)
            with changed:
                for name, slot in self._saved.items():
                    builder.store(arena[name], slot)


class Safepoints:
    """The places in one function where what was allocated since it began may be collected."""

    def __init__(self, context: Any, builder: Any) -> None:
        self._context, self._builder = context, builder
        with builder.goto_entry_block():
            self._arena = current(builder)
            self._kept = self._arena["newest"]
            self._due = builder.alloca(I64)
            self._postpone()

    def _postpone(self) -> None:
        """Until the overflow has doubled, or has gone half way to the limit."""
        builder, spilled = self._builder, self._arena["spilled"]
        doubled = builder.add(builder.mul(spilled, I64(2)), I64(_FIRST_COLLECTION))
        half_way = builder.lshr(builder.add(spilled, I64(heap.MEMORY_LIMIT)), I64(1))
        is_roomy = builder.icmp_signed("<", doubled, half_way)
        builder.store(builder.select(is_roomy, doubled, half_way), self._due)

    def add(self, live: Sequence[tuple[Any, Any]]) -> None:
        """Emit one. `live` has the type and value of all that the function can still reach."""
        builder = self._builder
        is_due = builder.icmp_signed(">", self._arena["spilled"], builder.load(self._due))
        with cgutils.if_unlikely(builder, is_due):
            owners = [pointer for typed in live for pointer in self._pointers(*typed)]
            roots = cgutils.alloca_once(builder, ir.ArrayType(I64, len(owners)))
            for index, owner in enumerate(owners):
                builder.store(builder.ptrtoint(owner, I64), cgutils.gep(builder, roots, 0, index))
            words = self._kept, builder.ptrtoint(roots, I64), I64(len(owners))
            _call(self._context, builder, heap.collect, self._arena, *words)
            self._postpone()

    def _pointers(self, numba_type: Any, value: Any) -> Iterator[Any]:
        """A field of a cloned record has no MemInfo, so an array's own address counts too."""
        model = self._context.data_model_manager[numba_type]
        if model.has_nrt_meminfo():
            yield model.get_nrt_meminfo(self._builder, value)
        elif isinstance(numba_type, types.Record | types.CPointer):
            is_local = isinstance(numba_type, types.EphemeralPointer)
            yield from [] if is_local else [value]
        for member_type, get in model.traverse(self._builder):
            yield from self._pointers(member_type, get(value))


def holds_memory(context: Any, numba_type: Any) -> bool:
    """Whether a value of this type may point into the arena."""
    model = context.data_model_manager[numba_type]
    is_pointer = (
        isinstance(kind, types.Record | types.Generator) for kind in model.traverse_types()
    )
    return bool(model.contains_nrt_meminfo()) or any(is_pointer)


def _can_keep_memory(context: Any, numba_type: Any) -> bool:
    """Whether a function could leave a pointer into the arena in an argument of this type."""
    if isinstance(numba_type, types.BaseTuple):
        return any(_can_keep_memory(context, member) for member in numba_type)
    return not isinstance(numba_type, _FIXED) and holds_memory(context, numba_type)


def may_reach_a_list(context: Any, numba_type: Any) -> bool:
    """Whether a value of this type may own more than an array of numbers."""
    for model in context.data_model_manager[numba_type].traverse_models():
        kind = model.fe_type
        is_numbers = isinstance(kind, types.MemInfoPointer) and isinstance(kind.dtype, NUMBER)
        if isinstance(kind, types.Generator) or (model.has_nrt_meminfo() and not is_numbers):
            return True
    return False


def is_scope(context: Any, unit: "CompilationUnit") -> bool:
    """Whether nothing that a kernel allocates can be reached once it has returned."""
    keeps = any(_can_keep_memory(context, argument) for argument in unit.argument_types)
    return not (keeps or holds_memory(context, unit.result_type))


def is_flat(context: Any, numba_type: Any) -> bool:
    """Whether a value of this type can come to point into the arena only by growing."""
    if isinstance(numba_type, _FIXED) or not holds_memory(context, numba_type):
        return True
    if isinstance(numba_type, types.ListIter):
        return is_flat(context, numba_type.container)
    if isinstance(numba_type, types.List | Collection):
        members = getattr(numba_type, "members", [numba_type.dtype])
        return not any(holds_memory(context, member) for member in members)
    model = context.data_model_manager[numba_type]
    if model.has_nrt_meminfo() or isinstance(numba_type, types.Generator):
        return False
    return all(is_flat(context, inner.fe_type) for inner in model.inner_models())
