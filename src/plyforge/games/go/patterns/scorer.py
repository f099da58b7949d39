"""Scoring the moves of a position.

A move's patterns are nested, and the table has a pattern only if it has the next smaller one, so
the look-up stops at the first that is unknown. A move near the last one has a second such series,
with the last move marked: that is how the model learns answers.

A scorer may hold only a sample of the moves that are far from the last. Each is then given the
weight of all those that it stands for, which leaves learning consistent (McFadden, 1978).
"""

import math

import numpy as np

from plyforge.games.go.board import EMPTY, Position, is_stone, liberties_at
from plyforge.games.go.patterns import features, hashing
from plyforge.games.go.patterns.hashing import RINGS, SMALL_RINGS, VIEW_SIZE
from plyforge.games.go.patterns.weights import NO_SLOT, UNIT, WeightTable, find, units_at
from plyforge.games.go.playouts.heuristics import is_reasonable
from plyforge.games.go.points import DIAGONALS, MAX_SIZE, NOWHERE, PASS, SIDEWAYS
from plyforge.games.go.rules import is_playable
from plyforge.games.go.tactics import counter_capture
from plyforge.jit import Array, Record, field, kernel, words_at
from plyforge.rules import Chance, below

NEAR = 8  # the greatest distance of an answer in the full model
_QUICK_NEAR = 3
_MOST_MOVES = MAX_SIZE**2 + 2
_MOST_FEATURES = features.MOST_FACTS + 2 * RINGS
_AROUND = SIDEWAYS + DIAGONALS


class MoveScorer(Record):
    """The moves under consideration, with the features of each."""

    address: int  # of the weights
    words: int
    count: int
    moves: Array[int] = field(np.int16, _MOST_MOVES)
    chances: Array[float] = field(float, _MOST_MOVES)  # scores, until `normalise`
    starts: Array[int] = field(np.int32, _MOST_MOVES + 1)  # where each move's slots begin
    slots: Array[int] = field(np.int32, _MOST_MOVES * _MOST_FEATURES)
    # The keys at which the two series of the latest move stopped, or 0.
    unknown: Array[int] = field(int, 2)
    seen: Array[int] = field(np.int8, VIEW_SIZE)  # the view of the board


def use_weights(scorer: MoveScorer, words: WeightTable) -> None:
    """The caller keeps `words` alive."""
    scorer.address, scorer.words = words.ctypes.data, len(words)


@kernel(inline=True)
def _patterns(
    scorer: MoveScorer, pos: Position, point: int, rings: int, is_answer: bool, count: int
) -> int:
    words, lanes = words_at(scorer.address, scorer.words), (0, 0, 0, 0)
    scorer.unknown[0] = scorer.unknown[1] = 0
    is_known, is_known_answer = True, is_answer
    for ring in range(rings):
        lanes = hashing.with_ring(lanes, pos, scorer.seen, point, ring)
        if is_known:
            key = hashing.key_of(lanes)
            scorer.slots[count] = find(words, key)
            is_known = scorer.slots[count] != NO_SLOT
            scorer.unknown[0], count = key * (not is_known), count + is_known
        if is_known_answer:
            key = hashing.key_of(hashing.with_last_move(lanes, point, pos.last))
            scorer.slots[count] = find(words, key)
            is_known_answer = scorer.slots[count] != NO_SLOT
            scorer.unknown[1], count = key * (not is_known_answer), count + is_known_answer
        if not (is_known or is_known_answer):
            break
    return count


@kernel(inline=True)
def _enter(scorer: MoveScorer, move: int, end: int, bonus: float) -> None:
    """Add a move whose slots have been listed, up to `end`."""
    words, units = words_at(scorer.address, scorer.words), 0
    for index in range(scorer.starts[scorer.count], end):
        units += units_at(words, scorer.slots[index])
    scorer.moves[scorer.count] = move
    scorer.chances[scorer.count] = units * (1.0 / UNIT) + bonus
    scorer.count += 1
    scorer.starts[scorer.count] = end


@kernel
def normalise(scorer: MoveScorer) -> None:
    """Turn the scores into chances."""
    best, total = -math.inf, 0.0
    for index in range(scorer.count):
        best = max(best, scorer.chances[index])
    for index in range(scorer.count):
        scorer.chances[index] = math.exp(scorer.chances[index] - best)
        total += scorer.chances[index]
    for index in range(scorer.count):
        scorer.chances[index] *= 1.0 / total


# The full model


@kernel
def open_ballot(scorer: MoveScorer, pos: Position) -> None:
    scorer.count = 0
    hashing.draw_view(pos, scorer.seen)


@kernel(inline=False)
def consider(scorer: MoveScorer, pos: Position, move: int, bonus: float) -> None:
    """Add a legal move to an open scorer."""
    slots, end = scorer.slots, scorer.starts[scorer.count]
    if move == PASS:
        slots[end] = features.passing(pos)
        scorer.unknown[0] = scorer.unknown[1] = 0
        _enter(scorer, move, end + 1, bonus)
        return
    is_answer = 0 < features.distance_between(move, pos.last) <= NEAR
    end = _patterns(scorer, pos, move, RINGS, is_answer, end)
    end = features.tactics(pos, move, True, slots, end)
    end = features.shape(pos, move, slots, end)
    _enter(scorer, move, features.placement(pos, move, slots, end), bonus)


@kernel
def judge_all(scorer: MoveScorer, pos: Position) -> None:
    """The chance of every move that is legal, superko aside."""
    open_ballot(scorer, pos)
    for point in pos.empties[: pos.empty_count]:
        if is_playable(pos, point):
            consider(scorer, pos, point, 0.0)
    consider(scorer, pos, PASS, 0.0)
    normalise(scorer)


# The quick model


@kernel(inline=False)
def consider_quickly(
    scorer: MoveScorer, pos: Position, point: int, is_answer: bool, bonus: float
) -> None:
    is_beside = is_answer and features.distance_between(point, pos.last) <= _QUICK_NEAR
    end = _patterns(scorer, pos, point, SMALL_RINGS, is_beside, scorer.starts[scorer.count])
    end = features.tactics(pos, point, False, scorer.slots, end)
    if not is_answer:
        scorer.slots[end] = features.elsewhere(pos)
    _enter(scorer, point, end + (not is_answer), bonus)


@kernel
def place_among(scorer: MoveScorer, count: int, move: int) -> int:
    """Where a move is among the first `count`, or `count` if it is not."""
    for index in range(count):
        if scorer.moves[index] == move:
            return index
    return count


@kernel
def consider_answers(scorer: MoveScorer, pos: Position) -> None:
    """Start a quick scorer with the points around the last move, and those that end its ataris."""
    scorer.count = 0
    if not is_stone(pos.colour[pos.last]):
        return
    for step in _AROUND:
        if pos.colour[pos.last + step] == EMPTY and is_reasonable(pos, pos.last + step):
            consider_quickly(scorer, pos, pos.last + step, True, 0.0)
    if liberties_at(pos, pos.last) == 1:
        _consider_answer(scorer, pos, pos.liberty_xor[pos.head[pos.last]])
    for step in SIDEWAYS:
        head = pos.head[pos.last + step]
        if (pos.colour[pos.last + step] == pos.mover) & (pos.liberties[head] == 1):
            _consider_answer(scorer, pos, pos.liberty_xor[head])
            _consider_answer(scorer, pos, counter_capture(pos, head))


@kernel(inline=False)
def _consider_answer(scorer: MoveScorer, pos: Position, point: int) -> None:
    is_new = point != NOWHERE and place_among(scorer, scorer.count, point) == scorer.count
    if is_new and is_reasonable(pos, point):
        consider_quickly(scorer, pos, point, True, 0.0)


@kernel
def consider_elsewhere(scorer: MoveScorer, pos: Position, draws: int, chance: Chance) -> float:
    """Add the reasonable moves among a few random points, and return the bonus that each got."""
    answers, bonus = scorer.count, math.log(max(pos.empty_count, 1) / draws)
    for _ in range(draws if pos.empty_count else 0):
        point = pos.empties[below(chance, pos.empty_count)]
        if place_among(scorer, answers, point) == answers and is_reasonable(pos, point):
            consider_quickly(scorer, pos, point, False, bonus)
    return bonus
