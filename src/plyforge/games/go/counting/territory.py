"""The board between a game's last move and its count, once the dead stones are known."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from plyforge.games.go.board import EMPTY, Position, has_liberty_after, liberties_at, other
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.zones import NEUTRAL
from plyforge.games.go.points import POINTS, SIDEWAYS
from plyforge.games.go.rules import play
from plyforge.games.go.scoring import DAME, find_owners, remove_dead
from plyforge.jit import Array, clone, kernel

_WIDEST_SEKI = 4  # shared liberties


class Stone(NamedTuple):
    point: int
    colour: int


@kernel
def _find_owners(pos: Position, owners: Array[int]) -> None:
    board = clone(pos)
    remove_dead(board)
    find_owners(board, owners)


@kernel
def _place(pos: Position, point: int, colour: int) -> bool:
    """Play a stone, unless it is illegal or would change a status."""
    if pos.colour[point] != EMPTY or not has_liberty_after(pos, point, colour):
        return False
    for step in SIDEWAYS:
        beside = point + step
        if pos.colour[beside] == colour and pos.dead[beside]:
            return False
        is_taken = pos.colour[beside] == other(colour) and liberties_at(pos, beside) == 1
        if is_taken and not pos.dead[beside]:
            return False
    pos.mover, pos.agreed, pos.dead[point] = colour, False, False
    play(pos, point)
    return True


def prepare() -> None:
    """Compile now what only some positions need."""
    _place.entry(Position, int, int)


class TerritoryBoard(Chains):
    """`owners` has a colour or NEUTRAL for each point, as if the dead stones were gone."""

    def __init__(self, pos: Position) -> None:
        super().__init__(pos)
        owners: Any = np.zeros(POINTS, np.int64)
        _find_owners(pos, owners)
        is_empty = np.asarray(pos.colour) == EMPTY
        self.owners: list[int] = np.where(owners == DAME, NEUTRAL, owners).tolist()
        self.dame: list[int] = np.flatnonzero(is_empty & (owners == DAME)).tolist()
        self._territory = np.bincount(owners[is_empty | np.asarray(pos.dead, bool)], minlength=DAME)

    def after(self, *moves: Stone) -> "TerritoryBoard | None":
        """The board after these stones, or None if one is illegal or would change a status."""
        pos = Position(bytearray(self.pos._memory))
        return TerritoryBoard(pos) if all(_place(pos, *move) for move in moves) else None

    def lead(self, colour: int) -> int:
        """A side's lead in territory. Prisoners are left out: dead stones count as such anyway."""
        return int(self._territory[colour] - self._territory[other.function(colour)])

    def living(self, points: Iterable[int], colour: int) -> list[int]:
        return [h for h in self.on(points) if self.colours[h] == colour and h not in self.dead]

    def disputed(self) -> set[int]:
        """The wide spaces around living stones that have no territory. Those are not dame."""
        found: set[int] = set()
        for point in self.dame:
            if point not in found and len(space := self.space(point)) > _WIDEST_SEKI:
                for head in self.on(self.beside(space) - self.dead):
                    if self._is_stranded(head):
                        found |= space
        return found

    def space(self, point: int) -> set[int]:
        """The connected dame region of a point."""
        return self.flood([point], lambda near: self.owners[near] == NEUTRAL)

    def _is_stranded(self, head: int) -> bool:
        """Whether a chain is a few loose stones with no territory, and not a group with a gap."""
        colour = self.colours[head]
        reach = self.flood([head], lambda near: self.owners[near] in (colour, NEUTRAL))
        own = [point for point in reach if self.owners[point] == colour]
        return 2 * len(own) < len(reach) and all(self.colours[point] == colour for point in own)

    def sides_beside(self, points: Iterable[int]) -> set[int]:
        """The colours of the living stones beside some points."""
        return {self.colours[point] for point in self.beside(points) - self.dead} - {EMPTY}

    def frontier(self) -> list[int]:
        """The dame that touch a living stone and are within two steps of both colours."""
        return [
            point
            for point in self.dame
            if self.sides_beside([point])
            and len(self.sides_beside([point, *self.empty(self.neighbours[point])])) == 2
        ]
