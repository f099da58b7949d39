"""A course: a learner's steps until a budget is spent, with progress, checkpoints and resuming."""

import logging
import math
import threading
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

from plyforge.errors import OptionError
from plyforge.learn.checkpoints import Arrays, read_checkpoint, write_checkpoint
from plyforge.learn.runs import METRICS, Metrics, append_lines
from plyforge.learn.selfplay.plan import CHECKPOINT
from plyforge.learn.stopwatch import Stopwatch

_log = logging.getLogger("plyforge")
_FIRST_PAUSE, _LONGEST_PAUSE = 5.0, 120.0  # seconds from one checkpoint to the next
_SECONDS_A_LINE = 10.0


class Learner(Protocol):
    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        """Learn a little, `progress` of the way through. Returns the positions used, and losses."""

    def conclude(self, made: Mapping[str, Any]) -> Metrics:
        """Write the model as it stands, and return figures about it."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...


@dataclass(frozen=True)
class Budget:
    """For the whole course, however often it is resumed. It ends at the first limit."""

    minutes: float | None = None
    positions: int | None = None

    def __post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not 0 < limit < math.inf:
                raise OptionError(f"{name} must be a number above 0, not {limit}")

    @property
    def seconds(self) -> float:
        return math.inf if self.minutes is None else 60 * self.minutes


@dataclass
class Spent:
    """What a checkpoint records beside the learner."""

    iteration: int = 0
    steps: int = 0
    positions: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    budget_began: float = 0.0  # in `seconds`, as is the next
    learning_began: float = 0.0
    journal_length: int = 0
    figures: Metrics = field(default_factory=dict)


class Course:
    """The clock starts when this is made. It leaves out the first step, which may compile."""

    def __init__(self, folder: Path, budget: Budget, stop: threading.Event | None = None) -> None:
        self.folder, self.budget, self.stop = folder, budget, stop or threading.Event()
        self.spent = Spent()
        self._stopwatch, self._is_warm = Stopwatch(), False
        self._saved: Arrays | None = None
        if (folder / CHECKPOINT).exists():
            self._saved, notes = read_checkpoint(folder / CHECKPOINT)
            self.spent = Spent(**notes)
        self._owes_a_step = self._saved is None

    @property
    def seconds(self) -> float:
        wall, cpu = self._stopwatch.lap()
        self.spent.seconds += wall
        self.spent.cpu_seconds += cpu
        return self.spent.seconds

    @property
    def deadline(self) -> float:
        return self.spent.budget_began + self.budget.seconds

    def renew(self) -> None:
        """Count the budget's minutes from now."""
        self.spent.budget_began = self.spent.learning_began = self.seconds
        self._owes_a_step = True

    def excuse(self) -> None:
        """Leave out the time since the clock was last read, which went on starting up."""
        self._stopwatch.lap()

    @property
    def progress(self) -> float:
        """From 0 at the first step to 1."""
        start = self.spent.learning_began
        by_time = (self.seconds - start) / max(self.deadline - start, 1e-9)
        return min(max(by_time, self.spent.positions / (self.budget.positions or math.inf)), 1.0)

    @property
    def is_complete(self) -> bool:
        return not self._owes_a_step and self.progress >= 1

    def take(self, learner: Learner, subject: str = "Learning") -> Metrics:
        """Returns the latest figures. However small a budget is, it gets one step."""
        if self._saved is not None:
            learner.restore(self._saved)
            self._saved = None
            _log.info("Resuming after %s positions.", f"{self.spent.positions:,}")
        else:
            self.spent.learning_began = self.seconds
        pause = _FIRST_PAUSE
        while not self.is_complete:
            losses = self._study(learner, subject, until=self.seconds + pause)
            self._save(learner, losses)
            _log.info("%s: %s", subject, self._status(self.spent.figures))
            pause = min(2 * pause, _LONGEST_PAUSE)
            if self.stop.is_set():
                break
        return self.spent.figures

    def _study(self, learner: Learner, subject: str, until: float) -> Metrics:
        history: dict[str, list[float]] = defaultdict(list)
        line_due = self.seconds + _SECONDS_A_LINE
        while True:
            positions, losses = learner.step(self.progress)
            if not self._is_warm:
                self.excuse()
            self._is_warm, self._owes_a_step = True, False
            self.spent.steps += 1
            self.spent.positions += positions
            for name, loss in losses.items():
                history[name].append(loss)
            if self.is_complete or self.seconds >= until or self.stop.is_set():
                return {name: round(fmean(values), 4) for name, values in history.items()}
            if line_due <= self.seconds < until - _SECONDS_A_LINE / 2:
                _log.info("%s: %s", subject, self._status({}))
                line_due += _SECONDS_A_LINE

    def _save(self, learner: Learner, losses: Metrics) -> None:
        spent = self.spent
        spent.iteration += 1
        effort = {"iteration": spent.iteration, "steps": spent.steps, "positions": spent.positions}
        effort |= {"seconds": round(self.seconds), "cpu_seconds": round(spent.cpu_seconds)}
        spent.figures = losses | learner.conclude(effort)
        line = effort | spent.figures
        spent.journal_length = append_lines(self.folder / METRICS, [line], spent.journal_length)
        spent.seconds = self.seconds
        write_checkpoint(self.folder / CHECKPOINT, learner.state(), asdict(spent))

    def _status(self, figures: Metrics) -> str:
        parts = [f"{self.progress:.0%} after {self.seconds:.0f} s"]
        parts.append(f"{self.spent.positions:,} positions")
        for name, figure in figures.items():
            words = name.replace("held_out", "held-out").replace("_", " ")
            if name.endswith(("_accuracy", "_share")):
                parts.append(f"{words} {figure:.1%}")
            elif name in ("policy_loss", "value_loss"):
                parts.append(f"{words} {figure:.3f}")
        return ", ".join(parts)
