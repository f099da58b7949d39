"""Games in parallel on this machine, each worker being a process with a bench of its own.

Threads would not do: a player written in Python would hold up the others' clocks. Workers and the
runner exchange pickles, one to a line.
"""

import logging
import math
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing

from plyforge.arena.game_runner import GameRunner, RunnerConfig
from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.errors import PlyforgeError
from plyforge.players.bots.host import pickled, private_streams, unpickled
from plyforge.protocols.faults import PlayerFault
from plyforge.protocols.process.child import ChildProcess

MAX_ATTEMPTS = 4
# Ctrl-C cannot break an endless wait on Windows.
_WAKE_SECONDS = 0.5

_log = logging.getLogger("plyforge")


def in_parallel(
    submit: Callable[[ScheduledGame], Future[PlayedGame]],
    jobs: int,
    fixtures: Iterable[ScheduledGame],
) -> Iterator[PlayedGame]:
    """Keep `jobs` games going, and yield each as it ends."""
    running: set[Future[PlayedGame]] = set()

    def until_fewer_than(count: int) -> Iterator[PlayedGame]:
        while len(running) >= count:
            for ended in wait(running, _WAKE_SECONDS, FIRST_COMPLETED).done:
                running.remove(ended)
                yield ended.result()

    for fixture in fixtures:
        running.add(submit(fixture))
        yield from until_fewer_than(jobs)
    yield from until_fewer_than(1)


class WorkerPool:
    """A worker that dies is replaced, and its game is played again from the start."""

    def __init__(self, conditions: RunnerConfig, jobs: int) -> None:
        self._conditions = conditions
        self._jobs = jobs
        self._threads = ThreadPoolExecutor(jobs, "plyforge-worker")
        self._children: dict[int, ChildProcess] = {}  # by the thread that waits on each
        self._hiring = threading.Lock()
        self._closed = False

    def play_all(self, fixtures: Iterable[ScheduledGame]) -> Iterator[PlayedGame]:
        return in_parallel(lambda f: self._threads.submit(self._play, f), self._jobs, fixtures)

    def _play(self, fixture: ScheduledGame) -> PlayedGame:
        for _ in range(MAX_ATTEMPTS):
            child = self._child()
            child.send(pickled(fixture))
            try:
                answer: PlayedGame | Exception = unpickled(child.receive(math.inf))
            except PlayerFault as fault:
                if not self._closed:
                    _log.warning("Game %d was lost: %s", fixture.number, fault)
                continue
            if isinstance(answer, Exception):
                raise answer
            return answer
        raise PlyforgeError(f"game {fixture.number} ended {MAX_ATTEMPTS} workers in a row")

    def _child(self) -> ChildProcess:
        with self._hiring:
            if self._closed:
                raise PlyforgeError("the event has stopped")
            child = self._children.get(threading.get_ident())
            if child is None or not child.alive:
                child = self._children[threading.get_ident()] = _start_worker()
                child.send(pickled(self._conditions))
            return child

    def close(self) -> None:
        with self._hiring:
            self._closed = True
        for child in self._children.values():
            child.close()
        self._threads.shutdown(cancel_futures=True)


def _start_worker() -> ChildProcess:
    """The worker imports from where we do, wherever that was set."""
    start = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as worker; worker.serve()"
    return ChildProcess([sys.executable, "-c", start], "a worker", output_limit=sys.maxsize)


def serve() -> None:
    """Be a worker."""
    requests, replies = private_streams()
    with closing(GameRunner(unpickled(next(requests)))) as bench:
        for line in requests:
            answer: PlayedGame | Exception
            try:
                answer = bench.play(unpickled(line))
            except (PlyforgeError, OSError) as error:
                answer = error
            except Exception:
                answer = RuntimeError(f"in a worker:\n{traceback.format_exc()}")
            print(pickled(answer), file=replies, flush=True)
