"""The files that an event leaves in its folder. All are made afresh from the results."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from plyforge.arena.html_report import page
from plyforge.arena.names import spreadsheet_text
from plyforge.arena.results import Results
from plyforge.arena.tables import has_grid
from plyforge.core.game import Game
from plyforge.files import replacing
from plyforge.outputs import check_reports, has_checksums, writing_reports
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


def _names(game: Game) -> list[str]:
    tables = ["standings.csv", "cross-table.csv", "games.csv"]
    return [*tables, "report.html", f"games{record_suffix(game)}"]


def check_folder(folder: Path, game: Game, is_resumed: bool, force: bool) -> None:
    """Refuse to replace a file that is someone else's, or a report that has been edited.

    An event that was begun before reports had checksums cannot tell, and takes them as its own.
    """
    if has_checksums(folder) or not is_resumed:
        check_reports(folder, _names(game), force=force)
    if not is_resumed:
        with writing_reports(folder, []):  # from now on it can tell
            pass


def write_reports(results: Results, folder: Path) -> None:
    names = _names(results.game)
    standings_path, cross_path, games_path, page_path, records_path = map(folder.joinpath, names)
    standings = [[getattr(row, name) for name in _STANDING_COLUMNS] for row in results.standings]
    with writing_reports(folder, names):
        write_csv(standings_path, [_STANDING_COLUMNS, *standings])
        write_csv(cross_path, _grid(results) if has_grid(results) else _meetings(results))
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


def _grid(results: Results) -> Iterator[Row]:
    names = [row.name for row in results.standings]
    table = results.cross_table()
    yield ["name", *names]
    for name in names:
        yield [name, *(table[name, other][0] if (name, other) in table else "" for other in names)]


def _meetings(results: Results) -> Iterator[Row]:
    places = {row.name: place for place, row in enumerate(results.standings)}
    table = results.cross_table()
    yield ["name", "opponent", "points", "games"]
    for meeting in sorted(table, key=lambda meeting: places[meeting[0]]):
        yield [*meeting, *table[meeting]]


def _game_rows(results: Results) -> Iterator[Row]:
    yield [*_GAME_COLUMNS, "moves", "first_seconds", "second_seconds"]
    for game in results.games:
        facts = [getattr(game, name) for name in _GAME_COLUMNS]
        yield [*facts, " ".join(game.moves), *game.seconds]
