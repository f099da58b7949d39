"""Moving statements out of expressions, in Python's order of evaluation.

total = f(x) + BlockExpr([loop], count)     becomes     a = f(x); loop; total = a + count
if ready and BlockExpr([loop], found): ...  becomes     if ready: loop; if found: ...
"""

import ast
from typing import Any

from plyforge.jit.rewriting.jumps import with_named_jumps
from plyforge.jit.rewriting.syntax import (
    BlockExpr,
    Known,
    Labelled,
    Leave,
    Statements,
    assign,
    at,
    call,
    clone,
    fresh,
    held,
    load,
    loads,
    saved,
    stores,
    template,
    walk,
)

_Slot = tuple[Any, str | int]
"""Where an operand is held: a node and its field, or a list and an index."""


def flattened(body: Statements) -> Statements:
    result: Statements = []
    for statement in body:
        _add_statement(statement, result)
    return result


def _has_block(trees: Any) -> bool:
    return any(isinstance(node, BlockExpr) for node in walk(trees))


def _add_statement(node: Any, out: Statements) -> None:
    match node:
        case ast.If(ast.BoolOp(ast.And(), [first, *rest]) as test, body, []) if _has_block(rest):
            inner = ast.If(_joined(test, rest), body, [])
            _add_statement(at(ast.If(first, [inner], []), node), out)
            return
        case ast.While() if _has_block(node.test):
            _add_statement(_testing_inside(node), out)
            return
        case ast.Assert(msg=message) if _has_block(node):
            source = "if not TEST: raise AssertionError" + ("(MESSAGE)" if message else "")
            out += flattened(template(source, node, TEST=node.test, MESSAGE=message))
            return
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if _are_apart(targets, values):
            out += flattened([assign(*pair, node) for pair in zip(targets, values, strict=True)])
            return
        case ast.Assign(targets, value) if _has_block(targets):
            out += flattened(_one_target_at_a_time(targets, saved(_flat(value, out), out), out))
            return
        case ast.AugAssign(target, _, value) if _has_block(node):
            _add_update(node, target, value, out)
            return
        case ast.If():
            node.test = _flat_test(node.test, out)
        case ast.Expr(value):
            node.value = _flat(value, out)
            if isinstance(node.value, Known | ast.Name):
                return
        case ast.Assign(value=value) | ast.Return(value) if value:
            node.value = _flat(value, out)
        case ast.For():
            node.iter = _flat(node.iter, out)
        case ast.Raise() | ast.Delete():
            _flatten_in_order(_operands(node), out)
    for holder in [node, *getattr(node, "handlers", ())]:
        for name in ("body", "orelse", "finalbody"):
            if hasattr(holder, name):
                setattr(holder, name, flattened(getattr(holder, name)))
    out.append(node)


def _are_apart(targets: list[ast.expr], values: list[ast.expr]) -> bool:
    """Whether `a, b = x, y` can be two assignments. No tuple then hides an empty list's type."""
    parts = walk(targets, stopping_at=ast.Name)
    are_variables = all(isinstance(part, ast.Name | ast.Tuple | ast.Store) for part in parts)
    if (
        not are_variables
        or len(targets) != len(values)
        or any(isinstance(v, ast.Starred) for v in values)
    ):
        return False
    later = values[1:]
    return not stores(targets).keys() & {*loads(later), *stores(later)}


def _testing_inside(loop: ast.While) -> ast.stmt:
    """Its `else` stays outside, where a `break` or a `continue` belongs to the loop around it."""
    breaking, continuing, finishing = fresh(), fresh(), fresh()
    test = ast.If(ast.UnaryOp(ast.Not(), loop.test), [Leave(finishing)], [])
    body = Labelled(continuing, with_named_jumps(loop.body, breaking, continuing))
    rounds = Labelled(finishing, [ast.While(Known(True), [test, body], [])])
    return at(Labelled(breaking, [rounds, *loop.orelse]), loop)


def _one_target_at_a_time(targets: list[ast.expr], value: ast.expr, out: Statements) -> Statements:
    later: Statements = []
    for target in targets:
        if isinstance(target, ast.Tuple | ast.List):
            parts, names = target.elts, [fresh() for _ in target.elts]
            target.elts = [at(ast.Name(name, ast.Store()), value) for name in names]
            out.append(assign(target, clone(value), value))
            later += [
                assign(part, load(name), value) for part, name in zip(parts, names, strict=True)
            ]
        else:
            _flatten_in_order(_operands(target), out)
            out.append(assign(target, clone(value), value))
    return later


def _add_update(node: ast.AugAssign, target: Any, value: ast.expr, out: Statements) -> None:
    """In `x[i] += value`, the old item is read before the value is worked out."""
    if isinstance(target, ast.Name) and target.id not in stores(value):
        node.value = _flat(value, out)
        out.append(node)
        return
    for slot in _operands(target):
        _put(slot, saved(_flat(_get(slot), out), out))
    old, name = clone(target), fresh()
    old.ctx = ast.Load()
    out.append(assign(name, old, node))
    node.target, node.value = at(ast.Name(name, ast.Store()), node), _flat(value, out)
    out += [node, assign(target, load(name), node)]


def _joined(node: ast.BoolOp, values: list[ast.expr]) -> ast.expr:
    return at(ast.BoolOp(node.op, values), node) if len(values) > 1 else values[0]


def _flat_test(node: ast.expr, out: Statements) -> Any:
    """As `_flat`, where only the truth matters, so that operands may be of different types."""
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            node.operand = _flat_test(operand, out)
            return node
        case BlockExpr(body, value):
            out += flattened(body)
            return _flat_test(value, out)
        case ast.BoolOp(_, values) if _has_block(values[1:]):
            node.values = [at(_truth(value), node) for value in values]
    return _flat(node, out)


def _truth(node: ast.expr) -> ast.expr:
    match node:
        case ast.BoolOp(op, values):
            return ast.BoolOp(op, [_truth(value) for value in values])
        case BlockExpr(body, value):
            return BlockExpr(body, _truth(value))
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return node
    return call(bool, node)


def _flat(node: Any, out: Statements) -> Any:
    """An expression with no `BlockExpr` in it, to be evaluated after what is added to `out`."""
    if not _has_block(node):
        return node
    result = fresh()
    match node:
        case BlockExpr(body, value):
            out += flattened(body)
            return _flat(value, out)
        case ast.BoolOp(op, [first, *rest]) if _has_block(rest):
            test = "RESULT" if isinstance(op, ast.And) else "not RESULT"
            source = f"RESULT = FIRST\nif {test}: RESULT = REST"
            holes = {"FIRST": first, "REST": _joined(node, rest)}
        case ast.IfExp(test, first, second) if _has_block([first, second]):
            source = "if TEST: RESULT = FIRST\nelse: RESULT = SECOND"
            holes = {"TEST": test, "FIRST": first, "SECOND": second}
        case ast.IfExp(test):
            node.test = _flat_test(test, out)
            return node
        case ast.UnaryOp(ast.Not()):
            return _flat_test(node, out)
        case ast.Compare(left, [op, *ops], [middle, *rest]) if _has_block(rest):
            kept = BlockExpr([assign(result, middle, node)], load(result))
            links = [ast.Compare(left, [op], [kept]), ast.Compare(load(result), ops, rest)]
            return _flat(at(ast.BoolOp(ast.And(), list(links)), node), out)
        case _:
            _flatten_in_order(_operands(node), out)
            return node
    out += flattened(template(source, node, RESULT=result, **holes))
    return at(load(result), node)


def _operands(node: Any) -> list[_Slot]:
    """A node's operands in order. A method, a slice or a star cannot be held in a variable."""
    if isinstance(node, ast.Dict):
        return [(part, i) for i in range(len(node.keys)) for part in (node.keys, node.values)]
    slots: list[_Slot] = []
    for name, value in ast.iter_fields(node):
        places: list[_Slot] = (
            [(value, i) for i in range(len(value))] if isinstance(value, list) else []
        )
        for slot in places or [(node, name)]:
            child = _get(slot)
            is_method = name == "func" and isinstance(child, ast.Attribute)
            is_index = name == "slice" and isinstance(child, ast.Tuple)
            is_wrapper = isinstance(
                child, ast.Slice | ast.Starred | ast.keyword | ast.FormattedValue
            )
            if is_method or is_index or is_wrapper:
                slots += _operands(child)
            elif isinstance(child, ast.expr):
                slots.append(slot)
    return slots


def _get(slot: _Slot) -> Any:
    holder, key = slot
    return holder[key] if isinstance(key, int) else getattr(holder, key)


def _put(slot: _Slot, value: ast.expr) -> None:
    holder, key = slot
    if isinstance(key, int):
        holder[key] = value
    else:
        setattr(holder, key, value)


def _flatten_in_order(slots: list[_Slot], out: Statements) -> None:
    for index, slot in enumerate(slots):
        value = _flat(_get(slot), out)
        later = [_get(other) for other in slots[index + 1 :]]
        _put(slot, held(value, out, stores(later)) if _has_block(later) else value)
