"""Improving a policy by REINFORCE (Williams, 1992), against a pool of its earlier selves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame
from plyforge.learn.alphago.policy_games import play_games, sensible
from plyforge.learn.checkpoints import Arrays
from plyforge.learn.imitation.examples import move_batch
from plyforge.learn.imitation.games import TrainingGame
from plyforge.learn.network.batches import Batch, Target
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.runs import BEST, Metrics, Run
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model, write_model
from plyforge.nets.network import Network

_GAMES_A_STEP, _MOVES_A_STEP = 16, 256
_STEPS_A_SELF = 10


class ReinforceLearner:
    """The pool is the run's `models/`, and starts with the `supervised` policy."""

    def __init__(self, run: Run, game: CompiledGame, supervised: Model, rate: float = 2e-4) -> None:
        self._rate = rate
        self._run, self._game, self._encoding = run, game, supervised.encoding_for(game)
        network = from_model(supervised)
        # These games fill the board. Their statistics would upset what people's games have taught.
        network.freezes_batch_norm = True
        self._trainer = Trainer(network, "adamw", weight_decay=0.0)
        write_model(supervised, run.model_path(0))

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        steps, game = self._trainer.steps, self._game
        chance = np.random.default_rng([self._run.settings["seed"], steps])
        selves, is_new_self = steps // _STEPS_A_SELF + 1, steps % _STEPS_A_SELF == 0
        if is_new_self and steps:
            write_model(self._model({}), self._run.model_path(selves - 1))
        rival = Network(read_model(self._run.model_path(int(chance.integers(selves)))), game)
        pupil = Network(self._model({}), game)

        def seating(number: int, ply: int) -> Network:
            return pupil if (number + ply) % 2 == 0 else rival

        games = play_games(game, self._encoding, _GAMES_A_STEP, seating, chance)
        opener = 1 if game.start().to_move == "first" else -1
        rewards = opener * np.array([(-1) ** n * (it.result or 0) for n, it in enumerate(games)])
        # A few results are mostly noise, which a rate that falls to nothing averages out.
        self._trainer.step(self._batch(games, rewards, chance), self._rate * (1 - progress))
        return _MOVES_A_STEP, {"pool_win_share": float(rewards.mean() + 1) / 2}

    def _batch(self, games: list[TrainingGame], rewards: Any, chance: np.random.Generator) -> Batch:
        """A sample of the pupil's moves. The baseline is its mean reward with the same colour."""
        advantages = (rewards.reshape(-1, 2) - rewards.reshape(-1, 2).mean(0)).ravel()
        numbers = chance.integers(len(games), size=_MOVES_A_STEP).tolist()
        plies = [chance.choice(range(n % 2, len(games[n].moves), 2)) for n in numbers]
        examples = [(games[number], int(ply)) for number, ply in zip(numbers, plies, strict=True)]
        batch = move_batch(self._encoding, examples)
        played, weights = batch.targets["policy"].labels, advantages[numbers].astype(np.float32)
        policy = Target(played, weights, sensible(batch.planes))
        return Batch(batch.planes, batch.extras, {"policy": policy})

    def _model(self, made: Mapping[str, Any]) -> Model:
        notes = {"by": "alphago", "stage": "reinforcement", **made}
        return to_model(self._trainer.network, self._game, self._encoding, notes)

    def conclude(self, made: Mapping[str, Any]) -> Metrics:
        write_model(self._model(made), self._run.folder / BEST)
        return {"games": self._trainer.steps * _GAMES_A_STEP}

    def state(self) -> Arrays:
        return self._trainer.state()

    def restore(self, state: Arrays) -> None:
        self._trainer.restore(state)
