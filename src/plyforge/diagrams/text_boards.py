"""Finding a grid in a game's text drawing, either under or over a line of column names,

      a b c              X · O
    1 X · O    or bare:  · X ·
    2 · X ·              · · ·

and the lines between the dots of a lattice.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode
from string import ascii_lowercase

from plyforge.core.board_view import Grid

EMPTY_MARKS = frozenset(("", " ", ".", "·", "-", "_", "+", "∙", "⋅", "□"))

_WORD = re.compile(r"[^\s|│]+")
_RULE = re.compile(r"[\s+|│┌┐└┘├┤┬┴┼]*([-=─]{3}|[-─][+┼])[-=─\s+|│┌┐└┘├┤┬┴┼]*")
_ALPHABETS = (ascii_lowercase, ascii_lowercase.replace("i", ""), [str(n) for n in range(27)])


@dataclass(frozen=True)
class TextBoard:
    """`offsets` has where each column lies in a line, and `numbers` which line each row is."""

    grid: Grid
    lines: Sequence[str] = ()
    offsets: Sequence[int] = ()
    numbers: Sequence[int] = ()

    def mark_between(self, column: float, row: float) -> str:
        """What is drawn at a place that may be half way between two columns or rows."""
        line = self.lines[_midway(self.numbers, row)]
        return line[_midway(self.offsets, column) :][:1].strip()


def _midway(places: Sequence[int], index: float) -> int:
    return (places[int(index)] + places[int(index + 0.5)]) // 2


def parse_text_board(text: str) -> TextBoard | None:
    lines = text.expandtabs().splitlines()
    try:
        return _labelled(lines) or _bare(lines)
    except ValueError:  # too large to be a Grid
        return None


def _is_sequence(names: Sequence[str]) -> bool:
    """Whether names count up or down, as `a b c` and `3 2 1` do."""
    run = [name.lower() for name in names]
    return len(run) > 0 and any(
        list(alphabet[start : start + len(run)]) in (run, run[::-1])
        for alphabet in _ALPHABETS
        for start in (0, 1)
    )


def _labelled(lines: list[str]) -> TextBoard | None:
    headers = [n for n, line in enumerate(lines) if _is_sequence(line.split())]
    if not headers:
        return None
    header = max((lines[n] for n in headers), key=lambda line: len(line.split()))
    columns, offsets = header.split(), [word.end() - 1 for word in re.finditer(r"\S+", header)]
    body = {n: line for n, line in enumerate(lines) if line != header and not _RULE.fullmatch(line)}
    names = {n: name[1] for n, line in body.items() if (name := re.match(r" *(\w\d?)\b", line))}
    if not _is_sequence(list(names.values())):
        names = {}
    numbers = list(names) or [n for n in body if len(_cells(body[n])) == len(columns)]
    if not numbers:
        return None
    rows = [_row(lines[n], names.get(n, ""), offsets) for n in numbers]
    notes = [line for n, line in body.items() if n < numbers[0] or n > numbers[-1]]
    style = "hex" if _is_slanted([lines[n] for n in numbers], len(columns)) else "grid"
    grid = Grid(rows, columns, list(names.values()), style, notes=_tidy(notes))
    return TextBoard(grid, lines, offsets, numbers)


def _row(line: str, name: str, offsets: Sequence[int]) -> list[str]:
    """A row's marks: its words if there is one for each column, or else what lies in line."""
    words = _WORD.findall(line)[bool(name) :]
    if len(words) > len(offsets) and words[-1] == name:
        words.pop()
    if len(words) == len(offsets) and max(map(len, words)) <= 2:
        return words
    return [line[offset : offset + 1] for offset in offsets]


def _is_slanted(lines: Sequence[str], width: int) -> bool:
    """Whether each row starts further right than the last, as on a Hex board."""
    rows = [list(_WORD.finditer(line))[-width:] for line in lines]
    starts = [row[0].end() for row in rows if len(row) == width]
    return len(starts) == len(lines) > 1 and all(a < b for a, b in pairwise(starts))


def _cells(line: str) -> list[str]:
    """The marks of a line that holds nothing else: `X|O| `, `X O .` or `XO.`."""
    if "||" in line:  # tally marks, not cells
        return []
    if re.search("[|│]", line):
        inner = re.sub(r"^[|│](.*)[|│]\s*$", r"\1", line)
        marks = [mark.strip() for mark in re.split("[|│]", inner)]
        if len(marks) == 1:
            return _cells(inner)
    else:
        marks = line.split() if " " in line.strip() else list(line.strip())
    return marks if all(len(mark) <= 1 for mark in marks) else []


def _bare(lines: list[str]) -> TextBoard | None:
    body = [line for line in lines if not _RULE.fullmatch(line)]
    width = mode([len(cells) for line in body if (cells := _cells(line))] or [0])
    rows = [line for line in body if len(_cells(line)) == width]
    if min(width, len(rows)) < 2:
        return None
    style = "hex" if _is_slanted(rows, width) else "grid"
    notes = _tidy([line for line in body if line not in rows])
    return TextBoard(Grid(list(map(_cells, rows)), style=style, notes=notes))


def _tidy(notes: Sequence[str]) -> list[str]:
    return [note.strip() for note in notes if note.strip()]
