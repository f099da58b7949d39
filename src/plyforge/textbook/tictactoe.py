"""A perfect tic-tac-toe bot in the classroom form. The file stands alone, to be copied."""

from collections.abc import Sequence
from functools import cache

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def best_move(board: Sequence[str], player: str) -> int:
    """The best cell, 0 to 8, for "X" or "O". `board` is nine of "X", "O" and "." by rows."""
    cells = "".join(board)
    if len(cells) != 9 or set(cells) - set("XO.") or player not in ("X", "O"):
        raise ValueError(f"need nine of X, O and '.', and then X or O; got {board!r}, {player!r}")
    if "." not in cells or _has_line(cells):
        raise ValueError(f"the game is over in {cells}")
    return max(_empty(cells), key=lambda cell: _negamax(cells, cell, player))


@cache
def _negamax(cells: str, cell: int, player: str) -> int:
    """The negamax value of a move. A win counts for more the sooner it comes."""
    after = cells[:cell] + player + cells[cell + 1 :]
    if _has_line(after):
        return 1 + after.count(".")
    opponent = "O" if player == "X" else "X"
    return -max((_negamax(after, reply, opponent) for reply in _empty(after)), default=0)


def _empty(cells: str) -> list[int]:
    return [cell for cell in range(9) if cells[cell] == "."]


def _has_line(cells: str) -> bool:
    return any(cells[a] == cells[b] == cells[c] != "." for a, b, c in LINES)
