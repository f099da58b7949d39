"""Operations that kernels need and Python lacks. `instructions` has their machine code.

A set of up to 64 squares is a signed 64-bit integer, so a set that includes bit 63 is negative:
shift it with `shift_right`, test it against zero with `!=`, and write constants with `signed`.
Where a primitive has a Python body, that body is its specification and works outside kernels.
"""

from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from plyforge.jit.kernels import Callee
from plyforge.jit.records import Array, Record

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

P = ParamSpec("P")
R = TypeVar("R")
RecordT = TypeVar("RecordT", bound=Record)

_WORD = 2**64 - 1


class _Primitive(Callee[P, R]):
    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit import instructions

        call: ResolvedCall = getattr(instructions, self.name)(*argument_types)
        return call


def signed(bits: int) -> int:
    """The low 64 bits of a Python integer, as the signed number that a kernel would hold."""
    return ((bits + 2**63) & _WORD) - 2**63


@_Primitive
def popcount(bits: int) -> int:
    """The number of set bits."""
    return (int(bits) & _WORD).bit_count()


@_Primitive
def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit, or 64 if there is none."""
    return (int(bits) & -int(bits)).bit_length() - 1 if bits else 64


@_Primitive
def highest_bit(bits: int) -> int:
    """The index of the highest set bit, or -1 if there is none."""
    return (int(bits) & _WORD).bit_length() - 1


@_Primitive
def shift_right(bits: int, count: int) -> int:
    """Shift by 0 to 63 places, filling with zeros where `>>` would copy the sign."""
    return signed((int(bits) & _WORD) >> count)


@_Primitive
def flip_bytes(bits: int) -> int:
    """Reverse the order of the eight bytes, which turns an 8x8 board upside down."""
    return int.from_bytes((int(bits) & _WORD).to_bytes(8, "little"), "big", signed=True)


@_Primitive
def multiply_high(a: int, b: int) -> int:
    """The top half of the unsigned 128-bit product; it maps a hash `a` evenly onto `range(b)`."""
    return signed((int(a) & _WORD) * (int(b) & _WORD) >> 64)


@_Primitive
def copy_record(source: Record, target: Record) -> None:
    """Overwrite `target`. Much quicker than assigning a record into an array."""
    target._memory[:] = source._memory


@_Primitive
def clone(record: RecordT) -> RecordT:
    """A copy. In plyforge's own kernels it lasts until they return, or pass the same call again."""
    return type(record)(bytearray(record._memory))


@_Primitive
def scratch(size: int) -> Array[int]:
    """A constant number of uninitialised integers, which last until the calling kernel returns."""
    raise NotImplementedError("scratch() works only in a kernel")


@_Primitive
def words_of(record: Record) -> Array[int]:
    """A record's memory as 64-bit integers."""
    raise NotImplementedError("words_of() works only in a kernel")


@_Primitive
def words_at(address: int, count: int) -> Array[int]:
    """The 64-bit integers at an address, such as `array.ctypes.data`. Keep that array alive."""
    raise NotImplementedError("words_at() works only in a kernel")


class RecordAt(Callee[[int], RecordT]):
    """`RecordAt(Node)`, kept in a global, gives kernels the `Node` at an address. Keep it alive."""

    def __init__(self, record: type[RecordT]) -> None:
        def record_at(address: int) -> RecordT:
            raise NotImplementedError("RecordAt works only in a kernel")

        super().__init__(record_at)
        self._dtype = record._dtype
        self.name = f"record_at{record._dtype.descr}"  # the name is what a cache key sees

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit import instructions

        return instructions.record_at(self._dtype)


@_Primitive
def prefetch(array: Array[Any], index: int) -> None:
    """Start bringing an element into the processor's cache."""


@_Primitive
def atomic_load(array: Array[int], index: int) -> int:
    """Read an integer that another thread writes, and see all that thread wrote before it."""
    return int(array[index])


@_Primitive
def atomic_store(array: Array[int], index: int, value: int) -> None:
    """Write an integer for `atomic_load` to read."""
    array[index] = value


@_Primitive
def atomic_add(array: Array[int], index: int, amount: int) -> int:
    """Add in one indivisible step, and return the value from before."""
    raise NotImplementedError("atomic_add() works only in a kernel")


@_Primitive
def compare_and_swap(array: Array[int], index: int, expected: int, value: int) -> bool:
    """In one indivisible step, store `value` if the element is `expected`; say whether it was."""
    raise NotImplementedError("compare_and_swap() works only in a kernel")
