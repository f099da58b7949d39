"""Games between policies that draw their moves without search, many in step.

They play every sensible move before they pass, so that the board can be counted as it stands.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.encoding import Encoding
from plyforge.core.inference import encode_states, final_count
from plyforge.games.go.features.alphago import SENSIBLE
from plyforge.games.go.points import PASS, POINT_NAMED
from plyforge.learn.imitation.examples import legal_softmax
from plyforge.learn.imitation.games import TrainingGame
from plyforge.nets.network import Network

Seating = Callable[[int, int], Network | None]
"""Who moves in a numbered game after so many plies. None stands for a random move."""

_MOST_PLIES_A_CELL = 2


def play_games(
    game: CompiledGame,
    encoding: Encoding,
    count: int,
    seating: Seating,
    chance: np.random.Generator,
) -> list[TrainingGame]:
    states = [game.start()] * count
    for ply in range(_MOST_PLIES_A_CELL * encoding.cells):
        tables: dict[Network | None, list[int]] = {}
        for number, state in enumerate(states):
            if state.outcome is None:
                tables.setdefault(seating(number, ply), []).append(number)
        for network, numbers in tables.items():
            moves = _drawn(network, encoding, [states[number] for number in numbers], chance)
            for number, move in zip(numbers, moves, strict=True):
                states[number] = states[number].play_code(move)
    return [_lesson(encoding, state) for state in states]


def sensible(planes: Any) -> Any:
    """A mask of the policy for a batch of the 48 planes. It has the pass only if nothing else."""
    points = planes[:, SENSIBLE].reshape(len(planes), -1) > 0
    return np.column_stack((points, ~points.any(1)))


def _drawn(
    network: Network | None,
    encoding: Encoding,
    states: Sequence[CompiledState],
    chance: np.random.Generator,
) -> list[int]:
    planes, extras = encode_states(encoding, states)
    mask = sensible(planes)
    logits = np.zeros(mask.shape) if network is None else network.evaluate(planes, extras).policy
    indices = legal_softmax(logits + chance.gumbel(size=mask.shape), mask).argmax(1)
    return [POINT_NAMED[encoding.cell_names[i]] if i < encoding.cells else PASS for i in indices]


def _lesson(encoding: Encoding, end: CompiledState) -> TrainingGame:
    moves = np.array([POINT_NAMED[move] for move in end.moves], np.int64)
    return TrainingGame(end.game.start(), moves, int(np.sign(final_count(encoding, end)[0])))
