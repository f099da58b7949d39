"""Checkers' input planes and policy encoding, with the mover's men always going down the board.

A move is in the cell that it starts from, on the plane of its first step's direction. Jumps that
part only later share an index, and the search tells them apart.
"""

from typing import Any

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.games.checkers import board
from plyforge.games.checkers.board import BITS, DIRECTIONS, QUIET_PLIES_TO_DRAW, Position
from plyforge.rules import FIRST, Array, kernel, lowest_bit, popcount, table

MY_MEN, MY_KINGS, THEIR_MEN, THEIR_KINGS, MOVABLE, PLANES = range(6)
QUIET, MUST_JUMP, LEAD, EXTRAS = range(4)

_DIRECTIONS = table(DIRECTIONS)


def _cell_of_square(square: int) -> int:
    row, place = divmod(square - 1, 4)
    return 8 * row + 2 * place + (row + 1) % 2


_CELLS = table([_cell_of_square(board.square_of(bit)) for bit in range(BITS)])


@kernel
def _cell_of(pos: Position, bit: int) -> int:
    cell: int = _CELLS[bit]
    return cell if pos.turn == FIRST else 63 - cell


@kernel
def _fill_plane(plane: Array[Array[float]], pos: Position, pieces: int) -> None:
    while pieces:
        row, column = divmod(_cell_of(pos, lowest_bit(pieces)), 8)
        plane[row][column] = 1
        pieces &= pieces - 1


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    _fill_plane(planes[MY_MEN], pos, pos.mine & ~pos.kings)
    _fill_plane(planes[MY_KINGS], pos, pos.mine & pos.kings)
    _fill_plane(planes[THEIR_MEN], pos, pos.theirs & ~pos.kings)
    _fill_plane(planes[THEIR_KINGS], pos, pos.theirs & pos.kings)
    for move in legal:
        _fill_plane(planes[MOVABLE], pos, 1 << board.origin_of(move))
        extras[MUST_JUMP] = board.captured_by(move) != 0
    extras[QUIET] = min(pos.quiet / QUIET_PLIES_TO_DRAW, 1.0)
    extras[LEAD] = (popcount(pos.mine) - popcount(pos.theirs)) / 2


@kernel
def _first_direction(move: int) -> int:
    """An index into DIRECTIONS."""
    if board.captured_by(move):
        return board.route_of(move) >> 2 * (popcount(board.captured_by(move)) - 1) & 3
    direction = 0
    while _DIRECTIONS[direction] != board.target_of(move) - board.origin_of(move):
        direction += 1
    return direction


@kernel
def _move_index(encoder: Any, pos: Position, move: int) -> int:
    direction = _first_direction(move) ^ 2 * pos.turn  # turning the board reverses it
    return direction * 64 + _cell_of(pos, board.origin_of(move))


def encodings() -> list[Encoding]:
    encoder = encoder_of(_encode, _move_index)
    return [Encoding("pieces", encoder, PLANES, 8, 8, move_planes=len(DIRECTIONS), extras=EXTRAS)]
