"""Unpacking: stars in targets and displays, and generators that are unpacked into variables."""

import ast
from typing import Any

from plyforge.jit.rewriting.library import unrolled
from plyforge.jit.rewriting.syntax import (
    Function,
    Known,
    Pass,
    Statements,
    after,
    assign,
    at,
    call,
    expression,
    fresh,
    load,
    store,
    template,
    walk,
)


def lower_unpacking(tree: Function) -> None:
    _Unpacker().visit(tree)


def _has_star(parts: list[Any]) -> bool:
    return any(isinstance(part, ast.Starred) for part in parts)


def _is_starred(target: ast.expr) -> bool:
    return _has_star(list(walk(target, stopping_at=(ast.Subscript, ast.Attribute))))


def _starred(targets: list[ast.expr], value: ast.expr, origin: ast.stmt) -> Statements:
    """`first, *rest = value`."""
    items = fresh()
    source = """
        ITEMS = list(VALUE)
        if len(ITEMS) < COUNT: raise ValueError("not enough values to unpack")
    """
    result = template(source, origin, ITEMS=items, VALUE=value, COUNT=Known(len(targets) - 1))
    for index, target in enumerate(targets):
        from_end = index - len(targets)
        if isinstance(target, ast.Starred):
            target, place = target.value, f"{index}:{from_end + 1 or ''}"
        else:
            place = str(from_end if _has_star(targets[:index]) else index)
        result.append(assign(target, expression(f"ITEMS[{place}]", origin, ITEMS=items), origin))
    return result


class _Unpacker(Pass):
    def visit_Assign(self, node: ast.Assign) -> Any:
        match node:
            case ast.Assign([ast.Tuple(targets) | ast.List(targets)], value):
                if _has_star(targets):
                    return self.visit_all(_starred(targets, value, node))
                if later := self._without_inner_stars(targets, node):
                    return self.visit_all([node, *later])
                if items := unrolled(value, len(targets)):
                    node.value = at(items, node)
                    return self.generic_visit(node)
        return self.generic_visit(node)

    def _without_inner_stars(self, targets: list[ast.expr], origin: ast.stmt) -> Statements:
        later = []
        for index, target in enumerate(targets):
            if _is_starred(target):
                targets[index] = at(store(name := fresh()), origin)
                later.append(assign(target, load(name), origin))
        return later

    def visit_For(self, node: ast.For) -> Any:
        if _is_starred(node.target):
            node.body.insert(0, assign(node.target, load(name := fresh()), node))
            node.target = at(store(name), node)
        return self.generic_visit(node)

    def _display(self, node: ast.List | ast.Set | ast.Tuple) -> ast.expr:
        self.generic_visit(node)
        if not _has_star(node.elts) or isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        if isinstance(node, ast.Tuple):
            return _concatenated(node.elts)
        items, add = fresh(), "add" if isinstance(node, ast.Set) else "append"
        body = template("ITEMS = set()" if add == "add" else "ITEMS = []", node, ITEMS=items)
        for part in node.elts:
            if isinstance(part, ast.Starred):
                source, part = f"for item in PART: ITEMS.{add}(item)", part.value
            else:
                source = f"ITEMS.{add}(PART)"
            body += template(source, node, ITEMS=items, PART=part)
        return after(body, load(items))

    visit_List = visit_Set = visit_Tuple = _display

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        self.generic_visit(node)
        if all(node.keys):
            return node
        items = fresh()
        body = template("ITEMS = {}", node, ITEMS=items)
        for key, value in zip(node.keys, node.values, strict=True):
            source = "ITEMS[KEY] = VALUE" if key else "for k, v in VALUE.items(): ITEMS[k] = v"
            body += template(source, node, ITEMS=items, KEY=key, VALUE=value)
        return after(body, load(items))


def _concatenated(parts: list[ast.expr]) -> ast.expr:
    first, *rest = (
        call(tuple, part.value) if isinstance(part, ast.Starred) else ast.Tuple([part], ast.Load())
        for part in parts
    )
    result: ast.expr = first
    for piece in rest:
        result = ast.BinOp(result, ast.Add(), piece)
    return result
