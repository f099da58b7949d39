"""The one rule for what commands write: a file that exists is replaced only when forced.

The exception is a report that plyforge wrote and can make again. It is recognised by its checksum,
so a report that someone has edited since is protected. A page or a picture carries its checksum in
a comment. A CSV file has no place for one, so a folder of reports lists them in a hidden file.
"""

import hashlib
import json
import struct
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from plyforge.errors import InputError
from plyforge.files import checksum, replacing

_CHECKSUM_PREFIX = b"plyforge report 1 sha256 "
_MAX_TRAILER_BYTES = 128  # from the start of the checksum's comment to the end of the file
_PNG_END = 12  # the length of the chunk IEND, which must stay last
_CHECKSUMS, _CHECKSUMS_VERSION = ".plyforge-reports.json", 1


def check_output(path: Path, suffixes: Collection[str], *, force: bool) -> None:
    """Refuse a file that should not be written. Call it before the work, so that none is wasted.

    The name must end in one of `suffixes`, such as ".pgn" or ".pgn.gz". A pipe or a device may
    have any name.
    """
    if path.is_dir() or not path.resolve().parent.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise InputError(f"cannot write {path}: {cause}")
    if path.exists() and not path.is_file():
        return
    if not path.name.lower().endswith(tuple(suffixes)):
        *others, last = [suffix for suffix in suffixes if not suffix.endswith(".gz")]
        endings = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"cannot write {path}: its name must end in {endings}, as its format does")
    if not force and _has_contents(path) and not _is_unedited_report(path):
        raise _exists_error(path)


def write_report(path: Path, contents: bytes) -> None:
    """Write an HTML, SVG, PNG or PDF report that `check_output` will let a later one replace."""
    with replacing(path) as stream:
        stream.write(_with_checksum(contents, path.suffix.lower()))


def check_reports(folder: Path, names: Iterable[str], *, force: bool) -> None:
    """Refuse a folder in which one of these names is not a report as `writing_reports` left it."""
    checksums = _read_checksums(folder)
    for name in names:
        path = folder / name
        if not force and _has_contents(path) and checksum(path) != checksums.get(name):
            raise _exists_error(path)


def has_checksums(folder: Path) -> bool:
    """Whether `writing_reports` has been used in a folder."""
    return (folder / _CHECKSUMS).exists()


@contextmanager
def writing_reports(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """Record the checksums of the files that the block writes, even if it is cut short."""
    before = {name: _revision(folder / name) for name in names}
    checksums = _read_checksums(folder)
    _write_checksums(folder, checksums)
    try:
        yield
    finally:
        written = [name for name in before if _revision(folder / name) not in (before[name], None)]
        _write_checksums(folder, checksums | {name: checksum(folder / name) for name in written})


def _exists_error(path: Path) -> InputError:
    return InputError(f"{path} exists; choose another name, or replace it with --force")


def _has_contents(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _revision(path: Path) -> tuple[int, int, int] | None:
    if not path.is_file():
        return None
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


def _read_checksums(folder: Path) -> dict[str, str]:
    """The listed checksums. If the list is missing or damaged, no file counts as ours."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        return dict(json.loads((folder / _CHECKSUMS).read_bytes())["sha256"])
    return {}


def _write_checksums(folder: Path, checksums: dict[str, str]) -> None:
    listing = {"version": _CHECKSUMS_VERSION, "sha256": checksums}
    with replacing(folder / _CHECKSUMS) as stream:
        stream.write(json.dumps(listing, indent=1).encode() + b"\n")


def _with_checksum(contents: bytes, suffix: str) -> bytes:
    comment = _CHECKSUM_PREFIX + hashlib.sha256(contents).hexdigest().encode()
    if suffix == ".png":
        text = b"Comment\0" + comment
        chunk = struct.pack(">I", len(text)) + b"tEXt" + text
        chunk += struct.pack(">I", zlib.crc32(b"tEXt" + text))
        return contents[:-_PNG_END] + chunk + contents[-_PNG_END:]
    return contents + (b"%% %s\n" if suffix == ".pdf" else b"<!-- %s -->\n") % comment


def _is_unedited_report(path: Path) -> bool:
    """Whether the file has an embedded checksum that is still that of the rest of it."""
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - _MAX_TRAILER_BYTES, 0))
        if _CHECKSUM_PREFIX not in stream.read():
            return False
    whole, suffix = path.read_bytes(), path.suffix.lower()
    end = len(whole) - (_PNG_END if suffix == ".png" else 0)
    bare = whole[: end - len(_with_checksum(b"", suffix))] + whole[end:]
    return _with_checksum(bare, suffix) == whole
