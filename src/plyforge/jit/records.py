"""Fixed-size structures that Python and kernels both read by attribute.

    class Position(Record):
        turn: int                                  # int, float and bool need no more
        last_move: int = -1                        # a default; without one, a field starts at zero
        board: Array[int] = field(np.int8, 64)     # a narrower type, or an array

A kernel receives a record as one pointer. In Python a record wraps a buffer: numbers come back as
plain Python numbers, and arrays and inner records as views of that buffer.
"""

import enum
import inspect
import math
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from plyforge.errors import RulesError

T = TypeVar("T")

_PLAIN_TYPES = {"int": np.int64, "float": np.float64, "bool": np.bool_}


class Array(Protocol[T]):
    """A NumPy array as a type checker should see it in a kernel. Index rows as `a[i][j]`."""

    @overload
    def __getitem__(self, index: int, /) -> T: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Array[T]": ...
    def __setitem__(self, index: int | slice, value: Any, /) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[T]: ...


def table(values: ArrayLike, dtype: DTypeLike = np.int64) -> Any:
    """A read-only array to keep in a global. Kernels get it as a constant, up to 1 MB."""
    array = np.array(values, dtype=dtype)
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False)
class _Declaration:
    element: Any
    shape: tuple[int, ...]
    default: Any = None

    @property
    def is_enum(self) -> bool:
        return isinstance(self.element, type) and issubclass(self.element, enum.Enum)

    @property
    def is_record(self) -> bool:
        return isinstance(self.element, type) and issubclass(self.element, Record)

    @property
    def dtype(self) -> np.dtype[Any]:
        element: Any = np.int64 if self.is_enum else self.element
        return np.dtype((element._dtype if self.is_record else np.dtype(element), self.shape))


def field(element: "DTypeLike | type[Record]", *shape: Any, default: Any = None) -> Any:
    """Declare a record's field: one `element`, or an array of them if a shape is given.

    It starts at zero, or else at `default`, which for an array may be one number or all its items.
    """
    is_one_tuple = len(shape) == 1 and isinstance(shape[0], tuple)
    return _Declaration(element, shape[0] if is_one_tuple else shape, default)


def _accessor(declared: _Declaration, offset: int) -> property:
    """The property through which Python reads and writes one field."""
    dtype = declared.dtype
    if not declared.shape and not declared.is_record:
        number = struct.Struct(dtype.char)
        plain = property(
            lambda record: number.unpack_from(record._memory, offset)[0],
            lambda record, value: number.pack_into(record._memory, offset, value),
        )
        return _naming_members(plain, declared.element) if declared.is_enum else plain

    def read(record: "Record") -> Any:
        if declared.shape:
            flat = np.frombuffer(record._memory, dtype.base, math.prod(dtype.shape), offset)
            return flat.reshape(dtype.shape)
        return declared.element(memoryview(record._memory)[offset : offset + dtype.itemsize])

    def write(record: "Record", value: Any) -> None:
        if declared.shape:
            read(record)[...] = value
        else:
            read(record)._memory[:] = value._memory

    return property(read, write)


def _naming_members(number: property, members: type[enum.Enum]) -> property:
    """An enum's field gives a member, or the bare number if no member has it."""
    by_value = {member.value: member for member in members}
    return number.getter(lambda record: by_value.get(value := number.__get__(record), value))


def _declarations(cls: type) -> dict[str, _Declaration]:
    """The fields that the body of `cls` itself declares."""
    found = {name: value for name, value in vars(cls).items() if isinstance(value, _Declaration)}
    for name, annotation in inspect.get_annotations(cls).items():
        if name in found:
            continue
        declared = _Declaration(_annotated_type(cls, annotation), ())
        default = vars(cls).get(name, 0)
        if declared.element is None or default is None:
            raise RulesError(
                f"{cls.__name__}.{name} must be an int, float, bool or IntEnum, with -1 for None, "
                f"or be declared with field(), as in `{name}: Array[int] = field(int, 9)`"
            )
        found[name] = replace(declared, default=vars(cls).get(name))
    for name, declared in found.items():
        if declared.is_enum and not issubclass(declared.element, int):
            kind = declared.element.__name__
            raise RulesError(f"{cls.__name__}.{name} holds a {kind}, which must be an IntEnum")
    return found


def _annotated_type(cls: type, annotation: Any) -> Any:
    if isinstance(annotation, str):
        annotation = getattr(sys.modules.get(cls.__module__), annotation, annotation)
    is_enum = isinstance(annotation, type) and issubclass(annotation, enum.Enum)
    return (
        annotation
        if is_enum
        else _PLAIN_TYPES.get(getattr(annotation, "__name__", str(annotation)))
    )


def _with_defaults(cls: type["Record"]) -> bytes | None:
    """The contents of a new record, or None if they are all zeros."""
    defaults = {name: d.default for name, d in cls._fields.items() if d.default is not None}
    inner = {name: d for name, d in cls._fields.items() if d.is_record and d.element._initial}
    if not defaults and not inner:
        return None
    contents = np.zeros((), cls._dtype)
    for name, declared in inner.items():
        contents[name] = np.frombuffer(declared.element._initial, declared.element._dtype)[0]
    for name, default in defaults.items():
        try:
            contents[name] = default
            is_kept = contents[name].dtype.kind == "f" or bool(np.all(contents[name] == default))
        except (OverflowError, TypeError, ValueError):
            is_kept = False
        if not is_kept or isinstance(default, str):
            raise RulesError(f"{cls.__name__}.{name} cannot hold its default, {default!r}")
    return contents.tobytes()


class _RecordClass(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> "_RecordClass":
        # Without a __dict__, assigning to a misspelt field is an error instead of being lost.
        return super().__new__(cls, name, bases, {"__slots__": (), **body})


class Record(metaclass=_RecordClass):
    """The base of all records. A new one has its defaults; `bytes(record)` is its contents.

    The record's own attributes begin with an underscore to leave all other names to its fields.
    """

    __slots__ = ("_memory",)
    _fields: ClassVar[dict[str, _Declaration]] = {}
    _dtype: ClassVar[np.dtype[Any]] = np.dtype([("_nothing", np.int64)])
    _initial: ClassVar[bytes | None] = None

    def __init_subclass__(cls) -> None:
        cls._fields = {**cls._fields, **_declarations(cls)}
        # The empty first field makes the size a whole number of 64-bit words.
        layout: list[tuple[str, np.dtype[Any]]] = [("_aligned", np.dtype((np.int64, (0,))))]
        layout += [(name, declared.dtype) for name, declared in cls._fields.items()]
        if not any(dtype.itemsize for _, dtype in layout):
            layout.append(("_nothing", np.dtype(np.int64)))
        cls._dtype = np.dtype(layout, align=True)
        assert cls._dtype.fields is not None
        for name, declared in cls._fields.items():
            setattr(cls, name, _accessor(declared, cls._dtype.fields[name][1]))
        cls._initial = _with_defaults(cls)

    def __init__(self, memory: bytearray | memoryview | None = None) -> None:
        """Start from the defaults, or wrap `memory` without copying it."""
        size = self._dtype.itemsize
        self._memory = bytearray(self._initial or size) if memory is None else memory
        if len(self._memory) != size:
            raise ValueError(f"{type(self).__name__} takes {size} bytes, not {len(self._memory)}")

    @classmethod
    def _with_fields(cls, **fields: Any) -> type[Self]:
        """A subclass with these `field`s added or replaced, for sizes known only at run time."""
        return _RecordClass(cls.__name__, (cls,), fields)  # type: ignore[return-value]

    def __bytes__(self) -> bytes:
        return bytes(self._memory)

    def __repr__(self) -> str:
        shown = (name for name in self._fields if not name.startswith("_"))
        values = ", ".join(f"{name}={np.asarray(getattr(self, name)).tolist()}" for name in shown)
        return f"{type(self).__name__}({values})"
