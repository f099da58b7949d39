"""The files that visitors have opened, each in a folder of its own beside the database.

about.json    whose it is, and what it is called. Without this the upload did not finish
games.pgn     the file as it was uploaded, with its ending if that is a record's
index.sqlite  made from that file, and made again if it is damaged or out of date
"""

import asyncio
import logging
import os
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from plyforge.core.game import Game
from plyforge.core.options import Value
from plyforge.errors import InputError, PlyforgeError
from plyforge.files import checksum, os_errors_as, replacing
from plyforge.records.formats import READABLE
from plyforge.web import limits
from plyforge.web.collections.index import GameIndex, IndexProgress
from plyforge.web.documents import Json

_log = logging.getLogger("plyforge")
_ABOUT = "about.json"
_ID_BYTES = 6
_LEAST_BYTES = 10**6  # what a file counts as, so that there cannot be any number of tiny ones
_CANNOT_KEEP = "the server cannot keep the file"


class CollectionCard(BaseModel, strict=True):
    """What `about.json` holds. `game` and `options` are those chosen when the file was opened."""

    version: Literal[1] = 1
    visitor: str
    client: str
    """A digest of the network address that it came from."""
    name: str
    title: str | None = None
    size: int
    checksum: str = ""
    opened: float
    game: str
    options: dict[str, Value]


class GameCollection:
    """One file. Only the event loop's thread changes it."""

    def __init__(self, folder: Path, card: CollectionCard) -> None:
        self.folder, self.card = folder, card
        self.progress = IndexProgress()
        self.trouble: str | None = None
        """Why the indexing has stopped, if it has."""
        self.received = 0
        self.disk_bytes = max(card.size, _LEAST_BYTES)
        self.is_deleted = False
        self._changed = asyncio.Event()

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def is_whole(self) -> bool:
        """Whether its upload has finished."""
        return bool(self.card.checksum)

    @property
    def source(self) -> Path:
        """Its ending is a hint to the reader, as for a PDN file or the encoding of a KIF."""
        endings = [word for word in self.card.name.lower().split(".")[1:] if word in READABLE]
        return self.folder / ".".join(["games", *endings[-1:]])

    @property
    def index(self) -> Path:
        return self.folder / "index.sqlite"

    def to_json(self) -> Json:
        card = self.card
        facts = {"id": self.id, "name": card.name, "title": card.title, "opened": card.opened}
        progress = self.progress._asdict() | {"games": list(self.progress.games)}
        return facts | progress | {"trouble": self.trouble}

    def announce(self) -> None:
        """Wake all who wait for a change."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, is_done: Callable[[], object]) -> None:
        while not self.is_deleted and not is_done():
            await self._changed.wait()
        if self.is_deleted:
            raise InputError("this file has been deleted")

    def append(self, contents: bytes) -> None:
        with os_errors_as(_CANNOT_KEEP), self.source.open("ab") as stream:
            stream.write(contents)
        self.received += len(contents)

    def flush(self) -> str:
        """Wait until the upload is safe on the disk. Returns its checksum."""
        with os_errors_as(_CANNOT_KEEP), self.source.open("ab") as stream:
            os.fsync(stream.fileno())
            return checksum(self.source)

    def save_card(self, **changes: object) -> None:
        card = self.card.model_copy(update=changes)
        with os_errors_as(_CANNOT_KEEP), replacing(self.folder / _ABOUT) as stream:
            stream.write(card.model_dump_json(indent=1).encode() + b"\n")
        self.card = card

    def measure(self) -> None:
        with suppress(OSError):  # SQLite's log may go meanwhile
            size = sum(file.stat().st_size for file in self.folder.iterdir())
            self.disk_bytes = max(size, _LEAST_BYTES)

    def open_index(self, own_games: Mapping[str, Game]) -> None:
        """Learn how far the index has got, and throw it away if it cannot be trusted."""
        try:
            with GameIndex.open(self.index) as index:
                progress = index.begin()
            for key, revision in progress.games.items():
                if key in own_games and own_games[key].origin.revision != revision:
                    raise InputError("the rules have changed")
            self.progress = progress
        except InputError:
            self.discard_index()
            self.open_index(own_games)
        except PlyforgeError as error:
            self.trouble = str(error)
        self.measure()

    def discard_index(self) -> None:
        self.progress = IndexProgress()
        for file in self.folder.glob(f"{self.index.name}*"):
            file.unlink()

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class CollectionStore:
    """The database's lock keeps other servers out of this folder too."""

    def __init__(self, database: Path, own_games: Mapping[str, Game]) -> None:
        self._folder = database.absolute().with_name(f"{database.name}.files")
        self.by_id: dict[str, GameCollection] = {}
        with os_errors_as(f"cannot keep files in {self._folder}"):
            for folder in self._folder.glob("?" * 2 * _ID_BYTES):
                if re.fullmatch("[0-9a-f]+", folder.name):
                    self._load(folder, own_games)

    def _load(self, folder: Path, own_games: Mapping[str, Game]) -> None:
        try:
            card = CollectionCard.model_validate_json((folder / _ABOUT).read_bytes())
        except FileNotFoundError:
            shutil.rmtree(folder)
        except ValueError:
            _log.warning("%s is damaged or of a later release, so it is not listed.", folder)
        else:
            collection = self.by_id[folder.name] = GameCollection(folder, card)
            collection.received = card.size
            collection.open_index(own_games)

    def of(self, visitor: str) -> list[GameCollection]:
        """The latest first, with any that are still being uploaded."""
        found = (each for each in self.by_id.values() if each.card.visitor == visitor)
        return sorted(found, key=lambda each: -each.card.opened)

    def find(self, visitor: str, id: str) -> GameCollection:
        found = self.by_id.get(id)
        if found is None or found.card.visitor != visitor:
            raise InputError("you have no such file; it may have been deleted")
        return found

    def create(self, card: CollectionCard) -> GameCollection:
        """Make room for an upload. It is kept only once its card is saved."""
        if len(self.of(card.visitor)) >= limits.FILES:
            raise InputError(f"you have {limits.FILES} files, which is the limit, so delete one")
        self.require_room(card, card.size)
        collection = GameCollection(self._folder / secrets.token_hex(_ID_BYTES), card)
        with os_errors_as(_CANNOT_KEEP):
            collection.folder.mkdir(parents=True)
        self.by_id[collection.id] = collection
        return collection

    def require_room(self, card: CollectionCard, more: int = 0) -> None:
        """Refuse if so many more bytes would take a file's owner past a limit.

        New cookies are free, so a client may have only half of what the others have left.
        """
        if more + sum(each.disk_bytes for each in self.of(card.visitor)) > limits.FILES_BYTES:
            most = limits.FILES_BYTES / 10**9
            raise InputError(f"your files and their indexes may take {most:g} GB, so delete one")
        held: Counter[str] = Counter()
        for each in self.by_id.values():
            held[each.card.client] += each.disk_bytes
        others = held.total() - held[card.client]
        if more + held[card.client] > (limits.ALL_FILES_BYTES - others) / 2:
            raise InputError("the server has no more room for files from your network address")

    def forget(self, collection: GameCollection) -> None:
        """After this it is gone, even if the server stops before its folder is removed."""
        (collection.folder / _ABOUT).unlink(missing_ok=True)
        self.by_id.pop(collection.id, None)
        collection.is_deleted = True
        collection.announce()
