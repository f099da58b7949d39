"""Answers, for a person or for a program; progress; and what went wrong."""

import json
import logging
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from plyforge.errors import InputError, PlyforgeError
from plyforge.files import spare_other_kinds

FORESEEN = (PlyforgeError, OSError, MemoryError)
"""The errors that get a message and no traceback."""


def emit(as_json: bool, data: Mapping[str, object], text: str) -> None:
    print(json.dumps(data, allow_nan=False) if as_json else text, flush=True)


def show_log() -> None:
    """Send the library's progress and warnings to standard error."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("plyforge").setLevel(logging.INFO)


def complain(error: Exception) -> int:
    """Say what went wrong, and return the exit status."""
    cause = str(error) or "out of memory"
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"plyforge: {cause}", file=sys.stderr, flush=True)
    return 2 if isinstance(error, InputError) else 1


def require_writable(file: Path, suffixes: Collection[str]) -> None:
    """Refuse, before long work, a place that cannot take its result or holds something else."""
    spare_other_kinds(file, suffixes)
    if file.is_dir() or not file.resolve().parent.is_dir():
        cause = "it is a folder" if file.is_dir() else "its folder does not exist"
        raise InputError(f"cannot write {file}: {cause}")
