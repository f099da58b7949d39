"""The value at an index of a compressed section.

A section's values are written as symbols. A symbol is one value, or a pair of other symbols, and so
stands for up to 256 values (Larsson and Moffat's Re-Pair). The symbols have a canonical Huffman
code, in which longer codes are lower and come first. The codes fill blocks of a fixed number of
bytes, highest bit first. A sparse index says where in which block the middle value of each span of
indices is, and a list of the blocks' lengths leads on from there.

Nothing that is read from the file is trusted to stay within it.
"""

from plyforge.games.chess.syzygy import layout
from plyforge.games.chess.syzygy.layout import SyzygySection
from plyforge.jit import Array, flip_bytes, kernel, shift_right, words_at

DAMAGED = -1
LONGEST_EXPANSION = 256


@kernel(inline=True)
def _word(address: int) -> int:
    """The eight bytes at any address, little-endian. A file's last 16 bytes keep this inside it."""
    words, shift = words_at(address & ~7, 2), 8 * (address & 7)
    return shift_right(words[0], shift) | words[1] << 1 << 63 - shift


@kernel(inline=True)
def _byte(address: int) -> int:
    return words_at(address & ~7, 1)[0] >> 8 * (address & 7) & 0xFF


@kernel(inline=True)
def _halves(section: SyzygySection, symbol: int) -> tuple[int, int]:
    """The two symbols of a pair, or else a value and LEAF."""
    pair = _word(section.pairs + 3 * symbol)
    return pair & 0xFFF, pair >> 12 & 0xFFF


@kernel
def measure_symbols(section: SyzygySection, expansions: Array[int]) -> bool:
    """Fill in how many values each symbol stands for, over zeros. Say whether all have an end."""
    missing, count = section.symbol_count, section.symbol_count
    while missing:
        before = missing
        for symbol in range(count):
            if expansions[symbol]:
                continue
            left, right = _halves(section, symbol)
            if right == layout.LEAF:
                expansions[symbol] = 1
            elif max(left, right) < count and expansions[left] and expansions[right]:
                expansions[symbol] = expansions[left] + expansions[right]
            if expansions[symbol] > LONGEST_EXPANSION:
                return False
            missing -= expansions[symbol] != 0
        if missing == before:
            return False
    return True


@kernel(inline=True)
def _expansion(section: SyzygySection, symbol: int) -> int:
    return _byte(section.expansions + symbol) + 1


@kernel(inline=True)
def _block_length(section: SyzygySection, block: int) -> int:
    return (_word(section.block_lengths + 2 * block) & 0xFFFF) + 1


@kernel(inline=False)
def value_at(section: SyzygySection, index: int) -> int:
    """The value, or DAMAGED."""
    if section.flags & layout.CONSTANT:
        return section.constant
    block, offset = _find_block(section, index)
    if block == DAMAGED:
        return DAMAGED
    symbol, offset = _find_symbol(section, block, offset)
    if symbol == DAMAGED:
        return DAMAGED
    left, right = _halves(section, symbol)
    while right != layout.LEAF:
        if offset < _expansion(section, left):
            left, right = _halves(section, left)
        else:
            offset -= _expansion(section, left)
            left, right = _halves(section, right)
    return left


@kernel(inline=True)
def _find_block(section: SyzygySection, index: int) -> tuple[int, int]:
    """The block that holds a value, and how many come before it there."""
    span = 1 << section.span_bits
    entry = _word(section.sparse_index + 6 * (index >> section.span_bits))
    block, offset = entry & 0xFFFFFFFF, (entry >> 32 & 0xFFFF) + (index & span - 1) - (span >> 1)
    while offset < 0 and 0 < block <= section.listed_blocks:
        block -= 1
        offset += _block_length(section, block)
    while block < section.block_count and offset >= _block_length(section, block):
        offset -= _block_length(section, block)
        block += 1
    return block if offset >= 0 and block < section.block_count else DAMAGED, offset


@kernel(inline=True)
def _find_symbol(section: SyzygySection, block: int, offset: int) -> tuple[int, int]:
    """The symbol that holds a block's value, and how many come before it there."""
    start, bit = section.blocks + (block << section.block_bits), 0
    while bit < 8 << section.block_bits:
        bits = flip_bytes(_word(start + (bit >> 3))) << (bit & 7)
        code = shift_right(bits, 64 - layout.LONGEST_CODE)
        length = section.shortest_code
        while code < section.lowest_codes[length]:
            length += 1
        above = code - section.lowest_codes[length] >> layout.LONGEST_CODE - length
        symbol = section.first_symbols[length] + above
        if symbol >= section.symbol_count:
            break
        if offset < _expansion(section, symbol):
            return symbol, offset
        offset -= _expansion(section, symbol)
        bit += length
    return DAMAGED, 0


@kernel(inline=True)
def mapped(section: SyzygySection, which: int, value: int) -> int:
    """DTZ may store a distance as its place in a list, the commonest first. DAMAGED stays so."""
    if not section.flags & layout.MAPPED or value == DAMAGED:
        return value
    if value >= section.map_sizes[which]:
        return DAMAGED
    if section.flags & layout.WIDE_MAP:
        return _word(section.maps[which] + 2 * value) & 0xFFFF
    return _byte(section.maps[which] + value)
