"""Keeping work off the event loop. A request's threads are paced, and charged to its asker."""

import asyncio
import contextvars
import functools
import queue
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import TypeVar

from plyforge.web.pacing import Share
from plyforge.web.quotas import asker

T = TypeVar("T")

_THREADS_KEPT = 64

thread_quota = contextvars.ContextVar[asyncio.Semaphore]("quota")
"""One tab's threads. A thread cannot be cancelled, so it counts until it ends."""
thread_shares = contextvars.ContextVar[Sequence[Share]]("shares", default=())
"""Those that pace a request's threads, and are charged for them."""

_jobs = queue.SimpleQueue[Callable[[], None]]()
_idle_threads = threading.Semaphore(0)


def detached() -> contextvars.Context:
    """A context for work that outlives its request, and is still the asker's."""
    context = contextvars.Context()
    context.run(asker.set, asker.get())
    context.run(thread_shares.set, thread_shares.get())
    return context


async def in_thread(work: Callable[[], T]) -> T:
    """Do work on a thread of its own. In an executor, a compile would hold up everybody else."""
    quota, shares = thread_quota.get(asyncio.Semaphore()), thread_shares.get()
    with ExitStack() as if_cancelled:
        await quota.acquire()
        if_cancelled.callback(quota.release)
        for share in shares:
            await share.enter()
            if_cancelled.callback(share.turnstile.release)
        if_cancelled.pop_all()
    job = start_thread(lambda: charging(shares, work))
    job.add_done_callback(lambda _: quota.release())
    for share in shares:
        share.turnstile.release_after(job)
    return await shielded(job)


def charging(shares: Sequence[Share], work: Callable[[], T]) -> T:
    """Charge for this thread's time.

    Compiling counts too, or one client could keep the interpreter busy with new boards.
    """
    started = time.thread_time()
    try:
        return work()
    finally:
        for share in shares:
            share.budget.charge(time.thread_time() - started)


def shielded(work: Awaitable[T]) -> asyncio.Future[T]:
    """The work goes on if its caller is cancelled, and then nobody hears if it fails."""
    job = asyncio.ensure_future(work)
    job.add_done_callback(lambda _: job.cancelled() or job.exception())
    return asyncio.shield(job)


def start_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    _jobs.put(functools.partial(contextvars.copy_context().run, run))
    if not _idle_threads.acquire(blocking=False):
        threading.Thread(target=_take_jobs, daemon=True).start()
    return asyncio.wrap_future(future)


def _take_jobs() -> None:
    """Threads are used again, since the event loop must wait while a new one starts."""
    while True:
        _jobs.get()()
        _idle_threads.release()
        if threading.active_count() > _THREADS_KEPT and _idle_threads.acquire(blocking=False):
            return
