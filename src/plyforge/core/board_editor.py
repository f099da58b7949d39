"""Setting up a position by hand: what may be placed, and how a game reads what has been.

A piece is known by its `words`, such as "white pawn", and a cell by its name in the board view.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from plyforge.core.board_view import Piece


class Placement(NamedTuple):
    """What a person has set up. It need not be a possible position."""

    pieces: Mapping[str, str]
    """The piece on each occupied cell."""
    hands: Mapping[str, int]
    """How many pieces are in each cell of the hands."""
    side: int
    rights: Sequence[str]
    """What the board does not show, such as a right to castle."""


@dataclass(frozen=True)
class BoardEditor:
    pieces: Sequence[Piece]
    """The palette, with the first side's pieces first."""
    write: Callable[[Any, Placement], None]
    """Writes a placement over a `Position`, whose settings stay. Raises PositionError.

    The placement has only the board's cells, the palette's pieces and rights that are on offer.
    """
    chooses_side: bool = True
    """False if the number of stones says whose move it is."""
    offered_rights: Callable[[Any, Placement], dict[str, str]] = lambda pos, placement: {}
    """The rights that a placement's pieces would allow, each with its label."""
    held_rights: Callable[[Any], list[str]] = lambda pos: []
    """The rights of a `Position`."""
