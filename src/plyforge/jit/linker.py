"""A kernel and everything it calls, as one object file that exports one function.

All other functions are made private to that file. The optimiser can then inline across the whole
program, and files compiled by different processes cannot take each other's functions.

The exception is a rule of a user's that is too large to be inlined. It gets an object file of its
own, so that it is optimised once for all entry points, and while they are still being lowered.
"""

import os
from typing import Any

import numba
from numba.core import types

from plyforge.errors import CompileError
from plyforge.jit.codegen import ObjectFile
from plyforge.jit.compiler import CompilationUnit
from plyforge.jit.kernels import ArrayOf, Kernel, Kind
from plyforge.jit.pipeline import ENVIRONMENT_SYMBOL
from plyforge.jit.records import Record
from plyforge.jit.runtime import arena

_LARGE = 600  # instructions before they are optimised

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

_shared: dict[CompilationUnit, tuple[str, ObjectFile]] = {}
"""The units that have object files of their own, and the keys of those."""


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


def build(kernel: Kernel[Any, Any], kinds: tuple[Kind, ...], key: str) -> dict[str, ObjectFile]:
    """Lower and link, and start generating code. Returns all the files that are needed, by key."""
    root = CompilationUnit(kernel, tuple(map(_numba_type, kinds)))
    root.compile(for_python=True)
    if not _is_plain_result(root.result_type):
        raise CompileError(f"{kernel.name}() is called from Python, so it must return numbers")
    root.add_assembly(_RECORD_FROM_BUFFER)
    own_file = _object_file(root, root.python_wrapper_symbol, key)
    return dict(_shared[unit] for unit in root.reached() if unit in _shared) | {key: own_file}


def share_if_large(unit: CompilationUnit) -> None:
    """Start on an object file for a hook's answer, if enough of it is a user's code."""
    if unit in _shared or unit.kernel.inline:
        return
    units = unit.reached(avoiding=_shared)
    size = sum(each.size for each in units if not each.kernel.is_ours)
    if size >= _LARGE and all(each.is_compiled for each in units):
        root = CompilationUnit(unit.kernel, unit.argument_types)
        root.callees.append(unit)
        arena.define(root)
        key = os.urandom(20).hex()  # it is cached only within the entry points that call it
        _shared[unit] = key, _object_file(root, unit.symbol, key)


def _object_file(root: CompilationUnit, exported: str, key: str) -> ObjectFile:
    """Its function and its environment are renamed `run_{key}` and `env_{key}`."""
    module = _link(root)
    if any(value.name.startswith("numba.dynamic.globals") for value in module.global_variables):
        raise CompileError(f"{root.kernel.name}() reaches a Numba routine that cannot be cached")
    names = {unit.symbol: f"run_{_shared[unit][0]}" for unit in root.reached() if unit in _shared}
    _hide_all_but(module, names | {exported: f"run_{key}", ENVIRONMENT_SYMBOL: f"env_{key}"})
    module.verify()
    return ObjectFile(module)


def _link(root: CompilationUnit) -> Any:
    """Link into the root's module the units that it reaches, and the Numba routines they use."""
    units = root.reached(avoiding=_shared)
    module = root._final_module
    for unit in units[1:]:
        module.link_in(unit._final_module, preserve=True)
    for library in dict.fromkeys(needed for unit in units for needed in unit._linking_libraries):
        module.link_in(library._get_module_for_linking(), preserve=True)
    return module


def _hide_all_but(module: Any, new_names: dict[str, str]) -> None:
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.name in new_names:
            symbol.name = new_names[symbol.name]
        elif not symbol.is_declaration and not symbol.name.startswith("llvm."):
            symbol.linkage = "internal"
