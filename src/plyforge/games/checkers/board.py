"""The position in English checkers: its bitboards, make move, key and draw rule.

Black opens, from the top of the diagram. A spare bit after every eighth square makes each diagonal
step a shift by 4 or 5 places, and stops it from wrapping round an edge:

        squares                  bits
       1   2   3   4           0   1   2   3
     5   6   7   8           4   5   6   7  (8)
       9  10  11  12           9  10  11  12
    13  14  15  16          13  14  15  16 (17)
      17  18  19  20          18  19  20  21
    21  22  23  24          22  23  24  25 (26)
      25  26  27  28          27  28  29  30
    29  30  31  32          31  32  33  34

A move's bits:

    0-5    the bit of the square it starts on
    6-11   the bit of the square it ends on
    12-29  a jump's route: two bits a hop that index DIRECTIONS, the last hop lowest
    30-    the bitboard of the pieces that it captures
"""

from plyforge.jit import flip_bytes
from plyforge.rules import FIRST, ONGOING, Record, kernel, mix, shift_right

DOWN_LEFT, DOWN_RIGHT = 4, 5
DIRECTIONS = (DOWN_LEFT, DOWN_RIGHT, -DOWN_LEFT, -DOWN_RIGHT)
BITS = 35
PIECES_A_SIDE = 12
QUIET_PLIES_TO_DRAW = 80

_ROUTE_MASK = (1 << 18) - 1


def square_of(bit: int) -> int:
    return bit + 1 - bit // 9


def squares(*numbers: int) -> int:
    """The bitboard of these squares."""
    return sum(1 << (n - 1 + (n - 1) // 8) for n in numbers)


BOARD = squares(*range(1, 33))
TOP_ROW, BOTTOM_ROW = squares(1, 2, 3, 4), squares(29, 30, 31, 32)


class Position(Record):
    mine: int  # the pieces of the side to move
    theirs: int
    kings: int  # of both sides
    turn: int
    quiet: int  # plies since a capture or a man's move


def start(pos: Position) -> None:
    pos.mine, pos.theirs = squares(*range(1, 13)), squares(*range(21, 33))


@kernel
def pack_move(origin: int, target: int, route: int, captured: int) -> int:
    return origin | target << 6 | route << 12 | captured << 30


@kernel
def origin_of(move: int) -> int:
    return move & 63


@kernel
def target_of(move: int) -> int:
    return move >> 6 & 63


@kernel
def route_of(move: int) -> int:
    return move >> 12 & _ROUTE_MASK


@kernel
def captured_by(move: int) -> int:
    return move >> 30


@kernel(inline=True)
def play(pos: Position, move: int) -> None:
    origin, target = 1 << origin_of(move), 1 << target_of(move)
    captured = captured_by(move)
    is_king = (pos.kings & origin) != 0
    # A man cannot move to its own back row, so either end of the board crowns it.
    crown = target if is_king else target & (TOP_ROW | BOTTOM_ROW)
    pos.kings = pos.kings & ~(origin | captured) | crown
    pos.mine, pos.theirs = pos.theirs ^ captured, pos.mine ^ origin ^ target
    pos.turn ^= 1
    pos.quiet = (pos.quiet + 1) * (is_king & (captured == 0))


@kernel
def pieces_by_colour(pos: Position) -> tuple[int, int]:
    """Black's pieces and White's."""
    return (pos.mine, pos.theirs) if pos.turn == FIRST else (pos.theirs, pos.mine)


@kernel
def empty_squares(pos: Position) -> int:
    return BOARD ^ (pos.mine | pos.theirs)


@kernel
def neighbours(bitboard: int) -> int:
    """The squares one step from any in `bitboard`."""
    below = bitboard << DOWN_LEFT | bitboard << DOWN_RIGHT
    return (below | bitboard >> DOWN_LEFT | bitboard >> DOWN_RIGHT) & BOARD


@kernel
def rotated(bitboard: int) -> int:
    """A bitboard as it looks from the other side of the board."""
    bitboard = (bitboard & 0x55_5555_5555) << 1 | bitboard >> 1 & 0x55_5555_5555
    bitboard = (bitboard & 0x33_3333_3333) << 2 | bitboard >> 2 & 0x33_3333_3333
    bitboard = (bitboard & 0x0F_0F0F_0F0F) << 4 | bitboard >> 4 & 0x0F_0F0F_0F0F
    return shift_right(flip_bytes(bitboard), 64 - BITS)


@kernel
def to_move(pos: Position) -> int:
    return pos.turn


@kernel
def outcome(pos: Position) -> int:
    """A game is won only by leaving the opponent without a move."""
    return ONGOING


@kernel
def key(pos: Position) -> int:
    return mix(mix(mix(2 * pos.mine + pos.turn) + pos.theirs) + pos.kings)


@kernel
def claimable(pos: Position) -> bool:
    return pos.quiet >= QUIET_PLIES_TO_DRAW


@kernel
def draw_distance(pos: Position) -> int:
    return QUIET_PLIES_TO_DRAW - pos.quiet


@kernel
def lookback(pos: Position) -> int:
    return pos.quiet
