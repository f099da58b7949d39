"""Refusing a number that does not fit a narrow type, where a user's rules run as Python.

NumPy lets arrays of small integers wrap round silently. So while the user's code may change
one, it is given a view that checks. `jit/overflow.py` does the same in compiled code.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from plyforge.jit import Record
from plyforge.jit.diagnosis import does_not_fit

_NUMPY_TYPES = (np.ndarray, np.generic)


def _is_narrow(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iu" and dtype.itemsize < 8


@functools.cache
def _limits(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _require_fit(values: Any, dtype: np.dtype[Any]) -> None:
    low, high = _limits(dtype)
    if isinstance(values, int | float):
        least = most = values
    elif (array := np.asarray(values)).size and array.dtype.kind in "iuf":
        least, most = array.min(), array.max()
    else:
        return
    if not (low - 1 < least and most < high + 1):
        raise OverflowError(does_not_fit(dtype))


def _checking(operation: Callable[[Any, Any], Any], unchecked: Callable[[Any, Any], Any]) -> Any:
    def operator(array: Any, other: Any) -> Any:
        exact = operation(np.asarray(array, np.int64), other) if _is_narrow(array.dtype) else None
        result = unchecked(array, other)
        if exact is not None and _is_narrow(result.dtype):
            _require_fit(exact, result.dtype)
        return result

    return operator


class _CheckedArray(np.ndarray[Any, Any]):
    def __setitem__(self, index: Any, values: Any) -> None:
        if _is_narrow(self.dtype):
            _require_fit(values, self.dtype)
        super().__setitem__(index, values)

    def fill(self, value: Any) -> None:
        self[...] = value

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is worked out from it is an ordinary array or number."""
        return array[()] if return_scalar else array

    __add__ = __radd__ = _checking(np.add, np.add)
    __mul__ = __rmul__ = _checking(np.multiply, np.multiply)
    __sub__ = _checking(np.subtract, np.subtract)
    __iadd__ = _checking(np.add, np.ndarray.__iadd__)
    __isub__ = _checking(np.subtract, np.ndarray.__isub__)
    __imul__ = _checking(np.multiply, np.ndarray.__imul__)


def checking_fields(function: Callable[..., Any], record: type[Record]) -> Callable[..., Any]:
    """A function whose first argument, a `record`, refuses what does not fit its fields."""
    dtypes = {name: declared.dtype for name, declared in record._fields.items()}
    narrow = [name for name, dtype in dtypes.items() if _is_narrow(dtype.base)]
    if not narrow:
        return function

    @functools.cache
    def checked(kind: type[Record]) -> type[Record]:
        subclass = kind._with_fields()
        for name in narrow:
            setattr(subclass, name, _checked_field(getattr(kind, name), dtypes[name]))
        return subclass

    @functools.wraps(function)
    def wrapper(pos: Record, *arguments: Any) -> Any:
        with np.errstate(over="call", call=_raise_overflow):
            return function(checked(type(pos))(pos._memory), *arguments)

    return wrapper


def _checked_field(field: Any, dtype: np.dtype[Any]) -> property:
    def write(record: Record, values: Any) -> None:
        _require_fit(values, dtype.base)
        field.fset(record, values)

    def read(record: Record) -> Any:
        return field.fget(record).view(_CheckedArray) if dtype.shape else field.fget(record)

    return property(read, write)


def checking_attributes(method: Callable[..., Any]) -> Callable[..., Any]:
    """A method of plain rules, during which the position's narrow arrays check what they get."""

    @functools.wraps(method)
    def wrapper(pos: Any, *arguments: Any) -> Any:
        attributes = getattr(pos, "__dict__", {})
        narrow = {
            name: value
            for name, value in attributes.items()
            if isinstance(value, _NUMPY_TYPES) and _is_narrow(value.dtype)
        }
        if not narrow:
            return method(pos, *arguments)
        arrays = {name: value for name, value in narrow.items() if type(value) is np.ndarray}
        attributes.update({name: array.view(_CheckedArray) for name, array in arrays.items()})
        with np.errstate(over="call", call=_raise_overflow):
            result = method(pos, *arguments)
        for changed in attributes, getattr(result, "__dict__", {}):
            views = {name: value for name, value in changed.items() if type(value) is _CheckedArray}
            changed.update({name: view.view(np.ndarray) for name, view in views.items()})
        return result

    return wrapper


def _raise_overflow(kind: str, flags: int) -> None:
    """NumPy calls this when arithmetic on one of its numbers, such as an item, overflows."""
    raise OverflowError("the number does not fit in its type; declare a wider type")
