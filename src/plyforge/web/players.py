"""A pool of idle players. A search borrows one, so memory does not grow with the visitors."""

import asyncio
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.players.catalog import player
from plyforge.web.quotas import asker
from plyforge.web.threads import in_thread

_Key = tuple[Game, str, str]


class PlayerPool:
    """Keeps up to `capacity` idle players, and closes the least recently used beyond that."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._idle: list[tuple[_Key, Player]] = []  # the longest unused first
        self._lock = threading.Lock()
        self._compiled: set[tuple[Game, str]] = set()
        self._compiling = weakref.WeakValueDictionary[tuple[str, bool], asyncio.Lock]()

    async def prepare(self, game: Game, spec: str, owner: str = "") -> None:
        """Compile a player if need be. That should neither hold a slot nor run a clock.

        There is one compiler, so a client has one place in the queue for it. Those who flood the
        server from there have another, so that the rest do not wait behind them all.
        """

        def make_one() -> None:
            with self.borrow(game, spec, owner):
                self._compiled.add((game, spec))

        if (game, spec) in self._compiled:
            return
        who = asker.get()
        place = who.client, who.conduct.is_flooding
        async with self._compiling.setdefault(place, asyncio.Lock()):
            if (game, spec) not in self._compiled:
                await in_thread(make_one)

    @contextmanager
    def borrow(self, game: Game, spec: str, owner: str = "") -> Iterator[Player]:
        """A player that is ready. It keeps its tree or transposition table for its `owner`."""
        key = (game, spec, owner)
        found, is_anothers = self._take(key) or (player(spec, game), False)
        try:
            if is_anothers:
                found.new_game()
            found.prepare()
            yield found
        except BaseException:
            found.close()
            raise
        with self._lock:
            self._idle.append((key, found))
        self._trim(self._capacity)

    def _take(self, key: _Key) -> tuple[Player, bool] | None:
        """The owner's own, or from a crowded pool another's, which is quicker than a new one."""
        with self._lock:
            alike = [n for n, (held, _) in enumerate(self._idle) if held[:2] == key[:2]]
            if own := [n for n in alike if self._idle[n][0] == key]:
                return self._idle.pop(own[-1])[1], False
            is_full = len(self._idle) >= self._capacity - 1
            return (self._idle.pop(alike[0])[1], True) if alike and is_full else None

    def _trim(self, count: int) -> None:
        with self._lock:
            surplus = [self._idle.pop(0) for _ in range(len(self._idle) - count)]
        for _, idle in surplus:
            idle.close()

    def close(self) -> None:
        self._trim(0)
