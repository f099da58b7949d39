"""Reading, writing and making arrays in emitted code, for the shortcuts that work on them.

A field's shape is a constant, so the optimiser unrolls or vectorises the loops over it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numba.core import cgutils, types

from plyforge.jit.runtime.arena import OUT_OF_MEMORY
from plyforge.jit.runtime.emitter import (
    I64,
    Emitter,
    Operand,
)

NUMBER = types.Integer | types.Float | types.Boolean


class ArrayAccess:
    """Emits accesses to an array's elements, without checking bounds."""

    def __init__(self, code: Emitter, array: Operand) -> None:
        self._code, self.operand, self.type = code, array, array.type
        self.fields = code.context.make_array(array.type)(code.context, code.builder, array.value)
        self.shape = cgutils.unpack_tuple(code.builder, self.fields.shape, array.type.ndim)
        self.strides = cgutils.unpack_tuple(code.builder, self.fields.strides, array.type.ndim)

    @classmethod
    def at(
        cls, code: Emitter, array_type: Any, shape: Sequence[Any], data: Any, owner: Any
    ) -> "ArrayAccess":
        """A contiguous array in memory that is already there."""
        context, builder = code.context, code.builder
        order = -1 if array_type.layout == "C" else 1
        strides = [I64(code.size_of(array_type.dtype))]
        for length in shape[::order][:-1]:
            strides.append(builder.mul(strides[-1], length))
        fields = context.make_array(array_type)(context, builder)
        data = builder.bitcast(data, fields.data.type)
        context.populate_array(
            fields,
            data=data,
            shape=list(shape),
            strides=strides[::order],
            itemsize=strides[0],
            meminfo=owner,
        )
        return cls(code, Operand(array_type, fields._getvalue()))

    @classmethod
    def new(cls, code: Emitter, array_type: Any, shape: Sequence[Any]) -> "ArrayAccess":
        builder, size = code.builder, I64(code.size_of(array_type.dtype))
        for length in shape:
            product = builder.smul_with_overflow(size, length)
            code.fail_if(builder.extract_value(product, 1), MemoryError, OUT_OF_MEMORY)
            size = builder.extract_value(product, 0)
        owner = code.context.nrt.meminfo_alloc(builder, size)
        return cls.at(code, array_type, shape, code.context.nrt.meminfo_data(builder, owner), owner)

    def flat(self) -> "ArrayAccess":
        """A contiguous array as one row, in the order of its memory."""
        fields, row_type = self.fields, types.Array(self.type.dtype, 1, "C")
        return self.at(self._code, row_type, [fields.nitems], fields.data, fields.meminfo)

    def pointer(self, indices: Sequence[Any]) -> Any:
        code = self._code
        return cgutils.get_item_pointer(code.context, code.builder, self.type, self.fields, indices)

    def __getitem__(self, indices: Sequence[Any]) -> Operand:
        return self._code.load_item(self.type.dtype, self.pointer(indices))

    def __setitem__(self, indices: Sequence[Any], item: Operand) -> None:
        self._code.store_item(self.type.dtype, self.pointer(indices), item)

    def checked(self, index: Operand) -> list[Any]:
        """The indices from zero that a user's number, or tuple of them, stands for."""
        code = self._code
        given = code.members(index) if isinstance(index.type, types.BaseTuple) else [index]
        pairs = zip(given, self.shape, strict=False)
        return [code.checked_index(i, length, "index is out of bounds") for i, length in pairs]

    def row(self, row_type: Any, indices: Sequence[Any]) -> "ArrayAccess":
        """The part of a contiguous array that fewer indices than its dimensions pick."""
        start = self.pointer([*indices, *[I64(0)] * row_type.ndim])
        return self.at(self._code, row_type, self.shape[len(indices) :], start, self.fields.meminfo)

    def indices(self) -> Any:
        """Run the code of a block for each tuple of indices."""
        return cgutils.loop_nest(self._code.builder, self.shape, I64)

    def broadcast(self, indices: Sequence[Any]) -> Operand:
        """The element that meets the one at `indices` of an array at least as large."""
        builder = self._code.builder
        pairs = zip(indices[len(indices) - self.type.ndim :], self.shape, strict=True)
        return self[[builder.select(_is_one(builder, length), I64(0), i) for i, length in pairs]]

    def require_fit(self, shape: Sequence[Any]) -> None:
        """Raise an error unless it can be broadcast to a shape."""
        builder = self._code.builder
        for own, other in zip(self.shape[::-1], shape[::-1], strict=False):
            fits = builder.or_(builder.icmp_signed("==", own, other), _is_one(builder, own))
            self._code.fail_if(builder.not_(fits), ValueError, "the arrays' shapes do not match")


def _is_one(builder: Any, length: Any) -> Any:
    return builder.icmp_signed("==", length, I64(1))


def unravelled(builder: Any, place: Any, shape: Sequence[Any]) -> list[Any]:
    """The indices of the element that is at `place` in the flattened array."""
    indices = [place]
    for length in shape[:0:-1]:
        indices[:1] = builder.udiv(indices[0], length), builder.urem(indices[0], length)
    return indices


def is_plain(array: Any) -> bool:
    return isinstance(array, types.Array) and array.ndim > 0 and isinstance(array.dtype, NUMBER)


def if_plain(result: Any) -> Callable[..., Any]:
    """The type of an operation on an array of numbers, given it or a function that makes it."""

    def typed(array: Any, *others: Any, **named: Any) -> Any:
        if not is_plain(array):
            return None
        return result if isinstance(result, types.Type) else result(array, *others, **named)

    return typed


@contextmanager
def each_element(code: Emitter, array: Operand) -> Iterator[Operand]:
    access = ArrayAccess(code, array)
    if array.type.layout == "C":
        access = access.flat()
    with access.indices() as indices:
        yield access[indices]


def fill(
    target: ArrayAccess, sources: Sequence[ArrayAccess], compute: Callable[..., Operand]
) -> Operand:
    """Set each element of a new array to a function of those of others, of its own shape."""
    result, layout = target.operand, target.type.layout
    if all(source.type.layout == layout for source in sources):
        target, sources = target.flat(), [source.flat() for source in sources]
    with target.indices() as indices:
        target[indices] = compute(*(source[indices] for source in sources))
    return result


def map_elements(
    code: Emitter, result_type: Any, arrays: Sequence[Operand], compute: Callable[..., Operand]
) -> Operand:
    """A new array of a function of the elements of others, broadcast as NumPy does."""
    builder, sources = code.builder, [ArrayAccess(code, array) for array in arrays]
    if len(sources) == 1:
        return fill(ArrayAccess.new(code, result_type, sources[0].shape), sources, compute)
    shape = [I64(1)] * result_type.ndim
    for source in sources:
        for axis, length in enumerate(source.shape, start=-source.type.ndim):
            shape[axis] = builder.select(_is_one(builder, length), shape[axis], length)
    for source in sources:
        source.require_fit(shape)
    target = ArrayAccess.new(code, result_type, shape)
    with target.indices() as indices:
        target[indices] = compute(*(source.broadcast(indices) for source in sources))
    return target.operand
