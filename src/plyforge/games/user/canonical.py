"""Any Python data as text, so that it can be compared or hashed."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import is_dataclass
from typing import Any

import numpy as np


def defines(value: object, method: str) -> bool:
    return getattr(type(value), method) is not getattr(object, method)


def canonical(value: Any) -> str:
    """Text that is the same for equal data in every process, as `repr` and `hash` are not."""
    if isinstance(value, str | bytes | int | float | None):
        return repr(value)
    if isinstance(value, np.ndarray | np.generic):
        return canonical(value.tolist())
    if isinstance(value, Mapping):
        items = (f"{canonical(name)}: {canonical(item)}" for name, item in value.items())
        return "{" + ", ".join(sorted(items)) + "}"
    if isinstance(value, Set):
        return "{" + ", ".join(sorted(map(canonical, value))) + "}"
    if isinstance(value, Iterable) and not hasattr(value, "__dict__"):
        return "[" + ", ".join(map(canonical, value)) + "]"
    is_position = hasattr(value, "to_move")
    if is_position or is_dataclass(value) or not defines(value, "__repr__"):
        return canonical(object.__getstate__(value))
    return repr(value)
