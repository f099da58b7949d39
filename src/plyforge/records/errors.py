"""How trouble with a record is reported, and the limits past which one is refused."""

from typing import NamedTuple

from plyforge.errors import InputError

MAX_CHARACTERS = 16_000_000
MAX_NODES = 500_000
MAX_DEPTH = 10_000
"""The most plies in one line, and the deepest nesting of variations."""
MAX_ARCHIVE_DEPTH = 4
"""Archives within archives: a .tar.xz is two."""


class Place(NamedTuple):
    """Where something was read. Games and lines count from 1, and 0 means unknown."""

    file: str = ""
    game: int = 0
    line: int = 0

    def __str__(self) -> str:
        parts = self.file, self.game and f"game {self.game}", self.line and f"line {self.line}"
        return ", ".join(part for part in parts if part)

    def say(self, message: object) -> str:
        """The message, with this place before it."""
        return f"{self}: {message}" if any(self) else str(message)


class RecordError(InputError):
    """A file, or one game in it, that cannot be read or written."""

    def __init__(self, cause: str, place: Place = Place()) -> None:  # noqa: B008
        super().__init__(cause, place)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        return self.place.say(self.cause)


def limit_error(what: str, limit: int, line: int = 0) -> RecordError:
    return RecordError(f"a game may have at most {limit:,} {what}", Place(line=line))


def unknown_version(version: str) -> RecordError:
    return RecordError(f"it is in version {excerpt(version)} of the format; update plyforge")


def excerpt(text: str) -> str:
    """Text from a file, quoted and short enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
