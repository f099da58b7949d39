"""Building the chess tables that a folder lacks, each after all those that it leads to."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from plyforge.errors import OptionError
from plyforge.files import replacing, user_path
from plyforge.games.chess.syzygy.files import DamagedFileError, SyzygyFile, SyzygyTablebase
from plyforge.games.chess.syzygy.layout import DTZ, SUFFIXES, WDL, ChessMaterial
from plyforge.jit import announcing
from plyforge.solve.tablebase.catalog import prepare_folder
from plyforge.solve.tablebase.chess.retrograde import MAX_BUILT_PIECES, solve
from plyforge.solve.tablebase.chess.writing import table_file
from plyforge.solve.tablebase.endgames import Folder, OnProgress

_STRONGEST_FIRST = "QRBNP"


def materials(pieces: int) -> list[ChessMaterial]:
    """All of exactly this many pieces, named as Syzygy names them: with the stronger side first."""

    def armies(size: int) -> list[str]:
        chosen = itertools.combinations_with_replacement(_STRONGEST_FIRST, size)
        return ["K" + "".join(letters) for letters in chosen]

    found: list[ChessMaterial] = []
    for weaker in range(pieces // 2):
        for white, black in itertools.product(armies(pieces - 2 - weaker), armies(weaker)):
            if ChessMaterial(black, white) not in found:
                found.append(ChessMaterial(white, black))
    return found


def build(pieces: int, folder: Folder, threads: int, on_progress: OnProgress) -> Path:
    """Check the request, build what is missing, and return the folder."""
    if not 3 <= pieces <= MAX_BUILT_PIECES:
        raise OptionError(
            f"chess tables are built for 3 or {MAX_BUILT_PIECES} pieces, not {pieces}; "
            "for more, use Syzygy's"
        )
    if not folder:
        raise OptionError("these chess tables ship with plyforge; name a folder to build a copy in")
    path = user_path(folder)
    prepare_folder(path, "K*.rtb?")
    with announcing("the endgame builder"):
        _build_missing(pieces, path, threads, on_progress)
    return path


def _build_missing(pieces: int, folder: Path, threads: int, on_progress: OnProgress) -> None:
    """Materials with as many pieces and as many pawns are independent, and share the threads."""

    def stage(material: ChessMaterial) -> tuple[int, int]:
        return len(material.pieces), material.pawns

    def files_for(material: ChessMaterial) -> list[SyzygyFile]:
        paths = [folder / f"{material}{suffix}" for suffix in SUFFIXES]
        if not all(map(_is_sound, paths)):
            solved = solve(material, tablebase.directory)
            for kind in (WDL, DTZ):
                if not _is_sound(paths[kind]):
                    with replacing(paths[kind]) as stream:
                        stream.write(table_file(solved, kind))
        return [SyzygyFile(path) for path in paths]

    wanted = sorted((m for count in range(3, pieces + 1) for m in materials(count)), key=stage)
    tablebase, done = SyzygyTablebase(), 0
    with ThreadPoolExecutor(threads, "plyforge-endgames") as pool:
        for _, independent in itertools.groupby(wanted, stage):
            files: list[SyzygyFile] = []
            for pair in pool.map(files_for, independent):
                files += pair
                done += 1
                on_progress(done, len(wanted))
            tablebase.check()
            for file in files:
                tablebase.add(file)


def _is_sound(path: Path) -> bool:
    try:
        return path.exists() and bool(SyzygyFile(path))
    except DamagedFileError:
        return False
