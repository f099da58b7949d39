"""Data augmentation for distillation: lopsided positions for a teacher to label.

Recorded games are nearly all close, so a network that sees only those rates every position as even.
"""

from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.jit import Array, announcing, kernel
from plyforge.learn.imitation.examples import Example
from plyforge.learn.imitation.games import TrainingGame

_PLIES = 40  # how far back the random moves go
_MAX_BLUNDER_RATE = 0.4  # the fraction of a side's moves that are random


def with_random_moves(example: Example, rng: np.random.Generator) -> Example:
    """Replay an example with some of its last moves made random. The new game has no result."""
    game, ply = example
    moves, first = game.moves[: ply + 1].copy(), max(ply - _PLIES, 0)
    blunder_rates = _MAX_BLUNDER_RATE * rng.random(2) ** 2  # one for each side
    is_random = rng.random((2, len(moves))) < blunder_rates[:, None]
    draws = rng.integers(2**31, size=len(moves))
    legal = np.zeros(game.start.game.max_moves, np.int64)
    with announcing("a network's inputs"):
        last = _randomise_moves(game.start.record, moves, first, is_random, draws, legal)
    return (TrainingGame(game.start, moves[: last + 1]), last) if last >= first else example


@kernel
def _randomise_moves(
    pos: Any, moves: Array[int], first: int, is_random: Any, draws: Array[int], legal: Array[int]
) -> int:
    """Replace the chosen moves, and any that became illegal. Returns the last ply with a move."""
    for ply in range(len(moves)):
        if ply >= first:
            count = contract.moves(pos, legal) if contract.outcome(pos) == contract.ONGOING else 0
            if count == 0:
                return ply - 1
            if is_random[contract.to_move(pos), ply] or moves[ply] not in legal[:count]:
                moves[ply] = legal[draws[ply] % count]
        contract.play(pos, moves[ply])
    return len(moves) - 1
