"""Keeping work off the event loop, and sharing a few cores fairly among many visitors.

A search needs one of the pool's places. The next free place goes to the waiting visitor who has
had the least time (start-time fair queuing), so a quick reply overtakes an endless analysis.
"""

import asyncio
import contextvars
import math
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

# Without a cap, a minute on an idle server would be held against a visitor once it was busy.
_MOST_DEBT = 1.0

thread_quota = contextvars.ContextVar[asyncio.Semaphore]("quota")
"""One tab's threads. A thread cannot be cancelled, so it counts until it ends."""


async def in_thread(work: Callable[[], T]) -> T:
    """Do work on a new thread. In a shared executor, a compile would hold up everybody else."""
    quota = thread_quota.get(asyncio.Semaphore())
    await quota.acquire()
    job = _started(work)
    job.add_done_callback(lambda _: quota.release())
    return await to_the_end(job)


def to_the_end(work: Awaitable[T]) -> asyncio.Future[T]:
    """The work goes on if its caller is cancelled, and then nobody hears if it fails."""
    job = asyncio.ensure_future(work)
    job.add_done_callback(lambda _: job.cancelled() or job.exception())
    return asyncio.shield(job)


def _started(work: Callable[[], T]) -> asyncio.Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return asyncio.wrap_future(future)


class SearchTicket:
    """One job's claim on the pool. Its search must end soon after `stop` is set."""

    def __init__(self, pool: "Scheduler", visitor: str, patience: float, is_slow: bool) -> None:
        self.visitor, self.patience, self.is_slow = visitor, patience, is_slow
        self.stop = threading.Event()
        self.started = 0.0
        self.granted = asyncio.Event()
        self._pool, self._loop = pool, asyncio.get_running_loop()

    def give_way(self) -> None:
        """From the job's thread: let those who are owed time go first."""
        with suppress(RuntimeError):  # the loop has closed
            asyncio.run_coroutine_threadsafe(self._pool.requeue(self), self._loop).result()


class Scheduler:
    def __init__(self, places: int) -> None:
        self.places = places
        self.running: list[SearchTicket] = []
        self.waiting: list[SearchTicket] = []
        # Seconds used, on a scale where nobody who asks now is behind `_floor`.
        self._used: dict[str, float] = {}
        self._floor = 0.0

    async def run(
        self,
        visitor: str,
        work: Callable[[SearchTicket], T],
        patience: float = math.inf,
        *,
        is_slow: bool = False,
    ) -> T:
        """Wait for a place, and work on a thread. Cancelling this stops the work.

        So does another job's waiting, once this one has run for `patience` seconds. Jobs that
        are slow to give way never hold all of several places.
        """
        turn = SearchTicket(self, visitor, patience, is_slow)
        job = None
        try:
            await self._enter(turn)
            job = _started(lambda: work(turn))
            job.add_done_callback(lambda _: self._leave(turn))
            return await to_the_end(job)
        finally:
            turn.stop.set()
            if job is None or turn in self.waiting:
                self._leave(turn)

    async def drain(self) -> None:
        """Stop every search, and wait until each has ended."""
        while self.running:
            for turn in self.running:
                turn.stop.set()
            await asyncio.sleep(0.01)

    async def requeue(self, turn: SearchTicket) -> None:
        if self.waiting and not turn.stop.is_set():
            self._charge(turn)
            await self._enter(turn)

    async def _enter(self, turn: SearchTicket) -> None:
        turn.granted.clear()
        self.waiting.append(turn)
        self._share()
        await turn.granted.wait()

    def _leave(self, turn: SearchTicket) -> None:
        if turn in self.waiting:
            self.waiting.remove(turn)
            turn.granted.set()
        self._charge(turn)
        self._share()

    def _charge(self, turn: SearchTicket) -> None:
        if turn in self.running:
            self.running.remove(turn)
            used = self._used.get(turn.visitor, self._floor)
            self._used[turn.visitor] = used + min(time.monotonic() - turn.started, _MOST_DEBT)

    def _share(self) -> None:
        while len(self.running) < self.places and (eligible := self._eligible()):
            turn = min(eligible, key=self._priority)
            self.waiting.remove(turn)
            self._floor = self._used.get(turn.visitor, self._floor)
            self._used = {name: used for name, used in self._used.items() if used > self._floor}
            self.running.append(turn)
            turn.started = time.monotonic()
            turn.granted.set()
            if turn.patience < math.inf:
                asyncio.get_running_loop().call_later(turn.patience + 0.01, self._hurry)
        self._hurry()

    def _eligible(self) -> list[SearchTicket]:
        has_room = sum(turn.is_slow for turn in self.running) < max(self.places - 1, 1)
        return [turn for turn in self.waiting if has_room or not turn.is_slow]

    def _priority(self, turn: SearchTicket) -> tuple[int, float]:
        held = sum(other.visitor == turn.visitor for other in self.running)
        return held, self._used.get(turn.visitor, self._floor)

    def _hurry(self) -> None:
        """Stop as many overdue jobs as it takes to seat those who wait."""
        now = time.monotonic()
        overdue = [t for t in self.running if t.stop.is_set() or now - t.started >= t.patience]
        overdue.sort(key=lambda turn: (not turn.stop.is_set(), turn.patience))
        for turn in overdue[: len(self._eligible())]:
            turn.stop.set()
