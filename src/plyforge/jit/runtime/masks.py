"""Shortcuts for indexing an array by an array of truths, as in `board[board == mark] = 0`."""

import operator
from typing import Any

import numpy as np
from numba.core import types

from plyforge.jit.runtime.array_access import NUMBER, ArrayAccess, if_plain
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
