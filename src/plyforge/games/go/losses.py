"""What a mistake in Go loses, read from the ownership after it and after the better move."""

import math
from collections.abc import Iterator, Mapping, Set
from statistics import fmean

from plyforge.core.analysis import Loss
from plyforge.core.compiled import CompiledState
from plyforge.core.game import other_side
from plyforge.games.go import states
from plyforge.games.go.points import COLUMNS

_SURE_OWNERSHIP = 0.5  # a stone with less, either way, is unsettled
_LEAST_CHANGE = 0.2  # in a point's ownership, for it to belong to the area that is lost
_GROUP_REACH = 2  # stones that are a diagonal or a one-point jump apart are one group
_AREA_NAMES = (
    ("in the lower left", "on the lower side", "in the lower right"),
    ("on the left side", "in the centre", "on the right side"),
    ("in the upper left", "on the upper side", "in the upper right"),
)


def ownership_loss(
    state: CompiledState, better: Mapping[str, float], played: Mapping[str, float], cost: float
) -> Loss | None:
    """The group or the area that accounts for a move's `cost` in points, if one does.

    `state` is the one before the move. Both ownerships are the mover's, from -1 to 1.
    """
    change = {point: better[point] - played[point] for point in better}
    return _lost_group(state, better, played, cost) or _lost_area(state, change, cost)


def _lost_group(
    state: CompiledState, better: Mapping[str, float], played: Mapping[str, float], cost: float
) -> Loss | None:
    own = set(states.stones(state, state.to_move))
    others = set(states.stones(state, other_side(state.to_move)))
    lost = _changing_hands(better, played)
    group = max([*_groups(lost & own), *_groups(lost & others)], key=len, default=[])
    is_trade = 2 * len(_changing_hands(played, better) & (own | others)) >= len(group)
    # A stone is worth two points, and its group about as much again in territory.
    if is_trade or 8 * len(group) < cost:
        return None
    anchor = _nearest(group, _centre(dict.fromkeys(group, 1.0)))
    name = f"the group of {len(group)} stones" if len(group) > 1 else "the stone"
    if anchor in own:
        return Loss("group", f"It loses {name} at {anchor}.", group)
    return Loss("group", f"It misses the chance to kill {name} at {anchor}.", group)


def _changing_hands(before: Mapping[str, float], after: Mapping[str, float]) -> set[str]:
    return {point for point in before if min(before[point], -after[point]) >= _SURE_OWNERSHIP}


def _lost_area(state: CompiledState, change: Mapping[str, float], cost: float) -> Loss | None:
    """It is named only if it is the one place where much is lost, and is not spread widely."""
    changed = {point for point in change if change[point] >= _LEAST_CHANGE}
    areas = [{point: change[point] for point in area} for area in _groups(changed)]
    area = max(areas, key=lambda area: sum(area.values()), default={})
    points, size = sum(area.values()), int(state.record.size)
    if points < max(2 / 3 * cost, 2 / 3 * sum(change[point] for point in changed), 2):
        return None
    centre = _centre(area)
    distances = [math.dist(_place(point), centre) for point in area]
    if fmean(distances, list(area.values())) > size / 5 + 0.5:
        return None
    column, row = (min(int(3 * (along + 0.5) / size), 2) for along in centre)
    where = f"{_AREA_NAMES[row][column]}, around {_nearest(list(area), centre)}"
    balance = ", and gains less than that elsewhere" if points > 1.25 * cost + 1 else ""
    return Loss("area", f"It loses about {points:.0f} points {where}{balance}.", list(area))


def _groups(points: Set[str]) -> Iterator[list[str]]:
    """The points, in clusters of those that lie close together."""
    left = {_place(point): point for point in sorted(points)}
    steps = range(-_GROUP_REACH, _GROUP_REACH + 1)
    near = [(x, y) for x in steps for y in steps if abs(x) + abs(y) <= _GROUP_REACH]
    while left:
        group = [left.popitem()[1]]
        for member in group:
            x, y = _place(member)
            places = [(x + across, y + up) for across, up in near]
            group += [left.pop(place) for place in places if place in left]
        yield sorted(group, key=_place)


def _place(point: str) -> tuple[int, int]:
    return COLUMNS.index(point[0]), int(point[1:]) - 1


def _centre(weights: Mapping[str, float]) -> tuple[float, float]:
    columns, rows = zip(*map(_place, weights), strict=True)
    shares = list(weights.values())
    return fmean(columns, shares), fmean(rows, shares)


def _nearest(points: list[str], centre: tuple[float, float]) -> str:
    return min(points, key=lambda point: math.dist(_place(point), centre))
