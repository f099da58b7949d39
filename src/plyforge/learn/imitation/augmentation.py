"""Positions that good players never reach, for a teacher to label.

Recorded games are nearly all close, so from them alone a network learns that every position is.
"""

from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.jit import Array, announcing, kernel
from plyforge.learn.imitation.examples import Example
from plyforge.learn.imitation.games import TrainingGame

_PLIES = 40  # how far back the mistakes go
_MOST_CARELESS = 0.4  # the share of a side's moves


def with_random_moves(example: Example, chance: np.random.Generator) -> Example:
    """The position as it would be had some of the last moves been random. It has no result."""
    lesson, ply = example
    moves, first = lesson.moves[: ply + 1].copy(), max(ply - _PLIES, 0)
    carelessness = _MOST_CARELESS * chance.random(2) ** 2  # of each side, so one is mostly worse
    slips = chance.random((2, len(moves))) < carelessness[:, None]
    dice = chance.integers(2**31, size=len(moves))
    legal = np.zeros(lesson.start.game.max_moves, np.int64)
    with announcing("a network's inputs"):
        last = _stray(lesson.start.record, moves, first, slips, dice, legal)
    return (TrainingGame(lesson.start, moves[: last + 1]), last) if last >= first else example


@kernel
def _stray(
    pos: Any, moves: Array[int], first: int, slips: Any, dice: Array[int], legal: Array[int]
) -> int:
    """Replace the moves that slip, or are no longer legal. Returns the last ply that has one."""
    for ply in range(len(moves)):
        if ply >= first:
            count = contract.moves(pos, legal) if contract.outcome(pos) == contract.ONGOING else 0
            if count == 0:
                return ply - 1
            if slips[contract.to_move(pos), ply] or moves[ply] not in legal[:count]:
                moves[ply] = legal[dice[ply] % count]
        contract.play(pos, moves[ply])
    return len(moves) - 1
