"""Move ordering. The weights were fitted to node counts on positions from random play."""

from typing import Any

from plyforge.jit import kernel, popcount
from plyforge.solve.connect4.bitboards import board, lines_touching, lines_within, playable, stride

THREAT = 52
FORCING = 42
SPOILING = 120  # playing under a threat of one's own lets the opponent block it
OWN_LINE = 8
BLOCKED_LINE = 6
CENTRAL = 5  # for each column away from the edge


@kernel(inline=True)
def move_score(
    shape: Any, mine: int, filled: int, cell: int, made: int, danger: int, had: int
) -> int:
    """How good a move to `cell` looks. The mover `had` some threats, and `made` is all it has now.

    `danger` is the opponent's threats; one just above those will hardly come into play.
    """
    theirs, across = mine ^ filled, stride(shape)
    own = blocked = 0
    for step in (across - 1, across, across + 1):
        through = lines_touching(cell, step)
        own |= through & lines_within(board(shape) ^ theirs, step) & lines_touching(mine, step)
        blocked |= through & lines_within(board(shape) ^ mine, step)
    return (
        THREAT * popcount(made & ~(danger << 1))
        + OWN_LINE * popcount(own)
        + BLOCKED_LINE * popcount(blocked)
        + (FORCING if made & playable(shape, filled | cell) != 0 else 0)
        + (SPOILING if cell << 1 & had == 0 else 0)
    )
