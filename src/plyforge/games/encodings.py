"""A game's encodings for networks: a built-in game's own, or one that is made for a user's game.

A user's game may declare its input planes, as the rules contract describes. If it does not, an
encoding is inferred from seeded random games. The position's largest array is taken to be the
board, with a plane for each value that it was seen to hold and each side to move. Every other
number is an extra input: one-hot if it has few values, and otherwise its bits. If the moves look
like cells of the board, they are taken to be. Others get an index each, or share one by hash.
"""

import functools
import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.core import encoding
from plyforge.core.compiled import CompiledGame, CompiledState, DeclaredPlanes
from plyforge.core.contract import to_move
from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.core.game import Game
from plyforge.core.inference import encode_states, move_indices
from plyforge.core.options import unknown
from plyforge.core.rng import mix
from plyforge.errors import OptionError
from plyforge.jit import Array, Record, bind, field, kernel, shift_right, words_of

_POSITIONS_TO_FINGERPRINT, _POSITIONS_TO_INFER = 200, 4000
_MAX_VALUES = 32  # that get a plane or a flag each
_MAX_CELLS = 32 * 32
_MAX_EXTRAS = 1024
_MAX_INDICES = 2048
_OFFSET, _MASK, _WANTED = range(3)


@functools.cache
def encodings_of(game: Game) -> dict[str, Encoding]:
    """A game's encodings by name, its default first."""
    if not isinstance(game, CompiledGame):
        raise OptionError(
            f"{game.name} has plain Python rules, and networks need compiled ones: "
            "derive its Position from plyforge.rules.Record"
        )
    if game.description.encodings:
        return {each.name: each for each in game.description.encodings()}
    made = _declared_encoding(game, game.planes) if game.planes else _inferred_encoding(game)
    return {made.name: made}


def encoding_of(game: Game, name: str | None = None) -> Encoding:
    known = encodings_of(game)
    if name is not None and name not in known:
        raise unknown(f"encoding of {game.name}", name, known)
    return known[name or next(iter(known))]


def sample_positions(game: CompiledGame, count: int) -> list[CompiledState]:
    """Positions from random games. Stored models need these to be the same in each release.

    Chance nodes are left out, since a network never sees one.
    """
    states = [game.start()]
    while len(states) < count:
        moves = sorted(states[-1].legal_codes())
        drawn = zlib.crc32(f"move {len(states)}".encode())
        states.append(states[-1].play_code(moves[drawn % len(moves)]) if moves else game.start())
    return [state for state in states if not state.is_chance]


def _declared_encoding(game: CompiledGame, given: DeclaredPlanes) -> Encoding:
    features, index_of = given.features, given.move_index

    @kernel
    def encode(
        encoder: Any, line: Array[Any], legal: Array[int], planes: Planes, extras: Array[float]
    ) -> None:
        pos = line[len(line) - 1]
        features(pos, planes)
        extras[0] = to_move(pos)

    @kernel
    def move_index(encoder: Any, pos: Any, move: int) -> int:
        index: int = index_of(pos, move)
        return index

    planes, height, width = given.shape
    move_planes, other_moves = divmod(given.move_indices, height * width)
    declared = Encoding(
        "features",
        encoder_of(encode, move_index),
        planes,
        height,
        width,
        move_planes,
        other_moves,
        symmetry_group=given.symmetry,
    )
    return replace(declared, version=_fingerprint(game, declared))


def _fingerprint(game: CompiledGame, declared: Encoding) -> int:
    """A hash of what the features do, so that a model made before they changed is refused."""
    states = [
        state
        for state in sample_positions(game, _POSITIONS_TO_FINGERPRINT)
        if state.outcome is None
    ]
    planes, _ = encode_states(declared, states)
    hashed = zlib.crc32(repr((planes.shape, declared.policy_size)).encode())
    hashed = zlib.crc32(np.rint(planes * 64).astype("<i4").tobytes(), hashed)
    for state in states:
        indices = move_indices(declared, state)[np.argsort(state.legal_codes())]
        hashed = zlib.crc32(indices.astype("<i4").tobytes(), hashed)
    return hashed


class _InferredEncoder(Record):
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
    encoder: _InferredEncoder,
    line: Array[Any],
    legal: Array[int],
    planes: Planes,
    extras: Array[float],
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
def _move_index(encoder: _InferredEncoder, pos: Any, move: int) -> int:
    return move if move < encoder.indices else shift_right(mix(move), 1) % encoder.indices


class SampledField(NamedTuple):
    """A field of whole numbers, and what it held in each sampled position as unsigned bits."""

    name: str
    offset: int
    size: int
    shape: tuple[int, ...]
    seen: NDArray[np.int64]  # [position][item]

    @property
    def mask(self) -> int:
        return -1 if self.size == 64 else (1 << self.size) - 1

    def can_be_board(self) -> bool:
        fits = 4 <= self.seen.shape[1] <= _MAX_CELLS
        return fits and 1 < len(np.unique(self.seen)) <= _MAX_VALUES

    def tests(self) -> Iterator[tuple[int, int, int]]:
        for item, column in enumerate(self.seen.T):
            offset, values = self.offset + item * self.size, np.unique(column).tolist()
            if 1 < len(values) <= _MAX_VALUES:
                yield from ((offset, self.mask, value) for value in values)
            else:
                varying = int(np.bitwise_or.reduce(column ^ column[0]))
                yield from ((offset + bit, 1, 1) for bit in range(self.size) if varying >> bit & 1)


_NO_BOARD = SampledField("", 0, 8, (1,), np.zeros((0, 1), np.int64))


def sampled_fields(game: CompiledGame) -> list[SampledField]:
    return _fields_in(game, sample_positions(game, _POSITIONS_TO_INFER))


def _fields_in(game: CompiledGame, states: list[CompiledState]) -> list[SampledField]:
    memory = b"".join(state._memory for state in states)
    return list(_fields(np.frombuffer(memory, game.Position._dtype)))


def _inferred_encoding(game: CompiledGame) -> Encoding:
    states = sample_positions(game, _POSITIONS_TO_INFER)
    fields = _fields_in(game, states)
    boards = filter(SampledField.can_be_board, fields)
    board = max(boards, key=lambda candidate: candidate.seen.shape[1], default=_NO_BOARD)
    height, width = _rows_and_columns(board.shape)
    values = np.unique(board.seen)
    tests = [test for other in fields if other is not board for test in other.tests()]
    tests = tests[:_MAX_EXTRAS]

    cells = height * width
    highest = max(max(state.legal_codes(), default=0) for state in states)
    moves_are_cells = cells // 2 <= highest <= cells + 1 and cells > 1
    indices = max(highest + 1, cells) if moves_are_cells else min(highest + 1, _MAX_INDICES)

    sized = _InferredEncoder._with_fields(
        values=field(int, len(values)), tests=field(int, len(tests), 3)
    )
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
        about="; ".join(
            (
                *_inputs_in_words(game, board, fields, tests),
                _moves_in_words(moves_are_cells, highest, indices),
            )
        ),
    )


def _inputs_in_words(
    game: CompiledGame,
    board: SampledField,
    fields: list[SampledField],
    tests: list[tuple[int, int, int]],
) -> Iterator[str]:
    if board is _NO_BOARD:
        yield "no field looks like a board"
    else:
        height, width = _rows_and_columns(board.shape)
        values = len(np.unique(board.seen))
        yield f"`{board.name}` is a board of {height} by {width} cells, with {values} values"
    extras = [each.name for each in fields if set(each.tests()) & set(tests)]
    if extras:
        yield f"{len(tests)} extra inputs come from {_listed(extras)}"
    declared = game.rules.Position._fields
    used = (board.name, *extras)
    if unused := [n for n in declared if n not in used and not declared[n].is_record]:
        yield f"nothing comes from {_listed(unused)}"


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _moves_in_words(are_cells: bool, highest: int, indices: int) -> str:
    if are_cells:
        return "a move is a cell"
    if highest < indices:
        return f"a move's number is its place among {indices} in the policy"
    return f"moves share {indices} places in the policy, by hash"


def _fields(positions: NDArray[Any], offset: int = 0) -> Iterator[SampledField]:
    for name, (dtype, start, *_) in (positions.dtype.fields or {}).items():
        column, base = positions[name], dtype.base
        if base.fields and not dtype.shape:
            yield from _fields(column, offset + start)
        elif base.kind in "biu" and dtype.itemsize:
            bits = np.ascontiguousarray(column).view(f"u{base.itemsize}").astype(np.int64)
            seen = bits.reshape(len(positions), -1)
            yield SampledField(name, 8 * (offset + start), 8 * base.itemsize, dtype.shape, seen)


def _rows_and_columns(shape: tuple[int, ...]) -> tuple[int, int]:
    cells = math.prod(shape)
    side = math.isqrt(cells)
    width = side if len(shape) == 1 and side * side == cells else shape[-1]
    return cells // width, width
