"""The invariants of what networks see: a game's NNUE features, and the SYMMETRY of its planes."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.encoding import Symmetry
from plyforge.core.inference import encode_states, move_indices
from plyforge.games.conformance.invariants import after_moves, has_choice, require
from plyforge.games.encodings import encoding_of
from plyforge.jit import Array, kernel


class FeatureInvariants:
    """The invariants of a game that has `piece_features`. Use it inside `bounds_checked()`."""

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


class PlaneInvariants:
    """The invariants of a game that declares its input planes with `features`."""

    def __init__(self, game: CompiledGame) -> None:
        self._game = game
        self._moves_by_features: dict[int, int] = {}

    def features_are_numbers(self, state: CompiledState) -> None:
        """features() writes finite numbers, and move_index() stays below MOVE_INDICES."""
        if has_choice(state):
            encoding = encoding_of(self._game)
            planes, _ = encode_states(encoding, [state])
            require(np.isfinite(planes).all(), "features() writes a number that is not finite")
            move_indices(encoding, state)

    def symmetries_keep_the_moves(self, state: CompiledState) -> None:
        """Positions whose features are the same under SYMMETRY have the same moves under it."""
        if has_choice(state):
            encoding = encoding_of(self._game)
            planes, _ = encode_states(encoding, [state])
            legal = np.zeros(encoding.policy_size, bool)
            legal[move_indices(encoding, state)] = True
            self._moves_by_features[hash((state.to_move, planes.tobytes()))] = hash(legal.tobytes())
            for symmetry in encoding.symmetries[1:]:
                image = hash((state.to_move, symmetry.apply(planes).tobytes()))
                expected = hash(legal[symmetry.moves].tobytes())
                is_kept = self._moves_by_features.get(image, expected) == expected
                require(is_kept, "turned, it has the features of a position with other moves")

    def symmetries_keep_the_results(self, state: CompiledState) -> None:
        """A game whose moves are all turned by SYMMETRY has the same result."""
        if state.outcome is None or state.previous is None:
            return
        encoding, line = encoding_of(self._game), state.history()
        for symmetry in encoding.symmetries[1:]:
            image = list(self._turned(line, symmetry))
            ours, theirs = line[len(image) - 1], image[-1]
            # A roll may place something on a cell, and there is no telling how to turn that.
            was_rolled = ours.previous is not None and ours.previous.is_chance
            if self._result(ours) != self._result(theirs) and not was_rolled:
                require(
                    not self._are_images(line[: len(image) - 1], image[:-1], symmetry),
                    f"the game is {self._result(ours)} {after_moves(ours.moves)}, "
                    f"but {self._result(theirs)} {after_moves(theirs.moves)}",
                )

    def _turned(self, line: list[CompiledState], symmetry: Symmetry) -> Iterator[CompiledState]:
        """A game with its moves turned and its rolls kept, while each index is just one move."""
        encoding, turn = encoding_of(self._game), symmetry.inverse().moves
        yield (state := self._game.start())
        for before, after in itertools.pairwise(line):
            if state.outcome is not None or state.is_chance != before.is_chance:
                return
            if state.is_chance:
                found = np.flatnonzero([move == after.last_move for move in state.legal_moves()])
            else:
                played = before.legal_moves().index(str(after.last_move))
                index = turn[move_indices(encoding, before)[played]]
                found = np.flatnonzero(move_indices(encoding, state) == index)
            if len(found) != 1:
                return
            yield (state := state.play_code(state.legal_codes()[found[0]]))

    def _are_images(
        self, line: list[CompiledState], image: list[CompiledState], symmetry: Symmetry
    ) -> bool:
        """Whether the symmetry maps one game to the other. It cannot if the start is asymmetric."""
        encoding = encoding_of(self._game)
        choices = (list(filter(has_choice, states)) for states in (line, image))
        ours, theirs = (encode_states(encoding, states)[0] for states in choices)
        return np.array_equal(symmetry.apply(ours), theirs)

    def _result(self, state: CompiledState) -> str:
        if state.outcome is None:
            return "not over"
        winner = state.outcome.winner
        return "drawn" if winner is None else f"won by {self._game.side_name(winner)}"
