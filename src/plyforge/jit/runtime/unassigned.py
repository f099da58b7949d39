"""Reading a variable that has no value on the path taken is an error, as it is in Python.

Numba would give zero, which for a list or an array is a null pointer. So a variable that may be
read too soon gets a flag, which is tested before each such read. Most functions have none.
"""

import re
from typing import Any

from numba.core import ir, ir_utils, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass

from plyforge.jit.runtime.emitter import Emitter, Operand, shortcut
from plyforge.jit.runtime.passes import NewStatements

# Numba's own variables start with `$`, and those that only `rewriting` knows of with `_`.
_INTERNAL = re.compile(r"\$|_\w*__\d+$")
_SUFFIX = re.compile(r"(__\d+)?(\.\d+)?$")


def _require_value(has_value: bool, problem: str) -> None:
    raise NotImplementedError


@shortcut(_require_value, taking=[types.Boolean, types.StringLiteral], result=types.none)
def _check(code: Emitter, has_value: Operand, problem: Operand) -> None:
    code.fail_if(code.builder.not_(has_value.value), UnboundLocalError, problem.type.literal_value)


@register_pass(mutates_CFG=False, analysis_only=False)
class CheckUnassigned(FunctionPass):
    _name = "plyforge_check_unassigned"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        doubtful = _doubtful_reads(blocks)
        # From Python 3.12, a comprehension that was not rewritten saves its variable, set or not.
        saves_unset = any(any(block.find_exprs("undef")) for block in blocks.values())
        if saves_unset or not doubtful:
            return False
        entry = blocks[min(blocks)]
        names = sorted({name for names in doubtful.values() for name in names})
        flags = {name: entry.scope.redefine(f"{name} has a value", entry.loc) for name in names}
        for block in blocks.values():
            block.body = [
                part
                for statement in block.body
                for part in _checked(block, statement, doubtful.get(id(statement), []), flags)
            ]
        entry.body[:0] = [_setting(flag, False, entry.loc) for flag in flags.values()]
        state.func_ir._definitions = ir_utils.build_definitions(blocks)
        return True


def _setting(flag: Any, has_value: bool, place: Any) -> Any:
    return ir.Assign(ir.Const(has_value, place), flag, place)


def _checked(block: Any, statement: Any, reads: list[str], flags: dict[str, Any]) -> list[Any]:
    """A statement, after the tests of what it reads and before the flag of what it assigns."""
    made = NewStatements(block, statement)
    for name in reads:
        problem = f"{_SUFFIX.sub('', name, 1)} is read before it has been given a value"
        text = made.value(ir.Const(problem, statement.loc))
        made.value(made.function(_require_value, flags[name], text))
    flag = flags.get(statement.target.name) if isinstance(statement, ir.Assign) else None
    return [*made.statements, statement, *([_setting(flag, True, statement.loc)] if flag else [])]


def _doubtful_reads(blocks: dict[int, Any]) -> dict[int, list[str]]:
    """By the id of a statement, the variables that it reads and that some path leaves unset."""
    graph, written = compute_cfg_from_blocks(blocks), {}
    for label, block in blocks.items():
        names = (statement.target.name for statement in block.find_insts(ir.Assign))
        written[label] = {name for name in names if not _INTERNAL.match(name)}
    unset: dict[int, set[str]] = {label: set() for label in blocks}  # at the start of each block
    unset[min(blocks)] = set().union(*written.values())
    pending = [min(blocks)]
    while pending:
        label = pending.pop()
        for successor, _ in graph.successors(label):
            if more := unset[label] - written[label] - unset[successor]:
                unset[successor] |= more
                pending.append(successor)
    doubtful = {}
    for label, block in blocks.items():
        for statement in block.body:
            if reads := unset[label] & _read_by(statement):
                doubtful[id(statement)] = sorted(reads)
            unset[label] -= {variable.name for variable in statement.list_vars()}
    return doubtful


def _read_by(statement: Any) -> set[str]:
    source = statement.value if isinstance(statement, ir.Assign) else statement
    if isinstance(source, ir.Var):
        return {source.name}
    return {variable.name for variable in getattr(source, "list_vars", list)()}
