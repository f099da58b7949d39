"""All that the operations share."""

import asyncio
import functools
import weakref
from collections import Counter, OrderedDict
from collections.abc import Sequence
from pathlib import Path

from plyforge.web import limits
from plyforge.web.casual_game import CasualGame
from plyforge.web.documents import Json
from plyforge.web.library import Library
from plyforge.web.players import PlayerPool
from plyforge.web.scheduler import Scheduler, in_thread
from plyforge.web.session import GameSession
from plyforge.web.store import DocumentStore
from plyforge.web.study import Study
from plyforge.web.watched import checkpoints_for

_STUDIES_IN_MEMORY = 64
_NODES_IN_MEMORY = 5 * limits.STUDY_MOVES  # each holds a position, of several KB in Go


class Site:
    """`folders` hold the tournaments and training runs that may be watched."""

    def __init__(
        self, library: Library, store: DocumentStore, searches: int, folders: Sequence[Path] = ()
    ) -> None:
        self.library, self.store, self.folders = library, store, folders
        library.checkpoint_players = functools.partial(checkpoints_for, folders)
        self.scheduler = Scheduler(searches)
        self.stable = PlayerPool(stalls=4 * searches + 4)
        self.tabs: Counter[str] = Counter()
        self.reviews = asyncio.Semaphore(2 * searches)  # each holds a player of its own
        self.reviewers = weakref.WeakValueDictionary[str, asyncio.Lock]()  # one each at a time
        # A table lasts as long as a call holds it, so all of a visitor's tabs share one.
        self._tables = weakref.WeakValueDictionary[tuple[str, str], GameSession]()
        self._studies: OrderedDict[tuple[str, str], Study] = OrderedDict()

    async def table(self, visitor: str, id: str) -> GameSession:
        def laid(saved: Json) -> GameSession:
            return GameSession(self, visitor, id, CasualGame.from_json(saved, self.library))

        while (table := self._tables.get((visitor, id))) is None:
            saved = self.store.load(visitor, "game", id)
            loaded = await in_thread(functools.partial(laid, saved))
            if self.store.load(visitor, "game", id) == saved:  # no other call has moved meanwhile
                return self._tables.setdefault((visitor, id), loaded)
        return table

    async def study(self, visitor: str, id: str) -> Study:
        while (visitor, id) not in self._studies:
            saved = self.store.load(visitor, "study", id)
            loaded = await in_thread(functools.partial(Study.from_json, saved, self.library))
            if self.store.load(visitor, "study", id) == saved:  # no other call has edited it
                self._studies.setdefault((visitor, id), loaded)
        self._studies.move_to_end((visitor, id))
        while len(self._studies) > _STUDIES_IN_MEMORY or self._nodes_held() > _NODES_IN_MEMORY:
            self._studies.popitem(last=False)
        return self._studies[visitor, id]

    def _nodes_held(self) -> int:
        return sum(len(study.nodes) for study in self._studies.values())

    def keep_study(self, visitor: str, id: str, study: Study) -> None:
        self.store.save(visitor, "study", id, study.summary, study.saved)
        if (visitor, id) in self._studies:
            self._studies[visitor, id] = study

    def delete(self, visitor: str, id: str) -> None:
        if table := self._tables.pop((visitor, id), None):
            table.delete()
        self._studies.pop((visitor, id), None)
        self.store.delete(visitor, id)

    def close(self) -> None:
        self.stable.close()
        self.store.close()
