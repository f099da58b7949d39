"""Observations and actions of a game with compiled rules. They are what its networks see."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.array_codec import ArrayCodec
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game
from plyforge.core.inference import recent_positions
from plyforge.core.observer import Observer, assign_actions, observe, observer_of
from plyforge.games.encodings import encoding_of, sample_positions
from plyforge.jit import ArrayOf, announcing

_POSITIONS_TO_COUNT_MOVES = 1000
_FLOAT, _BOOL = np.dtype(np.float32), np.dtype(np.bool_)


def codec_of(game: Game, encoding: str | None) -> ArrayCodec:
    if isinstance(game, CompiledGame) or encoding is not None:
        return CompiledCodec(game, encoding)
    from plyforge.games.user.plain_codec import PlainCodec  # slow to import

    return PlainCodec(game)


class CompiledCodec(ArrayCodec):
    def __init__(self, game: Game, encoding: str | None) -> None:
        self.encoding = encoding_of(game, encoding)  # which refuses plain rules
        assert isinstance(game, CompiledGame)
        self.game = game
        self.observation_shape = self.encoding.observation_shape
        self.action_count = _action_count(game, self.encoding.policy_size)

    def new_observer(self) -> Observer:
        return observer_of(self.encoding, self.game.planes is not None)

    @cached_property
    def _kernels(self) -> tuple[Any, Any, Any]:
        """An observer's memory, `observe` and `assign_actions`. They hold the interpreter lock."""
        observer, position = self.new_observer(), self.game.Position
        line, planes, flat = ArrayOf(position._dtype), ArrayOf(_FLOAT, 3), ArrayOf(_FLOAT)
        codes, mask = ArrayOf(), ArrayOf(_BOOL)
        with announcing(f"the observations of {self.game.name}"):
            return (
                observer._memory,
                observe.entry(type(observer), line, codes, planes, flat),
                assign_actions.entry(type(observer), position, codes, codes, mask),
            )

    def observation(self, state: CompiledState) -> NDArray[np.float32]:
        observation = np.zeros(self.observation_shape, _FLOAT)
        legal = state.legal_codes()
        # The rules contract promises that a user's `features` is asked only with a side to move.
        if legal or self.game.planes is None:
            observer, write, _ = self._kernels
            line = recent_positions(state, self.encoding.history)
            write(observer, line, np.array(legal, np.int64), observation, observation.ravel())
        return observation

    def actions(self, state: CompiledState) -> tuple[list[int], NDArray[np.bool_]]:
        observer, _, assign = self._kernels
        codes, mask = np.array(state.legal_codes(), np.int64), np.empty(self.action_count, _BOOL)
        assign(observer, state._memory, codes, codes, mask)  # each move becomes its action
        return codes.tolist(), mask


def _action_count(game: CompiledGame, size: int) -> int:
    """The policy's `size`, unless a user's moves share its indices so freely that it is full."""
    if game.description.encodings or size >= game.max_moves:
        return size
    states = sample_positions(game, _POSITIONS_TO_COUNT_MOVES)
    return game.max_moves if any(len(state.legal_codes()) > size for state in states) else size
