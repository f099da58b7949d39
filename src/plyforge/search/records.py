"""Passing settings and arrays between Python and the searches' kernels, as records."""

import functools
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from plyforge.jit import Record, field

R = TypeVar("R", bound=Record)


@functools.cache
def record_class(config: type) -> type[Record]:
    """A record with the numeric fields of a dataclass, through which kernels read it."""
    numbers = [number for number in fields(config) if number.type in (int, float, bool)]
    return Record._with_fields(**{number.name: field(np.dtype(number.type)) for number in numbers})


def as_record(config: Any) -> Any:
    """A dataclass as an instance of its `record_class`."""
    cls = record_class(config.__class__)
    values = [vars(config).get(name, ()) for name in cls._dtype.names or ()]  # () is the padding
    return cls(bytearray(np.array(tuple(values), cls._dtype).tobytes()))


def views_of(array: Any, cls: type[R]) -> list[R]:
    """A record for each item of an array, sharing its memory."""
    return [cls(row.data) for row in array.view(np.uint8).reshape(len(array), -1)]
