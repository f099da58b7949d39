"""Hooks: calls in generic kernels that the type of their first argument answers.

The one alpha-beta calls `play(pos, move)`. `play` is a hook, and `pos` is a record class to which
`bind` attached a game's own kernels, so each game gets a search with its rules inlined.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from plyforge.jit.diagnosis import CompileReport, report
from plyforge.jit.fingerprint import fingerprint
from plyforge.jit.kernels import Callee, Kernel
from plyforge.jit.records import Record, field

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

P = ParamSpec("P")
R = TypeVar("R")
RecordT = TypeVar("RecordT", bound=Record)

Answer = Kernel[Any, Any] | int

_TAG = "_bound_"
_answers_by_tag: dict[str, Mapping["Hook[Any, Any]", Answer]] = {}


class Hook(Kernel[P, R]):
    """A kernel whose body is only a default, used where the record binds nothing in its place."""

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit import compiler, linker

        answer = _answers(argument_types[0].fields).get(self, self)
        if isinstance(answer, int):
            return compiler.call_constant(answer, argument_types)
        try:
            call = compiler.call_kernel(answer, argument_types, compiler.annotated_result(self))
        except CompileReport as error:
            raise _with_all_problems(error, answer, argument_types[0]) from error.__cause__
        if answer is not self:
            linker.share_if_large(compiler.unit_of(answer, call.argument_types))
        return call


def _with_all_problems(
    error: CompileReport, failed: Kernel[Any, Any], record: Any
) -> CompileReport:
    """The error, with whatever else does not compile in the record's answers."""
    from plyforge.jit import compiler

    problems = list(error.args)
    for asked, answer in _answers(record.fields).items():
        if isinstance(answer, Kernel):
            argument_types = (record, *compiler.annotated_arguments(asked)[1:])
            try:
                compiler.call_kernel(answer, argument_types, compiler.annotated_result(asked))
            except CompileReport as other:
                problems += other.args
    return report(problems, failed.function)


def hook(default: Callable[P, R]) -> Hook[P, R]:
    """Declare a hook. Its first argument is a record, and its body is the default."""
    return Hook(default)


def bind(record: type[RecordT], answers: Mapping[Hook[Any, Any], Answer]) -> type[RecordT]:
    """A subclass of `record` on which each hook calls the given kernel, or is the given number.

    The subclass gains an empty field named after the fingerprint of the answers. That makes it a
    type of its own, and puts the code of every answer into the cache key of whatever takes it.
    """
    tag = _TAG + fingerprint(list(answers.items()))[:24]
    _answers_by_tag.setdefault(tag, dict(answers))
    return record._with_fields(**{tag: field(int, 0)})


def _answers(field_names: Mapping[str, object]) -> dict[Hook[Any, Any], Answer]:
    tags = (name for name in field_names if name.startswith(_TAG))
    return {hook: answer for tag in tags for hook, answer in _answers_by_tag[tag].items()}


class _Offers(Callee[[Record | type[Record], Hook[Any, Any]], bool]):
    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit.compiler import call_constant

        record, asked = argument_types
        return call_constant(asked.callee in _answers(record.fields), argument_types)


@_Offers
def offers(record: Record | type[Record], asked: Hook[Any, Any], /) -> bool:
    """Whether the record has its own answer to a hook. In a kernel this is a constant."""
    return asked in _answers(record._fields)
