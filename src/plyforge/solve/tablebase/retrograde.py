"""What the table builders share of retrograde analysis (Thompson, 1986).

Results propagate backwards from the positions that are already decided, in order of distance. A
position is won as soon as one move is known to reach a loss, and lost once every move is known to
reach a win. Whatever is left at the end is a draw.

A position's result and distance fit in one byte, its *code*:

    0  no such position      1  draw      2 + 2d  loss at distance d      3 + 2d  win at distance d

The distance is the plies, with best play, up to and including the next zeroing move, or to the end
of the game if that comes first.
"""

from plyforge.jit import Array, kernel

DRAWN = 1


@kernel
def lost_in(distance: int) -> int:
    return 2 + 2 * distance


@kernel
def won_in(distance: int) -> int:
    return 3 + 2 * distance


@kernel
def distance_of(code: int) -> int:
    """-1 for a draw."""
    return (code >> 1) - 1


@kernel
def sign_of(code: int) -> int:
    """1 for a win, 0 for a draw and -1 for a loss."""
    return 0 if code == DRAWN else 2 * (code & 1) - 1


@kernel(inline=True)
def update_predecessor(codes: Array[int], unresolved: Array[int], index: int, code: int) -> None:
    """Tell the position at `index` that one of its moves reaches a win or a loss with this code.

    `unresolved` counts each position's moves that are not yet known to lose, and is 0 once the
    position is solved.
    """
    if not unresolved[index]:
        return
    if sign_of(code) < 0:
        codes[index], unresolved[index] = won_in(distance_of(code) + 1), 0
    else:
        unresolved[index] -= 1
        if not unresolved[index]:
            codes[index] = lost_in(distance_of(code) + 1)
