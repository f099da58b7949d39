"""Which of the installed networks `best` uses. Start at `choose`.

A larger network is stronger at equal visits, and makes fewer of them. The ratings at equal visits
are published ones. The speeds are measured on this machine, but only a limit of time looks at them,
so work that is counted in nodes is the same on every machine.
"""

import functools
import hashlib
import math
import platform
import threading
import time
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import plyforge
from plyforge.caches import DiskCache
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game, State
from plyforge.core.limits import Limits
from plyforge.core.options import Options
from plyforge.core.search_hooks import SearchHooks
from plyforge.core.specs import Spec, parse_spec
from plyforge.games.user.definitions import is_definition
from plyforge.nets.catalog import has_elo_scale
from plyforge.nets.installed import NO_NETWORK, InstalledNetwork, find_installed, rated_networks
from plyforge.players import strength
from plyforge.players.base import take_caps

if TYPE_CHECKING:
    from plyforge.nets.network import Network

SHORTEST_SECONDS = 0.05
"""A shorter time counts as this, so that a quick network is kept even in time trouble."""

_ELO_PER_DOUBLING = 200  # of the visits: a rule of thumb for searches of tens or hundreds
MIN_VISITS = 6  # the root and a first batch: with fewer, a search could not keep to its time

# A review's usual work is 20 visits of a network of a million weights, and fewer of a larger one.
_REVIEW_VISITS, _REVIEW_WEIGHTS, _MIN_REVIEW_VISITS = 20, 22_000_000, 2

_SPEEDS = DiskCache("speeds", size_limit=2**16)
_TIMING_SECONDS = 0.2
_timing = threading.Lock()


def choose(
    networks: list[InstalledNetwork], game: Game, limits: Limits, effort: float = 1.0
) -> InstalledNetwork | None:
    """The strongest of some `rated_networks` within these limits, or None if all are too slow.

    With no limit at all, the choice is for `effort` times the usual work of a review.
    """
    if not networks:
        return None
    if limits == Limits():
        able = (each for each in networks if effort * review_visits(each) >= _MIN_REVIEW_VISITS)
        return next(able, min(networks, key=lambda network: network.weights))
    seconds, is_counted = limits.budget()[0], limits.nodes or limits.depth
    if is_counted and seconds == math.inf:
        return networks[0]
    costs = {network: seconds_per_visit(network, game) for network in networks}
    longest = max(seconds, SHORTEST_SECONDS) / MIN_VISITS

    def strength(network: InstalledNetwork) -> float:
        doublings = 0 if is_counted else -math.log2(costs[network])
        return (network.elo or 0) + _ELO_PER_DOUBLING * doublings

    return max((each for each in networks if costs[each] <= longest), key=strength, default=None)


def capped(limits: Limits, caps: Limits) -> Limits:
    """Like `Limits.within`, except that no limit at all stays so, and means a review's work."""
    return limits if limits == caps == Limits() else limits.within(caps)


def review_visits(network: InstalledNetwork) -> float:
    return min(_REVIEW_WEIGHTS / network.weights, _REVIEW_VISITS)


def seconds_per_visit(network: InstalledNetwork, game: Game) -> float:
    """On one thread of this machine. It is measured once for each board, and cached."""
    with _timing:
        return _cached_seconds(network, board_of(game.start()))


@functools.cache
def _cached_seconds(network: InstalledNetwork, board: CompiledGame) -> float:
    from plyforge.nets.runtime import gpu_providers

    gpus = gpu_providers()
    facts = network.sha256, board.spec, platform.node(), gpus, plyforge.__version__
    # The thread's own time is not stretched by other programs, but it does not see a GPU's work.
    clock = time.perf_counter if gpus else time.thread_time

    def measure() -> bytes:
        from plyforge.core.inference import encode_states

        loaded = _load(network, board, "auto")
        inputs = encode_states(loaded.encoding, [board.start()])
        loaded.evaluate(*inputs)
        began, visits = clock(), 0
        while (taken := clock() - began) < _TIMING_SECONDS:
            loaded.evaluate(*inputs)
            visits += 1
        return repr(taken / visits).encode()

    return float(_SPEEDS.get(hashlib.sha256(repr(facts).encode()).hexdigest(), measure))


def _load(network: InstalledNetwork, board: CompiledGame, precision: str) -> "Network":
    from plyforge.nets.loading import read_model
    from plyforge.nets.network import Network

    return Network(replace(read_model(network.path), name=network.name), board, precision=precision)


def _hooks_of(game: Game) -> SearchHooks:
    hooks = game.description.search_hooks or SearchHooks
    return hooks(cast(CompiledGame, game), Options(game.name, {}))


def board_of(state: State) -> CompiledGame:
    return _hooks_of(state.game).game_of(cast(CompiledState, state))


def counting_network(state: State) -> "Network | None":
    """The network that judges the dead stones in a count: the one that would review the game."""
    chosen = choose(rated_networks(state.game.name), state.game, Limits())
    return _in_float(chosen, board_of(state)) if chosen else None


@functools.lru_cache(maxsize=2)
def _in_float(network: InstalledNetwork, board: CompiledGame) -> "Network":
    """It needs no calibration, and gives the same count on every machine."""
    return _load(network, board, "float")


def settled(state: State) -> tuple[State, str | None]:
    """Like `State.settle`, by the `counting_network` if there is one. Its name comes second."""
    if (network := counting_network(state)) is None:
        return state.settle(), None
    after = _hooks_of(state.game).settle(cast(CompiledState, state), network)
    return after, None if after is state else network.model.name


def is_open(spec: Spec, game: Game) -> bool:
    """Whether a spec is `best`, and leaves its network to be chosen."""
    return spec.is_best and "network" not in spec.options and has_elo_scale(game.name)


def takes_network(spec: Spec, game: Game) -> bool:
    """Whether installing or replacing a network could change the player that a spec means."""
    kind, named = spec.kind.lower(), spec.options.get("network")
    if kind == "level":
        return not spec.value
    is_named = kind in ("best", "zero") and named is not None and not is_definition(named)
    return is_named or is_open(spec, game)


def pin_for(spec: Spec, game: Game, limits: Limits, effort: float | None = None) -> str:
    """The `pin` of the network that a spec would use now, or else NO_NETWORK.

    An `effort` says that it is for a review.
    """
    if not takes_network(spec, game):
        return NO_NETWORK
    if is_open(spec, game):
        caps = take_caps(Options(spec.kind, spec.options))
        limits = limits.within(caps) if effort is None else capped(limits, caps)
        chosen = choose(rated_networks(game.name), game, limits, effort or 1.0)
        return chosen.pin if chosen else NO_NETWORK
    if spec.kind.lower() == "level":
        chosen = strength.network_for(game, spec.options)
        return chosen.pin if chosen else NO_NETWORK
    named = spec.options["network"]
    return named if named == NO_NETWORK else find_installed(named).pin


def with_pin(spec: Spec, game: Game, pin: str) -> Spec:
    """The spec held to that network, whatever is installed later. One that uses none stays."""
    if not takes_network(spec, game):
        return spec
    return replace(spec, options=spec.options | {"network": pin})


def pinned(spec: str, game: Game, limits: Limits) -> str:
    """A spec with its network chosen once, for searches within these limits. It keeps its name."""
    parsed = parse_spec(spec)
    if not is_open(parsed, game):
        return spec
    named = replace(parsed, options={"name": spec.strip()} | parsed.options)
    return str(with_pin(named, game, pin_for(parsed, game, limits)))
