"""The files in a path: folders are walked, and archives are opened as streams.

An archive is known by its first bytes, whatever its name, and nothing is unpacked to disk.
"""

import bz2
import gzip
import io
import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from plyforge.records.errors import MAX_ARCHIVE_DEPTH, Place, RecordError

OnError = Callable[[RecordError], object]

_COMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"BZh": bz2.open,
}
# Lichess's files begin with one of the sixteen kinds of frame that a reader skips.
_ZSTANDARD_MAGIC = (b"\x28\xb5\x2f\xfd", *(bytes([0x50 + n]) + b"\x2a\x4d\x18" for n in range(16)))
_UNSUPPORTED = {b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR"}
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_TAR_MAGIC = slice(257, 262)
_HEAD_SIZE = 512
# A zip's index is at its end, so one that arrives as a stream has to be held in memory.
_MAX_STREAMED_ZIP = 256_000_000
_READ_ERRORS: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)
try:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
except ImportError:  # Python may be built without it
    _UNSUPPORTED |= dict.fromkeys(_ZSTANDARD_MAGIC, "with this Python, Zstandard")
else:
    _COMPRESSORS |= dict.fromkeys(_ZSTANDARD_MAGIC, zstd.open)
    _READ_ERRORS += (zstd.ZstdError,)


class InputFile(NamedTuple):
    """One file's bytes. `is_member` if it was found in a folder, zip or tar and not asked for."""

    name: str
    stream: IO[bytes]
    is_member: bool

    def read(self, size: int) -> bytes:
        with _as_record_error(self.name):
            return self.stream.read(size)


def input_files(path: Path, on_error: OnError) -> Iterator[InputFile]:
    """Each file in `path`, open until the next is taken. `-` is standard input.

    A member that cannot be opened goes to `on_error`. If `path` itself cannot, that is raised.
    """
    if str(path) == "-":
        yield from _unpack(InputFile("standard input", sys.stdin.buffer, False), 0, on_error)
    elif os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
        for member in _files_under(path, on_error):
            with _reporting(on_error):
                yield from _opened(member, True, on_error)
    else:
        yield from _opened(path, False, on_error)


def is_archive(head: bytes) -> bool:
    """Whether a file that begins so is packed, in a way that can be read or not."""
    return head.startswith((*_COMPRESSORS, *_UNSUPPORTED, *_ZIP_MAGIC)) or _is_tar(head)


def _is_tar(head: bytes) -> bool:
    return head[_TAR_MAGIC] == b"ustar" and b"\0" in head


def _files_under(folder: Path, on_error: OnError) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        on_error(RecordError(f"cannot be read: {error.strerror}", Place(error.filename)))

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_hidden(name))
        yield from (path for path in paths if not (path.is_fifo() or path.is_socket()))


def _is_hidden(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in parts)


def _opened(path: Path, is_member: bool, on_error: OnError) -> Iterator[InputFile]:
    with _as_record_error(str(path)), path.open("rb") as stream:
        yield from _unpack(InputFile(str(path), stream, is_member), 0, on_error)


def _unpack(file: InputFile, depth: int, on_error: OnError) -> Iterator[InputFile]:
    if depth > MAX_ARCHIVE_DEPTH:
        cause = f"archives may be nested at most {MAX_ARCHIVE_DEPTH} deep"
        raise RecordError(cause, Place(file.name))
    head = file.read(_HEAD_SIZE)
    whole: Any = _PeekedStream(head, file.stream)
    for magic, kind in _UNSUPPORTED.items():
        if head.startswith(magic):
            raise RecordError(f"{kind} archives are not read; unpack it first", Place(file.name))
    with _as_record_error(file.name):
        if opener := next((o for magic, o in _COMPRESSORS.items() if head.startswith(magic)), None):
            with opener(whole) as stream:
                yield from _unpack(file._replace(stream=stream), depth + 1, on_error)
        elif head.startswith(_ZIP_MAGIC):
            is_on_disk = depth == 0 and file.stream.seekable()
            stream = file.stream if is_on_disk else _in_memory(file._replace(stream=whole))
            yield from _zip_members(file._replace(stream=stream), depth + 1, on_error)
        elif _is_tar(head):
            yield from _tar_members(file._replace(stream=whole), depth + 1, on_error)
        else:
            yield file._replace(stream=whole)


def _in_memory(file: InputFile) -> IO[bytes]:
    contents = file.read(_MAX_STREAMED_ZIP + 1)
    if len(contents) > _MAX_STREAMED_ZIP:
        cause = f"a zip inside a stream may have at most {_MAX_STREAMED_ZIP:,} bytes"
        raise RecordError(cause, Place(file.name))
    return io.BytesIO(contents)


def _zip_members(file: InputFile, depth: int, on_error: OnError) -> Iterator[InputFile]:
    # zipfile has no error of its own for a password, an unknown method or a garbled name.
    quirks = RuntimeError, UnicodeError, OverflowError
    with _as_record_error(file.name, *quirks, ValueError):
        archive = zipfile.ZipFile(file.stream)
    for member in archive.infolist():
        if member.filename.endswith("/") or _is_hidden(member.filename):
            continue
        name = f"{file.name}/{member.filename}"
        with _reporting(on_error):
            with _as_record_error(name, *quirks, ValueError):
                stream = archive.open(member.filename if member.flag_bits & 1 else member)
            with stream:
                yield from _unpack(InputFile(name, stream, True), depth, on_error)


def _tar_members(file: InputFile, depth: int, on_error: OnError) -> Iterator[InputFile]:
    with tarfile.open(fileobj=file.stream, mode="r|", errors="replace") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
            if member.isfile() and not _is_hidden(member.name):
                stream: Any = archive.extractfile(member)
                name = f"{file.name}/{member.name.removeprefix('./')}"
                with _reporting(on_error):
                    yield from _unpack(InputFile(name, stream, True), depth, on_error)
        # tarfile takes a damaged header for the end, so look at what follows. Reading to the end
        # also makes a decompressor check its sum.
        if archive.fileobj.read(1 << 20).strip(b"\0"):
            raise tarfile.ReadError("a header in it is garbled")


class _PeekedStream:
    """A stream whose first bytes have been taken out to be looked at."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = head
        self._rest = rest

    def read(self, size: int) -> bytes:
        taken, self._head = self._head[:size], self._head[size:]
        return taken + self._rest.read(size - len(taken))


@contextmanager
def _as_record_error(name: str, *also: type[Exception]) -> Iterator[None]:
    refused = _READ_ERRORS + also
    try:
        yield
    except refused as error:
        cause = getattr(error, "strerror", None) or f"the archive is damaged or locked ({error})"
        raise RecordError(f"cannot be read: {cause}", Place(name)) from None


@contextmanager
def _reporting(on_error: OnError) -> Iterator[None]:
    try:
        yield
    except RecordError as error:
        on_error(error)
