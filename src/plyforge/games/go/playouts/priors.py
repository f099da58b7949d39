"""Heuristic priors: a first estimate of each move's win rate, from its local features."""

from typing import Any

from plyforge.core.rollouts import EVEN
from plyforge.games.go import tactics
from plyforge.games.go.board import EMPTY, Position, has_liberty_after, is_stone, other
from plyforge.games.go.ladders import is_ladder_captured_after
from plyforge.games.go.playouts.heuristics import can_escape_atari
from plyforge.games.go.playouts.patterns3x3 import matches_3x3
from plyforge.games.go.points import PASS, SIDEWAYS, STRIDE
from plyforge.games.go.tactics import is_eye, is_self_atari
from plyforge.rules import kernel

# What each feature adds to a win rate of one half.
_CAPTURE, _BIG_CAPTURE, _RESCUE, _HOPELESS_RUN = 0.2, 0.35, 0.3, -0.3
_LADDER, _ATARI, _SHAPE, _NEARBY = 0.2, 0.08, 0.15, 0.18
_SACRIFICE, _SELF_ATARI = -0.15, -0.45
_ALONE_BY_LINE = (-0.4, -0.25, 0.1, 0.1, 0.0)
_CLEANING_UP = 0.15


@kernel
def prior_win_rate(policy: Any, pos: Position, move: int) -> float:
    if move == PASS:
        return 1.0 if pos.passes else 0.1  # see at once whether ending the game wins it
    if is_eye(pos, move, pos.mover) or not has_liberty_after(pos, move, pos.mover):
        return 0.0
    win_rate = EVEN + _fighting_value(pos, move) + _placement_value(pos, move)
    if is_self_atari(pos, move, pos.mover):
        win_rate += _SACRIFICE if tactics.is_sacrifice(pos, move, pos.mover) else _SELF_ATARI
    elif matches_3x3(pos, move):
        win_rate += _SHAPE
    return min(max(win_rate, 0.0), 1.0)


@kernel
def _fighting_value(pos: Position, move: int) -> float:
    """What a move does to the chains beside it."""
    value = 0.0
    for side in range(4):
        stone = move + SIDEWAYS[side]
        if not (is_stone(pos.colour[stone]) and tactics.is_first_of_chain(pos, move, side)):
            continue
        head = pos.head[stone]
        if pos.colour[stone] == other(pos.mover):
            value += _attack_value(pos, move, head)
        elif pos.liberties[head] == 1:
            value += _RESCUE if can_escape_atari(pos, head) else _HOPELESS_RUN
    return value


@kernel
def _attack_value(pos: Position, move: int, head: int) -> float:
    if pos.liberties[head] == 1:
        return _BIG_CAPTURE if pos.stones[head] > 1 else _CAPTURE
    if pos.liberties[head] == 2:
        return _LADDER if is_ladder_captured_after(pos, move, head) else _ATARI
    return _CLEANING_UP if pos.passes else 0.0


@kernel
def _placement_value(pos: Position, move: int) -> float:
    """Favour moves near the last one, and avoid the first two lines in empty areas."""
    row, column = move // STRIDE, move % STRIDE
    value = _NEARBY * max(8 - max(tactics.distance_between(move, pos.last), 3), 0) / 5
    line = min(row, column, pos.size + 1 - row, pos.size + 1 - column)
    if line < len(_ALONE_BY_LINE) and _is_alone(pos, row, column):
        value += _ALONE_BY_LINE[line - 1]
    return value


@kernel
def _is_alone(pos: Position, row: int, column: int) -> bool:
    """Whether no stone is within a knight's move."""
    for near_row in range(max(row - 2, 1), min(row + 2, pos.size) + 1):
        reach = 1 if abs(near_row - row) == 2 else 2
        for near_column in range(max(column - reach, 1), min(column + reach, pos.size) + 1):
            if pos.colour[near_row * STRIDE + near_column] != EMPTY:
                return False
    return True
