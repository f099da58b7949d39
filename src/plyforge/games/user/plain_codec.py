"""Observations and actions of a game with plain Python rules, inferred from seeded random games.

A *fact* is one thing that a position's attributes hold, such as `board[1][2]=1` or a member of a
set. The observation has a flag for each fact that was seen to vary. The moves that were seen are
numbered in the order of their texts, and any other move has an index by hash.
"""

import zlib
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.array_codec import ArrayCodec
from plyforge.core.game import Game, State
from plyforge.core.observer import TOO_FEW_ACTIONS
from plyforge.errors import RulesError
from plyforge.games.user.determinism import canonical

_POSITIONS = 4000
_MAX_FACTS = 4096  # the commonest are kept
_MAX_DEPTH = 6


class PlainCodec(ArrayCodec):
    def __init__(self, game: Game) -> None:
        states = [state for state in _sample_states(game) if not state.is_chance]
        seen = Counter(fact for state in states for fact in _facts_of(state))
        varying = [fact for fact in seen if seen[fact] < len(states)]
        kept = sorted(varying, key=lambda fact: (-seen[fact], fact))[:_MAX_FACTS]
        moves = {move for state in states for move in state.legal_moves()}
        self._flags, self._indices = _numbered(set(kept)), _numbered(moves)
        self.observation_shape = (len(kept) + 1, 1, 1)
        self.action_count = max(len(moves), 1)

    def observation(self, state: State) -> NDArray[np.float32]:
        observation = np.zeros(self.observation_shape, np.float32)
        observation[[self._flags[fact] for fact in _facts_of(state) if fact in self._flags]] = 1
        observation[-1] = state.to_move == "second"
        return observation

    def actions(self, state: State) -> tuple[list[int], NDArray[np.bool_]]:
        moves, mask = state.legal_moves(), np.zeros(self.action_count, np.bool_)
        if len(moves) > len(mask):
            raise RulesError(TOO_FEW_ACTIONS)
        actions = {move: self._indices[move] for move in moves if move in self._indices}
        mask[list(actions.values())] = True
        for move in sorted(set(moves) - actions.keys()):
            action = zlib.crc32(move.encode()) % len(mask)
            while mask[action]:
                action = (action + 1) % len(mask)
            actions[move], mask[action] = action, True
        return [actions[move] for move in moves], mask


def _sample_states(game: Game) -> Iterator[State]:
    state = game.start()
    for number in range(_POSITIONS):
        yield state
        moves, drawn = sorted(state.legal_moves()), zlib.crc32(f"move {number}".encode())
        state = state.play(moves[drawn % len(moves)]) if moves else game.start()


def _numbered(texts: Set[str]) -> dict[str, int]:
    """Shorter texts come first, so that numbers are in their usual order."""
    return {text: n for n, text in enumerate(sorted(texts, key=lambda text: (len(text), text)))}


def _facts_of(state: Any) -> set[str]:
    return set(_facts(object.__getstate__(state._pos), "", _MAX_DEPTH))


def _facts(value: Any, path: str, depth: int) -> Iterator[str]:
    parts: Any
    if value is None or isinstance(value, Number | np.generic | Enum):
        yield f"{path}={canonical(value)}"
        return
    if isinstance(value, Set):
        yield from (f"{path} has {canonical(member)}" for member in value)
        return
    if isinstance(value, str | bytes | bytearray):  # such as a board with a letter for each cell
        yield from (f"{path}[{index}]={letter}" for index, letter in enumerate(value))
        return
    if isinstance(value, Mapping):
        parts = ((canonical(key), part) for key, part in value.items())
    elif isinstance(value, list | tuple | deque | np.ndarray):
        parts = enumerate(np.atleast_1d(value) if isinstance(value, np.ndarray) else value)
    else:
        parts = [("", object.__getstate__(value))] if not callable(value) else []
    for name, part in parts if depth else ():
        yield from _facts(part, f"{path}[{name}]", depth - 1)
