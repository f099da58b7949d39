"""What visitors have saved, as JSON documents in SQLite.

An *item* is a game that was played or a record that was opened. Its *members* are the visitors who
have it in their lists. A *part* is something that one member has added to it, such as a review.
"""

import json
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from plyforge.databases import Database, Schema, result_code
from plyforge.errors import InputError, PlyforgeError
from plyforge.web import limits
from plyforge.web.documents import Json, Kind, Part, document_in
from plyforge.web.quotas import Quota

_NOUNS = {"game": "game", "study": "analysis", "tree": "analysis", "puzzles": "set of puzzles"}
_FAILED = "the server's database failed: {cause}"  # visitors see it, so it has no path
_TABLES = [
    """items (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    owner TEXT NOT NULL,
    created REAL NOT NULL,
    changed REAL NOT NULL,
    summary TEXT NOT NULL,
    body TEXT NOT NULL
)""",
    """members (
    visitor TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT,
    is_draft INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (visitor, id),
    UNIQUE (id, visitor)
)""",
    """parts (
    visitor TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (visitor, id, name)
)""",
]
# Version 1 had one table, in which a review had the id of its study.
_FROM_VERSION_1 = [
    *(f"CREATE TABLE {table}" for table in _TABLES),
    "INSERT INTO items SELECT id, kind, visitor, changed, changed, summary, body"
    " FROM documents WHERE kind != 'review'",
    "INSERT INTO members (visitor, id) SELECT owner, id FROM items",
    "INSERT INTO parts SELECT visitor, id, kind, body FROM documents WHERE kind = 'review'",
    "DROP TABLE documents",
]
_SCHEMA = Schema(
    application_id=int.from_bytes(b"PlyF"),
    version=2,
    tables=_TABLES,
    if_damaged=_FAILED,
    if_unusable=_FAILED,
    migrations={1: _FROM_VERSION_1},
)
_OF_VISITOR = "FROM members JOIN items USING (id) WHERE visitor = ?"
_THE_MEMBER = "WHERE visitor = ? AND id = ?"
_THE_PART = f"{_THE_MEMBER} AND name = ?"
_ROW_BYTES = 400  # about what an item takes besides its summary and body
_OVER_QUOTA = "you have used your share of the server's database; delete something on the home page"
_NO_SUCH_ITEM = "you have no such game or analysis; it may have been deleted"
_DAMAGED_SUMMARY = {
    "game": {"key": "", "title": "Damaged entry", "sides": ["?", "?"]},
    "names": ["?", "?"],
    "plies": 0,
    "outcome": None,
    "progress": {"new": 0, "returning": 0, "done": 0, "due": None},
}


class DocumentStore:
    """Every write is a transaction, which a killed process leaves whole or not begun.

    Only the event loop's thread uses it. No other process can meanwhile, since a second server
    would save its own idea of a game over this one's.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.on_save: Callable[[str], None] = lambda id: None
        """It is told of each item whose body has changed."""
        self._charges: list[tuple[Quota, int]] = []  # those of the transaction under way
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with ExitStack() as on_failure:
                self._db = Database.open(path, _SCHEMA, exclusive=True)
                on_failure.callback(self.close)
                self._prepare()
                on_failure.pop_all()
        except OSError as error:
            raise InputError(f"cannot keep games in {path}: {error.strerror}") from None
        except PlyforgeError as error:
            cause: object = error.__cause__
            if cause is None:
                raise
            if isinstance(cause, UnicodeDecodeError):  # SQLite quoted a garbled schema
                raise InputError(f"{path} is damaged") from None
            if result_code(error.__cause__) == sqlite3.SQLITE_BUSY:
                cause = "another server is using it; stop that, or give this one another --database"
            raise InputError(f"cannot keep games in {path}: {cause}") from None

    def _prepare(self) -> None:
        self._db.connection.text_factory = lambda raw: raw.decode(errors="replace")
        if self._db.is_empty:
            self._db.create_tables()
        self._db.check_integrity()
        self._db.migrate()
        self._db.use_wal()
        self._db.execute("BEGIN EXCLUSIVE")  # the lock is kept from here on
        self._db.execute("COMMIT")
        page = self._db.value("PRAGMA page_size")
        self._db.execute(f"PRAGMA max_page_count = {limits.DATABASE_BYTES // page}")
        used = self._db.value("PRAGMA page_count") - self._db.value("PRAGMA freelist_count")
        free = limits.DATABASE_BYTES - used * page
        # Games have room of their own, which no upload can take. A move is never refused for room.
        self._game_room, self._other_room = (
            Quota(free // 4, _OVER_QUOTA),
            Quota(3 * free // 4, _OVER_QUOTA),
        )

    def _charge(self, kind: Kind | Part, size: int) -> None:
        """Count some bytes against the asker's share, if the transaction is committed."""
        room = self._game_room if kind == "game" else self._other_room
        room.take(size)
        self._charges.append((room, size))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make several writes count together or not at all. Nothing may be awaited inside."""
        if self._db.connection.in_transaction:
            yield
            return
        self._db.execute("BEGIN")
        try:
            yield
            self._db.execute("COMMIT")
            self._charges.clear()
        finally:
            while self._charges:
                room, size = self._charges.pop()
                room.give_back(size)
            self._db.connection.rollback()

    def close(self) -> None:
        self._db.close()

    # Items

    def create(
        self, visitor: str, kind: Kind, summary: Json, body: Json, *, is_draft: bool = False
    ) -> str:
        """Returns the new item's id. A draft is not listed, and only the latest few are kept."""
        id, now = secrets.token_hex(6), time.time()
        with self.transaction():
            if is_draft:
                self._drop_old_drafts(visitor)
            else:
                self.require_room(visitor, kind)
            texts = json.dumps(summary), json.dumps(body)
            self._charge(kind, _ROW_BYTES + sum(map(len, texts)))
            row = (id, kind, visitor, now, now, *texts)
            self._db.execute("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
            self._db.execute("INSERT INTO members VALUES (?, ?, NULL, ?)", visitor, id, is_draft)
        return id

    def _drop_old_drafts(self, visitor: str) -> None:
        query = f"SELECT id {_OF_VISITOR} AND is_draft ORDER BY changed DESC LIMIT -1 OFFSET ?"
        for (id,) in self._db.execute(query, visitor, limits.DRAFTS - 1):
            self.delete(visitor, id)

    def require_room(self, visitor: str, kind: Kind) -> None:
        query = f"SELECT count(*) {_OF_VISITOR} AND kind = ? AND NOT is_draft"
        if self._db.value(query, visitor, kind) >= limits.KEPT[kind]:
            raise InputError(
                f"there is no room for another {_NOUNS[kind]}: the limit is {limits.KEPT[kind]} "
                "for each visitor, so delete one on the home page"
            )

    def load(self, id: str, kind: Kind) -> Json:
        """An item's body, whoever asks: it is for the caller to check that they may."""
        body = self._db.value("SELECT body FROM items WHERE id = ? AND kind = ?", id, kind)
        if body is None:
            raise InputError(f"you have no such {_NOUNS[kind]}; it may have been deleted")
        return _checked(body, kind)

    def save(self, id: str, summary: Json, body: Json) -> None:
        statement = "UPDATE items SET changed = ?, summary = ?, body = ? WHERE id = ?"
        self._db.execute(statement, time.time(), json.dumps(summary), json.dumps(body), id)
        self.on_save(id)

    def touch(self, id: str, summary: Json | None = None) -> None:
        """Move an item to the top of the lists, perhaps with a new summary."""
        statement = "UPDATE items SET changed = ?, summary = coalesce(?, summary) WHERE id = ?"
        self._db.execute(statement, time.time(), summary and json.dumps(summary), id)

    def id_of(self, visitor: str, kind: Kind, body: Json, *, is_bare: bool) -> str | None:
        """The visitor's latest item with this body. If `is_bare`, nothing was added to it."""
        is_added_to = (
            "EXISTS (SELECT 1 FROM parts WHERE visitor = members.visitor AND id = items.id)"
        )
        wanted = f"kind = ? AND body = ? AND NOT (? AND {is_added_to})"
        query = f"SELECT id {_OF_VISITOR} AND {wanted} ORDER BY changed DESC"
        found: str | None = self._db.value(query, visitor, kind, json.dumps(body), is_bare)
        return found

    def summary_of(self, id: str) -> Json:
        return _summary_in(self._db.value("SELECT summary FROM items WHERE id = ?", id))

    # Members

    def summaries(self, visitor: str, kind: Kind) -> list[Json]:
        """The latest first. If one is damaged, its item can still be opened or deleted."""
        query = f"SELECT summary, id, title, created, changed {_OF_VISITOR}"
        query += " AND kind = ? AND NOT is_draft ORDER BY changed DESC"
        return [
            _summary_in(text) | {"id": id, "title": title, "created": created, "changed": changed}
            for text, id, title, created, changed in self._db.execute(query, visitor, kind)
        ]

    def members_of(self, id: str) -> list[str]:
        rows = self._db.execute("SELECT visitor FROM members WHERE id = ?", id)
        return [visitor for (visitor,) in rows]

    def is_member(self, visitor: str, id: str) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM members {_THE_MEMBER}", visitor, id))

    def kind_of(self, visitor: str, id: str) -> Kind:
        """Refuses a visitor who is not a member, as if there were no such item."""
        kind: Kind | None = self._db.value(f"SELECT kind {_OF_VISITOR} AND id = ?", visitor, id)
        if kind is None or kind not in limits.KEPT:
            raise InputError(_NO_SUCH_ITEM)
        return kind

    def add_member(self, visitor: str, id: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO members (visitor, id) VALUES (?, ?)", visitor, id)

    def keep(self, visitor: str, id: str) -> None:
        """Make a draft a saved item, if there is room."""
        if self._db.value(f"SELECT is_draft FROM members {_THE_MEMBER}", visitor, id):
            self.require_room(visitor, self.kind_of(visitor, id))
            self._db.execute(f"UPDATE members SET is_draft = 0 {_THE_MEMBER}", visitor, id)

    def title_of(self, visitor: str, id: str) -> str | None:
        title: str | None = self._db.value(f"SELECT title FROM members {_THE_MEMBER}", visitor, id)
        return title

    def rename(self, visitor: str, id: str, title: str | None) -> None:
        self.kind_of(visitor, id)
        self._db.execute(f"UPDATE members SET title = ? {_THE_MEMBER}", title, visitor, id)

    def delete(self, visitor: str, id: str) -> bool:
        """Take an item off a visitor's list. Returns whether it has gone, with its last member."""
        with self.transaction():
            self._charge("tree", -self._size_of_parts(_THE_MEMBER, visitor, id))
            self._db.execute(f"DELETE FROM parts {_THE_MEMBER}", visitor, id)
            self._db.execute(f"DELETE FROM members {_THE_MEMBER}", visitor, id)
            is_gone = not self.members_of(id)
            if is_gone:
                query = "SELECT kind, length(summary) + length(body) FROM items WHERE id = ?"
                for kind, size in self._db.execute(query, id):
                    self._charge(kind, -_ROW_BYTES - size)
                self._db.execute("DELETE FROM items WHERE id = ?", id)
        return is_gone

    # Parts

    def find_part(self, visitor: str, id: str, name: Part) -> Json | None:
        query = f"SELECT body FROM parts {_THE_PART}"
        body = self._db.value(query, visitor, id, name)
        return None if body is None else _checked(body, name)

    def save_part(self, visitor: str, id: str, name: Part, body: Json) -> None:
        """Refuses an item that was deleted meanwhile."""
        self.kind_of(visitor, id)
        row = (visitor, id, name, text := json.dumps(body))
        with self.transaction():
            self._charge(name, len(text) - self._size_of_parts(_THE_PART, visitor, id, name))
            self._db.execute("REPLACE INTO parts VALUES (?, ?, ?, ?)", *row)

    def delete_part(self, visitor: str, id: str, name: Part) -> None:
        with self.transaction():
            self._charge(name, -self._size_of_parts(_THE_PART, visitor, id, name))
            self._db.execute(f"DELETE FROM parts {_THE_PART}", visitor, id, name)

    def _size_of_parts(self, condition: str, *values: str) -> int:
        return int(self._db.value(f"SELECT total(length(body)) FROM parts {condition}", *values))

    def holders_of(self, name: Part) -> list[tuple[str, str]]:
        """The visitor and the item of every part with this name, the oldest first."""
        return self._db.execute("SELECT visitor, id FROM parts WHERE name = ? ORDER BY rowid", name)


def _summary_in(text: object) -> Json:
    return document_in(text, "summary") or _DAMAGED_SUMMARY


def _checked(body: object, kind: Kind | Part) -> Json:
    if (document := document_in(body, kind)) is None:
        raise InputError(f"this {_NOUNS.get(kind, kind)} is damaged in the server's database")
    return document
