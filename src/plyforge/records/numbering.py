"""Move numbers for records, reviews and the web app. A game's description says how they run."""

import re
from typing import NamedTuple, Self

from plyforge.core.game import Side, State
from plyforge.errors import OptionError
from plyforge.records.errors import RecordError, excerpt
from plyforge.records.model import GameRecord


class MoveNumber(NamedTuple):
    """The number of a move by `side`. It prints as `12.`, or as `12...` for a reply."""

    number: int
    side: Side
    opener: Side
    """The side whose move begins each pair."""
    is_paired: bool

    @classmethod
    def first(cls, start: State) -> Self:
        description, number = start.game.description, 1
        if description.position_has_move_number:
            number = int(re.findall(r" ([0-9]+)\b", start.position)[-1])
        opener = start.to_move if description.numbering == "pairs-from-start" else "first"
        return cls(number, start.to_move, opener, is_paired=description.numbering != "plies")

    def next(self, side: Side) -> Self:
        """The number of the move after this one, which `side` makes."""
        goes_up = not self.is_paired or side == self.opener
        return self._replace(number=self.number + goes_up, side=side)

    @property
    def is_reply(self) -> bool:
        return self.is_paired and self.side != self.opener

    def __str__(self) -> str:
        return f"{self.number}..." if self.is_reply else f"{self.number}."


def move_numbers(record: GameRecord) -> list[MoveNumber]:
    """The number of each move of the main line."""
    numbers: list[MoveNumber] = []
    for state in record.states()[:-1]:
        numbers.append(numbers[-1].next(state.to_move) if numbers else MoveNumber.first(state))
    return numbers


def ply_of(record: GameRecord, move: str) -> int:
    """How many plies are played with the move `12`, or the reply to it, `12...`. `0` is none."""
    wanted = re.fullmatch(r"([0-9]{1,9})(?:(\.\.\.|…)|\.)?", move.strip())
    if wanted is None:
        raise OptionError(f"a move number is written like 12 or 12..., not {excerpt(move)}")
    if int(wanted[1]) == 0:
        return 0
    numbers = move_numbers(record)
    for ply, found in enumerate(numbers, 1):
        if found.number == int(wanted[1]) and (not wanted[2] or found.side != found.opener):
            return ply
    span = "it has no moves"
    if numbers:
        span = f"its moves are {numbers[0].number} to {numbers[-1].number}"
    raise RecordError(f"there is no move {move}: {span}", record.place)
