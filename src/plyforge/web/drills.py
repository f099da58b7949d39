"""A visitor's way through a set of puzzles, by spaced repetition in Leitner's boxes.

A puzzle that is solved at first sight is done. One that is missed comes back within minutes, and
then after longer and longer waits for as long as it is solved. A miss starts its waits again.
Nothing here reads a clock: `now` is in seconds since 1970.
"""

from dataclasses import asdict, dataclass, field, replace
from typing import Self

from plyforge.web.documents import Json

_HOUR = 3600.0
# By box. A wait ends some hours short of whole days, so that a daily visit need not be punctual.
_WAITS = (120.0, *(24 * _HOUR * days - 4 * _HOUR for days in (1, 3, 7, 21)))


@dataclass
class PuzzleCard:
    """A puzzle that has been tried. It is done if it has no time at which it is `due`."""

    box: int
    due: float | None


@dataclass
class Drill:
    """Puzzles are numbered from 0. `current` is the one on the board, if any is left for now."""

    size: int
    cards: dict[int, PuzzleCard] = field(default_factory=dict)
    current: int | None = None
    turn: int = 0
    """It counts the puzzles that were shown, so that a late or repeated request can be told."""
    is_repeat: bool = False
    wrong: str | None = None
    """The latest wrong move that was tried in the current puzzle."""
    is_missed: bool = False
    is_over: bool = False

    @classmethod
    def from_json(cls, saved: Json | None, size: int) -> Self:
        """What does not fit a set of this size is left out."""
        if saved is None or (saved["current"] or 0) >= size:
            return cls(size)
        cards = {int(number): PuzzleCard(**card) for number, card in saved["cards"].items()}
        known = {number: card for number, card in cards.items() if number < size}
        return replace(cls(size, **saved), cards=known)

    def to_json(self) -> Json:
        return {name: value for name, value in asdict(self).items() if name != "size"}

    def advance(self, now: float) -> None:
        """Go to a puzzle that is due, or else a new one, or else one that has just been missed."""
        waiting = sorted((c.due, n) for n, c in self.cards.items() if c.due is not None)
        due = [number for when, number in waiting if when <= now]
        new = [number for number in range(self.size) if number not in self.cards]
        missed = [number for _, number in waiting if self.cards[number].box == 0]
        choices = sorted(due + new + missed, key=lambda number: number == self.current)
        self.current, self.turn = next(iter(choices), None), self.turn + 1
        self.is_repeat = self.current in self.cards
        self.wrong, self.is_missed, self.is_over = None, False, False

    def miss(self, now: float, move: str | None) -> None:
        """A wrong move may be followed by another try. With none, the answer is shown."""
        assert self.current is not None
        self.cards[self.current] = PuzzleCard(0, now + _WAITS[0])
        self.wrong, self.is_missed, self.is_over = move, True, move is None

    def solve(self, now: float) -> None:
        """It counts only at the first try."""
        assert self.current is not None
        self.wrong, self.is_over = None, True
        if not self.is_missed:
            box = self.cards[self.current].box + 1 if self.current in self.cards else len(_WAITS)
            due = now + _WAITS[box] if box < len(_WAITS) else None
            self.cards[self.current] = PuzzleCard(box, due)

    def progress(self) -> Json:
        dues = [card.due for card in self.cards.values() if card.due is not None]
        return {
            "new": self.size - len(self.cards),
            "returning": len(dues),
            "done": len(self.cards) - len(dues),
            "due": min(dues, default=None),
        }
