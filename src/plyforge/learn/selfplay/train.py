"""Learning by self-play: `train`, and the loop that keeps its time.

recipes -> plans -> training: lanes play -> samples -> window -> trainer -> export -> gate
                    rating now and then; a checkpoint after every iteration
"""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Any

from plyforge.core.game import Game
from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.errors import OptionError, PlyforgeError
from plyforge.files import user_path
from plyforge.games.catalog import as_game
from plyforge.learn.budget import Stopped, TimeBudget
from plyforge.learn.needs import require_pytorch
from plyforge.learn.plots import plot
from plyforge.learn.runs import Metrics, Run, is_run, lock_run
from plyforge.learn.selfplay.actors import ThreadBackend
from plyforge.learn.selfplay.cluster import RayBackend
from plyforge.learn.selfplay.plan import KIND, SelfPlayOptions
from plyforge.learn.selfplay.rating import EloEvaluator
from plyforge.learn.stopwatch import Stopwatch

if TYPE_CHECKING:
    from plyforge.learn.selfplay.loop import SelfPlayBackend, Training

PLOT = "progress.png"
_RATING_SHARE = 0.05
_RATING_SPACING = 1.1
_PLOT_INTERVAL_SECONDS = 120
_CLOSING_SECONDS = 3  # kept back for the last plot
_MOST_USUAL_THREADS = 8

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
) -> Run:
    """Learn a game by self-play in the folder `out`, or go on with the run that is there.

    The keywords are the options of `plyforge train`. `minutes` and `iterations` limit this call;
    with neither, it goes on until `stop` is set. `on_update` gets each iteration's metrics.
    """
    stopwatch = Stopwatch()
    _check_limits(minutes, iterations, seed, threads)
    seconds = 60 * (minutes or math.inf)
    seconds -= min(_CLOSING_SECONDS, seconds / 10)
    budget = TimeBudget(time.perf_counter() + seconds, stop or threading.Event())
    wishes = SelfPlayOptions(as_game(game), recipe, config, start_from, seed)
    require_pytorch()
    from plyforge.learn.network.devices import using_threads
    from plyforge.learn.selfplay.loop import Training

    folder, usual = user_path(out), min(usable_cores(), _MOST_USUAL_THREADS)
    with ExitStack() as stack:
        if not is_run(folder):
            wishes.plan(None)  # a mistake should leave no folder behind
        plan = wishes.plan(stack.enter_context(lock_run(folder)))
        stack.enter_context(using_threads(usual if cluster else threads or usual))
        training = Training(plan, Run(folder, KIND, plan.game.spec, plan.settings()), device)
        examiner = EloEvaluator(plan.game, plan.recipe, plan.seed, stack)
        venue: SelfPlayBackend = (
            RayBackend(cluster, threads) if cluster else ThreadBackend(threads or usual)
        )
        stack.enter_context(closing(venue))
        try:
            _Loop(training, examiner, budget, stopwatch, on_update).run(
                venue, iterations or math.inf
            )
        except OSError as error:
            raise PlyforgeError(
                f"cannot write to {folder}: {error.strerror or error}. The last checkpoint is "
                "whole, and the same command resumes from it."
            ) from error
    return training.run


def _check_limits(
    minutes: float | None, iterations: int | None, seed: int | None, threads: int | None
) -> None:
    if minutes is not None and not minutes > 0:
        raise OptionError(f"minutes must be more than 0, not {minutes}")
    if iterations is not None and iterations < 1:
        raise OptionError(f"iterations must be at least 1, not {iterations}")
    if seed is not None and not 0 <= seed < 2**63:
        raise OptionError(f"seed must be from 0 to 2**63 - 1, not {seed}")
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise OptionError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")


class _Loop:
    """Iterates while another iteration fits in the time, and rates when that can be afforded."""

    def __init__(
        self,
        training: "Training",
        examiner: EloEvaluator,
        budget: TimeBudget,
        stopwatch: Stopwatch,
        on_update: Callable[[Metrics], None],
    ) -> None:
        self._training, self._examiner, self._halt = training, examiner, budget
        self._stopwatch, self._on_update = stopwatch, on_update
        self._next_rating = (0.0, 0.0)  # an iteration and a time, which must both have come
        self._next_plot = time.perf_counter() + _PLOT_INTERVAL_SECONDS
        self._is_warm = False

    def run(self, venue: "SelfPlayBackend", iterations: float) -> None:
        training = self._training
        if training.plan.is_resumed:
            training.restore()
            _log.info("Resuming after iteration %d", training.tally.iteration)
        training.run.save_settings()
        if not training.plan.is_resumed:
            self._close_iteration({}, is_last=False)
        first = training.tally.iteration
        with suppress(Stopped):
            while self._iterate(venue, first + iterations):
                pass
        if training.run.metrics[-1]["iteration"] == first and self._halt.seconds_left <= 0:
            _log.warning("The time ran out before an iteration was done; give it more minutes")
        self._plot()

    def _iterate(self, venue: "SelfPlayBackend", last: float) -> bool:
        """Returns whether to go on."""
        self._halt.check()
        began = time.perf_counter()
        found = self._training.iterate(venue, self._halt)
        # The first iteration may have compiled, and says little about the next.
        needed = (time.perf_counter() - began) * self._is_warm + 2 * self._examiner.seconds
        self._is_warm = True
        is_last = self._training.tally.iteration >= last or self._halt.seconds_left < needed
        self._close_iteration(found, is_last)
        if time.perf_counter() > self._next_plot and not is_last:
            self._plot()
        return not is_last

    def _close_iteration(self, found: Metrics, is_last: bool) -> None:
        training, tally = self._training, self._training.tally
        iteration, seconds = self._next_rating
        is_milestone = is_last or (tally.iteration >= iteration and tally.seconds >= seconds)
        if is_milestone and training.plan.recipe.rating_games:
            with suppress(Stopped):
                found |= self._examiner.rate(
                    training.best, tally.iteration, training.run, self._halt
                )
        wall, cpu = self._stopwatch.lap()
        tally.seconds += wall
        tally.cpu_seconds += cpu
        if is_milestone:
            wait = self._examiner.seconds / _RATING_SHARE
            self._next_rating = (tally.iteration * _RATING_SPACING, tally.seconds + wait)
        self._on_update(training.save(found, keeps_model=is_milestone))

    def _plot(self) -> None:
        folder = self._training.run.folder
        plot(folder, folder / PLOT, force=True)
        self._next_plot = time.perf_counter() + _PLOT_INTERVAL_SECONDS
