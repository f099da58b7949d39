"""The studies that are open. All of a visitor's tabs share one, and each hears of every change."""

import asyncio
import weakref
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress

from plyforge.errors import InputError, PlyforgeError
from plyforge.web import limits
from plyforge.web.documents import Json, Part
from plyforge.web.library import Library
from plyforge.web.store import DocumentStore
from plyforge.web.study import Study, opened_source, played_source
from plyforge.web.threads import in_thread, shielded

_STUDIES_IN_MEMORY = 64
_NODES_IN_MEMORY = 5 * limits.STUDY_MOVES  # each holds a position, of several KB in Go
_NOTES: tuple[Part, ...] = ("tree", "review")


class StudySession:
    """One visitor's study of one item. Changes take turns, and none is seen until it is saved."""

    def __init__(self, store: DocumentStore, library: Library, visitor: str, id: str) -> None:
        self._store, self._library, self.visitor, self.id = store, library, visitor, id
        self._study: Study | None = None
        self._is_stale = True
        self._lock, self._changed = asyncio.Lock(), asyncio.Event()
        self.progress: Json | None = None
        """How far its review has got, while one is under way."""
        self.failure: str | None = None
        """Why its last review did not finish."""

    @property
    def size(self) -> int:
        return len(self._study.tree.nodes) if self._study else 0

    def notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def invalidate(self) -> None:
        """The game that it is built on, or its review, has changed in the store."""
        self._is_stale = True
        self.notify()

    async def current(self) -> Study:
        async with self._lock:
            return await self._refreshed()

    async def wait_for_notes(self) -> None:
        """Until something has been added to the item. Meanwhile its moves cost nothing here."""
        self._store.kind_of(self.visitor, self.id)
        while not any(self._store.find_part(self.visitor, self.id, name) for name in _NOTES):
            await self._changed.wait()

    async def follow(self, send: Callable[[object], None], view: Callable[[Study], object]) -> None:
        """Send a view of the study now and whenever it differs, until the call is cancelled."""
        sent = None
        while True:
            changed = self._changed
            if (now := view(await self.current())) != sent:
                send(sent := now)
            await changed.wait()

    async def change(self, edit: Callable[[Study], tuple[Study, int]]) -> int:
        """Returns the node to show. The edit is made even if its tab goes away meanwhile."""
        return await shielded(self._change(edit))

    async def _change(self, edit: Callable[[Study], tuple[Study, int]]) -> int:
        async with self._lock:
            before = await self._refreshed()
            after, node = await in_thread(lambda: edit(before))
            if after is not before:
                saved = await in_thread(after.to_json)
                summary = None if after.source.is_played else await in_thread(lambda: after.summary)
                with self._store.transaction():
                    self._store.keep(self.visitor, self.id)
                    self._store.save_part(self.visitor, self.id, "tree", saved)
                    self._store.touch(self.id, summary)
                self._study = after
                self.notify()
            return node

    async def _refreshed(self) -> Study:
        self._store.kind_of(self.visitor, self.id)
        while self._study is None or self._is_stale:
            self._is_stale = False
            try:
                self._study = await self._load()
            except BaseException:
                self._is_stale = True
                raise
        return self._study

    async def _load(self) -> Study:
        store, known, key = self._store, self._study, (self.visitor, self.id)
        kind = store.kind_of(*key)
        body = store.load(self.id, "game" if kind == "game" else "study")
        saved = None if known else store.find_part(*key, "tree")
        review = None
        with suppress(InputError):  # a damaged review can be made again
            review = store.find_part(*key, "review")

        def build() -> tuple[Study, bool]:
            if kind == "game":
                source = played_source(body, self._library)
            else:
                source = known.source if known else opened_source(body, self._library)
            before = known or Study.load(source, saved, None)
            after = before.up_to_date(source, review)
            return after, bool(before.tree.changes_to(after.tree))

        study, has_changed = await in_thread(build)
        if has_changed:  # so that the new nodes keep their numbers
            with suppress(PlyforgeError):  # it can be read and downloaded with no room to save it
                store.save_part(*key, "tree", study.to_json())
        return study


class OpenStudies:
    """A session lasts while it is in use, and the latest few last longer."""

    def __init__(self, store: DocumentStore, library: Library) -> None:
        self._store, self._library = store, library
        self._sessions = weakref.WeakValueDictionary[tuple[str, str], StudySession]()
        self._latest: OrderedDict[tuple[str, str], StudySession] = OrderedDict()
        store.on_save = self.invalidate

    def session(self, visitor: str, id: str) -> StudySession:
        self._store.kind_of(visitor, id)
        new = StudySession(self._store, self._library, visitor, id)
        session = self._latest[visitor, id] = self._sessions.setdefault((visitor, id), new)
        self._latest.move_to_end((visitor, id))
        while len(self._latest) > _STUDIES_IN_MEMORY or self._nodes_held() > _NODES_IN_MEMORY:
            self._latest.popitem(last=False)
        return session

    def _nodes_held(self) -> int:
        return sum(session.size for session in self._latest.values())

    def invalidate(self, id: str) -> None:
        for visitor in self._store.members_of(id):
            if session := self._sessions.get((visitor, id)):
                session.invalidate()

    def forget(self, visitor: str, id: str) -> None:
        self._latest.pop((visitor, id), None)
        if session := self._sessions.pop((visitor, id), None):
            session.invalidate()
