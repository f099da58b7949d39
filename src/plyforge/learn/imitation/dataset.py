"""The dataset: games that are read once into an SQLite file, to be sampled in any order.

Memory use does not grow with the number of games. A hash of a game's moves puts it in the training
split or the held-out split, so a game that is in the files twice cannot land in both.
"""

import functools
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

_HELD_OUT_EVERY = 32
_GAMES_PER_COMMIT = 500
_COLUMNS = "number INTEGER PRIMARY KEY, first INTEGER UNIQUE, start, moves, result, lead"
_SCHEMA = Schema(
    application_id=0,
    version=1,
    tables=[f"learning ({_COLUMNS})", f"held_out ({_COLUMNS})", "reading (json)"],
    if_foreign="{path} is another program's database; choose another folder",
    if_damaged="{path} is damaged ({cause}); delete it to read the records again",
    if_unusable="cannot use {path}: {cause}; the same command resumes the run",
)


class DatasetSplit:
    """The training or the held-out games. They are numbered from 0, and so are their positions."""

    def __init__(self, dataset: "GameDataset", table: str) -> None:
        self._dataset, self._table = dataset, table
        self.games = self.positions = 0
        if last := dataset.row(f"SELECT number, first FROM {table} ORDER BY number DESC LIMIT 1"):
            self.games, self.positions = last[0] + 1, last[1] + len(self.game(last[0]).moves)

    def add(self, game: TrainingGame) -> None:
        start, moves = self._dataset.text_of(game.start), game.moves
        packed = zlib.compress(moves.astype("<i8").tobytes(), 1)
        row = self.games, self.positions, start, packed, game.result, game.lead
        self._dataset.row(f"INSERT INTO {self._table} VALUES (?, ?, ?, ?, ?, ?)", *row)
        self.games, self.positions = self.games + 1, self.positions + len(moves)

    def game(self, number: int) -> TrainingGame:
        return self._fetch("number = ?", number)[0]

    def position(self, number: int) -> tuple[TrainingGame, int]:
        """The game that a position is in, and its ply there."""
        game, first = self._fetch("first <= ? ORDER BY first DESC LIMIT 1", number)
        with self._dataset.refusing_damage():
            if not 0 <= number - first < len(game.moves):
                raise ValueError(f"no game has position {number}")
        return game, number - first

    def _fetch(self, where: str, number: int) -> tuple[TrainingGame, int]:
        query = f"SELECT first, start, moves, result, lead FROM {self._table} WHERE {where}"
        with self._dataset.refusing_damage():
            first, start, packed, result, lead = self._dataset.row(query, int(number))
            moves = np.frombuffer(zlib.decompress(packed), "<i8").astype(np.int64)
            if result not in (1, 0, -1, None) or not isinstance(lead, int | float | None):
                raise ValueError("a game has an impossible result")
            return TrainingGame(self._dataset.state_of(str(start)), moves, result, lead), first


class GameDataset:
    """Reading can be stopped or killed at any time. `_cursor` records where it resumes."""

    def __init__(self, path: Path, game: CompiledGame) -> None:
        self.path, self.game = path, game
        self.state_of: Callable[[str], CompiledState] = functools.lru_cache(1024)(game.position)
        self._last_start = b"", ""
        self._database = Database.open(path, _SCHEMA)
        if self._database.is_empty:
            cursor = json.dumps({"files": 0, "games": 0, "skipped": {}, "examples": {}})
            self._database.create_tables(("INSERT INTO reading VALUES (?)", cursor))
        with self.refusing_damage():
            self._cursor = json.loads(self.row("SELECT json FROM reading")[0])
            self.skipped = SkippedGames(Counter(self._cursor["skipped"]), self._cursor["examples"])
            self._splits = DatasetSplit(self, "learning"), DatasetSplit(self, "held_out")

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

    def text_of(self, start: CompiledState) -> str:
        """A position's text. The last one is cached, since most games start alike."""
        if (memory := bytes(start._memory)) != self._last_start[0]:
            self._last_start = memory, start.position
        return self._last_start[1]

    @property
    def training(self) -> DatasetSplit:
        """If every game hashes to the held-out split, as a lone one may, that split is used."""
        return self._splits[self._splits[0].games == 0]

    @property
    def held_out(self) -> DatasetSplit:
        return self._splits[self._splits[0].games > 0]

    @property
    def games(self) -> int:
        return self.training.games + self.held_out.games

    def has_read(self, paths: Sequence[Path]) -> bool:
        return bool(self._cursor["files"] == len(paths))

    def read(
        self, paths: Sequence[Path], any_size: bool, should_continue: Callable[[], bool]
    ) -> None:
        """Add the games that have not been read yet, calling `should_continue` after each."""
        self.row("BEGIN")
        for path in paths[self._cursor["files"] :]:
            if not self._read_file(path, any_size, should_continue):
                break
            self._cursor |= {"files": self._cursor["files"] + 1, "games": 0}
        self._commit()

    def _read_file(self, path: Path, any_size: bool, should_continue: Callable[[], bool]) -> bool:
        known, seen = self._cursor["games"], 0

        def skip(reason: str, example: object) -> None:
            if seen >= known:
                self.skipped.add(reason, example)

        for seen, record in enumerate(usable_records(path, self.game, any_size, skip), 1):
            if seen > known:
                self._add(TrainingGame.of(record))
                self._cursor["games"] = seen
                if self.games % _GAMES_PER_COMMIT == 0:
                    self._commit()
                    self.row("BEGIN")
            if not should_continue() and self.games > 0:
                return False
        return True

    def _add(self, game: TrainingGame) -> None:
        is_held_out = zlib.crc32(game.moves.astype("<i8").tobytes()) % _HELD_OUT_EVERY == 0
        self._splits[is_held_out].add(game)

    def _commit(self) -> None:
        self._cursor |= {"skipped": self.skipped.counts, "examples": self.skipped.examples}
        self.row("UPDATE reading SET json = ?", json.dumps(self._cursor))
        self.row("COMMIT")


def shuffled(size: int, seed: int, first: int, count: int) -> list[int]:
    """`count` numbers, from index `first`, of an endless stream of permutations of `range(size)`.

    Each epoch walks with a stride of about the golden section of `size`. Any run of numbers is
    therefore spread evenly over the dataset, and the shuffle needs no state in a checkpoint.
    """
    numbers = []
    for index in range(first, first + count):
        start, step = _stride(size, seed, index // size)
        numbers.append((start + index * step) % size)
    return numbers


@functools.lru_cache(4)
def _stride(size: int, seed: int, epoch: int) -> tuple[int, int]:
    rng = np.random.default_rng([seed % 2**64, epoch])
    step = int(size * (math.sqrt(5) - 1) / 2) + int(rng.integers(-3, 4))
    while math.gcd(step, size) != 1:
        step += 1
    return int(rng.integers(size)), step
