"""What one move cost, the verdict that it earns, and how that is put in words."""

from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Literal

from plyforge.core.analysis import Line, Loss, Score
from plyforge.core.dice import chooser, throw_text
from plyforge.core.game import Side, State

Unit = Literal["chances", "points"]
Verdict = Literal["inaccuracy", "mistake", "blunder"]

LEAST_COSTS: dict[Unit, dict[Verdict, float]] = {
    "chances": {"blunder": 0.25, "mistake": 0.12, "inaccuracy": 0.06},
    "points": {"blunder": 10.0, "mistake": 5.0, "inaccuracy": 2.0},
}
"""The least cost that earns each verdict, the gravest first."""

MAX_PV_LENGTH = 10
NOTABLE_LUCK = LEAST_COSTS["chances"]["mistake"]
"""A roll is remarked on if it moves the winning chances as far as a mistake does."""

_RESULT_WORDS = {"win": "won", "draw": "drawn", "loss": "lost"}


@dataclass(frozen=True)
class MoveReview:
    """One move of a game. `score` is what it was worth to its mover, and `best` the better line.

    `ply` counts from 1, and `number` is the record's own, such as `12.` or `12...`. `reply` is the
    play expected after the move. `noise` is how far the judge may overstate a `cost` in an even
    game. A move that was `given`, such as a tournament's book move or a null move, is not judged.
    A mistake's `loss` says what it loses, if the judge's lines show that clearly.

    A roll of dice is `given` too, and has no `side`. Its two scores are the first side's: that of
    `best` is what was to be expected, and `score` is what came of it.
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
    loss: Loss | None = None

    @property
    def side(self) -> Side | None:
        return chooser(self.state)

    @property
    def is_roll(self) -> bool:
        return self.state.is_chance

    @property
    def luck(self) -> float:
        """The winning chances that a roll gave to the first side, or took from it."""
        return gap(self.score, self.best.score, "chances") if self.is_roll else 0.0

    @property
    def label(self) -> str:
        if self.is_roll:
            return throw_text(self.state.play(self.move))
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
        return max(gap(self.best.score, self.score, self.unit), 0.0)

    @property
    def _judged_cost(self) -> tuple[float, Unit]:
        """A proven change of result counts in chances if the proofs give no margin of points."""
        if self.exact and None in (self.best.score.points, self.score.points):
            return replace(self, unit="chances").cost, "chances"
        return self.cost, self.unit

    @property
    def verdict(self) -> Verdict | None:
        """The gravest verdict that the cost earns once the judge's margin of error is taken off."""
        cost, unit = self._judged_cost
        cost -= self._margin_of_error
        return next((name for name, least in LEAST_COSTS[unit].items() if cost >= least), None)

    @property
    def _margin_of_error(self) -> float:
        """Engines agree least on the size of a large advantage, so there the noise is tripled."""
        if self.exact:
            return 0.0
        advantage = abs(self.best.score.value + self.score.value)
        return self.noise * (1 + advantage) if self.unit == "chances" else self.noise

    @property
    def accuracy(self) -> float:
        """2^(-cost / m), where m is the least cost of a mistake. The best move scores 1."""
        cost, unit = self._judged_cost
        return float(0.5 ** (cost / LEAST_COSTS[unit]["mistake"]))

    @property
    def refutation(self) -> list[str]:
        """The reply, as far as it takes to show the `loss`."""
        return self.reply[: self.loss.plies] if self.loss else self.reply

    @property
    def forced(self) -> bool:
        return len(self.state.legal_moves()) == 1

    @property
    def first_win_rate(self) -> float:
        """For a graph: the first side's winning chances after the move."""
        return 1 - self.score.win_rate if self.side == "second" else self.score.win_rate

    @property
    def first_lead(self) -> float | None:
        """For a graph: the first side's lead in points after the move, where there is one."""
        points = self.score.points
        return points if points is None or self.side != "second" else -points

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
            "loss": self.loss and asdict(self.loss),
            **({"luck": round(self.luck, 4)} if self.is_roll else {}),
        }


def gap(higher: Score, lower: Score, unit: Unit) -> float:
    """By how much one score exceeds another. In points, it is the least that they can differ by.

    A proof may give no margin. It still shows that a winner has at least 0, and a loser at most 0.
    """
    if unit == "chances":
        return higher.win_rate - lower.win_rate
    high = 0.0 if higher.points is None and higher.result in ("win", "draw") else higher.points
    low = 0.0 if lower.points is None and lower.result in ("loss", "draw") else lower.points
    if high is None or low is None:
        return 0.0
    return max(high - low, 0.0) if None in (higher.points, lower.points) else high - low


def accuracy_of(moves: list[MoveReview]) -> float | None:
    """The mean accuracy of the moves in which there was a choice, if there are any."""
    accuracies = [move.accuracy for move in moves if not (move.forced or move.given)]
    return fmean(accuracies) if accuracies else None


def ranked(moves: list[MoveReview]) -> list[MoveReview]:
    """The moves that earned a verdict, the costliest first."""
    return sorted((move for move in moves if move.verdict), key=lambda move: -move.cost)


def luckiest(moves: list[MoveReview]) -> list[MoveReview]:
    """The rolls that changed the game most, the largest first."""
    notable = (move for move in moves if abs(move.luck) >= NOTABLE_LUCK)
    return sorted(notable, key=lambda move: -abs(move.luck))


def luck_text(roll: MoveReview) -> str:
    """What a roll did, as a predicate."""
    if not round(roll.luck, 2):
        return "leaves the winning chances as they were"
    before, after = roll.best.score.win_rate, roll.score.win_rate
    if roll.luck < 0:
        before, after = 1 - before, 1 - after
    name = roll.state.game.side_name("first" if roll.luck > 0 else "second")
    return f"lifts {name}'s winning chances from about {before:.0%} to {after:.0%}"


def luck_line(roll: MoveReview) -> str:
    return f"{roll.label} at ply {roll.ply}, which {luck_text(roll)}."


def cost_text(move: MoveReview) -> str:
    """What a move gave away, as a predicate. It speaks of the result only where that is proven."""
    before, after = move.best.score, move.score
    if before.result and after.result:
        old, new = _RESULT_WORDS[before.result], _RESULT_WORDS[after.result]
        return f"turns a {old} game into a {new} one (proven)"
    if move.unit == "points":
        return f"costs about {move.cost:.0f} points"
    if after.result:
        return f"leaves a {after}, from winning chances of about {before.win_rate:.0%}"
    if before.result:
        return f"gives up a {before}, for winning chances of about {after.win_rate:.0%}"
    return f"takes winning chances from about {before.win_rate:.0%} to {after.win_rate:.0%}"


def reply_line(move: MoveReview) -> str:
    return " ".join(move.state.play(move.move).labels(move.refutation))


def better_line(move: MoveReview) -> str:
    return " ".join(move.state.labels(move.best.pv))


def lesson(move: MoveReview) -> list[str]:
    """What there is to say of a mistake besides its cost: the loss, the reply, the better line."""
    lines = [move.loss.text] if move.loss else []
    lines += [f"Reply: {reply_line(move)}"] if move.refutation else []
    return [*lines, f"Better: {better_line(move)}"]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"
