"""Self-play on a Ray cluster: a lane for each of its cores, however many there are just now.

Each shift is a task that fetches the newest network and sends back games. Lanes are kept by the
trainer, so a worker that vanishes costs only the shift that it was playing.
"""

import logging
import time
from typing import Any

from plyforge.arena.cluster import RayConnection
from plyforge.arena.workers import MAX_ATTEMPTS
from plyforge.errors import PlyforgeError
from plyforge.learn.budget import TimeBudget
from plyforge.learn.selfplay.actors import Actor, ActorJob, ActorResult, run_actor
from plyforge.players.bots.host import pickled, unpickled

_POLL_SECONDS = 0.2
_log = logging.getLogger("plyforge")


class RayBackend:
    """They play on while the trainer trains, and wait if it falls more than a shift behind."""

    is_remote = True

    def __init__(self, address: str, most: int | None) -> None:
        self._connection = RayConnection(address)
        self._ray = self._connection.ray
        self._task = self._ray.remote(num_cpus=1, max_retries=0)(_play)
        self._most = most
        self._running: dict[Any, int] = {}  # each task's lane
        self._cores = -1
        self._losses_in_a_row = 0

    def play(
        self, orders: ActorJob, lanes: dict[int, Actor], budget: TimeBudget
    ) -> list[ActorResult]:
        """All the shifts that have ended, waiting for one if none has. Raises Stopped."""
        shared = self._ray.put(pickled(orders))
        shifts: list[ActorResult] = []
        while not shifts:
            budget.check()
            self._staff(shared, lanes)
            shifts = self._collect()
        self._staff(shared, lanes | {shift.actor.number: shift.actor for shift in shifts})
        return shifts

    def _staff(self, orders: Any, lanes: dict[int, Actor]) -> None:
        """Start a shift for each core that has none."""
        cores = min(self._connection.cores(), self._most or 10**9)
        if cores != self._cores:
            _log.info("Cores in the cluster: %d", cores)
            self._cores = cores
        idle = sorted(set(range(cores)) - set(self._running.values()))
        for number in idle[: max(cores - len(self._running), 0)]:
            task = self._task.remote(orders, pickled(lanes.get(number, Actor(number))))
            self._running[task] = number

    def _collect(self) -> list[ActorResult]:
        tasks, errors = list(self._running), self._ray.exceptions
        if not tasks:
            time.sleep(_POLL_SECONDS)
            return []
        self._ray.wait(tasks, timeout=_POLL_SECONDS)
        shifts = []
        for task in self._ray.wait(tasks, num_returns=len(tasks), timeout=0)[0]:
            del self._running[task]
            try:
                shifts.append(unpickled(self._ray.get(task)))
                self._losses_in_a_row = 0
            except errors.RayTaskError as error:
                if isinstance(error.cause, PlyforgeError):
                    raise error.cause from None
                raise PlyforgeError(f"a worker could not play: {error}") from None
            except errors.RayError as error:
                self._note_loss(error)
        return shifts

    def _note_loss(self, error: Exception) -> None:
        self._losses_in_a_row += 1
        if self._losses_in_a_row > MAX_ATTEMPTS * max(self._cores, len(self._running), 1):
            raise PlyforgeError(f"the cluster's workers keep dying: {error}")
        _log.warning("A worker was lost; another will play its games")

    def close(self) -> None:
        self._connection.close(self._running)


def _play(orders: str, lane: str) -> str:
    """Unpickling opens the game, so it is done here, where an error reaches the trainer."""
    given: ActorJob = unpickled(orders)
    return pickled(run_actor(given, given.network(), unpickled(lane), given.recipe.moves))
