"""Building the tables that a folder lacks, each after all those that its positions lead to."""

import functools
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.filesize import decimal

from plyforge.core.memory import free_memory
from plyforge.errors import InputError, OptionError
from plyforge.games.checkers.board import PIECES_A_SIDE
from plyforge.jit import ArrayOf, announcing
from plyforge.solve.tablebase.catalog import prepare_folder
from plyforge.solve.tablebase.checkers import storage
from plyforge.solve.tablebase.checkers.indexing import MAX_PIECES, CheckersDirectory
from plyforge.solve.tablebase.checkers.material import CheckersMaterial, stored_materials
from plyforge.solve.tablebase.checkers.retrograde import WORK_BYTES, MenBlock, solve_blocks
from plyforge.solve.tablebase.checkers.storage import CheckersTable, DamagedTableError, ResultCounts
from plyforge.solve.tablebase.endgames import Folder, OnProgress
from plyforge.solve.tablebase.retrograde import DRAWN, distance_of, lost_in, won_in

_PLACEMENTS_PER_JOB = 50_000
_BYTES_PER_COUNT = 2**20


def build(pieces: int, folder: Folder, threads: int, on_progress: OnProgress) -> Path:
    """Check the request, build what is missing, and return the folder."""
    if not 1 <= pieces <= 2 * PIECES_A_SIDE:
        raise OptionError(f"pieces must be from 1 to {MAX_PIECES}, not {pieces}")
    path = storage.chosen_folder(folder)
    wanted = stored_materials(pieces)
    missing = [material for material in wanted if not _is_sound(path, material)]
    if missing:
        _refuse_what_cannot_fit(pieces, path, missing, threads)
        prepare_folder(path, "checkers-*.table")
        with closing(_CheckersBuilder(threads, missing, on_progress)) as builder:
            for material in wanted:
                if material in missing:
                    storage.write(path, material, builder.solve(material))
                builder.register(material, storage.read(path, material))
    return path


def _is_sound(folder: Path, material: CheckersMaterial) -> bool:
    try:
        return storage.is_present(folder, material) and bool(storage.read(folder, material))
    except DamagedTableError:
        return False


def _refuse_what_cannot_fit(
    pieces: int, folder: Path, missing: list[CheckersMaterial], threads: int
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


def _memory_for(material: CheckersMaterial, threads: int) -> int:
    """The table, and the working space of each thread that has a block to work on."""
    busy = threads if material.men else 1
    return material.size + busy * WORK_BYTES * material.king_placements


class _CheckersBuilder:
    """Solves one table at a time in memory, sharing each stage's blocks among the threads."""

    def __init__(
        self, threads: int, materials: list[CheckersMaterial], on_progress: OnProgress
    ) -> None:
        words, octets = ArrayOf(), ArrayOf(np.dtype(np.uint8))
        with announcing("the endgame builder"):
            self._solve_blocks = solve_blocks.entry(
                CheckersDirectory, MenBlock, words, octets, words, octets, words
            )
        self._pool = ThreadPoolExecutor(threads, "plyforge-endgames")
        self._directory = CheckersDirectory()
        self._halt = np.zeros(1, np.int64)
        self._on_progress = on_progress
        self._done, self._total = 0, sum(material.placements for material in materials)

    def close(self) -> None:
        self._halt[0] = 1
        self._pool.shutdown(cancel_futures=True)

    def register(self, material: CheckersMaterial, table: CheckersTable) -> None:
        self._directory.addresses[material.slot] = table.codes.ctypes.data

    def solve(self, material: CheckersMaterial) -> CheckersTable:
        codes = np.zeros(storage.padded_size(material), np.uint8)
        self._directory.addresses[material.slot] = codes.ctypes.data
        job = functools.partial(self._solve_some, material, codes)
        blocks = _PLACEMENTS_PER_JOB // material.king_placements + 1
        for stage in material.stages():
            parts = (stage[start : start + blocks] for start in range(0, len(stage), blocks))
            for placements in self._pool.map(job, parts):
                self._done += placements
                self._on_progress(self._done, self._total)
        return CheckersTable(self._count_results(material, codes), codes)

    def _solve_some(
        self, material: CheckersMaterial, codes: NDArray[np.uint8], men: NDArray[np.int64]
    ) -> int:
        block = MenBlock()
        block.black_kings, block.white_kings = material.black_kings, material.white_kings
        size = 2 * material.king_placements
        kings, unresolved = np.empty(size, np.int64), np.empty(size, np.uint8)
        directory = self._directory._memory
        self._solve_blocks(
            directory, block._memory, men.ravel(), codes, kings, unresolved, self._halt
        )
        return len(men) * material.king_placements

    def _count_results(self, material: CheckersMaterial, codes: NDArray[np.uint8]) -> ResultCounts:
        """White to move here is Black to move in the mirror, which may be this same material."""
        counted = codes[::2] if material == material.mirror else codes
        parts = np.array_split(counted, len(counted) // _BYTES_PER_COUNT + 1)
        counts = np.sum([np.bincount(part, minlength=256) for part in parts], axis=0)
        won, lost = won_in.function(0), lost_in.function(0)
        longest = max(distance_of.function(int(np.flatnonzero(counts)[-1])), 0)
        return ResultCounts(
            int(counts[won::2].sum()), int(counts[DRAWN]), int(counts[lost::2].sum()), longest
        )
