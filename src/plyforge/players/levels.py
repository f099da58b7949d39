"""Skill levels, `level:1` to `level:10`: the game's best search, held to a fixed amount of work.

`level_config` says how much work each level does, and `LevelPlayer` samples among its best moves.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame
from plyforge.core.description import LEVELS
from plyforge.core.game import Game, State
from plyforge.core.limits import Limits
from plyforge.core.options import Options
from plyforge.core.player import Player, SearchRequest
from plyforge.core.specs import parse_spec
from plyforge.errors import OptionError
from plyforge.players.base import PlayerConfig, PlayerWrapper
from plyforge.players.move_sampling import MoveSampler

_OPENING_PLIES = 8


@dataclass(frozen=True)
class LevelConfig:
    """One level of one game: a player's spec and options, its limits, and how it picks a move."""

    spec: str
    limits: Limits
    options: Mapping[str, object] = field(default_factory=dict)
    sampler: MoveSampler = field(default_factory=MoveSampler)
    opening_sampler: MoveSampler | None = None  # if it differs in a game's first moves

    def sampler_in(self, state: State) -> MoveSampler:
        history = state.history()
        is_opening = len(history) <= _OPENING_PLIES and history[0] == state.game.start()
        return self.opening_sampler if self.opening_sampler and is_opening else self.sampler

    @property
    def resigns(self) -> bool:
        return "resign" in parse_spec(self.spec).options


class _LevelLimits(NamedTuple):
    """The limits of an alpha-beta level, and the arguments of its `MoveSampler`."""

    depth: int | None
    nodes: int
    choices: int = 1
    margin: float = 0.0


_ALPHA_BETA = (
    _LevelLimits(1, 5_000, 8, 0.45),
    _LevelLimits(2, 6_000, 6, 0.35),
    _LevelLimits(3, 8_000, 4, 0.18),
    _LevelLimits(4, 9_000, 4, 0.13),
    _LevelLimits(6, 13_000, 3, 0.08),
    _LevelLimits(8, 22_000, 2, 0.04),
    _LevelLimits(12, 36_000),
    _LevelLimits(17, 105_000),
    _LevelLimits(None, 320_000),
    _LevelLimits(None, 1_000_000),
)
# A game with SEE has a quiescence search that sees so much that those depths would be too strong.
_ALPHA_BETA_WITH_SEE = (
    _LevelLimits(1, 5_000, 8, 0.45),
    _LevelLimits(2, 6_000, 6, 0.35),
    _LevelLimits(1, 7_000, 5, 0.25),
    _LevelLimits(2, 8_000, 4, 0.18),
    _LevelLimits(3, 12_000, 3, 0.11),
    _LevelLimits(4, 16_000, 2, 0.06),
    _LevelLimits(6, 24_000, 2, 0.03),
    _LevelLimits(None, 30_000),
    _LevelLimits(None, 150_000),
    _LevelLimits(None, 1_000_000),
)
_PLAIN_NODES = (300, 500, 800, 1_300, 2_200, 4_000, 8_000, 14_000, 30_000, 60_000)
# MultiPV costs depth, so the top levels vary their moves only in the opening.
_OPENING_SAMPLER = MoveSampler(3, 0.03)
_FIRST_WITH_QUIESCENCE = 3  # a lower level does not see even a recapture beyond its depth
_FIRST_WITH_ENDGAMES = 9
_SOLVER_NODES = 10_000_000

_UNIFORM_ROLLOUTS = (10, 30, 90, 250, 700, 2_000, 6_000, 18_000, 60_000, 200_000)
_PLAIN_ROLLOUTS = (5, 12, 30, 70, 150, 300, 700, 1_500, 3_500, 8_000)
_GUIDED_ROLLOUTS = (4, 16, 50, 130, 320, 800, 2_000, 5_000, 12_000, 30_000)
# A network's raw policy is already too strong for a beginner, and a network takes more memory.
_FIRST_WITH_A_NETWORK = 6
_VISITS = (12, 40, 120, 400, 1_200)

_TABLE_NODES_PER_MEGABYTE = 30_000
_SIMULATIONS_PER_MEGABYTE = 100
_MAX_MEGABYTES = 256

_RESIGN_VALUE = -0.92
_MOVES_TO_RESIGN, _NODES_TO_RESIGN = 5, 80


def level_config(game: Game, level: int) -> LevelConfig:
    """A level from 1 to LEVELS. It searches as `best` does, with the same evaluation."""
    by_rollouts = game.description.best_by_rollouts
    match parse_spec(game.best).kind.lower():
        case "solver" if level == LEVELS:
            return LevelConfig("best", Limits(nodes=_SOLVER_NODES))
        case "solver":
            return _alpha_beta_level("alphabeta", game, level)
        case "alphabeta":
            return _alpha_beta_level("best", game, level)
        case "mcts" if level >= _FIRST_WITH_A_NETWORK or not by_rollouts:
            return _mcts_level(game.best, game, level)
        case "zero" if level >= _FIRST_WITH_A_NETWORK:
            return _network_level(level)
        case _:
            return _mcts_level(by_rollouts or "mcts", game, level)


def level_for_elo(game: Game, options: Options) -> float:
    """The level, which may lie between two, that has the rating given as `elo`."""
    ratings = game.description.level_ratings
    if not ratings:
        remedy = f"choose level:1 to level:{LEVELS}"
        raise OptionError(f"the levels of {game.name} have no ratings; {remedy}")
    elo = options.take("elo", ratings[0], "a rating", low=ratings[0], high=ratings[-1])
    return float(np.interp(elo, ratings, range(1, LEVELS + 1)))


def _network_level(level: int) -> LevelConfig:
    visits = _VISITS[level - _FIRST_WITH_A_NETWORK]
    options = {"memory": 8 + visits // 20, "temperature": 0.5, "temperature_plies": 10}
    return LevelConfig("best", Limits(nodes=visits), options)


def _alpha_beta_level(spec: str, game: Game, level: int) -> LevelConfig:
    has_see = isinstance(game, CompiledGame) and contract.gains in game.hooks
    table = _ALPHA_BETA_WITH_SEE if has_see else _ALPHA_BETA
    depth, nodes, choices, margin = table[level - 1]
    config = LevelConfig(
        spec,
        Limits(depth=depth, nodes=nodes),
        sampler=MoveSampler(choices, margin),
        opening_sampler=_OPENING_SAMPLER if choices == 1 else None,
    )
    if not isinstance(game, CompiledGame):
        return replace(config, limits=Limits(depth=depth, nodes=_PLAIN_NODES[level - 1]))
    options: dict[str, object] = {"memory": 1 + nodes // _TABLE_NODES_PER_MEGABYTE}
    if level < _FIRST_WITH_QUIESCENCE:
        evaluation = parse_spec(game.best).options.get("evaluation", "best")
        options |= {"selective": False, "evaluation": evaluation}
    if level < _FIRST_WITH_ENDGAMES and game.description.tablebase:
        options["endgames"] = "off"
    return replace(config, options=options)


def _mcts_level(spec: str, game: Game, level: int) -> LevelConfig:
    """An MCTS level needs no `MoveSampler`, since its random rollouts already vary its moves."""
    if not isinstance(game, CompiledGame):
        return LevelConfig(spec, Limits(nodes=_PLAIN_ROLLOUTS[level - 1]))
    is_guided = parse_spec(spec).options.get("rollouts") == "game"
    count = (_GUIDED_ROLLOUTS if is_guided else _UNIFORM_ROLLOUTS)[level - 1]
    megabytes = min(2 + count // _SIMULATIONS_PER_MEGABYTE, _MAX_MEGABYTES)
    return LevelConfig(spec, Limits(nodes=count), {"memory": megabytes})


def make(config: PlayerConfig) -> Player:
    if bool(config.value) == ("elo" in config.options.given):
        raise OptionError("the player level is written level:N or level:elo=RATING")
    if config.value:
        named = Options("level", {"the level": config.value})
        return LevelPlayer(config, named.take("the level", 1, low=1, high=LEVELS))
    config = replace(config, threads=1)  # as the ratings were measured
    level, fraction = divmod(level_for_elo(config.game, config.options), 1)
    lower = LevelPlayer(config, int(level))
    if not fraction:
        return lower
    return BlendedLevels(lower, LevelPlayer(config, int(level) + 1), fraction, config.seed)


class LevelPlayer(PlayerWrapper):
    """A level errs only as a short search does: it never plays a move that it sees to be bad."""

    def __init__(self, config: PlayerConfig, number: int) -> None:
        level = level_config(config.game, number)
        options = {"seed": config.seed, "threads": config.threads, **level.options}
        super().__init__(config.make_player(level.spec, config.game, **options))
        self.caps = level.limits
        self._level, self._random = level, random.Random(config.seed)
        self._losing_searches: list[int] = []  # the nodes of each search in a row that was lost

    def new_game(self) -> None:
        """MCTS starts each game from its seed, and with the same one would play the same game."""
        if hasattr(self.searcher, "seed"):
            self.searcher.seed = self._random.getrandbits(62)
        super().new_game()
        self._losing_searches = []

    def search(self, request: SearchRequest) -> Analysis:
        sampler = self._level.sampler_in(request.state)
        found = sampler.search(super().search, request, self._random)
        is_hopeless = found.score.value <= _RESIGN_VALUE
        self._losing_searches = [*self._losing_searches, found.nodes] if is_hopeless else []
        return replace(found, resign=True) if self._should_resign(request.state) else found

    def _should_resign(self, state: State) -> bool:
        """One short search is too unsure to resign on, but several in a row are not."""
        nodes = self._losing_searches
        is_sure = len(nodes) >= _MOVES_TO_RESIGN and sum(nodes) >= _NODES_TO_RESIGN
        return is_sure and self._level.resigns and self.game.description.may_resign(state)


class BlendedLevels(PlayerWrapper):
    """A strength between two levels: the upper makes a `share` of the moves, drawn at random."""

    def __init__(self, lower: LevelPlayer, upper: LevelPlayer, share: float, seed: int) -> None:
        super().__init__(upper)
        self.caps = Limits(nodes=upper.caps.nodes)
        self._lower, self._share = lower, share
        self._random = random.Random(f"blend {seed}")  # apart from the levels' own choices

    def prepare(self) -> None:
        self._lower.prepare()
        super().prepare()

    def new_game(self) -> None:
        self._lower.new_game()
        super().new_game()

    def close(self) -> None:
        self._lower.close()
        super().close()

    def search(self, request: SearchRequest) -> Analysis:
        level = self.searcher if self._random.random() < self._share else self._lower
        return level.search(replace(request, limits=request.limits.within(level.caps)))
