"""The index of one file: its games, and the positions of their main lines, in SQLite.

Positions are added a *segment* of games at a time, sorted by key. So the table only grows at its
end, and the cost of a game does not rise with the size of the file. A search looks in each segment.
"""

import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from plyforge import __version__
from plyforge.core.dice import count_moves
from plyforge.core.game import SIDES, Game, State
from plyforge.core.options import Value
from plyforge.core.text import printable
from plyforge.databases import Database, Schema
from plyforge.errors import InputError
from plyforge.records.model import GameRecord, tree_of
from plyforge.records.tags import UNKNOWN
from plyforge.web.matching import folded, search_words

OpenGame = Callable[[str, Mapping[str, Value]], Game]
"""Takes a game's key and its options."""

DRAW = 2
"""A winner is this, the number of a side, or None if the result is unknown."""
FAULTS_KEPT = 100
_TAG_LETTERS = 200
_FAILED = "the file's index cannot be used: {cause}"  # visitors see it, so it has no path
_SCHEMA = Schema(
    application_id=int.from_bytes(b"PlyI"),
    version=1,
    tables=[
        "progress (made_by TEXT NOT NULL, body TEXT NOT NULL)",
        """games (
        number INTEGER PRIMARY KEY, game TEXT NOT NULL, first TEXT NOT NULL, second TEXT NOT NULL,
        event TEXT NOT NULL, date TEXT NOT NULL, result TEXT NOT NULL, plies INTEGER NOT NULL,
        is_cut INTEGER NOT NULL, folded_players TEXT NOT NULL, folded_event TEXT NOT NULL)""",
        "records (number INTEGER PRIMARY KEY, body BLOB NOT NULL)",
        "faults (message TEXT NOT NULL)",
        "segments (segment INTEGER PRIMARY KEY)",
        """positions (
        segment INTEGER, key INTEGER, number INTEGER, move TEXT, ply INTEGER, winner INTEGER,
        PRIMARY KEY (segment, key, number, move)) WITHOUT ROWID""",
    ],
    if_foreign=_FAILED.format(cause="it is damaged"),
    if_damaged=_FAILED,
    if_unusable=_FAILED,
)
_AT_POSITION = """FROM positions WHERE segment IN (SELECT segment FROM segments)
    AND key IN (SELECT value FROM json_each(?))"""


class DamagedIndexError(InputError):
    """The index must be made again."""


class IndexProgress(NamedTuple):
    """First the games are read and listed, and then their positions are indexed."""

    stage: Literal["reading", "indexing", "ready"] = "reading"
    found: int = 0
    """The games that were met, readable or not, which is also the number of the last."""
    listed: int = 0
    indexed: int = 0
    faults: int = 0
    games: Mapping[str, str] = {}
    """The key of each game that the file has, in order, with the revision of a user's rules."""


class ListedGame(NamedTuple):
    number: int
    game: str
    first: str
    second: str
    event: str
    date: str
    result: str
    plies: int
    is_cut: bool
    """Whether an illegal move ends it early."""
    ply: int | None
    """Where it first reaches the position that was searched for."""


class GameIndex:
    """Each change is one transaction, which includes the progress that it makes."""

    def __init__(self, database: Database) -> None:
        self._db = database

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Self]:
        try:
            with closing(Database.open(path, _SCHEMA)) as database:
                yield cls(database)
        except InputError as error:
            if isinstance(error.__cause__, sqlite3.Error):
                raise DamagedIndexError(str(error)) from None
            raise

    def begin(self) -> IndexProgress:
        """The progress so far. Raises InputError if another release, with other keys, made it."""
        self._db.use_wal()
        if self._db.is_empty:
            insert = "INSERT INTO progress VALUES (?, ?)"
            self._db.create_tables((insert, __version__, json.dumps(IndexProgress())))
        body = self._db.value("SELECT body FROM progress WHERE made_by = ?", __version__)
        try:
            return IndexProgress(*json.loads(body))
        except (ValueError, TypeError):
            raise self._db.damage("it is out of date") from None

    # Writing

    @contextmanager
    def _advancing(self, progress: IndexProgress) -> Iterator[None]:
        with self._db.connection:
            self._db.execute("BEGIN IMMEDIATE")
            yield
            self._db.execute("UPDATE progress SET body = ?", json.dumps(progress))
            self._db.execute("COMMIT")

    def add_games(
        self, records: Mapping[int, GameRecord], faults: Iterable[str], progress: IndexProgress
    ) -> None:
        """List these games under their numbers, and note what could not be read."""
        with self._advancing(progress):
            for number, record in records.items():
                row = (number, *_listing(record))
                self._db.execute(f"INSERT INTO games VALUES ({', '.join('?' * len(row))})", *row)
                self._db.execute("INSERT INTO records VALUES (?, ?)", number, _packed(record))
            for message in faults:
                insert = "INSERT INTO faults SELECT ? WHERE (SELECT count(*) FROM faults) < ?"
                self._db.execute(insert, printable(message), FAULTS_KEPT)

    def add_positions(self, rows: list[tuple[Any, ...]], progress: IndexProgress) -> None:
        """Add rows from `positions_of` as one segment."""
        segment = progress.indexed
        with self._advancing(progress):
            self._db.execute("INSERT OR IGNORE INTO segments VALUES (?)", segment)
            insert = f"INSERT OR IGNORE INTO positions VALUES ({segment}, ?, ?, ?, ?, ?)"
            self._db.execute_many(insert, sorted(rows))  # of a repeated move, the first is kept

    # Reading

    def numbers(self) -> list[int]:
        return [number for (number,) in self._db.execute("SELECT number FROM games ORDER BY 1")]

    def record(self, number: int, open_game: OpenGame) -> GameRecord:
        body = self._db.value("SELECT body FROM records WHERE number = ?", number)
        if body is None:
            raise InputError(f"game {number} of the file has not been read")
        try:
            key, options, position, tags, rows, warnings = json.loads(zlib.decompress(body))
        except (zlib.error, ValueError, TypeError):
            raise DamagedIndexError(_FAILED.format(cause=f"game {number} is damaged")) from None
        game = open_game(key, options)
        start = game.start() if position is None else game.position(position)
        return GameRecord(start, tags, tree_of(rows), warnings)

    def first_record(self, open_game: OpenGame) -> GameRecord:
        return self.record(self._db.value("SELECT min(number) FROM games") or 1, open_game)

    def faults(self) -> list[str]:
        return [message for (message,) in self._db.execute("SELECT message FROM faults")]

    def search(
        self, player: str, event: str, state: State | None, rows: range
    ) -> tuple[int, list[ListedGame]]:
        """How many games match, and those of them that are in `rows`, in the file's order."""
        source, values = "(SELECT *, NULL AS ply FROM games)", list[object]()
        if state is not None:
            reaching = f"SELECT number, min(ply) AS ply {_AT_POSITION} GROUP BY number"
            source, values = (
                f"({reaching}) JOIN games USING (number)",
                [json.dumps([*_keys(state)])],
            )
        source += " WHERE 1"
        for column, query in ("folded_players", player), ("folded_event", event):
            words = search_words(query)
            source += f" AND instr({column}, ?)" * len(words)
            values += words
        page = f"SELECT {', '.join(ListedGame._fields)} FROM {source} ORDER BY number LIMIT ?, ?"
        found = self._db.execute(page, *values, rows.start, len(rows))
        count = self._db.value(f"SELECT count(*) FROM {source}", *values)
        return count, list(map(ListedGame._make, found))

    def moves_from(self, state: State) -> tuple[int, Sequence[tuple[str, int | None, int]]]:
        """How many games reach a position, and how many have each next move and winner.

        Moves that are alike because the position is symmetric are all given as one of them.
        """
        keys = _keys(state)
        wanted = json.dumps([*keys])
        games = self._db.value(f"SELECT count(DISTINCT number) {_AT_POSITION}", wanted)
        query = f"SELECT key, move, winner, count(*) {_AT_POSITION} AND move != '' GROUP BY 1, 2, 3"
        return games, [
            (max((here.get(move, move) for here in keys[key]), key=_farthest), winner, count)
            for key, move, winner, count in self._db.execute(query, wanted)
        ]


def _keys(state: State) -> dict[int, list[Mapping[str, str]]]:
    """A position's key in each of its orientations, with the ways to turn their moves back."""
    keys, rules = defaultdict(list), _rules_key(state.game)
    for turned, moves in state.orientations():
        keys[turned.book_key() ^ rules].append(moves)
    return keys


def _farthest(move: str) -> tuple[str, int, str]:
    """The greatest is the point nearest the upper right, where Go's games begin by custom."""
    return move[:1], len(move), move


def _rules_key(game: Game) -> int:
    """One file may hold several games, whose empty boards may have the same key.

    A game with a record format of its own has all that matters in its positions.
    """
    options = {} if game.description.record_format else game.options
    return zlib.crc32(repr((game.name, options)).encode())


def positions_of(number: int, record: GameRecord) -> list[tuple[Any, ...]]:
    """A row for each position of the main line. The last has no move."""
    outcome, rules = record.outcome, _rules_key(record.game)
    winner = outcome and (DRAW if outcome.winner is None else SIDES.index(outcome.winner))
    line = zip(record.states(), [*record.moves, ""], strict=True)
    return [
        (state.book_key() ^ rules, number, move, ply, winner)
        for ply, (state, move) in enumerate(line)
    ]


def changed_options(game: Game) -> dict[str, Value]:
    options = game.origin.options
    return {o.name: options[o.name] for o in game.origin.declared if options[o.name] != o.default}


def _listing(record: GameRecord) -> tuple[object, ...]:
    tags = (record.tags.get(name, "") for name in ("Event", "Date", "Result"))
    first, second, event, date, result = (
        "" if text in UNKNOWN else printable(text[:_TAG_LETTERS])
        for text in (*record.players, *tags)
    )
    shown = record.game.name, first, second, event, date.strip("?./-"), result
    is_cut = "illegal-move" in record._faults
    plies = count_moves(record.states()) if record.game.has_chance else len(record.moves)
    return *shown, plies, is_cut, folded(f"{first}\n{second}"), folded(event)


def _packed(record: GameRecord) -> bytes:
    """JSON is many times quicker to write and to read than the record's own format."""
    game = record.game
    position = None if record.start is game.start() else record.start.position
    rules = game.name, changed_options(game), position
    body = *rules, record.tags, record.root._rows(), record.warnings
    return zlib.compress(json.dumps(body).encode(), 1)
