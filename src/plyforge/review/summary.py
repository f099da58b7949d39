"""Where one player loses most, over many games."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES, Side
from plyforge.core.options import unknown
from plyforge.errors import InputError
from plyforge.records import GameRecord
from plyforge.review.model import MoveReview, Review, Unit, accuracy_of, ranked

PHASES = ("opening", "middle game", "endgame")

# The plies at which the opening and the middle game end; in Go, as shares of the board's points.
_PHASE_ENDS = {"chess": (20, 60), "shogi": (40, 90), "checkers": (16, 44)}
_GO_PHASE_ENDS = (0.14, 0.45)
_UNKNOWN_NAME = "?"
_MOST_LISTED = 10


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
        raise InputError(f"{name!r} fits several players: {'; '.join(fits[:_MOST_LISTED])}")
    if not fits:
        raise unknown("player", name, names[:_MOST_LISTED])
    return fits[0]


def sides_of(name: str, record: GameRecord) -> list[Side]:
    names = zip(SIDES, record.players, strict=True)
    return [side for side, known in names if known.casefold() == name.casefold()]


def mistakes_of(name: str | None, review: Review) -> list[MoveReview]:
    """One player's, or everybody's."""
    sides = SIDES if name is None else sides_of(name, review.record)
    return [move for move in review.mistakes() if move.side in sides]


def _summary(name: str, reviews: list[Review]) -> Summary:
    game = reviews[0].record.game
    slips = [
        Slip(review, move)
        for review in reviews
        for side in sides_of(name, review.record)
        for move in review.moves_of(side)
        if not move.given
    ]
    moves = [slip.move for slip in slips]
    phases = [Part(phase, [s.move for s in slips if _phase_of(s) == phase]) for phase in PHASES]
    sides = [Part(game.side_name(side), [m for m in moves if m.side == side]) for side in SIDES]
    review_of = {id(slip.move): slip.review for slip in slips}
    worst = [Slip(review_of[id(move)], move) for move in ranked(moves)[:_MOST_LISTED]]
    whole = Part("all", moves)
    return Summary(name, game.name, len(reviews), reviews[0].unit, whole, phases, sides, worst)


def board_size(record: GameRecord) -> int | None:
    """That of a game of Go."""
    start = record.start
    if isinstance(start, CompiledState) and start.game.origin.source == "go":
        return int(start.record.size)
    return None


def _phase_of(slip: Slip) -> str:
    """Games without usual lengths are cut into thirds."""
    game, length = slip.review.record.game, len(slip.review.moves)
    ends: Sequence[float] = _PHASE_ENDS.get(game.name, (length / 3, 2 * length / 3))
    if size := board_size(slip.review.record):
        ends = [share * size**2 for share in _GO_PHASE_ENDS]
    return PHASES[sum(slip.move.ply > end for end in ends)]
