"""One game of an event: as planned, and as played."""

from dataclasses import dataclass

from plyforge.core.game import Side
from plyforge.core.options import unknown
from plyforge.records.openings import Opening


@dataclass(frozen=True)
class Fixture:
    """`number` counts an event's games from 1. The two games of one opening share a `pair`."""

    number: int
    round: int
    pair: int
    first: str
    second: str
    opening: Opening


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

    def points(self, name: str) -> float:
        """What one of the two players scored."""
        if name not in (self.first, self.second):
            raise unknown("player", name, (self.first, self.second))
        return 0.5 if self.winner is None else float(name != self.loser_name)
