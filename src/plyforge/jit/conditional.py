"""Kernels that are compiled only for the records that need them.

For any other record a call of one is replaced by a constant. So its callers need no branch on
`offers`, and a test such as `is_chance(pos)` costs them nothing to compile or to run.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from plyforge.jit.hooks import Hook, _answers
from plyforge.jit.kernels import Kernel

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

P = ParamSpec("P")
R = TypeVar("R")


class ConditionalKernel(Kernel[P, R]):
    """Gives False or 0, and does nothing, unless its first argument offers the hook `needed`."""

    def __init__(self, function: Callable[P, R], needed: Hook[Any, Any]) -> None:
        super().__init__(function)
        self._needed = needed

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit.compiler import call_constant

        if self._needed in _answers(argument_types[0].fields):
            return super().resolve(argument_types)
        is_test = self.function.__annotations__["return"] is bool
        return call_constant(False if is_test else 0, argument_types)
