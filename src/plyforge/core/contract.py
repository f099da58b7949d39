"""The compiled half of the rules contract: all that generic kernels may ask of a game.

A game's module implements a hook by defining a function, or for a capitalised hook a number, of
the same name. Four are required. For each of the others the body here is the default, and a search
technique that needs a hook stays off in a game that does not define it.

`pos` is the game's `Position` record. A move is any integer from 0 to 2**63 - 1. A list of moves
is written to the front of `out`, which holds `MAX_MOVES`, and its length is returned.
"""

from typing import Any

from plyforge.core.rng import Chance, below, mix
from plyforge.jit import Array, Hook, clone, hook, kernel, offers, words_of

FIRST, SECOND = 0, 1
CHANCE = 127  # it fits any field, and is no slip for a third player (2) or for a side (-1)
ONGOING, FIRST_WINS, SECOND_WINS, DRAW = 0, 1, 2, 3
NO_MOVE = -1
DEFAULT_MAX_MOVES = 512
MOVE_SLOTS = 4096
THREAT_SLOTS = 4 * MOVE_SLOTS
MAX_BUCKETS = 32
EVALUATION_LIMIT = 20_000


@kernel
def win_for(side: int) -> int:
    """The result in which `side` wins."""
    return FIRST_WINS + side


@kernel
def clamped(evaluation: int) -> int:
    return max(-EVALUATION_LIMIT, min(evaluation, EVALUATION_LIMIT))


# Required


@hook
def moves(pos: Any, out: Array[int]) -> int:
    """List the legal moves. It is called only while `outcome` is ONGOING."""
    raise NotImplementedError


@hook
def play(pos: Any, move: int) -> None:
    """Play a legal move, changing `pos`."""
    raise NotImplementedError


@hook
def to_move(pos: Any) -> int:
    """FIRST or SECOND. A side may move twice running. For a game's CHANCE, see `chance`."""
    raise NotImplementedError


@hook
def outcome(pos: Any) -> int:
    """The result, if it shows without listing moves; otherwise ONGOING."""
    raise NotImplementedError


# Endings and history


@hook
def MAX_MOVES(pos: Any) -> int:
    """No position has more legal moves than this."""
    return DEFAULT_MAX_MOVES


@hook
def no_moves(pos: Any) -> int:
    """The result when there is no legal move. By default the side to move loses.

    The mate search also calls it before listing the moves, to see whether that is worth while.
    """
    return win_for(1 - to_move(pos))


@hook
def claimable(pos: Any) -> bool:
    """Whether a draw can be claimed, repetition aside. Having no move takes precedence."""
    return False


@hook
def draw_distance(pos: Any) -> int:
    """Plies until a counter that `key` leaves out makes the draw claimable, if none resets it."""
    return 1 << 30


@hook
def key(pos: Any) -> int:
    """A well-mixed 64-bit hash of the position and the side to move, such as a Zobrist key."""
    hashed = 0
    for word in words_of(pos):
        hashed = mix(hashed + word)
    return hashed


@hook
def trace(pos: Any) -> int:
    """The repetition key, which the history keeps: positions repeat if their traces are equal."""
    return key(pos)


@hook
def REPETITIONS(pos: Any) -> int:
    """The game ends when a position arises this many times. Zero means never."""
    return 0


@hook
def repetition(pos: Any, span: int) -> int:
    """The result of a repetition that began `span` plies ago."""
    return DRAW


@hook
def drop_repeats(pos: Any, past: Array[int], out: Array[int], count: int) -> int:
    """Remove from `out[:count]` the moves that history forbids, as superko does.

    `past` holds the repetition keys of the positions before this one, oldest first.
    """
    return count


@hook
def lookback(pos: Any) -> int:
    """How many of the earlier positions can arise again: the plies since an irreversible move."""
    return 1 << 30 if REPETITIONS(pos) > 0 or offers(pos, drop_repeats) else 0


# Alpha-beta


@hook
def evaluate(pos: Any) -> int:
    """The static evaluation, for the side to move. Searches clamp it to +-EVALUATION_LIMIT."""
    return 0


@hook
def threatened(pos: Any) -> bool:
    """Whether the side to move is in check, or must answer something else such as a capture.

    Such a position is never evaluated or pruned, and quiescence search tries all its moves.
    """
    return False


@hook
def threatens(pos: Any, move: int) -> bool:
    """Whether a quiet move gives check: leaves the opponent `threatened`. A guess will do."""
    if not offers(pos, threatened):
        return False
    after = clone(pos)
    play(after, move)
    return threatened(after)


@hook
def noisy_moves(pos: Any, out: Array[int]) -> int:
    """List the legal captures and promotions, or the like, for quiescence search.

    It is called only when the side to move is not threatened. Every line of them must end.
    """
    return 0


@hook
def noise(pos: Any, move: int) -> int:
    """The MVV-LVA score, or the like: up to 30,000 for a noisy move, and zero for a quiet one."""
    return 0


@hook
def gains(pos: Any, move: int, threshold: int) -> bool:
    """Static exchange evaluation (SEE): whether the exchange gains `threshold` units or more."""
    return True


@hook
def move_bias(pos: Any, move: int) -> int:
    """A move-ordering bonus for a quiet move. It is added to a history score of +-16,000."""
    return 0


@hook
def move_slot(pos: Any, move: int) -> int:
    """A move's index in the history tables: below MOVE_SLOTS, and alike in other positions."""
    return move if 0 <= move < MOVE_SLOTS else mix(move) & (MOVE_SLOTS - 1)


@hook
def attacked_squares(pos: Any) -> int:
    """What the opponent attacks, as a bitboard or any other number that `threat_slot` can read."""
    return 0


@hook
def threat_slot(pos: Any, move: int, attacked: int) -> int:
    """An index below THREAT_SLOTS for any legal move, and for whether its squares are attacked."""
    return 0


@hook
def surely_legal(pos: Any, move: int) -> bool:
    """True only for a legal move, and False if in doubt. `move` may be any number below 2**15.

    It lets the search try the TT move before it generates any.
    """
    return False


@hook
def can_pass(pos: Any) -> bool:
    """Whether a null move is safe to try, because zugzwang is very unlikely."""
    return False


@hook
def pass_turn(pos: Any) -> None:
    """Make a null move. Together with `can_pass` it switches null-move pruning on."""


@hook
def QUIET_MARGIN(pos: Any) -> int:
    """The futility margin: how far one quiet move can plausibly raise the evaluation."""
    return 0


@hook
def REDUCTIONS(pos: Any) -> int:
    """1 if moves are ordered well enough for late move reductions (LMR)."""
    return 0


@hook
def skeleton(pos: Any) -> int:
    """The pawn key, or another hash of what changes slowly. It switches correction history on."""
    return 0


@hook
def non_pawn_key(pos: Any, side: int) -> int:
    """A hash of what one side has besides the `skeleton`, for more correction histories."""
    return 0


@hook
def staleness(pos: Any) -> int:
    """Fifty-move damping: the 256ths of the evaluation that are lost for lack of progress."""
    return 0


# NNUE


@hook
def PIECE_FEATURES(pos: Any) -> int:
    """How many features there are. A feature is a fact such as "a white pawn is on e4"."""
    return 0


@hook
def piece_features(pos: Any, out: Array[int]) -> None:
    """Set bit `n % 64` of `out[n // 64]` for each feature n that holds. `out` comes zeroed."""


@hook
def FEATURE_INPUTS(pos: Any) -> int:
    """How many inputs the network has."""
    return 2 * PIECE_FEATURES(pos)


@hook
def feature_view(pos: Any, side: int) -> int:
    """The perspective of `side`, such as how it turns the board, as a number from zero."""
    return side


@hook
def feature_input(pos: Any, view: int, feature: int) -> int:
    """The input that a feature feeds in a view. It must not depend on `pos`."""
    return (view & 1) * PIECE_FEATURES(pos) + feature


@hook
def KING_BUCKETS(pos: Any) -> int:
    """How many sets of weights the inputs have, up to MAX_BUCKETS."""
    return 1


@hook
def king_bucket(pos: Any, side: int) -> int:
    """Which of them `side` uses. It should seldom change, as the region of its king does."""
    return 0


@hook
def OUTPUT_BUCKETS(pos: Any) -> int:
    """How many output layers there are, up to MAX_BUCKETS."""
    return 1


@hook
def output_bucket(pos: Any) -> int:
    """Which of them evaluates `pos`, by its stage of the game."""
    return 0


@hook
def needs_network(pos: Any) -> bool:
    """False where `evaluate` alone knows best, as in an ending with a known method."""
    return True


@hook
def discounted_lead(pos: Any, evaluation: int) -> int:
    """Endgame scaling: the sum of `evaluate` and the network, reduced in a drawish ending."""
    return evaluation


# MCTS


@hook
def random_move(pos: Any, chance: Chance, out: Array[int]) -> int:
    """A uniformly random legal move, or NO_MOVE. `out` is scratch space."""
    count = moves(pos, out)
    return out[below(chance, count)] if count else NO_MOVE


@hook
def rollout_limit(pos: Any) -> int:
    """A rollout from here is cut short after this many plies."""
    return 1000


@hook
def unfinished(pos: Any) -> int:
    """The result to give a rollout that was cut short."""
    return DRAW


# Proof-number search


@hook
def forcing_moves(pos: Any, out: Array[int]) -> int:
    """List the legal checks: the moves that leave the opponent `threatened`."""
    return 0


REQUIRED = (moves, play, to_move, outcome)
HOOKS = [value for value in globals().values() if isinstance(value, Hook)]
