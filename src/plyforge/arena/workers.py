"""Games in parallel on this machine, in worker processes that each have a game runner.

With threads, a player written in Python would hold the GIL while the others' clocks ran. The pool
and its workers exchange pickles, one to a line.
"""

import logging
import math
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing

from plyforge.arena.game_runner import GameRunner, RunnerConfig
from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.errors import PlayerFault, PlyforgeError
from plyforge.players.bots.host import pickled, private_streams, unpickled
from plyforge.protocols.process.child import ChildProcess

MAX_ATTEMPTS = 4
# Ctrl-C cannot break an endless wait on Windows.
_WAKE_SECONDS = 0.5

_log = logging.getLogger("plyforge")


def in_parallel(
    submit: Callable[[ScheduledGame], Future[PlayedGame]], jobs: int, games: Iterable[ScheduledGame]
) -> Iterator[PlayedGame]:
    """Keep `jobs` games going, and yield each as it ends."""
    running: set[Future[PlayedGame]] = set()

    def until_fewer_than(count: int) -> Iterator[PlayedGame]:
        while len(running) >= count:
            for ended in wait(running, _WAKE_SECONDS, FIRST_COMPLETED).done:
                running.remove(ended)
                yield ended.result()

    for scheduled in games:
        running.add(submit(scheduled))
        yield from until_fewer_than(jobs)
    yield from until_fewer_than(1)


class WorkerPool:
    """A worker that dies is replaced, and its game is played again from the start."""

    def __init__(self, config: RunnerConfig, jobs: int) -> None:
        self._config = config
        self._jobs = jobs
        self._threads = ThreadPoolExecutor(jobs, "plyforge-worker")
        self._children: dict[int, ChildProcess] = {}  # by the thread that waits on each
        self._lock = threading.Lock()
        self._closed = False

    def play_all(self, games: Iterable[ScheduledGame]) -> Iterator[PlayedGame]:
        return in_parallel(lambda game: self._threads.submit(self._play, game), self._jobs, games)

    def _play(self, scheduled: ScheduledGame) -> PlayedGame:
        for _ in range(MAX_ATTEMPTS):
            child = self._child()
            child.send(pickled(scheduled))
            try:
                answer: PlayedGame | Exception = unpickled(child.receive(math.inf))
            except PlayerFault as fault:
                if not self._closed:
                    _log.warning("Game %d was lost: %s", scheduled.number, fault)
                continue
            if isinstance(answer, Exception):
                raise answer
            return answer
        raise PlyforgeError(f"game {scheduled.number} ended {MAX_ATTEMPTS} workers in a row")

    def _child(self) -> ChildProcess:
        with self._lock:
            if self._closed:
                raise PlyforgeError("the event has stopped")
            child = self._children.get(threading.get_ident())
            if child is None or not child.alive:
                child = ChildProcess.of_function(serve, "a worker")
                self._children[threading.get_ident()] = child
                child.send(pickled(self._config))
            return child

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for child in self._children.values():
            child.close()
        self._threads.shutdown(cancel_futures=True)


def serve() -> None:
    """A worker's main loop. It reads its `RunnerConfig`, and then one game to play on each line."""
    requests, replies = private_streams()
    with closing(GameRunner(unpickled(next(requests)))) as runner:
        for line in requests:
            answer: PlayedGame | Exception
            try:
                answer = runner.play(unpickled(line))
            except (PlyforgeError, OSError) as error:
                answer = error
            except Exception:
                answer = RuntimeError(f"in a worker:\n{traceback.format_exc()}")
            print(pickled(answer), file=replies, flush=True)
