"""Encoding states from Python. Searches encode in kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.compiled import CompiledState
from plyforge.core.encoding import Encoding, encode, final_ownership, move_index
from plyforge.jit import announcing, kernel

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class NetworkOutput:
    """The outputs of a network for a batch. Those that it lacks are None."""

    policy: Floats
    value: Floats | None = None
    score: Floats | None = None
    ownership: Floats | None = None
    selfplay: Floats | None = None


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
            line, legal = recent_positions(state, encoding.history), _legal(state)
            _encode(encoder, line, legal, planes[index], extras[index])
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
def _encode(encoder: Any, line: Any, legal: Any, planes: Any, extras: Any) -> None:
    encode(encoder, line, legal, planes, extras)


@kernel
def _index_moves(encoder: Any, pos: Any, moves: Any) -> None:
    for index in range(len(moves)):
        moves[index] = move_index(encoder, pos, moves[index])


@kernel
def _count(encoder: Any, pos: Any, owners: Any) -> float:
    return final_ownership(encoder, pos, owners)
