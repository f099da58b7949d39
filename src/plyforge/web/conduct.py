"""Telling apart the people behind one network address, by what they do.

An address may be a class, or one person with many cookies, or both. A new cookie costs nothing, so
it is not enough to mark those who flood the server: those who play are also set apart from
newcomers. Each `Tier` at an address then waits in queues of its own.
"""

import math
import time
import weakref
from collections import deque
from enum import IntEnum

from plyforge.web import limits

_THINKING_SECONDS = 600
_FORGIVING_SECONDS = 60


class Tier(IntEnum):
    """The most deserving first."""

    PLAYING = 0  # has lately made a move
    ORDINARY = 1
    FLOODING = 2  # has lately had more calls open in one tab than the page ever needs


class Conduct:
    """What one visitor has lately done, in any of their tabs."""

    def __init__(self) -> None:
        self._moved = self._flooded = -math.inf
        self._flooding_tabs: set[object] = set()

    @property
    def tier(self) -> Tier:
        now = time.monotonic()
        if self._flooding_tabs or now - self._flooded < _FORGIVING_SECONDS:
            return Tier.FLOODING
        return Tier.PLAYING if now - self._moved < _THINKING_SECONDS else Tier.ORDINARY

    @property
    def is_flooding(self) -> bool:
        return self.tier is Tier.FLOODING

    def note_move(self) -> None:
        self._moved = time.monotonic()

    def note_open_calls(self, tab: object, count: int) -> None:
        if count > limits.USUAL_CALLS:
            self._flooding_tabs.add(tab)
        elif tab in self._flooding_tabs:
            self._flooding_tabs.remove(tab)
            self._flooded = time.monotonic()


class KnownVisitors:
    """The conduct of those who are here, and of the latest players to leave, who may reload."""

    def __init__(self) -> None:
        self._conducts = weakref.WeakValueDictionary[str, Conduct]()
        self._departed = deque[Conduct](maxlen=limits.CONNECTIONS)

    def conduct_of(self, visitor: str) -> Conduct:
        return self._conducts.setdefault(visitor, Conduct())

    def note_departure(self, conduct: Conduct) -> None:
        if conduct.tier is Tier.PLAYING and conduct not in self._departed:
            self._departed.append(conduct)
