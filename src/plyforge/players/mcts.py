"""The options of the `mcts` player."""

from typing import Any

from plyforge.core import rollouts
from plyforge.core.compiled import CompiledGame
from plyforge.core.player import Player
from plyforge.errors import OptionError
from plyforge.jit import offers
from plyforge.players.base import PlayerConfig
from plyforge.search.mcts import Mcts, UctConfig
from plyforge.search.mcts.engine import DEFAULT_MEGABYTES


def make(config: PlayerConfig) -> Player:
    game, take = config.game, config.options.take
    assert isinstance(game, CompiledGame)
    if "patterns" in config.options.given:
        from plyforge.players import go_patterns

        return go_patterns.make(config)
    options, policy = search_options(config, UctConfig()), None
    if take("rollouts", "uniform", "who picks their moves", choices=("uniform", "game")) == "game":
        if game.rollout_policy is None:
            raise OptionError(f"mcts: {game.name} has no rollouts of its own, only uniform ones")
        policy = game.rollout_policy()
    if options["method"].priors and not (policy and offers(policy, rollouts.prior)):
        raise OptionError("mcts: priors need rollouts=game, and a game whose policy has priors")
    return Mcts(game, policy=policy, **options)


def search_options(config: PlayerConfig, usual: UctConfig) -> dict[str, Any]:
    """The keywords of `Mcts`, but for its policy."""
    take = config.options.take
    megabytes = take("memory", DEFAULT_MEGABYTES, "the tree's size in MB", low=1, high=2**20)
    method = UctConfig(
        take("exploration", usual.exploration, "the weight of UCT's bonus", low=0, high=1000),
        take("rave", usual.rave, "the visits at which RAVE counts half; 0 is off", low=0),
        take(
            "priors", usual.priors, "the visits that a prior is worth; 0 is off", low=0, high=10**6
        ),
        take("expand", usual.expand, "a leaf's rollouts before it has children", low=1),
    )
    return {
        "threads": config.threads,
        "megabytes": megabytes,
        "seed": config.seed,
        "method": method,
        "resign": take("resign", 0.0, "resign below this winning chance", low=0, high=1),
    }
