"""A kernel and everything it calls, as one object file that exports one symbol.

All other functions are made private to that file. The optimiser can then inline across the whole
program, and files compiled by different processes cannot take each other's functions.
"""

from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import types

from plyforge.errors import CompileError
from plyforge.jit.codegen import ObjectFile
from plyforge.jit.compiler import ENVIRONMENT_SYMBOL, CompilationUnit
from plyforge.jit.kernels import ArrayOf, Kernel, Kind
from plyforge.jit.records import Record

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


def build(kernel: Kernel[Any, Any], kinds: tuple[Kind, ...], key: str) -> ObjectFile:
    """Lower and link, and start generating code. The names that it exports end with `key`."""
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
