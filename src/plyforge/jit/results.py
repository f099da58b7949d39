"""Users' kernels whose results the contract fixes, though they do not say so."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from plyforge.jit.kernels import Kernel

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall


class WholeNumberKernel(Kernel[..., int]):
    """A kernel that must return an integer on every path."""

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit import compiler

        return compiler.call_kernel(self, argument_types, compiler.RESULT_TYPES["int"])


class WholeNumbersKernel(Kernel[..., Sequence[int]]):
    """A kernel that must return or yield integers."""

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit import compiler

        return compiler.call_for_integers(self, argument_types)
