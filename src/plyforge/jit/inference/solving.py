"""The pass that infers the types of a user's function.

Numba's constraints are run to a fixed point. What then fails or is still unknown is mended in these
ways, and only what is left is reported, all of it at once:

1. An empty container takes its type from how it is used, or from the helper that it is
   passed to. That helper is *probed*: its types are inferred, and it is not compiled.
2. A recursive call is assumed to give what the function is annotated with, or else what its other
   paths return. If the result then turns out wider, everything is inferred again.
3. The operands of a failing statement are converted, by `coercion`.
4. A variable that a loop widens, as from a constant to a list, has the wider type from the start.
5. A container that is still empty is guessed to hold integers, or pairs, and so on. A wrong guess
   cannot go unnoticed, since something then fails to be typed.
"""

from typing import Any

from numba.core import errors, ir, typed_passes, types
from numba.core.compiler_machinery import register_pass

from plyforge.jit import diagnosis
from plyforge.jit.inference import operators  # noqa: F401 (it declares shortcuts)
from plyforge.jit.inference.coercion import coerce
from plyforge.jit.inference.conversions import common_type
from plyforge.jit.inference.inferer import Inferer, Probed, ResultNotKnown, completions, is_vague
from plyforge.jit.inference.statements import assignments

_MAX_ATTEMPTS = 40


@register_pass(mutates_CFG=True, analysis_only=False)
class InferTypes(typed_passes.NopythonTypeInference):
    _name = "plyforge_infer_types"

    def run_pass(self, state: Any) -> bool:
        unit, inferer = state.library, _Attempts(state).solve_recursion()
        for _, error in inferer.failures:
            if isinstance(error, ResultNotKnown):
                raise error
        if problems := list(inferer.problems()):
            raise diagnosis.report(problems, unit.kernel.function)
        if unit.result_type is None:
            unit.result_type = common_type(*inferer.results()) or types.none
        unit.may_return_none = inferer.may_return_none()
        state.typemap, state.return_type, state.calltypes = inferer.unify()
        state.typing_errors = None
        return True


class _Attempts:
    def __init__(self, state: Any) -> None:
        self._state = state
        self._attempts = 0
        self._other_results: list[Any] = []

    def _attempt(self, seeds: dict[str, Any]) -> Inferer:
        state = self._state
        self._attempts += 1
        inferer = Inferer(state, seeds)
        with state.typingctx.callstack.register(
            state.targetctx.target, inferer, state.func_id, state.args
        ):
            inferer.run()
        self._other_results += inferer.other_results
        return inferer

    def solve_recursion(self) -> Inferer:
        """Solve until the result agrees with what recursive calls are assumed to give."""
        from plyforge.jit.compiler import forget_callees

        unit = self._state.library
        first = inferer = self.solve({})
        while (assumed := unit.result_type) is not None:
            result = inferer.result_so_far() or types.none
            if inferer.root_failures():
                result = self._other_results.pop(0) if self._other_results else None
            elif self._state.return_type is not None and _are_numbers(assumed, result):
                break  # an annotation converts one kind of number to another
            elif assumed != types.int64:  # which may have been a mere guess
                result = common_type(assumed, result) or result
            if result in (assumed, None) or self._attempts >= _MAX_ATTEMPTS:
                break
            unit.result_type = result
            forget_callees(unit)
            inferer = self.solve({})
        return first if inferer.root_failures() and first.root_failures() else inferer

    def solve(self, seeds: dict[str, Any]) -> Inferer:
        inferer = self._attempt(seeds)
        while self._attempts < _MAX_ATTEMPTS and self._coerce(inferer):
            inferer = self._attempt(seeds)
        if (wider := inferer.widened_containers()).keys() - seeds.keys():
            return self.solve(wider | seeds)
        if any(map(is_vague, self._state.args)):
            parameters = (s for s in assignments(inferer.func_ir) if isinstance(s.value, ir.Arg))
            found = {s.value.index: inferer.type_of(s.target) for s in parameters}
            raise Probed(*(found.get(index) for index in range(len(self._state.args))))
        vague = inferer.first_vague()
        if vague is None:
            return inferer
        outcomes = []
        for guess in completions(inferer.type_of(vague)):
            outcomes.append(self.solve(seeds | {vague.name: guess}))
            is_harmless = len(outcomes[-1].root_failures()) <= len(inferer.root_failures())
            if is_harmless or self._attempts >= _MAX_ATTEMPTS:
                break
        return min(outcomes, key=lambda outcome: len(outcome.root_failures()))

    def _coerce(self, inferer: Inferer) -> bool:
        failed = [s for s, error in inferer.root_failures() if isinstance(error, errors.NumbaError)]
        return any([coerce(inferer.func_ir, statement, inferer.type_of) for statement in failed])  # noqa: C419


def _are_numbers(*kinds: Any) -> bool:
    return all(isinstance(kind, types.Number | types.Boolean) for kind in kinds)
