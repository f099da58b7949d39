"""Kernels: Python functions that run as machine code, called from Python or from each other.

Inside a kernel every integer argument is a signed 64-bit integer and arithmetic wraps around.
Kernels may recurse, also mutually, if they annotate their result. plyforge's own kernels cannot
allocate or use negative indices. Those written elsewhere can, and they always check their bounds
and raise a `RulesError` that names their line, at a small cost in speed.
"""

import functools
import gc
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

import numpy as np

from plyforge.jit.records import Record

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall
    from plyforge.jit.entry_points import EntryPoint

P = ParamSpec("P")
R = TypeVar("R")

_SELDOM = 400_000  # new objects between one garbage collection and the next

_log = logging.getLogger("plyforge")
_checked = ContextVar("checked", default=os.environ.get("PLYFORGE_BOUNDSCHECK") == "1")
_marking = ContextVar("marking", default=False)
_batch: ContextVar["_CompileBatch | None"] = ContextVar("batch", default=None)

compile_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)
"""If set, it is called with the subject of each compile that is announced in this context."""


@contextmanager
def bounds_checked() -> Iterator[None]:
    """Entries fetched in this block raise IndexError instead of reading past an array's end."""
    token = _checked.set(True)
    try:
        yield
    finally:
        _checked.reset(token)


def is_bounds_checked() -> bool:
    return _checked.get()


@contextmanager
def marking_lines() -> Iterator[None]:
    """Entries fetched in this block tell a profiler which line of the rules they are on."""
    token = _marking.set(True)
    try:
        yield
    finally:
        _marking.reset(token)


def is_marking_lines() -> bool:
    return _marking.get()


def variant() -> tuple[bool, bool]:
    """How kernels are compiled in this context. Each way has machine code of its own."""
    return _checked.get(), _marking.get()


class _CompileBatch:
    def __init__(self, subject: str) -> None:
        self.unannounced = [subject]
        self.unfinished: list[Callable[[], object]] = []


@contextmanager
def announcing(subject: str) -> Iterator[None]:
    """If anything has to be compiled in this block, log once that `subject` is being compiled.

    The entries fetched in the block are compiled side by side, and all are ready when it ends.
    A block inside another leaves both things to the outer one.
    """
    if _batch.get() is not None:
        yield
        return
    token = _batch.set(batch := _CompileBatch(subject))
    try:
        yield
    finally:
        _batch.reset(token)
    for finish in batch.unfinished:
        finish()


def _announce() -> None:
    if (batch := _batch.get()) and batch.unannounced:
        subject = batch.unannounced.pop()
        _log.info("Compiling %s. This happens once and is cached.", subject)
        if listener := compile_listener.get():
            listener(subject)


def _promised(make: Callable[[], Callable[..., R]], batch: _CompileBatch) -> Callable[..., R]:
    """Stands for the function that `make` waits for. A `partial` adds no Python to a call."""

    def finish() -> Callable[..., R]:
        promise.__setstate__((make(), (), None, None))  # type: ignore[attr-defined]
        return promise

    promise = functools.partial(lambda *arguments: finish()(*arguments))
    batch.unfinished.append(finish)
    return promise


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Importing Numba and compiling make millions of objects, and few of them are garbage."""
    thresholds = gc.get_threshold()
    if not 0 < thresholds[0] < _SELDOM:  # it is off, or another thread is in such a block
        yield
        return
    gc.set_threshold(_SELDOM)
    try:
        yield
    finally:
        if gc.get_count()[0] > _SELDOM // 10:
            gc.collect(1)  # or else they would be looked at twice, once in each young generation
        gc.set_threshold(*thresholds)


@dataclass(frozen=True)
class ArrayOf:
    """The kind of a contiguous array argument."""

    dtype: np.dtype[Any] = np.dtype(np.int64)  # noqa: RUF009
    dimensions: int = 1


Kind = type[int] | type[float] | type[bool] | type[Record] | ArrayOf


def _kind_of(value: object) -> Kind:
    if isinstance(value, Record):
        return type(value)
    if isinstance(value, np.ndarray) and value.flags.c_contiguous:
        return ArrayOf(value.dtype, value.ndim)
    if isinstance(value, bool | np.bool_):
        return bool
    if isinstance(value, int | np.integer):
        return int
    if isinstance(value, float | np.floating):
        return float
    raise TypeError(f"a kernel takes numbers, records and contiguous arrays, not {value!r}")


class Callee(Generic[P, R]):
    """Anything that a kernel can call."""

    def __init__(self, function: Callable[P, R]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.name = function.__name__

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        """Say how a call with arguments of these Numba types is typed and emitted."""
        raise NotImplementedError

    @property
    def _numba_type_(self) -> Any:
        from plyforge.jit.pipeline import CalleeType

        return CalleeType(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()} {self.name}>"


class Kernel(Callee[P, R]):
    """A function that is compiled for each combination of argument types it meets."""

    def __init__(
        self, function: Callable[P, R], inline: bool | None = None, release_gil: bool = False
    ) -> None:
        super().__init__(function)
        self.inline = inline
        self.release_gil = release_gil
        self.is_ours = function.__module__.startswith("plyforge.")
        self._entries: dict[tuple[tuple[Kind, ...], object], Callable[..., R]] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if kwargs:
            raise TypeError(f"from Python, pass the arguments of {self.name} by position")
        entry = self.entry(*map(_kind_of, args))
        return entry(*[arg._memory if isinstance(arg, Record) else arg for arg in args])

    def entry(self, *kinds: Kind) -> Callable[..., R]:
        """The machine code for arguments of these kinds, loaded or compiled now.

        Calling it costs about 100 ns because it checks next to nothing: pass each record as a
        buffer of exactly that record's layout.
        """
        signature = (kinds, variant())
        if signature not in self._entries:
            entry_point = _fetch(self, kinds)
            if not entry_point.is_ready and (batch := _batch.get()):
                return _promised(entry_point.function, batch)
            self._entries[signature] = entry_point.function()
        return self._entries[signature]

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit.compiler import call_kernel

        return call_kernel(self, argument_types)


def _fetch(kernel: Kernel[Any, Any], kinds: tuple[Kind, ...]) -> "EntryPoint":
    with collecting_seldom():
        from plyforge.jit import entry_points

        return entry_points.entry_point(kernel, kinds, on_compile=_announce)


# CPython keeps frames in chunks of 16 KB, and maps and unmaps a chunk each time that calls cross
# into it. The compiler's deep recursion can spend a tenth of its time on that.
# A frame of 256 KB gets a chunk of twice that size, which leaves room for all that it calls.
_fetch.__code__ = _fetch.__code__.replace(co_stacksize=2**15)


@overload
def kernel(function: Callable[P, R], /) -> Kernel[P, R]: ...
@overload
def kernel(
    *, inline: bool | None = None, release_gil: bool = False
) -> Callable[[Callable[P, R]], Kernel[P, R]]: ...
def kernel(function: Any = None, /, *, inline: Any = None, release_gil: bool = False) -> Any:
    """Compile a function when it is first needed.

    `inline` forces or forbids inlining into callers; by default the optimiser decides.
    `release_gil` lets other Python threads run during a call from Python.
    """
    if function is None:
        return functools.partial(Kernel, inline=inline, release_gil=release_gil)
    return Kernel(function)
