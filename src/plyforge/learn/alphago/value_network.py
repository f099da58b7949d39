"""A value network from self-play, with one position from each game so that none are alike.

The supervised policy plays up to a random ply, one move is random, and the improved policy plays
the rest. The position after the random move is labelled with the result.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import onnx.compose

from plyforge.core.compiled import CompiledGame
from plyforge.learn.alphago.policy_games import play_games
from plyforge.learn.checkpoints import Arrays
from plyforge.learn.imitation.examples import move_batch, result_targets
from plyforge.learn.imitation.games import TrainingGame
from plyforge.learn.imitation.network import AVERAGED_STEPS, rate_at
from plyforge.learn.network.batches import Batch
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.runs import BEST, Metrics, Run
from plyforge.nets.model_file import Card, Model, write_model
from plyforge.nets.network import Network

_GAMES_A_STEP, _BATCHES_A_STEP, _BATCH = 32, 4, 32
_ONE_HELD_OUT_IN, _MOST_EXAMINED = 8, 1024
_SLOWER = 0.25  # than supervised learning, since the network starts from what that taught it


class Valuing:
    """Each of `_lessons` ends with the move that followed its one position."""

    def __init__(self, run: Run, game: CompiledGame, supervised: Model, improved: Model) -> None:
        self._run, self._game, self._encoding = run, game, supervised.encoding_for(game)
        self._opener, self._finisher = Network(supervised, game), Network(improved, game)
        self._trainer = Trainer(from_model(supervised), averaging=AVERAGED_STEPS)
        self._lessons: list[TrainingGame] = []

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        chance = np.random.default_rng([self._run.settings["seed"], self._trainer.steps])
        fresh = self._play(chance)
        self._lessons += fresh
        usable = np.flatnonzero(np.arange(1, len(self._lessons) + 1) % _ONE_HELD_OUT_IN)
        for _ in range(_BATCHES_A_STEP):
            batch = self._batch([self._lessons[n] for n in chance.choice(usable, _BATCH)])
            rate = _SLOWER * rate_at(self._trainer.steps, progress)
            losses = self._trainer.step(batch.augmented(self._encoding.symmetries, chance), rate)
        return len(fresh), {"value_loss": losses["value"]}

    def _play(self, chance: np.random.Generator) -> list[TrainingGame]:
        turns = chance.integers(self._encoding.cells, size=_GAMES_A_STEP).tolist()

        def seating(number: int, ply: int) -> Network | None:
            if ply == turns[number]:
                return None
            return self._opener if ply < turns[number] else self._finisher

        games = play_games(self._game, self._encoding, len(turns), seating, chance)
        pairs = zip(games, turns, strict=True)
        return [
            TrainingGame(game.start, game.moves[: turn + 2], game.result) for game, turn in pairs
        ]

    def _batch(self, lessons: list[TrainingGame]) -> Batch:
        examples = [(lesson, len(lesson.moves) - 1) for lesson in lessons]
        inputs, value = (
            move_batch(self._encoding, examples),
            result_targets(self._encoding, examples),
        )
        return Batch(inputs.planes, inputs.extras, {"value": value["value"]})

    def conclude(self, made: Mapping[str, Any]) -> Metrics:
        """Who wins the held-out games, as told by this network and by the supervised one."""
        notes = {"by": "alphago", "stage": "value", **made}
        model = to_model(self._trainer.averaged, self._game, self._encoding, notes)
        write_model(model, self._run.folder / BEST)
        held_out = self._lessons[_ONE_HELD_OUT_IN - 1 :: _ONE_HELD_OUT_IN][-_MOST_EXAMINED:]
        batch, figures = self._batch(held_out), {}
        winners = batch.targets["value"].labels.argmax(1)
        for name, network in ("held_out", Network(model, self._game)), ("earlier", self._opener):
            value: Any = network.evaluate(batch.planes, batch.extras).value
            figures[f"{name}_accuracy"] = round(float((value.argmax(1) == winners).mean()), 4)
        return figures | {"games": len(self._lessons), "held_out_games": len(held_out)}

    def state(self) -> Arrays:
        facts = np.array([(len(lesson.moves), lesson.result) for lesson in self._lessons])
        moves = np.concatenate([lesson.moves for lesson in self._lessons]).astype(np.int16)
        return self._trainer.state() | {"games/facts": facts, "games/moves": moves}

    def restore(self, state: Arrays) -> None:
        lengths, results = state["games/facts"].T
        lines = np.split(state["games/moves"].astype(np.int64), np.cumsum(lengths)[:-1])
        pairs = zip(lines, results.tolist(), strict=True)
        self._lessons = [TrainingGame(self._game.start(), moves, result) for moves, result in pairs]
        self._trainer.restore(state)


def joined(policy: Model, value: Model) -> Model:
    """One model with the policy of one network and the value of another."""
    model = onnx.ModelProto()
    model.CopyFrom(policy.graph)
    inputs = [put.name for put in model.graph.input]
    second = onnx.compose.add_prefix(value.graph, "second.").graph
    model.graph.node.extend(onnx.helper.make_node("Identity", [n], [f"second.{n}"]) for n in inputs)
    model.graph.node.extend(second.node)
    model.graph.initializer.extend(second.initializer)
    for node in model.graph.node:
        renamed = {"value": "first.value", "second.value": "value"}
        node.output[:] = [renamed.get(name, name) for name in node.output]
    for output in [put for put in model.graph.output if put.name not in ("policy", "value")]:
        model.graph.output.remove(output)
    made = {"by": "alphago", "policy": policy.card.made, "value": value.card.made}
    card = policy.card
    return Model(model, Card(card.game, card.options, card.encoding, card.encoding_version, made))
