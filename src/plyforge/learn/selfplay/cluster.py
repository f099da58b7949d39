"""Self-play on a Ray cluster, with an actor for each core that it has at the moment.

Our actors are not Ray actors. The learner keeps their state, and each Ray task takes one of them
with the newest network and sends back games. So a worker that vanishes costs only its current task.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from plyforge.arena.cluster import RayConnection
from plyforge.arena.workers import MAX_ATTEMPTS
from plyforge.errors import PlyforgeError
from plyforge.learn.budget import TimeBudget
from plyforge.learn.selfplay.actors import Actor, ActorJob, ActorResult, actors_of, run_actor
from plyforge.players.bots.host import pickled, unpickled

_POLL_SECONDS = 0.2
_log = logging.getLogger("plyforge")


class RayBackend:
    """Actors play on while the learner trains, and wait only if it falls two tasks behind."""

    def __init__(self, address: str, max_actors: int | None) -> None:
        self._connection = RayConnection(address)
        self._ray = self._connection.ray
        self._task = self._ray.remote(num_cpus=1, max_retries=0)(_run_task)
        self._max_actors = max_actors
        self._running: dict[Any, int] = {}  # each task's actor
        self._cores = -1
        self._losses_in_a_row = 0
        self._job: Any = None
        self._actors: dict[int, Actor] = {}
        self._results: list[ActorResult] = []

    def play(
        self, job: ActorJob, actors: dict[int, Actor], budget: TimeBudget, learn: Callable[[], None]
    ) -> list[ActorResult]:
        """The results of the finished tasks, after waiting for one if need be. Raises Stopped."""
        self._job, self._actors = self._ray.put(pickled(job)), actors | self._actors
        while not self._results:
            budget.check()
            self._launch()
            self._take_results(_POLL_SECONDS)
        results, self._results = self._results, []
        self._launch()
        return results

    def is_ahead(self) -> bool:
        if self._take_results(0) and len(self._results) < 2 * self._cores:
            self._launch()
        return len(self._results) >= max(self._cores, 1)

    def _take_results(self, timeout: float) -> bool:
        results = self._collect(timeout)
        self._results += results
        self._actors |= actors_of(results)
        return bool(results)

    def _launch(self) -> None:
        """Start a task for each core that has none."""
        cores = min(self._connection.cores(), self._max_actors or 10**9)
        if cores != self._cores:
            _log.info("Cores in the cluster: %d", cores)
            self._cores = cores
        idle = sorted(set(range(cores)) - set(self._running.values()))
        for number in idle[: max(cores - len(self._running), 0)]:
            task = self._task.remote(self._job, pickled(self._actors.get(number, Actor(number))))
            self._running[task] = number

    def _collect(self, timeout: float) -> list[ActorResult]:
        tasks, errors = list(self._running), self._ray.exceptions
        if not tasks:
            time.sleep(timeout)
            return []
        self._ray.wait(tasks, timeout=timeout)
        results = []
        for task in self._ray.wait(tasks, num_returns=len(tasks), timeout=0)[0]:
            del self._running[task]
            try:
                results.append(unpickled(self._ray.get(task)))
                self._losses_in_a_row = 0
            except errors.RayTaskError as error:
                if isinstance(error.cause, PlyforgeError):
                    raise error.cause from None
                raise PlyforgeError(f"a worker could not play: {error}") from None
            except errors.RayError as error:
                self._count_lost_worker(error)
        return results

    def _count_lost_worker(self, error: Exception) -> None:
        self._losses_in_a_row += 1
        if self._losses_in_a_row > MAX_ATTEMPTS * max(self._cores, len(self._running), 1):
            raise PlyforgeError(f"the cluster's workers keep dying: {error}")
        _log.warning("A worker was lost; another will play its games")

    def close(self) -> None:
        self._connection.close(self._running)


def _run_task(pickled_job: str, pickled_actor: str) -> str:
    """Unpickling opens the game, so it is done here, where an error reaches the learner."""
    began, job = time.thread_time(), unpickled(pickled_job)
    result = run_actor(job, job.network(), unpickled(pickled_actor), job.recipe.moves)
    return pickled(replace(result, remote_seconds=time.thread_time() - began))
