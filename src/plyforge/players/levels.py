"""Skill levels, `level:1` to `level:10`: the game's best search, held to a fixed amount of work.

`level_config` says how much work each level does, and `LevelPlayer` samples among its best moves.
For `level:elo=N` and `level:rank=R`, the module `strength` chooses what plays.
"""

import logging
import pkgutil
import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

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
from plyforge.players.move_sampling import MoveSampler, PolicySampler
from plyforge.players.strength import Opponent, take_opponent

_OPENING_PLIES = 8

_log = logging.getLogger("plyforge")


@dataclass(frozen=True)
class LevelConfig:
    """One level of one game: a player's spec and options, its limits, and how it picks a move."""

    spec: str
    limits: Limits
    options: Mapping[str, object] = field(default_factory=dict)
    sampler: MoveSampler = field(default_factory=MoveSampler)
    opening_sampler: MoveSampler | None = None  # if it differs in a game's first moves
    candidates: PolicySampler | None = None  # draws the only moves that it searches
    resigns_after: int | None = None  # so many nodes, of searches in a row that were all lost

    def sampler_in(self, state: State) -> MoveSampler:
        history = state.history()
        is_opening = len(history) <= _OPENING_PLIES and history[0] == state.game.start()
        return self.opening_sampler if self.opening_sampler and is_opening else self.sampler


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
_FIRST_AS_BEST = 6  # the levels below search only candidates, in a game that can suggest some
_VISITS = (12, 40, 120, 400, 1_200)
# Where `best` plays by rollouts, they choose among more and more candidates.
_CANDIDATES = (
    PolicySampler(10, 3.0),
    PolicySampler(10, 2.0, draws=2),
    PolicySampler(10, 2.0, draws=4),
    PolicySampler(10, 2.0, draws=8),
    PolicySampler(10, 2.0, draws=16),
)
# Where it needs a network, a few rollouts cannot tell moves apart. There the policy chooses, more
# and more strictly, and the rollouts only say how the game stands.
_SOLE_CANDIDATE = (
    PolicySampler(8, 3.5),
    PolicySampler(8, 2.0),
    PolicySampler(6, 1.5),
    PolicySampler(5, 0.85),
    PolicySampler(3, 0.25),
)
_SCORING_ROLLOUTS = (4, 5, 6, 7, 8)

_TABLE_NODES_PER_MEGABYTE = 30_000
_SIMULATIONS_PER_MEGABYTE = 100
_MAX_MEGABYTES = 256

_RESIGN_VALUE = -0.92
_MOVES_TO_RESIGN, _NODES_TO_RESIGN = 5, 80
_HUMAN_MOVES_TO_RESIGN = 12


def level_config(game: Game, level: int) -> LevelConfig:
    """A level from 1 to LEVELS. It never uses an installed network."""
    spec = game.description.level_player or game.best
    match parse_spec(spec).kind.lower():
        case "solver" if level == LEVELS:
            return LevelConfig("best", Limits(nodes=_SOLVER_NODES))
        case "solver":
            return _alpha_beta_level("alphabeta", game, level)
        case "alphabeta":
            return _alpha_beta_level("best", game, level)
        case "mcts" | "zero" if level < _FIRST_AS_BEST and game.description.candidate_player:
            return _candidate_level(spec, game, level)
        case "mcts":
            return mcts_level(spec, game, level)
        case "zero" if level >= _FIRST_AS_BEST:
            return _network_level(spec, level)
        case _:
            return mcts_level("mcts", game, level)


def _candidate_level(spec: str, game: Game, level: int) -> LevelConfig:
    config = mcts_level(game.description.best_by_rollouts or "mcts", game, level)
    if parse_spec(spec).kind == "mcts":
        return replace(config, candidates=_CANDIDATES[level - 1])
    limits = Limits(nodes=_SCORING_ROLLOUTS[level - 1])
    return replace(config, limits=limits, candidates=_SOLE_CANDIDATE[level - 1])


def _network_level(spec: str, level: int) -> LevelConfig:
    visits = _VISITS[level - _FIRST_AS_BEST]
    options = {"memory": 8 + visits // 20, "temperature": 0.5, "temperature_plies": 10}
    return LevelConfig(spec, Limits(nodes=visits), options)


def _human_level(game: Game, own_options: Mapping[str, object]) -> LevelConfig:
    """The policy alone, since a search would play better than the people whom it imitates."""
    return LevelConfig(
        "zero",
        Limits(nodes=1),
        {"memory": 8, "precision": "float", **own_options},
        resigns_after=level_config(game, 1).resigns_after and _HUMAN_MOVES_TO_RESIGN,
    )


def _alpha_beta_level(spec: str, game: Game, level: int) -> LevelConfig:
    has_see = isinstance(game, CompiledGame) and contract.gains in game.hooks
    table = _ALPHA_BETA_WITH_SEE if has_see else _ALPHA_BETA
    depth, nodes, choices, margin = (game.description.level_limits or table)[level - 1]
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


def mcts_level(spec: str, game: Game, level: int) -> LevelConfig:
    """An MCTS level needs no `MoveSampler`, since its random rollouts already vary its moves."""
    given = parse_spec(spec).options
    patience = _NODES_TO_RESIGN if "resign" in given else None
    if not isinstance(game, CompiledGame):
        return LevelConfig(spec, Limits(nodes=_PLAIN_ROLLOUTS[level - 1]), resigns_after=patience)
    is_guided = given.get("rollouts") == "game"
    count = (_GUIDED_ROLLOUTS if is_guided else _UNIFORM_ROLLOUTS)[level - 1]
    megabytes = min(2 + count // _SIMULATIONS_PER_MEGABYTE, _MAX_MEGABYTES)
    return LevelConfig(spec, Limits(nodes=count), {"memory": megabytes}, resigns_after=patience)


def make(config: PlayerConfig) -> Player:
    if bool(config.value) + len(config.options.given.keys() & {"elo", "rank"}) != 1:
        raise OptionError(
            "the player level is written level:N or level:elo=RATING or level:rank=RANK"
        )
    if config.value:
        named = Options("level", {"the level": config.value})
        number = named.take("the level", 1, low=1, high=LEVELS)
        return LevelPlayer(config, level_config(config.game, number))
    config = replace(config, threads=1)  # as the ratings were measured
    return PlayerByStrength(config, take_opponent(config.game, config.options))


class LevelPlayer(PlayerWrapper):
    """A level errs only by overlooking things: it never plays a move that it sees to be bad."""

    def __init__(self, config: PlayerConfig, level: LevelConfig) -> None:
        self._level, self._random = level, random.Random(config.seed)
        options = {"seed": config.seed, "threads": config.threads, **level.options}
        searcher = self._own_search = config.make_player(level.spec, config.game, **options)
        if level.candidates and (narrowing := config.game.description.candidate_player):
            searcher = pkgutil.resolve_name(narrowing)(searcher, level.candidates, self._random)
        super().__init__(searcher)
        self.caps = level.limits
        self._losing_searches: list[int] = []  # the nodes of each search in a row that was lost

    def new_game(self) -> None:
        """MCTS starts each game from its seed, and with the same one would play the same game."""
        if hasattr(self._own_search, "seed"):
            self._own_search.seed = self._random.getrandbits(62)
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
        nodes, enough = self._losing_searches, self._level.resigns_after
        is_sure = enough is not None and len(nodes) >= _MOVES_TO_RESIGN and sum(nodes) >= enough
        return is_sure and self.game.description.may_resign(state)


class BlendedLevels(PlayerWrapper):
    """One level, or two of which the upper is drawn for a share of the moves."""

    def __init__(self, config: PlayerConfig, levels: list[LevelConfig], upper_share: float) -> None:
        self._players = [LevelPlayer(config, level) for level in levels]
        super().__init__(self._players[-1])
        self.caps = self.searcher.caps if len(levels) == 1 else Limits(nodes=_most_nodes(levels))
        self._upper_share = upper_share
        self._random = random.Random(f"blend {config.seed}")  # apart from the levels' own choices

    def prepare(self) -> None:
        for player in self._players:
            player.prepare()

    def new_game(self) -> None:
        for player in self._players:
            player.new_game()

    def close(self) -> None:
        for player in self._players:
            player.close()

    def search(self, request: SearchRequest) -> Analysis:
        player = self._players[-1 if self._random.random() < self._upper_share else 0]
        player.update_seconds = self.update_seconds
        return player.search(replace(request, limits=request.limits.within(player.caps)))


class PlayerByStrength(BlendedLevels):
    """A human-style network, a level, or a blend of two neighbouring levels."""

    def __init__(self, config: PlayerConfig, opponent: Opponent) -> None:
        game, (lower, upper_share) = config.game, divmod(opponent.level, 1)
        if opponent.network is not None:
            levels = [_human_level(game, {"network": opponent.network.pin, **opponent.options})]
        else:
            numbers = [int(lower), int(lower) + 1] if upper_share else [int(lower)]
            levels = [level_config(game, number) for number in numbers]
        super().__init__(config, levels, upper_share)
        self.about, self._is_announced = opponent.about, False

    def prepare(self) -> None:
        if not self._is_announced:
            self._is_announced = True
            _log.info("%s uses %s.", self.name, self.about)
        super().prepare()


def _most_nodes(levels: list[LevelConfig]) -> int:
    return max(level.limits.nodes or 1 for level in levels)
