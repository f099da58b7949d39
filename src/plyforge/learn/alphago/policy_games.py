"""Batches of games between policy networks that sample their moves without search.

They pass only when no sensible move is left, so that the board can be counted as it stands.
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

NetworkFor = Callable[[int, int], Network | None]
"""Gives the network that moves in a numbered game at a ply, or None for a random move."""

_MAX_PLIES_PER_CELL = 2


def play_games(
    game: CompiledGame,
    encoding: Encoding,
    count: int,
    network_for: NetworkFor,
    rng: np.random.Generator,
) -> list[TrainingGame]:
    states = [game.start()] * count
    for ply in range(_MAX_PLIES_PER_CELL * encoding.cells):
        to_move: dict[Network | None, list[int]] = {}
        for number, state in enumerate(states):
            if state.outcome is None:
                to_move.setdefault(network_for(number, ply), []).append(number)
        for network, numbers in to_move.items():
            moves = _sample_moves(network, encoding, [states[number] for number in numbers], rng)
            for number, move in zip(numbers, moves, strict=True):
                states[number] = states[number].play_code(move)
    return [_training_game(encoding, state) for state in states]


def sensible_moves(planes: Any) -> Any:
    """The policy mask for a batch of the 48 planes. It allows a pass only as the last resort."""
    points = planes[:, SENSIBLE].reshape(len(planes), -1) > 0
    return np.column_stack((points, ~points.any(1)))


def _sample_moves(
    network: Network | None,
    encoding: Encoding,
    states: Sequence[CompiledState],
    rng: np.random.Generator,
) -> list[int]:
    planes, extras = encode_states(encoding, states)
    mask = sensible_moves(planes)
    logits = np.zeros(mask.shape) if network is None else network.evaluate(planes, extras).policy
    # The Gumbel-max trick samples from the softmax.
    indices = legal_softmax(logits + rng.gumbel(size=mask.shape), mask).argmax(1)
    return [POINT_NAMED[encoding.cell_names[i]] if i < encoding.cells else PASS for i in indices]


def _training_game(encoding: Encoding, end: CompiledState) -> TrainingGame:
    moves = np.array([POINT_NAMED[move] for move in end.moves], np.int64)
    return TrainingGame(end.game.start(), moves, int(np.sign(final_count(encoding, end)[0])))
