"""What Numba is given in place of a user's function: a rewritten copy that sees adapted values.

The user's module is left as it is, so its Python code still sees its own functions and lists.
"""

import functools
from collections.abc import Sequence
from contextlib import suppress
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import types

from plyforge.jit import classes
from plyforge.jit.diagnosis import TOO_LARGE, Uncompilable
from plyforge.jit.fingerprint import names_in
from plyforge.jit.inference.constants import LONGEST_TUPLE, Constant, is_container
from plyforge.jit.inference.generics import kernel_of
from plyforge.jit.kernels import Kernel
from plyforge.jit.primitives import signed
from plyforge.jit.rewriting import rewritten


def adapted(function: Any, argument_types: Sequence[Any]) -> FunctionType:
    """A copy of a function that uses only what kernels can, where there is a way."""
    are_none = [kind == types.none for kind in argument_types]
    copy, files = rewritten(function, are_none, _value) or (_without_source(function), [])
    copy.__code__ = _with_signed_constants(copy.__code__)
    vars(copy)["files"] = files
    return copy


def _value(value: Any, label: str) -> Any:
    """What a kernel sees in place of a constant, which the source calls `label`."""
    value = getattr(value, "py_func", value)  # a helper under Numba's own decorator
    if isinstance(value, functools._lru_cache_wrapper):
        value = value.__wrapped__
    if isinstance(value, FunctionType) and not classes.is_library(value):
        return _kernel_of(value)
    value = classes.as_data(value)
    if type(value) is int and not -(2**63) <= value < 2**64:
        raise Uncompilable(*TOO_LARGE)
    if type(value) is int:  # Numba would make a large one unsigned
        return signed(value)
    is_short_tuple = type(value) is tuple and len(value) <= LONGEST_TUPLE
    if is_short_tuple and all(isinstance(item, int) for item in value):
        return tuple(_value(item, label) for item in value)
    if is_container(value):
        return Constant(value, label)
    if isinstance(value, np.ndarray) and not value.flags.c_contiguous:
        return np.ascontiguousarray(value)
    return value


def _kernel_of(function: FunctionType) -> Kernel[Any, Any]:
    is_ours = function.__module__.startswith("plyforge.")
    return _our_kernel(function) if is_ours else kernel_of(function)


_our_kernel = functools.cache(Kernel)


def _without_source(function: Any) -> FunctionType:
    """Such a function cannot be rewritten, but it can still read constants and call helpers."""
    names = set(names_in(function.__code__))

    def seen(value: Any, label: str, within: tuple[ModuleType, ...] = ()) -> Any:
        if isinstance(value, ModuleType) and not classes.is_library(value) and value not in within:
            stand_in = ModuleType(value.__name__)
            vars(stand_in).update(seen_in(vars(value), (*within, value)))
            return stand_in
        with suppress(Uncompilable):  # it may be only an attribute that has this name
            return _value(value, label)
        return value

    def seen_in(namespace: dict[str, Any], within: tuple[ModuleType, ...]) -> dict[str, Any]:
        return {name: seen(namespace[name], name, within) for name in names & namespace.keys()}

    namespace = function.__globals__ | seen_in(function.__globals__, ())
    cells = tuple(CellType(seen(cell.cell_contents, "")) for cell in function.__closure__ or ())
    code, defaults = function.__code__, function.__defaults__
    return FunctionType(code, namespace, function.__name__, defaults, cells)


def _with_signed_constants(code: CodeType) -> CodeType:
    def converted(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return _with_signed_constants(constant)
        if isinstance(constant, tuple):
            return tuple(map(converted, constant))
        if isinstance(constant, frozenset):  # from `x in {1, 2}`
            return tuple(map(converted, classes.in_order(constant)))
        return signed(constant) if type(constant) is int and 2**63 <= constant < 2**64 else constant

    return code.replace(co_consts=tuple(map(converted, code.co_consts)))
