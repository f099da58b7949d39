"""The planes of AlphaGo Zero and Leela Zero: the last eight positions, and the colour to move.

They hold no knowledge of the game, nor its komi (Silver et al., 2017). AlphaGo Zero's 17 planes
alternate between the mover's stones and the opponent's. Leela Zero's 18 have the mover's first.
Leela Zero numbers its rows from the bottom and we from the top, so its weights are flipped to fit.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from plyforge.core.encoding import Encoding, Planes
from plyforge.games.go.board import BLACK, Position
from plyforge.games.go.features.layout import go_encoding, point_of
from plyforge.rules import Array, kernel, table

LEELA = "leela"
POSITIONS = 8
BLACK_TO_MOVE, WHITE_TO_MOVE, LEELA_PLANES = range(2 * POSITIONS, 2 * POSITIONS + 3)

_IS_STONE = table([0, 1, 1], np.float32)  # by colour


@kernel(inline=True)
def _mark_colours(mine: Any, theirs: Any, pos: Position, colours: Array[int]) -> None:
    """One store for each point, and no branch: an empty point writes a zero."""
    size, mover = pos.size, pos.mover
    for row in range(size):
        first = point_of(pos, row, 0)
        my_row, their_row = mine[row], theirs[row]
        for column in range(size):
            colour = colours[first + column]
            marks = my_row if colour == mover else their_row
            marks[column] = _IS_STONE[colour]


@kernel(inline=True)
def _mark_history(line: Array[Position], planes: Planes, is_leela: bool) -> None:
    pos = line[len(line) - 1]
    step, theirs = (1, POSITIONS) if is_leela else (2, 1)
    size, mover = pos.size, pos.mover
    for age in range(len(line)):
        colours = line[len(line) - 1 - age].colour
        _mark_colours(planes[step * age], planes[step * age + theirs], pos, colours)
    if mover == BLACK or is_leela:
        for row in range(size):
            for column in range(size):
                planes[BLACK_TO_MOVE if mover == BLACK else WHITE_TO_MOVE][row][column] = 1


@kernel
def _encode_alphago_zero(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    _mark_history(line, planes, False)


@kernel
def _encode_leela(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    _mark_history(line, planes, True)


def alphago_zero_encoding(size: int) -> Encoding:
    planes = BLACK_TO_MOVE + 1
    encoding = go_encoding("history", size, _encode_alphago_zero, planes, history=POSITIONS)
    return replace(encoding, history_field="colour")


def leela_encoding(size: int) -> Encoding:
    """The networks end in dense layers, which fit one size of board."""
    any_size = go_encoding(LEELA, size, _encode_leela, LEELA_PLANES, history=POSITIONS)
    return replace(any_size, free_options=("rules", "handicap", "komi"), history_field="colour")
