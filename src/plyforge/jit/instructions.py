"""The LLVM IR of each primitive. A function here takes the Numba types of its arguments."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import from_dtype

from plyforge.jit.compiler import ResolvedCall

_I32, _I64, _I128 = ir.IntType(32), ir.IntType(64), ir.IntType(128)
_WORDS = types.Array(types.int64, 1, "C")


def _on_integers(operation: Callable[..., Any]) -> Callable[..., ResolvedCall]:
    """A primitive from integers to an integer, given `operation(builder, *values)`."""

    def typed(*argument_types: Any) -> ResolvedCall:
        if not all(isinstance(given, types.Integer) for given in argument_types):
            raise errors.TypingError(f"bit operations take integers, not {argument_types}")
        widened = (types.int64,) * len(argument_types)
        return ResolvedCall(
            types.int64, widened, lambda _, builder, values: operation(builder, *values)
        )

    return typed


def _multiply_high(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _I128), builder.zext(b, _I128))
    return builder.trunc(builder.lshr(product, _I128(64)), _I64)


popcount = _on_integers(lambda builder, bits: builder.ctpop(bits))
lowest_bit = _on_integers(lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
highest_bit = _on_integers(
    lambda builder, bits: builder.sub(_I64(63), builder.ctlz(bits, cgutils.false_bit))
)
shift_right = _on_integers(lambda builder, bits, count: builder.lshr(bits, count))
flip_bytes = _on_integers(lambda builder, bits: builder.bswap(bits))
multiply_high = _on_integers(_multiply_high)


def _require_records(*given: Any) -> None:
    if not isinstance(given[0], types.Record) or len(set(given)) > 1:
        raise errors.TypingError("only a record can be copied, and only to one of its own class")


def copy_record(source: Any, target: Any) -> ResolvedCall:
    _require_records(source, target)

    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        cgutils.raw_memcpy(builder, values[1], values[0], _I64(source.size), 1)
        return context.get_dummy_value()

    return ResolvedCall(types.none, (source, target), emit)


def _stack_words(builder: Any, count: int) -> Any:
    with builder.goto_entry_block():
        return builder.alloca(ir.ArrayType(_I64, count))


def clone(record: Any) -> ResolvedCall:
    _require_records(record)

    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        if context.active_code_library.kernel.is_ours:
            memory = _stack_words(builder, record.size // 8)
        else:  # a user's kernel may keep the copy, or return it
            memory = context.nrt.allocate(builder, _I64(record.size))
        copy = builder.bitcast(memory, values[0].type)
        cgutils.raw_memcpy(builder, copy, values[0], _I64(record.size), 1)
        return copy

    return ResolvedCall(record, (record,), emit)


def _words(context: Any, builder: Any, pointer: Any, count: Any) -> Any:
    array = context.make_array(_WORDS)(context, builder)
    data = builder.bitcast(pointer, _I64.as_pointer())
    populate_array(array, data, shape=[count], strides=[_I64(8)], itemsize=_I64(8), meminfo=None)
    return array._getvalue()


def scratch(size: Any) -> ResolvedCall:
    if not isinstance(size, types.IntegerLiteral):
        raise errors.TypingError("the size of a scratch array must be a constant")
    count = size.literal_value

    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        return _words(context, builder, _stack_words(builder, count), _I64(count))

    return ResolvedCall(_WORDS, (size,), emit)


def words_of(record: Any) -> ResolvedCall:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        return _words(context, builder, values[0], _I64(record.size // 8))

    return ResolvedCall(_WORDS, (record,), emit)


def words_at(address: Any, count: Any) -> ResolvedCall:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        return _words(context, builder, builder.inttoptr(values[0], _I64.as_pointer()), values[1])

    return ResolvedCall(_WORDS, (types.int64, types.int64), emit)


def record_at(dtype: Any) -> ResolvedCall:
    record = from_dtype(dtype)

    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(record))

    return ResolvedCall(record, (types.int64,), emit)


def _on_element(
    operation: Callable[..., Any], result_type: Any = None
) -> Callable[..., ResolvedCall]:
    """A primitive on `(array, index, *operands)`, given `operation(builder, pointer, *operands)`.

    Its result has the array's element type unless another is given.
    """

    def typed(array: Any, index: Any, *operands: Any) -> ResolvedCall:
        def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
            view = context.make_array(array)(context, builder, values[0])
            pointer = cgutils.get_item_pointer(
                context, builder, array, view, [values[1]], boundscheck=context.enable_boundscheck
            )
            result = operation(builder, pointer, *values[2:])
            return context.get_dummy_value() if result_type == types.none else result

        arguments = (array, types.int64, *[array.dtype] * len(operands))
        return ResolvedCall(result_type or array.dtype, arguments, emit)

    return typed


def _prefetch(builder: Any, pointer: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_reading, keep_close, is_data = _I32(0), _I32(3), _I32(1)
    builder.call(
        function, [builder.bitcast(pointer, cgutils.voidptr_t), for_reading, keep_close, is_data]
    )


def _atomic_load(builder: Any, pointer: Any) -> Any:
    return builder.load_atomic(pointer, "acquire", pointer.type.pointee.width // 8)


def _atomic_store(builder: Any, pointer: Any, value: Any) -> None:
    builder.store_atomic(value, pointer, "release", value.type.width // 8)


def _atomic_add(builder: Any, pointer: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", pointer, amount, "monotonic")


def _compare_and_swap(builder: Any, pointer: Any, expected: Any, value: Any) -> Any:
    return builder.extract_value(builder.cmpxchg(pointer, expected, value, "acq_rel", "acquire"), 1)


prefetch = _on_element(_prefetch, types.none)
atomic_load = _on_element(_atomic_load)
atomic_store = _on_element(_atomic_store, types.none)
atomic_add = _on_element(_atomic_add)
compare_and_swap = _on_element(_compare_and_swap, types.boolean)
