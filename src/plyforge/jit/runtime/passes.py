"""The steps that a user's kernel takes through Numba's pipeline, beside Numba's own."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache
from typing import Any

from numba.core import ir, ir_utils, types, typing
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate

from plyforge.jit.runtime import tables
from plyforge.jit.runtime.emitter import SHORTCUTS, find_shortcut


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


class NewStatements:
    """Makes the statements of calls, on the line of the statement `at`."""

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


def expression_of(statement: Any) -> Any:
    is_expression = isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)
    return statement.value if is_expression else None


def assignments(function: Any) -> Iterator[tuple[Any, Any]]:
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
                call = NewStatements(block, statement)
                body += self._rewritten(statement, call, dicts)
            block.body = body
        function._definitions = ir_utils.build_definitions(function.blocks)
        return True

    @staticmethod
    def _local_dicts(function: Any) -> set[str]:
        names = set()
        for _, statement in assignments(function):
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
    def _rewritten(statement: Any, call: NewStatements, dicts: set[str]) -> list[Any]:
        if isinstance(statement, ir.SetItem) and statement.target.name in dicts:
            call.value(
                call.method(statement.target, "__setitem__", statement.index, statement.value)
            )
            return call.statements
        expression = expression_of(statement)
        match getattr(expression, "op", None):
            case "build_set":
                statement.value = call.function(tables.set_display, *expression.items)
            case "build_map":
                items = [part for pair in expression.items for part in pair]
                statement.value = call.function(tables.dict_display, *items)
            case "getitem" if expression.value.name in dicts:
                statement.value = call.method(expression.value, "__getitem__", expression.index)
        return [*call.statements, statement]
