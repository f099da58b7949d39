"""Benson's algorithm (1976): pass-alive stones, which live even if their owner always passes.

A region is a maximal connected set of points without one colour's stones. It is vital to a chain if
each of its empty points is a liberty of that chain. Chains with fewer than two vital regions are
removed, and with them the regions that they border, until nothing changes. The chains that remain
are unconditionally alive.
"""

from typing import Any

import numpy as np

from plyforge.games.go.board import EDGE, EMPTY, Position, count_beside, touches
from plyforge.games.go.points import POINTS, SIDEWAYS
from plyforge.games.go.scoring import flood
from plyforge.games.go.tactics import is_first_of_chain
from plyforge.jit import announcing
from plyforge.rules import Array, kernel, scratch

_UNSEEN, _SEEN = range(2)


def pass_alive_area(pos: Position, colour: int) -> set[int]:
    """A colour's pass-alive stones, and the regions in which its opponent cannot make two eyes."""
    owners: Any = np.zeros(POINTS, np.int64)
    with announcing("life and death in go"):
        mark_pass_alive(pos, colour, owners)
    return set(np.flatnonzero(owners).tolist())


@kernel(inline=False)
def mark_pass_alive(pos: Position, colour: int, owners: Array[int]) -> None:
    """Write `colour` on each point of its `pass_alive_area`."""
    points, starts, is_alive = scratch(POINTS), scratch(POINTS), scratch(POINTS)
    regions = _list_regions(pos, colour, points, starts)
    if not _find_living(pos, colour, points, starts[: regions + 1], is_alive):
        return
    for point in range(POINTS):
        if pos.colour[point] == colour and is_alive[pos.head[point]]:
            owners[point] = colour
    for number in range(regions):
        region, interior = points[starts[number] : starts[number + 1]], 0
        for point in region:
            interior += count_beside(pos, point, colour) == 0
        if interior < 2 and _has_living_border(pos, colour, region, is_alive):
            for point in region:
                owners[point] = colour


@kernel
def _list_regions(pos: Position, colour: int, points: Array[int], starts: Array[int]) -> int:
    """Region n is `points[starts[n] : starts[n + 1]]`. Its first point is empty."""
    labels = scratch(POINTS)
    for point in range(POINTS):
        labels[point] = _SEEN if pos.colour[point] in (colour, EDGE) else _UNSEEN
    count = starts[0] = 0
    for point in pos.empties[: pos.empty_count]:
        if labels[point] == _UNSEEN:
            starts[count + 1] = starts[count] + flood(labels, point, _SEEN, points[starts[count] :])
            count += 1
    return count


@kernel
def _find_living(
    pos: Position, colour: int, points: Array[int], starts: Array[int], is_alive: Array[int]
) -> bool:
    """Fill `is_alive` by head, and say whether any chain is."""
    vital_regions, living = scratch(POINTS), POINTS
    for head in range(POINTS):
        is_alive[head] = True
    while True:
        for head in range(POINTS):
            vital_regions[head] = 0
        for number in range(len(starts) - 1):
            region = points[starts[number] : starts[number + 1]]
            if _has_living_border(pos, colour, region, is_alive):
                _count_vital_region(pos, colour, region, vital_regions)
        before, living = living, 0
        for head in range(POINTS):
            is_alive[head] = vital_regions[head] >= 2
            living += is_alive[head]
        if living in (0, before):
            return living > 0


@kernel
def _has_living_border(
    pos: Position, colour: int, region: Array[int], is_alive: Array[int]
) -> bool:
    for point in region:
        for step in SIDEWAYS:
            if pos.colour[point + step] == colour and not is_alive[pos.head[point + step]]:
                return False
    return True


@kernel
def _count_vital_region(
    pos: Position, colour: int, region: Array[int], vital_regions: Array[int]
) -> None:
    """Credit each chain to which a region is vital. All such chains touch its first point."""
    for side in range(4):
        stone = region[0] + SIDEWAYS[side]
        if pos.colour[stone] == colour and is_first_of_chain(pos, region[0], side):
            vital_regions[pos.head[stone]] += _is_vital(pos, region, pos.head[stone])


@kernel
def _is_vital(pos: Position, region: Array[int], head: int) -> bool:
    for point in region:
        # Where suicide is allowed, the opponent's stones can become empty points again.
        if (pos.colour[point] == EMPTY or pos.allows_suicide) and not touches(pos, point, head):
            return False
    return True
