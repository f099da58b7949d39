"""Building the tables that a folder lacks, each after all those that its positions lead to."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.filesize import decimal

from plyforge.core.game import Game
from plyforge.core.memory import free_memory
from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.errors import InputError, OptionError
from plyforge.games.catalog import as_game
from plyforge.games.checkers.board import PIECES_A_SIDE
from plyforge.jit import ArrayOf, announcing
from plyforge.solve.tablebase.catalog import require_tabled
from plyforge.solve.tablebase.checkers import indexing, storage
from plyforge.solve.tablebase.checkers.indexing import DRAWN, MAX_PIECES, Shelf
from plyforge.solve.tablebase.checkers.material import Material, tabled_up_to
from plyforge.solve.tablebase.checkers.retrograde import WORK_BYTES, Block, solve_blocks
from plyforge.solve.tablebase.checkers.storage import Census, DamagedTableError, Folder, Table
from plyforge.solve.tablebase.checkers.tables import CheckersEndgames
from plyforge.solve.tablebase.chess.tables import ChessEndgames, is_chess
from plyforge.solve.tablebase.endgames import Endgames

_PLACEMENTS_A_JOB = 50_000
_BYTES_A_COUNT = 2**20


def build_endgames(
    game: Game | str,
    pieces: int,
    folder: Folder = None,
    *,
    threads: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Endgames:
    """Make the tables for up to `pieces` pieces, keeping those in the folder that are sound.

    It uses every core unless `threads` says otherwise. `on_progress` is told now and then how much
    work is done, and how much there is in all.
    """
    game = as_game(game)
    require_tabled(game)
    threads = min(usable_cores(), MAX_THREADS) if threads is None else threads
    if not 1 <= threads <= MAX_THREADS:
        raise OptionError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    build = _build_chess if is_chess(game) else _build_checkers
    return build(pieces, folder, threads, on_progress)


def _build_chess(
    pieces: int, folder: Folder, threads: int, on_progress: Callable[[int, int], None]
) -> Endgames:
    from plyforge.solve.tablebase.chess.build import build
    from plyforge.solve.tablebase.chess.retrograde import MOST_PIECES

    if not 3 <= pieces <= MOST_PIECES:
        raise OptionError(
            f"chess tables are built for 3 or {MOST_PIECES} pieces, not {pieces}; "
            "for more, use Syzygy's"
        )
    if not folder:
        raise OptionError("these chess tables ship with plyforge; name a folder to build a copy in")
    place = storage.chosen_folder(folder)
    _prepare_folder(place)
    with announcing("the endgame builder"):
        build(pieces, place, threads, on_progress)
    return ChessEndgames(str(place), with_shipped=False)


def _build_checkers(
    pieces: int, folder: Folder, threads: int, on_progress: Callable[[int, int], None]
) -> Endgames:
    if not 1 <= pieces <= 2 * PIECES_A_SIDE:
        raise OptionError(f"pieces must be from 1 to {MAX_PIECES}, not {pieces}")
    place = storage.chosen_folder(folder)
    wanted = tabled_up_to(pieces)
    missing = [material for material in wanted if not _is_sound(place, material)]
    if missing:
        _refuse_what_cannot_fit(pieces, place, missing, threads)
        _prepare_folder(place)
        with _Builder(threads, missing, on_progress) as builder:
            for material in wanted:
                if material in missing:
                    storage.write(place, material, builder.solve(material))
                builder.shelve(material, storage.read(place, material))
    return CheckersEndgames(place, pieces)


def _is_sound(folder: Path, material: Material) -> bool:
    if not storage.is_present(folder, material):
        return False
    try:
        storage.read(folder, material)
    except DamagedTableError:
        return False
    return True


def _refuse_what_cannot_fit(
    pieces: int, folder: Path, missing: list[Material], threads: int
) -> None:
    disk, free = sum(map(storage.file_size, missing)), storage.free_disk(folder)
    if disk > free:
        raise InputError(
            f"the tables for {pieces} pieces need {decimal(disk)} more of disk, "
            f"and {folder} has {decimal(free)} free"
        )
    if pieces > MAX_PIECES:
        raise OptionError(f"pieces must be from 1 to {MAX_PIECES}, not {pieces}")
    memory = max(_memory_for(material, threads) for material in missing)
    if memory > (free := free_memory()):
        raise InputError(
            f"building the tables for {pieces} pieces with --threads {threads} needs "
            f"{decimal(memory)} of memory, and {decimal(free)} is free"
        )


def _memory_for(material: Material, threads: int) -> int:
    """The table, and the working space of each thread that has a block to work on."""
    busy = threads if material.men else 1
    return material.size + busy * WORK_BYTES * material.king_placements


def _prepare_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is not a folder" if folder.is_file() else error.strerror
        raise InputError(f"cannot keep tables in {folder}: {cause}") from None
    storage.remove_drafts(folder)


class _Builder:
    """Solves one table at a time in memory, sharing each stage's blocks among the threads."""

    def __init__(
        self, threads: int, materials: list[Material], on_progress: Callable[[int, int], None]
    ) -> None:
        words, octets = ArrayOf(), ArrayOf(np.dtype(np.uint8))
        with announcing("the endgame builder"):
            self._solve_blocks = solve_blocks.entry(
                Shelf, Block, words, octets, words, octets, words
            )
        self._pool = ThreadPoolExecutor(threads, "plyforge-endgames")
        self._shelf = Shelf()
        self._halt = np.zeros(1, np.int64)
        self._on_progress = on_progress
        self._done, self._total = 0, sum(material.placements for material in materials)

    def __enter__(self) -> "_Builder":
        return self

    def __exit__(self, *exception: object) -> None:
        self._halt[0] = 1
        self._pool.shutdown(cancel_futures=True)

    def shelve(self, material: Material, table: Table) -> None:
        self._shelf.addresses[material.slot] = table.codes.ctypes.data

    def solve(self, material: Material) -> Table:
        codes = np.zeros(storage.padded_size(material), np.uint8)
        self._shelf.addresses[material.slot] = codes.ctypes.data
        job = functools.partial(self._solve_some, material, codes)
        for stage in material.stages():
            for placements in self._pool.map(job, _shares(stage, material)):
                self._done += placements
                self._on_progress(self._done, self._total)
        return Table(self._census(material, codes), codes)

    def _solve_some(
        self, material: Material, codes: NDArray[np.uint8], men: NDArray[np.int64]
    ) -> int:
        block = Block()
        block.black_kings, block.white_kings = material.black_kings, material.white_kings
        size = 2 * material.king_placements
        kings, hopes = np.empty(size, np.int64), np.empty(size, np.uint8)
        shelf = self._shelf._memory
        self._solve_blocks(shelf, block._memory, men.ravel(), codes, kings, hopes, self._halt)
        return len(men) * material.king_placements

    def _census(self, material: Material, codes: NDArray[np.uint8]) -> Census:
        """White to move here is Black to move in the mirror, which may be this same material."""
        counted = codes[::2] if material == material.mirror else codes
        parts = np.array_split(counted, len(counted) // _BYTES_A_COUNT + 1)
        counts = np.sum([np.bincount(part, minlength=256) for part in parts], axis=0)
        won, lost = indexing.won_in.function(0), indexing.lost_in.function(0)
        longest = max(indexing.distance_of.function(int(np.flatnonzero(counts)[-1])), 0)
        return Census(
            int(counts[won::2].sum()), int(counts[DRAWN]), int(counts[lost::2].sum()), longest
        )


def _shares(stage: NDArray[np.int64], material: Material) -> Iterator[NDArray[np.int64]]:
    blocks = _PLACEMENTS_A_JOB // material.king_placements + 1
    return (stage[start : start + blocks] for start in range(0, len(stage), blocks))
