"""`plyforge alphago`: the stages, in order. Each is a run of its own, in a subfolder.

policy          a network learns human moves from the 48 planes
rollouts        the pattern model learns them too
reinforcement   the policy improves by playing itself and its earlier snapshots
rollout-policy  the pattern model's fast rollout policy learns from those games too
value           a network learns to predict the winner of the improved policy's games
matches         the search, which mixes that value with rollouts, is measured
"""

import logging
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from plyforge.arrays import Arrays
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.specs import Spec
from plyforge.core.threads import usable_cores
from plyforge.errors import InputError, OptionError
from plyforge.files import replacing, seen_from, user_path
from plyforge.games.catalog import as_game
from plyforge.games.go.patterns.storage import read_patterns
from plyforge.learn.alphago.matches import Ablation, AblationMatches
from plyforge.learn.budget import TimeBudget
from plyforge.learn.imitation.dataset import GameDataset
from plyforge.learn.imitation.games import Paths, checked_paths
from plyforge.learn.imitation.imitate import DATASET, PATTERNS, ImitationOptions, open_imitation
from plyforge.learn.loop import Notes, TrainingLoop
from plyforge.learn.network import require_pytorch
from plyforge.learn.resume import discard_run, lock_run
from plyforge.learn.runs import BEST, BEST_PATTERNS, Metrics, Run, is_run
from plyforge.learn.schedule import Learner, ScheduledLoop, saved_progress, scheduled_run
from plyforge.learn.settings import Count, FiniteMinutes, RunOptions, options_of
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model, write_model

_SHARES = {
    "policy": 0.15,
    "rollouts": 0.02,
    "reinforcement": 0.45,
    "rollout-policy": 0.08,
    "value": 0.1,
    "matches": 0.2,
}
_IMITATED_MODELS = {"policy": "48-planes", "rollouts": PATTERNS}
_TOTALS = ("seconds", "cpu_seconds", "steps", "positions")

_log = logging.getLogger("plyforge")


@dataclass(frozen=True, kw_only=True)
class AlphaGoOptions(RunOptions):
    minutes: FiniteMinutes | None = None
    nodes: Count | None = None
    mix: Annotated[float, Field(ge=0, le=1)] | None = None


@dataclass(frozen=True)
class AlphaGo:
    """`stages` has the figures of each stage so far. `player` is a spec, once all are finished."""

    stages: Mapping[str, Metrics]
    player: str | None

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [line for name in self.stages for line in _report(name, self.stages[name])]
        ending = f"Play it as {self.player}" if self.player else "The same command resumes the run."
        return "\n".join([*lines, ending])


def _report(stage: str, figures: Metrics) -> list[str]:
    match stage:
        case "policy" | "rollouts":
            what = "The supervised policy" if stage == "policy" else "The pattern model"
            top1 = "" if figures["top1"] is None else f", {figures['top1']:.1%} held-out top-1"
            return [f"{what}: {figures['positions']:,} positions{top1}"]
        case "reinforcement":
            return [f"The improved policy: {figures['games']:,} games against itself"]
        case "rollout-policy":
            return [f"The rollout policy: {figures['games']:,} of the improved policy's games"]
        case "value":
            return [
                "The value network: {games:,} games; it names the winner of {held_out_accuracy:.0%}"
                " of {held_out_games:,} held out; before, {earlier_accuracy:.0%}".format(**figures)
            ]
    played, unplayed = "{question}: {points:g} of {games} games", "{question}: no time for a game"
    return [(played if row["games"] else unplayed).format(**row) for row in figures["matches"]]


def alphago(
    game: Game | str,
    files: Paths,
    out: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    nodes: int | None = None,
    mix: float | None = None,
    threads: int | None = None,
    seed: int | None = None,
    stop: threading.Event | None = None,
) -> AlphaGo:
    """Follow the first AlphaGo's recipe on records of Go, or resume it in the folder `out`.

    `minutes` limits this call, and the unfinished stages share them. The matches search `nodes`
    for each move, and `mix` is the weight of the rollouts in a leaf's value.
    """
    options = options_of(AlphaGoOptions, locals(), "alphago")
    budget = TimeBudget(options.minutes, stop or threading.Event())
    require_pytorch()
    from plyforge.learn.network.devices import using_threads

    game = as_game(game)
    if not game.description.has_patterns or game.options["rules"] == "japanese":
        raise OptionError(f"the AlphaGo recipe is for go with area scoring, not for {game.spec}")
    assert isinstance(game, CompiledGame)
    paths, folder, threads = checked_paths(files), user_path(out), options.threads or usable_cores()
    settings: dict[str, Any] = {"nodes": options.nodes, "mix": options.mix, "seed": options.seed}
    settings["files"] = [seen_from(folder, path) for path in paths]
    with lock_run(folder) as stored, using_threads(threads):
        run = scheduled_run(Run(folder, "alphago", game.spec, settings), stored, options.minutes)
        loop = AlphaGoLoop(run, budget, game, paths, threads)
        try:
            loop.train()
        except InputError:
            if stored is None and not is_run(folder / "policy"):  # no game was usable
                discard_run(folder)
            raise
    return AlphaGo(loop.figures, loop.player)


class AlphaGoLoop(TrainingLoop):
    """Runs the stages' loops in turn. Each of their iterations is also an iteration of this one.

    `_copied` says how many of each stage's lines of metrics this run has.
    """

    def __init__(
        self, run: Run, budget: TimeBudget, game: CompiledGame, paths: list[Path], threads: int
    ) -> None:
        super().__init__(run, budget)
        self._game, self._paths, self._threads = game, paths, threads
        self._folder, self._settings = run.folder, {"nodes": 100, "mix": 0.5, **run.settings}
        self._shares = dict(_SHARES)
        if is_run(self._folder / "value") and not is_run(self._folder / "rollout-policy"):
            del self._shares["rollout-policy"]  # a run of format 1 went on without this stage
        self.figures: dict[str, Metrics] = {}
        self.player: str | None = None

    def set_up(self, notes: Notes, arrays: Arrays) -> None:
        self._copied: dict[str, int] = dict.fromkeys(self._shares, 0) | notes.get("copied", {})

    def state(self) -> tuple[Notes, Arrays]:
        return {"copied": self._copied}, {}

    def iterate(self) -> Iterator[Metrics]:
        earlier = dict.fromkeys(_TOTALS, 0)  # the totals of the stages before this one
        for number, (stage, budget) in enumerate(self._stage_budgets(), 1):
            _log.info("Stage %d of %d: %s", number, len(self._shares), stage)
            with ExitStack() as stack:
                loop = self._open_stage(stage, budget, stack)
                for _ in loop.run_iterations():
                    yield from self._copy_metrics(stage, loop.run, earlier)
                yield from self._copy_metrics(stage, loop.run, earlier)  # of an earlier call
                self.figures[stage] = loop.summary()
            earlier = {name: earlier[name] + loop.totals[name] for name in _TOTALS}
            if stage == "value":
                self._save_joined_model()
            if self.budget.stop.is_set():
                return
        self.player = self._search_spec(self._settings["mix"])

    def _stage_budgets(self) -> Iterator[tuple[str, TimeBudget]]:
        """Share the time among the unfinished stages. What one leaves goes to the later ones."""
        left = {
            s: share * (1 - saved_progress(self._folder / s)) for s, share in self._shares.items()
        }
        budget = self.budget
        if budget.minutes is None:  # finish what an earlier call was given
            minutes = self._settings["budget"]["minutes"] * sum(left.values())
            budget = replace(budget, minutes=minutes)
        for stage in self._shares:
            total, share = sum(left.values()), left.pop(stage)
            # A finished stage stays finished as long as it is given no minutes.
            yield stage, budget.share(share / total) if share else TimeBudget(stop=budget.stop)

    def _copy_metrics(self, stage: str, run: Run, earlier: Metrics) -> Iterator[Metrics]:
        """A stage's new lines, with running totals, and its name in front of its other metrics."""
        for line in run.metrics[self._copied[stage] :]:
            self._copied[stage] += 1
            totals = {name: earlier[name] + line.pop(name, 0) for name in _TOTALS}
            own = {f"{stage}/{name}": value for name, value in line.items()}
            yield totals | {"stage": stage} | own

    def _open_stage(self, stage: str, budget: TimeBudget, stack: ExitStack) -> ScheduledLoop:
        game, folder = self._game, self._folder / stage
        seed = None if is_run(folder) else self._settings["seed"]
        if stage == "rollouts":
            _copy_dataset(self._folder / "policy", folder)
        if model := _IMITATED_MODELS.get(stage):
            options = ImitationOptions(
                minutes=budget.minutes, model=model, threads=self._threads, seed=seed
            )
            return stack.enter_context(open_imitation(game, self._paths, folder, options, budget))
        stored = stack.enter_context(lock_run(folder))
        run = scheduled_run(Run(folder, stage, game.spec, {"seed": seed}), stored, budget.minutes)
        return ScheduledLoop(run, budget, stage.capitalize(), lambda: self._learner(run, stack))

    def _learner(self, run: Run, stack: ExitStack) -> Learner:
        from plyforge.learn.alphago.reinforcement import ReinforceLearner
        from plyforge.learn.alphago.rollout_policy import RolloutLearner
        from plyforge.learn.alphago.value_network import ValueLearner

        supervised = self._model("policy")
        if run.kind == "reinforcement":
            run.save_settings()  # which also makes the folder for its pool of snapshots
            return ReinforceLearner(run, self._game, supervised)
        if run.kind == "rollout-policy":
            records = GameDataset(self._folder / "rollouts" / DATASET, self._game)
            stack.callback(records.close)
            imitated = read_patterns(self._folder / "rollouts" / BEST_PATTERNS)
            return RolloutLearner(run, records, imitated, self._model("reinforcement"))
        if run.kind == "value":
            return ValueLearner(run, self._game, supervised, self._model("reinforcement"))
        matches = AblationMatches(self._game, self._ablations(), self._settings["seed"])
        return stack.enter_context(matches)

    def _model(self, stage: str) -> Model:
        return read_model(self._folder / stage / BEST)

    def _save_joined_model(self) -> None:
        from plyforge.learn.alphago.value_network import join_heads

        write_model(join_heads(self._model("policy"), self._model("value")), self._folder / BEST)

    def _ablations(self) -> list[Ablation]:
        supervised, improved = (
            _zero(self._folder / stage / BEST, nodes=1) for stage in ("policy", "reinforcement")
        )
        nodes, mix = self._settings["nodes"], self._settings["mix"]
        rollouts, value, mixed = (self._search_spec(weight, nodes=nodes) for weight in (1, 0, mix))
        hand_written = self._search_spec(1, nodes=nodes, rollouts="game")
        return [
            Ablation("The improved policy against the supervised one", improved, supervised),
            Ablation("Search with rollouts against the policy alone", rollouts, supervised),
            Ablation("Learnt rollouts against hand-written ones", rollouts, hand_written),
            Ablation("The value network against rollouts", value, rollouts),
            Ablation(f"Their mix of {mix:g} against rollouts", mixed, rollouts),
        ]

    def _search_spec(self, mix: float, **options: Any) -> str:
        stage = "rollout-policy" if "rollout-policy" in self._shares else "rollouts"
        rollouts = {"rollouts": self._folder / stage / BEST_PATTERNS} if mix else {}
        return _zero(self._folder / BEST, **{"mix": mix, **rollouts, **options})


def _copy_dataset(source: Path, target: Path) -> None:
    """Spare a stage from reading the records that an earlier one has read."""
    if not (target / DATASET).exists():
        target.mkdir(exist_ok=True)
        with (source / DATASET).open("rb") as original, replacing(target / DATASET) as copy:
            shutil.copyfileobj(original, copy)


def _zero(model: Path, **options: object) -> str:
    return str(Spec("zero", str(model), {name: str(value) for name, value in options.items()}))
