"""Each visitor's games, analyses and reviews, as JSON documents in SQLite."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from plyforge import databases
from plyforge.errors import InputError, PlyforgeError
from plyforge.web import limits
from plyforge.web.documents import Json, Kind, document_in

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"PlyF")
_NOUNS = {"game": "game", "study": "analysis", "review": "review"}
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    visitor TEXT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    changed REAL NOT NULL,
    summary TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (visitor, kind, id)
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


class DocumentStore:
    """Every write is a transaction, which a killed process leaves whole or not begun.

    Only the event loop's thread uses it. No other process can meanwhile, since a second server
    would save its own idea of a game over this one's.
    """

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = databases.connect(
                path, timeout=1, isolation_level=None, check_same_thread=False
            )
            with ExitStack() as unless_adopted:
                unless_adopted.enter_context(closing(self._db))
                self._adopt(path)
                unless_adopted.pop_all()
        except UnicodeDecodeError:  # sqlite3 cannot decode its complaint about a garbled schema
            raise InputError(f"{path} is damaged") from None
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                cause = "another server is using it; stop that, or give this one another --database"
            raise InputError(f"cannot keep games in {path}: {cause}") from None

    def _adopt(self, path: Path) -> None:
        """Look before writing, so that a file that is not ours is left as it was."""
        self._db.text_factory = lambda raw: raw.decode(errors="replace")
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        if self._one("SELECT count(*) FROM sqlite_master") == 0:
            self._db.executescript(_SCHEMA)
        if self._one("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{path} is another program's database")
        if (version := self._one("PRAGMA user_version")) != VERSION:
            raise InputError(f"{path} has version {version}; this plyforge reads version {VERSION}")
        if self._one("PRAGMA quick_check") != "ok":
            raise InputError(f"{path} is damaged")
        databases.save_quickly(self._db, path)
        self._db.executescript("BEGIN EXCLUSIVE; COMMIT")  # the lock is kept from here on
        pages = limits.DATABASE_BYTES // self._one("PRAGMA page_size")
        self._db.execute(f"PRAGMA max_page_count = {pages}")

    def _one(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row and row[0]

    def summaries(self, visitor: str, kind: Kind) -> list[Json]:
        """The latest first. One that is damaged does not hide the others."""
        query = "SELECT id, changed, summary FROM documents WHERE visitor = ? AND kind = ?"
        with _failing_clearly():
            rows = self._db.execute(f"{query} ORDER BY changed DESC", (visitor, kind)).fetchall()
        found = ((id, when, document_in(summary, "summary")) for id, when, summary in rows)
        return [summary | {"id": id, "changed": when} for id, when, summary in found if summary]

    def find(self, visitor: str, kind: Kind, id: str) -> Json | None:
        query = "SELECT body FROM documents WHERE visitor = ? AND kind = ? AND id = ?"
        with _failing_clearly():
            body = self._one(query, visitor, kind, id)
        if body is None:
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
        with _failing_clearly():
            found: str | None = self._one(query, visitor, kind, json.dumps(body))
        return found

    def require_room(self, visitor: str, kind: Kind) -> None:
        query = "SELECT count(*) FROM documents WHERE visitor = ? AND kind = ?"
        with _failing_clearly():
            count = self._one(query, visitor, kind)
        if count >= limits.KEPT[kind]:
            raise InputError(
                f"there is no room for another {_NOUNS[kind]}: the limit is {limits.KEPT[kind]} "
                "for each visitor, so delete one on the home page"
            )

    def save(self, visitor: str, kind: Kind, id: str, summary: Json, body: Json) -> None:
        row = (visitor, kind, id, time.time(), json.dumps(summary), json.dumps(body))
        with _failing_clearly():
            self._db.execute("REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?)", row)

    def delete(self, visitor: str, id: str) -> None:
        """A study and its review share an id, and go together."""
        with _failing_clearly():
            self._db.execute("DELETE FROM documents WHERE visitor = ? AND id = ?", (visitor, id))

    def close(self) -> None:
        self._db.close()


@contextmanager
def _failing_clearly() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise PlyforgeError(f"the server's database failed: {error}") from error
