"""Text for people to read: counts, untrusted text made safe, and a log of progress."""

import logging
import time

_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling of Persian names and of emoji
_SECONDS_A_LINE = 5.0

_log = logging.getLogger("plyforge")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """One line, with a space for each character that could steer a terminal or is not text."""
    return "".join(c if c.isprintable() or c in _JOINERS else " " for c in text)


class ProgressLog:
    """Logs a line every few seconds, and so none for work that is quick."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _SECONDS_A_LINE

    def update(self, message: str, *values: object) -> None:
        if time.monotonic() >= self._due:
            _log.info(message, *values)
            self._due = time.monotonic() + _SECONDS_A_LINE
