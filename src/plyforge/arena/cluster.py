"""Games in parallel on a Ray cluster. Ray is imported only here, and only when it is used."""

import functools
import logging
import os
import socket
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import urlsplit

from plyforge.arena.game_runner import GameRunner, RunnerConfig
from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.arena.workers import MAX_ATTEMPTS, in_parallel
from plyforge.errors import InputError, PlyforgeError
from plyforge.players.bots.host import pickled, unpickled

T = TypeVar("T")

_CONNECT_SECONDS = 10
_PROCESSES_PER_WORKER = 8


class RayConnection:
    """Connects to the cluster at an address, unless this process already has. Raises InputError."""

    def __init__(self, address: str) -> None:
        _check_reachable(address)
        self.ray = _import_ray()
        self.is_ours = not self.ray.is_initialized()
        if self.is_ours:
            with _reporting_unreachable(address):
                self.ray.init(address, logging_level=logging.ERROR, log_to_driver=False)

    def cores(self) -> int:
        return int(self.ray.cluster_resources().get("CPU", 0))

    def result(self, future: Future[T]) -> T:
        """What a task returned."""
        with self.reporting_errors():
            return future.result()

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except self.ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, PlyforgeError):
                raise cause from None
            raise PlyforgeError(f"the cluster could not play a game: {error}") from None

    def close(self, running: Iterable[Any]) -> None:
        for task in list(running):
            self.ray.cancel(task, force=True)
        if self.is_ours:
            self.ray.shutdown()


class RayPool:
    """Each game is a Ray task, which is retried if its worker dies.

    Only the driver saves results, so a game is saved once however often it is started.
    """

    def __init__(self, address: str, config: RunnerConfig, jobs: int | None) -> None:
        self._connection = RayConnection(address)
        ray = self._connection.ray
        self._jobs = jobs or max(self._connection.cores(), 1)
        self._config = pickled(replace(config, max_processes=_PROCESSES_PER_WORKER))
        self._task = ray.remote(num_cpus=1, max_retries=MAX_ATTEMPTS - 1)(_play)
        self._running: set[Any] = set()

    def play_all(self, games: Iterable[ScheduledGame]) -> Iterator[PlayedGame]:
        with self._connection.reporting_errors():
            yield from in_parallel(self._submit, self._jobs, games)

    def _submit(self, scheduled: ScheduledGame) -> Future[PlayedGame]:
        task = self._task.remote(self._config, scheduled, self._connection.is_ours)
        self._running.add(task)
        future: Future[PlayedGame] = task.future()
        future.add_done_callback(lambda _: self._running.discard(task))
        return future

    def close(self) -> None:
        self._connection.close(self._running)


def _import_ray() -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError('a cluster needs Ray: in a clone, pip install ".[cluster]"') from None
    return ray


def _check_reachable(address: str) -> None:
    """Ray would try a dead address for minutes, and start a cluster of its own for "local"."""
    if address != "auto":
        with _reporting_unreachable(address):
            url = urlsplit(address if "://" in address else f"//{address}")
            if not (url.hostname and url.port):
                raise ValueError("an address is HOST:PORT, ray://HOST:PORT or auto")
            socket.create_connection((url.hostname, url.port), _CONNECT_SECONDS).close()


@contextmanager
def _reporting_unreachable(address: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Ray cluster at {address!r}: {error}") from None


def _play(config: str, scheduled: ScheduledGame, keep_processes: bool) -> PlayedGame:
    """Engine processes may be left running only if our disconnecting will end this worker."""
    runner = _cached_runner(config)
    try:
        return runner.play(scheduled)
    finally:
        if not keep_processes:
            runner.close()


@functools.lru_cache(maxsize=1)
def _cached_runner(config: str) -> GameRunner:
    return GameRunner(unpickled(config))
