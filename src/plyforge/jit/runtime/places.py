"""A loop over `np.argwhere(test)` or the like, as a loop over the set bits of a bitboard.

The test's array is packed into words by vector instructions, so the loop goes round only once for
each place where the test holds, and no array of indices is made.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.core.datamodel import models, register_default

from plyforge.jit.kernels import Callee
from plyforge.jit.runtime.array_access import ArrayAccess, unravelled
from plyforge.jit.runtime.emitter import I64, Emitter, Operand, integer, iternext_type, shortcut

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

Form = Literal["flat", "first", "all"]
"""What stands for a place: its index in the flattened array, its first index, or all of them."""

_WORDS = types.Array(types.int64, 1, "C")
_BYTES = ir.VectorType(ir.IntType(8), 64)


class _PlacesType(types.SimpleIteratorType):
    def __init__(self, dimensions: int, form: Form) -> None:
        self.shape_type, self.form = types.UniTuple(types.int64, dimensions), form
        item = self.shape_type if form == "all" else types.int64
        super().__init__(f"places({dimensions}, {form})", item)


@register_default(_PlacesType)
class _PlacesModel(models.StructModel):
    def __init__(self, manager: Any, places: _PlacesType) -> None:
        counter = types.EphemeralPointer(types.int64)
        members = [("words", _WORDS), ("shape", places.shape_type)]
        super().__init__(manager, places, [*members, ("index", counter), ("bits", counter)])


class PlacesWhere(Callee[[Any], Any]):
    """Makes an iterator over the places where an array of truths is true."""

    def __init__(self, form: Form) -> None:
        def places_where(test: Any) -> Any:
            raise NotImplementedError

        super().__init__(places_where)
        self._form = form

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit.compiler import ResolvedCall

        (test_type,) = argument_types
        if getattr(test_type, "dtype", None) != types.boolean:
            raise errors.TypingError("what is compared here is not an array")
        result_type = _PlacesType(test_type.ndim, self._form)

        def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
            code, test = Emitter(context, builder), Operand(test_type, values[0])
            truths = ArrayAccess(code, test if test_type.layout == "C" else code.call("copy", test))
            state = context.make_helper(builder, result_type)
            state.words, state.shape = _packed(code, truths.flat()).value, truths.fields.shape
            state.index, state.bits = code.variable(I64(-1)), code.variable(I64(0))
            return state._getvalue()

        return ResolvedCall(result_type, argument_types, emit)


def _packed(code: Emitter, truths: ArrayAccess) -> Operand:
    builder, (size,) = code.builder, truths.shape
    words = ArrayAccess.new(code, _WORDS, [builder.lshr(builder.add(size, I64(63)), I64(6))])
    with words.indices() as (index,):
        start, chunk = builder.shl(index, I64(6)), code.variable(_BYTES(None))
        count = code.call(min, integer(builder.sub(size, start)), integer(I64(64))).value
        cgutils.raw_memcpy(builder, chunk, truths.pointer([start]), count, 1)
        bits = builder.icmp_unsigned("!=", builder.load(chunk), _BYTES(None))
        words[[index]] = integer(builder.bitcast(bits, I64))
    return words.operand


@shortcut("iternext", taking=[_PlacesType], result=iternext_type)
def _next(code: Emitter, places: Operand) -> Operand:
    builder = code.builder
    state = code.context.make_helper(builder, places.type, places.value)
    words = ArrayAccess(code, Operand(_WORDS, state.words))
    with code.loop() as skipping:
        skipping.leave_if(cgutils.is_not_null(builder, builder.load(state.bits)))
        code.increase(state.index, I64(1))
        skipping.leave_if(builder.icmp_signed(">=", builder.load(state.index), words.shape[0]))
        builder.store(words[[builder.load(state.index)]].value, state.bits)
    bits = builder.load(state.bits)
    with code.iteration(cgutils.is_not_null(builder, bits)) as step:
        builder.store(builder.and_(bits, builder.sub(bits, I64(1))), state.bits)
        start = builder.shl(builder.load(state.index), I64(6))
        flat = builder.add(start, builder.cttz(bits, cgutils.true_bit))
        indices = unravelled(builder, flat, cgutils.unpack_tuple(builder, state.shape))
        forms = {"flat": flat, "first": indices[0], "all": cgutils.pack_array(builder, indices)}
        step.first = forms[places.type.form]
    return Operand(code.result_type, step._getvalue())
