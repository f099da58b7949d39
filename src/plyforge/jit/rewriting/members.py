"""The user's classes: methods and properties become calls of functions, and instances tuples.

No types are known yet, so a member is found by its name. Where the name could also mean something
else, as `count` could, the call becomes a `Dispatch`, which chooses once the type is known.
"""

import ast
import collections
import copy
import dataclasses
import enum
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from plyforge.jit import classes, primitives
from plyforge.jit.inference.generics import Builder, Dispatch
from plyforge.jit.records import Record
from plyforge.jit.rewriting import prelude
from plyforge.jit.rewriting.arguments import bound_by
from plyforge.jit.rewriting.source import derived
from plyforge.jit.rewriting.syntax import (
    BlockExpr,
    Function,
    Known,
    Pass,
    Refused,
    Statements,
    after,
    assign,
    at,
    call,
    clone,
    expression,
    held,
    is_known,
    lambda_of,
    template,
)

_BUILT_IN = (list, set, dict, tuple, str, int, float, collections.deque, np.ndarray)
_BUILT_IN_NAMES = {name for kind in _BUILT_IN for name in dir(kind)}

_Meaning = Callable[..., ast.expr]
"""Makes an expression from those for an instance and any further operands."""


def resolve_members(tree: Function, function: FunctionType) -> None:
    _Members(classes.classes_near(function)).visit(tree)


def resolve_known_callees(body: Statements) -> Statements:
    """Once a method's `cls` or `self` is known, so are the classes and methods that it calls."""
    return _Members([]).visit_all(body)


def _attribute(owner: ast.expr, name: str) -> ast.Attribute:
    return ast.Attribute(owner, name, ast.Load())


def _boxed(owner: ast.expr, name: str, context: ast.expr_context) -> ast.expr:
    return ast.Subscript(_attribute(owner, name), Known(0), context)


def _dispatch(
    meanings: dict[type, _Meaning], otherwise: _Meaning, operands: list[ast.expr], origin: Any
) -> ast.expr:
    def function(meaning: _Meaning) -> FunctionType:
        return derived(at(lambda_of(len(operands), meaning), origin))

    choices = {cls: function(meaning) for cls, meaning in meanings.items()}
    return call(Dispatch(choices, function(otherwise)), *operands)


def _method_call(cls: type, member: Any, owner: ast.expr, node: ast.Call) -> ast.expr:
    first = [Known(cls)] if isinstance(member, classmethod) else [owner]
    leading = [] if isinstance(member, staticmethod) else first
    return ast.Call(Known(classes.function_of(member)), [*leading, *node.args], node.keywords)


def _with_operands(node: ast.Call, operands: tuple[ast.expr, ...]) -> ast.Call:
    """A call of the same form, with other values for its arguments."""
    result: ast.Call = clone(node)
    values = iter(operands)
    result.args = [
        ast.Starred(next(values), ast.Load()) if isinstance(old, ast.Starred) else next(values)
        for old in node.args
    ]
    result.keywords = [ast.keyword(keyword.arg, next(values)) for keyword in node.keywords]
    return result


def _operands_of(node: ast.Call) -> list[ast.expr]:
    given = [value.value if isinstance(value, ast.Starred) else value for value in node.args]
    return given + [keyword.value for keyword in node.keywords]


def _is_property(member: Any) -> bool:
    return not isinstance(member, FunctionType | staticmethod | classmethod)


class _Members(Pass):
    def __init__(self, near: list[type]) -> None:
        self._classes = near

    def _members(self, name: str, are_properties: bool) -> dict[type, Any]:
        found = {cls: classes.member_of(cls, name) for cls in self._classes}
        return {cls: m for cls, m in found.items() if m and _is_property(m) == are_properties}

    def _is_ambiguous(self, name: str, owners: dict[type, Any]) -> bool:
        others = [cls for cls in self._classes if cls not in owners]
        is_elsewhere = any(hasattr(c, name) or name in classes.field_names(c) for c in others)
        return name in _BUILT_IN_NAMES or is_elsewhere or len(set(owners.values())) > 1

    def _boxing(self, name: str) -> dict[type, Any]:
        return {cls: None for cls in self._classes if name in classes.assigned_fields(cls)}

    def _is_array_field(self, name: str) -> bool:
        owners = [cls for cls in self._classes if name in classes.field_names(cls)]
        return bool(owners) and all(
            issubclass(cls, Record) and cls._fields[name].shape for cls in owners
        )

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        owner, name = node.value, node.attr
        boxing = self._boxing(name)
        if isinstance(node.ctx, ast.Load):
            return self._read(node, boxing)
        if boxing and not self._is_ambiguous(name, boxing):
            return _boxed(owner, name, node.ctx)
        if self._is_array_field(name):
            return ast.Subscript(_attribute(owner, name), ast.Slice(), node.ctx)
        return node

    def _read(self, node: ast.Attribute, boxing: dict[type, Any]) -> ast.expr:
        owner, name = node.value, node.attr
        owners = self._members(name, are_properties=True)
        meanings: dict[type, _Meaning] = {
            cls: lambda value, member=member: call(classes.function_of(member), value)
            for cls, member in owners.items()
        }
        meanings |= dict.fromkeys(boxing, lambda value: _boxed(value, name, ast.Load()))
        if name == "value":
            whole = list(filter(classes.is_whole_enum, self._classes))
            meanings |= dict.fromkeys(whole, lambda value: value)
            owners |= dict.fromkeys(whole)
        if not meanings:
            return self._bound_method(node)
        if self._is_ambiguous(name, owners | boxing):
            return _dispatch(meanings, lambda value: _attribute(value, name), [owner], node)
        return next(iter(meanings.values()))(owner)

    def _bound_method(self, node: ast.Attribute) -> ast.expr:
        """A method that is passed on without being called, as in `key=pos.score`."""
        methods = self._members(node.attr, are_properties=False)
        if not methods or self._is_ambiguous(node.attr, methods):
            return node
        function = classes.function_of(next(iter(methods.values())))
        count = function.__code__.co_argcount - len(function.__defaults__ or ()) - 1
        return lambda_of(count, lambda *values: call(function, node.value, *values))

    def visit_Assign(self, node: ast.Assign) -> Any:
        match node.targets:
            case [ast.Attribute(owner, name)] if self._has_ambiguous_box(name):
                before: Statements = []
                value = held(self.visit(node.value), before)
                return [*before, ast.Expr(self._setting(self.visit(owner), name, value, node))]
        return self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        match node.target:
            case ast.Attribute(owner, name) if self._has_ambiguous_box(name):
                before: Statements = []
                owner = held(owner, before)
                value = ast.BinOp(_attribute(clone(owner), name), node.op, node.value)
                update = assign(ast.Attribute(owner, name, ast.Store()), value, node)
                return self.visit_all([*before, update])
            case ast.Attribute(owner, name) if self._is_array_field(name):
                node.target.value, node.value = self.visit(owner), self.visit(node.value)
                return node
        return self.generic_visit(node)

    def _has_ambiguous_box(self, name: str) -> bool:
        return bool(boxing := self._boxing(name)) and self._is_ambiguous(name, boxing)

    def _setting(self, owner: ast.expr, name: str, value: ast.expr, origin: Any) -> ast.expr:
        def setting(target: Callable[[ast.expr], ast.expr]) -> _Meaning:
            return lambda owner, value: BlockExpr(
                [assign(target(owner), value, origin)], Known(None)
            )

        boxed = setting(lambda owner: _boxed(owner, name, ast.Store()))
        plain = setting(lambda owner: ast.Attribute(owner, name, ast.Store()))
        return _dispatch(dict.fromkeys(self._boxing(name), boxed), plain, [owner, value], origin)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if isinstance(node.func, ast.Attribute):
            methods = self._members(node.func.attr, are_properties=False)
            if methods or node.func.attr == "_replace":
                method, node.func = node.func, Known(None)
                owner = self.visit(method.value)
                self.generic_visit(node)
                if not methods:
                    return self._replacing(owner, node)
                return self._calling(owner, method.attr, methods, node)
        self.generic_visit(node)
        match node:
            case ast.Call(Known(MethodType() as bound)) if classes.is_users_method(bound):
                arguments = [Known(bound.__self__), *node.args]
                return ast.Call(Known(bound.__func__), arguments, node.keywords)
            case ast.Call(Known(cls)) if classes.is_users_class(cls):
                return _instance(cls, node)
            case ast.Call(function, [owner]) if is_known(function, dataclasses.replace):
                return self._replacing(owner, node)
            case ast.Call(function, [owner], []) if is_known(function, copy.deepcopy):
                copies: dict[type, _Meaning] = {
                    Record: lambda value: call(primitives.clone, value),
                    np.ndarray: lambda value: ast.Call(_attribute(value, "copy"), [], []),
                }
                return _dispatch(copies, lambda _: Refused(*_DEEP_COPY), [owner], node)
            case ast.Call(function, [owner, Known(cls)]) if is_known(function, isinstance):
                if classes.is_users_class(cls):
                    is_one = {cls: lambda _: Known(True)}
                    return _dispatch(is_one, lambda _: Known(False), [owner], node)  # type: ignore[arg-type]
        return node

    def _calling(
        self, owner: ast.expr, name: str, methods: dict[type, Any], node: ast.Call
    ) -> ast.expr:
        if not self._is_ambiguous(name, methods):
            return _method_call(*next(iter(methods.items())), owner, node)

        def method(cls: type) -> _Meaning:
            return lambda value, *rest: _method_call(
                cls, methods[cls], value, _with_operands(node, rest)
            )

        def built_in(value: ast.expr, *rest: ast.expr) -> ast.expr:
            result = _with_operands(node, rest)
            result.func = _attribute(value, name)
            return result

        meanings = {cls: method(cls) for cls in methods}
        return _dispatch(meanings, built_in, [owner, *_operands_of(node)], node)

    def _replacing(self, owner: ast.expr, node: ast.Call) -> ast.expr:
        """`_replace` of a named tuple, or `replace` of a dataclass."""
        changed = [keyword.arg for keyword in node.keywords]

        def copying(cls: type) -> _Meaning:
            def meaning(old: ast.expr, *values: ast.expr) -> ast.expr:
                new = dict(zip(changed, values, strict=True))
                fields = [
                    new.get(name) or self.visit(at(_attribute(clone(old), name), node))
                    for name in classes.field_names(cls)
                ]
                return _instance(cls, at(call(cls, *fields), node))

            return meaning

        kinds = [cls for cls in self._classes if not issubclass(cls, Record | enum.Enum)]
        meanings = {c: copying(c) for c in kinds if set(changed) <= set(classes.field_names(c))}
        refusal = Refused("this value has no such fields to replace", "Check their spelling.")
        values = [keyword.value for keyword in node.keywords]
        return _dispatch(meanings, lambda *_: refusal, [owner, *values], node)


_DEEP_COPY = (
    "compiled code can deepcopy only a position or an array",
    "Copy a list with list(items), and a list of lists with [list(row) for row in rows].",
)


def _instance(cls: Any, node: ast.Call) -> ast.expr:
    name = cls.__name__
    if issubclass(cls, BaseException):
        return node
    if issubclass(cls, Record):
        remedy = "Change `pos` itself, or take a copy with clone(pos)."
        return Refused(f"a new {name} cannot be made here", remedy)
    if issubclass(cls, enum.Enum) and len(node.args) == 1:
        if issubclass(cls, enum.IntFlag):
            return node.args[0]
        members = {member.value: member for member in cls}
        return call(
            prelude.enum_member,
            Known(members, name),
            node.args[0],
            Known(f"the value is not a valid {name}"),
        )
    if not classes.is_compilable(cls):
        remedy = "Make it a dataclass or a NamedTuple, or use a tuple."
        return Refused(f"compiled code cannot make a {name}, which is an ordinary class", remedy)
    if problem := classes.departure_from_tuple(cls):
        return Refused(*problem)
    parameters = tuple(inspect.signature(cls).parameters)
    if parameters != classes.field_names(cls)[: len(parameters)]:
        cause = f"compiled code cannot make a {name}, whose arguments are not its fields in order"
        return Refused(cause, "Put those with init=False or kw_only last, and use no InitVar.")
    before: Statements = []
    values = bound_by(_signature_of(cls), name, node, before)
    if isinstance(values, Refused):
        return values
    shared = classes.assigned_fields(cls)
    fields = [_box(cls, key, value) if key in shared else value for key, value in values.items()]
    made: ast.expr = at(call(Builder(classes.stand_in(cls)), *fields), node)
    if finish := classes.member_of(cls, "__post_init__"):
        made = held(made, before)
        before += template("FINISH(MADE)", node, FINISH=Known(finish), MADE=made)
    return after(before, made)


def _box(cls: Any, name: str, value: ast.expr) -> ast.expr:
    """A field that is assigned to. If it is declared as a float, it is one from the start."""
    is_float = cls.__dataclass_fields__[name].type in (float, "float") and not is_known(value, None)
    return ast.List([call(float, value) if is_float else value], ast.Load())


def _signature_of(cls: Any) -> inspect.Signature:
    """The fields of a dataclass or a named tuple as parameters, with expressions for defaults."""
    if dataclasses.is_dataclass(cls):
        defaults = {field.name: _default_of(field) for field in dataclasses.fields(cls)}
    else:
        defaults = {name: Known(value) for name, value in cls._field_defaults.items()}
    kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    parameters = [
        inspect.Parameter(name, kind, default=defaults.get(name) or empty)
        for name in classes.field_names(cls)
    ]
    return inspect.Signature(parameters, __validate_parameters__=False)


def _default_of(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return expression("MAKE()", None, MAKE=Known(field.default_factory))
    return None if field.default is dataclasses.MISSING else Known(field.default)
