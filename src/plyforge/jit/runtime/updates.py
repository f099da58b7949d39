"""Guards around those of Numba's routines that write to one argument while they read another.

They expect no overlap, as in `row[1:] += row[:-1]`, so they are given a copy to read. Those on
arrays do not compare the shapes either.
"""

import operator
from typing import Any

import numpy as np
from numba.core import types

from plyforge.jit.runtime.array_access import NUMBER, ArrayAccess, is_plain
from plyforge.jit.runtime.emitter import Emitter, Operand, numbas_signature, shortcut

_IN_PLACE = (
    operator.iadd, operator.isub, operator.imul, operator.itruediv, operator.ifloordiv,
    operator.imod, operator.ipow, operator.ilshift, operator.irshift, operator.iand, operator.ior,
    operator.ixor,
)  # fmt: skip


def _source_for(code: Emitter, target: Operand, source: Operand) -> Operand:
    if not is_plain(source.type):
        return source
    ArrayAccess(code, source).require_fit(ArrayAccess(code, target).shape)
    return code.call("copy", source)


def _as_numba_has_it(operation: Any) -> Any:
    def typed(*given: Any, out: Any = None) -> Any:
        signature = numbas_signature(operation, [*given, *([] if out is None else [out])])
        return signature and signature.return_type

    return typed


def _declare_in_place(operation: Any) -> None:
    @shortcut(operation, taking=[types.Array], result=_as_numba_has_it(operation))
    def update(code: Emitter, target: Operand, source: Operand) -> Operand:
        return code.call_numba(operation, target, _source_for(code, target, source))


def _declare_with_out(ufunc: np.ufunc) -> None:
    def unary(code: Emitter, a: Operand, /, out: Operand) -> Operand:
        return code.call_numba(ufunc, _source_for(code, out, a), out)

    def binary(code: Emitter, a: Operand, b: Operand, /, out: Operand) -> Operand:
        return code.call_numba(ufunc, _source_for(code, out, a), _source_for(code, out, b), out)

    taking = [*[types.Array | NUMBER] * ufunc.nin, types.Array]
    declare = shortcut(ufunc, taking=taking, result=_as_numba_has_it(ufunc))
    declare(unary if ufunc.nin == 1 else binary)


for _operation in _IN_PLACE:
    _declare_in_place(_operation)
for _ufunc in {value for value in vars(np).values() if isinstance(value, np.ufunc)}:
    if _ufunc.nout == 1 and _ufunc.signature is None:
        _declare_with_out(_ufunc)


def _splice_type(items: Any, part: Any, source: Any) -> Any:
    return types.none if source == items else None


@shortcut(operator.setitem, taking=[types.List, types.SliceType, types.List], result=_splice_type)
def _splice(code: Emitter, items: Operand, part: Operand, source: Operand) -> None:
    copy = Emitter(code.context, code.builder, items.type).construct(list, source)
    code.call_numba(operator.setitem, items, part, copy)
