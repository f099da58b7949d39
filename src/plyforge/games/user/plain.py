"""Games in unrestricted Python: one small class, searched slowly by the textbook algorithms.

    class Position:
        def __init__(self): ...       # the start
        def moves(self): ...          # the legal moves, which may be any objects
        def play(self, move): ...     # changes this position, or returns the next
        def to_move(self): ...        # FIRST or SECOND, or CHANCE for a roll
        def outcome(self): ...        # ONGOING, FIRST_WINS, SECOND_WINS or DRAW

`_Defaults` has the methods that the class may add.
"""

from __future__ import annotations

import copy
import hashlib
import itertools
import math
from collections.abc import Hashable, Iterable
from functools import cached_property
from numbers import Real
from types import ModuleType
from typing import Any, Self

from plyforge.core import contract
from plyforge.core.board_view import Grid
from plyforge.core.compiled import WINNERS
from plyforge.core.game import SIDES, Game, Origin, Outcome, Side, State
from plyforge.core.notation import legal_in_words
from plyforge.errors import (
    IllegalMoveError,
    MoveError,
    PositionError,
    RulesError,
    UnreadableMoveError,
    brief,
)
from plyforge.games.user.chance import NO_OUTCOME, WEIGHT_RANGE
from plyforge.games.user.determinism import canonical, overrides, require_same_replay
from plyforge.games.user.error_location import (
    accepts_arguments,
    definition_error,
    locating_errors,
    location_of,
)
from plyforge.games.user.guards import RANGES, out_of_range
from plyforge.games.user.overflow import checking_attributes
from plyforge.games.user.validation import missing_parts, validate_constants
from plyforge.jit import Hook, Record

_REQUIRED = [hook.name for hook in contract.REQUIRED]
_FIRST_REPLAY = 512  # moves played before determinism is first checked again


class _Defaults:
    """The default for each optional method of a user's `Position`."""

    def copy(self: Any) -> Any:
        """A position that `play` can change without changing this one."""
        return copy.deepcopy(self)

    def key(self: Any) -> object:
        """Data that is equal in two positions exactly when they are the same position."""
        return self

    def no_moves(self: Any) -> int:
        """The result when there is no legal move."""
        return contract.SECOND_WINS if self.to_move() == contract.FIRST else contract.FIRST_WINS

    def weight(self: Any, move: Any) -> float:
        """In a game with chance, how likely an outcome is beside the others."""
        return 1

    def evaluate(self: Any) -> float:
        """How well the side to move stands, as a whole number."""
        return 0

    def move_text(self: Any, move: Any) -> str:
        """A move's printed form: one word."""
        return "-".join(map(str, move)) if isinstance(move, tuple | list) else str(move)

    def draw(self: Any) -> str:
        """The board as lines of text."""
        return str(self) if overrides(self, "__str__") else f"Position({canonical(self)})"

    def board_grid(self: Any) -> Grid | None:
        """The board for the web app and diagrams, if it is not to be worked out from `draw`."""
        return None


_RETURN_TYPES: dict[str, Any] = {
    "moves": Iterable,
    **dict.fromkeys(("play", "to_move", "outcome", "copy", "key", "no_moves"), object),
    "weight": Real,
    "evaluate": Real,
    "move_text": str,
    "draw": str,
    "board_grid": Grid | None,
}
"""The methods of the rules, and what each must return."""


def is_plain(rules: ModuleType) -> bool:
    """Whether a module holds its rules in the methods of an ordinary class."""
    position = getattr(rules, "Position", None)
    is_ordinary = isinstance(position, type) and not issubclass(position, Record)
    return is_ordinary and any(hasattr(position, name) for name in _REQUIRED)


class PlainGame(Game):
    """A game whose module is one for which `is_plain` holds."""

    def __init__(self, origin: Origin, rules: ModuleType) -> None:
        if missing := missing_parts(_REQUIRED, dir(rules.Position)):
            raise definition_error(rules, "Position", f"Position lacks a method: {missing}")
        if not accepts_arguments(rules.Position, 0):
            problem = "Position() must give the start, with no arguments"
            raise definition_error(rules, "Position", problem)
        validate_constants(rules)
        super().__init__(origin, rules, can_evaluate=hasattr(rules.Position, "evaluate"))
        self.rules = rules
        self._moves_played = itertools.count(1)
        names = (name for name in _RETURN_TYPES if name != "weight" or self.has_chance)
        self.methods = {name: self._method(name) for name in names}
        moves, key = self.methods["moves"], self.methods["key"]
        self.list_moves = locating_errors(lambda pos: list(moves(pos)), origin.source, "moves")
        self.key_text = locating_errors(lambda pos: canonical(key(pos)), origin.source, "key")

    def _method(self, name: str) -> Any:
        method = getattr(self.rules.Position, name, getattr(_Defaults, name, None))
        parameters = ["self", "move"] if name in ("play", "move_text", "weight") else ["self"]
        if not (callable(method) and accepts_arguments(method, len(parameters))):
            problem = f"Position.{name} must be a method {name}({', '.join(parameters)})"
            raise definition_error(self.rules, "Position", problem)
        method = checking_attributes(method) if name == "play" else method
        return locating_errors(method, str(self.rules.__file__), name, _RETURN_TYPES[name])

    def checked_call(self, hook: Hook[Any, Any], pos: Any) -> int:
        """Call a method that must return a number in the same range as the compiled hook."""
        method, (low, high, _) = self.methods[hook.name], RANGES[hook]
        result = method(pos)
        is_roll = self.has_chance and hook is contract.to_move and result == contract.CHANCE
        if not is_roll and result not in range(low, high + 1):
            problem = f"{hook.name}() {out_of_range(hook, repr(result))}"
            raise RulesError(f"{location_of(method)}: {problem}")
        return int(result)

    def count_move(self, state: PlainState) -> None:
        """Replay the game that led to a state, each time the number of moves played has doubled."""
        plays = next(self._moves_played)
        if plays >= _FIRST_REPLAY and plays.bit_count() == 1:
            require_same_replay(state, self.start, self.rules)

    def start(self) -> PlainState:
        begin = locating_errors(self.rules.Position, str(self.rules.__file__), "Position")
        return PlainState(self, begin(), None, None)

    def position(self, text: str) -> PlainState:
        """A position is written as the moves that lead to it."""
        try:
            return self.start().play_all(text)
        except MoveError as error:
            raise PositionError(f"bad {self.name} position {brief(text)}: {error}") from None


class PlainState(State):
    game: PlainGame

    def __init__(
        self, game: PlainGame, pos: Any, previous: Self | None, last_move: str | None
    ) -> None:
        self.game = game
        self._pos = pos
        self.previous = previous
        self.last_move = last_move

    @cached_property
    def _hash(self) -> bytes:
        return hashlib.blake2b(self.game.key_text(self._pos).encode(), digest_size=16).digest()

    @property
    def key(self) -> int:
        return int.from_bytes(self._hash[:8], "little", signed=True)

    @cached_property
    def _turn(self) -> int:
        return self.game.checked_call(contract.to_move, self._pos)

    @property
    def _awaits_roll(self) -> bool:
        return self.game.has_chance and self._turn == contract.CHANCE

    @property
    def to_move(self) -> Side:
        return "first" if self._awaits_roll else SIDES[self._turn]

    @property
    def is_chance(self) -> bool:
        return self._awaits_roll and self.outcome is None

    def _weights(self) -> list[float]:
        return list(map(self._weight, self._moves.values()))

    def _weight(self, move: Any) -> float:
        weight = self.game.methods["weight"]
        if not 0 <= (value := float(weight(self._pos, move))) < math.inf:
            raise RulesError(f"{location_of(weight)}: weight() {WEIGHT_RANGE}")
        return value

    @cached_property
    def _result(self) -> int:
        return self.game.checked_call(contract.outcome, self._pos)

    @cached_property
    def _moves(self) -> dict[str, Any]:
        """The legal moves by their printed forms."""
        moves = self.game.list_moves(self._pos) if self._result == contract.ONGOING else []
        if moves and self._awaits_roll:
            moves = list(filter(self._weight, moves))
        by_text = {self.game.methods["move_text"](self._pos, move): move for move in moves}
        if len(by_text) < len(moves):
            location = location_of(self.game.methods["moves"])
            raise RulesError(f"{location}: two of the moves are printed alike: {moves}")
        return by_text

    @cached_property
    def outcome(self) -> Outcome | None:
        if self._result != contract.ONGOING:
            winner = WINNERS.get(self._result)
            return Outcome(winner, "win" if winner else "draw")
        if self._moves:
            return None
        if self._awaits_roll and not hasattr(self._pos, "no_moves"):
            raise RulesError(f"{location_of(self.game.methods['moves'])}: moves() {NO_OUTCOME}")
        result = self.game.checked_call(contract.no_moves, self._pos)
        return Outcome(WINNERS.get(result), "no-moves")

    @property
    def position(self) -> str:
        return " ".join(self.moves)

    def legal_moves(self) -> list[str]:
        return list(self._moves)

    def read_move(self, text: str) -> str:
        if not isinstance(text, str):
            raise UnreadableMoveError(f"a move is a string, not {text!r}")
        if text in self._moves:
            return text
        self._require_turn(text)
        for move in self._moves:
            if move.lower() == text.strip().lower():
                return move
        raise IllegalMoveError(f"cannot play {brief(text)}: {legal_in_words(self.legal_moves())}")

    def play(self, move: str) -> Self:
        move = self.read_move(move)
        pos = self.game.methods["copy"](self._pos)
        returned = self.game.methods["play"](pos, self._moves[move])
        after = returned if isinstance(returned, self.game.rules.Position) else pos
        state = type(self)(self.game, after, self, move)
        self.game.count_move(state)
        return state

    def evaluate(self) -> int:
        if self._awaits_roll:
            return 0
        evaluate = self.game.methods["evaluate"]
        if not math.isfinite(value := evaluate(self._pos)):
            raise RulesError(f"{location_of(evaluate)}: evaluate() must return a finite number")
        return round(float(value))

    def draw(self) -> str:
        return str(self.game.methods["draw"](self._pos))

    def _board_view(self) -> Grid | None:
        grid: Grid | None = self.game.methods["board_grid"](self._pos)
        return grid

    def _identity(self) -> Hashable:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return _replayed, (self.game, self.moves)


def _replayed(game: PlainGame, moves: list[str]) -> PlainState:
    return game.start().play_all(moves)
