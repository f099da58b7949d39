"""The command line's output: results as text or JSON, tables, progress and errors."""

import json
import logging
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from plyforge.errors import InputError, PlyforgeError

if TYPE_CHECKING:
    from plyforge.diagrams.pages import TextTable

EXPECTED_ERRORS = (PlyforgeError, OSError, MemoryError)
"""The errors that get a message and no traceback."""


def emit(as_json: bool, data: Mapping[str, object], text: str) -> None:
    print(json.dumps(data, allow_nan=False) if as_json else text, flush=True)


def print_status(text: str) -> None:
    """Tell a person something on standard error, which keeps standard output for the results."""
    print(text, file=sys.stderr, flush=True)


def table_text(table: "TextTable") -> str:
    """Aligned columns. Nothing is cut off or taken for markup."""
    from rich.cells import cell_len

    rows = [table.head, *table.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column in table.text_columns else room + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def show_log() -> None:
    """Send the library's progress and warnings to standard error."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("plyforge").setLevel(logging.INFO)


def report_error(error: Exception) -> int:
    """Print an error's message, and return the exit status for it."""
    cause = str(error) or "out of memory"
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print_status(f"plyforge: {cause}")
    return 2 if isinstance(error, InputError) else 1
