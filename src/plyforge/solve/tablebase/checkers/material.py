"""Materials: how many men and kings each side has. Each has a table of its own."""

import itertools
from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.games.checkers.board import PIECES_A_SIDE, squares
from plyforge.solve.tablebase.checkers.indexing import MEN_SQUARES, slot_of

_ROW = 4
_SQUARES = 32


class CheckersMaterial(NamedTuple):
    black_men: int
    black_kings: int
    white_men: int
    white_kings: int

    @property
    def black(self) -> int:
        return self.black_men + self.black_kings

    @property
    def white(self) -> int:
        return self.white_men + self.white_kings

    @property
    def men(self) -> int:
        return self.black_men + self.white_men

    @property
    def mirror(self) -> "CheckersMaterial":
        """The same with the colours exchanged."""
        return CheckersMaterial(self.white_men, self.white_kings, self.black_men, self.black_kings)

    @property
    def has_table(self) -> bool:
        """Whether both sides have pieces, and Black is not the weaker."""
        return (self.black, self.black_kings) >= (self.white, self.white_kings) >= (1, 0)

    @property
    def slot(self) -> int:
        return slot_of.function(self.black, self.black_kings, self.white, self.white_kings)

    @property
    def king_placements(self) -> int:
        """The ways to place the kings once the men are placed."""
        free = _SQUARES - self.men
        return comb(free, self.black_kings) * comb(free - self.black_kings, self.white_kings)

    @property
    def placements(self) -> int:
        """The ways to place all the pieces. Only Black's men can stand on the top row."""
        shared = MEN_SQUARES - _ROW
        return self.king_placements * sum(
            comb(_ROW, self.black_men - advanced)
            * comb(shared, advanced)
            * comb(MEN_SQUARES - advanced, self.white_men)
            for advanced in range(self.black_men + 1)
        )

    @property
    def size(self) -> int:
        """The bytes in its table."""
        blocks = comb(MEN_SQUARES, self.black_men) * comb(MEN_SQUARES, self.white_men)
        return 2 * blocks * self.king_placements

    def stages(self) -> Iterator[NDArray[np.int64]]:
        """The placements of the men as rows of (Black's, White's), the most advanced first.

        A man's move leads from one stage into the one before it, or else to a crowning.
        """
        black = _by_steps_left(self.black_men, range(MEN_SQUARES, 0, -1))
        white = _by_steps_left(self.white_men, range(_ROW + 1, _SQUARES + 1))
        for total in range(min(black) + min(white), max(black) + max(white) + 1):
            grids = (np.meshgrid(black[n], white[total - n]) for n in black if total - n in white)
            pairs = np.concatenate([np.stack(grid, axis=-1).reshape(-1, 2) for grid in grids])
            yield pairs[pairs[:, 0] & pairs[:, 1] == 0]


def _by_steps_left(men: int, area: range) -> dict[int, list[int]]:
    """The sets of one side's men, by their total steps to go. `area` starts at the far end."""
    found: dict[int, list[int]] = {}
    for chosen in itertools.combinations(enumerate(area), men):
        steps = sum(place // _ROW + 1 for place, _ in chosen)
        found.setdefault(steps, []).append(squares(*(square for _, square in chosen)))
    return found


def materials(pieces: int) -> list[CheckersMaterial]:
    """All of exactly this many pieces, each after those that a crowning turns it into."""
    found = [
        CheckersMaterial(black_men, black - black_men, white_men, pieces - black - white_men)
        for black in range(max(pieces - PIECES_A_SIDE, 0), min(pieces, PIECES_A_SIDE) + 1)
        for black_men in range(black + 1)
        for white_men in range(pieces - black + 1)
    ]
    return sorted(found, key=lambda material: material.men)


def stored_materials(pieces: int) -> list[CheckersMaterial]:
    """Those of up to this many pieces that have tables, in an order fit for building."""
    return [m for count in range(2, pieces + 1) for m in materials(count) if m.has_table]
