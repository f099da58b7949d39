"""Connect Four's input planes and policy encoding. A move is the cell in which its disc lands."""

from typing import Any

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.rules import Array, kernel, lowest_bit, popcount, shift_right

from .board import COLUMN, HEIGHT, STRIDE, WIDTH, Position, playable, threats, to_move
from .evaluation import rows_of

MINE, THEIRS, PLAYABLE, MY_THREATS, THEIR_THREATS, MY_ROWS, THEIR_ROWS, PLANES = range(8)


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    theirs, side = pos.mine ^ pos.filled, to_move(pos)
    _fill_plane(planes[MINE], pos.mine)
    _fill_plane(planes[THEIRS], theirs)
    _fill_plane(planes[PLAYABLE], playable(pos.filled))
    _fill_plane(planes[MY_THREATS], threats(pos.mine, pos.filled))
    _fill_plane(planes[THEIR_THREATS], threats(theirs, pos.filled))
    _fill_plane(planes[MY_ROWS], rows_of(side))
    _fill_plane(planes[THEIR_ROWS], rows_of(1 - side))
    extras[0] = side


@kernel
def _fill_plane(plane: Array[Array[float]], cells: int) -> None:
    while cells:
        bit = lowest_bit(cells)
        plane[HEIGHT - 1 - bit % STRIDE][bit // STRIDE] = 1
        cells &= cells - 1


@kernel
def _move_index(encoder: Any, pos: Position, move: int) -> int:
    discs_below = popcount(shift_right(pos.filled, move * STRIDE) & COLUMN)
    return (HEIGHT - 1 - discs_below) * WIDTH + move


def encodings() -> list[Encoding]:
    encoder = encoder_of(_encode, _move_index)
    return [Encoding("threats", encoder, PLANES, HEIGHT, WIDTH, symmetry_group="mirror")]
