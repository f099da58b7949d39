"""The default planes: stones, liberties and ladders, which a small network is slow to work out.

The idea is KataGo's (Wu, 2019). Komi and the rules are extras, so one model plays them all.
"""

from typing import Any

from plyforge.core.encoding import Encoding, Planes
from plyforge.games.go.board import BLACK, Position, is_stone
from plyforge.games.go.features import layout
from plyforge.games.go.features.layout import go_encoding, mark
from plyforge.games.go.ladders import is_ladder_captured
from plyforge.games.go.points import PASS, POINTS, STRIDE
from plyforge.games.go.scoring import black_minus_white, find_owners
from plyforge.games.go.tactics import is_self_atari
from plyforge.rules import Array, kernel, scratch

# Planes 0 to 2 are the board, the mover's stones and the opponent's.
MY_LIBERTIES, THEIR_LIBERTIES = 3, 6  # three planes each: chains with one, two and three
IN_LADDER, FORBIDDEN, SELF_ATARI, LAST, BEFORE_LAST, MY_AREA, THEIR_AREA, PLANES = range(9, 17)
KOMI, PASSED, WINS_BY_PASSING, COUNTS_TERRITORY, EXTRAS = range(5)

_KOMI_SCALE = 15.0


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    layout.mark_stones(pos, planes, MY_LIBERTIES, THEIR_LIBERTIES)
    _mark_ladders(pos, planes[IN_LADDER])
    _mark_moves(pos, legal, planes)
    area_lead = _mark_areas(pos, planes)
    komi = layout.movers_komi(pos)
    extras[KOMI] = max(-4.0, min(komi / _KOMI_SCALE, 4.0))
    extras[PASSED] = pos.passes > 0
    extras[WINS_BY_PASSING] = pos.passes > 0 and area_lead + komi > 0
    extras[COUNTS_TERRITORY] = pos.counts_territory


@kernel
def _mark_ladders(pos: Position, plane: Array[Array[float]]) -> None:
    heads, count = scratch(POINTS), 0
    for row in range(STRIDE, (pos.size + 1) * STRIDE, STRIDE):
        for point in range(row + 1, row + pos.size + 1):
            heads[count] = point
            count += (pos.head[point] == point) & (pos.liberties[point] <= 2)
    for head in heads[:count]:
        if is_ladder_captured(pos, head):
            layout.mark_chain(plane, pos, head)


@kernel
def _mark_moves(pos: Position, legal: Array[int], planes: Planes) -> None:
    is_legal = scratch(POINTS)
    for point in pos.empties[: pos.empty_count]:
        is_legal[point] = False
    for move in legal:
        is_legal[move] = True
        if move != PASS and is_self_atari(pos, move, pos.mover):
            mark(planes[SELF_ATARI], pos, move)
    for point in pos.empties[: pos.empty_count]:
        if not is_legal[point]:
            mark(planes[FORBIDDEN], pos, point)
    mark(planes[LAST], pos, pos.last)
    mark(planes[BEFORE_LAST], pos, pos.before_last)


@kernel
def _mark_areas(pos: Position, planes: Planes) -> int:
    """Mark the empty points that only one side surrounds. Returns the mover's lead in area."""
    owners = scratch(POINTS)
    find_owners(pos, owners)
    for point in pos.empties[: pos.empty_count]:
        if is_stone(owners[point]):
            mark(planes[MY_AREA if owners[point] == pos.mover else THEIR_AREA], pos, point)
    lead = black_minus_white(owners)
    return lead if pos.mover == BLACK else -lead


def encoding(size: int) -> Encoding:
    return go_encoding("chains", size, _encode, PLANES, EXTRAS)
