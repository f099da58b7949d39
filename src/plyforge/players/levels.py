"""`level:1` to `level:10`: the game's best search, held to a fixed amount of work."""

import random
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game, State
from plyforge.core.limits import Limits
from plyforge.core.options import Options
from plyforge.core.player import Player, SearchRequest
from plyforge.core.specs import parse_spec
from plyforge.errors import OptionError
from plyforge.players.base import PlayerConfig, PlayerWrapper
from plyforge.players.move_sampling import MoveSampler

TOP = 10
_OPENING_PLIES = 8


@dataclass(frozen=True)
class LevelConfig:
    """One level of one game: a player's spec and options, its work, and its freedom of choice."""

    spec: str
    work: Limits
    options: dict[str, object] = field(default_factory=dict)
    variety: MoveSampler = field(default_factory=MoveSampler)
    opening_variety: MoveSampler | None = None  # if it differs in a game's first moves

    def variety_in(self, state: State) -> MoveSampler:
        history = state.history()
        is_opening = len(history) <= _OPENING_PLIES and history[0] == state.game.start()
        return self.opening_variety if self.opening_variety and is_opening else self.variety

    @property
    def resigns(self) -> bool:
        return "resign" in parse_spec(self.spec).options


class _Sight(NamedTuple):
    depth: int | None
    nodes: int
    choices: int = 1
    margin: float = 0.0


_SIGHTS = (
    _Sight(1, 5_000, 8, 0.45),
    _Sight(2, 6_000, 6, 0.35),
    _Sight(3, 8_000, 4, 0.18),
    _Sight(4, 9_000, 4, 0.13),
    _Sight(6, 13_000, 3, 0.08),
    _Sight(8, 22_000, 2, 0.04),
    _Sight(12, 36_000),
    _Sight(17, 105_000),
    _Sight(None, 320_000),
    _Sight(None, 1_000_000),
)
# Playing out exchanges sees so much more that, at those depths, few levels would suit people.
_SIGHTS_WITH_EXCHANGES = (
    _Sight(1, 5_000, 8, 0.45),
    _Sight(2, 6_000, 6, 0.35),
    _Sight(1, 7_000, 5, 0.25),
    _Sight(2, 8_000, 4, 0.18),
    _Sight(3, 12_000, 3, 0.11),
    _Sight(4, 16_000, 2, 0.06),
    _Sight(6, 24_000, 2, 0.03),
    _Sight(None, 30_000),
    _Sight(None, 150_000),
    _Sight(None, 1_000_000),
)
_PLAIN_NODES = (300, 500, 800, 1_300, 2_200, 4_000, 8_000, 14_000, 30_000, 60_000)
# Each further line costs depth, so the levels that search only one do that just in the opening.
_IN_THE_OPENING = MoveSampler(3, 0.03)
_FIRST_TO_SEE_EXCHANGES = 3  # below it, nothing beyond the depth is seen, not even a recapture
_FIRST_WITH_ENDGAMES = 9
_SOLVER_NODES = 10_000_000

_UNIFORM_ROLLOUTS = (10, 30, 90, 250, 700, 2_000, 6_000, 18_000, 60_000, 200_000)
_PLAIN_ROLLOUTS = (5, 12, 30, 70, 150, 300, 700, 1_500, 3_500, 8_000)
_GUIDED_ROLLOUTS = (4, 16, 50, 130, 320, 800, 2_000, 5_000, 12_000, 30_000)
# A network's first thought is already too good for a beginner, and takes more memory.
_FIRST_WITH_A_NETWORK = 6
_VISITS = (12, 40, 120, 400, 1_200)

_TABLE_NODES_PER_MEGABYTE = 30_000
_SIMULATIONS_PER_MEGABYTE = 100
_MOST_MEGABYTES = 256


def level_config(game: Game, level: int) -> LevelConfig:
    """A level from 1 to TOP. It searches as `best` does, with the same evaluation."""
    by_rollouts = game.description.best_by_rollouts
    match parse_spec(game.best).kind.lower():
        case "solver" if level == TOP:
            return LevelConfig("best", Limits(nodes=_SOLVER_NODES))
        case "solver":
            return _looking_ahead("alphabeta", game, level)
        case "alphabeta":
            return _looking_ahead("best", game, level)
        case "mcts" if level >= _FIRST_WITH_A_NETWORK or not by_rollouts:
            return _rolling_out(game.best, game, level)
        case "zero" if level >= _FIRST_WITH_A_NETWORK:
            return _with_a_network(level)
        case _:
            return _rolling_out(by_rollouts or "mcts", game, level)


def level_rated(game: Game, options: Options) -> float:
    """The level, which may lie between two, that has the rating given as `elo`."""
    ratings = game.description.level_ratings
    if not ratings:
        raise OptionError(
            f"the levels of {game.name} have no ratings; choose level:1 to level:{TOP}"
        )
    elo = options.take("elo", ratings[0], "a rating", low=ratings[0], high=ratings[-1])
    return float(np.interp(elo, ratings, range(1, TOP + 1)))


def _with_a_network(level: int) -> LevelConfig:
    visits = _VISITS[level - _FIRST_WITH_A_NETWORK]
    variety = {"temperature": 0.5, "temperature_plies": 10}
    return LevelConfig("best", Limits(nodes=visits), {"memory": 8 + visits // 20, **variety})


def _looking_ahead(spec: str, game: Game, level: int) -> LevelConfig:
    has_exchanges = isinstance(game, CompiledGame) and contract.gains in game.hooks
    sights = _SIGHTS_WITH_EXCHANGES if has_exchanges else _SIGHTS
    depth, nodes, choices, margin = sights[level - 1]
    varieties = MoveSampler(choices, margin), _IN_THE_OPENING if choices == 1 else None
    if not isinstance(game, CompiledGame):
        return LevelConfig(spec, Limits(depth=depth, nodes=_PLAIN_NODES[level - 1]), {}, *varieties)
    options: dict[str, object] = {"memory": 1 + nodes // _TABLE_NODES_PER_MEGABYTE}
    if level < _FIRST_TO_SEE_EXCHANGES:
        evaluation = parse_spec(game.best).options.get("evaluation", "best")
        options |= {"selective": False, "evaluation": evaluation}
    if level < _FIRST_WITH_ENDGAMES and game.description.tablebase:
        options["endgames"] = "off"
    return LevelConfig(spec, Limits(depth=depth, nodes=nodes), options, *varieties)


def _rolling_out(spec: str, game: Game, level: int) -> LevelConfig:
    """Chance in the rollouts is variety enough."""
    if not isinstance(game, CompiledGame):
        return LevelConfig(spec, Limits(nodes=_PLAIN_ROLLOUTS[level - 1]))
    is_guided = parse_spec(spec).options.get("rollouts") == "game"
    count = (_GUIDED_ROLLOUTS if is_guided else _UNIFORM_ROLLOUTS)[level - 1]
    megabytes = min(2 + count // _SIMULATIONS_PER_MEGABYTE, _MOST_MEGABYTES)
    return LevelConfig(spec, Limits(nodes=count), {"memory": megabytes})


_HOPELESS = -0.92
_MOVES_TO_RESIGN, _NODES_TO_RESIGN = 5, 80


def make(config: PlayerConfig) -> Player:
    if bool(config.value) == ("elo" in config.options.given):
        raise OptionError("the player level is written level:N or level:elo=RATING")
    if config.value:
        named = Options("level", {"the level": config.value})
        return Level(config, level_config(config.game, named.take("the level", 1, low=1, high=TOP)))
    config = replace(config, threads=1)  # as the ratings were measured
    level, fraction = divmod(level_rated(config.game, config.options), 1)
    lower = Level(config, level_config(config.game, int(level)))
    if not fraction:
        return lower
    return Blend(
        lower, Level(config, level_config(config.game, int(level) + 1)), fraction, config.seed
    )


class Level(PlayerWrapper):
    """Its errors are those of a short search: it never plays a move that it sees to be bad."""

    def __init__(self, config: PlayerConfig, rung: LevelConfig) -> None:
        options = {"seed": config.seed, "threads": config.threads, **rung.options}
        super().__init__(config.make_player(rung.spec, config.game, **options))
        self.caps = rung.work
        self._rung, self._random = rung, random.Random(config.seed)
        self._despair: list[int] = []  # the nodes of each search since the last hopeful one

    def new_game(self) -> None:
        """MCTS starts each game from its seed, and with the same one would play the same game."""
        if hasattr(self._searcher, "seed"):
            self._searcher.seed = self._random.getrandbits(62)
        super().new_game()
        self._despair = []

    def search(self, request: SearchRequest) -> Analysis:
        variety = self._rung.variety_in(request.state)
        found = variety.search(super().search, request, self._random)
        is_hopeless = found.score.value <= _HOPELESS
        self._despair = [*self._despair, found.nodes] if is_hopeless else []
        return replace(found, resign=True) if self._gives_up(request.state) else found

    def _gives_up(self, state: State) -> bool:
        """One short search is too unsure to resign on, but several running are not."""
        despair = self._despair
        is_sure = len(despair) >= _MOVES_TO_RESIGN and sum(despair) >= _NODES_TO_RESIGN
        may_resign = self.game.description.may_resign
        return is_sure and self._rung.resigns and (may_resign is None or bool(may_resign(state)))


class Blend(PlayerWrapper):
    """A strength between two levels: the upper makes a `share` of the moves, drawn at random."""

    def __init__(self, lower: Level, upper: Level, share: float, seed: int) -> None:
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
        level = self._searcher if self._random.random() < self._share else self._lower
        return level.search(replace(request, limits=request.limits.within(level.caps)))
