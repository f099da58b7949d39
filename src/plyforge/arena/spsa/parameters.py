"""The options that SPSA tunes, each with its range and its scale."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from plyforge.arena.entrants import Entrant
from plyforge.core.game import Game
from plyforge.core.options import Option, unknown
from plyforge.errors import OptionError

Ranges = Mapping[str, tuple[float, float]] | Iterable[str] | str
"""Each option's name with its lowest and highest value, or texts such as "rave=10..5000"."""

_RESOLUTION = 1e-3  # of a range: as fine as a value is worth writing


@dataclass(frozen=True)
class TunedOption:
    """A value's `place` in the range runs from 0 to 1, and SPSA works on places.

    A range of positive numbers has a logarithmic scale, since halving such a value usually matters
    about as much as doubling it. In a narrow range the two scales are nearly the same.
    """

    name: str
    start: float
    low: float
    high: float
    is_whole: bool

    @property
    def is_logarithmic(self) -> bool:
        return self.low > 0

    def place(self, value: float) -> float:
        value = self._clipped(value)
        if self.is_logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def moved(self, value: float, distance: float) -> float:
        """The value whose place is so much higher, or else the end of the range."""
        place = self.place(value) + distance
        if self.is_logarithmic:
            return self._clipped(self.low * math.pow(self.high / self.low, place))
        return self._clipped(self.low + (self.high - self.low) * place)

    def rounded(self, value: float, offset: float = 0.5) -> float:
        """A value that the player takes. A uniform `offset` makes a whole one right on average."""
        if self.is_whole:
            return int(self._clipped(math.floor(value + offset)))
        step = self.moved(value, _RESOLUTION) - self.moved(value, -_RESOLUTION)
        return self._clipped(round(value, -math.floor(math.log10(step / 2))))

    def _clipped(self, value: float) -> float:
        return min(max(value, self.low), self.high)


def read_options(
    ranges: Ranges, entrant: Entrant, game: Game, is_resumed: bool
) -> list[TunedOption]:
    """Check the ranges against the player's options. Each starts at the value that it has now."""
    wanted = list(_parsed(ranges))
    if not wanted:
        raise OptionError("name at least one option to tune, as NAME=LOW..HIGH")
    with entrant.make(game, 0) as made:
        made.prepare()
        declared = made._numeric_options()
    declared.pop("seed", None)
    options: dict[str, TunedOption] = {}
    for name, low, high in wanted:
        option = _tuned(_named(name, declared), low, high)
        if options.setdefault(option.name, option) is not option:
            raise OptionError(f"{option.name} is given two ranges")
        if not (is_resumed or low <= option.start <= high):  # a run may have left its start behind
            raise OptionError(
                f"{option.name} starts at {option.start:g}, which is outside its range; "
                f"widen that, or give the player another start, as in {option.name}={low:g}"
            )
    for end in "low", "high":  # a player may have limits that it does not declare
        values = {name: each.rounded(getattr(each, end)) for name, each in options.items()}
        entrant.with_options(values).make(game, 0).close()
    return list(options.values())


def _parsed(ranges: Ranges) -> Iterator[tuple[str, float, float]]:
    texts = [ranges] if isinstance(ranges, str) else ranges
    for given in ranges.items() if isinstance(ranges, Mapping) else texts:
        try:
            if isinstance(given, str):
                name, _, span = given.rpartition("=")
                low, high = map(float, span.split(".."))
            else:
                name, (low, high) = given[0], map(float, given[1])
        except (TypeError, ValueError, LookupError):
            example = "NAME=LOW..HIGH" if isinstance(given, str) else "{NAME: (LOW, HIGH)}"
            raise OptionError(f"a range is written {example}, not {given!r}") from None
        if not (low < high and max(-low, high) < 2**53 and not math.isclose(low, high)):
            raise OptionError(f"{name} needs LOW below HIGH, both finite, not {low:g}..{high:g}")
        yield str(name).strip(), low, high


def _named(name: str, declared: Mapping[str, Option]) -> Option:
    """Case and spacing do not matter, as in UCI, unless they tell two options apart."""
    loose = {_loosely(known): option for known, option in declared.items()}
    if option := declared.get(name) or loose.get(_loosely(name)):
        return option
    raise unknown("numeric option", name, declared)


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]", "", name.lower())


def _tuned(option: Option, low: float, high: float) -> TunedOption:
    name, start, is_whole = option.name, float(option.default), isinstance(option.default, int)
    for end in low, high:
        if option.read(repr(end)) is None:
            raise OptionError(f"{name} is {option.accepts}, so its range cannot end at {end:g}")
    return TunedOption(name, start, low, high, is_whole)
