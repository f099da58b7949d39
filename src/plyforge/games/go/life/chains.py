"""A position's chains as plain Python sets, for the code that chooses which fights to read."""

import functools
from collections.abc import Callable, Iterable

import numpy as np

from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position
from plyforge.games.go.life.benson import pass_alive_area
from plyforge.games.go.points import NOWHERE, SIDEWAYS, board_points


class Chains:
    """A chain is identified by its head. The position must not change afterwards.

    `dead` holds the stones that are assumed dead. At first they are those that the position marks.
    """

    def __init__(self, pos: Position) -> None:
        self.pos = pos
        self.colours: list[int] = np.asarray(pos.colour).tolist()
        self.heads: list[int] = np.asarray(pos.head).tolist()
        self.dead = frozenset(np.flatnonzero(np.asarray(pos.dead) * pos.colour).tolist())
        self.liberty_counts: list[int] = np.asarray(pos.liberties).tolist()
        self.neighbours = _neighbours(pos.size)
        self._next: list[int] = np.asarray(pos.next_stone).tolist()
        self._stones: dict[int, frozenset[int]] = {}
        self._liberties: dict[int, frozenset[int]] = {}

    @functools.cached_property
    def pass_alive(self) -> set[int]:
        """The stones of both colours that cannot be captured."""
        areas = {colour: pass_alive_area(self.pos, colour) for colour in (BLACK, WHITE)}
        return {p for colour, area in areas.items() for p in area if self.colours[p] == colour}

    def all(self) -> list[int]:
        return self.on(board_points(self.pos.size))

    def on(self, points: Iterable[int]) -> list[int]:
        """The chains with a stone on any of these points."""
        return sorted({self.heads[point] for point in points} - {NOWHERE})

    def beside(self, points: Iterable[int]) -> set[int]:
        return set().union(*map(self.neighbours.__getitem__, points))

    def empty(self, points: Iterable[int]) -> set[int]:
        return {point for point in points if self.colours[point] == EMPTY}

    def flood(self, seeds: Iterable[int], is_open: Callable[[int], bool]) -> set[int]:
        """The seeds, and all that they reach through open points."""
        reached = fresh = set(seeds)
        while fresh := set(filter(is_open, self.beside(fresh) - reached)):
            reached = reached | fresh
        return reached

    def stones(self, head: int) -> frozenset[int]:
        if head not in self._stones:
            ring = [head]
            while (stone := self._next[ring[-1]]) != head:
                ring.append(stone)
            self._stones[head] = frozenset(ring)
        return self._stones[head]

    def liberties(self, head: int) -> frozenset[int]:
        if head not in self._liberties:
            self._liberties[head] = frozenset(self.empty(self.beside(self.stones(head))))
        return self._liberties[head]


@functools.cache
def _neighbours(size: int) -> dict[int, set[int]]:
    board = set(board_points(size))
    return {point: {point + step for step in SIDEWAYS} & board for point in board}
