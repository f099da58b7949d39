"""Opening lines from game records, from a list with one on each line, or from a table."""

import csv
import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from plyforge.core.game import Game, State
from plyforge.core.text import printable
from plyforge.errors import InputError, MoveError
from plyforge.files import os_errors_as
from plyforge.records.decoding import decoded
from plyforge.records.model import GameRecord
from plyforge.records.reading import read_records

_log = logging.getLogger("plyforge")

LIST_SUFFIXES = (".epd", ".fen", ".sfen", ".txt", "")
TABLE_SUFFIXES = (".tsv", ".csv")
_MOVE_NUMBER = re.compile(r"(?<!\S)\d+\.+")
_RESULTS = ("*", "1-0", "0-1", "1/2-1/2")
_WHOLE_NUMBER = re.compile(r"(\d{1,15})(?:[.,]0{1,2})?", re.ASCII)


class Opening(NamedTuple):
    """Moves from a position, or from the start if `position` is None."""

    position: str | None = None
    moves: tuple[str, ...] = ()

    def state(self, game: Game) -> State:
        start = game.start() if self.position is None else game.position(self.position)
        return start.play_all(self.moves)


class OpeningEntry(NamedTuple):
    """An opening as its source has it: the moves are not yet checked. `place` is for errors."""

    place: str
    opening: Opening
    name: str = ""
    weight: int = 1
    is_game: bool = False  # it goes on beyond the opening


def read_opening_entries(path: Path, game: Game) -> Iterator[OpeningEntry]:
    """The file's suffix says what kind of source it is. A folder holds records."""
    suffix = ".folder" if path.is_dir() else path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        return _from_table(path)
    if suffix in LIST_SUFFIXES:
        return parse_opening_entries(_lines(path), game, f"{path}, ")
    return _from_games(path, game)


def parse_opening_entries(
    lines: Iterable[str], game: Game, source: str = ""
) -> Iterator[OpeningEntry]:
    """Moves from the start, or a position, on each line."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            moves = _moves_in(line)
            is_position = not _are_legal(moves, game) and _is_position(line, moves, game)
            opening = Opening(position=line) if is_position else Opening(moves=moves)
            yield OpeningEntry(f"{source}line {number}", opening)


def _moves_in(text: str) -> tuple[str, ...]:
    words = _MOVE_NUMBER.sub(" ", text).split()
    return tuple(words[:-1] if words and words[-1] in _RESULTS else words)


def _are_legal(moves: tuple[str, ...], game: Game) -> bool:
    try:
        game.start().play_on().play_all(moves)
    except MoveError:
        return False
    return True


def _is_position(line: str, moves: tuple[str, ...], game: Game) -> bool:
    """A line that is neither is taken for moves if it begins with one, for the better error."""
    try:
        game.position(line)
    except InputError:
        return not _are_legal(moves[:1], game)
    return True


def _from_games(path: Path, game: Game) -> Iterator[OpeningEntry]:
    """The main lines of game records. One with a name and no result is a row of an ECO table."""
    for number, record in enumerate(read_records(path, game), 1):
        for warning in record.warnings:
            _log.warning("%s", warning)
        start = record.start.with_settings_of(game.start())
        if start is None:
            raise InputError(f"{path}, game {number} is not on the board of {game.spec}")
        moves = itertools.takewhile(lambda move: not game.is_null_move(move), record.moves)
        opening = Opening(None if start == game.start() else start.position, tuple(moves))
        name = _name_in(record) if record.outcome is None else ""
        yield OpeningEntry(f"{path}, game {number}", opening, name, is_game=not name)


def _name_in(record: GameRecord) -> str:
    code, *parts = (record.tags.get(tag, "").strip("? ") for tag in ("ECO", "Opening", "Variation"))
    return _full_name(code, ": ".join(filter(None, parts)))


def _full_name(code: str, name: str) -> str:
    shown = printable(f"{code} {name}")
    return " ".join(shown.split()) if name else ""


def _from_table(path: Path) -> Iterator[OpeningEntry]:
    """The rows of a table, such as ECO's or the checkers ballots. Barred ones are left out."""
    for place, row in _rows(path):
        moves = _moves_in(row.get("moves", row.get("pgn", "")))
        if not moves or row.get("deck", "").lower() == "barred":
            continue
        weight = _WHOLE_NUMBER.fullmatch(row.get("weight") or "1")
        if weight is None:
            raise InputError(f"{place}: a weight is a whole number, not {row['weight']!r}")
        name = _full_name(row.get("eco", ""), row.get("name", ""))
        yield OpeningEntry(place, Opening(None, moves), name, int(weight[1]))


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    lines = _lines(path)
    try:
        first, delimiter, head = _heading(path, lines)
        rows = csv.reader(
            (line + "\n" for line in lines[first:]), delimiter=delimiter, skipinitialspace=True
        )
        for cells in rows:
            row = dict(zip(head, map(str.strip, cells), strict=False))
            if [cell.lower() for cell in row.values()] != head:
                yield f"{path}, line {first + rows.line_num}", row
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}") from None


def _heading(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of the line that names the columns, what separates them, and their names."""
    for number, line in enumerate(lines, 1):
        for delimiter in "\t,;|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            head = [name.strip().lower() for name in cells]
            if {"moves", "pgn"} & set(head):
                return number, delimiter, head
    raise InputError(f"{path} needs a first line that names a column 'moves' or 'pgn'")


def _lines(path: Path) -> list[str]:
    with os_errors_as(f"cannot read {path}"), path.open("rb") as file:
        return "".join(decoded(file.read)).splitlines()
