"""Keeping a player's name harmless in a spreadsheet and as the name of a file."""

import hashlib
import re

_LONGEST_STEM = 60


def spreadsheet_text(text: str) -> str:
    """A cell that a spreadsheet shows instead of running it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def log_name(name: str) -> str:
    """A file name for a player's log, which no other name has."""
    stem = re.sub(r"[^\w-]+", "_", name)[-_LONGEST_STEM:]
    if stem != name:
        stem += "-" + hashlib.sha256(name.encode()).hexdigest()[:6]
    return f"{stem}.log"
