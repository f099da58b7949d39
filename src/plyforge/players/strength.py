"""Opponents by strength, `level:elo=1500` and `level:rank=5k`: what plays at a given strength.

That is a human-style network if one that fits is installed, and otherwise the levels on either side
of that strength. Nothing here makes a player, so a form can cheaply say what each choice means.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from plyforge.core.description import LEVELS
from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.errors import OptionError
from plyforge.nets.installed import (
    NO_NETWORK,
    InstalledNetwork,
    find_installed,
    human_style_networks,
)

# A rank is a number that rises by one for each handicap stone: 2k is -1, 1k is 0 and 1d is 1.
RANKS = range(-19, 10)
_WEAKEST_KYU = 30  # a rank below RANKS is taken as the lowest of them
_RANK = re.compile(r"([1-9][0-9]?)[ -]?(k|kyu|d|dan)", re.IGNORECASE)

_MAX_RATING_GAP = 100  # between the rating that is asked for and that of a network's people
_MAX_USUAL_RATINGS = 30

# At a temperature of 1, a network plays each move as often as its people do, every rare slip
# included. Networks of different ratings differ far less in strength than their people, so the
# temperature widens the gaps.
_RATINGS, _TEMPERATURES_BY_RATING = (1100, 1900), (0.9, 0.2)
_TEMPERATURE_BY_RANK = 0.7


@dataclass(frozen=True)
class Opponent:
    """A human-style `network` with the `options` of its search, or else a `level`."""

    level: float
    """From 1 to LEVELS. It may lie between two."""
    network: InstalledNetwork | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    caveat: str = ""

    @property
    def about(self) -> str:
        """What plays, in words that can follow "it uses"."""
        if self.network is not None:
            return f"the human-style network {self.network.name}{self.caveat}"
        lower, upper = math.floor(self.level), math.ceil(self.level)
        levels = f"level {lower}" if lower == upper else f"a blend of levels {lower} and {upper}"
        return levels + self.caveat


def take_opponent(game: Game, options: Options) -> Opponent:
    """The opponent that the option `elo` or `rank` asks for, with any choice of `network`."""
    about = "an installed human-style network, or shipped"
    named = options.take("network", "", about)
    if not named:
        networks = human_style_networks(game.name)
    else:
        networks = [] if named == NO_NETWORK else [find_installed(named)]
    if "rank" in options.given:
        _require_scale(game, "rank")
        found = by_rank(game, read_rank(options.take("rank", "", "such as 5k or 2d")), networks)
    else:
        _require_scale(game, "elo")
        ratings = game.description.level_ratings
        elo = options.take("elo", ratings[0], "a rating", low=ratings[0], high=ratings[-1])
        found = by_rating(game, elo, networks)
    if named and networks and found.network is None:
        raise OptionError(f"level: {networks[0].name} does not imitate people of that strength")
    return found


def network_for(game: Game, options: Mapping[str, str]) -> InstalledNetwork | None:
    """The network that `level` would use now with these options. Raises OptionError."""
    if not options.keys() & {"elo", "rank"}:
        return None
    return take_opponent(game, Options("level", options)).network


def usual_strengths(game: Game) -> Iterator[tuple[str, str, Opponent]]:
    """For a menu: round ratings or every rank, each as an option, its value and what plays."""
    networks = human_style_networks(game.name)
    if ratings := game.description.level_ratings:
        step = 100 * math.ceil((ratings[-1] - ratings[0]) / (100 * _MAX_USUAL_RATINGS))
        for elo in range(step * math.ceil(ratings[0] / step), math.floor(ratings[-1]) + 1, step):
            yield "elo", str(elo), by_rating(game, elo, networks)
    for rank in RANKS if game.description.level_ranks else ():
        yield "rank", rank_text(rank), by_rank(game, rank, networks)


def _require_scale(game: Game, wanted: str) -> None:
    scales = {"elo": game.description.level_ratings, "rank": game.description.level_ranks}
    if not scales[wanted]:
        others = "level:elo=RATING or " if scales["elo"] else ""
        others += "level:rank=RANK or " if scales["rank"] else ""
        raise OptionError(
            f"the levels of {game.name} have no {'ranks' if wanted == 'rank' else 'ratings'}; "
            f"choose {others}level:1 to level:{LEVELS}"
        )


def by_rating(game: Game, elo: float, networks: list[InstalledNetwork]) -> Opponent:
    """Each network learnt from people of one rating, and the nearest plays if it is near enough."""
    level = float(np.interp(elo, game.description.level_ratings, range(1, LEVELS + 1)))
    rated = [each for each in networks if each.rating and _plays(each, game)]
    gaps = {each: abs((each.rating or 0) - elo) for each in rated}
    near = [each for each in rated if gaps[each] <= _MAX_RATING_GAP]
    if not near:
        return Opponent(level)
    temperature = float(np.interp(elo, _RATINGS, _TEMPERATURES_BY_RATING))
    return Opponent(level, min(near, key=gaps.__getitem__), {"temperature": round(temperature, 3)})


def by_rank(game: Game, rank: int, networks: list[InstalledNetwork]) -> Opponent:
    """A network is told the rank to imitate. Above the measured ranks, levels are spread evenly."""
    ranks = game.description.level_ranks
    level = float(np.interp(rank, [*ranks, RANKS[-1]], [*range(1, len(ranks) + 1), LEVELS]))
    if fitting := [each for each in networks if not each.rating and _plays(each, game)]:
        imitated = max(rank, RANKS[0])
        caveat = f", as a {rank_text(imitated)}" if imitated != rank else ""
        options = {
            "profile": f"rank_{rank_text(imitated)}",
            "temperature": _TEMPERATURE_BY_RANK,
            "virtual_komi": False,  # its people played handicap games at their true komi
        }
        return Opponent(level, max(fitting, key=lambda each: each.weights), options, caveat)
    if rank < ranks[0]:
        return Opponent(level, caveat=f", the weakest, which is about {rank_text(ranks[0])}")
    if rank > ranks[-1]:
        caveat = f", though no rank above {rank_text(ranks[-1])} has been measured"
        return Opponent(level, caveat=caveat)
    return Opponent(level)


def _plays(network: InstalledNetwork, game: Game) -> bool:
    return network.is_human_style and network.game == game.name


def read_rank(text: str) -> int:
    if found := _RANK.fullmatch(text.strip()):
        number, is_dan = int(found[1]), found[2].lower().startswith("d")
        if number <= (RANKS[-1] if is_dan else _WEAKEST_KYU):
            return number if is_dan else 1 - number
    raise OptionError(f"level: rank must be from 30k to 1k or from 1d to 9d, not {text!r}")


def rank_text(rank: int) -> str:
    return f"{rank}d" if rank > 0 else f"{1 - rank}k"
