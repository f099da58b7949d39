"""Sharing the one indexing process among the clients, who take its steps in turn."""

import asyncio
import contextvars
import json
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from plyforge.errors import InputError, PlayerFault
from plyforge.protocols.process.child import ChildProcess
from plyforge.web.collections.index import IndexProgress, changed_options
from plyforge.web.collections.indexing import IndexJob, serve
from plyforge.web.collections.store import CollectionStore, GameCollection
from plyforge.web.documents import Json
from plyforge.web.library import Library
from plyforge.web.readings import candidates
from plyforge.web.threads import in_thread

_log = logging.getLogger("plyforge")
_LONGEST_STEP_SECONDS = 300  # one may have to compile a game, on a busy machine


class Indexer:
    """Its process lives only while there is work, or a file is on its way."""

    def __init__(self, store: CollectionStore, library: Library) -> None:
        self._store, self._library = store, library
        self._queues: dict[str, list[GameCollection]] = {}  # by client, in the order of turns
        self._task: asyncio.Task[None] | None = None
        self._child: ChildProcess | None = None
        self._starting = threading.Lock()
        self._uploads = 0

    def resume(self, visitor: str | None = None) -> None:
        """Take up each unfinished index of one visitor, or of all."""
        for collection in self._store.of(visitor) if visitor else self._store.by_id.values():
            if collection.is_whole and collection.progress.stage != "ready":
                self.add(collection)

    @contextmanager
    def expecting_a_file(self) -> Iterator[None]:
        """The process starts while the file is uploaded, so the first page need not wait for it."""
        self._uploads += 1
        try:
            with suppress(PlayerFault):  # it is tried again, and reported, at the first step
                self._running_child()
            yield
        finally:
            self._uploads -= 1
            self._close_if_idle()

    def add(self, collection: GameCollection) -> None:
        queue = self._queues.setdefault(collection.card.client, [])
        if collection not in queue:
            collection.trouble = None
            queue.append(collection)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work(), context=contextvars.Context())

    def delete(self, collection: GameCollection) -> None:
        """The process must let go of a file before its folder is removed."""
        self._store.forget(collection)
        if not self._is_queued(collection):
            collection.remove()

    def _is_queued(self, collection: GameCollection) -> bool:
        return collection in self._queues.get(collection.card.client, ())

    def remake(self, collection: GameCollection) -> None:
        """Throw away a damaged index and begin another, unless it is being worked on."""
        if not (collection.is_deleted or self._is_queued(collection)):
            collection.discard_index()
            collection.open_index({})
            collection.announce()
            self.add(collection)

    async def _work(self) -> None:
        try:
            while self._queues:
                client, queue = next(iter(self._queues.items()))
                # A client's files take turns too, but somebody is waiting for a first page.
                collection = min(queue, key=lambda each: each.progress.listed > 0)
                is_unfinished = await self._step(collection)
                queue.remove(collection)
                if is_unfinished:
                    queue.append(collection)
                elif collection.is_deleted:
                    collection.remove()
                collection.measure()
                collection.announce()
                del self._queues[client]
                self._queues |= {client: queue} if queue else {}
        finally:
            self._close_if_idle()

    async def _step(self, collection: GameCollection) -> bool:
        """Returns whether there is more to do."""
        if collection.is_deleted:
            await self._drop(collection)
            return False
        try:
            self._store.require_room(collection.card)
            reply = await in_thread(lambda: self._ask(self._job(collection)._asdict()))
        except InputError as error:
            reply = {"trouble": str(error)}
        progress = IndexProgress(*reply.get("progress", collection.progress))
        is_unfinished = "trouble" not in reply and progress.stage != "ready"
        if not is_unfinished:
            await self._drop(collection)
        collection.progress, collection.trouble = progress, reply.get("trouble")
        return is_unfinished

    async def _drop(self, collection: GameCollection) -> None:
        if self._child is not None and self._child.alive:
            await in_thread(lambda: self._ask({"drop": str(collection.index)}))

    def _job(self, collection: GameCollection) -> IndexJob:
        card, library = collection.card, self._library
        likely = library.game(card.game, card.options) if card.game in library.keys else None
        games = candidates(likely, library.own_games.values())
        return IndexJob(
            source=str(collection.source),
            name=card.name,
            database=str(collection.index),
            readings=[(game.name, changed_options(game)) if game else None for game in games],
            own_games={key: game.origin.source for key, game in library.own_games.items()},
        )

    def _ask(self, request: Json) -> Json:
        try:
            child = self._running_child()
            child.send(json.dumps(request))
            reply: Json = json.loads(child.receive(time.perf_counter() + _LONGEST_STEP_SECONDS))
        except PlayerFault as fault:
            _log.warning("%s", fault)
            return {"trouble": "the reading of this file failed; the server's log says why"}
        return reply

    def _running_child(self) -> ChildProcess:
        with self._starting:
            if self._child is None or not self._child.alive:
                self._child = ChildProcess.of_function(serve, "the indexer")
            return self._child

    def _close_if_idle(self) -> None:
        if not (self._uploads or self._queues):
            self.close()

    def close(self) -> None:
        if self._child is not None:
            self._child.close()
