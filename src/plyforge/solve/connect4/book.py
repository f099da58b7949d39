"""The opening book: the first player's quickest win wherever finding a win takes long.

It is text. The first line is `FORMAT`, and `#` starts a comment. Every other line has the columns
played (`-` for none), the winning column, and the score. The book holds only one of two mirror
images. `bookmaker` writes it.
"""

import functools
from importlib import resources
from typing import NamedTuple

from plyforge.errors import InputError

FORMAT = "plyforge connect4 book 1"


class SolverBookEntry(NamedTuple):
    moves: str
    column: str
    score: int

    @classmethod
    def read(cls, line: str) -> "SolverBookEntry":
        try:
            moves, column, score = line.split()
            return cls(moves.strip("-"), column, int(score))
        except ValueError:
            raise InputError(f"a line of a book is moves, column and score, not {line!r}") from None

    def __str__(self) -> str:
        return f"{self.moves or '-'} {self.column} {self.score}"


def mirrored(moves: str, width: int) -> str:
    return "".join(str(width + 1 - int(column)) for column in moves)


def read(text: str) -> list[SolverBookEntry]:
    heading, *lines = text.splitlines() or [""]
    if heading != FORMAT:
        raise InputError(f"a book begins with {FORMAT!r}, not {heading[:40]!r}")
    return [SolverBookEntry.read(line) for line in lines if line and not line.startswith("#")]


@functools.cache
def shipped(width: int, height: int) -> list[SolverBookEntry]:
    """The package's book, with mirror images. It is empty for all but the usual board."""
    file = resources.files(__package__) / "data" / f"{width}x{height}.book"
    entries = read(file.read_text("utf-8")) if file.is_file() else []
    images = [
        SolverBookEntry(mirrored(e.moves, width), mirrored(e.column, width), e.score)
        for e in entries
    ]
    return images + entries
