"""The rules of Connect Four, on bitboards.

Each column takes HEIGHT bits and one spare bit above them, which stops lines from wrapping:

     6 13 20 27 34 41 48   spare
     5 12 19 26 33 40 47
     . .  .  .  .  .  .
     0  7 14 21 28 35 42

A move is the number of its column, from zero.
"""

from plyforge import rules
from plyforge.rules import Array, Chance, Record, kernel, mix, option, shift_right, signed

WIDTH = option("width", 7, "columns", low=4, high=9)
HEIGHT = option("height", 6, "rows", low=4, high=15)
STRIDE = HEIGHT + 1
CELLS = WIDTH * HEIGHT

if WIDTH * STRIDE > 64:
    raise rules.OptionError(
        f"connect4: {WIDTH} columns can have at most {64 // WIDTH - 1} rows, not {HEIGHT}, "
        "because width x (height + 1) must not exceed 64"
    )

COLUMN = (1 << HEIGHT) - 1
BOTTOM = sum(1 << column * STRIDE for column in range(WIDTH))
BOARD = signed(BOTTOM * COLUMN)


class Position(Record):
    mine: int  # the discs of the side to move
    filled: int
    ply: int


def start(pos: Position) -> None:
    """The empty board is all zeros."""


@kernel
def to_move(pos: Position) -> int:
    return pos.ply & 1


@kernel
def key(pos: Position) -> int:
    return mix(pos.mine + pos.filled)


@kernel
def is_open(pos: Position, column: int) -> bool:
    return not pos.filled & 1 << (column * STRIDE + HEIGHT - 1)


@kernel
def moves(pos: Position, out: Array[int]) -> int:
    count = 0
    for column in range(WIDTH):
        out[count] = column
        count += is_open(pos, column)
    return count


@kernel
def random_move(pos: Position, chance: Chance, out: Array[int]) -> int:
    while pos.ply < CELLS:
        column = rules.below(chance, WIDTH)
        if is_open(pos, column):
            return column
    return rules.NO_MOVE


@kernel
def play(pos: Position, move: int) -> None:
    pos.mine ^= pos.filled
    pos.filled |= pos.filled + (1 << move * STRIDE)
    pos.ply += 1


@kernel
def has_four(discs: int) -> bool:
    fours = _fours(discs, 1) | _fours(discs, STRIDE)
    return (fours | _fours(discs, STRIDE - 1) | _fours(discs, STRIDE + 1)) != 0


@kernel
def _fours(discs: int, step: int) -> int:
    pairs = discs & shift_right(discs, step)
    return pairs & shift_right(pairs, 2 * step)


@kernel
def outcome(pos: Position) -> int:
    if has_four(pos.mine ^ pos.filled):
        return rules.win_for(1 - to_move(pos))
    return rules.DRAW if pos.ply == CELLS else rules.ONGOING


@kernel
def playable(filled: int) -> int:
    """The lowest empty cell of each column."""
    return (filled + BOTTOM) & BOARD


@kernel
def threats(discs: int, filled: int) -> int:
    """The empty cells that would give `discs` four in a row."""
    cells = discs << 1 & discs << 2 & discs << 3
    cells |= _completions(discs, STRIDE) | _completions(discs, STRIDE - 1)
    cells |= _completions(discs, STRIDE + 1)
    return cells & BOARD & ~filled


@kernel
def _completions(discs: int, step: int) -> int:
    """The cells that complete four in one direction."""
    behind, ahead = discs << step, shift_right(discs, step)
    two_behind = behind & discs << 2 * step
    two_ahead = ahead & shift_right(discs, 2 * step)
    cells = two_behind & (discs << 3 * step | ahead)
    return cells | two_ahead & (shift_right(discs, 3 * step) | behind)
