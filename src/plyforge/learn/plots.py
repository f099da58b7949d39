"""Plots of the metrics of training runs: Elo ratings, losses and accuracies."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from plyforge.core.options import unknown
from plyforge.errors import InputError, OptionError
from plyforge.files import StrPath, user_path
from plyforge.learn.runs import Metrics, read_run
from plyforge.outputs import check_output, write_report

if TYPE_CHECKING:
    from matplotlib.axes import Axes


# Each choice of x-axis, with its key in the metrics and the number to divide that by.
AXES = {
    "minutes": ("seconds", 60),
    "cpu-minutes": ("cpu_seconds", 60),
    "games": ("games", 1),
    "positions": ("positions", 1),
    "steps": ("steps", 1),
}
_SUFFIXES = (".png", ".svg", ".pdf")
_COLUMNS = 3


def plot(
    runs: StrPath | Iterable[StrPath], out: StrPath, x: str = "minutes", *, force: bool = False
) -> Path:
    """Draw the ratings, losses and accuracies of training runs in a .png, .svg or .pdf file.

    A file that is not an earlier plot is replaced only with `force`.
    """
    from matplotlib.figure import Figure

    path = user_path(out)
    check_output(path, _SUFFIXES, force=force)
    if x not in AXES:
        raise unknown("axis", x, AXES)
    histories = _histories([runs] if isinstance(runs, str | os.PathLike) else runs)
    keys = curves(line for lines in histories.values() for line in lines)
    columns = min(len(keys), _COLUMNS)
    rows = -(-len(keys) // columns)
    figure = Figure(figsize=(4.5 * columns, 3.2 * rows), layout="constrained")
    for number, key in enumerate(keys, 1):
        _draw(figure.add_subplot(rows, columns, number), histories, key, x)
    figure.axes[0].legend()
    figure.savefig(picture := io.BytesIO(), format=path.suffix[1:].lower() or None)
    try:
        write_report(path, picture.getvalue())
    except PermissionError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return path


def _histories(folders: Iterable[StrPath]) -> dict[str, list[Metrics]]:
    """Each run's metrics under its folder's name, or under its path if two names are the same."""
    runs = [read_run(folder) for folder in folders]
    if not runs:
        raise OptionError("there is no run to plot")
    are_distinct = len({run.name for run in runs}) == len(runs)
    return {run.name if are_distinct else str(run.folder): run.metrics for run in runs}


def curves(lines: Iterable[Metrics]) -> list[str]:
    """The names of the metrics that are worth a plot."""
    present = dict.fromkeys(key for line in lines for key in line)
    measures = [key for key in present if key.endswith(("_loss", "_accuracy", "_share"))]
    return [k for k in ("elo", "champion_elo", *measures, "game_length") if k in present] or ["elo"]


def _draw(axes: "Axes", histories: dict[str, list[Metrics]], key: str, x: str) -> None:
    x_key, unit = AXES[x]
    for name, lines in histories.items():
        lines = [line for line in lines if key in line and x_key in line]
        xs = [line[x_key] / unit for line in lines]
        label = " " + name.replace("$", r"\$")  # matplotlib gives meanings to $ and a leading _
        marker = "." if key.endswith("elo") or len(lines) == 1 else ""
        (curve,) = axes.plot(xs, [line[key] for line in lines], label=label, marker=marker)
        if key.endswith("elo"):
            lows, highs = (
                [line[end if end in line else key] for line in lines]
                for end in (f"{key}_low", f"{key}_high")
            )
            axes.fill_between(xs, lows, highs, color=curve.get_color(), alpha=0.15, linewidth=0)
    axes.set(title="Elo, without search" if key == "elo" else key.replace("_", " "), xlabel=x)
    axes.grid(alpha=0.3)
