"""Search limits and time management: how long a player may think about one move."""

import math
from dataclasses import dataclass, field, replace
from typing import TypeVar

from plyforge.errors import OptionError

N = TypeVar("N", int, float)

DEFAULT_SECONDS = 1.0
# Move overhead: the time kept back for sending the move, and for the operating system's delays.
_MOVE_OVERHEAD = 0.03
USUAL_MOVES_LEFT = 24
_MAX_COUNT = 1 << 62


@dataclass(frozen=True)
class Clock:
    """The mover's clock, in seconds.

    `increment` is added after each move. `byoyomi` is free for each move once `remaining` is
    spent. `moves_to_go` counts the moves, this one included, until more time is added.
    """

    remaining: float
    increment: float = 0.0
    byoyomi: float = 0.0
    moves_to_go: int | None = None
    opponent: "Clock | None" = None

    def __post_init__(self) -> None:
        if math.isnan(self.remaining + self.increment + self.byoyomi):
            raise OptionError(f"a clock's times must be numbers: {self}")

    def budget(self, moves_left: int = USUAL_MOVES_LEFT) -> tuple[float, float]:
        """The soft limit, which a typical move should take, and the hard limit, in seconds."""
        available = max(self.remaining, 0.0) + self.byoyomi
        minimum = 0.1 * max(self.remaining, 0.0) + 0.5 * self.byoyomi
        safe = max(available * 0.95 - _MOVE_OVERHEAD, minimum)
        moves = max(min(self.moves_to_go or moves_left, moves_left), 1)
        spare = max(self.remaining - 3 * _MOVE_OVERHEAD, 0.0)
        soft = spare / moves + 0.75 * self.increment + self.byoyomi
        hard = min(4 * soft, max(soft, 0.6 * spare + self.byoyomi), safe)
        return min(soft, hard), hard


@dataclass(frozen=True)
class Limits:
    """A search ends at the first limit it reaches. `time=math.inf` searches until stopped.

    `mate` asks for a win in at most so many moves. It is reached once the quickest is found, or
    shown not to exist. A player with no mate search takes a second, if there is no other limit.
    """

    time: float | None = None
    depth: int | None = None
    nodes: int | None = None
    clock: Clock | None = None
    moves_left: int = field(default=USUAL_MOVES_LEFT, compare=False)
    """About how many moves the clock has to last."""
    mate: int | None = None

    def __post_init__(self) -> None:
        for name in "time", "depth", "nodes", "mate":
            if (value := getattr(self, name)) is not None and not value > 0:
                raise OptionError(f"{name} must be greater than zero, not {value}")
        for name in "depth", "nodes", "mate":  # 1e6 is a natural way to write a million
            if isinstance(count := getattr(self, name), float):
                object.__setattr__(self, name, math.ceil(min(count, _MAX_COUNT)))

    def within(self, caps: "Limits") -> "Limits":
        """The tighter of each pair of limits, or one second if neither sets any limit."""
        limits = replace(
            self,
            time=_tighter(self.time, caps.time),
            depth=_tighter(self.depth, caps.depth),
            nodes=_tighter(self.nodes, caps.nodes),
        )
        return Limits(time=DEFAULT_SECONDS) if limits == Limits() else limits

    @property
    def is_mate_alone(self) -> bool:
        return self.mate is not None and self == Limits(mate=self.mate)

    def budget(self) -> tuple[float, float]:
        """The soft and the hard time limit, in seconds. Either may be infinite."""
        soft, hard = self.clock.budget(self.moves_left) if self.clock else (math.inf, math.inf)
        fixed = self.time or (DEFAULT_SECONDS if self.is_mate_alone else math.inf)
        return min(soft, fixed), min(hard, fixed)


def _tighter(one: N | None, other: N | None) -> N | None:
    return min((limit for limit in (one, other) if limit is not None), default=None)
