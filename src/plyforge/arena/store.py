"""A tournament's settings and games in SQLite. Each game is saved as it ends."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from plyforge.arena.entrants import WITH_IMPORTS
from plyforge.arena.games import PlayedGame
from plyforge.arena.results import Results
from plyforge.arena.schedule import EventSize, Schedule
from plyforge.arena.sprt import Sprt
from plyforge.arena.time_control import TimeControl
from plyforge.core.game import Game
from plyforge.databases import Database, Schema
from plyforge.errors import InputError, PlyforgeError
from plyforge.files import folder_lock

FILE_NAME = "results.sqlite"
_SCHEMA = Schema(
    application_id=int.from_bytes(b"PlyT"),
    version=2,
    tables=[
        "event (setting TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """games (
        number INTEGER PRIMARY KEY, round INTEGER NOT NULL, pair INTEGER NOT NULL,
        first TEXT NOT NULL, second TEXT NOT NULL, winner TEXT, reason TEXT NOT NULL,
        margin REAL, forfeit TEXT, position TEXT, moves TEXT NOT NULL,
        opening_plies INTEGER NOT NULL, seconds TEXT NOT NULL)""",
    ],
    if_foreign="{path} is not a plyforge tournament",
    # Version 2 adds the setting "grown from", without which the games' numbers would be misread.
    migrations={1: []},
)


class TournamentStore:
    """`settings` and `saved` are what the file held when it was opened. A new one has neither."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.settings: dict[str, Any] = {}
        self.saved: list[PlayedGame] = []
        if not database.is_empty:
            self._read()

    def _read(self) -> None:
        from plyforge.arena.store_validation import read_games, read_settings

        database = self._database
        database.check_integrity()
        database.connection.row_factory = sqlite3.Row
        # The games come first, so that the settings know every player even if the event is growing.
        games = database.execute("SELECT * FROM games ORDER BY number")
        settings = database.execute("SELECT setting, value FROM event")
        try:
            self.settings = read_settings(settings)
            self.saved = read_games(map(dict, games), self.settings["player"])
        except (ValueError, RecursionError):
            raise InputError(f"{database.path} is damaged") from None

    def begin(self, settings: Mapping[str, object]) -> None:
        """Store the settings of a tournament that is new or has grown: all of them, or none."""
        self._database.use_wal()
        if self._database.is_empty or changes(self.settings, settings):
            write_settings(self._database, "event", settings)

    def add(self, game: PlayedGame) -> None:
        row = vars(game) | {"moves": " ".join(game.moves), "seconds": json.dumps(game.seconds)}
        columns, places = ", ".join(row), ", ".join("?" * len(row))
        self._database.execute(f"INSERT INTO games ({columns}) VALUES ({places})", *row.values())


def write_settings(database: Database, table: str, settings: Mapping[str, object]) -> None:
    """Store each setting as JSON. An empty file is laid out, and an old one brought up to date."""
    write = f"INSERT OR REPLACE INTO {table} VALUES (?, ?)"
    rows = [(setting, json.dumps(value)) for setting, value in settings.items()]
    if database.is_empty:
        database.create_tables(*((write, *row) for row in rows))
    else:
        database.migrate()
        with database.transaction():
            database.execute_many(write, rows)


def changes(stored: dict[str, Any], wanted: Mapping[str, object]) -> list[str]:
    """How settings differ from the stored ones, in words."""
    return list(_changes(stored, json.loads(json.dumps(wanted))))


def _lacks_only_imports(before: object, now: object) -> bool:
    """An older release stored nothing of what a bot imports, so that cannot be compared."""
    return isinstance(now, str) and now.partition(WITH_IMPORTS)[0] == before


def _changes(old: dict[str, Any], new: dict[str, Any], within: str = "") -> Iterator[str]:
    for name in old | new:
        before, now = old.get(name), new.get(name)
        if isinstance(before, dict) and isinstance(now, dict):
            yield from _changes(before, now, f"{name}: ")
        elif before != now and not _lacks_only_imports(before, now):
            shown = ["not given" if value is None else value for value in (before, now)]
            yield f"{within}{name} was {shown[0]} and is now {shown[1]}"


@contextmanager
def open_store(folder: Path | None) -> Iterator[TournamentStore]:
    """Lock a folder and open its store. With no folder, the store is in memory."""
    with nullcontext() if folder is None else folder_lock(folder, "tournament"):
        path = Path(":memory:") if folder is None else folder / FILE_NAME
        with closing(Database.open(path, _SCHEMA)) as database:
            yield TournamentStore(database)


def read_store(folder: Path) -> tuple[dict[str, Any], list[PlayedGame]]:
    """The settings and the games so far of a tournament that may be running. It writes nothing."""
    path = folder.absolute() / FILE_NAME
    try:
        with Database.open_read_only(path, _SCHEMA) as database:
            store = TournamentStore(database)
    except InputError:
        raise
    except (OSError, PlyforgeError) as error:
        cause = getattr(error, "strerror", error.__cause__)
        raise InputError(f"cannot read {path}: {cause}") from None
    if not store.settings:
        raise InputError(f"the event in {folder} has not begun")
    return store.settings, store.saved


def read_results(folder: Path, open_game: Callable[[str, dict[str, Any]], Game]) -> Results:
    """The results so far of a stored tournament. `open_game` is given a name and its options."""
    settings, games = read_store(folder)
    return stored_results(open_game(settings["game"], settings["options"]), settings, games)


def stored_results(game: Game, settings: dict[str, Any], games: list[PlayedGame]) -> Results:
    sprt = Sprt(*settings["sprt"]) if settings["sprt"] else None
    control = TimeControl(**settings["time"])
    results = Results(game, stored_schedule(settings), control, settings["seed"], sprt=sprt)
    for played in games:
        results._add(played)
    return results


def stored_schedule(settings: dict[str, Any]) -> Schedule:
    names, earlier = list(settings["player"]), [EventSize(**s) for s in settings["grown from"]]
    return Schedule(settings["format"], names, settings["games"], settings["rounds"], earlier)
