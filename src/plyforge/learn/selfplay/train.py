"""`plyforge train`: taking a run's folder, and starting the self-play loop in it."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.threads import usable_cores
from plyforge.files import user_path
from plyforge.games.catalog import as_game
from plyforge.games.encodings import encoding_of
from plyforge.learn.budget import TimeBudget
from plyforge.learn.network import require_pytorch
from plyforge.learn.resume import has_network_run, lock_run
from plyforge.learn.runs import Metrics, Run
from plyforge.learn.selfplay.actors import ThreadBackend
from plyforge.learn.selfplay.cluster import RayBackend
from plyforge.learn.selfplay.planning import SelfPlayOptions, plan_run
from plyforge.learn.selfplay.rating import EloEvaluator
from plyforge.learn.settings import options_of
from plyforge.learn.tensorboard import TensorBoardLog, require_tensorboard

if TYPE_CHECKING:
    from torch import nn

_MAX_DEFAULT_THREADS = 8

_log = logging.getLogger("plyforge")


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
    network: "nn.Module | Callable[..., nn.Module] | str | None" = None,
    tensorboard: bool = False,
) -> Run:
    """Learn a game by self-play in the folder `out`, or resume the run that is there.

    The keywords are the options of `plyforge train`. `minutes` and `iterations` limit this call.
    With neither, it goes on until `stop` is set. `on_update` is given each iteration's metrics.

    `network` replaces the residual network with a PyTorch module, a class or function that makes
    one, or the `FILE:NAME` of any of those. A module is given the trained weights.
    """
    options = options_of(SelfPlayOptions, locals(), "train")
    budget = TimeBudget(options.minutes, stop or threading.Event())
    game, folder = as_game(game), user_path(out)
    require_pytorch()
    from plyforge.learn.network.devices import using_threads
    from plyforge.learn.selfplay.loop import SelfPlayLoop

    if options.tensorboard:
        require_tensorboard()
    default_threads = min(usable_cores(), _MAX_DEFAULT_THREADS)
    local_threads = default_threads if cluster else options.threads or default_threads
    with using_threads(local_threads), ExitStack() as stack:
        # A new run is planned before the lock is taken, so that a mistake leaves no folder behind.
        plan = None if has_network_run(folder) else plan_run(game, folder, options, None)
        stored = stack.enter_context(lock_run(folder))
        if plan is None or stored is not None:
            plan = plan_run(game, folder, options, stored)
        run, chosen, traced = plan
        assert isinstance(game, CompiledGame)  # or the recipe would have refused it
        _announce_encoding(game, chosen.encoding)
        elo = EloEvaluator(game, chosen, run.settings["seed"], stack)
        backend = RayBackend(cluster, options.threads) if cluster else ThreadBackend(local_threads)
        stack.enter_context(closing(backend))
        events = stack.enter_context(closing(TensorBoardLog(run)))

        def report(metrics: Metrics) -> None:
            if options.tensorboard:
                events.add(metrics)
            on_update(metrics)

        limit = options.iterations
        SelfPlayLoop(run, budget, game, chosen, backend, elo, device, limit, traced).train(report)
    return run


def _announce_encoding(game: Game, name: str) -> None:
    encoding = encoding_of(game, name)
    sizes = (
        f"observations of the shape {encoding.observation_shape}, {encoding.policy_size} actions"
    )
    _log.info("Encoding %r: %s", name, "; ".join(filter(None, (sizes, encoding.about))))
