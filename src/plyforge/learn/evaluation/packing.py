"""Training positions packed on disk, and streamed back in shuffled batches, in flat memory.

A position is a run of positive numbers, in the variable-length code LEB128, and then a zero byte:

    the mover's perspective | the other's | label | base | output bucket | gap, gap, ... | 0

`base` is the hand-written evaluation, and the gaps are those from each feature to the next.
No other byte is zero, so a position can be found without reading those before it.

Each file of games is shuffled, and cut into blocks that are compressed. An epoch draws all the
blocks in a random order, and shuffles the positions again in a buffer of many blocks.
"""

import functools
import tempfile
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.evaluator import evaluate
from plyforge.jit import Array, Record, bind, field, kernel, lowest_bit, prefetch
from plyforge.learn.evaluation.labels import MAX_COLLECTED, LabelledGames, collect
from plyforge.nets.nnue.accumulators import input_row, list_features, perspective_of
from plyforge.nets.nnue.evaluation import Evaluation, feature_counts

Mapper = Callable[..., Iterable[Any]]
"""`map`, or that of a pool of threads."""

FIRST, END, BUCKET, BASE, LABEL = range(5)
LABEL_UNIT = 8000
BLOCKS_PER_BUFFER = 1024
_POSITIONS_PER_BLOCK = 1024
_MAX_HEAD_BYTES = 32
_POSITIONS_PER_TASK = 4096
_PREFETCH_DISTANCE = 8


class SparseBatch(NamedTuple):
    """Positions as a network's active inputs."""

    # int32 [position][FIRST, END, BUCKET, BASE, LABEL]. A label is in units of 1 / LABEL_UNIT.
    heads: Any
    # From FIRST to END a position has two rows for each feature: the mover's, the other's.
    rows: Any


class _PackedBlock(NamedTuple):
    positions: int
    data: bytes


class PackedPositions:
    """A temporary file of blocks, in a folder that is on a disk."""

    def __init__(self, game: CompiledGame, folder: Path) -> None:
        self._any_position = game.start().record
        self._inputs = feature_counts(game)[1]
        self._row_type = (
            np.uint16 if self._inputs * game.constants.king_buckets <= 1 << 16 else np.int32
        )
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (closed on exit)
        self._offsets, self._counts = array("q", [0]), array("i")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return sum(self._counts)

    @property
    def bytes_used(self) -> int:
        return self._offsets[-1]

    def extend(self, blocks: Iterable[_PackedBlock]) -> None:
        self._file.seek(self.bytes_used)
        for block in blocks:
            self._offsets.append(self.bytes_used + self._file.write(block.data))
            self._counts.append(block.positions)

    def buffers(self, rng: np.random.Generator) -> list[Any]:
        """One epoch, as the numbers of the blocks in each buffer."""
        order = rng.permutation(len(self._counts)).astype(np.int32)
        return np.array_split(order, -(-len(order) // BLOCKS_PER_BUFFER)) if len(order) else []

    def batches(
        self, blocks: Any, size: int, rng: np.random.Generator, each: Mapper = map
    ) -> Iterator[SparseBatch]:
        """The positions of one buffer, in batches of about `size`.

        A batch is in the order of its king buckets, so that the rows in use stay in the cache.
        """
        stream = np.frombuffer(b"".join(each(zlib.decompress, map(self._read, blocks))), np.uint8)
        bounds = np.append(0, np.flatnonzero(stream == 0) + 1)
        order = rng.permutation(len(bounds) - 1)
        king_buckets = np.empty(len(order), np.uint16)
        _read_king_buckets(self._any_position, stream, bounds, king_buckets)
        for drawn in np.array_split(order, max(round(len(order) / size), 1)):
            chosen = drawn[king_buckets[drawn].argsort(kind="stable")]
            starts = bounds[chosen]
            yield self._decode(stream, starts, bounds[chosen + 1] - starts, each)

    def _read(self, block: int) -> bytes:
        self._file.seek(self._offsets[block])
        return self._file.read(self._offsets[block + 1] - self._offsets[block])

    def _decode(self, stream: Any, starts: Any, sizes: Any, each: Mapper) -> SparseBatch:
        """A position has fewer features than bytes, so its rows have room without counting them."""
        heads = np.empty((len(starts), 5), np.int32)
        rows = np.empty(2 * sizes.sum(), self._row_type)
        heads[:, FIRST] = 2 * (np.cumsum(sizes) - sizes)

        def decode(first: int) -> None:
            some = slice(first, first + _POSITIONS_PER_TASK)
            _decode(self._any_position, self._inputs, stream, starts[some], heads[some], rows)

        list(each(decode, range(0, len(starts), _POSITIONS_PER_TASK)))
        return SparseBatch(heads, rows)


class _Packer(Record):
    """`_packer_class` gives the fields their true types."""

    evaluator: Any = field(Record)
    written: int
    features: Array[int] = field(int, 0)
    stream: Array[int] = field(np.uint8, 0)


def pack_file(data: LabelledGames, base: Evaluation, number: int) -> list[list[_PackedBlock]]:
    """The blocks of a file's training games, and those of its held-out games."""
    evaluator, rng = base.nnue_evaluator(), np.random.default_rng(number)
    sized = _packer_class(type(evaluator), feature_counts(base.game)[0])
    packers = sized(), sized()
    packers[0].evaluator = packers[1].evaluator = evaluator
    streams = bytearray(), bytearray()
    for _ in data.replay(number, packers):
        for packer, stream in zip(packers, streams, strict=True):
            if packer.written:
                stream += np.asarray(packer.stream)[: packer.written].data
                packer.written = 0
    return [list(_blocks(bytes(stream), rng)) for stream in streams]


@functools.cache
def _packer_class(evaluator: type[Record], features: int) -> type[_Packer]:
    sized = _Packer._with_fields(
        evaluator=field(evaluator),
        features=field(int, -(-features // 64)),
        stream=field(np.uint8, MAX_COLLECTED * (_MAX_HEAD_BYTES + features)),
    )
    return bind(sized, {collect: _pack})


def _blocks(stream: bytes, rng: np.random.Generator) -> Iterator[_PackedBlock]:
    positions = rng.permutation(np.array(stream.split(b"\0")[:-1], object))
    for first in range(0, len(positions), _POSITIONS_PER_BLOCK):
        some = positions[first : first + _POSITIONS_PER_BLOCK].tolist()
        yield _PackedBlock(len(some), zlib.compress(b"\0".join([*some, b""]), zlib.Z_BEST_SPEED))


@kernel
def _pack(packer: _Packer, pos: Any, label: float) -> None:
    if not contract.needs_network(pos):
        return
    mover = contract.to_move(pos)
    for side in (mover, 1 - mover):
        _write(packer, perspective_of(pos, side, contract.king_bucket(pos, side)) + 1)
    _write(packer, _from_signed(round(label * LABEL_UNIT)))
    _write(packer, _from_signed(contract.clamped(evaluate(packer.evaluator, pos, 0))))
    _write(packer, contract.output_bucket(pos) + 1)
    list_features(packer.evaluator.stack, pos, packer.features)
    last = -1
    for word in range(len(packer.features)):
        bits = packer.features[word]
        while bits:
            feature = 64 * word + lowest_bit(bits)
            _write(packer, feature - last)
            last, bits = feature, bits & bits - 1
    _write(packer, 0)


@kernel(inline=True)
def _write(packer: _Packer, number: int) -> None:
    while number >= 128:
        packer.stream[packer.written] = number & 127 | 128
        packer.written += 1
        number >>= 7
    packer.stream[packer.written] = number
    packer.written += 1


@kernel(inline=True)
def _read(stream: Array[int], at: int) -> tuple[int, int]:
    """A number, and where the next begins."""
    number = shift = 0
    while stream[at] >= 128:
        number, shift, at = number | (stream[at] & 127) << shift, shift + 7, at + 1
    return number | stream[at] << shift, at + 1


@kernel(inline=True)
def _from_signed(number: int) -> int:
    """Zigzag coding, from 1."""
    return (number << 1 ^ number >> 63) + 1


@kernel(inline=True)
def _to_signed(code: int) -> int:
    return (code - 1) >> 1 ^ -((code - 1) & 1)


@kernel
def _read_king_buckets(pos: Any, stream: Array[int], starts: Array[int], out: Array[int]) -> None:
    """Both sides' king buckets, as one number for each position."""
    buckets = contract.KING_BUCKETS(pos)
    for number in range(len(out)):
        us, at = _read(stream, starts[number])
        them, _ = _read(stream, at)
        out[number] = (us - 1) % buckets * buckets + (them - 1) % buckets


@kernel(release_gil=True)
def _decode(
    pos: Any,
    inputs: int,
    stream: Array[int],
    starts: Array[int],
    heads: Array[Array[int]],
    rows: Array[int],
) -> None:
    """Fill in the rows from each head's FIRST, and the rest of that head. `pos` is any position."""
    for number in range(len(starts)):
        prefetch(stream, starts[min(number + _PREFETCH_DISTANCE, len(starts) - 1)])
        us, at = _read(stream, starts[number])
        them, at = _read(stream, at)
        label, at = _read(stream, at)
        base, at = _read(stream, at)
        bucket, at = _read(stream, at)
        head, feature = heads[number], -1
        end = int(head[FIRST])
        while stream[at]:
            gap, at = _read(stream, at)
            feature += gap
            rows[end] = input_row(pos, us - 1, feature, inputs)
            rows[end + 1] = input_row(pos, them - 1, feature, inputs)
            end += 2
        head[END], head[BUCKET] = end, bucket - 1
        head[BASE], head[LABEL] = _to_signed(base), _to_signed(label)
