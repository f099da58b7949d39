"""The tabs that are connected. A full server makes room, so that nobody can keep the others out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from plyforge.web import limits
from plyforge.web.quotas import Asker


class Tab(Protocol):
    asker: Asker

    @property
    def idleness(self) -> tuple[bool, float]:
        """Whether it has no call open, and the seconds since it made one."""

    def evict(self) -> None: ...


class OpenTabs:
    def __init__(self) -> None:
        self._tabs: set[Tab] = set()

    def count(self, visitor: str) -> int:
        return sum(tab.asker.visitor == visitor for tab in self._tabs)

    def is_flooded_from(self, client: str) -> bool:
        askers = (tab.asker for tab in self._tabs)
        return any(who.client == client and who.conduct.is_flooding for who in askers)

    @contextmanager
    def holding(self, tab: Tab) -> Iterator[None]:
        if len(self._tabs) >= limits.CONNECTIONS:
            self._tabs.remove(evicted := self._most_dispensable())
            evicted.evict()
        self._tabs.add(tab)
        try:
            yield
        finally:
            self._tabs.discard(tab)

    def _most_dispensable(self) -> Tab:
        """At the client with the most tabs, the idlest one of the visitor who has the most there.

        One address may be a whole class, so there those who flood go first, and players last.
        """
        clients = Counter(tab.asker.client for tab in self._tabs)
        visitors = Counter(tab.asker.visitor for tab in self._tabs)

        def dispensability(tab: Tab) -> tuple[int, int, int, tuple[bool, float]]:
            who = tab.asker
            return clients[who.client], who.conduct.tier, visitors[who.visitor], tab.idleness

        return max(self._tabs, key=dispensability)
