"""A hash of everything that decides what a kernel compiles to.

The walk starts at a function's bytecode and follows every global, closure cell and module
attribute that it names. So an edit to a helper in another file, or an option that changes a
constant, gives a new fingerprint, while a comment, a moved file or an option that only Python
reads does not. A user's function also counts as changed when it moves, since its errors name their
file and line.
"""

import enum
import hashlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np

from plyforge.jit.kernels import Callee, Kernel
from plyforge.jit.records import Record

# These are covered by their version numbers, which are part of every cache key.
_VERSIONED_PACKAGES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}
_PRINTED_IN_FULL = (int, float, complex, str, bytes, range, enum.Enum, np.dtype, type(None))


def fingerprint(value: object) -> str:
    """A hexadecimal digest of `value` and all it refers to, the same in every process."""
    walk = _Hasher()
    walk.add(value)
    return walk.hash.hexdigest()


def names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that code names."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def is_library(value: FunctionType | ModuleType) -> bool:
    """Whether it is Python's, NumPy's or Numba's. Its file tells a user's `random.py` apart."""
    if isinstance(value, ModuleType):
        module_name, file = value.__name__, getattr(value, "__file__", None)
    else:
        module_name, file = value.__module__, value.__code__.co_filename
    package = (module_name or "").partition(".")[0]
    installed = file is None or file.startswith((sys.prefix, sys.base_prefix, "<"))
    return package in _VERSIONED_PACKAGES and (installed or package not in sys.stdlib_module_names)


class _Hasher:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self._seen: dict[FunctionType, int] = {}

    def _write(self, *parts: object) -> None:
        self.hash.update(repr(parts).encode())

    def add(self, value: object) -> None:
        if isinstance(value, Kernel):
            self._write(type(value).__name__, value.inline, value.release_gil, value.is_ours)
            self.add(value.function)
        elif isinstance(value, Callee):
            self._write("primitive", value.name)
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, CodeType):
            self._write(value.co_code, value.co_names, value.co_argcount, value.co_varnames)
            self._write(value.co_exceptiontable)
            self.add(value.co_consts)
        elif isinstance(value, np.ndarray | np.generic):
            self._write(value.dtype.descr, value.shape)
            self.hash.update(value.tobytes())
        elif isinstance(value, tuple | list):
            self._write(type(value).__name__, len(value), getattr(value, "_fields", None))
            for item in value:
                self.add(item)
        elif isinstance(value, set | frozenset):
            self._write(sorted(map(repr, value)))
        elif isinstance(value, _PRINTED_IN_FULL):
            self._write(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif hasattr(value, "py_func"):  # compiled by Numba's own decorator
            self.add(value.py_func)
        else:
            self._write(type(value).__name__, getattr(value, "__name__", None))

    def _add_class(self, cls: type) -> None:
        if issubclass(cls, Record):
            self._write(cls._dtype.descr)
        elif issubclass(cls, enum.Enum):
            self._write(list(cls))
        else:
            self._write(cls.__qualname__, getattr(cls, "_fields", None))

    def _add_function(self, function: FunctionType) -> None:
        if function in self._seen:
            self._write("again", self._seen[function])
            return
        self._seen[function] = len(self._seen)
        self._write(function.__qualname__)
        if is_library(function):
            return
        result = function.__annotations__.get("return", "")
        self._write(result if isinstance(result, str) else getattr(result, "__name__", None))
        code = function.__code__
        if not (function.__module__ or "").startswith("plyforge."):
            self._write(code.co_filename, code.co_firstlineno, code.co_linetable)
        self.add((code, function.__defaults__, sorted((function.__kwdefaults__ or {}).items())))
        names = list(dict.fromkeys(names_in(code)))
        values = [cell.cell_contents for cell in function.__closure__ or ()]
        values += [function.__globals__[name] for name in names if name in function.__globals__]
        for value in values:
            self._add_named(value, names, ())

    def _add_named(self, value: object, names: list[str], within: tuple[object, ...]) -> None:
        """Add a value; of a module, add the attributes that the code may be reading."""
        if not isinstance(value, ModuleType):
            self.add(value)
        elif is_library(value):
            self._write(value.__name__)
        elif value not in within:
            for name in names:
                if name in vars(value):
                    self._write(name)
                    self._add_named(vars(value)[name], names, (*within, value))
