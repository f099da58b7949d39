"""Giving up work in hand when the time is over or the user says so."""

import math
import threading
import time
from dataclasses import dataclass, field


class Stopped(Exception):
    """Work was abandoned part-way."""


@dataclass(frozen=True)
class TimeBudget:
    """`deadline` is a time of `time.perf_counter`."""

    deadline: float = math.inf
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.perf_counter()

    def should_stop(self) -> bool:
        return self.stop.is_set() or self.seconds_left <= 0

    def check(self) -> None:
        if self.should_stop():
            raise Stopped
