"""`plyforge train`: taking a run's folder, and starting the self-play loop in it."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.threads import usable_cores
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.catalog import as_game
from plyforge.games.encodings import encoding_of
from plyforge.learn.budget import TimeBudget
from plyforge.learn.network import require_pytorch
from plyforge.learn.resume import has_network_run, lock_run
from plyforge.learn.runs import Metrics, Run
from plyforge.learn.selfplay.actors import Backend, ThreadBackend
from plyforge.learn.selfplay.cluster import RayBackend
from plyforge.learn.selfplay.planning import SelfPlayOptions, plan_run
from plyforge.learn.selfplay.rating import EloEvaluator
from plyforge.learn.settings import options_of
from plyforge.learn.tensorboard import TensorBoardLog, require_tensorboard
from plyforge.sockets import listen

if TYPE_CHECKING:
    from torch import nn

_MAX_DEFAULT_THREADS = 8
_VOLUNTEERS_PORT = 8100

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
    volunteers: bool = False,
    host: str | None = None,
    port: int | None = None,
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
    if not volunteers and (host, port) != (None, None):
        raise OptionError("host and port say where volunteers connect, so they need volunteers")
    if volunteers and cluster:
        raise OptionError("a run takes either volunteers or a cluster, and not both")
    default_threads = min(usable_cores(), _MAX_DEFAULT_THREADS)
    local_threads = default_threads if cluster else options.threads or default_threads
    with using_threads(local_threads), ExitStack() as stack:
        # A new run is planned before the lock is taken, so that a mistake leaves no folder behind.
        plan = None if has_network_run(folder) else plan_run(game, folder, options, None)
        listener = stack.enter_context(_listen_for_volunteers(host, port)) if volunteers else None
        stored = stack.enter_context(lock_run(folder))
        if plan is None or stored is not None:
            plan = plan_run(game, folder, options, stored)
        run, chosen, traced = plan
        assert isinstance(game, CompiledGame)  # or the recipe would have refused it
        _announce_encoding(game, chosen.encoding)
        elo = EloEvaluator(game, chosen, run.settings["seed"], stack)
        backend: Backend
        backend = RayBackend(cluster, options.threads) if cluster else ThreadBackend(local_threads)
        stack.enter_context(closing(backend))
        if listener is not None:
            backend = _with_volunteers(backend, folder, listener, stack)
        events = stack.enter_context(closing(TensorBoardLog(run)))

        def report(metrics: Metrics) -> None:
            if options.tensorboard:
                events.add(metrics)
            on_update(metrics)

        limit = options.iterations
        SelfPlayLoop(run, budget, game, chosen, backend, elo, device, limit, traced).train(report)
    return run


def _listen_for_volunteers(host: str | None, port: int | None) -> socket.socket:
    return listen(host or "127.0.0.1", [_VOLUNTEERS_PORT if port is None else port])


def _with_volunteers(
    local: Backend, folder: Path, listener: socket.socket, stack: ExitStack
) -> Backend:
    from plyforge.learn.volunteers.desk import VolunteerDesk  # these are slow to import
    from plyforge.learn.volunteers.roll import Roll
    from plyforge.learn.volunteers.server import serving

    desk = VolunteerDesk(Roll(folder), local)
    stack.enter_context(serving(desk, listener))
    _log.info("`plyforge volunteers %s --invite NAME` makes a token", folder)
    return desk


def _announce_encoding(game: Game, name: str) -> None:
    encoding = encoding_of(game, name)
    sizes = (
        f"observations of the shape {encoding.observation_shape}, {encoding.policy_size} actions"
    )
    _log.info("Encoding %r: %s", name, "; ".join(filter(None, (sizes, encoding.about))))
