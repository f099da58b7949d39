"""Building the chess tables that a folder lacks, each after all those that it leads to."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from plyforge.files import replacing
from plyforge.games.chess.syzygy.files import DamagedFileError, Tablebase, TableFile
from plyforge.games.chess.syzygy.layout import DTZ, SUFFIXES, WDL, Material
from plyforge.solve.tablebase.chess.retrograde import solve
from plyforge.solve.tablebase.chess.writing import table_file

_STRONGEST_FIRST = "QRBNP"


def materials(pieces: int) -> list[Material]:
    """All of exactly this many pieces, named as Syzygy names them: with the stronger side first."""

    def armies(size: int) -> list[str]:
        chosen = itertools.combinations_with_replacement(_STRONGEST_FIRST, size)
        return ["K" + "".join(letters) for letters in chosen]

    found: list[Material] = []
    for weaker in range(pieces // 2):
        for white, black in itertools.product(armies(pieces - 2 - weaker), armies(weaker)):
            if Material(black, white) not in found:
                found.append(Material(white, black))
    return found


def build(pieces: int, folder: Path, threads: int, on_progress: Callable[[int, int], None]) -> None:
    """Materials with as many pieces and as many pawns are independent, and share the threads."""

    def stage(material: Material) -> tuple[int, int]:
        return len(material.pieces), material.pawns

    def files_for(material: Material) -> list[TableFile]:
        paths = [folder / f"{material}{suffix}" for suffix in SUFFIXES]
        if not all(map(_is_sound, paths)):
            solved = solve(material, tablebase.shelf)
            for kind in (WDL, DTZ):
                if not _is_sound(paths[kind]):
                    with replacing(paths[kind]) as stream:
                        stream.write(table_file(solved, kind))
        return [TableFile(path) for path in paths]

    wanted = sorted((m for count in range(3, pieces + 1) for m in materials(count)), key=stage)
    tablebase, done = Tablebase(), 0
    with ThreadPoolExecutor(threads, "plyforge-endgames") as pool:
        for _, independent in itertools.groupby(wanted, stage):
            files: list[TableFile] = []
            for pair in pool.map(files_for, independent):
                files += pair
                done += 1
                on_progress(done, len(wanted))
            tablebase.check()
            for file in files:
                tablebase.add(file)


def _is_sound(path: Path) -> bool:
    try:
        return path.exists() and bool(TableFile(path))
    except DamagedFileError:
        return False
