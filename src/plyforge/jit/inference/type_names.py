"""Numba's types in a Python programmer's words."""

from typing import Any

from numba.core import types

from plyforge.jit.classes import original_of
from plyforge.jit.inference.constants import Lookup
from plyforge.jit.inference.sequences import element_type, is_tuple
from plyforge.jit.runtime.collection import Collection

_WORDS = (
    (types.Boolean, "bool"),
    (types.Integer, "int"),
    (types.Float, "float"),
    (types.Complex, "complex"),
    (types.UnicodeType, "str"),
    (types.NoneType, "None"),
    (types.RangeType, "range"),
    (types.SliceType, "slice"),
    (types.Record, "a position"),
    (types.Module, "a module"),
    (types.NumberClass, "a type"),
    (types.Callable, "a function"),
    (types.IteratorType, "an iterator"),
)


def describe(numba_type: Any) -> str:
    """Such as `list[tuple[int, int]]`, `int | None` or `a 2-D array of int`."""
    numba_type = types.unliteral(numba_type)
    if isinstance(numba_type, types.Optional):
        return f"{describe(numba_type.type)} | None"
    if isinstance(numba_type, types.BaseNamedTuple):
        return original_of(numba_type.instance_class).__name__
    if isinstance(numba_type, types.BaseTuple | types.LiteralList):
        kind = "tuple" if isinstance(numba_type, types.BaseTuple) else "list"
        return f"{kind}[{', '.join(map(describe, numba_type.types))}]"
    if isinstance(numba_type, types.Array):
        return f"a {numba_type.ndim}-D array of {describe(numba_type.dtype)}"
    for kinds, words in _WORDS:
        if isinstance(numba_type, kinds):
            return words
    return _container(numba_type)


def _container(container: Any) -> str:
    if isinstance(container, Lookup):
        items = [part.dtype for part in (container.keys, container.values) if part is not None]
        name = container.python_class.__name__
    elif (item := element_type(container)) is not None:
        name, items = "tuple" if is_tuple(container) else "list", [item]
    elif isinstance(container, Collection):
        name = container.python_class.__name__
        items = list(container.members) if name == "dict" else [container.dtype]
    else:
        return "a value of another kind"
    if any(item is types.undefined for item in items):
        return f"an empty {name}"
    return f"{name}[{', '.join(map(describe, items))}{', ...' if name == 'tuple' else ''}]"
