"""The parts of `review` and `puzzles`: reading the games, showing reviews and writing them out."""

import itertools
import sys
import textwrap
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

import plyforge as pf
from plyforge.arena.entrants import read_entrant
from plyforge.cli.networks import how_to_get, offer_network
from plyforge.cli.output import emit, print_status, table_text
from plyforge.core.limits import Limits
from plyforge.core.specs import parse_spec
from plyforge.core.text import counted, printable
from plyforge.diagrams.pages import TextTable
from plyforge.files import user_path
from plyforge.nets.installed import NO_NETWORK, is_available
from plyforge.outputs import check_output, write_report
from plyforge.players.network_choice import is_open, pin_for, with_pin
from plyforge.records.reading import on_own_board
from plyforge.records.writing import SUFFIXES, encoded, format_of
from plyforge.review.journal import Journal
from plyforge.review.model import advice_for, annotated_for, judge_notes, sides_table, title
from plyforge.review.moves import cost_text, lesson, luck_line, luckiest
from plyforge.review.summary import (
    Summary,
    finding,
    mistakes_of,
    parts_table,
    player_among,
    report,
    sides_of,
)

T = TypeVar("T")

_NOTE_WIDTH = 100
_ROLLS_SHOWN = 3


def _print_safely(text: str) -> None:
    """Print a line that may quote a record, and so may hold control characters."""
    print_status(printable(text))


def open_journal(paths: Sequence[Path], spec: str, *settings: object) -> Journal:
    """The journal from which a review resumes. It is new if the engine's files have changed."""
    revision, scripts = None, []
    with suppress(OSError, pf.InputError):
        scripts = list(read_entrant(spec).sources.values())
        if value := parse_spec(spec).value:
            revision = user_path(value).stat().st_mtime_ns
    return Journal([path.resolve() for path in paths], spec, revision, *scripts, *settings)


def read_games(
    paths: Sequence[Path],
    game: pf.Game | None,
    number: int | None,
    own: Path | None,
    encoding: str | None,
) -> tuple[list[pf.GameRecord], int]:
    """The games that have moves, and how many of the paths could not be read.

    `own` is what this review wrote when it was stopped, which may lie in a folder that it reads.
    """
    records: list[pf.GameRecord] = []
    failures = []
    for path in paths:
        try:
            records += (
                [pf.read_record(path, game, number=number, encoding=encoding)]
                if number
                else pf.read_records(path, game, encoding=encoding)
            )
        except pf.RecordError as error:
            failures.append(error)
    if own is not None:
        records = [record for record in records if _file_of(record) != own.resolve()]
    played = [on_own_board(record) for record in records if record.moves]
    fatal = failures.pop() if failures and not played else None
    for message in [*(warning for record in records for warning in record.warnings), *failures]:
        _print_safely(f"warning: {message}")
    if not played:
        raise fatal or pf.InputError("these games have no moves to review")
    for record in records:
        if not record.moves:
            _print_safely(f"{_source(record)} is skipped: it has no moves.")
    return played, len(failures)


def _source(record: pf.GameRecord) -> str:
    return f"{record.place.file} #{record.place.game}"


def _file_of(record: pf.GameRecord) -> Path:
    return Path(record.place.file).resolve()


def games_of(name: str, records: list[pf.GameRecord]) -> tuple[str, list[pf.GameRecord]]:
    """The player's whole name, and their games."""
    name = player_among(records, name)
    played = [record for record in records if sides_of(name, record)]
    if others := len(records) - len(played):
        _print_safely(f"Skipping {counted(others, 'game')} that {name} did not play.")
    return name, played


def check_exports(
    records: list[pf.GameRecord],
    inputs: Sequence[Path],
    out: Path | None,
    html: Path | None,
    *,
    force: bool,
    own: Path | None,
) -> None:
    """Refuse, before the long work, what could not be written after it."""
    sources = {*(path.resolve() for path in inputs), *map(_file_of, records)}
    for target, suffixes in (out, SUFFIXES), (html, [".html", ".htm"]):
        if target is None:
            continue
        if target.resolve() in sources:
            raise pf.InputError(f"{target} is being reviewed, so it is not replaced")
        check_output(target, suffixes, force=force or target == own)
    if out is not None and html is not None and out.resolve() == html.resolve():
        raise pf.InputError("--out and --html name the same file")
    if out is not None:
        for _ in encoded(records, format_of(out)):
            pass


def resumed(
    load: Callable[[pf.GameRecord], T | None], records: list[pf.GameRecord]
) -> dict[int, T]:
    """What `load` finds of an earlier run's work, by the indices of the records."""
    done = {index: work for index, work in enumerate(map(load, records)) if work is not None}
    if done:
        print_status(f"Resuming: {len(done):,} of {counted(len(records), 'game')} done.")
    return done


def judges_for(
    records: list[pf.GameRecord],
    spec: str,
    limits: Limits,
    journal: Journal,
    *,
    effort: float = 1.0,
    may_offer: bool = False,
) -> dict[pf.Game, str]:
    """The judge's spec for each game, held to one network. A resumed review keeps its own."""
    parsed, specs = parse_spec(spec), {}
    for game in dict.fromkeys(record.game for record in records):
        earlier = journal.earlier_network(game)
        if may_offer and earlier is None and is_open(parsed, game):
            offer_network(game.name)
        pin = pin_for(parsed, game, limits, effort)
        if earlier is not None and earlier != pin:
            pin = _resumed_network(earlier, pin)
        journal.networks[game] = pin
        specs[game] = str(with_pin(parsed, game, pin))
    return specs


def _resumed_network(earlier: str, preferred: str) -> str:
    name = earlier.partition("@")[0]
    if not is_available(earlier):
        print_status(f"The network {name} has gone, so the games that it judged are done again.")
        return preferred
    judge = "no installed network" if earlier == NO_NETWORK else f"the network {name}"
    anew = f"--player best:network={preferred.partition('@')[0]} starts again with that"
    print_status(f"This review began with {judge}, and goes on so. {anew}.")
    return earlier


def players_for(
    records: list[pf.GameRecord], specs: Mapping[pf.Game, str], options: Mapping[str, object]
) -> Generator[pf.Player]:
    """A player for each record in turn. Records in a row share one if they can."""
    for game in dict.fromkeys(record.game for record in records):
        pf.player(specs[game], game, **options).close()  # refuses before the long work
    for game, alike in itertools.groupby(records, lambda record: record.game):
        with pf.player(specs[game], game, **options) as player:
            yield from (player for _ in alike)


@contextmanager
def progress_bar(number: int, games: int) -> Iterator[Callable[[int, int], None]]:
    """A bar at a terminal, and elsewhere a line for each game."""
    console, label = Console(stderr=True), f"Game {number:,} of {games:,}"
    if not console.is_terminal:
        print_status(label)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, moves: bar.update(task, completed=done, total=moves)


def print_review(review: pf.Review, name: str | None, top: int, as_json: bool) -> None:
    mistakes = mistakes_of(name, review)
    heading = f"{_source(review.record)}: {title(review)}"
    lines = [heading, *_indented(sides_table(review))]
    for move in mistakes[:top]:
        mover = review.record.game.side_name(move.state.to_move)
        lines.append(f"{move.label} ({mover}'s {move.verdict}) {cost_text(move)}.")
        lines += [f"    {line}" for line in lesson(move)]
    if len(mistakes) > top:
        lines.append(f"And {len(mistakes) - top} that cost less; --top lists more.")
    lines += [f"Luck: {luck_line(roll)}" for roll in luckiest(review.moves)[:_ROLLS_SHOWN]]
    if given := sum(move.given and not move.is_roll for move in review.moves):
        lines.append(f"Not judged: {counted(given, 'book or null move')}.")
    if not review.complete:
        lines.append(f"Stopped after {len(review.moves)} of {len(review.record.moves)} plies.")
    emit(as_json, review.to_json(), _paragraph(lines))


def print_conclusions(reviews: list[pf.Review], summaries: list[Summary], as_json: bool) -> None:
    for summary in summaries:
        lines = [finding(summary), *_indented(parts_table(summary))]
        for review, move in summary.worst:
            lines.append(f"{_source(review.record)}: {move.label} {cost_text(move)}.")
        emit(as_json, summary.to_json(), _paragraph(lines))
    advised = dict.fromkeys(review.record.game.name for review in reviews if advice_for(review))
    for note in [*judge_notes(reviews), *filter(None, map(how_to_get, advised))]:
        text = textwrap.fill(printable(note), _NOTE_WIDTH, break_long_words=False)
        print(text, file=sys.stderr if as_json else sys.stdout, flush=True)


def export(
    reviews: list[pf.Review],
    summaries: list[Summary],
    name: str | None,
    out: Path | None,
    html: Path | None,
    journal: Journal,
) -> None:
    """Nothing is said until both files are safe, since the terminal may have gone."""
    if not reviews:
        return
    if html is not None:
        write_report(html, report(reviews, summaries, name).encode(errors="replace"))
    if out is not None:
        pf.write_records(out, [annotated_for(review, format_of(out)) for review in reviews])
        journal.note_written(out)
    for file in filter(None, (html, out)):
        _print_safely(f"Wrote {file}.")


def _indented(table: TextTable) -> list[str]:
    rows = [list(map(printable, row)) for row in table.rows]
    return [f"  {line}" for line in table_text(table._replace(rows=rows)).splitlines()]


def _paragraph(lines: list[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)
