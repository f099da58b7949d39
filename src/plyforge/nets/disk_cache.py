"""Converted and calibrated networks, kept in the user's cache folder.

A file is the SHA-256 of its key and contents, and then the contents. One that is damaged, or that
cannot be written, only costs the time to make it again.
"""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from plyforge.files import replacing
from plyforge.jit import cache

_VERSION = 1  # raise it when a conversion or a calibration changes
_SIZE_LIMIT = 2 * 2**30
_CHECKSUM_SIZE = 32


def folder() -> Path:
    return cache.folder().with_name("networks")


def cached(purpose: str, source: bytes, make: Callable[[], bytes]) -> bytes:
    """What `make` returns, which must depend only on `purpose` and `source`."""
    key = _checksum(f"{_VERSION} {purpose}".encode(), source)
    path = folder() / key.hex()
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:_CHECKSUM_SIZE] == _checksum(key, contents := stored[_CHECKSUM_SIZE:]):
            with contextlib.suppress(OSError):
                os.utime(path)
            return contents
    contents = make()
    with contextlib.suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            stream.writelines([_checksum(key, contents), contents])
        _trim()
    return contents


def _checksum(key: bytes, contents: bytes) -> bytes:
    return hashlib.sha256(key + hashlib.sha256(contents).digest()).digest()


def _trim() -> None:
    """Delete the least recently used files that are over the limit, but never the newest."""
    files = sorted(folder().iterdir(), key=lambda path: -path.stat().st_mtime)
    total = 0
    for path in files:
        total += path.stat().st_size
        if total > _SIZE_LIMIT and path != files[0]:
            path.unlink()
