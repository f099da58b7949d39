"""File helpers: users' paths, checksums, atomic writes and folder locks."""

import errno
import hashlib
import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from plyforge.errors import InputError

StrPath = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LOCK_NAME = ".lock"
_MAX_STEM_LENGTH = 60  # so that a temporary file's name fits in 255 bytes, in any script
# Windows refuses to replace a file for as long as anyone, such as a virus scanner, has it open.
_RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0) if sys.platform == "win32" else ()


def user_path(given: StrPath) -> Path:
    """A path as a user wrote it, with `~` expanded. Raises InputError if no file could be there."""
    try:
        path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's raises for an unknown user)
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot use the path {os.fspath(given)[:200]!r}: {cause}") from None
    return path


def seen_from(folder: Path, file: StrPath) -> str:
    """A name for a file that still holds after it and the folder have moved together."""
    whole = user_path(file).resolve()
    try:
        return Path(os.path.relpath(whole, folder.resolve())).as_posix()
    except ValueError:  # they are on two of Windows' drives
        return whole.as_posix()


@contextmanager
def os_errors_as(message: str, kind: type[InputError] = InputError) -> Iterator[None]:
    """Raise an OSError of the block as "message: cause", for a file that the user named."""
    try:
        yield
    except OSError as error:
        raise kind(f"{message}: {error.strerror}") from None


def checksum(path: Path) -> str:
    """A file's SHA-256, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file atomically, so that a reader or a kill finds the old contents or the new.

    The block writes a temporary file beside `path`, which replaces it unless the block raises. A
    pipe or a device is written to directly. An error names `path`, never the temporary file.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    temporary = target.with_name(f".{target.name[:_MAX_STEM_LENGTH]}.{secrets.token_hex(4)}.part")
    try:
        with temporary.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(OSError):  # it may be new, or on a disk that keeps no permissions
            temporary.chmod(target.stat().st_mode)
        _replace_with_retries(temporary, target)
    except OSError as error:
        if error.filename == str(temporary) or (error.filename is None and error.errno in _NO_ROOM):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def _replace_with_retries(temporary: Path, target: Path) -> None:
    for pause in _RETRY_PAUSES:
        try:
            temporary.replace(target)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    temporary.replace(target)


@contextmanager
def folder_lock(folder: Path, holder: str) -> Iterator[None]:
    """Make an output folder and keep other runs out of it. `holder` names them in the error.

    The lock is an exclusive transaction on an empty SQLite file, because that is portable and is
    released when its process dies.
    """
    import sqlite3  # not at the top, since an engine imports this module before its handshake

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(folder / _LOCK_NAME, timeout=1, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot use {folder} as the output folder: {cause}") from None
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(f"another {holder} is running in {folder}") from None
            raise InputError(f"cannot use {folder / _LOCK_NAME} as a lock: {error}") from None
        yield


def is_locked(folder: Path) -> bool:
    """Whether a living process holds the `folder_lock`. It changes nothing, and does not wait."""
    import sqlite3

    if not (folder / _LOCK_NAME).exists():
        return False
    try:
        with closing(sqlite3.connect(folder / _LOCK_NAME, timeout=0)) as lock:
            lock.execute("SELECT 1 FROM sqlite_master")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
