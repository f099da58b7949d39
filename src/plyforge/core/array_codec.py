"""What stands behind a state's `observation`, `legal_mask`, `action_of` and `move_of`.

An *action* is a move as a whole number below `action_count`. Each move has an index of its own
choosing, which is its place in a network's policy. Where several legal moves have one index, the
first keeps it and each of the others takes the next action that is free (linear probing). So no two
legal moves ever have one action, and no encoding has to change for that.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class ArrayCodec(ABC):
    """Turns one game's states into arrays. No roll is due in a state that it is given."""

    observation_shape: tuple[int, int, int]
    action_count: int

    @abstractmethod
    def observation(self, state: Any) -> NDArray[np.float32]:
        """A new array of `observation_shape`."""

    @abstractmethod
    def actions(self, state: Any) -> tuple[list[int], NDArray[np.bool_]]:
        """The action of each of `state.legal_moves()`, and a new mask of those actions."""
