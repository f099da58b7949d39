"""The one page that says what `forge` made: the champion, the rating curve and the levels."""

import io
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from plyforge.arena.ratings import Rating
from plyforge.diagrams.pages import TextTable, page_html, table_html
from plyforge.players.forged import Contender, Level, Method

METHOD_NAMES: dict[Method, str] = {
    "mcts": "plain MCTS",
    "shipped": "the game's own best player",
    "nnue": "alpha-beta with an NNUE",
    "self-play": "MCTS with a self-play network",
    "solution": "the game's exact solution",
}
_STYLE = (
    "svg { max-width: 100%; height: auto } .beside { display: flex; flex-wrap: wrap; gap: 0 3em }"
)
_ABOUT_LEVELS = (
    "A casual move gets a few rollouts, and any other the champion's search. The ratings put "
    "level 1 at 0. They are interpolated from short matches, and so are rough."
)


class RatedContender(NamedTuple):
    """A contender, the run's `minutes` when it entered, and how it has done."""

    contender: Contender
    minutes: float
    rating: Rating
    games: int

    @property
    def elo_text(self) -> str:
        return f"{self.rating.elo:+.0f} ({self.rating.low:+.0f} to {self.rating.high:+.0f})"


def report_page(
    title: str,
    sentences: Sequence[str],
    standings: Sequence[RatedContender],
    levels: Sequence[Level],
) -> str:
    body = [f"<p>{escape(' '.join(sentences))}</p>", *_tables(standings, levels)]
    if len(standings) > 1:
        body.insert(1, _rating_curve(standings))
    return page_html(f"Forging {title}", _STYLE, body)


def _tables(standings: Sequence[RatedContender], levels: Sequence[Level]) -> Iterator[str]:
    yield '<div class="beside">'
    if len(standings) > 1:
        rows = [
            [
                METHOD_NAMES[each.contender.method],
                f"{each.minutes:.1f}",
                each.elo_text,
                str(each.games),
            ]
            for each in standings
        ]
        rows[0][2] = "0"
        table = TextTable(["Player", "After minutes", "Elo (95% interval)", "Games"], rows)
        yield f"<section><h2>The contenders</h2>{table_html(table)}</section>"
    rows = [
        [
            str(number),
            "" if each.elo is None else f"{each.elo:.0f}",
            f"{each.casual:.0%}",
            f"{each.nodes:,}",
        ]
        for number, each in enumerate(levels, 1)
    ]
    table = TextTable(["Level", "Elo", "Casual moves", "Nodes"], rows)
    yield f"<section><h2>The levels</h2>{table_html(table)}</section></div><p>{_ABOUT_LEVELS}</p>"


def _rating_curve(standings: Sequence[RatedContender]) -> str:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.add_subplot(xlabel="minutes", ylabel="Elo against plain MCTS")
    for method in dict.fromkeys(each.contender.method for each in standings):
        own = [each for each in standings if each.contender.method == method]
        errors = [each.rating.high - each.rating.elo for each in own]
        minutes, elos = [each.minutes for each in own], [each.rating.elo for each in own]
        axes.errorbar(minutes, elos, errors, marker="o", capsize=3, label=METHOD_NAMES[method])
    axes.legend()
    axes.grid(alpha=0.3)
    figure.savefig(picture := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()[picture.getvalue().index("<svg") :]
