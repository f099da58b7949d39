"""An SPSA run at the terminal: its values while it runs, and a summary at the end."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from plyforge.arena.spsa.reports import PLOT_NAME
from plyforge.arena.spsa.results import SpsaResults
from plyforge.cli.output import print_status, table_text
from plyforge.core.text import ProgressLog, counted, printable
from plyforge.diagrams.pages import TextTable
from plyforge.errors import PlyforgeError

_NEAR_AN_END = 0.05  # of a range


def summary(results: SpsaResults, out: Path | None) -> str:
    start, tuned, rows, notes = results.start, results.values, [], []
    for option in results._options:
        name, value = printable(option.name), tuned[option.name]
        rows.append([name, f"{option.low:g}..{option.high:g}", str(start[option.name]), str(value)])
        if not _NEAR_AN_END < option.place(value) < 1 - _NEAR_AN_END:
            notes.append(f"{name} is near an end of its range, so its best may lie beyond.")
    if results.time_losses:
        notes.append(f"Games lost on time: {results.time_losses:,}. They count as losses.")
    saved = f"Plot: {out / PLOT_NAME}" if out else "Give --out DIR to keep the run and get a plot."
    return "\n".join(
        [
            f"SPSA, {counted(results.games, 'game')}\n",
            table_text(TextTable(["Option", "Range", "Start", "Tuned"], rows)),
            f"\nTuned player: {results.player}",
            *notes,
            "SPSA does not measure the gain. A tournament against the starting player does.",
            f"Seed {results.seed}. {saved}",
        ]
    )


@contextmanager
def live_values(out: Path | None) -> Iterator[Callable[[SpsaResults], None]]:
    """Show a run's progress on standard error, and its values if it is interrupted."""
    progress, so_far = ProgressLog(), None

    def update(results: SpsaResults) -> None:
        nonlocal so_far
        if so_far is None and results.games:
            print_status(f"Resuming after {results.games:,} games.")
        so_far = results
        values = printable(", ".join(f"{name}={value}" for name, value in results.values.items()))
        progress.update("%s", f"{results.games:,} of {results.planned:,} games: {values}")

    try:
        with redirect_stdout(sys.stderr):  # Ray prints to stdout
            yield update
    except (KeyboardInterrupt, PlyforgeError, OSError):
        if so_far is not None and so_far.games:
            resume = " The same command resumes it." if out else ""
            print_status(f"\n{summary(so_far, out)}\nThe run was interrupted.{resume}")
        raise
