"""Numba's passes from bytecode to LLVM IR, with ours put among them.

Numba's "library", which receives the IR, is the kernel's `CompilationUnit`.
"""

import functools
import importlib.util
import inspect
from typing import TYPE_CHECKING, Any

from numba.core import (
    compiler,
    errors,
    inline_closurecall,
    ir,
    lowering,
    typed_passes,
    types,
    typing,
    untyped_passes,
)
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.datamodel import models, register_default
from numba.core.imputils import lower_constant
from numba.core.registry import cpu_target

from plyforge.jit import overflow, safeguards
from plyforge.jit.inference.solving import InferTypes
from plyforge.jit.kernels import Callee
from plyforge.jit.rewriting import LINES_PER_FILE
from plyforge.jit.runtime import appending, passes, unassigned
from plyforge.jit.runtime.lowering import ArenaLower

if TYPE_CHECKING:
    from plyforge.jit.compiler import CompilationUnit

ENVIRONMENT_SYMBOL = "plyforge_environment"


@functools.cache
def load_numba() -> None:
    """Import Numba's types and routines, as it would when it first compiles.

    Half of that time would go on importing SciPy, only to learn whether it is installed.
    """
    from numba.np import linalg

    def ensure_installed() -> None:
        if importlib.util.find_spec("scipy") is None:
            ensure_blas()

    ensure_blas, linalg.ensure_blas = linalg.ensure_blas, ensure_installed
    try:
        cpu_target.target_context.refresh()
    finally:
        linalg.ensure_blas = ensure_blas


class CalleeType(types.Callable, types.Dummy):
    """The Numba type of one kernel, hook or primitive."""

    def __init__(self, callee: Callee[Any, Any]) -> None:
        self.callee = callee
        super().__init__(callee.name)

    @property
    def key(self) -> Any:
        return self.callee

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        parameters = inspect.signature(self.callee.function)
        try:
            given = parameters.bind(*args, **dict(kws)).arguments
        except TypeError as error:
            raise errors.TypingError(f"{self.name}() is called wrongly: {error}") from None
        folded = tuple(
            given[name] if name in given else context.resolve_value_type(parameter.default)
            for name, parameter in parameters.parameters.items()
        )
        call = self.callee.resolve(folded)
        return typing.signature(call.result_type, *call.argument_types).replace(pysig=parameters)

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        raise errors.TypingError(f"{self.name}() can only be called directly from a kernel")


register_default(CalleeType)(models.OpaqueModel)
lower_constant(CalleeType)(lambda context, *_: context.get_dummy_value())


@register_pass(mutates_CFG=False, analysis_only=False)
class _RestoreLines(FunctionPass):
    """Gives code that was inlined from another file its own file and line again."""

    _name = "plyforge_restore_lines"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        files = vars(state.func_id.func)["files"]
        for block in state.func_ir.blocks.values() if len(files) > 1 else ():
            values = [statement.value for statement in block.find_insts(ir.Assign)]
            for place in (part.loc for part in (block, *block.body, *values)):
                if place.line >= LINES_PER_FILE:
                    number, place.line = divmod(place.line, LINES_PER_FILE)
                    place.filename = files[number]
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _InlineClosures(untyped_passes.InlineClosureLikes):
    """Numba's pass, less its rewriting of `np.array(a_list)` to an array that has no type yet."""

    _name = "plyforge_inline_closures"

    def run_pass(self, state: Any) -> bool:
        inline_closurecall.enable_inline_arraycall = False
        try:
            return bool(super().run_pass(state))
        finally:
            inline_closurecall.enable_inline_arraycall = True


class _Lower(lowering.Lower):
    def __init__(
        self, context: Any, unit: "CompilationUnit", fndesc: Any, func_ir: Any, metadata: Any
    ) -> None:
        fndesc.mangled_name = unit.symbol
        fndesc.env_name = ENVIRONMENT_SYMBOL
        super().__init__(context, unit, fndesc, func_ir, metadata)
        self._counted_blocks: list[Any] = []
        self.is_storing = self.is_in_narrow_arithmetic = False
        if not unit.kernel.is_ours:
            safeguards.track_error_lines(self)
            self._counted_blocks = safeguards.while_loop_heads(self.blocks)

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if block in self._counted_blocks:
            self.loc = block.loc
            safeguards.count_iteration(self.context, self.builder)

    def pre_lower(self) -> None:
        super().pre_lower()
        if (inline := self.library.kernel.inline) is not None:
            self.function.attributes.add("alwaysinline" if inline else "noinline")

    def lower_inst(self, inst: Any) -> None:
        if not self.library.kernel.is_ours:
            self.is_storing = overflow.stores(self, inst)
            self.is_in_narrow_arithmetic = (
                self.is_storing and getattr(inst.value, "op", "") == "arrayexpr"
            )
        super().lower_inst(inst)

    def _lower_call_normal(self, fnty: Any, expr: Any, signature: Any) -> Any:
        if not isinstance(fnty, CalleeType):
            if not self.library.kernel.is_ours:
                self.context.check_fill(self.builder, fnty, expr)
            return super()._lower_call_normal(fnty, expr, signature)
        arguments = self.fold_call_args(fnty, signature, expr.args, expr.vararg, expr.kws)
        return fnty.callee.resolve(signature.args).emit(self.context, self.builder, arguments)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(resty, expr, value, index, self._unsigned_index(signature))

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(target, index, value, self._unsigned_index(signature))

    def _unsigned_index(self, signature: Any) -> Any:
        """Drop the test for a negative index from every array access in our own kernels."""
        array, index, *rest = signature.args
        is_plain = isinstance(array, types.Array) and isinstance(index, types.Integer)
        if self.library.kernel.is_ours and is_plain:
            return signature.replace(args=(array, types.uintp, *rest))
        return signature


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "plyforge_lowering"
    lowering_class = _Lower


class _UsersLower(_Lower, ArenaLower):
    pass


@register_pass(mutates_CFG=True, analysis_only=False)
class _UsersLowering(typed_passes.NativeLowering):
    _name = "plyforge_users_lowering"
    lowering_class = _UsersLower


_OUR_STEPS = {typed_passes.NativeLowering: [_Lowering]}
_USERS_STEPS = {
    untyped_passes.TranslateByteCode: [untyped_passes.TranslateByteCode, _RestoreLines],
    untyped_passes.InlineClosureLikes: [
        _InlineClosures,
        passes.UseOwnTables,
        unassigned.CheckUnassigned,
    ],
    typed_passes.NopythonTypeInference: [InferTypes],
    typed_passes.IRLegalization: [
        appending.AppendWithoutBranch,
        appending.ReserveBeforeLoop,
        typed_passes.IRLegalization,
    ],
    typed_passes.NativeLowering: [_UsersLowering],
}
"""What takes the place of some of Numba's passes."""


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> Any:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        steps = _OUR_STEPS if self.state.library.kernel.is_ours else _USERS_STEPS
        pipeline.passes = [
            (step, description)
            for numbas, description in pipeline.passes
            for step in steps.get(numbas, [numbas])
        ]
        pipeline.finalize()
        return [pipeline]
