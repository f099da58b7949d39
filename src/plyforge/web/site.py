"""The state of a running server, which all the operations share."""

import functools
import weakref
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from plyforge.web.casual_game import CasualGame
from plyforge.web.collections.indexer import Indexer
from plyforge.web.collections.store import CollectionStore
from plyforge.web.documents import Json
from plyforge.web.library import Library
from plyforge.web.players import PlayerPool
from plyforge.web.reviews import ReviewQueue
from plyforge.web.scheduler import Scheduler, in_thread
from plyforge.web.session import GameSession
from plyforge.web.store import DocumentStore
from plyforge.web.studies import OpenStudies
from plyforge.web.study import Study
from plyforge.web.watched import checkpoints_for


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
        self.collections = CollectionStore(store.path, library.own_games)
        self.indexer = Indexer(self.collections, library)
        self.studies = OpenStudies(store, library)
        self.reviews = ReviewQueue(store, library, self.studies, self.scheduler, self.players)
        # A session lasts as long as a call holds it, so all of a visitor's tabs share one.
        self._sessions = weakref.WeakValueDictionary[tuple[str, str], GameSession]()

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
        return await self.studies.session(visitor, id).current()

    def delete(self, visitor: str, id: str) -> None:
        if session := self._sessions.pop((visitor, id), None):
            session.delete()
        self.reviews.cancel(visitor, id)
        self.studies.forget(visitor, id)
        self.store.delete(visitor, id)

    def close(self) -> None:
        self.indexer.close()
        self.players.close()
        self.store.close()
