"""The labelled positions of a run's games. A label is an expected result from -1 to 1.

Without a teacher, labels are TD(lambda) returns (Sutton, 1988). Each is a weighted average of the
search values from that ply on and of the final result, in which each ply counts LAMBDA times as
much as the one before. That is far less noisy than the result alone, and sees farther than a quick
search.

A teacher's values are its labels. Engines differ in what they call a pawn, so those values are
first stretched to the size that our own search's have in the same games.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.contract import DRAW, FIRST, FIRST_WINS, NO_MOVE, ONGOING, SECOND_WINS
from plyforge.errors import InputError
from plyforge.jit import Array, Record, clone, hook, kernel
from plyforge.learn.evaluation.datagen import UNSEARCHED, SearchedGame, start_of
from plyforge.learn.evaluation.game_store import GameStore

LAMBDA = 0.8
MAX_COLLECTED = 512
"""The most positions that a collector is given before `replay` yields."""
UNTRAINED = "untrained"
"""The player on the card of games whose values mean nothing, and whose labels are their results."""
_HELD_OUT_EVERY = 20
_SCALE_FACTORS = 2 ** np.linspace(-1, 2, 37)
_FILES_TO_FIT_SCALE, _PLIES_APART = 24, 5
_OUTCOMES = {ONGOING: math.nan, FIRST_WINS: 1.0, SECOND_WINS: -1.0, DRAW: 0.0}


class Labels(NamedTuple):
    """Each is for the first side, after a move from a ply, or at that ply if it is NO_MOVE."""

    plies: Any  # int16, in order
    moves: Any  # int64
    labels: Any  # float32; NaN where there is none


@hook
def collect(collector: Any, pos: Any, label: float) -> None:
    """Take in a quiet position, with its label for the side to move."""


class LabelledGames:
    """A store's games with their labels. A value v of ours means the label tanh(v / scale)."""

    def __init__(self, store: GameStore, uses_teachers: bool = True) -> None:
        self.game, self.store = store.game, store
        self._uses_teachers = uses_teachers
        self.numbers = sorted(store.files)
        counts = [store.files[number].games for number in self.numbers]
        self._games_before = dict(
            zip(self.numbers, itertools.accumulate([0, *counts]), strict=False)
        )
        self.scale = self._fitted_scale()
        by_teacher = defaultdict(list)
        for number in self.numbers:
            if uses_teachers and (teacher := store.files[number].card.get("teacher")):
                by_teacher[teacher].append(number)
        self._stretches = {name: self._stretch(numbers) for name, numbers in by_teacher.items()}

    @property
    def is_taught(self) -> bool:
        return bool(self._stretches)

    def _sampled_games(self, numbers: list[int]) -> Iterator[SearchedGame]:
        for number in spread_out(numbers, _FILES_TO_FIT_SCALE):
            yield from self.store.games(number)

    def _fitted_scale(self) -> float:
        """The scale at which values best predict results, so that training keeps their unit."""
        games = [game for game in self._sampled_games(self.numbers) if game.result != ONGOING]
        parts = [game.values[game.values != UNSEARCHED][::_PLIES_APART] for game in games]
        results = np.repeat([_OUTCOMES[game.result] for game in games], list(map(len, parts)))
        default = float(self.game.constants.evaluation_scale)
        values = np.concatenate([[], *parts]) / default

        def cost(factor: float) -> tuple[float, float]:
            return float(np.sum((np.tanh(values / factor) - results) ** 2)), abs(factor - 1)

        return default * float(min(_SCALE_FACTORS, key=cost))

    def _stretch(self, numbers: list[int]) -> float:
        """What a teacher's values are multiplied by. It is 1 if we have none to compare with."""
        sizes = np.zeros(2)
        for game in self._sampled_games(numbers):
            if game.taught is not None:
                both = np.array(
                    [game.values.take(game.taught.plies, mode="clip"), game.taught.values]
                )
                sizes += np.minimum(np.abs(both / self.scale), 1).sum(1)
        return float(sizes[0] / sizes[1]) if sizes.all() else 1.0

    def labels_of(
        self, game: SearchedGame, teacher: str | None = None, decay: float = LAMBDA
    ) -> Labels:
        if game.taught is not None and self._uses_teachers:
            unit = np.float32(self._stretches.get(teacher, 1.0) / self.scale)
            return Labels(game.taught.plies, game.taught.moves, np.tanh(unit * game.taught.values))
        count = len(game.moves)
        labels = np.empty(count, np.float32)
        _td_returns(game.values, _OUTCOMES[game.result], self.scale, decay, labels)
        return Labels(np.arange(count, dtype=np.int16), np.full(count, NO_MOVE, np.int64), labels)

    def replay(
        self, number: int, collectors: tuple[Record | None, Record | None]
    ) -> Iterator[None]:
        """Pass a file's quiet positions to `collect`, and yield after every few.

        The first collector is given the training games, and the second the held-out ones.
        """
        card = self.store.files[number].card
        teacher, decay = card.get("teacher"), 1.0 if card.get("player") == UNTRAINED else LAMBDA
        legal = np.zeros(self.game.max_moves, np.int64)
        for count, game in enumerate(self.store.games(number), self._games_before[number] + 1):
            if (collector := collectors[count % _HELD_OUT_EVERY == 0]) is None:
                continue
            start, labels = start_of(self.game, game).record, self.labels_of(game, teacher, decay)
            for first in range(0, len(labels.plies), MAX_COLLECTED):
                some = (column[first : first + MAX_COLLECTED] for column in labels)
                if not _replay(start, game.moves, legal, collector, *some):
                    raise InputError(
                        f"the games in {self.store.path(number)} break the rules of "
                        f"{self.game.spec}; have those changed?"
                    )
                yield


def spread_out(numbers: list[int], count: int) -> list[int]:
    """At most `count` of the numbers, evenly spaced."""
    return numbers[:: math.ceil(len(numbers) / count) or 1]


@kernel
def _td_returns(
    values: Array[int], result: float, scale: float, decay: float, labels: Array[float]
) -> None:
    """Work back from the result. A value of 0 is skipped, as it may mean no evaluation at all."""
    later = result
    for ply in range(len(values) - 1, -1, -1):
        label = math.nan if values[ply] == UNSEARCHED else math.tanh(values[ply] / scale)
        if not math.isnan(later):
            label = (1 - decay) * label + decay * later if values[ply] else later
        labels[ply] = later = label


@kernel(release_gil=True)
def _replay(
    start: Any,
    line: Array[int],
    legal: Array[int],
    collector: Any,
    plies: Array[int],
    moves: Array[int],
    labels: Array[float],
) -> bool:
    """Returns whether every move was legal, and every label's ply was in the game."""
    pos, index = clone(start), 0
    for ply in range(len(line)):
        count = contract.moves(pos, legal) if contract.outcome(pos) == ONGOING else 0
        if not _is_among(line[ply], legal[:count]):
            return False
        while index < len(plies) and plies[index] == ply:
            after, move, is_quiet = clone(pos), moves[index], True
            if move == NO_MOVE:
                is_quiet = not (contract.threatened(pos) or contract.noise(pos, line[ply]))
            elif _is_among(move, legal[:count]):
                contract.play(after, move)
            else:
                return False
            if is_quiet and not math.isnan(labels[index]):
                sign = 1 if contract.to_move(after) == FIRST else -1
                collect(collector, after, sign * labels[index])
            index += 1
        if index == len(plies):
            return True
        contract.play(pos, line[ply])
    return False


@kernel(inline=True)
def _is_among(move: int, moves: Array[int]) -> bool:
    found = False
    for index in range(len(moves)):
        found |= moves[index] == move
    return found
