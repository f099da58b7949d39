"""Connect Four's evaluation.

Open twos and threes count, and above them threats: empty cells that would complete four. As the
board fills, the first player tends to get the odd rows and the second the even ones, so a threat
on one's own kind of row is worth more (Allis, "A Knowledge-based Approach of Connect-Four", 1988).
"""

from plyforge.rules import FIRST, kernel, popcount, shift_right, signed

from .board import BOARD, BOTTOM, COLUMN, HEIGHT, STRIDE, WIDTH, Position, threats, to_move

OPEN_TWO, OPEN_THREE = 6, 14
THREAT, WELL_PLACED_THREAT, STACKED_THREATS = 20, 70, 160
CENTRE_DISC = 10

ODD_ROWS = signed(BOTTOM * sum(1 << row for row in range(0, HEIGHT, 2)))
CENTRE = COLUMN << WIDTH // 2 * STRIDE | COLUMN << (WIDTH - 1) // 2 * STRIDE


@kernel
def evaluate(pos: Position) -> int:
    side = to_move(pos)
    theirs = pos.mine ^ pos.filled
    return _side_score(pos.mine, theirs, side) - _side_score(theirs, pos.mine, 1 - side)


@kernel
def _side_score(discs: int, others: int, side: int) -> int:
    unblocked = BOARD & ~others
    score = CENTRE_DISC * popcount(discs & CENTRE)
    score += _open_lines(discs, unblocked, 1) + _open_lines(discs, unblocked, STRIDE)
    score += _open_lines(discs, unblocked, STRIDE - 1) + _open_lines(discs, unblocked, STRIDE + 1)
    cells = threats(discs, discs | others)
    score += THREAT * popcount(cells) + WELL_PLACED_THREAT * popcount(cells & rows_of(side))
    return score + STACKED_THREATS * popcount(cells & cells << 1)


@kernel
def rows_of(side: int) -> int:
    return ODD_ROWS if side == FIRST else BOARD ^ ODD_ROWS


@kernel
def _open_lines(discs: int, unblocked: int, step: int) -> int:
    """Score the lines of four in one direction that the opponent has not blocked."""
    pairs = unblocked & shift_right(unblocked, step)
    lines = pairs & shift_right(pairs, 2 * step)
    a, b = discs, shift_right(discs, step)
    c, d = shift_right(discs, 2 * step), shift_right(discs, 3 * step)
    two_or_more = a & b | c & d | (a | b) & (c | d)
    three = a & b & (c | d) | c & d & (a | b)
    return OPEN_TWO * popcount(lines & two_or_more) + OPEN_THREE * popcount(lines & three)
