"""Shortcuts for the built-ins of whole numbers, which nearly every line of a game uses."""

import math
import operator
from typing import Any

from numba.core import cgutils, types

from plyforge.jit.runtime.emitter import (
    I64,
    WHOLE,
    Emitter,
    Operand,
    boolean,
    call_native,
    integer,
    shortcut,
)


def _word_type(*given: Any) -> Any:
    return None if types.uint64 in given else types.int64


@shortcut(bool, operator.truth, taking=[WHOLE], result=types.boolean)
def _truth(code: Emitter, number: Operand) -> Operand:
    return boolean(code.builder.icmp_signed("!=", number.value, number.value.type(0)))


@shortcut(int, taking=[WHOLE], result=_word_type)
def _int(code: Emitter, number: Operand) -> Operand:
    return integer(code.word(number))


@shortcut(int, math.trunc, taking=[types.Float], result=types.int64)
def _truncated(code: Emitter, number: Operand) -> Operand:
    """LLVM leaves it undefined for an infinity and for NaN."""
    builder, real = code.builder, code.converted(number, types.float64)
    size = code.call(abs, real).value
    is_unfit = builder.fcmp_unordered(">=", size, size.type(2.0**63))
    code.fail_if(
        is_unfit, OverflowError, "the number is NaN or infinite, or does not fit in 64 bits"
    )
    return integer(code.word(real))


def _made_whole(code: Emitter, number: Operand, intrinsic: str) -> Operand:
    real = code.converted(number, types.float64).value
    whole = call_native(code.builder, f"llvm.{intrinsic}.f64", real.type, real)
    return _truncated(code, Operand(types.float64, whole))


@shortcut(round, taking=[types.Float], result=types.int64)
def _round(code: Emitter, number: Operand) -> Operand:
    return _made_whole(code, number, "rint")  # a half goes to the even side, as in Python


@shortcut(math.floor, taking=[types.Float], result=types.int64)
def _floor(code: Emitter, number: Operand) -> Operand:
    return _made_whole(code, number, "floor")


@shortcut(math.ceil, taking=[types.Float], result=types.int64)
def _ceil(code: Emitter, number: Operand) -> Operand:
    return _made_whole(code, number, "ceil")


def _extreme(code: Emitter, comparison: str, numbers: tuple[Operand, ...]) -> Operand:
    best, *others = map(code.word, numbers)
    for other in others:
        best = code.builder.select(code.builder.icmp_signed(comparison, other, best), other, best)
    return integer(best)


@shortcut(min, taking=[types.Integer], result=_word_type)
def _min(code: Emitter, first: Operand, second: Operand, *others: Operand) -> Operand:
    return _extreme(code, "<", (first, second, *others))


@shortcut(max, taking=[types.Integer], result=_word_type)
def _max(code: Emitter, first: Operand, second: Operand, *others: Operand) -> Operand:
    return _extreme(code, ">", (first, second, *others))


@shortcut(abs, taking=[types.Integer], result=_word_type)
def _abs(code: Emitter, number: Operand) -> Operand:
    return _max(code, number, integer(code.builder.neg(code.word(number))))


def _shifted(code: Emitter, number: Operand, count: Operand, is_left: bool) -> Operand:
    """LLVM leaves a shift by 64 or more undefined, and processors shift by the low six bits."""
    builder, bits, places = code.builder, code.word(number), code.word(count)
    result = code.variable((builder.shl if is_left else builder.ashr)(bits, places))
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", places, I64(63))):
        code.fail_if(builder.icmp_signed("<", places, I64(0)), ValueError, "negative shift count")
        builder.store(I64(0) if is_left else builder.ashr(bits, I64(63)), result)
    return integer(builder.load(result))


@shortcut(operator.lshift, taking=[WHOLE], result=_word_type)
def _shift_left(code: Emitter, number: Operand, count: Operand) -> Operand:
    return _shifted(code, number, count, is_left=True)


@shortcut(operator.rshift, taking=[WHOLE], result=_word_type)
def _shift_right(code: Emitter, number: Operand, count: Operand) -> Operand:
    return _shifted(code, number, count, is_left=False)


def _by_constant(result: Any) -> Any:
    def typed(dividend: Any, divisor: Any) -> Any:
        return result if dividend != types.uint64 and 0 < divisor.literal_value < 2**63 else None

    return typed


def _divided(code: Emitter, dividend: Operand, divisor: Operand) -> tuple[Any, Any]:
    """Python's division, which rounds down, with no branch: `x // d` is `~(~x // d)`."""
    builder, x, d = code.builder, code.word(dividend), I64(divisor.type.literal_value)
    sign = builder.ashr(x, I64(63))
    positive = builder.xor(x, sign)
    remainder = builder.xor(builder.urem(positive, d), sign)
    quotient = builder.xor(builder.udiv(positive, d), sign)
    return quotient, builder.add(remainder, builder.and_(d, sign))


_DIVISION = (types.Integer, types.IntegerLiteral)


@shortcut(operator.floordiv, taking=_DIVISION, result=_by_constant(types.int64))
def _floordiv(code: Emitter, dividend: Operand, divisor: Operand) -> Operand:
    return integer(_divided(code, dividend, divisor)[0])


@shortcut(operator.mod, taking=_DIVISION, result=_by_constant(types.int64))
def _mod(code: Emitter, dividend: Operand, divisor: Operand) -> Operand:
    return integer(_divided(code, dividend, divisor)[1])


@shortcut(divmod, taking=_DIVISION, result=_by_constant(types.UniTuple(types.int64, 2)))
def _divmod(code: Emitter, dividend: Operand, divisor: Operand) -> Operand:
    both = _divided(code, dividend, divisor)
    return Operand(code.result_type, code.context.make_tuple(code.builder, code.result_type, both))
