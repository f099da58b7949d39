"""NNUE features for a game that lists none, inferred from the positions of seeded random games.

Each number in the position is an *item*. One that keeps to a small range, as a cell or a pit does,
has a feature for each value but its commonest. Any other is taken for a bitboard, and each of its
bits is an item. Hashes are left out, since there is nothing in them to learn.
"""

import functools
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from plyforge.core.compiled import CompiledGame
from plyforge.games.encodings import SampledField, sampled_fields
from plyforge.jit import Array, Record, field, kernel, words_of

MAX_FEATURES = 4096
_MAX_VALUES = 64
_HASH_FLIPS = 0.3  # a field is a hash if a change flips this share of the bits that ever vary
_MIN_HASH_BITS = 24


class FeatureItem(Record):
    """Its value is the signed number in some bits of a word, less `low`, and kept within range."""

    word: int = field(np.int32)
    bits_above: int = field(np.int32)
    bits_beside: int = field(np.int32)  # above and below together
    values: int = field(np.int32)
    commonest: int = field(np.int32)
    first_feature: int = field(np.int32)
    low: int


class InferredFeatures(NamedTuple):
    items: Any  # an array of FeatureItem
    total: int
    checksum: int


@functools.cache
def inferred_features(game: CompiledGame) -> InferredFeatures:
    """Stored networks need these to be the same in each release. The smallest fields come first."""
    fields = [list(_items_of(each)) for each in sampled_fields(game)]
    rows, count = [], 0
    for items in sorted(fields, key=len):
        if count + sum(values for _, _, _, values, _ in items) > MAX_FEATURES:
            continue
        for offset, size, low, values, commonest in items:
            word, shift = divmod(offset, 64)
            rows.append((word, 64 - shift - size, 64 - size, values, commonest, count, low))
            count += values
    table = np.zeros(len(rows), FeatureItem._dtype)
    table[list(FeatureItem._fields)][:] = rows
    return InferredFeatures(table, count, zlib.crc32(repr(rows).encode()))


def _items_of(sampled: SampledField) -> Iterator[tuple[int, int, int, int, int]]:
    """Each item's offset and size in bits, its lowest value, its range and its commonest place."""
    unused = 64 - sampled.size
    seen = sampled.seen << unused >> unused
    low, high = int(seen.min()), int(seen.max())
    is_narrow = high - low < _MAX_VALUES
    if low == high or (not is_narrow and _is_hash(sampled.seen)):
        return
    for number, column in enumerate(seen.T):
        offset = sampled.offset + number * sampled.size
        if is_narrow:
            commonest = int(np.bincount(column - low).argmax())
            yield offset, sampled.size, low, high - low + 1, commonest
            continue
        varying = int(np.bitwise_or.reduce(column ^ column[0]))
        # As a signed number, a bit that is set is -1.
        yield from (
            (offset + bit, 1, -1, 2, 1) for bit in range(sampled.size) if varying >> bit & 1
        )


def _is_hash(seen: Any) -> bool:
    changes = (seen[1:] ^ seen[:-1]).view(np.uint64)
    varying = int(np.bitwise_or.reduce(changes, axis=None)).bit_count()
    flips = np.bitwise_count(changes[changes != 0]).mean() if varying else 0
    return varying >= _MIN_HASH_BITS and flips >= _HASH_FLIPS * varying


@kernel(inline=True)
def set_features(items: Array[FeatureItem], pos: Any, out: Array[int]) -> None:
    """As the contract's `piece_features`."""
    words = words_of(pos)
    for item in items:
        value = (words[item.word] << item.bits_above >> item.bits_beside) - item.low
        place = max(min(value, item.values - 1), 0)
        feature = item.first_feature + place
        out[feature >> 6] |= (place != item.commonest) << (feature & 63)
