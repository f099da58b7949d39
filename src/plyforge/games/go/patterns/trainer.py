"""Fitting a table of weights to recorded moves, by AdaGrad on the likelihood of each.

Patterns are collected on the way. One gets a slot when it has been played _TIMES_TO_ENTER times
since the next smaller one got its own, so its weight never learns from the moves that selected it.
"""

import math
from typing import Any

import numpy as np

from plyforge.games.go.board import Position
from plyforge.games.go.patterns import features
from plyforge.games.go.patterns import scorer as scoring
from plyforge.games.go.patterns.scorer import NEAR, MoveScorer
from plyforge.games.go.patterns.weights import insert, nudge
from plyforge.games.go.playouts.heuristics import is_reasonable
from plyforge.games.go.points import PASS
from plyforge.games.go.rules import is_playable, play
from plyforge.jit import Array, Record, field, kernel, words_at
from plyforge.rules import Chance, below

_TIMES_TO_ENTER = 3
_THINNING = 4  # the full model looks at one in this many far moves
_QUICK_DRAWS = 8
_FIRST_EVIDENCE = 1.0
_SLIGHT = 1 / 256  # a smaller gradient is applied at this size, and so much the less often


class WeightTrainer(Record):
    """One table as it learns. Beside it go two arrays: `evidence`, each slot's sum of squared
    gradients, and `sightings`, which counts by their keys the patterns that have no slot yet."""

    scorer: MoveScorer = field(MoveScorer)
    chance: Chance = field(Chance)
    is_quick: bool
    rate: float
    free_slots: int  # for how many more patterns


@kernel(release_gil=True)
def train_on_game(
    trainer: WeightTrainer,
    evidence: Any,
    sightings: Any,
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
            answer = _quick_ballot(trainer, pos, moves[ply])
        else:
            answer = _full_ballot(trainer, pos, moves[ply])
        if answer < trainer.scorer.count:
            _descend(trainer, evidence, answer)
            _collect(trainer, sightings)


@kernel
def _full_ballot(trainer: WeightTrainer, pos: Position, played: int) -> int:
    """Returns the place of the played move, which is considered last."""
    scorer, far_bonus = trainer.scorer, math.log(_THINNING)
    scoring.open_ballot(scorer, pos)
    for point in pos.empties[: pos.empty_count]:
        is_near = features.distance_between(point, pos.last) <= NEAR
        is_drawn = is_near or below(trainer.chance, _THINNING) == 0
        if is_drawn and point != played and is_playable(pos, point):
            scoring.consider(scorer, pos, point, 0.0 if is_near else far_bonus)
    if played != PASS:
        scoring.consider(scorer, pos, PASS, 0.0)
    is_far = played != PASS and features.distance_between(played, pos.last) > NEAR
    scoring.consider(scorer, pos, played, far_bonus if is_far else 0.0)
    return scorer.count - 1


@kernel
def _quick_ballot(trainer: WeightTrainer, pos: Position, played: int) -> int:
    """The same, but the place is past the end if no rollout would play the move."""
    scorer = trainer.scorer
    if played == PASS or not is_reasonable(pos, played):
        return scorer.count
    scoring.consider_answers(scorer, pos)
    answers = scorer.count
    bonus = scoring.consider_elsewhere(scorer, pos, _QUICK_DRAWS, trainer.chance)
    place = scoring.place_among(scorer, answers, played)
    if place < answers:  # its second entry, below, takes the place of this one
        scorer.chances[place] = -math.inf
    scoring.consider_quickly(
        scorer, pos, played, place < answers, 0.0 if place < answers else bonus
    )
    return scorer.count - 1


@kernel
def _descend(trainer: WeightTrainer, evidence: Array[float], answer: int) -> None:
    scorer = trainer.scorer
    words = words_at(scorer.address, scorer.words)
    scoring.normalise(scorer)
    for index in range(scorer.count):
        gradient = (index == answer) - scorer.chances[index]
        if index != answer and -gradient < _SLIGHT:
            if below(trainer.chance, 1 << 30) >= -gradient * ((1 << 30) / _SLIGHT):
                continue
            gradient = -_SLIGHT
        for slot in scorer.slots[scorer.starts[index] : scorer.starts[index + 1]]:
            nudge(
                words, slot, trainer.rate * gradient / math.sqrt(_FIRST_EVIDENCE + evidence[slot])
            )
            evidence[slot] += gradient * gradient


@kernel
def _collect(trainer: WeightTrainer, sightings: Array[int]) -> None:
    """Count the patterns of the played move that were the first to be unknown."""
    for key in trainer.scorer.unknown:
        if key != 0 and trainer.free_slots > 0:
            counter = key * len(sightings) >> 32
            sightings[counter] += 1
            if sightings[counter] >= _TIMES_TO_ENTER:
                insert(words_at(trainer.scorer.address, trainer.scorer.words), key)
                sightings[counter] = 0
                trainer.free_slots -= 1


def new_training_arrays(words: Any, positions: int) -> tuple[Any, Any]:
    """The evidence and sightings for a new table that will meet about this many positions."""
    return np.zeros(len(words), np.float32), np.zeros(min(4 * positions + 1, 1 << 26), np.uint8)
