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
from contextlib import suppress
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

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


def _attributes_of(cls: type) -> dict[str, Any]:
    """What the user has put in a class and its bases, but for special names such as `__doc__`."""
    bases = filter(classes.is_users_class, reversed(cls.__mro__))
    attributes = (pair for base in bases for pair in vars(base).items())
    return {name: value for name, value in attributes if not name[0] == name[-1] == "_"}


def _constants_of(cls: type) -> dict[str, Any]:
    """Its attributes that are neither fields nor methods."""
    attributes = _attributes_of(cls).items()
    return {name: value for name, value in attributes if not hasattr(type(value), "__get__")}


def _state_of(value: object) -> object:
    """The contents of any other object, since a kernel may read its attributes or items."""
    if classes.is_users_class(type(value)):
        return object.__getstate__(value)
    if not isinstance(value, Iterator):
        with suppress(Exception):  # what cannot be pickled may refuse in any way
            pickled = value.__reduce_ex__(4)
            if isinstance(pickled, tuple):
                return [list(part) if isinstance(part, Iterator) else part for part in pickled]
    return getattr(value, "__name__", None)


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
        elif isinstance(value, Record):
            self.add((type(value), bytes(value)))
        elif not self._is_repeated(value):
            self.add((type(value), _state_of(value)))

    def _add_class(self, cls: type) -> None:
        if issubclass(cls, Record):
            self._write(cls._dtype.descr, cls._initial)
            if (constants := _constants_of(cls)) and not self._is_repeated(cls):
                self.add(constants)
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
            self._write(vars(cls).get("__dataclass_params__"))
        self.add(list(classes.special_methods(cls).items()))
        for name, value in _attributes_of(cls).items():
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
        values += [vars(function)] if is_users and vars(function) else []
        values += [function.__globals__[name] for name in names if name in function.__globals__]
        for value in values:
            self._add_named(value, names, ())
        for cls in classes.classes_near(function) if is_users else ():
            if not _constants_of(cls).keys().isdisjoint(names):
                self.add(cls)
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
