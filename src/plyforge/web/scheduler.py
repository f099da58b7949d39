"""Sharing a few cores fairly among many visitors.

A search needs one of the scheduler's slots, which are shared by start-time fair queuing on two
levels. The next free slot goes to the *flow* that has had the least time, and within that flow to
the visitor who has. Each client has two flows, one for bots' quick replies and one for all else. So
more cookies bring a client no more time, and a reply overtakes an endless analysis.

A flow may be a class with a flood in its midst. So its players have at least every second turn, and
those who flood have the turns that nobody else wants.
"""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from plyforge.web.conduct import Tier
from plyforge.web.quotas import asker
from plyforge.web.threads import charging, shielded, start_thread, thread_shares

T = TypeVar("T")

# Without a cap, a minute on an idle server would be held against a visitor once it was busy.
_MAX_CHARGE_SECONDS = 1.0
_QUICK_SECONDS = 0.5
# A brief job spends most of its turn being handed to a thread and back, so a slot takes several.
_BRIEF_SECONDS, _BRIEF_JOBS_A_SLOT = 0.1, 8
_RECENT_SECONDS = 5.0


class _Flow(NamedTuple):
    client: str
    is_quick: bool


class _FairQueue:
    """The seconds charged to each of some rivals. A newcomer starts at the virtual clock."""

    def __init__(self) -> None:
        self._times: dict[Hashable, float] = {}
        self._clock = 0.0

    def time_of(self, rival: Hashable) -> float:
        return self._times.get(rival, self._clock)

    def serve(self, rival: Hashable) -> None:
        self._clock = self.time_of(rival)
        self._times = {other: used for other, used in self._times.items() if used > self._clock}

    def charge(self, rival: Hashable, seconds: float) -> None:
        self._times[rival] = self.time_of(rival) + min(seconds, _MAX_CHARGE_SECONDS)


class _Backlog:
    """The jobs of one flow that wait for a slot, and when it last wanted one."""

    def __init__(self) -> None:
        self.tickets: list[SearchTicket] = []
        self.visitors = _FairQueue()
        self.is_players_turn = True
        self.asked = time.monotonic()


class SearchTicket:
    """One job's request for a slot. Its search must end soon after `stop` is set."""

    def __init__(
        self, scheduler: "Scheduler", visitor: str, flow: _Flow, time_slice: float, is_slow: bool
    ) -> None:
        self.visitor, self.flow, self.time_slice, self.is_slow = visitor, flow, time_slice, is_slow
        self.conduct = asker.get().conduct
        self.stop = threading.Event()
        self.started, self.weight = 0.0, 1.0  # in slots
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
        self._backlogs: dict[_Flow, _Backlog] = {}
        self._flows = _FairQueue()
        self._usual_seconds: dict[Hashable, float] = {}

    @property
    def waiting(self) -> list[SearchTicket]:
        return [ticket for backlog in self._backlogs.values() for ticket in backlog.tickets]

    async def run(
        self,
        visitor: str,
        work: Callable[[SearchTicket], T],
        time_slice: float = math.inf,
        *,
        is_slow: bool = False,
        kind: Hashable = None,
    ) -> T:
        """Wait for a slot, and work on a thread. Cancelling this stops the work.

        It is also preempted if another job is waiting once it has run for `time_slice` seconds.
        Jobs that are slow to yield never hold all of several slots. A job counts as quick if the
        others of its `kind` have been. What it does in Python is paced, like any other request.
        """
        for share in (shares := thread_shares.get()):
            await share.pay(0.0)
        usual = self._usual_seconds.get(kind, math.inf)
        flow = _Flow(asker.get().client, usual < _QUICK_SECONDS)
        ticket = SearchTicket(self, visitor, flow, time_slice, is_slow)
        if usual < _BRIEF_SECONDS:
            ticket.weight /= _BRIEF_JOBS_A_SLOT

        def timed() -> tuple[T, float]:
            started = time.monotonic()
            return charging(shares, lambda: work(ticket)), time.monotonic() - started

        job = None
        try:
            await self._acquire(ticket)
            job = start_thread(timed)
            job.add_done_callback(lambda _: self._release(ticket))
            result, seconds = await shielded(job)
        finally:
            ticket.stop.set()
            if job is None or not ticket.granted.is_set():
                self._release(ticket)
        if kind is not None:
            self._usual_seconds[kind] = (3 * self._usual_seconds.get(kind, seconds) + seconds) / 4
        return result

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
        backlog = self._backlogs.setdefault(ticket.flow, _Backlog())
        backlog.tickets.append(ticket)
        backlog.asked = time.monotonic()
        self._dispatch()
        await ticket.granted.wait()

    def _release(self, ticket: SearchTicket) -> None:
        if not ticket.granted.is_set():
            self._backlogs[ticket.flow].tickets.remove(ticket)
            ticket.granted.set()
        self._charge(ticket)
        self._dispatch()

    def _charge(self, ticket: SearchTicket) -> None:
        if ticket in self.running:
            self.running.remove(ticket)
            seconds = time.monotonic() - ticket.started
            self._flows.charge(ticket.flow, seconds)
            self._backlogs[ticket.flow].visitors.charge(ticket.visitor, seconds)

    def _dispatch(self) -> None:
        self._forget_idle_flows()
        while sum(t.weight for t in self.running) < self.slots and (ticket := self._next()):
            backlog = self._backlogs[ticket.flow]
            backlog.tickets.remove(ticket)
            backlog.visitors.serve(ticket.visitor)
            backlog.is_players_turn = ticket.conduct.tier is not Tier.PLAYING
            self._flows.serve(ticket.flow)
            self.running.append(ticket)
            ticket.started = time.monotonic()
            ticket.granted.set()
            if ticket.time_slice < math.inf:
                asyncio.get_running_loop().call_later(ticket.time_slice + 0.01, self._preempt)
        self._preempt()

    def _forget_idle_flows(self) -> None:
        busy, since = {t.flow for t in self.running}, time.monotonic() - _RECENT_SECONDS
        self._backlogs = {
            flow: backlog
            for flow, backlog in self._backlogs.items()
            if backlog.tickets or flow in busy or backlog.asked > since
        }

    def _next(self) -> SearchTicket | None:
        def precedence(flow: _Flow) -> tuple[int, float]:
            return self._held_by(flow), self._flows.time_of(flow)

        for flow in sorted(filter(self._has_room, self._backlogs), key=precedence):
            if eligible := self._eligible(flow):
                return min(eligible, key=self._priority)
        return None

    def _held_by(self, flow: _Flow) -> int:
        return sum(ticket.flow == flow for ticket in self.running)

    def _has_room(self, flow: _Flow) -> bool:
        """While others are about, one client's long jobs leave them one of several slots."""
        is_alone = len(self._backlogs) == 1
        return flow.is_quick or is_alone or self._held_by(flow) < max(self.slots - 1, 1)

    def _eligible(self, flow: _Flow) -> list[SearchTicket]:
        has_room = sum(ticket.is_slow for ticket in self.running) < max(self.slots - 1, 1)
        return [ticket for ticket in self._backlogs[flow].tickets if has_room or not ticket.is_slow]

    def _priority(self, ticket: SearchTicket) -> tuple[Tier, int, float]:
        backlog, tier = self._backlogs[ticket.flow], ticket.conduct.tier
        if not backlog.is_players_turn:
            tier = max(tier, Tier.ORDINARY)
        held = sum(other.visitor == ticket.visitor for other in self.running)
        return tier, held, backlog.visitors.time_of(ticket.visitor)

    def _preempt(self) -> None:
        """Stop an overdue job for each that waits. A flow with no room can stop only its own."""
        now = time.monotonic()
        overdue = [t for t in self.running if t.stop.is_set() or now - t.started >= t.time_slice]
        overdue.sort(key=lambda ticket: (not ticket.stop.is_set(), ticket.time_slice))
        for flow in self._backlogs if overdue else ():
            rivals = [t for t in overdue if t.flow == flow or self._has_room(flow)]
            for ticket in rivals[: len(self._eligible(flow))]:
                ticket.stop.set()
                overdue.remove(ticket)
