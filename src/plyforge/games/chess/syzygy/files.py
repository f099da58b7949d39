"""Finding Syzygy files, checking their headers, and listing them in a directory.

A file's numbers are little-endian. In order, it has:

    4 bytes that name its kind, and one of flags
    for each file of the leading pawn: the places of the leading groups, and the pieces; a byte's
        low half is for White to move, and its high half for Black
    for each section: its flags, sizes, Huffman code and symbols
    in DTZ, for each section: its maps of distances
    every section's sparse index; then every section's block lengths
    every section's blocks, from a multiple of 64 bytes
    16 bytes of its maker's, from a multiple of 64 bytes
"""

import contextlib
import functools
import mmap
import os
import re
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plyforge.errors import InputError
from plyforge.files import os_errors_as
from plyforge.games.chess.syzygy import layout
from plyforge.games.chess.syzygy.decoding import measure_symbols
from plyforge.games.chess.syzygy.indexing import arrange
from plyforge.games.chess.syzygy.layout import ChessMaterial, SyzygySection, SyzygyTable

SHIPPED = Path(__file__).parent / "data"
TWO_SIDES, HAS_PAWNS = 1, 2  # the file's flags
ALIGNMENT, TRAILER_BYTES = 64, 16

_NAME = re.compile(r"(KQ*R*B*N*P*)v(KQ*R*B*N*P*)")
_LARGEST_COPY = 2**20  # bytes. A larger file is mapped into memory, and read as it is probed
_LARGEST_BLOCK_BITS, _LARGEST_SPAN_BITS = 16, 32
_SPARE_DESCRIPTORS = 4096
_MISNAMED = "it holds other pieces than its name says"


class DamagedFileError(InputError):
    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"the Syzygy table {path} is damaged: {fault}; replace or remove it")


class SyzygyFile:
    """A checked file. Kernels may use the `table` for as long as this lives."""

    def __init__(self, path: Path) -> None:
        self.path, self.kind = path, layout.SUFFIXES.index(path.suffix)
        self.material = ChessMaterial(*path.stem.split("v"))
        self.table = SyzygyTable()
        self._data, self._at = _contents(path), 0
        self._expansions: list[NDArray[np.uint8]] = []
        self._address = self._data.ctypes.data
        self.size = len(self._data)

        magic = bytes(self._data[:4])
        self._require(magic == layout.MAGIC[self.kind], "it does not begin as one does")
        self._skip(4)
        sections = self._read_pieces()
        for section in sections:
            self._read_code(section)
        if self.kind == layout.DTZ:
            for section in sections:
                self._read_maps(section)
            self._align(2)
        self._find_values([section for section in sections if not section.flags & layout.CONSTANT])

    def _require(self, holds: bool, fault: str = "its header makes no sense") -> None:
        if not holds:
            raise DamagedFileError(self.path, fault)

    def _skip(self, size: int) -> int:
        """Pass over some bytes, and return their address."""
        self._at += size
        self._require(self._at + TRAILER_BYTES <= self.size, f"it ends after {self.size:,} bytes")
        return int(self._address + self._at - size)

    def _align(self, multiple: int) -> None:
        self._skip(-self._at % multiple)

    def _read(self, fields: str) -> tuple[int, ...]:
        start = self._at
        self._skip(struct.calcsize(f"<{fields}"))
        return struct.unpack_from(f"<{fields}", self._data.data, start)

    def _read_pieces(self) -> list[SyzygySection]:
        """Set up the sections' indices, and return them in the file's order."""
        named, orders = self.material, []
        self.table.is_symmetric = named == named.mirror
        sides = 1 if self.kind == layout.DTZ or self.table.is_symmetric else 2
        self._require(bool(self._read("B")[0] & HAS_PAWNS) == bool(named.pawns), _MISNAMED)
        sections = []
        for file in range(4 if named.pawns else 1):
            places = self._read(f"{1 + named.both_have_pawns}B")
            pieces = self._read(f"{len(named.pieces)}B")
            for side in range(sides):
                sections.append(layout.section_of(self.table, file, side))
                orders.append(_halves(pieces, side))
                self.material = ChessMaterial.of(orders[0])
                self._require(self.material in (named, named.mirror), _MISNAMED)
                self._require(sorted(orders[-1]) == sorted(orders[0]))
                self._require(not named.pawns or orders[-1][0] == orders[0][0])
                self._require(arrange(sections[-1], file, orders[-1], _halves(places, side)))
        self.table.material = self.material.key
        self._align(2)
        return sections

    def _read_code(self, section: SyzygySection) -> None:
        section.flags, second = self._read("BB")
        if section.flags & layout.CONSTANT:
            section.constant = second if self.kind == layout.WDL else 0
            return
        section.block_bits = second
        section.span_bits, padding, section.block_count, longest, shortest = self._read("BBIBB")
        section.listed_blocks, section.shortest_code = section.block_count + padding, shortest
        self._require(0 < shortest <= longest <= layout.LONGEST_CODE)
        self._require(second <= _LARGEST_BLOCK_BITS and section.span_bits <= _LARGEST_SPAN_BITS)

        firsts = self._read(f"{longest - shortest + 1}H")
        section.first_symbols[shortest : longest + 1] = firsts
        lowest, lowest_codes = 0, section.lowest_codes
        for length in range(longest - 1, shortest - 1, -1):
            longer = firsts[length - shortest] - firsts[length + 1 - shortest]
            lowest = (lowest + longer) // 2
            self._require(longer >= 0 and lowest <= 1 << length)
            lowest_codes[length] = lowest << layout.LONGEST_CODE - length

        (section.symbol_count,) = self._read("H")
        self._require(0 < section.symbol_count <= layout.LEAF)
        section.pairs = self._skip(3 * section.symbol_count)
        self._align(2)
        expansions = np.zeros(section.symbol_count + -section.symbol_count % 8, np.int64)
        self._require(measure_symbols(section, expansions))
        self._expansions.append((expansions - 1).astype(np.uint8))
        section.expansions = self._expansions[-1].ctypes.data

    def _read_maps(self, section: SyzygySection) -> None:
        if section.flags & layout.MAPPED:
            width, fields = (2, "H") if section.flags & layout.WIDE_MAP else (1, "B")
            self._align(width)
            for which in range(len(section.maps)):
                (size,) = self._read(fields)
                section.map_sizes[which], section.maps[which] = size, self._skip(width * size)

    def _find_values(self, sections: list[SyzygySection]) -> None:
        for section in sections:
            section.sparse_index = self._skip(6 * -(-section.size >> section.span_bits))
        for section in sections:
            section.block_lengths = self._skip(2 * section.listed_blocks)
        for section in sections:
            self._align(ALIGNMENT)
            section.blocks = self._skip(section.block_count << section.block_bits)
        self._align(ALIGNMENT)
        size = self._at + TRAILER_BYTES
        self._require(size == self.size, f"it has {self.size:,} bytes instead of {size:,}")


def _halves(octets: Iterable[int], side: int) -> list[int]:
    return [octet >> 4 * side & 15 for octet in octets]


def _contents(path: Path) -> NDArray[np.uint8]:
    with os_errors_as(f"cannot read {path}"), path.open("rb") as stream:
        if os.fstat(stream.fileno()).st_size <= _LARGEST_COPY:
            return np.fromfile(stream, np.uint8)
        _allow_many_files()
        return np.frombuffer(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)


@functools.cache
def _allow_many_files() -> None:
    """Each mapped file stays open, and six pieces have more than a process is first allowed."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = soft + _SPARE_DESCRIPTORS
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft != resource.RLIM_INFINITY:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def tables_in(folder: Path) -> list[Path]:
    """The files in a folder that are named as Syzygy tables are."""
    with os_errors_as(f"cannot read Syzygy tables from {folder}"):
        paths = sorted(path for path in folder.iterdir() if path.suffix in layout.SUFFIXES)
    named = [path for path in paths if _NAME.fullmatch(path.stem)]
    return [path for path in named if 3 <= len(path.stem) - 1 <= layout.MAX_PIECES]


@functools.cache
def shipped_files() -> list[SyzygyFile]:
    return [SyzygyFile(path) for path in tables_in(SHIPPED)]


class SyzygyTablebase:
    """Open files, and their `directory` for kernels. Of two for one material, the first is used."""

    def __init__(self, files: Iterable[SyzygyFile] = ()) -> None:
        self.directory = layout.SyzygyDirectory()
        self.directory.pieces = 2
        self.files: list[SyzygyFile] = []
        for file in files:
            self.add(file)

    def add(self, file: SyzygyFile) -> None:
        directory, keys = self.directory, (file.material.key, file.material.mirror.key)
        if directory.tables[layout.slot_of(directory, keys[0])][file.kind]:
            return
        for key in keys:
            slot = layout.slot_of(directory, key)
            directory.materials[slot] = key
            directory.tables[slot][file.kind] = layout.address_of(file.table)
        directory.pieces = max(directory.pieces, len(file.material.pieces))
        self.files.append(file)

    def check(self) -> None:
        """Raise DamagedFileError if a probe has met a fault since the last call."""
        if address := self.directory.damaged:
            self.directory.damaged = 0
            path = next(f.path for f in self.files if layout.address_of(f.table) == address)
            raise DamagedFileError(path, "its values cannot be decoded")
