"""A tournament at the terminal: live standings while it runs, and a summary at the end."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from datetime import timedelta
from pathlib import Path

import rich.table
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from plyforge.arena import tables
from plyforge.arena.entrants import HUMAN, read_entrants
from plyforge.arena.results import Results
from plyforge.cli.output import print_status, table_text
from plyforge.core.game import Outcome
from plyforge.errors import PlyforgeError

_LIVE_SECONDS = 0.5
_LINE_SECONDS = 10.0
# Rating a large field is slow, so the pause between redraws is at least this many times their cost.
_PAUSE_PER_REDRAW = 20
_MAX_CROSS_TABLE_PLAYERS = 16


def summary(results: Results, out: Path | None) -> str:
    standings = results.standings
    parts = [tables.title(results), table_text(tables.standings_table(standings))]
    if 2 < len(standings) <= _MAX_CROSS_TABLE_PLAYERS or (len(standings) > 2 and out is None):
        key = "" if tables.has_grid(results) else f"{tables.cross_table_key(results)}\n"
        parts.append(key + table_text(tables.cross_table(results, standings)))
    if (forfeits := tables.forfeits_table(results)).rows:
        parts.append(table_text(forfeits))
    saved = f"Report: {out / 'report.html'}" if out else "Give --out DIR to keep games and logs."
    parts.append("\n".join([*tables.notes(results, standings), f"Seed {results.seed}. {saved}"]))
    return "\n\n".join(parts)


@contextmanager
def live_standings(players: Sequence[str], out: Path | None) -> Iterator[Callable[[Results], None]]:
    """Show a tournament's progress on standard error, and its standings if it is interrupted."""
    entrants = read_entrants(players, on_skip=lambda path, cause: None)  # the tournament logs them
    progress = _LiveStandings(any(entrant.spec.kind == HUMAN for entrant in entrants))
    try:
        with redirect_stdout(sys.stderr), closing(progress):  # Ray prints to stdout
            yield progress.update
    except (KeyboardInterrupt, PlyforgeError, OSError):
        if progress.results is not None and progress.results.games:
            resume = " The same command resumes it." if out else ""
            print_status(f"\n{summary(progress.results, out)}\nThe event was interrupted.{resume}")
        raise


class _LiveStandings:
    """It draws only between games, so that it takes no time from a clock in this process."""

    def __init__(self, has_human: bool) -> None:
        self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
        self.results: Results | None = None
        self._has_human = has_human
        self._started = self._due = -math.inf
        self._resumed = 0

    def update(self, results: Results) -> None:
        now = time.monotonic()
        is_live = self._live.console.is_terminal and not self._has_human
        if self.results is None:
            self.results, self._started, self._resumed = results, now, len(results.games)
            if self._resumed:
                print_status(f"Resuming after {self._resumed:,} games.")
        elif self._has_human:
            print_status(_last_game(results))
        if now >= self._due or self._has_human:
            if is_live:
                self._live.start()
                self._live.update(self._display(results), refresh=True)
            else:
                print_status(self._line(results))
            usual = _LIVE_SECONDS if is_live else _LINE_SECONDS
            self._due = now + max(usual, _PAUSE_PER_REDRAW * (time.monotonic() - now))

    def close(self) -> None:
        self._live.stop()

    def _count(self, results: Results) -> str:
        done, total = len(results.games), results.planned
        if results.sprt is not None:
            return f"{done:,} games"
        if done in (self._resumed, total):
            return f"{done:,} of {total:,} games"
        left = (time.monotonic() - self._started) * (total - done) / (done - self._resumed)
        return f"{done:,} of {total:,} games, {timedelta(seconds=round(left))} to go"

    def _line(self, results: Results) -> str:
        top = results.standings[0]
        lead = f"; {top.name} leads with +{top.wins} ={top.draws} -{top.losses}"
        test = f"; {results.sprt}" if results.sprt else ""
        return self._count(results) + (lead + test if results.games else "")

    def _display(self, results: Results) -> Group:
        share = len(results.games) / results.planned
        if results.sprt is not None:
            test = results.sprt
            share = max(share, test.llr / test.lower, test.llr / test.upper)
        bar = rich.table.Table.grid(padding=(0, 2))
        bar.add_row(ProgressBar(1, share, width=30), Text(self._count(results)))
        room = max(self._live.console.height - 5, 1)
        table = table_text(tables.standings_table(results.standings[:room]))
        return Group(bar, Text(table, no_wrap=True), Text(str(results.sprt or "")))


def _last_game(results: Results) -> str:
    played = results.games[-1]
    state = played.replayed(results.game)
    outcome = Outcome(played.winner, played.reason, played.margin)
    ending = "Both forfeit" if played.is_double_forfeit else results.game.describe(outcome)
    return f"\n{state.draw()}\n{played.first} v {played.second}: {ending}"
