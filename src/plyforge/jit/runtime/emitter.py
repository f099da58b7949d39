"""Helpers for writing operations straight out as LLVM IR, and the table of those operations.

A *shortcut* is such an operation, for one built-in, method or operator and some argument types:

    @shortcut("pop", taking=[types.List], result=item_type)
    def _pop(code: Emitter, items: Operand) -> Operand: ...

Numba would compile a Python function for it instead, which takes a hundred times as long.
"""

import inspect
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target

from plyforge.jit.records import Record

F = TypeVar("F", bound=Callable[..., Any])

I32, I64 = ir.IntType(32), ir.IntType(64)
POINTER = cgutils.voidptr_t
ANY = types.Type
WHOLE = types.Integer | types.Boolean


@dataclass(frozen=True)
class Operand:
    """A value of LLVM's, with its Numba type."""

    type: Any
    value: Any


def integer(value: Any) -> Operand:
    return Operand(types.int64, value)


def boolean(value: Any) -> Operand:
    return Operand(types.boolean, value)


def widened(numba_type: Any) -> Any:
    """The type in which a set, dict or deque keeps such values."""
    numba_type = types.unliteral(numba_type)
    if isinstance(numba_type, types.BaseAnonymousTuple):
        return types.Tuple([widened(member) for member in numba_type])
    if isinstance(numba_type, types.Integer):
        return types.int64
    return types.float64 if isinstance(numba_type, types.Float) else numba_type


def unified(*numba_types: Any) -> Any:
    """The type that can hold values of all these types, or None."""
    return cpu_target.typing_context.unify_types(types.undefined, *numba_types)


def item_type(iterable: Any, *_: Any) -> Any:
    return iterable.iterator_type.yield_type


@dataclass(frozen=True)
class Shortcut:
    emit: Callable[..., Operand | None]
    parameters: inspect.Signature
    patterns: Sequence[Any]
    result: Any
    refines: Callable[..., Any] | None


@dataclass(frozen=True)
class Match:
    """A shortcut that applies, and the types that its arguments are to be cast to."""

    shortcut: Shortcut
    arguments: list[Any]
    keywords: dict[str, Any]
    result_type: Any


SHORTCUTS: dict[Any, list[Shortcut]] = defaultdict(list)
"""By the function that is called, or the name of the method or of Numba's instruction.

Of two that apply, the one declared later is taken.
"""


def shortcut(
    *operations: Any, taking: Sequence[Any], result: Any, refines: Callable[..., Any] | None = None
) -> Callable[[F], F]:
    """Declare a function from an `Emitter` and operands to be a shortcut.

    `taking` has the class of type of each argument, and its last stands for any further ones.
    `result` is a type, or a function from the arguments' types to one. For a method that shows what
    an empty container is to hold, `refines` is such a function that gives the container's type.
    Either function may return None to leave the operation to Numba.
    """

    def register(emit: F) -> F:
        declared = Shortcut(emit, inspect.signature(emit), taking, result, refines)
        for operation in operations:
            SHORTCUTS[operation].insert(0, declared)
        return emit

    return register


def find_shortcut(
    operation: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Match | None:
    for declared in SHORTCUTS.get(operation, ()):
        if match := _match(declared, arguments, keywords):
            return match
    return None


def _match(declared: Shortcut, given: Sequence[Any], named: Mapping[str, Any]) -> Match | None:
    try:
        declared.parameters.bind(None, *given, **named)
    except TypeError:
        return None
    places = [
        *range(len(given)),
        *(list(declared.parameters.parameters)[1:].index(n) for n in named),
    ]
    patterns = [declared.patterns[min(place, len(declared.patterns) - 1)] for place in places]
    fitted = list(map(_fitted, [*given, *named.values()], patterns))
    if any(numba_type is None for numba_type in fitted):
        return None
    arguments, keywords = fitted[: len(given)], dict(zip(named, fitted[len(given) :], strict=True))
    if declared.refines:
        arguments[0] = declared.refines(*arguments, **keywords)
        if arguments[0] is None:
            return None
    result = declared.result
    if arguments and not arguments[0].is_precise():
        result = types.undefined  # Numba asks again when it knows what the container holds
    elif not isinstance(result, types.Type):
        result = result(*arguments, **keywords)
    return None if result is None else Match(declared, arguments, keywords, result)


def _fitted(numba_type: Any, pattern: Any) -> Any:
    if pattern not in (types.IntegerLiteral, types.StringLiteral):
        numba_type = types.unliteral(numba_type)
    if pattern is not ANY and isinstance(numba_type, types.Optional):
        numba_type = numba_type.type
    is_fit = isinstance(numba_type, pattern) and not isinstance(numba_type, types.Poison)
    return numba_type if is_fit else None


def _numbas_key(operation: Any) -> Any:
    is_instruction = isinstance(operation, str)
    return operation if is_instruction else cpu_target.typing_context.resolve_value_type(operation)


def numbas_signature(operation: Any, arguments: Sequence[Any]) -> Any:
    """How Numba itself types an operation."""
    resolve = cpu_target.typing_context.resolve_function_type
    return resolve(_numbas_key(operation), tuple(arguments), {})


def call_native(builder: Any, name: str, result_type: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result_type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def tagged(access: Any, tag: str) -> Any:
    """Promise the optimiser that a load or store touches no memory that has another tag.

    This is type-based alias analysis. It lets a list's size stay in a register as items are added.
    """
    add = access.module.add_metadata
    node = add([tag, add(["plyforge"]), I64(0)])
    access.set_metadata("tbaa", add([node, node, I64(0)]))
    return access


class Header:
    """A record of 64-bit fields at an address. Reading or writing one by name emits the access."""

    def __init__(self, builder: Any, layout: type[Record], address: Any) -> None:
        self._builder, self._layout, self.address = builder, layout, address

    def _field(self, name: str, field_type: Any) -> tuple[Any, str]:
        index = list(self._layout._fields).index(name)
        fields = self._builder.bitcast(self.address, field_type.as_pointer())
        return self._builder.gep(fields, [I64(index)]), f"{self._layout.__name__}.{name}"

    def __getitem__(self, name: str) -> Any:
        return self.read(name, I64)

    def read(self, name: str, field_type: Any) -> Any:
        pointer, tag = self._field(name, field_type)
        return tagged(self._builder.load(pointer), tag)

    def __setitem__(self, name: str, value: Any) -> None:
        pointer, tag = self._field(name, value.type)
        tagged(self._builder.store(value, pointer), tag)


@dataclass(frozen=True)
class EmittedLoop:
    builder: Any
    end: Any

    def leave_if(self, condition: Any) -> None:
        onward = self.builder.append_basic_block("loop.body")
        self.builder.cbranch(condition, self.end, onward)
        self.builder.position_at_end(onward)


@dataclass(frozen=True)
class Emitter:
    """Numba's context and an IR builder. In a shortcut, `result_type` is the type to return."""

    context: Any
    builder: Any
    result_type: Any = None

    def call(self, operation: Any, *operands: Operand) -> Operand:
        """Emit an operation, by its shortcut if it has one."""
        given = [operand.type for operand in operands]
        if match := find_shortcut(operation, given, {}):
            return self.take(match, match.result_type, operands, {})
        return self.call_numba(operation, *operands)

    def call_numba(self, operation: Any, *operands: Operand) -> Operand:
        """Emit an operation as Numba does."""
        signature = numbas_signature(operation, [operand.type for operand in operands])
        values = [self.cast(*pair) for pair in zip(operands, signature.args, strict=True)]
        result = self.context.get_function(_numbas_key(operation), signature)(self.builder, values)
        return Operand(signature.return_type, result)

    def construct(self, container: type, *operands: Operand) -> Operand:
        """Make a container of the type `result_type`, though its arguments may not show that."""
        match = find_shortcut(container, [operand.type for operand in operands], {})
        assert match
        return self.take(match, self.result_type, operands, {})

    def take(
        self, match: Match, result_type: Any, given: Sequence[Operand], named: Mapping[str, Operand]
    ) -> Operand:
        """Emit a shortcut."""
        arguments = map(self.converted, given, match.arguments)
        keywords = {name: self.converted(named[name], to) for name, to in match.keywords.items()}
        code = Emitter(self.context, self.builder, result_type)
        result = match.shortcut.emit(code, *arguments, **keywords)
        return result or Operand(types.none, self.context.get_dummy_value())

    def cast(self, operand: Operand, target: Any) -> Any:
        if operand.type == target:
            return operand.value
        return self.context.cast(self.builder, operand.value, operand.type, target)

    def converted(self, operand: Operand, target: Any) -> Operand:
        return Operand(target, self.cast(operand, target))

    def word(self, operand: Operand) -> Any:
        return self.cast(operand, types.int64)

    def members(self, values: Operand) -> list[Operand]:
        """Those of a tuple."""
        extract = self.builder.extract_value
        return [Operand(kind, extract(values.value, i)) for i, kind in enumerate(values.type)]

    def variable(self, initial: Any) -> Any:
        slot = cgutils.alloca_once(self.builder, initial.type)
        self.builder.store(initial, slot)
        return slot

    def increase(self, slot: Any, amount: Any) -> None:
        self.builder.store(self.builder.add(self.builder.load(slot), amount), slot)

    def fail_if(self, condition: Any, error: type[Exception], message: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.context.call_conv.return_user_exc(self.builder, error, (message,))

    def checked_index(self, index: Operand, size: Any, message: str) -> Any:
        """An index from zero, given one that may count from the end."""
        builder, given = self.builder, self.word(index)
        place = self.variable(given)
        # One comparison passes the usual index. A negative one looks huge, and goes round by here.
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", given, size)):
            self.increase(place, size)
            is_outside = builder.icmp_unsigned(">=", builder.load(place), size)
            self.fail_if(is_outside, IndexError, message)
        return builder.load(place)

    def load_item(self, numba_type: Any, pointer: Any) -> Operand:
        data = tagged(self.builder.load(pointer), "item")
        model = self.context.data_model_manager[numba_type]
        return Operand(numba_type, model.from_data(self.builder, data))

    def store_item(self, numba_type: Any, pointer: Any, item: Operand) -> None:
        model = self.context.data_model_manager[numba_type]
        data = model.as_data(self.builder, self.cast(item, numba_type))
        tagged(self.builder.store(data, pointer), "item")

    def size_of(self, numba_type: Any) -> int:
        size: int = self.context.get_abi_sizeof(self.context.get_data_type(numba_type))
        return size

    def run(self, kernel: Any, *words: Any) -> Any:
        """Call one of our kernels that takes integers."""
        call = kernel.resolve((types.int64,) * len(words))
        return call.emit(self.context, self.builder, words)

    @contextmanager
    def loop(self) -> Iterator[EmittedLoop]:
        """Repeat the code of this block until it leaves."""
        start = self.builder.append_basic_block("loop")
        loop = EmittedLoop(self.builder, self.builder.append_basic_block("loop.end"))
        self.builder.branch(start)
        self.builder.position_at_end(start)
        yield loop
        self.builder.branch(start)
        self.builder.position_at_end(loop.end)

    @contextmanager
    def each(self, iterable: Operand) -> Iterator[tuple[Operand, EmittedLoop]]:
        """Run the code of this block for each item."""
        iterator = self.call("getiter", iterable)
        with self.loop() as loop:
            step = self.call("iternext", iterator)
            pair = self.context.make_helper(self.builder, step.type, step.value)
            loop.leave_if(self.builder.not_(pair.second))
            yield Operand(step.type.first_type, pair.first), loop

    @contextmanager
    def iteration(self, has_item: Any) -> Iterator[Any]:
        """The result of `iternext`. The code of this block runs if there is an item, to set it."""
        pair = self.context.make_helper(self.builder, self.result_type)
        pair.second = has_item
        with self.builder.if_then(has_item):
            yield pair

    def equal(self, a: Operand, b: Operand) -> Any:
        if isinstance(a.type, types.BaseTuple) and isinstance(b.type, types.BaseTuple):
            same = cgutils.true_bit if len(a.type) == len(b.type) else cgutils.false_bit
            for pair in zip(self.members(a), self.members(b), strict=False):
                same = self.builder.and_(same, self.equal(*pair))
            return same
        return self.call(operator.eq, a, b).value


def iternext_type(iterator: Any) -> Any:
    return types.Pair(iterator.yield_type, types.boolean)


def can_compare(a: Any, b: Any) -> bool:
    """Whether `Emitter.equal` takes values of these types."""
    if isinstance(a, types.BaseTuple) and isinstance(b, types.BaseTuple):
        return all(map(can_compare, a, b))
    if all(isinstance(kind, types.Number | types.Boolean) for kind in (a, b)):
        return True
    return isinstance(unified(a, b), types.UnicodeType | types.List)
