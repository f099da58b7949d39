"""The engine that reviews a game, which users call the judge: its search limits, and its noise.

An engine's noise is how far it may overstate what a move cost. `benchmarks/reviews.py` measures it
against a stronger reference, and a game gives the figure for its `best` player as `BEST_NOISE`.
The noise of any other engine is estimated during the review, from how much deeper searches change
its scores, and is never taken to be less than that of the measured engines of its kind.
"""

import math
import re
import threading
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self

from plyforge.core.analysis import Analysis
from plyforge.core.game import State
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.core.specs import parse_spec
from plyforge.players.books.player import BookPlayer
from plyforge.players.network_choice import capped, review_visits
from plyforge.review.moves import LEAST_COSTS, Unit

USUAL_SECONDS = 0.25
"""About how long the usual work takes for each move, deep searches included."""

# How a deep search differs from a shallow one.
_NODES_FACTOR, _TIME_FACTOR, _EXTRA_PLIES = 8, 4, 2
_SUSPECT_SHARE = 0.8  # of the least cost that is marked, since a shallow search may understate it
_DICE_SHARE = 0.25  # of the usual work for a position, since every outcome of a roll is searched

_MIN_NOISE: dict[Unit, float] = {"chances": 0.03, "points": 7.0}
_KATAGO_NOISE, _MEASURED_NETWORK = 1.0, "g170-b6c96"
# Rollouts take living groups for dead, at every depth. On a small board the groups are smaller.
_ROLLOUT_NOISE, _ROLLOUT_NOISE_PER_MOVE = 30.0, 0.37
# A revision is the change in a score that a deeper search makes.
_NOISE_PER_REVISION = 1.5  # times their root mean square, since a few errors are huge
_MIN_REVISIONS = 6
_IGNORED_REVISIONS = 2  # the largest, since one deep trap surprises even a good engine twice
_PLAIN_BEST = re.compile(r"best([:,]((seed|threads|memory|book)=[^,]*|network=shipped))*")


@dataclass(frozen=True)
class ReviewEngine:
    """A player, with limits for a `shallow` search of each position and a `deep` one of some."""

    name: str
    player: Player
    shallow: Limits
    deep: Limits
    least_noise: dict[Unit, float]
    is_measured: bool
    network: str | None = None
    """The name of the installed network that it uses, if it uses one."""

    @classmethod
    def of(cls, player: Player, limits: Limits, effort: float = 1.0) -> Self:
        """Without `limits`, or any of the player's own, it does `effort` times the usual work."""
        from plyforge.players.strongest import StrongestNetwork
        from plyforge.players.zero import Zero

        name, caps = player.name, player.caps
        if isinstance(player, BookPlayer):  # a book gives no scores
            player = player.searcher
        if isinstance(player, StrongestNetwork):  # one network must judge the whole game
            player = player.player_for(capped(limits, caps), effort)
        player.prepare()
        installed = player.installed if isinstance(player, Zero) else None
        nodes = review_visits(installed) if installed else player.review_nodes
        effort *= _DICE_SHARE if player.game.has_chance else 1
        if limits != Limits() or caps != Limits():
            shallow = limits.within(caps)
        elif nodes:
            shallow = Limits(nodes=max(round(effort * nodes), 1))
        else:
            shallow = Limits(time=effort * USUAL_SECONDS / 2)
        deep = deeper(shallow).within(caps)
        noise, is_measured = _known_noise(player)
        is_weakened = deep.time or deep.depth or (deep.nodes or 0) < _NODES_FACTOR * (nodes or 0)
        is_measured = is_measured and not is_weakened
        network = installed.name if installed else None
        return cls(name, player, shallow, deep, noise, is_measured, network)

    @property
    def credit(self) -> str:
        """Its name, and that of its network unless the name says it."""
        is_said = self.network is None or f"network={self.network}" in self.name
        return self.name if is_said else f"{self.name} ({self.network})"

    def analyze(
        self, state: State, limits: Limits, stop: threading.Event, moves: list[str] | None = None
    ) -> Analysis:
        """A search that starts from nothing, so that it does not depend on those before it."""
        self.player.new_game()
        time, depth, nodes = limits.time, limits.depth, limits.nodes
        return self.player.analyze(
            state, time=time, depth=depth, nodes=nodes, moves=moves, stop=stop
        )

    def settle(self, state: State) -> State:
        """A finished game's count. A strong network tells dead stones better than playouts do."""
        is_strong = self.network is not None or _katago_network(self.player) is not None
        return self.player.settle(state) if is_strong else state.settle()

    def noise(self, unit: Unit, revisions: list[float]) -> float:
        """Its noise in one game, given the changes that deeper searches made to its scores."""
        revisions = sorted(revisions)[:-_IGNORED_REVISIONS]
        if self.is_measured or len(revisions) < _MIN_REVISIONS:
            return self.least_noise[unit]
        deviation = math.sqrt(fmean(revision**2 for revision in revisions))
        return max(self.least_noise[unit], _NOISE_PER_REVISION * deviation)

    def suspect_cost(self, unit: Unit) -> float:
        """The least cost, by shallow searches, that calls for deep ones."""
        return _SUSPECT_SHARE * (LEAST_COSTS[unit]["inaccuracy"] + self.least_noise[unit])


def deeper(limits: Limits) -> Limits:
    return Limits(
        time=limits.time and limits.time * _TIME_FACTOR,
        depth=limits.depth and limits.depth + _EXTRA_PLIES,
        nodes=limits.nodes and limits.nodes * _NODES_FACTOR,
    )


def seeded(spec: str) -> str:
    """A player's spec with a seed, unless it has one. The player keeps its name."""
    parsed = parse_spec(spec)
    return str(replace(parsed, options={"name": spec.strip(), "seed": "0"} | parsed.options))


def _katago_network(player: Player) -> str | None:
    """The name that a player's network has in its file, if it is one of KataGo's."""
    from plyforge.players.zero import Zero

    made = player.model.card.made if isinstance(player, Zero) else {}
    return str(made.get("network")) if made.get("program") == "KataGo" else None


def _known_noise(player: Player) -> tuple[dict[Unit, float], bool]:
    """The least noise that a player can be granted, and whether that was measured for it."""
    from plyforge.search.mcts import Mcts

    if (network := _katago_network(player)) is not None:
        return _MIN_NOISE | {"points": _KATAGO_NOISE}, network.startswith(_MEASURED_NETWORK)
    measured = player.game.constants.best_noise
    if measured and _PLAIN_BEST.fullmatch(player.name):
        return dict.fromkeys(_MIN_NOISE, measured), True
    if isinstance(player, Mcts):
        noise = _ROLLOUT_NOISE_PER_MOVE * len(player.game.start().legal_moves())
        return _MIN_NOISE | {"points": min(noise, _ROLLOUT_NOISE)}, False
    return _MIN_NOISE, False
