"""One kernel, for one set of argument types, to unoptimised LLVM IR.

A user's kernel goes through `pipeline` for type inference and lowering; `lowering` does both
for ours, in far less time. What Numba would do next (optimise and generate machine code for every
function, then again inside each caller) is left to `linker`, which does it once for all of them.
"""

import inspect
import itertools
import logging
from collections.abc import Callable, Container, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from types import FunctionType, SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from numba import from_dtype
from numba.core import (
    cgutils,
    compiler,
    errors,
    types,
    typing,
)
from numba.core.codegen import JITCodeLibrary
from numba.core.environment import Environment
from numba.core.funcdesc import default_mangler
from numba.core.imputils import fix_returning_optional
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack

from plyforge.errors import CompileError, PlyforgeError
from plyforge.jit import markers, safeguards
from plyforge.jit.adapting import adapted
from plyforge.jit.diagnosis import Uncompilable, explain
from plyforge.jit.inference.conversions import of_any_length
from plyforge.jit.inference.explanations import wrong_result
from plyforge.jit.inference.generics import without_none
from plyforge.jit.inference.inferer import Interruption, ResultNotKnown
from plyforge.jit.kernels import Kernel, is_bounds_checked, variant
from plyforge.jit.lowering.statements import lower
from plyforge.jit.lowering.values import Unsupported
from plyforge.jit.pipeline import ENVIRONMENT_SYMBOL, Pipeline, load_numba
from plyforge.jit.runtime import arena, lifetimes, passes

RESULT_TYPES = {
    "int": types.int64,
    "float": types.float64,
    "bool": types.boolean,
    "None": types.none,
}
_serial_numbers = itertools.count()
_log = logging.getLogger("plyforge")

types.boolean.bitwidth = 8  # Numba needs this for an array of bools in a record, but lacks it


@dataclass(frozen=True)
class ResolvedCall:
    """How to call something. `emit` takes Numba's context, an IR builder and the arguments."""

    result_type: Any
    argument_types: tuple[Any, ...]
    emit: Callable[[Any, Any, Sequence[Any]], Any]


def _widened(numba_type: Any) -> Any:
    """One type for all integers and one for all floats, so that a kernel is compiled once."""
    if isinstance(numba_type, types.Integer | types.IntEnumMember):
        return types.int64
    return types.float64 if isinstance(numba_type, types.Float) else types.unliteral(numba_type)


def annotated_result(kernel: Kernel[Any, Any]) -> Any:
    """The Numba type of the kernel's annotated result, or None if it is to be inferred."""
    annotation = kernel.function.__annotations__.get("return", "")
    return RESULT_TYPES.get(getattr(annotation, "__name__", str(annotation)))


def annotated_arguments(kernel: Kernel[Any, Any]) -> list[Any]:
    """The Numba types of a hook's parameters: a record, an integer or an array of integers."""
    kinds = [p.annotation for p in inspect.signature(kernel.function).parameters.values()]
    words = types.Array(types.int64, 1, "C")
    return [
        from_dtype(kind._dtype)
        if hasattr(kind, "_dtype")
        else types.int64
        if kind is int
        else words
        for kind in kinds
    ]


class CompilationUnit(JITCodeLibrary):
    """The IR of one kernel for one set of argument types, and what it needs linked in."""

    def __init__(self, kernel: Kernel[Any, Any], argument_types: tuple[Any, ...]) -> None:
        super().__init__(cpu_target.target_context.codegen(), kernel.name)
        self.kernel = kernel
        self.argument_types = argument_types
        self.symbol: str = default_mangler(f"kernel.{kernel.name}", (), uid=next(_serial_numbers))
        self.result_type = annotated_result(kernel)
        self.callees: list[CompilationUnit] = []
        self.python_wrapper_symbol = ""
        self.is_compiled = False
        self.can_raise = True
        self.may_return_none = False
        self.is_recursive = False
        self.size = 0  # in LLVM's instructions
        self.allocations = 0  # the places where it takes memory that is not released at once

    def add_ir_module(self, ir_module: Any) -> None:
        for function in ir_module.functions:
            self.size += sum(len(block.instructions) for block in function.blocks)
            _let_arithmetic_wrap(function)
            if function.name.startswith("__excinfo_unwrap_args"):  # two units may both define it
                function.linkage = "linkonce_odr"
        self._final_module.link_in(llvm.parse_assembly(cgutils.normalize_ir_text(str(ir_module))))

    def add_assembly(self, text: str) -> None:
        module = llvm.parse_assembly(text)
        module.triple = self._final_module.triple
        module.data_layout = self._final_module.data_layout
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def compile(self, for_python: bool = False) -> None:
        """Fill in the IR, with a wrapper that Python can call if `for_python`."""
        load_numba()
        flags = compiler.Flags()
        flags.no_compile = flags.no_cfunc_wrapper = True
        flags.no_cpython_wrapper = not for_python
        flags.release_gil = self.kernel.release_gil
        flags.nrt = not self.kernel.is_ours
        flags.boundscheck = is_bounds_checked() or not self.kernel.is_ours
        flags.error_model = "numpy" if self.kernel.is_ours else "python"
        if self.kernel.is_ours:
            try:
                self._lower_directly(flags)
            except Unsupported as reason:
                _log.debug("%s() is left to Numba: %s", self.kernel.name, reason)
                self._lower_by_numba(flags)
        else:
            self._lower_by_numba(flags)
        self.is_compiled = True
        if for_python and any(not unit.kernel.is_ours for unit in self.reached()):
            arena.enclose(self)

    def reached(self, avoiding: Container["CompilationUnit"] = ()) -> list["CompilationUnit"]:
        """This unit and all that it calls, directly or not."""
        units = {self: None}
        pending = [self]
        while pending:
            callees = dict.fromkeys(pending.pop().callees)
            new = [callee for callee in callees if callee not in units and callee not in avoiding]
            units.update(dict.fromkeys(new))
            pending += new
        return list(units)

    def _lower_directly(self, flags: Any) -> None:
        context = compiler._make_subtarget(cpu_target.target_context, flags)
        with ConfigStack().enter(flags), context.push_code_library(self):
            function, self.result_type = lower(
                context, self.kernel.function, self.symbol, self.argument_types, self.result_type
            )
            if self.kernel.inline is not None:
                function.attributes.add("alwaysinline" if self.kernel.inline else "noinline")
            self.can_raise = not all(map(_returns_no_error, function.blocks))
            context.post_lowering(function.module, self)
            self.add_ir_module(function.module)
            if not flags.no_cpython_wrapper:
                self._add_python_wrapper(context)

    def _add_python_wrapper(self, context: Any) -> None:
        self.python_wrapper_symbol = f"python.{self.symbol}"
        description = SimpleNamespace(  # all that Numba reads of a FunctionDescriptor
            qualname=self.kernel.name,
            argtypes=self.argument_types,
            restype=self.result_type,
            llvm_func_name=self.symbol,
            llvm_cpython_wrapper_name=self.python_wrapper_symbol,
            env_name=ENVIRONMENT_SYMBOL,
        )
        release_gil = self.kernel.release_gil
        context.create_cpython_wrapper(self, description, Environment({}), None, release_gil)

    def _lower_by_numba(self, flags: Any) -> None:
        # Always a copy: Numba refuses to compile a function within itself, as recursion needs.
        function, is_ours = self.kernel.function, self.kernel.is_ours
        try:
            compiled = compiler.compile_extra(
                cpu_target.typing_context if self.kernel.is_ours else passes.typing_context(),
                cpu_target.target_context,
                _copy_of(function) if is_ours else adapted(function, self.argument_types),
                self.argument_types,
                self.result_type,
                flags,
                locals={},
                library=self,
                pipeline_class=Pipeline,
            )
            names = (value.name for value in self._final_module.global_variables)
            if any(name.startswith("numba.dynamic.globals") for name in names):
                raise errors.TypingError("dynamic globals, which are addresses, cannot be cached")
        except (PlyforgeError, Interruption, MemoryError):
            raise
        except Exception as error:  # on code that it does not support, Numba fails in many ways
            raise explain(self.kernel.function, error) from error
        self.result_type = compiled.signature.return_type
        self.python_wrapper_symbol = compiled.fndesc.llvm_cpython_wrapper_name

    def emit_call(self, context: Any, builder: Any, arguments: Sequence[Any]) -> Any:
        caller = context.active_code_library
        caller.callees.append(self)
        is_recursion = not (self.is_compiled or self.kernel.is_ours)
        caller.is_recursive |= is_recursion
        allocates = self.allocations > 0 or is_recursion
        # Our own kernels keep nothing that a user's has made.
        is_scope = allocates and (caller.kernel.is_ours or lifetimes.is_scope(context, self))
        caller.allocations += allocates and not is_scope
        with (
            lifetimes.scope(context, builder) if is_scope else nullcontext(),
            markers.calling(context, builder, caller.kernel.function, self.kernel.function),
        ):
            return self._emit_call(context, builder, arguments, is_recursion)

    def _emit_call(
        self, context: Any, builder: Any, arguments: Sequence[Any], is_recursion: bool
    ) -> Any:
        convention = cpu_target.target_context.call_conv  # passes errors on as they are
        function_type = convention.get_function_type(self.result_type, self.argument_types)
        function = cgutils.get_or_insert_function(builder.module, function_type, self.symbol)
        if not self.can_raise:
            return self._emit_plain_call(context, builder, function, arguments)
        with safeguards.counting_depth(context, builder) if is_recursion else nullcontext():
            status, result = convention.call_function(
                builder, function, self.result_type, self.argument_types, arguments
            )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        signature = typing.signature(self.result_type)
        return fix_returning_optional(context, builder, signature, status, result)

    def _emit_plain_call(
        self, context: Any, builder: Any, function: Any, arguments: Sequence[Any]
    ) -> Any:
        """A call with nothing to pass on an error, which would be most of its instructions."""
        result_pointer, error_pointer, *_ = function.function_type.args
        with builder.goto_entry_block():
            result = builder.alloca(result_pointer.pointee)
        flat = context.get_arg_packer(self.argument_types).as_arguments(builder, arguments)
        builder.call(function, [result, error_pointer(None), *flat])
        return context.get_returned_value(builder, self.result_type, builder.load(result))


def _returns_no_error(block: Any) -> bool:
    status = getattr(block.terminator, "return_value", None)
    return status is None or getattr(status, "constant", None) == 0


def _copy_of(function: Any) -> FunctionType:
    code, names, closure = function.__code__, function.__globals__, function.__closure__
    return FunctionType(code, names, function.__name__, function.__defaults__, closure)


def _let_arithmetic_wrap(function: Any) -> None:
    """Numba marks signed overflow as undefined, but `bits & (bits - 1)` relies on it wrapping."""
    for block in function.blocks:
        for instruction in block.instructions:
            if "nsw" in instruction.flags:
                instruction.flags.remove("nsw")


_units: dict[tuple[Kernel[Any, Any], tuple[Any, ...], object], CompilationUnit] = {}
_failures: dict[tuple[Kernel[Any, Any], tuple[Any, ...], object], CompileError] = {}


def unit_of(kernel: Kernel[Any, Any], argument_types: tuple[Any, ...]) -> CompilationUnit:
    """The compiled unit; for a recursive call, the one that is still being compiled."""
    key = (kernel, argument_types, variant())
    if key in _failures:
        raise _failures[key]
    if key not in _units:
        known = len(_units)
        unit = _units[key] = CompilationUnit(kernel, argument_types)
        try:
            unit.compile()
        except BaseException as error:
            for later in list(_units)[known:]:  # they may call the unit that failed
                del _units[later]
            if isinstance(error, CompileError):
                _failures[key] = error
            raise
    unit = _units[key]
    if unit.result_type is None:
        raise ResultNotKnown(unit)
    return unit


def forget_callees(unit: CompilationUnit) -> None:
    """Drop all that has been compiled on a wrong assumption about a recursive unit's result."""
    units = list(_units.values())
    for later in list(_units)[units.index(unit) + 1 :] if unit in units else ():
        del _units[later]
    _failures.clear()


def _generalised(kernel: Kernel[Any, Any], argument_types: tuple[Any, ...]) -> tuple[Any, ...]:
    """A recursion that lengthens a tuple at each call must not be compiled anew for each length."""
    for unit in () if kernel.is_ours else _units.values():
        if unit.kernel is kernel and not unit.is_compiled:
            return tuple(map(of_any_length, unit.argument_types, argument_types))
    return argument_types


def call_kernel(
    kernel: Kernel[Any, Any], argument_types: tuple[Any, ...], result_type: Any = None
) -> ResolvedCall:
    """A call to a kernel, with its result converted to `result_type` if that is given."""
    unit = unit_of(kernel, _generalised(kernel, tuple(map(_widened, argument_types))))
    if result_type is None or result_type == unit.result_type:
        return ResolvedCall(unit.result_type, unit.argument_types, unit.emit_call)
    accepted = types.Number if result_type == types.float64 else types.Integer
    given = _given_by(unit)
    if result_type != types.none and not isinstance(given, accepted | types.Boolean):
        raise explain(kernel.function, Uncompilable(*wrong_result(given, result_type)))
    return _converted_call(unit, result_type)


def call_for_integers(kernel: Kernel[Any, Any], argument_types: tuple[Any, ...]) -> ResolvedCall:
    """A call to a kernel whose result is a collection of integers."""
    unit = unit_of(kernel, tuple(map(_widened, argument_types)))
    given = _given_by(unit)
    iterator = getattr(given, "iterator_type", None)
    if iterator is None or not isinstance(without_none(iterator.yield_type), types.Integer):
        raise explain(kernel.function, Uncompilable(*wrong_result(given, types.List(types.int64))))
    return _converted_call(unit, given)


def _given_by(unit: CompilationUnit) -> Any:
    """The type of its result. A None that it does not itself write is an error only if it comes."""
    return unit.result_type if unit.may_return_none else without_none(unit.result_type)


def _converted_call(unit: CompilationUnit, result_type: Any) -> ResolvedCall:
    def emit(context: Any, builder: Any, arguments: Sequence[Any]) -> Any:
        result = unit.emit_call(context, builder, arguments)
        if result_type == types.none:
            return context.get_dummy_value()
        if isinstance(unit.result_type, types.Optional):
            result = safeguards.required_result(context, builder, unit, result)
        return context.cast(builder, result, without_none(unit.result_type), result_type)

    return ResolvedCall(result_type, unit.argument_types, emit)


def call_constant(value: int, argument_types: tuple[Any, ...]) -> ResolvedCall:
    result_type = types.boolean if isinstance(value, bool) else types.int64
    return ResolvedCall(
        result_type, argument_types, lambda context, *_: context.get_constant(result_type, value)
    )
