"""Sixteen numbers at a time, for kernels that must keep a processor's vector units busy.

A `Vector` lives in registers, however many of them that takes on this processor. Those of floats
take `+`, `-`, `*` and `/`, with each other or with a number. Those from an int16 array have a pair
of numbers in each lane. They take `+`, `-` and `*`, which wrap around at 16 bits. An `index` counts
through a contiguous array of any shape as if it were flat.
"""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar

from plyforge.jit.kernels import Callee

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

P = ParamSpec("P")
R = TypeVar("R")

LANES = 16

_SOURCE = hashlib.sha256(Path(__file__).with_name("instructions.py").read_bytes()).hexdigest()


class Vector(Protocol):
    def __add__(self, other: "Vector | float", /) -> "Vector": ...
    def __sub__(self, other: "Vector | float", /) -> "Vector": ...
    def __mul__(self, other: "Vector | float", /) -> "Vector": ...
    def __truediv__(self, other: "Vector | float", /) -> "Vector": ...


class _VectorPrimitive(Callee[P, R]):
    def __init__(self, function: Callable[P, R]) -> None:
        super().__init__(function)
        self.name += f"_{_SOURCE[:8]}"  # a callee's name is in the cache key of those who call it

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit.vectors import instructions

        call: ResolvedCall = getattr(instructions, self.function.__name__)(*argument_types)
        return call


@functools.cache
def processor_features() -> frozenset[str]:
    """The instruction sets that kernels are compiled for, by LLVM's names, such as `avx2`."""
    from numba.core.registry import cpu_target

    *_, features = cpu_target.target_context.codegen().magic_tuple()
    return frozenset(name[1:] for name in features.split(",") if name.startswith("+"))


@_VectorPrimitive
def per_lane(array: Any) -> int:
    """How many of an array's elements one lane holds: one float32, or two int16s."""
    raise NotImplementedError


@_VectorPrimitive
def zeros(array: Any) -> Vector:
    """Zeros, of the type that `load` would give."""
    raise NotImplementedError


@_VectorPrimitive
def load(array: Any, index: int) -> Vector:
    raise NotImplementedError


@_VectorPrimitive
def spread(array: Any, index: int) -> Vector:
    """What one lane holds, in every lane."""
    raise NotImplementedError


@_VectorPrimitive
def store(array: Any, index: int, vector: Vector) -> None:
    """Floats that go into an int16 array are rounded to the nearest."""
    raise NotImplementedError


@_VectorPrimitive
def fetch(array: Any, index: int) -> None:
    """Start bringing a vector into the processor's cache. It may lie past the array's end."""
    raise NotImplementedError


@_VectorPrimitive
def multiply_add(total: Vector, a: Vector, b: Vector) -> Vector:
    """`total + a * b`. Where lanes hold pairs, both products are added to a total of 32 bits."""
    raise NotImplementedError


@_VectorPrimitive
def as_floats(vector: Vector) -> Vector:
    raise NotImplementedError


@_VectorPrimitive
def half_as_floats(pairs: Vector, is_second: bool) -> Vector:
    """The first sixteen int16s, in the order that they had in their array, or else the others."""
    raise NotImplementedError


@_VectorPrimitive
def larger(vector: Vector, other: Vector | float) -> Vector:
    raise NotImplementedError


@_VectorPrimitive
def smaller(vector: Vector, other: Vector | float) -> Vector:
    raise NotImplementedError


@_VectorPrimitive
def sum_of(floats: Vector) -> float:
    raise NotImplementedError


@_VectorPrimitive
def whole_sum(total: Vector) -> int:
    """The exact sum of the 32-bit totals that `multiply_add` has made of pairs."""
    raise NotImplementedError


@_VectorPrimitive
def max_of(floats: Vector) -> float:
    raise NotImplementedError


@_VectorPrimitive
def exp2(floats: Vector) -> Vector:
    """Two to each power, to within three parts in ten million. Powers must be from -126 to 127."""
    raise NotImplementedError
