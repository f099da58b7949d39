"""The reports in an SPSA run's folder: each option's path, as a table and as a plot."""

from collections.abc import Iterator
from pathlib import Path

from plyforge.arena.reports import Row, write_csv
from plyforge.arena.spsa.results import SpsaResults
from plyforge.files import replacing
from plyforge.outputs import writing_reports

REPORT_NAMES = TABLE_NAME, PLOT_NAME = "spsa.csv", "spsa.png"
_COLUMNS = 3
_MAX_POINTS = 2000


def write_spsa_reports(results: SpsaResults, folder: Path) -> None:
    with writing_reports(folder, REPORT_NAMES):
        write_csv(folder / TABLE_NAME, _rows(results))
        _write_plot(folder / PLOT_NAME, results)


def _rows(results: SpsaResults) -> Iterator[Row]:
    start = results.start
    yield ["games", *start]
    yield [0, *start.values()]
    for count, step in enumerate(results.steps, 1):
        yield [2 * count, *(float(f"{step.values[name]:.9g}") for name in start)]


def _write_plot(path: Path, results: SpsaResults) -> None:
    """A panel for each option. It spans the range, so that a small wander looks small."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    options, tuned = results._options, results.values
    path_of_values = [results.start, *(step.values for step in results.steps)]
    last = len(results.steps)
    shown = [*range(0, last, last // _MAX_POINTS + 1), last]
    columns = min(len(options), _COLUMNS)
    rows = -(-len(options) // columns)
    figure = Figure(figsize=(4.5 * columns, 3.2 * rows), layout="constrained")
    for number, option in enumerate(options, 1):
        axes, name = figure.add_subplot(rows, columns, number), option.name
        axes.axhline(option.start, color="grey", linestyle="--", linewidth=1)
        axes.plot([2 * step for step in shown], [path_of_values[step][name] for step in shown])
        if option.is_logarithmic and option.high >= 10 * option.low:
            axes.set_yscale("log")
            if option.high <= 1000 * option.low:
                axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set_title(f"{name}: from {option.start:g} to {tuned[name]:g}", parse_math=False)
        axes.set(xlabel="games", xlim=(0, max(results.planned, results.games)))
        axes.set_ylim(option.low, option.high)
        axes.grid(alpha=0.3)
    with replacing(path) as stream:
        figure.savefig(stream, format="png")
