"""What a game promises of its features for NNUE."""

from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.games.conformance.invariants import require
from plyforge.jit import Array, kernel


class FeaturePromises:
    """Make one inside `bounds_checked()`, for a game that has `piece_features`."""

    def __init__(self, game: CompiledGame) -> None:
        self._game = game
        self._count = game.constants.piece_features
        self._inputs = game.constants.feature_inputs

    def _features(self, pos: Any) -> Any:
        words = np.zeros(-(-self._count // 64), "<i8")
        _list_features(pos, words)
        return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))

    def features_feed_inputs(self, state: CompiledState) -> None:
        """Features and inputs stay in range, and an input depends only on its view and feature."""
        pos = state.record
        if state.outcome is not None or not _needs_network(pos):
            return
        features = self._features(pos)
        require(features.max(initial=0) < self._count, f"there is a feature {features[-1:]}")
        require(np.array_equal(features, self._features(pos)), "they change when asked again")
        inputs, elsewhere = np.zeros((2, 2, len(features)), np.int64)
        _list_inputs(pos, pos, features, inputs)
        _list_inputs(pos, self._game.start().record, features, elsewhere)
        stray = inputs[(inputs < 0) | (inputs >= self._inputs)].tolist()
        require(not stray, f"feature_input() gives {stray}, and FEATURE_INPUTS is {self._inputs}")
        require(np.array_equal(inputs, elsewhere), "feature_input() depends on the position")
        require(bytes(pos) == bytes(state.record), "asking changes the position; only play() may")


@kernel
def _needs_network(pos: Any) -> bool:
    return contract.needs_network(pos)


@kernel
def _list_features(pos: Any, words: Array[int]) -> None:
    contract.piece_features(pos, words)


@kernel
def _list_inputs(pos: Any, asked: Any, features: Array[int], out: Array[Array[int]]) -> None:
    """For each side's view of `pos`, the inputs of these features according to `asked`."""
    for side in range(2):
        view = contract.feature_view(pos, side)
        for index in range(len(features)):
            out[side][index] = contract.feature_input(asked, view, features[index])
