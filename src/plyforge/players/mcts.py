"""The options of the `mcts` player."""

from dataclasses import astuple
from pathlib import Path
from typing import Any

from plyforge.core import rollouts
from plyforge.core.compiled import CompiledGame
from plyforge.core.player import Player
from plyforge.errors import OptionError
from plyforge.jit import offers
from plyforge.players.base import PlayerConfig
from plyforge.search.mcts import Mcts, UctConfig
from plyforge.search.mcts.engine import DEFAULT_MEGABYTES


def make(config: PlayerConfig, pattern_file: Path | None = None) -> Player:
    game, take = config.game, config.options.take
    assert isinstance(game, CompiledGame)
    if pattern_file or "patterns" in config.options.given:
        return _with_patterns(config, game, pattern_file)
    options, policy = _take_search_options(config, UctConfig()), None
    if take("rollouts", "uniform", "who picks their moves", choices=("uniform", "game")) == "game":
        if game.rollout_policy is None:
            raise OptionError(f"mcts: {game.name} has no rollouts of its own, only uniform ones")
        policy = game.rollout_policy()
    if options["config"].priors and not (policy and offers(policy, rollouts.prior)):
        raise OptionError("mcts: priors need rollouts=game, and a game whose policy has priors")
    return Mcts(game, rollout_policy=policy, **options)


def _with_patterns(config: PlayerConfig, game: CompiledGame, path: Path | None) -> Player:
    from plyforge.players import go_patterns  # other games should not wait for Go to be imported

    take = config.options.take
    name = str(path or take("patterns", "", "a pattern model, or shipped"))
    model = go_patterns.load_model(game, name)
    chooser = take("rollouts", "game", "who picks their moves", choices=("game", "patterns"))
    options = _take_search_options(config, go_patterns.DEFAULT_UCT)
    return go_patterns.PatternPlayer(game, model, learnt_rollouts=chooser == "patterns", **options)


def _take_search_options(config: PlayerConfig, default: UctConfig) -> dict[str, Any]:
    """The keywords of `Mcts`, except for its rollout policy."""
    take = config.options.take
    megabytes = take("memory", DEFAULT_MEGABYTES, "the tree's size in MB", low=1, high=2**20)
    exploration, rave, priors, expand = astuple(default)
    uct = UctConfig(
        take("exploration", exploration, "the weight of UCT's bonus", low=0, high=1000),
        take("rave", rave, "the visits at which RAVE counts half; 0 is off", low=0),
        take("priors", priors, "the visits that a prior is worth; 0 is off", low=0, high=10**6),
        take("expand", expand, "a leaf's rollouts before it has children", low=1),
    )
    return {
        "threads": config.threads,
        "megabytes": megabytes,
        "seed": config.seed,
        "config": uct,
        "resign": take("resign", 0.0, "resign below this winning chance", low=0, high=1),
    }
