"""The results of a search: scores, principal variations and the whole analysis."""

import math
from dataclasses import asdict, dataclass, field
from typing import Literal

Result = Literal["win", "draw", "loss"]

_VALUES: dict[Result, float] = {"win": 1.0, "draw": 0.0, "loss": -1.0}
_MAX_FORECAST = 0.99
_NEARLY_SURE = 0.9998  # beyond this, a percentage needs more digits not to look like 0 or 100
_POINTS_PER_VALUE = 10  # near an even game, a point of lead is worth about 5% of the win rate


@dataclass(frozen=True)
class Score:
    """How the side to move stands: a proof if it has a `result`, otherwise an estimate.

    `value` runs from -1 to 1, and only a proof reaches either end. `points` is the lead in pawns
    or Go points, where the game has them. `plies` counts the moves to the end of a proven
    game, where known. With `within` it is only a bound: the winner may have a quicker way.

    In a game with dice, a solver gives an `exact` value: the expected result with best play. It has
    no error, but it is no proof, since the dice may still fall either way.
    """

    value: float
    points: float | None = None
    result: Result | None = None
    plies: int | None = None
    within: bool = False
    exact: bool = False

    def __post_init__(self) -> None:
        if self.result is None and not self.exact and abs(self.value) > _MAX_FORECAST:
            object.__setattr__(self, "value", math.copysign(_MAX_FORECAST, self.value))

    @classmethod
    def proof(cls, result: Result, plies: int | None = None, *, within: bool = False) -> "Score":
        """A proven result. A bound of one ply is exact, since no game can end sooner."""
        return cls(_VALUES[result], None, result, plies, within and (plies or 0) > 1)

    @classmethod
    def expectation(cls, value: float) -> "Score":
        """An exact expected value."""
        return cls(value + 0.0, exact=True)  # adding zero turns -0.0 into 0.0

    @classmethod
    def forecast(cls, value: float, points: float | None) -> "Score":
        """A value and a lead that were estimated separately, made to agree on who is ahead.

        Where they disagree, the weaker is subtracted from the stronger, so both stay continuous.
        """
        if points is None or value * points >= 0:
            return cls(value, points)
        balance = value + points / _POINTS_PER_VALUE
        if balance * value > 0:
            return cls(balance, 0.0)
        return cls(0.0, round(balance * _POINTS_PER_VALUE, 2))

    @property
    def proven(self) -> bool:
        return self.result is not None

    @property
    def win_rate(self) -> float:
        """The value as an expected result from 0 to 1, in which a draw is half a win."""
        return (1 + self.value) / 2

    def to_json(self) -> dict[str, object]:
        if self.exact:
            value, win_rate = round(self.value, 9), round(self.win_rate, 9)
            return {"value": value, "proven": False, "exact": True, "win_rate": win_rate}
        details = _without_none(points=self.points, result=self.result, plies=self.plies)
        details |= {"within": True} if self.within else {}
        return {"value": round(self.value, 4), "proven": self.proven, **details}

    def __str__(self) -> str:
        if self.exact:
            seems_sure = _NEARLY_SURE < abs(self.value) < 1
            return f"exact expected result {self.win_rate:.{7 if seems_sure else 2}%}"
        if self.result is None:
            return f"{self.value:+.0%}" if self.points is None else f"{self.points:+.2f}"
        if self.plies is None:
            return f"proven {self.result}"
        distance = f"{self.plies} {'ply' if self.plies == 1 else 'plies'}"
        return f"proven {self.result} {'within' if self.within else 'in'} {distance}"


@dataclass(frozen=True)
class Line:
    """A move, its principal variation `pv`, and its score for the side that makes it.

    MCTS adds the move's `visits`. A network's search also adds its policy `prior` from 0 to 1, and
    `floor`, the lower confidence bound (LCB) of its value. Where scores have points, `loss` is what
    the move loses against the best one, and `spread` is the standard deviation of the final score.
    """

    pv: list[str]
    score: Score
    visits: int | None = None
    prior: float | None = None
    floor: float | None = None
    loss: float | None = None
    spread: float | None = None

    @property
    def move(self) -> str:
        return self.pv[0]

    def to_json(self) -> dict[str, object]:
        known = _without_none(
            visits=self.visits, prior=self.prior, floor=self.floor, loss=self.loss
        )
        known |= _without_none(spread=self.spread)
        if self.prior is not None:
            known["win_rate"] = round(self.score.win_rate, 4)
        return {"move": self.move, "score": self.score.to_json(), "pv": self.pv, **known}


@dataclass(frozen=True)
class Reason:
    """A term of an evaluation: the mover's lead in it after the expected line, and the change."""

    term: str
    points: float
    change: float


@dataclass(frozen=True)
class Loss:
    """What a mistake loses, in a sentence. `cells` are those of a group or an area.

    If it is complete after the first few moves of the reply, `plies` says how many.
    """

    kind: Literal["ending", "material", "group", "area"]
    text: str
    cells: list[str] = field(default_factory=list)
    plies: int | None = None


@dataclass(frozen=True)
class Analysis:
    """A search's result. `lines` has the best first; `seconds` leaves out compiling.

    `resign` says that the player would rather give up than play `move`. A network adds its
    `policy`, the chance that it gives each move before any search. In Go it may add `ownership`,
    from -1 to 1 (the mover's) for each point, the stones that it takes for `dead`, and those that
    are caught in `ladders`.

    A move `from_book` was not searched, and its score says nothing. `reasons` itemise a forecast.
    Alpha-beta adds `seldepth`, the plies of the longest line that it looked at, and `hashfull`,
    the thousandths of its transposition table that this search has written.
    """

    lines: list[Line]
    depth: int = 0
    nodes: int = 0
    seconds: float = 0.0
    resign: bool = False
    policy: dict[str, float] | None = None
    ownership: dict[str, float] | None = None
    dead: list[str] | None = None
    ladders: list[str] | None = None
    from_book: bool = False
    reasons: list[Reason] | None = None
    seldepth: int | None = None
    hashfull: int | None = None
    table_hits: int = 0
    """Tablebase hits: how many positions were found in endgame tables."""
    network: str | None = None
    """The name of the installed network that searched, if one did."""

    @classmethod
    def of_move(cls, move: str, seconds: float = 0.0) -> "Analysis":
        """The result of a player that does not evaluate the position."""
        return cls([Line([move], Score(0.0))], seconds=seconds)

    @property
    def move(self) -> str:
        return self.lines[0].move

    @property
    def score(self) -> Score:
        return self.lines[0].score

    @property
    def pv(self) -> list[str]:
        """The principal variation: the best move and the play expected after it."""
        return self.lines[0].pv

    def to_json(self) -> dict[str, object]:
        network = _without_none(
            policy=self.policy, ownership=self.ownership, dead=self.dead, ladders=self.ladders
        )
        effort = {"depth": self.depth, "nodes": self.nodes, "seconds": round(self.seconds, 6)}
        reasons = [asdict(reason) for reason in self.reasons or ()]
        notes = {"resign": self.resign, "book": self.from_book, "reasons": reasons}
        return (
            self.lines[0].to_json()
            | effort
            | _without_none(seldepth=self.seldepth, hashfull=self.hashfull)
            | _without_none(table_hits=self.table_hits or None, network=self.network)
            | network
            | {key: note for key, note in notes.items() if note}
        )


def _without_none(**details: object) -> dict[str, object]:
    return {name: value for name, value in details.items() if value is not None}
