"""Time controls, and the clocks of one game."""

import math
import re
from dataclasses import dataclass
from typing import Self

from plyforge.core.game import SIDES, Outcome, Side, State, other_side
from plyforge.core.limits import Clock
from plyforge.errors import OptionError

# An engine told to think for a fixed time stops after it, not before.
_FIXED_TIME_MARGIN = 1.0
_NUMBER = r"(?:\d{1,9}(?:\.\d*)?|\.\d+)"
_TIME_CONTROL = re.compile(
    rf"(?:(?P<moves>[1-9]\d{{0,8}})/)?(?:(?P<minutes>\d{{1,9}}):)?(?P<seconds>{_NUMBER})"
    rf"(?:\+(?:(?P<increment>{_NUMBER})|(?P<byoyomi>{_NUMBER})b))?"
)


@dataclass(frozen=True)
class TimeControl:
    """A clock of `base` seconds, or `per_move` seconds a move. With neither, players are untimed.

    `base` is added again after each `moves` moves. A player loses on time if it oversteps by more
    than `margin` seconds.
    """

    base: float | None = None
    increment: float = 0.0
    byoyomi: float = 0.0
    moves: int | None = None
    per_move: float | None = None
    margin: float = 0.0

    @classmethod
    def read(cls, clock: str | None, per_move: float | None, margin: float | None) -> Self:
        if margin is not None and not 0 <= margin < math.inf:
            raise OptionError(f"the margin must be zero or more seconds, not {margin}")
        if per_move is not None and clock is not None:
            raise OptionError("give either a clock (tc) or a time a move, not both")
        if per_move is not None:
            if not 0 < per_move < math.inf:
                raise OptionError(f"time must be greater than zero and finite, not {per_move}")
            return cls(per_move=per_move, margin=_FIXED_TIME_MARGIN if margin is None else margin)
        return cls() if clock is None else cls._read_clock(str(clock), margin or 0.0)

    @classmethod
    def _read_clock(cls, text: str, margin: float) -> Self:
        match = _TIME_CONTROL.fullmatch(text.strip())
        if match is None:
            raise OptionError(
                f"cannot read the time control {text!r}: write seconds, such as 60, 10+0.1, "
                "5:00+3, 40/120 (moves/seconds) or 60+5b (byoyomi)"
            )
        part = {name: float(number) for name, number in match.groupdict("0").items()}
        base = 60 * part["minutes"] + part["seconds"]
        if base + part["increment"] + part["byoyomi"] == 0:
            raise OptionError(f"the time control {text!r} leaves no time to move")
        moves = int(part["moves"]) or None
        return cls(base, part["increment"], part["byoyomi"], moves, None, margin)

    def __str__(self) -> str:
        if self.base is None:
            return f"{self.per_move:g} s a move" if self.per_move else "no clock"
        period = f"{self.moves}/" if self.moves else ""
        bonus = f"+{self.increment:g}" if self.increment else ""
        return f"{period}{self.base:g}{f'+{self.byoyomi:g}b' if self.byoyomi else bonus}"


class Clocks:
    """Both sides' time in one game."""

    def __init__(self, control: TimeControl) -> None:
        self._control = control
        self._remaining = dict.fromkeys(SIDES, control.base or control.increment)
        self._moves = dict.fromkeys(SIDES, 0)

    def of(self, side: Side) -> Clock | None:
        """The clock that is sent to the side to move, with its opponent's inside."""
        if self._control.base is None:
            return None
        return self._clock(side, self._clock(other_side(side), None))

    def _clock(self, side: Side, opponent: Clock | None) -> Clock:
        control = self._control
        to_go = control.moves and control.moves - self._moves[side] % control.moves
        return Clock(self._remaining[side], control.increment, control.byoyomi, to_go, opponent)

    def charge(self, side: Side, seconds: float) -> float:
        """Deduct a move's time. Returns the overrun if that loses on time, and otherwise 0."""
        control = self._control
        if control.base is None:
            over = seconds - (control.per_move or math.inf)
        else:
            over = seconds - self._remaining[side] - control.byoyomi
            self._remaining[side] = max(self._remaining[side] - seconds, 0.0) + control.increment
            self._moves[side] += 1
            if control.moves and self._moves[side] % control.moves == 0:
                self._remaining[side] += control.base
        return over if over > control.margin else 0.0


def timeout_outcome(state: State, side: Side) -> Outcome:
    """The result when a side's time runs out: a draw if the other could not possibly win."""
    other = other_side(side)
    return Outcome(other if state.can_win(other) else None, "time")
