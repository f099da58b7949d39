"""The weights of a pattern model: one array of 64-bit words, which learning and playing share.

    word    63 ........ 32 | 31 ............... 0
            pattern's key  | weight * UNIT, signed

The first FEATURE_SLOTS words belong to `features` and have no key. The rest are a hash table with
linear probing, in which 0 is a free slot.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.jit import Array, kernel, shift_right

FEATURE_SLOTS = 1 << 13
UNIT = 1 << 20
NO_SLOT = 0
_WEIGHT_BITS = (1 << 32) - 1

WeightTable = NDArray[np.int64]


def empty_weights(capacity: int) -> WeightTable:
    """A table that is at most half full with this many patterns."""
    return np.zeros(FEATURE_SLOTS + 2 * capacity + 1, np.int64)


def keys_and_weights(words: WeightTable) -> tuple[Any, Any]:
    """Copies of each slot's key and weight."""
    return (words >> 32).astype(np.uint32), words.astype(np.int32) / UNIT


@kernel
def key_from(bits: int) -> int:
    """A key is never 0."""
    return shift_right(bits, 32) | 1


@kernel(inline=True)
def _probe(words: Array[int], key: int) -> int:
    """The slot that holds a key, or else the free one where it belongs."""
    slot = FEATURE_SLOTS + (key * (len(words) - FEATURE_SLOTS) >> 32)
    while words[slot] != 0 and shift_right(words[slot], 32) != key:
        slot = slot + 1 if slot + 1 < len(words) else FEATURE_SLOTS
    return slot


@kernel(inline=True)
def find(words: Array[int], key: int) -> int:
    slot = _probe(words, key)
    return slot if words[slot] != 0 else NO_SLOT


@kernel
def insert(words: Array[int], key: int) -> int:
    """Give a key a slot, which it may already have. The caller keeps within the capacity."""
    slot = _probe(words, key)
    words[slot] |= key << 32
    return slot


@kernel(inline=True)
def fixed_weight_at(words: Array[int], slot: int) -> int:
    return words[slot] << 32 >> 32


@kernel(inline=True)
def add_to_weight(words: Array[int], slot: int, change: float) -> None:
    units = fixed_weight_at(words, slot) + int(change * UNIT)
    words[slot] = words[slot] & ~_WEIGHT_BITS | units & _WEIGHT_BITS


@kernel
def fill(words: Array[int], keys: Array[int], weights: Array[float]) -> None:
    """Load an empty table. `weights` has those of the features, and then one for each key."""
    for index in range(len(weights)):
        slot = index if index < FEATURE_SLOTS else insert(words, keys[index - FEATURE_SLOTS])
        add_to_weight(words, slot, weights[index])
