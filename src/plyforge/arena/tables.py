"""A tournament's results as rows of text, for the terminal, the HTML report and the web app."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from plyforge.arena.results import Results, Standing
from plyforge.core.text import counted
from plyforge.diagrams.pages import TextTable

_NAME_COLUMN = (1,)
_MAX_GRID_PLAYERS = 32


def kind(results: Results) -> str:
    return "match" if len(results.players) == 2 else results.format


def title(results: Results) -> str:
    count = counted(len(results.games), "game")
    return f"{results.game.spec} {kind(results)}, {results.control}: {count}"


def standings_table(standings: Sequence[Standing]) -> TextTable:
    head = ["#", "Player", "Elo", "95% interval", "Score", "Won", "Drawn", "Lost", "Forfeited"]
    rows = [
        [str(place), row.name, _elo(row), _interval(row), _score_percentage(row)]
        + [str(count) for count in (row.wins, row.draws, row.losses, row.forfeits)]
        for place, row in enumerate(standings, 1)
    ]
    return TextTable(head, rows, _NAME_COLUMN)


def _elo(row: Standing) -> str:
    is_unrated = row.games and not row.rated_games and row.elo_low != row.elo_high
    return "" if is_unrated else f"{round(row.elo):+}"


def _interval(row: Standing) -> str:
    """For a score of 100% or 0%, only one end of the interval means anything and is shown."""
    if row.elo_low == row.elo_high:
        return "anchor"
    if row.rated_games == 0:
        return "unrated" if row.games else "no games"
    if row.points == row.rated_games:
        return f"above {round(row.elo_low):+}"
    if row.points == 0:
        return f"below {round(row.elo_high):+}"
    return f"{round(row.elo_low):+} to {round(row.elo_high):+}"


def _score_percentage(row: Standing) -> str:
    return f"{row.points / row.games:.1%}" if row.games else ""


def has_grid(results: Results) -> bool:
    """Whether the cross-table has a column for each player. In a large field it has not."""
    return results.format == "round-robin" or len(results.players) <= _MAX_GRID_PLAYERS


def cross_table(results: Results, standings: Sequence[Standing]) -> TextTable:
    """The cross-table, in the layout that `cross_table_key` describes."""
    scores = {pairing: f"{points:g}" for pairing, (points, _) in results.cross_table().items()}
    places = {row.name: str(place) for place, row in enumerate(standings, 1)}
    if has_grid(results) or results.format == "gauntlet":
        others = list(places) if has_grid(results) else results.players[:1]
        head = [places[other] for other in others]
        cells = {name: [scores.get((name, other), "") for other in others] for name in places}
    else:
        head, cells = _by_round(results, places)
    rows = [[place, name, *cells[name]] for name, place in places.items()]
    return TextTable(["#", "Player", *head], rows, _NAME_COLUMN)


def _by_round(results: Results, places: dict[str, str]) -> tuple[list[str], dict[str, list[str]]]:
    points: dict[tuple[str, int, str], float] = defaultdict(float)
    for game in results.games:
        for name, opponent in (game.first, game.second), (game.second, game.first):
            points[name, game.round, opponent] += game.points(name)
    rounds = sorted({game.round for game in results.games})
    met = {(name, n): f"{places[other]}:{won:g}" for (name, n, other), won in points.items()}
    cells = {name: [met.get((name, n), "") for n in rounds] for name in places}
    return [f"R{n}" for n in rounds], cells


def cross_table_key(results: Results) -> str:
    if has_grid(results) or results.format == "gauntlet":
        return "The points of each row's player against each column's."
    return "For each round, the opponent's place and then the points scored against it."


def forfeits_table(results: Results) -> TextTable:
    """A row for each player and reason, with the first such game as an example."""
    forfeits = [((name, g.reason), g) for g in results.games for name in g.forfeited_by]
    counts, examples = Counter(key for key, _ in forfeits), dict(reversed(forfeits))
    rows = dict.fromkeys(  # the two players of a double forfeit may have the same row
        (str(count), key[1], f"game {examples[key].number}: {examples[key].forfeit}")
        for key, count in counts.most_common()
    )
    return TextTable(["Forfeits", "Reason", "For example"], list(map(list, rows)), (1, 2))


def notes(results: Results, standings: Sequence[Standing]) -> list[str]:
    """Sentences to show under the standings: the lead in a match, the SPRT and any caveats."""
    lines = []
    if len(standings) == 2 and standings[0].rated_games:
        top, bottom = standings
        lead, least = top.elo - bottom.elo, top.elo_low - bottom.elo_high
        span = f"{round(least):+} to {round(top.elo_high - bottom.elo_low):+}"
        span = f"above {round(least):+}" if bottom.points == 0 else span
        lines.append(f"{top.name} leads {bottom.name} by {lead:.0f} Elo (95%: {span}).")
    if doubles := sum(game.is_double_forfeit for game in results.games):
        lines.append(
            f"Games that neither player could start: {doubles:,}. "
            "Both lose them, and they are left out of the ratings."
        )
    if results.sprt is not None:
        lines.append(f"Testing {results.players[0]}. {results.sprt}.")
        if results._is_test_over and not results.sprt.accepted:
            lines.append("The test has stopped, since more games would only repeat these.")
    first, last = results._stages[0], results._stages[-1]
    if results.sprt is None and (first.games, first.rounds) != (last.games, last.rounds):
        lines.append(
            "The event was extended after it began. Each interval holds for a length that is fixed "
            "beforehand; to play until a lead is clear, use an SPRT."
        )
    if repeats := results.repeats:
        lines.append(f"Games that repeat another move for move: {repeats:,}.")
    if (worth := round(results.effective_games)) < (rated := len(results.games) - doubles):
        lines.append(
            f"Openings were played more than once, so the statistics count {rated:,} games as "
            f"{worth:,} independent ones. To learn more, give more openings."
        )
    return lines
