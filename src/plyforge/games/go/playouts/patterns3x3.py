"""The 3x3 patterns that make a move urgent in a close fight (after Gelly et al., 2006).

In a picture `*` is the move, X the mover's stone and O the opponent's. `.` is empty, `#` is off the
board and `?` is anything. `x` is X or empty, and `o` is O or empty. Every picture also stands for
its rotations and reflections.
"""

import itertools
from typing import Any

import numpy as np

from plyforge.games.go.board import BLACK, EDGE, EMPTY, WHITE, Position, other
from plyforge.games.go.points import STRIDE
from plyforge.rules import kernel, table

# The opponent's key point is one's own, so each of these is urgent for both sides.
_KEY_POINTS = """
    hane       hane at     turn       hane at    cut        cut, with    push       push
               the head               the edge              a neighbour  through    at the edge

    X O .      X O X       X O ?      X . ?      X O ?      X O X        ? X ?      ? X ?
    . * .      . * .       X * .      O * ?      O * X      O * O        O * O      x * O
    ? . ?      ? ? ?       ? . ?      # # #      ? ? ?      ? X ?        x x x      # # #

    X O ?
    O * .
    ? . ?
"""
_FOR_THE_MOVER = """
    hane under    block at    stop the    cut at
    two stones    the edge    crawl       the edge

    X O O         ? X O       ? O X       ? O X
    . * .         ? * ?       ? * o       X * O
    ? . ?         # # #       # # #       # # #
"""

_AROUND = (STRIDE - 1, STRIDE, STRIDE + 1, -1, 1, -STRIDE - 1, -STRIDE, -STRIDE + 1)


def _pictures(sheet: str) -> list[Any]:
    """Each picture on a sheet, as a 3x3 array of its marks."""
    rows = [line.split() for line in sheet.splitlines()]
    rows = [row for row in rows if row and all(len(mark) == 1 for mark in row)]
    bands = [np.array(rows[top : top + 3]) for top in range(0, len(rows), 3)]
    return [picture for band in bands for picture in np.hsplit(band, band.shape[1] // 3)]


def _urgent_for() -> Any:
    """A table indexed by the eight neighbours, two bits each, of the colours that should play."""
    urgent = np.zeros((4,) * 8, np.uint8)
    for sheet, is_mutual in ((_KEY_POINTS, True), (_FOR_THE_MOVER, False)):
        pictures = _pictures(sheet)
        for picture, own, rotations in itertools.product(pictures, (BLACK, WHITE), range(4)):
            enemy = other.function(own)
            meanings = {"X": [own], "O": [enemy], ".": [EMPTY], "#": [EDGE], "?": [0, 1, 2, 3]}
            meanings |= {"x": [own, EMPTY], "o": [enemy, EMPTY]}
            for view in (np.rot90(picture, rotations), np.rot90(picture.T, rotations)):
                around = [meanings[mark] for mark in view.flat if mark != "*"]
                urgent[np.ix_(*around)] |= BLACK | WHITE if is_mutual else own
    return table(urgent.ravel(), np.uint8)


_URGENT_FOR = _urgent_for()


@kernel
def matches_3x3(pos: Position, point: int) -> bool:
    """Whether the mover's stone on an empty point would match one of the patterns."""
    index = 0
    for step in _AROUND:
        index = index << 2 | pos.colour[point + step]
    return bool(_URGENT_FOR[index] & pos.mover)
