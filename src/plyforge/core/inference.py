"""Calling a network from Python: its inputs, its output, and what a search needs of it.

Searches encode their leaves in kernels of their own.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from plyforge.core.analysis import Score
from plyforge.core.compiled import CompiledState
from plyforge.core.encoding import Encoding, encode, final_ownership, move_index
from plyforge.jit import announcing, kernel

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class NetworkOutput:
    """A network's heads for a batch, from the mover's side. A head that it lacks is None."""

    policy: Floats
    """[batch, policy size]: logits, those of illegal moves included."""
    value: Floats | None = None
    """[batch, 3]: the probabilities of a win, a draw and a loss."""
    score: Floats | None = None
    """[batch, 2]: the lead in points, and its standard deviation."""
    ownership: Floats | None = None
    """[batch, cells]: from -1 to 1."""
    selfplay: Floats | None = None
    """[batch, 2]: the mean and the mean square of the final score. Only KataGo's have this."""


class NetworkEvaluator(Protocol):
    """A network that is ready to run. `nets.network.Network` is the one that runs model files."""

    @property
    def encoding(self) -> Encoding: ...

    @property
    def heads(self) -> Sequence[str]:
        """The fields of NetworkOutput that it fills."""

    def evaluate(self, planes: Floats, extras: Floats) -> NetworkOutput: ...


class ObservationNetwork(ABC):
    """A network whose one input is observations. A search writes those for it without a copy."""

    @abstractmethod
    def evaluate_observations(self, observations: Floats) -> NetworkOutput:
        """The array is the network's to keep."""

    def evaluate(self, planes: Floats, extras: Floats) -> NetworkOutput:
        return self.evaluate_observations(observations_of(planes, extras))


def observations_of(planes: Floats, extras: Floats) -> Floats:
    """A new array of the planes, followed by a constant plane for each extra."""
    count, channels, *board = planes.shape
    observations = np.empty((count, channels + extras.shape[1], *board), np.float32)
    observations[:, :channels] = planes
    observations[:, channels:] = extras[:, :, None, None]
    return observations


def raw_score(network: NetworkEvaluator, state: CompiledState) -> Score:
    """The network's value and lead for the side to move, without any search."""
    output = network.evaluate(*encode_states(network.encoding, [state]))
    value = 0.0 if output.value is None else float(output.value[0, 0] - output.value[0, 2])
    return Score(value, None if output.score is None else float(output.score[0, 0]))


def softmax(logits: NDArray[Any], axis: int = -1) -> NDArray[Any]:
    """Probabilities, in the precision of the logits."""
    weights = np.exp(logits - logits.max(axis, keepdims=True))
    return np.asarray(weights / weights.sum(axis, keepdims=True))


def raw_logits(network: NetworkEvaluator, state: CompiledState) -> Floats:
    """The policy's logit for each of `state.legal_moves()`."""
    policy = network.evaluate(*encode_states(network.encoding, [state])).policy
    logits: Floats = policy[0, move_indices(network.encoding, state)]
    return logits


def raw_policy(network: NetworkEvaluator, state: CompiledState) -> dict[str, float]:
    """The chance that the network gives each legal move."""
    chances = softmax(raw_logits(network, state).astype(float))
    return dict(zip(state.legal_moves(), chances.round(6).tolist(), strict=True))


def raw_ownership(network: NetworkEvaluator, state: CompiledState) -> dict[str, float] | None:
    """The network's ownership of each cell for the side to move, if it has that head."""
    ownership = network.evaluate(*encode_states(network.encoding, [state])).ownership
    return None if ownership is None else network.encoding.by_cell_name(ownership[0])


def empty_inputs(encoding: Encoding, count: int) -> tuple[Floats, Floats]:
    """Zeroed planes and extras for a batch."""
    shape = (count, encoding.planes, encoding.height, encoding.width)
    return np.zeros(shape, np.float32), np.zeros((count, encoding.extras), np.float32)


def recent_positions(state: CompiledState, count: int) -> NDArray[Any]:
    """The last `count` positions of a game, or all if it has fewer, oldest first."""
    states = [state]
    while len(states) < count and (previous := states[-1].previous) is not None:
        states.append(previous)
    memory = bytearray().join(earlier._memory for earlier in reversed(states))
    return np.frombuffer(memory, state.game.Position._dtype)


def encode_states(encoding: Encoding, states: Sequence[CompiledState]) -> tuple[Floats, Floats]:
    """A network's planes and extras for each state."""
    planes, extras = empty_inputs(encoding, len(states))
    encoder = encoding.encoder()
    with announcing("a network's inputs"):
        for index, state in enumerate(states):
            history, legal = recent_positions(state, encoding.history), _legal(state)
            _encode(encoder, history, legal, planes[index], extras[index])
    return planes, extras


def move_indices(encoding: Encoding, state: CompiledState) -> NDArray[np.int64]:
    """Where each of `state.legal_moves()` is in the policy."""
    moves = _legal(state)
    with announcing("a network's inputs"):
        _index_moves(encoding.encoder(), state.record, moves)
    return moves


def final_count(encoding: Encoding, state: CompiledState) -> tuple[float, Floats]:
    """The first side's lead as the board stands, and who owns each cell (1 for the first side)."""
    owners = np.zeros(encoding.cells, np.float32)
    with announcing("a network's inputs"):
        return _count(encoding.encoder(), state.record, owners), owners


def _legal(state: CompiledState) -> NDArray[np.int64]:
    return np.array(state.legal_codes(), np.int64)


@kernel
def _encode(encoder: Any, history: Any, legal: Any, planes: Any, extras: Any) -> None:
    encode(encoder, history, legal, planes, extras)


@kernel
def _index_moves(encoder: Any, pos: Any, moves: Any) -> None:
    for index in range(len(moves)):
        moves[index] = move_index(encoder, pos, moves[index])


@kernel
def _count(encoder: Any, pos: Any, owners: Any) -> float:
    return final_ownership(encoder, pos, owners)
