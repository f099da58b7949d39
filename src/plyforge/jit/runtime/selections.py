"""Shortcuts for NumPy's advanced indexing, by an array of truths or by arrays of indices.

board[board == mark] = 0        board[line]        board[rows, columns]
"""

import operator
from typing import Any

import numpy as np
from numba.core import types

from plyforge.jit.runtime.array_access import NUMBER, ArrayAccess, if_plain, is_plain, map_elements
from plyforge.jit.runtime.emitter import Emitter, Operand, shortcut
from plyforge.jit.runtime.lists import ListAccess


def _is_mask(array: Any, mask: Any) -> bool:
    return bool(mask.dtype == types.boolean and mask.ndim == array.ndim)


def _matched(code: Emitter, array: Operand, mask: Operand) -> tuple[ArrayAccess, ArrayAccess]:
    items, truths = ArrayAccess(code, array), ArrayAccess(code, mask)
    for lengths in zip(items.shape, truths.shape, strict=True):
        differs = code.builder.icmp_signed("!=", *lengths)
        code.fail_if(differs, IndexError, "the mask and the array differ in shape")
    return items, truths


def _selection_type(array: Any, mask: Any) -> Any:
    return types.Array(array.dtype, 1, "C") if _is_mask(array, mask) else None


@shortcut(operator.getitem, taking=[types.Array], result=if_plain(_selection_type))
def _select(code: Emitter, array: Operand, mask: Operand) -> Operand:
    items, truths = _matched(code, array, mask)
    chosen = ListAccess.new(code, types.List(array.type.dtype))
    with items.indices() as indices:
        chosen.append(items[indices], truths[indices].value)
    return code.call(np.array, chosen.operand)


def _assignment_type(array: Any, mask: Any, item: Any) -> Any:
    return types.none if array.mutable and _is_mask(array, mask) else None


@shortcut(
    operator.setitem, taking=[types.Array, types.Array, NUMBER], result=if_plain(_assignment_type)
)
def _assign(code: Emitter, array: Operand, mask: Operand, item: Operand) -> None:
    items, truths = _matched(code, array, mask)
    with items.indices() as indices, code.builder.if_then(truths[indices].value):
        items[indices] = item


def _gathered_type(array: Any, index: Any) -> Any:
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    are_indices = all(is_plain(part) and isinstance(part.dtype, types.Integer) for part in parts)
    if not are_indices or len(parts) != array.ndim:
        return None
    return types.Array(array.dtype, max(part.ndim for part in parts), "C")


@shortcut(
    operator.getitem,
    taking=[types.Array, types.Array | types.BaseTuple],
    result=if_plain(_gathered_type),
)
def _gather(code: Emitter, array: Operand, index: Operand) -> Operand:
    items = ArrayAccess(code, array)

    def item_at(*indices: Operand) -> Operand:
        kind = types.Tuple([each.type for each in indices])
        place = code.context.make_tuple(code.builder, kind, [each.value for each in indices])
        return items[items.checked(Operand(kind, place))]

    parts = code.members(index) if isinstance(index.type, types.BaseTuple) else [index]
    return map_elements(code, code.result_type, parts, item_at)
