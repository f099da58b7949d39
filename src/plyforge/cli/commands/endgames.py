from __future__ import annotations

import contextlib
import dataclasses
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import Batch, GameSpec, Json
from plyforge.cli.output import emit
from plyforge.cli.positions import PositionOptions

if TYPE_CHECKING:
    from plyforge.solve.tablebase import Endgames

_SECONDS_BETWEEN_REDRAWS, _SECONDS_BETWEEN_LINES = 0.1, 5.0


def command(
    game: GameSpec,
    setup: PositionOptions,
    pieces: Annotated[
        int | None, Option(metavar="N", help="Build the tables for up to this many pieces.")
    ] = None,
    folder: Annotated[
        Path | None,
        Option(
            "--dir",
            "--out",
            metavar="DIR",
            help="The tables' folder: for checkers, if not $PLYFORGE_ENDGAMES or your data "
            "folder; for chess, one with Syzygy tables.",
        ),
    ] = None,
    threads: Annotated[
        int | None, Option(metavar="N", help="Threads to build with; by default, all cores.")
    ] = None,
    batch: Batch = None,
    as_json: Json = False,
) -> None:
    """Build endgame tables, list them, or look a position up in them."""
    from plyforge.solve.tablebase.catalog import build_endgames, require_endgames

    rules = pf.game(game)
    if batch is None:
        setup.state(rules)  # a mistake in the position should not wait for the build
    if pieces is None:
        tables = require_endgames(rules, folder)
    else:
        with _progress() as show:
            tables = build_endgames(rules, pieces, folder, threads=threads, on_progress=show)
    if batch is None and setup == PositionOptions():
        _list(tables, as_json)
    else:
        setup.for_each_state(rules, batch, as_json, lambda state: _look_up(tables, state, as_json))


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """Redraw one line in a terminal, and add a line now and then to a log."""
    in_place = sys.stderr.isatty()
    started = due = 0.0

    def show(done: int, total: int) -> None:
        nonlocal started, due
        now = time.perf_counter()
        started = started or now
        if now >= due or done == total:
            due = now + (_SECONDS_BETWEEN_REDRAWS if in_place else _SECONDS_BETWEEN_LINES)
            line = f"Building the tables: {100 * done // total}% after {now - started:.0f} s"
            print(line, end="\r" if in_place else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    except KeyboardInterrupt:
        print("\nThe finished tables are kept: run the same command to go on.", file=sys.stderr)
        raise
    if in_place and started:
        print(file=sys.stderr)


def _list(tables: Endgames, as_json: bool) -> None:
    from rich.filesize import decimal

    def line(pieces: object, *rest: object) -> str:
        return f"{pieces:>6}" + "".join(f"{cell:>15}" for cell in rest)

    summaries = tables.summary()
    if not as_json:
        print(f"Tables in {tables.folder}\n{line(*dataclasses.asdict(summaries[0]))}")
    for summary in summaries:
        *counts, size = dataclasses.astuple(summary)
        text = line(*(f"{count:,}" for count in counts), decimal(size))
        emit(as_json, dataclasses.asdict(summary) | {"folder": str(tables.folder)}, text)


def _look_up(tables: Endgames, state: pf.State, as_json: bool) -> None:
    analysis = tables._require_verdict(state)
    distance = None if analysis.score.result == "draw" else tables.distance(state)
    lines = [f"{state.game.side_name(state.to_move)} to move: {analysis.score}"]
    lines.append(f"Best move: {state.label(analysis.move)}")
    if distance is not None:
        lines.append(f"Plies to the next {tables._zeroing_moves} or end of the game: {distance}")
        lines.append(f"Line: {' '.join(state.labels(analysis.pv))}")
    emit(as_json, analysis.to_json() | {"distance": distance}, "\n".join(lines))
