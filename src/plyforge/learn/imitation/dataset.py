"""The games to learn from, read once into an SQLite file so that they can be drawn in any order.

Memory stays flat however many there are. A game is held out or not by a hash of its moves, so no
game has positions on both sides of the split, even if it is in the files twice.
"""

import functools
import itertools
import json
import math
import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from plyforge import databases
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.errors import InputError, PlyforgeError
from plyforge.learn.imitation.games import SkippedGames, TrainingGame, usable_records

FORMAT = 1
ONE_HELD_OUT_IN = 32
_GAMES_A_COMMIT = 500
_DISK_TROUBLE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
)
_COLUMNS = "number INTEGER PRIMARY KEY, first INTEGER UNIQUE, start, moves, result, lead"


class DatasetSplit:
    """One side of the split. Its games are numbered from 0, and so are all their positions."""

    def __init__(self, corpus: "GameDataset", table: str) -> None:
        self._corpus, self._table = corpus, table
        self.games = self.positions = 0
        if last := corpus.row(f"SELECT number, first FROM {table} ORDER BY number DESC LIMIT 1"):
            self.games, self.positions = last[0] + 1, last[1] + len(self.lesson(last[0]).moves)

    def add(self, lesson: TrainingGame) -> None:
        start, moves = self._corpus.text_of(bytes(lesson.start._memory), lesson.start), lesson.moves
        packed = zlib.compress(moves.astype("<i8").tobytes(), 1)
        row = self.games, self.positions, start, packed, lesson.result, lesson.lead
        with self._corpus.refusing_damage():
            self._corpus.row(f"INSERT INTO {self._table} VALUES (?, ?, ?, ?, ?, ?)", *row)
        self.games, self.positions = self.games + 1, self.positions + len(moves)

    def lesson(self, number: int) -> TrainingGame:
        return self._fetch("number = ?", number)[0]

    def position(self, number: int) -> tuple[TrainingGame, int]:
        """The game that a position is in, and its ply there."""
        lesson, first = self._fetch("first <= ? ORDER BY first DESC LIMIT 1", number)
        with self._corpus.refusing_damage():
            if not 0 <= number - first < len(lesson.moves):
                raise ValueError(f"no game has position {number}")
        return lesson, number - first

    def _fetch(self, where: str, number: int) -> tuple[TrainingGame, int]:
        query = f"SELECT first, start, moves, result, lead FROM {self._table} WHERE {where}"
        with self._corpus.refusing_damage():
            first, start, packed, result, lead = self._corpus.row(query, int(number))
            moves = np.frombuffer(zlib.decompress(packed), "<i8").astype(np.int64)
            if result not in (1, 0, -1, None) or not isinstance(lead, int | float | None):
                raise ValueError("a game has an impossible result")
            return TrainingGame(self._corpus.state_of(str(start)), moves, result, lead), first


class GameDataset:
    """Reading may stop at any time, or be killed, and goes on from there."""

    def __init__(self, path: Path, game: CompiledGame) -> None:
        self.path, self.game = path, game
        self.state_of: Callable[[str], CompiledState] = functools.lru_cache(1024)(game.position)
        self._last_start = b"", ""
        with self.refusing_damage():
            self._database = databases.connect(path)
            self._lay_out()
            self._place = json.loads(self.row("SELECT json FROM reading")[0])
            self.skips = SkippedGames(Counter(self._place["skipped"]), self._place["examples"])
            self._shelves = DatasetSplit(self, "learning"), DatasetSplit(self, "held_out")

    def _lay_out(self) -> None:
        version = self.row("PRAGMA user_version")[0]
        if version == 0 and self.row("SELECT count(*) FROM sqlite_master")[0]:
            self.close()
            raise InputError(f"{self.path} is another program's database; choose another folder")
        if version == 0:
            place = json.dumps({"files": 0, "games": 0, "skipped": {}, "examples": {}})
            self._database.executescript(
                f"BEGIN; CREATE TABLE learning ({_COLUMNS}); CREATE TABLE held_out ({_COLUMNS});"
                f"CREATE TABLE reading (json); INSERT INTO reading VALUES ('{place}');"
                f"PRAGMA user_version = {FORMAT}; COMMIT;"
            )
        elif version != FORMAT:
            raise InputError(f"{self.path} has format {version}, and this plyforge reads {FORMAT}")

    def close(self) -> None:
        self._database.close()

    def row(self, query: str, *values: object) -> Any:
        return self._database.execute(query, values).fetchone()

    @contextmanager
    def refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DISK_TROUBLE:
                raise self._damage(error) from None
            raise PlyforgeError(
                f"cannot use {self.path}: {error}; the same command resumes the run"
            ) from None
        except PlyforgeError:
            raise
        except (sqlite3.DatabaseError, zlib.error, TypeError, KeyError, ValueError) as error:
            raise self._damage(error) from None

    def _damage(self, error: Exception) -> InputError:
        return InputError(f"{self.path} is damaged ({error}); delete it to read the records again")

    def text_of(self, memory: bytes, start: CompiledState) -> str:
        if memory != self._last_start[0]:
            self._last_start = memory, start.position
        return self._last_start[1]

    @property
    def learning(self) -> DatasetSplit:
        """If all the games are ones to hold out, as a lone one may be, they are learnt from."""
        return self._shelves[self._shelves[0].games == 0]

    @property
    def held_out(self) -> DatasetSplit:
        return self._shelves[self._shelves[0].games > 0]

    @property
    def games(self) -> int:
        return self.learning.games + self.held_out.games

    def has_read(self, paths: Sequence[Path]) -> bool:
        return bool(self._place["files"] == len(paths))

    def read(self, paths: Sequence[Path], any_size: bool, goes_on: Callable[[], bool]) -> None:
        """Add the games of `paths` that are not yet in. `goes_on` is asked after each."""
        for path in paths[self._place["files"] :]:
            if not self._read_file(path, any_size, goes_on):
                break
            self._place |= {"files": self._place["files"] + 1, "games": 0}
        self._commit()

    def _read_file(self, path: Path, any_size: bool, goes_on: Callable[[], bool]) -> bool:
        known, seen = self._place["games"], 0

        def skip(reason: str, example: object) -> None:
            if seen >= known:
                self.skips.note(reason, example)

        for seen, record in zip(
            itertools.count(1), usable_records(path, self.game, any_size, skip)
        ):
            if seen > known:
                self._add(TrainingGame.of(record))
                self._place["games"] = seen
                if self.games % _GAMES_A_COMMIT == 0:
                    self._commit()
            if not goes_on() and self.games > 0:
                return False
        return True

    def _add(self, lesson: TrainingGame) -> None:
        is_held_out = zlib.crc32(lesson.moves.astype("<i8").tobytes()) % ONE_HELD_OUT_IN == 0
        self._shelves[is_held_out].add(lesson)

    def _commit(self) -> None:
        self._place |= {"skipped": self.skips.counts, "examples": self.skips.examples}
        with self.refusing_damage():
            self.row("UPDATE reading SET json = ?", json.dumps(self._place))
            self._database.commit()


def shuffled(size: int, seed: int, first: int, count: int) -> list[int]:
    """Part of an endless stream that goes through `range(size)` again and again, in new orders.

    A round steps by about the golden section of `size`, so any stretch of it is spread evenly over
    the whole, and nothing needs to be remembered.
    """
    numbers = []
    for turn in range(first, first + count):
        start, step = _stride(size, seed, turn // size)
        numbers.append((start + turn * step) % size)
    return numbers


@functools.lru_cache(4)
def _stride(size: int, seed: int, lap: int) -> tuple[int, int]:
    chance = np.random.default_rng([seed % 2**64, lap])
    step = int(size * (math.sqrt(5) - 1) / 2) + int(chance.integers(-3, 4))
    while math.gcd(step, size) != 1:
        step += 1
    return int(chance.integers(size)), step
