"""A self-play run in progress: one iteration of it, and saving and restoring all that it holds.

The checkpoint is written last, and says how much of each other file belongs to the run. So a kill
or a full disk at any moment leaves the previous iteration whole. Each random choice is drawn from
the seed and a counter, so the run then goes on exactly as it would have.
"""

import functools
import time
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from plyforge.games.encodings import encoding_of
from plyforge.learn import runs
from plyforge.learn.budget import TimeBudget
from plyforge.learn.checkpoints import Arrays, read_checkpoint, write_checkpoint
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.resnet import NetworkShape, ResNet, new_network
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.runs import Metrics, Run, append_lines
from plyforge.learn.selfplay.actors import Actor, ActorJob, ActorResult
from plyforge.learn.selfplay.game_log import GAMES
from plyforge.learn.selfplay.plan import CHECKPOINT, SelfPlayPlan
from plyforge.learn.selfplay.replay_buffer import ReplayBuffer, window_size
from plyforge.learn.selfplay.resignation import ResignationCheck
from plyforge.learn.selfplay.samples import SampleCodec
from plyforge.nets.model_file import Model, write_model
from plyforge.search.mcts.selfplay import match_score, play_match

_PROBE_SAMPLES = 128
_GATE_LANE, _GATE_PLIES = -1, 6
_CALIBRATING, _LEARNING = range(2)


class SelfPlayBackend(Protocol):
    is_remote: bool

    def play(
        self, orders: ActorJob, lanes: dict[int, Actor], budget: TimeBudget
    ) -> list[ActorResult]: ...

    def close(self) -> None: ...


@dataclass
class Tally:
    """Totals since the run began. CPU time includes that of a cluster's workers."""

    iteration: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    games: int = 0
    positions: int = 0
    steps: int = 0
    evaluations: int = 0


@dataclass
class Bookmarks:
    """How many bytes of each journal are the run's, and what is not yet written to them."""

    metrics: int = 0
    games: int = 0
    unsaved_games: list[Metrics] = field(default_factory=list)


class Training:
    """`best` is the model that plays: the newest, or with a gate the last to get through it."""

    def __init__(self, plan: SelfPlayPlan, run: Run, device: str) -> None:
        self.plan, self.run = plan, run
        self._game, self._recipe = game, recipe = plan.game, plan.recipe
        self._encoding = encoding_of(game, recipe.encoding)
        self._sampler = SampleCodec(self._encoding, recipe)
        self._trainer = Trainer(
            self._first_network(), recipe.optimiser, recipe.weight_decay, recipe.averaging, device
        )
        self.tally, self._bookmarks, self._resigning = Tally(), Bookmarks(), ResignationCheck()
        self._window = ReplayBuffer(run.folder / "window", [])
        self._lanes: dict[int, Actor] = {}
        self._steps_owed = 0.0
        self.best = self._export()

    def _first_network(self) -> ResNet:
        """A parent gives all the weights that it has. Heads that it lacks start new."""
        recipe = self._recipe
        shape = NetworkShape.of(
            self._encoding, recipe.blocks, recipe.channels, recipe.pooling, recipe.heads
        )
        network = new_network(shape, self.plan.seed)
        if self.plan.parent is not None:
            network.load_parent(from_model(self.plan.parent))
        return network

    def iterate(self, venue: SelfPlayBackend, budget: TimeBudget) -> Metrics:
        """Play, learn, and let the new network play. After Halted this object is of no more use."""
        began = time.perf_counter()
        shifts = venue.play(self._orders(), self._lanes, budget)
        self.tally.iteration += 1
        samples = [sample for shift in shifts for sample in shift.samples]
        found = self._take(shifts, samples, venue.is_remote)
        played = time.perf_counter()
        found |= self._learn(samples, budget)
        found |= {"play_seconds": played - began, "learn_seconds": time.perf_counter() - played}
        return found | self._promote(budget)

    def _orders(self) -> ActorJob:
        recipe = replace(self._recipe, resign=self._recipe.resign * self._resigning.trust)
        orders = ActorJob(self._game, recipe, self.plan.seed, self.best)
        if self._window.size < _PROBE_SAMPLES:
            return orders
        batch = self._sampler.batch(self._window.sample(_PROBE_SAMPLES, self._chance(_CALIBRATING)))
        return replace(orders, calibration_inputs=(batch.planes, batch.extras))

    def _take(self, shifts: list[ActorResult], samples: list[bytes], is_remote: bool) -> Metrics:
        tally, recipe = self.tally, self._recipe
        games = [{"iteration": tally.iteration, **game} for s in shifts for game in s.games]
        self._bookmarks.unsaved_games += games
        if not is_remote:  # lanes from a time with more cores keep their count, but not their games
            self._lanes = {n: Actor(n, lane.started) for n, lane in self._lanes.items()}
        self._lanes |= {shift.actor.number: shift.actor for shift in shifts}
        tally.games += len(games)
        tally.positions += len(samples)
        tally.evaluations += sum(shift.evaluations for shift in shifts)
        tally.cpu_seconds += sum(shift.cpu_seconds for shift in shifts if is_remote)
        size = window_size(tally.positions, recipe.first_window, recipe.window)
        self._window.add(tally.iteration, samples, size)
        return {"window": self._window.size, **_summary(games), **self._resigning.update(games)}

    def _learn(self, fresh: list[bytes], budget: TimeBudget) -> Metrics:
        """Train on `reuse` samples from the window for each that has just joined it."""
        recipe, trainer, chance = self._recipe, self._trainer, self._chance(_LEARNING)
        steps, self._steps_owed = divmod(
            self._steps_owed + recipe.reuse * len(fresh) / recipe.batch, 1
        )
        if not steps:
            return {}
        unseen, _ = trainer.evaluate(
            self._sampler.batch(fresh[:: len(fresh) // _PROBE_SAMPLES + 1])
        )
        found = {f"unseen_{head}_loss": unseen[head] for head in ("policy", "value")}
        losses: dict[str, float] = defaultdict(float)
        for _ in range(int(steps)):
            budget.check()
            batch = self._sampler.batch(self._window.sample(recipe.batch, chance))
            if recipe.symmetries:
                batch = batch.augmented(self._encoding.symmetries, chance)
            for head, loss in trainer.step(batch, recipe.rate_at(trainer.steps)).items():
                losses[f"{head}_loss"] += loss / steps
        self.tally.steps = trainer.steps
        return {**losses, **found, "rate": recipe.rate_at(trainer.steps)}

    def _promote(self, budget: TimeBudget) -> Metrics:
        recipe = self._recipe
        if not recipe.gate:
            self.best = self._export()
        if not recipe.gate or self.tally.iteration % recipe.gate_interval:
            return {}
        challenger = self._export()
        score = self._gate_score(challenger, budget)
        if score > recipe.gate:
            self.best = challenger
        return {"gate_score": score, "promoted": score > recipe.gate}

    def _gate_score(self, challenger: Model, budget: TimeBudget) -> float:
        """Its share of a match against the best, from paired random openings and without noise."""
        calm = replace(
            self._recipe,
            noise=0.0,
            forced_playouts=0.0,
            full_share=1.0,
            temperature_plies=0,
            random_plies=max(self._recipe.random_plies, _GATE_PLIES),
        )
        seed = self.plan.seed + self.tally.iteration
        new, old = (ActorJob(self._game, calm, seed, m) for m in (challenger, self.best))
        games = play_match(
            *(self._game, self._encoding, new.network(), old.network(), new.regime()),
            games=calm.gate_games,
            width=calm.width,
            seed=new.actor_seed(_GATE_LANE),
            starts=functools.partial(new.start, _GATE_LANE),
            stop=budget.should_stop,
        )
        budget.check()
        return match_score(games) / len(games)

    def _export(self) -> Model:
        counts = {k: v for k, v in asdict(self.tally).items() if not k.endswith("seconds")}
        made = {"method": "self-play", **counts, "settings": self.plan.settings()}
        return to_model(self._trainer.averaged, self._game, self._encoding, made)

    def _chance(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.plan.seed, self.tally.iteration, purpose])

    def save(self, found: Metrics, keeps_model: bool) -> Metrics:
        """Make this iteration part of the run, with what was `found` in it. Returns its metrics."""
        folder, marks = self.run.folder, self._bookmarks
        line = {
            name: float(f"{value:.6g}") if isinstance(value, float) else value
            for name, value in (asdict(self.tally) | found).items()
        }
        self._bookmarks = Bookmarks(
            append_lines(folder / runs.METRICS, [line], marks.metrics),
            append_lines(folder / GAMES, marks.unsaved_games, marks.games),
        )
        if keeps_model:
            write_model(self.best, self.run.model_path(self.tally.iteration))
        write_checkpoint(folder / CHECKPOINT, *self._contents())
        self._tidy()
        return line

    def _tidy(self) -> None:
        write_model(self.best, self.run.folder / runs.BEST)
        self._window.delete_unused_files()

    def _contents(self) -> tuple[Arrays, Any]:
        arrays = {f"trainer/{name}": array for name, array in self._trainer.state().items()}
        arrays["best"] = np.frombuffer(self.best.to_bytes(), np.uint8)
        notes = {
            "tally": asdict(self.tally),
            "bookmarks": asdict(self._bookmarks),
            "resigning": asdict(self._resigning),
            "window": [self._window.parts, self._window.size],
            "lanes": [lane.to_json(arrays) for lane in self._lanes.values()],
            "steps_owed": self._steps_owed,
            "rules": self._game.origin.revision,
        }
        return arrays, notes

    def restore(self) -> None:
        """Go back to the checkpoint, and drop whatever was written after it."""
        folder = self.run.folder
        arrays, notes = read_checkpoint(folder / CHECKPOINT)
        self.best = Model.from_bytes(arrays["best"].tobytes(), str(folder / CHECKPOINT))
        self.best.encoding_for(self._game)
        state = {n.partition("/")[2]: a for n, a in arrays.items() if n.startswith("trainer/")}
        self._trainer.restore(state)
        self.tally, self._bookmarks = Tally(**notes["tally"]), Bookmarks(**notes["bookmarks"])
        self._resigning = ResignationCheck(**notes["resigning"])
        self._window = ReplayBuffer(folder / "window", *notes["window"])
        self._steps_owed = notes["steps_owed"]
        for packed in notes["lanes"]:
            if notes["rules"] != self._game.origin.revision:  # its moves may no longer be legal
                packed["unfinished"] = []
            self._lanes[packed["number"]] = Actor.from_json(packed, arrays, self._game)
        append_lines(folder / runs.METRICS, [], self._bookmarks.metrics)
        append_lines(folder / GAMES, [], self._bookmarks.games)
        for path in self.run.models:
            if path.stem.isdigit() and int(path.stem) > self.tally.iteration:
                path.unlink()
        self._tidy()


def _summary(games: list[Metrics]) -> Metrics:
    if not games:
        return {}
    winners = [game["winner"] for game in games]
    return {
        "game_length": sum(len(game["moves"].split()) for game in games) / len(games),
        "first_wins": winners.count("first") / len(games),
        "draws": winners.count(None) / len(games),
        "resigned": sum(game["ending"] == "resignation" for game in games) / len(games),
    }
