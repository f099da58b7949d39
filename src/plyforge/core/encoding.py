"""Encodings: how a network sees a position, and where in its policy it finds each move.

A network's board has `height * width` cells, numbered by rows from the top left. Its policy has
`move_planes` whole boards, and then `other_moves` that belong to no cell, such as a pass:

    index = plane * cells + cell        or        move_planes * cells + n

An encoding's *encoder* is a record to which `bind` has attached answers to the hooks here. Searches
are compiled for a game and an encoder together, and each thread has its own copy. A built-in game's
description lists its `encodings`, the first of which is its default.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from plyforge.jit import Array, Hook, Kernel, Record, bind, hook

Planes = Array[Array[Array[float]]]
"""float32, indexed as `planes[plane][row][column]`."""

SymmetryGroup = Literal["none", "mirror", "half-turn", "diagonal", "rectangle", "square"]
"""What leaves the rules unchanged: nothing; swapping left and right; a rotation by 180 degrees;
swapping rows and columns; both flips and the half turn; or all eight rotations and reflections."""

# Bit 0 of a member swaps left and right, bit 1 top and bottom, and then bit 2 rows and columns.
SYMMETRY_GROUPS: dict[SymmetryGroup, tuple[int, ...]] = {
    "none": (0,),
    "mirror": (0, 1),
    "half-turn": (0, 3),
    "diagonal": (0, 4),
    "rectangle": (0, 1, 2, 3),
    "square": (0, 1, 2, 3, 4, 5, 6, 7),
}


@hook
def encode(
    encoder: Any, line: Array[Any], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    """Describe the last position of `line`, whose moves are `legal`, as its mover sees it.

    `line` has from 1 to `Encoding.history` positions, oldest first; it has fewer only at the start
    of a game. `planes` and `extras` arrive filled with zeros.
    """
    raise NotImplementedError


@hook
def move_index(encoder: Any, pos: Any, move: int) -> int:
    """Where a legal move is in the policy. Moves that share an index share its prior."""
    raise NotImplementedError


@hook
def final_ownership(encoder: Any, pos: Any, owners: Array[float]) -> float:
    """Count the board as it stands: the first side's lead, with its cells 1 and the other's -1."""
    return 0.0


class _Stateless(Record):
    pass


def encoder_of(
    encodes: Kernel[Any, Any],
    indexes: Kernel[Any, Any],
    counts: Kernel[Any, Any] | None = None,
    record: type[Record] = _Stateless,
) -> type[Record]:
    """An encoder's class: a `record` with `encode`, `move_index` and `final_ownership` bound."""
    kernels: dict[Hook[Any, Any], Kernel[Any, Any]] = {encode: encodes, move_index: indexes}
    return bind(record, kernels | ({final_ownership: counts} if counts else {}))


@dataclass(frozen=True, eq=False)
class Symmetry:
    """A rotation or reflection of the board, as a permutation of the cells and one of the policy.

    For either, `transformed = original[..., permutation]`.
    """

    cells: NDArray[np.intp]
    moves: NDArray[np.intp]

    def apply(self, planes: NDArray[Any]) -> NDArray[Any]:
        """Transform an array whose last two axes are the board."""
        flat = planes.reshape(*planes.shape[:-2], -1)
        return np.take(flat, self.cells, axis=-1).reshape(planes.shape)

    def inverse(self) -> "Symmetry":
        return Symmetry(np.argsort(self.cells), np.argsort(self.moves))


@dataclass(frozen=True)
class Encoding:
    """Models record its `name` and `version`, so raise the version if what it computes changes."""

    name: str
    encoder: Callable[[], Record]
    planes: int
    height: int
    width: int
    move_planes: int = 1
    other_moves: int = 0
    extras: int = 1
    """How many inputs belong to no cell. Never zero, since runtimes dislike empty arrays."""
    history: int = 1
    """How many positions `encode` wants, the current one included."""
    symmetry_group: SymmetryGroup = "none"
    free_options: tuple[str, ...] = ()
    """The game's options that may differ from those that a model was trained with."""
    cell_names: tuple[str, ...] = ()
    """What people call each cell, in a game whose cells can be owned."""
    version: int = 1
    history_field: str | None = None
    """The one field that `encode` reads in the earlier positions, so that no more need be kept."""
    about: str = ""
    """What was inferred, in words, for a game that does not declare its planes."""

    @property
    def cells(self) -> int:
        return self.height * self.width

    @property
    def policy_size(self) -> int:
        return self.move_planes * self.cells + self.other_moves

    @property
    def observation_shape(self) -> tuple[int, int, int]:
        """An observation is the planes, followed by a constant plane for each extra."""
        return self.planes + self.extras, self.height, self.width

    def by_cell_name(self, values: NDArray[Any]) -> dict[str, float]:
        """A number for each cell, rounded for people to read."""
        return dict(zip(self.cell_names, values.astype(float).round(3).tolist(), strict=True))

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        """The identity first. Each plane of the inputs and of the policy moves with the board."""
        board = np.arange(self.cells).reshape(self.height, self.width)
        flips = [board, board[:, ::-1], board[::-1], board[::-1, ::-1]]
        boards = flips + [flip.T for flip in flips]
        members = SYMMETRY_GROUPS[self.symmetry_group]
        return tuple(self._symmetry(boards[member].ravel()) for member in members)

    def _symmetry(self, cells: NDArray[np.intp]) -> Symmetry:
        moves = np.arange(self.policy_size)
        on_board = self.move_planes * self.cells
        moves[:on_board] = moves[:on_board].reshape(-1, self.cells)[:, cells].ravel()
        return Symmetry(cells, moves)
