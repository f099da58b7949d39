"""The options of the `mcts` player."""

import importlib
from dataclasses import astuple
from types import ModuleType
from typing import Any, cast

from plyforge.core import rollouts
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.errors import OptionError
from plyforge.games.catalog import BUILT_IN, as_game
from plyforge.jit import offers
from plyforge.players.base import PlayerConfig
from plyforge.search.mcts import Mcts, UctConfig
from plyforge.search.mcts.engine import DEFAULT_MEGABYTES


def make(config: PlayerConfig) -> Player:
    game, take = config.game, config.options.take
    assert isinstance(game, CompiledGame)
    if "patterns" in config.options.given:
        return cast(Player, pattern_module(game).make(config))
    options, policy = take_search_options(config, UctConfig()), None
    if take("rollouts", "uniform", "the rollout policy", choices=("uniform", "game")) == "game":
        if game.rollout_policy is None:
            raise OptionError(f"mcts: {game.name} has no rollouts of its own, only uniform ones")
        policy = game.rollout_policy()
    if options["config"].priors and not (policy and offers(policy, rollouts.prior)):
        raise OptionError("mcts: priors need rollouts=game, and a game whose policy has priors")
    return Mcts(game, rollout_policy=policy, **options)


def pattern_module(game: Game) -> ModuleType:
    """The module that plays a game with pattern models. It is imported only when it is needed.

    It defines `make(config, path)`, `rollout_policy(name)` and `is_model_file(path)`.
    """
    if game.description.patterns is None:
        its_game = next(other for other in BUILT_IN if as_game(other).description.has_patterns)
        raise OptionError(f"a pattern model plays {its_game}, not {game.name}")
    return importlib.import_module(game.description.patterns)


def take_search_options(config: PlayerConfig, default: UctConfig) -> dict[str, Any]:
    """The keywords of `Mcts`, except for its rollout policy."""
    take = config.options.take
    megabytes = take("memory", DEFAULT_MEGABYTES, "the tree's size in MB", low=1, high=2**20)
    exploration, rave, priors, expand = astuple(default)
    uct = UctConfig(
        take("exploration", exploration, "the constant c of UCB1", low=0, high=1000),
        take("rave", rave, "RAVE's equivalence parameter, in visits; 0 is off", low=0),
        take("priors", priors, "a prior's virtual visits; 0 is off", low=0, high=10**6),
        take("expand", expand, "the expansion threshold, in rollouts", low=1),
    )
    return {
        "threads": config.threads,
        "megabytes": megabytes,
        "seed": config.seed,
        "config": uct,
        "resign": take("resign", 0.0, "resign below this winning chance", low=0, high=1),
    }
