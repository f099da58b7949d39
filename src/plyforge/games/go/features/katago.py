"""The inputs of KataGo's networks from model version 8 on (its "inputs version 7").

The planes and extras that are skipped here belong to KataGo's encore, its playout doubling and
rules that we lack. They are zero in all of our games.
"""

import math
from dataclasses import replace
from typing import Any

from plyforge.core.encoding import Encoding, Planes
from plyforge.games.go.board import BLACK, WHITE, Position, is_stone, other
from plyforge.games.go.features import layout
from plyforge.games.go.features.katago_ladders import is_ladder_captured
from plyforge.games.go.features.layout import go_encoding, mark, mark_chain
from plyforge.games.go.life.benson import mark_pass_alive
from plyforge.games.go.points import NOWHERE, PASS, POINTS
from plyforge.games.go.rules import POSITIONAL_SUPERKO, SIMPLE_KO, is_playable
from plyforge.games.go.scoring import find_owners
from plyforge.games.go.settings import RULE_SETS
from plyforge.games.go.tactics import two_liberties
from plyforge.rules import Array, kernel, scratch

NAME, HUMAN_NAME = "katago", "katago-human"
RECENT_MOVES = 5

# Planes 0 to 2 are the board, the mover's stones and the opponent's.
LIBERTIES = 3  # chains with one, two and three
KO_BAN = 6
MOVES = 9  # the recent moves, the last first
LADDERS = 14  # chains caught in a ladder now, a move ago and two moves ago
LADDER_ATARIS, MY_AREA, THEIR_AREA = range(17, 20)
PLANES = 22

PASSES = 0  # which of the recent moves were passes
KOMI, SUPERKO, POSITIONAL, SUICIDE, TERRITORY, NO_POINTS_IN_SEKI = range(5, 11)
PASS_ENDS_GAME, PARITY, EXTRAS = 14, 18, 19
WHITE_MOVES, HUMAN_EXTRAS = 19, 20  # a human-style network must be told whose rank is whose

_KOMI_UNIT = 20.0
_TROMP_TAYLOR = list(RULE_SETS).index("tromp-taylor")


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    now = len(line) - 1
    pos = line[now]
    layout.mark_stones(pos, planes, LIBERTIES, LIBERTIES)
    _mark_ko_bans(pos, legal, planes[KO_BAN])

    # The networks learnt that two passes leave dead stones alive. Where players would agree to
    # remove them, a pass is hidden, along with the moves before it.
    hides_pass = pos.passes == 1 and not pos.counts_territory and pos.rule_set != _TROMP_TAYLOR
    moves = 0 if hides_pass else _mark_recent_moves(line, planes, extras)
    extras[PASS_ENDS_GAME] = pos.passes > 0 and not hides_pass

    for age in range(3):
        _mark_ladders(line[now - min(age, moves)], age, planes)
    if not pos.counts_territory:
        _mark_areas(pos, planes)
    _describe_rules(pos, extras)
    if len(extras) == HUMAN_EXTRAS:
        extras[WHITE_MOVES] = pos.mover == WHITE


@kernel
def _mark_ko_bans(pos: Position, legal: Array[int], plane: Array[Array[float]]) -> None:
    is_legal = scratch(POINTS)
    for point in pos.empties[: pos.empty_count]:
        is_legal[point] = False
    for move in legal:
        is_legal[move] = True
    for point in pos.empties[: pos.empty_count]:
        if not is_legal[point] and (point == pos.ko or is_playable(pos, point)):
            mark(plane, pos, point)


@kernel
def _mark_recent_moves(line: Array[Position], planes: Planes, extras: Array[float]) -> int:
    """Go back for as long as the sides took turns and nothing was set up. Returns how far."""
    for age in range(len(line) - 1):
        before, after = line[len(line) - 2 - age], line[len(line) - 1 - age]
        if before.mover == after.mover or before.edits != after.edits:
            return age
        mark(planes[MOVES + age], after, after.last)
        extras[PASSES + age] = after.last == PASS
    return len(line) - 1


@kernel(inline=False)
def _mark_ladders(pos: Position, age: int, planes: Planes) -> None:
    for head in range(POINTS):
        if pos.head[head] != head or not is_stone(pos.colour[head]) or pos.liberties[head] > 2:
            continue
        if pos.liberties[head] == 1:
            if is_ladder_captured(pos, head, NOWHERE):
                mark_chain(planes[LADDERS + age], pos, head)
            continue
        for atari in two_liberties(pos, head):
            if is_ladder_captured(pos, head, atari):
                mark_chain(planes[LADDERS + age], pos, head)
                if age == 0 and pos.colour[head] != pos.mover:
                    mark(planes[LADDER_ATARIS], pos, atari)


@kernel
def _mark_areas(pos: Position, planes: Planes) -> None:
    """Each side's area as the board stands, counting stones in a pass-alive area as dead."""
    owners = scratch(POINTS)
    find_owners(pos, owners)
    for colour in range(BLACK, WHITE + 1):
        mark_pass_alive(pos, colour, owners)
    for row in range(pos.size):
        for column in range(pos.size):
            owner = owners[layout.point_of(pos, row, column)]
            planes[MY_AREA][row][column] = owner == pos.mover
            planes[THEIR_AREA][row][column] = owner == other(pos.mover)


@kernel
def _describe_rules(pos: Position, extras: Array[float]) -> None:
    area = pos.size * pos.size
    komi = max(-area - _KOMI_UNIT, min(layout.movers_komi(pos), area + _KOMI_UNIT))
    extras[KOMI] = komi / _KOMI_UNIT
    if pos.ko_rule != SIMPLE_KO:
        extras[SUPERKO] = 1
        extras[POSITIONAL] = 0.5 if pos.ko_rule == POSITIONAL_SUPERKO else -0.5
    extras[SUICIDE] = pos.allows_suicide
    extras[TERRITORY] = extras[NO_POINTS_IN_SEKI] = pos.counts_territory
    if not pos.counts_territory:
        extras[PARITY] = _parity_wave(komi - area)


@kernel
def _parity_wave(surplus: float) -> float:
    """A triangle wave of period 2 and height 0.5, which rises through each komi that can draw."""
    phase = surplus + 0.5 - 2 * math.floor((surplus + 0.5) / 2)
    return 0.5 - abs(phase - 1)


def encoding(size: int) -> Encoding:
    return go_encoding(NAME, size, _encode, PLANES, EXTRAS, history=RECENT_MOVES + 1)


def human_encoding(size: int) -> Encoding:
    return replace(encoding(size), name=HUMAN_NAME, extras=HUMAN_EXTRAS)
