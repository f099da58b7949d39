"""The state of a running server, which all the operations share."""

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
        self.players = PlayerPool(capacity=4 * searches + 4)
        self.tabs: Counter[str] = Counter()
        self.review_slots = asyncio.Semaphore(2 * searches)  # each holds a player of its own
        self.review_locks = weakref.WeakValueDictionary[str, asyncio.Lock]()  # by visitor
        # A session lasts as long as a call holds it, so all of a visitor's tabs share one.
        self._sessions = weakref.WeakValueDictionary[tuple[str, str], GameSession]()
        self._studies: OrderedDict[tuple[str, str], Study] = OrderedDict()

    async def session(self, visitor: str, id: str) -> GameSession:
        def open_session(saved: Json) -> GameSession:
            return GameSession(self, visitor, id, CasualGame.from_json(saved, self.library))

        self.store.kind_of(visitor, id)
        while (session := self._sessions.get((visitor, id))) is None:
            saved = self.store.load(id, "game")
            loaded = await in_thread(functools.partial(open_session, saved))
            if self.store.load(id, "game") == saved:  # no other call has moved meanwhile
                return self._sessions.setdefault((visitor, id), loaded)
        return session

    async def study(self, visitor: str, id: str) -> Study:
        self.store.kind_of(visitor, id)
        while (visitor, id) not in self._studies:
            saved = self.store.load(id, "study")
            loaded = await in_thread(functools.partial(Study.from_json, saved, self.library))
            if self.store.load(id, "study") == saved:  # no other call has edited it
                self._studies.setdefault((visitor, id), loaded)
        self._studies.move_to_end((visitor, id))
        while len(self._studies) > _STUDIES_IN_MEMORY or self._nodes_held() > _NODES_IN_MEMORY:
            self._studies.popitem(last=False)
        return self._studies[visitor, id]

    def _nodes_held(self) -> int:
        return sum(len(study.nodes) for study in self._studies.values())

    def save_study(self, visitor: str, id: str, study: Study) -> None:
        self.store.keep(visitor, id)
        self.store.save(id, study.summary, study.saved)
        if (visitor, id) in self._studies:
            self._studies[visitor, id] = study

    def delete(self, visitor: str, id: str) -> None:
        if session := self._sessions.pop((visitor, id), None):
            session.delete()
        self._studies.pop((visitor, id), None)
        self.store.delete(visitor, id)

    def close(self) -> None:
        self.players.close()
        self.store.close()
