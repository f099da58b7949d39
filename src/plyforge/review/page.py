"""The HTML report: one file with no script, which fetches nothing."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from plyforge import diagrams
from plyforge.diagrams.pages import TextTable, page_html, table_html
from plyforge.review.moves import MoveReview, cost_text, lesson, luck_line, luckiest

_STYLE = """
:root { color-scheme: light dark; --line: light-dark(#d9d6d0, #3d3b38);
        --blunder: #d1352b; --mistake: #dd7f12; --inaccuracy: #3d8fd1 }
h3 { font-size: 1em; margin: 0 } .aside { opacity: .7; font-size: .9em }
.graph { width: 100%; margin-top: 1.2em; border-radius: 6px; font-size: 12px }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(17em, 1fr)); gap: 1.2em }
article { border: 1px solid var(--line); border-radius: 8px; padding: .9em; break-inside: avoid }
article p { margin: .4em 0 } article:target { outline: 3px solid var(--mistake) }
pre { white-space: pre-wrap; overflow-wrap: anywhere }
.diagram { width: 100%; margin-top: .6em }
.blunder { color: var(--blunder) } .mistake { color: var(--mistake) }
.inaccuracy { color: var(--inaccuracy) }
"""
_WIDTH, _HEIGHT, _MARGIN = 900, 180, 8
_MAX_DIAGRAMS = 12  # for a game alone; one among many gets a quarter as many


class GameSection(NamedTuple):
    """One game of a report. `mistakes` are those of its `moves` that are to be shown."""

    title: str
    sides: TextTable
    moves: list[MoveReview]
    mistakes: list[MoveReview]
    is_complete: bool
    record: str
    """The annotated record, as text."""


class SummarySection(NamedTuple):
    """One player's totals. `worst` has their worst moves, each with the index of its game."""

    finding: str
    parts: TextTable
    worst: list[tuple[int, MoveReview]]


def report_html(
    games: Sequence[GameSection], notes: Sequence[str], summaries: Sequence[SummarySection] = ()
) -> str:
    is_alone = len(games) == 1
    title = games[0].title if is_alone else f"A review of {len(games):,} games"
    max_diagrams = _MAX_DIAGRAMS if is_alone else _MAX_DIAGRAMS // 4
    body = [f'<p class="aside">{escape(note)}</p>' for note in notes]
    body += [_summary(summary, games) for summary in summaries]
    for number, game in enumerate(games, 1):
        heading = "" if is_alone else f'<h2 id="game-{number}">{escape(game.title)}</h2>'
        body += [heading, _game(game, f"game-{number}", max_diagrams)]
    return page_html(title, _STYLE, [diagrams.definitions(body), *body])


def _summary(summary: SummarySection, games: Sequence[GameSection]) -> str:
    worst = "".join(
        f'<li><a href="#game-{index + 1}">{escape(games[index].title)}</a>: '
        f"{escape(move.label)} {cost_text(move)}.</li>"
        for index, move in summary.worst
    )
    return f"<p>{escape(summary.finding)}</p>{table_html(summary.parts)}<ol>{worst}</ol>"


def _game(game: GameSection, anchor: str, max_diagrams: int) -> str:
    cards = "".join(_card(move, anchor) for move in game.mistakes[:max_diagrams])
    rest = "".join(
        f'<li id="{anchor}-{move.ply}">{_name(move)} {_explanation(move)}</li>'
        for move in game.mistakes[max_diagrams:]
    )
    rolls = "".join(
        f"<li>{escape(luck_line(roll))}</li>" for roll in luckiest(game.moves)[:max_diagrams]
    )
    extent = "" if game.is_complete else f"Only the first {len(game.moves)} plies are reviewed. "
    key = "Red marks the move played, and green the better one." if cards else "No move is marked."
    return "\n".join(
        [
            table_html(game.sides),
            _graph(game, anchor) if game.moves else "",
            f'<p class="aside">{extent}{key}</p>',
            f'<div class="cards">{cards}</div><ol start="{max_diagrams + 1}">{rest}</ol>',
            f"<h3>Luck</h3><ul>{rolls}</ul>" if rolls else "",
            "<details><summary>The whole record, with its comments and variations</summary>",
            f"<pre>{escape(game.record)}</pre></details>",
        ]
    )


def _name(move: MoveReview) -> str:
    return f'<b>{escape(move.label)}</b> <b class="{move.verdict}">{move.verdict}</b>.'


def _explanation(move: MoveReview) -> str:
    return "<br>".join(map(escape, [f"It {cost_text(move)}.", *lesson(move)]))


def _card(move: MoveReview, anchor: str) -> str:
    board = diagrams.svg(move.state, played=move.move, better=move.best.move, standalone=False)
    words = f"<p>{_explanation(move)}</p>"
    return f'<article id="{anchor}-{move.ply}"><h3>{_name(move)}</h3>{board}{words}</article>'


def _graph(game: GameSection, anchor: str) -> str:
    """The first side's winning chances, move by move, with a linked dot on each mistake."""

    def place(move: MoveReview) -> tuple[float, float]:
        x = _MARGIN + (_WIDTH - 2 * _MARGIN) * move.ply / len(game.moves)
        y = _MARGIN + (_HEIGHT - 2 * _MARGIN) * (1 - move.first_win_rate)
        return round(x, 1), round(y, 1)

    def dot(move: MoveReview) -> str:
        x, y = place(move)
        circle = f'<circle cx="{x}" cy="{y}" r="5" class="{move.verdict}" fill="currentColor"/>'
        return f'<a href="#{anchor}-{move.ply}"><title>{escape(move.label)}</title>{circle}</a>'

    places = [place(move) for move in game.moves]
    corners = [(0, _HEIGHT), (0, places[0][1]), *places, (_WIDTH, places[-1][1]), (_WIDTH, _HEIGHT)]
    first, second = map(escape, game.moves[0].state.game.sides)
    return (
        f'<svg class="graph" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="The winning chances of {first}, move by move">'
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="#56616e"/>'
        f'<polygon points="{" ".join(f"{x},{y}" for x, y in corners)}" fill="#d5dde6"/>'
        f'<path d="M0 {_HEIGHT / 2}H{_WIDTH}" stroke="#8892a0" stroke-dasharray="4"/>'
        f'<text x="8" y="16" fill="#fff">{second}\'s chances</text>'
        f'<text x="8" y="{_HEIGHT - 8}" fill="#222">{first}\'s chances</text>'
        f"{''.join(map(dot, game.mistakes))}</svg>"
    )
