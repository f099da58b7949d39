"""The value network. It trains on one position from each game, so that none are correlated.

The supervised policy plays up to a random ply, one move is random, and the improved policy plays
the rest. The position after the random move is labelled with the result.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import onnx.compose

from plyforge.arrays import Arrays
from plyforge.core.compiled import CompiledGame
from plyforge.learn.alphago.policy_games import packed, play_games, unpacked
from plyforge.learn.imitation.examples import move_batch, result_targets
from plyforge.learn.imitation.games import TrainingGame
from plyforge.learn.imitation.network import AVERAGED_STEPS, rate_at
from plyforge.learn.network.batches import Batch
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.runs import BEST, Metrics, Run
from plyforge.nets.model_file import Card, Model, write_model
from plyforge.nets.network import Network

_GAMES_PER_STEP, _BATCHES_PER_STEP, _BATCH = 32, 4, 32
_HELD_OUT_EVERY, _MAX_VALIDATION_GAMES = 8, 1024
_RATE_SHARE = 0.25  # of the supervised learning rate, since this only fine-tunes the critic


class ValueLearner:
    """Each of `_games` is cut off after the move that followed its one training position."""

    def __init__(self, run: Run, game: CompiledGame, supervised: Model, improved: Model) -> None:
        self._run, self._game, self._encoding = run, game, supervised.encoding_for(game)
        self._supervised, self._improved = Network(supervised, game), Network(improved, game)
        self._trainer = Trainer(from_model(improved), averaging=AVERAGED_STEPS)
        self._games: list[TrainingGame] = []

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        rng = np.random.default_rng([self._run.settings["seed"], self._trainer.steps])
        fresh = self._play(rng)
        self._games += fresh
        training = np.flatnonzero(np.arange(1, len(self._games) + 1) % _HELD_OUT_EVERY)
        for _ in range(_BATCHES_PER_STEP):
            batch = self._batch([self._games[n] for n in rng.choice(training, _BATCH)])
            rate = _RATE_SHARE * rate_at(self._trainer.steps, progress)
            losses = self._trainer.step(batch.augmented(self._encoding.symmetries, rng), rate)
        return len(fresh), {"value_loss": losses["value"]}

    def _play(self, rng: np.random.Generator) -> list[TrainingGame]:
        random_plies = rng.integers(self._encoding.cells, size=_GAMES_PER_STEP).tolist()

        def network_for(number: int, ply: int) -> Network | None:
            if ply == random_plies[number]:
                return None
            return self._supervised if ply < random_plies[number] else self._improved

        games = play_games(self._game, self._encoding, len(random_plies), network_for, rng)
        pairs = zip(games, random_plies, strict=True)
        return [TrainingGame(game.start, game.moves[: ply + 2], game.result) for game, ply in pairs]

    def _batch(self, games: list[TrainingGame]) -> Batch:
        examples = [(game, len(game.moves) - 1) for game in games]
        inputs = move_batch(self._encoding, examples)
        value = result_targets(self._encoding, examples)["value"]
        return Batch(inputs.planes, inputs.extras, {"value": value})

    def evaluate_and_save(self, totals: Mapping[str, Any]) -> Metrics:
        """Measure how often this network and the supervised one predict a held-out winner."""
        notes = {"by": "alphago", "stage": "value", **totals}
        model = to_model(self._trainer.averaged, self._game, self._encoding, notes)
        write_model(model, self._run.folder / BEST)
        held_out = self._games[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY][-_MAX_VALIDATION_GAMES:]
        batch, metrics = self._batch(held_out), {}
        winners = batch.targets["value"].labels.argmax(1)
        networks = {"held_out": Network(model, self._game), "earlier": self._supervised}
        for name, network in networks.items():
            value: Any = network.evaluate(batch.planes, batch.extras).value
            metrics[f"{name}_accuracy"] = round(float((value.argmax(1) == winners).mean()), 4)
        return metrics | {"games": len(self._games), "held_out_games": len(held_out)}

    def state(self) -> Arrays:
        return self._trainer.state() | packed(self._games)

    def restore(self, state: Arrays) -> None:
        self._games = unpacked(state, self._game)
        self._trainer.restore(state)


def join_heads(policy: Model, value: Model) -> Model:
    """Make one model with the policy head of one network and the value head of another."""
    model = onnx.ModelProto()
    model.CopyFrom(policy.graph)
    inputs = [tensor.name for tensor in model.graph.input]
    second = onnx.compose.add_prefix(value.graph, "second.").graph
    model.graph.node.extend(onnx.helper.make_node("Identity", [n], [f"second.{n}"]) for n in inputs)
    model.graph.node.extend(second.node)
    model.graph.initializer.extend(second.initializer)
    for node in model.graph.node:
        renamed = {"value": "first.value", "second.value": "value"}
        node.output[:] = [renamed.get(name, name) for name in node.output]
    for output in [each for each in model.graph.output if each.name not in ("policy", "value")]:
        model.graph.output.remove(output)
    made = {"by": "alphago", "policy": policy.card.made, "value": value.card.made}
    card = policy.card
    return Model(model, Card(card.game, card.options, card.encoding, card.encoding_version, made))
