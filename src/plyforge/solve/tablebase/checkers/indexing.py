"""The index of a position in the checkers tables.

A table holds one material, and Black's is never the smaller: other positions are looked up with
the board turned round and the colours exchanged. A table has a block for each placement of the
men, and a block has two bytes, Black to move and White to move, for each placement of the kings:

    index = ((black men, white men), (black kings, white kings), turn)

Each set of pieces is numbered by its `rank` among the squares open to it. The two sides' men are
ranked apart, so the blocks in which they collide are unused.

Each byte is a code of `tablebase.retrograde`, for the side to move with the forty-move counter at
zero. The zeroing moves of checkers are captures and men's moves.
"""

from typing import Any

from plyforge.core.combinations import CHOOSE, rank
from plyforge.games.checkers.board import BOARD, BOTTOM_ROW, TOP_ROW, pieces_by_colour, rotated
from plyforge.jit import Array, Record, field, kernel, popcount, words_at
from plyforge.solve.tablebase.retrograde import lost_in

MAX_PIECES = 8
BLACK_MEN_AREA, WHITE_MEN_AREA = BOARD ^ BOTTOM_ROW, BOARD ^ TOP_ROW
MEN_SQUARES = BLACK_MEN_AREA.bit_count()


class CheckersDirectory(Record):
    """The tables for up to `pieces` pieces: the address of each, by `slot_of` its material."""

    pieces: int
    addresses: Array[int] = field(int, MAX_PIECES**4)


@kernel(inline=True)
def kings_rank(black: int, white: int, area: int) -> int:
    """The number, within its block, of a placement of kings on the squares that men leave free."""
    ways = CHOOSE[popcount(white)][popcount(area ^ black)]
    return rank(black, area) * ways + rank(white, area ^ black)


@kernel(inline=True)
def men_rank(black: int, white: int) -> int:
    """The number of a block within its table."""
    ways = CHOOSE[popcount(white)][MEN_SQUARES]
    return rank(black, BLACK_MEN_AREA) * ways + rank(white, WHITE_MEN_AREA)


@kernel
def king_placements(black: int, white: int, free: int) -> int:
    """The ways to put these numbers of kings on a number of free squares."""
    return CHOOSE[black][free] * CHOOSE[white][free - black]


@kernel
def slot_of(black: int, black_kings: int, white: int, white_kings: int) -> int:
    """Where a directory has the table for these numbers of pieces, and of kings among them."""
    return ((black * MAX_PIECES + black_kings) * MAX_PIECES + white) * MAX_PIECES + white_kings


@kernel
def _strength(pieces: int, kings: int) -> int:
    return popcount(pieces) * MAX_PIECES + popcount(pieces & kings)


@kernel
def probe_code(directory: CheckersDirectory, pos: Any) -> int:
    """The byte for a position, whose table must be in the directory."""
    if not pos.mine:
        return lost_in(0)
    kings, turn = pos.kings, pos.turn
    black, white = pieces_by_colour(pos)
    if _strength(black, kings) < _strength(white, kings):
        black, white, kings, turn = rotated(white), rotated(black), rotated(kings), turn ^ 1
    black_kings, white_kings = popcount(black & kings), popcount(white & kings)
    slot = slot_of(popcount(black), black_kings, popcount(white), white_kings)
    free = BOARD ^ (black | white) ^ kings
    block = men_rank(black & ~kings, white & ~kings)
    placement = block * king_placements(black_kings, white_kings, popcount(free))
    placement += kings_rank(black & kings, white & kings, free)
    return _byte_at(directory.addresses[slot] + 2 * placement + turn)


@kernel
def _byte_at(address: int) -> int:
    return words_at(address & ~7, 1)[0] >> 8 * (address & 7) & 255
