"""The review of one game, and the text that the terminal, the record and the report share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from plyforge.core.game import SIDES, Game, Side
from plyforge.diagrams.pages import TextTable
from plyforge.records import GameRecord, parse_records, record_text
from plyforge.records.formats import lossless_format
from plyforge.records.tags import identifying_tags
from plyforge.review.annotation import annotate
from plyforge.review.moves import LEAST_COSTS, MoveReview, Unit, accuracy_of, percent, ranked
from plyforge.review.page import GameSection, report_html

_SIDE_COLUMNS = ["Player", "Accuracy", "Blunders", "Mistakes", "Inaccuracies"]


@dataclass(frozen=True)
class Review:
    """A game's main line, judged by the player named `judge`. If stopped, it has fewer `moves`.

    `measured` says whether this judge's noise is known from a stronger reference.
    """

    record: GameRecord
    judge: str
    unit: Unit
    moves: list[MoveReview]
    measured: bool = False

    @property
    def noise(self) -> float:
        return self.moves[0].noise if self.moves else 0.0

    @property
    def exact(self) -> bool:
        """Whether every cost is proven."""
        return bool(self.moves) and all(move.exact or move.given for move in self.moves)

    @property
    def least_marked(self) -> float:
        """The least cost that earns a verdict without a proof."""
        return LEAST_COSTS[self.unit]["inaccuracy"] + self.noise

    @property
    def complete(self) -> bool:
        return len(self.moves) == len(self.record.moves)

    @property
    def accuracy(self) -> dict[Side, float | None]:
        """Each side's accuracy, from 0 to 1; None for a side that never had a choice."""
        return {side: accuracy_of(self.moves_of(side)) for side in SIDES}

    @property
    def luck(self) -> dict[Side, float]:
        """The winning chances that the dice gave to each side, less those that they took."""
        total = sum(move.luck for move in self.moves)
        return {"first": total, "second": 0.0 - total}

    def moves_of(self, side: str | None) -> list[MoveReview]:
        """`side` is "first", "second" or the game's own word, such as "white"."""
        side = side and self.record.game.side_named(side)
        return [move for move in self.moves if side in (None, move.side)]

    def mistakes(self, side: str | None = None) -> list[MoveReview]:
        """Blunders, mistakes and inaccuracies, the costliest first."""
        return ranked(self.moves_of(side))

    def annotated(self) -> GameRecord:
        """A copy of the record, with a mark, a comment and the better line at each mistake."""
        accuracies = "; ".join(f"{player} {share}" for player, share, *_ in sides_table(self).rows)
        credit = f"Reviewed by plyforge's {self.judge}. Accuracy: {accuracies}."
        return annotate(self.record, self.moves, f"{credit} {caveat(self)}")

    def html(self) -> str:
        """A report in one page, which has no script and fetches nothing."""
        return report_html([game_section(self, self.mistakes())], judge_notes([self]))

    def to_json(self) -> dict[str, object]:
        luck = {side: round(share, 4) for side, share in self.luck.items()}
        return {
            "game": self.record.game.spec,
            "file": self.record.place.file,
            "number": self.record.place.game,
            "players": dict(zip(SIDES, self.record.players, strict=True)),
            "judge": self.judge,
            "unit": self.unit,
            "noise": round(self.noise, 4),
            "measured": self.measured,
            "complete": self.complete,
            "accuracy": {side: share and round(share, 4) for side, share in self.accuracy.items()},
            **({"luck": luck} if self.record.game.has_chance else {}),
            "mistakes": [move.to_json() for move in self.mistakes()],
            "moves": [move.to_json() for move in self.moves],
        }


def annotated_for(review: Review, format: str | None) -> GameRecord:
    """The annotated record, with its comments in the notation that `format` uses for moves.

    A notation that the user chose for the game is kept.
    """
    record = review.record
    start = next(parse_records(record_text(record, format), record.game)).start
    if start.game.display == record.game.display:
        return review.annotated()
    record = replace(record, start=start)
    pairs = zip(review.moves, record.states(), strict=False)
    moves = [replace(move, state=state) for move, state in pairs]
    return replace(review, record=record, moves=moves).annotated()


def title(review: Review) -> str:
    players = " - ".join(review.record.players)
    heading = f"A game of {review.record.game.name}" if players == "? - ?" else players
    tags = identifying_tags(review.record.tags)
    return ", ".join([heading, *tags, *review.record.start.conditions()])


def caveat(review: Review) -> str:
    """What the judge can and cannot see."""
    if review.exact:
        return "Every cost is proven."
    least, unit = review.least_marked, review.unit
    amount = f"{least:.0f} points" if unit == "points" else f"{least:.0%} of the winning chances"
    sentences = [
        f"A loss of less than {amount} may be the judge's own error, so it is marked only if it "
        "is proven. A move without a mark need not be good."
    ]
    if review.record.game.has_chance:
        sentences.insert(0, "A move is judged before the dice fall, and what they do is luck.")
    if not review.measured:
        sentences += ["Its errors are estimated from its own deeper searches, and may be larger."]
    return " ".join(filter(None, [*sentences, advice_for(review)]))


def advice_for(review: Review) -> str:
    """The game's recommendation of a better judge, if this one is very noisy."""
    is_noisy = review.unit == "points" and review.noise > LEAST_COSTS["points"]["mistake"]
    return review.record.game.description.review_advice if is_noisy else ""


def judge_notes(reviews: Iterable[Review]) -> list[str]:
    """For each judge and kind of game, the caveat of the review in which it was noisiest."""
    noisiest: dict[tuple[str, Game, Unit], Review] = {}
    for review in sorted(reviews, key=lambda review: (not review.exact, review.noise)):
        if review.moves:
            noisiest[review.judge, review.record.game, review.unit] = review
    notes = []
    for (judge, game, _), review in noisiest.items():
        subject = f"{game.spec} is judged" if len(noisiest) > 1 else "Judged"
        notes.append(f"{subject} by {judge}. {caveat(review)}")
    return notes


def sides_table(review: Review) -> TextTable:
    rows, has_luck = [], review.record.game.has_chance
    for side, name in zip(SIDES, review.record.players, strict=True):
        verdicts = [move.verdict for move in review.moves_of(side)]
        counts = [str(verdicts.count(verdict)) for verdict in LEAST_COSTS[review.unit]]
        colour = review.record.game.side_name(side)
        player = colour if name in ("?", colour) else f"{colour}: {name}"
        rows.append([player, percent(review.accuracy[side]), *counts])
        rows[-1] += [f"{review.luck[side]:+z.0%}"] * has_luck
    return TextTable(_SIDE_COLUMNS + ["Luck"] * has_luck, rows)


def game_section(review: Review, mistakes: list[MoveReview]) -> GameSection:
    record = record_text(review.annotated(), lossless_format(review.record.game))
    sides = sides_table(review)
    return GameSection(title(review), sides, review.moves, mistakes, review.complete, record)
