"""Arithmetic, calls, fields and indexing, on values that have been worked out already."""

import functools
import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.np.numpy_support import from_dtype

from plyforge.jit.kernels import Callee, kernel
from plyforge.jit.lowering.values import (
    I64,
    Items,
    Scalar,
    Static,
    Unsupported,
    Value,
    ValueEmitter,
    View,
    boolean,
    integer,
    tuple_of,
)
from plyforge.jit.primitives import signed

# Between constants these are done at once, so that `scratch(2 * N)` and `if N > 9` are constant.
_FOLDED = (operator.add, operator.sub, operator.mul, operator.neg)
_FOLDED_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_NARROW = (np.int16, np.int32)


class _Ctypes(NamedTuple):
    data: int


@kernel
def _contains(array: Any, wanted: Any) -> bool:
    for item in array:
        if item == wanted:
            return True
    return False


@functools.cache
def _signature(function: Any, argument_types: tuple[Any, ...]) -> tuple[Any, Any]:
    """Numba's type for one of its own functions, and the signature that it picks."""
    typing = cpu_target.typing_context
    function_type = typing.resolve_value_type(function)
    signature = typing.resolve_function_type(function_type, argument_types, {})
    if signature is None:
        raise Unsupported(f"{function} does not take {argument_types}")
    return function_type, signature


def known_integer(value: Value) -> int | None:
    return value.known if isinstance(value, Scalar) and value.type == types.int64 else None


class Operations(ValueEmitter):
    # Arithmetic

    def apply(self, function: Callable[..., Any], *values: Value) -> Value:
        """An operator or a function of numbers, as Numba types it and emits it."""
        if not all(isinstance(value, Scalar) for value in values):
            raise Unsupported(f"{function} is given more than numbers")
        known = [known_integer(value) for value in values]
        if None not in known and function in _FOLDED:
            return integer(signed(function(*known)))
        if None not in known and function in _FOLDED_COMPARISONS:
            return boolean(function(*known))
        if function is operator.pow and known[1] is not None:
            return self._power(values[0], known[1])
        function_type, signature = _signature(function, tuple(value.type for value in values))
        arguments = list(map(self.packed_as, values, signature.args))
        result = self.context.get_function(function_type, signature)(self.builder, arguments)
        return self.unpacked(signature.return_type, result)

    def _power(self, base: Value, exponent: int) -> Value:
        if exponent < 0:
            raise Unsupported("a constant exponent is negative")
        result_type = _signature(operator.pow, (base.type, types.int64))[1].return_type
        result, base = self.cast(integer(1), result_type), self.cast(base, result_type)
        for bit in range(exponent.bit_length()):
            if exponent >> bit & 1:
                result = self.apply(operator.mul, result, base)
            base = self.apply(operator.mul, base, base)
        return result

    def truth(self, value: Value) -> Scalar:
        if not isinstance(value, Scalar):
            raise Unsupported("only a number is true or false")
        if value.known is not None:
            return boolean(bool(value.known))
        return boolean(self.packed_as(value, types.boolean))

    def negated(self, value: Value) -> Scalar:
        truth = self.truth(value)
        return boolean(self.builder.not_(truth.ir) if truth.known is None else not truth.known)

    def is_in(self, wanted: Value, container: Value) -> Value:
        if not isinstance(container, Items):
            return self.call(Static(_contains), [container, wanted], {})
        found: Value = boolean(False)
        for item in container.items:
            found = self.apply(operator.or_, found, self.apply(operator.eq, wanted, item))
        return found

    # Calls

    def call(self, called: Value, values: Sequence[Value], named: Mapping[str, Value]) -> Value:
        if not isinstance(called, Static):
            raise Unsupported("something other than a function is called")
        function = called.object
        if isinstance(function, Callee):
            return self._call_callee(function, self._bound(function.function, values, named))
        if isinstance(function, type) and issubclass(function, tuple) and function is not tuple:
            return tuple_of(self._bound(function, values, named), function)
        if named:
            raise Unsupported(f"{function} is given an argument by name")
        return self._call_library(function, values)

    def _bound(
        self, function: Any, values: Sequence[Value], named: Mapping[str, Value]
    ) -> Sequence[Value]:
        """The arguments in the order of the parameters, with the defaults filled in."""
        is_complete = inspect.isfunction(function) and len(values) == function.__code__.co_argcount
        if is_complete and not named:
            return values
        signature = inspect.signature(function)
        try:
            given = signature.bind(*values, **named).arguments
        except TypeError as error:
            raise Unsupported(str(error)) from None
        return [
            given[name] if name in given else self.constant(parameter.default)
            for name, parameter in signature.parameters.items()
        ]

    def _call_callee(self, callee: Callee[Any, Any], values: Sequence[Value]) -> Value:
        given = [
            value.type if (known := known_integer(value)) is None else types.IntegerLiteral(known)
            for value in values
        ]
        call = callee.resolve(tuple(given))
        pairs = zip(values, call.argument_types, strict=True)
        arguments = [self.packed_as(value, wanted) for value, wanted in pairs]
        return self.unpacked(call.result_type, call.emit(self.context, self.builder, arguments))

    def _call_library(self, function: Any, values: Sequence[Value]) -> Value:
        """Numba would compile a routine for `min`, `max` or `int`, which takes far longer."""
        match values:
            case [value] if function is len:
                return self.length(value)
            case [value] if function is bool:
                return self.truth(value)
            case [Scalar() as value] if function is int:
                is_integer = isinstance(value.type, types.Integer)
                return value if is_integer else self.cast(value, types.int64)
            case [Scalar(types.int64, ir.Instruction(opname="add") as total)] if (
                function in _NARROW
            ):
                return self._narrow_sum(from_dtype(np.dtype(function)), total.operands)
            case [best, *others] if others and function in (min, max):
                beats = operator.lt if function is min else operator.gt
                for other in others:
                    best = self.select(self.packed(self.apply(beats, other, best)), other, best)
                return best
        return self.apply(function, *values)

    def _narrow_sum(self, narrow: Any, terms: Sequence[Any]) -> Scalar:
        """`np.int32(total + term)`, added in 32 bits. Else LLVM does not vectorise such a loop."""
        wanted = self.context.get_value_type(narrow)

        def narrowed(term: Any) -> Any:
            is_widened = isinstance(term, ir.CastInstr) and term.opname in ("sext", "zext")
            if is_widened and term.operands[0].type == wanted:
                return term.operands[0]
            return self.builder.trunc(term, wanted)

        return Scalar(narrow, self.builder.add(*map(narrowed, terms)))

    # Attributes

    def attribute(self, owner: Value, name: str) -> Value:
        match owner:
            case Scalar(types.Record() as record) if name in record.fields:
                return self._field(owner, name)
            case Static(ModuleType() | type() as namespace) if hasattr(namespace, name):
                return self.constant(getattr(namespace, name))
            case Items(types.BaseNamedTuple() as named) if name in named.fields:
                return owner.items[int(named.fields.index(name))]
            case View() if name == "size":
                return integer(self.product(owner.shape))
            case View() if name == "shape":
                return tuple_of([integer(length) for length in owner.shape])
            case View() if name == "ctypes":  # of which kernels read only `data`, the address
                address = integer(self.builder.ptrtoint(owner.data, I64))
                return tuple_of([address], _Ctypes)
        raise Unsupported(f"the attribute {name} is not known")

    def _field(self, record: Scalar, name: str) -> Value:
        held = record.type.typeof(name)
        if isinstance(held, types.NestedArray):
            data = self._field_pointer(record, name, held.dtype)
            return View(held, data, tuple(map(I64, held.shape)))
        return self._load(held, self._field_pointer(record, name, held))

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        if not (isinstance(owner, Scalar) and name in getattr(owner.type, "fields", ())):
            raise Unsupported(f"the field {name} is not known")
        held = owner.type.typeof(name)
        self._store(held, self._field_pointer(owner, name, held), value)

    def _field_pointer(self, record: Scalar, name: str, held: Any) -> Any:
        stored = self.context.get_data_type(held)
        return cgutils.get_record_member(self.builder, record.ir, record.type.offset(name), stored)

    def _load(self, held: Any, pointer: Any) -> Scalar:
        return Scalar(held, self.context.unpack_value(self.builder, held, pointer))

    def _store(self, held: Any, pointer: Any, value: Value) -> None:
        if not isinstance(value, Scalar) or isinstance(held, types.Array):
            raise Unsupported("a whole array is assigned")
        self.context.pack_value(self.builder, held, self.packed_as(value, held), pointer)

    # Indexing

    def length(self, sequence: Value) -> Scalar:
        if isinstance(sequence, Items):
            return integer(len(sequence.items))
        if isinstance(sequence, View):
            return integer(sequence.shape[0])
        raise Unsupported("only tuples and arrays have a length")

    def item(self, sequence: Value, index: Value) -> Value:
        if isinstance(sequence, Items):
            return self._tuple_item(sequence, index)
        element = self._element(sequence, index)
        if not element.shape:
            return self._load(element.type.dtype, element.data)
        return element

    def set_item(self, sequence: Value, index: Value, value: Value) -> None:
        element = self._element(sequence, index)
        if element.shape or not element.type.mutable:
            raise Unsupported("a row or a constant is assigned to")
        self._store(element.type.dtype, element.data, value)

    def _element(self, array: Value, index: Value) -> View:
        """A row, or an array of no dimensions. Indices do not count from the end."""
        indices = index.items if isinstance(index, Items) else [index]
        if not isinstance(array, View) or len(indices) > len(array.shape):
            raise Unsupported("something other than an array is indexed")
        data, shape = array.data, array.shape
        for position in map(self._index, indices):
            length, shape = shape[0], shape[1:]
            if self.context.enable_boundscheck:
                cgutils.do_boundscheck(self.context, self.builder, position, length)
            data = self._skipping(data, position, shape)
        return View(array.type.copy(ndim=len(shape)), data, shape)

    def _index(self, index: Value) -> Any:
        if not isinstance(index.type, types.Integer) or (known_integer(index) or 0) < 0:
            raise Unsupported("an index is negative, or is not an integer")
        return self.packed_as(index, types.int64)

    def _skipping(self, data: Any, rows: Any, row_shape: Sequence[Any]) -> Any:
        return self.builder.gep(data, [self.product([rows, *row_shape])], inbounds=True)

    def _tuple_item(self, sequence: Items, index: Value) -> Value:
        count, known = len(sequence.items), known_integer(index)
        if known is not None and -count <= known < count:
            return sequence.items[known]
        position = self._index(index)
        is_outside = self.builder.icmp_unsigned(">=", position, I64(count))
        with cgutils.if_unlikely(self.builder, is_outside):
            message = "tuple index out of range"
            self.context.call_conv.return_user_exc(self.builder, IndexError, (message,))
        return self.item_within(sequence, integer(position))

    def item_within(self, sequence: Value, index: Value) -> Value:
        """An item, given an int64 that is certain to be within the sequence."""
        if not isinstance(sequence, Items):
            return self.item(sequence, index)
        numbers = [known_integer(item) for item in sequence.items]
        if None not in numbers:
            return self.item(self.constant(np.array(numbers, np.int64)), index)
        chosen = sequence.items[0]
        for number, item in enumerate(sequence.items[1:], 1):
            is_it = self.builder.icmp_signed("==", self.packed(index), I64(number))
            chosen = self.select(is_it, item, chosen)
        return chosen

    def slice(self, array: Value, start: Value | None, stop: Value | None) -> View:
        """As in Python, a bound may count from the end, or lie beyond it."""
        if not isinstance(array, View):
            raise Unsupported("only an array can be sliced")
        length, *row_shape = array.shape
        first = I64(0) if start is None else self._clamped(start, I64(0), length)
        end = length if stop is None else self._clamped(stop, first, length)
        data = self._skipping(array.data, first, row_shape)
        return View(array.type.copy(), data, (self.builder.sub(end, first), *row_shape))

    def _clamped(self, bound: Value, low: Any, length: Any) -> Any:
        builder, given = self.builder, self.packed_as(bound, types.int64)
        is_from_end = builder.icmp_signed("<", given, I64(0))
        position = builder.select(is_from_end, builder.add(given, length), given)
        position = builder.select(builder.icmp_signed("<", position, low), low, position)
        return builder.select(builder.icmp_signed(">", position, length), length, position)
