"""Sharing the interpreter. Python runs one thread at a time, so a flood of requests slows everyone.

Each visitor and each client has a `Share`. Its threads start one after another, and it waits while
it has lately used more than its part. With nobody else about, that part is everything.
"""

import asyncio
import math
import time
from collections.abc import Hashable

_MEMORY_SECONDS = 5.0  # over which use is averaged
_LEAST_PART = 0.1
_IDLE = 0.002
_MAX_CHARGE_SECONDS = 2.0
_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 0.02, 1.0  # the least and most that one thread may keep the next waiting
_SHARES_KEPT = 4_000


class _Load:
    """Processor seconds per second, as an exponential moving average."""

    def __init__(self) -> None:
        self._value, self._when = 0.0, time.monotonic()

    @property
    def now(self) -> float:
        return self._value * math.exp((self._when - time.monotonic()) / _MEMORY_SECONDS)

    def add(self, seconds: float) -> None:
        self._value, self._when = self.now + seconds / _MEMORY_SECONDS, time.monotonic()


class Pacer:
    """The shares of some rivals: the visitors, or the clients."""

    def __init__(self) -> None:
        self._shares: dict[Hashable, Share] = {}

    def share(self, key: Hashable) -> "Share":
        if key not in self._shares:
            if len(self._shares) >= _SHARES_KEPT:
                self._shares = self._active()
            self._shares[key] = Share(self)
        return self._shares[key]

    def _active(self) -> dict[Hashable, "Share"]:
        return {key: share for key, share in self._shares.items() if share.load.now > _IDLE}

    def is_excessive(self, share: "Share") -> bool:
        """Whether it has more than an equal part, and leaves the rest less than twice theirs."""
        if share.load.now <= _LEAST_PART:
            return False
        others = [other.load.now for other in self._active().values() if other is not share]
        return bool(others) and share.load.now > max(sum(others) / len(others), 1 - 2 * sum(others))


class Share:
    def __init__(self, pacer: Pacer) -> None:
        self.load = _Load()
        self._pacer = pacer
        self._gate = asyncio.Lock()
        self._threads = 0

    def charge(self, seconds: float) -> None:
        self.load.add(min(seconds, _MAX_CHARGE_SECONDS))

    async def take_turn(self) -> None:
        """Wait before work on the event loop, if the share is overdrawn."""
        if self._pacer.is_excessive(self):
            await self.enter()
            self.leave()
            await asyncio.sleep(0)

    async def enter(self) -> None:
        """Wait for the turn to start a thread, which must be followed by `hold` or `leave`."""
        await self._gate.acquire()
        try:
            while self._pacer.is_excessive(self):
                await asyncio.sleep(_POLL_SECONDS)
        except asyncio.CancelledError:
            self.leave()
            raise

    def leave(self) -> None:
        self._gate.release()

    def hold(self, job: asyncio.Future[object]) -> None:
        """Keep the turn until a thread ends. One that is slow, as a compile is, lets the next
        start meanwhile, but each that is left running doubles the wait."""
        least, most = _PATIENCE_SECONDS
        patience = min(least * 2 ** min(self._threads, 16), most)
        self._threads += 1

        def pass_on() -> None:
            if not timer.cancelled():
                timer.cancel()
                self.leave()

        def end(_: object) -> None:
            self._threads -= 1
            pass_on()

        timer = asyncio.get_running_loop().call_later(patience, pass_on)
        job.add_done_callback(end)
