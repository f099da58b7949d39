"""Games whose rules are kernels: a module that keeps the contract, made into a `Game`.

`contract` lists what the module's kernels answer, and `notation` what its plain Python does.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from random import Random
from types import ModuleType
from typing import Any, NamedTuple, Self, cast

from plyforge.core import contract, state_kernels
from plyforge.core.analysis import Line
from plyforge.core.binding import bound_position
from plyforge.core.board_view import BoardView, Grid
from plyforge.core.game import SIDES, Game, Origin, Outcome, Side, State, as_words
from plyforge.core.notation import Notation
from plyforge.errors import (
    GameOverError,
    IllegalMoveError,
    MoveError,
    PositionError,
    UnreadableMoveError,
    brief,
)
from plyforge.jit import Record, announcing, field

WINNERS: dict[int, Side] = {contract.FIRST_WINS: "first", contract.SECOND_WINS: "second"}
_MOST_RECENT = 256
_NO_TRACES = array("q")


class _StateKernels(NamedTuple):
    advance: Callable[..., tuple[int, int]]
    survey: Callable[..., tuple[int, int, int]]
    identify: Callable[..., tuple[int, int]]


class _MoveTexts(dict[int, str]):
    """Each move's text, worked out once. `codes` has the last move seen with each text."""

    def __init__(self, move_text: Callable[[int], str]) -> None:
        self._move_text = move_text
        self.codes: dict[str, int] = {}

    def __missing__(self, code: int) -> str:
        text = self[code] = str(self._move_text(code))
        self.codes[text] = code
        return text


class CompiledGame(Game):
    """A game whose states and searches call its module's kernels."""

    def __init__(self, origin: Origin, rules: ModuleType) -> None:
        can_evaluate = hasattr(rules, "evaluate") or hasattr(rules, "evaluator")
        super().__init__(origin, rules, can_evaluate)
        self.rules = rules
        self.notation = Notation(rules)
        self.max_moves: int = getattr(rules, "MAX_MOVES", contract.DEFAULT_MAX_MOVES)
        # The printed form comes first, then the label, then other spellings.
        self.null_moves: tuple[str, ...] = getattr(rules, "NULL_MOVES", ())
        self._texts = _MoveTexts(self.notation.move_text)
        self._MoveList = state_kernels.MoveList._with_fields(moves=field(int, self.max_moves))

    @cached_property
    def _first_position(self) -> Record:
        pos: Record = self.rules.Position()
        with announcing(f"the rules of {self.name}"):
            self.rules.start(pos)
        return pos

    @cached_property
    def Position(self) -> type[Record]:
        """The game's record with its kernels bound to it. Generic kernels take this."""
        # Binding fixes the cache key, so it must wait for any global table that start() fills in.
        _ = self._first_position
        return bound_position(self.rules)

    @cached_property
    def _entries(self) -> _StateKernels:
        with announcing(f"the rules of {self.name}"):
            return _StateKernels(
                state_kernels.make_move.entry(self.Position, int),
                state_kernels.generate_moves.entry(self.Position, int, int, self._MoveList, bool),
                state_kernels.key_and_side.entry(self.Position),
            )

    @cached_property
    def _appraise(self) -> Callable[..., tuple[int, bool, int]]:
        with announcing(f"the evaluation of {self.name}"):
            return state_kernels.static_evaluation.entry(self.Position, self._MoveList)

    @cached_property
    def _start(self) -> CompiledState:
        with announcing(f"the rules of {self.name}"):
            state = self.state_at(self._first_position)
            state.legal_codes()
        return state

    def move_text(self, code: int) -> str:
        """The printed form of a kernel's move."""
        return self._texts[code]

    def start(self) -> CompiledState:
        return self._start

    def random_start(self, chance: Random) -> CompiledState:
        text = self.notation.random_start(chance)
        return self.start() if text is None else self.position(text)

    def is_null_move(self, text: str | None) -> bool:
        return text in self.null_moves

    def position(self, text: str) -> CompiledState:
        self.start()
        try:
            return self.notation.read_state(self, text.strip())
        except (PositionError, MoveError) as error:
            raise PositionError(f"bad {self.name} position {brief(text)}: {error}") from None

    def state_at(self, pos: Record) -> CompiledState:
        """A state with no history. Kernels trust `pos`, so it must be a valid position."""
        return CompiledState(self, bytearray(pos._memory), None, None)


class CompiledState(State):
    """Its `past` is kept in two parts, and many states share the older one.

    With a whole copy in each, a long game's memory would grow as the square of its length.
    """

    __slots__ = (
        "_codes",
        "_memory",
        "_older",
        "_outcome",
        "_recent",
        "game",
        "last_move",
        "plays_on",
        "previous",
    )
    game: CompiledGame

    def __init__(
        self,
        game: CompiledGame,
        memory: bytearray,
        previous: Self | None,
        last_move: str | None,
        older: array[int] = _NO_TRACES,
        recent: array[int] = _NO_TRACES,
        plays_on: bool = False,
    ) -> None:
        self.game = game
        self._memory = memory
        self.previous = previous
        self.last_move = last_move
        self._older = older
        self._recent = recent
        self.plays_on = plays_on
        self._codes: list[int] | None = None
        self._outcome: Outcome | None = None

    @property
    def record(self) -> Any:
        """A copy of the position, as the record that the game's kernels take."""
        return self.game.Position(bytearray(self._memory))

    @property
    def past(self) -> array[int]:
        """The traces of the earlier positions that can arise again, oldest first. Do not edit."""
        return self._older + self._recent if self._older else self._recent

    @property
    def key(self) -> int:
        return self.game._entries.identify(self._memory)[0]

    @property
    def to_move(self) -> Side:
        return SIDES[self.game._entries.identify(self._memory)[1]]

    @property
    def outcome(self) -> Outcome | None:
        self.legal_codes()
        return self._outcome

    @property
    def position(self) -> str:
        return self.game.notation.text_of(self)

    def legal_codes(self) -> list[int]:
        """The legal moves as kernels know them. The list is shared: do not change it."""
        if self._codes is None:
            game, past = self.game, self.past
            out = bytearray(8 * game.max_moves)
            address, length = past.buffer_info()
            count, result, ending = game._entries.survey(
                self._memory, address, length, out, self.plays_on
            )
            if result != contract.ONGOING:
                pos = self.record
                reason = game.notation.reason(pos, state_kernels.ENDINGS[ending])
                self._outcome = Outcome(WINNERS.get(result), reason, game.notation.margin(pos))
            self._codes = memoryview(out).cast("q")[:count].tolist()
        return self._codes

    def legal_moves(self) -> list[str]:
        return list(map(self.game._texts.__getitem__, self.legal_codes()))

    def evaluate(self) -> int:
        return self.game._appraise(self._memory, bytearray(8 * self.game.max_moves))[0]

    @property
    def threatened(self) -> bool:
        return self.game._appraise(self._memory, bytearray(8 * self.game.max_moves))[1]

    def can_win(self, side: Side) -> bool:
        return not self.game.notation.cannot_possibly_win(self.record, SIDES.index(side))

    def noisy_moves(self) -> list[str]:
        out = bytearray(8 * self.game.max_moves)
        _, threatened, count = self.game._appraise(self._memory, out)
        if threatened or self.outcome is not None:
            return self.legal_moves()
        return [self.game._texts[code] for code in memoryview(out).cast("q")[:count]]

    def code_of(self, move: str) -> int:
        """The kernels' number for a legal move in any accepted spelling."""
        legal = self.legal_codes()
        if not isinstance(move, str):
            raise UnreadableMoveError(f"a move is a string, not {move!r}")
        code = self.game._texts.codes.get(move)
        if code in legal:
            return code
        texts = self.legal_moves()
        if move in texts:
            return legal[texts.index(move)]
        self._require_turn(move)
        try:
            if move in self.game.null_moves:
                raise IllegalMoveError("a player may not pass")
            code = self.game.notation.read_move_in(self, move.strip())
            if code not in legal:
                raise IllegalMoveError("it is illegal")
        except MoveError as error:
            where = f"in {brief(self.position)}" if self.position else "at the start"
            raise type(error)(f"cannot play {brief(move)} {where}: {error}") from None
        return code

    def _require_turn(self, move: str) -> None:
        if self.outcome is not None:
            ending = self.game.describe(self.outcome)
            raise GameOverError(f"cannot play {brief(move)}: the game is over: {ending}")

    def read_move(self, text: str) -> str:
        return self.game._texts[self.code_of(text)]

    def label(self, move: str) -> str:
        if move in self.game.null_moves:
            self._require_null_move(move)
            return self.game.null_moves[1]
        return self.game.notation.move_label_in(self, self.code_of(move))

    def play(self, move: str) -> Self:
        if move in self.game.null_moves:
            return self._after_null_move(move)
        return self.play_code(self.code_of(move))

    def _require_null_move(self, move: str) -> None:
        self._require_turn(move)
        if self.threatened:
            cause = "a side that is in check may not pass"
            raise IllegalMoveError(f"cannot play {brief(move)} in {brief(self.position)}: {cause}")

    def _after_null_move(self, move: str) -> Self:
        """It has no `past`: a return by way of a move that nobody can play is no repetition."""
        self._require_null_move(move)
        game, pos = self.game, self.record
        game.notation.play_null_move(pos)
        memory = bytearray(pos._memory)
        return type(self)(game, memory, self, game.null_moves[0], plays_on=self.plays_on)

    def play_all(self, moves: str | Iterable[str]) -> Self:
        notation = self.game.notation
        typed = notation.split_moves(moves) if isinstance(moves, str) else list(moves)
        are_texts = all(isinstance(move, str) for move in typed)  # if not, `play` says which
        return super().play_all(notation.read_line(self, typed) if are_texts else typed)

    def play_code(self, code: int) -> Self:
        """The state after one of `legal_codes`. Nothing is checked."""
        game = self.game
        memory = self._memory[:]
        trace, lookback = game._entries.advance(memory, code)
        older, recent = self._older, self._recent
        if older and len(older) + len(recent) >= lookback:
            older, recent = _NO_TRACES, older + recent
        recent = recent[max(len(recent) + 1 - lookback, 0) :]
        if lookback:
            recent.append(trace)
            if len(recent) > _MOST_RECENT:
                older, recent = older + recent, _NO_TRACES
        return type(self)(game, memory, self, game._texts[code], older, recent, self.plays_on)

    def play_on(self) -> Self:
        return self._with(self._memory, plays_on=True)

    def edited(self, pos: Record) -> Self:
        """This state's history with another position, which must be valid, in place of its own."""
        return self._with(bytearray(pos._memory), self.plays_on)

    def _with(self, memory: bytearray, plays_on: bool) -> Self:
        return type(self)(
            self.game, memory, self.previous, self.last_move, self._older, self._recent, plays_on
        )

    def agree(self, dead: str | Iterable[str]) -> Self:
        pos = self.record
        self.game.notation.agree(pos, list(as_words(dead)))
        return self.edited(pos)

    def settle(self) -> Self:
        return cast("Self", self.game.notation.settle(self))

    def resume(self) -> Self:
        return cast("Self", self.game.notation.resume(self))

    def _recount(self, line: Line) -> Line:
        return self.game.notation.recount(self, line)

    def draw(self) -> str:
        return self.game.notation.draw(self.record)

    def _board_view(self) -> BoardView | Grid | None:
        return self.game.notation.board_view(self.record)

    def _moves_left(self) -> int:
        return self.game.notation.moves_left(self.record)

    def _identity(self) -> Hashable:
        return self.key, self.game.notation.counters(self.record), tuple(sorted(self.past))

    def __reduce__(self) -> tuple[Any, ...]:
        steps = [(s._memory, s.last_move, s._older, s._recent, s.plays_on) for s in self.history()]
        return _unpickle, (self.game, steps)


def _unpickle(game: CompiledGame, steps: list[Any]) -> CompiledState | None:
    state = None
    for memory, *rest in steps:
        state = CompiledState(game, memory, state, *rest)
    return state
