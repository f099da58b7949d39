"""What an expression stands for while its kernel is lowered.

Each value has a Numba type. A tuple or an array is kept in pieces, its *leaves*, and is packed into
the structure that Numba expects only for a call or a return. So LLVM has little to take apart.
"""

import enum
import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.typeof import typeof

from plyforge.jit.kernels import Callee

I64 = ir.IntType(64)
_LARGEST_TABLE = 10**6  # bytes; the limit is Numba's


class Unsupported(Exception):
    """A kernel uses something that is left to Numba."""


@dataclass(frozen=True)
class Scalar:
    """What is one LLVM value: a number, a vector, or the pointer to a record."""

    type: Any
    ir: Any

    @property
    def known(self) -> Any:
        """The number, if it is a constant, and otherwise None."""
        is_number = isinstance(self.ir, ir.Constant) and isinstance(self.ir.constant, int | float)
        return self.ir.constant if is_number else None


@dataclass(frozen=True)
class Items:
    """A tuple, which may be a named one."""

    type: Any
    items: tuple["Value", ...]


@dataclass(frozen=True)
class View:
    """A contiguous array."""

    type: Any
    data: Any
    shape: tuple[Any, ...]


@dataclass(frozen=True)
class Static:
    """What exists only while compiling: a module, a function, a class, a string or None."""

    object: Any

    @property
    def type(self) -> Any:
        if self.object is None or isinstance(self.object, Callee):
            return typeof(self.object)
        raise Unsupported(f"{self.object!r} is used as a value")


Value = Scalar | Items | View | Static
NONE = Static(None)


def integer(number: Any) -> Scalar:
    """An int64, from a Python integer or from LLVM's."""
    return Scalar(types.int64, I64(number) if isinstance(number, int) else number)


def boolean(truth: Any) -> Scalar:
    return Scalar(types.boolean, cgutils.bool_t(truth) if isinstance(truth, bool) else truth)


def tuple_of(items: Sequence[Value], named: type | None = None) -> Items:
    return Items(types.BaseTuple.from_types([item.type for item in items], named), tuple(items))


def leaves(value: Value) -> list[Any]:
    """The LLVM values that make it up."""
    if isinstance(value, Scalar):
        return [value.ir]
    if isinstance(value, Items):
        return [leaf for item in value.items for leaf in leaves(item)]
    return [value.data, *value.shape] if isinstance(value, View) else []


def with_leaves(value: Value, others: Iterator[Any]) -> Value:
    """A value of the same type that is made of the next leaves in `others`."""
    if isinstance(value, Scalar):
        return Scalar(value.type, next(others))
    if isinstance(value, Items):
        return Items(value.type, tuple(with_leaves(item, others) for item in value.items))
    if isinstance(value, View):
        return View(value.type, next(others), tuple(next(others) for _ in value.shape))
    return value


class _ConstantArray:
    """A global array's bytes. Every kernel that reads them links with this one definition."""

    def __init__(self, symbol: str, contents: bytes, context: Any) -> None:
        module = context.create_module(symbol)
        initializer = cgutils.make_bytearray(contents)
        variable = cgutils.global_constant(module, symbol, initializer, linkage="linkonce_odr")
        variable.align = 64
        self._module = llvm.parse_assembly(str(module))

    def _get_module_for_linking(self) -> Any:  # the name is that of Numba's libraries
        return self._module


_constant_arrays: dict[str, _ConstantArray] = {}


class ValueEmitter:
    """Makes and converts values, at the position of `builder`."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context = context
        self.builder = builder

    def constant(self, given: Any) -> Value:
        if isinstance(given, enum.IntEnum):
            given = int(given)
        if isinstance(given, int | float | np.number | np.bool_):
            number_type = typeof(given)
            plain = given.item() if isinstance(given, np.generic) else given
            return Scalar(number_type, self.context.get_value_type(number_type)(plain))
        if isinstance(given, tuple):
            named = type(given) if hasattr(given, "_fields") else None
            return tuple_of([self.constant(item) for item in given], named)
        return self._constant_array(given) if isinstance(given, np.ndarray) else Static(given)

    def _constant_array(self, array: np.ndarray[Any, Any]) -> View:
        if not array.flags.c_contiguous or array.nbytes > _LARGEST_TABLE:
            raise Unsupported("a global array is too large, or is not contiguous")
        contents = array.tobytes()
        symbol = f"table.{hashlib.sha256(contents).hexdigest()[:32]}"
        if symbol not in _constant_arrays:
            _constant_arrays[symbol] = _ConstantArray(symbol, contents, self.context)
        module = self.builder.module
        if symbol not in module.globals:
            ir.GlobalVariable(module, cgutils.int8_t, symbol).global_constant = True
            self.context.active_code_library._linking_libraries.append(_constant_arrays[symbol])
        array_type = typeof(array).copy(readonly=True)
        element = self.context.get_data_type(array_type.dtype)
        data = module.globals[symbol].bitcast(element.as_pointer())
        return View(array_type, data, tuple(map(I64, array.shape)))

    def packed(self, value: Value) -> Any:
        """The one LLVM value by which Numba knows it."""
        if isinstance(value, Scalar):
            return value.ir
        if isinstance(value, Static):
            return self.context.get_dummy_value()
        whole = self.context.get_value_type(value.type)(None)
        if isinstance(value, Items):
            for index, item in enumerate(value.items):
                whole = self.builder.insert_value(whole, self.packed(item), index)
            return whole
        field = self.context.data_model_manager[value.type].get_field_position
        item_size = I64(self.context.get_abi_sizeof(value.data.type.pointee))
        parts = [
            (field("data"), value.data),
            (field("itemsize"), item_size),
            (field("nitems"), self.product(value.shape)),
        ]
        for axis, length in enumerate(value.shape):
            stride = self.product([item_size, *value.shape[axis + 1 :]])
            parts += [([field("shape"), axis], length), ([field("strides"), axis], stride)]
        for place, part in parts:
            whole = self.builder.insert_value(whole, part, place)
        return whole

    def unpacked(self, numba_type: Any, whole: Any) -> Value:
        """The reverse of `packed`."""
        extract = self.builder.extract_value
        if isinstance(numba_type, types.BaseTuple):
            items = [self.unpacked(item, extract(whole, i)) for i, item in enumerate(numba_type)]
            return tuple_of(items, getattr(numba_type, "instance_class", None))
        if isinstance(numba_type, types.Array):
            if numba_type.layout != "C":
                raise Unsupported("an array is not contiguous")
            field = self.context.data_model_manager[numba_type].get_field_position
            if isinstance(numba_type, types.NestedArray):
                shape = [I64(length) for length in numba_type.shape]
            else:
                shape = [extract(whole, [field("shape"), axis]) for axis in range(numba_type.ndim)]
            return View(numba_type, extract(whole, field("data")), tuple(shape))
        if numba_type == types.none:
            return NONE
        if hasattr(numba_type, "callee"):
            return Static(numba_type.callee)
        return Scalar(types.unliteral(numba_type), whole)

    def product(self, factors: Sequence[Any]) -> Any:
        if all(isinstance(factor, ir.Constant) for factor in factors):
            return I64(math.prod(factor.constant for factor in factors))
        result, *others = factors
        for factor in others:
            result = self.builder.mul(result, factor)
        return result

    def common_type(self, values: Sequence[Value]) -> Any:
        """The type that can hold any of the values, or None."""
        if any(isinstance(value, Static) for value in values):
            return None
        distinct = dict.fromkeys(value.type for value in values)
        unified = self.context.typing_context.unify_types(*distinct)
        return None if getattr(unified, "layout", "C") != "C" else unified

    def cast(self, value: Value, target: Any) -> Value:
        source = value.type
        if source == target:
            return value
        if isinstance(value, Items) and isinstance(target, types.BaseTuple):
            pairs = zip(value.items, target, strict=True)
            return Items(target, tuple(self.cast(item, wanted) for item, wanted in pairs))
        if self.context.typing_context.can_convert(source, target) is None:
            raise Unsupported(f"{source} does not convert to {target}")
        if isinstance(value, View):
            return replace(value, type=target)
        whole = self.context.cast(self.builder, self.packed(value), source, target)
        return self.unpacked(target, whole)

    def packed_as(self, value: Value, target: Any) -> Any:
        return self.packed(self.cast(value, types.unliteral(target)))

    def select(self, condition: Any, first: Value, second: Value) -> Value:
        common = self.common_type([first, second])
        if common is None:
            raise Unsupported("a choice is between values of different kinds")
        first, second = self.cast(first, common), self.cast(second, common)
        pairs = zip(leaves(first), leaves(second), strict=True)
        return with_leaves(first, (self.builder.select(condition, a, b) for a, b in pairs))
