"""The time budget of a training call, which is what `--minutes` means in every command."""

import math
import threading
import time
from dataclasses import dataclass, field

_CLOSING_SECONDS = 3.0  # kept back for the last checkpoint and plot
_MIN_SECONDS = 5.0


class Stopped(Exception):
    """An iteration was abandoned because the time ran out or the user asked to stop."""


@dataclass(frozen=True)
class TimeBudget:
    """Wall-clock minutes from the moment when this is made. None means no limit.

    `start` and `deadline` are times of `time.perf_counter`.
    """

    minutes: float | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    start: float = field(default_factory=time.perf_counter)
    cpu_start: float = field(default_factory=time.process_time)

    @property
    def seconds(self) -> float:
        return math.inf if self.minutes is None else 60 * self.minutes

    @property
    def deadline(self) -> float:
        return self.start + self.seconds - min(_CLOSING_SECONDS, self.seconds / 10)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.perf_counter()

    @property
    def fraction_used(self) -> float:
        return min((time.perf_counter() - self.start) / max(self.deadline - self.start, 1e-9), 1)

    def share(self, fraction: float, at_least: float = 0.0) -> "TimeBudget":
        """A budget from now with this fraction of the remaining time, but `at_least` seconds.

        Compiling can use up all of a small budget. A few seconds then count as remaining anyway,
        so that the call still produces a model.
        """
        now = time.perf_counter()
        remaining = max(self.start + self.seconds - now, min(self.seconds / 2, _MIN_SECONDS))
        minutes = None if self.minutes is None else max(fraction * remaining, at_least) / 60
        return TimeBudget(minutes, self.stop, start=now)

    def should_stop(self) -> bool:
        return self.stop.is_set() or self.seconds_left <= 0

    def check(self) -> None:
        if self.should_stop():
            raise Stopped
