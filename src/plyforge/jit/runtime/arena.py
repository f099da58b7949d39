"""The memory of users' kernels: a bump allocator for each thread, and no reference counts.

A call from Python puts a buffer on its stack, and an allocation just moves a pointer along it.
What overflows the buffer comes from `heap`. `lifetimes` gives memory back as early as it can, and
all the rest is freed on the way back to Python, also after an error.

Numba's routines allocate through its `NRT_` functions. The definitions here replace those when
the program is linked, so they use the arena too.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numba import from_dtype
from numba.core import types

from plyforge.jit.runtime import heap
from plyforge.jit.runtime.emitter import I64, POINTER, Header, call_native

if TYPE_CHECKING:
    from plyforge.jit.compiler import CompilationUnit, ResolvedCall

ARENA_TYPE = from_dtype(heap.Arena._dtype)
OUT_OF_MEMORY = f"the rules need more than {heap.MEMORY_LIMIT >> 30} GB for their lists and arrays"
ALLOCATORS = ("NRT_Allocate", "NRT_MemInfo_alloc", "NRT_MemInfo_new")
"""How the names begin of the functions that make a new object."""

# `entry_points` supplies the symbols `plyforge_arena_key` and `plyforge_view_in_python`.
# `heap` has the layouts of the arena and of a MemInfo. A MemInfo's count of references is set so
# high that Numba's C code, which still counts them, never frees it.
_DEFINITIONS = """
@plyforge_arena_key = external global i8
@plyforge_copy = private constant [5 x i8] c"copy\\00"
declare ptr @PyThread_tss_get(ptr)
declare ptr @PyObject_CallMethod(ptr, ptr, ptr, ...)
declare void @Py_DecRef(ptr)
declare ptr @plyforge_view_in_python(ptr, ptr, i32, i32, ptr)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare i1 @llvm.expect.i1(i1, i1)
declare i32 @"{allocate_block}"(ptr, ptr, ptr, i64, i64)
declare i32 @"{resize}"(ptr, ptr, ptr, i64, i64)

; The arena is the same throughout a call, so the optimiser is told that finding it reads nothing.
define ptr @plyforge_arena() alwaysinline {{
  %arena = call ptr @PyThread_tss_get(ptr @plyforge_arena_key) memory(none) nounwind willreturn
  ret ptr %arena
}}

define ptr @NRT_Allocate(i64 %size) alwaysinline {{
  %arena = call ptr @plyforge_arena()
  %top = load ptr, ptr %arena, !nonnull !{{}}, !noundef !{{}}
  %end_field = getelementptr i64, ptr %arena, i64 1
  %end = load i64, ptr %end_field
  %start = ptrtoint ptr %top to i64
  %room = sub i64 %end, %start
  %fits = icmp ule i64 %size, %room
  %likely = call i1 @llvm.expect.i1(i1 %fits, i1 true)
  br i1 %likely, label %bump, label %spill
bump:
  %padded = add i64 %size, 15
  %rounded = and i64 %padded, -16
  %next = getelementptr i8, ptr %top, i64 %rounded
  store ptr %next, ptr %arena
  ret ptr %top
spill:
  %block = call ptr @plyforge_spill(i64 %size, ptr null)
  ret ptr %block
}}
define ptr @plyforge_spill(i64 %size, ptr %finalizer) noinline cold {{
  %result = alloca ptr
  %unused = alloca ptr
  %arena = call ptr @plyforge_arena()
  %function = ptrtoint ptr %finalizer to i64
  call i32 @"{allocate_block}"(ptr %result, ptr %unused, ptr %arena, i64 %size, i64 %function)
  %block = load ptr, ptr %result
  ret ptr %block
}}
define ptr @NRT_MemInfo_varsize_realloc(ptr %meminfo, i64 %size) noinline {{
  %result = alloca ptr
  %unused = alloca ptr
  %arena = call ptr @plyforge_arena()
  %owner = ptrtoint ptr %meminfo to i64
  call i32 @"{resize}"(ptr %result, ptr %unused, ptr %arena, i64 %owner, i64 %size)
  %data = load ptr, ptr %result
  ret ptr %data
}}

define ptr @plyforge_meminfo(ptr %meminfo, i64 %size) alwaysinline {{
  %failed = icmp eq ptr %meminfo, null
  br i1 %failed, label %done, label %fill
fill:
  store i64 u0x4000000000000000, ptr %meminfo
  %data = getelementptr i8, ptr %meminfo, i64 48
  %data_field = getelementptr i64, ptr %meminfo, i64 3
  store ptr %data, ptr %data_field
  %size_field = getelementptr i64, ptr %meminfo, i64 4
  store i64 %size, ptr %size_field
  br label %done
done:
  ret ptr %meminfo
}}
declare i64 @llvm.uadd.sat.i64(i64, i64)
define ptr @NRT_MemInfo_alloc(i64 %size) alwaysinline {{
  %total = call i64 @llvm.uadd.sat.i64(i64 %size, i64 48)
  %memory = call ptr @NRT_Allocate(i64 %total)
  %meminfo = call ptr @plyforge_meminfo(ptr %memory, i64 %size)
  ret ptr %meminfo
}}
define ptr @NRT_MemInfo_alloc_dtor(i64 %size, ptr %finalizer) {{
  %total = call i64 @llvm.uadd.sat.i64(i64 %size, i64 48)
  %memory = call ptr @plyforge_spill(i64 %total, ptr %finalizer)
  %meminfo = call ptr @plyforge_meminfo(ptr %memory, i64 %size)
  ret ptr %meminfo
}}
{synonyms}
define ptr @NRT_MemInfo_varsize_alloc(ptr %meminfo, i64 %size) {{
  %address = call i64 @plyforge_allocate(i64 %size)
  %data = inttoptr i64 %address to ptr
  %data_field = getelementptr i64, ptr %meminfo, i64 3
  store ptr %data, ptr %data_field
  %size_field = getelementptr i64, ptr %meminfo, i64 4
  store i64 %size, ptr %size_field
  ret ptr %data
}}
define ptr @NRT_MemInfo_data_fast(ptr %meminfo) alwaysinline {{
  %data_field = getelementptr i64, ptr %meminfo, i64 3
  %data = load ptr, ptr %data_field
  ret ptr %data
}}
define void @NRT_incref(ptr %meminfo) alwaysinline {{ ret void }}
define void @NRT_decref(ptr %meminfo) alwaysinline {{ ret void }}
define void @NRT_Free(ptr %memory) alwaysinline {{ ret void }}
define void @NRT_MemInfo_varsize_free(ptr %meminfo, ptr %data) alwaysinline {{ ret void }}

; An array that is printed, or raised in an exception, may outlive the arena. Python gets a copy.
define ptr @NRT_adapt_ndarray_to_python_acqref(
    ptr %array, ptr %class, i32 %dimensions, i32 %is_writable, ptr %dtype) {{
  %view = call ptr @plyforge_view_in_python(
      ptr %array, ptr %class, i32 %dimensions, i32 %is_writable, ptr %dtype)
  %copy = call ptr (ptr, ptr, ptr, ...) @PyObject_CallMethod(
      ptr %view, ptr @plyforge_copy, ptr null)
  call void @Py_DecRef(ptr %view)
  ret ptr %copy
}}

; What `heap` declares to be native.
define i64 @plyforge_allocate(i64 %size) alwaysinline {{
  %arena = call ptr @plyforge_arena()
  %changes_field = getelementptr i64, ptr %arena, i64 2
  %changes = load i64, ptr %changes_field
  %more = add i64 %changes, 1
  store i64 %more, ptr %changes_field
  %memory = call ptr @NRT_Allocate(i64 %size)
  %address = ptrtoint ptr %memory to i64
  ret i64 %address
}}
define i64 @plyforge_copy_bytes(i64 %target, i64 %source, i64 %count) alwaysinline {{
  %to = inttoptr i64 %target to ptr
  %from = inttoptr i64 %source to ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %count, i1 false)
  ret i64 0
}}
define i64 @plyforge_calloc(i64 %size) alwaysinline {{
  %memory = call ptr @calloc(i64 %size, i64 1)
  %address = ptrtoint ptr %memory to i64
  ret i64 %address
}}
define i64 @plyforge_free(i64 %address) alwaysinline {{
  %memory = inttoptr i64 %address to ptr
  call void @free(ptr %memory)
  ret i64 0
}}
define i64 @plyforge_finalize(i64 %finalizer, i64 %owner) alwaysinline {{
  %function = inttoptr i64 %finalizer to ptr
  %meminfo = inttoptr i64 %owner to ptr
  %data = call ptr @NRT_MemInfo_data_fast(ptr %meminfo)
  call void %function(ptr %data, i64 0, ptr null)
  ret i64 0
}}
"""

_ENTRY = """
@plyforge_arena_key = external global i8
declare ptr @PyThread_tss_get(ptr)
declare i32 @PyThread_tss_set(ptr, ptr)
declare i32 @"{free_blocks}"(ptr, ptr, ptr, i64)
declare ptr @"{inner}"(ptr, ptr, ptr)

define ptr @"{outer}"(ptr %closure, ptr %arguments, ptr %keywords) {{
  %buffer = alloca [{buffer_size} x i8], align 16
  %arena = alloca [{arena_words} x i64]
  %unused = alloca ptr
  store [{arena_words} x i64] zeroinitializer, ptr %arena
  store ptr %buffer, ptr %arena
  %end = getelementptr i8, ptr %buffer, i64 {buffer_size}
  %end_field = getelementptr i64, ptr %arena, i64 1
  store ptr %end, ptr %end_field
  %outer_arena = call ptr @PyThread_tss_get(ptr @plyforge_arena_key)
  call i32 @PyThread_tss_set(ptr @plyforge_arena_key, ptr %arena)
  %result = call ptr @"{inner}"(ptr %closure, ptr %arguments, ptr %keywords) noinline
  call i32 @"{free_blocks}"(ptr %unused, ptr %unused, ptr %arena, i64 0)
  call i32 @PyThread_tss_set(ptr @plyforge_arena_key, ptr %outer_arena)
  ret ptr %result
}}
"""

# An alignment is only a preference, and a list's destructor only counts references down.
_SYNONYMS = "".join(
    f"""define ptr @NRT_MemInfo_{name}(i64 %size{ignored}) alwaysinline {{
  %meminfo = call ptr @NRT_MemInfo_alloc(i64 %size)
  ret ptr %meminfo
}}
"""
    for name, ignored in [
        ("alloc_aligned", ", i32 %alignment"),
        ("new_varsize", ""),
        ("new_varsize_dtor", ", ptr %destructor"),
    ]
)


def enclose(root: "CompilationUnit") -> None:
    """Give a program the arena's definitions, and an entry from Python that sets the arena up."""
    inner = root.python_wrapper_symbol
    root.python_wrapper_symbol = f"{inner}.in_arena"
    entry = _ENTRY.format(
        inner=inner,
        outer=root.python_wrapper_symbol,
        buffer_size=heap.BUFFER_SIZE,
        arena_words=heap.Arena._dtype.itemsize // 8,
        free_blocks=_add_callee(root, heap.free_blocks, words=1),
    )
    root.add_assembly(entry)
    define(root)


def define(root: "CompilationUnit") -> None:
    """Give the root of an object file the arena's definitions."""
    definitions = _DEFINITIONS.format(
        synonyms=_SYNONYMS,
        allocate_block=_add_callee(root, heap.allocate_block, words=2),
        resize=_add_callee(root, heap.resize, words=2),
    )
    root.add_assembly(definitions)


def _add_callee(root: "CompilationUnit", kernel: Any, words: int) -> str:
    """Have one of `heap`'s kernels linked in, and return its symbol."""
    from plyforge.jit.compiler import unit_of

    unit = unit_of(kernel, (ARENA_TYPE, *[types.int64] * words))
    root.callees.append(unit)
    return unit.symbol


def native_call(name: str, arity: int) -> "ResolvedCall":
    from plyforge.jit.compiler import ResolvedCall

    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        return call_native(builder, f"plyforge_{name}", I64, *values)

    return ResolvedCall(types.int64, (types.int64,) * arity, emit)


def current(builder: Any) -> Header:
    """This thread's arena."""
    return Header(builder, heap.Arena, call_native(builder, "plyforge_arena", POINTER))
