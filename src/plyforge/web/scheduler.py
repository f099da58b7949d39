"""Keeping work off the event loop, and sharing a few cores fairly among many visitors.

A search needs one of the scheduler's slots. The next free slot goes to the waiting visitor who has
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
_MAX_CHARGE_SECONDS = 1.0

thread_quota = contextvars.ContextVar[asyncio.Semaphore]("quota")
"""One tab's threads. A thread cannot be cancelled, so it counts until it ends."""


async def in_thread(work: Callable[[], T]) -> T:
    """Do work on a new thread. In a shared executor, a compile would hold up everybody else."""
    quota = thread_quota.get(asyncio.Semaphore())
    await quota.acquire()
    job = _start_thread(work)
    job.add_done_callback(lambda _: quota.release())
    return await shielded(job)


def shielded(work: Awaitable[T]) -> asyncio.Future[T]:
    """The work goes on if its caller is cancelled, and then nobody hears if it fails."""
    job = asyncio.ensure_future(work)
    job.add_done_callback(lambda _: job.cancelled() or job.exception())
    return asyncio.shield(job)


def _start_thread(work: Callable[[], T]) -> asyncio.Future[T]:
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
    """One job's request for a slot. Its search must end soon after `stop` is set."""

    def __init__(
        self, scheduler: "Scheduler", visitor: str, time_slice: float, is_slow: bool
    ) -> None:
        self.visitor, self.time_slice, self.is_slow = visitor, time_slice, is_slow
        self.stop = threading.Event()
        self.started = 0.0
        self.granted = asyncio.Event()
        self._scheduler, self._loop = scheduler, asyncio.get_running_loop()

    def yield_slot(self) -> None:
        """From the job's thread: let the visitors who have had less time go first."""
        with suppress(RuntimeError):  # the loop has closed
            asyncio.run_coroutine_threadsafe(self._scheduler.requeue(self), self._loop).result()


class Scheduler:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.running: list[SearchTicket] = []
        self.waiting: list[SearchTicket] = []
        # The seconds charged to each visitor. A newcomer starts at the virtual clock.
        self._virtual_times: dict[str, float] = {}
        self._virtual_clock = 0.0

    async def run(
        self,
        visitor: str,
        work: Callable[[SearchTicket], T],
        time_slice: float = math.inf,
        *,
        is_slow: bool = False,
    ) -> T:
        """Wait for a slot, and work on a thread. Cancelling this stops the work.

        It is also preempted if another job is waiting once it has run for `time_slice` seconds.
        Jobs that are slow to yield never hold all of several slots.
        """
        ticket = SearchTicket(self, visitor, time_slice, is_slow=is_slow)
        job = None
        try:
            await self._acquire(ticket)
            job = _start_thread(lambda: work(ticket))
            job.add_done_callback(lambda _: self._release(ticket))
            return await shielded(job)
        finally:
            ticket.stop.set()
            if job is None or ticket in self.waiting:
                self._release(ticket)

    async def drain(self) -> None:
        """Stop every search, and wait until each has ended."""
        while self.running:
            for ticket in self.running:
                ticket.stop.set()
            await asyncio.sleep(0.01)

    async def requeue(self, ticket: SearchTicket) -> None:
        if self.waiting and not ticket.stop.is_set():
            self._charge(ticket)
            await self._acquire(ticket)

    async def _acquire(self, ticket: SearchTicket) -> None:
        ticket.granted.clear()
        self.waiting.append(ticket)
        self._dispatch()
        await ticket.granted.wait()

    def _release(self, ticket: SearchTicket) -> None:
        if ticket in self.waiting:
            self.waiting.remove(ticket)
            ticket.granted.set()
        self._charge(ticket)
        self._dispatch()

    def _charge(self, ticket: SearchTicket) -> None:
        if ticket in self.running:
            self.running.remove(ticket)
            used = self._virtual_times.get(ticket.visitor, self._virtual_clock)
            charge = min(time.monotonic() - ticket.started, _MAX_CHARGE_SECONDS)
            self._virtual_times[ticket.visitor] = used + charge

    def _dispatch(self) -> None:
        while len(self.running) < self.slots and (eligible := self._eligible()):
            ticket = min(eligible, key=self._priority)
            self.waiting.remove(ticket)
            times = self._virtual_times
            now = self._virtual_clock = times.get(ticket.visitor, self._virtual_clock)
            self._virtual_times = {name: used for name, used in times.items() if used > now}
            self.running.append(ticket)
            ticket.started = time.monotonic()
            ticket.granted.set()
            if ticket.time_slice < math.inf:
                asyncio.get_running_loop().call_later(ticket.time_slice + 0.01, self._preempt)
        self._preempt()

    def _eligible(self) -> list[SearchTicket]:
        has_room = sum(ticket.is_slow for ticket in self.running) < max(self.slots - 1, 1)
        return [ticket for ticket in self.waiting if has_room or not ticket.is_slow]

    def _priority(self, ticket: SearchTicket) -> tuple[int, float]:
        held = sum(other.visitor == ticket.visitor for other in self.running)
        return held, self._virtual_times.get(ticket.visitor, self._virtual_clock)

    def _preempt(self) -> None:
        """Stop as many overdue jobs as there are jobs waiting."""
        now = time.monotonic()
        overdue = [t for t in self.running if t.stop.is_set() or now - t.started >= t.time_slice]
        overdue.sort(key=lambda ticket: (not ticket.stop.is_set(), ticket.time_slice))
        for ticket in overdue[: len(self._eligible())]:
            ticket.stop.set()
