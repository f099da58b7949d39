"""Open tables as kernels see them.

A `SyzygyDirectory` finds a `SyzygyTable` by its material. A table serves both colours: it calls one
side White, and a position with the colours the other way round is looked up upside down. It has a
`SyzygySection` for each side to move that it stores and, if there are pawns, for each file of the
leading pawn.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.rng import mix
from plyforge.games.chess.board import KING, PAWN, Position
from plyforge.games.chess.fen import PIECE_LETTERS
from plyforge.jit import Array, Record, RecordAt, field, kernel, popcount

MAX_PIECES = 7
LONGEST_CODE = 32  # bits
WDL, DTZ = 0, 1
SUFFIXES = (".rtbw", ".rtbz")
MAGIC = (b"\x71\xe8\x23\x5d", b"\xd7\x66\x0c\xa5")

# A cursed win would be a win but for the fifty-move rule, and a blessed loss a loss.
LOSS, BLESSED_LOSS, DRAW, CURSED_WIN, WIN = range(-2, 3)

# A section's flags. All but the last are for DTZ alone.
BLACK_TO_MOVE, MAPPED, WIN_IN_PLIES, LOSS_IN_PLIES, WIDE_MAP, CONSTANT = 1, 2, 4, 8, 16, 128
BLACK_PIECE = 8  # added to the kind of a piece
LEAF = 0xFFF  # in the place of a symbol's second half

_COLOURS = (0, BLACK_PIECE)
_SLOTS = 1 << 13  # there are 1,511 materials, and most have two keys


class SyzygySection(Record):
    # The index. See `indexing`.
    pieces: Array[int] = field(np.int8, MAX_PIECES)
    groups: Array[int] = field(np.int8, MAX_PIECES + 1)  # how many pieces each has; then zeros
    factors: Array[int] = field(int, MAX_PIECES)  # [group]
    size: int

    # The compressed values. See `decoding`.
    flags: int
    constant: int  # the one value of a CONSTANT section
    block_bits: int  # a block has 2 ** this bytes
    span_bits: int  # the sparse index has an entry for every 2 ** this values
    block_count: int
    listed_blocks: int  # with the empty ones past the end, which the sparse index may name
    symbol_count: int
    shortest_code: int
    lowest_codes: Array[int] = field(int, LONGEST_CODE + 1)  # [length], padded with zeros to 32
    first_symbols: Array[int] = field(np.int32, LONGEST_CODE + 1)  # [length]: of the lowest code
    map_sizes: Array[int] = field(int, 4)

    # Addresses.
    maps: Array[int] = field(int, 4)  # of distances: for wins, losses, cursed wins, blessed losses
    pairs: int  # the two halves of each symbol, 12 bits each
    expansions: int  # one less than the values that each symbol stands for, a byte each
    sparse_index: int  # 4 bytes of block and 2 of offset for each entry
    block_lengths: int  # one less than the values in each block, 2 bytes each
    blocks: int


class SyzygyTable(Record):
    material: int  # its `material_key`
    is_symmetric: bool  # then only White to move is stored
    # [file][side to move; 0 in DTZ]
    sections: Array[Array[SyzygySection]] = field(SyzygySection, 4, 2)


class SyzygyDirectory(Record):
    pieces: int  # the most in any table
    damaged: int  # the address of a table in which a probe has found a fault
    materials: Array[int] = field(int, _SLOTS)  # open addressing; 0 is free
    tables: Array[Array[int]] = field(int, _SLOTS, 2)  # [slot][WDL or DTZ]: an address, or 0


table_at, directory_at = RecordAt(SyzygyTable), RecordAt(SyzygyDirectory)


def address_of(record: Record) -> int:
    return np.frombuffer(record._memory, np.uint8).ctypes.data


def section_of(table: SyzygyTable, file: int, side: int) -> SyzygySection:
    """`table.sections[file][side]`, for Python."""
    return SyzygySection(table.sections[file][side : side + 1].view(np.uint8).data)  # type: ignore[attr-defined]


class ChessMaterial(NamedTuple):
    """Each side's pieces by their letters, the strongest first, as in `KRP` against `KR`."""

    white: str
    black: str

    @classmethod
    def of(cls, pieces: list[int]) -> "ChessMaterial":
        sides = ([p - colour for p in pieces if 0 < p - colour <= KING] for colour in _COLOURS)
        return cls(*("".join(PIECE_LETTERS[p] for p in sorted(side)[::-1]) for side in sides))

    @property
    def pieces(self) -> list[int]:
        sides = zip(self, _COLOURS, strict=True)
        return [PIECE_LETTERS.index(letter) + colour for side, colour in sides for letter in side]

    @property
    def mirror(self) -> "ChessMaterial":
        return ChessMaterial(self.black, self.white)

    @property
    def key(self) -> int:
        return sum(1 << 4 * piece for piece in self.pieces if piece % BLACK_PIECE != KING)

    @property
    def pawns(self) -> int:
        return str(self).count("P")

    @property
    def both_have_pawns(self) -> bool:
        return all("P" in side for side in self)

    def __str__(self) -> str:
        return f"{self.white}v{self.black}"


@kernel(inline=True)
def material_key(pos: Position) -> int:
    """Four bits count each kind and colour of piece but the kings."""
    key = 0
    for piece in range(PAWN, KING):
        key |= popcount(pos.pieces[piece] & pos.sides[0]) << 4 * piece
        key |= popcount(pos.pieces[piece] & pos.sides[1]) << 4 * (piece + BLACK_PIECE)
    return key


@kernel
def slot_of(directory: SyzygyDirectory, material: int) -> int:
    """Where a directory has the tables for a `material_key`, or would put them."""
    slot = mix(material) & _SLOTS - 1
    while directory.materials[slot] != material and directory.materials[slot] != 0:
        slot = slot + 1 & _SLOTS - 1
    return slot
