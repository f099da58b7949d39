"""The planes of AlphaGo Zero and Leela Zero: the last eight positions, and the colour to move.

They hold no knowledge of the game, nor its komi (Silver et al., 2017). AlphaGo Zero's 17 planes
alternate between the mover's stones and the opponent's. Leela Zero's 18 have the mover's first.
Leela Zero numbers its rows from the bottom and we from the top, so its weights are flipped to fit.
"""

from dataclasses import replace
from typing import Any

from plyforge.core.encoding import Encoding, Planes
from plyforge.games.go.board import BLACK, Position, other
from plyforge.games.go.features.layout import go_encoding, point_of
from plyforge.rules import Array, kernel

LEELA = "leela"
POSITIONS = 8
BLACK_TO_MOVE, WHITE_TO_MOVE, LEELA_PLANES = range(2 * POSITIONS, 2 * POSITIONS + 3)


@kernel(inline=True)
def _mark_history(line: Array[Position], planes: Planes, is_leela: bool) -> None:
    pos = line[len(line) - 1]
    step, theirs = (1, POSITIONS) if is_leela else (2, 1)
    for row in range(pos.size):
        for column in range(pos.size):
            point = point_of(pos, row, column)
            for age in range(len(line)):
                colour = line[len(line) - 1 - age].colour[point]
                planes[step * age][row][column] = colour == pos.mover
                planes[step * age + theirs][row][column] = colour == other(pos.mover)
            planes[BLACK_TO_MOVE][row][column] = pos.mover == BLACK
            if is_leela:
                planes[WHITE_TO_MOVE][row][column] = pos.mover != BLACK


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
    return go_encoding("history", size, _encode_alphago_zero, BLACK_TO_MOVE + 1, history=POSITIONS)


def leela_encoding(size: int) -> Encoding:
    """The networks end in dense layers, which fit one size of board."""
    any_size = go_encoding(LEELA, size, _encode_leela, LEELA_PLANES, history=POSITIONS)
    return replace(any_size, free_options=("rules", "handicap", "komi"))
