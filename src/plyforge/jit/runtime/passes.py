"""The steps that a user's kernel takes through Numba's pipeline, beside Numba's own."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache
from typing import Any

from numba.core import ir, ir_utils, types, typing
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate

from plyforge.jit.runtime import tables
from plyforge.jit.runtime.emitter import SHORTCUTS, find_shortcut

_CANNOT_FAIL = (operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor)


def operation_of(function_type: Any) -> Any:
    """The key in `SHORTCUTS` of what is being called."""
    if isinstance(function_type, types.BoundFunction):
        key = function_type.typing_key
        return key[1] if isinstance(key, tuple) else str(key).rpartition(".")[2]
    return getattr(function_type, "typing_key", function_type)


@cache
def _template(key: Any) -> Any:
    """How Numba types what only a shortcut can do: it finds no signature."""
    return type("Shortcut", (AbstractTemplate,), {"key": key, "generic": lambda *_: None})


class _ShortcutTyping(typing.Context):
    """Types an operation by its shortcut, so that Numba never compiles its own routine for it."""

    def _signature(self, operation: Any, arguments: Sequence[Any], keywords: Any) -> Any:
        match = find_shortcut(operation, arguments, dict(keywords))
        return match and typing.signature(match.result_type, *match.arguments)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        operation = operation_of(function)
        if isinstance(function, types.BoundFunction):
            if found := self._signature(operation, (function.this, *arguments), keywords):
                return found.replace(recvr=found.args[0], args=found.args[1:])
        elif found := self._signature(operation, arguments, keywords):
            return found
        return super().resolve_function_type(function, arguments, keywords)

    def resolve_setitem(self, *arguments: Any) -> Any:
        found = self._signature(operator.setitem, arguments, {})
        return found or super().resolve_setitem(*arguments)

    def resolve_delitem(self, *arguments: Any) -> Any:
        found = self._signature(operator.delitem, arguments, {})
        return found or super().resolve_delitem(*arguments)

    def resolve_getattr(self, owner: Any, name: str) -> Any:
        found = super().resolve_getattr(owner, name)
        if found is None and any(isinstance(owner, s.patterns[0]) for s in SHORTCUTS.get(name, ())):
            return types.BoundFunction(_template(name), owner)
        return found

    def _get_global_type(self, value: Any) -> Any:
        found = super()._get_global_type(value)
        if found is None and callable(value) and value in SHORTCUTS:
            return types.Function(_template(value))
        return found


@cache
def typing_context() -> Any:
    """Numba's, whose tables it shares, with the shortcuts added."""
    context = copy(cpu_target.typing_context)
    context.__class__ = _ShortcutTyping
    return context


class _Call:
    """Makes the statements of a call, in place of the one at `at`."""

    def __init__(self, block: Any, at: Any) -> None:
        self._scope, self._loc = block.scope, at.loc
        self.statements: list[Any] = []

    def value(self, value: Any) -> Any:
        variable = self._scope.redefine("$shortcut", self._loc)
        self.statements.append(ir.Assign(value, variable, self._loc))
        return variable

    def constant(self, value: Any) -> Any:
        return self.value(ir.Global("shortcut", value, self._loc))

    def function(self, function: Any, *arguments: Any) -> Any:
        return ir.Expr.call(self.constant(function), arguments, (), self._loc)

    def method(self, owner: Any, name: str, *arguments: Any) -> Any:
        method = self.value(ir.Expr.getattr(owner, name, self._loc))
        return ir.Expr.call(method, arguments, (), self._loc)


def _expression(statement: Any) -> Any:
    is_expression = isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)
    return statement.value if is_expression else None


def _assignments(function: Any) -> Iterator[tuple[Any, Any]]:
    for block in function.blocks.values():
        for statement in list(block.find_insts(ir.Assign)):
            yield block, statement


@register_pass(mutates_CFG=False, analysis_only=False)
class UseOwnTables(FunctionPass):
    """Makes `{a, b}` and `{k: v}` into our sets and dicts.

    Indexing a dict that the function made becomes the call of a method, because only a method
    can tell Numba what an empty container holds.
    """

    _name = "plyforge_use_own_tables"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function = state.func_ir
        dicts = self._local_dicts(function)
        for block in function.blocks.values():
            body = []
            for statement in block.body:
                call = _Call(block, statement)
                body += self._rewritten(statement, call, dicts)
            block.body = body
        function._definitions = ir_utils.build_definitions(function.blocks)
        return True

    @staticmethod
    def _local_dicts(function: Any) -> set[str]:
        names = set()
        for _, statement in _assignments(function):
            value = statement.value
            match getattr(value, "op", None):
                case "build_map":
                    is_dict = True
                case "call":
                    called = ir_utils.guard(ir_utils.get_definition, function, value.func)
                    maker = called.value if isinstance(called, ir.Global) else None
                    is_dict = any(maker is kind for kind in (dict, defaultdict, Counter))
                case _:
                    is_dict = isinstance(value, ir.Var) and value.name in names
            if is_dict:
                names.add(statement.target.name)
        return names

    @staticmethod
    def _rewritten(statement: Any, call: _Call, dicts: set[str]) -> list[Any]:
        if isinstance(statement, ir.SetItem) and statement.target.name in dicts:
            call.value(
                call.method(statement.target, "__setitem__", statement.index, statement.value)
            )
            return call.statements
        expression = _expression(statement)
        match getattr(expression, "op", None):
            case "build_set":
                statement.value = call.function(tables.set_display, *expression.items)
            case "build_map":
                items = [part for pair in expression.items for part in pair]
                statement.value = call.function(tables.dict_display, *items)
            case "getitem" if expression.value.name in dicts:
                statement.value = call.method(expression.value, "__getitem__", expression.index)
        return [*call.statements, statement]


@register_pass(mutates_CFG=False, analysis_only=False)
class AppendWithoutBranch(FunctionPass):
    """If-conversion of `if condition: items.append(item)`, which is how most moves are listed.

    Whether a cell is empty is hard for the processor to predict. So where working the item out
    cannot fail, it is appended before the branch, and counted only if the condition holds.
    """

    _name = "plyforge_append_without_branch"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        graph = compute_cfg_from_blocks(blocks)
        definitions = Counter(statement.target.name for _, statement in _assignments(state.func_ir))
        assigned = _surely_assigned(blocks, graph, definitions)
        for start, block in blocks.items():
            branch = block.terminator
            if (
                not isinstance(branch, ir.Branch)
                or state.typemap[branch.cond.name] != types.boolean
            ):
                continue
            for label, when in ((branch.truebr, True), (branch.falsebr, False)):
                arm = blocks[label]
                count = self._movable(arm, state.typemap, definitions, assigned[start])
                if count and len(list(graph.predecessors(label))) == 1:
                    arm.body[count - 1].value._kws.update(condition=branch.cond, when=when)
                    block.body[-1:-1], arm.body = arm.body[:count], arm.body[count:]
                    break
        return True

    def _movable(
        self, arm: Any, typemap: Any, definitions: Counter[str], assigned: set[str]
    ) -> int:
        """How many statements lead up to and include the append that is all a block does, or 0."""
        if not isinstance(arm.terminator, ir.Jump):
            return 0
        for count, statement in enumerate(arm.body[:-1], start=1):
            if not isinstance(statement, ir.Assign) or definitions[statement.target.name] > 1:
                return 0
            if self._is_append(_expression(statement), typemap):
                is_all = not any(map(_expression, arm.body[count:]))
                return count if is_all else 0
            if not self._cannot_fail(statement, typemap, assigned):
                return 0
        return 0

    @staticmethod
    def _is_append(expression: Any, typemap: Any) -> bool:
        if getattr(expression, "op", None) != "call" or len(expression.args) != 1:
            return False
        method, item = typemap[expression.func.name], typemap[expression.args[0].name]
        is_append = getattr(method, "typing_key", None) == "list.append"
        return is_append and _is_made_of_numbers(item) and "condition" not in expression._kws

    @staticmethod
    def _cannot_fail(statement: Any, typemap: Any, assigned: set[str]) -> bool:
        value, result = statement.value, typemap[statement.target.name]
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return True
        used = [value] if isinstance(value, ir.Var) else getattr(value, "list_vars", list)()
        operands = [typemap[variable.name] for variable in used]
        match getattr(value, "op", "copy"):
            case "getattr":
                is_field = (
                    isinstance(operands[0], types.Record) and value.attr in operands[0].fields
                )
                return (is_field or value.attr == "append") and used[0].name in assigned
            case "copy":
                return operands == [result]
            case "binop":
                return value.fn in _CANNOT_FAIL and all(map(_is_made_of_numbers, operands))
            case "build_tuple":
                return _is_made_of_numbers(result)
        return False


def _surely_assigned(blocks: Any, graph: Any, definitions: Counter[str]) -> dict[int, set[str]]:
    """For each block, variables that have a value at its end however it is reached.

    A list that is made only under some condition must not be appended to when that fails.
    """
    assigned: dict[int, set[str]] = defaultdict(set)
    dominators = graph.immediate_dominators()
    for label in graph.topo_order():
        known = assigned[label] = set(assigned[dominators[label]])
        for statement in blocks[label].find_insts(ir.Assign):
            value, name = statement.value, statement.target.name
            if isinstance(value, ir.Var):
                has_value = value.name in known
            else:
                has_value = getattr(value, "op", None) not in ("null", "undef")
            if has_value and definitions[name] == 1:
                known.add(name)
    return assigned


def _is_made_of_numbers(numba_type: Any) -> bool:
    if isinstance(numba_type, types.BaseTuple):
        return all(map(_is_made_of_numbers, numba_type))
    return isinstance(numba_type, types.Number | types.Boolean)
