"""The `go` command, read and written. Its times are whole milliseconds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from plyforge.core.game import SIDES, Side
from plyforge.core.limits import DEFAULT_SECONDS, Clock, Limits
from plyforge.protocols.uci.dialect import Dialect

_FLAGS = ("ponder", "infinite")
_NUMBERS = (
    *("wtime", "btime", "winc", "binc", "byoyomi", "movestogo"),
    *("depth", "nodes", "movetime", "mate"),
)
_LARGEST = 2**62


@dataclass
class GoCommand:
    numbers: dict[str, int] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    searchmoves: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, words: Sequence[str]) -> "GoCommand":
        """Words that make no sense are passed over, as the protocol asks."""
        go, keyword = cls(), ""
        for word in words:
            if word in (*_FLAGS, *_NUMBERS, "searchmoves"):
                keyword = word
                go.flags.add(word)
            elif keyword == "searchmoves":
                go.searchmoves.append(word)
            elif keyword in _NUMBERS and (number := _number(word)) is not None:
                go.numbers[keyword], keyword = number, ""
        return go

    def limits(self, dialect: Dialect, mover: Side) -> Limits:
        least = {name: max(number, 1) for name, number in self.numbers.items()}
        time = least["movetime"] / 1000 if "movetime" in least else None
        limits = Limits(time, least.get("depth"), least.get("nodes"), mate=least.get("mate"))
        clock = self._clock(dialect, dialect.colours[SIDES.index(mover)])
        # USI's GUIs send a clock of zeros when another limit is meant.
        if clock is None or (dialect.is_usi and clock == Clock(0) and limits != Limits()):
            return limits
        opponent = self._clock(dialect, dialect.colours[1 - SIDES.index(mover)])
        return replace(limits, clock=replace(clock, opponent=opponent))

    def _clock(self, dialect: Dialect, colour: str) -> Clock | None:
        names = (f"{colour}time", f"{colour}inc", "byoyomi")
        if not any(name in self.numbers for name in names):
            return None
        remaining, increment, byoyomi = (self.numbers.get(name, 0) / 1000 for name in names)
        remaining += increment if dialect.is_usi else 0
        return Clock(remaining, increment, byoyomi, self.numbers.get("movestogo") or None)

    @classmethod
    def asking(
        cls, limits: Limits, dialect: Dialect, mover: Side, has_movetime: bool
    ) -> "GoCommand":
        """The command that asks an engine to keep to `limits`.

        USI's `mate` is another search altogether, and UCI's may never end if there is no mate.
        """
        if limits.is_mate_alone:
            limits = replace(limits, time=DEFAULT_SECONDS)
        counts = {"depth": limits.depth, "nodes": limits.nodes}
        counts["mate"] = None if dialect.is_usi else limits.mate
        numbers = _time_numbers(limits, dialect, mover, has_movetime)
        numbers |= {name: count for name, count in counts.items() if count is not None}
        return cls(numbers, set() if numbers else {"infinite"})

    def __str__(self) -> str:
        words = ["go", *(flag for flag in _FLAGS if flag in self.flags)]
        words += [f"{name} {number}" for name, number in self.numbers.items()]
        return " ".join([*words, "searchmoves", *self.searchmoves] if self.searchmoves else words)


def _number(word: str) -> int | None:
    try:
        return int(max(min(float(word), _LARGEST), 0))
    except ValueError:
        return None


def _time_numbers(
    limits: Limits, dialect: Dialect, mover: Side, has_movetime: bool
) -> dict[str, int]:
    """Engines disagree on a clock and a fixed time together, so only the tighter is sent."""
    clock, fixed = limits.clock, limits.time or math.inf
    if clock is not None and clock.budget()[1] <= fixed:
        if dialect.is_usi or not clock.byoyomi:
            return _clock_numbers(clock, dialect, mover)
        fixed = clock.budget()[0]  # UCI has no word for byoyomi
    if fixed == math.inf:
        return {}
    milliseconds = max(_milliseconds(fixed), 1)
    if has_movetime:
        return {"movetime": milliseconds}
    return {"btime": 0, "wtime": 0, "byoyomi": milliseconds}


def _clock_numbers(clock: Clock, dialect: Dialect, mover: Side) -> dict[str, int]:
    both = (clock, clock.opponent or clock)
    sides = list(zip(dialect.colours, both if mover == "first" else both[::-1], strict=True))
    numbers = {}
    for colour, own in sides:
        if dialect.is_usi:
            numbers[f"{colour}time"] = _milliseconds(own.remaining - own.increment)
        else:
            numbers[f"{colour}time"] = max(_milliseconds(own.remaining), 1)  # 0 means no clock
    if clock.increment:
        numbers |= {f"{colour}inc": _milliseconds(own.increment) for colour, own in sides}
    if dialect.is_usi and (clock.byoyomi or not clock.increment):
        numbers["byoyomi"] = _milliseconds(clock.byoyomi)
    return numbers | ({"movestogo": clock.moves_to_go} if clock.moves_to_go else {})


def _milliseconds(seconds: float) -> int:
    return round(min(max(seconds, 0.0) * 1000, 2**31 - 1))
