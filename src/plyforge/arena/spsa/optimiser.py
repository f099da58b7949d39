"""Simultaneous perturbation stochastic approximation (SPSA; Spall, 1992), as engines use it.

Each step moves every option up or down at random, to make a player `plus`, and the opposite way, to
make `minus`. The two play a game pair, and the options then move a little towards the winner's. So
one pair estimates the whole gradient, however many options there are.

Spall's gains fall by a power law, for a run of unknown length. Here the length is known, so the
gain falls in a straight line to zero, and is scaled by 1 / sqrt(pairs). Luck alone then moves an
option by about `rate` of its range in a run of any length, while any real slope moves it further
the longer the run is. The last value needs no averaging.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plyforge.arena.spsa.parameters import TunedOption
from plyforge.errors import OptionError

DEFAULT_RATE = 0.2
DEFAULT_PERTURBATION = 0.2

Values = dict[str, float]


class Perturbation(NamedTuple):
    """The options of a pair's two players, and the direction of each from `minus` to `plus`."""

    plus: Values
    minus: Values
    signs: list[int]


@dataclass(frozen=True)
class SpsaStep:
    """A pair that was played. `points` are those of `plus`, and `values` the options after it."""

    pair: int
    plus: Values
    minus: Values
    points: float
    time_losses: int
    values: Values


@dataclass(frozen=True)
class SpsaOptimiser:
    """A run of so many `pairs`. `rate` and `perturbation` are shares of each option's range."""

    options: Sequence[TunedOption]
    pairs: int
    rate: float
    perturbation: float

    def perturbed(self, values: Values, steps: int, rng: random.Random) -> Perturbation:
        """Two players on either side of the `values` that so many steps have led to.

        The perturbation (Spall's c) falls to half. A wide one gives a clear result, but a narrow
        one finds the peak of a lopsided hill more exactly.
        """
        distance = self.perturbation * (1 - steps / self.pairs / 2)
        found = Perturbation({}, {}, [rng.choice((-1, 1)) for _ in self.options])
        for option, sign in zip(self.options, found.signs, strict=True):
            for side, direction in (found.plus, sign), (found.minus, -sign):
                moved = option.moved(values[option.name], direction * distance)
                side[option.name] = option.rounded(moved, rng.random())
        return found

    def updated(self, values: Values, steps: int, signs: Sequence[int], points: float) -> Values:
        """The values after a pair in which `plus` scored so many points."""
        gain = self.rate * math.sqrt(3 / self.pairs) * (1 - steps / self.pairs)
        wins_less_losses = 2 * (points - 1)
        return {
            option.name: option.moved(values[option.name], gain * wins_less_losses * sign)
            for option, sign in zip(self.options, signs, strict=True)
        }


def check_gains(rate: float, perturbation: float) -> None:
    if not 0 < rate <= 10:
        raise OptionError(f"rate must be above 0 and at most 10, not {rate}")
    if not 0 < perturbation <= 0.5:
        raise OptionError(f"perturbation must be above 0 and at most 0.5, not {perturbation}")
