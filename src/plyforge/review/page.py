"""The HTML report: one file with no script, which fetches nothing."""

from collections.abc import Sequence
from html import escape

from plyforge import diagrams
from plyforge.diagrams.pages import page_html, table_html
from plyforge.review import wording
from plyforge.review.model import MoveReview, Review
from plyforge.review.summary import Summary, mistakes_of

_STYLE = """
:root { color-scheme: light dark; --line: light-dark(#d9d6d0, #3d3b38);
        --blunder: #d1352b; --mistake: #dd7f12; --inaccuracy: #3d8fd1 }
h3 { font-size: 1em; margin: 0 } .aside { opacity: .7; font-size: .9em }
.graph { width: 100%; margin-top: 1.2em; border-radius: 6px; font-size: 12px }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(17em, 1fr)); gap: 1.2em }
article { border: 1px solid var(--line); border-radius: 8px; padding: .9em; break-inside: avoid }
article p { margin: .4em 0 } article:target { outline: 3px solid var(--mistake) }
.diagram { width: 100%; margin-top: .6em }
.blunder { color: var(--blunder) } .mistake { color: var(--mistake) }
.inaccuracy { color: var(--inaccuracy) }
"""
_WIDTH, _HEIGHT, _MARGIN = 900, 180, 8
_MOST_DIAGRAMS = 12  # for a game alone; one among many gets a quarter as many


def page(
    reviews: Sequence[Review], summaries: Sequence[Summary] = (), name: str | None = None
) -> str:
    """With a `name`, only that player's mistakes are shown."""
    is_alone = len(reviews) == 1
    title = wording.title(reviews[0]) if is_alone else f"A review of {len(reviews):,} games"
    most = _MOST_DIAGRAMS if is_alone else _MOST_DIAGRAMS // 4
    anchors = {id(review): f"game-{number}" for number, review in enumerate(reviews, 1)}
    body = [f'<p class="aside">{escape(note)}</p>' for note in wording.judges(reviews)]
    body += [_summary(summary, anchors) for summary in summaries]
    for review in reviews:
        anchor = anchors[id(review)]
        heading = "" if is_alone else f'<h2 id="{anchor}">{escape(wording.title(review))}</h2>'
        body += [heading, _game(review, mistakes_of(name, review), anchor, most)]
    return page_html(title, _STYLE, [diagrams.definitions(body), *body])


def _summary(summary: Summary, anchors: dict[int, str]) -> str:
    slips = "".join(
        f'<li><a href="#{anchors[id(review)]}">{escape(wording.title(review))}</a>: '
        f"{escape(move.label)} {wording.cost(move)}.</li>"
        for review, move in summary.worst
    )
    table = table_html(wording.parts_table(summary))
    return f"<p>{escape(wording.finding(summary))}</p>{table}<ol>{slips}</ol>"


def _game(review: Review, mistakes: list[MoveReview], anchor: str, most: int) -> str:
    cards = "".join(_card(move, anchor) for move in mistakes[:most])
    rest = "".join(
        f'<li id="{anchor}-{move.ply}">{_name(move)} {_account(move)}</li>'
        for move in mistakes[most:]
    )
    extent = "" if review.complete else f"Only the first {len(review.moves)} plies are reviewed. "
    key = "Red marks the move played, and green the better one." if cards else "No move is marked."
    return "\n".join(
        [
            table_html(wording.sides_table(review)),
            _graph(review, mistakes, anchor) if review.moves else "",
            f'<p class="aside">{extent}{key}</p>',
            f'<div class="cards">{cards}</div><ol start="{most + 1}">{rest}</ol>',
        ]
    )


def _name(move: MoveReview) -> str:
    return f'<b>{escape(move.label)}</b> <b class="{move.verdict}">{move.verdict}</b>.'


def _account(move: MoveReview) -> str:
    return f"It {wording.cost(move)}. Better: {escape(wording.better_line(move))}"


def _card(move: MoveReview, anchor: str) -> str:
    board = diagrams.svg(move.state, played=move.move, better=move.best.move, standalone=False)
    words = f"<p>{_account(move)}</p>"
    return f'<article id="{anchor}-{move.ply}"><h3>{_name(move)}</h3>{board}{words}</article>'


def _graph(review: Review, mistakes: list[MoveReview], anchor: str) -> str:
    """The first side's winning chances, move by move, with a linked dot on each mistake."""

    def place(move: MoveReview) -> tuple[float, float]:
        across = _MARGIN + (_WIDTH - 2 * _MARGIN) * move.ply / len(review.moves)
        return round(across, 1), round(
            _MARGIN + (_HEIGHT - 2 * _MARGIN) * (1 - move.first_win_rate), 1
        )

    def dot(move: MoveReview) -> str:
        x, y = place(move)
        circle = f'<circle cx="{x}" cy="{y}" r="5" class="{move.verdict}" fill="currentColor"/>'
        return f'<a href="#{anchor}-{move.ply}"><title>{escape(move.label)}</title>{circle}</a>'

    places = [place(move) for move in review.moves]
    corners = [(0, _HEIGHT), (0, places[0][1]), *places, (_WIDTH, places[-1][1]), (_WIDTH, _HEIGHT)]
    first, second = map(escape, review.record.game.sides)
    return (
        f'<svg class="graph" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="The winning chances of {first}, move by move">'
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="#56616e"/>'
        f'<polygon points="{" ".join(f"{x},{y}" for x, y in corners)}" fill="#d5dde6"/>'
        f'<path d="M0 {_HEIGHT / 2}H{_WIDTH}" stroke="#8892a0" stroke-dasharray="4"/>'
        f'<text x="8" y="16" fill="#fff">{second}\'s chances</text>'
        f'<text x="8" y="{_HEIGHT - 8}" fill="#222">{first}\'s chances</text>'
        f"{''.join(map(dot, mistakes))}</svg>"
    )
