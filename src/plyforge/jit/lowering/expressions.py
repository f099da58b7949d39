"""Expressions, and the joining of trails that both they and statements need.

The IR is in SSA form from the start. A trail through the code carries the values of its variables,
and where trails meet, a variable that differs among them gets a phi of their common type.
"""

import ast
import builtins
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plyforge.jit.lowering.operations import Operations
from plyforge.jit.lowering.values import (
    Scalar,
    Unsupported,
    Value,
    boolean,
    leaves,
    tuple_of,
    with_leaves,
)

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_RESULT = "the value of the expression"  # a name that no variable can have


class Trail(NamedTuple):
    """A path through the code that has got as far as the open end of `block`."""

    block: Any
    variables: dict[str, Value]


class Expressions(Operations):
    def __init__(self, context: Any, builder: Any, function: Any) -> None:
        super().__init__(context, builder)
        self.variables: dict[str, Value] = {}
        self._function = function
        self._conditions: dict[tuple[Any, ...], Any] = {}  # of each fork, by its two blocks

    # Trails

    def here(self) -> Trail:
        return Trail(self.builder.block, self.variables)

    def resume(self, trail: Trail) -> None:
        self.builder.position_at_end(trail.block)
        self.variables = dict(trail.variables)

    def fork(self, condition: Scalar) -> tuple[list[Trail], list[Trail]]:
        """The trails on which it is true and false. A constant leaves only one of them."""
        if condition.known is not None:
            return ([self.here()], []) if condition.known else ([], [self.here()])
        true, false = self.builder.append_basic_block(), self.builder.append_basic_block()
        self.builder.cbranch(condition.ir, true, false)
        self._conditions[true, false] = condition.ir
        return [Trail(true, self.variables)], [Trail(false, self.variables)]

    def join(self, trails: Sequence[Trail]) -> bool:
        """Go on from where the trails meet, and say whether there are any.

        A variable is forgotten if one trail lacks it, or if its types have nothing in common.
        """
        if len(trails) <= 1:
            for trail in trails:
                self.resume(trail)
            return bool(trails)
        meeting, merged = self.builder.append_basic_block(), {}
        condition = self._choice_between(trails)
        for name, first in trails[0].variables.items():
            values = [trail.variables[name] for trail in trails if name in trail.variables]
            if len(values) < len(trails):
                continue
            if all(value is first for value in values):
                merged[name] = first
            elif (common := self.common_type(values)) is None:
                continue
            elif condition is None:
                merged[name] = self._phi(meeting, trails, values, common)
            else:
                self.builder.position_at_end(meeting)
                merged[name] = self.select(condition, *values)
        for trail in trails:
            self.builder.position_at_end(trail.block)
            self.builder.branch(meeting)
        self.resume(Trail(meeting, merged))
        return True

    def _choice_between(self, trails: Sequence[Trail]) -> Any:
        """The condition of a fork whose two trails only name values, as in finding a maximum.

        That is better done with no branch to mispredict, which LLVM may not see by itself.
        """
        blocks = tuple(trail.block for trail in trails)
        is_empty = not any(block.instructions for block in blocks)
        return self._conditions.get(blocks) if is_empty else None

    def _phi(
        self, meeting: Any, trails: Sequence[Trail], values: Sequence[Value], common: Any
    ) -> Value:
        converted = []
        for trail, value in zip(trails, values, strict=True):
            self.builder.position_at_end(trail.block)
            converted.append(self.cast(value, common))
        self.builder.position_at_end(meeting)
        merged = self.empty_phi(converted[0])
        for trail, value in zip(trails, converted, strict=True):
            add_incoming(merged, value, trail.block)
        return merged

    def empty_phi(self, like: Value) -> Value:
        return with_leaves(like, (self.builder.phi(leaf.type) for leaf in leaves(like)))

    def _giving(self, value: Value, trails: Sequence[Trail]) -> list[Trail]:
        return [Trail(block, {**variables, _RESULT: value}) for block, variables in trails]

    def _joined_result(self, trails: Sequence[Trail]) -> Value:
        self.join(trails)
        if _RESULT not in self.variables:
            raise Unsupported("a choice is between values of different kinds")
        return self.variables.pop(_RESULT)

    # Expressions

    def evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name):
                return self.variables.get(name) or self.constant(self._global(name))
            case ast.Constant(constant):
                return self.constant(constant)
            case ast.Attribute(owner, name):
                return self.attribute(self.evaluate(owner), name)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return self.apply(OPERATORS[type(op)], self.evaluate(left), self.evaluate(right))
            case ast.UnaryOp(ast.Not(), operand):
                return self.negated(self.condition(operand))
            case ast.UnaryOp(op, operand):
                return self.apply(OPERATORS[type(op)], self.evaluate(operand))
            case ast.Call(function, arguments, keywords):
                called, values = self.evaluate(function), list(map(self.evaluate, arguments))
                named = {str(keyword.arg): self.evaluate(keyword.value) for keyword in keywords}
                return self.call(called, values, named)
            case ast.Subscript(sequence, ast.Slice(start, stop, None)):
                array = self.evaluate(sequence)
                bounds = [self.evaluate(bound) if bound else None for bound in (start, stop)]
                return self.slice(array, *bounds)
            case ast.Subscript(sequence, index):
                return self.item(self.evaluate(sequence), self.evaluate(index))
            case ast.Tuple(items):
                return tuple_of(list(map(self.evaluate, items)))
            case ast.Compare():
                return self._comparison(node)
            case ast.BoolOp():
                return self._and_or(node, self.evaluate)
            case ast.IfExp():
                return self._conditional(node)
        raise Unsupported(f"`{ast.unparse(node)}` is not known")

    def condition(self, node: ast.expr) -> Scalar:
        """Whether it is true. The operands of `and` and `or` then need no common type."""
        if isinstance(node, ast.BoolOp):
            return self.truth(self._and_or(node, self.condition))
        return self.truth(self.evaluate(node))

    def _global(self, name: str) -> Any:
        code, names = self._function.__code__, self._function.__globals__
        if name in code.co_freevars:
            return self._function.__closure__[code.co_freevars.index(name)].cell_contents
        if name in code.co_varnames or not (name in names or hasattr(builtins, name)):
            raise Unsupported(f"{name} does not have one kind of value on every path")
        return names[name] if name in names else getattr(builtins, name)

    def _conditional(self, node: ast.IfExp) -> Value:
        ends = []
        forks = self.fork(self.condition(node.test))
        for trails, choice in zip(forks, (node.body, node.orelse), strict=True):
            if self.join(trails):
                ends += self._giving(self.evaluate(choice), [self.here()])
        return self._joined_result(ends)

    def _and_or(self, node: ast.BoolOp, evaluate: Callable[[ast.expr], Value]) -> Value:
        ends = []
        for operand in node.values[:-1]:
            value = evaluate(operand)
            true, false = self.fork(self.truth(value))
            decided, undecided = (true, false) if isinstance(node.op, ast.Or) else (false, true)
            ends += self._giving(value, decided)
            if not self.join(undecided):
                break
        else:
            ends += self._giving(evaluate(node.values[-1]), [self.here()])
        return self._joined_result(ends)

    def _comparison(self, node: ast.Compare) -> Value:
        """In `a < b < c`, `b` is evaluated once, and `c` only if it is needed."""
        ends, left = [], self.evaluate(node.left)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            right = self.evaluate(operand)
            holds = self._compare(op, left, right)
            if operand is node.comparators[-1]:
                ends += self._giving(holds, [self.here()])
                break
            true, false = self.fork(self.truth(holds))
            ends += self._giving(boolean(False), false)
            if not self.join(true):
                break
            left = right
        return self._joined_result(ends)

    def _compare(self, op: ast.cmpop, left: Value, right: Value) -> Value:
        if isinstance(op, ast.In | ast.NotIn):
            found = self.is_in(left, right)
            return found if isinstance(op, ast.In) else self.negated(found)
        if type(op) not in OPERATORS:
            raise Unsupported("`is` is not known")
        return self.apply(OPERATORS[type(op)], left, right)


def add_incoming(phi: Value, value: Value, block: Any) -> None:
    for phi_leaf, leaf in zip(leaves(phi), leaves(value), strict=True):
        phi_leaf.add_incoming(leaf, block)
