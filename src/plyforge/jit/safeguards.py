"""What is added to a user's kernel so that a mistake raises an error, not a crash or a hang.

Array bounds and the `overflow` of narrow types are always checked. So are the iterations of
`while` loops and the depth of recursion, since Ctrl-C cannot stop a kernel. Every exception becomes
a `KernelError` that names the user's line.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import cgutils
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.callconv import RETCODE_USEREXC, CPUCallConv, PythonErrorModel

from plyforge import errors
from plyforge.jit.diagnosis import NO_RESULT, KernelError, source_line
from plyforge.jit.overflow import CheckingContext
from plyforge.jit.runtime import arena
from plyforge.jit.runtime.emitter import I64, POINTER, Emitter, call_native
from plyforge.jit.runtime.lowering import ArenaMemory

MAX_ITERATIONS = 100_000_000
MAX_RECURSION_DEPTH = 10_000
MAX_RECURSION_BYTES = (1 if sys.platform == "win32" else 6) * 2**20
"""Python gives a thread a stack of at least 2 MB on Windows, and of 8 MB elsewhere."""


class _LineTrackingContext(CheckingContext):
    @property
    def call_conv(self) -> Any:
        return _LineTrackingConvention(self, self.lowerer)

    @property
    def nrt(self) -> Any:
        return ArenaMemory(self, self.lowerer)

    def get_env_manager(self, builder: Any, return_pyobject: bool = False) -> Any:
        """To print an array takes its dtype. That is pickled, as cached code keeps no objects."""
        manager, python = (
            super().get_env_manager(builder, return_pyobject),
            self.get_python_api(builder),
        )
        manager.add_const, manager.read_const = python.serialize_object, python.unserialize
        return manager


def track_error_lines(lowerer: Any) -> None:
    """Make every exception in the function being lowered name its line."""
    lowerer.context.__class__ = _LineTrackingContext  # the context is this lowerer's own copy
    lowerer.context.lowerer = lowerer
    lowerer.context.error_model = PythonErrorModel(lowerer.context.call_conv)


class _LineTrackingConvention(CPUCallConv):  # type: ignore[misc]
    """Numba's way to raise exceptions, adding the line that `lowerer` is working on.

    Numba's own routines get this object too while they are compiled, and are left alone.
    """

    def __init__(self, context: Any, lowerer: Any) -> None:
        super().__init__(context)
        self._lowerer = lowerer

    def _error_location(self, builder: Any, exception: Any) -> tuple[str, ...]:
        """The first arguments of the `KernelError` to raise instead; none to leave it as it is."""
        is_ours = exception in (None, KernelError) or exception.__module__ == errors.__name__
        if is_ours or builder is not self._lowerer.builder:
            return ()
        file, line = self._lowerer.loc.filename, self._lowerer.loc.line
        return f"{file}:{line}", source_line(file, line), exception.__name__

    def set_static_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        if location := self._error_location(builder, exc):
            exc, exc_args = KernelError, (*location, *(exc_args or ()))
        super().set_static_user_exc(builder, exc, exc_args, loc, func_name)

    def set_dynamic_user_exc(
        self, builder: Any, exc: Any, exc_args: Any, nb_types: Any, loc: Any = None, **named: Any
    ) -> None:
        if location := self._error_location(builder, exc):
            exc, exc_args = KernelError, (*location, *exc_args)
            nb_types = (*[None] * len(location), *nb_types)
        super().set_dynamic_user_exc(builder, exc, exc_args, nb_types, loc, **named)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        """One of Numba's routines has failed. Its message is given up for the user's line.

        The routine that Numba makes of arithmetic on narrow arrays has named the line itself.
        """
        if builder is not self._lowerer.builder or self._lowerer.is_in_narrow_arithmetic:
            super().return_status_propagate(builder, status)
            return
        if self._lowerer.calls_allocating_routine():
            is_exhausted = cgutils.is_not_null(builder, arena.current(builder)["is_exhausted"])
            with builder.if_then(is_exhausted):
                self.return_user_exc(builder, MemoryError, (arena.OUT_OF_MEMORY,))
        cause = "a built-in refused a value, as max() does an empty list and `if` an array"
        self.set_static_user_exc(builder, ValueError, (cause,))
        with builder.if_then(builder.not_(self.check_try_status(builder).in_try)):
            self._return_errcode_raw(builder, RETCODE_USEREXC)


def required_result(context: Any, builder: Any, unit: Any, result: Any) -> Any:
    """The value of a result that may be None, from a function that must not return None."""
    maybe = context.make_helper(builder, unit.result_type, result)
    with cgutils.if_unlikely(builder, builder.not_(cgutils.as_bool_bit(builder, maybe.valid))):
        code = unit.kernel.function.__code__
        place = f"{code.co_filename}:{code.co_firstlineno}"
        message = f"{place}: {unit.kernel.name}() has returned None. {NO_RESULT[1]}"
        context.call_conv.return_user_exc(builder, errors.RulesError, (message,))
    return maybe.data


def while_loop_heads(blocks: dict[int, Any]) -> list[Any]:
    """The blocks of Numba's IR that begin an iteration of a loop other than `for`."""
    heads = [blocks[loop.header] for loop in compute_cfg_from_blocks(blocks).loops().values()]
    return [head for head in heads if not any(head.find_exprs("iternext"))]


def count_iteration(context: Any, builder: Any) -> None:
    with builder.goto_entry_block():
        counter = builder.alloca(I64)
        builder.store(I64(0), counter)
    iterations = builder.add(builder.load(counter), I64(1))
    builder.store(iterations, counter)
    with cgutils.if_unlikely(builder, builder.icmp_signed(">", iterations, I64(MAX_ITERATIONS))):
        cause = f"this loop has gone round {MAX_ITERATIONS:,} times, and seems never to end"
        context.call_conv.return_user_exc(builder, RuntimeError, (cause,))


@contextmanager
def counting_depth(context: Any, builder: Any) -> Iterator[None]:
    """Emit a recursive call in this block."""
    code, thread = Emitter(context, builder), arena.current(builder)
    depth, here = thread["depth"], call_native(builder, "llvm.stacksave.p0", POINTER)
    here, is_outermost = builder.ptrtoint(here, I64), cgutils.is_null(builder, depth)
    start = builder.select(is_outermost, here, thread["recursion_start"])
    cause = f"this call is {MAX_RECURSION_DEPTH:,} deep, and seems never to end"
    code.fail_if(builder.icmp_signed(">", depth, I64(MAX_RECURSION_DEPTH)), RecursionError, cause)
    is_full = builder.icmp_signed(">", builder.sub(start, here), I64(MAX_RECURSION_BYTES))
    code.fail_if(is_full, RecursionError, "this call is so deep that the stack is full")
    thread["depth"], thread["recursion_start"] = builder.add(depth, I64(1)), start
    yield
    thread["depth"] = depth
