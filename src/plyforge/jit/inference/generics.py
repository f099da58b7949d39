"""The functions that `rewriting` calls where the meaning of some code depends on its types."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.core import cgutils, types

from plyforge.jit import classes
from plyforge.jit.diagnosis import Uncompilable
from plyforge.jit.inference.constants import Lookup
from plyforge.jit.inference.sequences import LongTuple, Table, equal
from plyforge.jit.inference.type_names import describe
from plyforge.jit.kernels import Callee, Kernel
from plyforge.jit.records import Record
from plyforge.jit.runtime.emitter import Emitter, Operand
from plyforge.jit.runtime.tables import TableType

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

Emit = Callable[..., Any]


@functools.cache
def kernel_of(function: FunctionType) -> Kernel[Any, Any]:
    """A plain function as a kernel that may use all that a user's may."""
    kernel = Kernel(function)
    kernel.is_ours = False
    return kernel


def emitting(result_type: Any, argument_types: Sequence[Any], emit: Emit) -> "ResolvedCall":
    """A call whose value is `emit(code, *operands)`."""
    from plyforge.jit.compiler import ResolvedCall

    def emit_call(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        return emit(Emitter(context, builder, result_type), *map(Operand, argument_types, values))

    return ResolvedCall(result_type, tuple(argument_types), emit_call)


def converting(source: Any, target: Any) -> "ResolvedCall":
    """A call that gives its one argument, converted to a type."""
    return emitting(target, [source], lambda code, given: code.cast(given, target))


def without_none(numba_type: Any) -> Any:
    return numba_type.type if isinstance(numba_type, types.Optional) else numba_type


def widened(numba_type: Any) -> Any:
    """The type in which a tuple or a list holds an item: all integers are alike."""
    if isinstance(numba_type, Table):
        return Table(numba_type.dtype, numba_type.is_tuple)
    is_narrow = isinstance(numba_type, types.Integer) and numba_type.bitwidth < 64
    return types.int64 if is_narrow else types.unliteral(numba_type)


class Generic(Callee[..., Any]):
    """A function of one or more types that says how a call with arguments of those is made."""

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        call: ResolvedCall = self.function(*argument_types)
        return call


def _taking(count: int, name: str) -> Any:
    """A function with this many parameters, to give a callee its signature."""
    function = eval(f"lambda {', '.join(f'x{index}' for index in range(count))}: None")
    function.__name__ = name
    return function


@Generic
def present(value: Any) -> "ResolvedCall":
    """A value that is known not to be None."""
    return converting(value, without_none(value))


@Generic
def no_result() -> "ResolvedCall":
    """The None of a function that runs off its end, which perhaps it never does."""
    return emitting(types.none, [], lambda code: code.context.get_dummy_value())


@Generic
def falsehood(value: Any) -> "ResolvedCall":
    """What `value and test` gives if the value is false. An empty container becomes False."""
    if isinstance(without_none(value), types.Number | types.Boolean | types.NoneType):
        return converting(value, value)
    return emitting(types.boolean, [value], lambda *_: cgutils.false_bit)


@Generic
def printable(value: Any) -> "ResolvedCall":
    """A value for an error's message, if Python can be given it, and otherwise an ellipsis."""

    def is_plain(part: Any) -> bool:
        if isinstance(part, types.BaseAnonymousTuple):
            return all(map(is_plain, part))
        return isinstance(part, types.Number | types.Boolean | types.UnicodeType)

    if is_plain(types.unliteral(value)):
        return converting(value, types.unliteral(value))

    def ellipsis(code: Emitter, _: Operand) -> Any:
        return code.context.get_constant_generic(code.builder, types.unicode_type, "...")

    return emitting(types.unicode_type, [value], ellipsis)


@Generic
def identical(left: Any, right: Any) -> "ResolvedCall":
    """`is`. An enum's member is a number or a tuple here, so equal ones count as the same."""
    kinds = [without_none(side) for side in (left, right)]
    is_constant = any(isinstance(kind, Table | Lookup) for kind in kinds)
    if is_constant or all(dataclasses.is_dataclass(_class_of(kind)) for kind in kinds):
        cause = f"compiled code cannot tell one {describe(kinds[0])} from an equal one"
        raise Uncompilable(cause, "Compare them with ==, or compare their indices.")

    def emit(code: Emitter, first: Operand, second: Operand) -> Any:
        if isinstance(kinds[0], types.Boolean) != isinstance(kinds[1], types.Boolean):
            return cgutils.false_bit
        if isinstance(left, types.Record) and left == right:
            return code.builder.icmp_unsigned("==", first.value, second.value)
        if any(kind.mutable for kind in kinds):
            return code.call(operator.is_, first, second).value
        return equal(code, first, second)

    return emitting(types.boolean, [left, right], emit)


def _class_of(kind: Any) -> Any:
    """The user's class that a named tuple stands for, or None."""
    is_instance = isinstance(kind, types.BaseNamedTuple)
    return classes.original_of(kind.instance_class) if is_instance else None


@Generic
def indexable(items: Any) -> "ResolvedCall":
    """A sequence as it is, and the keys, values or items of a dict as a list."""
    items = without_none(items)
    if isinstance(items, Lookup | TableType):
        return converting(items, types.List(items.iterator_type.yield_type))
    return converting(items, items)


@Generic
def matchable(subject: Any) -> "ResolvedCall":
    """The subject of a pattern such as `[a, b]`."""
    kind = without_none(subject)
    if isinstance(kind, types.Array | types.UnicodeType | Lookup | TableType):
        cause = f"in Python, {describe(kind)} never matches a pattern of items"
        raise Uncompilable(cause, "Match tuple() of it.")
    return converting(subject, kind)


@Generic
def as_tuple(items: Any) -> "ResolvedCall":
    """`tuple(items)`, whose length may not be known when compiling."""
    items = without_none(items)
    if isinstance(items, types.BaseTuple):
        return converting(items, types.BaseTuple.from_types(list(items)))
    if not isinstance(items, types.IterableType):
        raise Uncompilable("tuple() is given something that has no items", "Write (value,).")
    result = LongTuple(widened(items.iterator_type.yield_type))
    return emitting(result, [items], lambda code, given: code.construct(list, given).value)


class Refusal(Callee[[], Any]):
    """Stands for what cannot be compiled. Type inference reports it with all else that it finds."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(_taking(0, "refused"))
        self._problem = cause, remedy

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        raise Uncompilable(*self._problem)


class Builder(Callee[..., Any]):
    """Makes a named tuple from all its fields."""

    def __init__(self, tuple_class: Any) -> None:
        super().__init__(_taking(len(tuple_class._fields), tuple_class.__name__))
        self._class = tuple_class

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        fields = [widened(field) for field in argument_types]
        result = types.BaseTuple.from_types(fields, self._class)

        def emit(code: Emitter, *operands: Operand) -> Any:
            return code.context.make_tuple(code.builder, result, [part.value for part in operands])

        return emitting(result, fields, emit)


class Dispatch(Callee[..., Any]):
    """Calls the function for the class of its first argument, or else the one for any other."""

    def __init__(self, choices: dict[type, FunctionType], otherwise: FunctionType) -> None:
        super().__init__(otherwise)
        self._choices, self._otherwise = choices, otherwise

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        owner = without_none(argument_types[0])
        found = [cls for cls in self._choices if _is_instance(owner, cls)]
        nearest = max(found, key=_closeness, default=None)
        rivals = [cls for cls in found if nearest and not issubclass(nearest, cls)]
        if nearest and any(_closeness(cls) == _closeness(nearest) for cls in rivals):
            cause = f"compiled code cannot tell a {nearest.__name__} from a {rivals[0].__name__}"
            raise Uncompilable(cause, "Give their methods different names.")
        function = self._choices[nearest] if nearest else self._otherwise
        return kernel_of(function).resolve((owner, *argument_types[1:]))


def _closeness(cls: type) -> tuple[int, int]:
    return len(classes.field_names(cls)), len(cls.__mro__)


def _is_instance(numba_type: Any, cls: type) -> bool:
    if isinstance(numba_type, types.Record):
        return issubclass(cls, Record) and cls._fields.keys() <= numba_type.fields.keys()
    if isinstance(numba_type, types.BaseNamedTuple):
        return issubclass(_class_of(numba_type), cls)
    if isinstance(numba_type, types.Array):
        return cls is np.ndarray
    return isinstance(numba_type, types.Integer) and classes.is_whole_enum(cls)


class ByDimensions(Callee[..., Any]):
    """Calls a function that is written for how many dimensions each argument has.

    A number has none, and what is neither a number nor an array has None.
    """

    def __init__(self, count: int, write: Callable[[tuple[int | None, ...]], FunctionType]) -> None:
        super().__init__(_taking(count, "comparison"))
        self._write = functools.cache(write)

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        dimensions = tuple(
            0 if isinstance(given, types.Number | types.Boolean) else getattr(given, "ndim", None)
            for given in argument_types
        )
        return kernel_of(self._write(dimensions)).resolve(argument_types)
