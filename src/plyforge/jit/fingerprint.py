"""A hash of everything that decides what a kernel compiles to.

The walk starts at a function's bytecode and follows every global, closure cell, module attribute
and method that it names. So an edit to a helper in another file, or an option that changes a
constant, gives a new fingerprint, while a comment, a moved file or an option that only Python
reads does not. A user's function also counts as changed when it moves, since its errors name their
file and line.
"""

import dataclasses
import enum
import functools
import hashlib
from collections import deque
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace

import numpy as np

from plyforge.jit import classes
from plyforge.jit.classes import is_library
from plyforge.jit.kernels import Callee, Kernel
from plyforge.jit.records import Record

_PRINTED_IN_FULL = (int, float, complex, str, bytes, range, slice, np.dtype, type(None))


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


class _Hasher:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}

    def _write(self, *parts: object) -> None:
        self.hash.update(repr(parts).encode())

    def _is_repeated(self, value: object) -> bool:
        """Whether a value has been met before. It is kept alive, so that its id stays its own."""
        if id(value) in self._seen:
            self._write("again", self._seen[id(value)][0])
            return True
        self._seen[id(value)] = len(self._seen), value
        return False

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
        elif isinstance(value, np.ndarray) and value.dtype == object:
            self.add(value.tolist())
        elif isinstance(value, np.ndarray | np.generic):
            self._write(value.dtype.descr, value.shape)
            self.hash.update(value.tobytes())
        elif isinstance(value, enum.Enum):
            self._write(value.name)
            self.add((type(value), value.value))
        elif isinstance(value, tuple | list | deque):
            self._write(type(value).__name__, len(value))
            for item in (type(value), *value) if hasattr(value, "_fields") else value:
                self.add(item)
        elif isinstance(value, set | frozenset):
            self.add(("set", classes.in_order(value)))
        elif isinstance(value, Mapping):
            if not self._is_repeated(value):
                self._write(type(value).__name__)
                self.add((list(value.items()), getattr(value, "default_factory", None)))
        elif isinstance(value, _PRINTED_IN_FULL):
            self._write(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif hasattr(value, "py_func"):  # compiled by Numba's own decorator
            self.add(value.py_func)
        elif isinstance(value, functools._lru_cache_wrapper):
            self.add(value.__wrapped__)
        elif isinstance(value, MethodType):
            self.add((value.__func__, value.__self__))
        elif isinstance(value, SimpleNamespace) or classes.is_users_class(type(value)):
            if not self._is_repeated(value):
                names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
                self.add((type(value), [(name, getattr(value, name, None)) for name in names]))
        else:
            self._write(type(value).__name__, getattr(value, "__name__", None))

    def _add_class(self, cls: type) -> None:
        if issubclass(cls, Record):
            self._write(cls._dtype.descr)
            return
        self._write(cls.__qualname__, getattr(cls, "_fields", None))
        if self._is_repeated(cls):
            return
        if issubclass(cls, enum.Enum):
            self.add(list(cls))
        if classes.is_users_class(cls):
            self._add_users_class(cls)

    def _add_users_class(self, cls: type) -> None:
        """Its fields' defaults, its constants and its methods."""
        self.add((getattr(cls, "_field_defaults", None), sorted(classes.assigned_fields(cls))))
        if dataclasses.is_dataclass(cls):
            self.add([(f.name, f.default, f.default_factory) for f in dataclasses.fields(cls)])
        self.add(list(classes.special_methods(cls).items()))
        for base in filter(classes.is_users_class, cls.__mro__):
            for name, value in vars(base).items():
                if not name.endswith("_"):
                    self.add((name, type(value).__name__, classes.function_of(value)))

    def _add_function(self, function: FunctionType) -> None:
        if self._is_repeated(function):
            return
        self._write(function.__qualname__)
        if is_library(function):
            return
        result = function.__annotations__.get("return", "")
        self._write(result if isinstance(result, str) else getattr(result, "__name__", None))
        code = function.__code__
        is_users = not (function.__module__ or "").startswith("plyforge.")
        if is_users:
            self._write(code.co_filename, code.co_firstlineno, code.co_linetable)
        self.add((code, function.__defaults__, sorted((function.__kwdefaults__ or {}).items())))
        names = list(dict.fromkeys(names_in(code)))
        values = [cell.cell_contents for cell in function.__closure__ or ()]
        values += [function.__globals__[name] for name in names if name in function.__globals__]
        for value in values:
            self._add_named(value, names, ())
        for cls in classes.classes_near(function) if is_users else ():
            for member in filter(None, (classes.member_of(cls, name) for name in names)):
                self.add((cls, type(member).__name__, classes.function_of(member)))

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
