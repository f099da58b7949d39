"""Move numbers for records, reviews and the web app. A game's description says how they run."""

import re
from functools import reduce
from typing import NamedTuple, Self

from plyforge.core.dice import chooser
from plyforge.core.game import Side, State
from plyforge.errors import OptionError
from plyforge.records.errors import RecordError, excerpt
from plyforge.records.model import GameRecord


class MoveNumber(NamedTuple):
    """The number of a move by `side`. It prints as `12.`, or as `12...` for a reply.

    A roll is no side's move. It keeps the number of the move before, and prints as nothing.
    """

    number: int
    side: Side | None
    opener: Side | None
    """The side whose move begins each pair, or None while there have only been rolls."""
    is_paired: bool

    @classmethod
    def first(cls, start: State) -> Self:
        description, number = start.game.description, 1
        if description.position_has_move_number:
            number = int(re.findall(r" ([0-9]+)\b", start.position)[-1])
        side = chooser(start)
        opener = side and (side if description.numbering == "pairs-from-start" else "first")
        return cls(number, side, opener, is_paired=description.numbering != "plies")

    @classmethod
    def at(cls, state: State) -> Self:
        """The number of the ply from a state, counting those that led to it."""
        start, *later = state.history()
        return reduce(cls.next, later, cls.first(start))

    def next(self, state: State) -> Self:
        """The number of the ply after this one, which is played from `state`."""
        if self.opener is None:
            return self.first(state)
        side = chooser(state)
        goes_up = side is not None and (not self.is_paired or side == self.opener)
        return self._replace(number=self.number + goes_up, side=side)

    @property
    def is_reply(self) -> bool:
        return self.is_paired and self.side not in (self.opener, None)

    def __str__(self) -> str:
        if self.side is None:
            return ""
        return f"{self.number}..." if self.is_reply else f"{self.number}."


def move_numbers(record: GameRecord) -> list[MoveNumber]:
    """The number of each ply of the main line."""
    numbers: list[MoveNumber] = []
    for state in record.states()[:-1]:
        numbers.append(numbers[-1].next(state) if numbers else MoveNumber.first(state))
    return numbers


def ply_of(record: GameRecord, move: str) -> int:
    """How many plies are played with the move `12`, or the reply to it, `12...`. `0` is none."""
    wanted = re.fullmatch(r"([0-9]{1,9})(?:(\.\.\.|…)|\.)?", move.strip())
    if wanted is None:
        raise OptionError(f"a move number is written like 12 or 12..., not {excerpt(move)}")
    if int(wanted[1]) == 0:
        return 0
    numbers = {ply: found for ply, found in enumerate(move_numbers(record), 1) if found.side}
    for ply, found in numbers.items():
        if found.number == int(wanted[1]) and (not wanted[2] or found.side != found.opener):
            return ply
    span = "it has no moves"
    if numbers:
        span = f"its moves are {numbers[min(numbers)].number} to {numbers[max(numbers)].number}"
    raise RecordError(f"there is no move {move}: {span}", record.place)
