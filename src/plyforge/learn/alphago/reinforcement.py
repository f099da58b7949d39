"""Policy gradient, in games without search against the policy itself and a pool of its snapshots.

REINFORCE (Williams, 1992) credits each of a game's moves with its one result. That signal is so
noisy that it takes the million games of the paper. This actor-critic makes do with a few thousand:

- The critic is the network's ownership head, which has a label for every point of every position.
  It learns from a replay buffer, and its labels are partly its own forecasts a few plies later.
- It judges the position after each of several likely moves, so the gradient is over all of those,
  and not only over the one that happened to be played (an all-action policy gradient).
- The policy is anchored to the supervised one, and so keeps what the critic cannot yet see.
- The games are played at a low temperature, since it is the first choice that is to improve.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge.arrays import Arrays
from plyforge.core.compiled import CompiledGame
from plyforge.core.inference import Floats, final_count
from plyforge.games.go.points import PASS, POINT_NAMED
from plyforge.learn.alphago.policy_games import packed, play_games, sensible_moves, unpacked
from plyforge.learn.imitation.examples import Example, legal_softmax, move_batch
from plyforge.learn.imitation.games import TrainingGame
from plyforge.learn.network.batches import Batch, Target
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.runs import BEST, Metrics, Run
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model, write_model
from plyforge.nets.network import Network

_GAMES_PER_STEP, _BATCHES_PER_STEP, _BATCH = 24, 12, 96
_TEMPERATURE, _BUFFERED_GAMES = 0.3, 2000
_STEPS_PER_SNAPSHOT, _STEPS_PER_POOL_MATCH = 10, 4
_RATE, _AVERAGED_STEPS = 3e-3, 50
_WARM_UP = 0.2  # the share of the stage over which the critic comes to be trusted
# The critic's labels: how many plies ahead it looks, and that forecast's share beside the end's
_HORIZON, _BOOTSTRAP = 8, 0.7
# The policy's labels: how many positions of a batch get one, and how many moves are tried in each
_JUDGED, _CANDIDATES = 48, 4
_POINTS_PER_LOGIT, _ANCHOR = 3.0, 0.3


class ReinforceLearner:
    """The pool is the run's `models/`, and starts with the `supervised` policy."""

    def __init__(self, run: Run, game: CompiledGame, supervised: Model) -> None:
        self._run, self._game, self._encoding = run, game, supervised.encoding_for(game)
        self._supervised, self._steps = Network(supervised, game), 0
        self._trainer = Trainer(from_model(supervised), averaging=_AVERAGED_STEPS)
        self._games: list[TrainingGame] = []
        write_model(supervised, run.model_path(0))

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        steps, game = self._steps, self._game
        rng = np.random.default_rng([self._run.settings["seed"], steps])
        pool_size = steps // _STEPS_PER_SNAPSHOT + 1
        if steps and steps % _STEPS_PER_SNAPSHOT == 0:
            write_model(self._model({}), self._run.model_path(pool_size - 1))
        learner = opponent = Network(self._model({}), game)
        if steps % _STEPS_PER_POOL_MATCH == 0:
            opponent = Network(read_model(self._run.model_path(int(rng.integers(pool_size)))), game)

        def network_for(number: int, ply: int) -> Network:
            return learner if (number + ply) % 2 == 0 else opponent

        games = play_games(game, self._encoding, _GAMES_PER_STEP, network_for, rng, _TEMPERATURE)
        self._games = [*self._games, *games][-_BUFFERED_GAMES:]
        for _ in range(_BATCHES_PER_STEP):
            batch = self._batch(learner, rng, trust=min(progress / _WARM_UP, 1))
            rate = _RATE * min(1.5 - 1.43 * progress, 1)
            losses = self._trainer.step(batch.augmented(self._encoding.symmetries, rng), rate)
        self._steps += 1
        metrics = {"ownership_loss": losses["ownership"]}
        if opponent is not learner:
            # The learner opens the even-numbered games, and a result is for the first side.
            results = [self._sign(n) * (each.result or 0) for n, each in enumerate(games)]
            metrics["pool_win_share"] = float(np.mean(results) + 1) / 2
        return _BATCHES_PER_STEP * _BATCH, metrics

    def _sign(self, ply: int) -> int:
        """1 if the first side moves at a ply. After a handicap it is the second that opens."""
        return 1 if (self._game.start().to_move == "first") == (ply % 2 == 0) else -1

    def _batch(self, learner: Network, rng: np.random.Generator, trust: float) -> Batch:
        """Positions from the buffer, but none from the late plies that only fill the board in."""
        games = [self._games[number] for number in rng.integers(len(self._games), size=_BATCH)]
        examples = [(g, int(rng.integers(min(len(g.moves), self._encoding.cells)))) for g in games]
        inputs = move_batch(self._encoding, examples)
        targets = self._critic_targets(learner, examples, trust)

        planes, extras = inputs.planes[:_JUDGED], inputs.extras[:_JUDGED]
        own, anchor = (each.evaluate(planes, extras).policy for each in (learner, self._supervised))
        sensible = sensible_moves(inputs.planes)
        gains = self._advantages(learner, examples, legal_softmax(own, sensible[:_JUDGED]), rng)
        logits = own + _ANCHOR * (anchor - own) + trust * gains / _POINTS_PER_LOGIT
        labels = np.resize(legal_softmax(logits, sensible[:_JUDGED]), sensible.shape)
        is_judged = np.arange(_BATCH) < _JUDGED
        targets["policy"] = Target(labels, legal=sensible).restricted_to(is_judged)
        return Batch(inputs.planes, inputs.extras, targets)

    def _critic_targets(
        self, critic: Network, examples: list[Example], trust: float
    ) -> dict[str, Target]:
        signs = np.array([self._sign(ply) for _, ply in examples], np.float32)
        ends = [final_count(self._encoding, game.state_at(len(game.moves))) for game, _ in examples]
        leads = signs * np.array([lead for lead, _ in ends], np.float32)
        owners = signs[:, None] * np.array([owned for _, owned in ends], np.float32)
        # An even number of plies later, so that the same side is to move
        later = [(g, range(ply, len(g.moves), 2)[: _HORIZON // 2 + 1][-1]) for g, ply in examples]
        owners += trust * _BOOTSTRAP * (self._ownership(critic, later) - owners)
        results = np.eye(3, dtype=np.float32)[1 - np.sign(leads).astype(int)]
        return {"value": Target(results), "score": Target(leads), "ownership": Target(owners)}

    def _advantages(
        self, critic: Network, examples: list[Example], policy: Floats, rng: np.random.Generator
    ) -> Floats:
        """For each row of `policy`: the points that a move gains over the mean, if it was tried."""
        names = self._encoding.cell_names
        # The Gumbel top-k trick draws the candidates without replacement.
        keys = np.log(policy[:, : len(names)] + 1e-30) + rng.gumbel(size=(len(policy), len(names)))
        drawn = enumerate(np.argsort(-keys, axis=1)[:, :_CANDIDATES])
        tried = [(row, cell) for row, cells in drawn for cell in cells if policy[row, cell] > 0]
        counts, weights = np.zeros_like(policy), np.zeros_like(policy)
        if tried:
            after = [_after(examples[row], POINT_NAMED[names[cell]]) for row, cell in tried]
            places = tuple(np.transpose(tried))
            counts[places], weights[places] = -self._ownership(critic, after).sum(1), policy[places]
        means = (counts * weights).sum(1, keepdims=True) / (weights.sum(1, keepdims=True) + 1e-30)
        return np.where(weights > 0, counts - means, 0)

    def _ownership(self, critic: Network, examples: list[Example]) -> Any:
        inputs = move_batch(self._encoding, examples)
        return critic.evaluate(inputs.planes, inputs.extras).ownership

    def _model(self, totals: Mapping[str, Any]) -> Model:
        notes = {"by": "alphago", "stage": "reinforcement", **totals}
        return to_model(self._trainer.averaged, self._game, self._encoding, notes)

    def evaluate_and_save(self, totals: Mapping[str, Any]) -> Metrics:
        write_model(self._model(totals), self._run.folder / BEST)
        return {"games": self._steps * _GAMES_PER_STEP}

    def state(self) -> Arrays:
        return self._trainer.state() | packed(self._games) | {"rounds": np.array(self._steps)}

    def restore(self, state: Arrays) -> None:
        if "rounds" in state:
            self._steps, self._games = int(state["rounds"]), unpacked(state, self._game)
        else:  # format 1 kept no games, and had another optimiser
            self._steps = int(state["steps"])
            state = {name: kept for name, kept in state.items() if not name.startswith("optimiser")}
        self._trainer.restore(state)


def _after(example: Example, move: int) -> Example:
    """An example must have a next move, so it is given a pass."""
    game, ply = example
    return TrainingGame(game.start, np.append(game.moves[:ply], [move, PASS])), ply + 1
