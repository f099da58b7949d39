"""What a game tells the generic layers about itself, so that none of them needs to know its name.

A game's module may set `DESCRIPTION`, and it may set the constants of the rules contract. Both are
read once, when the game is loaded, and become `game.description` and `game.constants`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from types import MappingProxyType, ModuleType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from plyforge.core.appearance import Appearance
from plyforge.core.state_hooks import StateHooks
from plyforge.errors import RulesError

if TYPE_CHECKING:
    from pathlib import Path

    from plyforge.core.analysis import Loss
    from plyforge.core.board_editor import BoardEditor
    from plyforge.core.board_view import BoardView
    from plyforge.core.encoding import Encoding
    from plyforge.core.evaluator import Terms
    from plyforge.core.plain_board import PlainBoard
    from plyforge.jit import Kernel

Numbering = Literal["pairs", "pairs-from-start", "plies"]
ScoreUnit = Literal["material", "points"]
LEVELS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class GameDescription:
    """How to present, review and train a game. Assign one to `DESCRIPTION` in the game's module."""

    title: str = ""
    """The name that people see. By default it is made from the name of the file."""
    numbering: Numbering = "pairs"
    """How moves are numbered. With "pairs" a move of the first side and the reply share a number.
    With "pairs-from-start" each pair opens with whichever side moves first in the record. With
    "plies" every move has a number of its own."""
    phases: tuple[float, float] | None = None
    """The plies at which the opening and the middle game end. By default, a game's thirds."""
    score_unit: ScoreUnit = "material"
    """What a score's `points` measure: "material", as pawns do in chess, or "points" of the final
    margin, as in Go. A review counts the cost of a move in points only if they are the margin."""
    piece_values: Mapping[str, float] = field(default_factory=dict)
    """What each kind of piece is worth, such as `{"pawn": 1}`, so that a review can say what a
    mistake loses. A kind is the last word of a piece's name on the board."""
    endings: Mapping[str, str] = field(default_factory=dict)
    """What a review calls the ways in which a game ends, by their reasons, such as
    `{"checkmate": "mate"}`. Any other way to win is "a win"."""
    level_ratings: Sequence[float] = ()
    """The Elo ratings of levels 1 to 10, if they have been measured, for `level:elo=N`."""
    training: Mapping[str, object] = field(default_factory=dict)
    """The settings of the `default` training recipe that differ for this game."""
    may_resign: Callable[[Any], bool] = lambda state: True
    """Whether a player that expects to lose may resign in a `State`. By default it always may."""

    def __post_init__(self) -> None:
        self._require("title", isinstance(self.title, str), "text")
        for name, choices in ("numbering", Numbering), ("score_unit", ScoreUnit):
            words = get_args(choices)
            self._require(name, getattr(self, name) in words, f"one of {', '.join(words)}")
        are_phases = self.phases is None or _are_rising(self.phases, 2)
        self._require("phases", are_phases, "two rising numbers of plies, such as (20, 60)")
        are_ratings = self.level_ratings in ((), []) or _are_rising(self.level_ratings, LEVELS)
        self._require("level_ratings", are_ratings, f"{LEVELS} rising numbers")
        are_values = _is_table(self.piece_values, Real)
        self._require("piece_values", are_values, 'numbers by kind, such as {"pawn": 1}')
        are_words = _is_table(self.endings, str)
        self._require("endings", are_words, 'words by reason, such as {"checkmate": "mate"}')
        are_settings = _is_table(self.training, object)
        self._require("training", are_settings, 'settings by name, such as {"simulations": 64}')
        self._require("may_resign", callable(self.may_resign), "a function may_resign(state)")
        for name in "piece_values", "endings", "training":
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    def _require(self, name: str, is_valid: bool, wanted: str) -> None:
        if not is_valid:
            given = getattr(self, name)
            raise RulesError(f"the description's {name} must be {wanted}, not {given!r}")


def _is_table(table: object, kind: type) -> bool:
    if not isinstance(table, Mapping):
        return False
    return all(isinstance(name, str) and isinstance(value, kind) for name, value in table.items())


def _are_rising(values: object, count: int) -> bool:
    if not (isinstance(values, tuple | list) and len(values) == count):
        return False
    are_numbers = all(isinstance(value, Real) and math.isfinite(value) for value in values)
    return are_numbers and all(low < high for low, high in itertools.pairwise(values))


class Classroom(NamedTuple):
    """A form of bot for a first course, which is given the board as lists and returns an index."""

    function: str
    parameters: str
    board: Callable[[Any], list[Any]]
    """Converts a `State` to those lists."""
    moves: Sequence[str]
    """The move that each index stands for."""
    index_hint: str
    """An example of that, for messages about a bot's moves."""
    puzzles: int
    """How many positions with a win to take, and with a threat to block, a bot is graded on."""
    is_tiny: bool = False
    """Whether a bot can be graded against every line of play."""


@dataclass(frozen=True, kw_only=True, eq=False)
class FullDescription(GameDescription):
    """The public fields, and those that only a built-in game fills in, which may change.

    What lives in a layer above `games` is named as `module:attribute`. The layer that needs it
    imports it with `pkgutil.resolve_name`, so it costs nothing until then.
    """

    # Positions and moves
    state_class: type[StateHooks] | None = None
    """A subclass of `CompiledState`, for behaviour that the rules contract has no name for."""
    board_view: Callable[[Any], BoardView] | None = None
    """Takes a `Position`, and gives a fuller answer than the contract's `board_grid`."""
    board_editor: BoardEditor | None = None
    """What a person may place on the board to set up a position, and how that is read."""
    piece_kinds: tuple[str, ...] = ()
    """The kinds that `State.board` numbers from 1, if there are several. Each is what follows the
    side's name in a piece's name on the board."""
    random_starts: Callable[[], Sequence[str]] = tuple
    """The texts of the positions to begin from, if the rules choose at random, as Chess960's do."""
    null_moves: Sequence[str] = ()
    """The spellings of a pass that game records may hold, though it is never a legal move."""
    fixed_board_size: int | None = None
    """The side of a square board that no option changes, for GTP's `boardsize`."""

    # Game records
    record_format: str | None = None
    """The format that was made for this game. Other games are written as variants in PGN."""
    position_has_move_number: bool = False
    """Whether a position's text ends with the number of the next move, as FEN and SFEN do."""

    # Reviews and the web app
    review_advice: str = ""
    """A sentence that recommends a better judge, for a review whose judge is very noisy."""
    ownership_loss: Callable[..., Loss | None] | None = None
    """Says what a mistake loses. It takes the state before the move, the mover's ownership of each
    point after the better move and after the one played, and the cost in points."""
    appearance: Appearance = field(default_factory=Appearance)

    # Opening books
    book: Path | None = None
    """The table of opening lines that ships with the game."""
    start_options: tuple[str, ...] = ()
    """The options that choose the start position. One book serves the game whatever they are."""

    # Evaluation and endgame tables
    terms: Terms | None = None
    """The named weights of the hand-written evaluation, which can be tuned."""
    evaluate_with: Kernel[Any, Any] | None = None
    """That evaluation, as a kernel of the weights and a position."""
    plain_board: PlainBoard | None = None
    """What a user's evaluation is given in place of the game's own `Position`."""
    probe_tables: Kernel[Any, Any] | None = None
    """The kernel through which alpha-beta probes the tablebases."""
    tablebase: str | None = None
    """The class of the game's endgame tables, as `module:attribute`."""
    solver: str | None = None
    """The class of an exact solver that was written for this game, as `module:attribute`."""
    solve_life: Callable[..., Any] | None = None
    """Proves the life or death of the piece on a cell, as Go's `solve_life` does."""

    # MCTS and networks
    encodings: Callable[[], list[Encoding]] | None = None
    """The ways in which a network can see the game, the default first."""
    imitation_encoding: str | None = None
    """The encoding to use when learning from game records, if it is not the default."""
    imitation_hooks: str | None = None
    """A subclass of `ImitationHooks`, as `module:attribute`, for learning from its records."""
    search_hooks: Callable[..., Any] | None = None
    """A subclass of `SearchHooks`, with what the game adds to a network's search."""
    has_komi: bool = False
    """Whether self-play can vary the komi, with `add_komi`."""
    patterns: str | None = None
    """The module that plays with pattern models, if the game has them. See `players.mcts`."""

    # Players
    players: Mapping[str, str] = field(default_factory=dict)
    """The kinds of player that play only this game, each with its factory as `module:attribute`."""
    gtp_client: str | None = None
    """The subclass of `GtpPlayer` that sets up the game's positions, as `module:attribute`."""
    classroom: Classroom | None = None
    level_player: str | None = None
    """The spec that the levels search with in place of `best`, so that they keep their strength."""
    network_revision: int = 1
    """Raised when a network that ships for the game is replaced. See `players.revisions`."""
    best_by_rollouts: str | None = None
    """The spec of the player that the low levels use, where `best` is too strong for them."""
    candidate_player: str | None = None
    """The wrapper that holds that player to moves that a person might play, as `module:attribute`.
    It takes the player, a `PolicySampler` and a `Random`."""
    level_limits: Sequence[tuple[int | None, int, int, float]] = ()
    """For each alpha-beta level: its depth, nodes, lines and margin, if they are not the usual."""
    level_ranks: Sequence[int] = ()
    """The ranks of the levels from 1 up, as far as they have been measured, for `level:rank=R`.
    A dan rank is its number, and a kyu rank is 1 less its number."""

    @property
    def has_patterns(self) -> bool:
        return self.patterns is not None


@dataclass(frozen=True)
class Constants:
    """The rules contract's constants, with the default for each that a module leaves out."""

    repetitions: int
    reductions: bool
    mover_wins: bool
    evaluation_scale: int
    point: float | None
    best_noise: float | None
    piece_features: int
    feature_inputs: int
    king_buckets: int
    output_buckets: int

    @classmethod
    def of(cls, rules: ModuleType) -> Constants:
        defined = vars(rules)
        features = int(defined.get("PIECE_FEATURES", 0))
        return cls(
            repetitions=defined.get("REPETITIONS", 0),
            reductions=bool(defined.get("REDUCTIONS", 0)),
            mover_wins=defined.get("MOVER_WINS", False),
            evaluation_scale=defined.get("EVALUATION_SCALE", 400),
            point=defined.get("POINT"),
            best_noise=defined.get("BEST_NOISE"),
            piece_features=features,
            feature_inputs=int(defined.get("FEATURE_INPUTS", 2 * features)),
            king_buckets=int(defined.get("KING_BUCKETS", 1)),
            output_buckets=int(defined.get("OUTPUT_BUCKETS", 1)),
        )
