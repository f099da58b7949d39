"""Checking that a number fits the narrow field or array that a user's kernel puts it in.

Numba computes in 64 bits and cuts the result down with `cast`, so that is where the check goes. It
is made only in the statements that `stores` picks out. An explicit conversion, such as
`np.uint8(x)`, still wraps, and so does whatever Numba's own routines do inside.
"""

from typing import Any

import numpy as np
from numba.core import cgutils, ir, types
from numba.np.numpy_support import as_dtype

from plyforge.jit.diagnosis import KernelError, does_not_fit, source_line
from plyforge.jit.inference.conversions import ConvertingContext

_GROWING = (np.add, np.subtract, np.multiply, np.power, np.square, np.negative, np.absolute)


def _is_narrow(numba_type: Any) -> bool:
    return isinstance(numba_type, types.Integer | types.Float) and numba_type.bitwidth < 64


def stores(lowerer: Any, statement: Any) -> bool:
    """Whether a statement of Numba's IR assigns to a field or item, or computes a narrow array."""
    if isinstance(statement, ir.SetAttr | ir.SetItem | ir.StaticSetItem):
        return True
    if not (isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)):
        return False
    expression, result = statement.value, lowerer.typeof(statement.target.name)
    if not (isinstance(result, types.Array) and _is_narrow(result.dtype)):
        return False
    if expression.op == "call":
        return getattr(lowerer.typeof(expression.func.name), "typing_key", None) in _GROWING
    return expression.op in ("arrayexpr", "binop", "inplace_binop", "unary")


class CheckingContext(ConvertingContext):
    """Its casts are checked while its `lowerer` `is_storing`."""

    def cast(self, builder: Any, value: Any, source: Any, target: Any) -> Any:
        if self.lowerer.is_storing:
            self.check_fit(builder, value, source, target)
        return super().cast(builder, value, source, target)

    def get_ufunc_info(self, ufunc: Any) -> Any:
        """Arithmetic on two narrow arrays has no cast to check, so it is done in 64 bits too."""
        loops = super().get_ufunc_info(ufunc)
        if not (self.lowerer.is_storing and ufunc in _GROWING):
            return loops
        wide_loop = loops[f"{'q' * ufunc.nin}->q"]

        def widened(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            typed = zip(arguments, signature.args, strict=True)
            wide = [context.cast(builder, value, source, types.int64) for value, source in typed]
            result = wide_loop(context, builder, types.int64(*[types.int64] * len(wide)), wide)
            return context.cast(builder, result, types.int64, signature.return_type)

        return {codes: widened if codes[-1] in "bBhHiI" else loop for codes, loop in loops.items()}

    def check_fill(self, builder: Any, function_type: Any, call: Any) -> None:
        """`array.fill(value)` does its storing inside one of Numba's routines."""
        array = getattr(function_type, "this", None)
        if isinstance(array, types.Array) and function_type.typing_key == (types.Array, "fill"):
            for name in (argument.name for argument in call.args):
                value, source = self.lowerer.loadvar(name), self.lowerer.typeof(name)
                self.check_fit(builder, value, source, array.dtype)

    def check_fit(self, builder: Any, value: Any, source: Any, target: Any) -> None:
        is_number = isinstance(source, types.Integer | types.IntEnumMember | types.Float)
        if source == target or not is_number or not _is_narrow(target):
            return
        with cgutils.if_unlikely(builder, self._overflows(builder, value, source, target)):
            file, line = self.lowerer.loc.filename, self.lowerer.loc.line
            location = f"{file}:{line}", source_line(file, line), OverflowError.__name__
            cause = does_not_fit(as_dtype(target))
            self.call_conv.return_user_exc(builder, KernelError, (*location, cause))

    def _overflows(self, builder: Any, value: Any, source: Any, target: Any) -> Any:
        cast = super().cast
        if isinstance(target, types.Float):
            wide = cast(builder, value, source, types.float64)
            narrow = cast(builder, wide, types.float64, target)
            is_infinite = builder.fcmp_unordered("uno", *[builder.fsub(narrow, narrow)] * 2)
            back = cast(builder, narrow, target, types.float64)
            return builder.and_(is_infinite, builder.fcmp_ordered("!=", back, wide))
        is_float = isinstance(source, types.Float)
        wide = cast(builder, value, source, types.float64 if is_float else types.int64)
        compare = builder.fcmp_unordered if is_float else builder.icmp_signed
        too_low = compare("<=", wide, wide.type(target.minval - 1))
        return builder.or_(too_low, compare(">=", wide, wide.type(target.maxval + 1)))
