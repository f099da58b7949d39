"""Choosing the settings of a self-play run: from the options, a recipe, and the stored run."""

import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from plyforge.core.game import Game
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.encodings import encoding_of
from plyforge.learn.loop import has_checkpoint
from plyforge.learn.resume import merge_settings
from plyforge.learn.runs import RUN_FILE, Run, RunError, is_run, read_run
from plyforge.learn.selfplay.recipes import (
    NETWORK_SETTINGS,
    RESNET_SETTINGS,
    Changes,
    Recipe,
    read_changes,
    recipe_for,
    stored_recipe,
)
from plyforge.learn.settings import Count, PathText, RunOptions
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import ModelError
from plyforge.players.zero import model_path

if TYPE_CHECKING:
    from plyforge.learn.network.tracing import TracedNetwork
    from plyforge.learn.network.user_module import UserNetwork

_KIND = "self-play"
_INHERITED_SETTINGS = ("encoding", *RESNET_SETTINGS)


@dataclass(frozen=True, kw_only=True)
class SelfPlayOptions(RunOptions):
    """None leaves a choice to the run that is being resumed, or else to the default."""

    iterations: Count | None = None
    recipe: str | None = None
    config: Any = None  # a file or a mapping, whose settings `Recipe` validates
    start_from: PathText | None = None
    network: Any = None  # `UserNetwork` validates it
    tensorboard: bool = False


class SelfPlayPlan(NamedTuple):
    run: Run
    recipe: Recipe
    traced: "TracedNetwork | None"  # the user's network, if there is one


def plan_run(
    game: Game, folder: Path, options: SelfPlayOptions, stored: Run | None
) -> SelfPlayPlan:
    """Choose the settings. A run that was killed before its first checkpoint starts afresh."""
    changes, source = read_changes(options.config)
    identity: dict[str, Any]
    identity = {"recipe": options.recipe, "seed": options.seed, "from": options.start_from}
    fixed: tuple[str, ...] = ()
    is_new = stored is None or (stored.kind == _KIND and not has_checkpoint(stored))
    if stored is not None and not is_new:
        merge_settings(Run(folder, _KIND, game.spec, identity), stored)
        _require_same_kind_of_network(stored, options)
        identity = {name: stored.settings.get(name) for name in identity}
        if not isinstance(identity["seed"], int):
            raise RunError(f"{folder / RUN_FILE} is damaged: it has no seed")
        base = stored_recipe(stored)
        fixed, owner = (*NETWORK_SETTINGS, "optimiser"), "this run"
    else:
        identity["recipe"] = name = options.recipe or "default"
        identity["seed"] = secrets.randbits(32) if options.seed is None else options.seed
        base = recipe_for(game, name)
        if options.start_from is not None:
            base = _fitted_to_parent(base, game, options.start_from, options.network is not None)
            fixed, owner = _INHERITED_SETTINGS, options.start_from

    network = None
    if options.network is not None:
        _refuse_resnet_settings(changes, source)
        network = _users_network(
            options.network, game, base.changed(changes, source), identity["seed"]
        )
        base = base.limited_to(network.heads) if is_new else base
    recipe = base.changed(changes, source)
    before, after = base.to_json(), recipe.to_json()
    for name in fixed:
        if before[name] != after[name] and not (name == "blocks" and after[name] > before[name]):
            raise OptionError(
                f"{owner} has {name} = {before[name]}, which cannot be changed to {after[name]}"
            )
    recipe.check(game)
    if network is None:
        return SelfPlayPlan(Run(folder, _KIND, game.spec, identity | after), recipe, None)
    settings = {name: value for name, value in after.items() if name not in RESNET_SETTINGS}
    run = Run(folder, _KIND, game.spec, identity | {"network": network.name} | settings)
    return SelfPlayPlan(run, recipe, _traced(network, game, recipe, options.network))


def _require_same_kind_of_network(stored: Run, options: SelfPlayOptions) -> None:
    """A run only names a user's network. It is for the user to say that its code may be run."""
    name = stored.settings.get("network")
    if name is not None and options.network is None:
        raise RunError(
            f"{stored.folder} trains the network {name}; to resume it, give that again with "
            "--network, or with network= in Python"
        )
    if name is None and options.network is not None:
        raise RunError(
            f"{stored.folder} trains plyforge's own network; choose another folder for yours"
        )


def _refuse_resnet_settings(changes: Changes, source: str) -> None:
    for name in RESNET_SETTINGS:
        if name in changes:
            raise OptionError(f"{source}: {name} shapes plyforge's own network, and not yours")


def _users_network(given: object, game: Game, recipe: Recipe, seed: int) -> "UserNetwork":
    from plyforge.learn.network.user_module import UserNetwork

    return UserNetwork(given, game, encoding_of(game, recipe.encoding), seed)


def _traced(network: "UserNetwork", game: Game, recipe: Recipe, given: object) -> "TracedNetwork":
    from plyforge.learn.network.tracing import TracedNetwork

    if missing := [head for head in recipe.heads if head not in network.heads]:
        raise ModelError(
            f"the network {network.name} does not give {' or '.join(missing)}, "
            "which this run's settings train"
        )
    return TracedNetwork(network, game, encoding_of(game, recipe.encoding), recipe.heads, given)


def _fitted_to_parent(recipe: Recipe, game: Game, parent: str, is_users: bool) -> Recipe:
    from plyforge.learn.network.export import from_model

    model = read_model(model_path(parent, game))
    if is_users:
        if not (is_run(user_path(parent)) and "network" in read_run(parent).settings):
            raise OptionError(
                f"a network of yours can start only from the folder of a run that trained it, and "
                f"{parent} is not one; to start from other weights, load them into the module"
            )
        return replace(recipe, encoding=model.encoding_for(game).name)
    encoding, shape = model.encoding_for(game), from_model(model).shape
    return replace(
        recipe,
        encoding=encoding.name,
        blocks=shape.blocks,
        channels=shape.channels,
        pooling=shape.pooling,
    )
