"""An m,n,k game's search hooks. A line one mark short of a win is treated as chess treats check."""

from plyforge.rules import Array, kernel

from .board import CELLS, THROUGH, THROUGH_START, K, Position, to_move
from .evaluation import WINDOW_VALUES


@kernel
def threatened(pos: Position) -> bool:
    return pos.open_lines[1 - to_move(pos)][K - 1] > 0


@kernel
def _extends(pos: Position, cell: int, side: int, marks: int) -> bool:
    """Whether a cell lies in a window that is open to `side` and has that many marks."""
    if pos.open_lines[side][marks]:
        for index in range(THROUGH_START[cell], THROUGH_START[cell + 1]):
            counts = pos.counts[THROUGH[index]]
            if counts[side] == marks and counts[1 - side] == 0:
                return True
    return False


@kernel
def _completes(pos: Position, cell: int, side: int) -> bool:
    return _extends(pos, cell, side, K - 1)


@kernel
def threatens(pos: Position, move: int) -> bool:
    return _extends(pos, move, to_move(pos), K - 2)


@kernel
def noisy_moves(pos: Position, out: Array[int]) -> int:
    """A move that wins at once."""
    side = to_move(pos)
    if pos.open_lines[side][K - 1]:
        for cell in range(CELLS):
            if pos.marks[cell] == 0 and _completes(pos, cell, side):
                out[0] = cell
                return 1
    return 0


@kernel
def noise(pos: Position, move: int) -> int:
    """Winning comes first, and blocking next."""
    if _completes(pos, move, to_move(pos)):
        return 2
    return 1 if _completes(pos, move, 1 - to_move(pos)) else 0


@kernel
def move_bias(pos: Position, move: int) -> int:
    """What the move adds to the mover's open windows, and takes from the opponent's."""
    side = to_move(pos)
    score = 0
    for index in range(THROUGH_START[move], THROUGH_START[move + 1]):
        counts = pos.counts[THROUGH[index]]
        mine, theirs = counts[side], counts[1 - side]
        score += (theirs == 0) * WINDOW_VALUES[mine + 1] + (mine == 0) * WINDOW_VALUES[theirs + 1]
    return 200 * score
