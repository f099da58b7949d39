"""Compressing a section's values into the form that `games/chess/syzygy/decoding` describes."""

import heapq
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.games.chess.syzygy.decoding import LONGEST_EXPANSION
from plyforge.games.chess.syzygy.layout import CONSTANT, LEAF, LONGEST_CODE
from plyforge.jit import Array, kernel

_MIN_PAIR_USES = 8  # a rarer pair is not worth its place in the header
_MAX_BLOCK_VALUES = _LARGEST_SPAN = 2**15  # values, so that every offset fits in 16 bits
_BLOCKS_PER_SPAN = 16


class Compressed(NamedTuple):
    """A section's parts, which lie apart in a file."""

    header: bytes
    sparse_index: bytes = b""
    block_lengths: bytes = b""
    blocks: bytes = b""


class _Symbol(NamedTuple):
    left: int
    right: int = LEAF
    expansion: int = 1


def compress(values: NDArray[np.uint8], flags: int, block_bits: int) -> Compressed:
    """The same values always give the same bytes."""
    if values.min() == values.max():
        return Compressed(bytes([flags | CONSTANT, values[0]]))
    text, symbols = _pair_up(values)
    lengths = _code_lengths(np.bincount(text, minlength=len(symbols)))
    order = np.argsort(-lengths, kind="stable")  # those without a code come last
    longest, shortest = int(lengths.max()), int(lengths[lengths > 0].min())
    assert longest <= LONGEST_CODE

    expansions = np.array([symbol.expansion for symbol in symbols], np.int64)
    blocks = np.zeros(LONGEST_CODE // 8 * len(text) + (1 << block_bits), np.uint8)
    sizes = np.zeros(len(text), np.int64)
    count = _fill_blocks(
        text, _codes(lengths, order), lengths, expansions, 8 << block_bits, blocks, sizes
    )
    span_bits = min(_BLOCKS_PER_SPAN * len(values) // count, _LARGEST_SPAN).bit_length() - 1

    header = struct.pack("<4BI2B", flags, block_bits, span_bits, 0, count, longest, shortest)
    firsts = [np.count_nonzero(lengths > length) for length in range(shortest, longest + 1)]
    header += struct.pack(f"<{len(firsts) + 1}H", *firsts, len(symbols))
    return Compressed(
        header + _pairs(symbols, order),
        _sparse_index(sizes[:count], 1 << span_bits),
        (sizes[:count] - 1).astype("<u2").tobytes(),
        blocks[: count << block_bits].tobytes(),
    )


def _pair_up(values: NDArray[np.uint8]) -> tuple[NDArray[np.int32], list[_Symbol]]:
    """Re-Pair: replace the commonest pairs of neighbours by new symbols, several in each pass."""
    present = np.flatnonzero(np.bincount(values))
    symbols = [_Symbol(int(value)) for value in present]
    text = np.searchsorted(present, np.arange(256)).astype(np.int32)[values]
    while pairs := _commonest_pairs(text, symbols):
        joined = np.zeros((len(symbols), len(symbols)), np.int16)
        for pair in pairs:
            joined[pair.left, pair.right] = len(symbols)
            symbols.append(pair)
        text = text[: _replace_pairs(text, joined)]
    return text, symbols


def _commonest_pairs(text: NDArray[np.int32], symbols: list[_Symbol]) -> list[_Symbol]:
    """No two of them can overlap in the text, so each is as common as it was counted."""
    codes, uses = np.unique(text[:-1] << 12 | text[1:], return_counts=True)
    expansions = np.array([symbol.expansion for symbol in symbols])
    sums = expansions[codes >> 12] + expansions[codes & LEAF]
    uses[sums > LONGEST_EXPANSION] = 0
    common = np.flatnonzero(uses >= max(uses.max() // 2, _MIN_PAIR_USES))
    pairs, lefts, rights = list[_Symbol](), set[int](), set[int]()
    for at in common[np.argsort(-uses[common], kind="stable")]:
        left, right = divmod(int(codes[at]), 1 << 12)
        if left not in rights and right not in lefts:
            pairs.append(_Symbol(left, right, int(sums[at])))
            lefts.add(left)
            rights.add(right)
    return pairs[: LEAF - len(symbols)]


@kernel(release_gil=True)
def _replace_pairs(text: Array[int], joined: Any) -> int:
    """Shorten the text in place, and return its length."""
    read = written = 0
    while read < len(text):
        pair = joined[text[read], text[read + 1]] if read + 1 < len(text) else 0
        text[written] = pair or text[read]
        read += 2 if pair else 1
        written += 1
    return written


def _code_lengths(uses: NDArray[np.int64]) -> NDArray[np.int64]:
    """Huffman code lengths, with zero for a symbol that is only ever half of another."""
    lengths = np.zeros(len(uses), np.int64)
    trees = [(int(count), [symbol]) for symbol, count in enumerate(uses) if count]
    heapq.heapify(trees)
    while len(trees) > 1:
        (count, leaves), (more, others) = heapq.heappop(trees), heapq.heappop(trees)
        lengths[leaves + others] += 1
        heapq.heappush(trees, (count + more, leaves + others))
    return np.maximum(lengths, uses > 0)


def _codes(lengths: NDArray[np.int64], order: NDArray[np.int64]) -> NDArray[np.int64]:
    codes, code, length = np.zeros_like(lengths), 0, lengths.max()
    for symbol in order:
        code, length = code >> length - lengths[symbol], lengths[symbol]
        codes[symbol] = code
        code += 1
    return codes


def _pairs(symbols: list[_Symbol], order: NDArray[np.int64]) -> bytes:
    """The symbols' halves, numbered in the order of their codes."""
    numbers, written = np.argsort(order).tolist(), bytearray()
    for left, right, _ in (symbols[symbol] for symbol in order):
        halves = left | LEAF << 12 if right == LEAF else numbers[left] | numbers[right] << 12
        written += halves.to_bytes(3, "little")
    return bytes(written + bytes(len(written) % 2))


@kernel(release_gil=True)
def _fill_blocks(
    text: Array[int],
    codes: Array[int],
    lengths: Array[int],
    expansions: Array[int],
    bits: int,
    blocks: Array[int],
    sizes: Array[int],
) -> int:
    """Write the codes into blocks of `bits`, and count the blocks. `sizes` gets their lengths."""
    block = at = 0
    for symbol in text:
        is_full = at + lengths[symbol] > (block + 1) * bits
        if is_full or sizes[block] + expansions[symbol] > _MAX_BLOCK_VALUES:
            block += 1
            at = block * bits
        for place in range(lengths[symbol] - 1, -1, -1):
            blocks[at >> 3] |= (codes[symbol] >> place & 1) << 7 - (at & 7)
            at += 1
        sizes[block] += expansions[symbol]
    return block + 1


def _sparse_index(sizes: NDArray[np.int64], span: int) -> bytes:
    starts = np.cumsum(sizes) - sizes
    middles = np.arange(0, sizes.sum(), span) + span // 2
    blocks = np.searchsorted(starts, middles, side="right") - 1
    return np.rec.fromarrays([blocks, middles - starts[blocks]], "<u4,<u2").tobytes()
