"""An event's results as rows of text, which the terminal and the HTML report both show."""

from collections import Counter
from collections.abc import Sequence

from plyforge.arena.results import Results, Standing
from plyforge.core.words import counted
from plyforge.diagrams.pages import Table

_NAME_COLUMN = (1,)


def kind(results: Results) -> str:
    return "match" if len(results.players) == 2 else results.format


def title(results: Results) -> str:
    count = counted(len(results.games), "game")
    return f"{results.game.spec} {kind(results)}, {results.control}: {count}"


def standings_table(standings: Sequence[Standing]) -> Table:
    head = ["#", "Player", "Elo", "95% interval", "Score", "Won", "Drawn", "Lost", "Forfeited"]
    rows = [
        [str(place), row.name, f"{round(row.elo):+}", _interval(row), _share(row)]
        + [str(count) for count in (row.wins, row.draws, row.losses, row.forfeits)]
        for place, row in enumerate(standings, 1)
    ]
    return Table(head, rows, _NAME_COLUMN)


def _interval(row: Standing) -> str:
    """A perfect score shows only one end: the other says nothing that the games have shown."""
    if row.elo_low == row.elo_high:
        return "anchor"
    if row.games == 0:
        return "no games"
    if row.points == row.games:
        return f"above {round(row.elo_low):+}"
    if row.points == 0:
        return f"below {round(row.elo_high):+}"
    return f"{round(row.elo_low):+} to {round(row.elo_high):+}"


def _share(row: Standing) -> str:
    return f"{row.points / row.games:.1%}" if row.games else ""


def cross_table(results: Results, standings: Sequence[Standing]) -> Table:
    """The points of each row's player against each column's."""
    scores = {meeting: f"{points:g}" for meeting, (points, _) in results.cross_table().items()}
    rows = [
        [str(place), row.name, *(scores.get((row.name, other.name), "") for other in standings)]
        for place, row in enumerate(standings, 1)
    ]
    return Table(["#", "Player", *(row[0] for row in rows)], rows, _NAME_COLUMN)


def forfeits_table(results: Results) -> Table:
    """A row for each player and reason, with the first such game as an example."""
    forfeited = [game for game in results.games if game.forfeit]
    counts = Counter((game.loser_name, game.reason) for game in forfeited)
    examples = {(game.loser_name, game.reason): game for game in reversed(forfeited)}
    rows = [
        [str(count), key[1], f"game {examples[key].number}: {examples[key].forfeit}"]
        for key, count in counts.most_common()
    ]
    return Table(["Forfeits", "Reason", "For example"], rows, (1, 2))


def notes(results: Results, standings: Sequence[Standing]) -> list[str]:
    """What a reader needs beside the numbers."""
    lines = []
    if len(standings) == 2 and results.games:
        top, bottom = standings
        lead, least = top.elo - bottom.elo, top.elo_low - bottom.elo_high
        span = f"{round(least):+} to {round(top.elo_high - bottom.elo_low):+}"
        span = f"above {round(least):+}" if bottom.points == 0 else span
        lines.append(f"{top.name} leads {bottom.name} by {lead:.0f} Elo (95%: {span}).")
    if results.sprt is not None:
        lines.append(f"Testing {results.players[0]}. {results.sprt}.")
    if repeats := results.repeats:
        lines.append(
            f"Games that repeat another move for move: {repeats:,}. "
            "They tell nothing new, so the intervals may be too narrow."
        )
    return lines
