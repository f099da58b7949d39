"""Training the weights on recorded moves, by maximum likelihood with AdaGrad.

Patterns are harvested during training. A pattern gets a slot when it has been played _MIN_COUNT
times since the next smaller one got its slot, so its weight never learns from the moves that
selected it.
"""

import math
from typing import Any

import numpy as np

from plyforge.games.go.board import Position
from plyforge.games.go.patterns.scorer import (
    NEAR,
    MoveScorer,
    add_move,
    add_quick_move,
    add_tenuki_sample,
    index_of,
    softmax,
    start_full,
    start_quick,
)
from plyforge.games.go.patterns.weights import add_to_weight, insert
from plyforge.games.go.playouts.heuristics import is_reasonable
from plyforge.games.go.points import PASS
from plyforge.games.go.rules import is_playable, play
from plyforge.games.go.tactics import distance_between
from plyforge.jit import Array, Record, field, kernel, words_at
from plyforge.rules import Chance, below

_MIN_COUNT = 3
_FAR_SAMPLING = 4  # the full model looks at one in this many far moves
_QUICK_DRAWS = 8
_INITIAL_ACCUMULATOR = 1.0
_MIN_GRADIENT = 1 / 256  # a smaller one is rounded to this or to zero at random


class WeightTrainer(Record):
    """The state of training one table.

    Two arrays go with it. `squared_gradients` is AdaGrad's sum for each slot, and `counts` is a
    hash table that counts the patterns that have no slot yet.
    """

    scorer: MoveScorer = field(MoveScorer)
    chance: Chance = field(Chance)
    is_quick: bool
    rate: float
    free_slots: int  # for how many more patterns


@kernel(release_gil=True)
def train_on_game(
    trainer: WeightTrainer,
    squared_gradients: Any,
    counts: Any,
    pos: Position,
    moves: Array[int],
    plies: Array[int],
) -> None:
    """Play `moves` on `pos`, and learn from those at `plies`, which ascend."""
    played = 0
    for ply in plies:
        for move in moves[played:ply]:
            play(pos, move)
        played = ply
        if trainer.is_quick:
            target = _list_quick_moves(trainer, pos, moves[ply])
        else:
            target = _list_full_moves(trainer, pos, moves[ply])
        if target < trainer.scorer.count:
            _adagrad_step(trainer, squared_gradients, target)
            _harvest_patterns(trainer, counts)


@kernel
def _list_full_moves(trainer: WeightTrainer, pos: Position, played: int) -> int:
    """List the candidates, with the played move last, and return its index."""
    scorer, far_bonus = trainer.scorer, math.log(_FAR_SAMPLING)
    start_full(scorer, pos)
    for point in pos.empties[: pos.empty_count]:
        is_near = distance_between(point, pos.last) <= NEAR
        is_drawn = is_near or below(trainer.chance, _FAR_SAMPLING) == 0
        if is_drawn and point != played and is_playable(pos, point):
            add_move(scorer, pos, point, 0.0 if is_near else far_bonus)
    if played != PASS:
        add_move(scorer, pos, PASS, 0.0)
    is_far = played != PASS and distance_between(played, pos.last) > NEAR
    add_move(scorer, pos, played, far_bonus if is_far else 0.0)
    return scorer.count - 1


@kernel
def _list_quick_moves(trainer: WeightTrainer, pos: Position, played: int) -> int:
    """The same for the quick table. The index is past the end if no playout would play the move."""
    scorer = trainer.scorer
    if played == PASS or not is_reasonable(pos, played):
        return scorer.count
    start_quick(scorer, pos)
    replies = scorer.count
    bonus = add_tenuki_sample(scorer, pos, _QUICK_DRAWS, trainer.chance)
    index = index_of(scorer, replies, played)
    if index < replies:  # its second entry, below, takes the place of this one
        scorer.probabilities[index] = -math.inf
    add_quick_move(scorer, pos, played, index < replies, 0.0 if index < replies else bonus)
    return scorer.count - 1


@kernel
def _adagrad_step(trainer: WeightTrainer, squared_gradients: Array[float], target: int) -> None:
    scorer = trainer.scorer
    words = words_at(scorer.address, scorer.words)
    softmax(scorer)
    for index in range(scorer.count):
        gradient = (index == target) - scorer.probabilities[index]
        if index != target and -gradient < _MIN_GRADIENT:
            if below(trainer.chance, 1 << 30) >= -gradient * ((1 << 30) / _MIN_GRADIENT):
                continue
            gradient = -_MIN_GRADIENT
        for slot in scorer.slots[scorer.starts[index] : scorer.starts[index + 1]]:
            norm = math.sqrt(_INITIAL_ACCUMULATOR + squared_gradients[slot])
            add_to_weight(words, slot, trainer.rate * gradient / norm)
            squared_gradients[slot] += gradient * gradient


@kernel
def _harvest_patterns(trainer: WeightTrainer, counts: Array[int]) -> None:
    """Count the patterns of the played move that were the first to be unknown."""
    for key in trainer.scorer.unknown_keys:
        if key != 0 and trainer.free_slots > 0:
            counter = key * len(counts) >> 32
            counts[counter] += 1
            if counts[counter] >= _MIN_COUNT:
                insert(words_at(trainer.scorer.address, trainer.scorer.words), key)
                counts[counter] = 0
                trainer.free_slots -= 1


def new_training_arrays(words: Any, positions: int) -> tuple[Any, Any]:
    """`squared_gradients` and `counts` for a new table that will meet about this many positions."""
    return np.zeros(len(words), np.float32), np.zeros(min(4 * positions + 1, 1 << 26), np.uint8)
