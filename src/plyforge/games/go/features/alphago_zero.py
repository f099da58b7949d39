"""AlphaGo Zero's 17 planes: each side's stones in the last eight positions, and the colour to move.

They hold no knowledge of the game, nor its komi (Silver et al., 2017).
"""

from typing import Any

from plyforge.core.encoding import Encoding, Planes
from plyforge.games.go.board import BLACK, Position, other
from plyforge.games.go.features.layout import go_encoding, point_of
from plyforge.rules import Array, kernel

POSITIONS = 8
BLACK_TO_MOVE = 2 * POSITIONS


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    for row in range(pos.size):
        for column in range(pos.size):
            point = point_of(pos, row, column)
            for age in range(len(line)):
                colour = line[len(line) - 1 - age].colour[point]
                planes[2 * age][row][column] = colour == pos.mover
                planes[2 * age + 1][row][column] = colour == other(pos.mover)
            planes[BLACK_TO_MOVE][row][column] = pos.mover == BLACK


def encoding(size: int) -> Encoding:
    return go_encoding("history", size, _encode, BLACK_TO_MOVE + 1, history=POSITIONS)
