"""The pattern model in MCTS: priors from the full table, and playouts from the quick one."""

import math
from typing import Any

import numpy as np

from plyforge.core import rollouts
from plyforge.core.compiled import CompiledState
from plyforge.games.go.board import Position
from plyforge.games.go.patterns.scorer import (
    MoveScorer,
    add_tenuki_sample,
    score_all_moves,
    softmax,
    start_quick,
    use_weights,
)
from plyforge.games.go.patterns.storage import PatternModel
from plyforge.games.go.patterns.weights import WeightTable
from plyforge.games.go.playouts.heuristics import random_reasonable_move
from plyforge.games.go.playouts.policy import choose_move, roll_out
from plyforge.games.go.points import PASS, POINTS, name_of
from plyforge.games.go.rules import key, play
from plyforge.games.go.tactics import is_eye
from plyforge.jit import Array, Record, announcing, bind, field, kernel
from plyforge.rules import Chance, below

_DRAWS = 4  # the random points that a playout move considers besides the local replies
_RESOLUTION = 1 << 30
_PRIOR_SLOPE = 0.15  # so a move that is played 3.6% of the time starts at a win rate of 0.5
_WORST_PRIOR = -0.9  # the tree search needs every move's score to be above -1


class _PatternPolicy(Record):
    full: MoveScorer = field(MoveScorer)
    quick: MoveScorer = field(MoveScorer)
    scored_key: int  # a hash of the position that `probabilities` are for
    probabilities: Array[float] = field(float, POINTS)  # by move


@kernel
def _prior(policy: _PatternPolicy, pos: Position, move: int) -> float:
    """A move's probability of being played, mapped to the scale of a win rate."""
    if move == PASS:
        return 1.0 if pos.passes else 0.0  # see at once whether ending the game wins it
    scored_key = key(pos) + (pos.last << 16 | pos.before_last)
    if policy.scored_key != scored_key:
        policy.scored_key = scored_key
        score_all_moves(policy.full, pos)
        for index in range(policy.full.count):
            policy.probabilities[policy.full.moves[index]] = policy.full.probabilities[index]
    if is_eye(pos, move, pos.mover):
        return _WORST_PRIOR
    return max(1.0 + _PRIOR_SLOPE * math.log(policy.probabilities[move] + 1e-9), _WORST_PRIOR)


@kernel
def _quick_move(policy: _PatternPolicy, pos: Position, chance: Chance) -> int:
    """Sample a move from the quick table. It passes only if no move is reasonable."""
    scorer = policy.quick
    start_quick(scorer, pos)
    add_tenuki_sample(scorer, pos, _DRAWS, chance)
    if scorer.count == 0:
        return random_reasonable_move(pos, chance)
    softmax(scorer)
    left = below(chance, _RESOLUTION) / _RESOLUTION
    for index in range(scorer.count - 1):
        left -= scorer.probabilities[index]
        if left < 0:
            return scorer.moves[index]
    return scorer.moves[scorer.count - 1]


def pattern_policy(model: PatternModel, learnt_rollouts: bool = True) -> Record:
    """Without `learnt_rollouts`, they are Go's hand-written ones."""
    hooks: Any = {rollouts.roll_out: roll_out, rollouts.prior: _prior, rollouts.COUNTS_POINTS: 1}
    if learnt_rollouts:
        hooks[choose_move] = _quick_move
    policy = bind(_PatternPolicy, hooks)()
    use_weights(policy.full, model.full)
    use_weights(policy.quick, model.quick)
    return policy


def move_probabilities(model: PatternModel, state: CompiledState) -> dict[str, float]:
    """The probability that a person plays each legal move."""
    scorer: Any = MoveScorer()
    use_weights(scorer, model.full)
    with announcing("the patterns of go"):
        score_all_moves(scorer, state.record)
    probabilities = np.zeros(POINTS)
    probabilities[scorer.moves[: scorer.count]] = scorer.probabilities[: scorer.count]
    legal = state.legal_codes()
    normalised = probabilities[legal] / probabilities[legal].sum()
    return dict(zip(map(name_of, legal), normalised.tolist(), strict=True))


def predict_moves(words: WeightTable, state: CompiledState, moves: Any, plies: Any) -> Any:
    """A full table's first choice at each of `plies`, which ascend, as `moves` are played."""
    scorer, choices = MoveScorer(), np.zeros(len(plies), np.int64)
    use_weights(scorer, words)
    with announcing("the patterns of go"):
        _choose_along(scorer, state.record, moves, plies, choices)
    return choices


@kernel
def _choose_along(
    scorer: MoveScorer, pos: Position, moves: Array[int], plies: Array[int], choices: Any
) -> None:
    for number in range(len(plies)):
        for move in moves[plies[number - 1] if number else 0 : plies[number]]:
            play(pos, move)
        score_all_moves(scorer, pos)
        best = 0
        for index in range(scorer.count):
            best = index if scorer.probabilities[index] > scorer.probabilities[best] else best
        choices[number] = scorer.moves[best]
