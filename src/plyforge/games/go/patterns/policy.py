"""A pattern model as MCTS takes it: priors from the full table, and rollouts from the quick one."""

import math
from typing import Any

import numpy as np

from plyforge.core import rollouts
from plyforge.core.compiled import CompiledState
from plyforge.core.rollouts import Playout, record_move
from plyforge.games.go.board import Position
from plyforge.games.go.patterns import scorer as scoring
from plyforge.games.go.patterns.scorer import MoveScorer, use_weights
from plyforge.games.go.patterns.storage import PatternModel
from plyforge.games.go.patterns.weights import WeightTable
from plyforge.games.go.playouts import policy as by_hand
from plyforge.games.go.playouts.heuristics import any_move
from plyforge.games.go.points import PASS, POINTS, name_of
from plyforge.games.go.rules import key, play
from plyforge.games.go.tactics import is_eye
from plyforge.jit import Array, Record, announcing, bind, field, kernel, scratch
from plyforge.rules import Chance, below

_DRAWS = 4  # of points away from the last move, for each move of a rollout
_FINE = 1 << 30
_PRIOR_SLOPE = 0.15  # so a move that is played 3.6% of the time starts as an even chance
_WORST_PRIOR = -0.9  # selection needs every urgency to be above -1


class _Patterns(Record):
    full: MoveScorer = field(MoveScorer)
    quick: MoveScorer = field(MoveScorer)
    judged: int  # a hash of the position that `chances` are for
    chances: Array[float] = field(float, POINTS)  # by move


@kernel
def _prior(policy: _Patterns, pos: Position, move: int) -> float:
    """A move's chance of being played, on the scale of its chance of winning."""
    if move == PASS:
        return 1.0 if pos.passes else 0.0  # see at once whether ending the game wins it
    judged = key(pos) + (pos.last << 16 | pos.before_last)
    if policy.judged != judged:
        policy.judged = judged
        scoring.judge_all(policy.full, pos)
        for index in range(policy.full.count):
            policy.chances[policy.full.moves[index]] = policy.full.chances[index]
    if is_eye(pos, move, pos.mover):
        return _WORST_PRIOR
    return max(1.0 + _PRIOR_SLOPE * math.log(policy.chances[move] + 1e-9), _WORST_PRIOR)


@kernel
def _roll_out(policy: _Patterns, pos: Position, playout: Playout, out: Array[int]) -> float:
    lead = by_hand.head_start(pos)
    pos.passes = 0
    for _ in range(3 * pos.size * pos.size):  # several kos can be fought for ever
        move = quick_move(policy.quick, pos, playout.chance)
        if move != PASS:
            record_move(playout, pos, move)
        play(pos, move)
        if pos.passes == 2:
            break
    playout.lead = lead + by_hand.area_lead(pos, scratch(POINTS))
    return by_hand.reward_for(pos, playout.lead)


@kernel
def quick_move(scorer: MoveScorer, pos: Position, chance: Chance) -> int:
    """Draw a move from the quick table's chances. It passes only if no move is reasonable."""
    scoring.consider_answers(scorer, pos)
    scoring.consider_elsewhere(scorer, pos, _DRAWS, chance)
    if scorer.count == 0:
        return any_move(pos, chance)
    scoring.normalise(scorer)
    left = below(chance, _FINE) / _FINE
    for index in range(scorer.count - 1):
        left -= scorer.chances[index]
        if left < 0:
            return scorer.moves[index]
    return scorer.moves[scorer.count - 1]


def pattern_policy(model: PatternModel, learnt_rollouts: bool = True) -> Record:
    """Without `learnt_rollouts`, they are Go's hand-written ones."""
    roll_out = _roll_out if learnt_rollouts else by_hand.roll_out
    answers = {rollouts.roll_out: roll_out, rollouts.prior: _prior, rollouts.COUNTS_POINTS: 1}
    policy = bind(_Patterns, answers)()  # type: ignore[arg-type]
    use_weights(policy.full, model.full)
    use_weights(policy.quick, model.quick)
    return policy


def move_probabilities(model: PatternModel, state: CompiledState) -> dict[str, float]:
    """The chance that a person plays each legal move."""
    scorer: Any = MoveScorer()
    use_weights(scorer, model.full)
    with announcing("the patterns of go"):
        scoring.judge_all(scorer, state.record)
    chances = np.zeros(POINTS)
    chances[scorer.moves[: scorer.count]] = scorer.chances[: scorer.count]
    legal = state.legal_codes()
    return dict(
        zip(map(name_of, legal), (chances[legal] / chances[legal].sum()).tolist(), strict=True)
    )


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
        scoring.judge_all(scorer, pos)
        best = 0
        for index in range(scorer.count):
            best = index if scorer.chances[index] > scorer.chances[best] else best
        choices[number] = scorer.moves[best]
