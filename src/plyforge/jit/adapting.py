"""Letting a user's kernel call plain functions and read plain lists, neither of which Numba takes.

What is compiled is a copy of the function that sees adapted values. The user's module is left as
it is, so its Python code still sees its own functions and lists.
"""

import functools
from collections.abc import Sequence
from types import CellType, CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from plyforge.jit.desugaring import without_generators
from plyforge.jit.fingerprint import is_library, names_in
from plyforge.jit.kernels import Kernel
from plyforge.jit.primitives import signed

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

# A tuple this short stays one, so that loops over it unroll. A longer one is quicker as an array.
_SHORT = 16


class WholeNumberKernel(Kernel[..., int]):
    """A kernel that must return an integer on every path, though it does not say so."""

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit import compiler

        return compiler.call_kernel(self, argument_types, compiler.RESULT_TYPES["int"])


class WholeNumbersKernel(Kernel[..., Sequence[int]]):
    """A kernel that must return a list, range or array of integers."""

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit import compiler

        return compiler.call_for_integers(self, argument_types)


def adapted(function: Any) -> FunctionType:
    """A copy of a function that sees only what kernels can use, where there is a way."""
    function = without_generators(function)
    names = set(names_in(function.__code__))
    seen = {**function.__globals__, **_adapted_names(function.__globals__, names, ())}
    cells = tuple(CellType(_value(c.cell_contents, names, ())) for c in function.__closure__ or ())
    code = _with_signed_constants(function.__code__)
    return FunctionType(code, seen, function.__name__, function.__defaults__, cells)


def _adapted_names(
    namespace: dict[str, Any], names: set[str], within: tuple[ModuleType, ...]
) -> dict[str, Any]:
    return {name: _value(namespace[name], names, within) for name in names & namespace.keys()}


def _value(value: Any, names: set[str], within: tuple[ModuleType, ...]) -> Any:
    """What a kernel sees in place of `value`. Of a module it can read only `names`."""
    value = getattr(value, "py_func", value)  # a helper under Numba's own decorator
    if isinstance(value, FunctionType) and not is_library(value):
        return _kernel_of(value)
    if isinstance(value, ModuleType) and not is_library(value) and value not in within:
        stand_in = ModuleType(value.__name__)
        vars(stand_in).update(_adapted_names(vars(value), names, (*within, value)))
        return stand_in
    return _constant(value)


@functools.cache
def _kernel_of(function: FunctionType) -> Kernel[Any, Any]:
    return Kernel(function)


def _constant(value: Any) -> Any:
    if type(value) is int and 2**63 <= value < 2**64:  # Numba would make it unsigned
        return signed(value)
    if type(value) in (set, frozenset):
        return _sequence([_constant(item) for item in sorted(value, key=repr)], is_tuple=False)
    if type(value) in (list, tuple, range):
        return _sequence([_constant(item) for item in value], is_tuple=type(value) is tuple)
    if isinstance(value, np.ndarray) and not value.flags.c_contiguous:
        return np.ascontiguousarray(value)
    return value


def _sequence(items: Sequence[Any], is_tuple: bool) -> Any:
    """An array if the items are numbers or rows of one length, and otherwise a tuple."""
    sizes = {len(item) if isinstance(item, tuple) else None for item in items}
    if len(sizes) > 1 and None not in sizes:  # tuples of several lengths are of several types
        items = [_sequence(item, is_tuple=False) for item in items]
    elif items and len(items) <= _SHORT and (is_tuple or None not in sizes):
        return tuple(items)
    try:
        array = np.array(items, None if len(items) else np.int64)
    except ValueError:
        return tuple(items)
    return array if array.dtype.kind in "biuf" else tuple(items)


def _with_signed_constants(code: CodeType) -> CodeType:
    def converted(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return _with_signed_constants(constant)
        if isinstance(constant, tuple):
            return tuple(map(converted, constant))
        if isinstance(constant, frozenset):  # from `x in {1, 2}`
            return tuple(sorted(map(converted, constant), key=repr))
        return _constant(constant)

    return code.replace(co_consts=tuple(map(converted, code.co_consts)))
