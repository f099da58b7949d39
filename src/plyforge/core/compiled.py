"""Games whose rules are kernels: a module that follows the rules contract, made into a `Game`.

`contract` lists the module's kernels, and `notation` its plain Python functions.
"""

from __future__ import annotations

import inspect
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from random import Random
from types import ModuleType
from typing import Any, NamedTuple, Self, cast

from plyforge.core import chance, contract, state_kernels
from plyforge.core.board_view import BoardView, Grid
from plyforge.core.game import SIDES, Game, Origin, Outcome, Side, State, as_words
from plyforge.core.notation import Notation
from plyforge.errors import IllegalMoveError, MoveError, PositionError, UnreadableMoveError, brief
from plyforge.jit import Hook, Kernel, Record, announcing, bind, collecting_seldom, field, kernel

WINNERS: dict[int, Side] = {contract.FIRST_WINS: "first", contract.SECOND_WINS: "second"}
_MAX_RECENT = 256
_NO_KEYS = array("q")


class _StateKernels(NamedTuple):
    make_move: Callable[..., tuple[int, int]]
    generate_moves: Callable[..., tuple[int, int, int]]
    key_and_side: Callable[..., tuple[int, int]]


class _ChanceKernels(NamedTuple):
    awaits_roll: Callable[..., bool]
    outcome_weight: Callable[..., float]


class _MoveTexts(dict[int, str]):
    """Each move's text, worked out once. `codes` has the last move seen with each text."""

    def __init__(self, move_text: Callable[[int], str]) -> None:
        self._move_text = move_text
        self.codes: dict[str, int] = {}

    def __missing__(self, code: int) -> str:
        text = self[code] = str(self._move_text(code))
        self.codes[text] = code
        return text


class DeclaredPlanes(NamedTuple):
    """What a network sees of a game that defines the contract's `features`."""

    features: Kernel[Any, Any]
    shape: tuple[int, ...]
    move_index: Kernel[Any, Any]
    move_indices: int
    symmetry: Any


class CompiledGame(Game):
    """A game whose states and searches call its module's kernels.

    Whatever the contract lets a module leave out is looked up here, once.
    """

    hooks: dict[Hook[Any, Any], Any]
    """The hooks of `contract` that the game defines, each with its function or number."""
    evaluator: Callable[[], Record] | None
    """Makes the game's own evaluator for alpha-beta."""
    rollout_policy: Callable[[], Record] | None
    """Makes the game's own rollout policy for MCTS."""

    def __init__(self, origin: Origin, rules: ModuleType) -> None:
        defined = vars(rules)
        super().__init__(origin, rules, "evaluate" in defined or "evaluator" in defined)
        self.rules = rules
        self.hooks = {hook: defined[hook.name] for hook in contract.HOOKS if hook.name in defined}
        if self.has_chance:
            self.hooks |= chance.chance_hooks(rules.to_move, defined.get("weight"))
        self.evaluator = defined.get("evaluator")
        self.rollout_policy = defined.get("rollout_policy")
        self.planes: DeclaredPlanes | None = None
        if "features" in defined:
            self.planes = DeclaredPlanes(
                features=rules.features,
                shape=tuple(map(int, rules.PLANE_SHAPE)),
                move_index=rules.move_index,
                move_indices=int(rules.MOVE_INDICES),
                symmetry=defined.get("SYMMETRY", "none"),
            )
        self.notation = Notation(rules)
        self.max_moves: int = defined.get("MAX_MOVES", contract.DEFAULT_MAX_MOVES)
        self._state_class = cast(type[CompiledState], self.description.state_class or CompiledState)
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
        position: type[Record] = self.rules.Position
        return bind(position, {hook: _bindable(value) for hook, value in self.hooks.items()})

    @cached_property
    def _kernels(self) -> _StateKernels:
        with announcing(f"the rules of {self.name}"):
            return _StateKernels(
                state_kernels.make_move.entry(self.Position, int),
                state_kernels.generate_moves.entry(self.Position, int, int, self._MoveList, bool),
                state_kernels.key_and_side.entry(self.Position),
            )

    @cached_property
    def _chance_kernels(self) -> _ChanceKernels:
        with announcing(f"the dice of {self.name}"):
            return _ChanceKernels(
                state_kernels.awaits_roll.entry(self.Position),
                state_kernels.outcome_weight.entry(self.Position, int),
            )

    @cached_property
    def _static_evaluation(self) -> Callable[..., tuple[int, bool, int]]:
        with announcing(f"the evaluation of {self.name}"):
            return state_kernels.static_evaluation.entry(self.Position, self._MoveList)

    @cached_property
    def _start(self) -> CompiledState:
        with announcing(f"the rules of {self.name}"):
            state = self.state_at(self._first_position)
            state.legal_codes()
            state.probabilities()
        return state

    @contextmanager
    def compiling(self, search: str) -> Iterator[None]:
        """Fetch a search's entries in this block. They are compiled side by side with the rules."""
        with announcing(f"{search} for {self.name}"):
            with collecting_seldom():  # so garbage is collected once, while LLVM is finishing
                # What takes LLVM the longest is lowered first: the game's `play`, then the search.
                state_kernels.make_move.entry(self.Position, int)
                yield
                _ = self._kernels
            self.start()

    def move_text(self, code: int) -> str:
        """The printed form of a kernel's move."""
        return self._texts[code]

    def start(self) -> CompiledState:
        return self._start

    def random_start(self, chance: Random) -> CompiledState:
        texts = self.description.random_starts()
        return self.position(chance.choice(texts)) if texts else self.start()

    def position(self, text: str) -> CompiledState:
        pos = self.start().record
        try:
            if self.notation.read_state:
                return cast("CompiledState", self.notation.read_state(self, text.strip()))
            moves = self.notation.read_position(pos, text.strip())
            return self.state_at(pos).play_all(moves or ())
        except (PositionError, MoveError) as error:
            raise PositionError(f"bad {self.name} position {brief(text)}: {error}") from None

    def state_at(self, pos: Record) -> CompiledState:
        """A state with no history. Kernels trust `pos`, so it must be a valid position."""
        return self._state_class(self, bytearray(pos._memory), None, None)


def _bindable(value: Any) -> Kernel[Any, Any] | int:
    """A function as a kernel, or a number as a plain integer."""
    if isinstance(value, Kernel):
        return value
    return kernel(value) if inspect.isfunction(value) else int(value)


class CompiledState(State):
    """A position's bytes, with the repetition keys of the positions before it.

    Those keys are kept in two parts, and many states share the older part. If each state had a
    whole copy, a long game's memory would grow as the square of its length.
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
        older: array[int] = _NO_KEYS,
        recent: array[int] = _NO_KEYS,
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
        """The repetition keys of the positions that can arise again, oldest first. Do not edit."""
        return self._older + self._recent if self._older else self._recent

    @property
    def key(self) -> int:
        return self.game._kernels.key_and_side(self._memory)[0]

    @property
    def to_move(self) -> Side:
        return SIDES[self.game._kernels.key_and_side(self._memory)[1]]

    @property
    def is_chance(self) -> bool:
        is_due = self.game.has_chance and self.game._chance_kernels.awaits_roll(self._memory)
        return is_due and self.outcome is None

    def _weights(self) -> list[float]:
        weigh = self.game._chance_kernels.outcome_weight
        return [weigh(self._memory, code) for code in self.legal_codes()]

    @property
    def outcome(self) -> Outcome | None:
        self.legal_codes()
        return self._outcome

    @property
    def position(self) -> str:
        notation = self.game.notation
        text = notation.path_text(self.history()) if notation.path_text else None
        if text is None:
            text = notation.position_text(self.record)
        return " ".join(self.moves) if text is None else text

    def legal_codes(self) -> list[int]:
        """The legal moves as kernels know them. The list is shared: do not change it."""
        if self._codes is None:
            game, past = self.game, self.past
            out = bytearray(8 * game.max_moves)
            address, length = past.buffer_info()
            count, result, ending = game._kernels.generate_moves(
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
        return self._evaluated(bytearray(8 * self.game.max_moves))[0]

    @property
    def threatened(self) -> bool:
        return self._evaluated(bytearray(8 * self.game.max_moves))[1]

    def _evaluated(self, out: bytearray) -> tuple[int, bool, int]:
        """As `static_evaluation`. The game is not asked about a position with no side to move."""
        if self.game.has_chance and self.game._chance_kernels.awaits_roll(self._memory):
            return 0, False, 0
        return self.game._static_evaluation(self._memory, out)

    def can_win(self, side: Side) -> bool:
        return not self.game.notation.cannot_possibly_win(self.record, SIDES.index(side))

    def noisy_moves(self) -> list[str]:
        out = bytearray(8 * self.game.max_moves)
        _, threatened, count = self._evaluated(out)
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
            code = self._parse_move(move)
            if code not in legal:
                raise IllegalMoveError("it is illegal")
        except MoveError as error:
            where = f"in {brief(self.position)}" if self.position else "at the start"
            raise type(error)(f"cannot play {brief(move)} {where}: {error}") from None
        return code

    def _parse_move(self, text: str) -> int:
        """The move meant by text that is no legal move's printed form. Raises MoveError."""
        return self.game.notation.read_move(self.record, text.strip(), self.legal_codes())

    def read_move(self, text: str) -> str:
        return self.game._texts[self.code_of(text)]

    def label(self, move: str) -> str:
        return self.game.notation.move_label(self.record, self.code_of(move), self.legal_codes())

    def play(self, move: str) -> Self:
        return self.play_code(self.code_of(move))

    def play_code(self, code: int) -> Self:
        """The state after one of `legal_codes`. Nothing is checked."""
        game = self.game
        memory = self._memory[:]
        repetition_key, lookback = game._kernels.make_move(memory, code)
        older, recent = self._older, self._recent
        if older and len(older) + len(recent) >= lookback:
            older, recent = _NO_KEYS, older + recent
        recent = recent[max(len(recent) + 1 - lookback, 0) :]
        if lookback:
            recent.append(repetition_key)
            if len(recent) > _MAX_RECENT:
                older, recent = older + recent, _NO_KEYS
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

    def draw(self) -> str:
        return self.game.notation.draw(self.record)

    def _board_view(self) -> BoardView | Grid | None:
        view = self.game.description.board_view or self.game.notation.board_grid
        return view(self.record)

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
        state = game._state_class(game, memory, state, *rest)
    return state
