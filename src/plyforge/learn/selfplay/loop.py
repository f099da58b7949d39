"""An iteration of self-play training: play, fill the replay buffer, train, gate and rate.

Each random choice is drawn from the run's seed and a counter, so a resumed run continues exactly
as it would have without the interruption.
"""

import logging
import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

import numpy as np
import torch

from plyforge.arrays import Arrays
from plyforge.core.compiled import CompiledGame
from plyforge.games.encodings import encoding_of
from plyforge.learn.budget import Stopped, TimeBudget
from plyforge.learn.loop import Notes, TrainingLoop
from plyforge.learn.network.devices import seeded, using_threads
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.resnet import NetworkShape, ResNet, new_network
from plyforge.learn.network.tracing import TracedNetwork
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.network.user_module import UserNetwork
from plyforge.learn.runs import (
    BEST,
    CHECKPOINT,
    GAME_LOG,
    METRICS,
    WINDOW,
    Metrics,
    Run,
    read_run,
    users_weights,
)
from plyforge.learn.selfplay.actors import (
    Actor,
    ActorJob,
    ActorResult,
    Backend,
    actors_of,
    learning_threads,
)
from plyforge.learn.selfplay.rating import EloEvaluator
from plyforge.learn.selfplay.recipes import Recipe
from plyforge.learn.selfplay.replay_buffer import ReplayBuffer, window_size
from plyforge.learn.selfplay.resignation import ResignationCheck
from plyforge.learn.selfplay.samples import SampleCodec
from plyforge.learn.volunteers.roll import Roll
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model, write_model
from plyforge.players.zero import model_path
from plyforge.search.mcts.selfplay import SelfPlay, match_score

_PROBE_SAMPLES = 128  # for calibrating int8, and for the losses on unseen games
_GATE_ACTOR, _GATE_RANDOM_PLIES = -1, 6
_RATING_TIME_SHARE = 0.05
_RATING_SPACING = 1.1  # the least ratio of one rated iteration's number to the last one's
_ARCHIVED_GAMES = 256
_BLOCK_IN_CHECKPOINT = re.compile(r"trainer/network/blocks\.\d+\.first\.conv\.weight")
_CALIBRATION_STREAM, _TRAINING_STREAM, _DROPOUT_STREAM = range(3)

_log = logging.getLogger("plyforge")


class SelfPlayLoop(TrainingLoop):
    """Iteration 0 only rates and saves the initial network.

    `_best` is the model that plays: the newest one, or with gating the last that passed.
    `traced` is the user's network, if it is not ours that is trained.
    """

    counters = ("games", "positions", "steps", "evaluations")
    logs = (METRICS, GAME_LOG)
    first_iteration = 0

    def __init__(
        self,
        run: Run,
        budget: TimeBudget,
        game: CompiledGame,
        recipe: Recipe,
        backend: Backend,
        elo: EloEvaluator,
        device: str,
        iterations: int | None,
        traced: TracedNetwork | None = None,
    ) -> None:
        super().__init__(run, budget)
        self._game, self._recipe, self._seed = game, recipe, run.settings["seed"]
        self._backend, self._elo, self._device = backend, elo, device
        self._iterations, self._traced = iterations or math.inf, traced
        self._encoding = encoding_of(game, recipe.encoding)
        self._codec = SampleCodec(self._encoding, recipe)
        self._buffer = ReplayBuffer(run.folder / WINDOW, [])
        self._resignation = ResignationCheck()
        self._actors: dict[int, Actor] = {}
        self._steps_owed = 0.0
        self._archive: list[Metrics] = []
        self._roll = Roll(run.folder)
        self._uncredited: list[ActorResult] = []
        self._next_rating = (0.0, 0.0)  # an iteration and a time, which must both be reached

    def set_up(self, notes: Notes, arrays: Arrays) -> None:
        parent = None if notes else self.run.settings["from"]
        network: ResNet | UserNetwork
        if self._traced is None:
            network = self._new_resnet(arrays, parent)
        else:
            network = self._traced.network
            if notes:
                network.load_weights(users_weights(arrays), str(self.run.folder))
            elif parent is not None:
                network.load_weights(read_run(parent).weights(), parent)
        self._trainer = self._new_trainer(network)
        if notes:
            self._restore(notes, arrays)
        else:
            self._best = self._export()

    def _new_trainer(self, network: ResNet | UserNetwork) -> Trainer[Any]:
        recipe = self._recipe
        return Trainer(
            network, recipe.optimiser, recipe.weight_decay, recipe.averaging, self._device
        )

    def _grow_if_due(self) -> None:
        """The deeper network starts from the averaged weights, with a new optimiser."""
        network, steps = self._trainer.averaged, self._trainer.steps
        if isinstance(network, ResNet) and network.shape.blocks < self._recipe.blocks_at(steps):
            network.add_block(self._seed + steps)
            self._trainer = self._new_trainer(network)
            self._trainer.steps = steps

    def _new_resnet(self, checkpoint: Arrays, parent: str | None) -> ResNet:
        """It is as deep as the checkpoint's or the parent's, which may still have to grow."""
        recipe = self._recipe
        source = None if parent is None else from_model(read_model(model_path(parent, self._game)))
        saved = sum(bool(_BLOCK_IN_CHECKPOINT.fullmatch(name)) for name in checkpoint)
        blocks = saved or (source.shape.blocks if source else recipe.blocks_at(0))
        shape = NetworkShape.of(
            self._encoding, blocks, recipe.channels, recipe.pooling, recipe.heads
        )
        network = new_network(shape, self._seed)
        if source is not None:
            network.load_parent(source)
        return network

    def iterate(self) -> Iterator[Metrics]:
        if self.totals["iteration"] == 0:
            yield self._rate_if_due(is_last=False)
        first, is_last = self.totals["iteration"], False
        try:
            while not is_last:
                began = time.perf_counter()
                metrics = self._play_and_train()
                # The first iteration may have compiled, so it says little about the next.
                duration = time.perf_counter() - began if self.totals["iteration"] > first else 0
                is_last = (
                    self.totals["iteration"] + 1 - first >= self._iterations
                    or self.budget.seconds_left < duration + 2 * self._elo.seconds
                )
                yield metrics | self._rate_if_due(is_last)
        except Stopped:
            if self.totals["iteration"] == first and self.budget.seconds_left <= 0:
                _log.warning("The time ran out before an iteration was done; give it more minutes")

    def _play_and_train(self) -> Metrics:
        """The backend may have the network trained while the games are played. Those steps are an
        advance on what the games will owe, and any rest is paid once they are in the buffer.
        """
        self.budget.check()
        began, iteration = time.perf_counter(), self.totals["iteration"]
        self._grow_if_due()
        self._buffer.withdraw({each.number for each in self._roll.withdrawn()})
        rng = np.random.default_rng([self._seed, iteration, _TRAINING_STREAM])
        losses: list[dict[str, float]] = []

        def learn_in_advance() -> None:
            expected = self._buffer.parts[-1][1] if len(self._buffer.parts) > 1 else 0
            expected = min(expected, 2 * self._recipe.moves)  # a burst from volunteers won't recur
            with using_threads(learning_threads(torch.get_num_threads())):
                losses.extend(self._take_steps(rng, self._steps_for(expected)))

        dropout = np.random.default_rng([self._seed, iteration, _DROPOUT_STREAM])
        with seeded(int(dropout.integers(2**63))):
            job = self._next_job()
            results = self._backend.play(job, self._actors, self.budget, learn_in_advance)
            games = [{"iteration": iteration} | game for result in results for game in result.games]
            fresh = [sample for result in results for sample in result.samples]
            metrics = self._collect(results, games, fresh)
            played = time.perf_counter()
            self._steps_owed += self._steps_for(len(fresh))
            if fresh and (losses or self._steps_owed >= 1):
                metrics |= self._unseen_losses(fresh)
            losses += self._take_steps(rng)
        metrics |= self._mean_losses(losses)
        metrics |= {"play_seconds": played - began, "learn_seconds": time.perf_counter() - played}
        metrics |= self._promote()
        self.append_to_log(GAME_LOG, games)  # last, so that an abandoned iteration leaves none
        return metrics

    def _next_job(self) -> ActorJob:
        recipe = replace(self._recipe, resign=self._recipe.resign * self._resignation.trust)
        job = ActorJob(self._game, recipe, self._seed, self._best, archive=self._archive)
        if len(self._buffer) < _PROBE_SAMPLES:
            return job
        rng = np.random.default_rng([self._seed, self.totals["iteration"] - 1, _CALIBRATION_STREAM])
        batch = self._codec.batch(self._buffer.sample(_PROBE_SAMPLES, rng))
        return replace(job, calibration_inputs=(batch.planes, batch.extras))

    def _collect(
        self, results: list[ActorResult], games: list[Metrics], samples: list[bytes]
    ) -> Metrics:
        """Add what the actors played to the totals and to the replay buffer."""
        totals, recipe = self.totals, self._recipe
        totals["cpu_seconds"] += sum(result.remote_seconds for result in results)
        self._actors |= actors_of(results)
        self._uncredited = [result for result in results if result.volunteer]
        for given in self._uncredited:  # now, so that no model is ever wrongly said to predate them
            self._roll.credit(given.volunteer, 0, 0, totals["iteration"])
        own = [game for game in games if "volunteer" not in game]
        self._archive = [*self._archive, *own][-_ARCHIVED_GAMES:] if recipe.restart_share else []
        totals["games"] += len(games)
        totals["positions"] += len(samples)
        totals["evaluations"] += sum(result.evaluations for result in results)
        size = window_size(totals["positions"], recipe.first_window, recipe.window)
        sources = [result.volunteer for result in results for _ in result.samples]
        self._buffer.add(totals["iteration"], samples, size, sources)
        return {
            "window": self._buffer.size,
            **_game_statistics(games),
            **self._resignation.update(games),
        }

    def _steps_for(self, positions: int) -> float:
        return self._recipe.reuse * positions / self._recipe.batch

    def _take_steps(self, rng: np.random.Generator, advance: float = 0) -> list[dict[str, float]]:
        """Take the gradient steps that are owed, and so many more. Returns the losses of each.

        Beyond those of a usual iteration, steps are dropped if that keeps workers from waiting.
        """
        recipe, trainer = self._recipe, self._trainer
        losses: list[dict[str, float]] = []
        while self._steps_owed + advance >= 1 and len(self._buffer):
            self.budget.check()
            if self._backend.is_ahead() and len(losses) >= self._steps_for(recipe.moves):
                self._steps_owed = 0
                break
            batch = self._codec.batch(self._buffer.sample(recipe.batch, rng))
            if recipe.symmetries:
                batch = batch.augmented(self._encoding.symmetries, rng)
            losses.append(trainer.step(batch, recipe.rate_at(trainer.steps)))
            self._steps_owed -= 1
        if losses and self._traced is not None and isinstance(trainer.network, UserNetwork):
            self._traced.require_whole_state(trainer.network)
        self.totals["steps"] = trainer.steps
        return losses

    def _unseen_losses(self, fresh: list[bytes]) -> Metrics:
        probe = self._codec.batch(fresh[:: len(fresh) // _PROBE_SAMPLES + 1])
        losses, _ = self._trainer.evaluate(probe)
        return {f"unseen_{head}_loss": losses[head] for head in ("policy", "value")}

    def _mean_losses(self, steps: list[dict[str, float]]) -> Metrics:
        if not steps:
            return {}
        means = {f"{head}_loss": fmean(step[head] for step in steps) for head in steps[0]}
        return means | {"rate": self._recipe.rate_at(self._trainer.steps)}

    def _promote(self) -> Metrics:
        """Let the new network play. With AlphaGo Zero's gating, it must first win a match."""
        recipe = self._recipe
        if not recipe.gate:
            self._best = self._export()
        if not recipe.gate or self.totals["iteration"] % recipe.gate_interval:
            return {}
        challenger = self._export()
        score = self._gate_score(challenger)
        if score > recipe.gate:
            self._best = challenger
        return {"gate_score": score, "promoted": score > recipe.gate}

    def _gate_score(self, challenger: Model) -> float:
        """Its mean score against the best model, from paired random openings and without noise."""
        recipe = replace(
            self._recipe,
            noise=0.0,
            forced_playouts=0.0,
            full_share=1.0,
            temperature_plies=0,
            random_plies=max(self._recipe.random_plies, _GATE_RANDOM_PLIES),
        )
        job = ActorJob(self._game, recipe, self._seed + self.totals["iteration"], challenger)
        engine = SelfPlay(
            self._game,
            self._encoding,
            recipe.selfplay_config(),
            width=min(recipe.width, recipe.gate_games),
            seed=job.actor_seed(_GATE_ACTOR),
            starts=lambda number: job.start(_GATE_ACTOR, number // 2),
            games=recipe.gate_games,
        )
        best = replace(job, model=self._best)
        games = list(engine.play(job.network(), best.network(), stop=self.budget.should_stop))
        self.budget.check()
        return match_score(games) / len(games)

    def _rate_if_due(self, is_last: bool) -> Metrics:
        """Rate the best model and keep a copy of it, as often as the time allows."""
        iteration, metrics = self.totals["iteration"], {}
        due_iteration, due_seconds = self._next_rating
        if is_last or (iteration >= due_iteration and self.totals["seconds"] >= due_seconds):
            if self._recipe.rating_games:
                with suppress(Stopped):
                    metrics = self._elo.rate(self._best, iteration, self.run, self.budget)
            write_model(self._best, self.run.model_path(iteration))
            wait = self._elo.seconds / _RATING_TIME_SHARE
            self._next_rating = iteration * _RATING_SPACING, self.update_clock() + wait
        return metrics

    def _export(self) -> Model:
        counts = {name: self.totals[name] for name in ("iteration", *self.counters)}
        made = {"method": "self-play", **counts, "settings": self.run.settings}
        if isinstance(network := self._trainer.averaged, ResNet):
            return to_model(network, self._game, self._encoding, made)
        assert self._traced is not None
        return self._traced.to_model(network, made)

    def state(self) -> tuple[Notes, Arrays]:
        arrays = {f"trainer/{name}": array for name, array in self._trainer.state().items()}
        arrays["best"] = np.frombuffer(self._best.to_bytes(), np.uint8)
        notes = {
            "resigning": asdict(self._resignation),
            "window": [self._buffer.parts, self._buffer.size],
            "lanes": [actor.to_json(arrays) for actor in self._actors.values()],
            "steps_owed": self._steps_owed,
            "archive": self._archive,
            "rules": self._game.origin.revision,
        }
        return notes, arrays

    def after_checkpoint(self) -> None:
        write_model(self._best, self.run.folder / BEST)
        while self._uncredited:
            given = self._uncredited.pop()
            counts = len(given.games), len(given.samples)
            self._roll.credit(given.volunteer, *counts, self.totals["iteration"])
        self._buffer.delete_unused_files(keeps_old=self._recipe.keep_samples)
        if self._traced is not None:
            self._traced.update_original(self._trainer.averaged)

    def _restore(self, notes: Notes, arrays: Arrays) -> None:
        self._best = Model.from_bytes(arrays["best"].tobytes(), str(self.run.folder / CHECKPOINT))
        self._best.encoding_for(self._game)  # refuses a game whose encoding has changed
        self._trainer.restore(
            {n.removeprefix("trainer/"): a for n, a in arrays.items() if n.startswith("trainer/")}
        )
        if self._traced and self._traced.fingerprint != self._best.card.made.get("graph"):
            _log.info("The network's code has changed, and it goes on with the saved weights")
            self._best = self._export()
        self._resignation = ResignationCheck(**notes["resigning"])
        self._buffer = ReplayBuffer(self.run.folder / WINDOW, *notes["window"])
        self._steps_owed = notes["steps_owed"]
        has_same_rules = notes["rules"] == self._game.origin.revision  # or a move may be illegal
        self._archive = notes.get("archive", []) if has_same_rules else []
        for actor in notes["lanes"]:
            if not has_same_rules:
                actor["unfinished"] = []
            self._actors[actor["number"]] = Actor.from_json(actor, arrays, self._game)
        for path in self.run.models:
            if path.stem.isdigit() and int(path.stem) >= self.totals["iteration"]:
                path.unlink()  # it was written after the checkpoint
        self.after_checkpoint()
        self.log_resuming()


def _game_statistics(games: list[Metrics]) -> Metrics:
    if not games:
        return {}
    winners = [game["winner"] for game in games]
    return {
        "game_length": sum(len(game["moves"].split()) for game in games) / len(games),
        "first_wins": winners.count("first") / len(games),
        "draws": winners.count(None) / len(games),
        "resigned": sum(game["ending"] == "resignation" for game in games) / len(games),
    }
