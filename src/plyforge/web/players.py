"""Players at rest. A search borrows one, so memory grows with the pool and not with visitors."""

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
    def __init__(self, stalls: int) -> None:
        self._stalls = stalls
        self._idle: list[tuple[_Key, Player]] = []  # the longest unused first
        self._lock = threading.Lock()
        self._compiled: set[tuple[Game, str]] = set()
        self._compiling: dict[tuple[Game, str], asyncio.Lock] = {}

    async def prepare(self, game: Game, spec: str, keeper: str = "") -> None:
        """Compile a player if need be. That should take no place in the pool, nor run a clock."""

        def make_one() -> None:
            with self.borrowed(game, spec, keeper):
                self._compiled.add((game, spec))

        async with self._compiling.setdefault((game, spec), asyncio.Lock()):
            if (game, spec) not in self._compiled:
                await in_thread(make_one)

    @contextmanager
    def borrowed(self, game: Game, spec: str, keeper: str = "") -> Iterator[Player]:
        """A player that is ready. One with a `keeper` keeps its tree or table for that keeper."""
        key = (game, spec, keeper)
        found = self._take(key) or player(spec, game)
        try:
            found.prepare()
            yield found
        except BaseException:
            found.close()
            raise
        with self._lock:
            self._idle.append((key, found))
        self._keep(self._stalls)

    def _take(self, key: _Key) -> Player | None:
        with self._lock:
            stalls = [number for number, (held, _) in enumerate(self._idle) if held == key]
            return self._idle.pop(stalls[-1])[1] if stalls else None

    def _keep(self, count: int) -> None:
        with self._lock:
            surplus = [self._idle.pop(0) for _ in range(len(self._idle) - count)]
        for _, idle in surplus:
            idle.close()

    def close(self) -> None:
        self._keep(0)
