"""plyforge's SQLite files: opening them, checking their format, and reporting their errors.

A write-ahead log (WAL) makes commits quick and lets other processes read meanwhile. It needs memory
that is shared through a file, which a network drive cannot give. So it is used only on a disk that
is known to be local, and the slower rollback journal is used elsewhere.
"""

import ctypes
import os
import re
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, Self
from urllib.parse import quote

from plyforge.errors import InputError, PlyforgeError

_LOCAL_FILE_SYSTEMS = re.compile(
    "bcachefs|btrfs|ecryptfs|exfat|ext[234]|f2fs|fuseblk|jfs|ntfs3|overlay|tmpfs|vfat|xfs|zfs"
)
_LOCAL_DRIVES = (2, 3, 6)  # removable, fixed and in memory, as Windows numbers them
_MOUNTS = Path("/proc/self/mounts")
_APPLICATION_ID_PREFIX = int.from_bytes(b"Ply")
_BUSY_SECONDS = 60.0  # without a WAL, a reader and a writer wait for each other
# The result codes that blame the disk or another process, and not the file's contents.
_NOT_DAMAGE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)


@dataclass(frozen=True)
class Schema:
    """One kind of database: its identity, its tables, and the wording of its errors."""

    application_id: int
    version: int
    tables: Sequence[str]
    if_foreign: str = "{path} is another program's database"
    if_damaged: str = "{path} is damaged ({cause})"
    if_unusable: str = "cannot use {path}: {cause}"
    migrations: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For each earlier version that is still read, the statements that make it the next."""


class Database:
    """A connection to a file that is either empty or has the schema's identity and a known version.

    Any other file is refused before anything is written to it. Damage is raised as an InputError
    and trouble with the disk as a PlyforgeError, each with SQLite's own error as its `__cause__`.
    """

    def __init__(self, connection: sqlite3.Connection, path: Path, schema: Schema) -> None:
        self.connection, self.path, self._schema = connection, path, schema
        self.is_empty = not self.value("SELECT count(*) FROM sqlite_master")
        if self.is_empty:
            return
        version = self.value("PRAGMA user_version")
        if self.value("PRAGMA application_id") != schema.application_id or version == 0:
            raise InputError(schema.if_foreign.format(path=path))
        if version != schema.version and version not in schema.migrations:
            raise InputError(f"{path} has format {version}; this plyforge reads {schema.version}")

    @classmethod
    def open(cls, path: Path, schema: Schema, *, exclusive: bool = False) -> Self:
        """Open a file for writing. Each statement commits at once unless a BEGIN precedes it.

        An `exclusive` connection keeps every lock that it takes, and waits only a second for one.
        """
        timeout = 1 if exclusive else _BUSY_SECONDS
        with _translating_errors(path, schema), ExitStack() as on_failure:
            if not is_local(path):
                _leave_wal_mode(path, timeout)
            connection = sqlite3.connect(
                path, timeout, isolation_level=None, check_same_thread=False
            )
            on_failure.callback(connection.close)
            if exclusive:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            database = cls(connection, path, schema)
            on_failure.pop_all()
        return database

    @classmethod
    @contextmanager
    def open_read_only(cls, path: Path, schema: Schema) -> Iterator[Self]:
        """Open a file that another process may be writing, and change nothing.

        The reader of a WAL makes files beside it. Where that cannot work, a copy is read.
        """
        with _translating_errors(path, schema), ExitStack() as stack:
            source = path.absolute()
            if not (is_local(path) and os.access(source.parent, os.W_OK)) and _is_in_wal_mode(path):
                source = Path(stack.enter_context(tempfile.TemporaryDirectory()), path.name)
                shutil.copyfile(path, source)
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path}-wal", f"{source}-wal")
            connection = sqlite3.connect(f"{uri(source)}?mode=ro", _BUSY_SECONDS, uri=True)
            yield cls(stack.enter_context(closing(connection)), path, schema)

    def execute(self, statement: str, *values: object) -> list[Any]:
        """Run one statement, and return all its rows."""
        with _translating_errors(self.path, self._schema):
            return self.connection.execute(statement, values).fetchall()

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with _translating_errors(self.path, self._schema):
            self.connection.executemany(statement, rows)

    def value(self, query: str, *values: object) -> Any:
        """The first column of a query's first row, or None if it has no rows."""
        rows = self.execute(query, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's statements take effect, or none."""
        with _translating_errors(self.path, self._schema), self.connection:
            self.execute("BEGIN IMMEDIATE")
            yield

    def create_tables(self, *inserts: Sequence[Any]) -> None:
        """Lay out an empty file in one transaction. Each insert is a statement and its values."""
        with self.transaction():
            for table in self._schema.tables:
                self.execute(f"CREATE TABLE {table}")
            for insert in inserts:
                self.execute(*insert)
            self.execute(f"PRAGMA application_id = {self._schema.application_id}")
            self.execute(f"PRAGMA user_version = {self._schema.version}")
        self.is_empty = False

    def migrate(self) -> None:
        """Bring a file of an earlier version up to date, in one transaction."""
        with self.transaction():
            for version in range(self.value("PRAGMA user_version"), self._schema.version):
                for statement in self._schema.migrations[version]:
                    self.execute(statement)
                self.execute(f"PRAGMA user_version = {version + 1}")

    def check_integrity(self) -> None:
        """Read every page, and refuse the file if one is damaged."""
        if self.value("PRAGMA quick_check") != "ok":
            raise InputError(f"{self.path} is damaged")

    def use_wal(self) -> None:
        """Make commits quick, by switching to a write-ahead log if the disk is local."""
        if is_local(self.path):
            self.execute("PRAGMA journal_mode = WAL")
        self.execute("PRAGMA synchronous = NORMAL")

    def damage(self, cause: object) -> InputError:
        """The error for stored values that make no sense."""
        return InputError(self._schema.if_damaged.format(path=self.path, cause=cause))

    def close(self) -> None:
        self.connection.close()


def result_code(error: BaseException | None) -> int:
    """SQLite's primary result code for an error, or 0 if it has none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _translating_errors(path: Path, schema: Schema) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite may quote a garbled schema
        if result_code(error) in _NOT_DAMAGE:
            raise PlyforgeError(schema.if_unusable.format(path=path, cause=error)) from error
        raise InputError(schema.if_damaged.format(path=path, cause=error)) from error


def _leave_wal_mode(path: Path, timeout: float) -> None:
    """Switch a file of ours that was moved to a network drive to the rollback journal."""
    with closing(sqlite3.connect(path, timeout)) as alone:
        alone.execute("PRAGMA locking_mode = EXCLUSIVE")  # which needs no shared memory
        if alone.execute("PRAGMA application_id").fetchone()[0] >> 8 == _APPLICATION_ID_PREFIX:
            alone.execute("PRAGMA journal_mode = DELETE").fetchall()


def uri(path: PurePath) -> str:
    """Unlike `as_uri`, it keeps a Windows server's name in the path: SQLite refuses a host."""
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), "/:")


def is_local(path: Path) -> bool:
    """False for a network drive, and wherever there is no way to tell."""
    path = Path(os.path.realpath(path))
    if sys.platform == "win32":
        return ctypes.windll.kernel32.GetDriveTypeW(path.anchor) in _LOCAL_DRIVES
    kinds = _mounted()
    nearest = next((kinds[place] for place in (path, *path.parents) if place in kinds), "")
    return _LOCAL_FILE_SYSTEMS.fullmatch(nearest) is not None


def _mounted() -> dict[Path, str]:
    """The kind of file system at each of Linux's mount points, whose spaces are given in octal."""
    kinds = {}
    with suppress(OSError):
        for line in _MOUNTS.read_bytes().splitlines():
            _, place, kind, *_ = line.split(b" ")
            place = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), place)
            kinds[Path(os.fsdecode(place))] = os.fsdecode(kind)
    return kinds


def _is_in_wal_mode(path: Path) -> bool:
    """Bytes 18 and 19 of the header are both 2 in WAL mode."""
    with path.open("rb") as stream:
        return stream.read(20)[18:] == b"\2\2"
