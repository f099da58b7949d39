"""An encoding for a user's game that declares none, worked out from seeded random games.

The position's largest array is the board, with a plane for each value that it was seen to hold and
each side to move. Every other number is an extra: a flag for each of a few values, else its bits.
Moves that look like cells of the board are taken to be; others get an index each, or share by hash.
"""

import math
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.core import encoding
from plyforge.core.compiled import CompiledGame
from plyforge.core.contract import to_move
from plyforge.core.encoding import Encoding, Planes
from plyforge.core.rng import mix
from plyforge.games.encodings.sampling import sample
from plyforge.jit import Array, Record, bind, field, kernel, shift_right, words_of

_POSITIONS = 4000
_MOST_VALUES = 32  # that get a plane or a flag each
_MOST_CELLS = 32 * 32
_MOST_EXTRAS = 1024
_MOST_INDICES = 2048
_OFFSET, _MASK, _WANTED = range(3)


class _Encoder(Record):
    """Each input is a test of the position's bits: `bits from offset & mask == wanted`."""

    width: int
    board_offset: int  # in bits, as is the next
    cell_size: int
    cell_mask: int
    indices: int
    moves_are_cells: bool
    values: Array[int] = field(int, 0)
    tests: Array[Array[int]] = field(int, 0, 3)


@kernel
def _bits_at(pos: Any, offset: int, mask: int) -> int:
    return shift_right(words_of(pos)[offset // 64], offset % 64) & mask


@kernel
def _encode(
    encoder: _Encoder, line: Array[Any], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos, width, values = line[len(line) - 1], encoder.width, encoder.values
    cells = len(planes[0]) * width
    for cell in range(cells):
        held = _bits_at(pos, encoder.board_offset + cell * encoder.cell_size, encoder.cell_mask)
        for index in range(len(values)):
            planes[2 * index + to_move(pos)][cell // width][cell % width] = held == values[index]
    for move in legal:
        if encoder.moves_are_cells and move < cells:
            planes[len(planes) - 1][move // width][move % width] = 1
    for index in range(len(encoder.tests)):
        test = encoder.tests[index]
        extras[index] = _bits_at(pos, test[_OFFSET], test[_MASK]) == test[_WANTED]
    extras[len(extras) - 1] = to_move(pos)


@kernel
def _move_index(encoder: _Encoder, pos: Any, move: int) -> int:
    return move if move < encoder.indices else shift_right(mix(move), 1) % encoder.indices


class _Field(NamedTuple):
    """A field of whole numbers, and what it held in each sampled position as unsigned bits."""

    offset: int
    size: int
    shape: tuple[int, ...]
    seen: NDArray[np.int64]  # [position][item]

    @property
    def mask(self) -> int:
        return -1 if self.size == 64 else (1 << self.size) - 1

    def can_be_board(self) -> bool:
        fits = 4 <= self.seen.shape[1] <= _MOST_CELLS
        return fits and 1 < len(np.unique(self.seen)) <= _MOST_VALUES

    def tests(self) -> Iterator[tuple[int, int, int]]:
        for item, column in enumerate(self.seen.T):
            offset, values = self.offset + item * self.size, np.unique(column).tolist()
            if 1 < len(values) <= _MOST_VALUES:
                yield from ((offset, self.mask, value) for value in values)
            else:
                varying = int(np.bitwise_or.reduce(column ^ column[0]))
                yield from ((offset + bit, 1, 1) for bit in range(self.size) if varying >> bit & 1)


_NO_BOARD = _Field(0, 8, (1,), np.zeros((0, 1), np.int64))


def inferred_encoding(game: CompiledGame) -> Encoding:
    states = sample(game, _POSITIONS)
    memory = b"".join(state._memory for state in states)
    fields = list(_fields(np.frombuffer(memory, game.Position._dtype)))
    boards = filter(_Field.can_be_board, fields)
    board = max(boards, key=lambda candidate: candidate.seen.shape[1], default=_NO_BOARD)
    height, width = _rows_and_columns(board.shape)
    values = np.unique(board.seen)
    tests = [test for other in fields if other is not board for test in other.tests()]
    tests = tests[:_MOST_EXTRAS]

    cells = height * width
    highest = max(max(state.legal_codes(), default=0) for state in states)
    moves_are_cells = cells // 2 <= highest <= cells + 1 and cells > 1
    indices = max(highest + 1, cells) if moves_are_cells else min(highest + 1, _MOST_INDICES)

    sized = _Encoder._with_fields(values=field(int, len(values)), tests=field(int, len(tests), 3))
    bound = bind(sized, {encoding.encode: _encode, encoding.move_index: _move_index})
    encoder = bound()
    encoder.width, encoder.board_offset = width, board.offset
    encoder.cell_size, encoder.cell_mask = board.size, board.mask
    encoder.indices, encoder.moves_are_cells = indices, moves_are_cells
    encoder.values[:], encoder.tests[:] = values, np.reshape(tests, (-1, 3))
    return Encoding(
        "inferred",
        lambda: bound(bytearray(bytes(encoder))),
        2 * len(values) + 1,
        height,
        width,
        move_planes=int(moves_are_cells),
        other_moves=indices - cells * moves_are_cells,
        extras=len(tests) + 1,
        version=zlib.crc32(bytes(encoder)),
    )


def _fields(positions: NDArray[Any], offset: int = 0) -> Iterator[_Field]:
    for name, (dtype, start, *_) in (positions.dtype.fields or {}).items():
        column, base = positions[name], dtype.base
        if base.fields and not dtype.shape:
            yield from _fields(column, offset + start)
        elif base.kind in "biu" and dtype.itemsize:
            bits = np.ascontiguousarray(column).view(f"u{base.itemsize}").astype(np.int64)
            seen = bits.reshape(len(positions), -1)
            yield _Field(8 * (offset + start), 8 * base.itemsize, dtype.shape, seen)


def _rows_and_columns(shape: tuple[int, ...]) -> tuple[int, int]:
    cells = math.prod(shape)
    side = math.isqrt(cells)
    width = side if len(shape) == 1 and side * side == cells else shape[-1]
    return cells // width, width
