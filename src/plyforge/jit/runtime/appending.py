"""Two passes over Numba's typed IR that speed up `append`, which is how moves are listed.

Both only add notes to expressions, which `lowering` acts on.
"""

import operator
from collections import Counter, defaultdict
from typing import Any

from numba.core import ir, ir_utils, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass

from plyforge.jit.runtime import lifetimes
from plyforge.jit.runtime.passes import assignments, expression_of, operation_of

_CANNOT_FAIL = (operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor)
_MAX_RESERVED = 1024  # turns of a loop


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
        definitions = _count_definitions(state.func_ir)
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
            call = expression_of(statement)
            if _is_append(call, typemap) and "condition" not in call._kws:
                is_all = not any(map(expression_of, arm.body[count:]))
                return count if is_all else 0
            if not self._cannot_fail(statement, typemap, assigned):
                return 0
        return 0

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


@register_pass(mutates_CFG=False, analysis_only=False)
class ReserveBeforeLoop(FunctionPass):
    """Makes room in a list once, ahead of an innermost loop that appends to it.

    The appends then need no test and make no call. So the list's size stays in a register, and the
    loop can be unrolled or vectorised.
    """

    _name = "plyforge_reserve_before_loop"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        graph = compute_cfg_from_blocks(blocks)
        assigned = _surely_assigned(blocks, graph, _count_definitions(state.func_ir))
        loops = graph.loops()
        for head, loop in loops.items():
            is_innermost = loop.body & loops.keys() == {head}
            if is_innermost and len(loop.entries) == 1:
                (entry,) = loop.entries
                self._reserve(state, loop, blocks[entry], assigned[entry])
        return True

    @staticmethod
    def _reserve(state: Any, loop: Any, entry: Any, assigned: set[str]) -> None:
        function, typemap = state.func_ir, state.typemap
        steps = [step.value for step in function.blocks[loop.header].find_exprs("iternext")]
        start = _definition(function, steps[0]) if steps else None
        if getattr(start, "op", None) != "getiter" or start is not _last_expression(entry):
            return
        source = _short_source(function, typemap, start.value)
        body = [statement for label in loop.body for statement in function.blocks[label].body]
        appends = [call for call in map(expression_of, body) if _is_append(call, typemap)]
        methods = [_definition(function, call.func) for call in appends]
        if not source or not appends or any(getattr(m, "op", None) != "getattr" for m in methods):
            return
        items = methods[0].value
        is_one_list = all(method.value.name == items.name for method in methods)
        # Anything else that reaches the list could use the room up, or give it back.
        others = [part for part in body if expression_of(part) not in (*appends, *methods)]
        later = entry.body[list(map(expression_of, entry.body)).index(start) + 1 :]
        is_alone = not any(
            lifetimes.may_reach_a_list(state.targetctx, typemap[variable.name])
            for statement in others
            for variable in statement.list_vars()
        )
        is_made = items.name in assigned and all(items not in part.list_vars() for part in later)
        if is_one_list and is_alone and is_made:
            start._kws.update(filled=items, source=source, appends=len(appends))
            for call in appends:
                call._kws["has_room"] = True


def _definition(function: Any, variable: Any) -> Any:
    return ir_utils.guard(ir_utils.get_definition, function, variable)


def _last_expression(block: Any) -> Any:
    expressions = [part for part in map(expression_of, block.body) if part and part.op != "null"]
    return expressions[-1] if expressions else None


def _short_source(function: Any, typemap: Any, iterable: Any) -> Any:
    """The variable whose length bounds the turns of a loop, if that is known to be small."""
    kind, made = typemap[iterable.name], _definition(function, iterable)
    is_call = getattr(made, "op", None) == "call" and made.args
    maker = operation_of(typemap[made.func.name]) if is_call else None
    if maker is enumerate:
        return _short_source(function, typemap, made.args[0])
    if maker is range:
        kinds = (typemap[bound.name] for bound in made.args)
        bounds: list[Any] = [getattr(bound, "literal_value", None) for bound in kinds]
        turns = None if None in bounds or 0 in bounds[2:] else len(range(*bounds))
    elif isinstance(kind, types.NestedArray):
        turns = kind.shape[0]
    else:
        turns = None if isinstance(kind, types.IteratorType) else getattr(kind, "length", None)
    return iterable if turns and turns <= _MAX_RESERVED else None


def _is_append(expression: Any, typemap: Any) -> bool:
    if getattr(expression, "op", None) != "call" or len(expression.args) != 1:
        return False
    method, item = typemap[expression.func.name], typemap[expression.args[0].name]
    return getattr(method, "typing_key", None) == "list.append" and _is_made_of_numbers(item)


def _count_definitions(function: Any) -> Counter[str]:
    return Counter(statement.target.name for _, statement in assignments(function))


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
