"""The files of evaluations, and of the games that they learn from.

plyforge KIND VERSION      a line
SHA-256 of all the rest    a line, in hexadecimal
the card                   a line of JSON: what the file holds, and how it was made
the arrays                 in NumPy's compressed .npz, without pickles
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.errors import InputError
from plyforge.files import replacing

VERSION = 1
# `zipfile` raises a RuntimeError for a method or an encryption that it does not know.
_UNREADABLE = ValueError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error


def write(path: Path, kind: str, card: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    body = io.BytesIO()
    np.savez_compressed(body, **arrays)
    rest = json.dumps(card).encode() + b"\n" + body.getvalue()
    with replacing(path) as stream:
        stream.write(f"plyforge {kind} {VERSION}\n{hashlib.sha256(rest).hexdigest()}\n".encode())
        stream.write(rest)


def read(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The card and the arrays. A file that is foreign, newer or damaged is an InputError."""
    try:
        with path.open("rb") as stream:
            *name, version = stream.readline(80).split() or [b""]
            if name != [b"plyforge", kind.encode()] or not version.isdigit():
                raise InputError(f"{path} is not a plyforge {kind} file")
            checksum, rest = stream.readline(80).strip(), stream.read()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if int(version) > VERSION:
        raise InputError(
            f"{path} has format {int(version)}, and this plyforge reads up to {VERSION}; upgrade it"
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
