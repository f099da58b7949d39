"""Tables on disk: one file a material, which appears whole or not at all.

A file is a 64-byte header and then the table, padded with zeros to a whole number of words. The
header is `_MAGIC`, the format's version, the CRC-32 of all that follows it, the material, and the
table's `ResultCounts`. Its numbers are little-endian.
"""

import functools
import mmap
import os
import shutil
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs
from numpy.typing import NDArray

from plyforge.errors import InputError, PlyforgeError
from plyforge.files import os_errors_as, replacing, user_path
from plyforge.solve.tablebase.checkers.material import CheckersMaterial
from plyforge.solve.tablebase.endgames import Folder

VERSION = 1
_MAGIC = b"plyforge endgame"
_PREAMBLE = struct.Struct("<16sII")
_CONTENTS = struct.Struct("<4B4x4Q")
_HEADER_BYTES = _PREAMBLE.size + _CONTENTS.size


class DamagedTableError(InputError):
    """A table's file is not what this version would have written."""

    def __init__(self, path: Path, fault: str) -> None:
        advice = "repeat the `plyforge endgames` command that built it, to build it again"
        super().__init__(f"{path} {fault}; {advice}")


class ResultCounts(NamedTuple):
    """How the placements with Black to move turn out, and the longest distance among them."""

    wins: int
    draws: int
    losses: int
    longest: int


class CheckersTable(NamedTuple):
    """A checked file, mapped into memory. Its counts cover the material and its mirror."""

    counts: ResultCounts
    codes: NDArray[np.uint8]


def chosen_folder(folder: Folder) -> Path:
    """The folder given, or else the one that the environment names, or else the user's own."""
    default = platformdirs.user_data_path("plyforge", appauthor=False) / "endgames"
    return user_path(folder or os.environ.get("PLYFORGE_ENDGAMES") or default)


def free_disk(folder: Path) -> int:
    """The bytes that could be written to a folder, which need not exist yet."""
    folder = folder.absolute()
    return shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free


def path_of(folder: Path, material: CheckersMaterial) -> Path:
    return folder / "checkers-{}m{}k-{}m{}k.table".format(*material)


def is_present(folder: Path, material: CheckersMaterial) -> bool:
    return os.access(path_of(folder, material), os.F_OK)


def padded_size(material: CheckersMaterial) -> int:
    return -(-material.size // 8) * 8


def file_size(material: CheckersMaterial) -> int:
    return _HEADER_BYTES + padded_size(material)


def write(folder: Path, material: CheckersMaterial, table: CheckersTable) -> None:
    contents = _CONTENTS.pack(*material, *table.counts)
    checksum = zlib.crc32(table.codes.data, zlib.crc32(contents))
    path = path_of(folder, material)
    try:
        with replacing(path) as stream:
            stream.write(_PREAMBLE.pack(_MAGIC, VERSION, checksum) + contents)
            stream.write(table.codes.data)
    except OSError as error:
        raise PlyforgeError(
            f"cannot write {path}: {error.strerror}; the finished tables are kept"
        ) from None


def read(folder: Path, material: CheckersMaterial) -> CheckersTable:
    """Map a table. It stays mapped until the process ends, since kernels hold only its address."""
    path = path_of(folder, material).absolute()
    with os_errors_as(f"cannot read {path}"):
        status = path.stat()
        return _checked(path, material, (status.st_ino, status.st_size, status.st_mtime_ns))


@functools.cache
def _checked(path: Path, material: CheckersMaterial, stamp: tuple[int, ...]) -> CheckersTable:
    """`stamp` differs once the file has changed, so that it is checked again."""
    with path.open("rb") as stream:
        header, size = stream.read(_HEADER_BYTES), os.fstat(stream.fileno()).st_size
        is_ours = len(header) >= _PREAMBLE.size and header.startswith(_MAGIC)
        version, checksum = _PREAMBLE.unpack_from(header)[1:] if is_ours else (0, 0)
        if version > VERSION:  # this does not count as damage, or a build would write over it
            raise InputError(
                f"{path} is a table of version {version}, and this plyforge reads version "
                f"{VERSION}; upgrade plyforge, use another folder, or remove the file"
            )
        if version != VERSION or len(header) < _HEADER_BYTES:
            raise DamagedTableError(path, "is not an endgame table")
        contents = _CONTENTS.unpack_from(header, _PREAMBLE.size)
        if contents[: len(material)] != material:
            raise DamagedTableError(path, "holds the table for other pieces than its name says")
        if size != file_size(material):
            raise DamagedTableError(path, f"has {size:,} bytes instead of {file_size(material):,}")
        mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    if zlib.crc32(memoryview(mapped)[_PREAMBLE.size :]) != checksum:
        mapped.close()
        raise DamagedTableError(path, "fails its checksum")
    counts = ResultCounts(*contents[len(material) :])
    return CheckersTable(counts, np.frombuffer(mapped, np.uint8, offset=_HEADER_BYTES))
