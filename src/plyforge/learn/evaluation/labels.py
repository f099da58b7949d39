"""Labelling the positions of games with TD(lambda) returns (Sutton, 1988).

A label is an expected result from -1 to 1. It is a weighted average of the search values from that
ply on and of the final result, in which each ply counts LAMBDA times as much as the one before.
That is far less noisy than the result alone, and sees farther than a quick search.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.contract import DRAW, FIRST, FIRST_WINS, ONGOING, SECOND_WINS
from plyforge.core.state_kernels import MoveList
from plyforge.errors import InputError
from plyforge.jit import Array, Record, clone, field, hook, kernel
from plyforge.learn.evaluation.datagen import UNSEARCHED, PackedGames

LAMBDA = 0.8
_HELD_OUT_EVERY = 20
_SCALE_FACTORS = 2 ** np.linspace(-1, 2, 37)
_PLIES_TO_FIT_SCALE = 100_000


class LabelledGames(NamedTuple):
    """There is a label for each ply, from the first side's view. Value v means tanh(v / scale)."""

    games: PackedGames
    labels: Any
    scale: float

    def split(self) -> tuple[Any, Any]:
        """The numbers of the training games, and of the held-out games."""
        numbers = np.arange(len(self.games.lengths))
        is_held_out = numbers % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1
        return numbers[~is_held_out], numbers[is_held_out]


@hook
def collect(collector: Any, pos: Any, label: float) -> None:
    """Take in a quiet position, with its label for the side to move."""


def label_games(game: CompiledGame, games: PackedGames) -> LabelledGames:
    outcomes = np.zeros(DRAW + 1, np.float32)
    outcomes[[ONGOING, FIRST_WINS, SECOND_WINS]] = math.nan, 1, -1
    results = outcomes[games.results]
    default = float(game.constants.evaluation_scale)
    scale = _fitted_scale(games.values, np.repeat(results, games.lengths), default)
    labels = np.tanh(games.values / np.float32(scale))
    labels[games.values == UNSEARCHED] = math.nan
    _td_returns(labels, games.lengths, results, LAMBDA)
    return LabelledGames(games, labels, scale)


def _fitted_scale(values: Any, results: Any, default: float) -> float:
    """The scale at which the values best predict the results, so that training keeps their unit."""
    known = np.flatnonzero((values != UNSEARCHED) & ~np.isnan(results))
    known = known[:: len(known) // _PLIES_TO_FIT_SCALE + 1]
    values, results = values[known], results[known]

    def cost(factor: float) -> tuple[float, float]:
        return float(np.sum((np.tanh(values / (default * factor)) - results) ** 2)), abs(factor - 1)

    return default * float(min(_SCALE_FACTORS, key=cost))


@kernel
def _td_returns(
    labels: Array[float], lengths: Array[int], results: Array[float], decay: float
) -> None:
    """Work back from each result. A value of 0 is skipped, as it may mean no evaluation at all."""
    end = 0
    for number in range(len(lengths)):
        first, end = end, end + lengths[number]
        later = float(results[number])
        for ply in range(end - 1, first - 1, -1):
            if not math.isnan(later):
                labels[ply] = (1 - decay) * labels[ply] + decay * later if labels[ply] else later
            later = labels[ply]


def replay(
    game: CompiledGame, data: LabelledGames, numbers: Any, collector: Record, batch: int = 200
) -> Iterator[None]:
    """Pass the quiet positions of the numbered games to `collect`, and yield after each batch."""
    games, start = data.games, game.start().record
    ends = np.cumsum(games.lengths)
    spans = np.column_stack([ends - games.lengths, ends])[numbers]
    legal = MoveList._with_fields(moves=field(int, game.max_moves))()
    for first in range(0, len(spans), batch):
        some = spans[first : first + batch]
        if not _replay(start, some, games.moves, data.labels, legal, collector):
            raise InputError(f"the saved games break the rules of {game.spec}; have they changed?")
        yield


@kernel(release_gil=True)
def _replay(
    start: Any,
    spans: Array[Array[int]],
    moves: Array[int],
    labels: Array[float],
    legal: MoveList,
    collector: Any,
) -> bool:
    """Returns whether every move was legal."""
    for number in range(len(spans)):
        pos = clone(start)
        for ply in range(spans[number][0], spans[number][1]):
            move, label = moves[ply], labels[ply]
            if not _is_legal(pos, move, legal):
                return False
            if not (math.isnan(label) or contract.threatened(pos) or contract.noise(pos, move)):
                collect(collector, pos, label if contract.to_move(pos) == FIRST else -label)
            contract.play(pos, move)
    return True


@kernel
def _is_legal(pos: Any, move: int, legal: MoveList) -> bool:
    if contract.outcome(pos) == ONGOING:
        for index in range(contract.moves(pos, legal.moves)):
            if legal.moves[index] == move:
                return True
    return False
