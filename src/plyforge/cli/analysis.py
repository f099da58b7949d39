"""An analysis as rows of text: its opening, candidate moves, ownership and evaluation terms."""

from __future__ import annotations

import textwrap
from pathlib import Path

import plyforge as pf

_STRONG_OWNERSHIP, _WEAK_OWNERSHIP = 0.7, 0.3
_WIDTH = 100


def opening_of(state: pf.State, eco: Path | None) -> dict[str, str]:
    """The opening as a JSON key, which is left out if it has no name."""
    has_names = eco is not None or state.game.description.book is not None
    name = (
        pf.opening_name(state, eco) if has_names else None
    )  # its imports take a tenth of a second
    return {"opening": name} if name else {}


def opening_rows(opening: dict[str, str]) -> list[str]:
    return [f"Opening: {name}" for name in opening.values()]


def reason_rows(analysis: pf.Analysis) -> list[str]:
    """The evaluation's non-zero terms as a table, or nothing if the player gives no reasons."""
    reasons = [reason for reason in analysis.reasons or () if reason.points or reason.change]
    rows = [f"  {r.term:<30}{r.points:>+7.2f}{r.change:>+8.2f}" for r in reasons]
    return rows and [f"{'Why, at the end of that line:':<32}{'lead':>7}{'change':>8}", *rows]


def candidate_rows(state: pf.State, analysis: pf.Analysis) -> list[str]:
    """A table of the lines. A proof takes the place of a move's forecasts."""
    has_points = any(line.score.points is not None for line in analysis.lines)
    forecasts = f"{'Win':>6}" + (f" {'Lead':>6} {'Loss':>5}" if has_points else "")
    rows = [f"{'':3} {'Visits':>9} {'Prior':>6} {forecasts}  Line"]
    for rank, line in enumerate(analysis.lines, 1):
        forecasts = str(line.score) if line.score.proven else f"{line.score.win_rate:6.1%}"
        if line.score.points is not None:
            loss = "" if line.loss is None else f"{line.loss:.1f}"
            forecasts += f" {line.score.points:+6.1f} {loss:>5}"
        effort = f"{line.visits or 0:>9,} {line.prior or 0:6.1%}"
        rows.append(f"{rank:>2}. {effort} {forecasts}  {' '.join(state.labels(line.pv))}")
    return rows


def board_rows(state: pf.State, analysis: pf.Analysis) -> list[str]:
    """Who is expected to own each point, and the stones that are dead or in a ladder."""
    rows = _ownership_rows(state, analysis.ownership) if analysis.ownership else []
    for title, stones in (("Dead stones", analysis.dead), ("In a ladder", analysis.ladders)):
        if stones:
            rows += textwrap.wrap(f"{title}: {' '.join(stones)}", _WIDTH, subsequent_indent="  ")
    return rows


def _ownership_rows(state: pf.State, ownership: dict[str, float]) -> list[str]:
    """Points are named by a column's letter and a row's number, and come row by row."""
    sign = 1 if state.to_move == "first" else -1
    marks: dict[str, list[str]] = {}
    for name, owner in ownership.items():
        marks.setdefault(name[1:], []).append(_mark(sign * owner))
    width, columns = max(map(len, marks)), dict.fromkeys(name[0] for name in ownership)
    first, second = state.game.sides
    return [
        f"\nOwnership forecast: X {first}, O {second}; x and o are less sure",
        *(f"{row:>{width}} {' '.join(cells)}" for row, cells in marks.items()),
        f"{'':{width}} {' '.join(columns)}\n",
    ]


def _mark(owner: float) -> str:
    if abs(owner) < _WEAK_OWNERSHIP:
        return "·"
    mark = "x" if owner > 0 else "o"
    return mark.upper() if abs(owner) >= _STRONG_OWNERSHIP else mark
