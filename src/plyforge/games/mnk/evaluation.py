"""The evaluation of an m,n,k game.

A window is open to a side if the other has no mark in it. Each is worth more the fewer marks it
lacks, and more to the side that is about to move.
"""

from plyforge.rules import kernel, table

from .board import K, Position, to_move

# By the marks in an open window. The values are for one short of a win, two short, and so on.
WINDOW_VALUES = table([0, *[(120, 24, 5, 1)[min(K - 1 - marks, 3)] for marks in range(1, K)], 0])


@kernel
def evaluate(pos: Position) -> int:
    side = to_move(pos)
    score = 0
    for marks in range(1, K):
        lead = 3 * pos.open_lines[side][marks] - 2 * pos.open_lines[1 - side][marks]
        score += WINDOW_VALUES[marks] * lead
    return score
