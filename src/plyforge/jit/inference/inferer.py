"""One run of Numba's type constraints, which goes on past errors. `solving` says what it mends."""

import operator
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from numba.core import errors, ir, typeinfer, types

from plyforge.errors import CompileError
from plyforge.jit import diagnosis
from plyforge.jit.diagnosis import Problem, Uncompilable
from plyforge.jit.inference import explanations
from plyforge.jit.inference.conversions import common_type
from plyforge.jit.inference.generics import present, widened, without_none
from plyforge.jit.inference.statements import assignments, operands_of, operation_in, sources_of
from plyforge.jit.results import WholeNumbersKernel
from plyforge.jit.runtime.collection import Collection

_GUESSES = (
    types.int64,
    types.UniTuple(types.int64, 2),
    types.UniTuple(types.int64, 3),
    types.float64,
    types.List(types.int64),
)


class Interruption(Exception):
    """Ends the compiling of a kernel, to tell the inference of its caller something."""


class ResultNotKnown(Interruption):
    """A kernel is called while it is being compiled. The argument is its compilation unit."""


class Probed(Interruption):
    """The arguments are the types of a probed kernel's parameters, as it has refined them."""


class _Mismatch(Exception):
    """The arguments are two types that one variable would have to hold."""


class _Untyped(NamedTuple):
    statement: Any
    error: Exception


class _Unifier:
    """A typing context whose variables can hold what `common_type` allows."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_static_getitem(self, value: Any, index: Any) -> Any:
        """Numba would type this for a tuple that may be None, and then fail to lower it."""
        is_optional = isinstance(value, types.Optional)
        return None if is_optional else self._context.resolve_static_getitem(value, index)

    def unify_pairs(self, first: Any, second: Any) -> Any:
        shared = common_type(first, second)
        if shared is None:
            raise _Mismatch(first, second)
        return shared


class _Display:
    """The constraint of a tuple or a list that is written out."""

    def __init__(self, statement: Any) -> None:
        self._statement, self.loc = statement, statement.loc

    def __call__(self, inferer: "Inferer") -> None:
        kinds = [inferer.type_of(item) for item in operands_of(self._statement)]
        if None in kinds:
            return
        if self._statement.value.op == "build_list":
            item = common_type(types.undefined, *map(widened, kinds))
            if item is None:
                raise errors.TypingError("the items differ")
            inferer.add_type(self._statement.target.name, types.List(item), self.loc)
        elif all(kind.is_precise() for kind in kinds):
            whole = types.BaseTuple.from_types([widened(kind) for kind in kinds])
            inferer.add_type(self._statement.target.name, whole, self.loc)


def is_vague(kind: Any) -> bool:
    return isinstance(kind, types.List | Collection) and not kind.is_precise()


class Inferer(typeinfer.TypeInferer):
    """One attempt. `seeds` has the types that are guessed for some variables."""

    def __init__(self, state: Any, seeds: dict[str, Any]) -> None:
        super().__init__(_Unifier(state.typingctx), state.func_ir, errors.WarningsFixer(Warning))
        self.unit = state.library
        self.failures: list[_Untyped] = []
        self.other_results: list[Any] = []  # what a recursive call may give, if not what is assumed
        self._steps: list[tuple[Any, Any]] = []
        self._untypable: list[_Untyped] = []
        self._is_settled = False
        for index, name in enumerate(state.func_ir.arg_names):
            self.seed_argument(name, index, state.args[index])
        self.build_constraint()
        for name, kind in seeds.items():
            self.add_type(name, kind, None)

    def type_of(self, variable: Any) -> Any:
        return self.typevars[variable.name].type

    def constrain_statement(self, statement: Any) -> None:
        constraints = self.constraints.constraints
        known = len(constraints)
        operation, node = operation_in(statement)
        given = self.typevars[f"arg.{node.name}"].type if isinstance(node, ir.Arg) else None
        try:
            if operation in ("build_list", "build_tuple"):
                constraints.append(_Display(statement))
            elif is_vague(given):
                self.add_type(statement.target.name, given, statement.loc)
            else:
                super().constrain_statement(statement)
        except (errors.NumbaError, ValueError) as error:
            self._untypable.append(_Untyped(statement, error))
        self._steps += [(statement, constraint) for constraint in constraints[known:]]

    def resolve_call(self, called: Any, arguments: Any, keywords: Any) -> Any:
        is_early = getattr(called, "callee", None) is present and not self._is_settled
        if is_early and arguments[0] == types.none:
            raise errors.TypingError("a later assignment may yet give it a type")
        return super().resolve_call(called, arguments, keywords)

    def _propagate(self) -> None:
        before = None
        while before != (before := self.get_state_token()):
            self.failures = list(self._untypable)
            for statement, constraint in self._steps:
                try:
                    constraint(self)
                except MemoryError:
                    raise
                except Exception as error:  # on what it does not support, Numba fails in many ways
                    self.failures.append(_Untyped(statement, error))

    def run(self) -> None:
        self._propagate()
        while self._refine_backwards() or self._probe() or self._assume_result() or self._settle():
            self._propagate()

    def _settle(self) -> bool:
        was_settled, self._is_settled = self._is_settled, True
        return bool(self.failures) and not was_settled

    def _refine(self, variable: Any, kind: Any) -> bool:
        """Make a container able to hold what one of another type does. Says whether it changed."""
        before, is_locked = self.type_of(variable), self.typevars[variable.name].locked
        is_alike = isinstance(before, types.List | Collection) and type(before) is type(kind)
        if is_alike and kind.is_precise() and not is_locked:
            with suppress(errors.TypingError, _Mismatch):
                self.add_type(variable.name, kind, variable.loc)
        return bool(self.type_of(variable) != before)

    def _refine_backwards(self) -> bool:
        result = self.result_so_far()
        demands = [(variable, result) for variable in self._get_return_vars()]
        for block in self.blocks.values():
            demands += [demand for statement in block.body for demand in self._demands(statement)]
        changes = [self._refine(variable, without_none(kind)) for variable, kind in demands]
        return any(changes)

    def _demands(self, statement: Any) -> Iterator[tuple[Any, Any]]:
        """The type that a statement needs of each container that it uses, where that is known."""
        operation, node = operation_in(statement)
        operands = operands_of(statement)
        result = self.type_of(statement.target) if isinstance(statement, ir.Assign) else None
        yield from ((source, result) for source in sources_of(statement))
        match operation, [self.type_of(operand) for operand in operands]:
            case "binop" | "inplace_binop", kinds if node.fn is not operator.contains:
                yield from ((operand, result) for operand in operands)  # `[None] * 9`
                for operand, kind, other in zip(operands, kinds, kinds[::-1], strict=True):
                    if is_vague(kind):  # `path + [step]`
                        yield operand, other
            case "setitem" | "static_setitem", [types.List(), types.Integer(), item] if (
                item is not None
            ):
                yield operands[0], types.List(widened(item))
            case "getitem" | "static_getitem", [types.List(), *_] if result is not None:
                if not isinstance(self.type_of(operands[-1]), types.SliceType):
                    yield operands[0], types.List(result)
            case "build_list", _ if isinstance(result, types.List):
                yield from ((operand, result.dtype) for operand in operands)
            case "call", [_] if getattr(self.type_of(node.func), "typing_key", 0) == "list.append":
                yield operands[0], self.type_of(node.func).this.dtype

    def _probe(self) -> bool:
        for statement in assignments(self.func_ir):
            operation, node = operation_in(statement)
            callee: Any = (
                getattr(self.type_of(node.func), "callee", None) if operation == "call" else None
            )
            kinds = [self.type_of(argument) for argument in node.args] if callee else []
            if None in kinds or not any(map(is_vague, kinds)):
                continue
            try:
                callee.resolve(tuple(kinds))
            except Probed as probed:
                if any(list(map(self._refine, node.args, probed.args))):
                    return True
            except (Interruption, CompileError, Uncompilable, errors.TypingError):
                continue
        return False

    def _assume_result(self) -> bool:
        waiting = [error.args[0] for _, error in self.failures if isinstance(error, ResultNotKnown)]
        if self.unit not in waiting or self.unit.result_type is not None:
            return False
        known = self.result_so_far()
        self.unit.result_type, *self.other_results = (
            _GUESSES if known is None else completions(known)
        )
        return True

    def results(self) -> list[Any]:
        kinds = [self.type_of(variable) for variable in self._get_return_vars()]
        kinds = [kind for kind in kinds if kind is not None]
        if isinstance(self.unit.kernel, WholeNumbersKernel) and len(set(kinds)) > 1:
            # Nothing will write to these, so an array may be copied into a list.
            return [k.copy(readonly=True) if isinstance(k, types.Array) else k for k in kinds]
        return kinds

    def result_so_far(self) -> Any:
        result = common_type(*self.results())
        return None if result is None else types.unliteral(result)

    def first_vague(self) -> Any:
        """The variable of a container that is made with nothing to show its type, or None.

        One that has no methods called on it comes first, since it may be what another is to hold.
        """
        operations = [(operation_in(s), s.target) for s in assignments(self.func_ir)]
        owners = {node.value.name for (name, node), _ in operations if name == "getattr"}
        made = [target for (name, _), target in operations if name in ("build_list", "call")]
        vague = [target for target in made if is_vague(self.type_of(target))]
        return min(vague, key=lambda v: (v.name in owners, v.name[0].isalpha()), default=None)

    def widened_containers(self) -> dict[str, Any]:
        """If types clash, that of each container which has two sources.

        A loop over a constant that later turns out to be a list has the iterators of both.
        """
        if not any(isinstance(error, _Mismatch) for _, error in self.failures):
            return {}
        joined = (s.target for s in assignments(self.func_ir) if operation_in(s)[0] == "phi")
        kinds = {variable.name: self.type_of(variable) for variable in joined}
        containers = types.List | types.Array | Collection
        return {n: k for n, k in kinds.items() if isinstance(k, containers) and k.is_precise()}

    def root_failures(self) -> list[_Untyped]:
        """Those that do not just follow from another."""

        def is_root(statement: Any) -> bool:
            operation, node = operation_in(statement)
            used = [*operands_of(statement), *([node.func] if operation == "call" else [])]
            kinds = [self.type_of(variable) for variable in used]
            return None not in kinds and types.undefined not in kinds

        return [failure for failure in self.failures if is_root(failure.statement)]

    def may_return_none(self) -> bool:
        """Whether it writes None as a result, and does not only pass on what it has been given."""
        copies = {s.target.name: sources_of(s) for s in assignments(self.func_ir)}
        reached = list(self._get_return_vars())
        for variable in reached:
            reached += [source for source in copies.get(variable.name, ()) if source not in reached]
        written = (s.target for s in assignments(self.func_ir) if isinstance(s.value, ir.Const))
        return any(
            self.type_of(variable) == types.none for variable in written if variable in reached
        )

    def get_return_type(self, typemap: Any) -> Any:
        return self.unit.result_type

    def problems(self) -> Iterator[Problem]:
        for statement, error in self.root_failures():
            if isinstance(error, CompileError):
                yield from diagnosis.problems_in(error)
            else:
                yield self._problem(statement, error)
        for block in self.blocks.values():
            for statement in block.find_insts(ir.SetAttr):
                owner, value = self.type_of(statement.target), self.type_of(statement.value)
                if value is not None and statement.attr in getattr(owner, "fields", ()):
                    is_record = isinstance(owner, types.Record)
                    field = owner.typeof(statement.attr) if is_record else None
                    if advice := explanations.wrong_field_value(field, value):
                        yield _at(statement.loc, advice)
        yield from self._differing_results()

    def _problem(self, statement: Any, error: Exception) -> Problem:
        place = statement.loc
        if isinstance(error, Uncompilable):
            return _at(place, error.args)
        if isinstance(error, _Mismatch) and sources_of(statement):
            places = [self.typevars[source.name].define_loc for source in sources_of(statement)]
            place = max(filter(None, places), key=lambda loc: loc.line, default=place)
            return _at(place, explanations.two_types(statement.target.name, *error.args))
        return _at(place, explanations.explain(self.func_ir, statement, self.type_of))

    def _differing_results(self) -> Iterator[Problem]:
        variables = [v for v in self._get_return_vars() if self.type_of(v) is not None]
        so_far = None
        for variable, kind in zip(variables, self.results(), strict=True):
            shared = kind if so_far is None else common_type(so_far, kind)
            if shared is None:
                yield _at(variable.loc, explanations.two_results(so_far, kind))
                return
            so_far = shared


def _at(place: Any, advice: tuple[str, str]) -> Problem:
    return Problem(place.filename, place.line, *advice)


def completions(vague: Any) -> list[Any]:
    """The types that an imprecise one may stand for, the likeliest first."""
    if vague.is_precise():
        return [vague]
    if isinstance(vague, types.List):
        return [types.List(item) for item in completions(vague.dtype)]
    if isinstance(vague, Collection):
        keys, *others = map(completions, vague.members)
        rest = [[value] for value in others[0]] if others else [[]]
        return [type(vague)(key, *values) for values in rest for key in keys[:-1] or keys]
    return list(_GUESSES)
