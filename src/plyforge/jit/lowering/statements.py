"""Statements, loops and the function that holds them. Start at `lower`."""

import ast
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import errors, types

from plyforge.jit import markers
from plyforge.jit.lowering.expressions import OPERATORS, Expressions, Trail, add_incoming
from plyforge.jit.lowering.operations import known_integer
from plyforge.jit.lowering.source import definition_of
from plyforge.jit.lowering.values import (
    I64,
    NONE,
    Items,
    Static,
    Unsupported,
    Value,
    integer,
    tuple_of,
)

LoopTypes = dict[tuple[ast.stmt, str], Any]
"""The type that a variable has in a loop, if it is not the one it came with. None forgets it."""


def lower(
    context: Any, function: Any, symbol: str, argument_types: Sequence[Any], result_type: Any
) -> tuple[Any, Any]:
    """An LLVM function in a module of its own, and its result's type, which None has inferred."""
    definition = definition_of(function.__code__)
    if definition is None:
        raise Unsupported("its source is missing, or has changed")
    loop_types: LoopTypes = {}
    while True:
        convention = context.call_conv
        signature = convention.get_function_type(result_type or types.none, argument_types)
        emitted = ir.Function(context.create_module(symbol), signature, symbol)
        names = function.__code__.co_varnames[: len(argument_types)]
        convention.decorate_function(emitted, names, argument_types)
        body = _Body(context, ir.IRBuilder(emitted.append_basic_block()), function, loop_types)
        try:
            return emitted, body.emit(definition, argument_types, result_type)
        except _Widened:
            continue
        except (errors.NumbaError, NotImplementedError) as error:  # Numba will explain it better
            raise Unsupported(str(error)) from error


class _Widened(Exception):
    """A loop changed a variable's type, as `total += 0.5` does after `total = 0`. Start again."""


@dataclass
class _Loop:
    breaks: list[Trail] = field(default_factory=list)
    continues: list[Trail] = field(default_factory=list)


@dataclass(frozen=True)
class _Iteration:
    """A `for` loop, as a counter that goes from `start` towards `stop`."""

    start: Value
    stop: Value
    step: int
    item_at: Callable[[Value], Value]


class _Body(Expressions):
    """The methods that emit statements return whether the code after them can be reached."""

    def __init__(self, context: Any, builder: Any, function: Any, loop_types: LoopTypes) -> None:
        super().__init__(context, builder, function)
        self._loop_types = loop_types
        self._loops: list[_Loop] = []
        self._returns: list[tuple[Any, Value]] = []

    def emit(self, node: ast.FunctionDef, argument_types: Sequence[Any], result_type: Any) -> Any:
        builder, convention = self.builder, self.context.call_conv
        names = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
        if len(names) != len(argument_types) or node.args.kwonlyargs or node.args.vararg:
            raise Unsupported("its parameters do not match its arguments")
        arguments = convention.decode_arguments(builder, argument_types, builder.function)
        self.variables = dict(
            zip(names, map(self.unpacked, argument_types, arguments), strict=True)
        )
        self._start_block()  # the entry block is where primitives reserve their memory
        if self._statements(node.body):
            self._returns.append((builder.block, NONE))
        result_type = result_type or self._inferred_result()
        pointer_type = convention.get_return_type(result_type)
        for block, value in self._returns:
            builder.position_at_end(block)
            packed = self.packed_as(value, result_type)
            result = self.context.get_return_value(builder, result_type, packed)
            builder.store(result, builder.bitcast(builder.function.args[0], pointer_type))
            builder.ret(builder.function.return_value.type(0))
        return result_type

    def _inferred_result(self) -> Any:
        values = [value for _, value in self._returns]
        common = types.none if all(value == NONE for value in values) else self.common_type(values)
        if common is None:
            raise Unsupported("it returns values of different kinds")
        return common

    def _start_block(self) -> Any:
        block = self.builder.append_basic_block()
        self.builder.branch(block)
        self.builder.position_at_end(block)
        return block

    def _statements(self, nodes: Sequence[ast.stmt]) -> bool:
        return all(map(self._statement, nodes))

    def _statement(self, node: ast.stmt) -> bool:
        if markers.is_marked(self._function):
            file = self._function.__code__.co_filename
            markers.mark_line(self.context, self.builder, file, node.lineno)
        match node:
            case ast.Assign(targets, source):
                value = self.evaluate(source)
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as source):
                self._assign(target, self.evaluate(source))
            case ast.AugAssign(target, op, source) if type(op) in OPERATORS:
                read, write = self._place(target)
                write(self.apply(OPERATORS[type(op)], read(), self.evaluate(source)))
            case ast.Expr(source):
                self.evaluate(source)
            case ast.Pass() | ast.AnnAssign():
                pass
            case ast.If():
                return self._if(node)
            case ast.While(orelse=[]):
                return self._loop(node, lambda: self.fork(self.condition(node.test)))
            case ast.For(orelse=[]):
                return self._for(node)
            case _:
                self._leave(node)
                return False
        return True

    def _leave(self, node: ast.stmt) -> None:
        match node:
            case ast.Return(source):
                value = NONE if source is None else self.evaluate(source)
                self._returns.append((self.builder.block, value))
            case ast.Break():
                self._loops[-1].breaks.append(self.here())
            case ast.Continue():
                self._loops[-1].continues.append(self.here())
            case ast.Raise(ast.Call(exception, arguments, []), None):
                self._raise(exception, arguments)
            case ast.Raise(ast.Name() as exception, None):
                self._raise(exception, [])
            case _:
                raise Unsupported(f"the statement in line {node.lineno} is not known")

    def _raise(self, exception: ast.expr, arguments: Sequence[ast.expr]) -> None:
        values = [self.evaluate(node) for node in (exception, *arguments)]
        objects = [value.object for value in values if isinstance(value, Static)]
        if len(objects) < len(values):
            raise Unsupported("an exception is given more than constant text")
        self.context.call_conv.return_user_exc(self.builder, objects[0], tuple(objects[1:]))

    def _assign(self, target: ast.expr, value: Value) -> None:
        if not isinstance(target, ast.Tuple):
            _, write = self._place(target)
            write(value)
        elif isinstance(value, Items) and len(value.items) == len(target.elts):
            for part, item in zip(target.elts, value.items, strict=True):
                self._assign(part, item)
        else:
            raise Unsupported("only a tuple of the same length can be unpacked")

    def _place(self, target: ast.expr) -> tuple[Callable[[], Value], Callable[[Value], None]]:
        """How to read and write a variable, a field or an element, which is located only once."""
        match target:
            case ast.Name(name):
                return lambda: self.evaluate(target), partial(self._bind, name)
            case ast.Attribute(source, name):
                owner = self.evaluate(source)
                return lambda: self.attribute(owner, name), partial(self.set_attribute, owner, name)
            case ast.Subscript(source, position):
                array, index = self.evaluate(source), self.evaluate(position)
                return lambda: self.item(array, index), partial(self.set_item, array, index)
        raise Unsupported(f"`{ast.unparse(target)}` cannot be assigned to")

    def _bind(self, name: str, value: Value) -> None:
        self.variables[name] = value

    def _if(self, node: ast.If) -> bool:
        forks = zip(self.fork(self.condition(node.test)), (node.body, node.orelse), strict=True)
        return self.join(
            [self.here() for start, body in forks if self.join(start) and self._statements(body)]
        )

    # Loops

    def _for(self, node: ast.For) -> bool:
        iteration, counter = self._iteration(node.iter), f"the counter of line {node.lineno}"
        self.variables[counter] = self.cast(iteration.start, types.int64)
        stop = self.cast(iteration.stop, types.int64)

        def advance() -> tuple[list[Trail], list[Trail]]:
            count = self.variables[counter]
            is_within = self.apply(operator.lt if iteration.step > 0 else operator.gt, count, stop)
            within, beyond = self.fork(self.truth(is_within))
            self.join(within)
            self._assign(node.target, iteration.item_at(count))
            following = self.builder.add(self.packed(count), I64(iteration.step))
            self.variables[counter] = integer(following)
            return [self.here()], beyond

        return self._loop(node, advance, counter)

    def _iteration(self, node: ast.expr) -> _Iteration:
        match node:
            case ast.Call(function, [source], []) if self.evaluate(function) == Static(enumerate):
                plain = self._through(self.evaluate(source))
                return replace(plain, item_at=lambda count: tuple_of([count, plain.item_at(count)]))
            case ast.Call(function, bounds, []) if self.evaluate(function) == Static(range):
                return self._range(*map(self.evaluate, bounds))
        return self._through(self.evaluate(node))

    def _through(self, sequence: Value) -> _Iteration:
        return _Iteration(integer(0), self.length(sequence), 1, partial(self.item_within, sequence))

    def _range(self, *bounds: Value) -> _Iteration:
        if not all(isinstance(bound.type, types.Integer) for bound in bounds):
            raise Unsupported("a range is not of integers")
        start, stop = bounds[:2] if len(bounds) > 1 else (integer(0), bounds[0])
        step = bounds[2] if len(bounds) > 2 else integer(1)
        if known := known_integer(step):
            return _Iteration(start, stop, known, lambda count: count)
        # The step's sign is not known, so count the items. Dividing by a step of 0 gives none.
        steps = self.apply(operator.floordiv, self.apply(operator.sub, start, stop), step)

        def item_at(count: Value) -> Value:
            return self.apply(operator.add, start, self.apply(operator.mul, count, step))

        return _Iteration(integer(0), self.apply(operator.neg, steps), 1, item_at)

    def _loop(
        self,
        node: ast.While | ast.For,
        test: Callable[[], tuple[list[Trail], list[Trail]]],
        *counters: str,
    ) -> bool:
        """`test` gives the trails that enter the body, and those that leave the loop."""
        carried = self._enter_loop(node, {*_assigned_in(node), *counters})
        head = self.builder.block
        entering, leaving = test()
        self._loops.append(loop := _Loop())
        if self.join(entering) and self._statements(node.body):
            loop.continues.append(self.here())
        self._loops.pop()
        if self.join(loop.continues):
            self._repeat(node, head, carried)
        return self.join(leaving + loop.breaks)

    def _enter_loop(self, node: ast.stmt, assigned: set[str]) -> dict[str, Value]:
        """Start the loop's first block, with a phi for each variable that the loop changes."""
        before = {}
        for name in sorted(assigned & self.variables.keys()):
            value = self.variables.pop(name)
            if held := self._loop_types.get((node, name), self.common_type([value])):
                before[name] = self.cast(value, held)
        block = self.builder.block
        self._start_block()
        carried = {name: self.empty_phi(value) for name, value in before.items()}
        for name, value in before.items():
            add_incoming(carried[name], value, block)
        self.variables.update(carried)
        return carried

    def _repeat(self, node: ast.stmt, head: Any, carried: dict[str, Value]) -> None:
        widened = {}
        for name, phi in carried.items():
            value = self.variables.get(name)
            common = value and self.common_type([phi, value])
            if value and common == phi.type:
                add_incoming(phi, self.cast(value, common), self.builder.block)
            else:
                widened[node, name] = common
        if widened:
            self._loop_types.update(widened)
            raise _Widened
        self.builder.branch(head)


def _assigned_in(node: ast.stmt) -> set[str]:
    names = (child for child in ast.walk(node) if isinstance(child, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}
