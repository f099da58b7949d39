"""Policy gradient by REINFORCE (Williams, 1992), against a pool of the policy's snapshots."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge.arrays import Arrays
from plyforge.core.compiled import CompiledGame
from plyforge.learn.alphago.policy_games import play_games, sensible_moves
from plyforge.learn.imitation.examples import move_batch
from plyforge.learn.imitation.games import TrainingGame
from plyforge.learn.network.batches import Batch, Target
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.runs import BEST, Metrics, Run
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model, write_model
from plyforge.nets.network import Network

_GAMES_PER_STEP, _MOVES_PER_STEP = 16, 256
_STEPS_PER_SNAPSHOT = 10


class ReinforceLearner:
    """The pool is the run's `models/`, and starts with the `supervised` policy."""

    def __init__(self, run: Run, game: CompiledGame, supervised: Model, rate: float = 2e-4) -> None:
        self._rate = rate
        self._run, self._game, self._encoding = run, game, supervised.encoding_for(game)
        network = from_model(supervised)
        # These games fill the board, so their batch statistics are unlike those of human games.
        network.freezes_batch_norm = True
        self._trainer = Trainer(network, "adamw", weight_decay=0.0)
        write_model(supervised, run.model_path(0))

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        steps, game = self._trainer.steps, self._game
        rng = np.random.default_rng([self._run.settings["seed"], steps])
        pool_size = steps // _STEPS_PER_SNAPSHOT + 1
        if steps and steps % _STEPS_PER_SNAPSHOT == 0:
            write_model(self._model({}), self._run.model_path(pool_size - 1))
        opponent = Network(read_model(self._run.model_path(int(rng.integers(pool_size)))), game)
        learner = Network(self._model({}), game)

        def network_for(number: int, ply: int) -> Network:
            return learner if (number + ply) % 2 == 0 else opponent

        games = play_games(game, self._encoding, _GAMES_PER_STEP, network_for, rng)
        # The learner opens the even-numbered games, and a result is for the first side.
        sign = 1 if game.start().to_move == "first" else -1
        rewards = np.array([sign * (-1) ** n * (each.result or 0) for n, each in enumerate(games)])
        # The gradient of a few games is mostly noise, which a rate that decays to 0 averages out.
        self._trainer.step(self._batch(games, rewards, rng), self._rate * (1 - progress))
        return _MOVES_PER_STEP, {"pool_win_share": float(rewards.mean() + 1) / 2}

    def _batch(self, games: list[TrainingGame], rewards: Any, rng: np.random.Generator) -> Batch:
        """A sample of the learner's moves. The baseline is its mean reward with the same colour."""
        advantages = (rewards.reshape(-1, 2) - rewards.reshape(-1, 2).mean(0)).ravel()
        numbers = rng.integers(len(games), size=_MOVES_PER_STEP).tolist()
        plies = [rng.choice(range(n % 2, len(games[n].moves), 2)) for n in numbers]
        examples = [(games[number], int(ply)) for number, ply in zip(numbers, plies, strict=True)]
        batch = move_batch(self._encoding, examples)
        played, weights = batch.targets["policy"].labels, advantages[numbers].astype(np.float32)
        policy = Target(played, weights, sensible_moves(batch.planes))
        return Batch(batch.planes, batch.extras, {"policy": policy})

    def _model(self, totals: Mapping[str, Any]) -> Model:
        notes = {"by": "alphago", "stage": "reinforcement", **totals}
        return to_model(self._trainer.network, self._game, self._encoding, notes)

    def evaluate_and_save(self, totals: Mapping[str, Any]) -> Metrics:
        write_model(self._model(totals), self._run.folder / BEST)
        return {"games": self._trainer.steps * _GAMES_PER_STEP}

    def state(self) -> Arrays:
        return self._trainer.state()

    def restore(self, state: Arrays) -> None:
        self._trainer.restore(state)
