"""`alphabeta:evaluation=mine.py`: a user's `evaluate(pos)`, compiled into the search.

It becomes an evaluator of its own class, so a game can have any number of them. It is given a copy
of the position, and the search clamps what it returns. So no proof depends on it.
"""

import inspect
import math
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from plyforge.core import evaluator
from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game, State
from plyforge.core.options import Options
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import OptionError, PlayerFault, RulesError
from plyforge.files import os_errors_as, user_path
from plyforge.games.loader import UserGameLoader
from plyforge.games.user.definitions import exception_text
from plyforge.games.user.error_location import accepts_arguments, location_of
from plyforge.games.user.plain import PlainState
from plyforge.jit import Kernel, Record, announcing, bind, clone, field, kernel
from plyforge.jit.classes import classes_near
from plyforge.jit.fingerprint import fingerprint
from plyforge.jit.results import WholeNumberKernel
from plyforge.players.base import PlayerWrapper

# A tournament makes its players anew for each game, but need not load or compile them again.
_loaders: dict[tuple[Path, Game], UserGameLoader] = {}
_classes: dict[tuple[Game, str], type["_UserEvaluator"]] = {}


class UserEvaluation:
    """A user's function. Its parameters with numbers for defaults are options of the player."""

    def __init__(self, game: Game, given: object, options: Options) -> None:
        """`given` is the function, or the path of a script that defines `evaluate`."""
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
        key = self.game, fingerprint((self.function, types))
        if key not in _classes:
            _classes[key] = _evaluator_class(self.game, self.function, types)
        made = _classes[key]()
        for name, value in self.weights.items():
            setattr(made.weights, name, value)
        return made

    def __call__(self, state: State) -> float:
        """For the reference search of rules in plain Python."""
        assert isinstance(state, PlainState)
        pos = state.game.methods["copy"](state._pos)
        try:
            value = self.function(pos, **self.weights)
        except Exception as error:
            raise RulesError(exception_text(error)) from error
        if not isinstance(value, Real) or math.isnan(value):
            where = f"{location_of(self.function)}: {self.function.__name__}()"
            raise RulesError(f"{where} must return a number, not {value!r}")
        return float(value)


def _evaluate_in(given: str, game: Game) -> Any:
    path = user_path(given).absolute()
    loader = _loaders.get((path, game))
    if loader is None or not loader.is_current:
        loader = _loaders[path, game] = _load(path, game)
    if not hasattr(loader.module, "evaluate"):
        raise OptionError(f"{given} defines no function evaluate(pos)")
    return loader.module.evaluate


def _load(path: Path, game: Game) -> UserGameLoader:
    """The file, and a game's file that it imports, see the game's own values in `option`."""
    with os_errors_as(f"cannot read the evaluation {path}", OptionError):
        path.open("rb").close()
    options = Options(path.name, game.origin.options)
    options.declared = {option.name: option for option in game.origin.declared}
    loader = UserGameLoader(path, options)
    function = getattr(loader.module, "evaluate", None)
    if isinstance(game, CompiledGame) and inspect.isfunction(function):
        # The compiler looks for a position's methods in the classes that the file has loaded.
        position = game.rules.Position
        if position.__name__ not in [cls.__name__ for cls in classes_near(function)]:
            vars(loader.module)["_Position"] = position
    return loader


class _UserEvaluator(Record):
    tables: int  # the address of the endgame tables that the game's `probe_tables` reads, or 0

    # `_evaluator_class` gives these their true types.
    weights: Any = field(Record)
    plain: Any = field(Record)  # a built-in game's position, as the user's function sees it


def _evaluator_class(
    game: CompiledGame, function: Any, types: Mapping[str, type]
) -> type[_UserEvaluator]:
    description, weighed = game.description, _passing_weights(function, list(types))
    weights = Record._with_fields(**{name: field(kind) for name, kind in types.items()})
    seen = description.plain_board.record if description.plain_board else game.Position
    with announcing(f"an evaluation for {game.name}"):
        weighed.entry(seen, weights)  # so a mistake is reported at once, and not from the search
    fields = {"weights": field(weights)}
    answers: dict[Any, Any] = {}
    if description.probe_tables:
        answers[evaluator.probe_tablebase] = description.probe_tables
    if description.plain_board is None:

        @kernel
        def evaluate(own: _UserEvaluator, pos: Any, ply: int) -> int:
            return weighed(clone(pos), own.weights)

    else:
        record, fill = description.plain_board
        fields["plain"] = field(record)

        @kernel
        def evaluate(own: _UserEvaluator, pos: Any, ply: int) -> int:
            fill(pos, own.plain)
            return weighed(own.plain, own.weights)

    return bind(_UserEvaluator._with_fields(**fields), answers | {evaluator.evaluate: evaluate})


def _passing_weights(function: Any, names: list[str]) -> Kernel[..., int]:
    """A kernel of a position and a record of weights. A kernel's calls cannot unpack keywords."""
    keywords = "".join(f", {name}=weights.{name}" for name in names)
    scope = {"__name__": __name__, "evaluate": WholeNumberKernel(function)}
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
