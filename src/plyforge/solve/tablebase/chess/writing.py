"""A solved material as its two Syzygy files. Distances are in plies, and never rounded."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plyforge.games.chess.board import KING, PAWN
from plyforge.games.chess.syzygy import layout
from plyforge.games.chess.syzygy.files import ALIGNMENT, HAS_PAWNS, TWO_SIDES
from plyforge.games.chess.syzygy.indexing import arrange, file_of, index_of
from plyforge.games.chess.syzygy.layout import ChessMaterial, SyzygyTable
from plyforge.jit import Array, kernel
from plyforge.solve.tablebase.chess import retrograde
from plyforge.solve.tablebase.chess.compression import Compressed, compress
from plyforge.solve.tablebase.chess.retrograde import ChessEnding, SolvedEnding
from plyforge.solve.tablebase.retrograde import DRAWN, distance_of, sign_of

TRAILER = b"made by plyforge"
_BLOCK_BITS = {layout.WDL: 6, layout.DTZ: 8}  # a search probes WDL, and has to decode half a block
_AT_MOST = 128  # added to a value, if a lower one would do as well
_ANY = 255
_SAMPLE_STEP = 46  # between the indices from which the order of the pieces is chosen


def table_file(solved: SolvedEnding, kind: int) -> bytes:
    material = ChessMaterial.of(solved.pieces)
    wanted = _values(kind)[solved.shortcuts, solved.codes]
    sides = range(1 if material == material.mirror else 2)
    layouts = [_layout(solved.pieces, wanted, side) for side in sides]
    by_side = [_sections(solved, kind, wanted, side, *layouts[side]) for side in sides]

    flags = len(solved.pieces) << 4 | HAS_PAWNS * bool(material.pawns) | TWO_SIDES * sides[-1]
    head, sections = layout.MAGIC[kind] + bytes([flags]), []
    for both in zip(*by_side, strict=True):
        kept = sides if kind == layout.WDL else [min(sides, key=lambda s: sum(map(len, both[s])))]
        white, black = (itertools.chain(*layouts[side]) for side in (kept[0], kept[-1]))
        head += bytes(low | high << 4 for low, high in zip(white, black, strict=True))
        sections += [both[side] for side in kept]

    headers, sparse_indices, block_lengths, blocks = zip(*sections, strict=True)
    parts = [b"".join([_padded(head, 2), *headers, *sparse_indices, *block_lengths]), *blocks]
    return b"".join(_padded(part, ALIGNMENT) for part in parts) + TRAILER


def _padded(part: bytes, multiple: int) -> bytes:
    return part + bytes(-len(part) % multiple)


@functools.cache
def _values(kind: int) -> NDArray[np.uint8]:
    """[shortcut][code]: what a table must hold."""
    values = np.full((retrograde.CAPTURE_WINS + 1, 256), _ANY, np.uint8)
    for code in range(DRAWN, 256):
        sign, distance = sign_of.function(code), distance_of.function(code)
        if kind == layout.WDL:
            values[: retrograde.PAWN_WINS + 1, code] = sign * layout.WIN - layout.LOSS
        elif sign:
            values[[retrograde.NO_SHORTCUT, retrograde.CAPTURE_DRAWS], code] = max(distance - 1, 0)
    if kind == layout.WDL:
        values[retrograde.CAPTURE_DRAWS, DRAWN] = _AT_MOST + layout.DRAW - layout.LOSS
    return values


def _layout(pieces: list[int], wanted: NDArray[np.uint8], side: int) -> tuple[list[int], list[int]]:
    """The arguments of `arrange`. The piece that matters least varies fastest in the index."""
    weights = {
        piece: _weight(wanted, side, 6 * (len(pieces) - number) - 5)
        for number, piece in enumerate(pieces)
    }
    ranked = sorted(pieces, key=lambda piece: (weights[piece], piece))
    if pawns := [piece for piece in pieces if piece % layout.BLACK_PIECE == PAWN]:
        order = pawns + [piece for piece in ranked if piece not in pawns]
        groups = len(set(pieces))
        return [groups - 1, groups - 2][: len(set(pawns))], order
    if len(set(pieces)) == len(pieces):
        return [len(pieces) - 3], ranked[::-1]
    order = sorted(ranked, key=lambda piece: piece % layout.BLACK_PIECE == KING)[::-1]
    return [int(ranked[0] == order[-1])], order


def _weight(wanted: NDArray[np.uint8], side: int, shift: int) -> float:
    """How often a step of the piece whose square is at `shift` in the index changes the value."""
    here = np.tile(np.arange(side, len(wanted), _SAMPLE_STEP), 2)
    there = here ^ np.repeat([1 << shift, 8 << shift], len(here) // 2)
    before, after = wanted[here], wanted.take(there, mode="clip")
    counts = (before < _AT_MOST) & (after < _AT_MOST)
    return int((counts & (before != after)).sum()) / max(int(counts.sum()), 1)


def _sections(
    solved: SolvedEnding,
    kind: int,
    wanted: NDArray[np.uint8],
    side: int,
    places: list[int],
    pieces: list[int],
) -> Iterator[Compressed]:
    """One side to move's section for each file."""
    table, files = SyzygyTable(), range(4 if solved.ending.pawns else 1)
    for file in files:
        arrange(layout.section_of(table, file, 0), file, pieces, places)
    sizes = [layout.section_of(table, file, 0).size for file in files]
    values = np.full((len(files), max(sizes)), _ANY, np.uint8)
    _reindex(solved.ending, wanted, side, table, values)
    flags = 0 if kind == layout.WDL else layout.WIN_IN_PLIES | layout.LOSS_IN_PLIES | side
    for row, size in zip(values, sizes, strict=True):
        exact = row[row < _AT_MOST]
        _lengthen_runs(row, int(exact[0]) if len(exact) else 0)
        # A constant DTZ is read as 0.
        assert kind == layout.WDL or row.min() < row.max() or not row[0]
        yield compress(row[:size], flags, _BLOCK_BITS[kind])


@kernel(release_gil=True)
def _reindex(
    ending: ChessEnding,
    wanted: Array[int],
    side: int,
    table: SyzygyTable,
    values: Array[Array[int]],
) -> None:
    for index in range(side, len(wanted), 2):
        if wanted[index] != _ANY:
            retrograde.set_up(ending, index)
            file = file_of(table, ending.pos, 0)
            values[file][index_of(table.sections[file][0], ending.pos, 0)] = wanted[index]


@kernel(release_gil=True)
def _lengthen_runs(values: Array[int], first: int) -> None:
    """Where a value is free, or has only a ceiling, repeat the one before as far as may be."""
    last = first
    for at in range(len(values)):
        last = min(last, values[at] - _AT_MOST) if values[at] >= _AT_MOST else values[at]
        values[at] = last
