"""What is costly to make and safe to lose, kept in the user's cache folder.

A cache has one file for each key, and no index that could fall out of step with the files. A file
is the SHA-256 of its key and contents, and then the contents. It is renamed into place whole, so
processes may share the folder. Anything unreadable is a miss, and is made again.
"""

import functools
import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from plyforge.files import replacing

_CHECKSUM_SIZE = 32

_log = logging.getLogger("plyforge")


def cache_folder() -> Path:
    return Path(os.environ.get("PLYFORGE_CACHE") or platformdirs.user_cache_dir("plyforge"))


@dataclass(frozen=True)
class DiskCache:
    """A folder that drops its least recently used files beyond `size_limit` bytes."""

    name: str
    size_limit: int

    @property
    def folder(self) -> Path:
        return cache_folder() / self.name

    def get(self, key: str, make: Callable[[], bytes]) -> bytes:
        """The contents for `key`, which is a file's name. `make` is called on a miss."""
        contents = self.find(key)
        if contents is None:
            self.keep(key, contents := make())
        return contents

    def find(self, key: str) -> bytes | None:
        path = self.folder / key
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[:_CHECKSUM_SIZE] == _checksum(key, contents := stored[_CHECKSUM_SIZE:]):
                with suppress(OSError):
                    os.utime(path)
                return contents
        return None

    def keep(self, key: str, contents: bytes) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.folder / key) as stream:
                stream.writelines([_checksum(key, contents), contents])
        except OSError as error:
            _warn_unwritable(self.folder, error.strerror)
        else:
            with suppress(OSError):  # another process may be trimming too
                self._trim()

    def _trim(self) -> None:
        """The newest file stays, however large it is."""
        files = [(path.stat(), path) for path in self.folder.iterdir()]
        total = 0
        for rank, (status, path) in enumerate(sorted(files, key=lambda file: -file[0].st_mtime)):
            total += status.st_size
            if rank and total > self.size_limit:
                path.unlink(missing_ok=True)


def _checksum(key: str, contents: bytes) -> bytes:
    return hashlib.sha256(key.encode() + hashlib.sha256(contents).digest()).digest()


@functools.cache
def _warn_unwritable(path: Path, cause: str) -> None:
    _log.warning(
        "Cannot keep a cache in %s (%s), so every start will be slow. "
        "Set PLYFORGE_CACHE to a writable folder.",
        path,
        cause,
    )
