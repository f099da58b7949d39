"""Sharing the interpreter. Python runs one thread at a time, so a flood of requests slows everyone.

A request passes two `Share`s, its visitor's and its client's. At each it queues at a `Turnstile`,
and then waits while the `CpuBudget` is overdrawn. That never happens with nobody else about, nor
while the interpreter has time to spare.
"""

import asyncio
import math
import time
import weakref
from collections.abc import Hashable
from typing import Any, NamedTuple

from plyforge.web.conduct import Tier
from plyforge.web.quotas import Asker

_MEMORY_SECONDS = 5.0  # over which use is averaged
_LEAST_PART = 0.1
_BUSY = 0.5  # of a core, which is about what the interpreter gets beside the searches
_IDLE = 0.002
_MAX_CHARGE_SECONDS = 2.0
_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 0.02, 10.0  # the least and most that one thread may keep the next waiting
_BUDGETS_KEPT = 4_000


class CpuBudget:
    """What one of some `rivals` has lately used. It is never slowed for its `juniors`."""

    def __init__(self, rivals: "Rivals") -> None:
        self._rivals = rivals
        self.juniors: set[CpuBudget] = set()
        self._load, self._when = 0.0, time.monotonic()

    @property
    def load(self) -> float:
        """Processor seconds per second, as an exponential moving average."""
        return self._load * math.exp((self._when - time.monotonic()) / _MEMORY_SECONDS)

    def charge(self, seconds: float) -> None:
        added = min(seconds, _MAX_CHARGE_SECONDS) / _MEMORY_SECONDS
        self._load, self._when = self.load + added, time.monotonic()

    @property
    def is_overdrawn(self) -> bool:
        """Whether it has more than an equal part, and leaves the rest under four times theirs."""
        if self.load <= _LEAST_PART:
            return False
        rivals = set(self._rivals.active().values()) - self.juniors - {self}
        others = [rival.load for rival in rivals]
        if not others or self.load + sum(others) <= _BUSY:
            return False
        return self.load > max(sum(others) / len(others), 1 - 4 * sum(others))


class Rivals:
    def __init__(self) -> None:
        self._budgets: dict[Hashable, CpuBudget] = {}

    def budget(self, key: Hashable) -> CpuBudget:
        if key not in self._budgets:
            if len(self._budgets) >= _BUDGETS_KEPT:
                self._budgets = self.active()
            self._budgets[key] = CpuBudget(self)
        return self._budgets[key]

    def active(self) -> dict[Hashable, CpuBudget]:
        return {key: budget for key, budget in self._budgets.items() if budget.load > _IDLE}


class Turnstile(asyncio.Lock):
    """Lets threads start one after another."""

    _threads = 0

    def release_after(self, job: asyncio.Future[Any]) -> None:
        """Let the next in when a thread ends, or before that if it is slow, as a compile is.

        Each thread that is left running doubles the wait.
        """
        least, most = _PATIENCE_SECONDS
        patience = min(least * 2 ** min(self._threads, 16), most)
        self._threads += 1

        def pass_on() -> None:
            if not timer.cancelled():
                timer.cancel()
                self.release()

        def end(_: object) -> None:
            self._threads -= 1
            pass_on()

        timer = asyncio.get_running_loop().call_later(patience, pass_on)
        job.add_done_callback(end)


class Share(NamedTuple):
    turnstile: Turnstile
    budget: CpuBudget

    async def enter(self) -> None:
        """Wait for the turn to start a thread. The turnstile must then be released."""
        await self.turnstile.acquire()
        try:
            while self.budget.is_overdrawn:
                await asyncio.sleep(_POLL_SECONDS)
        except asyncio.CancelledError:
            self.turnstile.release()
            raise

    async def pay(self, seconds: float) -> None:
        """Charge for work on the event loop, and wait if that overdraws the budget."""
        self.budget.charge(seconds)
        if self.budget.is_overdrawn:
            await self.enter()
            self.turnstile.release()


class Pacer:
    def __init__(self) -> None:
        self._visitors, self._clients = Rivals(), Rivals()
        self._turnstiles = weakref.WeakValueDictionary[Hashable, Turnstile]()

    def shares(self, who: Asker, operation: str) -> tuple[Share, Share]:
        """The visitor's share, and the client's.

        Many people may be one client, as a class is. So there each tier has a queue for each
        operation. The players' games have a budget to themselves, and so have those who flood.
        """
        tier = who.conduct.tier
        own = self._turnstiles.setdefault(who.visitor, Turnstile())
        common = self._turnstiles.setdefault((who.client, tier, operation), Turnstile())
        games, rest, flood = (self._clients.budget((who.client, each)) for each in Tier)
        games.juniors, rest.juniors = {rest, flood}, {flood}
        if tier is Tier.PLAYING and operation.startswith("game."):
            budget = games
        else:
            budget = flood if tier is Tier.FLOODING else rest
        return Share(own, self._visitors.budget(who.visitor)), Share(common, budget)
