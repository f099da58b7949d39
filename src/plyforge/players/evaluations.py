"""`alphabeta:evaluation=mine.py`: a user's `evaluate(pos)`, compiled into the search.

It becomes an evaluator of its own class, so a game can have any number of them. It is given a copy
of the position, and what it returns is rounded and clamped. So no proof depends on it.
"""

import functools
import inspect
import math
import random
import statistics
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from plyforge.core import evaluator
from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame
from plyforge.core.contract import EVALUATION_LIMIT
from plyforge.core.game import Game, State
from plyforge.core.options import Options
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import OptionError, PlayerFault, RulesError
from plyforge.files import os_errors_as, user_path
from plyforge.games.loader import UserGameLoader
from plyforge.games.user.definitions import exception_text, split_definition
from plyforge.games.user.error_location import accepts_arguments, location_of
from plyforge.games.user.plain import PlainState
from plyforge.jit import Kernel, Record, announcing, bind, clone, field, kernel
from plyforge.jit.classes import classes_near
from plyforge.jit.diagnosis import CompileReport, Problem
from plyforge.jit.fingerprint import fingerprint
from plyforge.players.base import PlayerWrapper

if TYPE_CHECKING:
    from plyforge.jit.compiler import ResolvedCall

_SAMPLE_GAMES, _SAMPLE_PLIES = 4, 100
_MIN_SIZE_TO_ROUND = 10

# A tournament makes its players anew for each game, but need not load or compile them again.
_loaders: dict[tuple[Path, Game], UserGameLoader] = {}
_compiled: dict[tuple[Game, str], "_CompiledEvaluation"] = {}


class UserEvaluation:
    """A user's function. Its parameters with numbers for defaults are options of the player."""

    def __init__(self, game: Game, given: object, options: Options) -> None:
        """`given` is the function, its `FILE:NAME`, or a file that calls it `evaluate`."""
        function: Any = given if callable(given) else _evaluate_in(str(given), game)
        function = function.function if isinstance(function, Kernel) else function
        if not (inspect.isfunction(function) and accepts_arguments(function, 1)):
            where = location_of(function) or repr(function)
            raise OptionError(f"{where}: an evaluation is a plain function evaluate(pos)")
        self.game, self.function = game, function
        parameters = list(inspect.signature(function).parameters.values())[1:]
        self.weights: dict[str, Any] = {
            parameter.name: options.take(parameter.name, parameter.default, "of the evaluation")
            for parameter in parameters
            if type(parameter.default) in (bool, int, float)
            and parameter.name not in options.declared
        }

    def evaluator(self) -> Record:
        """For the compiled search. The weights are data, so other values need no new compile."""
        assert isinstance(self.game, CompiledGame)
        types = {name: type(value) for name, value in self.weights.items()}
        function = _with_globals(self.function, _missing_class(self.game, self.function))
        key = self.game, fingerprint((function, types))
        if key not in _compiled:
            _compiled[key] = _compile(self.game, function, types)
        made = _compiled[key].record()
        for name, value in self.weights.items():
            setattr(made.weights, name, value)
        self._require_roundable(made, _compiled[key].unrounded)
        return made

    def _require_roundable(self, made: Record, unrounded: Kernel[Any, float]) -> None:
        """The search counts in whole numbers, which would leave nothing of values such as 0.3."""
        values = []
        for state in _sample_states(self.game):
            with suppress(RulesError):  # the search reports it, if it meets it
                values.append(unrounded(made, state.record))
        sizes = [abs(value) for value in values if value and math.isfinite(value)]
        if any(size % 1 for size in sizes) and statistics.median(sizes) < _MIN_SIZE_TO_ROUND:
            raise OptionError(
                f"{self._where} returns small fractions, typically {statistics.median(sizes):.2g}, "
                "and the search rounds to whole numbers. Multiply by 100 or more, or round() them"
            )

    @property
    def _where(self) -> str:
        return f"{location_of(self.function)}: {self.function.__name__}()"

    def __call__(self, state: State) -> float:
        """For the reference search of rules in plain Python."""
        assert isinstance(state, PlainState)
        pos = state.game.methods["copy"](state._pos)
        try:
            value = self.function(pos, **self.weights)
        except Exception as error:
            raise RulesError(exception_text(error)) from error
        if not isinstance(value, Real) or math.isnan(value):
            raise RulesError(f"{self._where} must return a number, not {value!r}")
        return float(value)


@functools.cache
def _sample_states(game: Game) -> list[Any]:
    """Those of a few random games, the same every time."""
    rng, states = random.Random(0), []
    for _ in range(_SAMPLE_GAMES):
        state = game.start().after_rolls(rng)
        for _ in range(_SAMPLE_PLIES):
            if state.outcome is not None:
                break
            states.append(state)
            state = state.play(rng.choice(state.legal_moves())).after_rolls(rng)
    return states


def _evaluate_in(given: str, game: Game) -> Any:
    file, name = split_definition(given)
    path, name = user_path(file).absolute(), name or "evaluate"
    loader = _loaders.get((path, game))
    if loader is None or not loader.is_current:
        loader = _loaders[path, game] = _load(path, game)
    if (function := getattr(loader.module, name, None)) is None:
        raise OptionError(f"{file} defines no function {name}(pos)")
    if isinstance(game, CompiledGame) and inspect.isfunction(function):
        vars(loader.module).update(_missing_class(game, function))  # for its neighbours too
    return function


def _load(path: Path, game: Game) -> UserGameLoader:
    """The file, and a game's file that it imports, see the game's own values in `option`."""
    with os_errors_as(f"cannot read the evaluation {path}", OptionError):
        path.open("rb").close()
    options = Options(path.name, game.origin.options)
    options.declared = {option.name: option for option in game.origin.declared}
    return UserGameLoader(path, options)


def _missing_class(game: CompiledGame, function: FunctionType) -> dict[str, type]:
    """The compiler looks for a position's methods in the classes among a function's globals."""
    position, known = game.rules.Position, [cls.__name__ for cls in classes_near(function)]
    is_needed = game.description.plain_board is None and position.__name__ not in known
    return {"_Position": position} if is_needed else {}


def _with_globals(function: FunctionType, extra: dict[str, type]) -> FunctionType:
    """The function and its helpers as if there were more globals. The user's own are left alone."""
    if not extra:
        return function
    names = function.__globals__ | extra

    def moved(old: FunctionType) -> FunctionType:
        new = FunctionType(old.__code__, names, old.__name__, old.__defaults__, old.__closure__)
        new.__kwdefaults__, new.__annotations__ = old.__kwdefaults__, old.__annotations__
        vars(new).update(vars(old))
        return new

    for name, helper in function.__globals__.items():
        if isinstance(helper, FunctionType) and helper.__globals__ is function.__globals__:
            names[name] = moved(helper)
    return moved(function)


class _UserEvaluator(Record):
    tables: int  # the address of the endgame tables that the game's `probe_tables` reads, or 0

    # `_compile` gives these their true types.
    weights: Any = field(Record)
    plain: Any = field(Record)  # a built-in game's position, as the user's function sees it


class _CompiledEvaluation(NamedTuple):
    """An evaluator's class, and the user's function as a kernel of one of those and a position."""

    record: type[_UserEvaluator]
    unrounded: Kernel[Any, float]


def _compile(game: CompiledGame, function: Any, types: Mapping[str, type]) -> _CompiledEvaluation:
    description, weighed = game.description, _passing_weights(function, list(types))
    weights = Record._with_fields(**{name: field(kind) for name, kind in types.items()})
    fields = {"weights": field(weights)}
    if description.plain_board is None:

        @kernel
        def unrounded(own: _UserEvaluator, pos: Any) -> float:
            return weighed(clone(pos), own.weights)

    else:
        record, fill = description.plain_board
        fields["plain"] = field(record)

        @kernel
        def unrounded(own: _UserEvaluator, pos: Any) -> float:
            fill(pos, own.plain)
            return weighed(own.plain, own.weights)

    @kernel
    def evaluate(own: _UserEvaluator, pos: Any, ply: int) -> int:
        value = unrounded(own, pos)
        if math.isnan(value):
            raise RulesError("it returned NaN")
        return round(max(-EVALUATION_LIMIT, min(value, EVALUATION_LIMIT)))

    answers: dict[Any, Any] = {evaluator.evaluate: evaluate}
    if description.probe_tables:
        answers[evaluator.probe_tablebase] = description.probe_tables
    bound = bind(_UserEvaluator._with_fields(**fields), answers)
    try:
        with announcing(f"an evaluation for {game.name}"):
            unrounded.entry(bound, game.Position)  # so a mistake is reported before any search
    except CompileReport as report:
        raise CompileReport(*(_advised(problem, game) for problem in report.args)) from None
    return _CompiledEvaluation(bound, unrounded)


def _advised(problem: Problem, game: Game) -> Problem:
    """Nobody can add a field to a built-in game's position, which is easily taken for a `State`."""
    plain = game.description.plain_board
    if plain is None or not problem.remedy.startswith("Declare"):
        return problem
    fields = ", ".join(plain.record._fields)
    return problem._replace(remedy=f"Here pos is not a State. Its only fields are {fields}.")


class _NumberKernel(Kernel[..., float]):
    """A user's kernel that must return a number on every path."""

    def resolve(self, argument_types: tuple[Any, ...]) -> "ResolvedCall":
        from plyforge.jit import compiler

        return compiler.call_kernel(self, argument_types, compiler.RESULT_TYPES["float"])


def _passing_weights(function: Any, names: list[str]) -> Kernel[..., float]:
    """A kernel of a position and a record of weights. A kernel's calls cannot unpack keywords."""
    keywords = "".join(f", {name}=weights.{name}" for name in names)
    scope = {"__name__": __name__, "evaluate": _NumberKernel(function)}
    return kernel(eval(f"lambda pos, weights: evaluate(pos{keywords})", scope))


class EvaluatingPlayer(PlayerWrapper):
    """An error in its evaluation is the player's fault, so it costs a game and not the event."""

    def __init__(self, searcher: Player) -> None:
        super().__init__(searcher)
        self.review_nodes = searcher.review_nodes

    def search(self, request: SearchRequest) -> Analysis:
        try:
            return super().search(request)
        except RulesError as error:
            if str(error).startswith(f"{self.game.origin.source}:"):  # the rules are at fault
                raise
            raise PlayerFault("crash", f"{self.name}'s evaluation failed: {error}") from error
