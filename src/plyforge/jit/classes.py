"""The classes of a user's that kernels can use, and what stands for their instances.

A record                       a pointer to its memory
An IntEnum's member            its number
Any other enum's member        a named tuple of its value and a number for its class
A named tuple                  itself
A dataclass                    a named tuple. A field that is assigned to is a list of one item
"""

import collections
import dataclasses
import dis
import enum
import functools
import inspect
import sys
import zlib
from collections.abc import Iterator, Set
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from plyforge.jit.records import Record

# These are covered by their version numbers, which are part of every cache key.
_VERSIONED_PACKAGES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}
_MEMBER_KINDS = (FunctionType, property, functools.cached_property, staticmethod, classmethod)


def is_library(value: FunctionType | ModuleType) -> bool:
    """Whether it is Python's, NumPy's or Numba's. Its file tells a user's `random.py` apart."""
    if isinstance(value, ModuleType):
        module_name, file = value.__name__, getattr(value, "__file__", None)
    else:
        module_name, file = value.__module__, value.__code__.co_filename
    package = (module_name or "").partition(".")[0]
    installed = file is None or file.startswith((sys.prefix, sys.base_prefix, "<"))
    return package in _VERSIONED_PACKAGES and (installed or package not in sys.stdlib_module_names)


def is_users_class(cls: object) -> bool:
    if not isinstance(cls, type) or cls.__module__.startswith("plyforge."):
        return False
    module = sys.modules.get(cls.__module__)
    return module is None or not is_library(module)


def is_users_method(value: object) -> bool:
    function = getattr(value, "__func__", None)
    return isinstance(function, FunctionType) and not is_library(function)


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def is_whole_enum(cls: type) -> bool:
    return issubclass(cls, enum.Enum) and issubclass(cls, int)


def is_compilable(cls: type) -> bool:
    """Whether a kernel can hold an instance of it."""
    kinds = (Record, enum.Enum)
    return issubclass(cls, kinds) or is_named_tuple(cls) or dataclasses.is_dataclass(cls)


def is_data(value: object) -> bool:
    """Whether it is a value to keep in a variable, and not a function, module or other object."""
    is_object = is_users_class(type(value)) and not is_compilable(type(value))
    return not (callable(value) or isinstance(value, ModuleType | SimpleNamespace) or is_object)


def _namespaces(names: dict[str, Any]) -> list[dict[str, Any]]:
    """A module's globals, and those of the other modules in its package."""
    package = names.get("__package__")
    if not package or package.partition(".")[0] == "plyforge":
        return [names]
    modules = sorted(name for name in list(sys.modules) if name.startswith(f"{package}."))
    return [names, *(vars(sys.modules[name]) for name in modules)]


def classes_near(function: FunctionType) -> list[type]:
    """The classes whose instances a function may meet. It need not have imported them."""
    values = (value for names in _namespaces(function.__globals__) for value in names.values())
    return [cls for cls in dict.fromkeys(filter(is_users_class, values)) if is_compilable(cls)]


def member_of(cls: type, name: str) -> Any:
    """The method or property of this name that the user has written for a class, or None."""
    if issubclass(cls, Record) and name in cls._fields:
        return None
    owner = next((base for base in cls.__mro__ if name in vars(base)), None)
    member = vars(owner)[name] if is_users_class(owner) else None
    function = function_of(member) if isinstance(member, _MEMBER_KINDS) else None
    is_written = isinstance(function, FunctionType) and function.__code__.co_filename[0] != "<"
    return member if is_written and not is_library(function) else None  # type: ignore[arg-type]


def function_of(member: Any) -> Any:
    """The function that runs when a method is called, or a property is read."""
    if isinstance(member, property):
        return member.fget
    if isinstance(member, functools.cached_property):
        return member.func
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def special_methods(cls: type) -> dict[str, Any]:
    """Those such as `__add__` that the user has written, less the ones that only make text."""
    names = {name for base in cls.__mro__ for name in vars(base) if name.endswith("__")}
    found = {name: member_of(cls, name) for name in sorted(names - _NEVER_COMPILED)}
    return {name: function_of(member) for name, member in found.items() if member}


_NEVER_COMPILED = {"__str__", "__repr__", "__format__", "__annotate__", "__annotate_func__"}
_COMPILED = {"__add__", "__sub__", "__mul__", "__neg__", "__post_init__"}


def departure_from_tuple(cls: Any) -> tuple[str, str] | None:
    """Why the tuple that stands for an instance would behave otherwise, and a remedy."""
    start = f"compiled code cannot use a {cls.__name__}, since"
    if special := sorted(special_methods(cls).keys() - _COMPILED):
        return f"{start} it defines {special[0]}", "Give that method an ordinary name, and call it."
    if dataclasses.is_dataclass(cls):
        are_compared = [field.compare for field in dataclasses.fields(cls)]
        if not all([cls.__dataclass_params__.eq, *are_compared]):  # type: ignore[union-attr]
            return f"{start} not all its fields are compared", "Drop eq=False or compare=False."
    return None


def field_names(cls: type) -> tuple[str, ...]:
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    if issubclass(cls, enum.Enum):
        return () if is_whole_enum(cls) else ("value", "enum")
    return tuple(getattr(cls, "_fields", ()))


def stand_in(cls: Any) -> Any:
    """The named tuple for instances of a class."""
    if is_named_tuple(cls):
        return cls
    return tuple_class(cls, field_names(cls))


@functools.cache
def tuple_class(original: Any, keys: tuple[str, ...]) -> Any:
    """A named tuple that stands for the class `original`, with a field for each of the `keys`."""
    make: Any = collections.namedtuple
    result = make(original.__name__, keys, rename=True)
    result._original, result._keys = original, keys
    return result


def original_of(named_tuple: type) -> type:
    return vars(named_tuple).get("_original", named_tuple)  # type: ignore[no-any-return]


@functools.cache
def assigned_fields(cls: Any) -> frozenset[str]:
    """The fields of a dataclass that some code may assign to, so that copies must share them."""
    parameters = getattr(cls, "__dataclass_params__", None)
    if parameters is None or parameters.frozen:
        return frozenset()
    module = sys.modules.get(cls.__module__)
    values = [value for names in _namespaces(vars(module or cls)) for value in names.values()]
    for owner in filter(is_users_class, list(values)):
        values += [function_of(member_of(owner, name)) for name in vars(owner)]
    functions = (inspect.unwrap(value) for value in values if isinstance(value, FunctionType))
    codes = (code for function in functions for code in codes_in(function.__code__))
    steps = (step for code in codes for step in dis.get_instructions(code))
    stored = {step.argval for step in steps if step.opname == "STORE_ATTR"}
    return frozenset(stored.intersection(field_names(cls)))


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """A code object, and those of the functions and comprehensions in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def as_data(value: Any) -> Any:
    """What stands for an instance of a user's class; any other value as it is."""
    cls = type(value)
    if isinstance(value, enum.Enum):
        if isinstance(value, int | str):
            return value.value
        return stand_in(cls)(value.value, zlib.crc32(cls.__qualname__.encode()))
    if dataclasses.is_dataclass(cls) and is_users_class(cls):
        values = {name: getattr(value, name) for name in field_names(cls)}
        shared = assigned_fields(cls)
        return stand_in(cls)(*([item] if name in shared else item for name, item in values.items()))
    return value


def in_order(items: Set[Any]) -> list[Any]:
    """A set's items in Python's order if that is the same in every process, or else sorted."""

    def is_numeric(item: object) -> bool:
        if isinstance(item, tuple | frozenset):
            return all(map(is_numeric, item))
        return isinstance(item, int | float | np.integer)

    return list(items) if all(map(is_numeric, items)) else sorted(items, key=repr)
