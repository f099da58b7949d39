"""Training that is planned to end with its budget, as in `imitate` and the stages of `alphago`.

The learning rate depends on the *progress*, which rises from 0 at the first step to 1 when the
minutes or the positions are used up. A resumed run carries on from the progress that it had
reached, and spreads the rest of its schedule over the minutes of the new call.
"""

import math
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

from plyforge.arrays import Arrays
from plyforge.learn.budget import TimeBudget
from plyforge.learn.loop import Notes, TrainingLoop
from plyforge.learn.resume import merge_settings
from plyforge.learn.runs import CHECKPOINT, CHECKPOINT_FORMAT, Metrics, Run

_DEFAULT_MINUTES = 10.0
_FIRST_ITERATION_SECONDS, _MAX_ITERATION_SECONDS = 5.0, 120.0
_LOG_INTERVAL_SECONDS = 10.0


class Learner(Protocol):
    """A model that is trained in small steps."""

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        """Take one training step. Returns the number of positions that it used, and its losses."""

    def evaluate_and_save(self, totals: Mapping[str, Any]) -> Metrics:
        """Write the model, with `totals` in its card, and return its metrics."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...


def scheduled_run(
    requested: Run, stored: Run | None, minutes: float | None, positions: int | None = None
) -> Run:
    """Merge the settings. A call that sets no limit keeps the limits of the call before it."""
    settings = {"seed": secrets.randbits(31), "budget": {"minutes": _DEFAULT_MINUTES}}
    settings |= merge_settings(requested, stored, paths=["files", "teacher", "from"]).settings
    if minutes or positions:
        settings["budget"] = {"minutes": minutes, "positions": positions}
    return replace(requested, settings=settings)


def saved_progress(folder: Path) -> float:
    path = folder / CHECKPOINT
    return float(CHECKPOINT_FORMAT.read(path)[0]["progress"]) if path.exists() else 0.0


class ScheduledLoop(TrainingLoop):
    """An iteration is some seconds of a learner's steps, and then an evaluation.

    Each iteration is twice as long as the one before, up to two minutes. `figures` holds the
    metrics of the latest one. The learner is made only if there is training left to do.
    """

    counters = ("steps", "positions")

    def __init__(
        self, run: Run, budget: TimeBudget, title: str, make_learner: Callable[[], Learner]
    ) -> None:
        super().__init__(run, budget)
        self.max_positions: float = run.settings["budget"].get("positions") or math.inf
        self._title, self._make_learner = title, make_learner

    def set_up(self, notes: Notes, arrays: Arrays) -> None:
        self.figures: Metrics = notes.get("figures", {})
        self._by_time: float = notes.get("progress", 0.0)
        minutes = self.run.settings["budget"].get("minutes")
        if minutes and self.budget.minutes is None:  # finish what an earlier call was given
            self.budget = replace(self.budget, minutes=minutes * (1 - self._by_time))
        elif not minutes or self._by_time >= 1:  # time plays no part, or a new schedule begins
            self._by_time = 0.0
        if self.progress < 1:
            self._learner = self._make_learner()
            if arrays:
                self._learner.restore(arrays)
            self.log_resuming()

    @property
    def progress(self) -> float:
        return min(max(self._by_time, float(self.totals["positions"] / self.max_positions)), 1.0)

    def iterate(self) -> Iterator[Metrics]:
        steps, seconds = self._steps(), _FIRST_ITERATION_SECONDS
        while self.progress < 1:
            losses = self._mean_losses(steps, seconds)
            totals = {name: round(total) for name, total in self.totals.items()}
            self.figures = losses | self._learner.evaluate_and_save(totals)
            yield self.figures
            self.log_progress(self._title, self.progress, self.figures)
            if self.budget.stop.is_set():
                return
            seconds = min(2 * seconds, _MAX_ITERATION_SECONDS)

    def _steps(self) -> Iterator[Mapping[str, float]]:
        """Take steps without end. The schedule's time starts after the first, which may compile."""
        start, timer = self._by_time, None
        while True:
            positions, losses = self._learner.step(self.progress)
            timer = timer or self.budget.share(1)
            self._by_time = 1 - (1 - start) * (1 - timer.fraction_used)
            self.totals["steps"] += 1
            self.totals["positions"] += positions
            yield losses

    def _mean_losses(self, steps: Iterator[Mapping[str, float]], seconds: float) -> Metrics:
        """Take steps for about so many seconds, not counting the first step."""
        history: dict[str, list[float]] = defaultdict(list)
        began, next_log = math.inf, _LOG_INTERVAL_SECONDS
        for losses in steps:
            for name, loss in losses.items():
                history[name].append(loss)
            now = self.update_clock()
            began = min(began, now)
            if self.progress >= 1 or now - began >= seconds or self.budget.stop.is_set():
                break
            if next_log <= now - began < seconds - _LOG_INTERVAL_SECONDS / 2:
                self.log_progress(self._title, self.progress, {})
                next_log += _LOG_INTERVAL_SECONDS
        return {name: round(fmean(values), 4) for name, values in history.items()}

    def summary(self) -> Metrics:
        """The run's figures for a report."""
        return self.figures

    def state(self) -> tuple[Notes, Arrays]:
        return {"progress": self.progress, "figures": self.figures}, self._learner.state()
