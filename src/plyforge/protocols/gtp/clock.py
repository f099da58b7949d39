"""The time systems of GTP and of its KGS and KataGo extensions, and a clock for each side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from plyforge.core.limits import Clock
from plyforge.protocols.gtp.board import GtpError
from plyforge.protocols.server import LOCAL_LAG_SECONDS

TIME_SYSTEMS = ("none", "absolute", "byoyomi", "canadian", "fischer", "fischer-capped")
_NETWORK_LAG_SECONDS = 1.0


@dataclass(frozen=True)
class TimeSettings:
    """After `main` seconds, each `period` must see `stones` moves (Canadian byoyomi).

    Japanese byoyomi is a period of one stone. Its spare periods are never spent. An `increment`
    never takes the time past `cap`, and no move may take more than `longest_move`.
    """

    main: float
    period: float = 0.0
    stones: int = 0
    increment: float = 0.0
    is_japanese: bool = False
    cap: float = math.inf
    longest_move: float = math.inf

    @classmethod
    def named(cls, system: str, numbers: Sequence[float]) -> Self:
        """One of TIME_SYSTEMS. Only the limits of `fischer-capped` may be negative, for none."""
        if system == "fischer-capped":
            numbers = [*numbers[:2], *(math.inf if n < 0 else n for n in numbers[2:])]
        if any(number < 0 for number in numbers):
            raise GtpError("syntax error")
        match system, numbers:
            case "none", []:
                return cls(0, period=1)
            case "absolute", [main]:
                return cls(main)
            case "canadian", [main, period, stones]:
                return cls(main, period, int(stones) if period else 0)
            case "byoyomi", [main, period, periods]:
                return cls(main, period if periods else 0, 1, is_japanese=True)
            case "fischer", [main, increment]:
                return cls(main, increment=increment)
            case "fischer-capped", [main, increment, cap, longest] if cap >= main and longest:
                return cls(main, increment=increment, cap=cap, longest_move=longest)
        raise GtpError("syntax error")

    @property
    def default_lag(self) -> float:
        """Enough for a server across the world, unless the game is too fast to be played on one."""
        fifth = (self.main + self.period + self.increment) / 5 or math.inf
        return max(min(fifth, _NETWORK_LAG_SECONDS), LOCAL_LAG_SECONDS)

    @property
    def is_unlimited(self) -> bool:
        return self.stones == 0 if self.period else not (self.main or self.increment)


class GtpClock:
    """One side's time, which the server counts down itself between `time_left` commands.

    `_left` is the main time, or else what remains of a period in which `_stones` must be played.
    """

    def __init__(self, settings: TimeSettings) -> None:
        self._settings = settings
        self._is_running = not settings.is_unlimited
        self._left, self._stones = settings.main or settings.increment, 0
        self._enter_overtime_if_due()

    def set(self, seconds: float, stones: int) -> None:
        """Obey `time_left`. In Japanese byoyomi its `stones` count periods."""
        if not (self._settings.is_unlimited and self._settings.period):
            self._is_running = True
            self._left = seconds
            self._stones = min(stones, 1) if self._settings.is_japanese else stones
            self._enter_overtime_if_due()

    def clock(self) -> Clock | None:
        settings = self._settings
        if not self._is_running:
            return None
        if self._stones == 1:
            return Clock(0.0, byoyomi=self._left)
        if self._stones:
            return Clock(self._left, moves_to_go=self._stones)
        return Clock(self._left, settings.increment, settings.period / max(settings.stones, 1))

    def spend(self, seconds: float) -> None:
        """Count one move."""
        self._left -= seconds
        self._enter_overtime_if_due()
        self._left = min(self._left + self._settings.increment, self._settings.cap)
        if self._stones == 1 and self._settings.stones:
            self._left, self._stones = self._settings.period, self._settings.stones
        elif self._stones > 1:
            self._stones -= 1

    def _enter_overtime_if_due(self) -> None:
        if self._left <= 0 and not self._stones and self._settings.period:
            self._left += self._settings.period
            self._stones = self._settings.stones
