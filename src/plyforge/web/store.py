"""Each visitor's games, analyses and reviews, as JSON documents in SQLite."""

import json
import sqlite3
import time
from contextlib import ExitStack
from pathlib import Path

from plyforge.databases import Database, Schema, result_code
from plyforge.errors import InputError, PlyforgeError
from plyforge.web import limits
from plyforge.web.documents import Json, Kind, document_in

_NOUNS = {"game": "game", "study": "analysis", "review": "review"}
_FAILED = "the server's database failed: {cause}"  # visitors see it, so it has no path
_SCHEMA = Schema(
    application_id=int.from_bytes(b"PlyF"),
    version=1,
    tables=[
        """documents (
    visitor TEXT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    changed REAL NOT NULL,
    summary TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (visitor, kind, id)
)"""
    ],
    if_damaged=_FAILED,
    if_unusable=_FAILED,
)


class DocumentStore:
    """Every write is a transaction, which a killed process leaves whole or not begun.

    Only the event loop's thread uses it. No other process can meanwhile, since a second server
    would save its own idea of a game over this one's.
    """

    def __init__(self, path: Path) -> None:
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
        self._db.use_wal()
        self._db.execute("BEGIN EXCLUSIVE")  # the lock is kept from here on
        self._db.execute("COMMIT")
        pages = limits.DATABASE_BYTES // self._db.value("PRAGMA page_size")
        self._db.execute(f"PRAGMA max_page_count = {pages}")

    def summaries(self, visitor: str, kind: Kind) -> list[Json]:
        """The latest first. One that is damaged does not hide the others."""
        query = "SELECT id, changed, summary FROM documents WHERE visitor = ? AND kind = ?"
        rows = self._db.execute(f"{query} ORDER BY changed DESC", visitor, kind)
        found = ((id, when, document_in(summary, "summary")) for id, when, summary in rows)
        return [summary | {"id": id, "changed": when} for id, when, summary in found if summary]

    def find(self, visitor: str, kind: Kind, id: str) -> Json | None:
        query = "SELECT body FROM documents WHERE visitor = ? AND kind = ? AND id = ?"
        if (body := self._db.value(query, visitor, kind, id)) is None:
            return None
        if (document := document_in(body, kind)) is None:
            raise InputError(f"this {_NOUNS[kind]} is damaged in the server's database")
        return document

    def load(self, visitor: str, kind: Kind, id: str) -> Json:
        if (body := self.find(visitor, kind, id)) is None:
            raise InputError(f"you have no such {_NOUNS[kind]}; it may have been deleted")
        return body

    def id_of(self, visitor: str, kind: Kind, body: Json) -> str | None:
        """The id of a document that says just this, if there is one."""
        query = "SELECT id FROM documents WHERE visitor = ? AND kind = ? AND body = ?"
        found: str | None = self._db.value(query, visitor, kind, json.dumps(body))
        return found

    def require_room(self, visitor: str, kind: Kind) -> None:
        query = "SELECT count(*) FROM documents WHERE visitor = ? AND kind = ?"
        if self._db.value(query, visitor, kind) >= limits.KEPT[kind]:
            raise InputError(
                f"there is no room for another {_NOUNS[kind]}: the limit is {limits.KEPT[kind]} "
                "for each visitor, so delete one on the home page"
            )

    def save(self, visitor: str, kind: Kind, id: str, summary: Json, body: Json) -> None:
        row = (visitor, kind, id, time.time(), json.dumps(summary), json.dumps(body))
        self._db.execute("REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?)", *row)

    def delete(self, visitor: str, id: str) -> None:
        """A study and its review share an id, and go together."""
        self._db.execute("DELETE FROM documents WHERE visitor = ? AND id = ?", visitor, id)

    def close(self) -> None:
        self._db.close()
