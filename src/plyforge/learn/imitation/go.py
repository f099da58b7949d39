"""What Go adds to learning from records: its pattern model, board sizes and dead stones."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from plyforge import __version__
from plyforge.arrays import Arrays
from plyforge.core.compiled import CompiledState
from plyforge.core.encoding import Encoding
from plyforge.core.player import Player
from plyforge.games.go.life import status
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
from plyforge.games.go.points import POINT_NAMED
from plyforge.jit import announcing, signed
from plyforge.learn.imitation.dataset import GameDataset, shuffled
from plyforge.learn.imitation.games import HitCounter, ImitationHooks, TrainingGame
from plyforge.learn.runs import BEST_PATTERNS, Metrics, Run
from plyforge.players.go_patterns import PatternPlayer
from plyforge.records import GameRecord

_SETUP_PROPERTIES = ("AB", "AW", "AE", "PL")  # of SGF
_OWNERSHIP_ROLLOUTS = 6

_FIRST_RATE, _LAST_RATE = 0.18, 0.06
_MAX_PATTERNS, _MAX_QUICK_PATTERNS = 2_000_000, 60_000
_MAX_SAVED = 1_200_000  # which keeps the file under 4 MB
# One visit to a game trains on every seventh position, which is cheap and keeps them distinct.
_PLY_STRIDE = 7
_VISITS_PER_STEP = 64
_VALIDATION_GAMES = 300


class PatternTable:
    """Weights for up to `capacity` patterns, to be trained on about so many `positions`."""

    def __init__(self, capacity: int, positions: int, is_quick: bool) -> None:
        self.weights = empty_weights(capacity)
        self.evidence, self.sightings = new_training_arrays(self.weights, positions)
        self.trainer = WeightTrainer()
        self.trainer.is_quick, self.trainer.free_slots = is_quick, capacity

    def train(self, visits: list[tuple[TrainingGame, Any]], rate: float, seed: int) -> None:
        trainer = self.trainer
        use_weights(trainer.scorer, self.weights)
        trainer.rate, trainer.chance.seed = rate, signed(seed)
        for game, plies in visits:
            train_on_game(
                trainer, self.evidence, self.sightings, game.start.record, game.moves, plies
            )

    def pruned(self, gain: float = 1.0) -> WeightTable:
        """Keep the patterns with the most evidence. None has more than those nested inside it."""
        keys, values = keys_and_weights(self.weights)
        slots = np.flatnonzero(keys)
        slots = np.sort(slots[np.argsort(-self.evidence[slots])[:_MAX_SAVED]])
        return build_table(
            keys[slots], gain * np.concatenate((values[:FEATURE_SLOTS], values[slots]))
        )

    def state(self, name: str) -> Arrays:
        parts = self.weights, self.evidence, self.sightings, np.array(self.trainer.free_slots)
        return {f"{name}/{number}": part for number, part in enumerate(parts)}

    def restore(self, name: str, state: Arrays) -> None:
        self.weights, self.evidence, self.sightings, capacity = (
            state[f"{name}/{number}"].copy() for number in range(4)
        )
        self.trainer.free_slots = capacity.item()


def quick_table() -> PatternTable:
    return PatternTable(_MAX_QUICK_PATTERNS, 200_000, is_quick=True)


def _hits(weights: WeightTable, game: TrainingGame, plies: Sequence[int]) -> Any:
    """For each of the plies, whether the model's first choice was played."""
    tested = np.array(plies, np.int64)
    return predict_moves(weights, game.start, game.moves, tested) == game.moves[tested]


class PatternLearner:
    """Trains both tables of a pattern model: the full predictor and the quick rollout policy."""

    def __init__(self, run: Run, dataset: GameDataset, made: Mapping[str, Any]) -> None:
        self._run, self._dataset, self._made = run, dataset, made
        self._seed, self._visits = run.settings["seed"], 0
        positions = dataset.training.positions + 200_000  # more may be read later
        self._tables = {
            "full": PatternTable(min(positions // 2, _MAX_PATTERNS), positions, is_quick=False),
            "quick": quick_table(),
        }

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        split, visits = self._dataset.training, []
        choices = split.games * _PLY_STRIDE
        for visit in shuffled(choices, self._seed, self._visits, _VISITS_PER_STEP):
            number, offset = divmod(visit, _PLY_STRIDE)
            game = split.game(number)
            visits.append((game, np.arange(offset, len(game.moves), _PLY_STRIDE)))
        self._visits += len(visits)
        rate = _FIRST_RATE + progress * (_LAST_RATE - _FIRST_RATE)
        with announcing("the learning of patterns"):
            for table in self._tables.values():
                table.train(visits, rate, self._seed + (self._visits << 32))
        return sum(len(plies) for _, plies in visits), {}

    def evaluate_and_save(self, totals: Mapping[str, Any]) -> Metrics:
        full, quick = (table.pruned() for table in self._tables.values())
        metrics: Metrics = {"patterns": int(np.count_nonzero(full[FEATURE_SLOTS:]))}
        if self._dataset.held_out.games:
            metrics["held_out_accuracy"] = metrics["top1"] = self._accuracy(full)
        notes = {"plyforge": __version__, **self._made, **totals, **metrics}
        write_patterns(PatternModel(full, quick, notes), self._run.folder / BEST_PATTERNS)
        return metrics

    def _accuracy(self, weights: WeightTable) -> float:
        split, hits = self._dataset.held_out, list[bool]()
        for number in shuffled(split.games, 0, 0, min(split.games, _VALIDATION_GAMES)):
            game = split.game(number)
            first = number % min(_PLY_STRIDE, len(game.moves))
            hits.extend(_hits(weights, game, range(first, len(game.moves), _PLY_STRIDE)))
        return round(float(np.mean(hits)), 4)

    def state(self) -> Arrays:
        state = {"visits": np.array(self._visits)}
        for name, table in self._tables.items():
            state |= table.state(name)
        return state

    def restore(self, state: Arrays) -> None:
        self._visits = state["visits"].item()
        for name, table in self._tables.items():
            table.restore(name, state)


class GoImitationHooks(ImitationHooks):
    pattern_learner = PatternLearner

    def move_codes(self, record: GameRecord) -> list[int]:
        """Reading has already checked the moves, and a move's code is just its point."""
        return [POINT_NAMED[move] for move in record.moves]

    def reason_to_skip(self, record: GameRecord, any_size: bool) -> tuple[str, str] | None:
        extras = (node.extras for node in record.root.main_line() if node.extras)
        if any(name in properties for properties in extras for name in _SETUP_PROPERTIES):
            return "set-up", "stones are set up in the middle of the game"
        assert isinstance(record.start, CompiledState)
        size = record.start.record.size
        if not any_size and size != record.game.options["size"]:
            return "other-size", f"the board is {size}x{size}, which needs go:size={size}"
        return None

    def final_ownership(self, encoding: Encoding, end: CompiledState) -> Any:
        """A record leaves the dead stones on the board, and rollouts capture them."""
        by_point = status.estimate_ownership(end.record, _OWNERSHIP_ROLLOUTS).ownership
        return by_point[[POINT_NAMED[name] for name in encoding.cell_names]]

    def hit_counter(self, player: Player) -> HitCounter | None:
        if not isinstance(player, PatternPlayer):
            return None
        weights = player.patterns.full
        return lambda record, plies: int(_hits(weights, TrainingGame.of(record), plies).sum())
