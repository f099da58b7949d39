"""The stages, in order. Each is a run in a folder of its own, and resumes by itself.

policy          a network learns people's moves from the 48 planes
rollouts        the pattern model learns them too, for its quick table
reinforcement   the policy plays its earlier selves, and learns from who won
value           a network learns who wins from there, in games of the improved policy
matches         the search, with the policy as prior and a mix of value and rollouts, is measured
"""

import logging
import os
import shutil
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.core.specs import Spec
from plyforge.core.threads import usable_cores
from plyforge.errors import OptionError
from plyforge.files import replacing, seen_from, user_path
from plyforge.games.catalog import as_game
from plyforge.learn.imitation.games import Paths, checked_paths, is_go
from plyforge.learn.imitation.imitate import (
    CORPUS,
    PATTERNS,
    USUAL_MINUTES,
    check_numbers,
    imitate,
    resumed,
)
from plyforge.learn.needs import require_pytorch
from plyforge.learn.runs import BEST, BEST_PATTERNS, Metrics, Run, is_run, lock_run
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model, write_model

if TYPE_CHECKING:
    from plyforge.learn.imitation.course import Learner

_log = logging.getLogger("plyforge")
_SHARES = {"policy": 0.35, "rollouts": 0.05, "reinforcement": 0.15, "value": 0.2, "matches": 0.25}


@dataclass(frozen=True)
class AlphaGo:
    """`stages` has the figures of each stage that is done. `player` is a spec, once all are."""

    stages: Mapping[str, Metrics]
    player: str | None

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [line for name, it in self.stages.items() for line in _in_words(name, it)]
        ending = f"Play it as {self.player}" if self.player else "The same command resumes the run."
        return "\n".join([*lines, ending])


def _in_words(stage: str, figures: Metrics) -> list[str]:
    match stage:
        case "policy" | "rollouts":
            what = "The supervised policy" if stage == "policy" else "The pattern model"
            top1 = "" if figures["top1"] is None else f", {figures['top1']:.1%} held-out top-1"
            return [f"{what}: {figures['positions']:,} positions{top1}"]
        case "reinforcement":
            return [f"The improved policy: {figures['games']:,} games against earlier selves"]
        case "value":
            return [
                "The value network: {games:,} games; it names the winner of {held_out_accuracy:.0%}"
                " of {held_out_games:,} held out; before, {earlier_accuracy:.0%}".format(**figures)
            ]
    played, unplayed = "{question}: {points:g} of {games} games", "{question}: no time for a game"
    return [(played if it["games"] else unplayed).format(**it) for it in figures["matches"]]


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

    `minutes` is for all the stages together. The matches search `nodes` a move, and `mix` is the
    rollouts' share of a leaf's worth.
    """
    require_pytorch()
    from plyforge.learn.imitation.course import Budget
    from plyforge.learn.network.devices import using_threads

    game = as_game(game)
    if not is_go(game) or game.options["rules"] == "japanese":
        raise OptionError(f"the AlphaGo recipe is for go with area scoring, not for {game.spec}")
    assert isinstance(game, CompiledGame)
    check_numbers("alphago", {"threads": threads, "seed": seed, "nodes": nodes})
    if mix is not None:
        Options("alphago", {"mix": mix}).take("mix", 0.0, low=0, high=1)
    paths, budget, threads = checked_paths(files), Budget(minutes), threads or usable_cores()
    folder = user_path(out)
    asked: dict[str, Any] = {"nodes": nodes, "mix": mix, "seed": seed}
    asked["files"] = [seen_from(folder, path) for path in paths]
    with lock_run(folder) as earlier, using_threads(threads):
        # Later stages rest on earlier ones, so the minutes cannot change.
        asked["minutes"] = minutes or (None if earlier else USUAL_MINUTES)
        run = resumed(Run(folder, "alphago", game.spec, asked), earlier, asdict(budget))
        return _Recipe(run, game, paths, threads, stop or threading.Event()).follow()


class _Recipe:
    def __init__(
        self, run: Run, game: CompiledGame, paths: Paths, threads: int, stop: threading.Event
    ) -> None:
        self.run, self.game, self.paths, self.threads, self.stop = run, game, paths, threads, stop
        self.settings = {"nodes": 100, "mix": 0.5, **run.settings}
        self.folder = run.folder

    def follow(self) -> AlphaGo:
        stages = {
            "policy": lambda: self._imitate("policy", "48-planes"),
            "rollouts": self._learn_rollouts,
            "reinforcement": self._reinforce,
            "value": self._learn_value,
            "matches": self._play_matches,
        }
        figures = {}
        for number, (name, stage) in enumerate(stages.items(), 1):
            _log.info("Stage %d of %d: %s", number, len(stages), name)
            figures[name] = stage()
            if self.stop.is_set():
                return AlphaGo(figures, None)
        return AlphaGo(figures, self._search(self.settings["mix"]))

    def _minutes(self, stage: str) -> float:
        return float(self.settings["budget"]["minutes"] * _SHARES[stage])

    def _model(self, stage: str) -> Model:
        return read_model(self.folder / stage / BEST)

    def _imitate(self, stage: str, model: str) -> Metrics:
        is_new = not is_run(self.folder / stage)
        done = imitate(
            self.game,
            self.paths,
            self.folder / stage,
            minutes=self._minutes(stage) if is_new else None,
            model=model,
            threads=self.threads,
            seed=self.settings["seed"] if is_new else None,
            stop=self.stop,
        )
        self.run.save_settings()  # only now, so that useless files leave no run behind
        return done.to_json()

    def _learn_rollouts(self) -> Metrics:
        """The games that the policy's stage has read need not be read again."""
        read, wanted = (self.folder / stage / CORPUS for stage in ("policy", "rollouts"))
        if not wanted.exists():
            wanted.parent.mkdir(exist_ok=True)
            with read.open("rb") as source, replacing(wanted) as copy:
                shutil.copyfileobj(source, copy)
        return self._imitate("rollouts", PATTERNS)

    def _take(self, stage: str, learner: "Callable[[Run], Learner]") -> Metrics:
        from plyforge.learn.imitation.course import Budget, Course

        run = Run(self.folder / stage, stage, self.game.spec, {"seed": self.settings["seed"]})
        with lock_run(run.folder):
            run.save_settings()
            course = Course(run.folder, Budget(self._minutes(stage)), self.stop)
            return course.take(learner(run), stage.capitalize())

    def _reinforce(self) -> Metrics:
        from plyforge.learn.alphago.reinforcement import ReinforceLearner

        supervised = self._model("policy")
        return self._take("reinforcement", lambda run: ReinforceLearner(run, self.game, supervised))

    def _learn_value(self) -> Metrics:
        from plyforge.learn.alphago.value_network import Valuing, joined

        supervised, improved = self._model("policy"), self._model("reinforcement")
        figures = self._take("value", lambda run: Valuing(run, self.game, supervised, improved))
        write_model(joined(supervised, self._model("value")), self.folder / BEST)
        return figures

    def _play_matches(self) -> Metrics:
        from plyforge.learn.alphago.matches import Match, Matches

        supervised, improved = (
            _zero(self.folder / stage / BEST, nodes=1) for stage in ("policy", "reinforcement")
        )
        nodes, mix = self.settings["nodes"], self.settings["mix"]
        rolling, valuing, mixing = (self._search(share, nodes=nodes) for share in (1, 0, mix))
        by_hand = self._search(1, nodes=nodes, rollouts="game")
        questions = [
            Match("The improved policy against the supervised one", improved, supervised),
            Match("Search with rollouts against the policy alone", rolling, supervised),
            Match("Learnt rollouts against hand-written ones", rolling, by_hand),
            Match("The value network against rollouts", valuing, rolling),
            Match(f"Their mix of {mix:g} against rollouts", mixing, rolling),
        ]
        with Matches(self.game, questions, self.settings["seed"]) as matches:
            return self._take("matches", lambda _: matches)

    def _search(self, mix: float, **options: Any) -> str:
        rollouts = {"rollouts": self.folder / "rollouts" / BEST_PATTERNS} if mix else {}
        return _zero(self.folder / BEST, **{"mix": mix, **rollouts, **options})


def _zero(model: Path, **options: object) -> str:
    return str(Spec("zero", str(model), {name: str(value) for name, value in options.items()}))
