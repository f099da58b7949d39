"""An SPSA run's settings and steps in SQLite. Each step is saved as its game pair ends."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import astuple
from pathlib import Path
from typing import Any

from plyforge.arena.spsa.optimiser import SpsaStep
from plyforge.arena.store import write_settings
from plyforge.databases import Database, Schema
from plyforge.files import folder_lock

FILE_NAME = "spsa.sqlite"
_SCHEMA = Schema(
    application_id=int.from_bytes(b"PlyS"),
    version=1,
    tables=[
        "run (setting TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """steps (
        step INTEGER PRIMARY KEY, pair INTEGER NOT NULL UNIQUE, plus TEXT NOT NULL,
        minus TEXT NOT NULL, points REAL NOT NULL, time_losses INTEGER NOT NULL,
        after TEXT NOT NULL)""",
    ],
    if_foreign="{path} is not a plyforge SPSA run",
)
_COLUMNS = ("pair", "plus", "minus", "points", "time_losses", "after")


class SpsaStore:
    """`settings` and `saved` are what the file held when it was opened. A new one has neither."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.settings: dict[str, Any] = {}
        self.saved: list[SpsaStep] = []
        if not database.is_empty:
            self._read()

    def _read(self) -> None:
        from plyforge.arena.store_validation import read_spsa  # pydantic is slow to import

        database = self._database
        database.check_integrity()
        settings = database.execute("SELECT setting, value FROM run")
        steps = database.execute(f"SELECT {', '.join(_COLUMNS)} FROM steps ORDER BY step")
        try:
            self.settings, self.saved = read_spsa(settings, steps)
        except (ValueError, RecursionError):
            raise database.damage("it holds values that no run could have") from None

    def begin(self, settings: Mapping[str, object]) -> None:
        """Store the settings with which the run starts or goes on."""
        self._database.use_wal()
        write_settings(self._database, "run", settings)

    def add(self, step: SpsaStep) -> None:
        row = [json.dumps(cell) if isinstance(cell, dict) else cell for cell in astuple(step)]
        columns, places = ", ".join(_COLUMNS), ", ".join("?" * len(row))
        self._database.execute(f"INSERT INTO steps ({columns}) VALUES ({places})", *row)


@contextmanager
def open_spsa_store(folder: Path | None) -> Iterator[SpsaStore]:
    """Lock a folder and open its store. With no folder, the store is in memory."""
    with nullcontext() if folder is None else folder_lock(folder, "SPSA run or tournament"):
        path = Path(":memory:") if folder is None else folder / FILE_NAME
        with closing(Database.open(path, _SCHEMA)) as database:
            yield SpsaStore(database)
