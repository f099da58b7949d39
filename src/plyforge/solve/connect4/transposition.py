"""The transposition table: both bounds on a position's score in one word, which threads share.

     63               17 16    12 11          6 5           0
    | the key's low bits |  work  | 32 - upper  | 32 + lower |

A key identifies its position exactly. Multiplying by an odd number permutes the keys, and the top
bits of the product pick the bucket; those and the low bits stored determine the whole key, so an
entry is never mistaken for another's. An empty entry reads as the bounds -32 and 32.

A bucket has two entries: the one that cost most work, and the latest.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge import jit
from plyforge.core.memory import require_memory
from plyforge.jit import highest_bit, kernel, shift_right, signed, words_at
from plyforge.solve.connect4.bitboards import HEIGHT, WIDTH, mirrored, stride

_KEY_SHIFT = 17
_ODD = signed(0x9E3779B97F4A7C15)
# Mirror images are merged only this early in the game; later they hardly ever both arise.
_MIRRORED_PLIES = 14
MAX_WORK = 2**31


def allocate(megabytes: int) -> NDArray[np.int64]:
    """The largest table that fits, with enough buckets to make up the bits that entries lack."""
    require_memory(megabytes, "a table")
    entries = np.empty(2 << max((megabytes << 16).bit_length() - 1, _KEY_SHIFT), np.int64)
    entries.fill(0)  # now, so that no search waits for the pages; NumPy asks for huge ones
    return entries


@kernel(inline=True)
def key_of(worker: Any, mine: int, filled: int, empty: int) -> int:
    key = mine + filled
    if empty >= WIDTH(worker) * HEIGHT(worker) - _MIRRORED_PLIES:
        return min(key, mirrored(worker, key))
    return key


@kernel(inline=True)
def _address(worker: Any, key: int) -> int:
    spread = key * (_ODD << (64 - WIDTH(worker) * stride(worker)))
    return int(worker.table + 16 * shift_right(spread, worker.spare_bits))


@kernel(inline=True)
def _is_for(entry: int, key: int) -> bool:
    return shift_right(entry ^ key << _KEY_SHIFT, _KEY_SHIFT) == 0


@kernel(inline=True)
def prefetch_entry(worker: Any, key: int) -> None:
    jit.prefetch(words_at(_address(worker, key), 2), 0)


@kernel(inline=True)
def probe(worker: Any, key: int) -> tuple[int, int]:
    """The least and the most that the position's score can be."""
    bucket = words_at(_address(worker, key), 2)
    costliest, latest = jit.atomic_load(bucket, 0), jit.atomic_load(bucket, 1)
    entry = latest if _is_for(latest, key) else 0
    entry = costliest if _is_for(costliest, key) else entry
    return (entry & 63) - 32, 32 - (entry >> 6 & 63)


@kernel(inline=True)
def store(worker: Any, key: int, lower: int, upper: int, nodes: int) -> None:
    bucket = words_at(_address(worker, key), 2)
    costliest, work = jit.atomic_load(bucket, 0), min(highest_bit(nodes | 1), 31)
    entry = key << _KEY_SHIFT | work << 12 | (32 - upper) << 6 | (32 + lower)
    goes_first = _is_for(costliest, key) | (work >= costliest >> 12 & 31)
    jit.atomic_store(bucket, 0 if goes_first else 1, entry)
