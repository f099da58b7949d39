"""Batches of games between policy networks that sample their moves without search.

They pass only when no sensible move is left, so that the board can be counted as it stands.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plyforge.arrays import Arrays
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
    temperature: float = 1.0,
) -> list[TrainingGame]:
    """The `temperature` applies once the opening is over, so that the games still differ."""
    states = [game.start()] * count
    for ply in range(_MAX_PLIES_PER_CELL * encoding.cells):
        to_move: dict[Network | None, list[int]] = {}
        for number, state in enumerate(states):
            if state.outcome is None:
                to_move.setdefault(network_for(number, ply), []).append(number)
        for network, numbers in to_move.items():
            noise = temperature if network and ply >= encoding.height else 1.0
            moves = _sample_moves(network, encoding, [states[n] for n in numbers], rng, noise)
            for number, move in zip(numbers, moves, strict=True):
                states[number] = states[number].play_code(move)
    return [_training_game(encoding, state) for state in states]


def packed(games: Sequence[TrainingGame]) -> Arrays:
    """Games from the usual start, for a checkpoint."""
    facts = np.array([(len(game.moves), game.result) for game in games])
    moves = np.concatenate([game.moves for game in games]).astype(np.int16)
    return {"games/facts": facts, "games/moves": moves}


def unpacked(state: Arrays, game: CompiledGame) -> list[TrainingGame]:
    lengths, results = state["games/facts"].T
    lines = np.split(state["games/moves"].astype(np.int64), np.cumsum(lengths)[:-1])
    pairs = zip(lines, results.tolist(), strict=True)
    return [TrainingGame(game.start(), moves, result) for moves, result in pairs]


def sensible_moves(planes: Any) -> Any:
    """The policy mask for a batch of the 48 planes. It allows a pass only as the last resort."""
    points = planes[:, SENSIBLE].reshape(len(planes), -1) > 0
    return np.column_stack((points, ~points.any(1)))


def _sample_moves(
    network: Network | None,
    encoding: Encoding,
    states: Sequence[CompiledState],
    rng: np.random.Generator,
    temperature: float,
) -> list[int]:
    planes, extras = encode_states(encoding, states)
    mask = sensible_moves(planes)
    logits = np.zeros(mask.shape) if network is None else network.evaluate(planes, extras).policy
    # The Gumbel-max trick samples from the softmax.
    indices = legal_softmax(logits + temperature * rng.gumbel(size=mask.shape), mask).argmax(1)
    return [POINT_NAMED[encoding.cell_names[i]] if i < encoding.cells else PASS for i in indices]


def _training_game(encoding: Encoding, end: CompiledState) -> TrainingGame:
    moves = np.array([POINT_NAMED[move] for move in end.moves], np.int64)
    return TrainingGame(end.game.start(), moves, int(np.sign(final_count(encoding, end)[0])))
