"""Teaching Go's pattern model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge import __version__
from plyforge.games.go.patterns.policy import predict_moves
from plyforge.games.go.patterns.scorer import use_weights
from plyforge.games.go.patterns.storage import PatternModel, build_table, write_patterns
from plyforge.games.go.patterns.trainer import WeightTrainer, new_training_arrays, train_on_game
from plyforge.games.go.patterns.weights import (
    FEATURE_SLOTS,
    WeightTable,
    empty_weights,
    keys_and_weights,
)
from plyforge.jit import announcing, signed
from plyforge.learn.checkpoints import Arrays
from plyforge.learn.imitation.dataset import GameDataset, shuffled
from plyforge.learn.imitation.games import TrainingGame
from plyforge.learn.runs import BEST_PATTERNS, Metrics, Run

_FIRST_RATE, _LAST_RATE = 0.18, 0.06
_MOST_PATTERNS, _MOST_QUICK_PATTERNS = 2_000_000, 60_000
_MOST_KEPT = 1_200_000  # which keeps the file under 4 MB
# A visit to a game studies every seventh position: that is cheap, and they are not too alike.
_PHASES = 7
_VISITS_A_STEP = 64
_EXAMINED_GAMES = 300


class _Table:
    """`room` is for patterns, and `positions` is how many there are to learn from."""

    def __init__(self, room: int, positions: int, is_quick: bool) -> None:
        self.words = empty_weights(room)
        self.evidence, self.sightings = new_training_arrays(self.words, positions)
        self.trainer = WeightTrainer()
        self.trainer.is_quick, self.trainer.free_slots = is_quick, room

    def study(self, visits: list[tuple[TrainingGame, Any]], rate: float, seed: int) -> None:
        trainer = self.trainer
        use_weights(trainer.scorer, self.words)
        trainer.rate, trainer.chance.seed = rate, signed(seed)
        for lesson, plies in visits:
            train_on_game(
                trainer, self.evidence, self.sightings, lesson.start.record, lesson.moves, plies
            )

    def pruned(self) -> WeightTable:
        """Without the patterns of least evidence. None has more than the patterns inside it."""
        keys, weights = keys_and_weights(self.words)
        slots = np.flatnonzero(keys)
        slots = np.sort(slots[np.argsort(-self.evidence[slots])[:_MOST_KEPT]])
        return build_table(keys[slots], np.concatenate((weights[:FEATURE_SLOTS], weights[slots])))

    def state(self, name: str) -> Arrays:
        parts = self.words, self.evidence, self.sightings, np.array(self.trainer.free_slots)
        return {f"{name}/{number}": part for number, part in enumerate(parts)}

    def restore(self, name: str, state: Arrays) -> None:
        self.words, self.evidence, self.sightings, room = (
            state[f"{name}/{number}"].copy() for number in range(4)
        )
        self.trainer.free_slots = room.item()


class PatternLearner:
    def __init__(self, run: Run, corpus: GameDataset, made: Mapping[str, Any]) -> None:
        self._run, self._corpus, self._made = run, corpus, made
        self._seed, self._visits = run.settings["seed"], 0
        positions = corpus.learning.positions + 200_000  # more may be read later
        self._tables = {
            "full": _Table(min(positions // 2, _MOST_PATTERNS), positions, False),
            "quick": _Table(_MOST_QUICK_PATTERNS, 200_000, True),
        }

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        shelf, visits = self._corpus.learning, []
        for visit in shuffled(shelf.games * _PHASES, self._seed, self._visits, _VISITS_A_STEP):
            number, phase = divmod(visit, _PHASES)
            lesson = shelf.lesson(number)
            visits.append((lesson, np.arange(phase, len(lesson.moves), _PHASES)))
        self._visits += len(visits)
        rate = _FIRST_RATE + progress * (_LAST_RATE - _FIRST_RATE)
        with announcing("the learning of patterns"):
            for table in self._tables.values():
                table.study(visits, rate, self._seed + (self._visits << 32))
        return sum(len(plies) for _, plies in visits), {}

    def conclude(self, made: Mapping[str, Any]) -> Metrics:
        full, quick = (table.pruned() for table in self._tables.values())
        figures: Metrics = {"patterns": int(np.count_nonzero(full[FEATURE_SLOTS:]))}
        if self._corpus.held_out.games:
            figures["held_out_accuracy"] = figures["top1"] = self._accuracy(full)
        notes = {"plyforge": __version__, **self._made, **made, **figures}
        write_patterns(PatternModel(full, quick, notes), self._run.folder / BEST_PATTERNS)
        return figures

    def _accuracy(self, words: WeightTable) -> float:
        shelf, hits = self._corpus.held_out, []
        for number in shuffled(shelf.games, 0, 0, min(shelf.games, _EXAMINED_GAMES)):
            lesson = shelf.lesson(number)
            plies = np.arange(number % min(_PHASES, len(lesson.moves)), len(lesson.moves), _PHASES)
            choices = predict_moves(words, lesson.start, lesson.moves, plies)
            hits.append(choices == lesson.moves[plies])
        return round(float(np.concatenate(hits).mean()), 4)

    def state(self) -> Arrays:
        state = {"visits": np.array(self._visits)}
        for name, table in self._tables.items():
            state |= table.state(name)
        return state

    def restore(self, state: Arrays) -> None:
        self._visits = state["visits"].item()
        for name, table in self._tables.items():
            table.restore(name, state)
