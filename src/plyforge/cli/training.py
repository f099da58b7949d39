"""A self-play run at the terminal: a table that grows as it trains, and a summary at the end."""

import math
import shlex
import subprocess
import sys
import time
from datetime import timedelta

from plyforge.cli.output import print_status
from plyforge.core.text import counted
from plyforge.learn.runs import PLOT, Metrics, Run

_LINE_SECONDS = 10.0
_ROW = "{:>9} {:>9} {:>8} {:>10} {:>7} {:>6} {:>6}  {}"
_HEAD = ("Iteration", "Time", "Games", "Positions", "Policy", "Value", "Elo", "Without search")


class TrainingTable:
    """Prints a row on standard error for each rating or gate, and otherwise every few seconds."""

    def __init__(self) -> None:
        self._shown = -math.inf

    def update(self, line: Metrics) -> None:
        if self._shown == -math.inf:
            print_status(_ROW.format(*_HEAD))
        if "elo" in line or "gate_score" in line or time.monotonic() > self._shown + _LINE_SECONDS:
            print_status(_row(line))
            self._shown = time.monotonic()


def _row(line: Metrics) -> str:
    counts = (f"{line[key]:,}" for key in ("games", "positions"))
    losses = (f"{line[key]:.3f}" if key in line else "" for key in ("policy_loss", "value_loss"))
    elo = f"{line['elo']:+.0f}" if "elo" in line else ""
    cells = [line["iteration"], _time(line), *counts, *losses, elo, _match_results(line)]
    return _ROW.format(*cells).rstrip()


def _match_results(line: Metrics) -> str:
    fixed = [m for m in line.get("matches", []) if not m["opponent"].startswith("iteration ")]
    results = [f"{m['points'] / m['games']:.0%} v {m['opponent']}" for m in fixed]
    if "gate_score" in line:
        decision = "passed" if line["promoted"] else "failed"
        results.append(f"gate {line['gate_score']:.0%}, {decision}")
    return ", ".join(results)


def _time(line: Metrics) -> str:
    return str(timedelta(seconds=round(line["seconds"])))


def summary(run: Run) -> str:
    lines = run.metrics
    last, ratings = lines[-1], [line["elo"] for line in lines if "elo" in line]
    work = f"{counted(last['iteration'], 'iteration')} and {counted(last['games'], 'game')}"
    parts = [f"{work} in {_time(last)}."]
    if len(ratings) > 1:
        parts.append(f"Elo {ratings[0]:+.0f} to {ratings[-1]:+.0f}: {_sparkline(ratings)}")
    if run.settings["gate"] and not any(line.get("promoted") for line in lines):
        parts.append("No network has passed the gate yet, so the model is still the first one.")
    game, player = quoted(run.game), quoted(f"zero:{run.folder}")
    parts.append(f"Curves: {run.folder / PLOT}. The same command trains it further.")
    return "\n".join([*parts, f"Play it: plyforge play {game} --vs {player}"])


def quoted(word: str) -> str:
    """Quote a word for the shell. Windows' command prompt does not know single quotes."""
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)


def _sparkline(ratings: list[float]) -> str:
    bars, low = "▁▂▃▄▅▆▇█", min(ratings)
    span = max(ratings) - low or 1
    return "".join(bars[round((elo - low) / span * (len(bars) - 1))] for elo in ratings)
