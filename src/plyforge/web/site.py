"""The state of a running server, which all the operations share."""

import functools
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from plyforge.errors import InputError
from plyforge.web.casual_game import CasualGame
from plyforge.web.collections.indexer import Indexer
from plyforge.web.collections.store import CollectionStore
from plyforge.web.conduct import KnownVisitors
from plyforge.web.documents import Json
from plyforge.web.invitations import abandoned
from plyforge.web.library import Library
from plyforge.web.pacing import Pacer
from plyforge.web.players import PlayerPool
from plyforge.web.reviews import ReviewQueue
from plyforge.web.scheduler import Scheduler
from plyforge.web.session import GameSession
from plyforge.web.store import DocumentStore
from plyforge.web.studies import OpenStudies
from plyforge.web.study import Study
from plyforge.web.tabs import OpenTabs
from plyforge.web.threads import in_thread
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
        self.tabs = OpenTabs()
        self.visitors = KnownVisitors()
        self.pacer = Pacer()
        self.outside_url: str | None = None
        """The address by which other machines can reach the server, if it is known."""
        self.is_proxied = False
        """Whether it answers to another name, and so may be reached through a proxy."""
        self.running_clocks: dict[str, float] = {}
        """When each game's running clock was started, by `time.monotonic`."""
        self.collections = CollectionStore(store.path, library.own_games)
        self.indexer = Indexer(self.collections, library)
        self.studies = OpenStudies(store, library)
        self.reviews = ReviewQueue(store, library, self.studies, self.scheduler, self.players)
        # A session lasts as long as a call holds it, so all the tabs on a game share one.
        self._sessions = weakref.WeakValueDictionary[str, GameSession]()

    async def session(self, id: str) -> GameSession:
        """A game, whoever asks: it is for the caller to check that they may."""

        def open_session(saved: Json) -> GameSession:
            known = self._sessions.get(id)  # which the friend's call may have made meanwhile
            return known or GameSession(self, id, CasualGame.from_json(saved, self.library))

        while (session := self._sessions.get(id)) is None:
            saved = self.store.load(id, "game")
            loaded = await in_thread(functools.partial(open_session, saved))
            if self.store.load(id, "game") == saved:  # no other call has moved meanwhile
                return self._sessions.setdefault(id, loaded)
        return session

    async def study(self, visitor: str, id: str) -> Study:
        return await self.studies.session(visitor, id).current()

    async def delete(self, visitor: str, id: str) -> None:
        """To delete a game that a friend by link is still playing is to resign it."""
        with suppress(InputError):  # as it may be no game, or damaged, or over
            if self.store.is_member(visitor, id) and self.store.load(id, "game").get("invitation"):
                game_session = await self.session(id)
                await game_session.notice_fallen_flag()
                await game_session.change(lambda game: abandoned(game, visitor))
        self.reviews.cancel(visitor, id)
        self.studies.forget(visitor, id)
        if self.store.delete(visitor, id) and (session := self._sessions.pop(id, None)):
            session.delete()

    def close(self) -> None:
        self.indexer.close()
        self.players.close()
        self.store.close()
