"""A pool of idle players. A search borrows one, so memory does not grow with the visitors."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.players.catalog import player
from plyforge.web.scheduler import in_thread

_Key = tuple[Game, str, str]


class PlayerPool:
    """Keeps up to `capacity` idle players, and closes the least recently used beyond that."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._idle: list[tuple[_Key, Player]] = []  # the longest unused first
        self._lock = threading.Lock()
        self._compiled: set[tuple[Game, str]] = set()
        self._compiling: dict[tuple[Game, str], asyncio.Lock] = {}

    async def prepare(self, game: Game, spec: str, owner: str = "") -> None:
        """Compile a player if need be. That should neither hold a slot nor run a clock."""

        def make_one() -> None:
            with self.borrow(game, spec, owner):
                self._compiled.add((game, spec))

        async with self._compiling.setdefault((game, spec), asyncio.Lock()):
            if (game, spec) not in self._compiled:
                await in_thread(make_one)

    @contextmanager
    def borrow(self, game: Game, spec: str, owner: str = "") -> Iterator[Player]:
        """A player that is ready. It keeps its tree or transposition table for its `owner`."""
        key = (game, spec, owner)
        found = self._take(key) or player(spec, game)
        try:
            found.prepare()
            yield found
        except BaseException:
            found.close()
            raise
        with self._lock:
            self._idle.append((key, found))
        self._trim(self._capacity)

    def _take(self, key: _Key) -> Player | None:
        with self._lock:
            matches = [number for number, (held, _) in enumerate(self._idle) if held == key]
            return self._idle.pop(matches[-1])[1] if matches else None

    def _trim(self, count: int) -> None:
        with self._lock:
            surplus = [self._idle.pop(0) for _ in range(len(self._idle) - count)]
        for _, idle in surplus:
            idle.close()

    def close(self) -> None:
        self._trim(0)
