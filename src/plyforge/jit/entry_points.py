"""Finding an entry point's machine code in the cache, or having it built, and loading it.

A fresh object file and a cached one are loaded the same way. The compiler is imported only if
something must be built, which spares a cached start a tenth of a second.
"""

import ctypes
import functools
import hashlib
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import llvmlite
import numba
import numpy as np
from llvmlite import binding as llvm
from numba import _dynfunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.runtime.nrt import _nrt

from plyforge.caches import DiskCache
from plyforge.jit.fingerprint import fingerprint
from plyforge.jit.kernels import ArrayOf, Kernel, Kind, variant
from plyforge.jit.markers import MARKERS

if TYPE_CHECKING:
    from plyforge.jit.codegen import ObjectFile

# Compiled code needs a Numba environment only to call `print`; one serves all kernels.
_environment = Environment({})
_CACHE = DiskCache("kernels", size_limit=256 * 2**20)


class EntryPoint:
    """A kernel's machine code for arguments of some kinds, which may still be being generated."""

    def __init__(self, name: str, key: str, source: "bytes | dict[str, ObjectFile]") -> None:
        self._name, self._key = name, key
        self._code = _load(name, key, source) if isinstance(source, bytes) else source

    @property
    def is_ready(self) -> bool:
        return callable(self._code)

    def function(self) -> Callable[..., Any]:
        """A Python function that runs the kernel, once there is one."""
        if callable(code := self._code):
            return code
        for file in code.values():
            file.wait()
        with global_compiler_lock:
            if not callable(self._code):  # another thread may have been waiting too
                payload = _payload(code)
                if _sources_when_first_built() == _sources_when_first_used():
                    _CACHE.keep(f"{self._key}.kernel", payload)
                self._code = _load(self._name, self._key, payload)
            return self._code


_entry_points: dict[str, EntryPoint] = {}
_loaded_files: set[str] = set()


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
    return fingerprint((versions, processor, settings, _sources_when_first_used()))


def _sources() -> str:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


# They differ if plyforge was upgraded in between. The compiler is then not the one in the keys.
_sources_when_first_used = functools.cache(_sources)
_sources_when_first_built = functools.cache(_sources)


def _build(kernel: Kernel[Any, Any], kinds: tuple[Kind, ...], key: str) -> "dict[str, ObjectFile]":
    from plyforge.jit.linker import build

    return build(kernel, kinds, key)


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


def _payload(files: "dict[str, ObjectFile]") -> bytes:
    """A JSON line of the symbols that are needed and the files' sizes, and then the files."""
    needed = {symbol for file in files.values() for symbol in file.needed_symbols()}
    needed -= {f"run_{key}" for key in files}
    sizes = {key: len(file.wait()) for key, file in files.items()}
    header = json.dumps([sorted(needed), sizes]).encode()
    return header + b"\n" + b"".join(file.wait() for file in files.values())


def _load(name: str, key: str, payload: bytes) -> Callable[..., Any]:
    stream = io.BytesIO(payload)
    needed, sizes = json.loads(stream.readline())
    files = {file_key: stream.read(size) for file_key, size in sizes.items()}
    context = cpu_target.target_context
    _register_runtime()
    if not all(map(llvm.address_of_symbol, needed)):
        context.refresh()  # registers the rest of Numba's runtime, but takes half a second
    engine = context.codegen()._engine._ee
    for file_key, machine_code in files.items():
        if file_key not in _loaded_files:
            engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
            _loaded_files.add(file_key)  # only now, since Ctrl-C may come at any step
    engine.finalize_object()
    for file_key in files:
        slot = ctypes.c_void_p.from_address(engine.get_global_value_address(f"env_{file_key}"))
        slot.value = id(_environment)
    address = engine.get_function_address(f"run_{key}")
    function: Callable[..., Any] = _dynfunc.make_function(
        sys.modules[__name__], name, "", address, _environment, ()
    )
    return function
