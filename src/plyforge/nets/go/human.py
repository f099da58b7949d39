"""The extra input of KataGo's human-style networks, which says whose play to predict.

Such a network was trained on people's games together with their SGF metadata: ranks, clock, date
and server. A *profile* names one set of those, in the words of KataGo's `humanSLProfile`:

    rank_5k, rank_2d_1k    amateurs in 2020, of one rank, or of Black's and then White's
    preaz_5k, preaz_2d_1k  the same in 2016, before people took up AlphaZero's openings
    proyear_1950           professionals of that year
"""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from plyforge.errors import OptionError
from plyforge.games.go.features import katago as features
from plyforge.nets.model_file import Model

RANKS = (*(f"{dan}d" for dan in range(9, 0, -1)), *(f"{kyu}k" for kyu in range(1, 21)))
DEFAULT_PROFILE = "rank_9d"
CALIBRATION_PROFILES = ("rank_9d", "preaz_20k", "rank_10k", "proyear_1900", "preaz_1d")

# Where each item starts in the input. Of two that belong to the players, the mover's comes first.
_ARE_HUMAN = 0
_RANKS, _RANK_WIDTH = 6, 34  # a run of ones, one for 9 dan and longer for each rank below
_IS_UNRATED, _CLOCK_IS_UNKNOWN, _IS_BYO_YOMI = 74, 75, 79
_CLOCK, _AREA, _DATE, _SOURCE = 82, 86, 87, 151
WIDTH = 192

_KGS, _GOGOD, _GO4GO = 2, 5, 6
_AMATEUR_DATES = {"rank": date(2020, 3, 1), "preaz": date(2016, 9, 1)}
_YEARS = range(1800, 2024)
_LAST_YEAR_OF_GOGOD = 2020


@dataclass(frozen=True)
class _HumanProfile:
    ranks: tuple[str, str]  # Black's and White's
    played: date
    source: int


def is_human_style(model: Model) -> bool:
    return model.card.encoding == features.HUMAN_NAME and any(
        entry.name == "metadata" for entry in model.graph.graph.input
    )


def profile_for(model: Model, name: str) -> str:
    """The profile to use, given a name or nothing. Raises OptionError if the model cannot."""
    if not is_human_style(model):
        if name:
            raise OptionError(f"{model.name} is not a human-style network, so it takes no profile")
        return ""
    _parse(name := name or DEFAULT_PROFILE)
    return name.lower()


def metadata(
    profiles: Sequence[str], extras: NDArray[np.float32], area: int
) -> NDArray[np.float32]:
    """The input for a batch, whose positions take the profiles in turn."""
    movers = extras[:, features.WHITE_MOVES].astype(int).tolist()
    rows = [_row(profiles[n % len(profiles)], mover, area) for n, mover in enumerate(movers)]
    return np.array(rows)


def _parse(name: str) -> _HumanProfile:
    kind, *words = name.lower().split("_")
    if kind in _AMATEUR_DATES and len(words) in (1, 2) and set(words) <= set(RANKS):
        return _HumanProfile((words[0], words[-1]), _AMATEUR_DATES[kind], _KGS)
    found = re.fullmatch("proyear_([0-9]{4})", name.lower())
    if found and (year := int(found[1])) in _YEARS:
        source = _GOGOD if year <= _LAST_YEAR_OF_GOGOD else _GO4GO
        return _HumanProfile((RANKS[0], RANKS[0]), date(year, 6, 1), source)
    raise OptionError(
        f"unknown profile {name!r}; write rank_R or preaz_R with a rank from {RANKS[-1]} to "
        f"{RANKS[0]} (or Black's and White's, as in rank_2d_1k), or proyear_Y with a year from "
        f"{_YEARS[0]} to {_YEARS[-1]}"
    )


@functools.lru_cache(maxsize=256)
def _row(name: str, mover: int, area: int) -> NDArray[np.float32]:
    profile, row = _parse(name), np.zeros(WIDTH, np.float32)
    row[_ARE_HUMAN : _ARE_HUMAN + 2] = 1
    for start, side in (_RANKS, mover), (_RANKS + _RANK_WIDTH, 1 - mover):
        row[start : start + RANKS.index(profile.ranks[side]) + 1] = 1
    if profile.source == _KGS:
        row[_IS_UNRATED], row[_IS_BYO_YOMI] = 0.5, 1  # half means that it is not known
        row[_CLOCK:_AREA] = _clock(main_seconds=1200, period_seconds=30, periods=5)
    else:
        row[_CLOCK_IS_UNKNOWN] = 1
        row[_CLOCK:_AREA] = _clock(main_seconds=0, period_seconds=0, periods=0)
    row[_AREA] = math.log(area / 361) / 2
    row[_DATE:_SOURCE] = _phases(profile.played)
    row[_SOURCE + profile.source] = 1
    return row


def _clock(main_seconds: int, period_seconds: int, periods: int) -> NDArray[np.float64]:
    """Centred logarithms of these, and of the moves in a Canadian period (none)."""
    logs = np.log([main_seconds + 60, period_seconds + 1, periods + 2, 2])
    return np.asarray((logs - [6.5, 3.0, 1.5, 1.5]) * [0.4, 0.3, 0.5, 0.25])


def _phases(day: date) -> NDArray[np.float64]:
    """A cosine and a sine for each of 32 periods, from a week to 80,000 weeks."""
    angles = 2 * np.pi * (day - date(1970, 1, 1)).days / np.geomspace(7, 7 * 80_000, 32)
    return np.column_stack([np.cos(angles), np.sin(angles)]).ravel()
