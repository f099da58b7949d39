"""Answers, for a person or for a program; progress; and what went wrong."""

import json
import logging
import sys
from collections.abc import Mapping

from plyforge.errors import InputError, PlyforgeError

EXPECTED_ERRORS = (PlyforgeError, OSError, MemoryError)
"""The errors that get a message and no traceback."""


def emit(as_json: bool, data: Mapping[str, object], text: str) -> None:
    print(json.dumps(data, allow_nan=False) if as_json else text, flush=True)


def show_log() -> None:
    """Send the library's progress and warnings to standard error."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("plyforge").setLevel(logging.INFO)


def report_error(error: Exception) -> int:
    """Say what went wrong, and return the exit status."""
    cause = str(error) or "out of memory"
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"plyforge: {cause}", file=sys.stderr, flush=True)
    return 2 if isinstance(error, InputError) else 1
