"""The training loop that `train`, `imitate`, `alphago`, `nnue` and `tune` all run on.

A command subclasses `TrainingLoop` and says what an iteration does. The loop resumes from the last
checkpoint, saves the settings, keeps the totals, and after each iteration writes a line of
metrics, a checkpoint and a progress report.

The checkpoint is written last, and records how many bytes of each log belong to the run. A kill or
a full disk at any moment therefore leaves the previous iteration intact.
"""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from plyforge.arrays import Arrays
from plyforge.errors import PlyforgeError
from plyforge.learn import runs
from plyforge.learn.budget import TimeBudget
from plyforge.learn.migration import migrate
from plyforge.learn.plots import plot
from plyforge.learn.runs import Metrics, Run

Notes = dict[str, Any]
"""The part of a checkpoint that is JSON."""

_PLOT_INTERVAL_SECONDS = 120

_log = logging.getLogger("plyforge")


def has_checkpoint(run: Run) -> bool:
    """Whether a run has saved an iteration, even if the checkpoint has since been lost.

    A kill can leave one line of metrics ahead of the checkpoint, but never two.
    """
    exists = any((run.folder / name).exists() for name in (runs.CHECKPOINT, runs.V1_CHECKPOINT))
    return exists or len(run.metrics) > 1


class TrainingLoop(ABC):
    """One call's work on a run, whose folder the caller has locked.

    `totals` counts from the start of the run, and its "iteration" is the one in progress.
    """

    counters: ClassVar[tuple[str, ...]] = ()  # totals besides the iteration and the time
    logs: ClassVar[tuple[str, ...]] = (runs.METRICS,)  # files that grow by lines
    first_iteration: ClassVar[int] = 1

    def __init__(self, run: Run, budget: TimeBudget) -> None:
        self.run, self.budget = run, budget
        self.totals: Metrics = {"iteration": self.first_iteration, "seconds": 0.0}
        self.totals |= {"cpu_seconds": 0.0} | dict.fromkeys(self.counters, 0)
        self._log_lengths = {Path(name).stem: 0 for name in self.logs}
        self._clock = budget.start, budget.cpu_start

    @abstractmethod
    def set_up(self, notes: Notes, arrays: Arrays) -> None:
        """Get ready to continue from what `state` gave. Both are empty in a new run."""

    @abstractmethod
    def iterate(self) -> Iterator[Metrics]:
        """Yield the metrics of each iteration, until the work or the budget is at an end."""

    @abstractmethod
    def state(self) -> tuple[Notes, Arrays]:
        """Everything that `set_up` needs, as of the iteration that was just yielded."""

    def after_checkpoint(self) -> None:
        """Update any files that must never be ahead of the checkpoint."""

    def train(self, on_update: Callable[[Metrics], None] = lambda metrics: None) -> None:
        """Run to the end, and keep the run's plot up to date."""
        plotted, is_stale = time.perf_counter(), False
        try:
            for line in self.run_iterations():
                on_update(line)
                is_stale = time.perf_counter() < plotted + _PLOT_INTERVAL_SECONDS
                if not is_stale:
                    plot(self.run, self.run.folder / runs.PLOT, force=True)
                    plotted = time.perf_counter()
            if is_stale or not (self.run.folder / runs.PLOT).exists():
                plot(self.run, self.run.folder / runs.PLOT, force=True)
        except OSError as error:
            raise PlyforgeError(
                f"cannot write to {self.run.folder}: {error.strerror or error}. The last "
                "checkpoint is whole, and the same command resumes from it."
            ) from error

    def run_iterations(self) -> Iterator[Metrics]:
        """Run to the end, and yield each line of metrics once its checkpoint is saved."""
        migrate(self.run.folder)
        self.set_up(*self._resume() if has_checkpoint(self.run) else ({}, {}))
        self.run.save_settings()
        for metrics in self.iterate():
            yield self._save(metrics)
            self.totals["iteration"] += 1

    def _resume(self) -> tuple[Notes, Arrays]:
        notes, arrays = runs.CHECKPOINT_FORMAT.read(self.run.folder / runs.CHECKPOINT)
        self.totals |= notes["tally"]
        self.totals["iteration"] += 1
        self._log_lengths = {name: notes["bookmarks"][name] for name in self._log_lengths}
        for name in self.logs:
            self.append_to_log(name, [])  # drops what was written after the checkpoint
        return notes, arrays

    def _save(self, metrics: Metrics) -> Metrics:
        self.update_clock()
        line = {
            name: float(f"{value:.6g}") if isinstance(value, float) else value
            for name, value in (self.totals | metrics).items()
        }
        self.append_to_log(runs.METRICS, [line])
        notes, arrays = self.state()
        notes = {"tally": self.totals, "bookmarks": self._log_lengths, **notes}
        runs.CHECKPOINT_FORMAT.write(self.run.folder / runs.CHECKPOINT, notes, arrays)
        self.after_checkpoint()
        return line

    def append_to_log(self, name: str, lines: list[Metrics]) -> None:
        path = self.run.folder / name
        self._log_lengths[path.stem] = runs.append_lines(path, lines, self._log_lengths[path.stem])

    def update_clock(self) -> float:
        """Bring the totals of wall-clock and CPU time up to date, and return the first."""
        (wall, cpu), self._clock = self._clock, (time.perf_counter(), time.process_time())
        self.totals["seconds"] += self._clock[0] - wall
        self.totals["cpu_seconds"] += self._clock[1] - cpu
        return float(self.totals["seconds"])

    def log_resuming(self) -> None:
        if self.totals["iteration"] > self.first_iteration:
            _log.info("Resuming after iteration %d", self.totals["iteration"] - 1)

    def log_progress(self, title: str, progress: float, metrics: Metrics) -> None:
        parts = [f"{progress:.0%} after {self.totals['seconds']:.0f} s"]
        parts.append(f"{self.totals['positions']:,} positions")
        for name, value in metrics.items():
            words = name.replace("held_out", "held-out").replace("_", " ")
            if name.endswith(("_accuracy", "_share")):
                parts.append(f"{words} {value:.1%}")
            elif name in ("policy_loss", "value_loss", "held_out_loss"):
                parts.append(f"{words} {value:.3f}")
        _log.info("%s: %s", title, ", ".join(parts))
