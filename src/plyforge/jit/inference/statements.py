"""Reading and changing the statements of Numba's IR."""

from collections.abc import Iterator
from typing import Any

from numba.core import ir

_OPERANDS = {
    "binop": ("lhs", "rhs"),
    "inplace_binop": ("lhs", "rhs"),
    "unary": ("value",),
    "getattr": ("value",),
    "getiter": ("value",),
    "exhaust_iter": ("value",),
    "getitem": ("value", "index"),
    "static_getitem": ("value", "index_var"),
    "setitem": ("target", "index", "value"),
    "static_setitem": ("target", "index_var", "value"),
    "delitem": ("target", "index"),
    "setattr": ("target", "value"),
}
_STATEMENTS = {
    ir.SetItem: "setitem",
    ir.StaticSetItem: "static_setitem",
    ir.DelItem: "delitem",
    ir.SetAttr: "setattr",
}


def assignments(function: Any) -> Iterator[Any]:
    for block in function.blocks.values():
        yield from block.find_insts(ir.Assign)


def operation_in(statement: Any) -> tuple[str, Any]:
    """The name of what a statement does, and the node that holds its operands."""
    if isinstance(statement, ir.Assign):
        return statement.value.op if isinstance(statement.value, ir.Expr) else "", statement.value
    return _STATEMENTS.get(type(statement), ""), statement


def operands_of(statement: Any) -> list[Any]:
    operation, node = operation_in(statement)
    if operation == "call":
        return [*node.args, *(value for _, value in node.kws)]
    if operation in ("build_list", "build_tuple"):
        return list(node.items)
    variables = (getattr(node, name) for name in _OPERANDS.get(operation, ()))
    return [variable for variable in variables if variable is not None]


def replace_operand(statement: Any, place: int, variable: Any) -> None:
    operation, node = operation_in(statement)
    if operation != "call":
        setattr(node, _OPERANDS[operation][place], variable)
    elif place < len(node.args):
        node.args = [*node.args[:place], variable, *node.args[place + 1 :]]
    else:
        chosen = node.kws[place - len(node.args)][0]
        node.kws = [(name, variable if name == chosen else value) for name, value in node.kws]


def sources_of(statement: Any) -> list[Any]:
    """The variables that an assignment copies, if that is all that it does."""
    operation, node = operation_in(statement)
    if operation == "phi":
        return [value for value in node.incoming_values if isinstance(value, ir.Var)]
    return [node.value] if operation == "cast" else [node] if isinstance(node, ir.Var) else []


def insert_call(function: Any, statement: Any, callee: Any, arguments: list[Any]) -> Any:
    """Call something just before a statement. Returns the variable that has the result."""
    block = next(b for b in function.blocks.values() if any(s is statement for s in b.body))
    place = next(index for index, other in enumerate(block.body) if other is statement)
    called, result = (block.scope.redefine("$converted", statement.loc) for _ in range(2))
    values = {
        called: ir.Global(callee.name, callee, statement.loc),
        result: ir.Expr.call(called, arguments, (), statement.loc),
    }
    for variable, value in reversed(values.items()):
        block.body.insert(place, ir.Assign(value, variable, statement.loc))
        function._definitions[variable.name].append(value)
    return result
