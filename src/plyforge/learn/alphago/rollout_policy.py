"""Training the rollout policy further, on the improved policy's games as well as the records.

A few hundred records are too few for it, and stop long before a rollout does: they never show a
dead group being captured. The policy's games go on to the end, and never run out.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from plyforge.arrays import Arrays
from plyforge.games.go.patterns.storage import PatternModel, write_patterns
from plyforge.jit import announcing
from plyforge.learn.alphago.policy_games import play_games
from plyforge.learn.imitation.dataset import GameDataset
from plyforge.learn.imitation.go import quick_table
from plyforge.learn.runs import BEST_PATTERNS, Metrics, Run
from plyforge.nets.model_file import Model
from plyforge.nets.network import Network

_GAMES_PER_STEP = 32
_FIRST_RATE, _LAST_RATE = 0.4, 0.15
_TEMPERATURE = 0.6
# A rollout's errors add up, so it should be surer of itself than the moves that it learnt from.
_SHARPENING = 1.25


class RolloutLearner:
    """Replaces the quick table of the `imitated` model, and keeps its full one."""

    def __init__(
        self, run: Run, records: GameDataset, imitated: PatternModel, improved: Model
    ) -> None:
        self._run, self._records, self._imitated = run, records, imitated
        self._network, self._table, self._steps = Network(improved, records.game), quick_table(), 0

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        network, split, game = self._network, self._records.training, self._records.game
        rng = np.random.default_rng([self._run.settings["seed"], self._steps])
        games = play_games(
            game, network.encoding, _GAMES_PER_STEP, lambda *_: network, rng, _TEMPERATURE
        )
        games += map(split.game, rng.integers(split.games, size=_GAMES_PER_STEP))
        visits = [(games[n], np.arange(len(games[n].moves))) for n in rng.permutation(len(games))]
        rate = _FIRST_RATE + progress * (_LAST_RATE - _FIRST_RATE)
        with announcing("the learning of patterns"):
            self._table.train(visits, rate, int(rng.integers(2**62)))
        self._steps += 1
        return sum(len(plies) for _, plies in visits), {}

    def evaluate_and_save(self, totals: Mapping[str, Any]) -> Metrics:
        made = {**self._imitated.made, "rollouts": {"by": "alphago", **totals}}
        model = replace(self._imitated, quick=self._table.pruned(_SHARPENING), made=made)
        write_patterns(model, self._run.folder / BEST_PATTERNS)
        return {"games": self._steps * _GAMES_PER_STEP}

    def state(self) -> Arrays:
        return self._table.state("quick") | {"steps": np.array(self._steps)}

    def restore(self, state: Arrays) -> None:
        self._table.restore("quick", state)
        self._steps = int(state["steps"])
