"""A review in words, which the terminal, the annotated record and the page share."""

from collections.abc import Iterable

from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES, Game
from plyforge.core.text import counted
from plyforge.diagrams.pages import TextTable
from plyforge.records import GameRecord
from plyforge.records.tags import identifying_tags
from plyforge.review.model import LEAST_COSTS, MoveReview, Review, Unit
from plyforge.review.summary import Part, Summary

_PLURALS = {"blunder": "blunders", "mistake": "mistakes", "inaccuracy": "inaccuracies"}
_RESULTS = {"win": "won", "draw": "drawn", "loss": "lost"}

_SIDE_COLUMNS = ("Player", "Accuracy", *(plural.capitalize() for plural in _PLURALS.values()))
_PART_COLUMNS = ("Part", "Moves", "Accuracy", "Mistakes", "Average loss", "Share of the loss")


def title(review: Review) -> str:
    players = " - ".join(review.record.players)
    heading = f"A game of {review.record.game.name}" if players == "? - ?" else players
    parts, start = [heading, *identifying_tags(review.record.tags)], review.record.start
    if isinstance(start, CompiledState) and start.game.description.conditions:
        parts += start.game.description.conditions(start.record)
    return ", ".join(parts)


def source(record: GameRecord) -> str:
    return f"{record.place.file} #{record.place.game}"


def cost(move: MoveReview) -> str:
    """What a move gave away. Only a proof speaks of the result."""
    before, after = move.best.score, move.score
    if before.result and after.result:
        return (
            f"turns a {_RESULTS[before.result]} game into a {_RESULTS[after.result]} one (proven)"
        )
    if move.unit == "points":
        return f"costs about {move.cost:.0f} points"
    if after.result:
        return f"leaves a {after}, from winning chances of about {before.win_rate:.0%}"
    if before.result:
        return f"gives up a {before}, for winning chances of about {after.win_rate:.0%}"
    return f"takes winning chances from about {before.win_rate:.0%} to {after.win_rate:.0%}"


def sight(review: Review) -> str:
    """What the judge can and cannot see."""
    if review.exact:
        return "Every cost is proven."
    least, unit = review.least_marked, review.unit
    amount = f"{least:.0f} points" if unit == "points" else f"{least:.0%} of the winning chances"
    words = [
        f"A loss of less than {amount} may be the judge's own error, so it is marked only if it "
        "is proven. A move without a mark need not be good."
    ]
    if not review.measured:
        words.append("Its errors are estimated from its own deeper searches, and may be larger.")
    if unit == "points" and review.noise > LEAST_COSTS[unit]["mistake"]:
        words.append("A KataGo network sees far more.")
    return " ".join(words)


def judges(reviews: Iterable[Review]) -> list[str]:
    """A note for each judge and kind of game, which is true of the game where it saw least."""
    noisiest: dict[tuple[str, Game, Unit], Review] = {}
    for review in sorted(reviews, key=lambda review: (not review.exact, review.noise)):
        if review.moves:
            noisiest[review.judge, review.record.game, review.unit] = review
    notes = []
    for (judge, game, _), review in noisiest.items():
        subject = f"{game.spec} is judged" if len(noisiest) > 1 else "Judged"
        notes.append(f"{subject} by {judge}. {sight(review)}")
    return notes


def better_line(move: MoveReview) -> str:
    return " ".join(move.state.labels(move.best.pv))


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def sides_table(review: Review) -> TextTable:
    rows = []
    for side, name in zip(SIDES, review.record.players, strict=True):
        verdicts = [move.verdict for move in review.moves_of(side)]
        counts = [str(verdicts.count(verdict)) for verdict in LEAST_COSTS[review.unit]]
        colour = review.record.game.side_name(side)
        player = colour if name in ("?", colour) else f"{colour}: {name}"
        rows.append([player, percent(review.accuracy[side]), *counts])
    return TextTable([*_SIDE_COLUMNS], rows)


def finding(summary: Summary) -> str:
    games = f"{counted(summary.games, 'game')} of {summary.game}"
    start = f"In {games}, {summary.name}'s accuracy is {percent(summary.whole.accuracy)}"
    if not summary.whole.cost:
        return f"{start}, and no move gives anything away."
    share = summary.weakest.cost / summary.whole.cost
    return f"{start}. The {summary.weakest.name} costs most: {share:.0%} of all that is given away."


def parts_table(summary: Summary) -> TextTable:
    def row(part: Part) -> list[str]:
        share = part.cost / summary.whole.cost if summary.whole.cost else None
        mean = _amount(part.cost / len(part.moves), summary.unit)
        counts = [f"{len(part.moves):,}", percent(part.accuracy), f"{part.mistakes:,}"]
        return [part.name.capitalize(), *counts, mean, percent(share)]

    parts = (*summary.phases, *summary.sides)
    return TextTable([*_PART_COLUMNS], [row(part) for part in parts if part.moves])


def _amount(amount: float, unit: Unit) -> str:
    return f"{amount:.2f} points" if unit == "points" else f"{amount:.1%}"
