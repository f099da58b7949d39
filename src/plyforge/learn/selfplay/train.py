"""`plyforge train`: choosing the settings of a self-play run, and starting its loop."""

import os
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.threads import usable_cores
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.catalog import as_game
from plyforge.learn.budget import TimeBudget
from plyforge.learn.loop import has_checkpoint
from plyforge.learn.network import require_pytorch
from plyforge.learn.resume import has_network_run, lock_run, merge_settings
from plyforge.learn.runs import RUN_FILE, Metrics, Run, RunError
from plyforge.learn.selfplay.actors import ThreadBackend
from plyforge.learn.selfplay.cluster import RayBackend
from plyforge.learn.selfplay.rating import EloEvaluator
from plyforge.learn.selfplay.recipes import NETWORK_SETTINGS, Recipe, read_changes, recipe_for
from plyforge.learn.settings import Count, PathText, RunOptions, options_of
from plyforge.nets.loading import read_model
from plyforge.players.zero import model_path

_KIND = "self-play"
_MAX_DEFAULT_THREADS = 8
_INHERITED_SETTINGS = ("encoding", "blocks", "channels", "pooling")


@dataclass(frozen=True, kw_only=True)
class SelfPlayOptions(RunOptions):
    """None leaves a choice to the run that is being resumed, or else to the default."""

    iterations: Count | None = None
    recipe: str | None = None
    config: Any = None  # a file or a mapping, whose settings `Recipe` validates
    start_from: PathText | None = None


def train(
    game: Game | str,
    out: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    iterations: int | None = None,
    recipe: str | None = None,
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    start_from: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    device: str = "auto",
    cluster: str | None = None,
    stop: threading.Event | None = None,
    on_update: Callable[[Metrics], None] = lambda metrics: None,
) -> Run:
    """Learn a game by self-play in the folder `out`, or resume the run that is there.

    The keywords are the options of `plyforge train`. `minutes` and `iterations` limit this call.
    With neither, it goes on until `stop` is set. `on_update` is given each iteration's metrics.
    """
    options = options_of(SelfPlayOptions, locals(), "train")
    budget = TimeBudget(options.minutes, stop or threading.Event())
    game, folder = as_game(game), user_path(out)
    require_pytorch()
    from plyforge.learn.network.devices import using_threads
    from plyforge.learn.selfplay.loop import SelfPlayLoop

    if not has_network_run(folder):
        plan_run(game, folder, options, None)  # a mistake should leave no folder behind
    default_threads = min(usable_cores(), _MAX_DEFAULT_THREADS)
    local_threads = default_threads if cluster else options.threads or default_threads
    with lock_run(folder) as stored, using_threads(local_threads), ExitStack() as stack:
        run, chosen = plan_run(game, folder, options, stored)
        assert isinstance(game, CompiledGame)  # or the recipe would have refused it
        elo = EloEvaluator(game, chosen, run.settings["seed"], stack)
        backend = RayBackend(cluster, options.threads) if cluster else ThreadBackend(local_threads)
        stack.enter_context(closing(backend))
        loop = SelfPlayLoop(run, budget, game, chosen, backend, elo, device, options.iterations)
        loop.train(on_update)
    return run


def plan_run(
    game: Game, folder: Path, options: SelfPlayOptions, stored: Run | None
) -> tuple[Run, Recipe]:
    """Choose the settings. A run that was killed before its first checkpoint starts afresh."""
    changes, source = read_changes(options.config)
    identity = {"recipe": options.recipe, "seed": options.seed, "from": options.start_from}
    fixed: tuple[str, ...] = ()
    if stored is not None and (stored.kind != _KIND or has_checkpoint(stored)):
        merge_settings(Run(folder, _KIND, game.spec, identity), stored)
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
            base = _fitted_to_parent(base, game, options.start_from)
            fixed, owner = _INHERITED_SETTINGS, options.start_from
    recipe = base.changed(changes, source)
    before, after = base.to_json(), recipe.to_json()
    for name in fixed:
        if before[name] != after[name]:
            raise OptionError(
                f"{owner} has {name} = {before[name]}, which cannot be changed to {after[name]}"
            )
    recipe.check(game)
    return Run(folder, _KIND, game.spec, identity | after), recipe


def stored_recipe(run: Run) -> Recipe:
    settings = {k: v for k, v in run.settings.items() if k not in ("recipe", "seed", "from")}
    return Recipe().changed(settings, str(run.folder / RUN_FILE))


def _fitted_to_parent(recipe: Recipe, game: Game, parent: str) -> Recipe:
    from plyforge.learn.network.export import from_model

    model = read_model(model_path(parent, game))
    encoding, shape = model.encoding_for(game), from_model(model).shape
    return replace(
        recipe,
        encoding=encoding.name,
        blocks=shape.blocks,
        channels=shape.channels,
        pooling=shape.pooling,
    )
