"""What a review found: the cost of each move, and each side's accuracy."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from plyforge.core.analysis import Line, Score
from plyforge.core.game import SIDES, Side, State
from plyforge.records import GameRecord

Unit = Literal["chances", "points"]
Verdict = Literal["inaccuracy", "mistake", "blunder"]

LEAST_COSTS: dict[Unit, dict[Verdict, float]] = {
    "chances": {"blunder": 0.25, "mistake": 0.12, "inaccuracy": 0.06},
    "points": {"blunder": 10.0, "mistake": 5.0, "inaccuracy": 2.0},
}


@dataclass(frozen=True)
class MoveReview:
    """One move of a game. `score` is what it was worth to its mover, and `best` the better line.

    `ply` counts from 1, and `number` is the record's own, such as `12.` or `12...`. `reply` is the
    play expected after the move. `noise` is how far the judge may overstate a `cost` in an even
    game. A move that was `given`, such as a tournament's book move or a null move, is not judged.
    """

    ply: int
    number: str
    state: State
    move: str
    score: Score
    reply: list[str]
    best: Line
    unit: Unit
    noise: float = 0.0
    given: bool = False

    @property
    def side(self) -> Side:
        return self.state.to_move

    @property
    def label(self) -> str:
        return f"{self.number} {self.state.label(self.move)}"

    @property
    def exact(self) -> bool:
        """Whether the result before the move and the result after it are both proven."""
        return self.best.score.proven and self.score.proven

    @property
    def cost(self) -> float:
        """What the move gave away, in `unit`: winning chances from 0 to 1, or points."""
        if self.given or self.move == self.best.move:
            return 0.0
        if self.unit == "chances":
            return max(self.best.score.win_rate - self.score.win_rate, 0.0)
        best, played = self.best.score.points, self.score.points
        return 0.0 if best is None or played is None else max(best - played, 0.0)

    @property
    def verdict(self) -> Verdict | None:
        """The gravest that the cost deserves when the judge's doubt is taken off it."""
        sure, least = self.cost - self._doubt, LEAST_COSTS[self.unit]
        return next((verdict for verdict in least if sure >= least[verdict]), None)

    @property
    def _doubt(self) -> float:
        """Judges agree least on the size of a large advantage, so there the noise is tripled."""
        if self.exact:
            return 0.0
        advantage = abs(self.best.score.value + self.score.value)
        return self.noise * (1 + advantage) if self.unit == "chances" else self.noise

    @property
    def accuracy(self) -> float:
        """1 for the best move, and half as much for each mistake's worth of cost."""
        return float(0.5 ** (self.cost / LEAST_COSTS[self.unit]["mistake"]))

    @property
    def forced(self) -> bool:
        return len(self.state.legal_moves()) == 1

    @property
    def first_win_rate(self) -> float:
        """For a graph: the first side's winning chances after the move."""
        return self.score.win_rate if self.side == "first" else 1 - self.score.win_rate

    @property
    def first_lead(self) -> float | None:
        """For a graph: the first side's lead in points after the move, where there is one."""
        points = self.score.points
        return points if points is None or self.side == "first" else -points

    def to_json(self) -> dict[str, object]:
        return {
            "ply": self.ply,
            "side": self.side,
            "move": self.move,
            "label": self.label,
            "score": self.score.to_json(),
            "reply": self.reply,
            "best": self.best.to_json(),
            "cost": round(self.cost, 4),
            "exact": self.exact,
            "given": self.given,
            "verdict": self.verdict,
        }


def accuracy_of(moves: list[MoveReview]) -> float | None:
    """The mean accuracy of the moves in which there was a choice, if there are any."""
    chosen = [move.accuracy for move in moves if not (move.forced or move.given)]
    return fmean(chosen) if chosen else None


def ranked(moves: list[MoveReview]) -> list[MoveReview]:
    """The moves that earned a verdict, the costliest first."""
    return sorted((move for move in moves if move.verdict), key=lambda move: -move.cost)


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
        """Each side's, from 0 to 1; None for a side that never had a choice."""
        return {side: accuracy_of(self.moves_of(side)) for side in SIDES}

    def moves_of(self, side: str | None) -> list[MoveReview]:
        """`side` is "first", "second" or the game's own word, such as "white"."""
        side = side and self.record.game.side_named(side)
        return [move for move in self.moves if side in (None, move.side)]

    def mistakes(self, side: str | None = None) -> list[MoveReview]:
        """Blunders, mistakes and inaccuracies, the costliest first."""
        return ranked(self.moves_of(side))

    def annotated(self) -> GameRecord:
        """A copy of the record, with a mark, a comment and the better line at each mistake."""
        from plyforge.review.annotation import annotated

        return annotated(self)

    def html(self) -> str:
        """A report in one page, which has no script and fetches nothing."""
        from plyforge.review.page import page

        return page([self])

    def to_json(self) -> dict[str, object]:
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
            "mistakes": [move.to_json() for move in self.mistakes()],
            "moves": [move.to_json() for move in self.moves],
        }
