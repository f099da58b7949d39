"""One game of a tournament, as it is scheduled and as it was played."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from plyforge.core.game import Game, Side, State
from plyforge.core.options import unknown
from plyforge.records.openings import Opening

DOUBLE_FORFEIT = "double-forfeit"
"""The reason of a game that neither player could start. It has no winner, and both lose it."""

_SCORES = {"first": (1.0, 0.0), "second": (0.0, 1.0), None: (0.5, 0.5)}


@dataclass(frozen=True)
class ScheduledGame:
    """`number` counts games from 1. The two games of one opening share a `pair` number.

    `options` has, by a player's name, any that it is to have in this game alone.
    """

    number: int
    round: int
    pair: int
    first: str
    second: str
    opening: Opening
    options: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class PlayedGame:
    """A finished game. `moves` follow `position`, or the start, and begin with the opening's.

    `forfeit` says what the loser did wrong, if anything. `seconds` is each side's thinking time.
    """

    number: int
    round: int
    pair: int
    first: str
    second: str
    winner: Side | None
    reason: str
    margin: float | None
    forfeit: str | None
    position: str | None
    moves: list[str]
    opening_plies: int
    seconds: list[float]

    @property
    def loser_name(self) -> str | None:
        return {"first": self.second, "second": self.first, None: None}[self.winner]

    @property
    def is_double_forfeit(self) -> bool:
        return self.reason == DOUBLE_FORFEIT

    @property
    def forfeited_by(self) -> list[str]:
        if self.is_double_forfeit:
            return [self.first, self.second]
        return [self.loser_name] if self.forfeit and self.loser_name else []

    @property
    def scores(self) -> tuple[float, float]:
        """The first side's points, and the second's."""
        return (0.0, 0.0) if self.is_double_forfeit else _SCORES[self.winner]

    def replayed(self, game: Game) -> State:
        """The final state. Play may have resumed on the way, after a disputed count."""
        state = Opening(self.position).state(game)
        for move in self.moves:
            state = (state.resume() if state.outcome else state).play(move)
        return state

    def points(self, name: str) -> float:
        """What one of the two players scored."""
        if name not in (self.first, self.second):
            raise unknown("player", name, (self.first, self.second))
        return self.scores[name == self.second]
