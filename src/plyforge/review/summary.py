"""Where one player loses most, over many games."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plyforge.core.game import SIDES, Side
from plyforge.core.options import unknown
from plyforge.core.text import counted
from plyforge.diagrams.pages import TextTable
from plyforge.errors import InputError
from plyforge.records import GameRecord
from plyforge.records.reading import on_own_board
from plyforge.review.model import Review, game_section, judge_notes
from plyforge.review.moves import MoveReview, Unit, accuracy_of, percent, ranked
from plyforge.review.page import SummarySection, report_html

_PHASES = ("opening", "middle game", "endgame")
_PART_COLUMNS = ["Part", "Moves", "Accuracy", "Mistakes", "Average loss", "Share of the loss"]
_UNKNOWN_NAME = "?"
_MAX_LISTED = 10


@dataclass(frozen=True)
class Part:
    """Some of a player's moves, such as those of the opening."""

    name: str
    moves: list[MoveReview]

    @property
    def cost(self) -> float:
        return sum(move.cost for move in self.moves)

    @property
    def accuracy(self) -> float | None:
        return accuracy_of(self.moves)

    @property
    def mistakes(self) -> int:
        """How many were mistakes or blunders."""
        return sum(move.verdict in ("mistake", "blunder") for move in self.moves)

    def to_json(self) -> dict[str, object]:
        figures = {"cost": round(self.cost, 4), "accuracy": self.accuracy}
        return {"name": self.name, "moves": len(self.moves), "mistakes": self.mistakes, **figures}


class Slip(NamedTuple):
    """A move, with the review of the game in which it was played."""

    review: Review
    move: MoveReview


@dataclass(frozen=True)
class Summary:
    """One player's moves in several games of one kind: in all, by phase and by side."""

    name: str
    game: str
    games: int
    unit: Unit
    whole: Part
    phases: list[Part]
    sides: list[Part]
    worst: list[Slip]

    @property
    def weakest(self) -> Part:
        """The phase in which the player gave away most."""
        return max(self.phases, key=lambda phase: phase.cost)

    def to_json(self) -> dict[str, object]:
        places = [slip.review.record.place for slip in self.worst]
        return {
            "summary": self.name,
            "game": self.game,
            "games": self.games,
            "unit": self.unit,
            "accuracy": self.whole.accuracy,
            "weakest": self.weakest.name,
            "phases": [part.to_json() for part in self.phases],
            "sides": [part.to_json() for part in self.sides],
            "worst": [
                {"file": place.file, "number": place.game, **slip.move.to_json()}
                for place, slip in zip(places, self.worst, strict=True)
            ],
        }


def summarize_reviews(reviews: Iterable[Review], name: str | None = None) -> list[Summary]:
    """Add up a player's moves, with a summary for each kind of game that they played.

    By default the player is the one who is named in the most games.
    """
    reviews = [review for review in reviews if review.moves]
    name = player_among([review.record for review in reviews], name)
    kinds: dict[tuple[str, Unit], list[Review]] = {}
    for review in reviews:
        if sides_of(name, review.record):
            kinds.setdefault((review.record.game.name, review.unit), []).append(review)
    return [_summary(name, played) for played in kinds.values()]


def names_in(records: Iterable[GameRecord]) -> list[str]:
    """The players' names, those with the most games first."""
    counts = Counter(name for record in records for name in dict.fromkeys(record.players))
    return [name for name, _ in counts.most_common() if name != _UNKNOWN_NAME]


def player_among(records: Sequence[GameRecord], name: str | None) -> str:
    """The player meant by a name, or by a part of one that fits nobody else, in any case."""
    names = names_in(records)
    if not names:
        raise InputError("these games name no players, so there is nobody to sum up")
    if name is None:
        return names[0]
    fits = [known for known in names if name.casefold() == known.casefold()][:1]
    fits = fits or [known for known in names if name.casefold() in known.casefold()]
    if len(fits) > 1:
        raise InputError(f"{name!r} fits several players: {'; '.join(fits[:_MAX_LISTED])}")
    if not fits:
        raise unknown("player", name, names[:_MAX_LISTED])
    return fits[0]


def sides_of(name: str, record: GameRecord) -> list[Side]:
    names = zip(SIDES, record.players, strict=True)
    return [side for side, known in names if known.casefold() == name.casefold()]


def mistakes_of(name: str | None, review: Review) -> list[MoveReview]:
    """The mistakes of the player with this name, or of both players."""
    sides = SIDES if name is None else sides_of(name, review.record)
    return [move for move in review.mistakes() if move.side in sides]


def _summary(name: str, reviews: list[Review]) -> Summary:
    game = reviews[0].record.game
    moves, review_of = [], {}
    phases = [Part(phase, []) for phase in _PHASES]
    for review in reviews:
        phase_ends = _phase_ends(review)
        for side in sides_of(name, review.record):
            for move in review.moves_of(side):
                if not move.given:
                    moves.append(move)
                    review_of[id(move)] = review
                    phases[sum(move.ply > end for end in phase_ends)].moves.append(move)
    return Summary(
        name=name,
        game=game.name,
        games=len(reviews),
        unit=reviews[0].unit,
        whole=Part("all", moves),
        phases=phases,
        sides=[Part(game.side_name(side), [m for m in moves if m.side == side]) for side in SIDES],
        worst=[Slip(review_of[id(move)], move) for move in ranked(moves)[:_MAX_LISTED]],
    )


def _phase_ends(review: Review) -> tuple[float, float]:
    """The last plies of the opening and the middle game: the game's own, or else thirds."""
    length = len(review.moves)
    return on_own_board(review.record).game.description.phases or (length / 3, 2 * length / 3)


def finding(summary: Summary) -> str:
    """The player's accuracy and weakest phase, in words."""
    games = f"{counted(summary.games, 'game')} of {summary.game}"
    start = f"In {games}, {summary.name}'s accuracy is {percent(summary.whole.accuracy)}"
    if not summary.whole.cost:
        return f"{start}, and no move gives anything away."
    share = summary.weakest.cost / summary.whole.cost
    return f"{start}. The {summary.weakest.name} costs most: {share:.0%} of all that is given away."


def parts_table(summary: Summary) -> TextTable:
    def row(part: Part) -> list[str]:
        share = part.cost / summary.whole.cost if summary.whole.cost else None
        mean = part.cost / len(part.moves)
        mean_text = f"{mean:.2f} points" if summary.unit == "points" else f"{mean:.1%}"
        counts = [f"{len(part.moves):,}", percent(part.accuracy), f"{part.mistakes:,}"]
        return [part.name.capitalize(), *counts, mean_text, percent(share)]

    parts = summary.phases + summary.sides
    return TextTable(_PART_COLUMNS, [row(part) for part in parts if part.moves])


def report(reviews: Sequence[Review], summaries: Sequence[Summary], name: str | None) -> str:
    """The HTML report of several games. With a `name`, it shows only that player's mistakes."""
    index_of = {id(review): index for index, review in enumerate(reviews)}

    def section(summary: Summary) -> SummarySection:
        worst = [(index_of[id(review)], move) for review, move in summary.worst]
        return SummarySection(finding(summary), parts_table(summary), worst)

    games = [game_section(review, mistakes_of(name, review)) for review in reviews]
    return report_html(games, judge_notes(reviews), [section(summary) for summary in summaries])
