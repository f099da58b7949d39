"""Games and their states, as Python sees them. `compiled` implements both for most games."""

from __future__ import annotations

import html
import math
import operator
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from random import Random
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, Self, SupportsIndex

from plyforge.core.array_codec import ArrayCodec
from plyforge.core.board_view import BoardView, Grid
from plyforge.core.description import Constants, FullDescription
from plyforge.core.limits import USUAL_MOVES_LEFT
from plyforge.core.options import Option, Value, unknown
from plyforge.core.specs import Spec
from plyforge.core.state_hooks import StateHooks
from plyforge.errors import (
    GameOverError,
    IllegalMoveError,
    InputError,
    MoveError,
    RulesError,
    UnreadableMoveError,
    brief,
)

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Side = Literal["first", "second"]
SIDES: tuple[Side, Side] = ("first", "second")
UNSURE_COUNT = "unsure-count"
"""The reason of an outcome that `State.settle` could only estimate."""
_MAX_ROLLS = 20_000


def other_side(side: Side) -> Side:
    return "second" if side == "first" else "first"


@dataclass(frozen=True)
class Outcome:
    """How a game ended. `winner` is None in a draw; `margin` is the winner's lead in points."""

    winner: Side | None
    reason: str
    margin: float | None = None


@dataclass(frozen=True)
class Origin:
    """Where a game came from. Its functions are passed in, as `core` cannot import them."""

    name: str
    source: str
    """The name of a built-in or installed game, or the absolute path of a user's file."""
    declared: tuple[Option, ...]
    options: Mapping[str, Value]
    description: FullDescription
    reopen: Callable[[str], Game]
    """Opens a spec, as unpickling must."""
    svg: Callable[[State], str]
    """Draws a state, for notebooks."""
    codec: Callable[[Game, str | None], ArrayCodec]
    """Makes what turns states into arrays, with the named encoding or the default one."""
    board: Callable[[State], NDArray[Any]]
    revision: str = ""
    """A hash of the source code of a game that is not built in."""
    has_chance: bool = False


class Game(ABC):
    """A set of rules with its options settled. Get one from `plyforge.game`."""

    about: str
    """One line that says what the game is."""
    sides: tuple[str, str]
    """What people call the two sides."""
    best: str
    """The spec of the strongest player that ships for this game."""
    description: FullDescription
    """What the game says of itself: its title, how its moves are numbered, and so on."""
    constants: Constants
    """The constants of the rules contract, such as `evaluation_scale`."""
    can_evaluate: bool
    """Whether its rules have an evaluation."""
    has_chance: bool
    """Whether dice, or the like, choose some of its moves."""
    display: dict[str, str]
    """The choices of how it is shown, such as a notation. `options` and `spec` leave them out."""

    def __init__(self, origin: Origin, rules: ModuleType, can_evaluate: bool) -> None:
        self.about = (rules.__doc__ or "").strip().partition("\n")[0]
        self.sides = vars(rules).get("SIDES", ("First", "Second"))
        self.best = vars(rules).get("BEST", "alphabeta" if can_evaluate else "mcts")
        self.description = origin.description
        self.constants = Constants.of(rules)
        self.can_evaluate, self.has_chance = can_evaluate, origin.has_chance
        self.origin = origin
        self.name = origin.name
        declared = {option.name: option for option in origin.declared}
        changed = {k: str(v) for k, v in origin.options.items() if v != declared[k].default}
        self.options = {k: v for k, v in origin.options.items() if not declared[k].display}
        self.display = {k: changed.pop(k) for k in list(changed) if declared[k].display}
        self.spec = str(Spec(origin.source, None, changed))
        self._codecs: dict[str | None, ArrayCodec] = {}

    @abstractmethod
    def start(self) -> State:
        """The state before the first move."""

    @abstractmethod
    def position(self, text: str) -> State:
        """Read a position in the game's own notation. Raises PositionError."""

    def random_start(self, chance: Random) -> State:
        """The state to begin a new game from: `start`, unless the rules choose one at random."""
        return self.start()

    @property
    def observation_shape(self) -> tuple[int, int, int]:
        """The planes, rows and columns of `State.observation`."""
        return self._codec().observation_shape

    @property
    def action_count(self) -> int:
        """How many actions there are, which is the length of `State.legal_mask`."""
        return self._codec().action_count

    def _codec(self, encoding: str | None = None) -> ArrayCodec:
        if encoding not in self._codecs:
            self._codecs[encoding] = self.origin.codec(self, encoding)
        return self._codecs[encoding]

    def is_null_move(self, text: str | None) -> bool:
        """Whether this is a pass that records may hold. `play` takes it, but it is never legal."""
        return text in self.description.null_moves

    def require_no_chance(self, user: str) -> None:
        """Refuse a game with chance, on behalf of a `user` such as "proof-number search"."""
        if self.has_chance:
            raise InputError(f"{user} does not support chance, and {self.name} has dice")

    def side_name(self, side: Side) -> str:
        return self.sides[SIDES.index(side)]

    def side_named(self, name: str) -> Side:
        """The side meant by "first", "second" or the game's own word, such as "white"."""
        names = dict(zip(map(str.lower, (*self.sides, *SIDES)), SIDES * 2, strict=True))
        if name.lower() not in names:
            raise unknown("side", name, names)
        return names[name.lower()]

    def describe(self, outcome: Outcome) -> str:
        """An outcome in words, such as "White wins (checkmate)"."""
        if outcome.winner is None:
            return f"Draw ({outcome.reason})"
        margin = f" by {outcome.margin:g}" if outcome.margin else ""
        return f"{self.side_name(outcome.winner)} wins{margin} ({outcome.reason})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Game):
            return NotImplemented
        return (self.spec, self.origin.revision) == (other.spec, other.origin.revision)

    def __hash__(self) -> int:
        return hash(self.spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.origin.reopen, (self.spec,)

    def __repr__(self) -> str:
        return f"<Game {self.spec}>"


def as_words(given: str | Iterable[str]) -> Iterable[str]:
    """Moves or points, which may be given as a list or as one string with spaces between."""
    return given.split() if isinstance(given, str) else given


def _generator(dice: Random | int | None) -> Random:
    return dice if isinstance(dice, Random) else Random(dice)


def require_state(state: object) -> None:
    """Refuse a game or a position's text where a state is wanted, which is an easy mistake."""
    if not isinstance(state, State):
        raise InputError(f"{state!r} is not a State; game.start() and game.position(text) give one")


class State(StateHooks, ABC):
    """A position and the moves that led to it. Immutable and hashable.

    Two states are equal if their positions are, and so is all the history that the rules can
    still see. A move is its printed string.
    """

    __slots__ = ()
    game: Game
    previous: Self | None
    """The state before the last move, if there was one."""
    last_move: str | None

    @property
    @abstractmethod
    def key(self) -> int:
        """A 64-bit hash of the position alone, such as a Zobrist key."""

    @property
    @abstractmethod
    def to_move(self) -> Side:
        """The side whose move it is, and whose view a score takes. If `is_chance`, "first"."""

    @property
    def is_chance(self) -> bool:
        """Whether the game waits for a roll of dice. The legal moves are then its outcomes."""
        return False

    @property
    @abstractmethod
    def outcome(self) -> Outcome | None:
        """How the game ended, or None while it goes on."""

    @property
    @abstractmethod
    def position(self) -> str:
        """Text that `game.position` reads back."""

    @abstractmethod
    def legal_moves(self) -> list[str]:
        """Empty once the game is over."""

    @abstractmethod
    def read_move(self, text: str) -> str:
        """The printed form of a legal move in any accepted spelling. Raises MoveError."""

    @abstractmethod
    def play(self, move: str) -> Self:
        """The state after a move in any accepted spelling. Raises MoveError."""

    @abstractmethod
    def draw(self) -> str:
        """The board as lines of text."""

    @abstractmethod
    def _identity(self) -> Hashable:
        """What must be equal in two equal states of one game."""

    def label(self, move: str) -> str:
        """A legal move as people write it: SAN in chess."""
        return self.read_move(move)

    def observation(self, encoding: str | None = None) -> NDArray[np.float32]:
        """What a network sees, from the side to move, as planes, rows and columns.

        `encoding` names one of a built-in game's other sets of planes, such as Go's "history".
        It may number the actions in its own way, so give the same one to the methods for those.
        """
        return self._codec(encoding).observation(self)

    def legal_mask(self, encoding: str | None = None) -> NDArray[np.bool_]:
        """Which actions are legal. None is, once the game is over."""
        return self._codec(encoding).actions(self)[1]

    def board(self) -> NDArray[Any]:
        """The board by rows from the top left, the same way up whichever side is to move.

        In a built-in game the first side's pieces are positive, and the second side's negative.
        """
        return self.game.origin.board(self)

    def action_of(self, move: str, encoding: str | None = None) -> int:
        """A legal move as an integer, which no other legal move has. Raises MoveError."""
        actions, _ = self._codec(encoding).actions(self)
        return actions[self.legal_moves().index(self.read_move(move))]

    def move_of(self, action: SupportsIndex, encoding: str | None = None) -> str:
        """The legal move that an integer stands for here. Raises MoveError."""
        return self._move_among(self._codec(encoding).actions(self)[0], action)

    def _move_among(self, actions: list[int], action: SupportsIndex) -> str:
        """As `move_of`, given the action of each legal move."""
        try:
            number = operator.index(action)
        except TypeError:
            raise UnreadableMoveError(f"an action is an integer, not {action!r}") from None
        if number in actions:
            return self.legal_moves()[actions.index(number)]
        self._require_turn(f"action {number}")
        where = f"in {brief(self.position)}" if self.position else "at the start"
        legal = textwrap.shorten(", ".join(map(str, sorted(actions))), 80, placeholder=" ...")
        raise IllegalMoveError(f"action {number} is illegal {where}; the legal ones are {legal}")

    def _codec(self, encoding: str | None = None) -> ArrayCodec:
        """The codec for this state's board, which in Go need not be the size of its game's."""
        if self.is_chance:
            self.require_choice()
        game, board = self.game, self.board_options()
        if not board.items() <= game.options.items():
            options = {name: str(value) for name, value in board.items()}
            game = game.origin.reopen(str(Spec(game.origin.source, None, options)))
        return game._codec(encoding)

    def probabilities(self) -> dict[str, float]:
        """The probability of each outcome of the roll. It is empty unless `is_chance`."""
        if not self.is_chance:
            return {}
        weights = self._weights()
        total = math.fsum(weights)
        return {move: w / total for move, w in zip(self.legal_moves(), weights, strict=True)}

    def roll(self, dice: Random | int | None = None) -> str:
        """A random outcome, to give to `play`. `dice` is a generator or a seed.

        It takes exactly one number from a generator, so two games can be given the same dice.
        """
        if not self.is_chance:
            raise InputError(f"there is no roll to make: {self._status()}")
        return _generator(dice).choices(self.legal_moves(), self._weights())[0]

    def after_rolls(self, dice: Random | int | None = None) -> Self:
        """The state after all the rolls that are due, so a side is to move or the game is over."""
        dice = _generator(dice) if self.is_chance else dice
        return self._after_outcomes(lambda state: state.roll(dice))

    def _after_outcomes(self, outcome_at: Callable[[Self], str]) -> Self:
        state = self
        for _ in range(_MAX_ROLLS):
            if not state.is_chance:
                return state
            state = state.play(outcome_at(state))
        raise RulesError(
            f"{self.game.name} rolled {_MAX_ROLLS:,} times without giving a side a move"
        )

    def _weights(self) -> list[float]:
        """The weight of each of the legal moves, at a chance node."""
        raise NotImplementedError

    def evaluate(self) -> int:
        """The static evaluation for the side to move, in the game's own units, or 0 without one."""
        return 0

    @property
    def threatened(self) -> bool:
        """Whether the side to move is in check, or must answer some other threat."""
        return False

    def noisy_moves(self) -> list[str]:
        """The moves of quiescence search, such as captures, or every move when threatened."""
        return []

    def can_win(self, side: Side) -> bool:
        """False if no moves at all would let a side win, as with a lone king in chess."""
        return True

    def book_key(self) -> int:
        """The position's key in an opening book, which may ignore settings that `key` covers."""
        return self.key

    def _board_view(self) -> BoardView | Grid | None:
        """The board as the game itself describes it, if it does."""
        return None

    def _moves_left(self) -> int:
        """About how many more moves the side to move should save time for."""
        return USUAL_MOVES_LEFT

    def agree(self, dead: str | Iterable[str]) -> Self:
        """This state with the stones on these points agreed to be dead, in a game that has such."""
        raise InputError("this game has no dead stones to agree on")

    def settle(self) -> Self:
        """This state with the stones that seem dead agreed to be so, in a game that has such."""
        return self

    def resume(self) -> Self:
        """This state with play open again, if the game ended in a count that can be disputed."""
        return self

    def play_on(self) -> Self:
        """This state, but it and all that follow ignore claimable draws and repetition."""
        return self

    def play_all(self, moves: str | Iterable[str]) -> Self:
        """The state after several moves, given as a list or separated by spaces."""
        state = self
        for number, move in enumerate(as_words(moves), 1):
            try:
                state = state.play(move)
            except MoveError as error:
                raise type(error)(f"move {number}: {error}") from None
        return state

    def labels(self, moves: str | Iterable[str]) -> list[str]:
        """A line of moves from here, as people write them."""
        state, labels = self.play_on(), []
        for move in as_words(moves):
            labels.append(state.label(move))
            state = state.play(move)
        return labels

    def history(self) -> list[Self]:
        """Every state from the one that was set up to this one."""
        states = [self]
        while (previous := states[-1].previous) is not None:
            states.append(previous)
        return states[::-1]

    @property
    def moves(self) -> list[str]:
        """The moves played since the position was set up."""
        return [state.last_move for state in self.history() if state.last_move is not None]

    def require_ongoing(self) -> None:
        if self.outcome is not None:
            raise GameOverError(f"the game is over: {self.game.describe(self.outcome)}")

    def require_choice(self) -> None:
        """Refuse a state in which no side has a move to choose."""
        self.require_ongoing()
        if self.is_chance:
            raise InputError(
                "the dice are to be rolled, so there is no move to choose yet: "
                f"first play an outcome, such as {self.legal_moves()[0]}, or use after_rolls()"
            )

    def _require_turn(self, move: str) -> None:
        if self.outcome is not None:
            ending = self.game.describe(self.outcome)
            raise GameOverError(f"cannot play {brief(move)}: the game is over: {ending}")

    def _status(self) -> str:
        """How the game ended, or else whose move it is."""
        if self.outcome is not None:
            return self.game.describe(self.outcome)
        return "Dice to roll" if self.is_chance else f"{self.game.side_name(self.to_move)} to move"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self.game == other.game and self._identity() == other._identity()

    def __hash__(self) -> int:
        return self.key

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __str__(self) -> str:
        return f"{self.draw()}\n{self._status()}"

    def __repr__(self) -> str:
        return f"<State {self.game.spec} {self.position!r}>"

    def _repr_html_(self) -> str:
        return f"<div>{self.game.origin.svg(self)}<p>{html.escape(self._status())}</p></div>"
