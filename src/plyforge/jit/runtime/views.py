"""Shortcuts that look at a board's diagonals, or turn it over, without copying it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import cgutils, types

from plyforge.jit.runtime.array_access import ArrayAccess, if_plain
from plyforge.jit.runtime.emitter import I64, Emitter, Operand, integer, shortcut


def _view_type(dimensions: int) -> Any:
    def typed(board: Any, *_: Any, **__: Any) -> Any:
        view = types.Array(board.dtype, dimensions, "A", readonly=not board.mutable)
        return view if board.ndim == 2 else None

    return if_plain(typed)


def _view(
    code: Emitter, board: ArrayAccess, corner: Sequence[Any], shape: list[Any], strides: list[Any]
) -> Operand:
    fields = code.context.make_array(code.result_type)(code.context, code.builder)
    code.context.populate_array(
        fields,
        data=board.pointer(corner),
        shape=shape,
        strides=strides,
        itemsize=board.fields.itemsize,
        meminfo=board.fields.meminfo,
    )
    return Operand(code.result_type, fields._getvalue())


@shortcut("diagonal", np.diagonal, taking=[types.Array, types.Integer], result=_view_type(1))
def _diagonal(code: Emitter, array: Operand, offset: Operand | None = None) -> Operand:
    builder, board, zero = code.builder, ArrayAccess(code, array), integer(I64(0))
    shift = code.word(offset or zero)
    corner = [code.call(max, integer(way), zero).value for way in (builder.neg(shift), shift)]
    room = (integer(builder.sub(*pair)) for pair in zip(board.shape, corner, strict=True))
    length = code.call(max, code.call(min, *room), zero).value
    return _view(code, board, corner, [length], [builder.add(*board.strides)])


@shortcut(np.diag, taking=[types.Array, types.Integer], result=_view_type(1))
def _diag(code: Emitter, array: Operand, k: Operand | None = None) -> Operand:
    return _diagonal(code, array, k)


def _flipped(code: Emitter, array: Operand, axes: Sequence[Any], is_turned: Any = None) -> Operand:
    """`axes` says of each whether it is reversed, and `is_turned` whether they are then swapped."""
    builder, board = code.builder, ArrayAccess(code, array)
    corner, shape, strides = [], board.shape, []
    for is_reversed, length, stride in zip(axes, shape, board.strides, strict=True):
        corner.append(builder.select(is_reversed, builder.sub(length, I64(1)), I64(0)))
        strides.append(builder.select(is_reversed, builder.neg(stride), stride))
    if is_turned is not None:
        shape, strides = (
            [builder.select(is_turned, b, a), builder.select(is_turned, a, b)]
            for a, b in (shape, strides)
        )
    return _view(code, board, corner, shape, strides)


@shortcut(np.fliplr, taking=[types.Array], result=_view_type(2))
def _fliplr(code: Emitter, array: Operand) -> Operand:
    return _flipped(code, array, [cgutils.false_bit, cgutils.true_bit])


@shortcut(np.flipud, taking=[types.Array], result=_view_type(2))
def _flipud(code: Emitter, array: Operand) -> Operand:
    return _flipped(code, array, [cgutils.true_bit, cgutils.false_bit])


@shortcut(np.rot90, taking=[types.Array, types.Integer], result=_view_type(2))
def _rot90(code: Emitter, array: Operand, k: Operand | None = None) -> Operand:
    """One turn reverses the columns and swaps the axes; two reverse both; three, the rows."""
    builder, turns = code.builder, code.word(k) if k else I64(1)

    def has_bit(number: Any, bit: int) -> Any:
        return cgutils.is_not_null(builder, builder.and_(number, I64(bit)))

    axes = has_bit(turns, 2), has_bit(builder.add(turns, I64(1)), 2)
    return _flipped(code, array, axes, is_turned=has_bit(turns, 1))
