"""Matching the arguments of a call to a function's parameters."""

import ast
from inspect import Parameter, Signature
from typing import Any

from plyforge.jit.rewriting.syntax import (
    Function,
    Known,
    Refused,
    Statements,
    assign,
    at,
    clone,
    fresh,
    load,
    saved,
    store,
    written,
)


def signature_of(function: Function) -> Signature:
    """Its signature, in which the defaults are expressions."""
    args = function.args
    leading = [*args.posonlyargs, *args.args]
    defaults = [Parameter.empty] * (len(leading) - len(args.defaults)) + args.defaults
    parameters = [
        Parameter(_keyword(arg.arg), Parameter.POSITIONAL_OR_KEYWORD, default=default)
        for arg, default in zip(leading, defaults, strict=True)
    ]
    if args.vararg:
        parameters.append(Parameter(written(args.vararg.arg), Parameter.VAR_POSITIONAL))
    parameters += [
        Parameter(written(arg.arg), Parameter.KEYWORD_ONLY, default=default or Parameter.empty)
        for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True)
    ]
    return Signature(parameters)


def _keyword(name: str) -> str:
    return name if written(name) == "_" else written(name)


def bound_arguments(
    function: Function, call: ast.Call, before: Statements
) -> dict[str, ast.expr] | Refused:
    """The expression for each parameter of a function, in the order of the parameters."""
    if function.args.kwarg:
        return at(Refused("compiled code has no ** parameters", "Name each parameter."), call)
    values = bound_by(signature_of(function), function.name, call, before)
    if isinstance(values, Refused):
        return values
    return dict(zip(function.parameters, values.values(), strict=True))


def bound_by(
    signature: Signature, name: str, call: ast.Call, before: Statements
) -> dict[str, ast.expr] | Refused:
    """As `bound_arguments`. If keywords come in another order, `before` keeps that order."""
    if any(keyword.arg is None for keyword in call.keywords):
        return at(Refused("compiled code has no ** arguments", "Pass each by its name."), call)
    given = _without_stars(call, signature, before)
    if given is None:
        cause = f"the number of arguments that * gives to {name}() is not known"
        return at(Refused(cause, "Unpack them into variables first."), call)
    keywords: dict[Any, ast.expr] = {keyword.arg: keyword.value for keyword in call.keywords}
    if list(keywords) != [key for key in signature.parameters if key in keywords]:
        given = [_evaluated(value, before) for value in given]
        keywords = {key: _evaluated(value, before) for key, value in keywords.items()}
    try:
        bound = signature.bind(*given, **keywords)
    except TypeError as error:
        cause = f"{name}() is called wrongly: {error}"
        return at(Refused(cause, "Match the call to the definition."), call)
    bound.apply_defaults()
    return {key: at(_expression(value), call) for key, value in bound.arguments.items()}


def save_defaults(function: Function, before: Statements) -> None:
    """A default is worked out where the function is defined, not where it is called."""
    args = function.args
    args.defaults = [saved(value, before) for value in args.defaults]
    args.kw_defaults = [value and saved(value, before) for value in args.kw_defaults]


def _expression(value: Any) -> ast.expr:
    if isinstance(value, tuple):
        return ast.Tuple(list(value), ast.Load())
    copy: ast.expr = clone(value)
    return copy


def _evaluated(value: ast.expr, before: Statements) -> ast.expr:
    is_delayed = isinstance(value, Function | ast.GeneratorExp | ast.Starred)
    return value if is_delayed else saved(value, before)


def _without_stars(call: ast.Call, signature: Signature, before: Statements) -> list[Any] | None:
    """The positional arguments. One `*items` is taken to fill the parameters with no default."""
    given: list[Any] = []
    for value in call.args:
        match value:
            case ast.Starred(Known(tuple() | list() as items)):
                given += [at(Known(item), value) for item in items]
            case _:
                given.append(value)
    stars = [value for value in given if isinstance(value, ast.Starred)]
    if not stars:
        return given
    named = {keyword.arg for keyword in call.keywords}
    rest = [parameter for key, parameter in signature.parameters.items() if key not in named]
    room = sum(parameter.default is Parameter.empty for parameter in rest) - len(given) + len(stars)
    if room < 2 <= len(rest) - len(given) + len(stars):  # nobody unpacks just one item
        room = 2
    is_variadic = any(parameter.kind is Parameter.VAR_POSITIONAL for parameter in rest)
    if is_variadic or room <= 0 or room % len(stars):
        return None
    result: list[Any] = []
    for value in given:
        if isinstance(value, ast.Starred):
            names = [fresh() for _ in range(room // len(stars))]
            targets = ast.Tuple([store(name) for name in names], ast.Store())
            before.append(assign(targets, value.value, call))
            result += map(load, names)
        else:
            result.append(_evaluated(value, before))
    return result
