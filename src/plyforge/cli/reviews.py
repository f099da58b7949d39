"""The parts of `plyforge review`: reading the games, showing reviews and writing them out."""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

import plyforge as pf
from plyforge.cli.columns import table_text
from plyforge.cli.output import emit, require_writable
from plyforge.core.words import printable
from plyforge.diagrams.pages import Table
from plyforge.files import replacing
from plyforge.records.writing import SUFFIXES, encoded, format_of
from plyforge.review import wording
from plyforge.review.judging import on_own_board
from plyforge.review.summary import Summary, mistakes_of


def gather(
    paths: Sequence[Path], game: pf.Game | None, number: int | None
) -> tuple[list[pf.GameRecord], int]:
    """The games that have moves, and how many of the paths could not be read."""
    records: list[pf.GameRecord] = []
    failures = []
    for path in paths:
        try:
            records += (
                [pf.read_record(path, game, number=number)]
                if number
                else pf.read_records(path, game)
            )
        except pf.RecordError as error:
            failures.append(error)
    played = [on_own_board(record) for record in records if record.moves]
    fatal = failures.pop() if failures and not played else None
    for message in [*(warning for record in records for warning in record.warnings), *failures]:
        print(f"warning: {message}", file=sys.stderr)
    if not played:
        raise fatal or pf.InputError("these games have no moves to review")
    return played, len(failures)


def check_exports(
    records: list[pf.GameRecord], inputs: Sequence[Path], out: Path | None, html: Path | None
) -> None:
    """Refuse, before the long work, what could not be written after it."""
    sources = {path.resolve() for path in (*inputs, *(Path(r.place.file) for r in records))}
    for target, suffixes in (out, SUFFIXES), (html, [".html", ".htm"]):
        if target is None:
            continue
        if target.resolve() in sources:
            raise pf.InputError(f"{target} is being reviewed, so it is not replaced")
        require_writable(target, suffixes)
    if out is not None and html is not None and out.resolve() == html.resolve():
        raise pf.InputError("--out and --html name the same file")
    if out is not None:
        for _ in encoded(records, format_of(out)):
            pass


def judges(
    records: list[pf.GameRecord], spec: str, threads: int | None, seed: int | None
) -> Iterator[tuple[pf.GameRecord, pf.Player]]:
    """Each record, with a player of its game. Records in a row share one if they can."""
    for game in dict.fromkeys(record.game for record in records):
        pf.player(spec, game, threads=threads, seed=seed).close()  # refuses before the long work
    for game, alike in itertools.groupby(records, lambda record: record.game):
        with pf.player(spec, game, threads=threads, seed=seed) as judge:
            judge.prepare()
            yield from ((record, judge) for record in alike)


@contextmanager
def progress(number: int, games: int) -> Iterator[Callable[[int, int], None]]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(f"Game {number} of {games}", total=None)
        yield lambda done, moves: bar.update(task, completed=done, total=moves)


def print_review(review: pf.Review, name: str | None, top: int, as_json: bool) -> None:
    mistakes = mistakes_of(name, review)
    heading = f"{wording.source(review)}: {wording.title(review)}"
    lines = [heading, *_indented(wording.sides_table(review))]
    for move in mistakes[:top]:
        mover = review.record.game.side_name(move.side)
        lines.append(f"{move.label} ({mover}'s {move.verdict}) {wording.cost(move)}.")
        lines.append(f"    Better: {wording.better_line(move)}")
    if len(mistakes) > top:
        lines.append(f"And {len(mistakes) - top} that cost less; --top lists more.")
    if not review.complete:
        lines.append(f"Stopped after {len(review.moves)} of {len(review.record.moves)} plies.")
    emit(as_json, review.to_json(), _paragraph(lines))


def print_summaries(summaries: list[Summary], as_json: bool) -> None:
    for summary in summaries:
        lines = [wording.finding(summary), *_indented(wording.parts_table(summary))]
        for review, move in summary.worst:
            lines.append(f"{wording.source(review)}: {move.label} {wording.cost(move)}.")
        emit(as_json, summary.to_json(), _paragraph(lines))


def export(
    reviews: list[pf.Review],
    summaries: list[Summary],
    name: str | None,
    out: Path | None,
    html: Path | None,
) -> None:
    from plyforge.review.page import page

    if reviews and html is not None:
        with replacing(html) as stream:
            stream.write(page(reviews, summaries, name).encode(errors="replace"))
        print(f"Wrote {html}.", file=sys.stderr)
    if reviews and out is not None:
        pf.write_records(out, [review.annotated() for review in reviews])
        print(f"Wrote {out}.", file=sys.stderr)


def _indented(table: Table) -> list[str]:
    rows = [list(map(printable, row)) for row in table.rows]
    return [f"  {line}" for line in table_text(table._replace(rows=rows)).splitlines()]


def _paragraph(lines: list[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)
