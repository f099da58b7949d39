"""What a printed figure adds to a position: numbered stones, a crop and a caption."""

import textwrap
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, Self

from plyforge.core.board_view import BoardGeometry, BoardView
from plyforge.core.game import State
from plyforge.core.text import printable
from plyforge.diagrams.backgrounds import Layout
from plyforge.diagrams.shapes import label, markup, shape
from plyforge.diagrams.views import board_view_of
from plyforge.errors import OptionError, brief

CORNERS = ("top-left", "top-right", "bottom-left", "bottom-right")
_CROPPED_STYLES = ("go", "grid", "felt")
_CAPTION_EMS = 26  # the width of a picture, in its caption's font
_AUTO_MARGIN = 2  # empty lines kept around the stones


class NumberedBoard(NamedTuple):
    """A board, the number on each cell that has one, and the moves that could not be drawn."""

    view: BoardView
    numbers: dict[str, int]
    undrawn: dict[int, str]

    def footnotes(self, shown: Collection[str]) -> list[str]:
        """Such as "7 at 1" for each move whose number is on none of the `shown` cells."""
        visible = {cell: number for cell, number in self.numbers.items() if cell in shown}
        hidden = {number: cell for cell, number in self.numbers.items() if cell not in shown}
        return [
            f"{number} at {visible.get(move, move)}"
            if move in self.view.board.cells
            else f"{number} {move}"
            for number, move in sorted((self.undrawn | hidden).items())
        ]


def numbered_figure(state: State, first: int, *, renumber: bool) -> NumberedBoard:
    """The board before move `first`, with each later stone added under its number.

    As in a Go book, a stone that is captured meanwhile stays, so a later move may find no room.
    """
    history = state.history()
    final = board_view_of(state)
    if final.placing is None:
        raise OptionError(f"{state.game.description.title} has no stones to number")
    if not 1 <= first < len(history):
        span = (
            f"the moves are 1 to {len(history) - 1}" if state.moves else "no move has been played"
        )
        raise OptionError(f"cannot number the stones from move {first}: {span}")
    pieces = dict(board_view_of(history[first - 1]).pieces)
    numbers, undrawn = {}, {}
    played = zip(history[first - 1 : -1], state.moves[first - 1 :], strict=True)
    for number, (before, move) in enumerate(played, 1 if renumber else first):
        view = board_view_of(before)
        cell = next(reversed(view.gesture(move).cells), None)
        if cell is None or cell in pieces or view.placing is None:
            undrawn[number] = cell or move
        else:
            pieces[cell], numbers[cell] = view.placing, number
    # A record may also add stones between its moves.
    view = replace(final, pieces={**final.pieces, **pieces}, dead=(), territory={}, winning=())
    return NumberedBoard(view, numbers, undrawn)


class Region(NamedTuple):
    """Some columns and rows of a board, counted from its top left."""

    columns: range
    rows: range

    def cells(self, board: BoardGeometry) -> list[str]:
        return [c for c, (x, y) in board.cells.items() if x in self.columns and y in self.rows]

    def box(self, board: BoardGeometry) -> tuple[float, float, float, float]:
        """Its left, top, width and height in the picture.

        An edge of the board keeps its margin. Elsewhere the lines run on for half a cell.
        """
        layout = Layout(board)
        left, top = layout.point(self.columns.start - 0.5, self.rows.start - 0.5)
        right, bottom = layout.point(self.columns.stop - 0.5, self.rows.stop - 0.5)
        left, top = left if self.columns.start else 0, top if self.rows.start else 0
        right = layout.size[0] if self.columns.stop == layout.columns else right
        bottom = layout.size[1] if self.rows.stop == layout.rows else bottom
        return left, top, right - left, bottom - top


def region_named(crop: str, board: BoardGeometry, occupied: Collection[str]) -> Region:
    """The region that is "auto", one of `CORNERS`, or two opposite cells such as "A1:G6"."""
    if board.style not in _CROPPED_STYLES:
        raise OptionError("only a board that stones are put on, such as Go's, can be cropped")
    width, height = len(board.columns), len(board.rows)
    if crop == "auto":
        places = [board.cells[cell] for cell in occupied or board.cells]
        xs, ys = zip(*places, strict=True)
        return Region(_around(xs, width), _around(ys, height))
    if crop in CORNERS:
        return Region(_half(width, "right" in crop), _half(height, "bottom" in crop))
    named = {cell.lower(): place for cell, place in board.cells.items()}
    ends = crop.lower().split(":")
    if len(ends) != 2 or not named.keys() >= set(ends):
        example = f"{board.columns[0]}{board.rows[-1]}:{board.columns[-1]}{board.rows[0]}"
        raise OptionError(
            f"a crop is auto, {', '.join(CORNERS)}, or two opposite points within {example}, "
            f"not {brief(crop)}"
        )
    xs, ys = zip(*(named[end] for end in ends), strict=True)
    return Region(range(int(min(xs)), int(max(xs)) + 1), range(int(min(ys)), int(max(ys)) + 1))


def _around(lines: Collection[float], count: int) -> range:
    """These lines with a margin. It reaches an edge that is near, as that is part of the shape."""
    start, stop = int(min(lines)) - _AUTO_MARGIN, int(max(lines)) + 1 + _AUTO_MARGIN
    return range(
        0 if start <= _AUTO_MARGIN else start, count if stop >= count - _AUTO_MARGIN else stop
    )


def _half(count: int, is_far: bool) -> range:
    """Both halves have the middle line."""
    return range(count // 2, count) if is_far else range((count + 1) // 2)


class Picture(NamedTuple):
    """SVG elements, and the size that they fill."""

    width: float
    height: float
    body: str

    def cropped(
        self, left: float, top: float, width: float, height: float, *, flipped: bool
    ) -> Self:
        if flipped:
            left, top = self.width - left - width, self.height - top - height
        size = f'width="{width:g}" height="{height:g}"'
        window = f'viewBox="{left:g} {top:g} {width:g} {height:g}"'
        return type(self)(width, height, f"<svg {size} {window}>{self.body}</svg>")

    def captioned(self, caption: str, footnotes: list[str]) -> Self:
        """The picture with lines of text below it, on white so that any page can show them."""
        unbroken = ", ".join(note.replace(" ", "\xa0") for note in footnotes)
        lines = [*_wrapped(printable(caption)), *_wrapped(unbroken)]
        if not lines:
            return self
        size = self.width / _CAPTION_EMS
        height = (1.4 * len(lines) + 0.8) * size
        paper = shape("rect", y=self.height, width=self.width, height=height, fill="#fff")
        rows = (
            label(line, self.width / 2, self.height + (1.4 * n + 1.1) * size, size, "#222")
            for n, line in enumerate(lines)
        )
        text = f'<g font-weight="400">{markup(paper, *rows)}</g>'
        return type(self)(self.width, self.height + height, self.body + text)


def _wrapped(text: str) -> list[str]:
    """Lines that fit a caption. A Latin letter is about 0.6 em wide, and a kanji a whole one."""
    is_wide = any(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return textwrap.wrap(text, int((_CAPTION_EMS - 1) / (1 if is_wide else 0.6)))
