"""Scoring the moves of a position with the pattern model.

A move's patterns are nested, and the table has a pattern only if it has the next smaller one, so
the look-up stops at the first unknown pattern. A move near the last one has a second series of
patterns, in which the last move is marked. Those are the response patterns, by which the model
learns local replies.

The scorer may hold only a sample of the moves that are far from the last one. Each then gets a
bonus of log(1 / its sampling rate), which keeps the estimate of the weights consistent (sampled
softmax: McFadden, 1978).
"""

import math

import numpy as np

from plyforge.games.go.board import EMPTY, Position, is_stone, liberties_at
from plyforge.games.go.patterns import features, hashing
from plyforge.games.go.patterns.hashing import RINGS, SMALL_RINGS, VIEW_SIZE
from plyforge.games.go.patterns.weights import NO_SLOT, UNIT, WeightTable, find, fixed_weight_at
from plyforge.games.go.playouts.heuristics import is_reasonable
from plyforge.games.go.points import AROUND, MAX_SIZE, NOWHERE, PASS, SIDEWAYS
from plyforge.games.go.rules import is_playable
from plyforge.games.go.tactics import counter_capture, distance_between
from plyforge.jit import Array, Record, field, kernel, words_at
from plyforge.rules import Chance, below

NEAR = 8  # the greatest distance of a reply from the last move, in the full model
_QUICK_NEAR = 3
_MAX_MOVES = MAX_SIZE**2 + 2
_MAX_SLOTS_PER_MOVE = features.MAX_FEATURES + 2 * RINGS


class MoveScorer(Record):
    """A list of candidate moves, with the weight slots of each one's features."""

    address: int  # of the weights
    words: int
    count: int
    moves: Array[int] = field(np.int16, _MAX_MOVES)
    probabilities: Array[float] = field(float, _MAX_MOVES)  # logits, until `softmax`
    starts: Array[int] = field(np.int32, _MAX_MOVES + 1)  # where each move's slots begin
    slots: Array[int] = field(np.int32, _MAX_MOVES * _MAX_SLOTS_PER_MOVE)
    # The keys at which the two pattern series of the latest move stopped, or 0.
    unknown_keys: Array[int] = field(int, 2)
    padded_board: Array[int] = field(np.int8, VIEW_SIZE)  # from `hashing.draw_view`


def use_weights(scorer: MoveScorer, words: WeightTable) -> None:
    """The caller keeps `words` alive."""
    scorer.address, scorer.words = words.ctypes.data, len(words)


@kernel(inline=True)
def _list_patterns(
    scorer: MoveScorer, pos: Position, point: int, rings: int, is_reply: bool, count: int
) -> int:
    words, lanes = words_at(scorer.address, scorer.words), (0, 0, 0, 0)
    scorer.unknown_keys[0] = scorer.unknown_keys[1] = 0
    is_known, is_known_reply = True, is_reply
    for ring in range(rings):
        lanes = hashing.with_ring(lanes, pos, scorer.padded_board, point, ring)
        if is_known:
            key = hashing.key_of(lanes)
            scorer.slots[count] = find(words, key)
            is_known = scorer.slots[count] != NO_SLOT
            scorer.unknown_keys[0], count = key * (not is_known), count + is_known
        if is_known_reply:
            key = hashing.key_of(hashing.with_last_move(lanes, point, pos.last))
            scorer.slots[count] = find(words, key)
            is_known_reply = scorer.slots[count] != NO_SLOT
            scorer.unknown_keys[1], count = key * (not is_known_reply), count + is_known_reply
        if not (is_known or is_known_reply):
            break
    return count


@kernel(inline=True)
def _append(scorer: MoveScorer, move: int, end: int, bonus: float) -> None:
    """Add a move whose slots have been listed, up to `end`."""
    words, units = words_at(scorer.address, scorer.words), 0
    for index in range(scorer.starts[scorer.count], end):
        units += fixed_weight_at(words, scorer.slots[index])
    scorer.moves[scorer.count] = move
    scorer.probabilities[scorer.count] = units * (1.0 / UNIT) + bonus
    scorer.count += 1
    scorer.starts[scorer.count] = end


@kernel
def softmax(scorer: MoveScorer) -> None:
    """Turn the logits into probabilities."""
    best, total = -math.inf, 0.0
    for index in range(scorer.count):
        best = max(best, scorer.probabilities[index])
    for index in range(scorer.count):
        scorer.probabilities[index] = math.exp(scorer.probabilities[index] - best)
        total += scorer.probabilities[index]
    for index in range(scorer.count):
        scorer.probabilities[index] *= 1.0 / total


# The full model


@kernel
def start_full(scorer: MoveScorer, pos: Position) -> None:
    scorer.count = 0
    hashing.draw_view(pos, scorer.padded_board)


@kernel(inline=False)
def add_move(scorer: MoveScorer, pos: Position, move: int, bonus: float) -> None:
    """Add a legal move, after `start_full`. `bonus` is added to its logit."""
    slots, end = scorer.slots, scorer.starts[scorer.count]
    if move == PASS:
        slots[end] = features.passing(pos)
        scorer.unknown_keys[0] = scorer.unknown_keys[1] = 0
        _append(scorer, move, end + 1, bonus)
        return
    is_reply = 0 < distance_between(move, pos.last) <= NEAR
    end = _list_patterns(scorer, pos, move, RINGS, is_reply, end)
    end = features.chain_tactics(pos, move, True, slots, end)
    end = features.shape(pos, move, slots, end)
    _append(scorer, move, features.placement(pos, move, slots, end), bonus)


@kernel
def score_all_moves(scorer: MoveScorer, pos: Position) -> None:
    """Compute the probability of every move that is legal, ignoring superko."""
    start_full(scorer, pos)
    for point in pos.empties[: pos.empty_count]:
        if is_playable(pos, point):
            add_move(scorer, pos, point, 0.0)
    add_move(scorer, pos, PASS, 0.0)
    softmax(scorer)


# The quick model


@kernel(inline=False)
def add_quick_move(
    scorer: MoveScorer, pos: Position, point: int, is_reply: bool, bonus: float
) -> None:
    is_beside = is_reply and distance_between(point, pos.last) <= _QUICK_NEAR
    end = _list_patterns(scorer, pos, point, SMALL_RINGS, is_beside, scorer.starts[scorer.count])
    end = features.chain_tactics(pos, point, False, scorer.slots, end)
    if not is_reply:
        scorer.slots[end] = features.tenuki(pos)
    _append(scorer, point, end + (not is_reply), bonus)


@kernel
def index_of(scorer: MoveScorer, count: int, move: int) -> int:
    """The index of a move among the first `count`, or `count` if it is not there."""
    for index in range(count):
        if scorer.moves[index] == move:
            return index
    return count


@kernel
def start_quick(scorer: MoveScorer, pos: Position) -> None:
    """Start the list with the replies: the last move's neighbours, captures and escapes."""
    scorer.count = 0
    if not is_stone(pos.colour[pos.last]):
        return
    for step in AROUND:
        if pos.colour[pos.last + step] == EMPTY and is_reasonable(pos, pos.last + step):
            add_quick_move(scorer, pos, pos.last + step, True, 0.0)
    if liberties_at(pos, pos.last) == 1:
        _add_quick_reply(scorer, pos, pos.liberty_xor[pos.head[pos.last]])
    for step in SIDEWAYS:
        head = pos.head[pos.last + step]
        if (pos.colour[pos.last + step] == pos.mover) & (pos.liberties[head] == 1):
            _add_quick_reply(scorer, pos, pos.liberty_xor[head])
            _add_quick_reply(scorer, pos, counter_capture(pos, head))


@kernel(inline=False)
def _add_quick_reply(scorer: MoveScorer, pos: Position, point: int) -> None:
    is_new = point != NOWHERE and index_of(scorer, scorer.count, point) == scorer.count
    if is_new and is_reasonable(pos, point):
        add_quick_move(scorer, pos, point, True, 0.0)


@kernel
def add_tenuki_sample(scorer: MoveScorer, pos: Position, draws: int, chance: Chance) -> float:
    """Add the reasonable moves among a few random points, and return the bonus that each got."""
    replies, bonus = scorer.count, math.log(max(pos.empty_count, 1) / draws)
    for _ in range(draws if pos.empty_count else 0):
        point = pos.empties[below(chance, pos.empty_count)]
        if index_of(scorer, replies, point) == replies and is_reasonable(pos, point):
            add_quick_move(scorer, pos, point, False, bonus)
    return bonus
