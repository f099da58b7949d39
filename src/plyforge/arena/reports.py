"""The reports in a tournament's folder: CSV tables, an HTML page and the games' records."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from plyforge.arena.html_report import html_report
from plyforge.arena.results import Results
from plyforge.arena.tables import has_grid
from plyforge.core.game import Game
from plyforge.files import replacing
from plyforge.outputs import check_reports, has_checksums, writing_reports
from plyforge.records import record_suffix, write_records

Row = Sequence[object]

_STANDING_COLUMNS = "name,games,points,wins,draws,losses,forfeits,elo,elo_low,elo_high"
_GAME_COLUMNS = "number,round,first,second,winner,reason,margin,forfeit,position,opening_plies"


def report_names(game: Game) -> list[str]:
    tables = ["standings.csv", "cross-table.csv", "games.csv"]
    return [*tables, "report.html", f"games{record_suffix(game)}"]


def check_folder(folder: Path, names: Iterable[str], is_resumed: bool, force: bool) -> None:
    """Refuse to replace a file that is someone else's, or a report that has been edited.

    An event that is resumed in a folder with no list of checksums takes the reports as its own.
    """
    if has_checksums(folder) or not is_resumed:
        check_reports(folder, names, force=force)
    if not is_resumed:
        with writing_reports(folder, []):  # starts the list of checksums
            pass


def write_reports(results: Results, folder: Path) -> None:
    names = report_names(results.game)
    standings_path, cross_path, games_path, page_path, records_path = map(folder.joinpath, names)
    columns = _STANDING_COLUMNS.split(",")
    with writing_reports(folder, names):
        write_csv(standings_path, [columns, *map(attrgetter(*columns), results.standings)])
        write_csv(cross_path, _grid_rows(results) if has_grid(results) else _pairing_rows(results))
        write_csv(games_path, _game_rows(results))
        with replacing(page_path) as stream:
            stream.write(html_report(results).encode())
        write_records(records_path, results.records())


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_escape_formula, row) for row in rows)
    # Excel needs a byte-order mark to read UTF-8, but it trips up simpler readers.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    with replacing(path) as stream:
        stream.write(text.getvalue().encode(encoding))


def _escape_formula(cell: object) -> object:
    """Keep a spreadsheet from running a player's name or message as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _grid_rows(results: Results) -> Iterator[Row]:
    names = [row.name for row in results.standings]
    table = results.cross_table()
    yield ["name", *names]
    for name in names:
        yield [name, *(table[name, other][0] if (name, other) in table else "" for other in names)]


def _pairing_rows(results: Results) -> Iterator[Row]:
    places = {row.name: place for place, row in enumerate(results.standings)}
    table = results.cross_table()
    yield ["name", "opponent", "points", "games"]
    for pairing in sorted(table, key=lambda pairing: places[pairing[0]]):
        yield [*pairing, *table[pairing]]


def _game_rows(results: Results) -> Iterator[Row]:
    columns = _GAME_COLUMNS.split(",")
    yield [*columns, "moves", "first_seconds", "second_seconds"]
    for game in results.games:
        yield [*attrgetter(*columns)(game), " ".join(game.moves), *game.seconds]
