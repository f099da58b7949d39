"""The LLVM IR of the vector primitives. A function here takes the Numba types of its arguments."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models, register_default
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable

from plyforge.jit.compiler import ResolvedCall
from plyforge.jit.instructions import _prefetch
from plyforge.jit.vectors import LANES, processor_features

_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_FUSABLE = ("contract",)  # lets a product and a sum become one instruction


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, element: Any) -> None:
        super().__init__(name)
        self.ir = ir.VectorType(element, LANES)


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.ir)


register_default(_VectorType)(_VectorModel)
_FLOATS, _PAIRS = _VectorType("floats", ir.FloatType()), _VectorType("pairs", _I32)
_HALVES = ir.VectorType(_I16, 2 * LANES)  # the numbers of _PAIRS, one by one
_VECTOR_OF = {types.float32: _FLOATS, types.int16: _PAIRS}
_PER_LANE = {types.float32: 1, types.int16: 2}

# A float this large has no fraction, so adding it rounds. The sum's low bits are then the exponent
# field of two to that whole number.
_ROUNDER = 1.5 * 2**23 + 127
# Two to a power from -0.5 to 0.5, as a polynomial with its highest coefficient first.
_CHEBYSHEV_NODES = np.cos(np.pi * np.arange(0.5, 6) / 6) / 2
_EXP2_SERIES = np.polyfit(_CHEBYSHEV_NODES, np.exp2(_CHEBYSHEV_NODES), 5).round(10).tolist()


def _pick(builder: Any, lanes: Sequence[int], first: Any, second: Any = None) -> Any:
    """A vector of some lanes of one vector, or of two laid end to end."""
    mask = ir.VectorType(_I32, len(lanes))(list(lanes))
    return builder.shuffle_vector(first, first if second is None else second, mask)


def _in_every_lane(builder: Any, number: Any, lanes: int = LANES) -> Any:
    empty = ir.VectorType(number.type, lanes)(ir.Undefined)
    return _pick(builder, [0] * lanes, builder.insert_element(empty, number, _I32(0)))


def _operands(context: Any, builder: Any, values: Sequence[Any], given: Sequence[Any]) -> Any:
    """A vector and a vector or a number, as two vectors of floats or two of int16s."""
    (a, b), is_float = values, given[0] == _FLOATS
    if not isinstance(given[1], _VectorType):
        number = context.cast(builder, b, given[1], types.float32 if is_float else types.int16)
        b = _in_every_lane(builder, number, LANES if is_float else 2 * LANES)
    return (a, b) if is_float else (builder.bitcast(a, _HALVES), builder.bitcast(b, _HALVES))


def _intrinsic(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _at_element(
    array: Any, span: int, result: Any, operation: Callable[..., Any], *operands: Any
) -> ResolvedCall:
    """A primitive on `span` elements, given `operation(builder, pointer, *operands)`."""

    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        view, index = context.make_array(array)(context, builder, values[0]), values[1]
        if context.enable_boundscheck and span:
            for end in index, builder.add(index, _I64(span - 1)):
                cgutils.do_boundscheck(context, builder, end, view.nitems)
        found = operation(builder, builder.gep(view.data, [index]), *values[2:])
        return context.get_dummy_value() if result == types.none else found

    return ResolvedCall(result, (array, types.int64, *operands), emit)


def per_lane(array: Any) -> ResolvedCall:
    return ResolvedCall(types.int64, (array,), lambda *_: _I64(_PER_LANE[array.dtype]))


def zeros(array: Any) -> ResolvedCall:
    vector = _VECTOR_OF[array.dtype]
    return ResolvedCall(vector, (array,), lambda *_: vector.ir(None))


def load(array: Any, index: Any) -> ResolvedCall:
    vector = _VECTOR_OF[array.dtype]

    def operation(builder: Any, pointer: Any) -> Any:
        return builder.load(builder.bitcast(pointer, vector.ir.as_pointer()), align=2)

    return _at_element(array, LANES * _PER_LANE[array.dtype], vector, operation)


def spread(array: Any, index: Any) -> ResolvedCall:
    vector = _VECTOR_OF[array.dtype]

    def operation(builder: Any, pointer: Any) -> Any:
        lane = builder.load(builder.bitcast(pointer, vector.ir.element.as_pointer()), align=2)
        return _in_every_lane(builder, lane)

    return _at_element(array, _PER_LANE[array.dtype], vector, operation)


def store(array: Any, index: Any, given: Any) -> ResolvedCall:
    def operation(builder: Any, pointer: Any, vector: Any) -> None:
        vector = vector if given == _VECTOR_OF[array.dtype] else _rounded(builder, vector)
        builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=2)

    return _at_element(array, 2 * LANES if given == _PAIRS else LANES, types.none, operation, given)


def fetch(array: Any, index: Any) -> ResolvedCall:
    return _at_element(array, 0, types.none, _prefetch)


def _rounded(builder: Any, floats: Any) -> Any:
    whole = _intrinsic(builder, f"llvm.lrint.v{LANES}i32.v{LANES}f32", _PAIRS.ir, floats)
    for name, limit in ("smax", -(2**15)), ("smin", 2**15 - 1):
        limits = _PAIRS.ir([limit] * LANES)
        whole = _intrinsic(builder, f"llvm.{name}.v{LANES}i32", _PAIRS.ir, whole, limits)
    return builder.trunc(whole, ir.VectorType(_I16, LANES))


def multiply_add(vector: Any, a: Any, b: Any) -> ResolvedCall:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        total, a, b = values
        if vector == _FLOATS:
            return builder.fadd(total, builder.fmul(a, b, flags=_FUSABLE), flags=_FUSABLE)
        pair_up = _paired_by_avx2 if "avx2" in processor_features() else _paired
        return builder.add(total, pair_up(builder, *(builder.bitcast(x, _HALVES) for x in (a, b))))

    return ResolvedCall(vector, (vector,) * 3, emit)


def _paired(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.VectorType(_I32, 2 * LANES)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.add(*(_pick(builder, range(odd, 2 * LANES, 2), products) for odd in (0, 1)))


def _paired_by_avx2(builder: Any, a: Any, b: Any) -> Any:
    """The same as `_paired`, in which LLVM does not find this instruction.

    With AVX-512 LLVM joins the halves again, and with VNNI it merges the addition that follows.
    """
    sums = []
    for lanes in range(LANES), range(LANES, 2 * LANES):
        parts = _pick(builder, lanes, a), _pick(builder, lanes, b)
        sums.append(_intrinsic(builder, "llvm.x86.avx2.pmadd.wd", ir.VectorType(_I32, 8), *parts))
    return _pick(builder, range(LANES), *sums)


def as_floats(vector: Any) -> ResolvedCall:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        return values[0] if vector == _FLOATS else builder.sitofp(values[0], _FLOATS.ir)

    return ResolvedCall(_FLOATS, (vector,), emit)


def half_as_floats(pairs: Any, is_second: Any) -> ResolvedCall:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        numbers = builder.bitcast(values[0], _HALVES)
        first, second = (_pick(builder, range(at, at + LANES), numbers) for at in (0, LANES))
        return builder.sitofp(builder.select(values[1], second, first), _FLOATS.ir)

    return ResolvedCall(_FLOATS, (_PAIRS, types.boolean), emit)


def _choosing(comparison: str) -> Callable[..., ResolvedCall]:
    def typed(vector: Any, other: Any) -> ResolvedCall:
        def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
            a, b = _operands(context, builder, values, (vector, other))
            compare = builder.fcmp_ordered if vector == _FLOATS else builder.icmp_signed
            return builder.bitcast(builder.select(compare(comparison, a, b), a, b), vector.ir)

        return ResolvedCall(vector, (vector, other), emit)

    return typed


larger, smaller = _choosing(">"), _choosing("<")


def _reducing(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Any], ResolvedCall]:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            halves = (_pick(builder, range(start, start + half), vector) for start in (0, half))
            vector = combine(builder, *halves)
        return builder.extract_element(vector, _I32(0))

    return lambda floats: ResolvedCall(types.float32, (_FLOATS,), emit)


sum_of = _reducing(lambda builder, a, b: builder.fadd(a, b))
max_of = _reducing(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def whole_sum(total: Any) -> ResolvedCall:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        wide = builder.sext(values[0], ir.VectorType(_I64, LANES))
        return _intrinsic(builder, f"llvm.vector.reduce.add.v{LANES}i64", _I64, wide)

    return ResolvedCall(types.int64, (_PAIRS,), emit)


def exp2(floats: Any) -> ResolvedCall:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        rounder = _FLOATS.ir([_ROUNDER] * LANES)
        rounded = builder.fadd(values[0], rounder)
        fraction = builder.fsub(values[0], builder.fsub(rounded, rounder))
        power, *others = (_FLOATS.ir([coefficient] * LANES) for coefficient in _EXP2_SERIES)
        for coefficient in others:
            power = builder.fmul(power, fraction, flags=_FUSABLE)
            power = builder.fadd(power, coefficient, flags=_FUSABLE)
        exponent = builder.shl(builder.bitcast(rounded, _PAIRS.ir), _PAIRS.ir([23] * LANES))
        return builder.fmul(power, builder.bitcast(exponent, _FLOATS.ir))

    return ResolvedCall(_FLOATS, (_FLOATS,), emit)


def _define(function: Callable[..., Any], on_floats: str, on_pairs: str | None = None) -> None:
    def typer(a: Any, b: Any) -> Any:
        is_defined = a == _FLOATS or (a == _PAIRS and on_pairs)
        return a if is_defined and (b == a or isinstance(b, types.Number)) else None

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        a, b = _operands(context, builder, values, signature.args)
        if on_pairs and signature.return_type == _PAIRS:
            return builder.bitcast(getattr(builder, on_pairs)(a, b), _PAIRS.ir)
        return getattr(builder, on_floats)(a, b, flags=_FUSABLE)

    type_callable(function)(lambda context: typer)
    for other in _VectorType, types.Number:
        lower_builtin(function, _VectorType, other)(emit)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv")
cpu_target.target_context.refresh()
