"""The games to learn from, read once into an SQLite file so that they can be drawn in any order.

Memory stays flat however many there are. A game is held out or not by a hash of its moves, so no
game has positions on both sides of the split, even if it is in the files twice.
"""

import functools
import itertools
import json
import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.databases import Database, Schema
from plyforge.errors import PlyforgeError
from plyforge.learn.imitation.games import SkippedGames, TrainingGame, usable_records

ONE_HELD_OUT_IN = 32
_GAMES_A_COMMIT = 500
_COLUMNS = "number INTEGER PRIMARY KEY, first INTEGER UNIQUE, start, moves, result, lead"
_SCHEMA = Schema(
    application_id=0,
    version=1,
    tables=[f"learning ({_COLUMNS})", f"held_out ({_COLUMNS})", "reading (json)"],
    if_damaged="{path} is damaged ({cause}); delete it to read the records again",
    if_unusable="cannot use {path}: {cause}; the same command resumes the run",
)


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
        self._database = Database.open(path, _SCHEMA)
        if self._database.is_empty:
            place = json.dumps({"files": 0, "games": 0, "skipped": {}, "examples": {}})
            self._database.create_tables(("INSERT INTO reading VALUES (?)", place))
        with self.refusing_damage():
            self._place = json.loads(self.row("SELECT json FROM reading")[0])
            self.skips = SkippedGames(Counter(self._place["skipped"]), self._place["examples"])
            self._shelves = DatasetSplit(self, "learning"), DatasetSplit(self, "held_out")

    def close(self) -> None:
        self._database.close()

    def row(self, query: str, *values: object) -> Any:
        return next(iter(self._database.execute(query, *values)), None)

    @contextmanager
    def refusing_damage(self) -> Iterator[None]:
        """Report stored values that cannot be decoded as damage to the file."""
        try:
            yield
        except PlyforgeError:
            raise
        except (zlib.error, TypeError, KeyError, ValueError) as error:
            raise self._database.damage(error) from None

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
        self.row("BEGIN")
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
                    self.row("BEGIN")
            if not goes_on() and self.games > 0:
                return False
        return True

    def _add(self, lesson: TrainingGame) -> None:
        is_held_out = zlib.crc32(lesson.moves.astype("<i8").tobytes()) % ONE_HELD_OUT_IN == 0
        self._shelves[is_held_out].add(lesson)

    def _commit(self) -> None:
        self._place |= {"skipped": self.skips.counts, "examples": self.skips.examples}
        self.row("UPDATE reading SET json = ?", json.dumps(self._place))
        self.row("COMMIT")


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
