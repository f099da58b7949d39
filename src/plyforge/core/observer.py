"""The kernels that write a position's observation and number its legal moves.

A single state and a `VectorEnv` both use them, so their arrays are alike. `array_codec` says what
an action is.
"""

import math
from typing import Any

import numpy as np

from plyforge.core.encoding import Encoding, Planes, encode, move_index
from plyforge.errors import RulesError
from plyforge.jit import Array, Record, field, kernel

TOO_FEW_ACTIONS = (
    "a position has more legal moves than the game has actions: give compiled rules "
    "a move_index() that tells the moves apart, with MOVE_INDICES to match"
)
_NOT_FINITE = "the game's features() writes a NaN or an infinity; `plyforge check` shows where"


class Observer(Record):
    """One thread's encoder. `observer_of` makes a subclass that has room for it."""

    encoder: Any = field(int)
    extras: Array[float] = field(np.float32, 1)
    is_declared: bool  # whether the planes come from a user's `features`


def observer_of(encoding: Encoding, is_declared: bool) -> Observer:
    encoder = encoding.encoder()
    observer = Observer._with_fields(
        encoder=field(type(encoder)), extras=field(np.float32, encoding.extras)
    )()
    observer.encoder, observer.is_declared = encoder, is_declared
    return observer


@kernel
def observe(
    observer: Observer, line: Array[Any], legal: Array[int], observation: Planes, flat: Array[float]
) -> None:
    """Write the encoding's planes, and then a constant plane for each of its extras.

    `line` and `legal` are as for `encode`, and `flat` is the same memory as `observation`.
    """
    extras, cells = observer.extras, len(flat) // len(observation)
    planes = len(observation) - len(extras)
    fill(flat[: planes * cells], 0.0)
    fill(extras, 0.0)
    encode(observer.encoder, line, legal, observation[:planes], extras)
    for index in range(len(extras)):
        first = (planes + index) * cells
        fill(flat[first : first + cells], extras[index])
    if observer.is_declared and not _is_finite(flat):
        raise RulesError(_NOT_FINITE)


@kernel(inline=True)
def fill(values: Array[Any], value: float) -> None:
    for index in range(len(values)):
        values[index] = value


@kernel
def _is_finite(values: Array[float]) -> bool:
    count = 0
    for value in values:
        count += abs(value) < math.inf
    return count == len(values)


@kernel
def assign_actions(
    observer: Observer, pos: Any, legal: Array[int], actions: Array[int], mask: Array[bool]
) -> None:
    """Write the action of each legal move to `actions`, and set just those in `mask`."""
    if len(legal) > len(mask):
        raise RulesError(TOO_FEW_ACTIONS)
    fill(mask, False)
    displaced = 0
    for number in range(len(legal)):
        index = move_index(observer.encoder, pos, legal[number])
        actions[number] = ~index if mask[index] else index  # negative until it is placed
        displaced += mask[index]
        mask[index] = True
    for number in range(len(legal) if displaced else 0):
        if actions[number] < 0:
            action = ~actions[number]
            while mask[action]:
                action = (action + 1) % len(mask)
            actions[number], mask[action] = action, True
