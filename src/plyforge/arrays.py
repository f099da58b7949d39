"""The one container for named arrays: evaluations, training games, checkpoints and pattern models.

plyforge KIND VERSION      a line
SHA-256 of all the rest    a line, in hexadecimal
the card                   a line of JSON: what the file holds, and how it was made
the arrays                 in NumPy's .npz, without pickles
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from plyforge.errors import InputError
from plyforge.files import os_errors_as, replacing

Arrays = dict[str, NDArray[Any]]

_LONGEST_HEADER_LINE = 80
# `zipfile` raises a RuntimeError for a method or an encryption that it does not know.
_UNREADABLE = ValueError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error


@dataclass(frozen=True)
class ArrayFormat:
    """A kind of file in the container. Turn `compressed` off for large files of floats."""

    kind: str
    version: int
    compressed: bool = True

    def write(self, path: Path, card: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        """A kill or a full disk leaves the file that was there before."""
        body = io.BytesIO()
        (np.savez_compressed if self.compressed else np.savez)(body, **arrays)
        rest = json.dumps(card).encode() + b"\n" + body.getvalue()
        header = f"plyforge {self.kind} {self.version}\n{hashlib.sha256(rest).hexdigest()}\n"
        with replacing(path) as stream:
            stream.writelines([header.encode(), rest])

    def read(self, path: Path) -> tuple[dict[str, Any], Arrays]:
        """The card and the arrays. A file that is foreign, newer or damaged is an InputError."""
        with os_errors_as(f"cannot read {path}"), path.open("rb") as stream:
            return self.read_stream(stream, path)

    def read_stream(self, stream: BinaryIO, path: Path) -> tuple[dict[str, Any], Arrays]:
        """As `read`, from an open file or from bytes in memory. Errors name `path`."""
        *name, version = stream.readline(_LONGEST_HEADER_LINE).split() or [b""]
        if name != [b"plyforge", self.kind.encode()] or not version.isdigit():
            raise InputError(f"{path} is not a plyforge {self.kind} file")
        checksum, rest = stream.readline(_LONGEST_HEADER_LINE).strip(), stream.read()
        if int(version) > self.version:
            raise InputError(
                f"{path} has format {int(version)}, and this plyforge reads up to {self.version}; "
                "upgrade it"
            )
        if hashlib.sha256(rest).hexdigest().encode() != checksum:
            raise damaged(path, "its checksum is wrong")
        card, _, body = rest.partition(b"\n")
        try:
            with np.load(io.BytesIO(body), allow_pickle=False) as arrays:
                return dict(json.loads(card)), dict(arrays)
        except _UNREADABLE as error:
            raise damaged(path, str(error)) from None


def damaged(path: Path, how: str) -> InputError:
    return InputError(f"{path} is damaged: {how}")
