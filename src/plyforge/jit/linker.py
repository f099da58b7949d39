"""A kernel and everything it calls, as one object file that exports one symbol.

All other functions are made private to that file. The optimiser can then inline across the whole
program, and files compiled by different processes cannot take each other's functions. A fresh
object file and a cached one are loaded the same way.
"""

import ctypes
import functools
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from llvmlite import binding as llvm
from numba import _dynfunc
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.runtime.nrt import _nrt

from plyforge.caches import DiskCache
from plyforge.errors import CompileError
from plyforge.jit.codegen import ObjectFile
from plyforge.jit.compiler import ENVIRONMENT_SYMBOL, CompilationUnit
from plyforge.jit.fingerprint import fingerprint
from plyforge.jit.kernels import ArrayOf, Kernel, Kind, variant
from plyforge.jit.markers import MARKERS
from plyforge.jit.records import Record

# Compiled code needs a Numba environment only to call `print`; one serves all kernels.
_environment = Environment({})
_CACHE = DiskCache("kernels", size_limit=256 * 2**20)

# Replaces Numba's routine, which takes only NumPy's slow record scalars, to take any buffer.
_RECORD_FROM_BUFFER = """
declare i32 @PyObject_GetBuffer(ptr, ptr, i32)
define ptr @numba_extract_record_data(ptr %object, ptr %buffer) {
  %status = call i32 @PyObject_GetBuffer(ptr %object, ptr %buffer, i32 0)
  %failed = icmp ne i32 %status, 0
  %data = load ptr, ptr %buffer
  %result = select i1 %failed, ptr null, ptr %data
  ret ptr %result
}
"""


class EntryPoint:
    """A kernel's machine code for arguments of some kinds, which may still be being generated."""

    def __init__(self, name: str, key: str, source: bytes | ObjectFile) -> None:
        self._name, self._key = name, key
        self._source = source if isinstance(source, ObjectFile) else _load(name, key, source)

    @property
    def is_ready(self) -> bool:
        return not isinstance(self._source, ObjectFile)

    def function(self) -> Callable[..., Any]:
        """A Python function that runs the kernel, once there is one."""
        if isinstance(built := self._source, ObjectFile):
            machine_code = built.wait()
            with global_compiler_lock:
                if self._source is built:  # another thread may have been waiting too
                    payload = json.dumps(built.needed_symbols()).encode() + b"\n" + machine_code
                    _CACHE.keep(f"{self._key}.kernel", payload)
                    self._source = _load(self._name, self._key, payload)
        return cast("Callable[..., Any]", self._source)


_entry_points: dict[str, EntryPoint] = {}


def entry_point(
    kernel: Kernel[Any, Any], kinds: tuple[Kind, ...], on_compile: Callable[[], None]
) -> EntryPoint:
    """Load it, or else call `on_compile` and start to compile it."""
    arguments = [(k.dtype.descr, k.dimensions) if isinstance(k, ArrayOf) else k for k in kinds]
    key = fingerprint((_toolchain(), variant(), kernel, arguments))[:40]
    with global_compiler_lock:
        if key not in _entry_points:
            cached = _CACHE.find(f"{key}.kernel")
            if cached is None:
                on_compile()
            _entry_points[key] = EntryPoint(kernel.name, key, cached or _build(kernel, kinds, key))
        return _entry_points[key]


@functools.cache
def _toolchain() -> str:
    """What decides the machine code besides the kernel: versions, processor, this package."""
    versions = (sys.version, np.__version__, numba.__version__, llvmlite.__version__)
    processor = cpu_target.target_context.codegen().magic_tuple()
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return fingerprint((versions, processor, settings, sources))


def _numba_type(kind: Kind) -> Any:
    if isinstance(kind, ArrayOf):
        return types.Array(numba.from_dtype(kind.dtype), kind.dimensions, "C")
    if issubclass(kind, Record):
        return numba.from_dtype(kind._dtype)
    return {int: types.int64, float: types.float64, bool: types.boolean}[kind]


def _is_plain_result(numba_type: Any) -> bool:
    if isinstance(numba_type, types.BaseTuple):
        return all(map(_is_plain_result, numba_type))
    return isinstance(numba_type, types.Number | types.Boolean | types.NoneType)


def _build(kernel: Kernel[Any, Any], kinds: tuple[Kind, ...], key: str) -> ObjectFile:
    root = CompilationUnit(kernel, tuple(map(_numba_type, kinds)))
    root.compile(for_python=True)
    if not _is_plain_result(root.result_type):
        raise CompileError(f"{kernel.name}() is called from Python, so it must return numbers")
    module = _link(root)
    if any(value.name.startswith("numba.dynamic.globals") for value in module.global_variables):
        raise CompileError(f"{kernel.name}() reaches a Numba routine that cannot be cached")
    _export_only(module, {root.python_wrapper_symbol: "run", ENVIRONMENT_SYMBOL: "env"}, key)
    module.verify()
    return ObjectFile(module)


def _link(root: CompilationUnit) -> Any:
    """Link into the root's module all the units it reaches, and the Numba routines they use."""
    units = root.reached()
    module = root._final_module
    for unit in units[1:]:
        module.link_in(unit._final_module, preserve=True)
    for library in dict.fromkeys(needed for unit in units for needed in unit._linking_libraries):
        module.link_in(library._get_module_for_linking(), preserve=True)
    glue = llvm.parse_assembly(_RECORD_FROM_BUFFER)
    glue.triple, glue.data_layout = module.triple, module.data_layout
    module.link_in(glue)
    return module


def _export_only(module: Any, exports: dict[str, str], key: str) -> None:
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.name in exports:
            symbol.name = f"{exports[symbol.name]}_{key}"
        elif not symbol.is_declaration and not symbol.name.startswith("llvm."):
            symbol.linkage = "internal"


@functools.cache
def _register_runtime() -> None:
    """Make known Numba's runtime, the key to a thread's arena, and the profiler's markers."""
    for name, address in _nrt.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)
    llvm.add_symbol("plyforge_view_in_python", _nrt.c_helpers["adapt_ndarray_to_python_acqref"])
    key = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
    if not key or ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(key)):
        raise MemoryError("there is no thread-local storage left")
    llvm.add_symbol("plyforge_arena_key", key)
    for symbol, marker in MARKERS.items():
        llvm.add_symbol(symbol, ctypes.addressof(marker))


def _load(name: str, key: str, payload: bytes) -> Callable[..., Any]:
    """`payload` is a JSON line of the symbols that are needed, and then an object file."""
    needed, _, machine_code = payload.partition(b"\n")
    context = cpu_target.target_context
    _register_runtime()
    if not all(map(llvm.address_of_symbol, json.loads(needed))):
        context.refresh()  # registers the rest of Numba's runtime, but takes half a second
    engine = context.codegen()._engine._ee
    engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
    engine.finalize_object()
    slot = ctypes.c_void_p.from_address(engine.get_global_value_address(f"env_{key}"))
    slot.value = id(_environment)
    address = engine.get_function_address(f"run_{key}")
    function: Callable[..., Any] = _dynfunc.make_function(
        sys.modules[__name__], name, "", address, _environment, ()
    )
    return function
