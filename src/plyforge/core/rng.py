"""The random number generator of kernels, and Zobrist keys.

The generator is SplitMix64 (Steele, Lea and Flood, 2014).
"""

import math
from typing import Any

import numpy as np

from plyforge.jit import Record, kernel, multiply_high, shift_right, signed, table

_STEP = signed(0x9E3779B97F4A7C15)
_FIRST_FACTOR = signed(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = signed(0x94D049BB133111EB)


class Chance(Record):
    """The state of a random number generator. Any value of `seed` is a valid one."""

    seed: int


@kernel
def mix(bits: int) -> int:
    """Scramble 64 bits, one to one."""
    bits += _STEP
    bits = (bits ^ shift_right(bits, 30)) * _FIRST_FACTOR
    bits = (bits ^ shift_right(bits, 27)) * _SECOND_FACTOR
    return bits ^ shift_right(bits, 31)


@kernel
def below(chance: Chance, limit: int) -> int:
    """The next random number in `range(limit)`."""
    chance.seed += _STEP
    return multiply_high(mix(chance.seed), limit)


def hash_keys(seed: int, *shape: int) -> Any:
    """A table of random 64-bit keys for Zobrist hashing, the same in every version of NumPy."""
    return table(np.random.PCG64(seed).random_raw(math.prod(shape)).view(np.int64).reshape(shape))
