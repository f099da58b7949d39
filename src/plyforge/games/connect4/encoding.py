"""Connect Four's input planes and policy encoding. A move is the cell in which its disc lands."""

from typing import Any

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.rules import Array, kernel, lowest_bit, popcount, shift_right, table

from .board import COLUMN, HEIGHT, STRIDE, WIDTH, Position, playable, threats, to_move
from .evaluation import rows_of

MINE, THEIRS, PLAYABLE, MY_THREATS, THEIR_THREATS, MY_ROWS, THEIR_ROWS, PLANES = range(8)

_ROW_OF = table([HEIGHT - 1 - bit % STRIDE for bit in range(64)])
_COLUMN_OF = table([bit // STRIDE for bit in range(64)])


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    theirs, side = pos.mine ^ pos.filled, to_move(pos)
    _fill_planes(planes, MINE, pos.mine, theirs)
    _fill_planes(planes, PLAYABLE, playable(pos.filled), 0)  # before the plane that follows it
    _fill_planes(planes, MY_THREATS, threats(pos.mine, pos.filled), threats(theirs, pos.filled))
    for row in range(HEIGHT):
        is_mine = rows_of(side) >> (HEIGHT - 1 - row) & 1
        cells = planes[MY_ROWS if is_mine else THEIR_ROWS][row]
        for column in range(WIDTH):
            cells[column] = 1
    extras[0] = side


@kernel(inline=True)
def _fill_planes(planes: Planes, first: int, cells: int, next_cells: int) -> None:
    """Mark `cells` on one plane and `next_cells` on the next. One loop has one exit to predict."""
    either = cells | next_cells
    while either:
        bit = lowest_bit(either)
        row, column = _ROW_OF[bit], _COLUMN_OF[bit]
        planes[first][row][column] = shift_right(cells, bit) & 1
        planes[first + 1][row][column] = shift_right(next_cells, bit) & 1
        either &= either - 1


@kernel
def _move_index(encoder: Any, pos: Position, move: int) -> int:
    discs_below = popcount(shift_right(pos.filled, move * STRIDE) & COLUMN)
    return (HEIGHT - 1 - discs_below) * WIDTH + move


def encodings() -> list[Encoding]:
    encoder = encoder_of(_encode, _move_index)
    return [Encoding("threats", encoder, PLANES, HEIGHT, WIDTH, symmetry_group="mirror")]
