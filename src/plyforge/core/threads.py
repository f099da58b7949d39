"""Running long kernels on worker threads, so that the calling thread still hears Ctrl-C."""

import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")

MAX_THREADS = 256
_POLL_SECONDS = 0.005
# Recursive kernels keep a position in each frame, and macOS gives a thread only 512 KB.
_STACK_BYTES = 64 * 2**20
_stack_size_lock = threading.Lock()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_threads(
    jobs: Sequence[Callable[[], T]],
    halt: Any,
    *,
    deadline: float = math.inf,
    stop: threading.Event | None = None,
    on_poll: Callable[[], None] = lambda: None,
) -> list[T]:
    """Run each job on a thread of its own, and return their results.

    The jobs must end soon after `halt[0]` becomes 1. It does so when the first job ends, `stop` is
    set, `time.perf_counter()` passes `deadline`, or this thread is interrupted. `on_poll` is
    called on this thread every few milliseconds until then.
    """
    futures: list[Future[T]] = []
    # Threads that were already at work would starve this one of the time to start the rest.
    all_started = threading.Event()
    try:
        futures.extend(start_thread(job, all_started) for job in jobs)
        all_started.set()
        while not (stop is not None and stop.is_set()):
            timeout = min(deadline - time.perf_counter(), _POLL_SECONDS)
            if timeout <= 0 or wait(futures[:1], timeout).done:
                break
            on_poll()
    finally:
        halt[0] = 1
        all_started.set()
        wait(futures)
    return [future.result() for future in futures]


def start_thread(job: Callable[[], T], go: threading.Event | None = None) -> Future[T]:
    """Run a job on a thread whose stack is large enough for a search, once `go` is set."""
    future: Future[T] = Future()

    def run() -> None:
        if go is not None:
            go.wait()
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    with _stack_size_lock:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=run, name="plyforge-search", daemon=True).start()
        finally:
            threading.stack_size(usual)
    return future
