"""The files that an event leaves in its folder. All are made afresh from the results."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from plyforge.arena.names import spreadsheet_text
from plyforge.arena.page import page
from plyforge.arena.results import Results
from plyforge.core.game import Game
from plyforge.errors import InputError
from plyforge.files import replacing
from plyforge.records import record_suffix, write_records

Row = Sequence[object]

_STANDING_COLUMNS = (
    *("name", "games", "points", "wins", "draws", "losses", "forfeits"),
    *("elo", "elo_low", "elo_high"),
)
_GAME_COLUMNS = (
    *("number", "round", "first", "second", "winner", "reason", "margin", "forfeit"),
    *("position", "opening_plies"),
)


def _paths(folder: Path, game: Game) -> list[Path]:
    names = ("standings.csv", "cross-table.csv", "games.csv", "report.html")
    return [folder / name for name in (*names, f"games{record_suffix(game)}")]


def refuse_to_overwrite(folder: Path, game: Game) -> None:
    """Before a new event: files with the reports' names are someone else's."""
    for path in _paths(folder, game):
        if path.exists():
            raise InputError(f"this event would overwrite {path}; choose another folder")


def write_reports(results: Results, folder: Path) -> None:
    standings_path, cross_path, games_path, page_path, records_path = _paths(folder, results.game)
    standings = [[getattr(row, name) for name in _STANDING_COLUMNS] for row in results.standings]
    write_csv(standings_path, [_STANDING_COLUMNS, *standings])
    write_csv(cross_path, _cross_rows(results))
    write_csv(games_path, _game_rows(results))
    with replacing(page_path) as stream:
        stream.write(page(results).encode())
    write_records(records_path, results.records())


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    text = io.StringIO()
    safe = ([spreadsheet_text(c) if isinstance(c, str) else c for c in row] for row in rows)
    csv.writer(text).writerows(safe)
    # Excel needs a byte-order mark to read UTF-8, but it trips up simpler readers.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    with replacing(path) as stream:
        stream.write(text.getvalue().encode(encoding))


def _cross_rows(results: Results) -> Iterator[Row]:
    names = [row.name for row in results.standings]
    table = results.cross_table()
    yield ["name", *names]
    for name in names:
        yield [name, *(table[name, other][0] if (name, other) in table else "" for other in names)]


def _game_rows(results: Results) -> Iterator[Row]:
    yield [*_GAME_COLUMNS, "moves", "first_seconds", "second_seconds"]
    for game in results.games:
        facts = [getattr(game, name) for name in _GAME_COLUMNS]
        yield [*facts, " ".join(game.moves), *game.seconds]
