"""The HTML report: one file with no script, which fetches nothing."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from plyforge.arena import tables
from plyforge.arena.results import Results, Standing
from plyforge.diagrams.pages import page_html, table_html

_STYLE = """
svg { max-width: 100%; height: auto } tr:hover td { background: #f2f6fb }
"""
# The plot, in pixels: names on the left, a row for each player, and the scale below.
_WIDTH, _LEFT, _RIGHT, _ROW, _SCALE_HEIGHT = 800, 230, 770, 26, 46
_MAX_LABEL_LENGTH = 28
_COLOUR = "#1f5fa8"


def html_report(results: Results) -> str:
    standings = results.standings
    zero = f"{results.anchor.name} is fixed" if results.anchor else "The mean is zero"
    about = f"Logistic Elo with 95% intervals. {zero}. Seed {results.seed}."
    forfeits = tables.forfeits_table(results)
    parts = [
        table_html(tables.standings_table(standings)),
        *(f"<p>{escape(note)}</p>" for note in tables.notes(results, standings)),
        f"<h2>Ratings</h2><p>{escape(about)}</p>{_plot(standings)}",
        f"<h2>Cross-table</h2><p>{tables.cross_table_key(results)}</p>",
        table_html(tables.cross_table(results, standings)),
        f"<h2>Forfeits</h2>{table_html(forfeits)}" if forfeits.rows else "",
    ]
    return page_html(tables.title(results), _STYLE, parts)


def _plot(standings: Sequence[Standing]) -> str:
    """An SVG with a dot for each rating, and a bar for its interval."""
    rated = [row for row in standings if row.rated_games] or standings
    ticks = _ticks(min(row.elo_low for row in rated), max(row.elo_high for row in rated))
    height = _ROW * len(rated) + _SCALE_HEIGHT
    return (
        f'<svg width="{_WIDTH}" height="{height}" viewBox="0 0 {_WIDTH} {height}" role="img" '
        'aria-label="Ratings with 95% intervals" font-family="sans-serif" font-size="13">\n'
        + "\n".join([*_scale(ticks, _ROW * len(rated)), *_bars(rated, ticks)])
        + "\n</svg>"
    )


def _ticks(low: float, high: float) -> range:
    """Round numbers that cover a span in at most about eight steps."""
    steps = (digit * 10**power for power in range(20) for digit in (1, 2, 5))
    step = next(step for step in steps if 8 * step >= high - low)
    return range(math.floor(low / step) * step, (math.floor(high / step) + 1) * step + 1, step)


def _x(elo: float, ticks: range) -> float:
    return round(_LEFT + (_RIGHT - _LEFT) * (elo - ticks[0]) / (ticks[-1] - ticks[0]), 1)


def _scale(ticks: range, bottom: int) -> Iterator[str]:
    for tick in ticks:
        x = _x(tick, ticks)
        yield f'<line x1="{x}" x2="{x}" y1="0" y2="{bottom}" stroke="#ddd"/>'
        yield f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{tick}</text>'
    yield f'<text x="{(_LEFT + _RIGHT) / 2}" y="{bottom + 38}" text-anchor="middle">Elo</text>'


def _bars(standings: Sequence[Standing], ticks: range) -> Iterator[str]:
    for place, row in enumerate(standings):
        y = _ROW * place + _ROW // 2
        name = row.name
        label = name if len(name) <= _MAX_LABEL_LENGTH else f"{name[:13]}…{name[-14:]}"
        yield f'<text x="{_LEFT - 12}" y="{y + 4}" text-anchor="end">{escape(label)}</text>'
        ends = f'x1="{_x(row.elo_low, ticks)}" x2="{_x(row.elo_high, ticks)}" y1="{y}" y2="{y}"'
        yield f'<line {ends} stroke="{_COLOUR}" stroke-width="2"/>'
        yield f'<circle cx="{_x(row.elo, ticks)}" cy="{y}" r="4.5" fill="{_COLOUR}"/>'
