"""An event's results in SQLite, each saved as its game ends."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from plyforge import databases
from plyforge.arena.games import PlayedGame
from plyforge.errors import InputError, PlyforgeError

FILE_NAME = "results.sqlite"
VERSION = 1
_LOCK_NAME = ".lock"
_APPLICATION = int.from_bytes(b"PlyT")
_SCHEMA = (
    "CREATE TABLE event (setting TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE games (
        number INTEGER PRIMARY KEY, round INTEGER NOT NULL, pair INTEGER NOT NULL,
        first TEXT NOT NULL, second TEXT NOT NULL, winner TEXT, reason TEXT NOT NULL,
        margin REAL, forfeit TEXT, position TEXT, moves TEXT NOT NULL,
        opening_plies INTEGER NOT NULL, seconds TEXT NOT NULL)""",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)


class TournamentStore:
    """`settings` is what makes this event the one it is, and `saved` the games that were found.

    A new event has no settings until `begin`.
    """

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database = database
        self._path = path
        self.settings: dict[str, Any] = {}
        self.saved: list[PlayedGame] = []
        database.row_factory = sqlite3.Row
        try:
            if self._number("SELECT count(*) FROM sqlite_master"):
                self._check_format()
                self._read()
        except InputError:
            raise
        except (ValueError, RecursionError):  # sqlite3's too, if its own message is garbled
            raise InputError(f"{path} is damaged") from None

    def _read(self) -> None:
        from plyforge.arena.store_validation import games_in, settings_in

        query = self._database.execute
        self.settings = settings_in(query("SELECT setting, value FROM event"))
        rows = map(dict, query("SELECT * FROM games ORDER BY number"))
        self.saved = games_in(rows, self.settings["player"])

    def _number(self, query: str) -> int:
        return int(self._database.execute(query).fetchone()[0])

    def _check_format(self) -> None:
        if self._number("PRAGMA application_id") != _APPLICATION:
            raise InputError(f"{self._path} is not a plyforge tournament")
        if (version := self._number("PRAGMA user_version")) != VERSION:
            raise InputError(f"{self._path} has format {version}; this plyforge reads {VERSION}")
        if self._database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
            raise InputError(f"{self._path} is damaged")

    def begin(self, settings: Mapping[str, object]) -> None:
        """Start the event, or resume it."""
        wanted = json.loads(json.dumps(settings))
        if self.settings and (changes := list(_changes(self.settings, wanted))):
            raise InputError(
                f"{self._path.parent} holds a different event ({'; '.join(changes[:3])}). "
                "Repeat its command to resume it, or choose another folder."
            )
        databases.save_quickly(self._database, self._path)
        if not self.settings:
            self._create(wanted)

    def _create(self, settings: dict[str, Any]) -> None:
        with self._database:
            self._database.execute("BEGIN")
            for statement in _SCHEMA:
                self._database.execute(statement)
            rows = [(setting, json.dumps(value)) for setting, value in settings.items()]
            self._database.executemany("INSERT INTO event VALUES (?, ?)", rows)
        self.settings = settings

    def add(self, game: PlayedGame) -> None:
        row = vars(game) | {"moves": " ".join(game.moves), "seconds": json.dumps(game.seconds)}
        places = ", ".join(f":{column}" for column in row)
        self._database.execute(f"INSERT INTO games ({', '.join(row)}) VALUES ({places})", row)


def _changes(old: dict[str, Any], new: dict[str, Any], within: str = "") -> Iterator[str]:
    for name in old | new:
        before, now = old.get(name), new.get(name)
        if isinstance(before, dict) and isinstance(now, dict):
            yield from _changes(before, now, f"{name}: ")
        elif before != now:
            shown = ["not given" if value is None else value for value in (before, now)]
            yield f"{within}{name} was {shown[0]} and is now {shown[1]}"


@contextmanager
def open_store(folder: Path | None) -> Iterator[TournamentStore]:
    """The store in a folder, kept from other runs meanwhile; without a folder, one in memory."""
    path = Path(folder or "", FILE_NAME)
    try:
        with ExitStack() as stack:
            if folder is None:
                database = sqlite3.connect(":memory:", isolation_level=None)
            else:
                stack.enter_context(folder_lock(folder, "tournament"))
                database = databases.connect(path, isolation_level=None)
            stack.enter_context(closing(database))
            yield TournamentStore(database, path)
    except sqlite3.Error as error:
        is_damaged = type(error) is sqlite3.DatabaseError
        raise (InputError if is_damaged else PlyforgeError)(f"cannot use {path}: {error}") from None


def read_store(folder: Path) -> tuple[dict[str, Any], list[PlayedGame]]:
    """The settings and the games so far of an event, which may be running. It changes nothing."""
    path = folder.absolute() / FILE_NAME
    try:
        with databases.reading(path) as database:
            store = TournamentStore(database, path)
            if not store.settings:
                raise InputError(f"the event in {folder} has not begun")
            return store.settings, store.saved
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def folder_lock(folder: Path, holder: str) -> closing[sqlite3.Connection]:
    """An empty database held exclusively: a lock that is portable, and dies with its process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(folder / _LOCK_NAME, timeout=1, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot use {folder} as the output folder: {cause}") from None
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"another {holder} is running in {folder}") from None
        raise InputError(f"cannot use {folder / _LOCK_NAME} as a lock: {error}") from None
    return closing(lock)
