"""What the side that has just moved can get by following up, proven without search.

The follower answers each move in the same column. If every column has an even number of empty
cells, it so gets the top row and every second row below (F), and the leader gets the rest (L):

    F F F F F F F
    L L L L L L L        A column with an odd number has an F cell to play in now. There is an
    F F F x F F F        even number of those: when the leader takes one, the follower takes
    L L L o L L L        another. Here the leader is simply granted them all.
    F F o x F F F
    L L x o L L L

If the leader's discs and cells hold no four, it cannot win. A threat of the follower's on an F cell
closes its column, for the leader must at last play under it, and lose. With an odd number of empty
cells the follower needs a threat on an L cell instead, and then swaps the rows in that column.
That is the case in which `is_odd` is true.

These are the claimeven, baseinverse and odd-threat rules of Allis, "A Knowledge-based Approach of
Connect-Four" (1988).
"""

from typing import Any

from plyforge.jit import kernel, popcount, shift_right
from plyforge.solve.connect4.bitboards import BOTTOM, HEIGHT, beneath, board, holds_four, playable


@kernel(inline=True)
def cannot_lose(shape: Any, leader: int, filled: int, threats: int, is_odd: bool) -> bool:
    """Whether the follower, who has `threats`, is sure of a draw."""
    return not holds_four(shape, leader | _share(shape, filled, threats, is_odd)[0])


@kernel(inline=True)
def sure_score(shape: Any, leader: int, filled: int, threats: int, is_odd: bool) -> int:
    """The score that a follower who `cannot_lose` gets at least."""
    leader_cells, closers = _share(shape, filled, threats, is_odd)
    if closers == 0:
        return 1 if holds_four(shape, board(shape) & ~(leader | leader_cells)) else 0
    # The leader holds out longest by filling all else first; the rest stays empty.
    open_cells = beneath(shape, closers)
    return (popcount(board(shape) ^ open_cells) + popcount(closers & open_cells << 1)) >> 1


@kernel(inline=True)
def _share(shape: Any, filled: int, threats: int, is_odd: bool) -> tuple[int, int]:
    """The empty cells that the leader may get, and the threats that close columns."""
    height, moves = HEIGHT(shape), playable(shape, filled)
    rows = BOTTOM(shape) * (0xAAAA >> (16 - height))
    threats &= ~moves  # the leader will block those

    odd_threats = threats & ~rows if is_odd else 0
    chosen = odd_threats & -odd_threats
    above_column = (board(shape) + chosen) & ~board(shape)
    rows ^= above_column - shift_right(above_column, height)
    # Without a threat to make the count even there is no plan, and the leader may get anything.
    rows = 0 if is_odd & (chosen == 0) else rows

    closers = threats & rows
    return beneath(shape, closers) & ~filled & (~rows | moves), closers
